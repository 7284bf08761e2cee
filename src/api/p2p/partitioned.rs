//! Partitioned communication (MPI 5.0, chapter 4).

use super::request::with_request_errhandler;
use super::{TransferArgs, check_destination, check_pattern, pack_args};
use crate::api::prelude::*;
use crate::comm::COMMS;
use crate::datatype::Buffer;
use crate::object::Info;
use crate::p2p::partitioned::{PartitionedRecv, PartitionedSend};
use crate::progress::request::{self, PersistentOp};
use crate::progress::{self, RequestOwner};

/// Returns one buffer that spans all partitions, and their number. `arguments.count` is the count of one partition.
unsafe fn resolve_partitions<const IS_WRITABLE: bool>(
    arguments: TransferArgs, partitions: c_int, info: MPI_Info,
) -> Result<(Buffer<IS_WRITABLE>, usize)> {
    Info::from_handle(info)?;
    ensure!(partitions >= 0, MPI_ERR_ARG, "partitions is {partitions}, but must not be negative");
    check_count(arguments.count, "count")?;
    Ok((
        TransferArgs { count: arguments.count.saturating_mul(partitions.into()), ..arguments }.check_buffer()?,
        partitions as usize,
    ))
}

unsafe fn psend_init(arguments: TransferArgs, partitions: c_int, info: MPI_Info, request: *mut MPI_Request) -> Result {
    let comm = COMMS.get(arguments.comm)?;
    let (data, partitions) = resolve_partitions(arguments, partitions, info)?;
    let to = check_destination(comm.get_view(), arguments.rank, arguments.tag)?;
    let pair_id = comm.partitioned_send_count.replace(comm.partitioned_send_count.get() + 1);
    put!(
        request,
        request::create_persistent(
            PartitionedSend::new(pair_id, to, data, partitions),
            RequestOwner::Comm(arguments.comm)
        )
    )
}

unsafe fn precv_init(arguments: TransferArgs, partitions: c_int, info: MPI_Info, request: *mut MPI_Request) -> Result {
    let comm = COMMS.get(arguments.comm)?;
    let (recv_buffer, partitions) = resolve_partitions(arguments, partitions, info)?;
    ensure!(arguments.rank != MPI_ANY_SOURCE, MPI_ERR_RANK, "source is MPI_ANY_SOURCE, but must be one rank");
    ensure!(arguments.tag != MPI_ANY_TAG, MPI_ERR_TAG, "tag is MPI_ANY_TAG, but must be one tag");
    let from = check_pattern(comm.get_view(), arguments.rank, arguments.tag)?;
    put!(
        request,
        request::create_persistent(
            PartitionedRecv::new(from, recv_buffer, partitions),
            RequestOwner::Comm(arguments.comm)
        )
    )
}

/// Returns the operation of `request` if it is active. `constructor` names the function that creates a `T`.
fn get_active_op<T: PersistentOp>(request: MPI_Request, constructor: &str) -> Result<Option<Rc<T>>> {
    let create_error = || error!(MPI_ERR_REQUEST, "request {request:?} does not come from {constructor}");
    let (operation, is_active) = request::get_persistent_op(request)?.ok_or_else(create_error)?;
    Ok(is_active.then_some(operation))
}

fn mark_ready(request: MPI_Request, partitions: impl IntoIterator<Item = c_int>) -> Result {
    with_request_errhandler(request, |request| {
        let create_error = || error!(MPI_ERR_REQUEST, "request {request:?} has not been started");
        let sender = get_active_op::<PartitionedSend>(request, "MPI_Psend_init")?.ok_or_else(create_error)?;
        partitions.into_iter().try_for_each(|partition| sender.mark_ready(partition.into()))
    })
}

fn has_arrived(request: MPI_Request, partition: c_int) -> Result<bool> {
    let receiver =
        if request == MPI_REQUEST_NULL { None } else { get_active_op::<PartitionedRecv>(request, "MPI_Precv_init")? };
    let Some(receiver) = receiver else { return Ok(true) };
    progress::test_with_target(
        || progress::WaitTarget::Requests(vec![request]),
        || Some(receiver.has_arrived(partition.into())).filter(|arrived| !matches!(arrived, Ok(false))),
    )
    .unwrap_or(Ok(false))
}

/// Marks a partition as ready to send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Pready(partition: c_int, request: MPI_Request) -> c_int {
    call!(Pready(partition, request) => mark_ready(request, [partition]))
}

/// Marks a range of partitions, both ends included, as ready to send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Pready_range(partition_low: c_int, partition_high: c_int, request: MPI_Request) -> c_int {
    call!(Pready_range(partition_low, partition_high, request) => mark_ready(request, partition_low..=partition_high))
}

/// Marks the listed partitions as ready to send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Pready_list(
    length: c_int, array_of_partitions: *const c_int, request: MPI_Request,
) -> c_int {
    call!(Pready_list(length, array_of_partitions, request) => mark_ready(request, array!(array_of_partitions, count!(length)?)?.iter().copied()))
}

/// Whether a partition has arrived.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Parrived(request: MPI_Request, partition: c_int, flag: *mut c_int) -> c_int {
    call!(Parrived(request, partition, flag) => put!(flag, with_request_errhandler(request, |request| has_arrived(request, partition))?.into()))
}

export_count_variants! {
    /// Creates a partitioned send.
    fn [Psend_init, Psend_init_c](
        buf: *const c_void, partitions: c_int, count: MPI_Count, datatype: MPI_Datatype, dest: c_int, tag: c_int,
        comm: MPI_Comm, info: MPI_Info, request: *mut MPI_Request,
    ) on comm => psend_init(pack_args(buf, count, datatype, dest, tag, comm), partitions, info, request);

    /// Creates a partitioned receive.
    fn [Precv_init, Precv_init_c](
        buf: *mut c_void, partitions: c_int, count: MPI_Count, datatype: MPI_Datatype, source: c_int, tag: c_int,
        comm: MPI_Comm, info: MPI_Info, request: *mut MPI_Request,
    ) on comm => precv_init(pack_args(buf, count, datatype, source, tag, comm), partitions, info, request);
}
