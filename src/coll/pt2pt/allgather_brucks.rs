//! Bruck's allgather. Cost: `lg p * alpha + (p - 1) * n * beta`. Block lengths may differ.
//!
//! Each step doubles the number of blocks in a temporary buffer that is rotated to start with this rank's block.

use super::binomial_tree::get_powers_of_two;
use crate::coll::{CollComm, RecvBlocks};
use crate::datatype::{RecvBuffer, SendBuffer};

pub async fn allgather_brucks(comm: &impl CollComm, send: Option<&SendBuffer>, recv: &RecvBlocks) {
    let size = comm.size();
    let mut offsets = vec![0; size + 1];
    (0..size).for_each(|index| offsets[index + 1] = offsets[index] + recv.get(comm.get_rank_after(index)).len());
    let rotated = RecvBuffer::allocate(offsets[size]);
    let get_blocks = |first: usize, count| rotated.slice(offsets[first], offsets[first + count] - offsets[first]);
    comm.copy_local(&get_blocks(0, 1), send.unwrap_or(&recv.get(comm.rank())));
    for distance in get_powers_of_two(size) {
        let (dest, source) = (comm.get_rank_before(distance), comm.get_rank_after(distance));
        let count = distance.min(size - distance);
        comm.sendrecv(dest, get_blocks(0, count), source, get_blocks(distance, count)).await;
    }
    (0..size).for_each(|index| recv.get(comm.get_rank_after(index)).copy_from(&get_blocks(index, 1)));
}
