# shellcheck shell=sh
# Runs in the guest: everything that one boot can show. Results go to /host.
set -e
burn() { echo "$2" > "/sys/module/$1/parameters/burn"; }
current=/var/lib/oprofile

# Emulated interrupts are so slow that the kernel would lower the sample rate.
echo 0 > /proc/sys/kernel/perf_cpu_time_max_percent
opcontrol --check > check.txt
opcontrol --no-vmlinux --use-kallsyms=y --event=cpu-clock:1000000
opcontrol --start
modprobe lz4
modprobe zram
echo lz4 > /sys/block/zram0/comp_algorithm
echo 16M > /sys/block/zram0/disksize
for _ in 1 2 3; do dd if=/bin/opreport of=/dev/zram0 bs=256k count=8 oflag=direct 2> /dev/null; done
insmod module/hotmod.ko init_ms=800
burn hotmod 2000
grep hotmod /proc/modules > first-address.txt
opcontrol --dump # so that the daemon has read the module's symbols
rmmod hotmod
insmod module/other-mod.ko
burn other_mod 700
grep other_mod /proc/modules > second-address.txt
opcontrol --dump
rmmod other_mod
./split-stripped 1.5
./pages
if [ -e pages32 ]; then ./pages32; fi
opcontrol --dump
grep VmHWM "/proc/$(cat $current/lock)/status" > memory.txt
opreport > images.txt
opreport -l --format=csv hotmod lz4_compress > board.csv
opannotate --assembly ./split-stripped --image-path=/host/unstripped > board-assembly.txt
opcontrol --save=modules
opcontrol --shutdown

operf -d /tmp/default ./split-stripped 1.5 2> default.txt
# An emulated collector can fall far behind, and shortens stacks in a ring that is filling up. These rings hold 7 s.
operf -d /tmp/stacks -g --buffer-size=3800 -e cpu-clock:4000000 ./chain 0.6
if [ -e chain32 ]; then operf -d /tmp/stacks -a -g --buffer-size=3800 -e cpu-clock:4000000 ./chain32 0.6; fi
operf -d /tmp/copies -g --buffer-size=3800 -e cpu-clock:4000000 ./copies 0.6
insmod module/leaves.ko
grep -E ' (own_leaf.\[leaves\]|jiffies_to_usecs)$' /proc/kallsyms > distance.txt
leaves="echo 300 > /sys/module/leaves/parameters/burn"
# The largest copy must leave room in a record for the link register.
operf -d /tmp/kernel -g --stack-size=64K --buffer-size=480 -e cpu-clock:4000000 sh -c "$leaves"
if [ -e /proc/kcore ]; then
    mount --bind /dev/null /proc/kcore
    operf -d /tmp/no-kcore -e cpu-clock:500000 sh -c "echo 150 > /sys/module/leaves/parameters/burn"
fi
# On one CPU, since the kernel may count a hit twice if its thread moves meanwhile.
ocount -b --probe=./calls:counted taskset 2 ./calls 20 > calls.txt
if [ -e calls32 ]; then ocount --probe=./calls32:counted ./calls32 20 2> thumb-probe.txt || true; fi

sh kernel-events.sh # before the next mounts tracefs
sh confinement.sh
sh labels.sh
if [ -e python ]; then sh python.sh; fi

echo 2 > /proc/sys/kernel/perf_event_paranoid
su user -c 'operf -d /tmp/plain -e cpu-clock:1000000 /host/split-stripped 0.3'
su user -c 'taskset 1 operf -d /tmp/turns -e cpu-clock:10000000 time /host/short-tasks processes'
echo 2 > /proc/sys/kernel/kptr_restrict
operf -d /tmp/hidden -e cpu-clock:1000000 dd if=/dev/urandom of=/dev/null bs=64k count=100
echo 99 > /proc/sys/kernel/perf_cpu_time_max_percent
echo 100 > /proc/sys/kernel/perf_event_max_sample_rate
operf -d /tmp/throttled -e cpu-clock:500000 ./split-stripped 0.3
mkdir sessions
cp -r $current /tmp/throttled /tmp/default /tmp/stacks /tmp/plain /tmp/turns /tmp/hidden /tmp/copies /tmp/kernel sessions
if [ -e /tmp/no-kcore ]; then cp -r /tmp/no-kcore sessions; fi
