//! The transports to peers that share no memory with this process. It records which one serves each peer, dispatches
//! to it, and counts the traffic.

use super::address_vector::AddressVector;
use super::connection_manager::{ConnectResult, ConnectionManager, EstablishedConnection};
use super::interface::{Event, Interface, RdmaOp, RemoteBuffer, RemoteKey, is_allowed};
use super::ofi::{self, OfiInterface, Selection};
use super::packet::Header;
#[cfg(test)]
use super::simulated::SimulatedInterface;
use super::tcp::TcpInterface;
use super::verbs::{self, VerbsInterface};
use crate::bootstrap::job;
use crate::bootstrap::job_warning::warn_once;
use crate::runtime::wait::WakeupEvent;
use crate::runtime::{Error, Peer, PeerTable, Result};
use std::sync::{Arc, Once, mpsc};

#[derive(Default)]
enum RouteState {
    #[default]
    Unused,
    Connecting,
    Unreachable(Error),
    Tcp,
    /// The peer also has one TCP connection, which only detects its exit.
    Verbs,
    Ofi,
    #[cfg(test)]
    Simulated,
}

#[derive(Default)]
struct Route {
    state: RouteState,
    has_probed_rails: bool,
    bytes_sent: u64,
}

pub struct Network {
    wakeup: &'static WakeupEvent,
    routes: PeerTable<Route>,
    /// `tcp`, `connection_manager` and `ofi` are created by the first call of [`Self::listen`].
    tcp: Option<Box<TcpInterface>>,
    connection_manager: Option<(Arc<ConnectionManager>, mpsc::Receiver<ConnectResult>)>,
    verbs: Box<VerbsInterface>,
    ofi: Option<Box<OfiInterface>>,
    is_open: bool,
    #[cfg(test)]
    simulated: Option<SimulatedInterface>,
    /// Extra rails that were established before the first rail to their peer.
    early_rails: Vec<EstablishedConnection>,
    pub listens_for_other_hosts: bool,
    bytes_sent: u64,
    bytes_received: u64,
    /// The bytes of puts and RDMA operations that [`Event::LocalCompletion`] has not reported yet.
    bytes_in_flight: u64,
}

/// Keeps memory accessible to peers' RDMA operations. It must be dropped before the memory is freed.
pub struct Registration {
    pub key: RemoteKey,
    _verbs_regions: Option<<VerbsInterface as Interface>::Registration>,
    _ofi_region: Option<ofi::Registration>,
}

/// Evaluates `$call` with the interface that serves `$peer`, or returns `None` if the peer is not connected. `$access`
/// is `as_ref` or `as_mut`.
macro_rules! dispatch {
    ($network:ident.$access:ident($peer:expr), |$interface:ident| $call:expr) => {
        match $network.routes.get($peer.index()).map(|route| &route.state) {
            Some(RouteState::Tcp) => $network.tcp.$access().map(|$interface| $call),
            Some(RouteState::Verbs) => Some($network.verbs.$access()).map(|$interface| $call),
            Some(RouteState::Ofi) => $network.ofi.$access().map(|$interface| $call),
            #[cfg(test)]
            Some(RouteState::Simulated) => $network.simulated.$access().map(|$interface| $call),
            _ => None,
        }
    };
}

/// Evaluates `$call` with each interface that is in use.
macro_rules! for_each_interface {
    ($network:ident, |$interface:ident| $call:expr) => {
        $network.tcp.iter_mut().for_each(|$interface| $call);
        Some(&mut $network.verbs).into_iter().filter(|verbs| verbs.is_in_use()).for_each(|$interface| $call);
        $network.ofi.iter_mut().for_each(|$interface| $call);
        #[cfg(test)]
        $network.simulated.iter_mut().for_each(|$interface| $call);
    };
}

#[cold]
pub fn abort_on_peer_loss(peer: Peer, cause: &Error) -> ! {
    job::wait_for_launcher_abort();
    fatal!("{peer} has exited or is unreachable: {cause}")
}

