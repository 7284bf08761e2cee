//! The two rings between this process and one peer, and their bounce buffers.
//!
//! Writing a cache line that the peer has read invalidates the peer's copy, which costs as much as the read. A large
//! payload therefore goes into a bounce buffer, if the sender owns one. Ownership passes to the receiver, whose next
//! packet reuses the buffer while it is still cached. Buffers are never returned explicitly: a process that only sends
//! runs out of them, and then writes payloads into the ring.

use super::channel::{BOUNCE_BUFFER_COUNT, BounceBufferPool, Inbound, Outbound};
use super::ring::iter_payload_lines;
use crate::os::arch;
use crate::runtime::poll_delay::PollDelay;
use crate::transport::packet::{BounceBufferId, Header, Packet};
use std::mem::MaybeUninit;

/// Payloads up to this size, three cache lines with the header, are always in the ring, where they arrive sooner.
pub const MAX_BATCH_PAYLOAD_BYTES: usize = 160;
const MIN_BOUNCE_BYTES: usize = MAX_BATCH_PAYLOAD_BYTES + 1;

/// For larger payloads, the hardware prefetcher is as effective.
const MAX_PREFETCH_BYTES: usize = 1536;

const LATENCY_PROBE_INTERVAL_BYTES: u64 = 256 << 10;

/// The state of a shared-memory connection that affects how a sender should fragment and copy a message.
#[derive(Clone, Copy)]
pub struct SendHints {
    /// The number of packets whose payload can go into memory that this core has cached.
    pub cached_packet_count: usize,
    /// A cache line takes as long to reach the peer as to reach main memory.
    pub is_cross_cache: bool,
}

impl SendHints {
    /// Whether non-temporal stores are the faster way to write a large payload.
    #[inline]
    pub fn prefers_nontemporal_copy(self) -> bool {
        self.cached_packet_count == 0 && self.is_cross_cache
    }
}

#[repr(align(64))]
pub struct ShmEndpoint {
    pub outbound: Outbound,
    pub inbound: Inbound,
    /// A stack, so that the most recently used buffer is reused first. Indices below `BOUNCE_BUFFER_COUNT` belong to
    /// the outbound ring.
    owned_buffers: [u8; 2 * BOUNCE_BUFFER_COUNT],
    bounce_buffer_count: usize,
    /// The payload bytes sent and received in bounce buffers, which the ring cursors do not count.
    bounce_traffic: (u64, u64),
    /// The value of `bounce_traffic.1` from which the next large payload is used to measure the cache latency.
    next_probe_bytes: u64,
    poll_delay: PollDelay,
    /// The outbound ring's byte count at the last call of `spin_wait`.
    bytes_sent_at_last_wait: u64,
    expected_len: usize,
}

impl Default for ShmEndpoint {
    /// An unconnected endpoint.
    fn default() -> Self {
        Self {
            outbound: Outbound::UNCONNECTED,
            inbound: Inbound::unconnected(),
            owned_buffers: [0; _],
            bounce_buffer_count: 0,
            bounce_traffic: (0, 0),
            next_probe_bytes: 0,
            poll_delay: PollDelay::NEW,
            bytes_sent_at_last_wait: 0,
            expected_len: 0,
        }
    }
}

impl ShmEndpoint {
    pub fn connect(&mut self, outbound: Outbound) {
        if outbound.bounce_buffers.can_hold(MIN_BOUNCE_BYTES) {
            (0..BOUNCE_BUFFER_COUNT as u8).rev().for_each(|buffer| self.push_bounce_buffer(buffer));
        }
        self.outbound = outbound;
    }

    #[inline(always)]
    fn push_bounce_buffer(&mut self, buffer: u8) {
        self.owned_buffers[self.bounce_buffer_count % (2 * BOUNCE_BUFFER_COUNT)] = buffer;
        self.bounce_buffer_count += 1;
    }

    #[inline(always)]
    fn get_pool(&self, buffer: u8) -> BounceBufferPool {
        if usize::from(buffer) < BOUNCE_BUFFER_COUNT {
            self.outbound.bounce_buffers
        } else {
            self.inbound.bounce_buffers
        }
    }

