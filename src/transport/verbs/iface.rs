//! The verbs implementation of [`Interface`].
//!
//! A packet is a send into the device's shared receive queue or, if it is small and its sender is active, an RDMA write
//! into an eager ring. A put is an RDMA write between the two user buffers.

use super::async_events::read_async_events;
use super::device::{Device, MAX_DEVICES, RecvBufferId, open_devices};
use super::eager_ring::{self, MAX_PAYLOAD_BYTES, MessageHeader};
use super::endpoint::{Regions, VerbsEndpoint, collect_regions};
use super::layouts::{IBV_ACCESS_LOCAL_WRITE, IBV_ACCESS_REMOTE_READ, IBV_ACCESS_REMOTE_WRITE};
use super::library;
use super::memory::MemoryRegion;
use super::wireup::Rail;
use crate::runtime::hash::FxHashMap;
use crate::runtime::{Peer, settings};
use crate::transport::address_vector::AddressVector;
use crate::transport::exposed_buffers::{ExposedBuffers, OUT_OF_BOUNDS};
use crate::transport::interface::{Capabilities, Event, Interface, RdmaOp, RemoteBuffer, RemoteKey};
use crate::transport::packet::{Header, Packet};
use crate::transport::rails::Rails;
use crate::transport::registration_cache::{self, MemoryLease};
use std::collections::VecDeque;
use std::io::Error;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

/// Every poll reads every eager ring, so only the first peers that request one get one.
const MAX_EAGER_RINGS: usize = 16;
/// A port's receive queue has the buffers for one eager message from each peer whose first rail it carries.
const RECV_BUFFERS_PER_PEER: usize = 16;
const RECV_BUFFER_INCREMENT: usize = 256;
/// Reading asynchronous events is a system call, so a polling rank reads the clock only after this many polls.
const ASYNC_EVENT_CHECK_POLLS: u32 = 256;
const ASYNC_EVENT_INTERVAL: Duration = Duration::from_millis(10);

/// The completion of a receive buffer.
#[derive(Clone, Copy)]
struct RecvCompletion {
    device: usize,
    qp_number: u32,
    buffer: RecvBufferId,
    /// Zero if the receive failed.
    len: usize,
}

#[derive(Default)]
pub struct VerbsInterface {
    /// Empty until the first endpoint is added.
    devices: &'static [Device],
    endpoints: FxHashMap<Peer, VerbsEndpoint>,
    /// Indexed by device index and queue pair number.
    peer_by_qp: FxHashMap<(usize, u32), Peer>,
    /// Peers with outstanding work requests.
    active_peers: Vec<Peer>,
    ring_peers: Vec<Peer>,
    /// Peers whose endpoints are closed once all their messages are read.
    exited_peers: Vec<Peer>,
    recv_completions: VecDeque<RecvCompletion>,
    /// Completions from peers that finished the wireup before this process added their endpoint.
    early_completions: Vec<RecvCompletion>,
    events: VecDeque<Event>,
    exposed_buffers: ExposedBuffers<Regions>,
    /// The buffer of the last delivered packet, which the next call of `next_event` reposts.
    current_packet: Option<RecvCompletion>,
    /// The index in `ring_peers` that this poll is reading, and the number of reads from that ring.
    ring_cursor: (usize, u32),
    ring_copy: [u64; eager_ring::SLOT_BYTES / 8],
    /// By device index, the number of peers whose first rail it has carried.
    peer_counts: [usize; MAX_DEVICES],
    poll_count: u32,
    last_async_event_check: Option<Instant>,
}

impl Interface for VerbsInterface {
    type Registration = (Regions, Option<MemoryLease>);

    fn get_capabilities(&self) -> Capabilities {
        let min_put_bytes = Some(settings().rdma_min_bytes);
        Capabilities { max_payload_bytes: MAX_PAYLOAD_BYTES, min_put_bytes, has_rdma: true }
    }

    #[inline]
    fn send(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        match self.endpoints.get_mut(&to).map(|endpoint| endpoint.send(header, len, pack)) {
            Some(Ok(false)) => return false,
            Some(Ok(true)) => self.post_queued_work(to),
            Some(Err(cause)) => self.fail_endpoint(to, &cause),
            None => {}
        }
        true
    }