/// What a packet with `len` bytes of payload adds to the traffic counters of both sides.
fn get_traffic_bytes(len: usize) -> u64 {
    (size_of::<Header>() + len) as u64
}

impl Network {
    pub fn new(wakeup: &'static WakeupEvent) -> Self {
        Self {
            wakeup,
            routes: PeerTable::default(),
            tcp: None,
            connection_manager: None,
            verbs: Box::default(),
            ofi: None,
            is_open: false,
            #[cfg(test)]
            simulated: None,
            early_rails: Vec::new(),
            listens_for_other_hosts: false,
            bytes_sent: 0,
            bytes_received: 0,
            bytes_in_flight: 0,
        }
    }

    #[cfg(test)]
    pub fn simulate(wakeup: &'static WakeupEvent, interface: SimulatedInterface) -> Self {
        let mut routes = PeerTable::<Route>::default();
        (0..2).for_each(|index| routes[index].state = RouteState::Simulated);
        Self { routes, simulated: Some(interface), is_open: true, ..Self::new(wakeup) }
    }

    pub fn is_allowed() -> bool {
        ["tcp", "verbs", "ofi"].into_iter().any(is_allowed)
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Opens listeners, on loopback only unless `for_other_hosts`, and adds them to this process's address.
    pub fn listen(&mut self, for_other_hosts: bool, peers: &mut AddressVector) -> Result {
        ensure!(
            Self::is_allowed(),
            MPI_ERR_OTHER,
            "FERRY_TRANSPORTS is \"shm\", but reaching another host, container or user needs tcp, verbs or ofi"
        );
        let uses_connections = is_allowed("tcp") || is_allowed("verbs");
        if !self.is_open
            && is_allowed("ofi")
            && let Err(reason) = self.open_ofi(peers)
        {
            ensure!(uses_connections, MPI_ERR_OTHER, "{reason}");
            warn_once("ofi", &format!("using verbs or TCP in place of libfabric: {reason}"));
        }
        if !is_allowed("tcp")
            && self.ofi.is_none()
            && let Err(reason) = verbs::open_devices()
        {
            return Err(error!(MPI_ERR_OTHER, "FERRY_TRANSPORTS leaves only verbs for the network, but {reason}"));
        }
        if uses_connections {
            self.open_listeners(for_other_hosts, peers)
                .map_err(|cause| error!(MPI_ERR_OTHER, "cannot listen on the network: {cause}"))?;
        }
        (self.is_open, self.listens_for_other_hosts) = (true, for_other_hosts);
        Ok(())
    }

    /// Opens a libfabric endpoint, if the hardware or the settings call for one.
    fn open_ofi(&mut self, peers: &mut AddressVector) -> std::result::Result<(), String> {
        let provider = match ofi::select_provider(peers.get_local_rank()) {
            Selection::Found(provider) => provider,
            Selection::Failed(reason) => return Err(reason),
            Selection::Unneeded => return Ok(()),
        };
        let (interface, address) =
            OfiInterface::open(&provider, peers.local_id, peers.get_peer_count(), self.wakeup)
                .map_err(|cause| format!("the choice is {provider}, but it cannot be opened: {cause}"))?;
        debug!(0, "using {provider}");
        (self.ofi, peers.local_address.ofi) = (Some(Box::new(interface)), Some(Box::new(address)));
        Ok(())
    }

    fn open_listeners(&mut self, for_other_hosts: bool, peers: &mut AddressVector) -> std::io::Result<()> {
        if self.tcp.is_none() {
            let (manager, results) = ConnectionManager::new(peers.local_id, self.wakeup)?;
            let tcp = TcpInterface::open(self.wakeup, manager.create_acceptor(), peers.get_peer_count())?;
            (self.tcp, self.connection_manager) = (Some(Box::new(tcp)), Some((manager, results)));
        }
        if let (Some(tcp), Some((manager, _))) = (&self.tcp, &self.connection_manager) {
            peers.local_address.listener =
                Some(manager.listen(for_other_hosts, |listener| tcp.add_listener(listener))?);
        }
        Ok(())
    }

    fn get_route(&mut self, peer: Peer) -> &mut Route {
        &mut self.routes[peer.index()]
    }

    /// Starts connecting to `peer` unless an attempt is running. Returns the error of a failed attempt.
    #[cold]
    fn connect(&mut self, peer: Peer, peers: &mut AddressVector) -> Result {
        match &self.get_route(peer).state {
            RouteState::Unused => {}
            RouteState::Unreachable(cause) => return Err(cause.clone()),
            _ => return Ok(()),
        }
        if !self.is_open {
            self.listen(true, peers)?;
        }
        if self.try_connect_ofi(peer, peers)? {
            self.get_route(peer).state = RouteState::Connecting;
            return Ok(());
        }
        let (id, net_namespace) = (peers.get_process_id(peer), peers.local_address.locality.net_namespace);
        let address = peers.resolve_address(peer)?;
        let listener =
            address.listener.clone().ok_or_else(|| error!(MPI_ERR_OTHER, "it does not listen on the network"))?;
        let (manager, _) = self.connection_manager.as_ref().expect("`try_connect_ofi` fails without an alternative");
        manager
            .connect(id, listener, address.locality.net_namespace == net_namespace)
            .map_err(|cause| error!(MPI_ERR_OTHER, "cannot start a thread to connect: {cause}; see `ulimit -u`"))?;
        self.get_route(peer).state = RouteState::Connecting;
        Ok(())
    }

    /// Returns false if the pair needs a connection instead. Both sides reach the same decision.
    fn try_connect_ofi(&mut self, peer: Peer, peers: &mut AddressVector) -> Result<bool> {
        let (Some(ofi), Some(local)) = (&mut self.ofi, &peers.local_address.ofi) else { return Ok(false) };
        let (id, fabric_id, is_same_job) = (peers.get_process_id(peer), local.fabric_id, peer.0 < peers.job_size);
        let address = peers.resolve_address(peer)?;
        let has_alternative = self.tcp.is_some() && address.listener.is_some();
        let Some(remote) = address.ofi.as_ref().filter(|remote| remote.fabric_id == fabric_id) else {
            ensure!(has_alternative, MPI_ERR_OTHER, "it does not use this process's libfabric provider");
            static WARNING: Once = Once::new();
            if is_same_job {
                WARNING.call_once(|| {
                    let reason = "another libfabric provider or none, or another Slingshot virtual network";
                    warn_once("ofi", &format!("using verbs or TCP for {peer}, which has {reason}"));
                });
            }
            return Ok(false);
        };
        // Slingshot and Omni-Path isolate jobs from each other, and only a connection detects the exit of another job.
        if !is_same_job && has_alternative {
            return Ok(false);
        }
        ofi.connect(id, remote).map(|()| true).map_err(|cause| error!(MPI_ERR_OTHER, "{cause}"))
    }

    /// Starts connecting the extra TCP rails to `peer`, once. Only puts use them.
    pub fn connect_extra_rails(&mut self, peer: Peer, peers: &mut AddressVector) {
        if let Route { state: RouteState::Tcp, has_probed_rails, .. } = self.get_route(peer)
            && !std::mem::replace(has_probed_rails, true)
            && let (Some(tcp), Some((manager, _))) = (&mut self.tcp, &self.connection_manager)
            && let Some(in_use) = tcp.get_remote_ip(peer).filter(|ip| !ip.is_loopback())
            && let Some(listener) = peers.resolve_address(peer).ok().and_then(|address| address.listener.as_ref())
        {
            manager.connect_extra_rails(listener, in_use);
        }
    }

    /// Returns whether the connection manager had any result.
    fn process_connect_results(&mut self, peers: &mut AddressVector) -> bool {
        let mut has_progressed = false;
        while let Some(result) = self.connection_manager.as_ref().and_then(|(_, results)| results.try_recv().ok()) {
            has_progressed = true;
            match result {
                ConnectResult::Unreachable(id, reason) => {
                    let Some(peer) = peers.assign_peer(id) else { continue };
                    // The peer's own attempt may have succeeded.
                    if let state @ (RouteState::Unused | RouteState::Connecting) = &mut self.get_route(peer).state {
                        *state = RouteState::Unreachable(error!(MPI_ERR_OTHER, "{reason}"));
                    }
                }
                ConnectResult::Established(connection) => {
                    for connection in [*connection].into_iter().chain(std::mem::take(&mut self.early_rails)) {
                        if let Some(peer) = peers.assign_peer(connection.id) {
                            self.add_connection(peer, connection);
                        }
                    }
                }
            }
        }
        has_progressed
    }

    fn add_connection(&mut self, peer: Peer, connection: EstablishedConnection) {
        let state = &mut self.get_route(peer).state;
        if !connection.is_extra_rail {
            *state = if connection.rdma.is_some() { RouteState::Verbs } else { RouteState::Tcp };
        } else if !matches!(state, RouteState::Tcp | RouteState::Verbs) {
            return self.early_rails.push(connection);
        }
        let EstablishedConnection { socket, speed, rdma, .. } = connection;
        let tcp = self.tcp.as_mut().expect("`listen` precedes any connection");
        let carries_data = rdma.is_none();
        if let Some(rails) = rdma {
            let descriptors = self.verbs.add_endpoint(peer, rails, socket.peer_name.clone());
            descriptors.into_iter().for_each(|descriptor| tcp.add_wakeup_descriptor(descriptor));
        }
        tcp.add_connection(peer, socket, speed, carries_data);
    }

    /// For an unconnected peer it is TCP's limit. No packet is accepted in that state.
    pub fn get_max_payload(&self, peer: Peer) -> usize {
        let capabilities = dispatch!(self.as_ref(peer), |interface| interface.get_capabilities());
        capabilities.unwrap_or(TcpInterface::CAPABILITIES).max_payload_bytes
    }

    /// The bytes sent and received. Whatever can still cause an event, such as a connection attempt, counts as sent.
    pub fn get_traffic(&self) -> (u64, u64) {
        let connecting_count = self.routes.iter().filter(|route| matches!(route.state, RouteState::Connecting)).count();
        let pending = self.bytes_in_flight + connecting_count as u64 + u64::from(!self.verbs.is_idle());
        (self.bytes_sent + pending, self.bytes_received)
    }

    pub fn get_bytes_sent_to(&self, peer: Peer) -> u64 {
        self.routes.get(peer.index()).map_or(0, |route| route.bytes_sent)
    }

    /// Returns false if the send queue is full, or if `to` is not connected yet.
    #[inline(never)]
    pub fn send(
        &mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8), peers: &mut AddressVector,
    ) -> bool {
        assert!(len <= self.get_max_payload(to), "a payload of {len} bytes exceeds the transport's limit");
        let Some(is_sent) = dispatch!(self.as_mut(to), |interface| interface.send(to, header, len, pack)) else {
            self.connect(to, peers).unwrap_or_else(|cause| abort_on_peer_loss(to, &cause));
            return false;
        };
        if is_sent {
            debug!(3, "to {to}: {header:x?} with {len} bytes");
            self.routes[to.index()].bytes_sent += get_traffic_bytes(len);
            self.bytes_sent += get_traffic_bytes(len);
            self.tcp.iter_mut().for_each(|tcp| tcp.cancel_close(to));
        }
        is_sent
    }

