//! Diagnostic reports: the protocol between ranks and the launcher, and the text that users see.

mod format;
mod protocol;
mod symbolizer;
mod wait_graph;

pub use format::{NameResolver, format_count, format_ranks};
pub use protocol::*;
pub use symbolizer::{Symbolizer, is_user_source};
pub use wait_graph::format_report;
