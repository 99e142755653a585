# shellcheck shell=sh
# Runs in the guest: what a daemon must still do after it has given up its privileges.
set -e
paranoid=/proc/sys/kernel/perf_event_paranoid
control() { opcontrol --session-dir=/tmp/confined "$@"; }
daemon() { echo "/proc/$(cat /tmp/confined/lock)"; }
open_events() { for fd in "$(daemon)"/fd/*; do readlink "$fd"; done | grep -c perf_event; }

# The daemon closes the events of a CPU that has gone, and opens new ones when it is back.
replug_cpu() {
    on_all_cpus=$(open_events)
    echo 0 > /sys/devices/system/cpu/cpu1/online
    until [ "$(open_events)" -lt "$on_all_cpus" ]; do sleep 0.1; done
    echo 1 > /sys/devices/system/cpu/cpu1/online
    until [ "$(open_events)" -eq "$on_all_cpus" ]; do sleep 0.1; done
}

# start NAME FLAG...
start() {
    name=$1
    shift
    control --event=cpu-clock:2000000 --start "$@"
    for thread in "$(daemon)"/task/*; do
        cat "$thread/status" > "confined/$name-${thread##*/}.status" || rm "confined/$name-${thread##*/}.status"
    done
}

finish() {
    control --save="$1"
    control --shutdown
}

mkdir confined /tmp/container
echo 1 > /proc/sys/kernel/kptr_restrict

# Each architecture has system calls of its own. A call that the filter refuses gives ENOSYS, which is -38.
# Those that give ENOENT show that the tracing works.
exits=/sys/kernel/tracing/events/raw_syscalls/sys_exit
mount -t tracefs tracefs /sys/kernel/tracing
echo 'ret == -38 || (ret == -2 && comm == "operf")' > $exits/filter
echo 1 > $exits/enable

# At level 2 the daemon does without CAP_SYS_ADMIN.
echo 2 > $paranoid
start narrow
replug_cpu
insmod module/other-mod.ko
echo 400 > /sys/module/other_mod/parameters/burn
unshare -m -p -f sh -ec 'mount -t tmpfs none /tmp/container; cd /tmp/container
    cp /host/unstripped/split-stripped contained; chown 1000 contained; chmod 700 contained
    taskset 2 su user -c "./contained 0.8"'
finish narrow
rmmod other_mod

# Debian's own level needs it.
echo 3 > $paranoid
start debian
replug_cpu
taskset 2 ./split-stripped 0.8
finish debian

# A probe needs it at any level.
echo 2 > $paranoid
start probing --probe=/host/calls:counted
replug_cpu
taskset 2 ./calls 20
finish probing

# Waiting time has events of its own on each CPU.
start waiting --probe=none --wall --buffer-size=2000
replug_cpu
taskset 2 ./waits mutex > confined/mutex.txt
finish waiting
cp -r /tmp/confined/samples confined

operf -d /tmp/traced -g -e cpu-clock:10000000 ./chain 0.05
echo 0 > $exits/enable
cat /sys/kernel/tracing/trace > confined/failed-calls.txt
