#!/bin/sh
# The verbs transport, on the two soft-RoCE devices of a VM. This builds the programs, and `verbs-in-vm` runs them.
set -eu
for test in net/exchange net/rdma_passive_target net/stalled_receiver net/registration_cache net/run_command \
    p2p/modes p2p/cancel_and_probe p2p/threads \
    p2p/sizes p2p/buffered p2p/partitioned coll/overlap coll/reference coll/reproducibility \
    coll/neighborhood comm/intercomm datatype/messages io/data_access rma/transfer rma/atomics rma/memory \
    spawn/children reliability/stress; do
    "$MPICC" -O1 -pthread -I"$SOURCE/.." "$SOURCE/../$test.c" -o "${test#*/}" -lm
done
"$SOURCE/copy-unit-tests"
cp "$SOURCE/verbs-in-vm" "$SOURCE/ofi-in-vm" .
ln -s "$MPIEXEC" mpiexec
"$SOURCE/test-vm" './verbs-in-vm && ./ofi-in-vm'
