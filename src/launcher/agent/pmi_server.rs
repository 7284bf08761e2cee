//! The PMI-1.1 server. A fence replicates all key-value pairs to every agent, so that `get` is local. A large job
//! uses direct modex instead: an agent has only its own host's pairs, and forwards any other `get` to the controller.

use super::start::EXEC_FAILED_COMMAND;
use crate::bootstrap::pmi::MAPPING_KEY;
use crate::bootstrap::pmi::client::MAX_VALUE_BYTES;
use crate::bootstrap::pmi::spawn::SpawnParser;
use crate::bootstrap::pmi::wire::{DEFERRED, LABEL, Line, QUIET, REPORT, format_barrier_key, format_get_result};
use crate::launcher::link::Uplink;
use crate::launcher::message::{
    AgentMessage, ExitReason, JobId, KeyValues, LaunchRequest, Library, RankId, Request, Stage,
};
use crate::launcher::system::{self, ReaderSet};
use crate::report::{self, RankReport, StatusQuery};
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::Pid;
use std::collections::VecDeque;

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;

/// Large enough for a spawn command with all its arguments.
const MAX_COMMAND_BYTES: usize = 8 << 20;
/// The value size limit that `get_maxes` reports to the clients of other MPI libraries.
const ADVERTISED_MAX_VALUE_BYTES: usize = 1024;

pub struct PmiServer {
    connections: ReaderSet<Connection>,
    /// The ranks whose exit has not been reported.
    ranks: FxHashMap<RankId, Rank>,
    jobs: FxHashMap<JobId, Job>,
    /// See [`LaunchRequest::adopt`].
    adopted: Option<Pid>,
    query: Option<StatusQuery>,
    reported_libraries: FxHashSet<Library>,
}

struct Connection {
    socket: UnixStream,
    rank_id: RankId,
    received: Vec<u8>,
    /// The partially received spawn command.
    spawn: SpawnParser,
}

#[derive(Default)]
struct Rank {
    connection: Option<RawFd>,
    appnum: u32,
    stage: Stage,
    /// The rank uses Ferry and has no outstanding query. The limit of one query keeps its socket from filling.
    accepts_query: bool,
    fences_entered: usize,
}

#[derive(Default)]
struct Job {
    name: String,
    universe_size: u32,
    local_size: usize,
    local_exit_count: usize,
    is_single_host: bool,
    uses_direct_modex: bool,
    values: FxHashMap<String, String>,
    /// The pairs that were put since the last fence.
    uncommitted: KeyValues,
    /// The incomplete fences, oldest first. After a nonblocking fence, a rank may run another program that enters the
    /// next.
    fences: VecDeque<Fence>,
    fences_completed: usize,
    /// With direct modex, the controller's replies by key. They are shared only between fences, when no value changes.
    fetched_replies: FxHashMap<String, String>,
    /// By key, the ranks that wait for a shared reply. The first has sent the request.
    pending_fetches: FxHashMap<String, Vec<RankId>>,
}

#[derive(Default)]
struct Fence {
    /// One for each rank that has entered.
    labels: Vec<Option<u64>>,
    waiting: Vec<RankId>,
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl AsFd for PmiServer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.connections.as_fd()
    }
}

