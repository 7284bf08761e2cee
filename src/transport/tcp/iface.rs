//! The TCP implementation of [`Interface`].
//!
//! Packets use the primary connection, which keeps them in order. A put is striped over all rails.

use super::connection::Connection;
use super::endpoint::{ConnectionId, Endpoints};
use super::frame::{Frame, MAX_PAYLOAD_BYTES};
use super::io_thread::{Command, IoThread};
use super::poller::Poller;
use super::socket::{FlushResult, PutFragment, SendQueue, Socket};
use crate::net::pending_accepts::{MAX_PENDING_ACCEPTS, PendingAccepts};
use crate::os::descriptors::raise_descriptor_limit;
use crate::runtime::Peer;
use crate::runtime::wait::WakeupEvent;
use crate::transport::address_vector::AddressVector;
use crate::transport::exposed_buffers::ExposedBuffers;
use crate::transport::interface::{Capabilities, Event, Interface, RemoteBuffer, RemoteKey};
use crate::transport::packet::Header;
use rustix::io::Errno;
use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, TcpListener};
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A batch is flushed when it reaches this size.
const MAX_BATCH_BYTES: usize = 64 << 10;
/// `send` returns false while this much is queued for one connection.
const MAX_BACKLOG_BYTES: usize = 256 << 10;

pub struct TcpInterface {
    endpoints: Endpoints,
    io_thread: IoThread,
    poller: Poller,
    /// The connections that have queued output or unreported completions.
    backlogged: Vec<ConnectionId>,
    events: VecDeque<Event>,
    exposed_buffers: ExposedBuffers<()>,
    poll_count: u64,
    /// During a poll, all packets are buffered until its end.
    is_polling: bool,
    /// Peers served by another transport whose control connection has closed. The caller drains it.
    pub closed_control_peers: Vec<Peer>,
}

impl Interface for TcpInterface {
    type Registration = ();

    fn get_capabilities(&self) -> Capabilities {
        Self::CAPABILITIES
    }

    /// The first packet after a poll is flushed immediately, and the following ones are batched.
    #[inline]
    fn send(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        let Some(endpoint) = self.endpoints.get(to) else { return false };
        let Some(Connection { socket, is_backlogged, .. }) = &mut endpoint.rails[0] else { return true };
        let mut queue = socket.lock_send_queue();
        if queue.queued_bytes() >= MAX_BACKLOG_BYTES {
            return false;
        }
        queue.push(Frame::Packet { header, len }, pack);
        let is_first = !self.is_polling
            && std::mem::replace(&mut endpoint.last_unbatched_poll, self.poll_count) != self.poll_count;
        if is_first || queue.queued_bytes() >= MAX_BATCH_BYTES {
            queue.flush(&socket.stream);
        }
        if !queue.is_idle() && !std::mem::replace(is_backlogged, true) {
            self.backlogged.push(ConnectionId::primary(to));
        }
        if !self.is_polling {
            self.io_thread.schedule_flush(socket, &mut queue);
        }
        true
    }

    fn begin_poll(&mut self, _peers: &mut AddressVector) {
        (self.poll_count, self.is_polling) = (self.poll_count + 1, true);
        self.flush_backlog();
        self.poller.select_readable(&mut self.endpoints);
    }

    #[inline]
    fn next_event(&mut self) -> Option<Event> {
        self.read_sockets().or_else(|| self.events.pop_front())
    }

    fn end_poll(&mut self) -> bool {
        self.is_polling = false;
        self.flush_backlog();
        !self.events.is_empty()
    }

    fn poll_all(&mut self) {
        self.poller.last_full_poll = None;
    }

    fn arm(&mut self) {
        self.io_thread.arm_wakeup();
    }

    fn is_delivered(&mut self) -> bool {
        let mut ids = self.poller.connection_ids.iter();
        ids.all(|&id| self.endpoints.get_connection(id).is_none_or(|connection| connection.socket.is_delivered()))
    }

    unsafe fn expose_recv_buffer(
        &mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize,
    ) -> Option<RemoteBuffer> {
        self.exposed_buffers.insert(writer, request_id, address, len, ());
        Some(RemoteBuffer { remote_request_id: request_id, key: RemoteKey::default() })
    }

    fn revoke_recv_buffer(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        self.exposed_buffers.revoke(writer, request_id)
    }

