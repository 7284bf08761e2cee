//! Reduce-scatter as an all-to-all and a local reduction. Cost: `(p - 1) * alpha + n * beta` for an input of `n` bytes.

use super::alltoall_scattered::alltoall_scattered;
use crate::coll::operands::Operands;
use crate::coll::reduction_order::{TreeOrder, combine_all};
use crate::coll::{Blocks, CollComm, SendBlocks};
use crate::datatype::RecvBuffer;

/// `blocks` is the input, divided by destination.
pub async fn reduce_scatter_alltoall(comm: &impl CollComm, operands: &Operands<'_>, blocks: &SendBlocks) {
    let len = blocks.get(comm.rank()).len();
    let received = RecvBuffer::allocate(len * comm.size());
    alltoall_scattered(comm, Some(blocks), &Blocks::Uniform(received.clone(), len)).await;
    let get_operand = |rank| received.as_ptr().wrapping_add(rank * len).cast_const();
    // SAFETY: the output and each received block have `len` bytes.
    unsafe { combine_all(operands.reducer, TreeOrder::new(comm.size()), get_operand, operands.output.as_ptr(), len) };
}
