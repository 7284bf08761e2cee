//! Scatter (MPI 5.0, §6.6).

use super::arguments::Datatypes::Single;
use super::arguments::*;
use super::{Form, dispatch_collective};
use crate::api::prelude::*;
use crate::coll::inter::Root;
use crate::coll::{self, Blocks, ContiguousArgs, Kind, Operation, inter};
use crate::datatype::RecvBuffer;

#[inline(always)]
unsafe fn scatter<S: BlockArgs<false>>(send: S, recv: RecvArgs, root: c_int, comm: MPI_Comm, form: Form) -> Result {
    dispatch_collective(
        comm,
        form,
        Operation { kind: if S::IS_UNIFORM { Kind::Scatter } else { Kind::Scatterv }, root: root as u32 },
        #[inline(always)]
        move |rank, size| {
            if rank != root as usize {
                return recv.to_contiguous_block().map(ContiguousArgs::from_block);
            }
            let (recv, send) = to_contiguous_pair(recv, 1, send, size)?;
            Some(ContiguousArgs { send, recv, reducer: None })
        },
        move |call| {
            let (rank, size) = (call.rank(), call.get_remote_size());
            if call.comm.is_inter() {
                let root = call.check_inter_root(root)?;
                let send = if root == Root::ThisRank { send.to_blocks(size)? } else { Blocks::EMPTY };
                let recv = if let Root::Remote(_) = root { recv.to_buffer()? } else { RecvBuffer::EMPTY };
                return call.launch_inter(async move |context| inter::scatter(context, &send, &recv, root).await);
            }
            let root = call.check_root(root)?;
            let (recv, send) = match rank == root {
                true => check_block_and_blocks(recv, send, rank, size)?,
                false => (Some(recv.to_buffer()?), Blocks::EMPTY),
            };
            call.launch(async move |context| match S::IS_UNIFORM {
                true => coll::scatter(context, &send, recv.as_ref(), root).await,
                false => coll::scatterv(context, &send, recv.as_ref(), root).await,
            })
        },
    )
}

export_collectives! {
    /// Sends each rank its block of the root's buffer.
    fn [Scatter, Scatter_c], [Iscatter, Iscatter_c], [Scatter_init, Scatter_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: Count,
        recvtype: MPI_Datatype, root: c_int, comm: MPI_Comm,
    ) on comm, form => scatter(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvArgs::new(recvbuf, recvcount, recvtype), root, comm, form,
    );

    /// Sends each rank its block of the root's buffer, where blocks may differ in length.
    fn [Scatterv, Scatterv_c], [Iscatterv, Iscatterv_c], [Scatterv_init, Scatterv_init_c](
        sendbuf: *const c_void, sendcounts: *const Count, displs: *const Displacement, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcount: Count, recvtype: MPI_Datatype, root: c_int, comm: MPI_Comm,
    ) on comm, form => scatter(
        SendVectorArgs::new(sendbuf, sendcounts, displs, Single(sendtype)), RecvArgs::new(recvbuf, recvcount, recvtype),
        root, comm, form,
    );
}
