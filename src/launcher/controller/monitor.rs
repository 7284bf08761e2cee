//! Detects deadlocks, and collects the reports for `--status`, `--timeout` and `--check`.
//!
//! A rank that has been blocked in MPI for some time sends an activity snapshot. When all ranks have, and no snapshot
//! shows a way to progress, the controller queries all ranks. A blocked rank responds after one more
//! poll. If every response equals the earlier snapshot, all ranks were blocked at the time of the query with no message
//! in flight, which is a deadlock. The query stays pending while a rank does not respond.
//!
//! A rank that polls sends snapshots and responds too. If only polling or a thread prevents the proof of a deadlock,
//! the same queries, after a long delay, confirm a stall. That is reported, and the job continues.

use super::agents::Agents;
use super::jobs::Jobs;
use crate::launcher::message::{AgentCommand, JobId, RankId};
use crate::launcher::system;
use crate::report::{
    self, ActivitySnapshot, CallSite, CallState, NameResolver, Process, ProgressReason, RankReport, RankState,
    Severity, StatusQuery, Symbolizer, format_count,
};
use crate::runtime::settings;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Avoids most queries in a job whose ranks block for long periods.
const QUERY_DELAY: Duration = Duration::from_millis(300);
/// A blocked rank responds within two or three sleep timeouts, and a polling one may sleep a second between its tests.
const RESPONSE_TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_LISTED_PROCESSES: usize = 32;

#[derive(Default)]
pub struct Monitor {
    blocked: FxHashMap<RankId, ActivitySnapshot>,
    /// The last snapshot of each finalized rank, and whether the rank has exited.
    finalized: FxHashMap<RankId, (ActivitySnapshot, bool)>,
    job_ids: FxHashMap<u64, JobId>,
    query_deadline: Option<Instant>,
    /// Whether `query_deadline` is the end of the stall timeout.
    is_timing_stall: bool,
    /// Whether the current snapshots have been reported as a stall.
    has_reported_stall: bool,
    stall_count: u32,
    round: u32,
    pending_query: Option<PendingQuery>,
    findings: FxHashSet<(String, Vec<String>)>,
    pub error_count: usize,
    has_reported_crash: bool,
    symbolizer: Symbolizer,
}

