//! The point-to-point state of one process.

use super::endpoint::Endpoint;
use super::envelope::{Destination, Envelope};
use super::matching::{PostedQueue, UnexpectedQueue};
use super::message::{Message, Receive};
use super::packet::RequestId;
use crate::abi::MPI_Request;
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::progress::{RequestOwner, RequestPool, TaskWaker};
use crate::runtime::hash::FxHashMap;
use crate::runtime::{Peer, PeerTable};
use crate::transport::Transport;
use std::cell::RefCell;
use std::collections::VecDeque;

#[derive(Clone, Copy)]
pub struct Config {
    /// The largest eager message to a peer on this host.
    pub intranode_eager_limit_bytes: usize,
    /// The largest eager message over a network.
    pub internode_eager_limit_bytes: usize,
    /// The smallest rendezvous message that is copied by CMA.
    pub min_cma_bytes: usize,
    /// The size of the unexpected queue above which senders are throttled.
    pub unexpected_budget_bytes: usize,
    pub is_oversubscribed: bool,
}

pub struct Engine {
    pub config: Config,
    pub transport: Transport,
    /// The pool in which this engine allocates and completes requests. One lock protects both.
    pub requests: &'static RefCell<RequestPool>,
    pub endpoints: PeerTable<Endpoint>,
    pub posted: PostedQueue<Receive>,
    pub unexpected: UnexpectedQueue<Message>,
    pub unexpected_bytes: usize,
    /// The pattern of the last probe, if that failed and no message has matched it since.
    pub probe_pattern: Option<Envelope>,
    /// The peers that have been sent `Xoff`.
    pub throttled_peers: Vec<Peer>,
    /// The peers whose pending queue is not empty.
    pub pending_peers: Vec<Peer>,
    pub transfers: FxHashMap<RequestId, Transfer>,
    /// The number of receives that have matched a fragmented eager message and await its remainder.
    pub partial_receive_count: usize,
    /// Sends that complete when the transport next flushes its buffered packets.
    pub batched_sends: Vec<MPI_Request>,
    pub active_messages: VecDeque<(Envelope, Message)>,
    /// The task that waits for `active_messages`.
    pub active_message_handler: Option<TaskWaker>,
    pub sends_since_poll: u32,
    pub sole_receive_count: u32,
    pub single_copy_bytes: u64,
}

/// An operation that completes through packets or RDMA events that carry its request ID.
pub struct Transfer {
    pub remaining_bytes: usize,
    pub kind: TransferKind,
}

pub enum TransferKind {
    /// A synchronous or rendezvous send.
    Send(Destination, SendBuffer),
    /// A rendezvous receive that has matched.
    Receive(Peer, RecvBuffer),
    /// A one-sided put or get.
    Rdma,
}

impl Engine {
    pub fn new(config: Config, transport: Transport, requests: &'static RefCell<RequestPool>) -> Self {
        Self {
            config,
            transport,
            requests,
            endpoints: PeerTable::default(),
            posted: PostedQueue::default(),
            unexpected: UnexpectedQueue::default(),
            unexpected_bytes: 0,
            probe_pattern: None,
            throttled_peers: Vec::new(),
            pending_peers: Vec::new(),
            transfers: FxHashMap::default(),
            partial_receive_count: 0,
            batched_sends: Vec::new(),
            active_messages: VecDeque::new(),
            active_message_handler: None,
            sends_since_poll: 0,
            sole_receive_count: 0,
            single_copy_bytes: 0,
        }
    }

    #[inline]
    pub fn get_endpoint(&mut self, peer: Peer) -> &mut Endpoint {
        &mut self.endpoints[peer.index()]
    }

    /// Allocates a request that completes when [`Self::advance_transfer`] has counted `len` bytes.
    pub fn create_transfer(&mut self, kind: TransferKind, len: usize) -> MPI_Request {
        let request = self.requests.borrow_mut().allocate(RequestOwner::None);
        self.transfers.insert(request.into(), Transfer { remaining_bytes: len, kind });
        request
    }

    /// Counts `len` bytes as transferred. Returns `None` if `id` is unknown or has fewer bytes remaining.
    pub fn advance_transfer(&mut self, id: RequestId, len: usize) -> Option<()> {
        let transfer = self.transfers.get_mut(&id)?;
        transfer.remaining_bytes = transfer.remaining_bytes.checked_sub(len)?;
        if transfer.remaining_bytes == 0 {
            self.transfers.remove(&id);
            self.requests.borrow_mut().complete(id.into());
        }
        Some(())
    }

    /// Validates an `id` from `peer` as a send to that peer. Returns its buffer and its remaining bytes.
    pub fn get_send_transfer(&self, peer: Peer, id: RequestId) -> Option<(&SendBuffer, usize)> {
        match self.transfers.get(&id)? {
            Transfer { remaining_bytes, kind: TransferKind::Send(to, data) } if to.peer == peer => {
                Some((data, *remaining_bytes))
            }
            _ => None,
        }
    }

    /// Validates an `id` from `peer` as a rendezvous receive from that peer. Returns its buffer.
    pub fn get_recv_transfer(&self, peer: Peer, id: RequestId) -> Option<&RecvBuffer> {
        match &self.transfers.get(&id)?.kind {
            TransferKind::Receive(from, buffer) if *from == peer => Some(buffer),
            _ => None,
        }
    }
}
