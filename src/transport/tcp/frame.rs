//! The wire format of an established connection. Every frame starts with a [`FrameHeader`].

use crate::transport::packet::Header;
use bytemuck::{Pod, Zeroable};

pub const MAX_PAYLOAD_BYTES: usize = 128 << 10;

const PACKET: u32 = 1;
const PUT: u32 = 2;
const CLOSE: u32 = 3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FrameHeader {
    /// The frame type in the low byte, and a packet's length in the other bytes.
    type_and_len: u32,
    /// A packet's kind, a put's length, or `is_closing`.
    kind: u32,
    words: [u64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frame {
    /// `len` bytes of payload follow, padded to a multiple of 8.
    Packet { header: Header, len: usize },
    /// `len` bytes follow, for the buffer that the receiver exposed as `remote_request_id`.
    Put { remote_request_id: u64, offset: usize, len: usize },
    /// With `is_closing`, the sender has finalized or disconnected, so the connection may end. Without, it retracts
    /// that.
    Close { is_closing: bool },
}

#[derive(Debug, PartialEq)]
pub enum ParseResult {
    Frame(Frame),
    /// Parsing needs at least this many bytes.
    Incomplete(usize),
    Malformed,
}

impl Frame {
    /// The frame's length in bytes, excluding the body of a put.
    pub fn size(self) -> usize {
        size_of::<FrameHeader>() + if let Self::Packet { len, .. } = self { len.next_multiple_of(8) } else { 0 }
    }

    /// `pack` writes the payload of a packet frame.
    ///
    /// # Safety
    /// `start` is writable for [`Self::size`] bytes, all of which the call initializes.
    #[inline]
    pub unsafe fn write(self, start: *mut u8, pack: impl FnOnce(*mut u8)) {
        // SAFETY: the caller's contract.
        unsafe {
            start.add(self.size() - 8).write_bytes(0, 8);
            start.cast::<FrameHeader>().write_unaligned(self.to_header());
            pack(start.add(size_of::<FrameHeader>()));
        }
    }

    pub fn to_header(self) -> FrameHeader {
        match self {
            Self::Packet { header: Header { kind, words }, len } => {
                FrameHeader { type_and_len: PACKET | (len as u32) << 8, kind, words }
            }
            Self::Put { remote_request_id, offset, len } => {
                FrameHeader { type_and_len: PUT, kind: len as u32, words: [remote_request_id, offset as u64] }
            }
            Self::Close { is_closing } => {
                FrameHeader { type_and_len: CLOSE, kind: is_closing.into(), ..FrameHeader::zeroed() }
            }
        }
    }
}

/// Parses the frame at the start of `bytes`, which is untrusted input.
#[inline]
pub fn parse_frame(bytes: &[u8]) -> ParseResult {
    let Some(header_bytes) = bytes.get(..size_of::<FrameHeader>()) else {
        return ParseResult::Incomplete(size_of::<FrameHeader>());
    };
    let FrameHeader { type_and_len, kind, words } = bytemuck::pod_read_unaligned(header_bytes);
    let frame = match (type_and_len & 0xff, type_and_len as usize >> 8) {
        (PACKET, len @ ..=MAX_PAYLOAD_BYTES) => Frame::Packet { header: Header { kind, words }, len },
        (PUT, 0) if kind > 0 => {
            Frame::Put { remote_request_id: words[0], offset: words[1] as usize, len: kind as usize }
        }
        (CLOSE, 0) => Frame::Close { is_closing: kind != 0 },
        _ => return ParseResult::Malformed,
    };
    if frame.size() <= bytes.len() { ParseResult::Frame(frame) } else { ParseResult::Incomplete(frame.size()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_only_complete_frames() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let header = Header { kind: random.u32(..), words: [random.u64(..), random.u64(..)] };
            let frame = match random.u8(..3) {
                0 => Frame::Packet { header, len: random.usize(..=MAX_PAYLOAD_BYTES) >> random.u32(..18) },
                1 => Frame::Put {
                    remote_request_id: random.u64(..),
                    offset: random.usize(..),
                    len: random.usize(1..1 << 32),
                },
                _ => Frame::Close { is_closing: random.bool() },
            };
            let mut bytes = bytemuck::bytes_of(&frame.to_header()).to_vec();
            bytes.resize(frame.size(), 0);
            assert_eq!(parse_frame(&bytes), ParseResult::Frame(frame));
            let truncated_len = random.usize(..bytes.len());
            assert!(
                matches!(parse_frame(&bytes[..truncated_len]), ParseResult::Incomplete(needed) if needed > truncated_len && needed <= bytes.len())
            );
        }
    }

    #[test]
    fn bounds_frame_size_for_random_input() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..20_000 {
            let bytes: Vec<u8> = (0..random.usize(..64)).map(|_| random.u8(..) >> random.u32(..8)).collect();
            match parse_frame(&bytes) {
                ParseResult::Frame(frame) => assert!(frame.size() <= bytes.len()),
                ParseResult::Incomplete(needed) => {
                    assert!(needed > bytes.len() && needed <= size_of::<FrameHeader>() + MAX_PAYLOAD_BYTES)
                }
                ParseResult::Malformed => {}
            }
        }
    }
}
