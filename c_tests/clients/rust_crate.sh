#!/bin/sh
# A Rust program on the `mpi` crate.
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
cargo init --quiet --vcs none --name client .
cargo add --quiet mpi@0.8 --no-default-features
cat >src/main.rs <<'END'
use mpi::{collective::SystemOperation, traits::*};

fn main() {
    let universe = mpi::initialize().unwrap();
    let (world, mut ranks) = (universe.world(), 0);
    world.all_reduce_into(&1, &mut ranks, SystemOperation::sum());
    assert!(ranks > 1 && ranks == world.size());
}
END
cargo build --quiet --target-dir target
export LD_LIBRARY_PATH="$prefix/lib"
check_links_ferry target/debug/client
mpiexec -n "$RANKS" target/debug/client
