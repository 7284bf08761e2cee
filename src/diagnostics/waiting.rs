//! The part of `--profile` that separates waiting for a late partner from transfer.
//!
//! A point-to-point call waits while it polls without progress for a message that has not matched, which needs no
//! clock of another rank. A collective waits until its last rank arrives. Ranks exchange their arrival times in
//! batches, with nonblocking reductions that delay no call.

use super::calls::{Arguments, Flow, Kind};
use crate::abi::{Handle, MPI_Request};
use crate::bootstrap::job;
use crate::coll::{CollContext, Team};
use crate::comm::{COMMS, Comm, lifecycle};
use crate::object::Group;
use crate::os::arch;
use crate::p2p::introspect::{self, WaitReason};
use crate::p2p::{ANY, Context, Envelope};
use crate::progress::{self, GetTarget, RequestOwner, Status, WaitEvent, WaitTarget, request};
use crate::rma::WINDOWS;
use crate::runtime::Peer;
use crate::runtime::hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Shorter idle periods are the latency of a transfer.
const MIN_WAIT_SECONDS: f64 = 2e-6;
/// A sender cannot see its receiver copy the data, so it assumes at most this time for each byte.
const COPY_SECONDS_PER_BYTE: f64 = 0.5e-9;
const MAX_AWAITED_REQUESTS: usize = 256;
/// The number of collectives whose arrival times one exchange covers.
const BATCH_CALLS: usize = 256;

/// Seconds of waiting for each call site index and late rank. The rank is `None` if it is unknown.
pub type WaitTimes = FxHashMap<(usize, Option<u32>), f64>;

/// A message that has not matched.
#[derive(Clone, Copy)]
enum Unmatched {
    Send {
        request: MPI_Request,
        to: Peer,
        len: usize,
    },
    /// `request` is `None` for a probe.
    Receive {
        request: Option<MPI_Request>,
        pattern: Envelope,
    },
}

/// The waiting of one call. Times are in clock ticks.
#[derive(Default)]
pub struct CallWait {
    /// The first and the latest of the consecutive polls that made no progress.
    idle_period: Option<(u64, u64)>,
    /// Set once the idle period is long enough.
    unmatched: Option<Vec<Unmatched>>,
    seconds: f64,
    /// The partner of the last idle period, who was the latest.
    late_peer: Option<Peer>,
    failed_test: Option<WaitTarget>,
    /// The collective that the call runs or waits for.
    collective: Option<Rc<Arrival>>,
}

/// This rank's entry into a collective. Times are nanoseconds of the wall clock.
struct Arrival {
    time: u64,
    /// Whether the other ranks need this rank's data, and no other.
    is_source: bool,
    /// The call that waited for the collective, if it was sampled.
    sample: Cell<Option<Sample>>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub site_index: usize,
    /// The number of calls that this one represents.
    pub weight: f64,
    pub seconds: f64,
    /// In nanoseconds of the wall clock.
    pub end: u64,
}

/// The collectives of one communicator or window since the last exchange.
struct ArrivalLog {
    team: Rc<Team>,
    arrivals: Vec<Rc<Arrival>>,
}

#[derive(Default)]
pub struct WaitAnalyzer {
    logs: FxHashMap<Context, ArrivalLog>,
    /// The latest nonblocking collective for each index in the request table.
    nonblocking: FxHashMap<usize, (MPI_Request, Rc<Arrival>)>,
    /// Each exchange in progress holds a reference.
    times: Rc<RefCell<WaitTimes>>,
}

fn find_comm(context: Context, request: Option<MPI_Request>) -> Option<Rc<Comm>> {
    match request.map(request::get_owner) {
        Some(RequestOwner::Comm(handle)) => COMMS.get(handle).ok(),
        Some(_) => None,
        None => COMMS.list_live().into_iter().map(|(_, comm)| comm).find(|comm| comm.context == context),
    }
}

impl Unmatched {
    fn list(target: &WaitTarget) -> Vec<Self> {
        let from_request = |&request: &MPI_Request| match introspect::get_wait_reason(request)? {
            WaitReason::Receive(pattern, _) => Some(Self::Receive { request: Some(request), pattern }),
            WaitReason::Send(to, len) => Some(Self::Send { request, to: to.peer, len }),
            _ => None,
        };
        match *target {
            WaitTarget::Requests(ref requests) => {
                requests.iter().filter_map(from_request).take(MAX_AWAITED_REQUESTS).collect()
            }
            WaitTarget::Message { context, source, tag } => {
                vec![Self::Receive { request: None, pattern: Envelope { context: Context(context), source, tag } }]
            }
            _ => Vec::new(),
        }
    }

