# shellcheck shell=sh
# Runs on the bare board: the init script starts and stops the daemon that lies in the folder $1.
set -e
PATH=$1:$PATH
mkdir out/products
burn() { echo "$1" > /sys/module/hotmod/parameters/burn; }
# note NAME COMMAND...: keeps what the command prints, and then its status.
note() {
    file=out/products/$1.txt
    shift
    status=0
    "$@" > "$file" 2>&1 || status=$?
    echo "status $status" >> "$file"
}
service() { sh /tmp/oprofiled.init "$1"; }
command_line() { tr '\0' ' ' < "/proc/$(pidof oprofiled)/cmdline"; }

# With no settings, on the read-only root.
note before service status
note start service start
note again service start
note running service status
note default-flags command_line
burn 1500

# A restart reads the settings anew, and still finds the daemon that has the old ones.
mount -t tmpfs etc /etc
mkdir /etc/default
settings() { printf 'OPROFILED_SESSION_DIR=/tmp/out/products/chosen\nOPROFILED_ARGS="%s"\n' "$1" > /etc/default/oprofiled; }
settings "--preset=field --events=cpu-clock:2003000 --callgraph=8"
note restart service restart
cp -r /tmp/oprofile out/products/default
burn 500
note stop service stop
note after service status
note stop-again service stop

settings --no-such-flag
note bad-flags service start
umount /etc

note check opcontrol --check
if [ "$1" = /tmp/smallest ]; then
    for event in sched:sched_switch irq-time L1D_CACHE_MISS_OF_THIS_CPU:100000; do
        note "${event%:*}" oprofiled --session-dir=/tmp/refused --events="$event"
    done
fi
