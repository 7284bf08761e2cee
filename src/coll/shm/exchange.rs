//! What a rank writes to and reads from the slots in one round of each collective. The fast path and the general path
//! both run this code, so each rank chooses its path independently.
//!
//! A slot holds a chunk of one block for all readers, or one partition for each other rank. A partition is a chunk
//! followed by the length of its block. The slot's total length is that of the longest block, and determines the width
//! of the partitions and the number of rounds.

use super::segment::{MAX_BUFFER_BYTES, ShmCollSegment};
use super::slot::{Round, SlotWriter, get_chunk_range};
use crate::coll::blocks::BlockMap;
use crate::coll::reduction_order::{ReductionOrder, ScanOrder, TreeOrder, combine_all};
use crate::coll::signature::{Kind, Signature};
use crate::op::Reducer;
use crate::os::memcpy;

/// Written instead of the length of a block that is sent as a point-to-point message.
pub const VIA_PT2PT: usize = usize::MAX >> Signature::BITS;

/// The number of bytes that the slots carry for a block or total length of `len`.
#[inline(always)]
pub fn get_shm_len(len: usize) -> usize {
    if len == VIA_PT2PT { 0 } else { len }
}

/// One rank's communication pattern in a collective.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub rank: usize,
    pub is_writer: bool,
    /// Whether a slot has one partition for each other rank.
    pub is_partitioned: bool,
    /// The ranks `first_source..end_source` provide this rank's result. They may include this rank.
    pub first_source: usize,
    pub end_source: usize,
    scan_order: Option<ScanOrder>,
}

impl Pattern {
    #[inline(always)]
    pub fn new(segment: &ShmCollSegment, kind: Kind, root: usize) -> Self {
        use Kind::*;
        let (rank, size) = (segment.rank, segment.size);
        let all =
            Self { rank, is_writer: true, is_partitioned: false, first_source: 0, end_source: size, scan_order: None };
        match kind {
            Bcast | Scatter | Scatterv => {
                let is_partitioned = kind != Bcast;
                Self { is_writer: rank == root, is_partitioned, first_source: root, end_source: root + 1, ..all }
            }
            Gather | Gatherv | Reduce if rank == root => Self { is_writer: false, ..all },
            Gather | Gatherv | Reduce => Self { end_source: 0, ..all },
            Alltoall | Alltoallv | Alltoallw | ReduceScatter | ReduceScatterBlock => {
                Self { is_partitioned: true, ..all }
            }
            Scan | Exscan => {
                let order = ScanOrder { rank, is_exclusive: kind == Exscan };
                Self { is_writer: rank + 1 < size, end_source: order.get_rank_count(), scan_order: Some(order), ..all }
            }
            // Barrier, allgather and allreduce.
            _ => all,
        }
    }

    /// The pattern of a reduce to `root`, or of an allreduce.
    #[inline(always)]
    pub fn for_reduction(segment: &ShmCollSegment, root: Option<usize>) -> Self {
        Self::new(segment, if root.is_some() { Kind::Reduce } else { Kind::Allreduce }, root.unwrap_or(0))
    }

    #[inline(always)]
    pub fn has_local_source(self) -> bool {
        self.first_source <= self.rank && self.rank < self.end_source
    }

    #[inline(always)]
    pub fn get_remote_source_count(self) -> usize {
        self.end_source - self.first_source - usize::from(self.has_local_source())
    }

    #[inline(always)]
    pub fn get_remote_sources(self) -> impl Iterator<Item = usize> {
        let skipped_rank = if self.has_local_source() { self.rank } else { usize::MAX };
        skip_rank(self.first_source, self.get_remote_source_count(), skipped_rank)
    }
}

/// `count` consecutive ranks from `first`, omitting `skipped_rank`.
#[inline(always)]
fn skip_rank(first: usize, count: usize, skipped_rank: usize) -> impl Iterator<Item = usize> {
    (first..first + count).map(move |rank| rank + usize::from(rank >= skipped_rank))
}

/// The bytes of a block that one round carries, as a function of the total length.
#[derive(Clone, Copy)]
pub struct ChunkSize {
    small: usize,
    large: usize,
}

impl ChunkSize {
    #[inline(always)]
    pub const fn new(bytes: usize) -> Self {
        Self { small: bytes, large: bytes }
    }

    /// For rooted collectives. Data of a few chunks uses smaller ones, so that the writer's and the reader's copies
    /// overlap.
    #[inline(always)]
    pub fn for_rooted(capacity: usize) -> Self {
        Self { small: capacity.min(MAX_BUFFER_BYTES), large: capacity }
    }

    /// Rounds down to a multiple of `element_size`.
    #[inline(always)]
    pub fn round_to_elements(self, element_size: usize) -> Self {
        let round_down = |bytes: usize| match element_size.is_power_of_two() {
            true => bytes & !(element_size - 1),
            false => bytes / element_size * element_size,
        };
        Self { small: round_down(self.small), large: round_down(self.large) }
    }

    #[inline(always)]
    pub fn select(self, total_len: usize) -> usize {
        if total_len <= 2 * self.large { self.small } else { self.large }
    }
}

/// The rounds of a collective, for one rank. Readers derive the number of rounds from the total lengths that their
/// sources publish, so ranks with different counts still agree on it.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub pattern: Pattern,
    pub chunk_size: ChunkSize,
    /// The total length that this rank publishes if it is a writer.
    pub total_len: usize,
}

/// The data that one source has for this rank in one round.
pub struct Chunk {
    pub address: *const u8,
    /// The length of the complete block, or [`VIA_PT2PT`].
    pub block_len: usize,
    chunk_size: usize,
}

