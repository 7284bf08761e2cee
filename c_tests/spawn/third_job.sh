#!/bin/sh
# Only the right job needs the network, so the left one is not listening when MPI_Intercomm_create connects the two.
set -eu
"$MPICC" -Wall -Wextra -Werror -I"$SOURCE/.." -o third_job "$SOURCE/third_job.c"
mkfifo left right
"$MPIEXEC" -n "$RANKS" ./third_job left &
left_pid=$!
FERRY_TRANSPORTS=tcp "$MPIEXEC" -n "$RANKS" ./third_job right &
"$MPIEXEC" -n "$RANKS" ./third_job middle
wait $left_pid
wait $!
