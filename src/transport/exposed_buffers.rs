//! The receive buffers that peers may put into, with the checks that keep a put within its buffer.

use super::interface::Event;
use crate::runtime::Peer;
use crate::runtime::hash::FxHashMap;

pub const OUT_OF_BOUNDS: &str = "its put exceeds the exposed receive buffer";

struct ExposedBuffer<R> {
    writer: Peer,
    address: *mut u8,
    len: usize,
    unreserved_bytes: usize,
    remaining_bytes: usize,
    _registration: R,
}

/// Indexed by request id. Each buffer holds an `R` until it is complete or revoked.
#[derive(Default)]
pub struct ExposedBuffers<R>(FxHashMap<u64, ExposedBuffer<R>>);

impl<R> ExposedBuffers<R> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize, _registration: R) {
        let buffer = ExposedBuffer { writer, address, len, unreserved_bytes: len, remaining_bytes: len, _registration };
        self.0.insert(request_id, buffer);
    }

    /// Removes a buffer that `writer` has not started to fill.
    pub fn revoke(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        self.0.get(&request_id).filter(|buffer| buffer.writer == writer && buffer.unreserved_bytes == buffer.len)?;
        self.0.remove(&request_id).map(drop)
    }

    /// Returns the destination of an incoming range, or `None` if `writer` may not write it.
    pub fn reserve_range(&mut self, writer: Peer, request_id: u64, offset: usize, len: usize) -> Option<*mut u8> {
        let buffer = self.0.get_mut(&request_id)?;
        (writer == buffer.writer && offset.checked_add(len)? <= buffer.len).then_some(())?;
        buffer.unreserved_bytes = buffer.unreserved_bytes.checked_sub(len)?;
        Some(buffer.address.wrapping_add(offset))
    }

    /// Records that `len` reserved bytes have arrived, and removes the buffer after the last.
    pub fn complete_range(&mut self, request_id: u64, len: usize) -> Event {
        if let Some(buffer) = self.0.get_mut(&request_id) {
            buffer.remaining_bytes -= len;
            if buffer.remaining_bytes == 0 {
                self.0.remove(&request_id);
            }
        }
        Event::RemoteWriteDone { remote_request_id: request_id, len }
    }
}
