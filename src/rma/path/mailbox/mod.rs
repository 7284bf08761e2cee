//! Lets an intranode target that is inside MPI execute operations on its private memory, which is several times faster
//! than a system call. Each origin has one mailbox in its shared memory for each such target.
//!
//! A small request and its response use one cache line. A larger request is streamed through the origin's staging
//! rings, so that both cores copy concurrently. If the target does not claim a request within a few microseconds, the
//! origin cancels it and uses CMA until the target acknowledges the cancellation.

mod client;
#[cfg(test)]
mod loom_tests;
mod protocol;
mod server;

pub use client::{MailboxClient, Mailboxes, Response};
pub use protocol::{MAX_REQUEST_BYTES, PUBLISH_INTERVAL_BYTES};
