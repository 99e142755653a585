# shellcheck shell=sh
# Runs in a guest without a PMU and with a disk. The first boot ends in a power cut; the second carries on.
set -e
stored_samples() {
    opreport --session-dir=/mnt/profile --format=json 2> /dev/null | awk '/"total_samples"/ { total = $2 } END { print total + 0 }'
}
wait_for_a_commit() {
    earlier=$(stored_samples)
    until [ "$(stored_samples)" -gt "$earlier" ]; do sleep 0.1; done
}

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
./split-stripped 400 &
until [ "$(stored_samples)" -gt 500 ]; do sleep 0.3; done
opreport --session-dir=/mnt/profile --format=csv > before.csv
# A commit can be read before it is on the disk, but it is there by the time that the next can be read.
wait_for_a_commit
wait_for_a_commit
# Neither this nor a power cut lets the kernel write its caches.
poweroff -f -n
