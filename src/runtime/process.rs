//! This process's identity in the job, user-facing messages, and the abort path.

use crate::os::{arch, signal, stdio};
use rustix::io::Errno;
use rustix::process::Signal;
use std::ffi::c_int;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};

/// Linux never raises this signal, so programs do not use it.
pub const TIMER_SIGNAL: Signal = Signal::STKFLT;
/// Each tick of the abort timer interrupts one blocked write. This tick discards the remaining output.
const LAST_OUTPUT_TICK: u32 = 4;

static ABORTING_THREAD: AtomicUsize = AtomicUsize::new(0);
static ABORT_STATUS: AtomicI32 = AtomicI32::new(0);
static ABORT_TICKS: AtomicU32 = AtomicU32::new(0);
static CALLER_FORMATTER: OnceLock<fn() -> Option<String>> = OnceLock::new();

/// The local index of a process. The ranks of this job come first, in order, followed by the processes that were
/// connected through spawn or connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer(pub u32);

impl Peer {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "rank {}", self.0)
    }
}

struct Identity {
    peer: Peer,
    pid: u32,
    abort_job: fn(c_int),
}

static IDENTITY: OnceLock<Identity> = OnceLock::new();

/// Registers this process's rank and the function that notifies its launcher of an abort. Afterwards a panic aborts the
/// job.
pub fn set_identity(peer: Peer, abort_job: fn(c_int)) {
    IDENTITY.get_or_init(|| Identity { peer, pid: std::process::id(), abort_job });
    std::panic::set_hook(Box::new(|panic| abort_with_message(format_args!("internal error: {panic}"))));
}

/// Registers the function that returns the source location of the current MPI call, for the message of an abort.
#[inline]
pub fn set_caller_formatter(format_caller: fn() -> Option<String>) {
    CALLER_FORMATTER.get_or_init(|| format_caller);
}

/// Returns `None` until the process has joined its job.
pub fn get_local_peer() -> Option<Peer> {
    IDENTITY.get().map(|identity| identity.peer)
}

/// Whether this is a forked child of the process that joined the job.
pub fn is_forked_child() -> bool {
    IDENTITY.get().is_some_and(|identity| identity.pid != std::process::id())
}

/// Prints `message` to stderr in one write, so that the lines of different ranks do not interleave.
pub fn print_message(message: fmt::Arguments) {
    let line = match get_local_peer() {
        Some(peer) => format!("ferry: {peer}: {message}\n"),
        None => format!("ferry: {message}\n"),
    };
    // `std::io::Stderr` has a lock, and retries a write that the abort timer interrupts.
    let mut unwritten = line.as_bytes();
    while !unwritten.is_empty() {
        match rustix::io::write(std::io::stderr(), unwritten) {
            Ok(len) => unwritten = &unwritten[len..],
            Err(Errno::INTR) if ABORTING_THREAD.load(Relaxed) == 0 => {}
            Err(_) => return,
        }
    }
}

#[cold]
pub fn abort_with_message(message: fmt::Arguments) -> ! {
    abort(1, Some(message))
}

/// Prints `message`, flushes the program's streams, and aborts the job with `status`, in bounded time. Without a
/// `message` it does not allocate, so a signal handler may call it.
#[cold]
pub fn abort(status: c_int, message: Option<fmt::Arguments>) -> ! {
    match ABORTING_THREAD.compare_exchange(0, arch::thread_id(), Relaxed, Relaxed) {
        Ok(_) => ABORT_STATUS.store(status, Relaxed),
        // A signal handler or a stream's write function has interrupted this thread's abort.
        Err(thread) if thread == arch::thread_id() => notify_launcher_and_exit(),
        // Exiting now would truncate the output that the first thread is flushing.
        Err(_) => loop {
            std::thread::sleep(std::time::Duration::MAX);
        },
    }
    // This also blocks the other signals, which would interrupt writes early or, like SIGPIPE, replace `status`.
    signal::start_interval_timer(TIMER_SIGNAL, handle_abort_tick);
    if let Some(message) = message {
        print_message(message);
    }
    stdio::flush_before_exit();
    // This is last, because it may not finish before the timer ends the process.
    if let Some(location) = message.and(CALLER_FORMATTER.get()).and_then(|format_caller| format_caller()) {
        print_message(format_args!("called at {location}"));
    }
    notify_launcher_and_exit()
}

fn notify_launcher_and_exit() -> ! {
    ABORT_TICKS.fetch_max(LAST_OUTPUT_TICK, Relaxed);
    if let Some(identity) = IDENTITY.get() {
        (identity.abort_job)(ABORT_STATUS.load(Relaxed));
    }
    exit_process()
}

fn exit_process() -> ! {
    // SAFETY: no preconditions. Exit handlers are skipped because they may call MPI.
    unsafe { libc::_exit(ABORT_STATUS.load(Relaxed)) }
}

/// Runs once a second during an abort, so that a full pipe, a locked `malloc` arena or an unresponsive launcher only
/// delays it.
extern "C" fn handle_abort_tick(_signal: c_int) {
    match ABORT_TICKS.fetch_add(1, Relaxed) + 1 {
        ..LAST_OUTPUT_TICK => {}
        LAST_OUTPUT_TICK => notify_launcher_and_exit(),
        // One tick may occur just after the launcher was notified.
        tick if tick == LAST_OUTPUT_TICK + 1 => {}
        _ => exit_process(),
    }
}
