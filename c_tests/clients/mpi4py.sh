#!/bin/sh
# mpi4py builds from source.
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
python3 -m venv python
MPI4PY_BUILD_MPICC=$prefix/bin/${MPICC##*/} CFLAGS='-O0 -g0' python/bin/pip -q install --no-cache-dir --no-binary mpi4py mpi4py==4.1.2
check_links_ferry python/lib/*/site-packages/mpi4py/MPI.*.so
mpiexec -n "$RANKS" python/bin/python -c '
from mpi4py import MPI
world = MPI.COMM_WORLD
assert world.size > 1 and world.allgather(world.rank) == list(range(world.size))'
