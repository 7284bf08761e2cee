//! [`Transport`], the counterpart of a UCX worker: it owns a process's interfaces and dispatches to them.
//!
//! Calls to shared memory are inlined. All other transports are reached through [`Network`].

use super::address::{LocalityId, PeerAddress};
use super::address_exchange::AddressExchange;
use super::address_vector::{AddressVector, ProcessId};
use super::interface::{Event, Interface, RdmaOp, RemoteBuffer, is_allowed};
use super::network::{Network, Registration, abort_on_peer_loss};
use super::packet::{Header, Packet};
use super::shm::{RecvQueue, RingSize, SendHints, ShmInterface};
use crate::bootstrap::job::Job;
use crate::runtime::lock::{Vci, VciSet};
use crate::runtime::progress_signal::ProgressSignal;
use crate::runtime::wait::WakeupEvent;
use crate::runtime::{Error, Peer, Result};
use crate::shmem::{Extent, MemoryDescriptor, PeerAccess, Segment, SharedMemory};

pub struct Transport {
    pub(super) shm: ShmInterface,
    network: Network,
    pub(super) peers: AddressVector,
    /// `None` for a VCI and for a simulated transport.
    exchange: Option<AddressExchange>,
    allows_shm: bool,
    /// While set, a packet for a peer that has exited is discarded without an error.
    is_finalizing: bool,
}

/// Start-up and shutdown.
impl Transport {
    /// Collective over the job, unless `is_local`. Call [`Self::try_resolve`] before using a peer.
    pub fn open(job: &'static Job, is_local: bool, has_vcis: bool) -> Result<Self> {
        let memory =
            SharedMemory::create().map_err(|cause| error!(MPI_ERR_OTHER, "cannot create shared memory: {cause}"))?;
        // The host map decides whether to listen, and listeners are part of the address.
        if !job.has_host_map() {
            job.fence()?;
        }
        let ring_size = RingSize::select(job.get_local_rank_count());
        debug!(0, "{} ranks on this host, with rings of {} KB", job.get_local_rank_count(), ring_size.capacity >> 10);
        let allows_shm = is_allowed("shm");
        if allows_shm && job.size > 1 {
            memory.address.serve_memfd(false);
        }
        let locality = LocalityId::of_this_process(allows_shm);
        let mut peers =
            AddressVector::new(job, PeerAddress { shm: memory.address, locality, has_vcis, listener: None, ofi: None });
        let mut network = Network::new(&memory.control.wakeup);
        let is_multi_host = job.get_local_rank_count() < job.size;
        if is_multi_host || !allows_shm && job.size > 1 {
            network.listen(is_multi_host, &mut peers)?;
        }
        let exchange = Some(AddressExchange::start(job, is_local, &mut peers, &mut network)?);
        let shm = ShmInterface::new(memory, None, ring_size, &peers);
        Ok(Self { shm, network, peers, exchange, allows_shm, is_finalizing: false })
    }

    /// Creates the transport of `vci`. It has its own rings, and reaches the peers for which [`Self::has_vcis_with`]
    /// holds.
    pub fn open_vci(&self, vci: Vci) -> Self {
        self.shm.memory.control.open_vci(vci);
        let peers = self.peers.clone_empty();
        let shm = ShmInterface::new(self.shm.memory.clone(), Some(vci), self.shm.ring_size, &peers);
        Self { shm, network: Network::new(self.get_wakeup_event()), peers, exchange: None, ..*self }
    }

    /// The VCIs that this process or a sender has opened.
    #[inline(always)]
    pub fn get_open_vcis(&self) -> VciSet {
        self.shm.memory.control.get_open_vcis()
    }

    /// Ranks 0 and 1 of a job that has no launcher, connected by bounded in-memory queues.
    #[cfg(test)]
    pub fn simulated_pair() -> [Self; 2] {
        super::simulated::SimulatedInterface::create_pair().map(|interface| {
            let (shm, peers) = ShmInterface::without_job(interface.local_peer, 2);
            let network = Network::simulate(&shm.memory.control.wakeup, interface);
            Self { shm, network, peers, exchange: None, allows_shm: true, is_finalizing: false }
        })
    }

