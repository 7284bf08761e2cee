//! The progress thread, which advances pending operations while the application is outside MPI.
//!
//! | State | Sleeps on | Leaves the state when |
//! | --- | --- | --- |
//! | Absent or parked | The progress signal | A call leaves work pending |
//! | Watching | The progress signal and a timer | It finds pending work and no call in progress, or it stays idle |
//! | Polling | The wakeup event, like a blocked call | The work is complete, or the application communicates again |

use super::background::{self, HAS_ANNOUNCED_WORK, HOOKS, Hooks, IS_THREAD_IN_POLL, MIN_ANNOUNCED_BYTES, STALL_POLLS};
use super::executor::{has_operation_tasks, poll_until};
use super::hooks;
use super::wait::{
    get_engine, get_wakeup_event, is_oversubscribed, is_poll_budget_marked, mark_poll_budget, poll_once,
};
use crate::os::arch::FloatControl;
use crate::os::signal::SignalSet;
use crate::os::threads::{MIN_TIME_SLICE, PROGRESS_THREAD_NAME, replace_time_slice, spawn_thread};
use crate::runtime::progress_signal::{PendingWork, ProgressSignal};
use crate::runtime::wait::{WaitResult, WakeupEvent};
use crate::runtime::{LockProtected, lock, process, settings};
use rustix::process::Signal;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, Once};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

/// The period of the timer, which bounds the delay if no peer requests progress, as over a network.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
const IDLE_INTERVALS_BEFORE_PARKING: u32 = 16;
/// The initial value of both backoffs: the sleep on the wakeup event, and the delay after a needless request.
const MIN_SLEEP_TIMEOUT: Duration = Duration::from_micros(50);
/// How long the thread polls after progress before it sleeps. A running peer drains part of a ring within this time.
const SPIN_PERIOD: Duration = Duration::from_micros(30);
/// While the thread is watching, its timer alone covers shorter messages, which rarely block their partner.
const MIN_ANNOUNCED_BYTES_WHILE_WATCHING: usize = 16 << 10;
/// The usual size of the main thread's stack, because user callbacks may run on this thread.
const STACK_BYTES: usize = 8 << 20;
const EXIT_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum ThreadState {
    Disabled,
    Absent,
    Parked,
    Watching,
}

static STATE: LockProtected<ThreadState> = LockProtected::new(ThreadState::Disabled);
/// The number of windows that peers access through active messages.
static MESSAGE_WINDOW_COUNT: LockProtected<usize> = LockProtected::new(0);
/// The number of consecutive attempts in which the thread found no pending work.
static IDLE_INTERVAL_COUNT: LockProtected<u32> = LockProtected::new(0);
/// The mode in which the application last left work pending. All ranks must round a reduction in the same way.
static FLOAT_CONTROL: LockProtected<Option<FloatControl>> = LockProtected::new(None);

// The exit handler uses these without the library lock.
static RUNNING: Mutex<Option<(JoinHandle<()>, ProgressThread)>> = Mutex::new(None);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// Call it once, after [`super::register_engine`]. Peers request progress through `signal`.
pub fn configure_thread(signal: &'static ProgressSignal) {
    HOOKS.replace(Some(Hooks { signal, announce, wake_stalled_peers: || get_engine().wake_stalled_peers() }));
    set_state(if settings().async_progress { ThreadState::Absent } else { ThreadState::Disabled });
}

fn get_signal() -> &'static ProgressSignal {
    HOOKS.borrow().as_ref().expect("`configure_thread` precedes any operation").signal
}

fn set_state(state: ThreadState) {
    STATE.replace(state);
    let min_announced_bytes = match state {
        ThreadState::Disabled => usize::MAX,
        ThreadState::Absent | ThreadState::Parked => 0,
        ThreadState::Watching => MIN_ANNOUNCED_BYTES_WHILE_WATCHING,
    };
    MIN_ANNOUNCED_BYTES.store(min_announced_bytes, Relaxed);
}

fn get_pending_work() -> PendingWork {
    if has_operation_tasks() {
        return PendingWork::Active;
    }
    let is_target = *MESSAGE_WINDOW_COUNT.borrow() > 0 || get_signal().has_message_origin.load(Relaxed);
    get_engine().get_pending_work().max(if is_target { PendingWork::Reactive } else { PendingWork::None })
}

