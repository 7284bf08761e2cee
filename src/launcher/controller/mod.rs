//! The controller's event loop, which handles the terminal, signals, jobs and agents.

mod agents;
mod console;
mod exit_policy;
mod jobs;
mod line_format;
mod monitor;
mod output_files;
mod stdin;
mod summary;
mod tool_request;

use super::message::{AgentCommand, AgentMessage, Cleanup, Event, ExitReason, HostId, Library, RankId, Stage};
use super::options::Options;
use super::pattern::Source;
use super::status::StatusServer;
use super::system::{self, PollSet};
use super::{CHILD_TIMEOUT, Result, print_error};
use crate::os::signal::format_signal;
use crate::report::{DEADLOCK_STATUS, format_count};
use crate::runtime::settings;
use crate::runtime::settings::OnDeadlock;
use agents::Agents;
use console::Console;
use exit_policy::Failure;
use jobs::Jobs;
use monitor::{JobReport, JobState, Monitor};
use rustix::process::{Pid, Signal, getpid, kill_process, setsid};
use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind;
use std::time::{Duration, Instant};
use stdin::StdinForwarder;
use summary::Summary;
use tool_request::ToolRequest;

/// The signals that terminate the job.
const INTERRUPTS: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const OTHER_SIGNALS: [Signal; 5] = [Signal::USR1, Signal::USR2, Signal::TSTP, Signal::CONT, Signal::TTIN];
/// `timeout` and batch systems deliver one signal twice. A repeat within this interval is not a second interrupt.
const DUPLICATE_SIGNAL_WINDOW: Duration = Duration::from_millis(200);
/// How long a terminated job waits for a blocked output stream or an unresponsive host.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// After a rank exits with 0 without `MPI_Finalize`, the job succeeds if all ranks exit within this time.
const UNFINALIZED_EXIT_TIMEOUT: Duration = Duration::from_millis(300);
/// `ETIMEDOUT`, as in Open MPI.
const TIMEOUT_STATUS: i32 = 110;

struct Controller {
    signals: File,
    agents: Agents,
    jobs: Jobs,
    console: Console,
    stdin: StdinForwarder,
    monitor: Monitor,
    status_server: StatusServer,
    /// Kept if the exit codes are printed.
    summary: Option<Summary>,
    start_time: Instant,
    /// Removed when a rank initializes Ferry.
    unserved_tool: Option<ToolRequest>,
    /// The singleton of `LaunchRequest::adopt`. It is not a child of its agent, so it gets no parent-death signal.
    adopted: Option<Pid>,
    waits_on_deadlock: bool,
    has_reported_deadlock: bool,
    /// The time limit has expired. The job is killed after its status report.
    has_timed_out: bool,
    /// The status of the first failure.
    status: Option<i32>,
    has_reported_failure: bool,
    is_shutting_down: bool,
    timeout: Option<(Duration, Instant)>,
    interrupt: Option<(Signal, Instant)>,
    exit_deadline: Option<Instant>,
    /// After a host is lost, the exit deadline. Each successful write extends it.
    stall_deadline: Option<Instant>,
    /// After the ranks have exited, the deadline for children that keep the output pipes open.
    detach_deadline: Option<Instant>,
    /// The failure of a rank that exited with 0 without finalizing. It takes effect if any rank still runs at the
    /// deadline.
    unfinalized: Option<(Failure, Instant)>,
}

/// Runs the job, and returns the exit status.
pub fn run(mut options: Options) -> Result<i32> {
    // Under `nohup`, SIGHUP stays ignored.
    let interrupts = INTERRUPTS.into_iter().filter(|&signal| signal != Signal::HUP || !system::is_ignored(signal));
    let signals = system::create_signal_fd(interrupts.chain(OTHER_SIGNALS)).map_err(system::format_error)?;
    options.warnings.iter().for_each(|warning| print_error(warning));
    options.pid_file.iter().try_for_each(|path| summary::write_pid(path))?;
    let is_wait = |(name, value): &(OsString, OsString)| name == "FERRY_DEADLOCK" && value.eq_ignore_ascii_case("wait");
    let waits_on_deadlock = settings().deadlock == OnDeadlock::Wait
        || options.programs.iter().flat_map(|program| &program.app.environment).any(is_wait);
    let unserved_tool = ToolRequest::find(&options);
    let mut agents = Agents::new(&options)?;
    let jobs = Jobs::start(&mut options, &mut agents)?;
    if options.prints_map || options.is_dry_run {
        print_error(&Summary::new(&jobs).format_map(&agents));
    }
    if options.is_dry_run {
        return Ok(0);
    }
    // The local agent must not inherit the descriptors that are opened below.
    agents.flush();
    let mut controller = Controller {
        signals,
        stdin: StdinForwarder::new(jobs.find_hosts(&options.ranks.stdin_ranks)),
        summary: options.prints_exit_codes.then(|| Summary::new(&jobs)),
        start_time: Instant::now(),
        agents,
        jobs,
        console: Console::new(options.output),
        monitor: Monitor::default(),
        status_server: StatusServer::open(),
        unserved_tool,
        adopted: options.adopt.then(|| system::get_peer_pid(&std::io::stdin())).flatten(),
        waits_on_deadlock,
        has_reported_deadlock: false,
        has_timed_out: false,
        status: None,
        has_reported_failure: false,
        is_shutting_down: false,
        timeout: options.timeout.map(|limit| (limit, Instant::now() + limit)),
        interrupt: None,
        exit_deadline: None,
        stall_deadline: None,
        detach_deadline: None,
        unfinalized: None,
    };
    while !controller.is_finished() {
        controller.poll_once();
    }
    Ok(controller.status.unwrap_or(0))
}

