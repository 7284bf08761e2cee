//! The layout of the shared segment of the ranks of one node, and one rank's state for it.
//!
//! The segment holds a header, the state of each rank, the slots and the data buffers. Collectives advance in rounds,
//! which all ranks number identically from 1. In round `r`, a rank writes its slot `r % SLOT_COUNT`.

use super::buffer_cache::{BufferCache, BufferPool, CACHE_CAPACITY, POOL_BUFFER_COUNT};
use crate::os::sync::{AtomicBool, AtomicU64};
use crate::p2p::Context;
use crate::runtime::cache_latency::CacheLatencyProbe;
use crate::runtime::{LockProtected, Peer};
use crate::shmem::CountedSegment;
use crate::{p2p, progress};
use std::cell::{Cell, UnsafeCell};
use std::num::NonZeroU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Slots for each rank, and so the number of rounds by which a writer may lead its slowest reader.
pub const SLOT_COUNT: usize = 16;
/// Data up to this length is stored in the slot. Longer data is stored in a data buffer.
pub const INLINE_BYTES: usize = 48;
/// The minimum capacity of a data buffer, and so the maximum element size of a reduction.
pub const MAX_ELEMENT_BYTES: usize = 2 << 10;
/// The maximum capacity of a data buffer. Two ranks use twice this, to amortize the latency between distant cores.
pub const MAX_BUFFER_BYTES: usize = 16 << 10;
/// The maximum number of ranks among which a data buffer is partitioned.
pub const MAX_PARTITIONED_RANKS: usize = 64;
/// Follows each data buffer. It holds a length for each partition, and maps the buffers to different cache sets.
const BUFFER_PADDING_BYTES: usize = MAX_PARTITIONED_RANKS * size_of::<usize>() + 128;
// Each of two ranks may have a full cache, and a buffer in each of its slots.
const _: () = assert!(POOL_BUFFER_COUNT >= 2 * (CACHE_CAPACITY + SLOT_COUNT));

static SEGMENT_COUNT: LockProtected<usize> = LockProtected::new(0);

#[repr(C, align(128))]
pub struct SegmentHeader {
    /// Whether any rank may have set [`RankState::is_sleeping`].
    has_sleepers: AtomicBool,
    pub pool: BufferPool,
}

#[repr(C, align(128))]
pub struct RankState {
    /// The last round whose slots the rank has finished reading.
    pub released_round: AtomicU64,
    is_sleeping: AtomicBool,
}

/// Written by one rank. The slots of one round are adjacent, so reading all of them touches few pages.
#[repr(C, align(128))]
pub struct Slot {
    /// The round number and the index of the data buffer. Storing it publishes the slot.
    pub sequence: AtomicU64,
    /// The total length of the data and the signature of the call.
    pub header: AtomicU64,
    /// The data or, if that is in a data buffer, the index of the writer's next buffer as a prefetch hint.
    pub inline_data: UnsafeCell<[u8; INLINE_BYTES]>,
    /// The last round in which a rank arrived at the combining-tree node that belongs to this slot.
    pub arrival_round: AtomicU64,
    /// On an oversubscribed host: one more than the CPU on which the rank last published this slot.
    pub last_cpu: AtomicU64,
}

/// Counts towards [`SEGMENT_COUNT`].
struct Mapping {
    _memory: CountedSegment,
    /// The context of the team that created the segment.
    creator: Context,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        *SEGMENT_COUNT.borrow_mut() -= 1;
    }
}

pub struct ShmCollSegment {
    base: *mut u8,
    slots: *const Slot,
    buffers: *mut u8,
    pub(super) rank: usize,
    pub(super) size: usize,
    pub(super) buffer_capacity: usize,
    /// The bytes of a data buffer for each other rank.
    pub partition_capacity: usize,
    /// Whether ranks share CPUs. Algorithms then minimize total work and context switches, not latency.
    pub is_oversubscribed: bool,
    /// Used only with two ranks.
    pub(super) buffer_cache: BufferCache,
    /// With two ranks: the data buffer that the other rank will probably write next.
    pub(super) predicted_buffer: Cell<u8>,
    /// The last rounds that this rank published and released.
    pub(super) published_round: Cell<u64>,
    pub(super) released_round: Cell<u64>,
    /// A lower bound on the last round whose slot this rank may write.
    pub(super) max_writable_round: Cell<u64>,
    /// The cache latency to rank `rank + 1`, and the last value loaded from its `released_round`.
    pub(super) neighbor_latency: Cell<CacheLatencyProbe>,
    pub(super) neighbor_released_round: Cell<u64>,
    pub(super) peers: Box<[Peer]>,
    mapping: Option<Mapping>,
}

impl ShmCollSegment {
    /// The number of segments that this process maps, including idle ones.
    pub fn count_mapped() -> usize {
        *SEGMENT_COUNT.borrow()
    }

    /// The capacity of a data buffer, and the offsets of the slots and of the data buffers, for `size` ranks.
    fn get_layout(size: usize) -> (usize, usize, usize) {
        let max_capacity = if size == 2 { 2 * MAX_BUFFER_BYTES } else { MAX_BUFFER_BYTES };
        let capacity = ((256 << 10) / size.next_power_of_two()).clamp(MAX_ELEMENT_BYTES, max_capacity);
        let slots_offset = size_of::<SegmentHeader>() + size * size_of::<RankState>();
        (capacity, slots_offset, slots_offset + size * SLOT_COUNT * size_of::<Slot>())
    }