    /// Returns whether a connection was established or has failed.
    pub fn begin_poll(&mut self, has_shm_peers: bool, peers: &mut AddressVector) -> bool {
        let mut has_progressed = self.process_connect_results(peers);
        if let Some(tcp) = &mut self.tcp {
            tcp.limit_poll_rate(has_shm_peers || self.verbs.is_in_use() || self.ofi.is_some());
        }
        for_each_interface!(self, |interface| interface.begin_poll(peers));
        while let Some(peer) = self.ofi.as_mut().and_then(|ofi| ofi.new_peers.pop()) {
            (self.get_route(peer).state, has_progressed) = (RouteState::Ofi, true);
        }
        has_progressed
    }

    #[inline]
    pub fn next_event(&mut self) -> Option<Event> {
        let event = self.read_event()?;
        match &event {
            Event::Packet(from, packet) => {
                debug!(3, "from {from}: {:x?} with {} bytes", packet.header, packet.len);
                self.bytes_received += get_traffic_bytes(packet.len);
            }
            Event::RemoteWriteDone { len, .. } => self.bytes_received += *len as u64,
            Event::LocalCompletion { len, .. } => self.bytes_in_flight -= *len as u64,
            Event::PeerLost(..) => {}
        }
        Some(event)
    }

    /// TCP's queued events come last, so that all that a peer sent over verbs precedes the loss of its socket.
    #[inline]
    fn read_event(&mut self) -> Option<Event> {
        #[cfg(test)]
        if let Some(simulated) = &mut self.simulated {
            return simulated.next_event();
        }
        match self.ofi.as_mut().and_then(|ofi| ofi.next_event()) {
            // The peer has not closed its link, so this is fatal even during finalization.
            Some(Event::PeerLost(peer, cause)) => abort_on_peer_loss(peer, &cause),
            event @ Some(_) => return event,
            None => {}
        }
        let tcp = self.tcp.as_mut()?;
        if let event @ Some(_) = tcp.read_sockets() {
            return event;
        }
        tcp.closed_control_peers.drain(..).for_each(|peer| self.verbs.on_peer_exit(peer));
        while self.verbs.is_in_use()
            && let Some(event) = self.verbs.next_event()
        {
            match event {
                Event::PeerLost(peer, _) if tcp.is_peer_closing(peer) => {}
                // The peer may be alive and waiting, so this is fatal even during finalization.
                Event::PeerLost(peer, cause) => abort_on_peer_loss(peer, &cause),
                event => return Some(event),
            }
        }
        tcp.next_event()
    }

