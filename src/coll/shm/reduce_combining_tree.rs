//! Reduce, or allreduce if `root` is `None`, with a combining tree. It is for more than two oversubscribed ranks.
//! Cost: one synchronization for each chunk, and about `p * n` bytes combined by all ranks together.
//!
//! The second rank to arrive at a node combines its two children, so the order is fixed although the combining rank is
//! not. The result of a subtree is stored in the data buffer of its first rank. Each reader combines the root's children.

use super::exchange::{ChunkSize, Pattern, Schedule};
use super::pipeline::run_rounds;
use super::reduce_linear::verify_lengths;
use super::segment::ShmCollSegment;
use super::slot::{Round, SlotWriter, get_chunk_range};
use crate::coll::context::CollContext;
use crate::coll::operands::Operands;
use crate::coll::reduction_order::{ReductionOrder, TreeOrder};
use crate::op::Reducer;
use crate::os::memcpy;
use std::ops::Range;

#[inline(always)]
pub fn reduce_combining_tree(
    context: &CollContext<'_>, segment: &ShmCollSegment, operands: &Operands<'_>, root: Option<usize>,
) -> impl Future<Output = ()> {
    Box::pin(async move {
        let (rank, size, total_len, reducer) = (segment.rank, segment.size, operands.input.len(), operands.reducer);
        let chunk_len = segment.buffer_capacity / reducer.element_size() * reducer.element_size();
        let split_rank = TreeOrder::new(size).get_split_rank(&(0..size));
        // Every rank reads every slot, so that all run the same number of rounds even if their lengths differ.
        let pattern = Pattern::for_reduction(segment, None);
        let schedule = Schedule { pattern, chunk_size: ChunkSize::new(chunk_len), total_len };
        let combine_subtrees = |writer: &mut SlotWriter| {
            let (offset, len) = get_chunk_range(total_len, writer.round.index, chunk_len);
            let input = operands.input.as_ptr().wrapping_add(offset);
            let tree = CombiningTree { round: writer.round, reducer, input, len };
            if let Some(result) = tree.combine_subtree(if rank < split_rank { 0..split_rank } else { split_rank..size })
            {
                tree.store_in_segment(result);
            }
        };
        let combine_root = |round: Round| {
            if root.is_none_or(|root| root == rank) && verify_lengths(context, schedule, round, total_len) {
                let (offset, len) = get_chunk_range(total_len, round.index, chunk_len);
                let output = operands.output.as_ptr().wrapping_add(offset);
                // SAFETY: the chunk lies within the output, and fits a data buffer.
                unsafe { reducer.combine(round.get_slot_buffer(0), round.get_slot_buffer(split_rank), output, len) };
            }
        };
        run_rounds(context, segment, schedule, combine_subtrees, combine_root).await;
    })
}

/// One rank's state in one round. A node is identified by the first rank of its right child.
struct CombiningTree<'a> {
    round: Round<'a>,
    reducer: &'a Reducer,
    /// This rank's chunk, of `len` bytes.
    input: *const u8,
    len: usize,
}

impl CombiningTree<'_> {
    /// Returns the result of the subtree over `ranks`, which include this rank, unless a later arrival computes it.
    fn combine_subtree(&self, ranks: Range<usize>) -> Option<*const u8> {
        if ranks.len() == 1 {
            return Some(self.input);
        }
        let (round, node) = (self.round, TreeOrder::new(self.round.segment.size).get_split_rank(&ranks));
        let is_left = round.segment.rank < node;
        let child = self.combine_subtree(if is_left { ranks.start..node } else { node..ranks.end })?;
        if !round.has_arrival(node) {
            self.store_in_segment(child);
            round.record_arrival(node).then_some(())?;
        }
        let result = round.get_slot_buffer(ranks.start);
        let (left, right) =
            if is_left { (child, round.get_slot_buffer(node).cast_const()) } else { (result.cast_const(), child) };
        // SAFETY: both children are complete, and no other rank uses their buffers until this one arrives at the parent.
        unsafe { self.reducer.combine(left, right, result, self.len) };
        Some(result)
    }

    /// Makes `result` readable by other ranks. Only this rank's input is not in the segment already.
    fn store_in_segment(&self, result: *const u8) {
        if result == self.input {
            // SAFETY: a chunk fits a data buffer.
            unsafe { memcpy::copy_large(result, self.round.get_slot_buffer(self.round.segment.rank), self.len) };
        }
    }
}
