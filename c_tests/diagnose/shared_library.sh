#!/bin/sh
# If a library without debug information makes the call, reports also name the program's line that called the library.
set -eu
cat >solver.c <<'END'
#include <mpi.h>
void reduce_count(int count) { int values[4] = {0}; MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD); }
END
cat >main.c <<'END'
#include "program.h"
void reduce_count(int count);
static void run(void) {
    usleep(200000 * rank), reduce_count(is_mode("error") ? -1 : is_mode("mismatch") ? rank + 1 : 1);
}
END
"$MPICC" -shared -fPIC solver.c -o libsolver.so
"$MPICC" -g -I"$SOURCE" -I"$SOURCE/.." main.c "$PWD/libsolver.so" -o main
location='at reduce_count+0x[0-9a-f]* in libsolver.so, called from main.c:4 in run'
"$MPIEXEC" -n 2 ./main error 2>&1 | grep "called $location"
"$MPIEXEC" -n 2 --check ./main mismatch 2>&1 | grep "MPI_Allreduce $location"
"$MPIEXEC" -n 2 --profile ./main 2>&1 | grep "waiting for rank 1 in MPI_Allreduce $location"
