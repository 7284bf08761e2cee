//! The send queue and the liveness checks of a connection. The rank's threads and the I/O thread share them.

use super::frame::{Frame, FrameHeader};
use crate::net::socket_options::{get_tcp_info, set_keepalive};
use rustix::io::Errno;
use rustix::net::{SendAncillaryBuffer, SendFlags, sockopt};
use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Bounds how long a put delays the packets that follow it.
const MAX_PUT_FRAME_BYTES: usize = 2 << 20;
/// From Linux 6.15: the maximum interval between retransmissions or zero-window probes.
const TCP_RTO_MAX_MS: libc::c_int = 44;
const TCP_ESTABLISHED: u8 = 1;

/// The unsent part of a put, in the user's buffer.
pub struct PutFragment {
    /// Reported in [`SendQueue::completions`].
    pub local_request_id: u64,
    pub remote_request_id: u64,
    pub offset: usize,
    pub data: *const u8,
    pub len: usize,
}

// SAFETY: the buffer stays valid and unchanged until the fragment's completion is reported.
unsafe impl Send for PutFragment {}

#[derive(Clone, Copy, PartialEq)]
pub enum FlushResult {
    Complete,
    /// The socket's send buffer is full.
    WouldBlock,
}

#[derive(Default)]
pub struct SendQueue {
    /// Serialized frames. The first `written` bytes have been sent.
    frames: Vec<u8>,
    written: usize,
    puts: VecDeque<PutFragment>,
    /// The sent bytes of the first put's current frame, including its header.
    put_written: usize,
    /// The local request id and the length of each put range that has been sent.
    pub completions: Vec<(u64, usize)>,
    /// The error that ended sending. Anything queued afterwards is discarded.
    pub failure: Option<Errno>,
    /// The I/O thread is responsible for flushing this queue.
    pub is_flush_scheduled: bool,
    /// The rank has flushed the queue since the I/O thread last checked it.
    pub is_recently_flushed: bool,
}

impl SendQueue {
    pub fn queued_bytes(&self) -> usize {
        self.frames.len() - self.written
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty() && self.puts.is_empty()
    }

    /// Whether the queue has neither unsent data nor unreported completions.
    pub fn is_idle(&self) -> bool {
        self.is_empty() && self.completions.is_empty()
    }

    /// `pack` writes the payload of a packet frame.
    #[inline]
    pub fn push(&mut self, frame: Frame, pack: impl FnOnce(*mut u8)) {
        if self.written > self.queued_bytes() {
            self.frames.drain(..std::mem::take(&mut self.written));
        }
        let size = frame.size();
        self.frames.reserve(size);
        // SAFETY: `size` bytes are reserved, and the frame initializes them all.
        unsafe {
            frame.write(self.frames.as_mut_ptr().add(self.frames.len()), pack);
            self.frames.set_len(self.frames.len() + size);
        }
    }

    pub fn push_put(&mut self, fragment: PutFragment) {
        self.puts.push_back(fragment);
    }

    /// Writes until the queue is empty or the socket would block.
    pub fn flush(&mut self, stream: &TcpStream) -> FlushResult {
        while !self.is_empty() {
            let result = match self.failure {
                Some(cause) => Err(cause),
                None if self.put_written > 0 || self.frames.is_empty() => self.write_put(stream),
                None => self.write_frames(stream),
            };
            match result {
                Ok(FlushResult::Complete) | Err(Errno::INTR) => {}
                Ok(FlushResult::WouldBlock) | Err(Errno::AGAIN) => return FlushResult::WouldBlock,
                Err(cause) => {
                    // Some errors, such as EFAULT, leave the connection open, and the peer would wait forever.
                    let _ = stream.shutdown(Shutdown::Both);
                    self.fail_and_discard(cause);
                }
            }
        }
        FlushResult::Complete
    }

    pub fn fail_and_discard(&mut self, cause: Errno) {
        (self.failure, self.frames, self.written) = (Some(cause), Vec::new(), 0);
        self.completions.extend(self.puts.drain(..).map(|fragment| (fragment.local_request_id, fragment.len)));
    }

    fn write_frames(&mut self, stream: &TcpStream) -> Result<FlushResult, Errno> {
        self.written += rustix::net::send(stream, &self.frames[self.written..], SendFlags::NOSIGNAL)?;
        if self.written < self.frames.len() {
            return Ok(FlushResult::WouldBlock);
        }
        self.frames.clear();
        self.written = 0;
        Ok(FlushResult::Complete)
    }

