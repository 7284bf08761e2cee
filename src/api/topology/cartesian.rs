//! Cartesian topologies (MPI 5.0, §8.5).

use super::{fill_array, get_mapped_rank};
use crate::api::comm::{check_rank, get_intracomm, put_new_comm};
use crate::api::prelude::*;
use crate::comm::topology::{Cartesian, Shape, fill_dims};
use crate::comm::{COMMS, Comm};

fn check_ndims(ndims: c_int) -> Result<usize> {
    usize::try_from(ndims).map_err(|_| error!(MPI_ERR_DIMS, "ndims is {ndims}, but must not be negative"))
}

unsafe fn read_grid(
    ndims: c_int, dims: *const c_int, periods: *const c_int, process_count: usize,
) -> Result<Cartesian> {
    let ndims = check_ndims(ndims)?;
    Cartesian::new(array!(dims, ndims)?, array!(periods, ndims)?, process_count)
}

fn with_grid<T>(comm: MPI_Comm, read: impl FnOnce(&Comm, &Cartesian) -> Result<T>) -> Result<T> {
    let comm = COMMS.get(comm)?;
    match &comm.get_topology()?.shape {
        Shape::Cartesian(grid) => read(&comm, grid),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "the communicator's topology is a graph, but must be Cartesian")),
    }
}

unsafe fn put_coordinates(grid: &Cartesian, rank: usize, maxdims: c_int, coords: *mut c_int) -> Result {
    let ndims = grid.shape().len();
    ensure!(length!(maxdims)? >= ndims, MPI_ERR_ARG, "maxdims is {maxdims}, but the topology has {ndims} dimensions");
    fill_array("coords", coords, ndims, grid.coordinates(rank).map(|coordinate| coordinate as c_int))
}

/// Replaces the zeros in `dims` with a balanced factorization of `nnodes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Dims_create(nnodes: c_int, ndims: c_int, dims: *mut c_int) -> c_int {
    call!(Dims_create(nnodes, ndims, dims) => fill_dims(nnodes, array!(mut dims, check_ndims(ndims)?)?))
}

/// Creates a Cartesian topology of the lowest ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_create(
    comm_old: MPI_Comm, ndims: c_int, dims: *const c_int, periods: *const c_int, reorder: c_int,
    comm_cart: *mut MPI_Comm,
) -> c_int {
    call!(Cart_create(comm_old, ndims, dims, periods, reorder, comm_cart) on comm_old => {
        put_new_comm(comm_cart, || {
            let parent = get_intracomm(comm_old)?;
            let grid = read_grid(ndims, dims, periods, parent.size())?;
            let members = 0..grid.size();
            parent.create_with_topology(Shape::Cartesian(grid), members)
        })
    })
}

/// The rank that `MPI_Cart_create` would assign to this process, or `MPI_UNDEFINED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_map(
    comm: MPI_Comm, ndims: c_int, dims: *const c_int, periods: *const c_int, newrank: *mut c_int,
) -> c_int {
    call!(Cart_map(comm, ndims, dims, periods, newrank) on comm =>
        put!(newrank, get_mapped_rank(comm, |process_count| Ok(read_grid(ndims, dims, periods, process_count)?.size()))?))
}

/// Splits a grid into subgrids of the dimensions in `remain_dims`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_sub(comm: MPI_Comm, remain_dims: *const c_int, newcomm: *mut MPI_Comm) -> c_int {
    call!(Cart_sub(comm, remain_dims, newcomm) on comm => {
        put_new_comm(newcomm, || with_grid(comm, |parent, grid| {
            let (subgrid, members) = grid.create_subgrid(parent.rank as usize, array!(remain_dims, grid.shape().len())?);
            parent.create_with_topology(Shape::Cartesian(subgrid), members)
        }))
    })
}

/// The number of a grid's dimensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cartdim_get(comm: MPI_Comm, ndims: *mut c_int) -> c_int {
    call!(Cartdim_get(comm, ndims) on comm => with_grid(comm, |_, grid| put!(ndims, grid.shape().len() as c_int)))
}

/// A grid's dimensions and periods, and this process's coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_get(
    comm: MPI_Comm, maxdims: c_int, dims: *mut c_int, periods: *mut c_int, coords: *mut c_int,
) -> c_int {
    call!(Cart_get(comm, maxdims, dims, periods, coords) on comm => {
        with_grid(comm, |comm, grid| {
            put_coordinates(grid, comm.rank as usize, maxdims, coords)?;
            fill_array("dims", dims, maxdims as usize, grid.shape().map(|(length, _)| length as c_int))?;
            fill_array("periods", periods, maxdims as usize, grid.shape().map(|(_, periodic)| periodic.into()))
        })
    })
}

/// The rank at `coords`, which wrap in periodic dimensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_rank(comm: MPI_Comm, coords: *const c_int, rank: *mut c_int) -> c_int {
    call!(Cart_rank(comm, coords, rank) on comm =>
        with_grid(comm, |_, grid| put!(rank, grid.get_rank(array!(coords, grid.shape().len())?)? as c_int)))
}

/// The coordinates of a rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_coords(comm: MPI_Comm, rank: c_int, maxdims: c_int, coords: *mut c_int) -> c_int {
    call!(Cart_coords(comm, rank, maxdims, coords) on comm =>
        with_grid(comm, |_, grid| put_coordinates(grid, check_rank("rank", rank, grid.size())?, maxdims, coords)))
}

/// The source and destination of a shift by `disp`, or `MPI_PROC_NULL` beyond a boundary.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cart_shift(
    comm: MPI_Comm, direction: c_int, disp: c_int, rank_source: *mut c_int, rank_dest: *mut c_int,
) -> c_int {
    call!(Cart_shift(comm, direction, disp, rank_source, rank_dest) on comm => {
        let neighbors = with_grid(comm, |comm, grid| grid.shift(comm.rank as usize, direction, disp))?;
        let [source, destination] = neighbors.map(|neighbor| neighbor.map_or(MPI_PROC_NULL, |rank| rank as c_int));
        put!(rank_source, source).and(put!(rank_dest, destination))
    })
}