    #[inline(always)]
    fn get_buffer_address(&self, buffer: u8) -> *mut u8 {
        self.get_pool(buffer).get_address(usize::from(buffer) % BOUNCE_BUFFER_COUNT)
    }

    /// The bytes of all packets, sent and consumed.
    pub fn get_traffic(&self) -> (u64, u64) {
        (
            self.outbound.ring.cursor().byte_count() + self.bounce_traffic.0,
            self.inbound.ring.cursor().byte_count() + self.bounce_traffic.1,
        )
    }

    #[inline(always)]
    pub fn get_send_hints(&self) -> Option<SendHints> {
        let is_cross_cache = self.outbound.ring.cache_latency.is_cross_cache();
        self.outbound.receiver().map(|_| SendHints { cached_packet_count: self.bounce_buffer_count, is_cross_cache })
    }

    #[inline(always)]
    pub fn select_bounce_buffer(&self, len: usize) -> Option<u8> {
        let top = || self.owned_buffers[..self.bounce_buffer_count].last().copied();
        // The bounce buffers of a peer in another job may be smaller than this process's packets.
        (len >= MIN_BOUNCE_BYTES).then(top)?.filter(|&index| self.get_pool(index).can_hold(len))
    }

    /// Whether the ring is known to have space for a packet with `len` bytes of payload.
    #[inline(always)]
    fn has_space(&self, len: usize) -> bool {
        self.outbound.ring.reserve(if self.select_bounce_buffer(len).is_some() { 0 } else { len }).is_some()
    }

    /// Reads the credit and grows the ring if needed. With `is_wakeup_armed`, requests a wakeup for new credit.
    pub fn try_make_space(&mut self, len: usize, is_wakeup_armed: bool) -> bool {
        self.outbound.ring.refresh_credit(is_wakeup_armed);
        if !self.has_space(len) {
            self.outbound.ring.grow_ring();
        }
        self.has_space(len)
    }

    /// Sends a packet if the ring is known to have space. `pack` writes the `len` bytes of payload.
    #[inline(always)]
    pub fn send(&mut self, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        let index = self.select_bounce_buffer(len);
        let Some(mut payload) = self.outbound.ring.reserve(if index.is_some() { 0 } else { len }) else {
            return false;
        };
        let mut buffer = None;
        if let Some(index) = index {
            self.bounce_buffer_count -= 1;
            self.bounce_traffic.0 += len as u64;
            // For the receiver, the inbound and outbound pools are swapped.
            (payload, buffer) =
                (self.get_buffer_address(index), BounceBufferId::new(index ^ BOUNCE_BUFFER_COUNT as u8));
        }
        pack(payload);
        // SAFETY: just reserved.
        unsafe { self.outbound.publish(header, len, buffer) };
        if buffer.is_none() && len < MAX_PREFETCH_BYTES {
            // Prefetch the lines of a later packet. Skip the next few lines, which the receiver polls.
            let later_record = self.outbound.ring.cursor().next_record().wrapping_add(1024);
            arch::prefetch_for_write(later_record);
            iter_payload_lines(later_record, len).for_each(arch::prefetch_for_write);
        }
        true
    }

    #[inline(always)]
    pub fn next_packet(&mut self) -> Option<Packet> {
        let packet = self.inbound.ring.next_packet()?;
        Some(self.resolve_payload(packet))
    }

    /// Like `next_packet`, for a caller that filters by packet kind. Ignores a payload of more than `max_len` bytes.
    #[inline(always)]
    pub fn peek(&mut self, max_len: usize) -> Option<Packet> {
        let packet = self.inbound.ring.peek()?;
        if packet.len <= max_len { Some(self.resolve_payload(packet)) } else { None }
    }

    /// See [`crate::transport::Transport::try_take_packet`].
    #[inline(always)]
    pub fn try_take_packet(&mut self, header: Header, max_len: usize) -> Option<Packet> {
        (!self.poll_delay.is_active()).then_some(())?;
        let packet = self.peek(max_len).filter(|packet| packet.header == header)?;
        (!self.inbound.ring.is_credit_due_after(packet)).then_some(())?;
        _ = self.consume(packet);
        Some(packet)
    }

