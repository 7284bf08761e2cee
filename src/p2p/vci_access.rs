//! Access to the engine of a VCI by a thread that does not hold the library lock.
//!
//! A function that returns `None` leaves the call to the general path, under the library lock.

use super::eager_send::Mode;
use super::envelope::{Destination, Envelope};
use super::message::Receive;
use super::vci::{STATES, VciState, schedule_sweep};
use crate::abi::MPI_Request;
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::progress::request::COMPLETED_REQUEST;
use crate::progress::{self, RequestOwner, RequestPool, Status};
use crate::runtime::lock::{self, Vci, VciGuard};
use crate::runtime::progress_signal::PendingWork;
use crate::runtime::time_slice::yield_shared_cpu;
use crate::runtime::wait::{Backoff, BackoffStep, yield_cpu};
use std::cell::RefMut;
use std::time::{Duration, Instant};

/// A VCI is polled whenever the costs of its calls add up to this budget, and so is the rest of the library.
const POLL_BUDGET: u32 = 4096;
pub const CALL_COST: u32 = 1;
/// For calls that applications repeat between sleeps or computations.
const POLLING_CALL_COST: u32 = POLL_BUDGET / 16;
/// A periodic poll skips the rest of the library within this time of the previous one, to keep off the library lock.
const MIN_GLOBAL_POLL_INTERVAL: Duration = Duration::from_micros(100);
/// A waiting thread polls the rest of the library after this many yields.
const YIELDS_BETWEEN_GLOBAL_POLLS: u32 = 16;
/// A thread wakes the progress threads of the peers that block it after this many polls without progress.
const STALL_POLLS: u32 = 256;
/// The spin count while several threads call MPI. They often share a CPU, so each yields early.
const MULTITHREADED_SPIN_COUNT: u32 = 16;

/// The operations that need only the VCI's lock. Their buffers are contiguous memory of the application.
pub struct VciAccess<'a> {
    pub guard: &'a VciGuard,
    state: &'a mut VciState,
}

impl VciAccess<'_> {
    #[inline(always)]
    pub fn borrow_requests(&self) -> RefMut<'_, RequestPool> {
        self.state.engine.requests.borrow_mut()
    }

    /// # Safety
    /// `data` is readable for `len` bytes until the request completes.
    #[inline(always)]
    pub unsafe fn send(&mut self, to: Destination, data: *const u8, len: usize, mode: Mode) -> MPI_Request {
        // SAFETY: the caller's contract.
        unsafe {
            if mode == Mode::Standard && self.state.engine.try_send_fast(to, data, len) {
                return COMPLETED_REQUEST;
            }
            self.state.engine.send(to, SendBuffer::from_raw(data, len), mode)
        }
    }

    /// Receives the next packet of `from` without a request, if it is a whole message with the envelope.
    ///
    /// # Safety
    /// `data` is writable for `capacity` bytes.
    #[inline(always)]
    pub unsafe fn try_recv_fast(&mut self, from: Destination, data: *mut u8, capacity: usize) -> Option<Status> {
        // SAFETY: the caller's contract.
        let (len, _) =
            unsafe { self.state.engine.try_recv_fast(from.peer, from.envelope, data, capacity, get_spin_count) }?;
        Some(from.envelope.to_status(len))
    }

    /// `pattern` is `None` for `MPI_PROC_NULL`.
    ///
    /// # Safety
    /// `data` is writable for `capacity` bytes until the request completes.
    #[inline(always)]
    pub unsafe fn receive(
        &mut self, pattern: Option<Envelope>, data: *mut u8, capacity: usize, owner: RequestOwner,
    ) -> MPI_Request {
        let request = self.borrow_requests().allocate(owner);
        // SAFETY: the caller's contract.
        let buffer = unsafe { RecvBuffer::from_raw(data, capacity) };
        match pattern {
            Some(pattern) => self.state.engine.post_receive(pattern, Receive { request, buffer }),
            None => self.borrow_requests().complete_with_status(request, Status::PROC_NULL),
        }
        request
    }

    /// The part of [`progress::announce_transfer`] that needs no library lock. If it returns true, the caller must
    /// release the VCI and call [`start_progress_thread`].
    #[inline(always)]
    #[must_use]
    pub fn announce_transfer(&self, len: usize) -> bool {
        progress::needs_announcement(len) && self.announce_pending_work()
    }

    #[inline(never)]
    fn announce_pending_work(&self) -> bool {
        let (work, signal) = (self.state.publish_pending_work(), self.state.engine.transport.get_progress_signal());
        let is_thread_watching = !progress::needs_announcement(0);
        if is_thread_watching && work > signal.get_pending_work() {
            signal.set_pending_work(work);
        }
        !is_thread_watching && work != PendingWork::None
    }

    pub fn probe(&mut self, pattern: Envelope) -> Option<Status> {
        self.state.engine.probe(pattern)
    }

    /// Returns whether there was progress.
    #[inline]
    fn poll(&mut self) -> bool {
        let has_progressed = self.state.engine.poll(None);
        if has_progressed {
            // A sleeping thread may wait for a request that has just completed.
            self.state.engine.transport.get_wakeup_event().notify();
            self.state.idle_poll_count = 0;
        } else if self.state.idle_poll_count < STALL_POLLS {
            self.state.idle_poll_count += 1;
        } else {
            self.state.idle_poll_count = 0;
            self.state.engine.wake_stalled_peers();
        }
        has_progressed
    }
}

