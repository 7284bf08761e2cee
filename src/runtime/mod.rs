//! Services for every layer: errors, logging, settings, the library lock and backoff.

#[macro_use]
pub mod error;
#[macro_use]
pub mod logging;

pub mod affinity;
pub mod cache_latency;
pub mod hash;
pub mod lock;
mod peer_table;
pub mod poll_delay;
pub mod process;
pub mod progress_signal;
pub mod settings;
pub mod time_slice;
pub mod wait;

pub use error::{Error, Result};
pub use lock::LockProtected;
pub use peer_table::PeerTable;
pub use process::Peer;
pub use settings::settings;