    fn begin_poll(&mut self, _peers: &mut AddressVector) {
        self.poll_completion_queues();
        self.poll_count = self.poll_count.wrapping_add(1);
        if self.poll_count.is_multiple_of(ASYNC_EVENT_CHECK_POLLS)
            && self.last_async_event_check.is_none_or(|time| time.elapsed() >= ASYNC_EVENT_INTERVAL)
        {
            self.handle_async_events();
        }
    }

    #[inline]
    fn next_event(&mut self) -> Option<Event> {
        self.current_packet.take().into_iter().for_each(|current_packet| self.repost_buffer(current_packet));
        while let Some(completion) = self.recv_completions.pop_front() {
            match self.peer_by_qp.get(&(completion.device, completion.qp_number)) {
                None if completion.len > 0 => self.early_completions.push(completion),
                None => self.repost_buffer(completion),
                Some(&from) => {
                    if let event @ Some(_) = self.handle_receive(from, completion) {
                        return event;
                    }
                }
            }
        }
        while let Some(&from) = self.ring_peers.get(self.ring_cursor.0) {
            self.ring_cursor.1 += 1;
            if self.ring_cursor.1 <= eager_ring::SLOT_COUNT
                && let event @ Some(_) = self.read_from_ring(from)
            {
                return event;
            }
            self.ring_cursor = (self.ring_cursor.0 + 1, 0);
        }
        while let Some(peer) = self.exited_peers.pop() {
            self.close_endpoint(peer);
        }
        self.events.pop_front()
    }

    /// An eager-ring write that races with the credit update is found after the sleep times out.
    fn arm(&mut self) {
        self.handle_async_events();
        for peer in self.ring_peers.clone() {
            if self.endpoints.get_mut(&peer).is_some_and(|endpoint| endpoint.queue_credit_update(true)) {
                self.post_queued_work(peer);
            }
        }
        for device in self.devices {
            device.drain_cq_events();
            device.recv_cq.arm();
        }
        let active = self.active_peers.iter().filter_map(|peer| self.endpoints.get(peer));
        active.flat_map(|endpoint| endpoint.rails.iter()).for_each(|rail| rail.queue_pair.arm());
    }

    fn is_delivered(&mut self) -> bool {
        self.is_idle()
    }

    fn needs_pipelined_exposure(&self, address: *mut u8, len: usize) -> bool {
        !registration_cache::is_cacheable(address, len)
    }

    unsafe fn expose_recv_buffer(
        &mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize,
    ) -> Option<RemoteBuffer> {
        // SAFETY: the caller's contract; the regions are dropped when the buffer is complete or revoked.
        let (key, regions) = unsafe { self.endpoints.get(&writer)?.register_recv_buffer(address, len) }?;
        self.exposed_buffers.insert(writer, request_id, address, len, regions);
        Some(RemoteBuffer { remote_request_id: request_id, key })
    }

    fn revoke_recv_buffer(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        self.exposed_buffers.revoke(writer, request_id)
    }

    unsafe fn put(&mut self, to: Peer, target: RemoteBuffer, data: *const u8, len: usize, request_id: u64) -> bool {
        let Some(endpoint) = self.endpoints.get_mut(&to) else { return false };
        // SAFETY: the caller's contract.
        unsafe { endpoint.put(target, data.cast_mut(), len, request_id) };
        self.post_queued_work(to);
        true
    }

    unsafe fn register_memory(&mut self, address: *mut u8, len: usize) -> Option<(RemoteKey, Self::Registration)> {
        let access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
        // SAFETY: the caller's contract.
        let register = |device: &Device| unsafe { MemoryRegion::new_uncached(device.domain, address, len, access) };
        let (key, regions) = collect_regions(address, open_devices().ok()?.iter().map(register).enumerate())?;
        // The memory may also be the local buffer of transfers.
        Some((key, (regions, MemoryLease::new(address, len))))
    }

    unsafe fn start_rdma(&mut self, op: RdmaOp, local: *mut u8, len: usize, request_id: u64) -> bool {
        let Some(endpoint) = self.endpoints.get_mut(&op.owner) else { return false };
        // SAFETY: the caller's contract.
        unsafe { endpoint.queue_rdma(op, local, len, request_id) };
        self.post_queued_work(op.owner);
        true
    }
}

