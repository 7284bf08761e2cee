#!/bin/sh
# Three hosts with two networks between them, and unreachable addresses. Needs root.
SOURCE=$SOURCE/../launch
# shellcheck source=c_tests/launch/cluster
. "$SOURCE/cluster"
for program in exchange stalled_receiver; do "$MPICC" -O1 -I"$SOURCE/.." "$SOURCE/../net/$program.c" -o $program; done

ip link add switch2 up type bridge
for n in 1 2 3; do
    add_host $n sleep 1000
    ip link add "rail$n" up master switch2 type veth peer name eth1 netns "n$n"
    ip -n "n$n" -batch - <<COMMANDS
address add 10.8.0.$n/24 dev eth1
address add fd08::$n/64 dev eth1 nodad
link set eth1 up
link add docker0 up type veth peer name container
link set container up
address add 172.17.0.1/16 dev docker0
link add unreachable up type veth peer name unconnected
link set unconnected up
address add 10.7.0.$n/24 dev unreachable
COMMANDS
done

# The launcher stays on this host, so only the library can detect a link failure.
cat >run_on_host <<'SCRIPT'
#!/bin/sh
host=n$((PMI_RANK % 3 + 1))
exec ip netns exec $host unshare --uts sh -c 'hostname "$0" && exec "$@"' $host "$@"
SCRIPT
chmod +x run_on_host
run_job() {
    host_list=$1
    shift
    "$MPIEXEC" -launcher fork -host "$host_list" ./run_on_host "$@"
}
get_sent_bytes() { ip netns exec n1 cat "/sys/class/net/$1/statistics/tx_bytes"; }

echo "Large messages are striped over both networks."
run_job a,b,c ./exchange 20000000
[ "$(get_sent_bytes eth0)" -gt 15000000 ] && [ "$(get_sent_bytes eth1)" -gt 15000000 ] || exit 1

echo "FERRY_INTERFACES restricts a job to one network, also with IPv6."
initial_bytes=$(get_sent_bytes eth0)
FERRY_INTERFACES=fd08::/64 FERRY_DEBUG_LEVEL=1 check_command 0 'on host n2 (fd08::2) through TCP' run_job a,b ./exchange 2000000
[ $(($(get_sent_bytes eth0) - initial_bytes)) -lt 10000 ]

echo "An unreachable address is skipped."
FERRY_INTERFACES=unreachable,docker0,fd08::/64 run_job a,b ./exchange 1000

echo "An error names each address."
FERRY_INTERFACES=unreachable,docker0 FERRY_NETWORK_TIMEOUT=2 check_command 1 'cannot connect to host n' run_job a,b ./exchange
grep -q '10\.7\.0\.[12]:[0-9]*: .*; 172\.17\.0\.1:[0-9]*: this host has the same address' output

# The idle ranks are deadlocked, which would otherwise be reported before the link failure.
export FERRY_DEADLOCK=off
for state in idle busy 60; do
    echo "A link failure terminates the job in mode $state."
    rm -f connected stopping
    (wait_until test -e connected && sleep 1 && ip link set veth2 down) &
    FERRY_INTERFACES=eth0 FERRY_NETWORK_TIMEOUT=3 check_command 1 'has not responded for 3 seconds' run_job a,b ./stalled_receiver $state
    grep -q 'lost rank [01] on host n[12] (10\.9\.0\.[12])' output
    ip link set veth2 up
    for n in 1 2; do ip -n "n$n" neighbour flush all; done
done
