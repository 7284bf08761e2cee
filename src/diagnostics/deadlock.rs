//! A rank's side of deadlock detection and status reports. The launcher's monitor combines the ranks' reports.

use super::naming::{self, LocalResolver};
use super::rank_state::{self, ActiveCall};
use super::stack::{self, Depth};
use super::{findings, python};
use crate::abi::MPI_THREAD_SERIALIZED;
use crate::bootstrap::job;
use crate::comm::lifecycle;
use crate::os::idle_threads::count_idle_thread_switches;
use crate::p2p;
use crate::p2p::introspect;
use crate::progress::{self, GetTarget, IdleState, MonitorHooks, request};
use crate::report::{self, ActivitySnapshot, CallState, ProgressReason, RankReport, RankState, StatusQuery};
use crate::runtime::settings::OnDeadlock;
use crate::runtime::{LockProtected, Peer, lock, process, settings};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub const HOOKS: MonitorHooks = MonitorHooks { on_idle, on_failed_test, on_background_poll };

/// A rank reports that it is blocked after this many consecutive sleep timeouts, of 100 ms each.
const SLEEPS_BEFORE_REPORT: u32 = 4;
/// Re-evaluate the blocked state at this interval: thread exit and send completion do not wake the rank.
const SLEEPS_BETWEEN_UPDATES: u32 = 10;
/// Prefixes of the functions that wait for processes unknown to the launcher.
const CONNECTING_CALLS: [&str; 4] = ["MPI_Comm_accept", "MPI_Comm_connect", "MPI_Comm_join", "MPI_Comm_spawn"];

/// How often a polling rank and the progress thread look for a query.
const QUERY_INTERVAL: Duration = Duration::from_millis(100);
/// A rank reports that it polls once it has done so for this long with no progress.
const POLLING_TIME_BEFORE_REPORT: Duration = Duration::from_millis(500);
/// A rank whose tests are farther apart is computing, not polling.
const MAX_TEST_INTERVAL: Duration = Duration::from_secs(3);
/// A loop may have several tests, so this many consecutive ones are recorded.
const RECORDED_TESTS: usize = 8;

/// A thread during one sleep. Between sleeps it holds the library lock, so other threads never see it missing.
struct BlockedThread {
    thread_id: i32,
    wait_id: u64,
    call: &'static str,
    sleep_count: u32,
    /// The number of queries that had arrived before its latest poll.
    handled_query_count: u64,
    holds_gil: bool,
    /// Set only if a report needs it.
    details: Option<ActiveCall>,
}

/// A sequence of failed tests, during which the rank has made no progress.
struct PollingPeriod {
    serial: u64,
    /// The result of [`get_progress_counters`].
    counters: ((u64, u64), u64),
    start: Instant,
    last_test: Instant,
    /// The latest tests, each with its thread.
    tests: VecDeque<(i32, ActiveCall)>,
    test_count: usize,
}

struct Detector {
    threads: Vec<BlockedThread>,
    polling: Option<PollingPeriod>,
    /// The number of waits that have slept.
    wait_count: u64,
    query_count: u64,
    pending_query: Option<StatusQuery>,
    last_reported: Option<ActivitySnapshot>,
}

static DETECTOR: LockProtected<Detector> = LockProtected::new(Detector {
    threads: Vec::new(),
    polling: None,
    wait_count: 0,
    query_count: 0,
    pending_query: None,
    last_reported: None,
});

fn get_thread_id() -> i32 {
    rustix::thread::gettid().as_raw_pid()
}

fn get_progress_counters() -> ((u64, u64), u64) {
    (introspect::get_traffic(), progress::get_operation_count())
}

/// Describes this thread's call. It may release the library lock.
fn capture_call(state: CallState, get_target: GetTarget) -> ActiveCall {
    // Another thread that keeps the GIL in a wait would block this one.
    let is_gil_available = python::is_gil_held() || !DETECTOR.borrow().threads.iter().any(|thread| thread.holds_gil);
    let script_frames = is_gil_available.then(stack::capture_script_frames).flatten().unwrap_or_default();
    let depth = match DETECTOR.borrow().pending_query {
        Some(StatusQuery { is_deadlock_suspected: true, .. }) => Depth::Full,
        None if state == CallState::Polling => Depth::Minimal,
        _ => Depth::Caller,
    };
    ActiveCall { state, call_site: stack::capture_call_site(depth, &script_frames), target: get_target() }
}

