//! The shared-memory implementation of [`Interface`].
//!
//! Only the rings of recently active peers are polled. Other senders ring a doorbell, so an idle peer costs nothing.

use super::channel::{Inbound, Outbound};
use super::endpoint::ShmEndpoint;
use super::ring::RingSize;
use crate::os::process;
use crate::runtime::hash::FxHashSet;
use crate::runtime::lock::Vci;
use crate::runtime::{Peer, PeerTable, Result};
use crate::shmem::{Doorbells, MemfdAddress, SharedMemory};
use crate::transport::address::PeerAddress;
use crate::transport::address_vector::{AddressVector, ProcessId};
use crate::transport::interface::{Capabilities, Interface};
use crate::transport::packet::{Header, Packet};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

/// Up to this many peers, polling an idle ring costs less than pruning it.
const MAX_UNPRUNED_PEERS: usize = 4;
const PRUNE_INTERVAL_POLLS: u32 = 256;
/// Foreign peers checked for exit per new connection. Above 1, cleanup outpaces arrivals.
const EXIT_CHECKS_PER_CONNECTION: usize = 4;

pub struct ShmInterface {
    pub endpoints: PeerTable<ShmEndpoint>,
    pub memory: SharedMemory,
    pub ring_size: RingSize,
    /// The rings of a VCI connect it to the same VCI of each peer.
    vci: Option<Vci>,
    doorbells: &'static Doorbells,
    local_id: ProcessId,
    job_size: u32,
    /// The peers to which this process has a ring.
    pub connected_peers: Vec<Peer>,
    polled_peers: Vec<Peer>,
    polls_since_prune: u32,
    /// The sender of each accepted ring in this process's memfd, by ring index.
    ring_senders: Vec<Option<Peer>>,
    /// Processes of other jobs on this node, least recently checked first. Their rings are released when they exit,
    /// not when they disconnect, because they may connect again.
    foreign_peers: VecDeque<(Peer, libc::pid_t)>,
    exited_peers: FxHashSet<Peer>,
    /// The bytes sent and consumed on released rings.
    released_traffic: (u64, u64),
}

impl Interface for ShmInterface {
    type Registration = ();

    /// Large messages use cross-memory attach, which is synchronous and so not part of this interface.
    #[inline(always)]
    fn get_capabilities(&self) -> Capabilities {
        Capabilities { max_payload_bytes: self.ring_size.max_payload(), min_put_bytes: None, has_rdma: false }
    }

    #[inline(always)]
    fn try_send_inline(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        let Some(endpoint) = self.endpoints.get_mut(to.index()) else { return false };
        let is_sent = endpoint.send(header, len, pack);
        if is_sent {
            debug!(3, "to {to}: {header:x?} with {len} bytes");
        }
        is_sent
    }

    fn send(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        self.endpoints[to.index()].try_make_space(len, self.memory.control.wakeup.is_armed())
            && self.try_send_inline(to, header, len, pack)
    }

    #[inline(always)]
    fn begin_poll(&mut self, peers: &mut AddressVector) {
        if !self.doorbells.is_empty() {
            self.handle_doorbells(peers);
        }
        if self.polled_peers.len() > MAX_UNPRUNED_PEERS {
            self.polls_since_prune += 1;
            if self.polls_since_prune >= PRUNE_INTERVAL_POLLS {
                self.prune_idle_peers();
            }
        }
    }

    #[inline(always)]
    fn get_polled_peer(&self, index: usize) -> Option<Peer> {
        self.polled_peers.get(index).copied()
    }

    #[inline(always)]
    fn peek(&mut self, from: Peer) -> Option<Packet> {
        self.endpoints.get_mut(from.index())?.next_packet()
    }

    #[inline(always)]
    fn consume(&mut self, from: Peer, packet: Packet) {
        debug!(3, "from {from}: {:x?} with {} bytes", packet.header, packet.len);
        if self.endpoints[from.index()].consume(packet) {
            self.return_credit(from);
        }
    }

    /// A sender reads the `is_polled` flag without a fence, so it can skip the doorbell of a ring that was just
    /// pruned. This scan guarantees that such a packet is found.
    fn poll_all(&mut self) {
        for ring in 0..self.ring_senders.len() {
            if let Some(peer) = self.ring_senders[ring].filter(|&peer| self.peek(peer).is_some()) {
                self.start_polling(peer);
            }
        }
    }
}

