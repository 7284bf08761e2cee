//! Algorithm selection: one table for each collective.
//!
//! Every condition has the same value on all ranks, unless their counts differ. The index of the selected row is
//! part of the call's signature, so that case is detected. A `send` or `recv` of `None` means `MPI_IN_PLACE`.

use super::blocks::{Blocks, RecvBlocks, SendBlocks};
use super::comm::CollComm;
use super::context::CollContext;
use super::hierarchical::{self, Level, Levels, is_proxy_exchange_preferred};
use super::members::Placement;
use super::operands::Operands;
use super::shm::{MAX_ELEMENT_BYTES, MAX_PARTITIONED_RANKS, is_linear_reduction};
use super::{pt2pt, shm};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::op::Reducer;

/// Runs the first row whose condition holds. An `shm` row also requires a shared segment, and a `hierarchical` row a
/// hierarchical placement. `is_synchronizing` is whether every rank needs data from every other.
macro_rules! select_algorithm {
    ($context:ident, $collective:literal, is_synchronizing: $is_synchronizing:expr;
     $(shm $segment:ident $(if $shm_condition:expr)? => $shm:ident $shm_args:tt,)*
     $(hierarchical $levels:ident $(if $levels_condition:expr)? => $hierarchical:ident $hierarchical_args:tt,)?
     $(pt2pt $(if $pt2pt_condition:expr)? => $pt2pt:ident $pt2pt_args:tt,)+) => {{
        // All futures except the shm ones are boxed, to keep the future of a small shm collective small.
        let segment = match $context.try_get_segment() {
            None if $context.can_wait_for_segment($is_synchronizing) => Box::pin($context.wait_for_segment()).await,
            segment => segment,
        };
        let mut rows = 0..;
        $(if let (Some(row), Some($segment)) = (rows.next(), segment) $(&& $shm_condition)? {
            let $context = &$context.with_algorithm(row);
            $context.log_algorithm($collective, concat!("shm::", stringify!($shm)));
            return shm::$shm $shm_args.await;
        })*
        $(if let Some($levels) = get_levels($context) $(&& $levels_condition)? {
            $context.log_algorithm($collective, concat!("hierarchical::", stringify!($hierarchical)));
            return Box::pin(hierarchical::$hierarchical $hierarchical_args).await;
        })?
        $(if let Some(row) = rows.next() $(&& $pt2pt_condition)? {
            let $context = &$context.with_algorithm(row);
            $context.log_algorithm($collective, concat!("pt2pt::", stringify!($pt2pt)));
            return Box::pin(pt2pt::$pt2pt $pt2pt_args).await;
        })+
    }};
}

#[inline(always)]
pub async fn barrier(context: &CollContext<'_>) {
    select_algorithm! { context, "barrier", is_synchronizing: true;
        shm segment => barrier(context, segment),
        hierarchical levels => barrier(levels),
        pt2pt => barrier_dissemination(context),
    }
}

/// The root only reads `buffer`.
#[inline(always)]
pub async fn bcast(context: &CollContext<'_>, buffer: &RecvBuffer, root: usize) {
    let (size, settings) = (context.size(), context.settings());
    select_algorithm! { context, "bcast", is_synchronizing: false;
        shm segment => bcast(context, segment, buffer, root),
        hierarchical levels => bcast(levels, buffer, root),
        pt2pt if size <= 3 || buffer.len() / size < settings.bcast_short_size => bcast_binomial(context, buffer, root),
        pt2pt => bcast_scatter_ring_allgather(&context.with_exact_lengths(), buffer, root),
    }
}

/// `recv` is significant only at the root.
#[inline(always)]
pub async fn gather(context: &CollContext<'_>, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
    let len = send.map_or_else(|| recv.get_max_len(), SendBuffer::len);
    select_algorithm! { context, "gather", is_synchronizing: false;
        shm segment => gather(context, segment, send, recv, root),
        hierarchical levels if is_hierarchical_gather(context, len) => gather(levels.with_exact_lengths(), send, recv, root, len),
        pt2pt if is_binomial_gather(context, len) => gather_binomial(&context.with_exact_lengths(), send, recv, root, len),
        pt2pt => gather_linear(context, send, recv, root),
    }
}

/// Only the root has all block lengths, so no condition may depend on them.
#[inline(always)]
pub async fn gatherv(context: &CollContext<'_>, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
    select_algorithm! { context, "gatherv", is_synchronizing: false;
        shm segment => gather(context, segment, send, recv, root),
        pt2pt => gather_linear(context, send, recv, root),
    }
}

