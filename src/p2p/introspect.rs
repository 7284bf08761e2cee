//! The engine's state as diagnostics and MPI_T see it. Nothing here is on the path of an application's message.

use super::endpoint::PendingSend;
use super::engine::{Engine, TransferKind};
use super::envelope::{ANY, Context, Destination, Envelope};
use super::instance::{borrow_engine, for_each_engine, is_initialized, send_detached, with_engine};
use super::packet::RequestId;
use crate::abi::MPI_Request;
use crate::progress::vci::get_request_vci;
use crate::progress::{REQUESTS, RequestOwner, Status, request};
use crate::runtime::Peer;

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub posted_receives: usize,
    pub unexpected_messages: usize,
    pub unexpected_bytes: usize,
    /// Includes packet headers and padding.
    pub packet_bytes_sent: u64,
    pub packet_bytes_received: u64,
    /// Bytes that this process copied directly to or from a peer's buffer.
    pub single_copy_bytes: u64,
}

pub fn get_statistics() -> Statistics {
    let mut total = Statistics::default();
    if is_initialized() {
        for_each_engine(|engine| {
            let (sent, received) = engine.transport.get_traffic();
            total.posted_receives += engine.posted.len();
            total.unexpected_messages += engine.unexpected.len();
            total.unexpected_bytes += engine.unexpected_bytes;
            total.packet_bytes_sent += sent;
            total.packet_bytes_received += received;
            total.single_copy_bytes += engine.single_copy_bytes;
        });
    }
    total
}

/// The packet bytes that all engines have sent and consumed.
pub fn get_traffic() -> (u64, u64) {
    let statistics = get_statistics();
    (statistics.packet_bytes_sent, statistics.packet_bytes_received)
}

/// Why a request is pending. Each `usize` is the length of the buffer.
#[derive(Clone, Copy)]
pub enum WaitReason {
    Receive(Envelope, usize),
    Send(Destination, usize),
    Generalized,
    Other(RequestOwner),
}

/// Returns `None` unless `request` is pending.
pub fn get_wait_reason(request: MPI_Request) -> Option<WaitReason> {
    let request = request::get_active_request(request)?;
    let transfer = with_engine(get_request_vci(request), |engine| {
        engine.requests.borrow_mut().get_pending(request)?;
        let position = engine.find_posted(request);
        if let Some((pattern, receive)) = position.and_then(|position| engine.posted.get(position)) {
            return Some(Some(WaitReason::Receive(pattern, receive.buffer.len())));
        }
        Some(match engine.transfers.get(&RequestId::from(request)).map(|transfer| &transfer.kind) {
            Some(TransferKind::Send(to, data)) => Some(WaitReason::Send(*to, data.len())),
            Some(_) => None,
            None => find_queued_send(engine, request),
        })
    })?;
    transfer
        .or_else(|| request::is_generalized(request).then_some(WaitReason::Generalized))
        .or_else(|| Some(WaitReason::Other(request::get_owner(request))))
}

/// Finds `send` among the eager sends for which the transport has no space.
fn find_queued_send(engine: &Engine, send: MPI_Request) -> Option<WaitReason> {
    engine.pending_peers.iter().find_map(|&peer| {
        engine.endpoints[peer.index()].pending.ordered.iter().find_map(|pending| match *pending {
            PendingSend::Eager { envelope, request, ref data, .. } if request == send => {
                Some(WaitReason::Send(Destination { peer, envelope }, data.len()))
            }
            _ => None,
        })
    })
}

/// Whether any transfer can advance without a further send or receive call.
pub fn has_data_in_flight() -> bool {
    let mut has_data = false;
    for_each_engine(|engine| {
        has_data |= engine.partial_receive_count > 0
            || engine.transfers.values().any(|transfer| matches!(transfer.kind, TransferKind::Receive(..)))
            || !engine.pending_peers.is_empty()
            || !engine.batched_sends.is_empty()
            || !engine.transport.is_delivered();
    });
    has_data
}

/// Lists the envelope and length of each unexpected message.
pub fn list_unexpected_messages() -> Vec<(Envelope, usize)> {
    let mut messages = Vec::new();
    for_each_engine(|engine| {
        messages.extend(engine.unexpected.iter().map(|(envelope, message)| (envelope, message.len)))
    });
    messages
}

/// Returns the status of `receive` if it has matched.
pub fn get_matched_status(receive: MPI_Request) -> Option<Status> {
    let is_posted = borrow_engine().find_posted(receive).is_some();
    REQUESTS.borrow_mut().get(receive).filter(|_| !is_posted).map(|entry| entry.status)
}

/// Sends a note: diagnostic metadata that arrives before any later message to `peer`.
pub fn send_note(peer: Peer, context: Context, bytes: Vec<u8>) {
    send_detached(Destination { peer, envelope: Envelope { context, source: 0, tag: 0 } }, &bytes);
}

/// Removes the oldest note. The bytes are `None` if flow control forced a rendezvous.
pub fn take_note(context: Context) -> Option<(Peer, Option<Vec<u8>>)> {
    let (_, message) = borrow_engine().take_unexpected(Envelope { context, source: ANY, tag: ANY })?;
    let note = (message.from, message.get_payload().map(<[u8]>::to_vec));
    borrow_engine().discard_message(message);
    Some(note)
}
