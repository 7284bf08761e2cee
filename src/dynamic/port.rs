//! Ports (MPI 5.0, §11.9). A port listens on an abstract Unix socket, and on TCP sockets if remote hosts may connect.
//! The kernel queues the clients, and refuses them once the port is closed or its process has exited.
//!
//! Handshake: the client sends its token, the server sends its token from `MPI_Comm_accept`, and the client confirms
//! with one byte unless it has timed out.

use super::socket::{BootstrapSocket, retry_when_ready};
use crate::abi::MPI_MAX_PORT_NAME;
use crate::os::descriptors::run_with_stdio_reserved;
use crate::os::process::get_random_u64;
use crate::p2p;
use crate::runtime::{Result, lock, settings};
use crate::transport::HostAddresses;
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::net::SocketFlags;
use std::cell::Cell;
use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self as unix, UnixListener, UnixStream};
use std::time::{Duration, Instant};

/// The time limit for receiving a client's token, and for a TCP connect to one address.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// The name contains the authentication tokens, so any process that has it can connect.
#[derive(Debug, PartialEq)]
pub struct PortName {
    /// Part of the Unix socket's address, so it is not secret.
    socket_id: u64,
    client_token: u128,
    server_token: u128,
    addresses: Vec<SocketAddr>,
}

impl fmt::Display for PortName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ferry/{:016x}/{:032x}/{:032x}", self.socket_id, self.client_token, self.server_token)?;
        self.addresses.iter().try_for_each(|address| write!(f, "/{address}"))
    }
}

impl PortName {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let mut fields = text.trim().strip_prefix("ferry/")?.split('/');
            let mut hex = |len| u128::from_str_radix(fields.next().filter(|field| field.len() == len)?, 16).ok();
            let (socket_id, client_token, server_token) = (hex(16)? as u64, hex(32)?, hex(32)?);
            let addresses = fields.map(|address| address.parse().ok()).collect::<Option<_>>()?;
            Some(Self { socket_id, client_token, server_token, addresses })
        };
        parse().ok_or_else(|| error!(MPI_ERR_PORT, "port_name is {text:?}, but must be a name from MPI_Open_port"))
    }

    fn local_address(&self) -> io::Result<unix::SocketAddr> {
        unix::SocketAddr::from_abstract_name(format!("ferry-port-{:016x}", self.socket_id))
    }
}

pub struct Port {
    pub name: PortName,
    listeners: Vec<OwnedFd>,
    pub is_closed: Cell<bool>,
}

impl Port {
    /// Listens on TCP too if `for_other_hosts`, if `FERRY_REMOTE_PORTS` is set, or if this process already uses a
    /// network.
    pub fn new(for_other_hosts: bool) -> Result<Self> {
        let token = || u128::from(get_random_u64()) << 64 | u128::from(get_random_u64());
        let name = PortName {
            socket_id: get_random_u64(),
            client_token: token(),
            server_token: token(),
            addresses: Vec::new(),
        };
        let mut port = Self { name, listeners: Vec::new(), is_closed: Cell::new(false) };
        let is_remote = for_other_hosts || settings().remote_ports || p2p::with_transport(|it| it.has_network());
        run_with_stdio_reserved(|| port.listen(is_remote))
            .map_err(|cause| error!(MPI_ERR_PORT, "cannot open a port: {cause}"))?;
        Ok(port)
    }

    fn listen(&mut self, is_remote: bool) -> io::Result<()> {
        let local = UnixListener::bind_addr(&self.name.local_address()?)?;
        local.set_nonblocking(true)?;
        self.listeners.push(local.into());
        if is_remote {
            for (listener, endpoint) in HostAddresses::discover(settings().interfaces.as_deref())?.listen(true)? {
                let address = endpoint.socket_address();
                let fits = format!("{}/{address}", self.name).len() < MPI_MAX_PORT_NAME as usize;
                if fits && !address.ip().is_loopback() {
                    self.name.addresses.push(address);
                    self.listeners.push(listener.into());
                }
            }
        }
        Ok(())
    }

