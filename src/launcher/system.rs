//! Event loop, signal and child process helpers for the controller and the agents.

use crate::os::process::get_peer_credentials;
use crate::os::signal::SignalSet;
use rustc_hash::FxHashMap;
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, epoll, poll};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// How long to wait for killed processes. A debugger or an unresponsive file server can delay their exit indefinitely.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

/// The descriptors and the deadline of one event loop iteration.
#[derive(Default)]
pub struct PollSet<'a> {
    descriptors: Vec<PollFd<'a>>,
    deadline: Option<Instant>,
}

pub struct PollResult(Vec<bool>);

impl<'a> PollSet<'a> {
    /// Returns the index for [`PollResult::is_ready`].
    pub fn add_if(&mut self, is_enabled: bool, descriptor: &'a impl AsFd, events: PollFlags) -> Option<usize> {
        is_enabled.then(|| {
            self.descriptors.push(PollFd::new(descriptor, events));
            self.descriptors.len() - 1
        })
    }

    pub fn add_readable(&mut self, descriptor: &'a impl AsFd) -> Option<usize> {
        self.add_if(true, descriptor, PollFlags::IN)
    }

    pub fn add_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = self.deadline.into_iter().chain(deadline).min();
    }

    pub fn wait(mut self) -> PollResult {
        let timeout = self.deadline.and_then(|time| time.saturating_duration_since(Instant::now()).try_into().ok());
        // After `EINTR` no descriptor is ready, and the event loop retries.
        let _ = poll(&mut self.descriptors, timeout.as_ref());
        PollResult(self.descriptors.iter().map(|descriptor| !descriptor.revents().is_empty()).collect())
    }
}

impl PollResult {
    pub fn is_ready(&self, index: Option<usize>) -> bool {
        index.is_some_and(|index| self.0[index])
    }
}

pub fn has_expired(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}

/// Readers in an epoll instance, which takes one entry in a [`PollSet`] however many there are.
pub struct ReaderSet<T> {
    epoll: OwnedFd,
    pub members: FxHashMap<RawFd, T>,
}

impl<T: AsFd> ReaderSet<T> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { epoll: epoll::create(epoll::CreateFlags::CLOEXEC)?, members: FxHashMap::default() })
    }

    pub fn insert(&mut self, member: T) -> io::Result<RawFd> {
        let key = member.as_fd().as_raw_fd();
        set_nonblocking(&member)?;
        epoll::add(&self.epoll, &member, epoll::EventData::new_u64(key as u64), epoll::EventFlags::IN)?;
        self.members.insert(key, member);
        Ok(key)
    }

    pub fn remove(&mut self, key: RawFd) -> Option<T> {
        // Closing does not unregister the descriptor while a child that has not yet called exec holds a copy.
        self.members.remove(&key).inspect(|member| epoll::delete(&self.epoll, member).expect("members are registered"))
    }

    pub fn get_ready_keys(&self) -> Vec<RawFd> {
        let mut events = Vec::with_capacity(64);
        let _ = epoll::wait(&self.epoll, spare_capacity(&mut events), Some(&Timespec::default()));
        events.into_iter().map(|event| event.data.u64() as RawFd).collect()
    }
}

impl<T> AsFd for ReaderSet<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.epoll.as_fd()
    }
}

pub fn set_nonblocking(descriptor: &impl AsFd) -> io::Result<()> {
    Ok(rustix::fs::fcntl_setfl(descriptor, rustix::fs::OFlags::NONBLOCK)?)
}

