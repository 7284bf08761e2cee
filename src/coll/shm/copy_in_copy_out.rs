//! Copy-in/copy-out data movement. Cost: each block is copied into the segment once, and out of it once by each reader,
//! with one synchronization for each chunk.
//!
//! A large block with a single reader is sent as a point-to-point message after the rounds. A `send` or `recv` of
//! `None` means `MPI_IN_PLACE`.

use super::exchange::{ChunkSize, Exchange, Pattern, Schedule, VIA_PT2PT};
use super::pipeline::run_rounds;
use super::segment::ShmCollSegment;
use super::slot::{Round, get_chunk_range};
use crate::coll::blocks::{BlockMap, RecvBlocks, SendBlocks};
use crate::coll::comm::CollComm;
use crate::coll::context::CollContext;
use crate::coll::pt2pt::{exchange_blocks, exchange_blocks_in_place};
use crate::coll::signature::Kind;
use crate::datatype::{RecvBuffer, SendBuffer};

/// The maximum length that a slot header can hold.
const MAX_TOTAL_LEN: usize = VIA_PT2PT - 1;

/// Runs the rounds of `exchange`, calling `on_round(index)` before reading each. Returns the sources whose blocks follow
/// as point-to-point messages.
#[inline(always)]
async fn copy_through_slots(
    context: &CollContext<'_>, segment: &ShmCollSegment,
    exchange: &Exchange<impl BlockMap<false>, impl BlockMap<true>>, mut on_round: impl FnMut(usize),
) -> Vec<usize> {
    #[cold]
    fn record_truncation(context: &CollContext, sent_len: usize, capacity: usize) {
        let error =
            error!(MPI_ERR_TRUNCATE, "another rank sent {sent_len} bytes, but the receive block has {capacity}");
        context.record_error(error);
    }
    let mut pt2pt_sources = Vec::new();
    let read_slots = |round: Round| {
        on_round(round.index);
        for source in exchange.schedule.pattern.get_remote_sources() {
            match exchange.copy_chunk(round, source) {
                (VIA_PT2PT, _) if round.index == 0 => pt2pt_sources.push(source),
                (VIA_PT2PT, _) => {}
                (sent_len, capacity)
                    if sent_len > capacity || sent_len < capacity && context.requires_exact_lengths =>
                {
                    record_truncation(context, sent_len, capacity)
                }
                _ => {}
            }
        }
    };
    run_rounds(context, segment, exchange.schedule, |writer| exchange.write_slot(writer), read_slots).await;
    pt2pt_sources
}

/// Runs the rounds of `exchange` and then its point-to-point messages, which go to the ranks that `is_dest` accepts.
/// `copy_local` overlaps the messages.
#[inline(always)]
async fn run_exchange(
    context: &CollContext<'_>, segment: &ShmCollSegment, exchange: Exchange<impl BlockMap<false>, impl BlockMap<true>>,
    is_dest: impl Fn(usize) -> bool, is_in_place: bool, copy_local: impl FnOnce(),
) {
    let pt2pt_sources = copy_through_slots(context, segment, &exchange, |_| ()).await;
    if pt2pt_sources.is_empty() && !exchange.has_pt2pt_sends {
        return copy_local();
    }
    let get_send_block = |rank| {
        let block = (exchange.has_pt2pt_sends && is_dest(rank)).then(|| exchange.send.get_block(rank));
        block.filter(|block| block.len() > exchange.max_block_len)
    };
    let get_recv_block = |rank| pt2pt_sources.contains(&rank).then(|| exchange.recv.get_block(rank));
    match is_in_place {
        true => Box::pin(exchange_blocks_in_place(context, get_send_block, get_recv_block)).await,
        false => Box::pin(exchange_blocks(context, get_send_block, get_recv_block, copy_local)).await,
    }
}

/// The maximum length of a block that is copied through partitions. Two ranks have no limit, because they reuse
/// buffers that are in cache.
#[inline(always)]
fn get_max_partitioned_len(context: &CollContext, segment: &ShmCollSegment) -> usize {
    let capacity = segment.partition_capacity;
    if segment.size == 2 { MAX_TOTAL_LEN } else { context.settings().coll_shm_block_size.clamp(capacity, 8 * capacity) }
}

#[inline(always)]
pub fn barrier(context: &CollContext<'_>, segment: &ShmCollSegment) -> impl Future<Output = ()> {
    let schedule =
        Schedule { pattern: Pattern::new(segment, Kind::Barrier, 0), chunk_size: ChunkSize::new(1), total_len: 0 };
    run_rounds(context, segment, schedule, |_| (), |_| ())
}

