//! Ring allgather. Cost: `(p - 1) * (alpha + n * beta)`. Block lengths may differ.

use crate::coll::{CollComm, RecvBlocks};
use crate::datatype::SendBuffer;

pub async fn allgather_ring(comm: &impl CollComm, send: Option<&SendBuffer>, recv: &RecvBlocks) {
    let (left, right, local_block) = (comm.get_rank_before(1), comm.get_rank_after(1), recv.get(comm.rank()));
    let start_step = |block: SendBuffer, step| comm.sendrecv(right, block, left, recv.get(comm.get_rank_before(step)));
    // The first step overlaps the local copy.
    let first_step = (comm.size() > 1).then(|| start_step(send.unwrap_or(&local_block).clone(), 1));
    send.inspect(|send| comm.copy_local(&local_block, send));
    if let Some(first_step) = first_step {
        first_step.await;
    }
    for step in 2..comm.size() {
        start_step(recv.get(comm.get_rank_before(step - 1)).into(), step).await;
    }
}
