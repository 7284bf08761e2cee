//! Reduce, or allreduce if `root` is `None`, as a reduce-scatter and a gather or allgather of each batch of chunks.
//! Cost: two synchronizations for each batch, and `3 * n` bytes copied or combined by each rank.

use super::exchange::{ChunkSize, Pattern, Schedule};
use super::pipeline::run_rounds;
use super::reduce_linear::verify_lengths;
use super::segment::{SLOT_COUNT, ShmCollSegment};
use super::slot::{Round, SlotWriter, get_chunk_range};
use crate::coll::context::CollContext;
use crate::coll::operands::Operands;
use crate::coll::reduction_order::{TreeOrder, combine_all};
use crate::datatype::RecvBuffer;

const BATCH_CHUNKS: usize = SLOT_COUNT / 2;

#[inline(always)]
pub fn reduce_scatter_allgather(
    context: &CollContext<'_>, segment: &ShmCollSegment, operands: &Operands<'_>, root: Option<usize>,
) -> impl Future<Output = ()> {
    Box::pin(async move {
        let (rank, size, element_size) = (segment.rank, segment.size, operands.reducer.element_size());
        let (total_len, chunk_len) = (operands.input.len(), segment.buffer_capacity / element_size * element_size);
        // Each rank combines one slice of every chunk.
        let slice_len = (chunk_len.min(total_len) / element_size).div_ceil(size) * element_size;
        let results = RecvBuffer::allocate(BATCH_CHUNKS * slice_len);
        let get_result = |index| results.as_ptr().wrapping_add(index * slice_len);
        for batch in 0..total_len.div_ceil(BATCH_CHUNKS * chunk_len) {
            let (batch_offset, batch_len) = get_chunk_range(total_len, batch, BATCH_CHUNKS * chunk_len);
            let input = operands.input.slice(batch_offset, batch_len);
            // The offset in the batch and the length of the slice that `owner` combines in chunk `index`.
            let get_slice_range = |owner, index| {
                let (chunk_offset, len) = get_chunk_range(batch_len, index, chunk_len);
                let (offset, len) = get_chunk_range(len, owner, slice_len);
                (chunk_offset + offset, len)
            };

            let pattern = Pattern::for_reduction(segment, None);
            let schedule = Schedule { pattern, chunk_size: ChunkSize::new(chunk_len), total_len: batch_len };
            let mut has_equal_lengths = true;
            let combine_slice = |round: Round| {
                has_equal_lengths = verify_lengths(context, schedule, round, batch_len);
                if has_equal_lengths {
                    let (offset, len) = get_slice_range(rank, round.index);
                    let get_operand = |source| match source == rank {
                        true => input.as_ptr().wrapping_add(offset).cast_const(),
                        false => round.get_data(source).wrapping_add(rank * slice_len),
                    };
                    // SAFETY: the slice lies within the input and every chunk, and fits its entry of `results`.
                    unsafe {
                        combine_all(operands.reducer, TreeOrder::new(size), get_operand, get_result(round.index), len)
                    };
                }
            };
            run_rounds(context, segment, schedule, |writer| writer.write_chunk(&input, chunk_len), combine_slice).await;
            if !has_equal_lengths {
                return;
            }

            let pattern = Pattern::for_reduction(segment, root);
            let write_slice = |writer: &mut SlotWriter| {
                let (index, len) = (writer.round.index, get_slice_range(rank, writer.round.index).1);
                // SAFETY: the result and the allocation both have `len` bytes.
                unsafe { writer.allocate(len).copy_from_nonoverlapping(get_result(index), len) };
            };
            let gather_slices = |round: Round| {
                for source in pattern.first_source..pattern.end_source {
                    let (offset, len) = get_slice_range(source, round.index);
                    let slice = if source == rank { get_result(round.index) } else { round.get_data(source) };
                    // SAFETY: the slice has `len` bytes, and lies within the output.
                    unsafe { operands.output.unpack(batch_offset + offset, slice, len) };
                }
            };
            run_rounds(context, segment, Schedule { pattern, ..schedule }, write_slice, gather_slices).await;
        }
    })
}
