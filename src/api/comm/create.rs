//! Communicator constructors and destructors (MPI 5.0, §7.4.2 and §7.4.3).

use super::{check_tag, create_handle, free_handle, get_intracomm, put_new_comm};
use crate::api::prelude::*;
use crate::api::raise::{ErrhandlerTarget, read_handle};
use crate::comm::{COMMS, Comm, ProcessSet, RESOURCE_TYPE, SplitType};
use crate::object::{Errhandler, Group, Info};
use crate::os::cpu_topology::Resource;
use crate::progress::{RequestFuture, RequestOwner};

/// `synchronize` runs before the attribute callbacks, which may fail on only some ranks.
unsafe fn duplicate(
    comm: MPI_Comm, info: MPI_Info, newcomm: *mut MPI_Comm, synchronize: impl FnOnce(&Comm) -> Result,
) -> Result {
    let original = COMMS.get(comm)?;
    put!(newcomm, MPI_COMM_NULL)?;
    let (hints, copy) = (Info::from_handle(info)?, original.duplicate());
    synchronize(&original)?;
    copy.apply_hints(&hints);
    let handle = create_handle(copy)?;
    original
        .attributes
        .copy_to(comm, &COMMS.get(handle)?.attributes, handle)
        .inspect_err(|_| drop(free_handle(handle, |_| Ok(()))))?;
    put!(newcomm, handle)
}

/// Creates the duplicate immediately. The request is a nonblocking barrier.
unsafe fn start_duplicate(comm: MPI_Comm, info: MPI_Info, newcomm: *mut MPI_Comm, request: *mut MPI_Request) -> Result {
    put!(request, MPI_REQUEST_NULL)?;
    let start = |original: &Comm| put!(request, original.start_constructor_barrier(RequestOwner::Comm(comm)));
    duplicate(comm, info, newcomm, start).inspect_err(|_| drop(RequestFuture(request.replace(MPI_REQUEST_NULL))))
}

fn parse_split_type(comm: &Comm, split_type: c_int, info: &Info) -> Result<SplitType> {
    let resource = || info.get(RESOURCE_TYPE).and_then(Resource::from_name).map(SplitType::Resource);
    let set = || comm.session().and(ProcessSet::from_name(info.get("mpi_pset_name")?).ok()).map(SplitType::ProcessSet);
    let criterion = match split_type {
        MPI_UNDEFINED => None,
        MPI_COMM_TYPE_SHARED => Some(SplitType::Resource(Resource::Machine)),
        MPI_COMM_TYPE_HW_UNGUIDED => Some(SplitType::Unguided),
        MPI_COMM_TYPE_HW_GUIDED => resource(),
        MPI_COMM_TYPE_RESOURCE_GUIDED => resource().or_else(set),
        #[cfg(feature = "openmpi-abi")]
        OMPI_COMM_TYPE_HWTHREAD..=OMPI_COMM_TYPE_CLUSTER => Some(match split_type {
            OMPI_COMM_TYPE_HWTHREAD => SplitType::Resource(Resource::Thread),
            OMPI_COMM_TYPE_CORE => SplitType::Resource(Resource::Core),
            OMPI_COMM_TYPE_L1CACHE => SplitType::Resource(Resource::Cache(1)),
            OMPI_COMM_TYPE_L2CACHE => SplitType::Resource(Resource::Cache(2)),
            OMPI_COMM_TYPE_L3CACHE => SplitType::Resource(Resource::Cache(3)),
            OMPI_COMM_TYPE_SOCKET => SplitType::Resource(Resource::Package),
            OMPI_COMM_TYPE_NUMA => SplitType::Resource(Resource::NumaNode),
            OMPI_COMM_TYPE_BOARD | OMPI_COMM_TYPE_HOST => SplitType::Resource(Resource::Machine),
            _ => SplitType::ProcessSet(ProcessSet::World),
        }),
        _ => {
            return Err(error!(
                MPI_ERR_ARG,
                "split_type is {split_type}, but must be an MPI_COMM_TYPE constant or MPI_UNDEFINED"
            ));
        }
    };
    Ok(criterion.unwrap_or(SplitType::Undefined))
}

/// The common body of the constructors that take a `stringtag` and no parent communicator.
pub(super) unsafe fn put_comm_from_tag(
    stringtag: *const c_char, info: MPI_Info, errhandler: MPI_Errhandler, newcomm: *mut MPI_Comm,
    create: impl FnOnce(&[u8]) -> Result<Option<Comm>>,
) -> Result {
    put_new_comm(newcomm, || {
        let (tag, max_len) = (bytes!(stringtag)?, MPI_MAX_STRINGTAG_LEN as usize);
        ensure!(tag.len() <= max_len, MPI_ERR_ARG, "stringtag has {} characters, but may have {max_len}", tag.len());
        let (hints, handler) = (Info::from_handle(info)?, Errhandler::from_handle_or_default::<MPI_Comm>(errhandler)?);
        Ok(create(tag)?.inspect(|comm| {
            comm.apply_hints(&hints);
            comm.errhandler.set(handler);
        }))
    })
}

