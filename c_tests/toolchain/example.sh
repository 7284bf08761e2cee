#!/bin/sh
set -eu
"$MPICC" -O2 -Wall -Wextra -Werror "$SOURCE/../../examples/halo.c" -o halo -lm
"$MPIEXEC" -n "$RANKS" ./halo 50