    unsafe fn put(&mut self, to: Peer, target: RemoteBuffer, data: *const u8, len: usize, request_id: u64) -> bool {
        let endpoint = self.endpoints.get(to).filter(|endpoint| endpoint.rails.iter().all(Option::is_some));
        let (Some(endpoint), remote_request_id) = (endpoint, target.remote_request_id) else { return false };
        for (rail, range) in endpoint.rails.split_into_stripes(len) {
            debug!(3, "to {to} on rail {rail}: bytes {range:?} for request {remote_request_id:x}");
            let (id, offset, len) = (ConnectionId { peer: to, rail: rail as u32 }, range.start, range.len());
            let data = data.wrapping_add(offset);
            let fragment = PutFragment { local_request_id: request_id, remote_request_id, offset, data, len };
            self.endpoints.get_connection(id).into_iter().for_each(|connection| connection.has_carried_put = true);
            self.enqueue_and_flush(id, |queue| queue.push_put(fragment));
        }
        true
    }
}

/// Opening and closing connections.
impl TcpInterface {
    pub const CAPABILITIES: Capabilities =
        Capabilities { max_payload_bytes: MAX_PAYLOAD_BYTES, min_put_bytes: Some(0), has_rdma: false };

    /// Starts the I/O thread, and raises `RLIMIT_NOFILE` by what `peer_count` peers may need.
    pub fn open(wakeup: &'static WakeupEvent, pending_accepts: PendingAccepts, peer_count: usize) -> io::Result<Self> {
        raise_descriptor_limit(2 * peer_count + MAX_PENDING_ACCEPTS);
        let io_thread = IoThread::start(wakeup, pending_accepts)?;
        Ok(Self {
            endpoints: Endpoints::default(),
            poller: Poller::new(io_thread.shared.clone()),
            io_thread,
            backlogged: Vec::new(),
            events: VecDeque::new(),
            exposed_buffers: ExposedBuffers::default(),
            poll_count: 1,
            is_polling: false,
            closed_control_peers: Vec::new(),
        })
    }

    pub fn add_listener(&self, listener: TcpListener) {
        self.io_thread.send_command(Command::Listen(listener));
    }

    /// Makes another transport's `descriptor` wake this process when it becomes readable.
    pub fn add_wakeup_descriptor(&self, descriptor: BorrowedFd) {
        self.poller.add_to_epoll(descriptor, ConnectionId::primary(Peer(u32::MAX)));
    }

    /// `speed` is in Mbit/s. Without `carries_data`, it is a control connection, which only detects the peer's exit.
    pub fn add_connection(&mut self, peer: Peer, socket: Socket, speed: u32, carries_data: bool) {
        let socket = Arc::new(socket);
        let id = self.endpoints.insert(peer, Connection::new(socket.clone()), speed, carries_data);
        if carries_data {
            self.poller.has_data_connections = true;
            debug!(1, "connected to {} through TCP, as rail {} at {speed} Mbit/s", socket.peer_name, id.rail);
        }
        self.poller.add_to_epoll(&socket.stream, id);
        self.poller.connection_ids.push(id);
        self.io_thread.send_command(Command::Monitor(Arc::downgrade(&socket)));
        if self.has_sent_close(peer) {
            self.send_close(peer, true);
        }
    }

    pub fn get_remote_ip(&mut self, peer: Peer) -> Option<IpAddr> {
        Some(self.endpoints.get_connection(ConnectionId::primary(peer))?.socket.stream.peer_addr().ok()?.ip())
    }

    #[inline]
    fn has_sent_close(&mut self, peer: Peer) -> bool {
        self.endpoints.get(peer).is_some_and(|endpoint| endpoint.has_sent_close)
    }

    /// Sends a `Close` frame on every rail. While `is_closing`, the exit of this process is no error for `peer`.
    #[cold]
    pub fn send_close(&mut self, peer: Peer, is_closing: bool) {
        let Some(endpoint) = self.endpoints.get(peer) else { return };
        endpoint.has_sent_close = is_closing;
        for id in (0..endpoint.rails.iter().count() as u32).map(|rail| ConnectionId { peer, rail }) {
            self.enqueue_and_flush(id, |queue| queue.push(Frame::Close { is_closing }, |_| {}));
            self.endpoints.get_connection(id).inspect(|connection| connection.socket.enable_quickack());
        }
    }

    pub fn send_close_to_all(&mut self) {
        for ConnectionId { peer, .. } in self.poller.connection_ids.clone() {
            if !self.has_sent_close(peer) {
                self.send_close(peer, true);
            }
        }
    }

    /// Retracts an earlier `Close` frame, because this process has sent to `peer` again.
    #[inline]
    pub fn cancel_close(&mut self, peer: Peer) {
        if self.has_sent_close(peer) {
            self.send_close(peer, false);
            self.set_finalized(false);
        }
    }

    /// While `is_finalized`, the I/O thread ignores unresponsive hosts.
    pub fn set_finalized(&self, is_finalized: bool) {
        self.io_thread.shared.is_rank_finalized.store(is_finalized, Relaxed);
    }