    pub fn end_poll(&mut self) -> bool {
        let mut has_events = false;
        for_each_interface!(self, |interface| has_events |= interface.end_poll());
        has_events
    }

    pub fn poll_all(&mut self) {
        for_each_interface!(self, |interface| interface.poll_all());
        if self.wakeup.is_armed() {
            self.ofi.iter_mut().for_each(|ofi| ofi.arm());
            // TCP comes last: its I/O thread then waits on the descriptors of all transports.
            self.verbs.arm();
            self.tcp.iter_mut().for_each(|tcp| tcp.arm());
        }
    }

    #[inline]
    pub fn has_buffered_packets(&mut self, peer: Peer) -> bool {
        self.tcp.as_mut().is_some_and(|tcp| tcp.has_buffered_packets(peer))
            || self.ofi.as_ref().is_some_and(|ofi| ofi.has_buffered_packets(peer))
    }

    #[inline]
    pub fn flush_now(&mut self, peer: Peer) {
        self.tcp.iter_mut().for_each(|tcp| tcp.flush_now(peer));
        self.ofi.iter_mut().for_each(|ofi| ofi.flush_now(peer));
    }

    #[inline]
    pub fn end_batches(&mut self) {
        self.tcp.iter_mut().for_each(|tcp| tcp.end_batches());
        self.ofi.iter_mut().for_each(|ofi| ofi.end_batches());
    }

