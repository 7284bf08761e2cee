//! All-to-all (MPI 5.0, §6.8).

use super::arguments::Datatypes::{PerRank, Single};
use super::arguments::*;
use super::{Form, dispatch_collective};
use crate::api::prelude::*;
use crate::coll::{self, ContiguousArgs, Kind, inter};

#[inline(always)]
unsafe fn alltoall<R: BlockArgs<true>>(send: impl BlockArgs<false>, recv: R, comm: MPI_Comm, form: Form) -> Result {
    dispatch_collective(
        comm,
        form,
        recv.select_kind([Kind::Alltoall, Kind::Alltoallv, Kind::Alltoallw]).into(),
        #[inline(always)]
        move |_, size| {
            let (send, recv) = to_contiguous_pair(send, size, recv, size)?;
            Some(ContiguousArgs { send, recv, reducer: None })
        },
        move |call| {
            let recv = recv.to_blocks(call.get_remote_size())?;
            if call.comm.is_inter() {
                let send = send.to_blocks(call.get_remote_size())?;
                return call.launch_inter(async move |context| inter::alltoall(context, &send, &recv).await);
            }
            let send = if send.is_in_place() { None } else { Some(send.to_blocks(call.get_remote_size())?) };
            if let Some(send) = &send {
                ensure_no_alias(&send.get(call.rank()), &recv.get(call.rank()))?;
            }
            call.launch(async move |context| match R::IS_UNIFORM {
                true => coll::alltoall(context, send.as_ref(), &recv).await,
                false => coll::alltoallv(context, send.as_ref(), &recv).await,
            })
        },
    )
}

export_collectives! {
    /// Sends a block from every rank to every rank.
    fn [Alltoall, Alltoall_c], [Ialltoall, Ialltoall_c], [Alltoall_init, Alltoall_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: Count,
        recvtype: MPI_Datatype, comm: MPI_Comm,
    ) on comm, form => alltoall(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvArgs::new(recvbuf, recvcount, recvtype), comm, form,
    );

    /// Sends blocks of different lengths from every rank to every rank.
    fn [Alltoallv, Alltoallv_c], [Ialltoallv, Ialltoallv_c], [Alltoallv_init, Alltoallv_init_c](
        sendbuf: *const c_void, sendcounts: *const Count, sdispls: *const Displacement, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcounts: *const Count, rdispls: *const Displacement, recvtype: MPI_Datatype,
        comm: MPI_Comm,
    ) on comm, form => alltoall(
        SendVectorArgs::new(sendbuf, sendcounts, sdispls, Single(sendtype)),
        RecvVectorArgs::new(recvbuf, recvcounts, rdispls, Single(recvtype)), comm, form,
    );

    /// Sends blocks of different datatypes from every rank to every rank.
    fn [Alltoallw, Alltoallw_c], [Ialltoallw, Ialltoallw_c], [Alltoallw_init, Alltoallw_init_c](
        sendbuf: *const c_void, sendcounts: *const Count, sdispls: *const Displacement, sendtypes: *const MPI_Datatype,
        recvbuf: *mut c_void, recvcounts: *const Count, rdispls: *const Displacement, recvtypes: *const MPI_Datatype,
        comm: MPI_Comm,
    ) on comm, form => alltoall(
        SendVectorArgs::new(sendbuf, sendcounts, sdispls, PerRank(sendtypes)),
        RecvVectorArgs::new(recvbuf, recvcounts, rdispls, PerRank(recvtypes)), comm, form,
    );
}
