//! The protocol between the controller and the agents.

use super::binding::Policy;
use crate::bootstrap::pmi::spawn::SpawnRequest;
use crate::report::{RankReport, StatusQuery};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fmt;
use std::ops::RangeInclusive;

/// The initial job is 0. Spawned jobs are numbered from 1.
pub type JobId = u32;
pub type HostId = usize;
pub type KeyValues = Vec<(String, String)>;
pub type Environment = Vec<(OsString, OsString)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RankId {
    pub job: JobId,
    pub rank: u32,
}

impl RankId {
    pub const FIRST: Self = Self { job: 0, rank: 0 };
}

impl fmt::Display for RankId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.job {
            0 => write!(f, "rank {}", self.rank),
            job => write!(f, "rank {} of spawned job {job}", self.rank),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RankSet(pub Vec<RangeInclusive<u32>>);

impl RankSet {
    pub fn from_range(range: RangeInclusive<u32>) -> Self {
        Self(vec![range])
    }

    pub fn contains(&self, rank: u32) -> bool {
        self.0.iter().any(|range| range.contains(&rank))
    }
}

/// How agents are started on other hosts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LaunchMethod {
    Ssh,
    /// One srun for all hosts.
    Slurm,
    /// One srun for each host, which needs no connection to mpiexec.
    SlurmPerHost,
    Pbs,
    Lsf,
    GridEngine,
    Flux,
    /// Runs every host's agent on the local host.
    Fork,
}

/// What a remote agent needs at startup, and what a relay needs to start further agents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoteConfig {
    pub method: LaunchMethod,
    /// The method's program, and the arguments that precede the host.
    pub command: Vec<OsString>,
    /// mpiexec's working directory, for relative paths in `command`.
    pub directory: OsString,
    pub environment: Environment,
    /// Selects the addresses at which a parent listens, as `FERRY_INTERFACES` does.
    pub interfaces: Option<String>,
    pub host_timeout: u32,
    pub tree_width: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destination {
    pub id: HostId,
    pub name: String,
    pub ssh_port: Option<u16>,
    /// The GPUs that srun requests on this host, as `[TYPE:]COUNT,...`.
    pub slurm_gpus: Option<String>,
}

/// What happened to the agent of a host.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The agent accepts commands.
    Connected,
    Message(AgentMessage),
    Lost(String),
    /// The agent never completed the handshake.
    Unreachable(String),
}

/// From the controller to an agent.
#[derive(Debug, Serialize, Deserialize)]
pub enum AgentCommand {
    /// The first command to a remote agent or relay. It starts the heartbeats in both directions.
    Setup(Box<RemoteConfig>),
    /// Makes a relay start the agents of these hosts. The first is its own host.
    StartAgents(Vec<Destination>),
    /// Makes a relay pass an encoded command to these hosts. It passes `Signal`, `Query` and `Finish` to all its hosts.
    Forward {
        hosts: Vec<HostId>,
        frame: Vec<u8>,
    },
    Heartbeat,
    Start(Box<LaunchRequest>),
    /// Kills a job that failed to start on some host.
    Cancel(JobId),
    /// Forwards [`AgentMessage::Published`].
    Publish {
        job: JobId,
        pairs: KeyValues,
    },
    /// Completes a fence, with the key-value pairs of all ranks unless the job uses direct modex.
    ReleaseFence {
        job: JobId,
        pairs: KeyValues,
    },
    /// The PMI reply to an [`AgentMessage::Request`].
    Reply {
        to: RankId,
        line: String,
    },
    /// A chunk of standard input, empty at end-of-file. The next chunk waits for [`AgentMessage::InputAck`].
    Input(Vec<u8>),
    /// The controller has written this many bytes of the agent's output.
    OutputAck(usize),
    Signal(i32),
    /// A status query for every rank that uses Ferry. It replaces any earlier query.
    Query(StatusQuery),
    /// Send the last output and exit.
    Finish(Cleanup),
}