    pub fn is_delivered(&mut self) -> bool {
        let mut is_delivered = true;
        for_each_interface!(self, |interface| is_delivered &= interface.is_delivered());
        is_delivered
    }

    pub fn disconnect_peer(&mut self, peer: Peer) {
        self.tcp.iter_mut().for_each(|tcp| tcp.send_close(peer, true));
    }

    /// Notifies all peers that this process may exit. Returns whether it can do so without losing sent data.
    pub fn try_finalize(&mut self) -> bool {
        self.tcp.iter_mut().for_each(|tcp| tcp.send_close_to_all());
        let is_delivered = self.ofi.as_mut().is_none_or(|ofi| ofi.try_close()) && self.is_delivered();
        self.tcp.iter().for_each(|tcp| tcp.set_finalized(is_delivered));
        is_delivered
    }

    /// # Safety
    /// As for [`Interface::expose_recv_buffer`].
    pub unsafe fn expose_recv_buffer(
        &mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize,
    ) -> Option<RemoteBuffer> {
        dispatch!(self.as_mut(writer), |interface| {
            interface.get_capabilities().min_put_bytes.filter(|&min_bytes| len >= min_bytes)?;
            // SAFETY: the caller's contract.
            unsafe { interface.expose_recv_buffer(writer, request_id, address, len) }
        })?
    }

