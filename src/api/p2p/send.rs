//! Sends in every mode and form (MPI 5.0, §3.2, §3.4, §3.7, §3.9). Ready mode is treated as standard mode.

use super::buffered::select_buffer;
use super::persistent_buffer::lease_buffer;
use super::{TransferArgs, check_destination, get_comm, pack_args, vci_path};
use crate::api::prelude::*;
use crate::comm::Comm;
use crate::datatype::SendBuffer;
use crate::diagnostics::messages::{self, TrackedOperation};
use crate::p2p::{self, Destination, Mode};
use crate::progress::request::{self, COMPLETED_REQUEST};
use crate::progress::{self, RequestFuture, RequestOwner};

#[derive(Clone, Copy, PartialEq)]
pub enum SendMode {
    Standard,
    Synchronous,
    Buffered,
}

use SendMode::{Buffered, Standard, Synchronous};

/// A send with validated arguments.
pub struct SendOp {
    comm: Rc<Comm>,
    to: Option<Destination>,
    pub data: SendBuffer,
    mode: SendMode,
    tracked: Option<Rc<TrackedOperation>>,
}

impl SendOp {
    #[inline(always)]
    pub unsafe fn new(arguments: TransferArgs, mode: SendMode) -> Result<Self> {
        let comm = get_comm(arguments.comm)?;
        let (data, to) =
            (arguments.check_buffer()?, check_destination(comm.get_view(), arguments.rank, arguments.tag)?);
        Ok(Self { tracked: arguments.track_operation(&comm, &data, true), data, to, comm, mode })
    }

    #[inline]
    pub fn start(&self) -> Result<MPI_Request> {
        let Some(to) = self.to else { return Ok(COMPLETED_REQUEST) };
        if let Some(operation) = &self.tracked {
            return self.start_tracked(operation, to);
        }
        // Persistent sends, and calls that need the slow path of the library lock, have not tried the fast path yet.
        // SAFETY: a contiguous buffer is readable for its length.
        let try_send = |data: *mut u8| unsafe { p2p::try_send_fast(to, data, self.data.len()) };
        if self.mode == Standard && self.data.as_contiguous().is_some_and(try_send) {
            return Ok(COMPLETED_REQUEST);
        }
        self.start_general(to, Mode::Standard)
    }

    /// Starts a send that the call does not wait for.
    #[inline]
    fn start_nonblocking(&self) -> Result<MPI_Request> {
        let request = self.start()?;
        if request != COMPLETED_REQUEST {
            progress::announce_transfer(self.data.len());
        }
        Ok(request)
    }

    /// `standard_mode` is the protocol for a standard send, which `--check` can make synchronous.
    #[inline(always)]
    fn start_general(&self, to: Destination, standard_mode: Mode) -> Result<MPI_Request> {
        match self.mode {
            Standard => Ok(p2p::send(to, self.data.clone(), standard_mode)),
            Synchronous => Ok(p2p::send(to, self.data.clone(), Mode::Synchronous)),
            Buffered => select_buffer(&self.comm).send(to, &self.data).map(|()| COMPLETED_REQUEST),
        }
    }

    #[cold]
    fn start_tracked(&self, operation: &Rc<TrackedOperation>, to: Destination) -> Result<MPI_Request> {
        let result = self.start_general(to, operation.before_send(to, self.mode == Synchronous));
        let request = result.inspect_err(|_| messages::report_cancelled_send(to))?;
        operation.after_send(request, to, self.mode == Standard);
        Ok(request)
    }
}

/// The caller ensures that messages are not tracked. `call!` does, because it skips fast paths under diagnostics.
#[inline(always)]
pub unsafe fn try_send_fast(arguments: TransferArgs) -> bool {
    let Some((peer, envelope, len)) = arguments.resolve_contiguous(true) else { return false };
    p2p::try_send_fast(Destination { peer, envelope }, arguments.buf.cast(), len)
}

#[inline(always)]
unsafe fn try_isend_fast(arguments: TransferArgs, request: *mut MPI_Request) -> bool {
    !request.is_null() && try_send_fast(arguments) && put!(request, COMPLETED_REQUEST).is_ok()
}

#[inline(never)]
unsafe fn start_send(arguments: TransferArgs, mode: SendMode) -> Result<MPI_Request> {
    SendOp::new(arguments, mode)?.start()
}

