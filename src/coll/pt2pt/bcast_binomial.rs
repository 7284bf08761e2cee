//! Binomial-tree broadcast. Cost: `lg p * (alpha + n * beta)`.

use super::binomial_tree::BinomialNode;
use crate::coll::{CollComm, start_all};
use crate::datatype::RecvBuffer;

pub async fn bcast_binomial(comm: &impl CollComm, buffer: &RecvBuffer, root: usize) {
    let node = BinomialNode::new(comm, root);
    if let Some(parent) = node.parent {
        comm.recv(parent, buffer.clone()).await;
    }
    start_all(node.get_children().map(|(distance, _)| comm.send(comm.get_rank_after(distance), buffer.clone()))).await;
}
