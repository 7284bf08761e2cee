//! The fields by which messages are matched (MPI 5.0, §3.2.3).

use crate::progress::{Status, WaitTarget};
use crate::runtime::Peer;
use crate::runtime::lock::{VCI_COUNT, Vci};

/// Separates the traffic of one communicator, or of one protocol on it, from all other traffic.
///
/// Each member derives a new context by hashing values that all members have, so creation needs no messages and no
/// context is reused. Among a million live contexts, the probability of a collision is 1 in 18 million.
///
/// If the top bit is set, the messages use the VCI that the low bits select. A derived context has that bit clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(pub u64);

impl Context {
    const USES_VCI: u64 = 1 << 63;

    pub fn derive(self, inputs: impl IntoIterator<Item = u64>) -> Self {
        // The SplitMix64 finalizer: a bijection in which every input bit affects every output bit.
        fn mix_bits(mut bits: u64) -> u64 {
            bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
            bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            bits ^ bits >> 31
        }
        Self(inputs.into_iter().fold(mix_bits(self.0), |state, input| mix_bits(state ^ input)) & !Self::USES_VCI)
    }

    /// The index of the VCI that a communicator with this context may use.
    pub fn get_vci_index(self) -> u64 {
        self.0 % VCI_COUNT as u64
    }

    pub fn with_vci_index(self, index: u64) -> Self {
        Self(self.0 - self.get_vci_index() + index % VCI_COUNT as u64)
    }

    pub fn enable_vci(self) -> Self {
        Self(self.0 | Self::USES_VCI)
    }

    /// Returns `None` if the messages use the main engine.
    #[inline(always)]
    pub fn get_vci(self) -> Option<Vci> {
        (self.0 & Self::USES_VCI != 0).then(|| Vci::from_bits(self.0 as usize))
    }
}

/// The wildcard source or tag.
pub const ANY: i32 = -1;

/// A message with this tag bypasses matching and goes to the active-message handler.
pub const ACTIVE_MESSAGE_TAG: i32 = i32::MIN;

/// The envelope of a message, or the pattern of a receive, which may contain [`ANY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Envelope {
    pub context: Context,
    /// The sender's rank in the communicator.
    pub source: i32,
    pub tag: i32,
}

impl Envelope {
    /// A wildcard mask has bit 0 set for a wildcard source and bit 1 for a wildcard tag.
    pub(super) const WILDCARD_MASK_COUNT: usize = 4;

    #[inline(always)]
    pub fn matches(&self, message: &Self) -> bool {
        self.context == message.context
            && (self.source == message.source || self.source == ANY)
            && (self.tag == message.tag || self.tag == ANY)
    }

    pub(super) fn get_wildcard_mask(&self) -> usize {
        usize::from(self.source == ANY) | usize::from(self.tag == ANY) << 1
    }

    /// Replaces the fields in `mask` with [`ANY`].
    pub(super) fn with_wildcards(self, mask: usize) -> Self {
        let source = if mask & 1 != 0 { ANY } else { self.source };
        Self { source, tag: if mask & 2 != 0 { ANY } else { self.tag }, ..self }
    }

    /// The patterns that match a message with this envelope.
    pub fn list_patterns(self) -> [Self; Self::WILDCARD_MASK_COUNT] {
        std::array::from_fn(|mask| self.with_wildcards(mask))
    }

    /// Encodes the envelope for a packet header.
    #[inline(always)]
    pub(super) fn to_words(self) -> [u64; 2] {
        [self.context.0, u64::from(self.tag as u32) << 32 | u64::from(self.source as u32)]
    }

    #[inline(always)]
    pub(super) fn from_words([context, source_and_tag]: [u64; 2]) -> Self {
        Self { context: Context(context), source: source_and_tag as i32, tag: (source_and_tag >> 32) as i32 }
    }

    /// The status of a receive of `len` bytes with this envelope.
    #[inline(always)]
    pub fn to_status(self, len: usize) -> Status {
        Status { source: self.source, tag: self.tag, len, cancelled: false }
    }

    pub fn to_wait_target(self) -> WaitTarget {
        WaitTarget::Message { context: self.context.0, source: self.source, tag: self.tag }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub peer: Peer,
    pub envelope: Envelope,
}
