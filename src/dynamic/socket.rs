//! The bootstrap socket between the leaders of two groups. Waiting on it drives message progress.

use crate::progress;
use crate::runtime::lock;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags};
use std::io::{Error, ErrorKind, Result};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

/// Prefixes each message, to detect a peer that does not use this protocol.
const MAGIC: [u8; 4] = *b"fer2";
const MAX_MESSAGE_BYTES: usize = 1 << 30;

/// Retries `attempt` when one of `sockets` is ready, until it returns anything but `WouldBlock` or `deadline` passes.
pub fn retry_when_ready<T>(
    sockets: &[BorrowedFd], events: PollFlags, deadline: Option<Instant>, mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    const MIN_POLL_TIMEOUT: Duration = Duration::from_micros(50);
    const MAX_POLL_TIMEOUT: Duration = Duration::from_millis(10);
    let mut poll_fds: Vec<_> = sockets.iter().map(|socket| PollFd::new(socket, events)).collect();
    let mut poll_timeout = Duration::ZERO;
    loop {
        match attempt() {
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            result => return result,
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(ErrorKind::TimedOut.into());
        }
        poll_timeout = if progress::poll_once() {
            Duration::ZERO
        } else {
            (2 * poll_timeout).clamp(MIN_POLL_TIMEOUT, MAX_POLL_TIMEOUT)
        };
        let timeout = Timespec { tv_sec: 0, tv_nsec: poll_timeout.subsec_nanos().into() };
        match lock::unlocked(|| rustix::event::poll(&mut poll_fds, Some(&timeout))) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(cause) => return Err(cause.into()),
        }
    }
}

/// A connected stream socket. It may be the program's (`MPI_Comm_join`), so reads are unbuffered and its blocking mode
/// is not changed.
pub struct BootstrapSocket {
    socket: OwnedFd,
    pub deadline: Option<Instant>,
    /// True on at least one end. True on both is safe only if the messages fit in the socket buffers.
    sends_first: bool,
}

impl BootstrapSocket {
    pub fn new(socket: impl Into<OwnedFd>, sends_first: bool) -> Self {
        Self { socket: socket.into(), deadline: None, sends_first }
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let send = || Ok(rustix::net::send(&self.socket, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)?);
            bytes = &bytes[retry_when_ready(&[self.socket.as_fd()], PollFlags::OUT, self.deadline, send)?..];
        }
        Ok(())
    }

    fn read_exact(&self, buffer: &mut [u8]) -> Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            let receive = || Ok(rustix::net::recv(&self.socket, &mut buffer[filled..], RecvFlags::DONTWAIT)?.0);
            match retry_when_ready(&[self.socket.as_fd()], PollFlags::IN, self.deadline, receive)? {
                0 => return Err(Error::new(ErrorKind::ConnectionReset, "the peer closed the connection")),
                received => filled += received,
            }
        }
        Ok(())
    }

    pub fn read_bytes<const N: usize>(&self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Sends `message` and returns the peer's message.
    pub fn exchange(&self, message: &[u8]) -> Result<Vec<u8>> {
        let send = || self.write_all(&[&MAGIC, &(message.len() as u32).to_le_bytes(), message].concat());
        if self.sends_first {
            send()?;
        }
        let protocol_error = || Error::other("the peer does not run this version of Ferry");
        (self.read_bytes()? == MAGIC).then_some(()).ok_or_else(protocol_error)?;
        let len = Some(u32::from_le_bytes(self.read_bytes()?) as usize).filter(|&len| len <= MAX_MESSAGE_BYTES);
        let mut response = vec![0; len.ok_or_else(protocol_error)?];
        self.read_exact(&mut response)?;
        if !self.sends_first {
            send()?;
        }
        Ok(response)
    }
}
