//! The receiving side of a connection: parses the byte stream into frames.

use super::frame::{self, Frame, FrameHeader, ParseResult};
use super::socket::Socket;
use crate::runtime::Peer;
use crate::transport::exposed_buffers::{ExposedBuffers, OUT_OF_BOUNDS};
use crate::transport::interface::Event;
use crate::transport::packet::Packet;
use rustix::io::Errno;
use rustix::net::RecvFlags;
use std::io::{Error, ErrorKind, Result};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The receive buffer doubles each time a read fills it.
const INITIAL_BUFFER_BYTES: usize = 4 << 10;
const MAX_BUFFER_BYTES: usize = 256 << 10;
/// The limit for reading past a frame while a put may follow, whose body should not be copied twice.
const MAX_READAHEAD_BYTES: usize = 4 << 10;

/// A put frame whose body is being received.
struct IncomingPut {
    request_id: u64,
    destination: *mut u8,
    len: usize,
    received_len: usize,
}

pub struct Connection {
    pub socket: Arc<Socket>,
    /// Stored as words, to align payloads. The bytes from `start` to `end` are not parsed yet.
    buffer: Vec<u64>,
    start: usize,
    end: usize,
    incoming_put: Option<IncomingPut>,
    /// The current poll should read the socket. A short read clears it, and so does a maximal one, for fairness.
    pub is_readable: bool,
    /// The connection is on the interface's `backlogged` list.
    pub is_backlogged: bool,
    pub has_carried_put: bool,
}

impl Connection {
    pub fn new(socket: Arc<Socket>) -> Self {
        Self {
            socket,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            incoming_put: None,
            is_readable: false,
            is_backlogged: false,
            has_carried_put: false,
        }
    }

    /// The next packet or completed put from `peer`. A packet is valid until the next call.
    #[inline]
    pub fn next_event(&mut self, peer: Peer, exposed: &mut ExposedBuffers<()>) -> Result<Option<Event>> {
        while self.incoming_put.is_none() {
            let unparsed = &mut bytemuck::cast_slice_mut(&mut self.buffer)[self.start..self.end];
            let frame = match frame::parse_frame(unparsed) {
                ParseResult::Frame(frame) => frame,
                ParseResult::Incomplete(size) if self.is_readable => {
                    self.fill_buffer(size, !exposed.is_empty())?;
                    continue;
                }
                ParseResult::Incomplete(_) => return Ok(None),
                ParseResult::Malformed => return Err(Error::new(ErrorKind::InvalidData, "it sent a malformed frame")),
            };
            self.start += frame.size();
            let body = &mut unparsed[size_of::<FrameHeader>()..];
            match frame {
                Frame::Packet { header, len } => {
                    return Ok(Some(Event::Packet(peer, Packet::new(header, body.as_mut_ptr(), len))));
                }
                Frame::Put { remote_request_id: request_id, offset, len } => {
                    let destination = exposed.reserve_range(peer, request_id, offset, len);
                    let destination = destination.ok_or_else(|| Error::other(OUT_OF_BOUNDS))?;
                    let received_len = len.min(body.len());
                    // SAFETY: an exposed buffer stays valid until all its reserved ranges are complete.
                    unsafe { destination.copy_from_nonoverlapping(body.as_ptr(), received_len) };
                    self.start += received_len;
                    self.incoming_put = Some(IncomingPut { request_id, destination, len, received_len });
                    self.has_carried_put = true;
                }
                Frame::Close { is_closing } => {
                    self.socket.is_peer_closing.store(is_closing, Relaxed);
                    self.socket.enable_quickack();
                }
            }
        }
        if let Some(put) = self.incoming_put.as_mut().filter(|put| put.received_len < put.len && self.is_readable) {
            // SAFETY: the range is reserved and not complete.
            let range = unsafe { std::slice::from_raw_parts_mut(put.destination.cast(), put.len) };
            put.received_len += recv_nonblocking(&self.socket, &mut range[put.received_len..])?;
            self.is_readable = false;
        }
        let finished = self.incoming_put.take_if(|put| put.received_len == put.len);
        Ok(finished.map(|put| exposed.complete_range(put.request_id, put.len)))
    }

    /// Reads once, after growing the buffer to hold a frame of `size` bytes.
    #[inline(always)]
    fn fill_buffer(&mut self, size: usize, limits_readahead: bool) -> Result<()> {
        let capacity = size_of_val(&*self.buffer);
        let grown =
            if self.end == capacity { (2 * capacity).clamp(INITIAL_BUFFER_BYTES, MAX_BUFFER_BYTES) } else { capacity };
        if grown.max(size) > capacity {
            self.buffer.resize(grown.max(size).next_power_of_two() / 8, 0);
        }
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.buffer);
        if self.start > 0 {
            bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let limit = if limits_readahead { bytes.len().min(size + MAX_READAHEAD_BYTES) } else { bytes.len() };
        let destination = &mut bytes[self.end..limit];
        // SAFETY: only the kernel writes through this view, and it writes whole bytes.
        let len = recv_nonblocking(&self.socket, unsafe {
            &mut *(std::ptr::from_mut(destination) as *mut [MaybeUninit<u8>])
        })?;
        self.end += len;
        self.is_readable = self.end == limit && limit < MAX_BUFFER_BYTES && !limits_readahead;
        Ok(())
    }
}

/// Returns zero if no data is available.
#[inline(always)]
fn recv_nonblocking(socket: &Socket, destination: &mut [MaybeUninit<u8>]) -> Result<usize> {
    match rustix::net::recv(&socket.stream, destination, RecvFlags::empty()) {
        Ok((_, 0)) => Err(Error::new(ErrorKind::UnexpectedEof, "it closed the connection")),
        Ok((_, len)) => Ok(len),
        Err(Errno::AGAIN | Errno::INTR) => Ok(0),
        Err(cause) => Err(cause.into()),
    }
}