    /// Whether the addresses of all `peers` are available. It queries the launcher, but never waits for a rank.
    pub fn try_resolve(&mut self, peers: &[Peer]) -> Result<bool> {
        let Some(exchange) = &mut self.exchange else { return Ok(true) };
        exchange.try_resolve(peers, &mut self.peers, &mut self.network)
    }

    /// From now on, the exit of a peer is not an error.
    pub fn begin_finalize(&mut self) {
        self.is_finalizing = true;
    }

    /// Reverts [`Self::begin_finalize`] and [`Self::try_finalize`], for a process that continues to use MPI.
    pub fn cancel_finalize(&mut self) {
        self.is_finalizing = false;
        self.shm.set_finalized(false);
    }

    /// Notifies peers that this process may exit. Returns whether it can do so without losing sent data.
    pub fn try_finalize(&mut self) -> bool {
        if self.exchange.as_mut().is_some_and(|exchange| !exchange.try_finish(&mut self.peers, &mut self.network)) {
            return false;
        }
        self.shm.set_finalized(true);
        self.network.try_finalize()
    }

    /// Notifies a disconnected peer that the exit of this process is not an error.
    pub fn disconnect_peer(&mut self, peer: Peer) {
        self.network.disconnect_peer(peer);
        self.shm.release_exited_peers(&mut self.peers);
    }

    /// Aborts the job, unless the exit of `peer` is expected.
    #[cold]
    pub fn handle_peer_loss(&self, peer: Peer, cause: Error) {
        if !self.is_finalizing && !self.shm.has_exited(peer) {
            abort_on_peer_loss(peer, &cause);
        }
    }
}

/// Peers and their addresses.
impl Transport {
    #[inline]
    pub fn get_local_peer(&self) -> Peer {
        self.peers.get_local_peer()
    }

    /// The ranks of this job plus the known processes of other jobs.
    pub fn get_peer_count(&self) -> usize {
        self.peers.get_peer_count()
    }

    pub fn get_process_id(&self, peer: Peer) -> ProcessId {
        self.peers.get_process_id(peer)
    }

    pub fn find_peer(&self, id: ProcessId) -> Option<Peer> {
        self.peers.find_peer(id)
    }

    /// `None` for a process of another job.
    pub fn get_host_index(&self, peer: Peer) -> Option<u32> {
        self.peers.get_host_index(peer)
    }

    /// Equal for the ranks of a host that can share memory.
    pub fn get_shm_domain_id(&self) -> u64 {
        if self.allows_shm { self.peers.local_address.locality.shm_domain } else { self.peers.local_id.rank }
    }

    /// This process's pid, without a system call.
    pub fn get_local_pid(&self) -> libc::pid_t {
        self.peers.local_address.shm.pid
    }

    /// The pid of a peer on this host, if it belongs to another job.
    pub fn get_foreign_pid(&self, peer: Peer) -> Option<libc::pid_t> {
        let address = self.peers.get_cached_address(peer).filter(|_| self.get_host_index(peer).is_none());
        address.map(|address| address.shm.pid)
    }

    pub fn resolve_address(&mut self, peer: Peer) -> Result<&PeerAddress> {
        self.peers.resolve_address(peer)
    }

    /// This process's address, for a process of another job. With `for_other_hosts`, it starts listening if needed.
    pub fn export_address(&mut self, for_other_hosts: bool) -> Result<PeerAddress> {
        if self.allows_shm {
            self.shm.memory.address.serve_memfd(true);
        }
        if for_other_hosts && Network::is_allowed() && !self.network.listens_for_other_hosts {
            self.network.listen(true, &mut self.peers)?;
        }
        Ok(self.peers.local_address.clone())
    }

