//! Reduce-scatter through proxies, in the same order as without a hierarchy. A proxy reduces each subtree of
//! [`TreeOrder`] that lies within its group, and the destination combines the subtrees.
//!
//! Cost: that of [`super::proxy_exchange`], but a group of consecutive ranks sends at most `2 lg l` rows instead of `l`.

use super::levels::{Level, Levels};
use super::proxy_exchange::{Round, get_segment_len, run_round};
use crate::coll::SendBlocks;
use crate::coll::node_groups::NodeGroups;
use crate::coll::operands::Operands;
use crate::coll::reduction_order::{ReductionOrder, TreeOrder};
use crate::datatype::{RecvBuffer, SendBuffer};
use std::ops::Range;

/// Reduces up to `segment_len` bytes at `offset` of each block.
struct ReductionRound<'a> {
    groups: &'a NodeGroups,
    group: usize,
    /// By group, in rank order: the maximal subtrees within it.
    subtrees: &'a [Vec<Range<usize>>],
    operands: &'a Operands<'a>,
    blocks: &'a SendBlocks,
    offset: usize,
    segment_len: usize,
    /// By group: the results of its subtrees, for this rank's block.
    received: Vec<SendBuffer>,
}

fn split_subtree(groups: &NodeGroups, ranks: &Range<usize>) -> [Range<usize>; 2] {
    let split_rank = TreeOrder::new(groups.get_rank_count()).get_split_rank(ranks);
    [ranks.start..split_rank, split_rank..ranks.end]
}

fn list_subtrees(groups: &NodeGroups) -> Vec<Vec<Range<usize>>> {
    let mut subtrees = vec![Vec::new(); groups.get_group_count()];
    let mut stack = vec![0..groups.get_rank_count(); 1];
    while let Some(ranks) = stack.pop() {
        let ((group, first), last) = (groups.locate_rank(ranks.start), groups.locate_rank(ranks.end - 1));
        if last == (group, first + ranks.len() - 1) {
            subtrees[group].push(ranks);
        } else {
            stack.extend(split_subtree(groups, &ranks).into_iter().rev());
        }
    }
    subtrees
}

impl ReductionRound<'_> {
    /// Combines the subtree `ranks` from the results that `get_result` has for smaller subtrees.
    fn reduce_subtree(
        &self, ranks: &Range<usize>, get_result: &impl Fn(&Range<usize>) -> Option<SendBuffer>,
    ) -> SendBuffer {
        get_result(ranks).unwrap_or_else(|| {
            let [left, right] = split_subtree(self.groups, ranks).map(|child| self.reduce_subtree(&child, get_result));
            let result = RecvBuffer::allocate(left.len());
            self.operands.combine(&left, &right, &result);
            result.into()
        })
    }

    fn store_result(&self, len: usize) {
        let get_result = |ranks: &Range<usize>| {
            let (group, _) = self.groups.locate_rank(ranks.start);
            let row = self.subtrees[group].binary_search_by_key(&(ranks.start, ranks.end), |it| (it.start, it.end));
            Some(self.received[group].slice(row.ok()? * len, len))
        };
        let result = self.reduce_subtree(&(0..self.groups.get_rank_count()), &get_result);
        self.operands.output.slice(self.offset, len).copy_from(&result);
    }
}

impl Round for ReductionRound<'_> {
    fn get_len(&self, dest: usize) -> usize {
        self.blocks.get(dest).len().saturating_sub(self.offset).min(self.segment_len)
    }

    fn get_send_block(&self, dest: usize) -> SendBuffer {
        let block = self.blocks.get(dest);
        block.slice(self.offset.min(block.len()), self.get_len(dest))
    }

    fn get_row_count(&self, group: usize) -> usize {
        self.subtrees[group].len()
    }

    fn merge_rows(&self, rows: RecvBuffer, row_len: usize) -> RecvBuffer {
        let subtrees = &self.subtrees[self.group];
        if row_len == 0 || subtrees.len() == self.groups.get_size(self.group) {
            return rows;
        }
        let get_row = |ranks: &Range<usize>| {
            (ranks.len() == 1).then(|| rows.slice(self.groups.locate_rank(ranks.start).1 * row_len, row_len).into())
        };
        let merged = RecvBuffer::allocate(subtrees.len() * row_len);
        for (row, ranks) in subtrees.iter().enumerate() {
            merged.slice(row * row_len, row_len).copy_from(&self.reduce_subtree(ranks, &get_row));
        }
        merged
    }

    fn deliver_blocks(&mut self, group: usize, blocks: SendBuffer) {
        self.received[group] = blocks;
    }
}

/// `blocks` is the input, divided by destination. In place, a round overwrites only input that has been sent.
pub async fn reduce_scatter(levels: Levels<'_, impl Level>, operands: &Operands<'_>, blocks: &SendBlocks) {
    let Levels { groups, group, .. } = levels;
    let (subtrees, segment_len) =
        (&list_subtrees(groups), get_segment_len(groups, operands.reducer.element_size().max(1)));
    for offset in (0..blocks.get_max_len()).step_by(segment_len) {
        let received = vec![SendBuffer::EMPTY; groups.get_group_count()];
        let mut round = ReductionRound { groups, group, subtrees, operands, blocks, offset, segment_len, received };
        run_round(&levels, &mut round).await;
        if let len @ 1.. = round.get_len(levels.all.rank()) {
            round.store_result(len);
        }
    }
}