    /// The length in bytes of a segment for `size` ranks.
    pub fn get_len(size: usize) -> usize {
        let (capacity, _, buffers_offset) = Self::get_layout(size);
        buffers_offset + (size * SLOT_COUNT).max(POOL_BUFFER_COUNT) * (capacity + BUFFER_PADDING_BYTES)
    }

    /// `memory` was zeroed at creation, and `peers` are the at least two ranks that map it.
    pub fn new(memory: CountedSegment, peers: &[Peer], rank: usize, creator: Context) -> Self {
        let len = Self::get_len(peers.len());
        assert!(rank < peers.len() && memory.extent().len as usize >= len);
        debug!(1, "{} ranks share a collective segment of {} KB", peers.len(), len >> 10);
        // SAFETY: the result owns `memory`, whose length was checked.
        let segment = unsafe { Self::from_raw(memory.as_ptr(), peers, rank) };
        *SEGMENT_COUNT.borrow_mut() += 1;
        Self {
            is_oversubscribed: progress::is_oversubscribed(),
            mapping: Some(Mapping { _memory: memory, creator }),
            ..segment
        }
    }

    /// # Safety
    /// `base` is page-aligned and has [`Self::get_len`] bytes, which outlive the result. `rank` indexes `peers`.
    pub(super) unsafe fn from_raw(base: *mut u8, peers: &[Peer], rank: usize) -> Self {
        let (buffer_capacity, slots_offset, buffers_offset) = Self::get_layout(peers.len());
        Self {
            base,
            slots: base.wrapping_add(slots_offset).cast(),
            buffers: base.wrapping_add(buffers_offset),
            rank,
            size: peers.len(),
            buffer_capacity,
            partition_capacity: (buffer_capacity / (peers.len() - 1)) & !7,
            is_oversubscribed: false,
            buffer_cache: BufferCache::default(),
            predicted_buffer: Cell::new(0),
            published_round: Cell::new(0),
            released_round: Cell::new(0),
            max_writable_round: Cell::new(SLOT_COUNT as u64),
            neighbor_latency: Cell::new(CacheLatencyProbe::UNKNOWN),
            neighbor_released_round: Cell::new(0),
            peers: peers.into(),
            mapping: None,
        }
    }

    /// Equal on two ranks only if they have the same segment and have completed the same rounds on it.
    pub fn get_state_id(&self) -> Option<NonZeroU64> {
        NonZeroU64::new(self.mapping.as_ref()?.creator.derive([self.released_round.get()]).0)
    }

    #[inline(always)]
    pub(super) fn get_header(&self) -> &SegmentHeader {
        // SAFETY: the segment starts with the header, which has only atomic fields.
        unsafe { &*self.base.cast() }
    }

    #[inline(always)]
    pub(super) fn get_rank_states(&self) -> &[RankState] {
        // SAFETY: the rank states follow the header, and have only atomic fields.
        unsafe { std::slice::from_raw_parts(self.base.add(size_of::<SegmentHeader>()).cast(), self.size) }
    }

    #[inline(always)]
    pub(super) fn get_local_state(&self) -> &RankState {
        // SAFETY: `rank` is less than `size`.
        unsafe { self.get_rank_states().get_unchecked(self.rank) }
    }

    /// The first of the `size` slots of `round`.
    #[inline(always)]
    pub(super) fn get_slots(&self, round: u64) -> *const Slot {
        self.slots.wrapping_add(round as usize % SLOT_COUNT * self.size)
    }

    /// Two ranks share one pool of data buffers. Otherwise each `writer` has one buffer for each of its slots.
    #[inline(always)]
    pub(super) fn get_buffer(&self, writer: usize, index: usize) -> *mut u8 {
        let first_index = if self.size == 2 { 0 } else { writer * SLOT_COUNT };
        self.buffers.wrapping_add((first_index + index) * (self.buffer_capacity + BUFFER_PADDING_BYTES))
    }

    /// The caller must check its wait condition again between this call and sleeping.
    #[cold]
    pub(super) fn request_wakeup(&self) {
        self.get_local_state().is_sleeping.store(true, SeqCst);
        self.get_header().has_sleepers.store(true, SeqCst);
    }

    /// A request that the relaxed load misses is covered by the timeout of the requester's first sleep.
    #[inline(always)]
    pub(super) fn wake_sleepers(&self) {
        #[cold]
        fn wake_all(segment: &ShmCollSegment) {
            segment.get_header().has_sleepers.swap(false, SeqCst);
            for (state, &peer) in segment.get_rank_states().iter().zip(&segment.peers) {
                if state.is_sleeping.load(SeqCst) && state.is_sleeping.swap(false, SeqCst) {
                    p2p::with_transport(|transport| transport.wake_peer(peer));
                }
            }
        }
        if self.get_header().has_sleepers.load(Relaxed) {
            wake_all(self);
        }
    }
}
