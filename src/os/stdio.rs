//! Access to the C library's streams that never blocks on their locks: a thread in `fgets` holds one indefinitely.

use libc::FILE;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use std::ffi::{c_int, c_void};
use std::time::Duration;

/// Long enough for a thread that is only printing to unlock the stream.
const LOCK_TIMEOUT_MS: u32 = 20;

unsafe extern "C" {
    static stdin: *mut FILE;
    static stdout: *mut FILE;
    fn __fbufsize(stream: *mut FILE) -> usize;
    fn ftrylockfile(stream: *mut FILE) -> c_int;
    fn funlockfile(stream: *mut FILE);
    fn fflush_unlocked(stream: *mut FILE) -> c_int;
    fn __fpending(stream: *mut FILE) -> usize;
    // glibc's list of open streams.
    fn _IO_iter_begin() -> *mut c_void;
    fn _IO_iter_end() -> *mut c_void;
    fn _IO_iter_next(iterator: *mut c_void) -> *mut c_void;
    fn _IO_iter_file(iterator: *mut c_void) -> *mut FILE;
}

/// Runs `operation` with `stream` locked. Returns `None` if another thread holds the lock for `LOCK_TIMEOUT_MS`.
///
/// # Safety
/// `stream` is open.
unsafe fn try_with_lock<R>(stream: *mut FILE, operation: impl FnOnce() -> R) -> Option<R> {
    for _ in 0..LOCK_TIMEOUT_MS {
        // SAFETY: the caller's contract.
        if unsafe { ftrylockfile(stream) } == 0 {
            let result = operation();
            // SAFETY: this thread locked it.
            unsafe { funlockfile(stream) };
            return Some(result);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    None
}

/// `fflush(NULL)` for a process that is about to call `_exit`. A stream that stays locked is flushed without its lock.
pub fn flush_before_exit() {
    // SAFETY: the list holds open streams. It is read without its lock, which a thread in `fflush(NULL)` or `fclose`
    // holds while it waits for a stream.
    unsafe {
        let mut iterator = _IO_iter_begin();
        while iterator != _IO_iter_end() {
            let stream = _IO_iter_file(iterator);
            iterator = _IO_iter_next(iterator);
            if __fpending(stream) > 0 {
                let flush = || fflush_unlocked(stream);
                try_with_lock(stream, flush).unwrap_or_else(flush);
            }
        }
    }
}

/// Makes stdin and stdout line-buffered if they are buffered pipes, as on a terminal: a complete line survives a
/// crash, and reading stdin flushes a prompt.
pub fn enable_line_buffering() {
    let (input, output) = (rustix::stdio::stdin(), rustix::stdio::stdout());
    // SAFETY: the standard streams are always valid, and with a null buffer `setvbuf` changes only the mode.
    unsafe {
        for (descriptor, stream) in [(input, stdin), (output, stdout)] {
            let is_pipe = fstat(descriptor).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo);
            if is_pipe && __fbufsize(stream) != 1 {
                try_with_lock(stream, || libc::setvbuf(stream, std::ptr::null_mut(), libc::_IOLBF, 0));
            }
        }
        if poll(&mut [PollFd::new(&output, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1) {
            try_with_lock(stdout, || libc::fflush(stdout));
        }
    }
}
