//! The background thread of the transport. Providers advance only while they are called, so it polls while the rank
//! computes or sleeps: it accepts links, sends batches, serves one-sided operations and wakes the rank.

use super::protocol::Protocol;
use crate::os::descriptors::run_with_stdio_reserved;
use crate::runtime::wait::WakeupEvent;
use crate::transport::tcp::spawn_network_thread;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec};
use std::io::Result;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// The thread's timer while the rank has left batches unsent.
const FLUSH_INTERVAL: Duration = Duration::from_millis(1);
/// One interval may pass with a poll of the rank before it buffered, and the next without.
const FLUSH_INTERVAL_COUNT: u8 = 2;
/// The thread's timer while the rank polls, and its longest one without a wait descriptor.
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(10);
const MIN_POLL_INTERVAL: Duration = Duration::from_micros(50);
/// The poll interval is this fraction of the time since the last progress.
const IDLE_TIME_DIVISOR: u32 = 8;
/// The polls in each interval while the provider copies a long read or write.
const RMA_POLL_COUNT: u32 = 64;
/// Providers do not promise that their descriptor reports everything.
const DESCRIPTOR_TIMEOUT: Duration = Duration::from_millis(100);

pub struct SharedState {
    protocol: Mutex<Protocol>,
    wakeup: &'static WakeupEvent,
    eventfd: OwnedFd,
    /// The rank has polled since the thread last checked.
    has_rank_polled: AtomicBool,
    is_rank_sleeping: AtomicBool,
    remaining_flush_intervals: AtomicU8,
    is_stopping: AtomicBool,
}

/// A thread with its pid, because a forked child does not inherit the thread.
type RunningThread = (u32, Arc<SharedState>, JoinHandle<()>);

static RUNNING: Mutex<Vec<RunningThread>> = Mutex::new(Vec::new());

/// libfabric's destructor, which runs after this handler, unloads the providers.
extern "C" fn stop_at_exit() {
    let Ok(mut running) = RUNNING.try_lock() else { return };
    for (_, shared, thread) in running.extract_if(.., |(pid, ..)| *pid == std::process::id()) {
        shared.is_stopping.store(true, SeqCst);
        shared.wake_thread();
        if thread.thread().id() != std::thread::current().id() {
            let _ = thread.join();
        }
    }
}

impl SharedState {
    pub fn start_thread(protocol: Protocol, wakeup: &'static WakeupEvent) -> Result<Arc<Self>> {
        let flags = EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK;
        let shared = Arc::new(Self {
            protocol: Mutex::new(protocol),
            wakeup,
            eventfd: run_with_stdio_reserved(|| rustix::event::eventfd(0, flags))?,
            has_rank_polled: false.into(),
            is_rank_sleeping: false.into(),
            remaining_flush_intervals: 0.into(),
            is_stopping: false.into(),
        });
        let thread = spawn_network_thread({
            let shared = shared.clone();
            move || shared.run_thread()
        })?;
        RUNNING.lock().unwrap_or_else(PoisonError::into_inner).push((std::process::id(), shared.clone(), thread));
        // SAFETY: the handler does not unwind.
        unsafe { libc::atexit(stop_at_exit) };
        Ok(shared)
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, Protocol> {
        self.protocol.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake_thread(&self) {
        let _ = rustix::io::write(&self.eventfd, &1u64.to_ne_bytes());
    }

    /// Keeps the thread from polling.
    #[inline]
    pub fn record_poll(&self, has_progressed: bool) {
        self.has_rank_polled.store(true, Relaxed);
        if has_progressed {
            self.wake_rank();
        }
    }

    #[inline]
    fn wake_rank(&self) {
        if self.is_rank_sleeping.load(SeqCst) {
            self.is_rank_sleeping.store(false, SeqCst);
            self.wakeup.notify();
        }
    }

    /// Ensures that unposted work is flushed even if the rank makes no further MPI call.
    #[inline]
    pub fn schedule_flush(&self) {
        let remaining = &self.remaining_flush_intervals;
        if remaining.load(Relaxed) != FLUSH_INTERVAL_COUNT && remaining.swap(FLUSH_INTERVAL_COUNT, SeqCst) == 0 {
            self.wake_thread();
        }
    }

    /// Makes the next progress notify the wakeup event.
    pub fn arm_wakeup(&self) {
        if !self.is_rank_sleeping.swap(true, SeqCst) {
            self.wake_thread();
        }
    }

    fn run_thread(&self) {
        let mut last_progress = Instant::now();
        while !self.is_stopping.load(SeqCst) {
            let is_flush_scheduled =
                self.remaining_flush_intervals.try_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok();
            let is_rank_active = self.has_rank_polled.swap(false, Relaxed) && !self.is_rank_sleeping.load(SeqCst);
            let (descriptor, timeout) =
                if is_rank_active { (None, MAX_POLL_INTERVAL) } else { self.poll_protocol(&mut last_progress) };
            if self.wait_for_work(descriptor, if is_flush_scheduled { timeout.min(FLUSH_INTERVAL) } else { timeout }) {
                last_progress = Instant::now();
            }
        }
    }

    /// Returns what to wait for before the next poll.
    fn poll_protocol(&self, last_progress: &mut Instant) -> (Option<RawFd>, Duration) {
        // The thread never blocks on the mutex, whose holder may be waiting for it in `stop_at_exit`.
        let Ok(mut protocol) = self.protocol.try_lock() else { return (None, FLUSH_INTERVAL) };
        let poll_count = if protocol.has_rma_activity() { RMA_POLL_COUNT } else { 1 };
        if (0..poll_count).any(|_| protocol.poll(true)) {
            drop(protocol);
            self.wake_rank();
            *last_progress = Instant::now();
            return (None, Duration::ZERO);
        }
        if protocol.has_rma_activity() {
            return (None, MIN_POLL_INTERVAL);
        }
        let descriptor = protocol.endpoint.prepare_wait();
        let interval = (last_progress.elapsed() / IDLE_TIME_DIVISOR).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL);
        (descriptor, if descriptor.is_none() || protocol.has_unflushed_links() { interval } else { DESCRIPTOR_TIMEOUT })
    }

    /// Returns whether the rank woke the thread.
    fn wait_for_work(&self, descriptor: Option<RawFd>, timeout: Duration) -> bool {
        // SAFETY: the endpoint is never closed.
        let descriptor = descriptor.map_or(self.eventfd.as_fd(), |raw| unsafe { BorrowedFd::borrow_raw(raw) });
        let mut poll_fds = [self.eventfd.as_fd(), descriptor].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let _ = rustix::event::poll(&mut poll_fds, Timespec::try_from(timeout).ok().as_ref());
        !poll_fds[0].revents().is_empty() && rustix::io::read(&self.eventfd, &mut [0; 8]).is_ok()
    }
}
