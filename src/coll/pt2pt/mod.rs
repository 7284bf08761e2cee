//! Algorithms over point-to-point messages. Costs are for `p` ranks and `n` bytes for each rank, where `alpha` is the
//! latency of a message and `beta` the transfer time of a byte. A `send` or `recv` of `None` means `MPI_IN_PLACE`.

mod allgather_brucks;
mod allgather_ring;
mod alltoall_brucks;
mod alltoall_scattered;
mod barrier_dissemination;
mod bcast_binomial;
mod bcast_scatter_ring_allgather;
mod binomial_tree;
mod gather_scatter_binomial;
mod gather_scatter_linear;
mod neighbor_linear;
mod reduce_recursive_exchange;
mod reduce_scatter_allreduce;
mod reduce_scatter_alltoall;
mod scan_recursive_doubling;
#[cfg(test)]
pub(super) mod simulation;

pub use allgather_brucks::allgather_brucks;
pub use allgather_ring::allgather_ring;
pub use alltoall_brucks::alltoall_brucks;
pub use alltoall_scattered::{alltoall_scattered, exchange_blocks, exchange_blocks_in_place};
pub use barrier_dissemination::{agree_on_value, barrier_dissemination};
pub use bcast_binomial::bcast_binomial;
pub use bcast_scatter_ring_allgather::bcast_scatter_ring_allgather;
pub use gather_scatter_binomial::{gather_binomial, scatter_binomial};
pub use gather_scatter_linear::{gather_linear, scatter_linear};
pub use neighbor_linear::{Neighbors, neighbor_linear};
pub use reduce_recursive_exchange::{reduce_recursive_doubling, reduce_recursive_halving};
pub use reduce_scatter_allreduce::reduce_scatter_allreduce;
pub use reduce_scatter_alltoall::reduce_scatter_alltoall;
pub use scan_recursive_doubling::scan_recursive_doubling;
