//! The shared-memory transport: one ring for each direction between each pair of communicating processes.

mod channel;
mod endpoint;
mod iface;
mod ring;

pub use endpoint::{MAX_BATCH_PAYLOAD_BYTES, SendHints};
pub(super) use iface::ShmInterface;
pub(super) use ring::RingSize;
pub use ring::{BatchReader, RecvQueue};
