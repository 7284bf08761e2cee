//! The application's side of asynchronous progress: the hooks that MPI calls run for the progress thread.

use crate::runtime::progress_signal::{PendingWork, ProgressSignal};
use crate::runtime::{LockProtected, lock};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The number of consecutive idle polls after which a wait or a test loop is stalled: some tens of microseconds.
pub(super) const STALL_POLLS: u32 = 1024;
/// A yield takes about as long as this many polls.
const POLLS_PER_YIELD: u32 = 16;

/// Sends and receives of at least this length call [`announce_pending_work`]. It is zero while the thread is absent or
/// parked, and `usize::MAX` if it is disabled.
pub(super) static MIN_ANNOUNCED_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);
/// Whether the last announcement found pending work.
pub(super) static HAS_ANNOUNCED_WORK: AtomicBool = AtomicBool::new(false);
pub(super) static IS_THREAD_IN_POLL: AtomicBool = AtomicBool::new(false);
static ALLOWS_CALLBACKS: AtomicBool = AtomicBool::new(false);

pub(super) struct Hooks {
    pub signal: &'static ProgressSignal,
    /// Publishes the pending work, and starts or unparks the thread if there is any.
    pub announce: fn(),
    pub wake_stalled_peers: fn(),
}

pub(super) static HOOKS: LockProtected<Option<Hooks>> = LockProtected::new(None);
static IDLE_POLL_COUNT: LockProtected<u32> = LockProtected::new(0);

/// Whether a nonblocking send or receive of `len` bytes must call [`announce_pending_work`] if it stays pending.
#[inline(always)]
pub fn needs_announcement(len: usize) -> bool {
    len >= MIN_ANNOUNCED_BYTES.load(Relaxed)
}

/// Call it before returning to the application with an operation pending. The engine must not be borrowed.
#[inline(never)]
pub fn announce_pending_work() {
    if let Some(announce) = { HOOKS.borrow().as_ref().map(|hooks| hooks.announce) } {
        announce();
    }
}

/// Calls [`announce_pending_work`] for a nonblocking send or receive of `len` bytes, if that is needed.
#[inline(always)]
pub fn announce_transfer(len: usize) {
    if needs_announcement(len) {
        announce_pending_work();
    }
}

/// Lets the progress thread run user callbacks, which only `MPI_THREAD_MULTIPLE` permits.
pub fn allow_background_callbacks() {
    ALLOWS_CALLBACKS.store(true, Relaxed);
}

/// Whether the progress thread is in a task that has released the library lock, for a system call or a user callback.
pub fn is_thread_busy() -> bool {
    IS_THREAD_IN_POLL.load(Relaxed)
}

pub(super) fn can_run_callbacks() -> bool {
    !lock::is_background_thread() || ALLOWS_CALLBACKS.load(Relaxed)
}

/// Tells peers that this process polls, so that they do not wake its progress thread.
#[inline(always)]
pub(super) fn on_wait_poll() {
    if HAS_ANNOUNCED_WORK.load(Relaxed) {
        HOOKS.borrow().iter().for_each(|hooks| hooks.signal.set_pending_work(PendingWork::None));
    }
}

/// Announces the work that remains after a wait or a successful test.
#[inline(always)]
pub(super) fn on_completion() {
    if HAS_ANNOUNCED_WORK.load(Relaxed) {
        announce_pending_work();
    }
}

/// Counts a poll of a wait or a test, and periodically reports a stall.
#[inline(always)]
pub(super) fn count_poll(has_progressed: bool) {
    if has_progressed {
        IDLE_POLL_COUNT.replace(0);
    } else {
        add_idle_polls(1);
    }
}

#[inline(always)]
pub(super) fn get_idle_poll_count() -> u32 {
    *IDLE_POLL_COUNT.borrow()
}

#[inline]
pub(super) fn count_yield() {
    add_idle_polls(POLLS_PER_YIELD);
}

#[inline(always)]
fn add_idle_polls(poll_count: u32) {
    let previous_count = IDLE_POLL_COUNT.replace_with(|&mut count| count + poll_count);
    if previous_count % STALL_POLLS + poll_count >= STALL_POLLS {
        on_stall();
    }
}

/// Wakes the progress threads of the peers that this process may be waiting for.
#[cold]
pub(super) fn on_stall() {
    IDLE_POLL_COUNT.replace(STALL_POLLS);
    if let Some(wake_stalled_peers) = { HOOKS.borrow().as_ref().map(|hooks| hooks.wake_stalled_peers) } {
        wake_stalled_peers();
    }
}

/// Whether the application has been polling without progress for [`STALL_POLLS`], or is about to sleep.
pub(super) fn is_stalled() -> bool {
    *IDLE_POLL_COUNT.borrow() >= STALL_POLLS
}
