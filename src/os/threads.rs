//! The library's own threads.

use super::signal::with_signals_blocked;
use rustix::time::{ClockId, clock_gettime};
use std::io::Result;
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

/// A thread with this slice preempts a CPU-bound thread as soon as it wakes. Its CPU share is unchanged.
pub const MIN_TIME_SLICE: Duration = Duration::from_micros(100);

pub const NETWORK_THREAD_NAME: &str = "ferry-network";
pub const PROGRESS_THREAD_NAME: &str = "ferry-progress";
pub const MEMFD_THREAD_NAME: &str = "ferry-memfd";
pub const UNMAP_THREAD_NAME: &str = "ferry-unmap";

/// Whether the contents of `/proc/self/task/TID/comm` name a thread of the library.
pub fn is_library_thread(comm: &[u8]) -> bool {
    [NETWORK_THREAD_NAME, PROGRESS_THREAD_NAME, MEMFD_THREAD_NAME, UNMAP_THREAD_NAME]
        .iter()
        .any(|name| name.as_bytes() == comm.trim_ascii_end())
}

/// Starts a thread that receives none of the program's signals.
pub fn spawn_thread(builder: Builder, body: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    with_signals_blocked(|| builder.spawn(body))
}

/// False if `/proc` is not mounted.
pub fn is_single_threaded() -> bool {
    // The directory has a link for each thread, in addition to the usual two.
    rustix::fs::stat("/proc/self/task").is_ok_and(|status| status.st_nlink == 3)
}

/// The CPU time of the calling thread.
pub fn get_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Sets the calling thread's time slice, and returns the previous one. Returns `None` before Linux 6.12, and under a
/// real-time or idle scheduling policy.
pub fn replace_time_slice(slice: Duration) -> Option<Duration> {
    // SAFETY: all-zero bytes are a valid `sched_attr`, and the calls access at most its size.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size_of::<libc::sched_attr>(), 0);
        let previous_nanos = std::mem::replace(&mut attributes.sched_runtime, slice.as_nanos() as u64);
        let is_set = previous_nanos != 0
            && [libc::SCHED_OTHER, libc::SCHED_BATCH].contains(&(attributes.sched_policy as i32))
            && libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0) == 0;
        is_set.then(|| Duration::from_nanos(previous_nanos))
    }
}

/// The current number of runnable threads on the host.
pub fn count_runnable_threads() -> Option<usize> {
    std::fs::read_to_string("/proc/loadavg").ok()?.split([' ', '/']).nth(3)?.parse().ok()
}
