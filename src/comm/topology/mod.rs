//! Process topologies (MPI 5.0, chapter 8).

mod cartesian;
mod dims;
mod graph;

pub use cartesian::Cartesian;
pub use dims::fill_dims;
pub use graph::{DistributedGraph, Edges, Graph};

use std::ffi::c_int;

pub enum Shape {
    Cartesian(Cartesian),
    Graph(Graph),
    Distributed(DistributedGraph),
}

/// A communicator's shape, and this rank's neighbors in the block order of neighborhood collectives. `None` is a
/// neighbor beyond a non-periodic boundary.
pub struct Topology {
    pub shape: Shape,
    pub sources: Vec<Option<usize>>,
    pub destinations: Vec<Option<usize>>,
}

impl Topology {
    pub fn new(shape: Shape, rank: usize) -> Self {
        let to_neighbors = |ranks: &[c_int]| ranks.iter().map(|&rank| Some(rank as usize)).collect();
        let (sources, destinations) = match &shape {
            Shape::Cartesian(grid) => (grid.neighbors(rank).collect(), grid.neighbors(rank).collect()),
            Shape::Graph(graph) => (to_neighbors(graph.neighbors(rank)), to_neighbors(graph.neighbors(rank))),
            Shape::Distributed(graph) => (to_neighbors(&graph.sources.ranks), to_neighbors(&graph.destinations.ranks)),
        };
        Self { shape, sources, destinations }
    }
}
