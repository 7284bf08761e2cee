//! Linear gather and scatter, with no intermediate copies. Cost: `(p - 1) * (alpha + n * beta)`.

use crate::coll::{CollComm, RecvBlocks, SendBlocks, start_all};
use crate::datatype::{RecvBuffer, SendBuffer};

pub async fn gather_linear(comm: &impl CollComm, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
    if comm.rank() != root {
        return comm.send(root, send.cloned().unwrap_or(SendBuffer::EMPTY)).await;
    }
    let sources = (1..comm.size()).map(|distance| comm.get_rank_after(distance));
    let recvs = start_all(sources.map(|rank| comm.recv(rank, recv.get(rank))));
    send.inspect(|send| comm.copy_local(&recv.get(root), send));
    recvs.await;
}

pub async fn scatter_linear(comm: &impl CollComm, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
    if comm.rank() != root {
        return comm.recv(root, recv.cloned().unwrap_or(RecvBuffer::EMPTY)).await;
    }
    let dests = (1..comm.size()).map(|distance| comm.get_rank_after(distance));
    let sends = start_all(dests.map(|rank| comm.send(rank, send.get(rank))));
    recv.inspect(|recv| comm.copy_local(recv, &send.get(root)));
    sends.await;
}