/// What an agent does with the processes that remain when the job ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cleanup {
    Kill,
    /// The ranks have exited after an interrupt, and their children get `CHILD_TIMEOUT` to exit too.
    KillAfterTimeout,
    /// The ranks have exited. Their children keep running, and the agent forwards output until they close the pipes.
    Keep,
}

/// From an agent to the controller.
#[derive(Debug, Serialize, Deserialize)]
pub enum AgentMessage {
    Heartbeat,
    /// From a relay.
    Forwarded {
        host: HostId,
        event: Box<Event>,
    },
    Started {
        job: JobId,
        result: Result<(), String>,
    },
    /// The key-value pairs of a rank that has entered a nonblocking fence.
    Published {
        job: JobId,
        pairs: KeyValues,
    },
    /// The first rank on this host has blocked in a fence.
    FenceWaiting(JobId),
    /// All ranks on this host have entered the fence.
    FenceEntered {
        job: JobId,
        pairs: KeyValues,
    },
    Request {
        from: RankId,
        request: Request,
    },
    RankReport {
        from: RankId,
        report: Box<RankReport>,
    },
    /// Sent for the first rank on this host that initializes Ferry, and for the first that initializes another library.
    Initialized(Library),
    InputAck {
        /// A rank of this host still has its standard input open.
        is_open: bool,
    },
    Output {
        from: RankId,
        stream: Stream,
        bytes: Vec<u8>,
    },
    /// A message to print on stderr.
    Warning(String),
    /// The agent received SIGTERM.
    TerminationRequest,
    /// Sent once for each rank, after its output.
    RankExited {
        rank_id: RankId,
        reason: ExitReason,
    },
}

/// Starts the ranks of a job on one host.
#[derive(Debug, Serialize, Deserialize)]
pub struct LaunchRequest {
    pub job: JobId,
    pub name: String,
    pub host: String,
    pub size: u32,
    /// Defaults to the number of CPUs.
    pub universe_size: Option<u32>,
    /// The number of running ranks in other jobs. The universe size is at least `size + other_ranks`.
    pub other_ranks: u32,
    pub mapping: String,
    pub preput: KeyValues,
    /// The controller keeps the key-value pairs of other hosts, and agents send it [`Request::Get`].
    pub uses_direct_modex: bool,
    pub apps: Vec<App>,
    /// Each rank of this host, with the index of its app.
    pub ranks: Vec<(u32, u32)>,
    pub binding: Policy,
    pub rank_options: RankOptions,
    /// The name or address of this host's interface for MPI traffic.
    pub interface_host: Option<String>,
    /// The job is an already running singleton, whose PMI socket is the agent's standard input.
    pub adopt: bool,
}

/// How an agent starts the ranks of a job, apart from their programs and CPUs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RankOptions {
    pub stdin_ranks: RankSet,
    pub merges_stderr: bool,
    pub gpus_per_rank: Option<u8>,
    /// Commands that run the programs of some ranks. The first match applies.
    pub tools: Vec<(RankSet, Vec<OsString>)>,
    pub reports_pids: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct App {
    /// The program and its arguments.
    pub args: Vec<OsString>,
    pub directory: OsString,
    /// Searched for the program before `PATH`.
    pub path: Option<OsString>,
    pub environment: Environment,
    /// The ranks inherit the environment that their agent started with, instead of mpiexec's.
    pub uses_host_environment: bool,
    /// The variables that are not inherited. A final `*` matches any suffix.
    pub excluded_variables: Vec<OsString>,
}

/// A PMI command that the agent forwards to the controller.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Spawn(SpawnRequest),
    Publish { service: String, port: String },
    Unpublish { service: String },
    Lookup { service: String },
    Get { key: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub fn get_name(self) -> &'static str {
        ["stdout", "stderr"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Library {
    Ferry,
    Other,
}

/// A rank's MPI initialization state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Uninitialized,
    Initialized,
    Finalized,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExitReason {
    Exited {
        code: i32,
        stage: Stage,
    },
    Killed {
        signal: i32,
        dumped_core: bool,
    },
    Aborted {
        code: i32,
    },
    ExecFailed {
        errno: i32,
    },
    /// The description continues "rank 3 on node1".
    ProtocolError(String),
}
