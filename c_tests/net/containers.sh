#!/bin/sh
# Ranks of one host in separate namespaces, as container runtimes start them. Needs root.
SOURCE=$SOURCE/../launch
# shellcheck source=c_tests/launch/cluster
. "$SOURCE/cluster"
for test in net/containers net/exchange coll/overlap rma/atomics; do
    "$MPICC" -pthread -I"$SOURCE/.." "$SOURCE/../$test.c" -o "${test#*/}" -lm
done

"$MPIEXEC" -n 3 unshare --pid --fork --mount-proc ./containers 1
"$MPIEXEC" -n 3 unshare --user --map-root-user ./containers 1
FERRY_TRANSPORTS=shm check_command 15 'container or user needs tcp' "$MPIEXEC" -n 2 unshare --user ./containers 1

echo "Ranks that do share memory still use it, on one host and on two."
FERRY_DEBUG_LEVEL=1 check_command 0 'through shared memory' "$MPIEXEC" -n 2 ./containers 2 : -n 2 unshare --user ./containers 1
"$MPIEXEC" -launcher fork -host a:3,b:2 -n 2 ./containers 2 : -n 1 unshare --user ./containers 1 : -n 2 ./containers 2
for program in './exchange 1000001' ./overlap ./atomics; do
    # shellcheck disable=SC2086 # a program may have an argument
    "$MPIEXEC" -n 2 $program : -n 1 unshare --pid --fork --mount-proc $program
done

echo "A separate network namespace does not prevent shared memory; if another namespace does, the ranks use TCP."
"$MPIEXEC" -n 2 unshare --net ./containers 2
add_host 1 sleep 1000
"$MPIEXEC" -n 1 ./containers 1 : -n 1 ip netns exec n1 unshare --user ./containers 1

echo "Ranks that are not dumpable use the network between network namespaces."
cat >undumpable.c <<'SOURCE'
#include <sys/prctl.h>
__attribute__((constructor)) static void clear_dumpable(void) { prctl(PR_SET_DUMPABLE, 0); }
SOURCE
"$MPICC" -I"$SOURCE/.." "$SOURCE/../net/containers.c" undumpable.c -o undumpable
set -- setpriv --bounding-set=-sys_ptrace ./undumpable 1
"$MPIEXEC" -n 1 "$@" : -n 1 ip netns exec n1 "$@"
