#!/bin/sh
# A job has one rank of each ABI that was built. Each ABI is rank 0 once, with and without --check.
set -eu
compile_program() { "$1" -Wall -Wextra -Werror -I"$SOURCE/.." "$SOURCE/mixed_abis.c" -o "$2"; }
compile_program "$MPICC" openmpi
compile_program "$TREE/bin/mpicc" mpich
if [ -e "$TREE/lib/libmpi_abi.so.1" ]; then compile_program "$TREE/bin/mpicc_abi" standard; else cp mpich standard; fi
"$MPIEXEC" -n 1 ./openmpi : -n 1 ./mpich : -n 1 ./standard
"$MPIEXEC" -n 1 ./mpich : -n 1 ./standard : -n 1 ./openmpi
"$MPIEXEC" --check -n 1 ./standard : -n 1 ./openmpi : -n 1 ./mpich
