//! Broadcast as a binomial scatter and a ring allgather (van de Geijn). Cost: `(lg p + p - 1) * alpha + 2 * n * beta`.

use super::allgather_ring::allgather_ring;
use super::binomial_tree::BinomialNode;
use crate::coll::{Blocks, CollComm, start_all};
use crate::datatype::RecvBuffer;

pub async fn bcast_scatter_ring_allgather(comm: &impl CollComm, buffer: &RecvBuffer, root: usize) {
    let (size, node, relative_rank) = (comm.size(), BinomialNode::new(comm, root), comm.get_rank_before(root));
    let get_offset = |index: usize| (index * buffer.len().div_ceil(size)).min(buffer.len());
    let get_blocks = |first, count| buffer.slice(get_offset(first), get_offset(first + count) - get_offset(first));
    if let Some(parent) = node.parent {
        comm.recv(parent, get_blocks(relative_rank, node.subtree_size)).await;
    }
    let send_to_child =
        |(distance, count)| comm.send(comm.get_rank_after(distance), get_blocks(relative_rank + distance, count));
    start_all(node.get_children().map(send_to_child)).await;

    // The root's buffer may be read-only, so the ring omits the link into the root.
    let blocks = Blocks::PerRank((0..size).map(|rank| get_blocks((rank + size - root) % size, 1)).collect());
    if comm.rank() == root {
        for step in 0..size - 1 {
            comm.send(comm.get_rank_after(1), blocks.get(comm.get_rank_before(step))).await;
        }
    } else if comm.get_rank_after(1) == root {
        for step in 1..size {
            comm.recv(comm.get_rank_before(1), blocks.get(comm.get_rank_before(step))).await;
        }
    } else {
        allgather_ring(comm, None, &blocks).await;
    }
}
