//! Bruck's all-to-all. Cost: `lg p * (alpha + p / 2 * n * beta)` for blocks of `n` bytes, which are all equal.
//!
//! Step `k` forwards, by `2^k` ranks, the blocks whose distance to their destination has bit `k` set.

use super::binomial_tree::get_powers_of_two;
use crate::coll::{CollComm, RecvBlocks, SendBlocks};
use crate::datatype::RecvBuffer;

pub async fn alltoall_brucks(comm: &impl CollComm, send: Option<&SendBlocks>, recv: &RecvBlocks) {
    let (size, len) = (comm.size(), recv.get_max_len());
    // The blocks by distance, followed by the outgoing and the incoming message.
    let temp_buffer = RecvBuffer::allocate(2 * size * len);
    let (send_start, recv_start) = (size, size + size / 2);
    let get_blocks = |first, count| temp_buffer.slice(first * len, count * len);
    for distance in 0..size {
        let dest = comm.get_rank_after(distance);
        comm.copy_local(&get_blocks(distance, 1), &send.map_or_else(|| recv.get(dest).into(), |send| send.get(dest)));
    }
    for step in get_powers_of_two(size) {
        // Each range of forwarded blocks: its first distance, its index in the message, and its block count.
        let ranges = (step..size).step_by(2 * step).map(|first| (first, (first - step) / 2, step.min(size - first)));
        for (first, index, count) in ranges.clone() {
            get_blocks(send_start + index, count).copy_from(&get_blocks(first, count));
        }
        let total_count = ranges.clone().map(|(_, _, count)| count).sum();
        let (dest, source) = (comm.get_rank_after(step), comm.get_rank_before(step));
        comm.sendrecv(dest, get_blocks(send_start, total_count), source, get_blocks(recv_start, total_count)).await;
        for (first, index, count) in ranges {
            get_blocks(first, count).copy_from(&get_blocks(recv_start + index, count));
        }
    }
    (0..size).for_each(|distance| recv.get(comm.get_rank_before(distance)).copy_from(&get_blocks(distance, 1)));
}
