#!/bin/sh
# A program built by MPICH's wrapper runs on Ferry, and vice versa.
set -eu
mpich=$("$SOURCE/../../scripts/fetch-third-party" mpich)
MPICH_CC=cc "$mpich/bin/${MPICC##*/}" "$SOURCE/../../examples/halo.c" -o mpich_program -lm -Wl,--enable-new-dtags
"$MPICC" "$SOURCE/../../examples/halo.c" -o ferry_program -lm
LD_LIBRARY_PATH=$TREE/lib ldd mpich_program | grep -F "$TREE/lib/libmpi"
LD_LIBRARY_PATH=$TREE/lib "$MPIEXEC" -n "$RANKS" ./mpich_program 40 | grep "$RANKS ranks.*: correct"
LD_LIBRARY_PATH=$mpich/lib ldd ferry_program | grep -F "$mpich/lib/libmpi"
LD_LIBRARY_PATH=$mpich/lib "$mpich/bin/mpiexec" -n "$RANKS" ./ferry_program 40 | grep "$RANKS ranks.*: correct"
