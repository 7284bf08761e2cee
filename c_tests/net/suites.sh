#!/bin/sh
# Runs other suites with all ranks on TCP, or with the ranks mapped round-robin to two hosts.
case $1 in
tcp) export FERRY_TRANSPORTS=tcp ;;
mixed) printf 'a\nb\n' >hosts && export MPIEXEC_FLAGS="-launcher fork -f $PWD/hosts" ;;
esac
exec "$SOURCE/../run" --tree "$TREE" p2p coll comm topology rma io datatype spawn