/// `send` is significant only at the root.
#[inline(always)]
pub async fn scatter(context: &CollContext<'_>, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
    let len = recv.map_or_else(|| send.get_max_len(), RecvBuffer::len);
    select_algorithm! { context, "scatter", is_synchronizing: false;
        shm segment if context.size() <= MAX_PARTITIONED_RANKS => scatter(context, segment, send, recv, root),
        hierarchical levels if is_hierarchical_gather(context, len) => scatter(levels.with_exact_lengths(), send, recv, root, len),
        pt2pt if is_binomial_gather(context, len) => scatter_binomial(&context.with_exact_lengths(), send, recv, root, len),
        pt2pt => scatter_linear(context, send, recv, root),
    }
}

#[inline(always)]
pub async fn scatterv(context: &CollContext<'_>, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
    select_algorithm! { context, "scatterv", is_synchronizing: false;
        shm segment if context.size() <= MAX_PARTITIONED_RANKS => scatter(context, segment, send, recv, root),
        pt2pt => scatter_linear(context, send, recv, root),
    }
}

fn is_hierarchical_gather(context: &CollContext, block_len: usize) -> bool {
    let settings = context.settings();
    is_internode_hierarchy(context)
        && context.size() > settings.coll_linear_ranks as usize
        && block_len <= settings.gather_hierarchical_size
}

fn is_internode_hierarchy(context: &CollContext) -> bool {
    matches!(context.members.get_placement(), Placement::Hierarchical(hierarchy) if hierarchy.is_internode)
}

/// A call without data uses no proxies, because it must still detect a mismatch.
fn has_proxies(levels: &Levels<CollContext>, max_block_len: usize) -> bool {
    max_block_len > 0
        && is_internode_hierarchy(&levels.all)
        && is_proxy_exchange_preferred(levels.groups, max_block_len, levels.all.settings())
}

/// The longest block determines the number of a proxy exchange's rounds, which short blocks leave mostly empty.
fn is_balanced(context: &CollContext, blocks: &SendBlocks, total_len: usize) -> bool {
    blocks.get_max_len() <= context.settings().alltoall_hierarchical_size.max(4 * (total_len / context.size()))
}

fn is_binomial_gather(context: &CollContext, block_len: usize) -> bool {
    let settings = context.settings();
    context.size() > settings.coll_linear_ranks as usize && block_len <= settings.gather_short_size
}

/// Also implements `MPI_Allgatherv`.
#[inline(always)]
pub async fn allgather(context: &CollContext<'_>, send: Option<&SendBuffer>, recv: &RecvBlocks) {
    let (max_len, settings) = (recv.get_max_len(), context.settings());
    if context.can_skip_empty() && max_len == 0 && send.is_none_or(SendBuffer::is_empty) {
        return;
    }
    select_algorithm! { context, "allgather", is_synchronizing: true;
        shm segment => allgather(context, segment, send, recv),
        hierarchical levels if max_len <= settings.allgather_hierarchical_size => allgather(levels, send, recv),
        pt2pt if context.size() > 3 && max_len <= settings.allgather_short_size
            => allgather_brucks(&context.with_exact_lengths(), send, recv),
        pt2pt => allgather_ring(context, send, recv),
    }
}

#[inline(always)]
pub async fn alltoall(context: &CollContext<'_>, send: Option<&SendBlocks>, recv: &RecvBlocks) {
    let (len, size, settings) = (recv.get_max_len(), context.size(), context.settings());
    if context.can_skip_empty() && len == 0 && send.is_none_or(|send| send.get_max_len() == 0) {
        return;
    }
    select_algorithm! { context, "alltoall", is_synchronizing: true;
        shm segment if size <= MAX_PARTITIONED_RANKS => alltoall(context, segment, send, recv),
        hierarchical levels if has_proxies(&levels, len) => alltoall(levels.with_exact_lengths(), send, recv),
        pt2pt if size > settings.coll_linear_ranks as usize && len <= settings.alltoall_short_size
            => alltoall_brucks(&context.with_exact_lengths(), send, recv),
        pt2pt => alltoall_scattered(context, send, recv),
    }
}

/// Also implements `MPI_Alltoallw`.
#[inline(always)]
pub async fn alltoallv(context: &CollContext<'_>, send: Option<&SendBlocks>, recv: &RecvBlocks) {
    select_algorithm! { context, "alltoallv", is_synchronizing: false;
        shm segment if context.size() <= MAX_PARTITIONED_RANKS => alltoall(context, segment, send, recv),
        pt2pt => alltoall_scattered(context, send, recv),
    }
}

