#!/bin/sh
# Static programs run, and a profiling tool can define MPI_ functions in them too.
set -eu
"$MPICC" -static-mpi -I"$SOURCE/.." "$SOURCE/../abi/profiling.c" -o profiled
if ldd profiled | grep libmpi; then exit 1; fi
"$MPIEXEC" -n "$RANKS" ./profiled
"$MPICC" -static "$SOURCE/../../examples/halo.c" -o halo -lm
"$MPIEXEC" -n "$RANKS" ./halo 20 | grep ': correct'
