# shellcheck shell=bash
# What run-guest and run-bare share. They set $arch first, and lay out the root file system in $work/root.
top=$(realpath "$(dirname "$0")/../../build/${arch:?}")
release=$(ls "$top/kernel/lib/modules")
case $arch in
armhf) qemu=(qemu-system-arm -cpu cortex-a15) ;;
arm64) qemu=(qemu-system-aarch64 -cpu "cortex-a53,pmu=$([ "${PMU-1}" = 1 ] && echo on || echo off)") ;;
esac
qemu+=(-M virt -smp 2 -m 256 -nic none -display none -monitor none)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/root/{bin,dev,etc,proc,root,sys,tmp}
cp "$top/kernel/bin/busybox" "$work/root/bin"
printf 'root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n' > "$work/root/etc/passwd"

# boot [QEMU ARGUMENT...] < COMMANDS
# The commands run as init, once busybox is installed and /proc, /sys and /dev are mounted.
boot() {
    cat << 'INIT' > "$work/root/init"
#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin HOME=/root
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
INIT
    cat >> "$work/root/init"
    echo 'sync; poweroff -f' >> "$work/root/init"
    chmod 755 "$work/root/init" "$work/root"
    (cd "$work/root" && find . | cpio -o -H newc -R 0:0 --quiet) > "$work/initrd"
    timeout --foreground 800 "${qemu[@]}" -serial stdio -no-reboot -kernel "$top/kernel/boot/vmlinuz-$release" \
        -initrd "$work/initrd" -append "console=ttyAMA0 loglevel=1 panic=-1" "$@" < /dev/null
}
