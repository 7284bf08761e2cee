//! Keeps the library's file descriptors from displacing the program's.

use rustix::fs::{Mode, OFlags, fcntl_getfl, open};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::sync::{Mutex, PoisonError};

/// The number of calls to [`run_with_stdio_reserved`] in progress, and the placeholders that they share.
static RESERVATION: Mutex<(usize, Vec<OwnedFd>)> = Mutex::new((0, Vec::new()));

/// Raises the soft `RLIMIT_NOFILE` by `count`, as far as the hard limit allows.
pub fn raise_descriptor_limit(count: usize) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|current| (current + count as u64).min(maximum.unwrap_or(u64::MAX)));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// Runs `create` with each closed standard descriptor occupied by an `O_PATH` placeholder, on which `read` and `write`
/// still fail with `EBADF`. Unlike a later `dup`, this also covers the descriptors that other libraries open.
pub fn run_with_stdio_reserved<T>(create: impl FnOnce() -> T) -> T {
    let lock_reservation = || RESERVATION.lock().unwrap_or_else(PoisonError::into_inner);
    {
        let (call_count, placeholders) = &mut *lock_reservation();
        *call_count += 1;
        while let Ok(placeholder) = open(c"/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
            && placeholder.as_raw_fd() <= libc::STDERR_FILENO
        {
            placeholders.push(placeholder);
        }
    }
    let created = create();
    let (call_count, placeholders) = &mut *lock_reservation();
    *call_count -= 1;
    if *call_count == 0 {
        for placeholder in std::mem::take(placeholders) {
            // Another thread may have replaced the placeholder with `dup2`.
            if !fcntl_getfl(&placeholder).is_ok_and(|flags| flags.contains(OFlags::PATH)) {
                let _ = placeholder.into_raw_fd();
            }
        }
    }
    created
}
