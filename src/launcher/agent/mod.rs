//! The agent, which is the parent process of all ranks on one host.

mod output;
mod pmi_server;
mod start;
mod supervisor;

use super::link::{Heartbeat, Link, Uplink};
use super::message::{AgentCommand, AgentMessage, Cleanup, ExitReason, JobId, LaunchRequest, RankId};
use super::reservation::Reservation;
use super::system::{self, PollSet, ReapResult};
use super::{CHILD_TIMEOUT, Result, environment};
use output::{Input, Output};
use pmi_server::PmiServer;
use rustc_hash::FxHashMap;
use rustix::process::{Pid, Signal, getppid, kill_process, kill_process_group, setpgid};
use start::RankSpawner;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

pub use supervisor::HANDLED_SIGNALS;

struct Agent {
    link: Uplink,
    signals: File,
    server: PmiServer,
    output: Output,
    input: Input,
    /// Each rank is a process group leader, so that a signal also reaches the children of a wrapper script.
    ranks: FxHashMap<Pid, RankId>,
    has_children: bool,
    heartbeat: Heartbeat,
    /// The parent of a remote agent.
    supervisor: Option<Pid>,
    /// Set once the job has ended.
    cleanup: Option<Cleanup>,
    finish_deadline: Option<Instant>,
    reservations: Vec<Reservation>,
}

/// Serves a parent on another host, over the link that `connect` opens.
pub fn serve_remote_parent(connect: impl FnOnce() -> Result<Uplink>) -> Result {
    let supervisor = supervisor::start_supervisor().map_err(system::format_error)?;
    serve(connect()?, Some(supervisor))
}

/// Serves the controller or relay that forked this process.
pub fn serve_socket(socket: OwnedFd) -> Result {
    serve(Link::from_socket(socket).map_err(system::format_error)?, None)
}

fn serve(link: Uplink, supervisor: Option<Pid>) -> Result {
    let mut agent = Agent::new(link, supervisor).map_err(system::format_error)?;
    let result = agent.run();
    if agent.cleanup != Some(Cleanup::Keep) {
        agent.kill_all_descendants();
    }
    if result.map_err(system::format_error)? {
        agent.output.drain_all(&mut agent.link);
        agent.link.close(&mut agent.heartbeat);
    }
    Ok(())
}

impl Agent {
    fn new(link: Uplink, supervisor: Option<Pid>) -> io::Result<Self> {
        // With a separate name and process group, the agent survives a `kill -9` of mpiexec and can kill the ranks.
        let _ = setpgid(None, None);
        system::detach_terminal();
        rustix::thread::set_name(c"ferry-agent")?;
        system::become_subreaper()?;
        system::raise_file_limit();
        Ok(Self {
            link,
            signals: system::create_signal_fd(HANDLED_SIGNALS.into_iter().chain([Signal::TTOU]))?,
            server: PmiServer::new()?,
            output: Output::new()?,
            input: Input::default(),
            ranks: FxHashMap::default(),
            has_children: false,
            heartbeat: Heartbeat::default(),
            supervisor,
            cleanup: None,
            finish_deadline: None,
            reservations: Vec::new(),
        })
    }