impl Controller {
    fn is_finished(&self) -> bool {
        self.agents.have_all_exited() && self.console.is_flushed()
            || system::has_expired(self.exit_deadline)
            || system::has_expired(self.stall_deadline)
    }

    /// The ranks' own output must be complete when mpiexec exits.
    fn get_detach_deadline(&self) -> Option<Instant> {
        self.detach_deadline.filter(|_| self.console.is_flushed() && self.exit_deadline.is_none())
    }

    /// Exits with the job's status, while a forked copy forwards the output of the ranks' children.
    fn detach(&mut self) {
        self.detach_deadline = None;
        // SAFETY: the controller is single-threaded.
        match unsafe { system::fork() } {
            // This skips `Tree::drop`, which would kill the remote shells.
            Ok(Some(_)) => std::process::exit(self.status.unwrap_or(0)),
            Ok(None) => {
                let _ = setsid();
                system::close_stdin();
                self.agents.tree.detach();
            }
            // This process forwards the output itself.
            Err(_) => {}
        }
    }

    fn poll_once(&mut self) {
        if system::has_expired(self.get_detach_deadline()) {
            self.detach();
        }
        self.agents.flush();
        let mut poll_set = PollSet::default();
        let signals = poll_set.add_readable(&self.signals);
        let tree_indices = self.agents.tree.register(&mut poll_set);
        let stdin_index = self.stdin.register(&mut poll_set);
        let status_index = self.status_server.register(&mut poll_set);
        self.console.register(&mut poll_set);
        poll_set.add_deadline(self.monitor.get_deadline().filter(|_| !self.is_shutting_down));
        [
            self.get_timeout_deadline(),
            self.get_kill_deadline(),
            self.exit_deadline,
            self.stall_deadline,
            self.get_detach_deadline(),
            self.get_unfinalized_deadline(),
        ]
        .into_iter()
        .for_each(|deadline| poll_set.add_deadline(deadline));
        let ready = poll_set.wait();

        let signals = if ready.is_ready(signals) { system::read_signals(&self.signals) } else { Vec::new() };
        signals.iter().for_each(|&signal| self.handle_signal(signal));
        for (host, event) in self.agents.collect_events(&ready, &tree_indices, signals.contains(&Signal::CHILD)) {
            match event {
                Event::Connected => {}
                Event::Message(message) => self.handle_agent_message(host, message),
                Event::Lost(message) => self.handle_lost_host(message),
                Event::Unreachable(message) => {
                    let failure = self.jobs.handle_unreachable_host(host, message, &mut self.agents);
                    self.handle_failure(failure);
                }
            }
        }
        if let Some(bytes) = self.stdin.read(ready.is_ready(stdin_index)) {
            self.agents.multicast(self.stdin.get_hosts(), &AgentCommand::Input(bytes));
        }
        if ready.is_ready(status_index) && self.status_server.accept_clients() && !self.is_shutting_down {
            self.monitor.request_job_report(&self.jobs, &mut self.agents);
        }
        self.check_deadlines();
        if self.jobs.is_empty() && !self.is_shutting_down {
            self.handle_completion();
        }
        if !self.is_shutting_down
            && let Some(job_report) = self.monitor.advance(&self.jobs, &mut self.agents)
        {
            self.handle_job_report(job_report);
        }
        if self.is_shutting_down && self.agents.have_all_exited() {
            self.console.finish();
        }
        self.write_output();
    }

    /// Shuts down after the last rank has exited.
    fn handle_completion(&mut self) {
        if let Some((Failure { message: Some(message), .. }, _)) = self.unfinalized.take() {
            self.console.print_message(&message);
        }
        if let error_count @ 1.. = self.monitor.error_count {
            self.console.print_message(&format!("check: found {}", format_count(error_count, "error")));
            self.status.get_or_insert(1);
        }
        if let Some(message) = self.unserved_tool.take().and_then(|tool| tool.format_failure(self.status.is_some())) {
            self.console.print_message(&message);
            self.status.get_or_insert(1);
        }
        if self.interrupt.is_some() || self.has_timed_out {
            self.shut_down(Cleanup::KillAfterTimeout);
        } else {
            self.shut_down(Cleanup::Keep);
            self.detach_deadline = Some(Instant::now() + CHILD_TIMEOUT);
        }
    }