/// Connections.
impl ShmInterface {
    pub fn new(memory: SharedMemory, vci: Option<Vci>, ring_size: RingSize, peers: &AddressVector) -> Self {
        Self {
            endpoints: PeerTable::default(),
            vci,
            doorbells: memory.control.get_doorbells(vci),
            memory,
            ring_size,
            local_id: peers.local_id,
            job_size: peers.job_size,
            connected_peers: Vec::new(),
            polled_peers: Vec::new(),
            polls_since_prune: 0,
            ring_senders: Vec::new(),
            foreign_peers: VecDeque::new(),
            exited_peers: FxHashSet::default(),
            released_traffic: (0, 0),
        }
    }

    #[cfg(test)]
    pub fn without_job(local_peer: Peer, job_size: u32) -> (Self, AddressVector) {
        let memory = SharedMemory::create().unwrap();
        let address = PeerAddress {
            shm: memory.address,
            locality: Default::default(),
            has_vcis: false,
            listener: None,
            ofi: None,
        };
        let peers = AddressVector::without_job(ProcessId { job: 0, rank: local_peer.0.into() }, job_size, address);
        (Self::new(memory, None, RingSize::select(job_size), &peers), peers)
    }

    /// Adds a process to `peers`, and tracks its exit if it is a new process of another job on this node.
    pub fn insert_peer(&mut self, id: ProcessId, address: PeerAddress, peers: &mut AddressVector) -> Peer {
        let is_tracked = peers.find_peer(id).is_none() && address.is_same_node(&peers.local_address);
        let pid = address.shm.pid;
        let peer = peers.insert_address(id, address);
        self.foreign_peers.extend(is_tracked.then_some((peer, pid)));
        peer
    }

    pub fn is_connected(&self, peer: Peer) -> bool {
        self.endpoints[peer.index()].outbound.receiver().is_some()
    }

    /// Creates the ring to `to`, which is not connected yet.
    pub fn connect(&mut self, to: Peer, address: MemfdAddress) -> Result {
        let result = Outbound::connect(address, self.vci, self.ring_size, self.local_id, self.memory.address);
        let outbound = result.map_err(|cause| match cause.raw_os_error() {
            Some(libc::EMFILE) => fatal!("connecting to {to} needs a file descriptor; raise `ulimit -n`"),
            Some(libc::ENFILE | libc::ENOMEM | libc::ENOSPC) => fatal!("cannot connect to {to}: {cause}"),
            _ => error!(MPI_ERR_OTHER, "cannot share memory with process {}: {cause}", address.pid),
        })?;
        self.endpoints[to.index()].connect(outbound);
        self.connected_peers.push(to);
        debug!(1, "connected to {to} through shared memory");
        Ok(())
    }

    fn accept_ring(&mut self, ring: u32, peers: &mut AddressVector) -> Peer {
        let (inbound, sender, shm) = Inbound::accept(self.memory.file(), self.memory.control.get_ring_extent(ring))
            .unwrap_or_else(|cause| fatal!("cannot map a peer's ring: {cause}"));
        let peer =
            self.insert_peer(sender, PeerAddress { shm, listener: None, ofi: None, ..peers.local_address }, peers);
        self.endpoints[peer.index()].inbound = inbound;
        self.ring_senders.resize(self.ring_senders.len().max(ring as usize + 1), None);
        self.ring_senders[ring as usize] = Some(peer);
        peer
    }

    pub fn set_finalized(&self, is_finalized: bool) {
        self.memory.control.is_finalized.store(is_finalized, Relaxed);
    }

    pub fn is_peer_finalized(&self, peer: Peer) -> bool {
        self.endpoints[peer.index()].outbound.receiver().is_some_and(|receiver| receiver.is_finalized.load(Relaxed))
    }

    /// Whether `peer` is a process of another job whose rings were released.
    pub fn has_exited(&self, peer: Peer) -> bool {
        self.exited_peers.contains(&peer)
    }

    pub fn release_exited_peers(&mut self, peers: &mut AddressVector) {
        for _ in 0..self.foreign_peers.len().min(EXIT_CHECKS_PER_CONNECTION) {
            if let Some((peer, pid)) = self.foreign_peers.pop_front()
                && !(process::has_exited(pid) && self.try_release_rings(peer, peers))
            {
                self.foreign_peers.push_back((peer, pid));
            }
        }
    }

