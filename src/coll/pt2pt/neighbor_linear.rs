//! Linear neighborhood collectives (MPI 5.0, §8.6). Cost: one message for each edge of the topology.

use crate::coll::{CollComm, start_all};
use crate::datatype::{RecvBuffer, SendBuffer};

/// This rank's neighbors in block order. `None` is `MPI_PROC_NULL`.
pub struct Neighbors<'a> {
    pub sources: &'a [Option<usize>],
    pub destinations: &'a [Option<usize>],
    pub is_cartesian: bool,
}

#[inline(always)]
pub async fn neighbor_linear(
    comm: &impl CollComm, neighbors: Neighbors<'_>, get_send_block: impl Fn(usize) -> SendBuffer,
    get_recv_block: impl Fn(usize) -> RecvBuffer,
) {
    let Neighbors { sources, destinations, is_cartesian } = neighbors;
    let sends = start_all(
        (0..destinations.len()).filter_map(|edge| Some(comm.send(destinations[edge]?, get_send_block(edge)))),
    );
    // A block sent in the negative direction of a dimension arrives from the positive one. Both neighbors may be the
    // same rank, so the receives of each dimension are posted in reverse order.
    let edges = (0..sources.len()).map(|edge| edge ^ usize::from(is_cartesian));
    start_all(edges.filter_map(|edge| Some(comm.recv(sources[edge]?, get_recv_block(edge))))).await;
    sends.await;
}
