//! Graph and distributed graph topologies (MPI 5.0, §8.5).

use super::{fill_array, get_mapped_rank};
use crate::api::comm::{check_rank, get_intracomm, put_new_comm};
use crate::api::prelude::*;
use crate::comm::topology::{DistributedGraph, Edges, Graph, Shape};
use crate::comm::{COMMS, Comm};
use crate::object::Info;

unsafe fn read_graph(nnodes: c_int, indx: *const c_int, edges: *const c_int, process_count: usize) -> Result<Graph> {
    let index = array!(indx, length!(nnodes)?)?;
    Graph::new(index, array!(edges, Graph::count_edges(index, process_count)?)?)
}

unsafe fn read_edges(
    name: &str, ranks: *const c_int, weights: *const c_int, count: usize, comm: &Comm,
) -> Result<Edges> {
    let is_missing = count > 0 && weights == MPI_WEIGHTS_EMPTY;
    ensure!(!is_missing, MPI_ERR_ARG, "{name} has {count} ranks, but their weights are MPI_WEIGHTS_EMPTY");
    let weights = array!(weights, if weights == MPI_UNWEIGHTED { 0 } else { count })?;
    Edges::new(name, slice(ranks, count, name)?, weights, comm.size())
}

unsafe fn put_edges(name: &str, edges: &Edges, capacity: usize, ranks: *mut c_int, weights: *mut c_int) -> Result {
    let has_weights = weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY;
    fill_array(name, ranks, capacity, edges.ranks.iter().copied())?;
    fill_array("the array of weights", weights, if has_weights { capacity } else { 0 }, edges.weights.iter().copied())
}

fn with_graph(comm: MPI_Comm, read: impl FnOnce(&Graph) -> Result) -> Result {
    match &COMMS.get(comm)?.get_topology()?.shape {
        Shape::Graph(graph) => read(graph),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "the communicator's topology was not created by MPI_Graph_create")),
    }
}

fn with_neighbors(comm: MPI_Comm, rank: c_int, read: impl FnOnce(&[c_int]) -> Result) -> Result {
    with_graph(comm, |graph| read(graph.neighbors(check_rank("rank", rank, graph.index.len())?)))
}

fn with_distributed(comm: MPI_Comm, read: impl FnOnce(&DistributedGraph) -> Result) -> Result {
    match &COMMS.get(comm)?.get_topology()?.shape {
        Shape::Distributed(graph) => read(graph),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "the communicator's topology is not a distributed graph")),
    }
}

unsafe fn put_dist_graph_comm(
    comm_old: MPI_Comm, info: MPI_Info, newcomm: *mut MPI_Comm, read: impl FnOnce(&Comm) -> Result<DistributedGraph>,
) -> Result {
    put_new_comm(newcomm, || {
        let (parent, hints) = (get_intracomm(comm_old)?, Info::from_handle(info)?);
        let child = parent.create_with_topology(Shape::Distributed(read(&parent)?), 0..parent.size())?;
        Ok(child.inspect(|comm| comm.apply_hints(&hints)))
    })
}

/// Creates a graph topology of the first `nnodes` ranks. Every rank passes the whole graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Graph_create(
    comm_old: MPI_Comm, nnodes: c_int, indx: *const c_int, edges: *const c_int, reorder: c_int,
    comm_graph: *mut MPI_Comm,
) -> c_int {
    call!(Graph_create(comm_old, nnodes, indx, edges, reorder, comm_graph) on comm_old => {
        put_new_comm(comm_graph, || {
            let parent = get_intracomm(comm_old)?;
            parent.create_with_topology(Shape::Graph(read_graph(nnodes, indx, edges, parent.size())?), 0..nnodes as usize)
        })
    })
}

/// The rank that `MPI_Graph_create` would assign to this process, or `MPI_UNDEFINED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Graph_map(
    comm: MPI_Comm, nnodes: c_int, indx: *const c_int, edges: *const c_int, newrank: *mut c_int,
) -> c_int {
    call!(Graph_map(comm, nnodes, indx, edges, newrank) on comm =>
        put!(newrank, get_mapped_rank(comm, |process_count| Ok(read_graph(nnodes, indx, edges, process_count)?.index.len()))?))
}

/// The numbers of a graph's nodes and edges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Graphdims_get(comm: MPI_Comm, nnodes: *mut c_int, nedges: *mut c_int) -> c_int {
    call!(Graphdims_get(comm, nnodes, nedges) on comm => with_graph(comm, |graph| {
        put!(nnodes, graph.index.len() as c_int).and(put!(nedges, graph.edges.len() as c_int))
    }))
}

