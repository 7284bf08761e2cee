#!/bin/sh
# Runs a test with oversubscription detection disabled, to cover the algorithms for dedicated cores on a small machine.
set -eu
"$MPICC" -std=gnu11 -I"$SOURCE/.." -o test "$SOURCE/$1.c" -lm
shift
# shellcheck disable=SC2016 # each rank expands it
"$MPIEXEC" -n "$RANKS" sh -c 'job_info=$(echo "$FERRY_INTERNAL_JOB_INFO" | sed s/subscribed=true/subscribed=false/ |
    grep oversubscribed=false) &&
    FERRY_INTERNAL_JOB_INFO=$job_info exec ./test "$@"' sh "$@"
