# shellcheck shell=sh
# Runs in the guest: waiting time, interrupts and kprobes. Results go to /host/kernel-events.
set -e
out=/tmp/kernel-events
mkdir $out
# These rings hold all that an emulated collector could fall behind by.
operf -d $out/mutex --wall --buffer-size=2000 -F 250 ./waits mutex > $out/mutex.txt

./deadlock 600 > /tmp/ready &
until [ -s /tmp/ready ] && [ "$(cat /proc/$!/task/*/status | grep -c '^State:.S')" = 3 ]; do sleep 0.1; done
operf -d $out/deadlock --wall -F 250 -p $! --duration=1
kill $!

# A line that is shared with a disk's or a file system's own handler.
insmod module/burnirq.ko irq="$(awk '/virtio/ { print $1 + 0; exit }' /proc/interrupts)"
operf -d $out/interrupts -g -e irq-time,off-cpu sh -c 'echo 50 > /sys/module/burnirq/parameters/fire'
grep . /sys/module/burnirq/parameters/*_us > $out/burnt.txt
rmmod burnirq

operf -d $out/kprobe -g --probe=kernel:vfs_read --weight=arg3 dd if=/dev/zero of=/dev/null bs=1000 count=30
operf -d $out/tracepoint -g -e kmem:kmalloc --weight=bytes_alloc ls /proc/self/fd
ocount -b --probe=kernel:vfs_write dd if=/dev/zero of=/dev/null bs=1 count=25 status=none > $out/counted.txt
operf -d $out/unknown --probe=kernel:vfs_raed true 2> $out/unknown.txt || true
grep -c tracefs /proc/mounts > $out/mounts.txt || true
cp -r $out .