impl VerbsInterface {
    /// Returns the descriptors that must be added to the set that wakes this process.
    pub fn add_endpoint(&mut self, peer: Peer, rails: Rails<Rail>, name: String) -> Vec<BorrowedFd<'static>> {
        for (index, Rail { queue_pair, device, .. }) in rails.iter().enumerate() {
            debug!(1, "connected to {name} through verbs, as rail {index} on {}", queue_pair.device.port_info);
            self.peer_by_qp.insert((*device, queue_pair.address.number), peer);
        }
        let Rail { queue_pair, device, .. } = &rails[0];
        self.peer_counts[*device] += 1;
        let buffer_count = (self.peer_counts[*device] * RECV_BUFFERS_PER_PEER).next_multiple_of(RECV_BUFFER_INCREMENT);
        if let Err(cause) = queue_pair.device.reserve_recv_buffers(buffer_count) {
            debug!(1, "the receive queue cannot grow to {buffer_count} buffers: {cause}");
        }
        self.endpoints.insert(peer, VerbsEndpoint::new(rails, name));
        self.early_completions.drain(..).rev().for_each(|early| self.recv_completions.push_front(early));
        let previous_count = std::mem::replace(&mut self.devices, open_devices().unwrap_or_default()).len();
        let mut descriptors = Vec::from_iter(self.devices[previous_count..].iter().flat_map(Device::get_descriptors));
        // The ports of one adapter share a descriptor.
        descriptors.sort_by_key(AsRawFd::as_raw_fd);
        descriptors.dedup_by_key(|descriptor| descriptor.as_raw_fd());
        descriptors
    }

    #[inline]
    pub fn is_in_use(&self) -> bool {
        !self.devices.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.active_peers.is_empty()
    }

    /// Posts the work requests queued for `peer`, and adds it to `active_peers`.
    #[inline]
    fn post_queued_work(&mut self, peer: Peer) {
        let Some(endpoint) = self.endpoints.get_mut(&peer) else { return };
        if !std::mem::replace(&mut endpoint.is_listed_as_active, true) {
            self.active_peers.push(peer);
        }
        let posted = endpoint.rails.iter_mut().try_for_each(|rail| rail.queue_pair.post_pending());
        posted.unwrap_or_else(|cause| self.fail_endpoint(peer, &cause));
    }

    fn poll_completion_queues(&mut self) {
        self.ring_cursor = (0, 0);
        for (index, device) in self.devices.iter().enumerate() {
            device.recv_cq.drain(|work_completion| {
                let len = library::check_completion(work_completion).map_or(0, |()| work_completion.byte_len as usize);
                self.recv_completions.push_back(RecvCompletion {
                    device: index,
                    qp_number: work_completion.qp_num,
                    buffer: std::ptr::with_exposed_provenance_mut(work_completion.wr_id as usize),
                    len,
                });
            });
        }
        let mut failures = Vec::new();
        self.active_peers.retain(|peer| {
            let Some(endpoint) = self.endpoints.get_mut(peer) else { return false };
            for rail in endpoint.rails.iter_mut().filter(|rail| !rail.queue_pair.is_idle()) {
                let result = rail.queue_pair.poll_completions(|(local_request_id, len)| {
                    self.events.push_back(Event::LocalCompletion { local_request_id, len })
                });
                failures.extend(result.err().map(|cause| (*peer, cause)));
            }
            endpoint.is_listed_as_active = !endpoint.is_idle();
            endpoint.is_listed_as_active
        });
        failures.into_iter().for_each(|(peer, cause)| self.fail_endpoint(peer, &cause));
    }

    /// Handles the events of the devices, and those that invalidate cached registrations.
    #[cold]
    fn handle_async_events(&mut self) {
        // The cache needs the library lock, and a transport without devices may be used without it.
        if self.devices.is_empty() {
            return;
        }
        self.last_async_event_check = Some(Instant::now());
        registration_cache::release_unmapped();
        let devices = self.devices;
        for device in devices {
            for (qp_number, cause) in read_async_events(device) {
                let mut ports =
                    (0..devices.len()).filter(|&index| devices[index].port_info.context == device.port_info.context);
                if let Some(peer) = ports.find_map(|index| self.peer_by_qp.get(&(index, qp_number)).copied()) {
                    self.fail_endpoint(peer, &cause);
                }
            }
        }
    }

    fn repost_buffer(&self, completion: RecvCompletion) {
        let device = &self.devices[completion.device];
        // SAFETY: the buffer has completed on this device, and its message is consumed.
        unsafe { device.post_receive(completion.buffer) }
            .unwrap_or_else(|cause| fatal!("{}: {cause}", device.port_info));
    }

    /// Handles a receive completion. The buffer is reposted, unless it holds an undelivered packet.
    fn handle_receive(&mut self, from: Peer, completion: RecvCompletion) -> Option<Event> {
        // SAFETY: the element of a receive buffer is never freed.
        let message = std::ptr::with_exposed_provenance_mut::<u8>(unsafe { (*completion.buffer).addr } as usize);
        // SAFETY: a buffer is aligned and larger than a header, and its receive has completed.
        let header = unsafe { message.cast::<MessageHeader>().read() };
        let endpoint = self.endpoints.get_mut(&from).expect("every peer in `peer_by_qp` has an endpoint");
        let mut event = None;
        match (completion.len == size_of::<MessageHeader>() + usize::from(header.len)).then_some(header.message_type) {
            Some(eager_ring::PACKET) if header.sequence == endpoint.received_count + 1 => {
                self.current_packet = Some(completion);
                return Some(self.deliver_packet(from, header, message));
            }
            // The preceding packets are in the eager ring: a send completes only after earlier writes.
            Some(eager_ring::PACKET) if let earlier @ Some(_) = self.read_from_ring(from) => {
                self.recv_completions.push_front(completion);
                return earlier;
            }
            Some(eager_ring::WRITE_DONE) => {
                let ([request_id, offset], len) = (header.words, header.kind as usize);
                match self.exposed_buffers.reserve_range(from, request_id, offset as usize, len) {
                    Some(_) => event = Some(self.exposed_buffers.complete_range(request_id, len)),
                    None => self.fail_endpoint(from, &Error::other(OUT_OF_BOUNDS)),
                }
            }
            Some(eager_ring::RING_REQUEST) => self.grant_ring(from, header),
            Some(eager_ring::RING_GRANT) => self.endpoints.get_mut(&from)?.on_ring_granted(header),
            _ => self.fail_endpoint(from, &Error::other("a message was corrupted or out of order")),
        }
        self.repost_buffer(completion);
        event
    }

    fn grant_ring(&mut self, to: Peer, request: MessageHeader) {
        if self.ring_peers.len() < MAX_EAGER_RINGS
            && self.endpoints.get_mut(&to).is_some_and(|endpoint| endpoint.grant_ring(request))
        {
            self.ring_peers.push(to);
            self.post_queued_work(to);
        }
    }

    #[inline]
    fn read_from_ring(&mut self, from: Peer) -> Option<Event> {
        let endpoint = self.endpoints.get_mut(&from)?;
        let header = endpoint.reader.as_mut()?.read_message(endpoint.received_count + 1, &mut self.ring_copy)?;
        let message = self.ring_copy.as_mut_ptr().cast();
        Some(self.deliver_packet(from, header, message))
    }

    #[inline]
    fn deliver_packet(&mut self, from: Peer, header: MessageHeader, message: *mut u8) -> Event {
        if let Some(endpoint) = self.endpoints.get_mut(&from) {
            endpoint.received_count += 1;
            if endpoint.queue_credit_update(false) {
                self.post_queued_work(from);
            }
        }
        let payload = message.wrapping_add(size_of::<MessageHeader>());
        Event::Packet(from, Packet::new(Header { kind: header.kind, words: header.words }, payload, header.len.into()))
    }

    /// Closes the endpoint after reading the remaining messages, which have all arrived because `peer` has exited.
    pub fn on_peer_exit(&mut self, peer: Peer) {
        self.exited_peers.push(peer);
        self.poll_completion_queues();
    }

    #[cold]
    fn fail_endpoint(&mut self, peer: Peer, cause: &Error) {
        let Some(endpoint) = self.endpoints.get(&peer) else { return };
        let cause = error!(MPI_ERR_OTHER, "lost the RDMA connection to {}: {cause}", endpoint.peer_name);
        self.events.push_back(Event::PeerLost(peer, cause));
        self.close_endpoint(peer);
    }

    fn close_endpoint(&mut self, peer: Peer) {
        let Some(endpoint) = self.endpoints.remove(&peer) else { return };
        let unfinished = endpoint.rails.iter().flat_map(|rail| rail.queue_pair.iter_unfinished());
        self.events.extend(unfinished.map(|(local_request_id, len)| Event::LocalCompletion { local_request_id, len }));
        self.peer_by_qp.retain(|_, sender| *sender != peer);
        self.ring_peers.retain(|&other| other != peer);
        self.active_peers.retain(|&other| other != peer);
    }
}
