#!/bin/sh
# A job runs as a non-root user, on read-only file systems, with a 64 KB /dev/shm and a host name that does not
# resolve. Another user cannot open its memory. The setup needs root.
set -eu
if [ "${1:-}" != in_namespace ]; then
    exec unshare --mount --uts --net sh "$0" in_namespace
fi
mount -t tmpfs -o mode=755 ferry /mnt
cp -a "$TREE/bin" "$TREE/include" "$TREE/lib" /mnt
/mnt/bin/mpicc -I"$SOURCE/.." "$SOURCE/stress.c" -pthread -o /mnt/stress
mount -o remount,ro /mnt
mount -t tmpfs -o size=64k ferry /dev/shm
hostname no-such-host.invalid
cd /mnt
mount -t tmpfs -o ro ferry /tmp
mount -o remount,bind,ro /

run_as_user() {
    user=$1
    shift
    setpriv --reuid "$user" --regid "$user" --clear-groups "$@"
}
run_as_user 65534 bin/mpiexec -n "$RANKS" ./stress 1 0 1
[ -z "$(ls -A /dev/shm)" ]

# shellcheck disable=SC2016
run_as_user 65534 bin/mpiexec -n 1 sh -c 'echo $$; exec ./stress 1 2 1' | {
    read -r pid
    until memory=$(find "/proc/$pid/fd" -lname '/memfd:ferry*' | head -n 1) && [ -n "$memory" ]; do sleep 0.05; done
    run_as_user 65534 head -c 1 "$memory" >/dev/null
    if run_as_user 65533 head -c 1 "$memory" >/dev/null 2>&1; then
        echo "another user opened $memory"
        exit 1
    fi
    cat
}