/// The `indx` and `edges` arrays of a graph topology.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Graph_get(
    comm: MPI_Comm, maxindex: c_int, maxedges: c_int, indx: *mut c_int, edges: *mut c_int,
) -> c_int {
    call!(Graph_get(comm, maxindex, maxedges, indx, edges) on comm => {
        with_graph(comm, |graph| {
            fill_array("indx", indx, length!(maxindex)?, graph.index.iter().copied())?;
            fill_array("edges", edges, length!(maxedges)?, graph.edges.iter().copied())
        })
    })
}

/// The number of a rank's neighbors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Graph_neighbors_count(comm: MPI_Comm, rank: c_int, nneighbors: *mut c_int) -> c_int {
    call!(Graph_neighbors_count(comm, rank, nneighbors) on comm =>
        with_neighbors(comm, rank, |ranks| put!(nneighbors, ranks.len() as c_int)))
}

/// A rank's neighbors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Graph_neighbors(
    comm: MPI_Comm, rank: c_int, maxneighbors: c_int, neighbors: *mut c_int,
) -> c_int {
    call!(Graph_neighbors(comm, rank, maxneighbors, neighbors) on comm => with_neighbors(comm, rank, |ranks| {
        fill_array("neighbors", neighbors, length!(maxneighbors)?, ranks.iter().copied())
    }))
}

/// Creates a distributed graph from each rank's own edges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Dist_graph_create_adjacent(
    comm_old: MPI_Comm, indegree: c_int, sources: *const c_int, sourceweights: *const c_int, outdegree: c_int,
    destinations: *const c_int, destweights: *const c_int, info: MPI_Info, reorder: c_int,
    comm_dist_graph: *mut MPI_Comm,
) -> c_int {
    call!(Dist_graph_create_adjacent(
        comm_old, indegree, sources, sourceweights, outdegree, destinations, destweights, info, reorder,
        comm_dist_graph
    ) on comm_old => {
        put_dist_graph_comm(comm_old, info, comm_dist_graph, |parent| {
            let sources = read_edges("sources", sources, sourceweights, length!(indegree)?, parent)?;
            let destinations = read_edges("destinations", destinations, destweights, length!(outdegree)?, parent)?;
            let weighted = sourceweights != MPI_UNWEIGHTED || destweights != MPI_UNWEIGHTED;
            Ok(DistributedGraph { sources, destinations, weighted })
        })
    })
}

/// Creates a distributed graph. Any rank may pass any edges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Dist_graph_create(
    comm_old: MPI_Comm, n: c_int, sources: *const c_int, degrees: *const c_int, destinations: *const c_int,
    weights: *const c_int, info: MPI_Info, reorder: c_int, comm_dist_graph: *mut MPI_Comm,
) -> c_int {
    call!(Dist_graph_create(
        comm_old, n, sources, degrees, destinations, weights, info, reorder, comm_dist_graph
    ) on comm_old => {
        put_dist_graph_comm(comm_old, info, comm_dist_graph, |parent| {
            let n = length!(n)?;
            let mut edge_sources = Vec::new();
            for (&source, &degree) in array!(sources, n)?.iter().zip(array!(degrees, n)?) {
                check_rank("a source", source, parent.size())?;
                edge_sources.extend(std::iter::repeat_n(source, length!(degree)?));
            }
            let edges = read_edges("destinations", destinations, weights, edge_sources.len(), parent)?;
            DistributedGraph::gather(&parent.team, &edge_sources, &edges, weights != MPI_UNWEIGHTED)
        })
    })
}

/// The numbers of this process's edges, and whether they have weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Dist_graph_neighbors_count(
    comm: MPI_Comm, indegree: *mut c_int, outdegree: *mut c_int, weighted: *mut c_int,
) -> c_int {
    call!(Dist_graph_neighbors_count(comm, indegree, outdegree, weighted) on comm => {
        with_distributed(comm, |graph| {
            put!(indegree, graph.sources.ranks.len() as c_int)?;
            put!(outdegree, graph.destinations.ranks.len() as c_int)?;
            put!(weighted, graph.weighted.into())
        })
    })
}

/// This process's edges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Dist_graph_neighbors(
    comm: MPI_Comm, maxindegree: c_int, sources: *mut c_int, sourceweights: *mut c_int, maxoutdegree: c_int,
    destinations: *mut c_int, destweights: *mut c_int,
) -> c_int {
    call!(Dist_graph_neighbors(
        comm, maxindegree, sources, sourceweights, maxoutdegree, destinations, destweights
    ) on comm => {
        with_distributed(comm, |graph| {
            put_edges("sources", &graph.sources, length!(maxindegree)?, sources, sourceweights)?;
            put_edges("destinations", &graph.destinations, length!(maxoutdegree)?, destinations, destweights)
        })
    })
}