fn announce() {
    if *STATE.borrow() == ThreadState::Disabled {
        return;
    }
    let work = get_pending_work();
    HAS_ANNOUNCED_WORK.store(work != PendingWork::None, Relaxed);
    get_signal().set_pending_work(work);
    if work != PendingWork::None {
        FLOAT_CONTROL.replace(Some(FloatControl::get_current()));
        start_watching();
    }
}

/// Creates or unparks the thread, unless it is disabled.
pub fn start_watching() {
    match { *STATE.borrow() } {
        ThreadState::Absent => create_thread(),
        ThreadState::Parked => {
            set_state(ThreadState::Watching);
            get_signal().request_progress();
        }
        ThreadState::Disabled | ThreadState::Watching => {}
    }
}

/// Keeps the thread from parking, for work that may be pending but cannot be examined now.
pub fn postpone_parking() {
    IDLE_INTERVAL_COUNT.replace(0);
}

#[cold]
fn create_thread() {
    let thread = ProgressThread { signal: get_signal(), wakeup: get_wakeup_event() };
    match spawn_thread(Builder::new().name(PROGRESS_THREAD_NAME.into()).stack_size(STACK_BYTES), move || thread.run()) {
        Ok(handle) => {
            debug!(1, "started the progress thread");
            *RUNNING.lock().unwrap() = Some((handle, thread));
            set_state(ThreadState::Watching);
            static REGISTER_EXIT_HANDLER: Once = Once::new();
            // SAFETY: the handler does not unwind.
            REGISTER_EXIT_HANDLER.call_once(|| _ = unsafe { libc::atexit(stop_at_exit) });
        }
        Err(cause) => {
            debug!(0, "cannot start the progress thread ({cause}), so operations advance only inside MPI calls");
            set_state(ThreadState::Disabled);
        }
    }
}

/// Counts a window whose target must execute active messages as pending work, until [`remove_message_window`].
pub fn add_message_window() {
    *MESSAGE_WINDOW_COUNT.borrow_mut() += 1;
    announce();
}

pub fn remove_message_window() {
    *MESSAGE_WINDOW_COUNT.borrow_mut() -= 1;
}

/// Suspends a task until the progress thread runs it, or until the application has polled for some time. The thread never
/// polls during a wait, so messages that keep arriving must not extend that time.
pub async fn switch_to_background() {
    if lock::is_background_thread() || *STATE.borrow() == ThreadState::Disabled {
        return;
    }
    background::count_poll(true);
    start_watching();
    get_signal().request_progress();
    get_wakeup_event().notify();
    let mut remaining_polls = 0..STALL_POLLS;
    let mut is_due = || lock::is_background_thread() || background::is_stalled() || remaining_polls.next().is_none();
    poll_until(|| is_due().then_some(())).await;
}

/// Joins the thread. A later operation creates it again.
pub fn stop_thread() {
    if let Some(handle) = request_stop() {
        lock::unlocked(|| handle.join()).expect("a panic aborts the job");
        IS_STOPPING.store(false, SeqCst);
        HAS_ANNOUNCED_WORK.store(false, Relaxed);
        get_signal().set_pending_work(PendingWork::None);
        set_state(ThreadState::Absent);
    }
}

/// Exit handlers reuse the stack of `main` and free static buffers, which pending receives may refer to.
extern "C" fn stop_at_exit() {
    let Some(handle) = request_stop() else { return };
    // The thread may be the caller, or be blocked by it.
    let start = Instant::now();
    while !handle.is_finished() && start.elapsed() < EXIT_TIMEOUT {
        std::thread::sleep(MIN_SLEEP_TIMEOUT);
    }
    if handle.is_finished() {
        let _ = handle.join();
    }
}

/// Returns `None` if this process has no progress thread.
fn request_stop() -> Option<JoinHandle<()>> {
    let (handle, thread) = RUNNING.try_lock().ok()?.take_if(|_| !process::is_forked_child())?;
    IS_STOPPING.store(true, SeqCst);
    thread.signal.request_progress();
    thread.wakeup.notify();
    handle.thread().unpark();
    Some(handle)
}

#[derive(Clone, Copy)]
struct ProgressThread {
    signal: &'static ProgressSignal,
    wakeup: &'static WakeupEvent,
}

/// The result of one attempt to make progress.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Progressed,
    NoProgress,
    Parked,
}

