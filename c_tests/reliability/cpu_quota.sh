#!/bin/sh
# Two ranks do not spin under a quota of one CPU, whatever their affinity mask. The quota is written in a private copy
# of the cgroup files, in the v1 and v2 formats, which needs root.
set -eu
if [ "${1:-}" != in_namespace ]; then
    exec unshare --mount sh "$0" in_namespace
fi
"$MPICC" -I"$SOURCE/.." "$SOURCE/cpu_quota.c" -o cpu_quota
mount -t tmpfs ferry /sys/fs/cgroup
v1_directory=/sys/fs/cgroup/cpu$(sed -n 's/^[0-9]*:\(.*,\)\?cpu\(,[^:]*\)\?://p' /proc/self/cgroup)
v2_directory=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
mkdir -p "$v1_directory" "$v2_directory"

run_with_quota() {
    echo 100000 >"$v1_directory/cpu.cfs_period_us"
    echo "${1}00000" >"$v1_directory/cpu.cfs_quota_us"
    echo cpu >"$v2_directory/cgroup.controllers"
    echo "${1}00000 100000" >"$v2_directory/cpu.max"
    "$MPIEXEC" -n 2 ./cpu_quota | uniq
}
[ "$(run_with_quota 1)" = yields ]
[ "$(nproc)" = 1 ] || [ "$(run_with_quota 2)" = spins ]