    fn has_matched(&self) -> bool {
        let (Self::Send { request, .. } | Self::Receive { request: Some(request), .. }) = *self else { return true };
        !matches!(introspect::get_wait_reason(request), Some(WaitReason::Receive(..) | WaitReason::Send(..)))
    }

    /// Returns `None` for a wildcard source, until a message has arrived.
    fn get_partner(&self) -> Option<Peer> {
        let (request, pattern) = match *self {
            Self::Send { to, .. } => return Some(to),
            Self::Receive { request, pattern } => (request, pattern),
        };
        let source = match (pattern.source, request) {
            (ANY, Some(request)) => introspect::get_matched_status(request::get_active_request(request)?)?.source,
            (ANY, None) => introspect::list_unexpected_messages().iter().find(|(it, _)| pattern.matches(it))?.0.source,
            (source, _) => source,
        };
        find_comm(pattern.context, request)?.remote_group.peers().get(source as usize).copied()
    }
}

impl CallWait {
    fn end_idle_period(&mut self, seconds_per_tick: f64) {
        let (Some((start, end)), Some(unmatched)) = (self.idle_period.take(), self.unmatched.take()) else { return };
        let Some(message) = unmatched.iter().find(|message| message.has_matched()).or(unmatched.first()) else {
            return;
        };
        let copy_seconds =
            if let Unmatched::Send { len, .. } = message { *len as f64 * COPY_SECONDS_PER_BYTE } else { 0.0 };
        let seconds = (end - start) as f64 * seconds_per_tick - copy_seconds;
        if seconds > 0.0 {
            (self.seconds, self.late_peer) = (self.seconds + seconds, message.get_partner().or(self.late_peer));
        }
    }
}

/// Returns the context and the group of a collective call, or of a call that frees its object.
fn get_members(arguments: &Arguments) -> Option<(Context, Rc<Group>)> {
    fn get_handle<H: Handle>(arguments: &Arguments, parameter: &str) -> Option<H> {
        match arguments.info.kind {
            // SAFETY: these functions take a pointer to the handle.
            Kind::Free => unsafe { arguments.read_element(parameter, 0) },
            _ => arguments.get_handle(parameter),
        }
    }
    match get_handle(arguments, "comm").or_else(|| get_handle(arguments, "comm_old")) {
        Some(comm) => COMMS.peek(comm, |comm| (!comm.is_inter()).then(|| (comm.context, comm.group.clone())))?,
        None => WINDOWS.peek(get_handle(arguments, "win")?, |window| (window.get_context(), window.group().clone())),
    }
}

impl WaitAnalyzer {
    #[inline]
    pub fn enter_call(&mut self, arguments: &Arguments, wait: &mut CallWait) {
        if matches!(arguments.info.kind, Kind::Collective(_) | Kind::Fence | Kind::Free) {
            self.enter_collective(arguments, wait);
        }
    }

    fn enter_collective(&mut self, arguments: &Arguments, wait: &mut CallWait) -> Option<()> {
        let (context, group) = get_members(arguments)?;
        if arguments.info.kind == Kind::Free {
            return self.logs.remove(&context).map(|mut log| log.start_exchange(&self.times));
        }
        if !self.logs.contains_key(&context) {
            // Only `MPI_Finalize` completes the exchanges, and the ranks of another job may not be profiled.
            let job_size = job::current().filter(|_| lifecycle::is_initialized() && group.size() > 1)?.size;
            group.peers().iter().all(|peer| peer.0 < job_size).then_some(())?;
        }
        let is_source =
            arguments.info.flow == Flow::FromRoot && arguments.get("root") == group.rank().map(|it| it as i64);
        let create_log = || ArrivalLog {
            team: Team::new(group, context.derive([u64::from_le_bytes(*b"arrivals")])),
            arrivals: Vec::new(),
        };
        let log = self.logs.entry(context).or_insert_with(create_log);
        if log.arrivals.len() == BATCH_CALLS {
            log.start_exchange(&self.times);
        }
        let arrival = Rc::new(Arrival { time: arch::get_wall_clock_nanos(), is_source, sample: Cell::new(None) });
        log.arrivals.push(arrival.clone());
        wait.collective = Some(arrival);
        Some(())
    }

    /// Associates a nonblocking collective with its request.
    #[inline]
    pub fn leave_call(&mut self, arguments: &Arguments, wait: &mut CallWait) {
        if wait.collective.is_some()
            && matches!(arguments.info.kind, Kind::Collective(_))
            // SAFETY: a collective that has this parameter returns a request through it.
            && let Some(request) = unsafe { arguments.read_element::<MPI_Request>("request", 0) }
        {
            self.nonblocking.extend(wait.collective.take().map(|arrival| (request.index(), (request, arrival))));
        }
    }

