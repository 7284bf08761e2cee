//! Recursive-doubling scan (Hillis and Steele). Cost: `lg p * (alpha + n * beta)`.

use super::binomial_tree::get_powers_of_two;
use crate::coll::CollComm;
use crate::coll::operands::{Operands, copy_if_distinct};
use crate::datatype::RecvBuffer;

pub async fn scan_recursive_doubling(comm: &impl CollComm, operands: &Operands<'_>, is_exclusive: bool) {
    let (rank, len) = (comm.rank(), operands.input.len());
    let received = RecvBuffer::allocate(len);
    let inclusive_result = if is_exclusive { RecvBuffer::allocate(len) } else { operands.output.clone() };
    // The reduction of the `distance` ranks that end with this one.
    let mut partial = &operands.input;
    for distance in get_powers_of_two(comm.size()) {
        let recv = rank.checked_sub(distance).map(|source| comm.recv(source, received.clone()));
        if rank + distance < comm.size() {
            comm.send(rank + distance, partial.clone()).await;
        }
        let Some(recv) = recv else { continue };
        recv.await;
        if !is_exclusive || rank + 2 * distance < comm.size() {
            operands.combine(&received, partial, &inclusive_result);
            partial = &inclusive_result;
        }
        if is_exclusive && distance == 1 {
            operands.output.copy_from(&received);
        } else if is_exclusive {
            operands.combine(&received, &operands.output, &operands.output);
        }
    }
    if !is_exclusive {
        copy_if_distinct(&operands.output, partial);
    }
}
