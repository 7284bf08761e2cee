//! The communicators from which the two-level algorithms are composed.

use crate::coll::node_groups::NodeGroups;
use crate::coll::{CollComm, RecvBlocks, SendBlocks};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::op::Reducer;

/// The collectives of one level. A `send` or `recv` of `None` means `MPI_IN_PLACE`.
pub trait Level: CollComm {
    async fn barrier(&self);
    async fn bcast(&self, buffer: &RecvBuffer, root: usize);
    async fn gather(&self, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize);
    async fn gatherv(&self, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize);
    async fn scatter(&self, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize);
    async fn scatterv(&self, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize);
    async fn allgather_in_place(&self, blocks: &RecvBlocks);
    async fn alltoallv(&self, send: &SendBlocks, recv: &RecvBlocks);
    async fn reduce(&self, input: &SendBuffer, output: &RecvBuffer, reducer: &Reducer, root: Option<usize>);
}

pub struct Levels<'a, L> {
    pub groups: &'a NodeGroups,
    /// The index of this rank's group.
    pub group: usize,
    /// All ranks, for point-to-point messages only.
    pub all: L,
    pub local: L,
    /// The lowest rank of each group. `None` unless this rank is one of them.
    pub leaders: Option<L>,
}
