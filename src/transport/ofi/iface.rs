//! The libfabric implementation of [`Interface`].
//!
//! Packets are batched into untagged messages. A put is an RMA write between the two user buffers, which a control
//! message follows.

use super::endpoint::{Region, RemoteAddress};
use super::io_thread::SharedState;
use super::layouts::{FI_REMOTE_READ, FI_REMOTE_WRITE};
use super::library::run_isolated;
use super::link::Message;
use super::message::HEADER_BYTES;
use super::protocol::{Delivery, Protocol, RmaKind};
use super::provider::Provider;
use crate::bootstrap::job;
use crate::os::descriptors::raise_descriptor_limit;
use crate::runtime::wait::WakeupEvent;
use crate::runtime::{Peer, settings};
use crate::transport::address::OfiAddress;
use crate::transport::address_vector::{AddressVector, ProcessId};
use crate::transport::exposed_buffers::{ExposedBuffers, OUT_OF_BOUNDS};
use crate::transport::interface::{Capabilities, Event, Interface, RdmaOp, RemoteBuffer, RemoteKey};
use crate::transport::packet::{Header, Packet};
use crate::transport::tcp::frame::{self, Frame, FrameHeader, ParseResult};
use std::collections::VecDeque;
use std::io::{Error, Result};
use std::sync::Arc;

/// A remote key is the provider's key and address, and then this byte.
const KEY_MARKER: u8 = 0xf1;

/// Keeps memory accessible to peers.
#[derive(Default)]
pub struct Registration(Option<(Region, Arc<SharedState>)>);

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some((region, shared)) = self.0.take() {
            let _guard = shared.lock();
            drop(region);
        }
    }
}

fn decode_key(key: &RemoteKey) -> Option<RemoteAddress> {
    let (&KEY_MARKER, words) = key.as_bytes().split_last()? else { return None };
    bytemuck::try_pod_read_unaligned(words).ok().map(|[key, address]: [u64; 2]| RemoteAddress { address, key })
}

/// A window has one key, which its owner obtained from one transport.
pub fn is_ofi_key(key: &RemoteKey) -> bool {
    decode_key(key).is_some()
}

#[derive(Clone, Copy)]
struct PeerState {
    link: u32,
    /// The last packet was not posted.
    is_buffered: bool,
    /// The value of the poll counter when a packet last bypassed batching.
    last_unbatched_poll: u64,
}

pub struct OfiInterface {
    shared: Arc<SharedState>,
    capabilities: Capabilities,
    /// Shorter one-sided operations should use active messages.
    pub min_rdma_bytes: usize,
    /// Indexed by peer.
    peer_states: Vec<Option<PeerState>>,
    /// Indexed by link.
    linked_peers: Vec<Peer>,
    /// Peers that have got a link. The caller drains it.
    pub new_peers: Vec<Peer>,
    deliveries: VecDeque<Delivery>,
    /// The batches of this poll, with their links. Only the last can have packets left, from `batch_offset` on.
    batches: Vec<(u32, Message)>,
    batch_offset: usize,
    exposed_buffers: ExposedBuffers<Registration>,
    poll_count: u64,
    /// During a poll, all packets are buffered until its end.
    is_polling: bool,
    has_unflushed_links: bool,
}

impl Interface for OfiInterface {
    type Registration = Registration;

    fn get_capabilities(&self) -> Capabilities {
        self.capabilities
    }

    /// The first packet after a poll is sent immediately, and the following ones are batched.
    #[inline]
    fn send(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        let Some(Some(state)) = self.peer_states.get_mut(to.index()) else { return false };
        let is_first =
            !self.is_polling && std::mem::replace(&mut state.last_unbatched_poll, self.poll_count) != self.poll_count;
        let mut protocol = self.shared.lock();
        let is_sent = protocol.send_packet(state.link, Frame::Packet { header, len }, pack, is_first);
        state.is_buffered = protocol.links[state.link as usize].has_unposted_work();
        drop(protocol);
        self.has_unflushed_links |= state.is_buffered;
        if state.is_buffered && !self.is_polling {
            self.shared.schedule_flush();
        }
        is_sent
    }

    fn begin_poll(&mut self, peers: &mut AddressVector) {
        (self.poll_count, self.is_polling) = (self.poll_count + 1, true);
        let mut protocol = self.shared.lock();
        let has_progressed = protocol.poll(false);
        if !protocol.deliveries.is_empty() {
            self.deliveries.extend(protocol.deliveries.drain(..));
        }
        self.has_unflushed_links = protocol.has_unflushed_links();
        let has_new_links = protocol.links.len() > self.linked_peers.len();
        drop(protocol);
        self.shared.record_poll(has_progressed);
        if has_new_links {
            self.add_new_links(peers);
        }
    }

