//! Delivers packets to peers, reliably and in order, over shared memory, TCP, verbs or libfabric.
//!
//! The layers above use [`Transport`], which selects an implementation of [`interface::Interface`] for each peer.

mod address;
mod address_exchange;
mod address_vector;
#[cfg(test)]
mod conformance_tests;
mod connection_manager;
mod exposed_buffers;
mod interface;
#[cfg(test)]
mod loom_tests;
mod network;
mod ofi;
mod packet;
mod probe;
mod rails;
mod registration_cache;
mod shm;
#[cfg(test)]
mod simulated;
#[cfg(not(feature = "fuzzing"))]
mod tcp;
#[cfg(feature = "fuzzing")]
pub mod tcp;
mod verbs;
mod worker;

pub use address::PeerAddress;
pub use address_vector::ProcessId;
pub use interface::{Event, MIN_FRAGMENT_BYTES, RdmaOp, RemoteBuffer, RemoteKey};
pub use network::Registration;
pub use packet::{Header, Packet};
pub use probe::{Availability, probe_transports};
pub use registration_cache::MemoryLease;
pub use shm::{BatchReader, MAX_BATCH_PAYLOAD_BYTES, RecvQueue, SendHints};
pub use tcp::HostAddresses;
pub use worker::Transport;
