#!/bin/sh
# Each failure mode deterministically produces its exit status and one message, and loses no output.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/inject_failure.c" -o inject_failure
last_rank=$((RANKS - 1))

# check_failure MODE EXPECTED_STATUS EXPECTED_CAUSE
check_failure() {
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        status=0
        "$MPIEXEC" -n "$RANKS" ./inject_failure "$1" >out 2>error || status=$?
        # A backtrace precedes the message.
        [ "$1" != crash ] || sed -i -e "1{/^mpiexec: rank $last_rank crashed/d}" -e '/^  /d' error
        if [ "$status" != "$2" ] || [ "$(grep -c '^mpiexec: ' error)" != 1 ] || grep -v "rank $last_rank" error ||
            ! grep -q "^mpiexec: rank $last_rank on $(uname -n) .*$3" error; then
            echo "$1 exited with status $status" && cat error && exit 1
        fi
        case $1 in early*) ;; *) [ "$(grep -c 'initialized' out)" = "$RANKS" ] ;; esac
        case $1 in abort*) grep -q 'unflushed output' out ;; esac
    done
}

check_failure crash 139 'killed by SIGSEGV'
check_failure kill 137 'killed by SIGKILL'
check_failure exit0 1 'without calling MPI_Finalize'
check_failure exit5 5 'without calling MPI_Finalize'
check_failure early0 1 'before MPI_Init'
check_failure early3 3 'before MPI_Init'
check_failure abort42 42 'code 42'
check_failure abort256 1 'aborted'
check_failure abort0 0 'code 0'
