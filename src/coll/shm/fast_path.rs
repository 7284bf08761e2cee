//! Runs an [`Exchange`] of one round inline, with no future, request or allocation.
//!
//! If a source is late or its lengths differ, the fast path declines. The general path then builds the same exchange,
//! and resumes after the slot that this rank has already published.

use super::exchange::{ChunkSize, Exchange, Pattern};
use super::prefetch::{begin_response_wait, end_response_wait, prefetch_after_write, prefetch_later_slots, spin_wait};
use super::segment::{MAX_PARTITIONED_RANKS, ShmCollSegment};
use super::slot::{MAX_SMALL_CHUNK_BYTES, Round, encode_header};
use crate::coll::blocks::ContiguousBlocks;
use crate::coll::signature::{Kind, Operation, Signature};
use crate::op::Predefined;
use crate::os::memcpy;
use crate::runtime::settings::Settings;

/// The buffers of a call whose blocks are contiguous and all of one length. `send` and `recv` are disjoint, or equal
/// for `MPI_IN_PLACE` and on a rank that uses only one of them.
#[derive(Clone, Copy)]
pub struct ContiguousArgs {
    pub send: ContiguousBlocks,
    pub recv: ContiguousBlocks,
    pub reducer: Option<Predefined>,
}

impl ContiguousArgs {
    /// For a rank that only sends or only receives `block`.
    #[inline(always)]
    pub fn from_block(block: ContiguousBlocks) -> Self {
        Self { send: block, recv: block, reducer: None }
    }
}

/// Whether each rank that needs the result of a reduction of `len` bytes combines all `size` operands itself.
#[inline(always)]
pub fn is_linear_reduction(settings: &Settings, len: usize, size: usize) -> bool {
    size <= 2 || len <= 256 || len * size <= settings.reduce_shm_linear_size
}

/// Whether the general path runs this call as one round of its first algorithm.
#[inline(always)]
fn is_single_round(segment: &ShmCollSegment, settings: &Settings, kind: Kind, pattern: Pattern, len: usize) -> bool {
    use Kind::*;
    let is_first_algorithm = match kind {
        // The general path may skip these when they are empty.
        Allgather | Allgatherv | Alltoall | Allreduce | ReduceScatter | ReduceScatterBlock if len == 0 => false,
        Reduce | Allreduce | Scan | Exscan => is_linear_reduction(settings, len, segment.size),
        _ => true,
    };
    is_first_algorithm
        && (!pattern.is_partitioned || segment.size <= MAX_PARTITIONED_RANKS && len <= segment.partition_capacity)
}

/// Returns whether the collective is complete.
#[inline(always)]
pub fn try_single_round(
    segment: &ShmCollSegment, settings: &Settings, operation: Operation, args: ContiguousArgs, signature: Signature,
    is_blocking: bool,
) -> bool {
    let (pattern, len) = (Pattern::new(segment, operation.kind, operation.root as usize), args.send.len);
    if len > MAX_SMALL_CHUNK_BYTES
        || args.recv.len != len
        || !is_single_round(segment, settings, operation.kind, pattern, len)
    {
        return false;
    }
    let chunk_size = ChunkSize::new(MAX_SMALL_CHUNK_BYTES);
    let exchange = Exchange::new(segment, pattern, chunk_size, args.send, args.recv, usize::MAX);
    let (round, header) = (Round::new(segment, segment.released_round.get() + 1, 0), encode_header(len, signature));
    let (source_count, mut is_response) = (pattern.get_remote_source_count(), false);
    if pattern.is_writer {
        if !round.is_writable() {
            return false;
        }
        let (predicted_buffer, mut writer) = (segment.predicted_buffer.get(), round.begin_write());
        exchange.write_slot(&mut writer);
        prefetch_after_write(round, writer.publish(header), (source_count > 0).then_some(predicted_buffer));
    } else if source_count > 0 {
        is_response = begin_response_wait(round, len);
    }

    let mut failed_poll_count = 0;
    for source in pattern.get_remote_sources() {
        if !round.is_published(source) {
            let Some(count) = spin_wait(segment, round.number, source, is_blocking, is_response) else { return false };
            failed_poll_count += count;
        }
        if round.get_header(source) != header
            || pattern.is_partitioned && exchange.schedule.get_chunk(round, source).block_len != len
        {
            return false;
        }
    }
    if is_response {
        end_response_wait(failed_poll_count);
    } else if !pattern.is_writer && failed_poll_count == 0 {
        prefetch_later_slots(round, pattern.first_source);
    }

    if let Some(reducer) = args.reducer {
        // SAFETY: all blocks have `len` bytes.
        unsafe { exchange.reduce_chunks(round, &reducer.into()) };
    } else if len > 0 {
        for source in pattern.get_remote_sources() {
            exchange.copy_chunk(round, source);
        }
        let (from, to) = (args.send.get_address(pattern.rank), args.recv.get_address(pattern.rank));
        if pattern.has_local_source() && from != to {
            // SAFETY: both blocks have `len` bytes, and are disjoint.
            unsafe { memcpy::copy(from, to.cast_mut(), len) };
        }
    }
    round.release(source_count == segment.size - 1, pattern.is_writer);
    true
}
