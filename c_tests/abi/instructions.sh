#!/bin/sh
# instructions.sh SEND_LIMIT RECEIVE_LIMIT: counts the instructions in an 8-byte MPI_Send and MPI_Recv with callgrind.
set -eu
message_count=1000
"$MPICC" -O2 -I"$SOURCE/.." "$SOURCE/instructions.c" -o program
mkfifo sent received
callgrind='valgrind -q --tool=callgrind'
idle_ranks=''
[ "$RANKS" = 2 ] || idle_ranks=": -n $((RANKS - 2)) ./program"
# shellcheck disable=SC2086 # each variable expands to several arguments
FERRY_TRANSPORTS=shm "$MPIEXEC" -n 1 $callgrind --toggle-collect=PMPI_Send --callgrind-out-file=send ./program : \
    -n 1 $callgrind --toggle-collect=PMPI_Recv --callgrind-out-file=receive ./program $idle_ranks
send=$(($(sed -n 's/^totals: //p' send) / message_count))
receive=$(($(sed -n 's/^totals: //p' receive) / message_count))
echo "MPI_Send takes $send instructions (limit $1), MPI_Recv $receive (limit $2)"
[ "$send" -gt 0 ] && [ "$send" -le "$1" ] && [ "$receive" -gt 0 ] && [ "$receive" -le "$2" ]
