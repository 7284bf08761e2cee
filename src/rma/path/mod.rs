//! The implementations of each [`Route`](super::target::Route). They depend on a window's memory, not on its epochs.

pub mod active_message;
mod cma;
mod executor;
pub mod intranode;
pub mod mailbox;
pub mod mapped;
pub mod message;
pub mod rdma;
