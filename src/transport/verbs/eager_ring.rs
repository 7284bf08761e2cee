//! The message format, and the eager ring into which an active sender writes small packets by RDMA.
//!
//! An RDMA write needs no receive buffer and generates no completion. Devices may write its bytes in any order, so a
//! slot is valid only when it has the next sequence number and a correct checksum.

use super::memory::{BUFFER_BYTES, PinnedMemory};
use super::queue_pair::RemoteAddress;
use bytemuck::{Pod, Zeroable};
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::{AtomicU64, fence};

pub const SLOT_BYTES: usize = 256;
pub const SLOT_COUNT: u32 = 128;
pub const MAX_PAYLOAD_BYTES: usize = BUFFER_BYTES - 64;

/// `kind` and `words` are the packet's header.
pub const PACKET: u16 = 1;
/// A put has written `kind` bytes. `words` are the remote request id and the offset.
pub const WRITE_DONE: u16 = 2;
/// `words` are the address and the key at which the sender expects each [`RingCredit`].
pub const RING_REQUEST: u16 = 3;
/// `words` are the address and the key of the ring.
pub const RING_GRANT: u16 = 4;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct MessageHeader {
    /// Covers the rest of the message. Used only in an eager ring.
    pub checksum: u64,
    /// Counts packets from 1, over both the ring and the receive queue.
    pub sequence: u64,
    pub kind: u32,
    pub message_type: u16,
    pub len: u16,
    pub words: [u64; 2],
}

pub fn compute_checksum(message: &[u8]) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(&message[size_of::<u64>()..])
}

/// The flow-control state that a ring's reader sends to its writer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RingCredit {
    /// Slots read, in 31 bits.
    read_count: u32,
    /// The reader is sleeping, and an RDMA write would not wake it.
    is_sleeping: bool,
}

impl RingCredit {
    /// Stores the value in both halves of the word, so that a torn write is detectable.
    pub fn to_word(self) -> u64 {
        u64::from(self.read_count << 1 | u32::from(self.is_sleeping)) * (1 << 32 | 1)
    }

    fn from_word(word: u64) -> Option<Self> {
        (word >> 32 == word & 0xffff_ffff).then_some(Self { read_count: word as u32 >> 1, is_sleeping: word & 1 != 0 })
    }
}

pub struct RingWriter {
    pub credit: PinnedMemory,
    /// `None` until the peer grants the ring.
    pub ring: Option<RemoteAddress>,
    pub write_count: u32,
}

impl RingWriter {
    /// The next slot, if it is free and the reader is polling.
    #[inline]
    pub fn get_free_slot(&self) -> Option<RemoteAddress> {
        let ring = self.ring?;
        // SAFETY: the word is aligned, and `self` owns it.
        let credit = RingCredit::from_word(unsafe { AtomicU64::from_ptr(self.credit.as_ptr().cast()) }.load(Acquire))?;
        (!credit.is_sleeping && self.write_count.wrapping_sub(credit.read_count) & u32::MAX >> 1 < SLOT_COUNT).then(
            || RemoteAddress {
                address: ring.address.wrapping_add(u64::from(self.write_count % SLOT_COUNT) * SLOT_BYTES as u64),
                ..ring
            },
        )
    }
}

pub struct RingReader {
    pub ring: PinnedMemory,
    pub credit_address: RemoteAddress,
    current: RingCredit,
    last_sent: RingCredit,
}

impl RingReader {
    pub fn new(ring: PinnedMemory, credit_address: RemoteAddress) -> Self {
        Self { ring, credit_address, current: RingCredit::default(), last_sent: RingCredit::default() }
    }

    /// Copies the packet with number `sequence` into `copy`, if it has arrived completely.
    #[inline]
    pub fn read_message(&mut self, sequence: u64, copy: &mut [u64; SLOT_BYTES / 8]) -> Option<MessageHeader> {
        let slot = self.ring.as_ptr().wrapping_add((self.current.read_count % SLOT_COUNT) as usize * SLOT_BYTES);
        // SAFETY: the slot is within the ring, and any bytes are valid words.
        unsafe {
            if (&raw const (*slot.cast::<MessageHeader>()).sequence).read_volatile() != sequence {
                return None;
            }
            fence(Acquire);
            *copy = slot.cast::<[u64; SLOT_BYTES / 8]>().read_volatile();
        }
        let bytes: &[u8] = bytemuck::cast_slice(copy);
        let header: MessageHeader = bytemuck::pod_read_unaligned(&bytes[..size_of::<MessageHeader>()]);
        (compute_checksum(bytes.get(..size_of::<MessageHeader>() + usize::from(header.len))?) == header.checksum)
            .then_some(())?;
        self.current.read_count = self.current.read_count.wrapping_add(1);
        Some(header)
    }

    pub fn set_sleeping(&mut self, is_sleeping: bool) {
        self.current.is_sleeping = is_sleeping;
    }

    /// Returns the credit to send to the writer, if an update is due.
    #[inline]
    pub fn take_credit_update(&mut self) -> Option<RingCredit> {
        let is_due = self.current.is_sleeping != self.last_sent.is_sleeping
            || self.current.read_count.wrapping_sub(self.last_sent.read_count) >= SLOT_COUNT / 4;
        is_due.then(|| {
            self.last_sent = self.current;
            self.current
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_torn_credit_word() {
        let (old, new) =
            (RingCredit { read_count: 0xff, is_sleeping: true }, RingCredit { read_count: 0x11f, is_sleeping: false });
        assert_eq!(RingCredit::from_word(new.to_word()), Some(new));
        for bytes in 1..8 {
            let mask = (1 << (8 * bytes)) - 1;
            for (low, high) in [(old, new), (new, old)] {
                let parsed = RingCredit::from_word(low.to_word() & mask | high.to_word() & !mask);
                assert!([None, Some(old), Some(new)].contains(&parsed));
            }
        }
    }
}
