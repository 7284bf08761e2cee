//! Communicators and sessions.

mod attribute;
mod create;
mod errhandler;
mod inquiry;
mod inter;
mod session;

use super::prelude::*;
use crate::comm::{COMMS, Comm, freed};
use crate::mpit::{self, Event};

/// Stores the handle of the result of `create` in `newcomm`, or `MPI_COMM_NULL` for `None` or an error.
#[inline]
pub unsafe fn put_new_comm(newcomm: *mut MPI_Comm, create: impl FnOnce() -> Result<Option<Comm>>) -> Result {
    put!(newcomm, MPI_COMM_NULL)?;
    match create()? {
        Some(comm) => put!(newcomm, create_handle(comm)?),
        None => Ok(()),
    }
}

/// Allocates the handle of a new communicator.
pub fn create_handle(comm: Comm) -> Result<MPI_Comm> {
    let (rank, size) = (comm.rank, comm.size() as c_int);
    let handle = COMMS.insert(Rc::new(comm))?;
    debug!(1, "created communicator {handle:?}, as rank {rank} of {size}");
    mpit::raise_event(Event::CommunicatorCreated, &[handle.bits() as c_int, rank, size]);
    Ok(handle)
}

/// Frees `handle`. Pending operations on the communicator still complete.
/// `synchronize` runs after the attribute callbacks and buffered sends, which may still need the other processes.
pub fn free_handle(handle: MPI_Comm, synchronize: fn(&Comm) -> Result) -> Result {
    let comm = COMMS.get(handle)?;
    ensure!(![MPI_COMM_WORLD, MPI_COMM_SELF].contains(&handle), MPI_ERR_COMM, "comm is predefined and cannot be freed");
    comm.attributes.delete_all(handle)?;
    if let Some(buffer) = comm.send_buffer.get() {
        buffer.detach();
    }
    synchronize(&comm)?;
    mpit::raise_event(Event::CommunicatorFreed, &[handle.bits() as c_int, comm.rank, comm.size() as c_int]);
    debug!(1, "freed communicator {handle:?}");
    drop(comm);
    freed::free_handle(handle)
}

pub fn get_intracomm(handle: MPI_Comm) -> Result<Rc<Comm>> {
    let comm = COMMS.get(handle)?;
    ensure!(!comm.is_inter(), MPI_ERR_COMM, "{handle:?} is an intercommunicator, but must be an intracommunicator");
    Ok(comm)
}

fn get_intercomm(handle: MPI_Comm) -> Result<Rc<Comm>> {
    let comm = COMMS.get(handle)?;
    ensure!(comm.is_inter(), MPI_ERR_COMM, "{handle:?} is an intracommunicator, but must be an intercommunicator");
    Ok(comm)
}

/// Checks that the argument `name` is a rank in `0..size`.
pub fn check_rank(name: &str, rank: c_int, size: usize) -> Result<usize> {
    ensure!((0..size as c_int).contains(&rank), MPI_ERR_RANK, "{name} is {rank}, but there are {size} ranks");
    Ok(rank as usize)
}

fn check_tag(tag: c_int) -> Result<c_int> {
    ensure!(tag >= 0, MPI_ERR_TAG, "tag is {tag}, but must not be negative");
    Ok(tag)
}