    fn write_put(&mut self, stream: &TcpStream) -> Result<FlushResult, Errno> {
        let fragment = &mut self.puts[0];
        let len = fragment.len.min(MAX_PUT_FRAME_BYTES);
        let header =
            Frame::Put { remote_request_id: fragment.remote_request_id, offset: fragment.offset, len }.to_header();
        // SAFETY: the buffer stays valid until the fragment's completion is reported.
        let body = unsafe { std::slice::from_raw_parts(fragment.data, len) };
        let mut parts = &mut [IoSlice::new(bytemuck::bytes_of(&header)), IoSlice::new(body)][..];
        IoSlice::advance_slices(&mut parts, self.put_written);
        self.put_written +=
            rustix::net::sendmsg(stream, parts, &mut SendAncillaryBuffer::default(), SendFlags::NOSIGNAL)?;
        if self.put_written < size_of::<FrameHeader>() + len {
            return Ok(FlushResult::WouldBlock);
        }
        self.put_written = 0;
        self.completions.push((fragment.local_request_id, len));
        (fragment.data, fragment.offset, fragment.len) =
            (fragment.data.wrapping_add(len), fragment.offset + len, fragment.len - len);
        self.puts.pop_front_if(|fragment| fragment.len == 0);
        Ok(FlushResult::Complete)
    }
}

pub struct Socket {
    pub stream: TcpStream,
    /// The rank, host and address of the peer, for error messages.
    pub peer_name: String,
    /// The peer has sent a `Close` frame, so the end of the connection is no error.
    pub is_peer_closing: AtomicBool,
    send_queue: Mutex<SendQueue>,
}

impl Socket {
    /// Makes the rest of the connection setup fail if the peer's host does not respond for `timeout`.
    pub fn set_timeouts(stream: &TcpStream, timeout: Duration) -> io::Result<()> {
        let keepalive_interval = (timeout / 6).clamp(Duration::from_secs(1), Duration::from_secs(120));
        set_keepalive(stream, keepalive_interval)?;
        sockopt::set_tcp_user_timeout(stream, timeout.as_millis() as u32)?;
        let milliseconds = (2 * keepalive_interval.as_millis()).min(120_000) as libc::c_int;
        // SAFETY: the call reads one `int`. An older kernel rejects the option, and sends zero-window probes less
        // often.
        unsafe {
            libc::setsockopt(stream.as_raw_fd(), libc::IPPROTO_TCP, TCP_RTO_MAX_MS, (&raw const milliseconds).cast(), 4)
        };
        Ok(())
    }

    pub fn new(stream: TcpStream, peer_name: String) -> io::Result<Self> {
        // TCP_USER_TIMEOUT would also end a connection to a slow receiver, so `is_timed_out` replaces it.
        sockopt::set_tcp_user_timeout(&stream, 0)?;
        stream.set_nonblocking(true)?;
        Ok(Self { stream, peer_name, is_peer_closing: false.into(), send_queue: Mutex::default() })
    }

    #[inline]
    pub fn lock_send_queue(&self) -> MutexGuard<'_, SendQueue> {
        self.send_queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_established_info(&self) -> Option<libc::tcp_info> {
        Some(get_tcp_info(&self.stream)).filter(|info| info.tcpi_state == TCP_ESTABLISHED)
    }

    /// Whether the peer's host has not acknowledged probes or data for `timeout`. Its kernel responds even if the rank
    /// is busy or stopped.
    pub fn is_timed_out(&self, timeout: Duration) -> bool {
        self.get_established_info().is_some_and(|info| {
            let idle_time = Duration::from_millis(info.tcpi_last_ack_recv.min(info.tcpi_last_data_recv).into());
            idle_time >= timeout && info.tcpi_probes.max(info.tcpi_retransmits) >= 2
        })
    }

    /// Whether the peer's host has acknowledged all data, or the connection has ended. Until then an exit could lose
    /// data, because closing a socket with unread input resets the connection.
    pub fn is_delivered(&self) -> bool {
        let mut unacknowledged: libc::c_int = 0;
        let is_empty = self.lock_send_queue().is_empty();
        // SAFETY: the call writes one `int`.
        unsafe { libc::ioctl(self.stream.as_raw_fd(), libc::TIOCOUTQ, &mut unacknowledged) };
        is_empty && unacknowledged == 0 || self.get_established_info().is_none()
    }

    /// Disables the 40 ms delayed acknowledgement, which would stall a peer that polls `is_delivered`.
    pub fn enable_quickack(&self) {
        let _ = sockopt::set_tcp_quickack(&self.stream, true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;
    use std::net::TcpListener;

    #[test]
    fn shuts_down_connection_on_send_error() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let mut peer = listener.accept().unwrap().0;
        let len = 4096;
        // SAFETY: the mapping is new, and only the kernel tries to read it.
        let data = unsafe {
            libc::mmap(std::ptr::null_mut(), len, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0)
        };
        let mut queue = SendQueue::default();
        queue.push_put(PutFragment { local_request_id: 1, remote_request_id: 2, offset: 0, data: data.cast(), len });
        while queue.flush(&stream) == FlushResult::WouldBlock {}
        assert_eq!(queue.failure, Some(Errno::FAULT));
        peer.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        assert!(peer.read_to_end(&mut Vec::new()).unwrap() <= size_of::<FrameHeader>());
    }
}
