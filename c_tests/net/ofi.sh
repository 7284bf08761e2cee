#!/bin/sh
# ofi.sh debian|conda [SUITE...]: the libfabric transport, with the tcp provider of that distribution's libfabric. It
# runs in a network namespace that has only loopback, and so needs root.
set -eu
if [ -z "${IS_ISOLATED:-}" ]; then
    if [ "$1" = conda ]; then
        library=$("$SOURCE/../../scripts/fetch-third-party" mpich)/lib/libfabric.so.1
    fi
    "$SOURCE/copy-unit-tests"
    IS_ISOLATED=1 LD_PRELOAD=${library:-} exec unshare --net "$0" "$@"
fi
shift
ip link set lo up
export FI_PROVIDER=tcp
for program in net/exchange net/background_flush net/peer_fairness net/stalled_receiver reliability/stress \
    diagnose/receive_first rma/transfer; do
    "$MPICC" -O1 -pthread -I"$SOURCE/.." "$SOURCE/../$program.c" -o "${program#*/}" -lm
done
# run_command success|failure PATTERN COMMAND...
run_command() {
    expected=$1 pattern=$2 outcome=success
    shift 2
    echo "$*"
    directory=$(mktemp -d -p .) && "$@" >"$directory/output" 2>&1 || outcome=failure
    if [ $outcome != "$expected" ] || ! { echo && cat "$directory/output"; } | grep -q -- "$pattern"; then
        echo "expected $expected and the output '$pattern'" && cat "$directory/output" && exit 1
    fi
}

echo "FI_PROVIDER selects libfabric between hosts, and a fallback is reported."
run_command success 'ofi  *works: provider tcp.* because FI_PROVIDER' "$TREE/bin/ferry-info"
run_command success 'through libfabric' env FERRY_DEBUG_LEVEL=1 "$MPIEXEC" -launcher fork -host a:2,b ./exchange 300000
run_command success 'in place of libfabric' env FI_PROVIDER=missing "$MPIEXEC" -launcher fork -host a,b ./exchange 100
run_command success 'another libfabric provider or none' \
    "$MPIEXEC" -launcher fork -host a,b,c -n 2 ./exchange 300000 : -n 1 -env FERRY_TRANSPORTS tcp ./exchange 300000

export FERRY_TRANSPORTS=ofi
run_command failure 'FI_PROVIDER is "missing", but' env FI_PROVIDER=missing "$MPIEXEC" -n 2 ./exchange
run_command success 'ok. 1 passed' ./unit_tests --ignored ofi_interface_conforms
run_command success '' "$MPIEXEC" -n 3 ./stress 5 0 2
run_command success '' "$MPIEXEC" -n 2 ./transfer

echo "Messages advance while a rank is outside MPI, and a deadlock is reported."
run_command success '' "$MPIEXEC" -n 2 ./background_flush
run_command success '' "$MPIEXEC" -n 2 ./peer_fairness
run_command failure deadlock "$MPIEXEC" -n 2 ./receive_first

if [ $# -gt 0 ]; then
    run_command failure 'no reply to the first message' env FERRY_NETWORK_TIMEOUT=2 "$MPIEXEC" -n 2 ./stalled_receiver 6 unconnected
    "$SOURCE/../run" --tree "$TREE" "$@"
fi
