# shellcheck shell=sh
# Runs in the guest: a given label, and a container in a hierarchy of cgroup v1. The session goes to /host/labels.
set -e
hierarchy=/tmp/cgroup-v1
container=$hierarchy/docker/$(printf '%064d' 7)
mkdir $hierarchy
mount -t cgroup -o perf_event none $hierarchy
mkdir -p "$container"
operf -d /tmp/labels --label=firmware=2.1 -e page-faults:1 sh -c "./calls32 1; echo \$\$ > $container/cgroup.procs; exec ./calls 1"
cp -r /tmp/labels .
