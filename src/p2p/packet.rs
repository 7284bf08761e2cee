//! The wire format of the protocols.
//!
//! ```text
//! protocol           sender                      receiver       sender
//! eager              EagerOnly
//! fragmented eager   EagerFirst, EagerMiddle...
//! synchronous eager  EagerSync                   Fin
//! rendezvous, copy   Rts                         Cts            RndvData...
//! rendezvous, CMA    Rts                         CMA read, Fin
//! rendezvous, RDMA   Rts                         CtsRdma        RDMA write, or CtsReject and RndvData...
//! ```

use super::envelope::Envelope;
use crate::abi::{Handle, MPI_Request};
use crate::shmem::MemoryDescriptor;
use crate::transport::{Header, MIN_FRAGMENT_BYTES, RemoteBuffer};
use bytemuck::{Pod, Zeroable};

macro_rules! define_packet_kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum PacketKind { $($(#[$doc])* $name,)* }

        impl PacketKind {
            const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

define_packet_kinds! {
    /// Header: the envelope. Payload: the whole message.
    EagerOnly,
    /// Header: the envelope and the message length. Payload: the first fragment.
    EagerFirst,
    /// Payload: the next fragment of the message that `EagerFirst` began.
    EagerMiddle,
    /// Header: the envelope. Payload: the send's [`RequestId`], then the whole message.
    EagerSync,
    /// Ready to send. Header: the envelope. Payload: [`Rts`].
    Rts,
    /// Header: the receive's [`RequestId`] and an offset. Payload: the message bytes at that offset.
    RndvData,
    /// Payload: [`CtsRdma`].
    CtsRdma,
    /// Clear to send: requests the message as `RndvData`. This and all later kinds carry a [`RndvRange`].
    Cts,
    /// The receiver has finished with `len` bytes of the send buffer.
    Fin,
    /// The sender cannot serve a `CtsRdma`, and sends `RndvData` instead.
    CtsReject,
    /// Removes an `Rts` or `EagerSync` message, unless it has matched.
    Cancel,
    CancelAck,
    /// The receiver is over its budget for unexpected messages: use rendezvous for every message until `Xon`.
    Xoff,
    Xon,
}

/// The largest length that [`PacketKind::to_first_header`] can encode.
pub const MAX_EAGER_BYTES: usize = (1 << 24) - 1;

impl PacketKind {
    #[inline(always)]
    pub fn to_header(self, words: [u64; 2]) -> Header {
        Header { kind: self as u32, words }
    }

    /// The header of `EagerFirst`, with `message_len` in the upper 24 bits of `kind`.
    #[inline(always)]
    pub fn to_first_header(self, envelope: Envelope, message_len: usize) -> Header {
        Header { kind: self as u32 | (message_len as u32) << 8, words: envelope.to_words() }
    }

    #[inline(always)]
    pub fn from_header(header: Header) -> Option<Self> {
        Self::ALL.get(header.kind as u8 as usize).copied()
    }
}

/// Returns the `message_len` of [`PacketKind::to_first_header`], or zero for any other header.
#[inline(always)]
pub fn get_message_len(header: Header) -> usize {
    (header.kind >> 8) as usize
}

/// A request handle on the wire.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct RequestId(pub u64);

impl RequestId {
    /// Removes the fragment index that [`RndvRange::get_exposure_id`] adds.
    pub fn from_exposure_id(id: u64) -> Self {
        Self((id as u32).into())
    }
}

impl RndvRange {
    /// Identifies this fragment of the receive buffer to the transport.
    pub fn get_exposure_id(&self) -> u64 {
        self.receive.0 | ((self.offset / MIN_FRAGMENT_BYTES) as u64) << u32::BITS
    }
}

impl From<MPI_Request> for RequestId {
    fn from(request: MPI_Request) -> Self {
        Self((request.bits() as u32).into())
    }
}

impl From<RequestId> for MPI_Request {
    fn from(id: RequestId) -> Self {
        Self::from_bits(id.0 as u32)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Rts {
    pub send: RequestId,
    pub len: usize,
    /// The send buffer, if it qualifies for a single copy.
    pub data: MemoryDescriptor,
}

/// A byte range of a matched message.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct RndvRange {
    pub send: RequestId,
    pub receive: RequestId,
    pub offset: usize,
    pub len: usize,
}

/// Requests the sender to write `range` into `remote_buffer` by RDMA.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct CtsRdma {
    pub range: RndvRange,
    pub remote_buffer: RemoteBuffer,
}

/// Decodes a `T` at the start of `payload`, and returns it with the remaining bytes.
pub fn split_payload<T: Pod>(payload: &[u8]) -> Option<(T, &[u8])> {
    let (prefix, suffix) = payload.split_at_checked(size_of::<T>())?;
    Some((bytemuck::pod_read_unaligned(prefix), suffix))
}