/// Duplicates a communicator with its topology, and runs the attribute copy callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_dup(comm: MPI_Comm, newcomm: *mut MPI_Comm) -> c_int {
    call!(Comm_dup(comm, newcomm) on comm => duplicate(comm, MPI_INFO_NULL, newcomm, Comm::synchronize_constructor))
}

/// `MPI_Comm_dup` with hints for the copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_dup_with_info(comm: MPI_Comm, info: MPI_Info, newcomm: *mut MPI_Comm) -> c_int {
    call!(Comm_dup_with_info(comm, info, newcomm) on comm =>
        duplicate(comm, info, newcomm, Comm::synchronize_constructor))
}

/// Starts `MPI_Comm_dup`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_idup(comm: MPI_Comm, newcomm: *mut MPI_Comm, request: *mut MPI_Request) -> c_int {
    call!(Comm_idup(comm, newcomm, request) on comm => start_duplicate(comm, MPI_INFO_NULL, newcomm, request))
}

/// Starts `MPI_Comm_dup_with_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_idup_with_info(
    comm: MPI_Comm, info: MPI_Info, newcomm: *mut MPI_Comm, request: *mut MPI_Request,
) -> c_int {
    call!(Comm_idup_with_info(comm, info, newcomm, request) on comm => start_duplicate(comm, info, newcomm, request))
}

/// Creates a communicator for a subgroup. Collective over `comm`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_create(comm: MPI_Comm, group: MPI_Group, newcomm: *mut MPI_Comm) -> c_int {
    call!(Comm_create(comm, group, newcomm) on comm =>
        put_new_comm(newcomm, || COMMS.get(comm)?.create(Group::from_handle(group)?)))
}

/// Creates a communicator for a subgroup. Collective over `group`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_create_group(
    comm: MPI_Comm, group: MPI_Group, tag: c_int, newcomm: *mut MPI_Comm,
) -> c_int {
    call!(Comm_create_group(comm, group, tag, newcomm) on comm =>
        put_new_comm(newcomm, || get_intracomm(comm)?.create_group(Group::from_handle(group)?, check_tag(tag)?)))
}

/// Creates a communicator from a group, without a parent communicator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_create_from_group(
    group: MPI_Group, stringtag: *const c_char, info: MPI_Info, errhandler: MPI_Errhandler, newcomm: *mut MPI_Comm,
) -> c_int {
    call!(Comm_create_from_group(group, stringtag, info, errhandler, newcomm) on ErrhandlerTarget::NewComm(errhandler) => {
        let create = |tag: &[u8]| Comm::from_group(Group::from_handle(group)?, tag);
        put_comm_from_tag(stringtag, info, errhandler, newcomm, create)
    })
}

/// Splits a communicator by `color`, and orders ranks by `key`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_split(comm: MPI_Comm, color: c_int, key: c_int, newcomm: *mut MPI_Comm) -> c_int {
    call!(Comm_split(comm, color, key, newcomm) on comm => {
        let is_valid = color >= 0 || color == MPI_UNDEFINED;
        ensure!(is_valid, MPI_ERR_ARG, "color is {color}, but must be MPI_UNDEFINED or not negative");
        put_new_comm(newcomm, || COMMS.get(comm)?.split(color.try_into().ok(), key))
    })
}

/// Splits a communicator by shared hardware resource or process set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_split_type(
    comm: MPI_Comm, split_type: c_int, key: c_int, info: MPI_Info, newcomm: *mut MPI_Comm,
) -> c_int {
    call!(Comm_split_type(comm, split_type, key, info, newcomm) on comm => {
        let (parent, hints) = (COMMS.get(comm)?, Info::from_handle(info)?);
        let criterion = parse_split_type(&parent, split_type, &hints)?;
        put_new_comm(newcomm, || Ok(parent.split_by_type(criterion, key)?.inspect(|child| child.apply_hints(&hints))))?;
        // Programs read the selected resource type from the `info` argument as well as from the new communicator.
        if let (SplitType::Unguided, Ok(child), Ok(info)) = (criterion, COMMS.get(*newcomm), Info::get_object(info)) {
            info.borrow_mut().extend(child.get_hints().get(RESOURCE_TYPE).map(|name| (RESOURCE_TYPE, name)));
        }
        Ok(())
    })
}

/// Frees a communicator. Pending operations on it still complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_free(comm: *mut MPI_Comm) -> c_int {
    call!(Comm_free(comm) on read_handle(comm) => free_through!(comm, |comm| free_handle(comm, |_| Ok(())), MPI_COMM_NULL))
}