    pub fn needs_pipelined_exposure(&self, writer: Peer, address: *mut u8, len: usize) -> bool {
        dispatch!(self.as_ref(writer), |interface| interface.needs_pipelined_exposure(address, len)) == Some(true)
    }

    pub fn revoke_recv_buffer(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        dispatch!(self.as_mut(writer), |interface| interface.revoke_recv_buffer(writer, request_id))?
    }

    /// # Safety
    /// As for [`Interface::put`].
    pub unsafe fn put(&mut self, to: Peer, target: RemoteBuffer, data: *const u8, len: usize, request_id: u64) -> bool {
        // SAFETY: the caller's contract.
        let result =
            dispatch!(self.as_mut(to), |interface| unsafe { interface.put(to, target, data, len, request_id) });
        let is_started = result == Some(true);
        if is_started {
            self.bytes_sent += len as u64;
            self.bytes_in_flight += len as u64;
        }
        is_started
    }

    /// # Safety
    /// As for [`Interface::register_memory`].
    pub unsafe fn register_memory(&mut self, address: *mut u8, len: usize) -> Option<Registration> {
        (len > 0).then_some(())?;
        if let Some(ofi) = &mut self.ofi {
            // SAFETY: the caller's contract.
            let (key, region) = unsafe { ofi.register_memory(address, len) }?;
            return Some(Registration { key, _verbs_regions: None, _ofi_region: Some(region) });
        }
        (self.tcp.is_some() && is_allowed("verbs")).then_some(())?;
        // SAFETY: the caller's contract.
        let (key, regions) = unsafe { self.verbs.register_memory(address, len) }?;
        Some(Registration { key, _verbs_regions: Some(regions), _ofi_region: None })
    }

    /// # Safety
    /// As for [`Interface::start_rdma`].
    pub unsafe fn start_rdma(&mut self, op: RdmaOp, local: *mut u8, len: usize, request_id: u64) -> bool {
        let uses_ofi = matches!(self.get_route(op.owner).state, RouteState::Ofi);
        if uses_ofi != ofi::is_ofi_key(&op.key)
            || self.ofi.as_ref().is_some_and(|ofi| uses_ofi && len < ofi.min_rdma_bytes)
        {
            return false;
        }
        let result = dispatch!(self.as_mut(op.owner), |interface| {
            // SAFETY: the caller's contract.
            interface.get_capabilities().has_rdma && unsafe { interface.start_rdma(op, local, len, request_id) }
        });
        let is_started = result == Some(true);
        self.bytes_in_flight += if is_started { len as u64 } else { 0 };
        is_started
    }
}