    #[inline(always)]
    fn resolve_payload(&mut self, mut packet: Packet) -> Packet {
        // The condition always holds. It lets the compiler remove this branch where `len` is known to be small.
        packet.bounce_buffer = packet.bounce_buffer.filter(|_| packet.len >= MIN_BOUNCE_BYTES);
        if let Some(buffer) = packet.bounce_buffer {
            packet.payload = self.get_buffer_address(buffer.index());
            if packet.len > MAX_PREFETCH_BYTES && self.bounce_traffic.1 >= self.next_probe_bytes {
                self.probe_cache_latency(packet.payload);
            }
        }
        packet
    }

    /// The credit load is timed too, but packets in bounce buffers use so little of the ring that it is rare.
    #[cold]
    fn probe_cache_latency(&mut self, payload: *const u8) {
        self.next_probe_bytes = self.bounce_traffic.1 + LATENCY_PROBE_INTERVAL_BYTES;
        // SAFETY: the payload has arrived.
        self.outbound.ring.cache_latency.time_load(|| unsafe { payload.cast::<MaybeUninit<u8>>().read_volatile() });
    }

    /// Frees the packet that `peek` or `next_packet` returned. Returns whether credit is due to the sender.
    #[inline(always)]
    #[must_use]
    pub fn consume(&mut self, packet: Packet) -> bool {
        if let Some(buffer) = packet.bounce_buffer {
            self.push_bounce_buffer(buffer.index());
            self.bounce_traffic.1 += packet.len as u64;
        }
        self.inbound.ring.consume(packet)
    }

    /// The payload length of the last packet that `spin_wait` found.
    #[inline(always)]
    pub fn expected_len(&self) -> usize {
        self.expected_len
    }

    /// Spins at most `max_spins` times until a packet is available, and returns whether one is.
    #[inline(always)]
    pub fn spin_wait(&mut self, max_spins: u32) -> bool {
        let sent = self.outbound.ring.cursor().byte_count();
        let has_sent = std::mem::replace(&mut self.bytes_sent_at_last_wait, sent) != sent;
        // A peer that is not on the poll list is idle or remote.
        let max_spins = if self.inbound.last_prune_position.is_some() { max_spins } else { 0 };
        // For a large response, the arrival time varies by more than the delay would save.
        let is_timed = has_sent && max_spins > 0 && self.expected_len <= MAX_PREFETCH_BYTES;
        if is_timed {
            if self.poll_delay.begin_wait() {
                self.prefetch_response();
            }
            self.prefetch_for_reply(self.expected_len);
        }
        let mut spin_count = 0;
        let packet = loop {
            match self.inbound.ring.peek() {
                None if spin_count < max_spins => spin_count += 1,
                result => break result,
            }
            std::hint::spin_loop();
            if self.expected_len < MIN_BOUNCE_BYTES {
                self.prefetch_response();
            }
        };
        let Some(Packet { len, .. }) = packet else {
            self.poll_delay.disable();
            return false;
        };
        self.expected_len = len;
        if spin_count > 0 {
            self.prefetch_for_reply(len);
        }
        if is_timed {
            self.poll_delay.end_wait(spin_count)
        } else {
            self.poll_delay.disable()
        }
        true
    }

    /// Prefetches the ring slot for a reply of `len` bytes, which overlaps that cache miss with the program's work.
    #[inline(always)]
    pub fn prefetch_for_reply(&self, len: usize) {
        let record = self.outbound.ring.cursor().next_record();
        arch::prefetch_for_write(record);
        if len < MIN_BOUNCE_BYTES {
            iter_payload_lines(record, len).for_each(arch::prefetch_for_write);
        }
    }

    /// Prefetches `expected_len` bytes of the next payload, so that they arrive concurrently with the header.
    #[inline(always)]
    fn prefetch_response(&self) {
        if self.expected_len < MIN_BOUNCE_BYTES {
            return iter_payload_lines(self.inbound.ring.cursor().next_record(), self.expected_len)
                .for_each(arch::prefetch);
        }
        // The peer responds in the bounce buffer that it received last.
        let buffer = self.get_buffer_address(self.owned_buffers[self.bounce_buffer_count % (2 * BOUNCE_BUFFER_COUNT)]);
        arch::prefetch_range_for_write(buffer, self.expected_len);
    }
}
