//! Two-level collectives: operations within each node group, and among the groups.
//!
//! Each level selects its own algorithm, so a job with many ranks on each of several nodes has three levels.

mod alltoall_proxy;
mod gather_scatter;
mod leader_based;
mod levels;
mod proxy_exchange;
mod reduce_scatter_proxy;
#[cfg(test)]
mod simulation;

pub use alltoall_proxy::alltoall;
pub use gather_scatter::{gather, scatter};
pub use leader_based::{allgather, barrier, bcast, reduce};
pub use levels::{Level, Levels};
pub use proxy_exchange::is_proxy_exchange_preferred;
pub use reduce_scatter_proxy::reduce_scatter;
