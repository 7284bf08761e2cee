//! The main engine of this process, and the general send and receive paths, which select an engine by context.

use super::eager_send::Mode;
use super::engine::{Config, Engine, TransferKind};
use super::envelope::{ANY, Context, Destination, Envelope};
use super::message::{Message, Receive};
use super::packet::{MAX_EAGER_BYTES, RequestId};
use super::vci::{self, borrow_state, poll_vcis, schedule_stall_report, schedule_sweep};
use crate::abi::MPI_Request;
use crate::bootstrap::job::{self, Job};
use crate::datatype::{Buffer, RecvBuffer, SendBuffer};
use crate::progress::vci::{get_request_vci, mark_awaited};
use crate::progress::{self, ProgressEngine, REQUESTS, RequestFuture, RequestOwner, Status, request, wait_until};
use crate::runtime::lock::Vci;
use crate::runtime::progress_signal::PendingWork;
use crate::runtime::{LockProtected, Peer, Result, settings};
use crate::transport::{RdmaOp, Transport};
use std::cell::RefMut;
use std::time::{Duration, Instant};

/// The default eager limit. Within a host it is raised to what a connection can buffer, if that is more: a nonblocking
/// send then copies while the receiver does, which takes half as long as cross-memory attach.
const EAGER_LIMIT_BYTES: usize = 128 << 10;
/// By default, CMA is used only with smaller rings. With larger ones, pipelined copies are faster.
const MAX_RING_BYTES_FOR_CMA: usize = 64 << 10;

pub(super) static ENGINE: LockProtected<Option<Engine>> = LockProtected::new(None);

/// Opens the transport and creates the engine, unless that has been done. Collective over `job`, unless `is_local`.
pub fn init(job: &'static Job, is_local: bool, is_thread_multiple: bool) -> Result {
    if !is_initialized() {
        // The tools that observe calls need the library lock, and one message order for each peer.
        let is_observed = settings().check || settings().profile || settings().trace.is_some();
        let transport = Transport::open(job, is_local, is_thread_multiple && settings().vcis && !is_observed)?;
        let ring_bytes = transport.get_ring_capacity(transport.get_local_peer()).unwrap_or(0);
        // A ring holds seven packets of an eighth of its size, and its bounce buffers eight more.
        let buffered_bytes = ring_bytes / 8 * 15;
        let get_eager_limit = |default| settings().eager_limit.unwrap_or(default).min(MAX_EAGER_BYTES);
        let default_min_cma_bytes = if ring_bytes <= MAX_RING_BYTES_FOR_CMA { 0 } else { usize::MAX };
        let config = Config {
            intranode_eager_limit_bytes: get_eager_limit(EAGER_LIMIT_BYTES.max(buffered_bytes)),
            internode_eager_limit_bytes: get_eager_limit(EAGER_LIMIT_BYTES),
            min_cma_bytes: settings().single_copy_threshold.unwrap_or(default_min_cma_bytes),
            unexpected_budget_bytes: settings().unexpected_budget,
            is_oversubscribed: false,
        };
        progress::register_engine(&ProcessEngine, transport.get_wakeup_event());
        progress::configure_thread(transport.get_progress_signal());
        ENGINE.replace(Some(Engine::new(config, transport, &REQUESTS)));
        detect_oversubscription(job);
    }
    Ok(())
}

fn detect_oversubscription(job: &Job) {
    if job.is_oversubscribed() && !progress::is_oversubscribed() {
        for_each_engine(|engine| engine.config.is_oversubscribed = true);
        progress::set_oversubscribed();
        job.configure_cpu_sharing();
    }
}

pub fn is_initialized() -> bool {
    ENGINE.borrow().is_some()
}

#[inline(always)]
pub(super) fn borrow_engine() -> RefMut<'static, Engine> {
    RefMut::map(ENGINE.borrow_mut(), |engine| engine.as_mut().unwrap_or_else(|| request::abort_uninitialized()))
}

