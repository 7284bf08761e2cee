#!/bin/sh
# A job on RANKS network namespaces, started by mpiexec and by Hydra. `c_tests/run --verbose` prints their times.
# shellcheck source=c_tests/launch/cluster
. "$SOURCE/cluster"
# The head routes all traffic, because a bridge would overflow the kernel's neighbour table.
sysctl -qw net.ipv4.ip_forward=1
seq "$RANKS" | sed 's/^/h/' >hosts
sed 's/.*/netns add &\nlink add & up type veth peer name eth0 netns &/' hosts | ip -batch -
for index in $(seq "$RANKS"); do
    printf 'link set lo up\nlink set eth0 up\naddress add 10.8.0.%s dev eth0\nroute add default via 10.9.0.9 dev eth0 onlink\n' \
        "$index" | ip -n "h$index" -batch -
    echo "route add 10.8.0.$index dev h$index"
done | ip -batch -

cat >rsh <<'END'
#!/bin/sh
while case $1 in -*) ;; *) false ;; esac do shift; done
host=$1 && shift
echo $PPID >>"${0%/*}/callers"
exec nsenter --net="/run/netns/$host" sh -c "$*"
END
chmod +x rsh

# time_job LABEL TEXT COMMAND...: sets `max_children` to the most remote shells that one process started.
time_job() {
    label=$1 start_ns=$(date +%s%N)
    shift
    check_command 0 "$@"
    max_children=$(sort callers | uniq -c | sort -n | awk 'END {print $1}') && rm callers
    echo "$label: $((($(date +%s%N) - start_ns) / 1000000)) ms, at most $max_children remote shells from one process"
}

hydra=$("$SOURCE/../../scripts/fetch-third-party" mpich)/bin/mpiexec
for program in 'echo ranks:' ./print_hosts; do
    # shellcheck disable=SC2086 # a program may have an argument
    time_job "mpiexec $program" ranks: "$MPIEXEC" -f hosts -launcher-exec "$PWD/rsh" $program
    [ "$max_children" -le 32 ]
    # shellcheck disable=SC2086 # a program may have an argument
    time_job "Hydra $program" ranks: "$hydra" -f hosts -n "$RANKS" -launcher rsh -launcher-exec "$PWD/rsh" -localhost 10.9.0.9 $program
done
grep -q "^$RANKS ranks:" output
