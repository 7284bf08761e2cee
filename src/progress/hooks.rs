//! The points at which diagnostics observe tests, waits and the progress thread.

use crate::abi::MPI_Request;
use crate::object::Group;
use crate::runtime::LockProtected;
use rustix::time::{ClockId, clock_gettime};
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// What a call waits or tests for.
#[derive(Clone)]
pub enum WaitTarget {
    Unspecified,
    Requests(Vec<MPI_Request>),
    Message { context: u64, source: i32, tag: i32 },
    Collective { context: u64, number: u64, members: Rc<Group> },
}

/// The idle hook's state for one sequence of sleeps with no progress between them.
#[derive(Default)]
pub struct IdleState {
    pub serial: u64,
    pub sleep_count: u32,
    pub handled_query_count: u64,
}

pub type GetTarget<'a> = &'a dyn Fn() -> WaitTarget;

#[derive(Clone, Copy)]
pub struct MonitorHooks {
    /// Wraps each sleep of maximum length. It calls its last argument to sleep, and returns that call's result: whether
    /// the wakeup event was notified.
    pub on_idle: fn(&mut IdleState, GetTarget, &dyn Fn() -> bool) -> bool,
    /// Follows a test that returns false. It returns the time before its next call.
    pub on_failed_test: fn(GetTarget) -> Duration,
    /// Follows a poll of the progress thread. It returns the time before its next call.
    pub on_background_poll: fn() -> Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WaitEvent {
    /// A wait is about to poll.
    Poll,
    /// That poll has made progress.
    Progress,
    FailedTest,
}

type WaitObserver = fn(WaitEvent, GetTarget);

static MONITOR: LockProtected<Option<MonitorHooks>> = LockProtected::new(None);
static WAIT_OBSERVER: LockProtected<Option<WaitObserver>> = LockProtected::new(None);
static FAILED_TEST_TIMER: HookTimer = HookTimer(AtomicU64::new(0));
static BACKGROUND_POLL_TIMER: HookTimer = HookTimer(AtomicU64::new(0));
static OPERATION_COUNT: LockProtected<u64> = LockProtected::new(0);

/// The coarse monotonic time, in nanoseconds, at which a hook is due. Reading that clock takes a few loads.
struct HookTimer(AtomicU64);

impl HookTimer {
    #[inline]
    fn read_clock() -> u64 {
        let time = clock_gettime(ClockId::MonotonicCoarse);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }

    #[inline]
    fn is_due(&self) -> bool {
        Self::read_clock() >= self.0.load(Relaxed)
    }

    #[cold]
    fn run_hook(&self, hook: impl FnOnce(MonitorHooks) -> Duration) {
        if let Some(delay) = get_monitor_hooks().map(hook) {
            self.0.store(Self::read_clock() + delay.as_nanos() as u64, Relaxed);
        }
    }
}

pub fn replace_monitor_hooks(hooks: MonitorHooks) -> Option<MonitorHooks> {
    MONITOR.replace(Some(hooks))
}

pub(super) fn get_monitor_hooks() -> Option<MonitorHooks> {
    *MONITOR.borrow()
}

/// `observer` receives every event, so only `--profile` has one.
pub fn set_wait_observer(observer: Option<WaitObserver>) {
    WAIT_OBSERVER.replace(observer);
}

#[inline(always)]
pub(super) fn notify_wait_observer(event: WaitEvent, get_target: GetTarget) {
    // SAFETY: the caller holds the library lock, and no borrow of `WAIT_OBSERVER` spans a call.
    if let Some(observer) = unsafe { *WAIT_OBSERVER.as_ptr() } {
        observer(event, get_target);
    }
}

/// Whether the next failed test must take the general path, for its hook. The caller needs no lock.
#[inline]
pub fn is_failed_test_hook_due() -> bool {
    FAILED_TEST_TIMER.is_due()
}

#[inline(never)]
pub(super) fn on_failed_test(get_target: GetTarget) {
    notify_wait_observer(WaitEvent::FailedTest, get_target);
    if FAILED_TEST_TIMER.is_due() {
        FAILED_TEST_TIMER.run_hook(|hooks| (hooks.on_failed_test)(get_target));
    }
}

pub(super) fn on_background_poll() {
    if BACKGROUND_POLL_TIMER.is_due() {
        BACKGROUND_POLL_TIMER.run_hook(|hooks| (hooks.on_background_poll)());
    }
}

/// Counts a collective, one-sided or file operation, which may complete without a packet. The caller holds the library
/// lock.
#[inline(always)]
pub fn count_operation() {
    // SAFETY: the caller holds the lock, and no borrow of `OPERATION_COUNT` spans a call.
    unsafe { *OPERATION_COUNT.as_ptr() = (*OPERATION_COUNT.as_ptr()).wrapping_add(1) };
}

pub fn get_operation_count() -> u64 {
    *OPERATION_COUNT.borrow()
}
