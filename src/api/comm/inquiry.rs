//! A communicator's group, name and hints (MPI 5.0, §7.4.1, §7.4.4 and §7.8).

use crate::api::prelude::*;
use crate::comm::COMMS;
use crate::object::{GroupComparison, Info, invalid_handle_error};

/// This process's rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_rank(comm: MPI_Comm, rank: *mut c_int) -> c_int {
    // Signal handlers call this and `MPI_Comm_size`, possibly while the interrupted call has the table borrowed.
    call!(Comm_rank(comm, rank) on comm =>
        put!(rank, COMMS.get_unguarded(comm).ok_or_else(|| invalid_handle_error(comm))?.rank))
}

/// The size of the local group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_size(comm: MPI_Comm, size: *mut c_int) -> c_int {
    call!(Comm_size(comm, size) on comm =>
        put!(size, COMMS.get_unguarded(comm).ok_or_else(|| invalid_handle_error(comm))?.size() as c_int))
}

/// The local group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_group(comm: MPI_Comm, group: *mut MPI_Group) -> c_int {
    call!(Comm_group(comm, group) on comm => put!(group, COMMS.get(comm)?.group.clone().into_handle()?))
}

/// Compares the contexts and groups of two communicators.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_compare(comm1: MPI_Comm, comm2: MPI_Comm, result: *mut c_int) -> c_int {
    call!(Comm_compare(comm1, comm2, result) on comm1 => {
        let (first, second) = (COMMS.get(comm1)?, COMMS.get(comm2)?);
        put!(result, match first.group.compare(&second.group).max(first.remote_group.compare(&second.remote_group)) {
            _ if comm1 == comm2 => MPI_IDENT,
            GroupComparison::Identical => MPI_CONGRUENT,
            GroupComparison::Similar => MPI_SIMILAR,
            GroupComparison::Unequal => MPI_UNEQUAL,
        })
    })
}

/// Sets a communicator's name, for messages and tools.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_set_name(comm: MPI_Comm, comm_name: *const c_char) -> c_int {
    call!(Comm_set_name(comm, comm_name) on comm => {
        COMMS.get(comm)?.name.set(bytes!(comm_name)?);
        Ok(())
    })
}

/// A communicator's name, which is empty if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_get_name(comm: MPI_Comm, comm_name: *mut c_char, resultlen: *mut c_int) -> c_int {
    call!(Comm_get_name(comm, comm_name, resultlen) on comm => {
        let name = if comm == MPI_COMM_NULL { b"MPI_COMM_NULL"[..].into() } else { COMMS.get(comm)?.name.get() };
        put_text!(comm_name, resultlen, MPI_MAX_OBJECT_NAME, name)
    })
}

/// Updates a communicator's hints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_set_info(comm: MPI_Comm, info: MPI_Info) -> c_int {
    call!(Comm_set_info(comm, info) on comm => {
        COMMS.get(comm)?.apply_hints(&Info::from_handle(info)?);
        Ok(())
    })
}

/// The hints in use for a communicator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_get_info(comm: MPI_Comm, info_used: *mut MPI_Info) -> c_int {
    call!(Comm_get_info(comm, info_used) on comm => put!(info_used, COMMS.get(comm)?.get_hints().into_handle()?))
}
