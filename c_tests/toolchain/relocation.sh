#!/bin/sh
# A tree is relocatable, and its programs need no environment variables.
set -eu
new_prefix="$PWD/a b,c"
mkdir "$new_prefix" && cp -R "$TREE/bin" "$TREE/lib" "$TREE/include" "$new_prefix"
"$new_prefix/bin/${MPICC##*/}" "$SOURCE/../../examples/halo.c" -o halo -lm
env -u LD_LIBRARY_PATH ldd halo | grep -F "$new_prefix/lib"
"$new_prefix/bin/mpiexec" -n "$RANKS" ./halo 20 | grep ': correct'
eval "$("$new_prefix/bin/${MPICC##*/}" -show "$SOURCE/../../examples/halo.c" -o shown -lm)"
./shown 20 | grep ': correct'
