//! Passes a process's memfd to peers that cannot open it through `/proc`, because the process is not dumpable or
//! `/proc` is restricted. That can change at any time, also while the process is outside MPI, so a thread serves the
//! requests. `mpiexec` runs one server for its ranks, which remain single-threaded. Other processes run their own.
//!
//! Each message is a datagram to an abstract Unix socket, with the server's token and the file's nonce. A message with
//! a descriptor registers the file. A message without one requests it; the reply has no descriptor if access is denied.

use crate::os::descriptors::run_with_stdio_reserved;
use crate::os::process::{get_random_u64, has_exited};
use crate::os::threads::{MEMFD_THREAD_NAME, spawn_thread};
use crate::runtime::hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, Shutdown, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType,
};
use rustix::process::{Uid, getuid};
use siphasher::sip::SipHasher24;
use std::io::{IoSlice, IoSliceMut, Result};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

const STACK_BYTES: usize = 64 << 10;
/// A request is repeated at this interval, which also detects an owner that has exited.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// The launcher closes the files of ranks that have exited at this interval.
const CLEANUP_INTERVAL: Duration = Duration::from_millis(250);

/// In a rank, the token of its launcher's server.
pub static LAUNCHER_TOKEN: OnceLock<u64> = OnceLock::new();

/// A server's socket and thread.
type Server = (Arc<OwnedFd>, JoinHandle<()>);

/// This process's server, with the pid that started it: a forked child does not inherit the thread.
static LOCAL_SERVER: Mutex<Option<(u32, Server)>> = Mutex::new(None);

/// Joins the thread at exit or `dlclose`, before its code is unmapped. valgrind would also report its memory as leaked.
#[used]
#[unsafe(link_section = ".fini_array")]
static STOP_AT_EXIT: extern "C" fn() = {
    extern "C" fn stop_server() {
        let Ok(mut server) = LOCAL_SERVER.try_lock() else { return };
        if let Some((_, (socket, thread))) = server.take_if(|(pid, ..)| *pid == std::process::id()) {
            // The program may have closed the descriptor, and reused its number.
            if sockopt::socket_passcred(&socket) == Ok(true) && net::shutdown(&socket, Shutdown::Read).is_ok() {
                let _ = thread.join();
            } else {
                std::mem::forget(socket);
            }
        }
    }
    stop_server
};

struct Message {
    token: u64,
    nonce: u64,
    /// The sender's process id and real user id, from the kernel.
    credentials: Option<(i32, Uid)>,
    address: Option<SocketAddrAny>,
    memfd: Option<OwnedFd>,
    /// The receiver had no free descriptor for `memfd`.
    is_truncated: bool,
}

fn receive_message(socket: &OwnedFd) -> Result<Message> {
    let mut payload = [0u64; 2];
    let mut control_buffer = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmCredentials(1), ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut control_buffer);
    let data = &mut [IoSliceMut::new(bytemuck::bytes_of_mut(&mut payload))];
    let received = retry_on_intr(|| net::recvmsg(socket, data, &mut control, RecvFlags::CMSG_CLOEXEC))?;
    let (mut credentials, mut memfd) = (None, None);
    for item in control.drain() {
        match item {
            RecvAncillaryMessage::ScmCredentials(sender) => credentials = Some((sender.pid.as_raw_pid(), sender.uid)),
            RecvAncillaryMessage::ScmRights(mut descriptors) => memfd = descriptors.next(),
            _ => {}
        }
    }
    let ([token, nonce], is_truncated) = (payload, received.flags.contains(ReturnFlags::CTRUNC));
    Ok(Message { token, nonce, credentials, address: received.address, memfd, is_truncated })
}

/// A reply, which has an `address`, never blocks: the client repeats its request.
fn send_message(
    socket: &OwnedFd, address: Option<&SocketAddrAny>, payload: [u64; 2], memfd: Option<BorrowedFd>,
) -> rustix::io::Result<usize> {
    let mut control_buffer = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut control_buffer);
    if memfd.is_some() {
        control.push(SendAncillaryMessage::ScmRights(memfd.as_slice()));
    }
    let data = [IoSlice::new(bytemuck::bytes_of(&payload))];
    match address {
        Some(destination) => {
            net::sendmsg_addr(socket, destination, &data, &mut control, SendFlags::NOSIGNAL | SendFlags::DONTWAIT)
        }
        None => net::sendmsg(socket, &data, &mut control, SendFlags::NOSIGNAL),
    }
}

/// Hashes `token`, because abstract socket names are visible to all users.
fn derive_socket_address(token: u64) -> Result<SocketAddrUnix> {
    let name = format!("ferry-memfd-{:016x}", SipHasher24::new_with_keys(token, 0).hash(&[]));
    Ok(SocketAddrUnix::new_abstract_name(name.as_bytes())?)
}

/// `SO_PASSCRED` also autobinds a client, so that it has a reply address.
fn open_socket() -> Result<OwnedFd> {
    let socket = run_with_stdio_reserved(|| {
        net::socket_with(AddressFamily::UNIX, SocketType::DGRAM, SocketFlags::CLOEXEC, None)
    })?;
    sockopt::set_socket_passcred(&socket, true)?;
    Ok(socket)
}

fn connect_to_server(token: u64) -> Result<OwnedFd> {
    let socket = open_socket()?;
    net::connect(&socket, &derive_socket_address(token)?)?;
    sockopt::set_socket_passcred(&socket, false)?;
    Ok(socket)
}