#[inline(always)]
fn get_spin_count() -> u32 {
    if lock::is_sole_thread() { Backoff::MAX_SPINS_WITHOUT_PROGRESS } else { MULTITHREADED_SPIN_COUNT }
}

/// Runs `action` under the lock of `vci`, and charges `cost` toward the periodic poll.
#[inline(always)]
pub fn try_access<R>(vci: Vci, cost: u32, action: impl FnOnce(&mut VciAccess) -> Option<R>) -> Option<R> {
    let guard = vci.lock();
    let mut state = STATES.get(&guard)?.borrow_mut();
    if state.is_library_lock_required() {
        return None;
    }
    guard.mark_in_use();
    let result = action(&mut VciAccess { guard: &guard, state: &mut state });
    state.charged_cost += cost;
    if state.charged_cost >= POLL_BUDGET {
        drop(state);
        poll_periodically(guard);
    }
    result
}

#[cold]
fn poll_periodically(guard: VciGuard) {
    let is_global_poll_due = STATES.get(&guard).is_some_and(|state| {
        let state = &mut *state.borrow_mut();
        state.charged_cost = 0;
        VciAccess { guard: &guard, state }.poll();
        let is_due = state.last_global_poll.elapsed() >= MIN_GLOBAL_POLL_INTERVAL;
        is_due.then(|| state.last_global_poll = Instant::now()).is_some()
    });
    drop(guard);
    if is_global_poll_due {
        poll_globally();
    }
}

/// Progresses collectives, one-sided communication and the other VCIs. Returns whether any progressed.
#[cold]
fn poll_globally() -> bool {
    let _guard = lock::guard();
    if lock::is_reentered() {
        return false;
    }
    schedule_sweep();
    progress::reset_poll_budget();
    progress::poll_once()
}

#[cold]
pub fn start_progress_thread() {
    let _guard = lock::guard();
    progress::announce_pending_work();
}

/// The result of a condition that [`try_wait`] or [`try_test`] evaluates.
pub enum Readiness<T> {
    Ready(T),
    Pending,
    /// Only the general path can handle the arguments.
    Declined,
}

enum PollResult<T> {
    Ready(T),
    Progressed,
    Idle { is_oversubscribed: bool },
}

/// Evaluates `condition`, and again after a poll that has progressed.
#[inline(always)]
fn poll_condition<T>(
    vci: Vci, cost: u32, condition: &mut impl FnMut(&mut VciAccess) -> Readiness<T>,
) -> Option<PollResult<T>> {
    try_access(
        vci,
        cost,
        #[inline(always)]
        |access| {
            let mut has_polled = false;
            loop {
                match condition(access) {
                    Readiness::Ready(value) => return Some(PollResult::Ready(value)),
                    Readiness::Declined => return None,
                    Readiness::Pending if has_polled => return Some(PollResult::Progressed),
                    Readiness::Pending if access.poll() => has_polled = true,
                    Readiness::Pending => {
                        return Some(PollResult::Idle {
                            is_oversubscribed: access.state.engine.config.is_oversubscribed,
                        });
                    }
                }
            }
        },
    )
}

/// Polls `vci` until `condition` is ready. It never sleeps, and stops when the rest of the library has work.
#[inline(always)]
pub fn try_wait<T>(vci: Vci, mut condition: impl FnMut(&mut VciAccess) -> Readiness<T>) -> Option<T> {
    let mut backoff_state = None;
    loop {
        match poll_condition(vci, CALL_COST, &mut condition)? {
            PollResult::Ready(value) => return Some(value),
            PollResult::Progressed => backoff_state = None,
            PollResult::Idle { is_oversubscribed } => try_back_off(&mut backoff_state, is_oversubscribed)?,
        }
    }
}

#[inline(never)]
fn try_back_off(state: &mut Option<(Backoff, u32)>, is_oversubscribed: bool) -> Option<()> {
    let (backoff, yield_count) = state.get_or_insert_with(|| {
        (Backoff::new(if is_oversubscribed { 0 } else { get_spin_count() }, Backoff::SHARED_YIELD_PERIOD), 0)
    });
    match backoff.next_step() {
        BackoffStep::Spin => std::hint::spin_loop(),
        BackoffStep::Yield if !lock::is_sole_thread() => {
            *yield_count += 1;
            if yield_count.is_multiple_of(YIELDS_BETWEEN_GLOBAL_POLLS) && poll_globally() {
                return None;
            }
            if is_oversubscribed { yield_shared_cpu() } else { yield_cpu() }
        }
        _ => return None,
    }
    Some(())
}

/// The nonblocking form of [`try_wait`]. The inner `None` means that `condition` is pending.
#[inline(always)]
pub fn try_test<T>(vci: Vci, mut condition: impl FnMut(&mut VciAccess) -> Readiness<T>) -> Option<Option<T>> {
    match poll_condition(vci, POLLING_CALL_COST, &mut condition)? {
        PollResult::Ready(value) => Some(Some(value)),
        // The library lock is free for a sole thread, so each of its tests progresses everything.
        _ if lock::is_sole_thread() => None,
        PollResult::Progressed => Some(None),
        _ if progress::is_failed_test_hook_due() => None,
        PollResult::Idle { is_oversubscribed } => {
            if is_oversubscribed {
                yield_shared_cpu()
            } else {
                std::thread::yield_now()
            };
            Some(None)
        }
    }
}
