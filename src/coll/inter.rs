//! Intercommunicator collectives (MPI 5.0, §6.2.2). Data that a whole group receives is sent once, to its leader
//! (rank 0), and distributed with a local collective.

use super::blocks::{Blocks, RecvBlocks, SendBlocks};
use super::comm::{CollComm, start_all};
use super::context::CollContext;
use super::selection;
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::object::Group;
use crate::op::Reducer;

/// The `root` argument of an intercommunicator collective.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    /// `MPI_ROOT`.
    ThisRank,
    /// `MPI_PROC_NULL`.
    OtherLocalRank,
    Remote(usize),
}

/// A call of the local group, with the remote group that makes the matching call.
pub struct InterCollContext<'a> {
    local: &'a CollContext<'a>,
    remote: &'a Group,
}

impl<'a> InterCollContext<'a> {
    pub fn new(local: &'a CollContext<'a>, remote: &'a Group) -> Self {
        Self { local, remote }
    }

    fn send(&self, dest: usize, buffer: SendBuffer) -> impl Future<Output = ()> {
        self.local.send_to_remote_group(self.remote.peers()[dest], buffer)
    }

    fn recv(&self, source: usize, buffer: RecvBuffer) -> impl Future<Output = ()> {
        self.local.recv_from_remote_group(self.remote.peers()[source], source, buffer)
    }

    fn is_leader(&self) -> bool {
        self.local.rank() == 0
    }

    /// All remote ranks, rotated by the local rank to spread the load.
    fn get_remote_ranks(&self) -> impl Iterator<Item = usize> {
        (0..self.remote.size()).map(|offset| (self.local.rank() + offset) % self.remote.size())
    }

    fn send_to_all(&self, blocks: &SendBlocks) -> impl Future<Output = ()> {
        start_all(self.get_remote_ranks().map(|rank| self.send(rank, blocks.get(rank))))
    }

    fn recv_from_all(&self, blocks: &RecvBlocks) -> impl Future<Output = ()> {
        start_all(self.get_remote_ranks().map(|rank| self.recv(rank, blocks.get(rank))))
    }

    async fn exchange_between_leaders(&self, send_buffer: SendBuffer, recv_buffer: RecvBuffer) {
        if self.is_leader() {
            let recv = self.recv(0, recv_buffer);
            self.send(0, send_buffer).await;
            recv.await;
        }
    }

    /// Returns the reduction of the local group on its leader, and an empty buffer on other ranks.
    async fn reduce_to_leader(&self, input: &SendBuffer, reducer: &Reducer) -> SendBuffer {
        let result = RecvBuffer::allocate(if self.is_leader() { input.len() } else { 0 });
        selection::reduce(self.local, input, &result, reducer, Some(0)).await;
        result.into()
    }
}

pub async fn barrier(context: &InterCollContext<'_>) {
    selection::barrier(context.local).await;
    context.exchange_between_leaders(SendBuffer::EMPTY, RecvBuffer::EMPTY).await;
    selection::bcast(context.local, &RecvBuffer::EMPTY, 0).await;
}

pub async fn bcast(context: &InterCollContext<'_>, buffer: &RecvBuffer, root: Root) {
    match root {
        Root::ThisRank => context.send(0, buffer.clone().into()).await,
        Root::OtherLocalRank => {}
        Root::Remote(root) => {
            if context.is_leader() {
                context.recv(root, buffer.clone()).await;
            }
            selection::bcast(context.local, buffer, 0).await;
        }
    }
}

pub async fn gather(context: &InterCollContext<'_>, send: &SendBuffer, recv: &RecvBlocks, root: Root) {
    match root {
        Root::ThisRank => context.recv_from_all(recv).await,
        Root::OtherLocalRank => {}
        Root::Remote(root) => context.send(root, send.clone()).await,
    }
}

pub async fn scatter(context: &InterCollContext<'_>, send: &SendBlocks, recv: &RecvBuffer, root: Root) {
    match root {
        Root::ThisRank => context.send_to_all(send).await,
        Root::OtherLocalRank => {}
        Root::Remote(root) => context.recv(root, recv.clone()).await,
    }
}

pub async fn allgather(context: &InterCollContext<'_>, send: &SendBuffer, recv: &RecvBlocks) {
    let lengths: Vec<_> = (0..context.remote.size()).map(|rank| recv.get(rank).len()).collect();
    let packed = RecvBuffer::allocate(lengths.iter().sum());
    let packed_blocks = Blocks::from_lengths(&packed, &lengths);
    let pending_send = context.send(0, send.clone());
    if context.is_leader() {
        context.recv_from_all(&packed_blocks).await;
    }
    pending_send.await;
    selection::bcast(context.local, &packed, 0).await;
    (0..lengths.len()).for_each(|rank| recv.get(rank).copy_from(&packed_blocks.get(rank)));
}

pub async fn alltoall(context: &InterCollContext<'_>, send: &SendBlocks, recv: &RecvBlocks) {
    let pending_recvs = context.recv_from_all(recv);
    context.send_to_all(send).await;
    pending_recvs.await;
}

/// `reduce` in the group that does not contain the root. The root's group calls [`recv_reduction`].
pub async fn reduce(context: &InterCollContext<'_>, input: &SendBuffer, reducer: &Reducer, root: usize) {
    let result = context.reduce_to_leader(input, reducer).await;
    if context.is_leader() {
        context.send(root, result).await;
    }
}

/// `output` is `None` except on the root.
pub async fn recv_reduction(context: &InterCollContext<'_>, output: Option<&RecvBuffer>) {
    if let Some(output) = output {
        context.recv(0, output.clone()).await;
    }
}

pub async fn allreduce(context: &InterCollContext<'_>, input: &SendBuffer, output: &RecvBuffer, reducer: &Reducer) {
    let local_result = context.reduce_to_leader(input, reducer).await;
    context.exchange_between_leaders(local_result, output.clone()).await;
    selection::bcast(context.local, output, 0).await;
}

pub async fn reduce_scatter(
    context: &InterCollContext<'_>, input: &SendBuffer, output: &RecvBuffer, lengths: &[usize], reducer: &Reducer,
) {
    let local_result = context.reduce_to_leader(input, reducer).await;
    let remote_result = RecvBuffer::allocate(local_result.len());
    context.exchange_between_leaders(local_result, remote_result.clone()).await;
    let blocks = if context.is_leader() { SendBlocks::from_lengths(&remote_result, lengths) } else { Blocks::EMPTY };
    selection::scatterv(context.local, &blocks, Some(output), 0).await;
}
