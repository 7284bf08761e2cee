//! Gather and allgather (MPI 5.0, §6.5, §6.7).

use super::arguments::Datatypes::Single;
use super::arguments::*;
use super::{Form, dispatch_collective};
use crate::api::prelude::*;
use crate::coll::inter::Root;
use crate::coll::{self, Blocks, ContiguousArgs, Kind, Operation, inter};
use crate::datatype::SendBuffer;

#[inline(always)]
unsafe fn gather<R: BlockArgs<true>>(send: SendArgs, recv: R, root: c_int, comm: MPI_Comm, form: Form) -> Result {
    dispatch_collective(
        comm,
        form,
        Operation { kind: if R::IS_UNIFORM { Kind::Gather } else { Kind::Gatherv }, root: root as u32 },
        #[inline(always)]
        move |rank, size| {
            if rank != root as usize {
                return send.to_contiguous_block().map(ContiguousArgs::from_block);
            }
            let (send, recv) = to_contiguous_pair(send, 1, recv, size)?;
            Some(ContiguousArgs { send, recv, reducer: None })
        },
        move |call| {
            let (rank, size) = (call.rank(), call.get_remote_size());
            if call.comm.is_inter() {
                let root = call.check_inter_root(root)?;
                let send = if let Root::Remote(_) = root { send.to_buffer()? } else { SendBuffer::EMPTY };
                let recv = if root == Root::ThisRank { recv.to_blocks(size)? } else { Blocks::EMPTY };
                return call.launch_inter(async move |context| inter::gather(context, &send, &recv, root).await);
            }
            let root = call.check_root(root)?;
            let (send, recv) = match rank == root {
                true => check_block_and_blocks(send, recv, rank, size)?,
                false => (Some(send.to_buffer()?), Blocks::EMPTY),
            };
            call.launch(async move |context| match R::IS_UNIFORM {
                true => coll::gather(context, send.as_ref(), &recv, root).await,
                false => coll::gatherv(context, send.as_ref(), &recv, root).await,
            })
        },
    )
}

#[inline(always)]
unsafe fn allgather<R: BlockArgs<true>>(send: SendArgs, recv: R, comm: MPI_Comm, form: Form) -> Result {
    dispatch_collective(
        comm,
        form,
        Operation::from(if R::IS_UNIFORM { Kind::Allgather } else { Kind::Allgatherv }),
        #[inline(always)]
        move |_, size| {
            let (send, recv) = to_contiguous_pair(send, 1, recv, size)?;
            Some(ContiguousArgs { send, recv, reducer: None })
        },
        move |call| {
            if call.comm.is_inter() {
                let (send, recv) = (send.to_buffer()?, recv.to_blocks(call.get_remote_size())?);
                return call.launch_inter(async move |context| inter::allgather(context, &send, &recv).await);
            }
            let (send, recv) = check_block_and_blocks(send, recv, call.rank(), call.get_remote_size())?;
            call.launch(async move |context| coll::allgather(context, send.as_ref(), &recv).await)
        },
    )
}

export_collectives! {
    /// Gathers a block from every rank to the root.
    fn [Gather, Gather_c], [Igather, Igather_c], [Gather_init, Gather_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: Count,
        recvtype: MPI_Datatype, root: c_int, comm: MPI_Comm,
    ) on comm, form => gather(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvArgs::new(recvbuf, recvcount, recvtype), root, comm, form,
    );

    /// Gathers blocks of different lengths to the root.
    fn [Gatherv, Gatherv_c], [Igatherv, Igatherv_c], [Gatherv_init, Gatherv_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void,
        recvcounts: *const Count, displs: *const Displacement, recvtype: MPI_Datatype, root: c_int, comm: MPI_Comm,
    ) on comm, form => gather(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvVectorArgs::new(recvbuf, recvcounts, displs, Single(recvtype)),
        root, comm, form,
    );

    /// Gathers a block from every rank to every rank.
    fn [Allgather, Allgather_c], [Iallgather, Iallgather_c], [Allgather_init, Allgather_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: Count,
        recvtype: MPI_Datatype, comm: MPI_Comm,
    ) on comm, form => allgather(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvArgs::new(recvbuf, recvcount, recvtype), comm, form,
    );

    /// Gathers blocks of different lengths to every rank.
    fn [Allgatherv, Allgatherv_c], [Iallgatherv, Iallgatherv_c], [Allgatherv_init, Allgatherv_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void,
        recvcounts: *const Count, displs: *const Displacement, recvtype: MPI_Datatype, comm: MPI_Comm,
    ) on comm, form => allgather(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvVectorArgs::new(recvbuf, recvcounts, displs, Single(recvtype)),
        comm, form,
    );
}
