//! Establishes connections and negotiates their transport. Each attempt runs on a short-lived thread, so neither rank
//! needs to be in an MPI call.
//!
//! Two processes may connect to each other simultaneously, and a client may try several addresses. The process with the
//! lower id keeps the first connection that reaches it, and reports that choice to its peer.

use super::address::ListenerInfo;
use super::address_vector::ProcessId;
use super::interface::is_allowed;
use super::rails::Rails;
use super::tcp::{self, HostAddresses, ListenAddress, PendingAccepts, Socket, spawn_network_thread};
use super::verbs::{self, Rail};
use crate::net::handshake::{self, Secret};
use crate::os::process;
use crate::runtime::hash::FxHashMap;
use crate::runtime::settings;
use crate::runtime::wait::WakeupEvent;
use bytemuck::{Pod, Zeroable};
use std::io::{self, Error, ErrorKind};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

/// The delay before the next address is tried in parallel, as in RFC 8305.
const CONNECTION_ATTEMPT_DELAY: Duration = Duration::from_millis(250);
/// A server that resets this many unauthenticated connections is not a rank.
const MAX_FAILED_HANDSHAKES: u32 = 3;

/// A peer and, for an extra rail, its IP address.
type ConnectionKey = (ProcessId, Option<IpAddr>);

/// The message that both sides send after authentication.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Hello {
    id: ProcessId,
    speed: u32,
    /// Set by the client if it already has a connection to this peer.
    is_extra_rail: u32,
    host: [u8; 64],
}

pub struct EstablishedConnection {
    pub id: ProcessId,
    pub socket: Socket,
    pub rdma: Option<Rails<Rail>>,
    pub speed: u32,
    pub is_extra_rail: bool,
}

pub enum ConnectResult {
    Established(Box<EstablishedConnection>),
    Unreachable(ProcessId, String),
}

pub struct ConnectionManager {
    local_id: ProcessId,
    host: String,
    secret: Secret,
    interfaces: HostAddresses,
    timeout: Duration,
    wakeup: &'static WakeupEvent,
    results: mpsc::Sender<ConnectResult>,
    /// Whether each key has a connection. An attempt holds the inner lock until it succeeds or fails.
    connected: Mutex<FxHashMap<ConnectionKey, Arc<Mutex<bool>>>>,
}

impl ConnectionManager {
    /// Each result is sent to the returned channel, and notifies `wakeup`.
    pub fn new(
        local_id: ProcessId, wakeup: &'static WakeupEvent,
    ) -> io::Result<(Arc<Self>, mpsc::Receiver<ConnectResult>)> {
        let (results, receiver) = mpsc::channel();
        let manager = Self {
            local_id,
            host: process::get_host_name(),
            secret: bytemuck::cast([process::get_random_u64(), process::get_random_u64()]),
            interfaces: HostAddresses::discover(settings().interfaces.as_deref())?,
            timeout: Duration::from_secs(settings().network_timeout.into()),
            wakeup,
            results,
            connected: Mutex::default(),
        };
        Ok((Arc::new(manager), receiver))
    }

    /// Opens listeners, on loopback only unless `for_other_hosts`, and passes each to `add_listener`.
    pub fn listen(&self, for_other_hosts: bool, add_listener: impl Fn(TcpListener)) -> io::Result<ListenerInfo> {
        let (listeners, addresses): (Vec<_>, Vec<_>) = self.interfaces.listen(for_other_hosts)?.into_iter().unzip();
        listeners.into_iter().for_each(add_listener);
        for address in &addresses {
            debug!(0, "listening at {}", address.socket_address());
        }
        Ok(ListenerInfo { secret: self.secret, addresses, host: self.host.clone() })
    }

    /// Authenticates incoming connections, and passes them to this manager.
    pub fn create_acceptor(self: &Arc<Self>) -> PendingAccepts {
        let this = self.clone();
        PendingAccepts::new(self.secret, move |stream| this.accept_authenticated(stream))
    }

    fn accept_authenticated(self: &Arc<Self>, stream: TcpStream) {
        let establish = |this: &Self, stream| {
            if let Err(cause) = this.establish_connection(stream, false) {
                debug!(1, "an accepted connection failed during setup: {cause}");
            }
        };
        let (this, (sender, receiver)) = (self.clone(), mpsc::channel());
        match spawn_network_thread(move || receiver.into_iter().for_each(|stream| establish(&this, stream))) {
            Ok(_) => _ = sender.send(stream),
            // The client is already waiting, so this blocks the I/O thread only briefly.
            Err(_) => establish(self, stream),
        }
    }