    #[inline]
    fn next_event(&mut self) -> Option<Event> {
        loop {
            if let Some((link, batch)) = self.batches.last_mut().filter(|(_, batch)| self.batch_offset < batch.len) {
                let (link, unparsed) = (*link, &mut batch.as_bytes()[self.batch_offset..]);
                let ParseResult::Frame(frame @ Frame::Packet { header, len }) = frame::parse_frame(unparsed) else {
                    self.batch_offset = usize::MAX;
                    return Some(self.describe_loss(link, "it sent a malformed frame"));
                };
                self.batch_offset += frame.size();
                let payload = unparsed[size_of::<FrameHeader>()..].as_mut_ptr();
                return Some(Event::Packet(self.linked_peers[link as usize], Packet::new(header, payload, len)));
            }
            return Some(match self.deliveries.pop_front()? {
                Delivery::Batch(link, batch) => {
                    self.batches.push((link, batch));
                    self.batch_offset = HEADER_BYTES;
                    continue;
                }
                Delivery::WriteDone { link, request_id, offset, len } => {
                    let writer = self.linked_peers[link as usize];
                    match self.exposed_buffers.reserve_range(writer, request_id, offset, len) {
                        Some(_) => self.exposed_buffers.complete_range(request_id, len),
                        None => self.describe_loss(link, OUT_OF_BOUNDS),
                    }
                }
                Delivery::RmaDone { request_id, len } => Event::LocalCompletion { local_request_id: request_id, len },
                Delivery::Failure(Some(link), cause) => self.describe_loss(link, cause),
                Delivery::Failure(None, cause) => {
                    job::wait_for_launcher_abort();
                    fatal!("a libfabric operation failed, so a peer has exited or is unreachable: {cause}")
                }
            });
        }
    }

    /// Call it only after `next_event` has returned `None`.
    fn end_poll(&mut self) -> bool {
        self.is_polling = false;
        if self.batches.is_empty() && !self.has_unflushed_links {
            return false;
        }
        self.run_and_flush(|protocol, batches| {
            protocol.flush_links();
            batches.drain(..).for_each(|(link, batch)| protocol.release_batch(link, batch));
            !protocol.deliveries.is_empty()
        })
    }

    fn arm(&mut self) {
        self.shared.arm_wakeup();
    }

    /// A send can complete before it is safe to exit: see [`Self::try_close`].
    fn is_delivered(&mut self) -> bool {
        self.shared.lock().is_idle()
    }

    unsafe fn expose_recv_buffer(
        &mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize,
    ) -> Option<RemoteBuffer> {
        // SAFETY: the caller's contract; the registration is dropped when the buffer is complete or revoked.
        let (key, registration) = unsafe { self.register(address, len, FI_REMOTE_WRITE) }?;
        self.exposed_buffers.insert(writer, request_id, address, len, registration);
        Some(RemoteBuffer { remote_request_id: request_id, key })
    }

    fn revoke_recv_buffer(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        self.exposed_buffers.revoke(writer, request_id)
    }

    unsafe fn put(&mut self, to: Peer, target: RemoteBuffer, data: *const u8, len: usize, request_id: u64) -> bool {
        let (Some(link), Some(remote)) = (self.find_link(to), decode_key(&target.key)) else { return false };
        let kind = RmaKind::Put(target.remote_request_id);
        // SAFETY: the caller's contract.
        self.run_and_flush(|protocol, _| unsafe {
            protocol.start_rma(link, kind, data.cast_mut(), len, remote, request_id)
        })
    }

    unsafe fn register_memory(&mut self, address: *mut u8, len: usize) -> Option<(RemoteKey, Registration)> {
        // SAFETY: the caller's contract.
        unsafe { self.register(address, len, FI_REMOTE_READ | FI_REMOTE_WRITE) }
    }

    unsafe fn start_rdma(&mut self, op: RdmaOp, local: *mut u8, len: usize, request_id: u64) -> bool {
        let (Some(link), Some(mut remote)) = (self.find_link(op.owner), decode_key(&op.key)) else { return false };
        remote.address += op.offset as u64;
        let kind = RmaKind::OneSided(op.direction);
        // SAFETY: the caller's contract.
        self.run_and_flush(|protocol, _| unsafe { protocol.start_rma(link, kind, local, len, remote, request_id) })
    }
}