#[inline(always)]
pub async fn bcast(context: &CollContext<'_>, segment: &ShmCollSegment, buffer: &RecvBuffer, root: usize) {
    let (pattern, chunk_size) =
        (Pattern::new(segment, Kind::Bcast, root), ChunkSize::for_rooted(segment.buffer_capacity));
    let exchange = Exchange::new(segment, pattern, chunk_size, &**buffer, buffer, MAX_TOTAL_LEN);
    run_exchange(context, segment, exchange, |_| true, false, || ()).await;
}

#[inline(always)]
pub async fn gather(
    context: &CollContext<'_>, segment: &ShmCollSegment, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize,
) {
    /// With two ranks and longer blocks, the root's two copies take longer than a message.
    const MAX_TWO_RANK_BYTES: usize = 1 << 20;
    /// The root copies its own block before the rounds up to this length, and overlapped with the messages above it.
    const MAX_EARLY_COPY_BYTES: usize = 64 << 10;
    let (pattern, chunk_size) =
        (Pattern::new(segment, Kind::Gather, root), ChunkSize::for_rooted(segment.buffer_capacity));
    // Senders do not read each other's lengths, so only a sole sender may use more than one round.
    let max_block_len = if segment.size == 2 { MAX_TWO_RANK_BYTES } else { segment.buffer_capacity };
    let exchange = Exchange::new(segment, pattern, chunk_size, send.unwrap_or(&SendBuffer::EMPTY), recv, max_block_len);
    let mut local_block = send.filter(|_| segment.rank == root);
    let copy_local = |block: &SendBuffer| context.copy_local(&recv.get(root), block);
    local_block.take_if(|block| block.len() <= MAX_EARLY_COPY_BYTES).map(copy_local);
    run_exchange(context, segment, exchange, |rank| rank == root, false, || _ = local_block.map(copy_local)).await;
}

#[inline(always)]
pub async fn scatter(
    context: &CollContext<'_>, segment: &ShmCollSegment, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize,
) {
    let (pattern, chunk_size) =
        (Pattern::new(segment, Kind::Scatter, root), ChunkSize::for_rooted(segment.partition_capacity));
    let max_block_len = get_max_partitioned_len(context, segment);
    let exchange = Exchange::new(segment, pattern, chunk_size, send, recv.unwrap_or(&RecvBuffer::EMPTY), max_block_len);
    let copy_local = || _ = recv.filter(|_| segment.rank == root).map(|recv| context.copy_local(recv, &send.get(root)));
    run_exchange(context, segment, exchange, |_| true, false, copy_local).await;
}

#[inline(always)]
pub async fn allgather(
    context: &CollContext<'_>, segment: &ShmCollSegment, send: Option<&SendBuffer>, recv: &RecvBlocks,
) {
    let (local_block, chunk_size) = (recv.get(segment.rank), segment.buffer_capacity);
    let (pattern, send_block) = (Pattern::new(segment, Kind::Allgather, 0), send.unwrap_or(&local_block));
    let exchange = Exchange::new(segment, pattern, ChunkSize::new(chunk_size), send_block, recv, usize::MAX);
    // Copies the local block chunk by chunk, while each is still in cache from being written to the slot.
    let copy_local_chunk = |index| {
        if let Some(send) = send {
            let (send_offset, send_len) = get_chunk_range(send.len(), index, chunk_size);
            let (recv_offset, recv_len) = get_chunk_range(local_block.len(), index, chunk_size);
            context.copy_local(&local_block.slice(recv_offset, recv_len), &send.slice(send_offset, send_len));
        }
    };
    copy_through_slots(context, segment, &exchange, copy_local_chunk).await;
}

/// In place, each chunk is written to the slot before it is overwritten.
#[inline(always)]
pub async fn alltoall(
    context: &CollContext<'_>, segment: &ShmCollSegment, send: Option<&SendBlocks>, recv: &RecvBlocks,
) {
    let in_place_blocks;
    let send_blocks = match send {
        Some(send) => send,
        None => {
            in_place_blocks = recv.to_send_blocks();
            &in_place_blocks
        }
    };
    let (pattern, chunk_size) = (Pattern::new(segment, Kind::Alltoall, 0), ChunkSize::new(segment.partition_capacity));
    let exchange =
        Exchange::new(segment, pattern, chunk_size, send_blocks, recv, get_max_partitioned_len(context, segment));
    let copy_local = || _ = send.map(|send| context.copy_local(&recv.get(segment.rank), &send.get(segment.rank)));
    run_exchange(context, segment, exchange, |_| true, send.is_none(), copy_local).await;
}
