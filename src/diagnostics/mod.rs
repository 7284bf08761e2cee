//! Deadlock and crash reports, `--check`, `--profile` and `--trace`. docs/debugging.md describes their output.
//!
//! [`deadlock`] is always enabled, and runs while a rank sleeps in a blocking call or polls without success. The other tools belong to the
//! [`observer`], which routes every MPI call through the slow entry and exit path to read its arguments.

mod calls;
mod coll_check;
mod crash;
mod deadlock;
mod findings;
mod gather;
mod leaks;
pub mod messages;
mod naming;
mod observer;
mod profile;
mod profile_report;
mod python;
mod races;
mod rank_state;
mod stack;
mod trace;
mod tracker;
mod waiting;

pub use calls::{Function, to_raw_arg};
pub use deadlock::report_finalized;
pub use observer::{before_error, check_completed_requests, enter_call, finalize, leave_call};
pub use stack::register_binding_library;

/// Enables the tools that the settings select. Only the first call has an effect.
pub fn initialize() {
    if crate::progress::replace_monitor_hooks(deadlock::HOOKS).is_none() {
        crash::install_handlers();
        observer::initialize();
    }
}
