//! The verbs transport, for InfiniBand and RoCE.

mod async_events;
mod device;
mod eager_ring;
mod endpoint;
mod iface;
mod layouts;
mod library;
mod memory;
mod port;
mod queue_pair;
mod wireup;

pub(super) use device::open_devices;
pub(super) use iface::VerbsInterface;
pub(super) use wireup::{Rail, connect_rails, warn_on_tcp_fallback};
