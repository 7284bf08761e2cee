//! Graph topologies, which every rank stores in full, and distributed graphs, of which each rank stores its own edges.

use crate::coll::Team;
use crate::runtime::Result;
use std::ffi::c_int;

pub struct Graph {
    /// For each node, the end offset of its neighbors in `edges`.
    pub index: Vec<c_int>,
    pub edges: Vec<c_int>,
}

impl Graph {
    /// Validates `index` for a graph of at most `process_count` nodes, and returns the number of edges.
    pub fn count_edges(index: &[c_int], process_count: usize) -> Result<usize> {
        let nodes = index.len();
        ensure!(
            nodes <= process_count,
            MPI_ERR_ARG,
            "nnodes is {nodes}, but the communicator has {process_count} processes"
        );
        index.iter().enumerate().try_fold(0, |previous, (i, &end)| {
            ensure!(end >= previous as c_int, MPI_ERR_ARG, "indx[{i}] is {end}, but must be at least {previous}");
            Ok(end as usize)
        })
    }

    /// `index` must have been validated by [`Self::count_edges`].
    pub fn new(index: &[c_int], edges: &[c_int]) -> Result<Self> {
        check_ranks("edges", edges, index.len())?;
        Ok(Self { index: index.to_vec(), edges: edges.to_vec() })
    }

    pub fn neighbors(&self, rank: usize) -> &[c_int] {
        let start = rank.checked_sub(1).map_or(0, |previous| self.index[previous]);
        &self.edges[start as usize..self.index[rank] as usize]
    }
}

/// The incoming or the outgoing edges of one rank.
#[derive(Default)]
pub struct Edges {
    pub ranks: Vec<c_int>,
    /// Empty in an unweighted graph.
    pub weights: Vec<c_int>,
}

impl Edges {
    /// `name` is the parameter name of `ranks`, for error messages.
    pub fn new(name: &str, ranks: &[c_int], weights: &[c_int], process_count: usize) -> Result<Self> {
        check_ranks(name, ranks, process_count)?;
        for (i, &weight) in weights.iter().enumerate() {
            ensure!(weight >= 0, MPI_ERR_ARG, "the weight of {name}[{i}] is {weight}, but must not be negative");
        }
        Ok(Self { ranks: ranks.to_vec(), weights: weights.to_vec() })
    }
}

pub struct DistributedGraph {
    pub sources: Edges,
    pub destinations: Edges,
    pub weighted: bool,
}

impl DistributedGraph {
    /// Sends each edge to both of its endpoints, and returns the edges of this rank. Collective over `team`.
    pub fn gather(team: &Team, from: &[c_int], to: &Edges, weighted: bool) -> Result<Self> {
        const IN: c_int = 0;
        const OUT: c_int = 1;
        let mut outgoing = vec![Vec::new(); team.group().size()];
        for (edge, (&source, &destination)) in from.iter().zip(&to.ranks).enumerate() {
            let weight = to.weights.get(edge).copied().unwrap_or_default();
            outgoing[source as usize].push([OUT, destination, weight]);
            outgoing[destination as usize].push([IN, source, weight]);
        }
        let mut graph = Self { sources: Edges::default(), destinations: Edges::default(), weighted };
        for [direction, rank, weight] in team.run(async |call| call.alltoall_values(outgoing).await)?.concat() {
            let edges = if direction == IN { &mut graph.sources } else { &mut graph.destinations };
            edges.ranks.push(rank);
            edges.weights.extend(weighted.then_some(weight));
        }
        Ok(graph)
    }
}

fn check_ranks(name: &str, ranks: &[c_int], size: usize) -> Result {
    for (i, &rank) in ranks.iter().enumerate() {
        ensure!((0..size as c_int).contains(&rank), MPI_ERR_RANK, "{name}[{i}] is {rank}, but there are {size} ranks");
    }
    Ok(())
}
