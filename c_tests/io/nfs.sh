#!/bin/sh
# MPI-IO on NFS, in a VM. This builds the programs, and `nfs-in-vm` runs them.
set -eu
for test in coherence consistency local_locks; do
    "$MPICC" -DEMULATED_CPU -I"$SOURCE/.." "$SOURCE/$test.c" -o $test
done
ln -s "$MPIEXEC" mpiexec
"$SOURCE/../net/test-vm" "$SOURCE/nfs-in-vm"
