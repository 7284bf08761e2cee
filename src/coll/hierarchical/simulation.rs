//! Runs the two-level algorithms on simulated hosts, and checks the schedule of a job too large to run.

use super::proxy_exchange::*;
use super::*;
use crate::coll::node_groups::NodeGroups;
use crate::coll::operands::Operands;
use crate::coll::pt2pt::simulation::*;
use crate::coll::pt2pt::*;
use crate::coll::reduction_order::TreeOrder;
use crate::coll::{Blocks, CollComm, RecvBlocks, SendBlocks};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::op::Reducer;
use crate::runtime::Error;
use crate::runtime::settings::Settings;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// Some ranks of a simulated job.
struct SimulatedLevel<'a> {
    comm: &'a SimulatedComm<'a>,
    ranks: Vec<usize>,
    /// Every pair of ranks that has communicated, the lower first.
    connections: &'a RefCell<BTreeSet<(usize, usize)>>,
}

impl CollComm for SimulatedLevel<'_> {
    fn rank(&self) -> usize {
        self.ranks.binary_search(&self.comm.rank()).unwrap()
    }

    fn size(&self) -> usize {
        self.ranks.len()
    }

    fn send(&self, dest: usize, buffer: impl Into<SendBuffer>) -> impl Future<Output = ()> {
        let (source, dest) = (self.comm.rank(), self.ranks[dest]);
        self.connections.borrow_mut().insert((source.min(dest), source.max(dest)));
        self.comm.send(dest, buffer)
    }

    fn recv(&self, source: usize, buffer: RecvBuffer) -> impl Future<Output = ()> {
        self.comm.recv(self.ranks[source], buffer)
    }

    fn record_error(&self, error: Error) {
        self.comm.record_error(error);
    }
}

impl Level for SimulatedLevel<'_> {
    async fn barrier(&self) {
        barrier_dissemination(self).await;
    }

    async fn bcast(&self, buffer: &RecvBuffer, root: usize) {
        bcast_binomial(self, buffer, root).await;
    }

    async fn gather(&self, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
        gather_binomial(self, send, recv, root, send.unwrap().len()).await;
    }

    async fn gatherv(&self, send: Option<&SendBuffer>, recv: &RecvBlocks, root: usize) {
        gather_linear(self, send, recv, root).await;
    }

    async fn scatter(&self, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
        scatter_binomial(self, send, recv, root, recv.unwrap().len()).await;
    }

    async fn scatterv(&self, send: &SendBlocks, recv: Option<&RecvBuffer>, root: usize) {
        scatter_linear(self, send, recv, root).await;
    }

    async fn allgather_in_place(&self, blocks: &RecvBlocks) {
        allgather_ring(self, None, blocks).await;
    }

    async fn alltoallv(&self, send: &SendBlocks, recv: &RecvBlocks) {
        alltoall_scattered(self, Some(send), recv).await;
    }

    async fn reduce(&self, input: &SendBuffer, output: &RecvBuffer, reducer: &Reducer, root: Option<usize>) {
        reduce_recursive_doubling(self, &Operands::new(input, output, reducer), root).await;
    }
}

/// Runs `program` with a constructor of the levels. Returns the largest number of connections between two hosts.
fn simulate_hosts(
    groups: &NodeGroups, program: impl for<'a> AsyncFn(usize, &'a dyn Fn() -> Levels<'a, SimulatedLevel<'a>>),
) -> usize {
    let (size, connections) = (groups.get_rank_count(), RefCell::default());
    simulate_job(size, size as u64, async |comm| {
        let (group, local_rank) = groups.locate_rank(comm.rank());
        let create_level = |ranks| SimulatedLevel { comm, ranks, connections: &connections };
        let leader_ranks = || (0..groups.get_group_count()).map(|group| groups.get_rank(group, 0)).collect();
        let create_levels = || Levels {
            groups,
            group,
            all: create_level((0..size).collect()),
            local: create_level(groups.iter_ranks(group).collect()),
            leaders: (local_rank == 0).then(|| create_level(leader_ranks())),
        };
        program(comm.rank(), &create_levels).await;
    });
    let mut counts = BTreeMap::new();
    for (first, second) in connections.take() {
        let hosts = BTreeSet::from([first, second].map(|rank| groups.locate_rank(rank).0));
        *counts.entry(hosts.clone()).or_insert(0) += hosts.len() - 1;
    }
    counts.into_values().max().unwrap()
}

