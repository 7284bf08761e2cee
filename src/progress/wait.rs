//! The progress loop, and the blocking waits that run it.

use super::background;
use super::executor::{has_scheduled_tasks, run_scheduled_tasks};
use super::hooks::{self, IdleState, WaitEvent, WaitTarget};
use super::request_pool::{REQUESTS, RequestPool, abort_uninitialized};
use crate::abi::MPI_Request;
use crate::runtime::progress_signal::PendingWork;
use crate::runtime::time_slice::yield_shared_cpu;
use crate::runtime::wait::{Backoff, BackoffStep, WaitResult, WakeupEvent, yield_cpu};
use crate::runtime::{LockProtected, affinity, lock};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

/// The spin count while several threads call MPI. They often share a CPU, so each yields early.
const MULTITHREADED_SPIN_COUNT: u32 = 8;

/// Programs often test between small pieces of work. This many failed tests take about as long as one context switch.
const FAILED_TESTS_PER_YIELD: u32 = 16;

/// The total cost of the calls that may complete without a wait before one of them polls.
const POLL_BUDGET: i32 = 4096;

/// The layer that moves data and completes requests.
pub trait ProgressEngine {
    /// Handles incoming packets and queued sends without blocking. Returns whether there were any.
    fn poll(&self) -> bool;
    /// Makes the next [`Self::poll`] cover every peer, including those that are normally skipped as idle.
    fn rescan_peers(&self);
    /// Starts to cancel `request`, if its operation supports that.
    fn cancel_request(&self, request: MPI_Request);
    /// The operations that polling could advance.
    fn get_pending_work(&self) -> PendingWork;
    /// Wakes the progress threads of the peers that have left MPI with work that may block this process.
    fn wake_stalled_peers(&self);
}

struct ProgressState {
    /// The engine, and the event that peers notify when they send to this process.
    engine: Option<(&'static dyn ProgressEngine, &'static WakeupEvent)>,
    is_oversubscribed: bool,
    remaining_poll_budget: i32,
}

static STATE: LockProtected<ProgressState> =
    LockProtected::new(ProgressState { engine: None, is_oversubscribed: false, remaining_poll_budget: POLL_BUDGET });

/// Initializes this layer. Call it once.
pub fn register_engine(engine: &'static dyn ProgressEngine, wakeup: &'static WakeupEvent) {
    STATE.borrow_mut().engine = Some((engine, wakeup));
    REQUESTS.replace(RequestPool::default());
}

#[inline(always)]
pub(super) fn get_engine() -> &'static dyn ProgressEngine {
    STATE.borrow().engine.unwrap_or_else(|| abort_uninitialized()).0
}

#[inline(always)]
pub(super) fn get_wakeup_event() -> &'static WakeupEvent {
    STATE.borrow().engine.unwrap_or_else(|| abort_uninitialized()).1
}

/// Whether this host has more ranks than CPUs. Waits then yield instead of spinning.
#[inline]
pub fn is_oversubscribed() -> bool {
    STATE.borrow().is_oversubscribed
}

pub fn set_oversubscribed() {
    STATE.borrow_mut().is_oversubscribed = true;
}

/// For calls that applications repeat between sleeps or computations. They advance the next poll further than others.
#[inline(always)]
pub fn charge_polling_call() {
    try_charge_poll_budget(POLL_BUDGET / 16);
}

/// Charges one call. Returns false from the time that a poll is due until [`reset_poll_budget`].
#[inline(always)]
pub fn try_charge_poll_budget(cost: i32) -> bool {
    // SAFETY: the caller holds the library lock, and no borrow of `STATE` spans a call.
    let remaining = unsafe { &mut (*STATE.as_ptr()).remaining_poll_budget };
    *remaining = remaining.wrapping_sub(cost);
    *remaining >= 0
}

/// Postpones the periodic poll. For callers that poll, and yield an oversubscribed CPU, on their own schedule.
#[inline(always)]
pub fn reset_poll_budget() {
    // SAFETY: as in `try_charge_poll_budget`.
    unsafe { (*STATE.as_ptr()).remaining_poll_budget = POLL_BUDGET };
}

/// Sets the budget to a value that any communication call changes.
pub(super) fn mark_poll_budget() {
    STATE.borrow_mut().remaining_poll_budget = POLL_BUDGET + 1;
}

pub(super) fn is_poll_budget_marked() -> bool {
    STATE.borrow().remaining_poll_budget == POLL_BUDGET + 1
}

/// [`poll_once`] for a caller that repeats it until a condition holds.
#[inline(always)]
fn poll_and_detect_stall() -> bool {
    let has_progressed = poll_once();
    background::count_poll(has_progressed);
    has_progressed
}

/// Polls the engine and runs the scheduled tasks, without blocking. Returns whether there was progress.
#[inline]
pub fn poll_once() -> bool {
    finish_poll(get_engine().poll())
}

/// The part of [`poll_once`] that follows [`ProgressEngine::poll`].
#[inline(always)]
pub fn finish_poll(has_engine_progressed: bool) -> bool {
    let has_progressed = has_engine_progressed | run_scheduled_tasks();
    if has_progressed {
        wake_other_threads();
    }
    has_progressed
}

/// Wakes this process's sleeping threads, which may wait for a request that the caller has completed.
#[inline]
pub fn wake_other_threads() {
    if lock::is_shared() {
        get_wakeup_event().notify();
    }
}