    /// Starts connecting to `peer` through the first of its addresses that authenticates.
    pub fn connect(self: &Arc<Self>, peer: ProcessId, listener: ListenerInfo, same_loopback: bool) -> io::Result<()> {
        let this = self.clone();
        spawn_network_thread(move || {
            let (usable, ambiguous) = this.interfaces.sort_candidates(&listener.addresses, same_loopback);
            if let Err(mut failures) = this.connect_first_reachable(&usable, listener.secret) {
                let duplicates =
                    ambiguous.iter().map(ListenAddress::socket_address).filter(|address| !address.ip().is_loopback());
                failures.extend(duplicates.map(|address| format!("{address}: this host has the same address")));
                if failures.is_empty() {
                    failures.push("it listens on loopback only".into());
                }
                let failures = failures.join("; ");
                this.report_result(ConnectResult::Unreachable(
                    peer,
                    format!("cannot connect to host {}: {failures}", listener.host),
                ));
            }
        })
        .map(drop)
    }

    /// Starts connecting the extra rails to a peer whose primary connection goes to `in_use`.
    pub fn connect_extra_rails(self: &Arc<Self>, listener: &ListenerInfo, in_use: IpAddr) {
        for rail in self.interfaces.select_extra_rails(&listener.addresses, in_use) {
            let (this, address, secret) = (self.clone(), rail.socket_address(), listener.secret);
            let _ = spawn_network_thread(move || {
                if let Err(cause) = this.connect_address(address, secret, true) {
                    debug!(1, "cannot connect an extra rail to {address}: {cause}");
                }
            });
        }
    }

    /// The error has the failure reason of each address.
    fn connect_first_reachable(
        self: &Arc<Self>, addresses: &[ListenAddress], secret: Secret,
    ) -> Result<(), Vec<String>> {
        let (sender, results) = mpsc::channel();
        let (mut untried, mut failures) = (addresses.iter(), Vec::new());
        while failures.len() < addresses.len() {
            if let Some(address) = untried.next().map(ListenAddress::socket_address) {
                let (this, sender) = (self.clone(), sender.clone());
                let attempt = move || _ = sender.send((address, this.connect_address(address, secret, false)));
                failures.extend(
                    spawn_network_thread(attempt)
                        .err()
                        .map(|cause| format!("{address}: cannot start a thread: {cause}")),
                );
            }
            match results.recv_timeout(CONNECTION_ATTEMPT_DELAY) {
                Ok((_, Ok(()))) => return Ok(()),
                Ok((address, Err(cause))) if cause.raw_os_error() == Some(libc::EMFILE) => {
                    failures.push(format!("{address}: {cause}, so raise `ulimit -n`"));
                }
                Ok((address, Err(cause))) => failures.push(format!("{address}: {cause}")),
                Err(_) => {}
            }
        }
        Err(failures)
    }

    fn connect_address(&self, address: SocketAddr, secret: Secret, is_extra_rail: bool) -> io::Result<()> {
        let mut failed_handshakes = 0;
        loop {
            let start = Instant::now();
            let stream = tcp::connect(address, self.timeout)?;
            let challenge = handshake::authenticate_server(&stream, &secret, self.timeout);
            failed_handshakes += u32::from(challenge.is_err());
            let authenticated = challenge.and_then(|mac| handshake::write_value(&stream, mac));
            match authenticated.and_then(|()| self.establish_connection(stream, is_extra_rail)) {
                // One side was delayed until the server's handshake timed out: retry.
                Err(cause)
                    if matches!(cause.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe)
                        && start.elapsed() >= handshake::MIN_HANDSHAKE_TIMEOUT
                        && failed_handshakes < MAX_FAILED_HANDSHAKES => {}
                result => return result,
            }
        }
    }

    /// Runs on both sides of an authenticated connection.
    fn establish_connection(&self, stream: TcpStream, is_extra_rail: bool) -> io::Result<()> {
        Socket::set_timeouts(&stream, self.timeout)?;
        let (local_ip, remote_ip) = (stream.local_addr()?.ip(), stream.peer_addr()?.ip());
        let mut local_hello = Hello {
            id: self.local_id,
            speed: self.interfaces.get_speed(local_ip),
            is_extra_rail: is_extra_rail.into(),
            host: [0; _],
        };
        local_hello.host.iter_mut().zip(self.host.bytes()).for_each(|(slot, byte)| *slot = byte);
        let remote_hello = handshake::exchange_values(&stream, local_hello)?;
        let is_extra_rail = is_extra_rail || remote_hello.is_extra_rail != 0;
        let (id, speed) = (remote_hello.id, local_hello.speed.min(remote_hello.speed));
        if id == self.local_id {
            return Err(Error::other("the peer has the id of this process"));
        }
        let job = if id.job == self.local_id.job { "" } else { " of another job" };
        let host = String::from_utf8_lossy(&remote_hello.host);
        let name = format!("rank {}{job} on host {} ({remote_ip})", id.rank, host.trim_end_matches('\0'));
        self.run_if_first_connection(stream, (id, is_extra_rail.then_some(remote_ip)), |stream| {
            let rdma = if is_extra_rail { Ok(None) } else { self.negotiate_transport(&stream, id)? };
            self.report_result(match rdma {
                Ok(rdma) => {
                    let socket = Socket::new(stream, name)?;
                    ConnectResult::Established(Box::new(EstablishedConnection {
                        id,
                        socket,
                        rdma,
                        speed,
                        is_extra_rail,
                    }))
                }
                Err(reason) => ConnectResult::Unreachable(id, format!("cannot connect to {name}: {reason}")),
            });
            Ok(())
        })
    }

