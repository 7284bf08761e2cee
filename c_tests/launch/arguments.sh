#!/bin/sh
# Arguments pass unchanged through mpiexec, ferry-run and MPI_Comm_spawn.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/argument_bytes.c" -o argument_bytes
value=$(printf ' a\t\047b\047 "c" : \044d=\\\r\n\377 ')
"$MPIEXEC" -env TEST_VALUE "$value" ./argument_bytes '' "$value"
"$MPIEXEC" -x "TEST_VALUE=$value" "$(dirname "$MPIEXEC")/ferry-run" ./argument_bytes '' "$value"
TEST_VALUE=$value ./argument_bytes '' "$value"
