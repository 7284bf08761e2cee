//! The slot protocol. In each round a rank may publish its own slot, reads the published slots of its sources, and
//! then releases the round. A slot can be written again after all ranks have released its previous round.

use super::segment::{INLINE_BYTES, RankState, SLOT_COUNT, ShmCollSegment, Slot};
use crate::coll::signature::Signature;
use crate::datatype::SendBuffer;
use crate::os::memcpy;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// The maximum length of a chunk that is copied inline and prefetched.
pub const MAX_SMALL_CHUNK_BYTES: usize = 2048;
/// [`Slot::sequence`] is `round * SEQUENCE_STRIDE`, plus `index + 1` if the data is in data buffer `index`.
const SEQUENCE_STRIDE: u64 = 128;

/// The total length and the signature share [`Slot::header`], so that one comparison verifies both.
#[inline(always)]
pub fn encode_header(total_len: usize, signature: Signature) -> u64 {
    (total_len as u64) << Signature::BITS | u64::from(signature.0)
}

/// The offset and the length of chunk `index` of `len` bytes.
#[inline(always)]
pub fn get_chunk_range(len: usize, index: usize, chunk_size: usize) -> (usize, usize) {
    let offset = (index * chunk_size).min(len);
    (offset, chunk_size.min(len - offset))
}

/// The slots of all ranks for one round.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub segment: &'a ShmCollSegment,
    slots: *const Slot,
    pub number: u64,
    /// The position of the round within its collective, from 0.
    pub index: usize,
}

impl<'a> Round<'a> {
    #[inline(always)]
    pub fn new(segment: &'a ShmCollSegment, number: u64, index: usize) -> Self {
        Self { segment, slots: segment.get_slots(number), number, index }
    }

    #[inline(always)]
    pub fn get_slot(self, rank: usize) -> &'a Slot {
        debug_assert!(rank < self.segment.size);
        // SAFETY: a round has a slot for each rank, and all fields of a slot allow shared mutation.
        unsafe { &*self.slots.add(rank) }
    }

    /// Whether all ranks have released the round that last used this round's slots.
    #[inline(always)]
    pub fn is_writable(self) -> bool {
        #[inline(never)]
        fn load_max_writable_round(segment: &ShmCollSegment) -> u64 {
            // Pairs with the release in `Round::release`.
            let slowest = segment.get_rank_states().iter().map(|state| state.released_round.load(Acquire)).min();
            segment.max_writable_round.set(slowest.unwrap_or(0) + SLOT_COUNT as u64);
            segment.neighbor_released_round.set(get_neighbor_state(segment).released_round.load(Relaxed));
            segment.max_writable_round.get()
        }
        self.number <= self.segment.max_writable_round.get() || self.number <= load_max_writable_round(self.segment)
    }

    /// Starts writing this rank's slot. The round must be writable.
    #[inline(always)]
    pub fn begin_write(self) -> SlotWriter<'a> {
        let (slot, sequence) = (self.get_slot(self.segment.rank), self.number * SEQUENCE_STRIDE);
        SlotWriter { round: self, slot, sequence, buffer_len: 0, is_buffer_warm: false }
    }

    /// The contents of the slot of `rank` may be read only after this has returned true.
    #[inline(always)]
    pub fn is_published(self, rank: usize) -> bool {
        // Pairs with the release in `SlotWriter::publish`.
        self.get_slot(rank).sequence.load(Acquire) / SEQUENCE_STRIDE == self.number
    }

    #[inline(always)]
    fn get_buffer_index(self, rank: usize) -> Option<usize> {
        ((self.get_slot(rank).sequence.load(Relaxed) % SEQUENCE_STRIDE) as usize).checked_sub(1)
    }

    #[inline(always)]
    pub fn get_data(self, rank: usize) -> *const u8 {
        match self.get_buffer_index(rank) {
            None => self.get_slot(rank).inline_data.get().cast(),
            Some(index) => self.segment.get_buffer(rank, index),
        }
    }

    #[inline(always)]
    pub fn get_header(self, rank: usize) -> u64 {
        self.get_slot(rank).header.load(Relaxed)
    }

    #[inline(always)]
    pub fn get_signature(self, rank: usize) -> Signature {
        Signature(self.get_header(rank) as u32 % (1 << Signature::BITS))
    }

    #[inline(always)]
    pub fn get_total_len(self, rank: usize) -> usize {
        (self.get_header(rank) >> Signature::BITS) as usize
    }

    /// The data buffer that belongs to the slot of `rank`. Only for segments of more than two ranks.
    pub fn get_slot_buffer(self, rank: usize) -> *mut u8 {
        self.segment.get_buffer(rank, self.number as usize % SLOT_COUNT)
    }

    /// Whether a rank has arrived at combining-tree node `node` in this round.
    pub fn has_arrival(self, node: usize) -> bool {
        // Pairs with the release in `record_arrival`.
        self.get_slot(node).arrival_round.load(Acquire) == self.number
    }

    /// Records this rank's arrival at `node`, and returns whether it is the second of the node's two.
    pub fn record_arrival(self, node: usize) -> bool {
        // Pairs with the release of the same operation on the rank that arrived first.
        self.get_slot(node).arrival_round.swap(self.number, AcqRel) == self.number
    }

    /// Ends this rank's reads of the round. `has_read_all` is whether it has read the slots of all other ranks.
    #[inline(always)]
    pub fn release(self, has_read_all: bool, has_written: bool) {
        let segment = self.segment;
        if has_read_all {
            // A rank that has published a slot of this collective has released all rounds of earlier ones.
            let previous_round = self.number - self.index as u64 - 1;
            segment.max_writable_round.update(|round| round.max(previous_round + SLOT_COUNT as u64));
            if segment.size == 2
                && let Some(index) = self.get_buffer_index(segment.rank ^ 1)
            {
                segment.buffer_cache.push(index, &segment.get_header().pool);
                if !has_written {
                    // SAFETY: the slot is published and not yet released, so its writer does not modify it.
                    segment.predicted_buffer.set(unsafe { (*self.get_slot(segment.rank ^ 1).inline_data.get())[0] });
                }
            }
        }
        segment.released_round.set(self.number);
        segment.get_local_state().released_round.store(self.number, Release);
        segment.wake_sleepers();
    }

    /// Whether the next rank is behind another cache, so that large chunks reach it faster through memory.
    fn is_cross_cache(self) -> bool {
        // A prime, so that sampling does not alias with a periodic sequence of calls.
        const SAMPLE_INTERVAL_ROUNDS: u64 = 13;
        let (segment, mut latency) = (self.segment, self.segment.neighbor_latency.get());
        if self.number.is_multiple_of(SAMPLE_INTERVAL_ROUNDS) && !segment.is_oversubscribed {
            let counter = &get_neighbor_state(segment).released_round;
            // The load is only timed. The acquire keeps it before the second clock read, and pairs with no release.
            segment
                .neighbor_released_round
                .update(|previous| latency.time_counter_load(|| counter.load(Acquire), previous));
            segment.neighbor_latency.set(latency);
        }
        latency.is_cross_cache()
    }
}