fn spawn_server(token: u64, serve: impl FnOnce(&OwnedFd) + Send + 'static) -> Result<Server> {
    let socket = Arc::new(open_socket()?);
    net::bind(&socket, &derive_socket_address(token)?)?;
    let builder = Builder::new().name(MEMFD_THREAD_NAME.into()).stack_size(STACK_BYTES);
    Ok((socket.clone(), spawn_thread(builder, move || serve(&socket))?))
}

fn wait_until_readable(socket: &OwnedFd, timeout: Duration) -> bool {
    poll(&mut [PollFd::new(socket, PollFlags::IN)], Timespec::try_from(timeout).ok().as_ref()) == Ok(1)
}

/// Starts a thread that serves `memfd`, unless one is running. The server's token is `nonce`.
pub fn start_local_server(memfd: BorrowedFd<'static>, nonce: u64) -> Result<()> {
    let mut server = LOCAL_SERVER.lock().unwrap();
    if server.is_none() {
        let initial_uid = getuid();
        let new_server = spawn_server(nonce, move |socket| {
            // After a shutdown, the message has no credentials.
            while let Ok(Message { token, credentials: Some((_, uid)), address, .. }) = receive_message(socket) {
                let is_allowed = token == nonce && [initial_uid, getuid(), Uid::ROOT].contains(&uid);
                let _ = address
                    .map(|destination| send_message(socket, Some(&destination), [0; 2], is_allowed.then_some(memfd)));
            }
        })?;
        *server = Some((std::process::id(), new_server));
    }
    Ok(())
}

/// Starts the launcher's server on first use, and returns its token.
pub fn start_launcher_server() -> u64 {
    static TOKEN: OnceLock<u64> = OnceLock::new();
    *TOKEN.get_or_init(|| {
        let token = get_random_u64();
        // Ranks that cannot connect run their own servers.
        let _ = spawn_server(token, move |socket| serve_ranks(socket, token));
        token
    })
}

fn serve_ranks(socket: &OwnedFd, expected_token: u64) {
    // Unshare the descriptor table, so that the ranks' files neither count against the launcher's limit nor leak into
    // its children.
    let descriptor = socket.as_raw_fd() as libc::c_uint;
    // SAFETY: the calls close only this thread's copies of the descriptors, and it uses only `socket`.
    unsafe {
        if libc::syscall(libc::SYS_close_range, descriptor + 1, u32::MAX, libc::CLOSE_RANGE_UNSHARE) == 0 {
            libc::syscall(libc::SYS_close_range, 0, descriptor - 1, 0);
        }
    }
    let (mut files, mut last_cleanup) = (FxHashMap::<u64, (i32, Uid, OwnedFd)>::default(), Instant::now());
    loop {
        if last_cleanup.elapsed() >= CLEANUP_INTERVAL {
            files.retain(|_, (pid, ..)| !has_exited(*pid));
            last_cleanup = Instant::now();
        }
        if wait_until_readable(socket, CLEANUP_INTERVAL)
            && let Ok(Message { token, nonce, credentials: Some((pid, uid)), address, memfd, .. }) =
                receive_message(socket)
            && token == expected_token
        {
            if let Some(memfd) = memfd {
                files.insert(nonce, (pid, uid, memfd));
                continue;
            }
            // A rank may have changed its user id since it registered.
            let uid = files.values().find(|file| file.0 == pid).map_or(uid, |file| file.1);
            let file = files.get(&nonce).filter(|(owner, owner_uid, _)| *owner_uid == uid && !has_exited(*owner));
            let _ = address
                .map(|destination| send_message(socket, Some(&destination), [0; 2], file.map(|file| file.2.as_fd())));
        }
    }
}

/// Registers `memfd` with the launcher's server, or starts a local server if that fails.
pub fn register_memfd(memfd: BorrowedFd<'static>, nonce: u64) -> Result<()> {
    let register = |&token: &u64| {
        let socket = connect_to_server(token).ok()?;
        retry_on_intr(|| send_message(&socket, None, [token, nonce], Some(memfd))).ok()
    };
    if LAUNCHER_TOKEN.get().and_then(register).is_some() { Ok(()) } else { start_local_server(memfd, nonce) }
}

/// Requests the memfd of process `pid`. There is no timeout while `pid` exists, since a debugger may have stopped it.
pub fn request_memfd(pid: i32, nonce: u64) -> Result<OwnedFd> {
    let connect = |token| connect_to_server(token).map(|socket| (socket, token));
    let (socket, token) = connect(nonce).or_else(|error| LAUNCHER_TOKEN.get().copied().map_or(Err(error), connect))?;
    sockopt::set_socket_timeout(&socket, Timeout::Send, Some(RETRY_INTERVAL))?;
    loop {
        match send_message(&socket, None, [token, nonce], None) {
            Ok(_) | Err(Errno::AGAIN | Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if wait_until_readable(&socket, RETRY_INTERVAL) {
            let reply = run_with_stdio_reserved(|| receive_message(&socket))?;
            return Ok(reply.memfd.ok_or(if reply.is_truncated { Errno::MFILE } else { Errno::ACCESS })?);
        }
        // A forked child keeps the socket of a process that has exited.
        if has_exited(pid) {
            return Err(Errno::SRCH.into());
        }
    }
}
