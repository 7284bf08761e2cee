#!/bin/sh
# Ranks of the release and the debug build work in one job, and only the debug ranks log their calls.
set -eu
"$MPICC" "$SOURCE/../../examples/halo.c" -o halo -lm
FERRY_DEBUG_LEVEL=2 "$MPIEXEC" -n $((RANKS - 1)) ./halo 40 : -n 1 env LD_LIBRARY_PATH="${DEBUG_TREE:-$TREE/debug}/lib" ./halo 40 \
    >output 2>&1 || { tail output && exit 1; }
grep ': correct' output
[ "$(grep -c 'MPI_Cart_create(' output)" = 1 ]
