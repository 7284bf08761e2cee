//! The parent of a remote agent. If the agent is killed, the kernel kills its ranks but not their descendants, such as
//! the child of a wrapper script. This process kills those on a remote host, as the controller does on the local host.

use crate::launcher::system::{self, PollSet, ReapResult};
use rustix::process::{Pid, Signal, getpid, kill_process, set_parent_process_death_signal};
use std::io;
use std::os::unix::process::ExitStatusExt;

/// The signals whose default action must not kill an agent or its supervisor.
pub const HANDLED_SIGNALS: [Signal; 5] = [Signal::HUP, Signal::INT, Signal::TERM, Signal::USR1, Signal::USR2];

/// Forks, and returns the supervisor's pid in the child. The parent exits with the child's status.
pub fn start_supervisor() -> io::Result<Pid> {
    system::become_subreaper()?;
    let signals = system::create_signal_fd(HANDLED_SIGNALS)?;
    let supervisor = getpid();
    // SAFETY: this process is single-threaded.
    let Some(agent) = unsafe { system::fork() }? else {
        // The signal wakes the agent, which then detects that its parent pid has changed.
        set_parent_process_death_signal(Some(Signal::HUP))?;
        return Ok(supervisor);
    };
    let status = loop {
        match system::reap_child() {
            ReapResult::Exited(pid, status) if pid == agent => break status,
            ReapResult::Exited(..) => continue,
            ReapResult::Running | ReapResult::NoChildren => {}
        }
        let mut poll_set = PollSet::default();
        poll_set.add_readable(&signals);
        poll_set.wait();
        if system::read_signals(&signals).contains(&Signal::TERM) {
            let _ = kill_process(agent, Signal::TERM);
        }
    };
    if !status.success() {
        system::kill_descendants(&[]);
    }
    std::process::exit(status.signal().map(|signal| 128 + signal).or(status.code()).unwrap_or(1))
}
