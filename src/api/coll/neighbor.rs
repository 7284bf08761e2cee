//! Neighborhood collectives (MPI 5.0, §8.6 to §8.8).

use super::arguments::Datatypes::{PerRank, Single};
use super::arguments::*;
use super::{Form, dispatch_collective};
use crate::api::prelude::*;
use crate::coll::{self, Blocks, Kind, Neighbors};
use crate::comm::topology::Shape;

/// The arguments of a direction that has no neighbors are ignored.
unsafe fn check_blocks<const IS_WRITABLE: bool>(
    args: impl BlockArgs<IS_WRITABLE>, block_count: usize,
) -> Result<Blocks<IS_WRITABLE>> {
    if block_count == 0 { Ok(Blocks::EMPTY) } else { args.to_blocks(block_count) }
}

/// With `IS_ALLGATHER`, `send` is one block for all destinations.
#[inline(always)]
unsafe fn exchange_with_neighbors<const IS_ALLGATHER: bool>(
    kind: Kind, send: impl BlockArgs<false>, recv: impl BlockArgs<true>, comm: MPI_Comm, form: Form,
) -> Result {
    dispatch_collective(
        comm,
        form,
        kind.into(),
        |_, _| None,
        move |call| {
            let topology = call.comm.get_topology()?;
            let send_count = topology.destinations.len().min(if IS_ALLGATHER { 1 } else { usize::MAX });
            let (send, recv) = (check_blocks(send, send_count)?, check_blocks(recv, topology.sources.len())?);
            call.launch(async move |context| {
                let is_cartesian = matches!(topology.shape, Shape::Cartesian(_));
                let neighbors =
                    Neighbors { sources: &topology.sources, destinations: &topology.destinations, is_cartesian };
                let get_send_block = |edge| send.get(if IS_ALLGATHER { 0 } else { edge });
                coll::neighbor_linear(context, neighbors, get_send_block, |edge| recv.get(edge)).await
            })
        },
    )
}

#[inline(always)]
unsafe fn allgather<R: BlockArgs<true>>(send: SendArgs, recv: R, comm: MPI_Comm, form: Form) -> Result {
    let kind = if R::IS_UNIFORM { Kind::NeighborAllgather } else { Kind::NeighborAllgatherv };
    exchange_with_neighbors::<true>(kind, send, recv, comm, form)
}

#[inline(always)]
unsafe fn alltoall(send: impl BlockArgs<false>, recv: impl BlockArgs<true>, comm: MPI_Comm, form: Form) -> Result {
    let kind = recv.select_kind([Kind::NeighborAlltoall, Kind::NeighborAlltoallv, Kind::NeighborAlltoallw]);
    exchange_with_neighbors::<false>(kind, send, recv, comm, form)
}

export_collectives! {
    /// Sends one block to all neighbors, and receives a block from each.
    fn [Neighbor_allgather, Neighbor_allgather_c],
       [Ineighbor_allgather, Ineighbor_allgather_c],
       [Neighbor_allgather_init, Neighbor_allgather_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: Count,
        recvtype: MPI_Datatype, comm: MPI_Comm,
    ) on comm, form => allgather(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvArgs::new(recvbuf, recvcount, recvtype), comm, form,
    );

    /// Sends one block to all neighbors, and receives blocks of different lengths.
    fn [Neighbor_allgatherv, Neighbor_allgatherv_c],
       [Ineighbor_allgatherv, Ineighbor_allgatherv_c],
       [Neighbor_allgatherv_init, Neighbor_allgatherv_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void,
        recvcounts: *const Count, displs: *const Displacement, recvtype: MPI_Datatype, comm: MPI_Comm,
    ) on comm, form => allgather(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvVectorArgs::new(recvbuf, recvcounts, displs, Single(recvtype)),
        comm, form,
    );

    /// Sends a separate block to each neighbor, and receives a block from each.
    fn [Neighbor_alltoall, Neighbor_alltoall_c],
       [Ineighbor_alltoall, Ineighbor_alltoall_c],
       [Neighbor_alltoall_init, Neighbor_alltoall_init_c](
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: Count,
        recvtype: MPI_Datatype, comm: MPI_Comm,
    ) on comm, form => alltoall(
        SendArgs::new(sendbuf, sendcount, sendtype), RecvArgs::new(recvbuf, recvcount, recvtype), comm, form,
    );

    /// Exchanges blocks of different lengths with the neighbors.
    fn [Neighbor_alltoallv, Neighbor_alltoallv_c],
       [Ineighbor_alltoallv, Ineighbor_alltoallv_c],
       [Neighbor_alltoallv_init, Neighbor_alltoallv_init_c](
        sendbuf: *const c_void, sendcounts: *const Count, sdispls: *const Displacement, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcounts: *const Count, rdispls: *const Displacement, recvtype: MPI_Datatype,
        comm: MPI_Comm,
    ) on comm, form => alltoall(
        SendVectorArgs::new(sendbuf, sendcounts, sdispls, Single(sendtype)),
        RecvVectorArgs::new(recvbuf, recvcounts, rdispls, Single(recvtype)), comm, form,
    );

    /// Exchanges blocks of different datatypes with the neighbors.
    fn [Neighbor_alltoallw, Neighbor_alltoallw_c],
       [Ineighbor_alltoallw, Ineighbor_alltoallw_c],
       [Neighbor_alltoallw_init, Neighbor_alltoallw_init_c](
        sendbuf: *const c_void, sendcounts: *const Count, sdispls: *const MPI_Aint, sendtypes: *const MPI_Datatype,
        recvbuf: *mut c_void, recvcounts: *const Count, rdispls: *const MPI_Aint, recvtypes: *const MPI_Datatype,
        comm: MPI_Comm,
    ) on comm, form => alltoall(
        SendVectorArgs::new(sendbuf, sendcounts, sdispls, PerRank(sendtypes)),
        RecvVectorArgs::new(recvbuf, recvcounts, rdispls, PerRank(recvtypes)), comm, form,
    );
}
