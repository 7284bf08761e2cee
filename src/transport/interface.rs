//! The interface that every transport implements, modelled on UCX's `uct_iface`.
//!
//! Operations address a [`Peer`], so a transport needs no connections. No operation blocks. The default methods
//! describe a transport that lacks the capability.

use super::address_vector::AddressVector;
use super::packet::{Header, Packet};
use crate::runtime::{Error, Peer, settings};
use crate::shmem::Direction;
use bytemuck::{Pod, Zeroable};

/// For shorter fragments of a buffer, the fixed cost of a registration exceeds the gain from pipelining.
pub const MIN_FRAGMENT_BYTES: usize = 256 << 10;

/// Whether `FERRY_TRANSPORTS` lists `transport`.
pub(super) fn is_allowed(transport: &str) -> bool {
    settings().transports.contains(&transport)
}

#[derive(Clone, Copy)]
pub(super) struct Capabilities {
    /// The largest payload of one packet: at least 2,048 bytes.
    pub max_payload_bytes: usize,
    /// The shortest message for which [`Interface::put`] beats packets. `None` if the transport has no `put`.
    pub min_put_bytes: Option<usize>,
    /// Whether the transport implements [`Interface::register_memory`] and [`Interface::start_rdma`].
    pub has_rdma: bool,
}

pub enum Event {
    /// The payload is valid until the next event is requested.
    Packet(Peer, Packet),
    /// A peer has written `len` more bytes into the buffer exposed as `remote_request_id`.
    RemoteWriteDone { remote_request_id: u64, len: usize },
    /// `len` more bytes of a put or RDMA operation are complete, so that part of the local buffer can be reused.
    LocalCompletion { local_request_id: u64, len: usize },
    /// The connection to the peer has failed.
    PeerLost(Peer, Error),
}

/// Grants remote access to registered memory. The transport defines the key's length and contents.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct RemoteKey {
    pub(super) address: u64,
    len: usize,
    bytes: [u8; 32],
}

impl RemoteKey {
    pub(super) fn new(address: *mut u8, key: &[u8]) -> Self {
        let mut bytes = [0; _];
        bytes[..key.len()].copy_from_slice(key);
        Self { address: address as u64, len: key.len(), bytes }
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }

    /// False for the default value, which grants no access.
    pub fn is_some(&self) -> bool {
        self.address != 0
    }
}

/// Describes a receive buffer to the peer that may put into it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct RemoteBuffer {
    pub(super) remote_request_id: u64,
    pub(super) key: RemoteKey,
}

/// The remote side of an RDMA read or write: `offset` bytes into the memory that `owner` registered as `key`.
#[derive(Clone, Copy)]
pub struct RdmaOp {
    pub owner: Peer,
    pub direction: Direction,
    pub key: RemoteKey,
    pub offset: usize,
}

/// Packets to one peer arrive reliably and in order. A transport delivers them either in place, through
/// [`Self::peek`], or as events, through [`Self::next_event`].
pub(super) trait Interface {
    /// Keeps memory registered until it is dropped.
    type Registration;

    fn get_capabilities(&self) -> Capabilities;

    /// The fast path of [`Self::send`]. It may return false in any state.
    fn try_send_inline(&mut self, _to: Peer, _header: Header, _len: usize, _pack: impl FnOnce(*mut u8)) -> bool {
        false
    }

    /// Sends a packet whose `len` bytes of payload `pack` writes. Returns false, without calling `pack`, if the send
    /// queue is full. A packet for a peer that has exited is discarded.
    fn send(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool;

    /// Starts a poll. Senders that are not yet in `peers` are added to it.
    fn begin_poll(&mut self, peers: &mut AddressVector);

    /// The `index`th peer for which this poll should call [`Self::peek`].
    fn get_polled_peer(&self, _index: usize) -> Option<Peer> {
        None
    }

    /// The next packet from `from`, which stays queued until [`Self::consume`].
    fn peek(&mut self, _from: Peer) -> Option<Packet> {
        None
    }

    fn consume(&mut self, _from: Peer, _packet: Packet) {}

    fn next_event(&mut self) -> Option<Event> {
        None
    }

    /// Flushes the packets that were buffered during the poll. Returns whether the next poll has an event.
    fn end_poll(&mut self) -> bool {
        false
    }

    /// Makes the next poll cover idle peers too.
    fn poll_all(&mut self) {}

    /// Makes the next event notify the process's wakeup event, which the caller has armed.
    fn arm(&mut self) {}

    /// Whether everything sent would be delivered even if this process exited now.
    fn is_delivered(&mut self) -> bool {
        true
    }

    /// Whether exposing this buffer is slow enough that the put of one fragment should overlap exposing the next.
    fn needs_pipelined_exposure(&self, _address: *mut u8, _len: usize) -> bool {
        false
    }

    /// Lets `writer` put into a buffer once. [`Event::RemoteWriteDone`] reports the bytes with `request_id`.
    ///
    /// # Safety
    /// `address` is writable for `len` bytes until all are reported or the buffer is revoked.
    unsafe fn expose_recv_buffer(
        &mut self, _writer: Peer, _request_id: u64, _address: *mut u8, _len: usize,
    ) -> Option<RemoteBuffer> {
        None
    }

    /// Returns `None` if no such buffer is exposed to `writer`, or if the put has started.
    fn revoke_recv_buffer(&mut self, _writer: Peer, _request_id: u64) -> Option<()> {
        None
    }

    /// Starts to fill `target`, or returns false. [`Event::LocalCompletion`] reports the bytes with `request_id`.
    ///
    /// # Safety
    /// `data` is readable for `len` bytes until all are reported.
    unsafe fn put(
        &mut self, _to: Peer, _target: RemoteBuffer, _data: *const u8, _len: usize, _request_id: u64,
    ) -> bool {
        false
    }

    /// Registers memory as the target of peers' [`Self::start_rdma`].
    ///
    /// # Safety
    /// `address` is writable for `len` bytes until the registration is dropped.
    unsafe fn register_memory(&mut self, _address: *mut u8, _len: usize) -> Option<(RemoteKey, Self::Registration)> {
        None
    }

    /// Starts an RDMA read or write, or returns false. [`Event::LocalCompletion`] reports the bytes with `request_id`.
    ///
    /// # Safety
    /// `local` is valid for `len` bytes until all are reported.
    unsafe fn start_rdma(&mut self, _op: RdmaOp, _local: *mut u8, _len: usize, _request_id: u64) -> bool {
        false
    }
}
