#!/bin/sh
# MPI programs under mpiexec on one host.
# shellcheck source=c_tests/launch/common
. "$SOURCE/common"
check_command 0 '5 ranks' "$MPIEXEC" -n 2 ./print_hosts : -n 3 print_hosts
check_command 0 '3 ranks' "$MPIEXEC" -n 3 sh -c './print_hosts >/dev/null && ./print_hosts'
check_command 0 '8 ranks' sh -c "ulimit -n 48 && '$MPIEXEC' -n 8 ./print_hosts"

"$MPICC" -I"$SOURCE/.." "$SOURCE/stdin_prompt.c" -o stdin_prompt
mkfifo prompt
# shellcheck disable=SC2094 # the input is written only after the prompt has been read
{ [ "$(head -c 8 prompt)" = 'number? ' ] && echo 7; } | "$MPIEXEC" ./stdin_prompt >prompt

pids=''
for job in $(seq 50); do
    "$MPIEXEC" -n $((2 + job % 2)) ./print_hosts >"job$job" &
    pids="$pids $!"
done
for job in $pids; do wait "$job"; done
[ "$(cat job* | grep -c '^2 ranks')" = 25 ] && [ "$(cat job* | grep -c '^3 ranks')" = 25 ]