    /// Runs `finish_setup` on both sides, unless `key` already has a connection. After a failure, `key` still has none.
    fn run_if_first_connection(
        &self, stream: TcpStream, key @ (peer, _): ConnectionKey,
        finish_setup: impl FnOnce(TcpStream) -> io::Result<()>,
    ) -> io::Result<()> {
        if peer < self.local_id {
            return if handshake::read_value::<u8>(&stream)? != 0 { finish_setup(stream) } else { Ok(()) };
        }
        let entry = self.connected.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let mut is_connected = entry.lock().unwrap_or_else(PoisonError::into_inner);
        handshake::write_value(&stream, u8::from(!*is_connected))?;
        if !*is_connected {
            finish_setup(stream)?;
            *is_connected = true;
        }
        Ok(())
    }

    /// Returns the verbs rails, or `None` for TCP. The inner error is permanent: another connection would not help.
    fn negotiate_transport(
        &self, stream: &TcpStream, peer: ProcessId,
    ) -> io::Result<Result<Option<Rails<Rail>>, String>> {
        let devices = if is_allowed("verbs") { verbs::open_devices() } else { Ok(&[][..]) };
        let local_flags = ["tcp", "verbs"].map(|transport| u8::from(is_allowed(transport)));
        let remote_flags = handshake::exchange_values(stream, local_flags)?;
        let [allows_tcp, allows_verbs] = [0, 1].map(|index| local_flags[index] & remote_flags[index] != 0);
        let rails = verbs::connect_rails(stream, devices.unwrap_or_default(), self.local_id < peer)?;
        Ok(match devices.map_err(String::from).and(rails) {
            Ok(rails) => Ok(Some(rails)),
            Err(reason) if !allows_tcp => Err(format!("FERRY_TRANSPORTS leaves only verbs, but {reason}")),
            Err(reason) => {
                if allows_verbs {
                    verbs::warn_on_tcp_fallback(peer.rank, &reason);
                }
                Ok(None)
            }
        })
    }

    fn report_result(&self, result: ConnectResult) {
        let _ = self.results.send(result);
        self.wakeup.notify();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_manager(rank: u64) -> (Arc<ConnectionManager>, mpsc::Receiver<ConnectResult>) {
        ConnectionManager::new(ProcessId { job: 1, rank }, Box::leak(Box::default())).unwrap()
    }

    #[test]
    fn accepts_next_connection_after_setup_failure() {
        let ((lower, lower_results), (higher, higher_results)) = (create_manager(0), create_manager(1));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let establish_at_lower = |run_peer: &(dyn Fn(TcpStream) + Sync)| {
            std::thread::scope(|scope| {
                scope.spawn(|| run_peer(TcpStream::connect(listener.local_addr().unwrap()).unwrap()));
                lower.establish_connection(listener.accept().unwrap().0, false).is_ok()
            })
        };
        assert!(!establish_at_lower(&|stream| {
            handshake::exchange_values(&stream, Hello { id: higher.local_id, ..Hello::zeroed() }).unwrap();
            assert_eq!(handshake::read_value::<u8>(&stream).unwrap(), 1);
        }));
        for _ in 0..2 {
            assert!(establish_at_lower(&|stream| higher.establish_connection(stream, false).unwrap()));
        }
        for receiver in [lower_results, higher_results] {
            assert!(matches!(Vec::from_iter(receiver.try_iter())[..], [ConnectResult::Established(_)]));
        }
    }

    #[test]
    fn stops_retrying_after_repeated_resets() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            listener.incoming().for_each(|_stream| std::thread::sleep(handshake::MIN_HANDSHAKE_TIMEOUT))
        });
        assert_eq!(
            create_manager(0).0.connect_address(address, [1; 16], false).unwrap_err().kind(),
            ErrorKind::ConnectionReset
        );
    }
}
