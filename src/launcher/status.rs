//! `mpiexec --status PID`: queries a running mpiexec of the same user.
//!
//! The server listens on an abstract Unix socket, which creates no file. The connection itself is the request.

use super::Result;
use super::system::PollSet;
use crate::os::process::get_peer_credentials;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);
/// Limits how long a client that does not read can block the event loop.
const WRITE_TIMEOUT: Duration = Duration::from_secs(1);

fn get_socket_address(pid: u32) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("ferry-status-{pid}"))
}

/// Prints the state of the job that process `pid` runs.
pub fn print_status(pid: u32) -> Result {
    let socket = get_socket_address(pid).and_then(|address| UnixStream::connect_addr(&address)).ok();
    let mut socket = socket
        .filter(|socket| get_peer_credentials(socket.as_raw_fd()).is_ok_and(|peer| peer.pid as u32 == pid))
        .ok_or_else(|| format!("process {pid} is not a running mpiexec of Ferry's on this host"))?;
    let mut text = String::new();
    match socket.set_read_timeout(Some(RESPONSE_TIMEOUT)).and_then(|()| socket.read_to_string(&mut text)) {
        Ok(0) => Err(format!("process {pid} did not respond: its job has ended, or belongs to another user")),
        Ok(_) => writeln!(io::stdout(), "{text}").map_err(|cause| cause.to_string()),
        Err(cause) => Err(format!("process {pid} did not respond: {cause}")),
    }
}

pub struct StatusServer {
    /// `None` if the address is in use, for example by a process in another PID namespace.
    listener: Option<UnixListener>,
    clients: Vec<UnixStream>,
}

impl StatusServer {
    pub fn open() -> Self {
        let listener = get_socket_address(std::process::id()).and_then(|address| UnixListener::bind_addr(&address));
        Self { listener: listener.ok().filter(|listener| listener.set_nonblocking(true).is_ok()), clients: Vec::new() }
    }

    pub fn register<'a>(&'a self, poll_set: &mut PollSet<'a>) -> Option<usize> {
        poll_set.add_readable(self.listener.as_ref()?)
    }

    /// Returns whether any client is waiting for a response.
    pub fn accept_clients(&mut self) -> bool {
        let is_authorized = |socket: &UnixStream| {
            get_peer_credentials(socket.as_raw_fd())
                .is_ok_and(|peer| [0, rustix::process::getuid().as_raw()].contains(&peer.uid))
        };
        self.clients
            .extend(self.listener.iter().filter_map(|listener| Some(listener.accept().ok()?.0)).filter(is_authorized));
        !self.clients.is_empty()
    }

    pub fn send_response(&mut self, text: &str) {
        for mut client in self.clients.drain(..) {
            let _ = client.set_write_timeout(Some(WRITE_TIMEOUT)).and_then(|()| client.write_all(text.as_bytes()));
        }
    }
}