    /// Imports the address of a process. A known process keeps its peer index.
    pub fn add_peer(&mut self, id: ProcessId, address: PeerAddress) -> Peer {
        self.shm.release_exited_peers(&mut self.peers);
        self.shm.insert_peer(id, address, &mut self.peers)
    }

    /// Whether a process of another job with `address` is reached through shared memory.
    pub fn is_same_node(&self, address: &PeerAddress) -> bool {
        address.is_same_node(&self.peers.local_address)
    }

    /// Whether packets for `peer` go over the network.
    pub fn is_remote(&self, peer: Peer) -> bool {
        let local_peer = self.get_local_peer();
        match self.get_host_index(peer) {
            _ if peer == local_peer => false,
            None => !self.peers.get_cached_address(peer).is_some_and(|address| self.is_same_node(address)),
            host => !self.allows_shm || host != self.get_host_index(local_peer) || self.peers.is_shm_unreachable(peer),
        }
    }

    /// Whether `peer` and this process can map each other's segments. It is false for processes of other jobs, so
    /// that all members of a communicator that spans jobs agree.
    pub fn shares_memory_with(&self, peer: Peer) -> bool {
        self.get_host_index(peer).is_some() && !self.is_remote(peer)
    }

    /// Whether this process and `peer` can communicate through a VCI. The relation is symmetric and transitive, so the
    /// members of a communicator agree on whether it holds among all of them.
    #[inline]
    pub fn has_vcis_with(&self, peer: Peer) -> bool {
        self.peers.has_vcis_with(peer) && self.shares_memory_with(peer)
    }

    /// False if all peers so far are reached through shared memory.
    #[inline(always)]
    pub fn has_network(&self) -> bool {
        self.network.is_open()
    }
}

/// Sending. See [`Interface`] for the contracts.
impl Transport {
    /// The largest payload of a packet for `peer`. It can change once, before the first packet is accepted.
    #[inline(always)]
    pub fn get_max_payload(&self, peer: Peer) -> usize {
        match self.get_ring_capacity(peer) {
            Some(_) => self.shm.get_capabilities().max_payload_bytes,
            None => self.network.get_max_payload(peer),
        }
    }

    /// The capacity in bytes of the shared-memory ring to `peer`, or `None` if `peer` is remote.
    #[inline(always)]
    pub fn get_ring_capacity(&self, peer: Peer) -> Option<usize> {
        (!self.has_network() || !self.is_remote(peer)).then_some(self.shm.ring_size.capacity)
    }

    /// `None` unless `to` is connected through shared memory.
    #[inline(always)]
    pub fn get_send_hints(&self, to: Peer) -> Option<SendHints> {
        self.shm.endpoints.get(to.index())?.get_send_hints()
    }

    /// Whether a payload of `len` bytes for `to` would go into a shared-memory bounce buffer.
    #[inline(always)]
    pub fn has_bounce_buffer(&self, to: Peer, len: usize) -> bool {
        self.shm.endpoints.get(to.index()).is_some_and(|endpoint| endpoint.select_bounce_buffer(len).is_some())
    }

    /// Sends a packet if `to` is connected through shared memory and its ring is known to have space.
    #[inline(always)]
    pub fn try_send_inline(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        self.shm.try_send_inline(to, header, len, pack)
    }

    /// Sends a packet whose `len` bytes of payload `pack` writes. Returns false if the caller must retry after a poll.
    #[inline(always)]
    pub fn send(&mut self, to: Peer, header: Header, len: usize, mut pack: impl FnMut(*mut u8)) -> bool {
        self.try_send_inline(to, header, len, &mut pack) || self.send_slow(to, header, len, &mut pack)
    }