impl PmiServer {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            connections: ReaderSet::new()?,
            ranks: FxHashMap::default(),
            jobs: FxHashMap::default(),
            adopted: None,
            query: None,
            reported_libraries: FxHashSet::default(),
        })
    }

    pub fn add_job(&mut self, launch: &LaunchRequest, universe_size: u32) {
        let mut values: FxHashMap<_, _> = launch.preput.iter().cloned().collect();
        let mapping = Some(&launch.mapping).filter(|mapping| mapping.len() < ADVERTISED_MAX_VALUE_BYTES);
        values.insert(MAPPING_KEY.into(), mapping.cloned().unwrap_or_default());
        let job = Job {
            name: launch.name.clone(),
            universe_size,
            local_size: launch.ranks.len(),
            uses_direct_modex: launch.uses_direct_modex,
            is_single_host: launch.ranks.len() == launch.size as usize,
            values,
            ..Job::default()
        };
        self.jobs.insert(launch.job, job);
    }

    pub fn remove_job(&mut self, job: JobId) {
        self.jobs.remove(&job);
        for (_, rank) in self.ranks.extract_if(|rank_id, _| rank_id.job == job) {
            rank.connection.and_then(|key| self.connections.remove(key));
        }
    }

    pub fn add_rank(&mut self, rank_id: RankId, appnum: u32, socket: UnixStream) -> io::Result<()> {
        let key =
            self.connections.insert(Connection { socket, rank_id, received: Vec::new(), spawn: Default::default() })?;
        self.ranks.insert(rank_id, Rank { connection: Some(key), appnum, ..Rank::default() });
        Ok(())
    }

    pub fn adopt(&mut self, launch: &LaunchRequest) -> io::Result<()> {
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        system::close_stdin();
        self.adopted = system::get_peer_pid(&socket);
        self.add_job(launch, 1);
        self.add_rank(RankId::FIRST, 0, socket)
    }

    /// The pid of the adopted singleton, while it runs.
    pub fn get_adopted_pid(&self) -> Option<Pid> {
        self.adopted.filter(|_| self.ranks.contains_key(&RankId::FIRST))
    }

    /// Serves the readable connections. Returns the ranks that terminated through PMI; their processes may still exist.
    pub fn serve_ready(&mut self, link: &mut Uplink) -> Vec<(RankId, ExitReason)> {
        self.connections.get_ready_keys().into_iter().filter_map(|key| self.serve_connection(key, link)).collect()
    }

    /// Serves the remaining commands of a rank whose process has exited. Returns its exit reason, unless that was
    /// already reported.
    pub fn handle_exit(
        &mut self, rank_id: RankId, link: &mut Uplink, reason: impl Fn(Stage) -> ExitReason,
    ) -> Option<ExitReason> {
        let final_result = self.ranks.get(&rank_id)?.connection.and_then(|key| self.serve_connection(key, link));
        final_result.map(|(_, reason)| reason).or_else(|| {
            let rank = self.remove_rank(rank_id)?;
            rank.connection.and_then(|key| self.connections.remove(key));
            Some(reason(rank.stage))
        })
    }

    /// Also removes the job when its last local rank is removed.
    fn remove_rank(&mut self, rank_id: RankId) -> Option<Rank> {
        let rank = self.ranks.remove(&rank_id)?;
        let job = self.jobs.get_mut(&rank_id.job)?;
        job.local_exit_count += 1;
        if job.local_exit_count == job.local_size {
            self.jobs.remove(&rank_id.job);
        }
        Some(rank)
    }

    fn serve_connection(&mut self, key: RawFd, link: &mut Uplink) -> Option<(RankId, ExitReason)> {
        let connection = self.connections.members.get_mut(&key)?;
        let rank_id = connection.rank_id;
        let previous_len = connection.received.len();
        let result = (&connection.socket).take(MAX_COMMAND_BYTES as u64).read_to_end(&mut connection.received);
        let is_closed =
            result.map_or_else(|cause| cause.kind() != ErrorKind::WouldBlock, |length| length < MAX_COMMAND_BYTES);
        let complete_len =
            memchr::memrchr(b'\n', &connection.received[previous_len..]).map_or(0, |index| previous_len + index + 1);
        let lines: Vec<u8> = connection.received.drain(..complete_len).collect();
        let is_too_long = connection.received.len() + connection.spawn.byte_count() >= MAX_COMMAND_BYTES;

        let mut reason = String::from_utf8_lossy(&lines)
            .lines()
            .find_map(|line| self.handle_command(rank_id, key, line, link).err());
        if is_too_long {
            reason.get_or_insert(ExitReason::ProtocolError(format!(
                "sent a PMI command of over {MAX_COMMAND_BYTES} bytes"
            )));
        }
        if is_closed {
            self.connections.remove(key);
            let rank = self.ranks.get_mut(&rank_id)?;
            rank.connection = None;
            if rank_id == RankId::FIRST && self.adopted.is_some() {
                reason.get_or_insert(match rank.stage {
                    Stage::Initialized => ExitReason::ProtocolError("ended without calling MPI_Finalize".into()),
                    stage => ExitReason::Exited { code: 0, stage },
                });
            }
        }
        let reason = reason?;
        // The connection stays open, or the rank would print a second error about losing it.
        self.remove_rank(rank_id).map(|_| (rank_id, reason))
    }

    fn handle_command(&mut self, rank_id: RankId, key: RawFd, text: &str, link: &mut Uplink) -> Result<(), ExitReason> {
        let (Some(rank), Some(job), Some(connection)) =
            (self.ranks.get_mut(&rank_id), self.jobs.get_mut(&rank_id.job), self.connections.members.get_mut(&key))
        else {
            return Ok(());
        };
        let create_error = || ExitReason::ProtocolError(format!("sent a bad PMI command: {:?}", format!("{text:.80}")));
        let mut forward_request = |request| link.send(&AgentMessage::Request { from: rank_id, request });
        if connection.spawn.is_spawn_line(text) {
            let spawn = connection.spawn.parse_line(text).map_err(|_| create_error())?;
            spawn.into_iter().for_each(|spawn| forward_request(Request::Spawn(spawn)));
            return Ok(());
        }
        let line = Line::parse(text);
        let get_field = |name| {
            line.get(name).filter(|value| value.len() <= MAX_VALUE_BYTES).map(String::from).ok_or_else(create_error)
        };
        let reply = match line.get("cmd").ok_or_else(create_error)? {
            "init" if rank.stage == Stage::Initialized => {
                return Err(ExitReason::ProtocolError(
                    "started a second MPI program, but its first had not finalized".into(),
                ));
            }
            "init" if line.get("pmi_version") != Some("1") => {
                "response_to_init rc=-1 pmi_version=1 pmi_subversion=1".into()
            }
            "init" => {
                rank.stage = Stage::Initialized;
                // Only Ferry's client sends `QUIET`.
                rank.accepts_query = line.get(QUIET).is_some();
                let library = if rank.accepts_query { Library::Ferry } else { Library::Other };
                if self.reported_libraries.insert(library) {
                    link.send(&AgentMessage::Initialized(library));
                }
                "response_to_init rc=0 pmi_version=1 pmi_subversion=1".into()
            }
            "finalize" => {
                rank.stage = Stage::Finalized;
                rank.accepts_query = false;
                "finalize_ack rc=0".into()
            }
            REPORT => {
                let rank_report: RankReport = report::decode_line(text).ok_or_else(create_error)?;
                if let RankReport::Response { round, .. } = rank_report {
                    rank.accepts_query = true;
                    self.query
                        .filter(|latest| latest.round != round)
                        .inspect(|latest| self.send_query(rank_id, latest));
                }
                link.send(&AgentMessage::RankReport { from: rank_id, report: rank_report.into() });
                return Ok(());
            }
            "abort" => return Err(ExitReason::Aborted { code: line.get_parsed("exitcode").unwrap_or(1) }),
            EXEC_FAILED_COMMAND => {
                return Err(ExitReason::ExecFailed { errno: line.get_parsed("errno").unwrap_or(0) });
            }
            "get_maxes" => format!("maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max={ADVERTISED_MAX_VALUE_BYTES}"),
            "get_appnum" => format!("appnum rc=0 appnum={}", rank.appnum),
            "get_universe_size" => format!("universe_size rc=0 size={}", job.universe_size),
            "get_my_kvsname" => format!("my_kvsname rc=0 kvsname={}", job.name),
            "put" => {
                job.uncommitted.push((get_field("key")?, get_field("value")?));
                "put_result rc=0".into()
            }
            "get" => {
                let key = get_field("key")?;
                let find_uncommitted = || job.uncommitted.iter().rfind(|pair| pair.0 == key).map(|pair| &pair.1);
                match job.values.get(&key).or_else(find_uncommitted) {
                    None if let Some(reply) = job.fetched_replies.get(&key) => reply.clone(),
                    None if job.uses_direct_modex => {
                        if job.fences.is_empty() {
                            let waiting = job.pending_fetches.entry(key.clone()).or_default();
                            waiting.push(rank_id);
                            if waiting.len() > 1 {
                                return Ok(());
                            }
                        }
                        forward_request(Request::Get { key });
                        return Ok(());
                    }
                    value => format_get_result(value),
                }
            }
            command => {
                match command {
                    "barrier_in" => {
                        self.enter_fence(rank_id, line.get_parsed(LABEL), line.get(DEFERRED).is_some(), link)
                    }
                    "publish_name" => {
                        forward_request(Request::Publish { service: get_field("service")?, port: get_field("port")? })
                    }
                    "unpublish_name" => forward_request(Request::Unpublish { service: get_field("service")? }),
                    "lookup_name" => forward_request(Request::Lookup { service: get_field("service")? }),
                    _ => return Err(create_error()),
                }
                return Ok(());
            }
        };
        if line.get(QUIET).is_none() {
            self.send_reply(rank_id, &reply);
        }
        Ok(())
    }

    pub fn broadcast_query(&mut self, query: StatusQuery) {
        self.query = Some(query);
        Vec::from_iter(self.ranks.keys().copied()).into_iter().for_each(|rank_id| self.send_query(rank_id, &query));
    }

    fn send_query(&mut self, rank_id: RankId, query: &StatusQuery) {
        if self.ranks.get_mut(&rank_id).is_some_and(|rank| std::mem::take(&mut rank.accepts_query)) {
            self.send_reply(rank_id, &report::encode_line(query));
        }
    }

    fn enter_fence(&mut self, rank_id: RankId, label: Option<u64>, is_deferred: bool, link: &mut Uplink) {
        let (Some(rank), Some(job)) = (self.ranks.get_mut(&rank_id), self.jobs.get_mut(&rank_id.job)) else { return };
        let (index, offset) = (rank.fences_entered, rank.fences_entered - job.fences_completed);
        rank.fences_entered += 1;
        job.fetched_replies.clear();
        job.fences.resize_with(job.fences.len().max(offset + 1), Fence::default);
        let fence = &mut job.fences[offset];
        fence.labels.push(label);
        if is_deferred {
            let mut pairs = std::mem::take(&mut job.uncommitted);
            pairs.push((format_barrier_key(index, Some(rank_id.rank)), "true".into()));
            if !job.is_single_host {
                link.send(&AgentMessage::Published { job: rank_id.job, pairs: pairs.clone() });
            }
            job.values.extend(pairs);
            self.send_reply(rank_id, &format!("barrier_out rc=0 {DEFERRED}={index}"));
        } else {
            fence.waiting.push(rank_id);
            if fence.waiting.len() == 1 {
                link.send(&AgentMessage::FenceWaiting(rank_id.job));
            }
        }
        if offset == 0 {
            self.report_full_fence(rank_id.job, link);
        }
    }

    /// Notifies the controller if all local ranks have entered the oldest fence.
    fn report_full_fence(&mut self, id: JobId, link: &mut Uplink) {
        let is_full = |job: &&mut Job| job.fences.front().is_some_and(|fence| fence.labels.len() == job.local_size);
        let Some(job) = self.jobs.get_mut(&id).filter(is_full) else { return };
        let pairs = std::mem::take(&mut job.uncommitted);
        if job.is_single_host {
            link.send(&AgentMessage::FenceEntered { job: id, pairs: Vec::new() });
            self.release_fence(id, pairs, link);
        } else {
            if job.uses_direct_modex {
                job.values.extend(pairs.iter().cloned());
            }
            link.send(&AgentMessage::FenceEntered { job: id, pairs });
        }
    }

    pub fn add_values(&mut self, id: JobId, pairs: KeyValues) {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.values.extend(pairs);
        }
    }

    pub fn release_fence(&mut self, id: JobId, pairs: KeyValues, link: &mut Uplink) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        job.values.extend(pairs);
        let Fence { labels, waiting } = job.fences.pop_front().unwrap_or_default();
        let common_label = labels.into_iter().reduce(|a, b| a.filter(|_| a == b)).flatten();
        job.values.insert(format_barrier_key(job.fences_completed, None), common_label.is_some().to_string());
        job.fences_completed += 1;
        let reply =
            format!("barrier_out rc=0{}", common_label.map(|label| format!(" {LABEL}={label}")).unwrap_or_default());
        waiting.into_iter().for_each(|rank_id| self.send_reply(rank_id, &reply));
        self.report_full_fence(id, link);
    }

    /// Passes a reply of the controller to `to`, and to the ranks that wait for the same key.
    pub fn handle_reply(&mut self, to: RankId, line: &str) {
        let mut waiting = vec![to];
        if let Some(job) = self.jobs.get_mut(&to.job)
            && let Some((key, ranks)) = job.pending_fetches.extract_if(|_, ranks| ranks[0] == to).next()
        {
            waiting = ranks;
            if job.fences.is_empty() && line != format_get_result(None) {
                job.fetched_replies.insert(key, line.into());
            }
        }
        waiting.into_iter().for_each(|rank_id| self.send_reply(rank_id, line));
    }

    /// Never blocks: a client has one outstanding request, and the reply fits the socket buffer.
    fn send_reply(&self, to: RankId, line: &str) {
        if let Some(key) = self.ranks.get(&to).and_then(|rank| rank.connection) {
            let _ = (&self.connections.members[&key].socket).write_all(format!("cmd={line}\n").as_bytes());
        }
    }
}
