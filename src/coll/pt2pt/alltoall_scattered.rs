//! Scattered all-to-all: one message for each pair of ranks, posted in batches. Cost: `(p - 1) * (alpha + n * beta)`
//! for blocks of `n` bytes. Block lengths may differ.

use crate::coll::{CollComm, RecvBlocks, SendBlocks, start_all};
use crate::datatype::{RecvBuffer, SendBuffer};

/// Sends and receives in one batch. The limit bounds the length of the receivers' matching queues.
const BATCH_SIZE: usize = 32;

pub async fn alltoall_scattered(comm: &impl CollComm, send: Option<&SendBlocks>, recv: &RecvBlocks) {
    // Both sides skip empty blocks, so a sparse exchange opens only the connections that it needs.
    let get_recv_block = |rank| Some(recv.get(rank)).filter(|block| !block.is_empty());
    let Some(send) = send else {
        return exchange_blocks_in_place(comm, |rank| get_recv_block(rank).map(Into::into), get_recv_block).await;
    };
    let get_send_block = |rank| Some(send.get(rank)).filter(|block| !block.is_empty());
    let copy_local = || comm.copy_local(&recv.get(comm.rank()), &send.get(comm.rank()));
    exchange_blocks(comm, get_send_block, get_recv_block, copy_local).await;
}

/// Transfers the blocks that are `Some`, to and from all other ranks. `overlapped_work` runs during the first batch.
pub async fn exchange_blocks(
    comm: &impl CollComm, get_send_block: impl Fn(usize) -> Option<SendBuffer>,
    get_recv_block: impl Fn(usize) -> Option<RecvBuffer>, overlapped_work: impl FnOnce(),
) {
    let mut overlapped_work = Some(overlapped_work);
    for first in (0..comm.size()).step_by(BATCH_SIZE) {
        let distances = first.max(1)..comm.size().min(first + BATCH_SIZE);
        let sources = distances.clone().map(|distance| comm.get_rank_before(distance));
        let recvs = start_all(sources.filter_map(|rank| Some(comm.recv(rank, get_recv_block(rank)?))));
        let dests = distances.map(|distance| comm.get_rank_after(distance));
        let sends = start_all(dests.filter_map(|rank| Some(comm.send(rank, get_send_block(rank)?))));
        if let Some(work) = overlapped_work.take() {
            work();
        }
        sends.await;
        recvs.await;
    }
}

/// [`exchange_blocks`] for `MPI_IN_PLACE`: pairwise exchange, which needs a temporary copy of only one block.
pub async fn exchange_blocks_in_place(
    comm: &impl CollComm, get_send_block: impl Fn(usize) -> Option<SendBuffer>,
    get_recv_block: impl Fn(usize) -> Option<RecvBuffer>,
) {
    let partners = (0..comm.size()).map(|step| (step + comm.size() - comm.rank()) % comm.size());
    for partner in partners.filter(|&partner| partner != comm.rank()) {
        let temp_buffer = get_send_block(partner).map(|block| block.to_packed());
        let recv = start_all(get_recv_block(partner).map(|block| comm.recv(partner, block)));
        start_all(temp_buffer.map(|buffer| comm.send(partner, buffer))).await;
        recv.await;
    }
}