    #[inline(never)]
    fn send_slow(&mut self, to: Peer, header: Header, len: usize, pack: &mut dyn FnMut(*mut u8)) -> bool {
        // A peer's packet may need a reply before this process calls the constructor that resolves the peer.
        if !self.try_resolve(&[to]).unwrap_or_else(|cause| abort_on_peer_loss(to, &cause)) {
            return false;
        }
        if !self.shm.is_connected(to) {
            if self.is_remote(to) {
                return self.network.send(to, header, len, pack, &mut self.peers);
            }
            if let Err(cause) = self.connect_shm(to) {
                self.handle_peer_loss(to, cause);
                return true;
            }
        }
        self.shm.send(to, header, len, pack) || self.is_finalizing && self.shm.is_peer_finalized(to)
    }

    fn connect_shm(&mut self, to: Peer) -> Result {
        self.shm.connect(to, self.peers.resolve_address(to)?.shm)
    }

    /// Whether a packet for `peer` may be buffered until the end of the next poll.
    #[inline]
    pub fn has_buffered_packets(&mut self, peer: Peer) -> bool {
        self.network.has_buffered_packets(peer)
    }

    /// Sends the packets that are buffered for `peer`.
    #[inline]
    pub fn flush_now(&mut self, peer: Peer) {
        self.network.flush_now(peer);
    }

    /// Makes the next packet for each peer bypass batching, for a sender that is about to block.
    #[inline]
    pub fn end_batches(&mut self) {
        self.network.end_batches();
    }

    /// Whether everything sent has reached the peers' hosts.
    pub fn is_delivered(&mut self) -> bool {
        self.network.is_delivered()
    }

    /// A counter that increases with every packet sent to `peer`.
    pub fn get_bytes_sent_to(&self, peer: Peer) -> u64 {
        self.shm.get_bytes_sent_to(peer) + self.network.get_bytes_sent_to(peer)
    }

    /// The bytes sent and the bytes consumed, over all packets and puts.
    pub fn get_traffic(&self) -> (u64, u64) {
        let (shm, network) = (self.shm.get_traffic(), self.network.get_traffic());
        (shm.0 + network.0, shm.1 + network.1)
    }

    /// The network's part of [`Self::get_traffic`]. Nothing is in flight when the two sums over a job are equal.
    pub fn get_network_traffic(&self) -> (u64, u64) {
        self.network.get_traffic()
    }
}

/// Receiving in place, from peers on this node.
impl Transport {
    /// Starts a poll, which visits `get_polled_peer(0)`, `get_polled_peer(1)` and so on.
    #[inline(always)]
    pub fn begin_poll(&mut self) {
        self.shm.begin_poll(&mut self.peers);
    }

    #[inline(always)]
    pub fn get_polled_peer(&self, index: usize) -> Option<Peer> {
        self.shm.get_polled_peer(index)
    }

    /// The next packet from `from`, which stays queued until [`Self::consume`].
    #[inline(always)]
    pub fn peek(&mut self, from: Peer) -> Option<Packet> {
        self.shm.peek(from)
    }

    #[inline(always)]
    pub fn consume(&mut self, from: Peer, packet: Packet) {
        self.shm.consume(from, packet);
    }

    /// Changes the kind of the packet that [`Self::peek`] returns.
    pub fn set_packet_kind(&mut self, from: Peer, kind: u32) {
        self.shm.endpoints[from.index()].inbound.ring.set_packet_kind(kind);
    }

    /// Spins at most `max_spins` times until `from` has a packet, and returns whether it has.
    #[inline(always)]
    pub fn spin_wait(&mut self, from: Peer, max_spins: u32) -> bool {
        let Some(endpoint) = self.shm.endpoints.get_mut(from.index()) else { return false };
        endpoint.spin_wait(max_spins)
    }

    /// The payload length of the last packet that [`Self::spin_wait`] found.
    #[inline(always)]
    pub fn get_expected_len(&self, from: Peer) -> usize {
        self.shm.endpoints.get(from.index()).map_or(0, |endpoint| endpoint.expected_len())
    }

