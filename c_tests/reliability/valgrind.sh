#!/bin/sh
# Memcheck finds no error and no leak in a correct program, with no suppressions but the C library's.
set -eu
"$MPICC" -g -O1 -I"$SOURCE/.." "$SOURCE/memcheck_workload.c" -o memcheck_workload
"$MPIEXEC" -n "$RANKS" valgrind -q --leak-check=full --error-exitcode=9 ./memcheck_workload