/// Block, uneven, round-robin and irregular placements, each with a number of values for each block.
fn list_cases() -> Vec<(NodeGroups, usize)> {
    let parse_hosts = |text: &str| NodeGroups::new(text.bytes().map(|digit| usize::from(digit - b'0')));
    let mut cases = ["00001111", "000111222333444", "0000000000001", "0122222", "012012012012", "0010211032211"]
        .map(|text| (parse_hosts(text), 3))
        .into_iter()
        .collect::<Vec<_>>();
    let large_groups = NodeGroups::new((0..64).map(|rank| rank / 60));
    let two_round_count = get_segment_len(&large_groups, 8) / 8 + 1;
    cases.push((large_groups, two_round_count));
    cases
}

fn get_gathered(size: usize, block: usize, count: usize) -> Vec<u64> {
    (0..size).flat_map(|rank| read_values(&create_input(rank, [block], count))).collect()
}

#[test]
fn gather_and_scatter_deliver_every_block() {
    let _guard = crate::runtime::lock::guard();
    for (groups, count) in list_cases() {
        let (size, len) = (groups.get_rank_count(), 8 * count);
        for (root, is_in_place) in [(0, false), (0, true), (size - 2, false), (size - 1, true)] {
            simulate_hosts(&groups, async |rank, create_levels| {
                let (block, is_in_place) = (create_input(rank, [0], count), is_in_place && rank == root);
                let (gathered, scattered) = (create_zeroed(size * count), create_zeroed(count));
                let blocks = Blocks::Uniform(gathered.clone(), len);
                if is_in_place {
                    blocks.get(root).copy_from(&block);
                }
                gather(create_levels(), (!is_in_place).then_some(&block), &blocks, root, len).await;
                assert!(rank != root || read_values(&gathered) == get_gathered(size, 0, count));
                let recv = (!is_in_place).then_some(&scattered);
                scatter(create_levels(), &blocks.to_send_blocks(), recv, root, len).await;
                assert!(is_in_place || read_values(&scattered) == read_values(&block));
            });
        }
    }
}

#[test]
fn alltoall_and_reduce_scatter_use_one_connection_per_host_pair() {
    with_reducer(|reducer| {
        for (groups, count) in list_cases() {
            let size = groups.get_rank_count();
            let connection_count = simulate_hosts(&groups, async |rank, create_levels| {
                let (input, output) = (create_input(rank, 0..size, count), create_zeroed(count));
                let operands = Operands::new(&input, &output, reducer);
                reduce_scatter(create_levels(), &operands, &Blocks::Uniform(operands.input.clone(), 8 * count)).await;
                assert_eq!(read_values(&output), compute_expected(reducer, TreeOrder::new(size), rank, count));
                alltoall(create_levels(), None, &Blocks::Uniform(input.clone(), 8 * count)).await;
                assert_eq!(read_values(&input), get_gathered(size, rank, count));
            });
            assert_eq!(connection_count, 1);
        }
    });
}

#[test]
fn alltoall_schedule_scales_to_1024_hosts_of_128_ranks() {
    const HOST_COUNT: usize = 1024;
    let groups = NodeGroups::new((0..HOST_COUNT * 128).map(|rank| rank / 128));
    for len in [1, 256, 1 << 20] {
        assert!(is_proxy_exchange_preferred(&groups, len, &Settings::default()));
    }
    assert!(count_staged_blocks(&groups) * get_segment_len(&groups, 1) <= MAX_ROUND_BYTES);
    let mut connection_counts = vec![0; HOST_COUNT * HOST_COUNT];
    for rank in 0..groups.get_rank_count() {
        let (host, local_rank) = groups.locate_rank(rank);
        let other_hosts = iter_proxied_groups(&groups, host, local_rank);
        assert_eq!(other_hosts.clone().count(), 8);
        for other_host in other_hosts {
            // The partner connects to the same rank, so both directions share the connection.
            assert_eq!(get_proxy(&groups, host, other_host), rank);
            connection_counts[host * HOST_COUNT + other_host] += 1;
        }
    }
    assert!(connection_counts.iter().all(|&count| count == 1));
}
