//! An all-to-all exchange with one message, and so one connection, for each pair of groups.
//!
//! The ranks of a group divide the other groups among them, as their proxies. A proxy collects what its group sends
//! to each of its groups, exchanges that with the proxy there, and distributes what it has received.
//!
//! Cost for `h` groups of `l` ranks and blocks of `n` bytes: two all-to-alls within the group, and
//! `h / l * (alpha + l * l * n * beta)`. Long blocks are divided into segments, each with its own round.

use super::levels::{Level, Levels};
use crate::coll::node_groups::NodeGroups;
use crate::coll::{Blocks, start_all};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::runtime::settings::Settings;

/// The limit for each temporary buffer of a round. At most three exist at a time.
pub(super) const MAX_ROUND_BYTES: usize = 2 << 20;
/// With few groups, a proxy copies more than this for one pair of them slower than all ranks could send it.
const MAX_PAIR_BYTES: usize = 256 << 10;
/// With more groups for each proxy, Bruck's algorithm has far fewer messages.
const MAX_SHORT_MESSAGES: usize = 32;

/// Whether to use this algorithm for blocks of up to `len` bytes.
pub fn is_proxy_exchange_preferred(groups: &NodeGroups, len: usize, settings: &Settings) -> bool {
    let (rank_count, group_count) = (groups.get_rank_count(), groups.get_group_count());
    if len <= settings.alltoall_short_size && group_count * group_count > MAX_SHORT_MESSAGES * rank_count {
        return false;
    }
    rank_count > settings.alltoall_direct_ranks as usize
        || rank_count > settings.coll_linear_ranks as usize
            && len <= settings.alltoall_hierarchical_size
            && len.saturating_mul(groups.max_size.pow(2)) <= MAX_PAIR_BYTES
}

/// The number of blocks that the busiest proxy handles, or that any rank sends.
pub(super) fn count_staged_blocks(groups: &NodeGroups) -> usize {
    let sizes = (0..groups.get_group_count()).map(|group| groups.get_size(group));
    sizes.map(|size| groups.get_group_count().div_ceil(size) * size).max().unwrap_or(0) * groups.max_size
}

/// The bytes of each block that one round transfers: a multiple of `element_size`.
pub(super) fn get_segment_len(groups: &NodeGroups, element_size: usize) -> usize {
    (MAX_ROUND_BYTES / count_staged_blocks(groups) / element_size).max(1) * element_size
}

/// The groups for which `local_rank` of `group` is the proxy.
pub(super) fn iter_proxied_groups(
    groups: &NodeGroups, group: usize, local_rank: usize,
) -> impl Iterator<Item = usize> + Clone + use<> {
    let size = groups.get_size(group);
    ((local_rank + size - group % size) % size..groups.get_group_count()).step_by(size)
}

/// The rank of `group` that is the proxy for `other_group`.
pub(super) fn get_proxy(groups: &NodeGroups, group: usize, other_group: usize) -> usize {
    groups.get_rank(group, (group + other_group) % groups.get_size(group))
}

fn allocate_blocks(lengths: impl Iterator<Item = usize> + Clone) -> (RecvBuffer, Vec<RecvBuffer>) {
    let (buffer, mut offset) = (RecvBuffer::allocate(lengths.clone().sum()), 0);
    let blocks = lengths.map(|len| {
        offset += len;
        buffer.slice(offset - len, len)
    });
    let blocks = blocks.collect();
    (buffer, blocks)
}

/// Divides each of the rows of `matrix` into blocks of `column_lengths`, and returns the columns.
fn transpose(matrix: RecvBuffer, row_count: usize, column_lengths: impl Iterator<Item = usize>) -> Vec<SendBuffer> {
    let column_lengths = Vec::from_iter(column_lengths);
    let (_, columns) = allocate_blocks(column_lengths.iter().map(|len| row_count * len));
    let mut offset = 0;
    for row in 0..row_count {
        for (column, &len) in columns.iter().zip(&column_lengths) {
            column.slice(row * len, len).copy_from(&matrix.slice(offset, len));
            offset += len;
        }
    }
    columns.into_iter().map(Into::into).collect()
}

