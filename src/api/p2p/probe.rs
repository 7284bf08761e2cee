//! Probes and matched receives (MPI 5.0, §3.8).

use super::status::set_errhandler_target;
use super::{check_pattern, get_comm, store_completion, store_status, vci_path};
use crate::api::buffer::check_buffer;
use crate::api::prelude::*;
use crate::comm::{COMMS, Comm};
use crate::diagnostics::messages;
use crate::object::Table;
use crate::p2p::{self, Envelope, Message};
use crate::progress::{self, RequestOwner, Status, WaitTarget, request};

/// A message that a matched probe has removed from the unexpected queue.
struct MatchedMessage {
    envelope: Envelope,
    message: Message,
    comm: MPI_Comm,
    /// Keeps the error handler of `comm` after `MPI_Comm_free`.
    _comm_reference: Rc<Comm>,
}

static MESSAGES: Table<MPI_Message, MatchedMessage> = Table::new();

/// Tests `find` and stores the result in `flag`, or waits for `find` if there is no `flag`.
unsafe fn poll_or_wait<T>(
    flag: Option<*mut c_int>, from: Option<Envelope>, find: impl FnMut() -> Option<T>,
) -> Result<Option<T>> {
    let get_target = || from.map_or(WaitTarget::Unspecified, Envelope::to_wait_target);
    let Some(flag) = flag else { return Ok(Some(progress::wait_with_target(get_target, find))) };
    put!(flag, 0)?;
    Ok(progress::test_with_target(get_target, find).inspect(|_| flag.write(1)))
}

unsafe fn probe(
    source: c_int, tag: c_int, comm: MPI_Comm, flag: Option<*mut c_int>, status: *mut MPI_Status,
) -> Result {
    let from = check_pattern(get_comm(comm)?.get_view(), source, tag)?;
    let found = poll_or_wait(flag, from, || from.map_or(Some(Status::PROC_NULL), p2p::probe))?;
    found.inspect(|&found| store_status(found, status));
    if messages::is_tracking()
        && let (Some(from), Ok(comm)) = (from, COMMS.get(comm))
    {
        messages::after_probe(&comm, from, found.map(|Status { source, tag, .. }| Envelope { source, tag, ..from }));
    }
    Ok(())
}

unsafe fn mprobe(
    source: c_int, tag: c_int, comm: MPI_Comm, flag: Option<*mut c_int>, message: *mut MPI_Message,
    status: *mut MPI_Status,
) -> Result {
    let comm_reference = COMMS.get(comm)?;
    let from = check_pattern(comm_reference.get_view(), source, tag)?;
    let find_message = || {
        let found = poll_or_wait(flag, from, || from.map_or(Some(None), |from| p2p::mprobe(from).map(Some)))?;
        if let Some(from) = from.filter(|_| messages::is_tracking()) {
            messages::after_probe(&comm_reference, from, found.iter().flatten().next().map(|&(envelope, _)| envelope));
        }
        Result::Ok(found)
    };
    put!(
        message,
        match find_message()? {
            None => MPI_MESSAGE_NULL,
            Some(None) => {
                store_status(Status::PROC_NULL, status);
                MPI_MESSAGE_NO_PROC
            }
            Some(Some((envelope, message))) => {
                if messages::is_tracking() {
                    messages::after_mprobe(envelope);
                }
                store_status(envelope.to_status(message.len), status);
                MESSAGES.insert(Rc::new(MatchedMessage { envelope, message, comm, _comm_reference: comm_reference }))?
            }
        }
    )
}

unsafe fn start_mrecv(
    buf: *mut c_void, count: impl Into<i64>, datatype: MPI_Datatype, message: *mut MPI_Message,
) -> Result<MPI_Request> {
    let recv_buffer = check_buffer(buf, count.into(), datatype, ["buf", "count"]).map_err(|error| {
        let comm = message.as_ref().and_then(|&message| MESSAGES.peek(message, |matched| matched.comm));
        set_errhandler_target(comm.map_or(RequestOwner::None, RequestOwner::Comm), error)
    })?;
    let request = if get!(message)? == MPI_MESSAGE_NO_PROC {
        request::create_completed(Ok(Status::PROC_NULL), RequestOwner::None)
    } else {
        let matched = Rc::into_inner(MESSAGES.remove(*message)?).expect("only the table refers to a message");
        p2p::receive_matched(matched.envelope, matched.message, recv_buffer, RequestOwner::Comm(matched.comm))
    };
    message.write(MPI_MESSAGE_NULL);
    Ok(request)
}

/// Waits for a message, without receiving it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Probe(source: c_int, tag: c_int, comm: MPI_Comm, status: *mut MPI_Status) -> c_int {
    call!(Probe(source, tag, comm, status) on comm,
        vci_path vci_path::try_probe(source, tag, comm, None, status)
        => probe(source, tag, comm, None, status))
}

/// Tests for a message, without receiving it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Iprobe(
    source: c_int, tag: c_int, comm: MPI_Comm, flag: *mut c_int, status: *mut MPI_Status,
) -> c_int {
    call!(Iprobe(source, tag, comm, flag, status) on comm,
        vci_path vci_path::try_probe(source, tag, comm, Some(flag), status)
        => probe(source, tag, comm, Some(flag), status))
}

/// Waits for a message, and reserves it for `MPI_Mrecv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Mprobe(
    source: c_int, tag: c_int, comm: MPI_Comm, message: *mut MPI_Message, status: *mut MPI_Status,
) -> c_int {
    call!(Mprobe(source, tag, comm, message, status) on comm => mprobe(source, tag, comm, None, message, status))
}

/// Tests for a message, and reserves it for `MPI_Mrecv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Improbe(
    source: c_int, tag: c_int, comm: MPI_Comm, flag: *mut c_int, message: *mut MPI_Message, status: *mut MPI_Status,
) -> c_int {
    call!(Improbe(source, tag, comm, flag, message, status) on comm => mprobe(source, tag, comm, Some(flag), message, status))
}

export_count_variants! {
    /// Receives a matched message.
    fn [Mrecv, Mrecv_c](
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, message: *mut MPI_Message, status: *mut MPI_Status,
    ) => store_completion(request::wait(&mut start_mrecv(buf, count, datatype, message)?)?, status);

    /// Starts to receive a matched message.
    fn [Imrecv, Imrecv_c](
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, message: *mut MPI_Message, request: *mut MPI_Request,
    ) => put!(request, start_mrecv(buf, count, datatype, message).inspect(|_| progress::announce_pending_work())?);
}
