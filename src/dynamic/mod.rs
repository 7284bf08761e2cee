//! Dynamic processes (MPI 5.0, §11.8 to §11.10).
//!
//! To connect two groups, their leaders open a bootstrap socket, exchange the members' addresses over it, and close it.
//! Messages then use the regular transports. A spawned job connects to a port that its parent opens for it.
//!
//! Closure parameters read the arguments that are significant only at the root, and are called only there.

mod port;
mod socket;

use crate::abi::{MPI_COMM_NULL, MPI_Comm};
use crate::bootstrap::job::{self, Command};
use crate::coll;
use crate::comm::{COMMS, Comm, session};
use crate::object::{Group, Info};
use crate::p2p::{self, Context};
use crate::runtime::hash::{FxHashMap, empty_map};
use crate::runtime::{LockProtected, Result, lock, settings};
use port::{Port, PortName};
use socket::BootstrapSocket;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

const PARENT_KEY: &str = "parent-port";

struct State {
    open_ports: Vec<Rc<Port>>,
    /// The union group of each connected intercommunicator that belongs to no session.
    connections: FxHashMap<Context, Rc<Group>>,
    /// The parent intercommunicator. The context detects reuse of the handle after `MPI_Comm_free`.
    parent: Option<(MPI_Comm, Context)>,
}

static STATE: LockProtected<State> =
    LockProtected::new(State { open_ports: Vec::new(), connections: empty_map(), parent: None });

/// Opens a port and returns its name.
pub fn open_port() -> Result<String> {
    let port = Rc::new(Port::new(false)?);
    STATE.borrow_mut().open_ports.push(port.clone());
    Ok(port.name.to_string())
}

fn find_port(name: &str) -> Result<Rc<Port>> {
    let name = PortName::parse(name)?;
    let port = STATE.borrow().open_ports.iter().find(|port| port.name == name).cloned();
    port.ok_or_else(|| error!(MPI_ERR_PORT, "port_name names a port that was closed, or was opened by another process"))
}

pub fn close_port(name: &str) -> Result {
    find_port(name)?.is_closed.set(true);
    STATE.borrow_mut().open_ports.retain(|port| !port.is_closed.get());
    Ok(())
}

pub fn accept(comm: &Comm, root: usize, name: impl FnOnce() -> Result<String>) -> Result<Comm> {
    connect_groups(comm, root, || find_port(&name()?)?.accept())
}

pub fn connect(comm: &Comm, root: usize, arguments: impl FnOnce() -> Result<(String, Info)>) -> Result<Comm> {
    connect_groups(comm, root, || {
        let (name, info) = arguments()?;
        let timeout = info.get("timeout").and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
        port::connect(&name, timeout.or(Some(Duration::from_secs(settings().connect_timeout.into()))))
    })
}

pub fn spawn(comm: &Comm, root: usize, commands: impl FnOnce() -> Result<Vec<Command>>) -> Result<Comm> {
    connect_groups(comm, root, || {
        let (commands, job) = (commands()?, job::join()?);
        let port = Port::new(commands.iter().any(|command| command.get_info("host").is_some()))?;
        let name = port.name.to_string();
        lock::unlocked(|| job.spawn(commands, &[(PARENT_KEY, name.as_bytes())]))?;
        port.accept()
    })
}

/// Connects a spawned job to its parent group. Returns `None` if the job was not spawned.
pub fn connect_to_parent(world: &Comm) -> Result<Option<Comm>> {
    let job = job::join()?;
    let connect = || port::connect(&String::from_utf8_lossy(&job.get_parent_value(PARENT_KEY)?), None);
    job.is_spawned.then(|| connect_groups(world, 0, connect)).transpose()
}

/// Connects this process to the peer of `socket`.
pub fn join(comm_self: &Comm, socket: OwnedFd) -> Result<Comm> {
    connect_groups(comm_self, 0, || Ok(BootstrapSocket::new(socket, true)))
}

pub fn set_parent(handle: MPI_Comm) {
    STATE.borrow_mut().parent = COMMS.peek(handle, |comm| (handle, comm.context));
}

pub fn get_parent() -> MPI_Comm {
    let parent = STATE.borrow().parent.filter(|&(handle, id)| COMMS.peek(handle, |comm| comm.context) == Some(id));
    parent.map_or(MPI_COMM_NULL, |(handle, _)| handle)
}

/// Collective over `comm`. An error from `open_socket` is returned on every rank.
fn connect_groups(comm: &Comm, root: usize, open_socket: impl FnOnce() -> Result<BootstrapSocket>) -> Result<Comm> {
    let intercomm = comm.connect(root, || {
        let socket = open_socket()?;
        Ok(move |message: &[u8]| {
            socket.exchange(message).map_err(|cause| error!(MPI_ERR_PORT, "the handshake failed: {cause}"))
        })
    })?;
    if intercomm.session().is_none() {
        STATE.borrow_mut().connections.insert(intercomm.context, intercomm.union_team().group().clone());
    }
    debug!(1, "connected {} local and {} remote processes", intercomm.size(), intercomm.remote_group.size());
    Ok(intercomm)
}

/// Collective over `comm`. Afterwards its groups may exit independently, unless another communicator connects them.
pub fn disconnect(comm: &Comm) -> Result {
    p2p::flush_pending_sends();
    comm.union_team().run(coll::barrier)?;
    p2p::flush_pending_sends();
    comm.unregister_from_session();
    let connections = &mut STATE.borrow_mut().connections;
    let Some(members) = connections.remove(&comm.context) else { return Ok(()) };
    p2p::with_transport(|transport| {
        for &peer in members.peers() {
            let is_of_other_job = transport.get_host_index(peer).is_none();
            if is_of_other_job && !connections.values().any(|group| group.contains(peer)) {
                transport.disconnect_peer(peer);
            }
        }
    });
    Ok(())
}

/// Waits until every connected process has entered `MPI_Finalize`.
pub fn disconnect_all() -> Result {
    let connections = std::mem::take(&mut STATE.borrow_mut().connections);
    session::run_finalize_barriers(connections)
}