/// One round. A row holds one block for each of several destinations. A proxy collects a row from each rank of its
/// group, which `merge_rows` may combine into fewer.
pub(super) trait Round {
    /// The length of every block for `dest`.
    fn get_len(&self, dest: usize) -> usize;
    fn get_send_block(&self, dest: usize) -> SendBuffer;
    /// The number of rows that `merge_rows` returns in `group`.
    fn get_row_count(&self, group: usize) -> usize;
    fn merge_rows(&self, rows: RecvBuffer, row_len: usize) -> RecvBuffer;
    /// Receives this rank's block of each row of `group`.
    fn deliver_blocks(&mut self, group: usize, blocks: SendBuffer);
}

pub(super) async fn run_round(levels: &Levels<'_, impl Level>, round: &mut impl Round) {
    let &Levels { groups, group, ref all, ref local, .. } = levels;
    let iter_proxied = |local_rank| iter_proxied_groups(groups, group, local_rank);
    let get_group_len = |group| groups.iter_ranks(group).map(|rank| round.get_len(rank)).sum();
    let group_lengths: Vec<usize> = (0..groups.get_group_count()).map(get_group_len).collect();
    let get_row_len = |local_rank| iter_proxied(local_rank).map(|group| group_lengths[group]).sum::<usize>();
    let count_rows = |local_rank| iter_proxied(local_rank).map(|group| round.get_row_count(group)).sum::<usize>();
    let (proxied_groups, row_len) = (iter_proxied(local.rank()), get_row_len(local.rank()));

    let (_, send_rows) = allocate_blocks((0..local.size()).map(get_row_len));
    for (proxy, row) in send_rows.iter().enumerate() {
        let mut offset = 0;
        for dest in iter_proxied(proxy).flat_map(|group| groups.iter_ranks(group)) {
            row.slice(offset, round.get_len(dest)).copy_from(&round.get_send_block(dest));
            offset += round.get_len(dest);
        }
    }
    let (rows, recv_rows) = allocate_blocks(std::iter::repeat_n(row_len, local.size()));
    let send_rows = send_rows.into_iter().map(Into::into).collect();
    local.alltoallv(&Blocks::PerRank(send_rows), &Blocks::PerRank(recv_rows)).await;

    let column_lengths = proxied_groups.clone().map(|group| group_lengths[group]);
    let outgoing = transpose(round.merge_rows(rows, row_len), round.get_row_count(group), column_lengths);
    let (rows, incoming) =
        allocate_blocks(proxied_groups.clone().map(|source| round.get_row_count(source) * group_lengths[group]));
    let mut transfers = (Vec::new(), Vec::new());
    for ((other_group, send), recv) in proxied_groups.zip(outgoing).zip(incoming) {
        if other_group == group {
            recv.copy_from(&send);
        } else {
            let partner = get_proxy(groups, other_group, group);
            transfers.0.extend((!recv.is_empty()).then(|| all.recv(partner, recv)));
            transfers.1.extend((!send.is_empty()).then(|| all.send(partner, send)));
        }
    }
    start_all(transfers.0).await;
    start_all(transfers.1).await;

    let column_lengths = groups.iter_ranks(group).map(|rank| round.get_len(rank));
    let (columns, len) = (transpose(rows, count_rows(local.rank()), column_lengths), round.get_len(all.rank()));
    let (_, received) = allocate_blocks((0..local.size()).map(|proxy| count_rows(proxy) * len));
    local.alltoallv(&Blocks::PerRank(columns), &Blocks::PerRank(received.clone())).await;
    for (proxy, blocks) in received.iter().enumerate() {
        let mut offset = 0;
        for source in iter_proxied(proxy) {
            let blocks_len = round.get_row_count(source) * len;
            round.deliver_blocks(source, blocks.slice(offset, blocks_len).into());
            offset += blocks_len;
        }
    }
}
