//! Receives in every form (MPI 5.0, §3.2, §3.7, §3.9).

use super::persistent_buffer::lease_buffer;
use super::{TransferArgs, check_pattern, get_comm, pack_args, store_completion, store_status, vci_path};
use crate::api::buffer::try_contiguous_length;
use crate::api::prelude::*;
use crate::comm::{COMMS, Comm};
use crate::datatype::RecvBuffer;
use crate::diagnostics::messages::{self, TrackedOperation};
use crate::p2p::{self, ANY, Envelope};
use crate::progress::{self, RequestOwner, Status, request};

/// A receive with validated arguments.
pub struct RecvOp {
    /// Keeps the context alive for a persistent receive. Dropping the last reference discards its unexpected messages.
    _comm: Rc<Comm>,
    from: Option<Envelope>,
    buffer: RecvBuffer,
    owner: RequestOwner,
    tracked: Option<Rc<TrackedOperation>>,
}

impl RecvOp {
    #[inline(always)]
    pub unsafe fn new(arguments: TransferArgs) -> Result<Self> {
        let comm = get_comm(arguments.comm)?;
        let buffer: RecvBuffer = arguments.check_buffer()?;
        let from = check_pattern(comm.get_view(), arguments.rank, arguments.tag)?;
        let tracked = arguments.track_operation(&comm, &buffer, false);
        Ok(Self { _comm: comm, from, buffer, owner: RequestOwner::Comm(arguments.comm), tracked })
    }

    #[inline]
    pub fn start(&self) -> MPI_Request {
        match self.from {
            Some(from) => {
                let request = p2p::receive(from, self.buffer.clone(), self.owner);
                self.tracked.iter().for_each(|operation| operation.after_post(request, from));
                request
            }
            None => request::create_completed(Ok(Status::PROC_NULL), self.owner),
        }
    }

    /// Starts a receive that the call does not wait for.
    #[inline]
    fn start_nonblocking(&self) -> MPI_Request {
        let request = self.start();
        progress::announce_transfer(self.buffer.len());
        request
    }
}

#[inline(always)]
unsafe fn try_irecv_fast(arguments: TransferArgs, request: *mut MPI_Request) -> bool {
    let TransferArgs { buf, count, datatype, rank, tag, comm: handle } = arguments;
    let Some(len) = try_contiguous_length(buf, count, datatype) else { return false };
    let Some(comm) = COMMS.get_unguarded(handle) else { return false };
    let is_valid = ((rank as u32 as usize) < comm.remote_group.peers().len() || rank == MPI_ANY_SOURCE)
        && (tag >= 0 || tag == MPI_ANY_TAG)
        && !request.is_null()
        && !progress::needs_announcement(len);
    let pattern = Envelope { context: comm.context, source: rank.max(ANY), tag: tag.max(ANY) };
    is_valid && p2p::try_post_receive(pattern, buf as *mut u8, len, RequestOwner::Comm(handle), request)
}

#[inline(never)]
unsafe fn start_receive(arguments: TransferArgs) -> Result<MPI_Request> {
    Ok(RecvOp::new(arguments)?.start())
}

#[inline(always)]
unsafe fn try_recv_arrived(arguments: TransferArgs, status: *mut MPI_Status) -> bool {
    let Some((peer, envelope, capacity)) = arguments.resolve_contiguous(false) else { return false };
    let received = p2p::try_recv_arrived(peer, envelope, arguments.buf as *mut u8, capacity);
    received.inspect(|&received| store_status(received, status)).is_some()
}

/// This fast path can poll and release the library lock, so it runs inside `call!` and not before it.
#[inline(always)]
pub unsafe fn receive(arguments: TransferArgs, status: *mut MPI_Status) -> Result {
    if !messages::is_tracking()
        && let Some((peer, envelope, capacity)) = arguments.resolve_contiguous(false)
        && let Some(received) = p2p::try_recv_fast(peer, envelope, arguments.buf as *mut u8, capacity)
    {
        store_status(received, status);
        return Ok(());
    }
    receive_with_request(arguments, status)
}

#[inline(never)]
unsafe fn receive_with_request(arguments: TransferArgs, status: *mut MPI_Status) -> Result {
    let mut request = MPI_REQUEST_NULL;
    if messages::is_tracking() || !try_irecv_fast(arguments, &mut request) {
        request = start_receive(arguments)?;
    }
    spin_on_sole_receive(request);
    store_completion(request::wait(&mut request)?, status)
}

#[inline(never)]
pub fn spin_on_sole_receive(request: MPI_Request) {
    p2p::spin_on_sole_receive(request, |owner, source| {
        let RequestOwner::Comm(comm) = owner else { return None };
        COMMS.peek(comm, |comm| comm.remote_group.peers().get(source as usize).copied())?
    });
}

#[inline(never)]
unsafe fn irecv(arguments: TransferArgs, request: *mut MPI_Request) -> Result {
    put!(request, RecvOp::new(arguments)?.start_nonblocking())
}

unsafe fn recv_init(arguments: TransferArgs, request: *mut MPI_Request) -> Result {
    let receive = RecvOp::new(arguments)?;
    let (buffer, owner) = (receive.buffer.clone(), RequestOwner::Comm(arguments.comm));
    put!(request, lease_buffer(request::create_persistent(move || Ok(receive.start_nonblocking()), owner), &buffer))
}

export_count_variants! {
    /// Receives a message.
    fn [Recv, Recv_c](
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, source: c_int, tag: c_int, comm: MPI_Comm,
        status: *mut MPI_Status,
    ) on comm,
        fast_path try_recv_arrived(pack_args(buf, count, datatype, source, tag, comm), status),
        vci_path vci_path::try_recv(pack_args(buf, count, datatype, source, tag, comm), status)
        => receive(pack_args(buf, count, datatype, source, tag, comm), status);

    /// Starts a receive.
    fn [Irecv, Irecv_c](
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, source: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm,
        fast_path try_irecv_fast(pack_args(buf, count, datatype, source, tag, comm), request),
        vci_path vci_path::try_irecv(pack_args(buf, count, datatype, source, tag, comm), request)
        => irecv(pack_args(buf, count, datatype, source, tag, comm), request);

    /// Creates a persistent receive.
    fn [Recv_init, Recv_init_c](
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, source: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm => recv_init(pack_args(buf, count, datatype, source, tag, comm), request);
}