    /// Waits for a client that completes the handshake.
    pub fn accept(&self) -> Result<BootstrapSocket> {
        let listeners: Vec<_> = self.listeners.iter().map(AsFd::as_fd).collect();
        let accept_next = || {
            if self.is_closed.get() {
                return Err(io::Error::other("the port was closed"));
            }
            for listener in &listeners {
                match run_with_stdio_reserved(|| rustix::net::accept_with(listener, SocketFlags::CLOEXEC)) {
                    Err(Errno::AGAIN | Errno::CONNABORTED) => {}
                    result => return Ok(result?),
                }
            }
            Err(ErrorKind::WouldBlock.into())
        };
        loop {
            let socket = retry_when_ready(&listeners, PollFlags::IN, None, accept_next)
                .map_err(|cause| error!(MPI_ERR_PORT, "cannot accept on the port: {cause}"))?;
            match self.authenticate_client(BootstrapSocket::new(socket, false)) {
                Ok(socket) => return Ok(socket),
                Err(cause) => debug!(1, "rejected a client of a port: {cause}"),
            }
        }
    }

    fn authenticate_client(&self, mut socket: BootstrapSocket) -> io::Result<BootstrapSocket> {
        socket.deadline = Some(Instant::now() + HANDSHAKE_TIMEOUT);
        verify_token(&socket, self.name.client_token)?;
        socket.deadline = None;
        socket.write_all(&self.name.server_token.to_le_bytes())?;
        socket.read_bytes::<1>().map(|_| socket)
    }
}

fn verify_token(socket: &BootstrapSocket, token: u128) -> io::Result<()> {
    let is_valid = u128::from_le_bytes(socket.read_bytes()?) == token;
    is_valid.then_some(()).ok_or_else(|| io::Error::other("invalid authentication token"))
}

/// Connects to the port `name`, and waits at most `timeout` for the server to accept.
pub fn connect(name: &str, timeout: Option<Duration>) -> Result<BootstrapSocket> {
    let name = PortName::parse(name)?;
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let handshake = |socket: OwnedFd| {
        let mut socket = BootstrapSocket::new(socket, true);
        socket.deadline = deadline;
        socket.write_all(&name.client_token.to_le_bytes())?;
        verify_token(&socket, name.server_token)?;
        socket.deadline = None;
        socket.write_all(&[0]).map(|()| socket)
    };
    let mut failures = Vec::new();
    for address in std::iter::once(None).chain(name.addresses.iter().map(Some)) {
        let connect = || match address {
            None => UnixStream::connect_addr(&name.local_address()?).map(OwnedFd::from),
            Some(address) => TcpStream::connect_timeout(address, HANDSHAKE_TIMEOUT).map(OwnedFd::from),
        };
        let socket = loop {
            match lock::unlocked(|| run_with_stdio_reserved(connect)) {
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                result => break result,
            }
        };
        let is_connected = socket.is_ok();
        match socket.and_then(handshake) {
            Ok(socket) => return Ok(socket),
            Err(cause) if is_connected && cause.kind() == ErrorKind::TimedOut => {
                let timeout = timeout.unwrap_or_default();
                return Err(error!(MPI_ERR_PORT, "the port is open, but the server did not accept within {timeout:?}"));
            }
            Err(cause) => {
                failures.push(format!("{}: {cause}", address.map_or("this host".into(), ToString::to_string)))
            }
        }
    }
    let hint = if name.addresses.is_empty() { "; a server on another host needs FERRY_REMOTE_PORTS=1" } else { "" };
    Err(error!(MPI_ERR_PORT, "the port is closed or unreachable ({}){hint}", failures.join("; ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn port_name_round_trips_and_rejects_corruption() {
        let addresses = vec!["10.0.0.1:4000".parse().unwrap(), "[fd00::1]:5".parse().unwrap()];
        let name = PortName { socket_id: 7, client_token: u128::MAX, server_token: 1, addresses };
        let text = name.to_string();
        assert_eq!(PortName::parse(&format!(" {text}\r\n")).unwrap(), name);
        for index in 0..text.len() {
            assert!(PortName::parse(&text[..index]).ok().is_none_or(|truncated| truncated != name));
            assert!(PortName::parse(&format!("{}é{}", &text[..index], &text[index + 1..])).is_err());
        }
    }
}
