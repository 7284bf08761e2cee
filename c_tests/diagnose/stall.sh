#!/bin/sh
# A job whose ranks all poll is reported unasked, and keeps running. RANKS is 2, and the arguments are modes of polling.c.
set -eu
"$MPICC" -g -I"$SOURCE/.." "$SOURCE/polling.c" -o polling
for mode; do
    FERRY_STALL_TIMEOUT=1 "$MPIEXEC" -n 2 ./polling "$mode" 2>report &
    job=$!
    trap 'kill "$job"' EXIT
    until grep -q 'near match: rank 1' report; do sleep 0.1; done
    cat report
    "$MPIEXEC" --status "$job"
    kill "$job"
    trap - EXIT
    wait "$job" || [ $? = 143 ]
done