/// Passes the transport to `action`, which must not call `p2p`.
pub fn with_transport<R>(action: impl FnOnce(&mut Transport) -> R) -> R {
    action(&mut borrow_engine().transport)
}

/// Passes the engine of `vci`, or the main engine, to `action`.
#[inline(always)]
pub(super) fn with_engine<R>(vci: Option<Vci>, action: impl FnOnce(&mut Engine) -> R) -> R {
    #[inline(never)]
    fn with_vci_engine<R>(vci: Vci, action: impl FnOnce(&mut Engine) -> R) -> R {
        action(&mut borrow_state(&vci.lock(), &borrow_engine()).engine)
    }
    match vci {
        None => action(&mut borrow_engine()),
        Some(vci) => with_vci_engine(vci, action),
    }
}

pub(super) fn for_each_engine(mut action: impl FnMut(&mut Engine)) {
    let open_vcis = borrow_engine().transport.get_open_vcis();
    [None].into_iter().chain(open_vcis.iter().map(Some)).for_each(|vci| with_engine(vci, &mut action));
}

pub fn for_each_transport(mut action: impl FnMut(&mut Transport)) {
    for_each_engine(|engine| action(&mut engine.transport));
}

/// Runs `start`, which passes `buffer` to the engine of `context` and returns the operation's request.
#[inline(always)]
fn start_operation<const IS_WRITABLE: bool>(
    context: Context, buffer: Buffer<IS_WRITABLE>, start: impl FnOnce(&mut Engine, Buffer<IS_WRITABLE>) -> MPI_Request,
) -> MPI_Request {
    let Some(vci) = context.get_vci() else { return start(&mut borrow_engine(), buffer) };
    std::convert::identity(
        #[inline(never)]
        || {
            let (guard, needs_library_lock) = (vci.lock(), buffer.needs_drop());
            let mut state = borrow_state(&guard, &borrow_engine());
            let request = start(&mut state.engine, buffer);
            state.publish_pending_work();
            if needs_library_lock {
                state.require_library_lock(request);
            }
            request
        },
    )()
}

/// Polls the main engine, as [`Engine::poll`] does, and the VCIs.
#[inline(always)]
pub(super) fn poll_engines(excluded: Option<Peer>) -> bool {
    let mut engine = borrow_engine();
    engine.poll(excluded) | (!engine.transport.get_open_vcis().is_empty() && poll_vcis(&engine))
}

struct ProcessEngine;

impl ProgressEngine for ProcessEngine {
    fn poll(&self) -> bool {
        poll_engines(None)
    }

    fn rescan_peers(&self) {
        borrow_engine().transport.poll_all();
        schedule_sweep();
    }

    fn cancel_request(&self, request: MPI_Request) {
        with_engine(get_request_vci(request), |engine| engine.cancel_request(request));
    }

    fn get_pending_work(&self) -> PendingWork {
        let engine = borrow_engine();
        engine.get_pending_work().max(vci::get_pending_work(&engine))
    }

    fn wake_stalled_peers(&self) {
        borrow_engine().wake_stalled_peers();
        schedule_stall_report();
    }
}

#[inline(always)]
pub fn send(to: Destination, data: impl Into<SendBuffer>, mode: Mode) -> MPI_Request {
    start_operation(to.envelope.context, data.into(), move |engine, data| engine.send(to, data, mode))
}

/// Sends a copy of `bytes`, and frees the request.
pub(super) fn send_detached(to: Destination, bytes: &[u8]) {
    // SAFETY: the buffer is used only for the copy.
    let copy = unsafe { SendBuffer::from_raw(bytes.as_ptr(), bytes.len()) }.to_packed();
    drop(RequestFuture(send(to, copy, Mode::Standard)));
}