    fn handle_lost_host(&mut self, message: String) {
        self.handle_failure(Failure::fatal(1, message));
        // Also after an interrupt: the host's ranks will never be reported as exited.
        self.shut_down(Cleanup::Kill);
        self.stall_deadline = Some(Instant::now() + SHUTDOWN_TIMEOUT);
        if let Some(pid) = self.adopted.take()
            && self.jobs.ranks().any(|(rank_id, host)| rank_id == RankId::FIRST && host.is_some())
        {
            // The message must precede the program's exit, after which its caller may read the output.
            self.write_output();
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    fn handle_job_report(&mut self, JobReport { state, text, processes }: JobReport) {
        self.status_server.send_response(&text);
        // Interrupted ranks may be about to exit.
        let is_new_deadlock = state == JobState::Deadlocked
            && self.interrupt.is_none()
            && !std::mem::replace(&mut self.has_reported_deadlock, true);
        if self.has_timed_out {
            self.console.print_message(&text);
            self.terminate(TIMEOUT_STATUS);
        } else if state == JobState::Stalled && self.interrupt.is_none() {
            self.console.print_message(&text);
        } else if is_new_deadlock && self.waits_on_deadlock {
            self.console
                .print_message(&format!("{text}\nmpiexec: keeping the job for a debugger (FERRY_DEADLOCK){processes}"));
        } else if is_new_deadlock {
            self.console.print_message(&text);
            self.handle_failure(Failure::fatal(
                DEADLOCK_STATUS,
                "ending the job; FERRY_DEADLOCK=wait would keep it for a debugger".into(),
            ));
        }
    }

    fn handle_agent_message(&mut self, host: HostId, message: AgentMessage) {
        let (jobs, agents) = (&mut self.jobs, &mut self.agents);
        let mut failure = None;
        match message {
            AgentMessage::Output { from, stream, bytes } => {
                let (host_name, elapsed) = (agents.get_host_name(host), self.start_time.elapsed());
                let result =
                    self.console.print_output(Source { rank_id: from, stream, host, host_name, elapsed }, bytes);
                failure = result.err().map(|message| Failure::fatal(1, message));
            }
            _ if self.is_shutting_down => {}
            AgentMessage::Heartbeat | AgentMessage::Forwarded { .. } => {}
            AgentMessage::Warning(warning) => self.console.print_message(&warning),
            AgentMessage::RankReport { from, report } => {
                if let Some(finding) = self.monitor.handle_report(from, *report) {
                    self.console.print_message(&finding);
                }
            }
            AgentMessage::Initialized(Library::Ferry) => self.unserved_tool = None,
            AgentMessage::Initialized(Library::Other) => {
                self.unserved_tool.iter_mut().for_each(|tool| tool.has_other_library = true)
            }
            AgentMessage::InputAck { is_open } => self.stdin.acknowledge(host, is_open),
            AgentMessage::TerminationRequest => self.handle_signal(Signal::TERM),
            AgentMessage::Published { job, pairs } => jobs.forward_values(job, pairs, agents),
            AgentMessage::FenceEntered { job, pairs } => jobs.handle_fence_entered(job, pairs, agents),
            AgentMessage::Request { from, request } => jobs.handle_request(from, request, agents),
            AgentMessage::Started { job, result } => failure = jobs.handle_started(job, host, result, agents),
            AgentMessage::FenceWaiting(job) => failure = jobs.handle_fence_waiting(job, agents),
            AgentMessage::RankExited { rank_id, reason } => self.handle_rank_exit(rank_id, reason),
        }
        self.handle_failure(failure);
    }

    fn handle_rank_exit(&mut self, rank_id: RankId, reason: ExitReason) {
        self.monitor.handle_rank_exit(rank_id);
        self.summary.iter_mut().for_each(|summary| summary.record_exit(rank_id, &reason));
        match (self.jobs.handle_rank_exit(rank_id, reason.clone(), &self.agents), reason) {
            (Some(failure), ExitReason::Exited { code: 0, stage: Stage::Initialized }) => {
                self.unfinalized.get_or_insert((failure, Instant::now() + UNFINALIZED_EXIT_TIMEOUT));
            }
            (failure, ExitReason::Aborted { .. }) => {
                self.handle_failure(failure);
                // An abort also ends the grace period after an interrupt.
                self.shut_down(Cleanup::Kill);
            }
            (failure, _) => self.handle_failure(failure),
        }
    }

    fn get_unfinalized_deadline(&self) -> Option<Instant> {
        self.unfinalized.as_ref().map(|&(_, deadline)| deadline)
    }

    fn fail_unfinalized_exit(&mut self) {
        let failure = self.unfinalized.take().map(|(failure, _)| failure);
        self.handle_failure(failure);
    }

    fn handle_failure(&mut self, failure: impl Into<Option<Failure>>) {
        let Some(mut failure) = failure.into() else { return };
        self.fail_unfinalized_exit();
        if let Some((signal, _)) = self.interrupt {
            // The other ranks may be writing a checkpoint. An exit by the forwarded signal needs no message.
            failure.is_fatal = false;
            failure.message.take_if(|_| failure.status == 128 + signal.as_raw());
        }
        self.status.get_or_insert(failure.status);
        if let Some(message) = failure.message.filter(|_| !self.has_reported_failure) {
            self.has_reported_failure = true;
            self.console.print_message(&message);
        }
        if failure.is_fatal {
            self.shut_down(Cleanup::Kill);
        }
    }

    fn shut_down(&mut self, cleanup: Cleanup) {
        if !std::mem::replace(&mut self.is_shutting_down, true) {
            self.stdin.close();
            self.agents.tree.finish(cleanup);
            if let Some(summary) = &self.summary {
                self.console.print_message(&summary.format_exit_codes(&self.agents));
            }
        }
    }

    /// Kills the job, and exits with `status` within `SHUTDOWN_TIMEOUT`.
    fn terminate(&mut self, status: i32) {
        self.status.get_or_insert(status);
        self.exit_deadline.get_or_insert(Instant::now() + SHUTDOWN_TIMEOUT);
        self.shut_down(Cleanup::Kill);
    }

    fn handle_signal(&mut self, signal: Signal) {
        match signal {
            Signal::CHILD | Signal::TTIN => {}
            Signal::TSTP => {
                self.agents.broadcast(&AgentCommand::Signal(Signal::STOP.as_raw()));
                self.agents.flush();
                let _ = kill_process(getpid(), Signal::STOP);
            }
            _ if !INTERRUPTS.contains(&signal) => self.agents.broadcast(&AgentCommand::Signal(signal.as_raw())),
            _ if self.interrupt.is_some_and(|(_, time)| time.elapsed() < DUPLICATE_SIGNAL_WINDOW) => {}
            _ if self.interrupt.is_some() || self.is_shutting_down || !self.jobs.have_started() => {
                self.terminate(128 + signal.as_raw())
            }
            _ => {
                self.interrupt = Some((signal, Instant::now()));
                self.agents.broadcast(&AgentCommand::Signal(signal.as_raw()));
                // A stopped rank handles no signal until it continues.
                self.agents.broadcast(&AgentCommand::Signal(Signal::CONT.as_raw()));
            }
        }
    }

    fn get_timeout_deadline(&self) -> Option<Instant> {
        self.timeout.map(|(_, deadline)| deadline).filter(|_| !self.is_shutting_down && !self.has_timed_out)
    }

    fn get_kill_deadline(&self) -> Option<Instant> {
        let (_, time) = self.interrupt.filter(|_| self.exit_deadline.is_none())?;
        Some(time + Duration::from_secs(settings().kill_delay.into()))
    }

    fn check_deadlines(&mut self) {
        if system::has_expired(self.get_unfinalized_deadline()) {
            self.fail_unfinalized_exit();
        }
        if let Some((limit, _)) = self.timeout.filter(|_| system::has_expired(self.get_timeout_deadline())) {
            self.console.print_message(&format!("the time limit of {limit:?} has expired"));
            self.status.get_or_insert(TIMEOUT_STATUS);
            self.has_timed_out = true;
            self.monitor.request_job_report(&self.jobs, &mut self.agents);
        }
        if let Some((signal, _)) = self.interrupt.filter(|_| system::has_expired(self.get_kill_deadline())) {
            if !self.is_shutting_down {
                let (delay, name) = (settings().kill_delay, format_signal(signal.as_raw()));
                self.console
                    .print_message(&format!("killing the ranks that remain {delay}s after {name} (FERRY_KILL_DELAY)"));
            }
            self.terminate(128 + signal.as_raw());
        }
    }

    fn write_output(&mut self) {
        match self.console.flush(|host, bytes| self.agents.send(host, &AgentCommand::OutputAck(bytes))) {
            Ok(0) => {}
            Ok(_) => self.stall_deadline = self.stall_deadline.map(|_| Instant::now() + SHUTDOWN_TIMEOUT),
            // As in `mpiexec ... | head`.
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => self.terminate(128 + Signal::PIPE.as_raw()),
            Err(cause) => self.handle_failure(Failure::fatal(1, format!("cannot write the job's output: {cause}"))),
        }
    }
}
