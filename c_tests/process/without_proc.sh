#!/bin/sh
# Ranks share memory although /proc is empty. Needs root.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/not_dumpable.c" -o program
# shellcheck disable=SC2016 # expanded by the inner shell
"$MPIEXEC" -n "$RANKS" unshare --mount sh -c 'mount -t tmpfs none /proc && exec "$0" dumpable' ./program
