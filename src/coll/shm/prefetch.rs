//! Prefetching of slots and data buffers, and polling of slots. Only performance depends on this file.

use super::segment::{INLINE_BYTES, SLOT_COUNT, ShmCollSegment, Slot};
use super::slot::{MAX_SMALL_CHUNK_BYTES, Round};
use crate::os::arch;
use crate::progress;
use crate::runtime::poll_delay::PollDelay;
use crate::runtime::time_slice::yield_shared_cpu;
use crate::runtime::wait::{Backoff, is_yield_enabled};
use crate::runtime::{LockProtected, affinity};
use std::sync::atomic::Ordering::Relaxed;

/// Yields of an oversubscribed blocking call before it polls for progress, which costs more than a context switch.
const MAX_YIELDS_WITHOUT_PROGRESS: u32 = 4;
/// About as long as another CPU takes to switch between two ranks.
const CONTEXT_SWITCH_SPINS: u32 = 100;
const ROUNDS_BETWEEN_BALANCE_CHECKS: u64 = 4;
/// Spins of a nonblocking call before it creates a task. They take about as long as creating one.
const MAX_NONBLOCKING_SPINS: u32 = 10;
/// The same limit while responses arrive at a predictable time.
const MAX_RESPONSE_SPINS: u32 = 32;

/// The memory that a rank will write in a later round. It is only prefetched, so the pointers may dangle.
#[derive(Clone, Copy)]
pub struct WriteTarget {
    slot: *const Slot,
    buffer: *const u8,
    buffer_len: usize,
}

impl WriteTarget {
    #[inline(always)]
    fn prefetch(self) {
        arch::prefetch_for_write(self.slot.cast());
        arch::prefetch_range_for_write(self.buffer, self.buffer_len);
    }
}

/// Treats a read-only round that follows a write-only round, on any segment, as a response, and delays its first poll.
struct ResponsePredictor {
    /// While a response is expected: the target of the next write on the segment of the write-only round.
    next_write: Option<WriteTarget>,
    poll_delay: PollDelay,
}

static PREDICTOR: LockProtected<ResponsePredictor> =
    LockProtected::new(ResponsePredictor { next_write: None, poll_delay: PollDelay::NEW });

/// Prefetches, with write intent, this rank's slot of the round after `round` and `buffer_len` bytes of its buffer.
#[inline(always)]
pub fn prefetch_next_write(round: Round, buffer_len: usize) -> Option<WriteTarget> {
    let (segment, number) = (round.segment, round.number + 1);
    if segment.is_oversubscribed {
        record_cpu(round);
        return None;
    }
    if number > segment.max_writable_round.get() {
        return None;
    }
    let slot = segment.get_slots(number).wrapping_add(segment.rank);
    let mut target = WriteTarget { slot, buffer: std::ptr::null(), buffer_len: 0 };
    if (1..=MAX_SMALL_CHUNK_BYTES).contains(&buffer_len)
        && let Some(index) =
            if segment.size == 2 { segment.buffer_cache.peek_if_cold() } else { Some(number as usize % SLOT_COUNT) }
    {
        (target.buffer, target.buffer_len) = (segment.get_buffer(segment.rank, index), buffer_len);
    }
    target.prefetch();
    Some(target)
}

/// Tells the other ranks of an oversubscribed host which CPU this one uses, and periodically rebalances the CPUs.
#[inline(never)]
fn record_cpu(round: Round) {
    let (segment, cpu) = (round.segment, rustix::thread::sched_getcpu());
    let last_cpu = &round.get_slot(segment.rank).last_cpu;
    if last_cpu.load(Relaxed) != encode_cpu(cpu) {
        last_cpu.store(encode_cpu(cpu), Relaxed);
    }
    if round.number.is_multiple_of(ROUNDS_BETWEEN_BALANCE_CHECKS) {
        let previous = Round::new(segment, round.number - 1, 0);
        let is_on_cpu = |&rank: &usize| previous.get_slot(rank).last_cpu.load(Relaxed) == encode_cpu(cpu);
        affinity::leave_overloaded_cpu(cpu, || (0..segment.size).filter(is_on_cpu).count());
    }
}

/// Zero is reserved for a slot that has never been published.
fn encode_cpu(cpu: usize) -> u64 {
    cpu as u64 + 1
}

