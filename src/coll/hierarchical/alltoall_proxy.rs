//! All-to-all through proxies, for blocks of equal length. [`super::proxy_exchange`] has the cost.

use super::levels::{Level, Levels};
use super::proxy_exchange::{Round, get_segment_len, run_round};
use crate::coll::node_groups::NodeGroups;
use crate::coll::{RecvBlocks, SendBlocks};
use crate::datatype::{RecvBuffer, SendBuffer};

/// Transfers `len` bytes at `offset` of each block.
struct AlltoallRound<'a> {
    groups: &'a NodeGroups,
    send: &'a SendBlocks,
    recv: &'a RecvBlocks,
    offset: usize,
    len: usize,
}

impl Round for AlltoallRound<'_> {
    fn get_len(&self, _dest: usize) -> usize {
        self.len
    }

    fn get_send_block(&self, dest: usize) -> SendBuffer {
        let block = self.send.get(dest);
        let offset = self.offset.min(block.len());
        block.slice(offset, block.len() - offset)
    }

    fn get_row_count(&self, group: usize) -> usize {
        self.groups.get_size(group)
    }

    fn merge_rows(&self, rows: RecvBuffer, _row_len: usize) -> RecvBuffer {
        rows
    }

    fn deliver_blocks(&mut self, group: usize, blocks: SendBuffer) {
        for (row, source) in self.groups.iter_ranks(group).enumerate() {
            self.recv.get(source).slice(self.offset, self.len).copy_from(&blocks.slice(row * self.len, self.len));
        }
    }
}

/// In place, each round reads its segment of all blocks before it overwrites any.
pub async fn alltoall(levels: Levels<'_, impl Level>, send: Option<&SendBlocks>, recv: &RecvBlocks) {
    let (groups, block_len) = (levels.groups, recv.get_max_len());
    let send = &send.cloned().unwrap_or_else(|| recv.to_send_blocks());
    if send.get_max_len() > block_len {
        levels.all.record_error(error!(MPI_ERR_TRUNCATE, "this rank's send block is longer than its receive block"));
    }
    let segment_len = get_segment_len(groups, 1);
    for offset in (0..block_len).step_by(segment_len) {
        let len = segment_len.min(block_len - offset);
        run_round(&levels, &mut AlltoallRound { groups, send, recv, offset, len }).await;
    }
}
