//! Reduce, or allreduce if `root` is `None`, by recursive exchange between the leaves of [`TreeOrder`].
//!
//! Cost of recursive doubling: `lg p * (alpha + n * beta)`. With a root, it is a binomial-tree reduction.
//! Cost of recursive halving, followed by a gather or allgather (Rabenseifner): `2 * lg p * alpha + 2 * n * beta`.

use super::binomial_tree::get_powers_of_two;
use crate::coll::CollComm;
use crate::coll::operands::{Operands, copy_if_distinct};
use crate::coll::reduction_order::TreeOrder;
use crate::datatype::{RecvBuffer, SendBuffer};

pub async fn reduce_recursive_doubling(comm: &impl CollComm, operands: &Operands<'_>, root: Option<usize>) {
    let full_range = (0, operands.input.len());
    let exchange = async |state: &mut TreeReduce<_>| {
        for distance in get_powers_of_two(state.tree.leaf_count) {
            let partner = state.get_active_rank(state.leaf ^ distance);
            match state.is_on_root_side(distance) {
                None => state.recv_and_combine(partner, full_range, Some(state.partial.clone())).await,
                Some(true) => state.recv_and_combine(partner, full_range, None).await,
                Some(false) => return comm.send(partner, state.partial.clone()).await,
            }
        }
    };
    TreeReduce::new(comm, operands, root).run(exchange).await;
}

pub async fn reduce_recursive_halving(comm: &impl CollComm, operands: &Operands<'_>, root: Option<usize>) {
    let element_size = operands.reducer.element_size();
    let exchange = async |state: &mut TreeReduce<_>| {
        // Ranges are (offset, length) in bytes.
        let (mut local, mut steps) = ((0, operands.input.len()), Vec::new());
        for distance in get_powers_of_two(state.tree.leaf_count) {
            let half_len = local.1 / element_size / 2 * element_size;
            let (lower, upper) = ((local.0, half_len), (local.0 + half_len, local.1 - half_len));
            let remote;
            (local, remote) = if state.leaf & distance == 0 { (lower, upper) } else { (upper, lower) };
            let partner = state.get_active_rank(state.leaf ^ distance);
            state.recv_and_combine(partner, local, Some(state.partial.slice(remote.0, remote.1))).await;
            steps.push((distance, partner, local, remote));
        }
        for (distance, partner, local, remote) in steps.into_iter().rev() {
            let (send, recv) = (state.result.slice(local.0, local.1), state.result.slice(remote.0, remote.1));
            match state.is_on_root_side(distance) {
                None => comm.sendrecv(partner, send, partner, recv).await,
                Some(true) => comm.recv(partner, recv).await,
                Some(false) => return comm.send(partner, send).await,
            }
        }
    };
    TreeReduce::new(comm, operands, root).run(exchange).await;
}

/// One rank's state in a reduction.
struct TreeReduce<'a, C> {
    comm: &'a C,
    operands: &'a Operands<'a>,
    tree: TreeOrder,
    root: Option<usize>,
    leaf: usize,
    /// The output, or a temporary buffer on a rank that has no output.
    result: RecvBuffer,
    /// The partial result: the input before the first combination, and `result` after it.
    partial: SendBuffer,
    recv_buffer: RecvBuffer,
}

impl<'a, C: CollComm> TreeReduce<'a, C> {
    fn new(comm: &'a C, operands: &'a Operands<'a>, root: Option<usize>) -> Self {
        let (tree, len) = (TreeOrder::new(comm.size()), operands.input.len());
        let has_output = root.is_none_or(|root| root == comm.rank());
        let result = if has_output { operands.output.clone() } else { RecvBuffer::allocate(len) };
        let (leaf, partial) = (tree.get_leaf(comm.rank()), operands.input.clone());
        Self { comm, operands, tree, root, leaf, result, partial, recv_buffer: RecvBuffer::allocate(len) }
    }

    /// The rank of `leaf` that takes part in the exchange.
    fn get_active_rank(&self, leaf: usize) -> usize {
        let ranks = self.tree.get_leaf_ranks(leaf);
        self.root.filter(|root| ranks.contains(root)).unwrap_or(ranks.start)
    }

    /// Whether this leaf and the root's have the same `distance` bit. `None` in an allreduce.
    fn is_on_root_side(&self, distance: usize) -> Option<bool> {
        self.root.map(|root| (self.leaf ^ self.tree.get_leaf(root)) & distance == 0)
    }

    /// Combines a range of the partial result with the same range from `partner`, while sending `send` to it.
    async fn recv_and_combine(&mut self, partner: usize, (offset, len): (usize, usize), send: Option<SendBuffer>) {
        let (local, remote) = (self.partial.slice(offset, len), self.recv_buffer.slice(0, len));
        match send {
            Some(send) => self.comm.sendrecv(partner, send, partner, remote.clone()).await,
            None => self.comm.recv(partner, remote.clone()).await,
        }
        let (left, right) = if partner < self.comm.rank() { (&*remote, &local) } else { (&local, &*remote) };
        self.operands.combine(left, right, &self.result.slice(offset, len));
        self.partial = self.result.clone().into();
    }

    /// Runs `exchange` on the active rank of each leaf. A leaf's other rank sends its input to the active rank first,
    /// and in an allreduce receives the result from it last.
    async fn run(mut self, exchange: impl AsyncFnOnce(&mut Self)) {
        let sibling = self.tree.get_leaf_ranks(self.leaf).find(|&rank| rank != self.comm.rank());
        let is_active = self.get_active_rank(self.leaf) == self.comm.rank();
        match sibling {
            Some(sibling) if is_active => self.recv_and_combine(sibling, (0, self.partial.len()), None).await,
            Some(sibling) => self.comm.send(sibling, self.partial.clone()).await,
            None if self.comm.size() == 1 => copy_if_distinct(&self.result, &self.partial),
            None => {}
        }
        if is_active {
            exchange(&mut self).await;
        }
        match sibling.filter(|_| self.root.is_none()) {
            Some(sibling) if is_active => self.comm.send(sibling, self.result.clone()).await,
            Some(sibling) => self.comm.recv(sibling, self.result.clone()).await,
            None => {}
        }
    }
}
