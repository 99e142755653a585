// Spins for 400 ms of CPU time, in calls that are inlined into hot.
package main

import "syscall"

func step(x, i int) int {
	return x*x*x*x*x + i // the hot line
}

func spin(n int) (x int) {
	for i := 0; i < n; i++ {
		x = step(x, i)
	}
	return
}

//go:noinline
func hot() int { return spin(1000000) }

//go:noinline
func mid() int { return hot() + 1 }

func usedMilliseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1000000
}

func main() {
	for usedMilliseconds() < 400 {
		mid()
	}
}
