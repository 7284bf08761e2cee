//! Periodic polling, so that a loop of MPI calls makes progress even if no call waits.

use crate::comm::lifecycle;
use crate::os::signal::may_be_in_signal_handler;
use crate::runtime::{LockProtected, lock, process};
use crate::{p2p, progress};

const LOCAL_CALLS_BETWEEN_POLLS: i32 = 4096;

static LOCAL_CALLS_BEFORE_POLL: LockProtected<i32> = LockProtected::new(LOCAL_CALLS_BETWEEN_POLLS);

/// Expands to the `module_path!()` of a module in `api`. It fails to compile if the module is renamed.
macro_rules! get_module_path {
    ($($name:ident)::+) => {{
        #[expect(unused_imports)]
        use super::$($name)::+ as _;
        concat!(env!("CARGO_CRATE_NAME"), "::api", $("::", stringify!($name)),+)
    }};
}

/// Determines after how many calls of a function the library polls.
#[derive(Clone, Copy, PartialEq)]
pub enum CallClass {
    /// Inquiries and other calls that move no data. They have a separate counter, because they cannot always poll.
    Local,
    FastPath,
    Communication,
    /// Collective and one-sided calls.
    Operation,
    File,
}

impl CallClass {
    /// Returns the class of the functions in the module at `path`.
    pub const fn from_module(path: &str) -> Self {
        const CLASSES: [(&str, CallClass); 6] = [
            (get_module_path!(p2p::status), CallClass::Local),
            (get_module_path!(rma::properties), CallClass::Local),
            (get_module_path!(p2p), CallClass::Communication),
            (get_module_path!(coll), CallClass::Operation),
            (get_module_path!(rma), CallClass::Operation),
            (get_module_path!(io), CallClass::File),
        ];
        let mut index = 0;
        while index < CLASSES.len() {
            if has_prefix(path.as_bytes(), CLASSES[index].0.as_bytes()) {
                return CLASSES[index].1;
            }
            index += 1;
        }
        Self::Local
    }

    /// Counts one call, and returns false if a poll is due. The caller holds the library lock.
    #[inline(always)]
    pub fn try_charge(self) -> bool {
        if matches!(self, Self::Operation | Self::File) {
            progress::count_operation();
        }
        // The costs are proportional to call durations, so every loop polls after some tens of microseconds.
        match self {
            Self::FastPath => progress::try_charge_poll_budget(1),
            Self::Communication | Self::Operation => progress::try_charge_poll_budget(16),
            Self::File => progress::try_charge_poll_budget(256),
            Self::Local => {
                // SAFETY: the caller holds the lock, and a signal handler that re-enters it counts no calls.
                let remaining = unsafe { &mut *LOCAL_CALLS_BEFORE_POLL.as_ptr() };
                *remaining -= 1;
                *remaining >= 0
            }
        }
    }
}

const fn has_prefix(text: &[u8], prefix: &[u8]) -> bool {
    match (text, prefix) {
        (_, []) => true,
        ([first, text @ ..], [expected, prefix @ ..]) => *first == *expected && has_prefix(text, prefix),
        ([], _) => false,
    }
}

/// Counts one call. The caller holds the library lock and has not re-entered it.
#[inline]
pub fn poll_if_due(class: CallClass) {
    if !class.try_charge() {
        poll(class);
    }
}

#[cold]
fn poll(class: CallClass) {
    if class == CallClass::Local {
        LOCAL_CALLS_BEFORE_POLL.replace(LOCAL_CALLS_BETWEEN_POLLS);
    }
    if lifecycle::is_active() && (class != CallClass::Local || is_local_poll_safe()) {
        p2p::schedule_sweep();
        progress::test_condition(|| None::<()>);
    }
}

/// Progress consumes messages, allocates memory and runs reduction callbacks. None of that may happen because of an
/// inquiry from a worker thread, a callback, a signal handler or a forked child.
fn is_local_poll_safe() -> bool {
    (lifecycle::is_threaded() || lifecycle::get_thread_support().is_ok_and(|(_, is_main)| is_main))
        && !lock::has_suspended_calls()
        && !may_be_in_signal_handler()
        && !process::is_forked_child()
}