    /// Returns false if `peer` has unconsumed packets.
    fn try_release_rings(&mut self, peer: Peer, peers: &mut AddressVector) -> bool {
        self.handle_doorbells(peers);
        if self.peek(peer).is_some() {
            return false;
        }
        let (sent, received) = std::mem::take(&mut self.endpoints[peer.index()]).get_traffic();
        self.released_traffic = (self.released_traffic.0 + sent, self.released_traffic.1 + received);
        self.exited_peers.insert(peer);
        self.connected_peers.retain(|&other| other != peer);
        self.polled_peers.retain(|&other| other != peer);
        if let Some(ring) = self.ring_senders.iter().position(|&sender| sender == Some(peer)) {
            self.ring_senders[ring] = None;
            self.memory.control.remove_ring(self.memory.file(), ring as u32);
        }
        debug!(1, "released the rings of {peer}, which has exited");
        true
    }

    pub fn get_bytes_sent_to(&self, peer: Peer) -> u64 {
        self.endpoints[peer.index()].outbound.ring.cursor().byte_count()
    }

    pub fn get_traffic(&self) -> (u64, u64) {
        let traffic = self.endpoints.iter().map(ShmEndpoint::get_traffic);
        traffic.fold(self.released_traffic, |total, (sent, received)| (total.0 + sent, total.1 + received))
    }
}

/// Doorbells, the poll list and wakeups.
impl ShmInterface {
    #[cold]
    fn handle_doorbells(&mut self, peers: &mut AddressVector) {
        self.doorbells.drain(|ring| {
            let sender = self.ring_senders.get(ring as usize).copied().flatten();
            let peer = sender.unwrap_or_else(|| self.accept_ring(ring, peers));
            self.start_polling(peer);
        });
    }

    fn start_polling(&mut self, peer: Peer) {
        let inbound = &mut self.endpoints[peer.index()].inbound;
        inbound.set_polled(true);
        if inbound.last_prune_position.replace(u64::MAX).is_none() {
            self.polled_peers.push(peer);
        }
    }

    /// Clears the `is_polled` flag of an idle ring, and removes the ring only in the next call, so that a packet sent
    /// concurrently with the flag's change is still found.
    #[cold]
    pub fn prune_idle_peers(&mut self) {
        self.polls_since_prune = 0;
        self.polled_peers.retain(|peer| {
            let inbound = &mut self.endpoints[peer.index()].inbound;
            let position = Some(inbound.ring.cursor().byte_count());
            let is_active = inbound.last_prune_position != position || inbound.ring.peek().is_some();
            let is_retained = inbound.set_polled(is_active) || is_active;
            inbound.last_prune_position = position.filter(|_| is_retained);
            is_retained
        });
    }

    #[cold]
    fn return_credit(&mut self, to: Peer) {
        let inbound = &mut self.endpoints[to.index()].inbound;
        // The connection fails if the sender has exited.
        if inbound.ring.return_credit()
            && let Some(address) = inbound.get_sender_address()
            && (self.is_connected(to) || self.connect(to, address).is_ok())
        {
            self.wake_peer(to);
        }
    }

    /// Does nothing unless `peer` is connected.
    pub fn wake_peer(&self, peer: Peer) {
        let outbound = &self.endpoints[peer.index()].outbound;
        if peer.0 >= self.job_size {
            // The doorbell makes a process of another job accept the ring, so that it can release the ring later.
            outbound.notify_receiver();
        } else if let Some(receiver) = outbound.receiver() {
            receiver.wakeup.notify();
        }
    }
}

/// The fast paths. [`crate::transport::Transport`] documents them.
impl ShmInterface {
    #[inline(always)]
    pub fn try_recv_inline(
        &mut self, from: Peer, header: Header, max_len: usize, copy: impl FnOnce(*const u8, usize),
    ) -> Option<(usize, bool)> {
        let endpoint = self.endpoints.get_mut(from.index())?;
        let packet = endpoint.peek(max_len).filter(|packet| packet.header == header)?;
        let returns_credit = endpoint.consume(packet);
        // The payload stays valid until credit is returned or its bounce buffer is reused.
        copy(packet.payload, packet.len);
        debug!(3, "from {from}: {header:x?} with {} bytes", packet.len);
        if returns_credit {
            self.return_credit(from);
        }
        Some((packet.len, returns_credit))
    }

    #[inline(always)]
    pub fn finish_batch(&mut self, from: Peer, expects_reply: bool) {
        let endpoint = &self.endpoints[from.index()];
        if expects_reply {
            endpoint.prefetch_for_reply(0);
        }
        if endpoint.inbound.ring.is_credit_due() {
            self.return_credit(from);
        }
    }
}