/// Whether a blocking call may spin briefly without running the progress loop: no other thread or task is runnable.
#[inline(always)]
pub fn can_spin_without_progress() -> bool {
    !lock::is_shared() && !has_scheduled_tasks()
}

/// Whether this process is about to sleep. Code that waits on shared memory must then register for a wakeup.
pub fn is_wakeup_armed() -> bool {
    get_wakeup_event().is_armed()
}

/// The nonblocking form of [`wait_until`]. Programs call it in loops, so it yields a shared CPU if nothing progressed.
#[inline]
pub fn test_condition<T>(condition: impl FnMut() -> Option<T>) -> Option<T> {
    test_and_yield(1, condition)
}

/// On an oversubscribed host, only one idle poll in `polls_per_yield` yields.
#[inline(always)]
fn test_and_yield<T>(polls_per_yield: u32, mut condition: impl FnMut() -> Option<T>) -> Option<T> {
    let value = condition().inspect(|_| charge_polling_call()).or_else(|| {
        reset_poll_budget();
        let is_yield_due = || is_oversubscribed() && background::get_idle_poll_count().is_multiple_of(polls_per_yield);
        if !poll_and_detect_stall() && (lock::is_shared() || is_yield_due()) {
            lock::unlocked(if is_oversubscribed() { yield_shared_cpu } else { std::thread::yield_now });
            poll_once();
        }
        condition()
    });
    value.inspect(|_| background::on_completion())
}

/// [`test_condition`] for a test that the program has called. `get_target` is called only by diagnostics.
#[inline(always)]
pub fn test_with_target<T>(get_target: impl Fn() -> WaitTarget, condition: impl FnMut() -> Option<T>) -> Option<T> {
    let value = test_and_yield(FAILED_TESTS_PER_YIELD, condition);
    if value.is_none() {
        hooks::on_failed_test(&get_target);
    }
    value
}

/// Runs the progress loop until `condition` returns a value. The library lock is released between polls.
#[inline(always)]
pub fn wait_until<T>(condition: impl FnMut() -> Option<T>) -> T {
    wait_with_target(|| WaitTarget::Unspecified, condition)
}

/// Like [`wait_until`]. `get_target` is called only by diagnostics.
#[inline(always)]
pub fn wait_with_target<T>(get_target: impl Fn() -> WaitTarget, mut condition: impl FnMut() -> Option<T>) -> T {
    let mut backoff_state = None;
    loop {
        if let Some(value) = condition() {
            background::on_completion();
            return value;
        }
        poll_or_back_off(&mut backoff_state, &get_target);
    }
}

/// Polls `future` to completion on the caller's stack.
#[inline(always)]
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    block_on_with_target(|| WaitTarget::Unspecified, future)
}

#[inline(always)]
pub fn block_on_with_target<T>(get_target: impl Fn() -> WaitTarget, future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    wait_with_target(
        get_target,
        #[inline(always)]
        || match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(value) => Some(value),
            Poll::Pending => None,
        },
    )
}

#[inline(never)]
fn poll_or_back_off(state: &mut Option<(Backoff, IdleState)>, get_target: &dyn Fn() -> WaitTarget) {
    reset_poll_budget();
    background::on_wait_poll();
    hooks::notify_wait_observer(WaitEvent::Poll, get_target);
    if poll_and_detect_stall() {
        hooks::notify_wait_observer(WaitEvent::Progress, get_target);
        *state = None;
        return lock::unlocked(|| ());
    }
    let (backoff, idle_state) = state.get_or_insert_with(|| {
        affinity::migrate_to_preferred_cpu();
        let backoff = match (is_oversubscribed(), lock::is_shared()) {
            // The progress thread may share this CPU, and needs the lock between its system calls.
            _ if background::is_thread_busy() => Backoff::new(0, Duration::ZERO),
            (true, _) => Backoff::new(0, Backoff::SHARED_YIELD_PERIOD),
            (false, true) => Backoff::new(MULTITHREADED_SPIN_COUNT, Backoff::SHARED_YIELD_PERIOD),
            (false, false) => Backoff::new(Backoff::MAX_SPINS, Backoff::DEDICATED_YIELD_PERIOD),
        };
        (backoff, IdleState::default())
    });
    let step = backoff.next_step();
    if let BackoffStep::Yield = step {
        background::count_yield();
    }
    match step {
        BackoffStep::Spin => lock::unlocked(std::hint::spin_loop),
        // Under oversubscription, slow yields alone do not indicate a CPU-bound process.
        BackoffStep::Yield if is_oversubscribed() => lock::unlocked(yield_shared_cpu),
        BackoffStep::Yield => lock::unlocked(yield_cpu),
        BackoffStep::Sleep(timeout) => {
            background::on_stall();
            let wakeup = get_wakeup_event();
            let sleep = || lock::unlocked(|| wakeup.sleep(timeout));
            let idle_hook =
                hooks::get_monitor_hooks().map(|it| it.on_idle).filter(|_| timeout == Backoff::MAX_SLEEP_TIMEOUT);
            match wakeup.arm_or_sleep(|| idle_hook.map_or_else(sleep, |hook| hook(idle_state, get_target, &sleep))) {
                WaitResult::Armed => *idle_state = IdleState::default(),
                WaitResult::Notified => *state = None,
                WaitResult::TimedOut => {}
            }
            get_engine().rescan_peers();
        }
    }
}
