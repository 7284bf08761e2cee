#!/bin/sh
# A deadlocked job can be kept for a debugger. It responds to --status, and a stopped rank is not reported as blocked.
set -eu
"$MPICC" -g -I"$SOURCE/.." "$SOURCE/wrong_tag.c" -o wrong_tag
"$MPIEXEC" -x FERRY_DEADLOCK=wait -n 2 ./wrong_tag 2>report &
job=$!
trap 'kill -CONT "${rank:-$job}"; kill "$job"' EXIT
until grep -q 'rank 1 is process' report; do sleep 0.1; done
rank=$(sed -n 's/.*rank 1 is process \([0-9]*\) on.*/\1/p' report)
until "$MPIEXEC" --status "$job" | grep 'rank 1 waits for tag 8'; do sleep 0.1; done

kill -STOP "$rank"
"$MPIEXEC" --status "$job" >stopped
grep 'rank 1: not waiting in MPI' stopped
if grep deadlock stopped; then exit 1; fi
kill -CONT "$rank"
until "$MPIEXEC" --status "$job" | grep '^deadlock'; do sleep 0.1; done

"$MPIEXEC" --status $$ 2>&1 | grep 'is not a running mpiexec'
