// Spends its time in the three ways in which Go's runtime moves to a thread's own stack.
package main

import "runtime"

// runtime.Callers works on the system stack, and comes back.
//
//go:noinline
func asker(buffer []uintptr) int { return runtime.Callers(0, buffer) + 1 }

// A new goroutine's stack has to be copied again and again.
//
//go:noinline
func grower(depth int) int {
	if depth == 0 {
		return 0
	}
	return grower(depth-1) + depth
}

// The scheduler runs on the system stack, and never returns from there.
//
//go:noinline
func yielder() { runtime.Gosched() }

func main() {
	runtime.GOMAXPROCS(1)
	buffer := make([]uintptr, 16)
	for i := 0; i < 600000; i++ {
		asker(buffer)
	}
	done := make(chan int)
	for i := 0; i < 8000; i++ {
		go func() { done <- grower(100) }()
		<-done
	}
	for i := 0; i < 1500000; i++ {
		yielder()
	}
}
