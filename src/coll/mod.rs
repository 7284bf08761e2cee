//! Collective operations (MPI 5.0, chapter 6).
//!
//! Each collective is one `async fn` over a [`CollContext`]; a [`Team`] runs it in blocking, nonblocking or persistent
//! form. [`selection`] selects its algorithm from [`shm`], [`hierarchical`] or [`pt2pt`].

mod blocks;
mod comm;
mod context;
mod hierarchical;
pub mod inter;
mod members;
mod node_groups;
mod operands;
mod pt2pt;
mod reduction_order;
mod selection;
mod sequence;
mod shared_segment;
mod shm;
mod signature;
mod team;
mod values;

pub use blocks::{Blocks, ContiguousBlocks, RecvBlocks, SendBlocks};
pub use comm::{CollComm, start_all, wrap_slice};
pub use context::CollContext;
pub use pt2pt::{Neighbors, neighbor_linear};
pub use selection::{
    allgather, alltoall, alltoallv, barrier, bcast, gather, gatherv, reduce, reduce_scatter, scan, scatter, scatterv,
};
pub use shm::ContiguousArgs;
pub use shm::idle_segments::release_idle_segments;
pub use signature::{Kind, Operation};
pub use team::Team;