#[inline(always)]
pub fn receive(pattern: Envelope, buffer: RecvBuffer, owner: RequestOwner) -> MPI_Request {
    start_operation(
        pattern.context,
        buffer,
        #[inline(always)]
        move |engine, buffer| {
            let request = engine.requests.borrow_mut().allocate(owner);
            engine.post_receive(pattern, Receive { request, buffer });
            request
        },
    )
}

/// Passes the engine of `pattern` to `find`. If that returns `None`, the next poll covers the engine.
#[inline(always)]
fn find_message<T>(pattern: Envelope, find: impl FnOnce(&mut Engine, Envelope) -> Option<T>) -> Option<T> {
    let vci = pattern.context.get_vci();
    with_engine(vci, |engine| find(engine, pattern)).or_else(|| vci.map(mark_awaited).and(None))
}

/// See [`Engine::probe`].
pub fn probe(pattern: Envelope) -> Option<Status> {
    find_message(pattern, Engine::probe)
}

/// Like [`probe`], but removes the message from matching. Pass it to [`receive_matched`].
pub fn mprobe(pattern: Envelope) -> Option<(Envelope, Message)> {
    find_message(pattern, Engine::mprobe)
}

pub fn receive_matched(envelope: Envelope, message: Message, buffer: RecvBuffer, owner: RequestOwner) -> MPI_Request {
    start_operation(envelope.context, buffer, |engine, buffer| {
        let request = engine.requests.borrow_mut().allocate(owner);
        engine.deliver_message(Receive { request, buffer }, envelope, message);
        request
    })
}

/// Drops the unexpected messages of a freed `context`, and completes their sends.
pub fn discard_context(context: Context) {
    let vci = context.get_vci();
    if vci.is_none_or(|vci| borrow_engine().transport.get_open_vcis().contains(vci)) {
        with_engine(vci, |engine| {
            while let Some((_, message)) = engine.take_unexpected(Envelope { context, source: ANY, tag: ANY }) {
                engine.discard_message(message);
            }
        });
    }
}

/// Starts a one-sided RDMA put or get, if the transport to the target is connected and supports it. The request
/// completes when the data has reached the destination memory.
///
/// # Safety
/// `local` is valid for `len` bytes until the request completes, and `len` is not zero.
pub unsafe fn start_rdma(operation: RdmaOp, local: *mut u8, len: usize) -> Option<MPI_Request> {
    let mut engine = borrow_engine();
    let request = engine.create_transfer(TransferKind::Rdma, len);
    // SAFETY: the caller's contract.
    if unsafe { engine.transport.start_rdma(operation, local, len, RequestId::from(request).0) } {
        return Some(request);
    }
    engine.advance_transfer(request.into(), len);
    REQUESTS.borrow_mut().free(request);
    None
}

/// Waits until the transport has accepted all queued packets.
pub fn flush_pending_sends() {
    wait_until(|| {
        let mut is_flushed = true;
        for_each_engine(|engine| is_flushed &= engine.pending_peers.is_empty());
        schedule_sweep();
        is_flushed.then_some(())
    });
}

/// Waits until this process can exit without losing data that it has sent.
pub fn close_transport() {
    flush_pending_sends();
    wait_until(|| borrow_engine().transport.try_finalize().then_some(()));
}

/// Waits until the addresses of `peers` are known. After `MPI_Session_init`, a peer may not have published one yet.
pub fn wait_for_peers(peers: &[Peer]) -> Result {
    /// Each poll is a request to the launcher.
    const POLL_INTERVAL: Duration = Duration::from_micros(500);
    let mut last_poll = None::<Instant>;
    wait_until(|| {
        last_poll.is_none_or(|time| time.elapsed() >= POLL_INTERVAL).then_some(())?;
        let result = borrow_engine().transport.try_resolve(peers);
        last_poll = Some(Instant::now());
        result.map(|is_resolved| is_resolved.then_some(())).transpose()
    })?;
    // Under a third-party launcher, the number of ranks on this host is known only after the first fence.
    job::current().inspect(|job| detect_oversubscription(job));
    Ok(())
}
