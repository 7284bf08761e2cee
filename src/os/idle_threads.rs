//! Finds out, from `/proc`, whether the program's threads can run again without the calling thread.

use super::process::find_mapping;
use super::signal::has_handler;
use super::threads::is_library_thread;
use std::fs;

/// The signals that Python, gfortran or Ferry handle in every program, to report a failure. The handler of any other
/// may wake a thread, as with `sem_post`.
const FAILURE_SIGNALS: [i32; 11] = {
    use libc::*;
    [SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS]
};

/// Returns the total context switches of the program's threads other than `excluded_ids`, if only a thread of this
/// process can wake any of them. The threads are not read atomically, so only a repeated result proves that none has run.
pub fn count_idle_thread_switches(excluded_ids: &[i32]) -> Option<u64> {
    let (mut switch_count, mut has_idle_thread) = (0, false);
    for task in fs::read_dir("/proc/self/task").ok()? {
        let path = task.ok()?.path();
        let id = path.file_name()?.to_str()?.parse().ok()?;
        if excluded_ids.contains(&id) || is_library_thread(&fs::read(path.join("comm")).ok()?) {
            continue;
        }
        let status = fs::read(path.join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        // A main thread that has called `pthread_exit` stays listed.
        if status.contains("\nState:\tZ") {
            continue;
        }
        is_untimed_local_wait(&fs::read_to_string(path.join("syscall")).ok()?)?.then_some(())?;
        let counts = status.lines().filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok());
        (switch_count, has_idle_thread) = (switch_count + counts.sum::<u64>(), true);
    }
    let mut event_signals = (1..=libc::SIGRTMAX()).filter(|signal| !FAILURE_SIGNALS.contains(signal));
    (!has_idle_thread || !event_signals.any(has_handler)).then_some(switch_count)
}

fn parse_hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

/// Whether the contents of a `syscall` file are a futex wait that has no timeout, and that no other process can end.
fn is_untimed_local_wait(syscall: &str) -> Option<bool> {
    let mut fields = syscall.split_whitespace();
    (fields.next()?.parse() == Ok(libc::SYS_futex)).then_some(())?;
    let [address, operation, _, timeout] = [(); 4].map(|()| fields.next().and_then(parse_hex));
    let operation = operation? as i32;
    let is_wait = [libc::FUTEX_WAIT, libc::FUTEX_WAIT_BITSET].contains(&(operation & libc::FUTEX_CMD_MASK));
    // `pthread_join` waits without the private flag.
    Some(is_wait && timeout? == 0 && (operation & libc::FUTEX_PRIVATE_FLAG != 0 || find_mapping(address?)?.is_private))
}
