//! Maps the exit of a rank to the job's exit status and error message.

use crate::launcher::message::{ExitReason, Stage};
use crate::launcher::system::describe_errno;
use crate::os::signal::format_signal;

/// The status that a shell returns for a command that it cannot run.
pub const EXEC_FAILED_STATUS: i32 = 127;

pub struct Failure {
    pub status: i32,
    pub message: Option<String>,
    /// Whether the other ranks must be killed.
    pub is_fatal: bool,
}

impl Failure {
    pub fn fatal(status: i32, message: String) -> Self {
        Self { status, message: Some(message), is_fatal: true }
    }
}

/// `rank_name` has the form "rank 3 on node1". `is_awaited` is true if other ranks are blocked on this rank.
pub fn classify_exit(rank_name: &str, reason: &ExitReason, is_awaited: bool) -> Option<Failure> {
    let (status, cause) = match *reason {
        ExitReason::Exited { code, stage } => {
            let context = match stage {
                Stage::Initialized => "without calling MPI_Finalize",
                Stage::Uninitialized if is_awaited => "before MPI_Init, where other ranks wait for it",
                Stage::Finalized if is_awaited => "while other ranks wait for it to initialize MPI again",
                // No rank depends on this one, so the others continue.
                _ => return (code != 0).then_some(Failure { status: code, message: None, is_fatal: false }),
            };
            (code.max(1), format!("exited with status {code} {context}"))
        }
        ExitReason::Killed { signal, dumped_core } => {
            let detail = match signal {
                libc::SIGKILL => " (possibly out of memory)",
                _ if dumped_core => " (core dumped)",
                _ => "",
            };
            (128 + signal, format!("was killed by {}{detail}", format_signal(signal)))
        }
        // An exit status has 8 bits, and a code such as 256 must not become 0.
        ExitReason::Aborted { code } => {
            ((code & 0xff).max((code != 0).into()), format!("aborted the job with code {code}"))
        }
        ExitReason::ExecFailed { errno } => {
            (EXEC_FAILED_STATUS, format!("could not start its program: {}", describe_errno(errno)))
        }
        ExitReason::ProtocolError(ref cause) => (1, cause.clone()),
    };
    Some(Failure::fatal(status, format!("{rank_name} {cause}")))
}