    /// Like [`Self::try_recv_inline`], but declines if credit would be due or polls of `from` are being delayed. The
    /// payload is valid until the next call of this transport.
    #[inline(always)]
    pub fn try_take_packet(&mut self, from: Peer, header: Header, max_len: usize) -> Option<Packet> {
        let packet = self.shm.endpoints.get_mut(from.index())?.try_take_packet(header, max_len)?;
        debug!(3, "from {from}: {header:x?} with {} bytes", packet.len);
        Some(packet)
    }

    /// Consumes the next packet from `from` if it has `header` and at most `max_len` bytes, which `copy` receives.
    /// Returns the length, and whether credit was returned to the sender.
    #[inline(always)]
    pub fn try_recv_inline(
        &mut self, from: Peer, header: Header, max_len: usize, copy: impl FnOnce(*const u8, usize),
    ) -> Option<(usize, bool)> {
        self.shm.try_recv_inline(from, header, max_len, copy)
    }

    /// For receiving a batch of small packets. Call [`Self::finish_batch`] if any were consumed.
    #[inline(always)]
    pub fn get_recv_queue(&mut self, from: Peer) -> Option<RecvQueue<'_>> {
        Some(self.shm.endpoints.get_mut(from.index())?.inbound.ring.as_queue())
    }

    #[inline(always)]
    pub fn finish_batch(&mut self, from: Peer, expects_reply: bool) {
        self.shm.finish_batch(from, expects_reply);
    }
}

/// Events and RDMA, for remote peers.
impl Transport {
    /// Starts a sequence of [`Self::next_event`] calls. Returns whether a connection was established or has failed.
    pub fn begin_network_poll(&mut self) -> bool {
        self.network.begin_poll(self.shm.get_polled_peer(0).is_some(), &mut self.peers)
    }

    #[inline]
    pub fn next_event(&mut self) -> Option<Event> {
        self.network.next_event()
    }

    /// Flushes buffered packets. Returns whether the next poll has an event.
    pub fn end_network_poll(&mut self) -> bool {
        self.network.end_poll()
    }

    /// Lets `writer` put into a buffer, if its transport supports that for `len` bytes.
    ///
    /// # Safety
    /// `address` is writable for `len` bytes until [`Event::RemoteWriteDone`] has reported all, or until revocation.
    pub unsafe fn expose_recv_buffer(
        &mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize,
    ) -> Option<RemoteBuffer> {
        // SAFETY: the caller's contract.
        unsafe { self.network.expose_recv_buffer(writer, request_id, address, len) }
    }

    /// Whether a buffer for `writer` should be exposed in fragments, to overlap its registration with the transfer.
    pub fn needs_pipelined_exposure(&self, writer: Peer, address: *mut u8, len: usize) -> bool {
        self.network.needs_pipelined_exposure(writer, address, len)
    }

    /// Revokes a buffer that `writer` has rejected. Returns `None` if there is none.
    pub fn revoke_recv_buffer(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        self.network.revoke_recv_buffer(writer, request_id)
    }

    /// Starts to fill the buffer that `to` exposed, or returns false.
    ///
    /// # Safety
    /// `data` is readable for `len` bytes until [`Event::LocalCompletion`] has reported all.
    pub unsafe fn put(&mut self, to: Peer, target: RemoteBuffer, data: *const u8, len: usize, request_id: u64) -> bool {
        self.network.connect_extra_rails(to, &mut self.peers);
        // SAFETY: the caller's contract.
        unsafe { self.network.put(to, target, data, len, request_id) }
    }

    /// Registers memory as the target of peers' [`Self::start_rdma`], if some transport supports RDMA.
    ///
    /// # Safety
    /// `address` is writable for `len` bytes until the registration is dropped.
    pub unsafe fn register_memory(&mut self, address: *mut u8, len: usize) -> Option<Registration> {
        // SAFETY: the caller's contract.
        unsafe { self.network.register_memory(address, len) }
    }

