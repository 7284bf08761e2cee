//! Requests, the task executor, blocking waits and the progress thread. This layer knows no protocol: it calls the [`ProgressEngine`] that
//! the layer above registers.

mod background;
mod executor;
mod hooks;
pub mod request;
mod request_pool;
mod status;
mod thread;
pub mod vci;
mod wait;

pub use background::{
    allow_background_callbacks, announce_pending_work, announce_transfer, is_thread_busy, needs_announcement,
};
pub use executor::{poll_until, run_service, run_with_callbacks, spawn};
pub use hooks::{
    GetTarget, IdleState, MonitorHooks, WaitEvent, WaitTarget, count_operation, get_operation_count,
    is_failed_test_hook_due, replace_monitor_hooks, set_wait_observer,
};
pub use request::RequestFuture;
pub use request_pool::{REQUESTS, RequestOwner, RequestPool, TaskWaker};
pub use status::Status;
pub use thread::{
    add_message_window, configure_thread, postpone_parking, remove_message_window, start_watching, stop_thread,
    switch_to_background,
};
pub use wait::{
    ProgressEngine, block_on, block_on_with_target, can_spin_without_progress, charge_polling_call, finish_poll,
    is_oversubscribed, is_wakeup_armed, poll_once, register_engine, reset_poll_budget, set_oversubscribed,
    test_condition, test_with_target, try_charge_poll_budget, wait_until, wait_with_target, wake_other_threads,
};
