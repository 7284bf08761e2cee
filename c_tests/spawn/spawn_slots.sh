#!/bin/sh
# With `false` for ssh, no other host can be reached.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/spawn_slots.c" -o spawn_slots
echo 'localhost slots=3 max_slots=3' >hosts
FERRY_SSH=false "$MPIEXEC" -f hosts -n 1 ./spawn_slots