/// Sends the reports that are due, calls `sleep` and returns its result.
fn on_idle(idle: &mut IdleState, get_target: GetTarget, sleep: &dyn Fn() -> bool) -> bool {
    let Some(job) = job::current() else { return sleep() };
    let (mut detector, thread_id) = (DETECTOR.borrow_mut(), get_thread_id());
    if idle.sleep_count == 0 {
        detector.wait_count += 1;
        idle.serial = detector.wait_count;
        detector.polling.iter_mut().for_each(|period| period.tests.retain(|&(thread, _)| thread != thread_id));
    }
    idle.sleep_count = idle.sleep_count.saturating_add(1);
    detector.receive_query();
    let (wait_id, sleep_count) = (idle.serial, idle.sleep_count);
    let handled_query_count = std::mem::replace(&mut idle.handled_query_count, detector.query_count);
    let (call, holds_gil) = (lock::get_call_name(), python::is_gil_held());
    let thread = BlockedThread { thread_id, wait_id, call, sleep_count, handled_query_count, holds_gil, details: None };
    detector.threads.push(thread);
    // Without a launcher, the rank checks itself once for each wait.
    let is_self_check =
        !job.has_launcher() && (SLEEPS_BEFORE_REPORT - 1..=SLEEPS_BEFORE_REPORT + 1).contains(&sleep_count);
    if is_self_check || detector.pending_query.is_some_and(|query| query.needs_details) {
        drop(detector);
        let details = capture_call(CallState::Waiting, get_target);
        detector = DETECTOR.borrow_mut();
        detector
            .threads
            .iter_mut()
            .filter(|it| it.wait_id == wait_id)
            .for_each(|it| it.details = Some(details.clone()));
    }
    let is_confirming = is_self_check && sleep_count > SLEEPS_BEFORE_REPORT;
    if settings().deadlock != OnDeadlock::Off && (is_confirming || detector.is_report_due(sleep_count)) {
        let activity = detector.get_activity();
        // A thread that waits for the library lock looks idle, but runs during the sleep between two snapshots.
        let is_confirmed = is_confirming && detector.last_reported.as_ref() == Some(&activity);
        if is_confirmed && report::is_deadlocked([&activity].into_iter()) {
            report_singleton_deadlock(detector.get_rank_state());
        }
        detector.send_activity(activity);
    }
    detector.respond_to_query();
    drop(detector);
    let was_notified = sleep();
    DETECTOR.borrow_mut().threads.retain(|thread| thread.wait_id != wait_id);
    was_notified
}

/// Records the tests of a rank that makes no progress, and sends the reports that are due.
fn on_failed_test(get_target: GetTarget) -> Duration {
    if lock::is_reentered() || process::is_forked_child() || !findings::has_native_launcher() {
        return QUERY_INTERVAL;
    }
    let (mut detector, now) = (DETECTOR.borrow_mut(), Instant::now());
    let is_continued = detector.polling.as_ref().is_some_and(PollingPeriod::is_current);
    if !is_continued {
        let (serial, counters) = (detector.polling.as_ref().map_or(0, |it| it.serial + 1), get_progress_counters());
        detector.polling =
            Some(PollingPeriod { serial, counters, start: now, last_test: now, tests: VecDeque::new(), test_count: 0 });
    }
    detector.receive_query();
    if !is_continued && detector.pending_query.is_none() {
        return QUERY_INTERVAL;
    }
    drop(detector);
    let call = capture_call(CallState::Polling, get_target);
    let mut detector = DETECTOR.borrow_mut();
    let Some(period) = &mut detector.polling else { return QUERY_INTERVAL };
    period.tests.push_front((get_thread_id(), call));
    period.tests.truncate(RECORDED_TESTS);
    (period.last_test, period.test_count) = (now.max(period.last_test), period.test_count + 1);
    let delay = if period.test_count.is_multiple_of(RECORDED_TESTS) { QUERY_INTERVAL } else { Duration::ZERO };
    if period.start.elapsed() >= POLLING_TIME_BEFORE_REPORT && settings().deadlock != OnDeadlock::Off {
        // The period may have ended while this thread waited for the GIL.
        let activity = detector.get_activity();
        if activity.polling_period.is_some() {
            detector.send_activity(activity);
        }
    }
    detector.respond_to_query();
    delay
}

/// Responds for a rank that has pending requests and is outside MPI.
fn on_background_poll() -> Duration {
    let mut detector = DETECTOR.borrow_mut();
    // A rank that polls responds first, with its call site.
    if detector.pending_query.is_some() {
        detector.respond_to_query();
    }
    detector.receive_query();
    2 * QUERY_INTERVAL
}

/// Sends this rank's final counters after a finalize call, so that the launcher can detect a deadlock of the others.
pub fn report_finalized(is_session: bool) {
    let activity = DETECTOR.borrow().get_activity();
    // Otherwise no rank can still wait for this one, and it adds nothing to the network byte totals.
    if is_session || !activity.other_jobs.is_empty() || activity.network_traffic != (0, 0) {
        findings::send_report(&RankReport::Finalized(activity));
    }
}

fn report_singleton_deadlock(state: RankState) {
    let ranks = [(naming::get_local_process(), state)].into();
    let lines = report::format_report(&ranks, &[], &LocalResolver::default());
    process::print_message(format_args!("deadlock: the only rank is blocked in MPI\n  {}", lines.join("\n  ")));
    if settings().deadlock == OnDeadlock::End {
        process::abort(report::DEADLOCK_STATUS, None);
    }
}