impl ProgressThread {
    fn run(self) {
        // A fault in a user buffer or callback must reach the application's handler. Blocked, it would kill the process.
        SignalSet::new([Signal::SEGV, Signal::BUS, Signal::FPE, Signal::ILL]).unblock();
        replace_time_slice(MIN_TIME_SLICE);
        lock::run_as_background_thread(|| self.watch_application());
    }

    fn watch_application(self) {
        let (mut outcome, mut retry_delay) = (Outcome::NoProgress, MIN_SLEEP_TIMEOUT);
        while !IS_STOPPING.load(SeqCst) {
            self.signal.wait_for_request(if outcome == Outcome::Parked { Duration::MAX } else { WATCH_INTERVAL });
            let was_parked = outcome == Outcome::Parked;
            outcome = self.try_make_progress();
            if outcome == Outcome::NoProgress && self.signal.is_requested() && !IS_STOPPING.load(SeqCst) {
                // The application was still inside MPI. Backing off bounds the cost of requests that are needless.
                std::thread::park_timeout(if was_parked { MIN_SLEEP_TIMEOUT } else { retry_delay });
                retry_delay = (2 * retry_delay).min(WATCH_INTERVAL);
                self.signal.clear_request();
                outcome = self.try_make_progress();
            }
            if outcome == Outcome::Progressed {
                retry_delay = MIN_SLEEP_TIMEOUT;
            }
        }
    }

    /// Acquires the library lock, unless that would wait for a call.
    fn try_lock(self) -> Option<lock::LockGuard> {
        (!IS_STOPPING.load(SeqCst) && !lock::is_held_by_any_thread()).then(lock::guard)
    }

    fn try_make_progress(self) -> Outcome {
        let Some(guard) = self.try_lock() else { return Outcome::NoProgress };
        if get_pending_work() != PendingWork::None {
            postpone_parking();
            set_state(ThreadState::Watching);
            return if self.poll_until_application_returns(guard) { Outcome::Progressed } else { Outcome::NoProgress };
        }
        self.signal.set_pending_work(PendingWork::None);
        *IDLE_INTERVAL_COUNT.borrow_mut() += 1;
        if *IDLE_INTERVAL_COUNT.borrow() < IDLE_INTERVALS_BEFORE_PARKING {
            return Outcome::NoProgress;
        }
        IDLE_INTERVAL_COUNT.replace(0);
        set_state(ThreadState::Parked);
        self.signal.clear_request();
        // A peer sets this flag without the lock, and its request may have been cleared above.
        if self.signal.has_message_origin.load(SeqCst) { Outcome::NoProgress } else { Outcome::Parked }
    }

    /// Returns whether there was progress.
    fn poll_until_application_returns(self, mut guard: lock::LockGuard) -> bool {
        let spin_period = if is_oversubscribed() { Duration::ZERO } else { SPIN_PERIOD };
        let (mut last_progress, mut timeout) = (None::<Instant>, MIN_SLEEP_TIMEOUT);
        while !lock::has_suspended_calls() && !lock::has_waiters() && !IS_STOPPING.load(SeqCst) {
            if self.poll() {
                (last_progress, timeout) = (Some(Instant::now()), MIN_SLEEP_TIMEOUT);
            }
            if get_pending_work() == PendingWork::None {
                self.signal.set_pending_work(PendingWork::None);
                self.signal.clear_request();
                break;
            }
            if last_progress.is_some_and(|time| time.elapsed() <= spin_period) || lock::has_suspended_calls() {
                continue;
            }
            if let WaitResult::Armed = self.wakeup.arm_or_sleep(|| false) {
                // This rank may be an inner node of a collective, and its own source may be computing too.
                get_engine().wake_stalled_peers();
            } else {
                mark_poll_budget();
                drop(guard);
                self.wakeup.sleep(timeout);
                timeout = (4 * timeout).min(WATCH_INTERVAL);
                match self.try_lock() {
                    Some(new_guard) if is_poll_budget_marked() => guard = new_guard,
                    _ => break,
                }
            }
            get_engine().rescan_peers();
        }
        last_progress.is_some()
    }

    fn poll(self) -> bool {
        lock::set_call_name(&"asynchronous progress");
        FLOAT_CONTROL.take().inspect(|control| control.make_current());
        IS_THREAD_IN_POLL.store(true, Relaxed);
        let has_progressed = poll_once();
        IS_THREAD_IN_POLL.store(false, Relaxed);
        hooks::on_background_poll();
        has_progressed
    }
}
