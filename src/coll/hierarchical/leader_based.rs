//! Collectives in which only the group leaders communicate between groups.
//! Cost: at most two intra-group collectives and one among the leaders.

use super::levels::{Level, Levels};
use crate::coll::operands::Operands;
use crate::coll::{Blocks, RecvBlocks};
use crate::datatype::{RecvBuffer, SendBuffer};

pub async fn barrier(Levels { local, leaders, .. }: Levels<'_, impl Level>) {
    local.gather(Some(&SendBuffer::EMPTY), &Blocks::EMPTY, 0).await;
    if let Some(leaders) = leaders {
        leaders.barrier().await;
    }
    local.bcast(&RecvBuffer::EMPTY, 0).await;
}

pub async fn bcast(levels: Levels<'_, impl Level>, buffer: &RecvBuffer, root: usize) {
    let Levels { groups, group, local, leaders, .. } = levels;
    let (root_group, local_root) = groups.locate_rank(root);
    // A root that is not a leader first broadcasts within its group, which includes the leader.
    let is_local_first = local_root > 0 && group == root_group;
    if is_local_first {
        local.bcast(buffer, local_root).await;
    }
    if let Some(leaders) = leaders {
        leaders.bcast(buffer, root_group).await;
    }
    if !is_local_first {
        local.bcast(buffer, 0).await;
    }
}

/// Transfers the blocks packed in group order.
pub async fn allgather(levels: Levels<'_, impl Level>, send: Option<&SendBuffer>, recv: &RecvBlocks) {
    let Levels { groups, group, all, local, leaders } = levels;
    let get_lengths = |group| groups.iter_ranks(group).map(|rank| recv.get(rank).len());
    let group_lengths: Vec<usize> = (0..groups.get_group_count()).map(|group| get_lengths(group).sum()).collect();
    let (packed, is_staged) = match recv {
        Blocks::Uniform(buffer, _) if groups.is_rank_ordered() => (buffer.clone(), false),
        _ => (RecvBuffer::allocate(group_lengths.iter().sum()), true),
    };
    let (group_blocks, local_lengths) =
        (Blocks::from_lengths(&packed, &group_lengths), Vec::from_iter(get_lengths(group)));
    let local_block: SendBuffer = recv.get(all.rank()).into();
    let is_in_place = send.is_none() && !is_staged && leaders.is_some();
    let send = (!is_in_place).then_some(send.unwrap_or(&local_block));
    local.gatherv(send, &Blocks::from_lengths(&group_blocks.get(group), &local_lengths), 0).await;
    if let Some(leaders) = leaders {
        leaders.allgather_in_place(&group_blocks).await;
    }
    local.bcast(&packed, 0).await;
    if is_staged {
        let mut offset = 0;
        for block in groups.iter_all_ranks().map(|rank| recv.get(rank)) {
            block.copy_from(&packed.slice(offset, block.len()));
            offset += block.len();
        }
    }
}

/// An allreduce if `root` is `None`.
pub async fn reduce(levels: Levels<'_, impl Level>, operands: &Operands<'_>, root: Option<usize>) {
    let (Levels { groups, all, local, leaders, .. }, Operands { input, output, reducer, .. }) = (levels, operands);
    let has_output = root.is_none_or(|root| root == all.rank());
    let group_result = match leaders {
        Some(_) if has_output => output.clone(),
        Some(_) => RecvBuffer::allocate(input.len()),
        None => RecvBuffer::EMPTY,
    };
    local.reduce(input, &group_result, reducer, Some(0)).await;
    let Some(root) = root else {
        if let Some(leaders) = leaders {
            leaders.reduce(output, output, reducer, None).await;
        }
        return local.bcast(output, 0).await;
    };
    let (root_group, local_root) = groups.locate_rank(root);
    match leaders {
        Some(leaders) if leaders.rank() == root_group => {
            leaders.reduce(&group_result, &group_result, reducer, Some(root_group)).await;
            if local_root > 0 {
                local.send(local_root, group_result).await;
            }
        }
        Some(leaders) => leaders.reduce(&group_result, &RecvBuffer::EMPTY, reducer, Some(root_group)).await,
        None if has_output => local.recv(0, output.clone()).await,
        None => {}
    }
}
