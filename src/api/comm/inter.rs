//! Intercommunicators (MPI 5.0, §7.6).

use super::create::put_comm_from_tag;
use super::{check_rank, check_tag, get_intercomm, get_intracomm, put_new_comm};
use crate::api::prelude::*;
use crate::api::raise::ErrhandlerTarget;
use crate::comm::{COMMS, Comm};
use crate::object::Group;

/// Whether a communicator is an intercommunicator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_test_inter(comm: MPI_Comm, flag: *mut c_int) -> c_int {
    call!(Comm_test_inter(comm, flag) on comm => put!(flag, COMMS.get(comm)?.is_inter().into()))
}

/// The size of an intercommunicator's remote group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_remote_size(comm: MPI_Comm, size: *mut c_int) -> c_int {
    call!(Comm_remote_size(comm, size) on comm => put!(size, get_intercomm(comm)?.remote_group.size() as c_int))
}

/// An intercommunicator's remote group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_remote_group(comm: MPI_Comm, group: *mut MPI_Group) -> c_int {
    call!(Comm_remote_group(comm, group) on comm =>
        put!(group, get_intercomm(comm)?.remote_group.clone().into_handle()?))
}

/// Creates an intercommunicator from two disjoint communicators whose leaders are in `peer_comm`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Intercomm_create(
    local_comm: MPI_Comm, local_leader: c_int, peer_comm: MPI_Comm, remote_leader: c_int, tag: c_int,
    newintercomm: *mut MPI_Comm,
) -> c_int {
    call!(Intercomm_create(local_comm, local_leader, peer_comm, remote_leader, tag, newintercomm) on local_comm => {
        let bridge = || {
            let peers = COMMS.get(peer_comm)?;
            let leader = peers.remote_group.peers()[check_rank("remote_leader", remote_leader, peers.remote_group.size())?];
            Ok((leader, peers.context.derive([u64::from_le_bytes(*b"leaders "), check_tag(tag)? as u64])))
        };
        put_new_comm(newintercomm, || {
            let local = get_intracomm(local_comm)?;
            local.create_intercomm(check_rank("local_leader", local_leader, local.size())?, bridge).map(Some)
        })
    })
}

/// Creates an intercommunicator from two disjoint groups.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Intercomm_create_from_groups(
    local_group: MPI_Group, local_leader: c_int, remote_group: MPI_Group, remote_leader: c_int,
    stringtag: *const c_char, info: MPI_Info, errhandler: MPI_Errhandler, newintercomm: *mut MPI_Comm,
) -> c_int {
    call!(Intercomm_create_from_groups(
        local_group, local_leader, remote_group, remote_leader, stringtag, info, errhandler, newintercomm
    ) on ErrhandlerTarget::NewComm(errhandler) => {
        put_comm_from_tag(stringtag, info, errhandler, newintercomm, |tag| {
            let local = Group::from_handle(local_group)?;
            if local.rank().is_none() || remote_group == MPI_GROUP_EMPTY {
                return Ok(None);
            }
            let leader = check_rank("local_leader", local_leader, local.size())?;
            Comm::from_groups(local, leader, tag, || Group::from_handle(remote_group)?.get_peer(remote_leader)).map(Some)
        })
    })
}

/// Merges the groups of an intercommunicator. The group that passes `high` is ordered last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Intercomm_merge(intercomm: MPI_Comm, high: c_int, newintracomm: *mut MPI_Comm) -> c_int {
    call!(Intercomm_merge(intercomm, high, newintracomm) on intercomm =>
        put_new_comm(newintracomm, || get_intercomm(intercomm)?.merge(high != 0).map(Some)))
}