/// Follows publishing a slot with `buffer_len` bytes in its buffer. `predicted_buffer` is `None` in a write-only round.
#[inline(always)]
pub fn prefetch_after_write(round: Round, buffer_len: usize, predicted_buffer: Option<u8>) {
    if let Some(index) = predicted_buffer
        && !round.segment.is_oversubscribed
    {
        // Polling only after the local stores have completed keeps the ranks synchronized, so that a poll rarely takes
        // a cache line from a rank that is still writing it.
        arch::full_barrier();
        if buffer_len > 0 {
            std::hint::spin_loop();
            prefetch_remote_buffer(round.segment, index, buffer_len);
        }
    }
    let next_write = prefetch_next_write(round, buffer_len);
    if predicted_buffer.is_none() {
        PREDICTOR.borrow_mut().next_write = next_write;
    }
}

/// Precedes a read-only round of `len` bytes. If the round is a response, waits until its predicted arrival and returns
/// true; [`end_response_wait`] must then follow.
#[inline(always)]
pub fn begin_response_wait(round: Round, len: usize) -> bool {
    let predictor = &mut *PREDICTOR.borrow_mut();
    let Some(next_write) = predictor.next_write.take() else { return false };
    if predictor.poll_delay.begin_wait() && len > INLINE_BYTES {
        prefetch_remote_buffer(round.segment, round.segment.predicted_buffer.get(), len);
    }
    next_write.prefetch();
    prefetch_next_write(round, 0);
    true
}

#[inline(always)]
pub fn end_response_wait(failed_poll_count: u32) {
    PREDICTOR.borrow_mut().poll_delay.end_wait(failed_poll_count);
}

/// With two ranks, loads the other rank's data in parallel with its slot.
#[inline(always)]
fn prefetch_remote_buffer(segment: &ShmCollSegment, index: u8, len: usize) {
    if segment.size == 2 {
        arch::prefetch_range_for_write(segment.get_buffer(segment.rank ^ 1, index.into()), len);
    }
}

/// Prefetches the next slots of a `writer` that has published a later round.
#[inline(always)]
pub fn prefetch_later_slots(round: Round, writer: usize) {
    for distance in 1..4 {
        arch::prefetch(round.segment.get_slots(round.number + distance).wrapping_add(writer).cast());
    }
}

/// Polls the slot of `source` in round `number` for a bounded time, without making progress. Returns the number of
/// failed polls, or `None` on timeout. A timeout ends the response wait if `is_response`.
#[inline(never)]
pub fn spin_wait(
    segment: &ShmCollSegment, number: u64, source: usize, is_blocking: bool, is_response: bool,
) -> Option<u32> {
    let max_polls = match (is_blocking && progress::can_spin_without_progress(), segment.is_oversubscribed) {
        (true, false) => Backoff::MAX_SPINS_WITHOUT_PROGRESS,
        (true, true) if is_yield_enabled() => {
            affinity::migrate_to_preferred_cpu();
            MAX_YIELDS_WITHOUT_PROGRESS
        }
        (false, false) if is_response && PREDICTOR.borrow().poll_delay.is_active() => MAX_RESPONSE_SPINS,
        (false, false) => MAX_NONBLOCKING_SPINS,
        (_, true) => 0,
    };
    let round = Round::new(segment, number, 0);
    let failed_poll_count = (1..=max_polls).find(|_| {
        if !segment.is_oversubscribed {
            std::hint::spin_loop()
        } else if !try_spin_on_other_cpus(round, source) {
            yield_shared_cpu()
        }
        round.is_published(source)
    });
    if failed_poll_count.is_none() && is_response {
        end_response_wait(u32::MAX);
    }
    failed_poll_count
}

/// Spins briefly on `source` if all late ranks run on other CPUs: the ranks that share this CPU then wait for them too,
/// so a yield would only cycle through those. Returns whether `source` has published `round`.
fn try_spin_on_other_cpus(round: Round, source: usize) -> bool {
    let segment = round.segment;
    if segment.published_round.get() != round.number {
        return false;
    }
    let is_on_other_cpu = |rank| {
        let cpu = round.get_slot(rank).last_cpu.load(Relaxed);
        cpu != 0 && cpu != round.get_slot(segment.rank).last_cpu.load(Relaxed)
    };
    (source..segment.size).all(|rank| round.is_published(rank) || is_on_other_cpu(rank))
        && (0..CONTEXT_SWITCH_SPINS).any(|_| {
            std::hint::spin_loop();
            round.is_published(source)
        })
}
