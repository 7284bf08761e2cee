//! The messages that ranks and the launcher exchange for deadlock detection, status reports and `--check`.

use crate::bootstrap::pmi::wire::{self, REPORT};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The exit status of a job that was terminated because of a deadlock: `EDEADLK`.
pub const DEADLOCK_STATUS: i32 = 35;

/// A process of any job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Process {
    pub job: u64,
    pub rank: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusQuery {
    pub round: u32,
    pub needs_details: bool,
    pub is_deadlock_suspected: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum RankReport {
    /// The rank has been blocked or polling in MPI for several sleep timeouts. No message is sent when it resumes.
    Blocked(ActivitySnapshot),
    /// The response to a [`StatusQuery`]. Every blocked thread has polled since the query arrived, without progress.
    Response {
        round: u32,
        activity: ActivitySnapshot,
        details: Option<RankState>,
    },
    /// The rank has finalized MPI. It may still open a session later.
    Finalized(ActivitySnapshot),
    Finding {
        job: u64,
        finding: Finding,
    },
    Crash(Crash),
}

/// If two snapshots of a rank are equal, the rank made no progress between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActivitySnapshot {
    pub job: u64,
    /// The other jobs in which the rank has a peer.
    pub other_jobs: Vec<u64>,
    /// The number of waits that have slept, and the number of threads that are sleeping now.
    pub sleeps: (u64, usize),
    /// Total bytes sent and received.
    pub traffic: (u64, u64),
    /// The part of `traffic` that used a network. Shared memory has no bytes in flight: a poll sees all that was sent.
    pub network_traffic: (u64, u64),
    /// The number of collective, one-sided and file calls, which may complete without traffic.
    pub operation_count: u64,
    /// If the rank polls, a number that changes when it pauses for long.
    pub polling_period: Option<u64>,
    /// The context switches of the threads that may call MPI but are blocked outside it.
    pub idle_thread_switches: u64,
    pub may_progress_reason: Option<ProgressReason>,
}

/// Why a rank may continue even if all ranks are blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ProgressReason {
    Connecting,
    DataInFlight,
    BackgroundTask,
    ActiveThread,
}

impl ProgressReason {
    /// Returns the text that follows the name of a rank.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Connecting => "waits for a process outside the job",
            Self::DataInFlight => "has data in flight",
            Self::BackgroundTask => "has a file access or a callback running in the progress thread",
            Self::ActiveThread => "has a thread that may still call MPI",
        }
    }
}

/// The blocked calls and unexpected messages of a rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankState {
    pub pid: u32,
    pub job_size: u32,
    /// One for each blocked thread, followed by the tests that the rank repeats and by its other requests.
    pub blocked_calls: Vec<BlockedCall>,
    /// A subset of the unexpected messages, and the number omitted.
    pub unexpected: (Vec<MessageInfo>, usize),
    /// Pairs of a collective sequence id and the number of calls started in that sequence.
    pub collectives_started: Vec<(u64, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockedCall {
    pub state: CallState,
    /// Empty for pending requests whose calls were not recorded.
    pub call_site: CallSite,
    /// The first wait reasons, and the number omitted.
    pub reasons: (Vec<WaitReason>, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CallState {
    Waiting,
    Polling,
    /// The call has returned requests that no call waits or polls for.
    Pending,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum WaitReason {
    Receive(MessageInfo),
    /// `is_forced` means that the send would have been buffered without `--check`.
    Send {
        message: MessageInfo,
        is_forced: bool,
    },
    Collective(CollectiveInfo),
    Other(String),
}

/// A message or a receive pattern, from the local rank's point of view.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MessageInfo {
    pub context: u64,
    pub comm: String,
    /// The peer and its rank in the communicator. `None` is `MPI_ANY_SOURCE`.
    pub peer: Option<(Process, u32)>,
    pub tag: Option<i32>,
    pub len: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CollectiveInfo {
    pub sequence: u64,
    /// The index of this call in the sequence.
    pub number: u64,
    pub comm: Option<String>,
    /// Ranges of consecutive ranks, each as the first process and a count.
    pub members: Vec<(Process, u32)>,
}

/// An MPI call in the program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CallSite {
    pub call: String,
    /// One or more frames from the caller outward. If Ferry is linked statically, Ferry's own frames precede them.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Frame {
    Code(CodeAddress),
    /// A Python function.
    Script {
        file: String,
        line: u32,
        function: String,
    },
    /// mpi4py's exit handler.
    InterpreterExit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CodeAddress {
    pub file: String,
    /// The virtual address in the ELF file.
    pub address: u64,
    /// Whether `file` is one of Ferry's shared libraries.
    pub is_library: bool,
}

/// A signal that is about to terminate a rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crash {
    pub signal: i32,
    /// The address of the invalid access, if there was one.
    pub address: Option<u64>,
    /// The name for Ferry's frames, if their symbols give none.
    pub call: String,
    /// The stack of the thread that received the signal, innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Severity {
    /// Legal, and does not affect the exit status.
    Note,
    Error,
}

/// A problem that `--check` has detected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub title: String,
    pub records: Vec<CallRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallRecord {
    pub process: Process,
    pub call_site: CallSite,
    /// For example, "sends 4 x MPI_INT".
    pub description: String,
}

impl Finding {
    /// Returns the key that deduplicates findings: the title and the call sites.
    pub fn get_key(&self) -> (String, Vec<CallSite>) {
        (self.title.clone(), self.records.iter().map(|record| record.call_site.clone()).collect())
    }
}

/// Whether blocked ranks with these snapshots can never make progress.
pub fn is_deadlocked<'a>(activities: impl Iterator<Item = &'a ActivitySnapshot> + Clone) -> bool {
    let total = |bytes: fn(&ActivitySnapshot) -> u64| activities.clone().map(bytes).fold(0, u64::wrapping_add);
    activities.clone().all(|activity| activity.may_progress_reason.is_none() && activity.polling_period.is_none())
        && has_all_jobs(activities.clone())
        && total(|activity| activity.network_traffic.0) == total(|activity| activity.network_traffic.1)
}

/// Whether blocked or polling ranks with these snapshots wait for nothing but each other.
pub fn is_stalled<'a>(activities: impl Iterator<Item = &'a ActivitySnapshot> + Clone) -> bool {
    use ProgressReason::{BackgroundTask, Connecting};
    has_all_jobs(activities.clone())
        && !{ activities }.any(|activity| matches!(activity.may_progress_reason, Some(Connecting | BackgroundTask)))
}

fn has_all_jobs<'a>(activities: impl Iterator<Item = &'a ActivitySnapshot> + Clone) -> bool {
    let jobs: std::collections::BTreeSet<u64> = activities.clone().map(|activity| activity.job).collect();
    activities.flat_map(|activity| &activity.other_jobs).all(|job| jobs.contains(job))
}

/// Encodes `message` as the text after `cmd=` in a PMI line.
pub fn encode_line(message: &impl Serialize) -> String {
    format!("{REPORT} data={}", wire::encode(postcard::to_vec(message).expect("encoding into a vector cannot fail")))
}

pub fn decode_line<T: DeserializeOwned>(line: &str) -> Option<T> {
    let line = wire::Line::parse(line);
    postcard::from_bytes(&wire::decode(line.get("data").filter(|_| line.get("cmd") == Some(REPORT))?)?).ok()
}