impl PollingPeriod {
    fn is_current(&self) -> bool {
        self.last_test.elapsed() <= MAX_TEST_INTERVAL && self.counters == get_progress_counters()
    }
}

impl Detector {
    fn receive_query(&mut self) {
        let line = job::current().and_then(|job| job.with_native_launcher(|client| client.take_query())?);
        if let Some(query) = line.and_then(|line| report::decode_line(&line)) {
            self.pending_query = Some(query);
            self.query_count += 1;
        }
    }

    fn respond_to_query(&mut self) {
        let Some(StatusQuery { round, needs_details, .. }) = self.pending_query else { return };
        // A response is valid only if every blocked thread has polled since the query arrived.
        let is_ready =
            |it: &BlockedThread| it.handled_query_count == self.query_count && (it.details.is_some() || !needs_details);
        if self.threads.iter().all(is_ready) {
            let (activity, details) = (self.get_activity(), needs_details.then(|| self.get_rank_state()));
            // The launcher queries again only after a new snapshot.
            self.last_reported.take_if(|last| *last != activity);
            self.pending_query = None;
            findings::send_report(&RankReport::Response { round, activity, details });
        }
    }

    fn send_activity(&mut self, activity: ActivitySnapshot) {
        if self.last_reported.replace(activity.clone()).as_ref() != Some(&activity) {
            findings::send_report(&RankReport::Blocked(activity));
        }
    }

    fn is_report_due(&self, sleep_count: u32) -> bool {
        let is_stale = |last: &ActivitySnapshot| {
            last.sleeps != (self.wait_count, self.threads.len())
                || sleep_count.is_multiple_of(SLEEPS_BETWEEN_UPDATES)
                    && (last.may_progress_reason.is_some()
                        || last.polling_period.is_some()
                        || last.traffic != introspect::get_traffic())
        };
        self.threads.iter().all(|thread| thread.sleep_count >= SLEEPS_BEFORE_REPORT)
            && self.last_reported.as_ref().is_none_or(is_stale)
    }

    fn get_polling_period(&self) -> Option<&PollingPeriod> {
        self.polling.as_ref().filter(|period| !period.tests.is_empty() && period.is_current())
    }

    fn get_rank_state(&self) -> RankState {
        let waits = self.threads.iter().filter_map(|thread| thread.details.as_ref());
        let mut tests =
            Vec::from_iter(self.get_polling_period().into_iter().flat_map(|it| &it.tests).map(|(_, it)| it));
        // Ranks share a line of the report only if they list their tests in the same order.
        tests.sort_by_key(|call| &call.call_site);
        rank_state::describe_rank(waits.chain(tests))
    }

    fn get_activity(&self) -> ActivitySnapshot {
        let (peer_count, network_traffic) =
            p2p::with_transport(|it| (it.get_peer_count() as u32, it.get_network_traffic()));
        let (traffic, operation_count) = get_progress_counters();
        let foreign_peers = job::current().map_or(0, |job| job.size)..peer_count;
        let mut other_jobs: Vec<u64> = foreign_peers.map(|peer| naming::get_process(Peer(peer)).job).collect();
        other_jobs.sort_unstable();
        other_jobs.dedup();
        let polling_period = self.get_polling_period().map(|period| period.serial);
        let blocked_state = self.check_blocked(polling_period.is_some());
        ActivitySnapshot {
            job: naming::get_local_process().job,
            other_jobs,
            sleeps: (self.wait_count, self.threads.len()),
            traffic,
            network_traffic,
            operation_count,
            polling_period,
            idle_thread_switches: blocked_state.unwrap_or(0),
            may_progress_reason: blocked_state.err(),
        }
    }

    /// Returns [`ActivitySnapshot::idle_thread_switches`], or why this rank may continue even if all ranks are blocked.
    fn check_blocked(&self, is_polling: bool) -> Result<u64, ProgressReason> {
        if self.threads.is_empty() && !is_polling {
            return Ok(0);
        }
        if self.threads.iter().any(|thread| CONNECTING_CALLS.iter().any(|call| thread.call.starts_with(call))) {
            return Err(ProgressReason::Connecting);
        }
        if progress::is_thread_busy() {
            return Err(ProgressReason::BackgroundTask);
        }
        if introspect::has_data_in_flight() {
            return Err(ProgressReason::DataInFlight);
        }
        let may_use_threads = || {
            lifecycle::is_threaded()
                || lifecycle::get_thread_support().is_ok_and(|(level, _)| level >= MPI_THREAD_SERIALIZED)
                || request::list_pending_requests().into_iter().any(request::is_generalized)
        };
        if is_polling || !may_use_threads() {
            return Ok(0);
        }
        let blocked_ids = Vec::from_iter(self.threads.iter().map(|thread| thread.thread_id));
        count_idle_thread_switches(&blocked_ids).ok_or(ProgressReason::ActiveThread)
    }
}
