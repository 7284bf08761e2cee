#!/bin/sh
# Debug output can be limited to some ranks, and can go to a file for each.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/send_pattern.c" -o send_pattern
FERRY_DEBUG_LEVEL=1 FERRY_DEBUG_RANKS=1-2 FERRY_DEBUG_FILE=log "$MPIEXEC" -n "$RANKS" ./send_pattern >output 2>&1
[ "$(echo log.*)" = 'log.1 log.2' ]
[ ! -s output ]
grep 'rank 2 .*DEBUG00' log.2
