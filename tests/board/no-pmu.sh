# shellcheck shell=sh
# Runs in a guest without a PMU and with a disk. The first boot ends in a power cut; the second carries on.
set -e
modprobe virtio_blk
modprobe crc32c_generic
modprobe ext4
mount -t ext4 /dev/vda /mnt
opcontrol --session-dir=/mnt/profile --flush-interval=0.3
if [ -e before.csv ]; then
    opreport --session-dir=/mnt/profile --format=csv > after.csv 2> after.err
    opcontrol --start
    ./split-stripped 0.5
    opcontrol --shutdown
    opreport --session-dir=/mnt/profile --format=csv > resumed.csv
    exit
fi
opcontrol --check > no-pmu-check.txt
operf -d /tmp/refused -e cycles:1000000 true 2> refused.txt || true
opcontrol --start 2> no-pmu-start.txt
./split-stripped 60 &
sleep 3
opreport --session-dir=/mnt/profile --format=csv > before.csv
sleep 1
# Neither this nor a power cut lets the kernel write its caches.
poweroff -f -n
