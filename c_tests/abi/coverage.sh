#!/bin/sh
# Every exported function is called by a test. The preprocessor runs first, because tests build names by token pasting.
set -eu
export LC_ALL=C
for test in "$SOURCE"/../*/*.c; do [ -z "${test##*/../openmpi/*}" ] || "$MPICC" -E -w -I"$SOURCE/.." "$test"; done |
    awk '/^# [0-9]+ "/ { in_header = /mpi\.h"/ } !in_header' | sed 's/"\([^"\\]\|\\.\)*"//g' |
    grep -ow 'MPI_[A-Za-z0-9_]*' | sort -u >called
nm -D --defined-only "$TREE/lib/libmpi.so" | grep -ow 'MPI_[A-Z][A-Za-z0-9_]*[a-z][A-Za-z0-9_]*' | sort >exported
comm -23 exported called | xargs -r echo 'No test calls' | fold -s -w 120 >errors
! grep . errors
