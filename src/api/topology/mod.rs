//! Process topologies (MPI 5.0, chapter 8). Ranks are never reordered.

mod cartesian;
mod graph;

use super::comm::get_intracomm;
use super::prelude::*;
use crate::comm::COMMS;
use crate::comm::topology::Shape;

/// Copies at most `capacity` of `values` to the output array `name`.
unsafe fn fill_array(
    name: &str, array: *mut c_int, capacity: usize, values: impl IntoIterator<Item = c_int>,
) -> Result {
    let values: Vec<_> = values.into_iter().take(capacity).collect();
    slice_mut(array, values.len(), name).map(|array| array.copy_from_slice(&values))
}

/// Returns this process's rank in a topology of the first `size` ranks, or `MPI_UNDEFINED`.
fn get_mapped_rank(comm: MPI_Comm, size: impl FnOnce(usize) -> Result<usize>) -> Result<c_int> {
    let comm = get_intracomm(comm)?;
    Ok(if (comm.rank as usize) < size(comm.size())? { comm.rank } else { MPI_UNDEFINED })
}

/// The kind of a communicator's topology, or `MPI_UNDEFINED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Topo_test(comm: MPI_Comm, status: *mut c_int) -> c_int {
    call!(Topo_test(comm, status) on comm => {
        put!(status, COMMS.get(comm)?.get_topology().map_or(MPI_UNDEFINED, |topology| match topology.shape {
            Shape::Cartesian(_) => MPI_CART,
            Shape::Graph(_) => MPI_GRAPH,
            Shape::Distributed(_) => MPI_DIST_GRAPH,
        }))
    })
}