    /// Runs the event loop. Returns false if the connection to the controller was lost.
    fn run(&mut self) -> io::Result<bool> {
        while !self.is_finished() {
            self.link.flush();
            let mut poll_set = PollSet::default();
            let link_input = self.link.register(&mut poll_set);
            let signals = poll_set.add_readable(&self.signals);
            let commands = poll_set.add_readable(&self.server);
            let output = self.output.register(&mut poll_set);
            self.input.register(&mut poll_set);
            poll_set.add_deadline(self.heartbeat.deadline);
            poll_set.add_deadline(self.finish_deadline);
            let ready = poll_set.wait();

            if ready.is_ready(commands) {
                for (rank_id, reason) in self.server.serve_ready(&mut self.link) {
                    self.report_exit(rank_id, reason);
                }
            }
            self.output.forward(ready.is_ready(output), &mut self.link);
            if ready.is_ready(signals) {
                self.handle_signals();
            }
            if ready.is_ready(link_input) {
                self.link.read_input();
                self.link.take_messages()?.into_iter().for_each(|command| self.handle_command(command));
            }
            self.input.flush(&mut self.link);
            if !self.link.check_parent(&mut self.heartbeat) || self.supervisor.is_some_and(|pid| Some(pid) != getppid())
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_finished(&self) -> bool {
        let Some(cleanup) = self.cleanup else { return false };
        match cleanup {
            Cleanup::Kill => true,
            _ if !self.has_children || system::has_expired(self.finish_deadline) => true,
            Cleanup::KillAfterTimeout => false,
            Cleanup::Keep => !self.output.has_open_pipes(),
        }
    }

    fn handle_command(&mut self, command: AgentCommand) {
        match command {
            AgentCommand::Setup(config) => {
                environment::apply_forwarded(&config);
                self.heartbeat = Heartbeat::new(config.host_timeout);
            }
            AgentCommand::Heartbeat | AgentCommand::StartAgents(_) | AgentCommand::Forward { .. } => {}
            AgentCommand::Start(mut launch) => {
                self.select_interface(&mut launch);
                let result = self.start_job(&launch);
                self.link.send(&AgentMessage::Started { job: launch.job, result });
            }
            AgentCommand::Cancel(job) => self.cancel_job(job),
            AgentCommand::Publish { job, pairs } => self.server.add_values(job, pairs),
            AgentCommand::ReleaseFence { job, pairs } => self.server.release_fence(job, pairs, &mut self.link),
            AgentCommand::Reply { to, line } => self.server.handle_reply(to, &line),
            AgentCommand::Query(query) => self.server.broadcast_query(query),
            AgentCommand::Input(bytes) => self.input.set_pending(bytes),
            AgentCommand::OutputAck(bytes) => self.output.acknowledge(bytes),
            AgentCommand::Signal(number) => {
                self.heartbeat.is_suspended = number == Signal::STOP.as_raw();
                if let Some(signal) = Signal::from_named_raw(number) {
                    self.ranks.keys().for_each(|&pid| _ = kill_process_group(pid, signal));
                }
            }
            AgentCommand::Finish(cleanup) => {
                self.cleanup = Some(cleanup);
                self.finish_deadline = (cleanup == Cleanup::KillAfterTimeout).then(|| Instant::now() + CHILD_TIMEOUT);
                // Children that read a rank's input get end-of-file.
                self.input = Input::default();
                system::close_stdin();
            }
        }
    }

    fn cancel_job(&mut self, job: JobId) {
        self.server.remove_job(job);
        self.ranks.extract_if(|_, rank_id| rank_id.job == job).for_each(|(pid, _)| kill_rank(pid));
    }

    fn handle_signals(&mut self) {
        if system::read_signals(&self.signals).contains(&Signal::TERM) {
            self.link.send(&AgentMessage::TerminationRequest);
            // The controller ignores the message after the job has ended.
            self.finish_deadline = self.cleanup.map(|_| Instant::now());
        }
        self.reap_children();
    }

    fn reap_children(&mut self) {
        self.has_children = loop {
            let (pid, status) = match system::reap_child() {
                ReapResult::Exited(pid, status) => (pid, status),
                ReapResult::Running => break true,
                ReapResult::NoChildren => break false,
            };
            let Some(rank_id) = self.ranks.remove(&pid) else { continue };
            let reason = self.server.handle_exit(rank_id, &mut self.link, |stage| match status.signal() {
                Some(signal) => ExitReason::Killed { signal, dumped_core: status.core_dumped() },
                None => ExitReason::Exited { code: status.code().unwrap_or(1), stage },
            });
            if let Some(reason) = reason {
                self.report_exit(rank_id, reason);
            }
        };
    }

    fn report_exit(&mut self, rank_id: RankId, reason: ExitReason) {
        self.output.drain(rank_id, &mut self.link);
        self.link.send(&AgentMessage::RankExited { rank_id, reason });
    }

    fn select_interface(&mut self, launch: &mut LaunchRequest) {
        let Some(name) = &launch.interface_host else { return };
        match start::resolve_interfaces(name) {
            Ok(list) => {
                launch.apps.iter_mut().for_each(|app| app.environment.push(("FERRY_INTERFACES".into(), (&list).into())))
            }
            Err(cause) => {
                self.link.send(&AgentMessage::Warning(format!("{}: ignoring ifhn={name}: {cause}", launch.host)))
            }
        }
    }

    fn start_job(&mut self, launch: &LaunchRequest) -> Result {
        if launch.adopt {
            return self.server.adopt(launch).map_err(system::format_error);
        }
        let mut spawner =
            RankSpawner::new(launch, self.ranks.len() + usize::from(self.server.get_adopted_pid().is_some()))?;
        self.reservations.extend(spawner.reservation.take());
        self.server.add_job(launch, spawner.universe_size);
        (0..launch.ranks.len())
            .try_for_each(|local_rank| self.start_rank(launch, &spawner, local_rank))
            .map_err(system::format_error)
    }

    fn start_rank(&mut self, launch: &LaunchRequest, spawner: &RankSpawner, local_rank: usize) -> io::Result<()> {
        let (rank, appnum) = launch.ranks[local_rank];
        let rank_id = RankId { job: launch.job, rank };
        if launch.binding.report {
            let binding = spawner.describe_binding(local_rank);
            self.link.send(&AgentMessage::Warning(format!("{rank_id} on {} {binding}", launch.host)));
        }
        let child = spawner.fork_rank(local_rank, launch.rank_options.stdin_ranks.contains(rank))?;
        if launch.rank_options.reports_pids {
            let pid = child.pid.as_raw_pid();
            self.link.send(&AgentMessage::Warning(format!("{rank_id} is process {pid} on {}", launch.host)));
        }
        self.ranks.insert(child.pid, rank_id);
        self.has_children = true;
        self.server.add_rank(rank_id, appnum, child.pmi)?;
        self.output.add_rank(rank_id, child.output)?;
        child.input.map_or(Ok(()), |pipe| self.input.connect(pipe))
    }

    fn kill_all_descendants(&mut self) {
        if let Some(pid) = self.server.get_adopted_pid() {
            let _ = kill_process(pid, Signal::KILL);
        }
        self.ranks.keys().for_each(|&pid| kill_rank(pid));
        system::reap_killed(self.ranks.drain().map(|(pid, _)| pid));
        self.reap_children();
        if self.has_children {
            system::kill_descendants(&[]);
        }
    }
}

fn kill_rank(pid: Pid) {
    let _ = kill_process_group(pid, Signal::KILL);
    // The rank may have changed its process group.
    let _ = kill_process(pid, Signal::KILL);
}
