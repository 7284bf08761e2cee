//! The order in which reductions combine their operands. All algorithms use it, so results are bitwise reproducible
//! and operations need not be commutative. The lower ranks are always the left operand.

use crate::datatype::RecvBuffer;
use crate::op::Reducer;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A binary tree over consecutive ranks, starting at rank 0.
pub trait ReductionOrder: Copy {
    fn get_rank_count(self) -> usize;
    /// The first rank of the right child of `subtree`, which has at least two ranks.
    fn get_split_rank(self, subtree: &Range<usize>) -> usize;
}

/// The order of a reduction over all ranks: a perfect binary tree whose first `pair_count` leaves have two ranks each.
#[derive(Clone, Copy)]
pub struct TreeOrder {
    /// The largest power of two that does not exceed the number of ranks.
    pub leaf_count: usize,
    pair_count: usize,
}

impl TreeOrder {
    #[inline(always)]
    pub fn new(rank_count: usize) -> Self {
        let leaf_count = 1 << rank_count.ilog2();
        Self { leaf_count, pair_count: rank_count - leaf_count }
    }

    pub fn get_leaf(self, rank: usize) -> usize {
        if rank < 2 * self.pair_count { rank / 2 } else { rank - self.pair_count }
    }

    /// The one or two ranks of `leaf`.
    pub fn get_leaf_ranks(self, leaf: usize) -> Range<usize> {
        leaf + leaf.min(self.pair_count)..leaf + 1 + (leaf + 1).min(self.pair_count)
    }
}

impl ReductionOrder for TreeOrder {
    #[inline(always)]
    fn get_rank_count(self) -> usize {
        self.leaf_count + self.pair_count
    }

    fn get_split_rank(self, subtree: &Range<usize>) -> usize {
        let middle_leaf = (self.get_leaf(subtree.start) + self.get_leaf(subtree.end - 1)).div_ceil(2);
        self.get_leaf_ranks(middle_leaf).start.max(subtree.start + 1)
    }
}

/// The order of the scan result of `rank`: perfect binary trees that double in size from `rank` towards rank 0.
#[derive(Clone, Copy)]
pub struct ScanOrder {
    pub rank: usize,
    pub is_exclusive: bool,
}

impl ReductionOrder for ScanOrder {
    #[inline(always)]
    fn get_rank_count(self) -> usize {
        self.rank + usize::from(!self.is_exclusive)
    }

    fn get_split_rank(self, subtree: &Range<usize>) -> usize {
        // An exclusive scan uses the tree of the inclusive one, without the operand of `self.rank`.
        let end = subtree.end + usize::from(subtree.end == self.get_rank_count() && self.is_exclusive);
        end - (1 << (end - subtree.start - 1).ilog2())
    }
}

/// Combines the operands of all ranks of `order` in this process. `output` may be one of the operands.
///
/// # Safety
/// `output` and every operand are valid for `len` bytes.
#[inline(always)]
pub unsafe fn combine_all(
    reducer: &Reducer, order: impl ReductionOrder, get_operand: impl Fn(usize) -> *const u8, output: *mut u8,
    len: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        match order.get_rank_count() {
            0 => {}
            1 => output.copy_from(get_operand(0), len),
            2 => reducer.combine(get_operand(0), get_operand(1), output, len),
            _ => LocalReduction { reducer, order, get_operand, len }.reduce_tree(output),
        }
    }
}

struct LocalReduction<'a, O, F> {
    reducer: &'a Reducer,
    order: O,
    get_operand: F,
    len: usize,
}

impl<O: ReductionOrder, F: Fn(usize) -> *const u8> LocalReduction<'_, O, F> {
    /// # Safety
    /// As for [`combine_all`].
    #[inline(never)]
    unsafe fn reduce_tree(&self, output: *mut u8) {
        #[repr(align(64))]
        struct StackBuffer(MaybeUninit<[u8; 1024]>);
        let (rank_count, mut stack_buffer) = (self.order.get_rank_count(), StackBuffer(MaybeUninit::uninit()));
        let temp_len = self.len * (rank_count.ilog2() as usize + 2);
        let heap_buffer = (temp_len > size_of::<StackBuffer>()).then(|| RecvBuffer::allocate(temp_len));
        let temp = heap_buffer.as_ref().map_or(stack_buffer.0.as_mut_ptr().cast(), RecvBuffer::as_ptr);
        // SAFETY: the tree has at most `temp_len / len` levels.
        unsafe { self.reduce_subtree(0..rank_count, output, temp) };
    }

    /// # Safety
    /// `temp` has `len` bytes for each level of the subtree. It may start at `output`.
    unsafe fn reduce_subtree(&self, ranks: Range<usize>, output: *mut u8, temp: *mut u8) {
        let reduce_child = |ranks: Range<usize>, result: *mut u8| {
            if ranks.len() == 1 {
                return (self.get_operand)(ranks.start);
            }
            // SAFETY: a child has one level less, and the right child starts after the result of the left one.
            unsafe { self.reduce_subtree(ranks, result, result) };
            result
        };
        let split_rank = if ranks.len() == 2 { ranks.start + 1 } else { self.order.get_split_rank(&ranks) };
        let left = reduce_child(ranks.start..split_rank, temp);
        let right = reduce_child(split_rank..ranks.end, temp.wrapping_add(self.len));
        // SAFETY: `left` and `right` are operands or levels of `temp`.
        unsafe { self.reducer.combine(left, right, output, self.len) };
    }
}