impl OfiInterface {
    /// Opens an endpoint and starts the I/O thread.
    pub fn open(
        provider: &Provider, local_id: ProcessId, peer_count: usize, wakeup: &'static WakeupEvent,
    ) -> Result<(Self, OfiAddress)> {
        if provider.tuning.is_connection_based {
            raise_descriptor_limit(peer_count);
        }
        let protocol = run_isolated(|| Protocol::open(provider, local_id, peer_count))?;
        let (tuning, address) = (protocol.get_tuning(), protocol.address.clone());
        let frame_bytes = tuning.message_bytes.saturating_sub(HEADER_BYTES + size_of::<FrameHeader>());
        let max_payload_bytes = (frame_bytes & !63).min(frame::MAX_PAYLOAD_BYTES);
        if max_payload_bytes < 2048 {
            return Err(Error::other(format!("its messages have at most {} bytes", tuning.message_bytes)));
        }
        let min_put_bytes = Some(settings().rdma_min_bytes);
        let this = Self {
            shared: SharedState::start_thread(protocol, wakeup)?,
            capabilities: Capabilities { max_payload_bytes, min_put_bytes, has_rdma: true },
            min_rdma_bytes: tuning.min_rdma_bytes,
            peer_states: Vec::new(),
            linked_peers: Vec::new(),
            new_peers: Vec::new(),
            deliveries: VecDeque::new(),
            batches: Vec::new(),
            batch_offset: 0,
            exposed_buffers: ExposedBuffers::default(),
            poll_count: 1,
            is_polling: false,
            has_unflushed_links: false,
        };
        Ok((this, address))
    }

    /// Starts connecting. The next poll adds the peer to `new_peers`, and packets are accepted once it has replied.
    pub fn connect(&mut self, id: ProcessId, address: &OfiAddress) -> Result<()> {
        self.run_and_flush(|protocol, _| protocol.connect(id, address))
    }

    #[cold]
    fn add_new_links(&mut self, peers: &mut AddressVector) {
        for link in &self.shared.lock().links[self.linked_peers.len()..] {
            let peer = peers.assign_peer(link.id).unwrap_or_else(|| {
                fatal!("rank {} connected through libfabric, but the job has {} ranks", link.id.rank, peers.job_size)
            });
            debug!(1, "connected to {peer} through libfabric");
            self.peer_states.resize(self.peer_states.len().max(peer.index() + 1), None);
            self.peer_states[peer.index()] =
                Some(PeerState { link: self.linked_peers.len() as u32, is_buffered: false, last_unbatched_poll: 0 });
            self.linked_peers.push(peer);
            self.new_peers.push(peer);
        }
    }

    /// Notifies all peers that this process may exit. Returns whether it can do so without losing sent data.
    pub fn try_close(&mut self) -> bool {
        self.run_and_flush(|protocol, _| protocol.try_close())
    }

    /// Runs `operation` on the protocol and this poll's batches, and has the I/O thread flush what it leaves unposted.
    #[inline]
    fn run_and_flush<T>(&mut self, operation: impl FnOnce(&mut Protocol, &mut Vec<(u32, Message)>) -> T) -> T {
        let mut protocol = self.shared.lock();
        let result = operation(&mut protocol, &mut self.batches);
        self.has_unflushed_links = protocol.has_unflushed_links();
        drop(protocol);
        if self.has_unflushed_links && !self.is_polling {
            self.shared.schedule_flush();
        }
        result
    }

    fn find_link(&self, peer: Peer) -> Option<u32> {
        self.peer_states.get(peer.index())?.map(|state| state.link)
    }

    #[cold]
    fn describe_loss(&self, link: u32, cause: impl std::fmt::Display) -> Event {
        Event::PeerLost(self.linked_peers[link as usize], error!(MPI_ERR_OTHER, "libfabric: {cause}"))
    }

    /// # Safety
    /// `address` is writable for `len` bytes until the registration is dropped.
    unsafe fn register(&mut self, address: *mut u8, len: usize, access: u64) -> Option<(RemoteKey, Registration)> {
        let endpoint = &mut self.shared.lock().endpoint;
        // SAFETY: the caller's contract.
        let region = unsafe { endpoint.register(address, len, access) }
            .inspect_err(|cause| debug!(1, "{len} bytes will be copied in packets: {cause}"))
            .ok()?;
        let remote = endpoint.get_remote_address(&region, address);
        let mut bytes = [KEY_MARKER; 17];
        bytes[..16].copy_from_slice(bytemuck::bytes_of(&[remote.key, remote.address]));
        Some((RemoteKey::new(address, &bytes), Registration(Some((region, self.shared.clone())))))
    }
}

/// Batching.
impl OfiInterface {
    /// Makes the next packet for each peer bypass batching.
    pub fn end_batches(&mut self) {
        self.poll_count += 1;
    }

    #[inline]
    pub fn has_buffered_packets(&self, peer: Peer) -> bool {
        matches!(self.peer_states.get(peer.index()), Some(Some(PeerState { is_buffered: true, .. })))
    }

    /// Sends the packets for `peer`, except during a poll, whose end sends them.
    pub fn flush_now(&mut self, peer: Peer) {
        if let Some(link) = self.find_link(peer).filter(|_| !self.is_polling && self.has_buffered_packets(peer)) {
            self.run_and_flush(|protocol, _| protocol.seal_batch(link));
        }
    }
}