/// Blocks `signals` and SIGCHLD, and returns a signalfd for them.
pub fn create_signal_fd(signals: impl IntoIterator<Item = Signal>) -> io::Result<File> {
    // If SIGCHLD were inherited as ignored, the kernel would discard the children's exit statuses.
    restore_default_action(Signal::CHILD);
    let set = SignalSet::new(signals.into_iter().chain([Signal::CHILD]));
    set.block();
    // SAFETY: the call only reads `set`.
    match unsafe { libc::signalfd(-1, &set.0, libc::SFD_NONBLOCK | libc::SFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

pub fn read_signals(mut signal_fd: &File) -> Vec<Signal> {
    // `ssi_signo` is the first field.
    let mut info = [0i32; size_of::<libc::signalfd_siginfo>() / size_of::<i32>()];
    let read_next = || signal_fd.read_exact(bytemuck::cast_slice_mut(&mut info)).ok().map(|()| info[0]);
    std::iter::from_fn(read_next).filter_map(Signal::from_named_raw).collect()
}

pub fn restore_default_action(signal: Signal) {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal.as_raw(), libc::SIG_DFL) };
}

pub fn is_ignored(signal: Signal) -> bool {
    // SAFETY: zero is a valid `sigaction`, and with a null new action the call only writes `action`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal.as_raw(), std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Returns the child's pid in the parent, and `None` in the child.
///
/// # Safety
/// The child must not use state that another thread of this process may have locked or be modifying.
pub unsafe fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the caller's contract.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

/// Makes this process the parent of its orphaned descendants.
pub fn become_subreaper() -> io::Result<()> {
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

pub enum ReapResult {
    Exited(Pid, ExitStatus),
    Running,
    NoChildren,
}

/// Reaps one exited child, without blocking.
pub fn reap_child() -> ReapResult {
    match process::wait(WaitOptions::NOHANG) {
        Ok(Some((pid, status))) => ReapResult::Exited(pid, ExitStatus::from_raw(status.as_raw())),
        Ok(None) => ReapResult::Running,
        Err(_) => ReapResult::NoChildren,
    }
}

/// Reaps children that have been sent SIGKILL. Returns false if one remains after `KILL_TIMEOUT`.
pub fn reap_killed(pids: impl IntoIterator<Item = Pid>) -> bool {
    let deadline = Instant::now() + KILL_TIMEOUT;
    let mut remaining = Vec::from_iter(pids);
    loop {
        remaining.retain(|&pid| matches!(process::waitpid(Some(pid), WaitOptions::NOHANG), Ok(None)));
        if remaining.is_empty() || Instant::now() >= deadline {
            return remaining.is_empty();
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Kills and reaps the children outside this process's group, except `excluded`. The caller is a subreaper, so their
/// children are reparented to it and killed in the next pass.
pub fn kill_descendants(excluded: &[Pid]) {
    let is_child = |pid: &Pid| {
        let status = std::fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).unwrap_or_default();
        let after_name = String::from_utf8_lossy(status.rsplit(|&byte| byte == b')').next().unwrap_or_default());
        let mut fields = after_name.split_whitespace().skip(1).map(|field| field.parse().ok());
        // SAFETY: `getpgrp` has no preconditions. rustix cannot represent its result of 0 in a PID namespace.
        let group = unsafe { libc::getpgrp() };
        fields.next() == Some(Some(process::getpid().as_raw_pid())) && fields.next() != Some(Some(group))
    };
    loop {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        let children = pids.filter(is_child).filter(|pid| !excluded.contains(pid));
        let killed: Vec<_> = children.filter(|&pid| process::kill_process(pid, Signal::KILL).is_ok()).collect();
        if killed.is_empty() || !reap_killed(killed) {
            return;
        }
    }
}

/// The process at the other end of a Unix socket, unless it is outside this PID namespace.
pub fn get_peer_pid(socket: &impl AsRawFd) -> Option<Pid> {
    Pid::from_raw(get_peer_credentials(socket.as_raw_fd()).ok()?.pid)
}

/// Replaces the standard input with /dev/null, so that its writer does not wait for this process.
pub fn close_stdin() {
    let _ = File::open("/dev/null").map(rustix::stdio::dup2_stdin);
}

/// Makes opening /dev/tty fail in this process and its descendants. In a background process group, reading it would
/// stop them with SIGTTIN. `setsid` would also do so, but it moves the job to another scheduler autogroup.
pub fn detach_terminal() {
    if let Ok(terminal) = File::open("/dev/tty") {
        // SAFETY: the request takes no argument.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY) };
    }
}

/// Whether the standard input is a terminal whose foreground process group is another one.
pub fn is_in_background() -> bool {
    // SAFETY: the calls have no preconditions. rustix cannot represent their result of 0 in a PID namespace.
    unsafe { ![-1, libc::getpgrp()].contains(&libc::tcgetpgrp(libc::STDIN_FILENO)) }
}

/// The limits on open files that this process started with.
static FILE_LIMITS: LazyLock<Rlimit> = LazyLock::new(|| process::getrlimit(Resource::Nofile));

pub fn raise_file_limit() {
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: FILE_LIMITS.maximum, ..*FILE_LIMITS });
}

pub fn restore_file_limit() {
    let _ = process::setrlimit(Resource::Nofile, *FILE_LIMITS);
}

/// `strerror`: the description of `errno`, without the "(os error N)" suffix of `io::Error`.
pub fn describe_errno(errno: i32) -> String {
    io::Error::from_raw_os_error(errno).to_string().replace(&format!(" (os error {errno})"), "")
}

/// Formats a system call error, and names the resource limit to raise if one was reached.
pub fn format_error(error: impl Into<io::Error>) -> String {
    let error = error.into();
    match error.raw_os_error() {
        Some(libc::EMFILE) => format!(
            "{error}; the launcher needs 3 for each rank of a host, so raise `ulimit -Hn` from {}",
            FILE_LIMITS.maximum.unwrap_or(u64::MAX)
        ),
        Some(libc::EAGAIN) => format!("{error}; raise the limit on processes, `ulimit -u`"),
        _ => error.to_string(),
    }
}