#[inline(always)]
unsafe fn send(arguments: TransferArgs, mode: SendMode) -> Result {
    p2p::with_transport(|transport| transport.end_batches());
    match start_send(arguments, mode)? {
        COMPLETED_REQUEST => Ok(()),
        request => RequestFuture(request).wait().map(drop),
    }
}

#[inline(never)]
unsafe fn isend(arguments: TransferArgs, mode: SendMode, request: *mut MPI_Request) -> Result {
    put!(request, SendOp::new(arguments, mode)?.start_nonblocking()?)
}

unsafe fn send_init(arguments: TransferArgs, mode: SendMode, request: *mut MPI_Request) -> Result {
    let send = SendOp::new(arguments, mode)?;
    let (data, owner) = (send.data.clone(), RequestOwner::Comm(arguments.comm));
    put!(request, lease_buffer(request::create_persistent(move || send.start_nonblocking(), owner), &data))
}

export_count_variants! {
    /// Sends a message, and returns when the buffer may be reused.
    fn [Send, Send_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
    ) on comm,
        fast_path try_send_fast(pack_args(buf, count, datatype, dest, tag, comm)),
        vci_path vci_path::try_send(pack_args(buf, count, datatype, dest, tag, comm), Mode::Standard)
        => send(pack_args(buf, count, datatype, dest, tag, comm), Standard);

    /// Sends a message, and returns once its receive has started.
    fn [Ssend, Ssend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
    ) on comm,
        vci_path vci_path::try_send(pack_args(buf, count, datatype, dest, tag, comm), Mode::Synchronous)
        => send(pack_args(buf, count, datatype, dest, tag, comm), Synchronous);

    /// Sends a message through the attached buffer.
    fn [Bsend, Bsend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
    ) on comm => send(pack_args(buf, count, datatype, dest, tag, comm), Buffered);

    /// Sends a message whose receive has already started.
    fn [Rsend, Rsend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
    ) on comm,
        fast_path try_send_fast(pack_args(buf, count, datatype, dest, tag, comm)),
        vci_path vci_path::try_send(pack_args(buf, count, datatype, dest, tag, comm), Mode::Standard)
        => send(pack_args(buf, count, datatype, dest, tag, comm), Standard);

    /// Starts a standard send.
    fn [Isend, Isend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm,
        fast_path try_isend_fast(pack_args(buf, count, datatype, dest, tag, comm), request),
        vci_path vci_path::try_isend(pack_args(buf, count, datatype, dest, tag, comm), Mode::Standard, request)
        => isend(pack_args(buf, count, datatype, dest, tag, comm), Standard, request);

    /// Starts a synchronous send.
    fn [Issend, Issend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm,
        vci_path vci_path::try_isend(pack_args(buf, count, datatype, dest, tag, comm), Mode::Synchronous, request)
        => isend(pack_args(buf, count, datatype, dest, tag, comm), Synchronous, request);

    /// Starts a buffered send.
    fn [Ibsend, Ibsend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm => isend(pack_args(buf, count, datatype, dest, tag, comm), Buffered, request);

    /// Starts a ready send.
    fn [Irsend, Irsend_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm,
        fast_path try_isend_fast(pack_args(buf, count, datatype, dest, tag, comm), request),
        vci_path vci_path::try_isend(pack_args(buf, count, datatype, dest, tag, comm), Mode::Standard, request)
        => isend(pack_args(buf, count, datatype, dest, tag, comm), Standard, request);

    /// Creates a persistent standard send.
    fn [Send_init, Send_init_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm => send_init(pack_args(buf, count, datatype, dest, tag, comm), Standard, request);

    /// Creates a persistent synchronous send.
    fn [Ssend_init, Ssend_init_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm => send_init(pack_args(buf, count, datatype, dest, tag, comm), Synchronous, request);

    /// Creates a persistent buffered send.
    fn [Bsend_init, Bsend_init_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm => send_init(pack_args(buf, count, datatype, dest, tag, comm), Buffered, request);

    /// Creates a persistent ready send.
    fn [Rsend_init, Rsend_init_c](
        buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) on comm => send_init(pack_args(buf, count, datatype, dest, tag, comm), Standard, request);
}
