//! Job discovery and the protocols between a rank and its launcher.

mod discover;
pub mod dynamic;
pub mod job;
pub mod job_warning;
pub mod memfd_server;
pub mod pmi;
mod pmix;
