//! Barrier and broadcast (MPI 5.0, §6.3, §6.4).

use super::Form::{self, Blocking, Nonblocking, Persistent};
use super::arguments::RecvArgs;
use super::dispatch_collective;
use crate::api::buffer::check_buffer;
use crate::api::prelude::*;
use crate::coll::inter::Root;
use crate::coll::{self, ContiguousArgs, ContiguousBlocks, Kind, Operation, inter};
use crate::datatype::RecvBuffer;

#[inline(always)]
unsafe fn barrier(comm: MPI_Comm, form: Form) -> Result {
    dispatch_collective(
        comm,
        form,
        Kind::Barrier.into(),
        #[inline(always)]
        |_, _| Some(ContiguousArgs::from_block(ContiguousBlocks::EMPTY)),
        |call| match call.comm.is_inter() {
            true => call.launch_inter(async |context| inter::barrier(context).await),
            false => call.launch(async |context| coll::barrier(context).await),
        },
    )
}

#[inline(always)]
unsafe fn bcast(
    address: *mut c_void, count: i64, datatype: MPI_Datatype, root: c_int, comm: MPI_Comm, form: Form,
) -> Result {
    dispatch_collective(
        comm,
        form,
        Operation { kind: Kind::Bcast, root: root as u32 },
        #[inline(always)]
        move |_, _| RecvArgs::new(address, count, datatype).to_contiguous_block().map(ContiguousArgs::from_block),
        move |call| {
            let get_buffer = || check_buffer(address, count, datatype, ["buffer", "count"]);
            if call.comm.is_inter() {
                let root = call.check_inter_root(root)?;
                let buffer = if root == Root::OtherLocalRank { RecvBuffer::EMPTY } else { get_buffer()? };
                return call.launch_inter(async move |context| inter::bcast(context, &buffer, root).await);
            }
            let (root, buffer) = (call.check_root(root)?, get_buffer()?);
            call.launch(async move |context| coll::bcast(context, &buffer, root).await)
        },
    )
}

/// Returns after every rank has called it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Barrier(comm: MPI_Comm) -> c_int {
    call!(Barrier(comm) on comm => barrier(comm, Blocking))
}

/// Starts `MPI_Barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Ibarrier(comm: MPI_Comm, request: *mut MPI_Request) -> c_int {
    call!(Ibarrier(comm, request) on comm => barrier(comm, Nonblocking(request)))
}

/// Creates a persistent `MPI_Barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Barrier_init(comm: MPI_Comm, info: MPI_Info, request: *mut MPI_Request) -> c_int {
    call!(Barrier_init(comm, info, request) on comm => barrier(comm, Persistent(info, request)))
}

export_collectives! {
    /// Copies the root's buffer to every rank.
    fn [Bcast, Bcast_c], [Ibcast, Ibcast_c], [Bcast_init, Bcast_init_c](
        buffer: *mut c_void, count: Count, datatype: MPI_Datatype, root: c_int, comm: MPI_Comm,
    ) on comm, form => bcast(buffer, count as _, datatype, root, comm, form);
}