    /// Whether `peer` has sent a `Close` frame or closed its connection.
    pub fn is_peer_closing(&mut self, peer: Peer) -> bool {
        let connection = self.endpoints.get_connection(ConnectionId::primary(peer));
        connection.is_none_or(|connection| connection.socket.is_peer_closing.load(Relaxed))
    }

    #[cold]
    fn close_connection(&mut self, id: ConnectionId, cause: &io::Error) {
        let Some(endpoint) = self.endpoints.get(id.peer) else { return };
        let Some(Connection { socket, has_carried_put, .. }) = endpoint.rails[id.rail as usize].take() else { return };
        debug!(1, "closed rail {} to {}: {cause}", id.rail, socket.peer_name);
        self.closed_control_peers.extend((!endpoint.carries_data).then_some(id.peer));
        // A forked child may keep the socket open, and thereby in the epoll set.
        self.poller.remove_from_epoll(&socket.stream);
        self.poller.connection_ids.retain(|&other| other != id);
        let mut queue = socket.lock_send_queue();
        // An unused extra rail has no `Close` frame if the peer finalized before it added that rail.
        if !socket.is_peer_closing.load(Relaxed) && (id.rail == 0 || has_carried_put) {
            let send_error = queue.failure.filter(|&errno| errno != Errno::PIPE && errno != Errno::CONNRESET);
            let cause = send_error.map_or_else(|| cause.to_string(), |errno| format!("a send failed: {errno}"));
            let cause = error!(MPI_ERR_OTHER, "lost the connection to {}: {cause}", socket.peer_name);
            self.events.push_back(Event::PeerLost(id.peer, cause));
        }
        queue.fail_and_discard(Errno::PIPE);
        self.events.extend(drain_completions(&mut queue));
    }
}

fn drain_completions(queue: &mut SendQueue) -> impl Iterator<Item = Event> {
    queue.completions.drain(..).map(|(local_request_id, len)| Event::LocalCompletion { local_request_id, len })
}

/// Batching.
impl TcpInterface {
    /// Makes the next packet for each peer bypass batching.
    pub fn end_batches(&mut self) {
        self.poll_count += 1;
    }

    pub fn has_buffered_packets(&mut self, peer: Peer) -> bool {
        self.endpoints.get_connection(ConnectionId::primary(peer)).is_some_and(|connection| connection.is_backlogged)
    }

    /// Flushes the packets for `peer`, except during a poll, whose end flushes them.
    pub fn flush_now(&mut self, peer: Peer) {
        if !self.is_polling && self.has_buffered_packets(peer) {
            self.enqueue_and_flush(ConnectionId::primary(peer), |_| {});
        }
    }

    fn enqueue_and_flush(&mut self, id: ConnectionId, enqueue: impl FnOnce(&mut SendQueue)) {
        let Some(Connection { socket, is_backlogged, .. }) = self.endpoints.get_connection(id) else { return };
        let mut queue = socket.lock_send_queue();
        enqueue(&mut queue);
        queue.flush(&socket.stream);
        self.io_thread.schedule_flush(socket, &mut queue);
        if !std::mem::replace(is_backlogged, true) {
            self.backlogged.push(id);
        }
    }

    fn flush_backlog(&mut self) {
        self.backlogged.retain(|&id| {
            let Some(Connection { socket, is_backlogged, .. }) = self.endpoints.get_connection(id) else {
                return false;
            };
            let mut queue = socket.lock_send_queue();
            *is_backlogged = queue.flush(&socket.stream) == FlushResult::WouldBlock;
            queue.is_recently_flushed = true;
            self.io_thread.schedule_flush(socket, &mut queue);
            self.events.extend(drain_completions(&mut queue));
            *is_backlogged
        });
    }
}

/// Receiving.
impl TcpInterface {
    /// With `is_limited`, a poll makes system calls only periodically, so that it does not delay a faster transport.
    pub fn limit_poll_rate(&mut self, is_limited: bool) {
        self.poller.is_rate_limited = is_limited;
    }

    /// The part of [`Interface::next_event`] that reads sockets. It leaves out completions and failures.
    #[inline]
    pub fn read_sockets(&mut self) -> Option<Event> {
        while let Some(&id) = self.poller.readable.last() {
            let connection = self.endpoints.get_connection(id);
            match connection.map_or(Ok(None), |connection| connection.next_event(id.peer, &mut self.exposed_buffers)) {
                Ok(None) => _ = self.poller.readable.pop(),
                Ok(event) => return event,
                Err(cause) => self.close_connection(id, &cause),
            }
        }
        None
    }
}
