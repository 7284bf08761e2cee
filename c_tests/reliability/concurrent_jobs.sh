#!/bin/sh
# 50 concurrent jobs in one working directory each receive only their own messages.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/concurrent_jobs.c" -o program
pids=''
for job in $(seq 50); do
    "$MPIEXEC" -n "$RANKS" ./program "$job" &
    pids="$pids $!"
done
for job in $pids; do wait "$job"; done
