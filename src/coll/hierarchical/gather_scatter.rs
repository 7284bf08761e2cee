//! Gather and scatter through the group leaders, for blocks of `len` bytes. Cost: one collective within each group, one
//! among the leaders, and one more message if the root is no leader. The root's node has one connection for each group.

use super::levels::{Level, Levels};
use crate::coll::node_groups::NodeGroups;
use crate::coll::{Blocks, RecvBlocks, SendBlocks};
use crate::datatype::{Buffer, RecvBuffer, SendBuffer};

fn split_by_group<const IS_WRITABLE: bool>(
    packed: &Buffer<IS_WRITABLE>, groups: &NodeGroups, len: usize,
) -> Blocks<IS_WRITABLE> {
    let lengths = Vec::from_iter((0..groups.get_group_count()).map(|group| groups.get_size(group) * len));
    Blocks::from_lengths(packed, &lengths)
}

/// The root's buffer, if its blocks are already packed in group order.
fn get_if_packed<const IS_WRITABLE: bool>(
    blocks: &Blocks<IS_WRITABLE>, groups: &NodeGroups, len: usize,
) -> Option<Buffer<IS_WRITABLE>> {
    let Blocks::Uniform(buffer, block_len) = blocks else { return None };
    (*block_len == len && groups.is_rank_ordered()).then(|| buffer.slice(0, groups.get_rank_count() * len))
}

pub async fn gather(
    levels: Levels<'_, impl Level>, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize, len: usize,
) {
    let Levels { groups, group, all, local, leaders } = levels;
    let ((root_group, local_root), is_root) = (groups.locate_rank(root), all.rank() == root);
    let local_block = send.cloned().unwrap_or_else(|| if is_root { recv.get(root).into() } else { SendBuffer::EMPTY });
    let group_block = RecvBuffer::allocate(if leaders.is_some() { local.size() * len } else { 0 });
    let local_blocks = if leaders.is_some() { Blocks::Uniform(group_block.clone(), len) } else { Blocks::EMPTY };
    local.gather(Some(&local_block), &local_blocks, 0).await;

    let recv_buffer = get_if_packed(recv, groups, len).filter(|_| is_root);
    let has_all_blocks = is_root || group == root_group && leaders.is_some();
    let is_staged = recv_buffer.is_none();
    let packed = recv_buffer.or_else(|| has_all_blocks.then(|| RecvBuffer::allocate(all.size() * len)));
    if let Some(leaders) = &leaders {
        let group_blocks = packed.as_ref().map_or(Blocks::EMPTY, |packed| split_by_group(packed, groups, len));
        match groups.min_size == groups.max_size {
            true => leaders.gather(Some(&group_block), &group_blocks, root_group).await,
            false => leaders.gatherv(Some(&group_block), &group_blocks, root_group).await,
        }
    }
    let Some(packed) = packed else { return };
    if !is_root {
        return local.send(local_root, packed).await;
    }
    if local_root > 0 {
        local.recv(0, packed.clone()).await;
    }
    if is_staged {
        for (position, rank) in groups.iter_all_ranks().enumerate() {
            all.copy_local(&recv.get(rank), &packed.slice(position * len, len));
        }
    }
}

pub async fn scatter(
    levels: Levels<'_, impl Level>, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize, len: usize,
) {
    let Levels { groups, group, all, local, leaders } = levels;
    let (root_group, local_root) = groups.locate_rank(root);
    let mut packed: Option<SendBuffer> = None;
    if all.rank() == root {
        let pack_blocks = || {
            let buffer = RecvBuffer::allocate(all.size() * len);
            for (position, rank) in groups.iter_all_ranks().enumerate() {
                all.copy_local(&buffer.slice(position * len, len), &send.get(rank));
            }
            buffer.into()
        };
        let buffer = packed.insert(get_if_packed(send, groups, len).unwrap_or_else(pack_blocks));
        if local_root > 0 {
            local.send(0, buffer.clone()).await;
        }
    } else if group == root_group && leaders.is_some() {
        let buffer = RecvBuffer::allocate(all.size() * len);
        local.recv(local_root, buffer.clone()).await;
        packed = Some(buffer.into());
    }

    let mut local_blocks = Blocks::EMPTY;
    if let Some(leaders) = &leaders {
        let group_blocks = packed.map_or(Blocks::EMPTY, |packed| split_by_group(&packed, groups, len));
        let group_block = RecvBuffer::allocate(local.size() * len);
        match groups.min_size == groups.max_size {
            true => leaders.scatter(&group_blocks, Some(&group_block), root_group).await,
            false => leaders.scatterv(&group_blocks, Some(&group_block), root_group).await,
        }
        local_blocks = Blocks::Uniform(group_block.into(), len);
    }
    // A root with `MPI_IN_PLACE` discards its block.
    local.scatter(&local_blocks, Some(&recv.cloned().unwrap_or_else(|| RecvBuffer::allocate(len))), 0).await;
}
