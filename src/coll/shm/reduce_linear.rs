//! Linear reductions: each rank that needs a result combines the operands directly from the slots.
//! Cost: one synchronization for each chunk, and `p * n` bytes combined for a result of `n` bytes.

use super::exchange::{ChunkSize, Exchange, Pattern, Schedule};
use super::pipeline::run_rounds;
use super::segment::ShmCollSegment;
use super::slot::Round;
use crate::coll::blocks::{BlockMap, SendBlocks};
use crate::coll::comm::CollComm;
use crate::coll::context::CollContext;
use crate::coll::operands::Operands;
use crate::coll::signature::Kind;
use crate::datatype::RecvBuffer;
use crate::op::Reducer;

/// Returns whether the block of every remote source has `len` bytes, and records an error if not.
#[inline(always)]
pub fn verify_lengths(context: &CollContext, schedule: Schedule, round: Round, len: usize) -> bool {
    #[cold]
    fn record_mismatch(context: &CollContext, local_len: usize, remote_len: usize) {
        let error = error!(MPI_ERR_TRUNCATE, "this rank reduces {local_len} bytes, but another reduces {remote_len}");
        context.record_error(error);
    }
    let mut lengths = schedule.pattern.get_remote_sources().map(|source| schedule.get_chunk(round, source).block_len);
    let mismatch = lengths.find(|&remote_len| remote_len != len);
    mismatch.inspect(|&remote_len| record_mismatch(context, len, remote_len)).is_none()
}

/// If `pattern` has sources, `output` has the length of this rank's block of `input`.
#[inline(always)]
fn run_reduction(
    context: &CollContext<'_>, segment: &ShmCollSegment, pattern: Pattern, chunk_size: ChunkSize,
    input: impl BlockMap<false>, output: &RecvBuffer, reducer: &Reducer,
) -> impl Future<Output = ()> {
    let exchange = Exchange::new(
        segment,
        pattern,
        chunk_size.round_to_elements(reducer.element_size()),
        input,
        output,
        usize::MAX,
    );
    let len = input.get_block(segment.rank).len();
    assert!(pattern.end_source == 0 || output.len() >= len);
    let read_slots = move |round: Round| {
        if verify_lengths(context, exchange.schedule, round, len) {
            // SAFETY: all lengths have been verified.
            unsafe { exchange.reduce_chunks(round, reducer) };
        }
    };
    run_rounds(context, segment, exchange.schedule, move |writer| exchange.write_slot(writer), read_slots)
}

/// An allreduce if `root` is `None`.
#[inline(always)]
pub fn reduce_linear(
    context: &CollContext<'_>, segment: &ShmCollSegment, operands: &Operands<'_>, root: Option<usize>,
) -> impl Future<Output = ()> {
    let (pattern, capacity) = (Pattern::for_reduction(segment, root), segment.buffer_capacity);
    let chunk_size = if root.is_some() { ChunkSize::for_rooted(capacity) } else { ChunkSize::new(capacity) };
    run_reduction(context, segment, pattern, chunk_size, &operands.input, &operands.output, operands.reducer)
}

#[inline(always)]
pub fn scan_linear(
    context: &CollContext<'_>, segment: &ShmCollSegment, operands: &Operands<'_>, is_exclusive: bool,
) -> impl Future<Output = ()> {
    let pattern = Pattern::new(segment, if is_exclusive { Kind::Exscan } else { Kind::Scan }, 0);
    let chunk_size = ChunkSize::new(segment.buffer_capacity);
    run_reduction(context, segment, pattern, chunk_size, &operands.input, &operands.output, operands.reducer)
}

/// `blocks` is the input, divided by destination.
#[inline(always)]
pub async fn reduce_scatter_linear(
    context: &CollContext<'_>, segment: &ShmCollSegment, operands: &Operands<'_>, blocks: &SendBlocks,
) {
    // In place, the result would overwrite the blocks of lower ranks before they are written to the slots.
    let is_staged = operands.output.as_ptr() == operands.input.as_ptr() && segment.rank > 0;
    let temp_buffer = is_staged.then(|| RecvBuffer::allocate(blocks.get(segment.rank).len()));
    let (pattern, chunk_size) =
        (Pattern::new(segment, Kind::ReduceScatter, 0), ChunkSize::new(segment.partition_capacity));
    let output = temp_buffer.as_ref().unwrap_or(&operands.output);
    run_reduction(context, segment, pattern, chunk_size, blocks, output, operands.reducer).await;
    if let Some(temp_buffer) = temp_buffer {
        operands.output.copy_from(&temp_buffer);
    }
}
