#!/bin/sh
set -eu
"$MPICC" -Wall -Wextra -Werror -I"$SOURCE/.." -o two_jobs "$SOURCE/two_jobs.c"
mkfifo port
"$MPIEXEC" -n "$RANKS" ./two_jobs server port &
"$MPIEXEC" -n "$RANKS" ./two_jobs client port
wait $!
