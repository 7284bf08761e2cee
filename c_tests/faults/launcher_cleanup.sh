#!/bin/sh
# `kill -9` of mpiexec leaves no process and no file, even with a wrapper script around each rank.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/inject_failure.c" -o inject_failure
mkdir temporary && mkfifo out
TMPDIR=$PWD/temporary "$MPIEXEC" -n "$RANKS" sh -c './inject_failure hang; true' >out &
launcher_pid=$!
exec 3<out
pids=$(head -n "$RANKS" <&3 | tr -d '[:alpha:]')
[ "$(echo "$pids" | wc -w)" = $((2 * RANKS)) ]
for pid in $pids; do
    if grep -E ' (/dev/shm/|/SYSV)' "/proc/$pid/maps"; then exit 1; fi
done
kill -9 $launcher_pid
# The output closes when the launcher has finished cleaning up.
cat <&3
for pid in $pids; do [ ! -e "/proc/$pid" ]; done
rmdir temporary
