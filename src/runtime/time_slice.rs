//! Yielding on an oversubscribed host that also runs CPU-bound processes.
//!
//! Linux charges a thread its whole time slice for each yield. Ranks that all yield lose nothing to each other, but a
//! process that never yields gets a millisecond for each message. A rank that is starved in this way requests the
//! minimum slice for each yield. It never leaves MPI with that slice, because frequent preemption slows computation by
//! 5 to 10%, and new threads would inherit it.

use super::wait::{SLOW_YIELD, disable_yield};
use crate::os::threads::{MIN_TIME_SLICE, count_runnable_threads, get_cpu_time, replace_time_slice};
use std::cell::RefCell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long a thread counts as starved after a sample in which it was.
const STARVED_PERIOD: Duration = Duration::from_millis(500);
const SAMPLE_PERIOD: Duration = Duration::from_millis(12);
/// A thread is starved if its fair share of a sample is this many times its CPU time, and it spent most of the
/// sample in slow yields.
const STARVATION_FACTOR: u32 = 3;

static RANK_COUNT: AtomicU32 = AtomicU32::new(1);
static RANKS_PER_CPU: AtomicU32 = AtomicU32::new(1);

thread_local!(static MONITOR: RefCell<Option<StarvationMonitor>> = const { RefCell::new(None) });

struct StarvationMonitor {
    /// The time and the thread's CPU time at the start of the current sample.
    sample_start: (Instant, Duration),
    slow_yield_time: Duration,
    starved_until: Instant,
}

/// Records that the job has `rank_count` ranks on `cpu_count` CPUs of this host.
pub fn set_host_load(rank_count: u32, cpu_count: u32) {
    RANK_COUNT.store(rank_count, Relaxed);
    RANKS_PER_CPU.store(rank_count.div_ceil(cpu_count.max(1)), Relaxed);
}

/// Yields a CPU that other ranks or threads share.
pub fn yield_shared_cpu() {
    let start = Instant::now();
    if MONITOR.with_borrow(|monitor| monitor.as_ref().is_some_and(|monitor| start < monitor.starved_until)) {
        yield_with_min_slice(start);
    } else {
        std::thread::yield_now();
    }
    let end = Instant::now();
    MONITOR.with_borrow_mut(|monitor| {
        let create = || StarvationMonitor {
            sample_start: (start, get_cpu_time()),
            slow_yield_time: Duration::ZERO,
            starved_until: start,
        };
        let monitor = monitor.get_or_insert_with(create);
        if end - start > SLOW_YIELD {
            monitor.slow_yield_time += end - start;
        }
        if end - monitor.sample_start.0 > SAMPLE_PERIOD {
            monitor.end_sample(end);
        }
    });
}

#[cold]
fn yield_with_min_slice(now: Instant) {
    let original_slice = replace_time_slice(MIN_TIME_SLICE);
    std::thread::yield_now();
    if original_slice.and_then(replace_time_slice).is_none() {
        disable_yield(now);
    }
}

impl StarvationMonitor {
    #[cold]
    fn end_sample(&mut self, now: Instant) {
        let (start, start_cpu_time) = std::mem::replace(&mut self.sample_start, (now, get_cpu_time()));
        let fair_share = (now - start) / RANKS_PER_CPU.load(Relaxed);
        // Ranks of this job that compute also slow the yields, but a shorter slice would take CPU time from them.
        let is_starved = std::mem::take(&mut self.slow_yield_time) > (now - start) / 2
            && self.sample_start.1.saturating_sub(start_cpu_time) * STARVATION_FACTOR < fair_share
            && count_runnable_threads().is_some_and(|count| count > RANK_COUNT.load(Relaxed) as usize);
        if is_starved {
            self.starved_until = now + STARVED_PERIOD;
        }
    }
}
