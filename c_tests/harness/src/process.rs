//! Runs a command in its own process group, and terminates the group on a timeout, SIGINT or SIGTERM.

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The time from SIGTERM to SIGKILL.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The number of the last signal received, or 0.
static PENDING_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub enum Termination {
    /// The exit status as a shell reports it: 128 + N after signal N.
    Exited(i32),
    TimedOut,
    Interrupted,
}

pub fn install_signal_handlers() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, PENDING_SIGNAL.clone(), signal as usize)?;
    }
    Ok(())
}

pub fn get_pending_signal() -> Option<i32> {
    Some(PENDING_SIGNAL.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
}

/// Returns how `command` terminated, and its interleaved stdout and stderr.
pub fn run_command(command: &mut Command, timeout: Duration) -> Result<(Termination, String)> {
    // A file, because a daemon that inherits a pipe would prevent its end-of-file.
    let mut log = tempfile::NamedTempFile::new()?;
    let writer = log.reopen()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let group = Pid::from_child(&child);
    let (sender, exit_receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));

    let start = Instant::now();
    let termination = loop {
        if let Ok(status) = exit_receiver.recv_timeout(SIGNAL_POLL_INTERVAL) {
            let status = status?;
            break Termination::Exited(status.code().unwrap_or(128 + status.signal().unwrap_or(0)));
        } else if get_pending_signal().is_some() {
            break Termination::Interrupted;
        } else if start.elapsed() >= timeout {
            break Termination::TimedOut;
        }
    };
    // Signalling fails only if the group is already empty.
    if !matches!(termination, Termination::Exited(_)) {
        let _ = kill_process_group(group, Signal::TERM);
        let _ = kill_process_group(group, Signal::CONT);
        // A nested harness must send its SIGKILL before the outer harness kills it.
        let grace_period = if get_pending_signal() == Some(SIGTERM) { GRACE_PERIOD / 2 } else { GRACE_PERIOD };
        let _ = exit_receiver.recv_timeout(grace_period);
        let _ = kill_process_group(group, Signal::KILL);
    }
    let mut output = Vec::new();
    log.read_to_end(&mut output)?;
    Ok((termination, String::from_utf8_lossy(&output).into_owned()))
}