    /// Starts an RDMA read or write, or returns false if the transport to `op.owner` has none.
    ///
    /// # Safety
    /// `local` is valid for `len` bytes until [`Event::LocalCompletion`] has reported all.
    pub unsafe fn start_rdma(&mut self, op: RdmaOp, local: *mut u8, len: usize, request_id: u64) -> bool {
        // SAFETY: the caller's contract.
        unsafe { self.network.start_rdma(op, local, len, request_id) }
    }
}

/// Sleeping and waking.
impl Transport {
    /// The event on which this process sleeps.
    #[inline]
    pub fn get_wakeup_event(&self) -> &'static WakeupEvent {
        &self.shm.memory.control.wakeup
    }

    /// The signal through which peers wake this process's progress thread.
    pub fn get_progress_signal(&self) -> &'static ProgressSignal {
        &self.shm.memory.control.progress_signal
    }

    /// `None` unless `peer` is connected through shared memory.
    pub fn get_peer_signal(&self, peer: Peer) -> Option<&ProgressSignal> {
        Some(&self.shm.endpoints.get(peer.index())?.outbound.receiver()?.progress_signal)
    }

    /// Makes the progress thread of a peer on this host serve active messages from now on.
    pub fn require_peer_progress(&mut self, peer: Peer) {
        self.wake_peer(peer);
        if let Some(signal) = self.get_peer_signal(peer) {
            signal.has_message_origin.store(true, std::sync::atomic::Ordering::SeqCst);
            signal.request_progress();
        }
    }

    /// The other processes that are connected through shared memory, with their signals.
    pub fn iter_peer_signals(&self) -> impl Iterator<Item = (Peer, &ProgressSignal)> {
        let peers = self.shm.connected_peers.iter().filter(|&&peer| peer != self.get_local_peer());
        peers.filter_map(|&peer| Some((peer, self.get_peer_signal(peer)?)))
    }

    /// Makes the next poll cover idle peers too, and arms the transports if the wakeup event is armed. Call it after
    /// arming the event and after each sleep.
    pub fn poll_all(&mut self) {
        self.network.poll_all();
        self.shm.poll_all();
    }

    /// Wakes a peer on this host that waits for a change in shared memory.
    pub fn wake_peer(&mut self, peer: Peer) {
        // The connection fails if the peer has exited.
        if self.shm.is_connected(peer) || !self.is_remote(peer) && self.connect_shm(peer).is_ok() {
            self.shm.wake_peer(peer);
        }
    }
}

/// Shared segments and cross-memory attach, by peer.
impl Transport {
    /// `len` is not zero, and `alignment` is a power of two.
    pub fn create_segment(&self, len: usize, alignment: usize) -> std::io::Result<Segment> {
        self.shm.memory.create_segment(len, alignment)
    }

    /// Maps a segment that `owner` created, at a multiple of `alignment`.
    pub fn attach_segment(&mut self, owner: Peer, extent: Extent, alignment: usize) -> Result<Segment> {
        Segment::attach(self.peers.resolve_address(owner)?.shm, extent, alignment)
            .map_err(|cause| error!(MPI_ERR_NO_MEM, "cannot map the memory of {owner}: {cause}"))
    }

    /// Describes a buffer that a peer on this node may read or write.
    pub fn describe_buffer(&self, address: *mut u8, len: usize) -> MemoryDescriptor {
        MemoryDescriptor::new(address, len)
    }

    /// Single-copy access to a buffer that `owner` described, if available.
    pub fn get_peer_access(&mut self, owner: Peer, buffer: MemoryDescriptor) -> Option<PeerAccess> {
        (!self.is_remote(owner)).then_some(())?;
        self.shm.memory.get_peer_access(self.peers.resolve_address(owner).ok()?.shm, buffer)
    }

    /// Disables cross-memory attach, unless `cause` is specific to one buffer.
    pub fn handle_cma_error(&mut self, cause: &std::io::Error) {
        self.shm.memory.handle_cma_error(cause);
    }
}