impl Schedule {
    #[inline(always)]
    pub fn get_chunk(self, round: Round, source: usize) -> Chunk {
        let (address, total_len) = (round.get_data(source), round.get_total_len(source));
        let chunk_size = self.chunk_size.select(total_len);
        if !self.pattern.is_partitioned {
            return Chunk { address, block_len: total_len, chunk_size };
        }
        let width = get_partition_width(total_len, chunk_size);
        let index = self.pattern.rank - usize::from(self.pattern.rank > source);
        let address = address.wrapping_add(index * (width + size_of::<usize>()));
        // SAFETY: `Exchange::write_slot` on the source computed the same width from `total_len`.
        Chunk { address, block_len: unsafe { address.add(width).cast::<usize>().read() }, chunk_size }
    }
}

#[inline(always)]
fn get_partition_width(total_len: usize, chunk_size: usize) -> usize {
    total_len.min(chunk_size).next_multiple_of(size_of::<usize>())
}

/// A schedule with the blocks that this rank sends and receives.
#[derive(Clone, Copy)]
pub struct Exchange<S, R> {
    pub schedule: Schedule,
    pub send: S,
    pub recv: R,
    /// Longer blocks are sent as point-to-point messages.
    pub max_block_len: usize,
    pub has_pt2pt_sends: bool,
}

impl<S: BlockMap<false>, R: BlockMap<true>> Exchange<S, R> {
    /// A chunk of each block that this rank writes must fit a data buffer or, if partitioned, a partition.
    #[inline(always)]
    pub fn new(
        segment: &ShmCollSegment, pattern: Pattern, chunk_size: ChunkSize, send: S, recv: R, max_block_len: usize,
    ) -> Self {
        let (mut total_len, mut has_pt2pt_sends) = (0, false);
        let mut add_block = |len: usize| {
            if len > max_block_len { has_pt2pt_sends = pattern.is_writer } else { total_len = total_len.max(len) }
        };
        match send.get_uniform_len() {
            Some(len) => add_block(len),
            None => skip_rank(0, segment.size - 1, segment.rank).for_each(|rank| add_block(send.get_block(rank).len())),
        }
        if has_pt2pt_sends && !pattern.is_partitioned {
            total_len = VIA_PT2PT;
        }
        Self { schedule: Schedule { pattern, chunk_size, total_len }, send, recv, max_block_len, has_pt2pt_sends }
    }

    #[inline(always)]
    pub fn write_slot(self, writer: &mut SlotWriter) {
        let Schedule { pattern, chunk_size, total_len } = self.schedule;
        let (chunk_size, dest_count) = (chunk_size.select(total_len), writer.round.segment.size - 1);
        if !pattern.is_partitioned {
            if !self.has_pt2pt_sends {
                writer.write_chunk(&self.send.get_block(pattern.rank), chunk_size);
            }
            return;
        }
        let width = get_partition_width(total_len, chunk_size);
        let mut partition = writer.allocate((width + size_of::<usize>()) * dest_count);
        for dest in skip_rank(0, dest_count, pattern.rank) {
            let block = self.send.get_block(dest);
            let is_in_slot = block.len() <= self.max_block_len;
            // SAFETY: a partition was allocated for each destination, and a chunk has at most `width` bytes.
            unsafe {
                if is_in_slot {
                    writer.pack_chunk(&block, chunk_size, partition);
                }
                partition.add(width).cast::<usize>().write(if is_in_slot { block.len() } else { VIA_PT2PT });
                partition = partition.add(width + size_of::<usize>());
            }
        }
    }

    /// Copies this round's chunk from `source` to its receive block, truncated to the length of that block.
    /// Returns the source's block length and the length of the receive block.
    #[inline(always)]
    pub fn copy_chunk(self, round: Round, source: usize) -> (usize, usize) {
        let (chunk, block) = (self.schedule.get_chunk(round, source), self.recv.get_block(source));
        let (offset, len) =
            get_chunk_range(get_shm_len(chunk.block_len).min(block.len()), round.index, chunk.chunk_size);
        // SAFETY: the range lies within both `block` and the source's block.
        unsafe {
            match block.as_contiguous() {
                Some(dest) => memcpy::copy(chunk.address, dest.wrapping_add(offset), len),
                None => block.unpack(offset, chunk.address, len),
            }
        }
        (chunk.block_len, block.len())
    }

    /// Combines this round's chunks from all sources into the receive block.
    ///
    /// # Safety
    /// The blocks of all sources have the length of this rank's send block, and so does its receive block, unless it
    /// has no sources.
    #[inline(always)]
    pub unsafe fn reduce_chunks(self, round: Round, reducer: &Reducer) {
        let (schedule, pattern) = (self.schedule, self.schedule.pattern);
        if pattern.end_source == 0 {
            return;
        }
        let (input, output) = (self.send.get_block(pattern.rank), self.recv.get_block(pattern.rank));
        let (offset, len) = get_chunk_range(input.len(), round.index, schedule.chunk_size.select(input.len()));
        let (local, output) = (input.as_ptr().wrapping_add(offset).cast_const(), output.as_ptr().wrapping_add(offset));
        // An attribute on a closure is allowed only in argument position.
        let get_operand = std::convert::identity(
            #[inline(always)]
            move |source| if source == pattern.rank { local } else { schedule.get_chunk(round, source).address },
        );
        // SAFETY: by the caller's contract, every chunk and the output range have `len` bytes.
        unsafe {
            match pattern.scan_order {
                Some(order) => combine_all(reducer, order, get_operand, output, len),
                None => combine_all(reducer, TreeOrder::new(pattern.end_source), get_operand, output, len),
            }
        }
    }
}
