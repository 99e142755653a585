# shellcheck shell=sh
# Runs on the bare board: modules come and go under one daemon, on a kernel that has none at its start.
set -e
PATH=$PATH:/tmp/bin
burn() { echo "$2" > "/sys/module/$1/parameters/burn"; }
control() { opcontrol --session-dir=/tmp/out/modules "$@"; }

# A kprobe puts a line after the place at which those of modules will appear.
mount -t tracefs tracefs /sys/kernel/tracing
# Some instructions are refused, and some are emulated without the page that this line stands for.
for offset in 0 4 8 12 16 20 24 28 32; do
    echo "p:at_$offset do_mkdirat+$offset" >> /sys/kernel/tracing/kprobe_events || true
done 2> /dev/null
tail -n 1 /proc/kallsyms > out/last-symbol.txt
cat /proc/modules > out/no-modules.txt
control --event=cpu-clock:1000000 --start
insmod hotmod.ko
burn hotmod 300
control --save=first
rmmod hotmod
for module in other-mod leaves hotmod; do insmod $module.ko; done
burn other_mod 300
burn leaves 100
burn hotmod 300
control --shutdown