fn get_neighbor_state(segment: &ShmCollSegment) -> &RankState {
    &segment.get_rank_states()[(segment.rank + 1) % segment.size]
}

/// This rank's slot, before it is published.
pub struct SlotWriter<'a> {
    pub round: Round<'a>,
    slot: &'a Slot,
    sequence: u64,
    /// The bytes allocated in a data buffer.
    buffer_len: usize,
    /// Whether the data buffer is in this rank's CPU cache.
    is_buffer_warm: bool,
}

impl SlotWriter<'_> {
    /// Returns space for `len` bytes, in the slot or in a data buffer. Call it at most once.
    #[inline(always)]
    pub fn allocate(&mut self, len: usize) -> *mut u8 {
        let (segment, inline_data) = (self.round.segment, self.slot.inline_data.get().cast::<u8>());
        if len <= INLINE_BYTES {
            return inline_data;
        }
        let (index, is_warm) = match segment.size {
            2 => segment.buffer_cache.pop(&segment.get_header().pool),
            _ => (self.round.number as usize % SLOT_COUNT, false),
        };
        (self.sequence, self.buffer_len, self.is_buffer_warm) = (self.sequence + 1 + index as u64, len, is_warm);
        // With two ranks, the reader takes ownership of this buffer and writes its next data to it.
        segment.predicted_buffer.set(index as u8);
        // SAFETY: only this rank accesses its slot until it is published.
        unsafe { inline_data.write(segment.buffer_cache.peek().unwrap_or_default()) };
        segment.get_buffer(segment.rank, index)
    }

    /// Packs this round's chunk of `data` to `dest`.
    ///
    /// # Safety
    /// `dest` lies in the result of [`Self::allocate`], with space for the chunk.
    #[inline(always)]
    pub unsafe fn pack_chunk(&self, data: &SendBuffer, chunk_size: usize, dest: *mut u8) {
        let (offset, len) = get_chunk_range(data.len(), self.round.index, chunk_size);
        // SAFETY: the chunk lies within `data`, and the caller guarantees the space at `dest`.
        unsafe {
            match data.as_contiguous() {
                Some(source) if len <= MAX_SMALL_CHUNK_BYTES => memcpy::copy(source.wrapping_add(offset), dest, len),
                _ if len > MAX_SMALL_CHUNK_BYTES && !self.is_buffer_warm && self.round.is_cross_cache() => {
                    crate::datatype::pack_non_temporal(data, offset, dest, len)
                }
                _ => data.pack(offset, dest, len),
            }
        }
    }

    /// Writes this round's chunk of `data` as the slot's only contents. `chunk_size` is at most a buffer's capacity.
    #[inline(always)]
    pub fn write_chunk(&mut self, data: &SendBuffer, chunk_size: usize) {
        let dest = self.allocate(get_chunk_range(data.len(), self.round.index, chunk_size).1);
        // SAFETY: `dest` has the length of the chunk.
        unsafe { self.pack_chunk(data, chunk_size, dest) };
    }

    /// Makes the slot visible to its readers. Returns the number of bytes in its data buffer.
    #[inline(always)]
    pub fn publish(self, header: u64) -> usize {
        self.slot.header.store(header, Relaxed);
        self.slot.sequence.store(self.sequence, Release);
        self.round.segment.published_round.set(self.round.number);
        self.round.segment.wake_sleepers();
        self.buffer_len
    }
}