/// The latest status query.
struct PendingQuery {
    /// `None` for a query that only confirms the snapshots, and requests no details.
    deadline: Option<Instant>,
    /// What unchanged responses confirm. A new snapshot withdraws the suspicion.
    suspected: JobState,
    responses: FxHashMap<RankId, (ActivitySnapshot, Option<RankState>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JobState {
    Running,
    /// Every rank polls or waits, and none has made progress for the stall timeout.
    Stalled,
    Deadlocked,
}

/// The formatted state of a job.
pub struct JobReport {
    pub state: JobState,
    pub text: String,
    /// The pid and host of each rank, for attaching a debugger.
    pub processes: String,
}

impl Monitor {
    /// Returns a message to print immediately, if any.
    pub fn handle_report(&mut self, from: RankId, rank_report: RankReport) -> Option<String> {
        match rank_report {
            RankReport::Blocked(activity) => {
                self.job_ids.insert(activity.job, from.job);
                self.blocked.insert(from, activity);
                self.has_reported_stall = false;
                self.restart_detection();
            }
            RankReport::Finalized(activity) => {
                self.job_ids.insert(activity.job, from.job);
                self.finalized.insert(from, (activity, false));
            }
            RankReport::Response { round, activity, details } => {
                self.job_ids.insert(activity.job, from.job);
                let query = self.pending_query.as_mut().filter(|_| round == self.round)?;
                query.responses.insert(from, (activity, details));
            }
            // The first crash ends the job, and the other ranks often have the same one.
            RankReport::Crash(_) if std::mem::replace(&mut self.has_reported_crash, true) => {}
            RankReport::Crash(crash) => return Some(format!("{from} {}", crash.format(&self.symbolizer))),
            RankReport::Finding { job, finding } => {
                self.job_ids.insert(job, from.job);
                // Several call sites may have the same source line.
                let calls = finding.records.iter().map(|record| self.format_call(&record.call_site)).collect();
                if self.findings.insert((finding.title.clone(), calls)) {
                    self.error_count += usize::from(finding.severity == Severity::Error);
                    return Some(finding.format(self));
                }
            }
        }
        None
    }

    pub fn handle_rank_exit(&mut self, rank_id: RankId) {
        self.blocked.remove(&rank_id);
        self.finalized.entry(rank_id).and_modify(|(_, has_exited)| *has_exited = true);
        self.restart_detection();
    }

    fn restart_detection(&mut self) {
        self.pending_query.take_if(|query| query.deadline.is_none());
        self.pending_query.iter_mut().for_each(|query| query.suspected = JobState::Running);
        self.is_timing_stall = false;
        self.query_deadline = (!self.blocked.is_empty()).then(|| Instant::now() + QUERY_DELAY);
    }

    pub fn get_deadline(&self) -> Option<Instant> {
        self.pending_query.as_ref().map_or(self.query_deadline, |query| query.deadline)
    }

    /// Makes [`Self::advance`] return a report within `RESPONSE_TIMEOUT`.
    pub fn request_job_report(&mut self, jobs: &Jobs, agents: &mut Agents) {
        if self.pending_query.as_ref().is_none_or(|query| query.deadline.is_none()) {
            let suspected = if self.is_deadlock_suspected(jobs) { JobState::Deadlocked } else { JobState::Running };
            self.send_query(Some(Instant::now() + RESPONSE_TIMEOUT), suspected, agents);
        }
    }

    fn send_query(&mut self, deadline: Option<Instant>, suspected: JobState, agents: &mut Agents) {
        self.round += 1;
        self.pending_query = Some(PendingQuery { deadline, suspected, responses: FxHashMap::default() });
        agents.broadcast(&AgentCommand::Query(StatusQuery {
            round: self.round,
            needs_details: deadline.is_some(),
            is_deadlock_suspected: suspected == JobState::Deadlocked,
        }));
    }

    pub fn advance(&mut self, jobs: &Jobs, agents: &mut Agents) -> Option<JobReport> {
        let Some(query) = &self.pending_query else {
            self.query_deadline.take_if(|deadline| *deadline <= Instant::now())?;
            if self.is_deadlock_suspected(jobs) {
                self.send_query(None, JobState::Deadlocked, agents);
            } else if std::mem::take(&mut self.is_timing_stall) {
                self.send_query(None, JobState::Stalled, agents);
            } else if self.is_stall_suspected(jobs) {
                (self.is_timing_stall, self.query_deadline) = (true, Some(Instant::now() + self.get_stall_timeout()));
            }
            return None;
        };
        if query.responses.len() < jobs.count_running_ranks() && !system::has_expired(query.deadline) {
            return None;
        }
        let PendingQuery { deadline, suspected, responses } = self.pending_query.take()?;
        let is_unchanged =
            |(rank_id, activity)| responses.get(rank_id).is_some_and(|(response, _)| response == activity);
        let is_confirmed = suspected != JobState::Running && self.blocked.iter().all(is_unchanged);
        if deadline.is_none() {
            if is_confirmed {
                // All ranks will respond, so the timeout only has to cover a slow host.
                self.send_query(Some(Instant::now() + 20 * RESPONSE_TIMEOUT), suspected, agents);
            }
            return None;
        }
        if !is_confirmed {
            // This query may have replaced one that was confirming a deadlock.
            self.restart_detection();
        }
        let state = if is_confirmed { suspected } else { JobState::Running };
        let job_report = self.build_job_report(state, responses, jobs, agents);
        if state == JobState::Stalled {
            (self.has_reported_stall, self.stall_count) = (true, self.stall_count + 1);
        }
        Some(job_report)
    }

    /// It doubles after each report, so that a correct job that often polls for long prints few.
    fn get_stall_timeout(&self) -> Duration {
        Duration::from_secs(u64::from(settings().stall_timeout) << self.stall_count)
    }

    /// The snapshots of the ranks that are blocked, are polling or have exited.
    fn iter_activities(&self) -> impl Iterator<Item = &ActivitySnapshot> + Clone {
        let exited = self.finalized.values().filter(|(_, has_exited)| *has_exited).map(|(activity, _)| activity);
        self.blocked.values().chain(exited)
    }

    fn is_stall_suspected(&self, jobs: &Jobs) -> bool {
        settings().stall_timeout > 0
            && !self.has_reported_stall
            && self.blocked.len() == jobs.count_running_ranks()
            && report::is_stalled(self.iter_activities())
    }

    fn is_deadlock_suspected(&self, jobs: &Jobs) -> bool {
        self.blocked.len() == jobs.count_running_ranks()
            && self.blocked.values().all(|activity| activity.sleeps.1 > 0)
            && report::is_deadlocked(self.iter_activities())
    }

    fn get_process(&mut self, rank_id: RankId) -> Process {
        let known_job = self.job_ids.iter().find(|&(_, &id)| id == rank_id.job).map(|(&job, _)| job);
        let job = known_job.unwrap_or(rank_id.job.into());
        self.job_ids.insert(job, rank_id.job);
        Process { job, rank: rank_id.rank }
    }

    fn build_job_report(
        &mut self, job_state: JobState, mut responses: FxHashMap<RankId, (ActivitySnapshot, Option<RankState>)>,
        jobs: &Jobs, agents: &Agents,
    ) -> JobReport {
        let mut states = IndexMap::new();
        let (mut outside_mpi, mut exited, mut processes) = (Vec::new(), Vec::new(), String::new());
        let mut progress_reasons: BTreeMap<ProgressReason, Vec<Process>> = BTreeMap::new();
        let (mut waiting_count, mut polling_count) = (0, 0);
        for (rank_id, host) in jobs.ranks() {
            let process = self.get_process(rank_id);
            match (responses.remove(&rank_id), host) {
                (Some((activity, Some(state))), Some(host)) => {
                    if states.len() < MAX_LISTED_PROCESSES {
                        processes +=
                            &format!("\n  {rank_id} is process {} on {}", state.pid, agents.get_host_name(host));
                    }
                    match state.blocked_calls.first().map(|call| call.state) {
                        Some(CallState::Waiting) => waiting_count += 1,
                        Some(CallState::Polling) => polling_count += 1,
                        Some(CallState::Pending) | None => outside_mpi.push(process),
                    }
                    states.insert(process, state);
                    if let Some(reason) = activity.may_progress_reason {
                        progress_reasons.entry(reason).or_default().push(process);
                    }
                }
                (_, Some(_)) => outside_mpi.push(process),
                (_, None) => exited.push(process),
            }
        }
        let mut lines = report::format_report(&states, &exited, self);
        lines.extend(
            progress_reasons
                .iter()
                .map(|(reason, group)| format!("{}: {}", self.format_processes(group), reason.describe())),
        );
        for (group, state) in
            [(&outside_mpi, "not waiting in MPI (computing, communicating or stopped)"), (&exited, "exited")]
        {
            lines.extend((!group.is_empty()).then(|| format!("{}: {state}", self.format_processes(group))));
        }
        let headline = match job_state {
            JobState::Deadlocked => "deadlock: every rank waits in MPI, and no message is in flight".into(),
            JobState::Stalled => format!(
                "possible hang: every rank polls or waits in MPI, and no message has moved for {:?}; the job continues",
                self.get_stall_timeout()
            ),
            JobState::Running => {
                let total = format_count(waiting_count + polling_count + outside_mpi.len(), "rank");
                let polling = if polling_count > 0 { format!(", polling: {polling_count}") } else { String::new() };
                format!("status: waiting in MPI: {waiting_count} of {total}{polling}")
            }
        };
        JobReport { state: job_state, text: format!("{headline}\n  {}", lines.join("\n  ")), processes }
    }
}

impl NameResolver for Monitor {
    fn format_job_suffix(&self, job: u64) -> String {
        match self.job_ids.get(&job) {
            Some(0) => String::new(),
            Some(id) => format!(" of spawned job {id}"),
            None => " of another job".into(),
        }
    }

    fn format_location(&self, caller: &CallSite) -> Option<String> {
        self.symbolizer.format_location(&caller.frames)
    }
}
