//! Binomial-tree gather and scatter. Cost: `lg p * alpha + (p - 1) * n * beta`. All blocks have `len` bytes.

use super::binomial_tree::BinomialNode;
use crate::coll::{CollComm, RecvBlocks, SendBlocks, start_all};
use crate::datatype::{RecvBuffer, SendBuffer};

pub async fn gather_binomial(
    comm: &impl CollComm, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize, len: usize,
) {
    let node = BinomialNode::new(comm, root);
    let subtree = RecvBuffer::allocate(node.subtree_size * len);
    let get_blocks = |first, count| subtree.slice(first * len, count * len);
    send.inspect(|send| get_blocks(0, 1).copy_from(send));
    let recv_from_child = |(distance, count)| comm.recv(comm.get_rank_after(distance), get_blocks(distance, count));
    start_all(node.get_children().map(recv_from_child)).await;
    match node.parent {
        Some(parent) => comm.send(parent, subtree).await,
        None => (usize::from(send.is_none())..node.subtree_size)
            .for_each(|index| comm.copy_local(&recv.get(comm.get_rank_after(index)), &get_blocks(index, 1))),
    }
}

pub async fn scatter_binomial(
    comm: &impl CollComm, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize, len: usize,
) {
    let node = BinomialNode::new(comm, root);
    let subtree = RecvBuffer::allocate(node.subtree_size * len);
    let get_blocks = |first, count| subtree.slice(first * len, count * len);
    match node.parent {
        Some(parent) => comm.recv(parent, subtree.clone()).await,
        None => (0..node.subtree_size)
            .for_each(|index| comm.copy_local(&get_blocks(index, 1), &send.get(comm.get_rank_after(index)))),
    }
    recv.inspect(|recv| recv.copy_from(&get_blocks(0, 1)));
    let send_to_child = |(distance, count)| comm.send(comm.get_rank_after(distance), get_blocks(distance, count));
    start_all(node.get_children().map(send_to_child)).await;
}