    pub fn handle_event(&self, wait: &mut CallWait, event: WaitEvent, get_target: GetTarget, seconds_per_tick: f64) {
        match event {
            WaitEvent::FailedTest => wait.failed_test = Some(get_target()),
            WaitEvent::Progress => wait.end_idle_period(seconds_per_tick),
            WaitEvent::Poll => {
                let now = arch::read_cycle_counter();
                let start = wait.idle_period.map_or(now, |(start, _)| start.min(now));
                wait.idle_period = Some((start, now));
                if wait.unmatched.is_none() && (now - start) as f64 * seconds_per_tick >= MIN_WAIT_SECONDS {
                    let target = get_target();
                    wait.unmatched = Some(Unmatched::list(&target));
                    wait.collective = wait.collective.take().or_else(|| self.find_collective(&target));
                }
            }
        }
    }

    fn find_collective(&self, target: &WaitTarget) -> Option<Rc<Arrival>> {
        let WaitTarget::Requests(requests) = target else { return None };
        let mut entries =
            requests.iter().filter_map(|request| self.nonblocking.get(&request.index()).filter(|it| it.0 == *request));
        let is_task = |request| matches!(introspect::get_wait_reason(request), Some(WaitReason::Other(_)));
        entries.find(|(request, _)| is_task(*request)).map(|(_, arrival)| arrival.clone())
    }

    /// Adds the waiting of a call that has returned.
    pub fn record_sample(&mut self, mut wait: CallWait, sample: Sample, seconds_per_tick: f64) {
        wait.end_idle_period(seconds_per_tick);
        if let Some(target) = &wait.failed_test {
            wait.seconds = sample.seconds;
            wait.late_peer = Unmatched::list(target).first().and_then(Unmatched::get_partner);
        }
        if wait.seconds > 0.0 {
            add_time(&self.times, sample, wait.late_peer, wait.seconds);
        } else if let Some(arrival) = wait.collective {
            arrival.sample.set(Some(sample));
        }
    }

    /// Completes the exchanges. Collective over all communicators and windows.
    pub fn finish(self) -> WaitTimes {
        self.logs.into_values().for_each(|mut log| log.start_exchange(&self.times));
        progress::wait_until(|| (Rc::strong_count(&self.times) == 1).then_some(()));
        self.times.take()
    }
}

fn add_time(times: &RefCell<WaitTimes>, sample: Sample, late_peer: Option<Peer>, seconds: f64) {
    let late_rank = late_peer.map(|peer| peer.0).filter(|&rank| job::current().is_some_and(|job| rank < job.size));
    *times.borrow_mut().entry((sample.site_index, late_rank)).or_default() +=
        sample.weight * seconds.min(sample.seconds);
}

impl ArrivalLog {
    fn start_exchange(&mut self, times: &Rc<RefCell<WaitTimes>>) {
        let (arrivals, times, group) = (std::mem::take(&mut self.arrivals), times.clone(), self.team.group().clone());
        let _ = request::free(self.team.start(RequestOwner::None, async move |call| {
            exchange_arrivals(call, &group, &arrivals, &times).await;
            Ok(Status::EMPTY)
        }));
    }
}

/// Finds, for each collective, the last rank to arrive and the source rank. A call waited for the later of the two
/// that arrived before it returned.
async fn exchange_arrivals(
    call: &CollContext<'_>, group: &Group, arrivals: &[Rc<Arrival>], times: &RefCell<WaitTimes>,
) {
    let mut local_times =
        Vec::from_iter(arrivals.iter().flat_map(|it| [it.time, if it.is_source { it.time } else { 0 }]));
    // The length is fixed, because a program in which the ranks skip different empty collectives works.
    local_times.resize(2 * BATCH_CALLS, 0);
    let latest_times = call.allreduce_max(local_times.clone()).await;
    let rank = group.rank().unwrap_or_default() as u64;
    let is_latest = local_times.iter().zip(&latest_times).map(|(local, latest)| local == latest);
    let latest_ranks = call.allreduce_max(is_latest.map(|is_latest| if is_latest { rank } else { 0 }).collect()).await;
    for (index, arrival) in arrivals.iter().enumerate() {
        let Some(sample) = arrival.sample.get() else { continue };
        let duration = (sample.seconds * 1e9) as u64;
        // The margin covers a small offset between the clocks of two hosts.
        let interval = sample.end.saturating_sub(duration).max(arrival.time + 1)..sample.end + duration / 8;
        if let Some(column) = (2 * index..2 * index + 2).find(|&column| interval.contains(&latest_times[column])) {
            let seconds = (latest_times[column] - interval.start) as f64 / 1e9;
            add_time(times, sample, group.peers().get(latest_ranks[column] as usize).copied(), seconds);
        }
    }
}
