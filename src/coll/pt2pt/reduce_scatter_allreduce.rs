//! Reduce-scatter as an allreduce and a local copy. Cost: `lg p * (alpha + n * beta)` for an input of `n` bytes.

use super::reduce_recursive_exchange::reduce_recursive_doubling;
use crate::coll::operands::Operands;
use crate::coll::{CollComm, SendBlocks};
use crate::datatype::RecvBuffer;

/// `blocks` is the input, divided by destination.
pub async fn reduce_scatter_allreduce(comm: &impl CollComm, operands: &Operands<'_>, blocks: &SendBlocks) {
    let result = RecvBuffer::allocate(operands.input.len());
    reduce_recursive_doubling(comm, &Operands::new(&operands.input, &result, operands.reducer), None).await;
    let offset = (0..comm.rank()).map(|rank| blocks.get(rank).len()).sum();
    operands.output.copy_from(&result.slice(offset, blocks.get(comm.rank()).len()));
}