/// An allreduce if `root` is `None`; otherwise `output` is empty except at the root. In all reductions, `input` and
/// `output` are the same memory for `MPI_IN_PLACE`.
#[inline(always)]
pub async fn reduce(
    context: &CollContext<'_>, input: &SendBuffer, output: &RecvBuffer, reducer: &Reducer, root: Option<usize>,
) {
    if context.can_skip_empty() && input.is_empty() && root.is_none() {
        return;
    }
    let (operands, len, size) = (&Operands::new(input, output, reducer), input.len(), context.size());
    let (fits_slot, settings) = (reducer.element_size() <= MAX_ELEMENT_BYTES, context.settings());
    select_algorithm! { context, "reduce", is_synchronizing: root.is_none();
        shm segment if fits_slot && is_linear_reduction(settings, len, size) => reduce_linear(context, segment, operands, root),
        shm segment if fits_slot && segment.is_oversubscribed => reduce_combining_tree(context, segment, operands, root),
        shm segment if fits_slot && size <= MAX_PARTITIONED_RANKS => reduce_scatter_allgather(context, segment, operands, root),
        hierarchical levels if levels.groups.is_rank_ordered() || reducer.is_commutative() => reduce(levels, operands, root),
        pt2pt if size > 2 && len > settings.reduce_short_size => reduce_recursive_halving(context, operands, root),
        pt2pt => reduce_recursive_doubling(context, operands, root),
    }
}

/// Divides the result into consecutive blocks; rank `r` receives the one of `lengths[r]` bytes.
#[inline(always)]
pub async fn reduce_scatter(
    context: &CollContext<'_>, input: &SendBuffer, output: &RecvBuffer, lengths: &[usize], reducer: &Reducer,
) {
    if context.can_skip_empty() && input.is_empty() {
        return;
    }
    let (operands, size) = (&Operands::new(input, output, reducer), context.size());
    let blocks = &Blocks::from_lengths(&operands.input, lengths);
    select_algorithm! { context, "reduce_scatter", is_synchronizing: false;
        shm segment if size <= MAX_PARTITIONED_RANKS && reducer.element_size() <= segment.partition_capacity
            => reduce_scatter_linear(context, segment, operands, blocks),
        hierarchical levels if has_proxies(&levels, blocks.get_max_len()) && is_balanced(context, blocks, input.len())
            => reduce_scatter(levels, operands, blocks),
        pt2pt if size > 4 && input.len() <= context.settings().reduce_short_size
            => reduce_scatter_allreduce(context, operands, blocks),
        pt2pt => reduce_scatter_alltoall(context, operands, blocks),
    }
}

/// An exclusive scan omits this rank's input, and does not write the output of rank 0.
#[inline(always)]
pub async fn scan(
    context: &CollContext<'_>, input: &SendBuffer, output: &RecvBuffer, reducer: &Reducer, is_exclusive: bool,
) {
    let output = if is_exclusive && context.rank() == 0 { &RecvBuffer::EMPTY } else { output };
    let (operands, size) = (&Operands::new(input, output, reducer), context.size());
    let is_linear = size <= 8 || is_linear_reduction(context.settings(), input.len(), size);
    select_algorithm! { context, "scan", is_synchronizing: false;
        shm segment if is_linear && reducer.element_size() <= MAX_ELEMENT_BYTES => scan_linear(context, segment, operands, is_exclusive),
        pt2pt => scan_recursive_doubling(context, operands, is_exclusive),
    }
}

fn get_levels<'a>(context: &CollContext<'a>) -> Option<Levels<'a, CollContext<'a>>> {
    let Placement::Hierarchical(hierarchy) = context.members.get_placement() else { return None };
    let leaders = hierarchy.leaders.as_ref().map(|leaders| context.with_members(leaders));
    let local = context.with_members(&hierarchy.local);
    Some(Levels { groups: &hierarchy.groups, group: hierarchy.group, all: *context, local, leaders })
}

impl Levels<'_, CollContext<'_>> {
    fn with_exact_lengths(self) -> Self {
        let leaders = self.leaders.map(|leaders| leaders.with_exact_lengths());
        Self { all: self.all.with_exact_lengths(), local: self.local.with_exact_lengths(), leaders, ..self }
    }
}

impl Level for CollContext<'_> {
    async fn barrier(&self) {
        barrier(self).await;
    }

    async fn bcast(&self, buffer: &RecvBuffer, root: usize) {
        bcast(self, buffer, root).await;
    }

    async fn gather(&self, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
        gather(self, send, recv, root).await;
    }

    async fn gatherv(&self, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
        gatherv(self, send, recv, root).await;
    }

    async fn scatter(&self, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
        scatter(self, send, recv, root).await;
    }

    async fn scatterv(&self, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
        scatterv(self, send, recv, root).await;
    }

    async fn alltoallv(&self, send: &SendBlocks, recv: &RecvBlocks) {
        alltoallv(self, Some(send), recv).await;
    }

    async fn allgather_in_place(&self, blocks: &RecvBlocks) {
        allgather(self, None, blocks).await;
    }

    async fn reduce(&self, input: &SendBuffer, output: &RecvBuffer, reducer: &Reducer, root: Option<usize>) {
        reduce(self, input, output, reducer, root).await;
    }
}
