//! The unit that every transport delivers: a fixed-size header and a payload.

use std::num::NonZeroU8;

/// The fixed-size part of a packet. The layer above defines its contents; `kind` is never `u32::MAX`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub kind: u32,
    pub words: [u64; 2],
}

/// A received packet. `payload` points into the transport's memory, and is valid until the packet is consumed or the
/// next event is requested.
#[derive(Clone, Copy)]
pub struct Packet {
    pub header: Header,
    pub payload: *mut u8,
    pub len: usize,
    /// The shared-memory bounce buffer that holds the payload, if any.
    pub(super) bounce_buffer: Option<BounceBufferId>,
}

impl Packet {
    #[inline(always)]
    pub fn new(header: Header, payload: *mut u8, len: usize) -> Self {
        Self { header, payload, len, bounce_buffer: None }
    }

    /// # Safety
    /// The payload stays valid while the result is used.
    #[inline(always)]
    pub unsafe fn as_bytes(&self) -> &[u8] {
        // SAFETY: the caller's contract.
        unsafe { std::slice::from_raw_parts(self.payload, self.len) }
    }
}

/// The index of a bounce buffer, with the top bit set so that `Option<Self>` takes one byte.
#[derive(Clone, Copy)]
pub(super) struct BounceBufferId(pub NonZeroU8);

impl BounceBufferId {
    #[inline(always)]
    pub fn new(index: u8) -> Option<Self> {
        NonZeroU8::new(index | 0x80).map(Self)
    }

    #[inline(always)]
    pub fn index(self) -> u8 {
        self.0.get() & 0x7f
    }
}
