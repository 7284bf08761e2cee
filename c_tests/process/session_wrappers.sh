#!/bin/sh
# Sessions in programs that a wrapper runs sequentially, and between ranks that do not all share memory.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/late_session.c" -o program
for flags in '-n 3' '-launcher fork -host a:1,b:2 -n 3'; do
    # shellcheck disable=SC2086 # several arguments
    "$MPIEXEC" $flags sh -c './program subset 3 && ./program subset 3'
    rm event
done
"$MPIEXEC" -n 1 ./program subset 4 : -n 1 env FERRY_TRANSPORTS=tcp ./program subset 4 : -n 2 ./program subset 4
