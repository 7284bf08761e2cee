//! `--profile`: records time and bytes for each function, and time for each call site.
//!
//! Finding a call site takes microseconds, so the short calls of a function are sampled, once in each
//! `SAMPLE_PERIOD_SECONDS` of their total time. Every longer call is recorded.

use super::calls::{Arguments, CallFrame, Kind};
use super::gather::gather_bytes;
use super::profile_report::{Counters, JobProfile, MAX_REPORTED_PAIRS, RankProfile, SiteProfile};
use super::waiting::{CallWait, Sample, WaitAnalyzer};
use crate::abi::{Handle, MPI_Request};
use crate::comm::{COMMS, Comm};
use crate::os::arch;
use crate::progress::{self, GetTarget, WaitEvent};
use crate::report::CallSite;
use crate::rma::WINDOWS;
use crate::runtime::hash::FxHashMap;
use crate::runtime::{Peer, process};
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::rc::Rc;
use std::time::{Duration, Instant};

const SAMPLE_PERIOD_SECONDS: f64 = 100e-6;
const CALIBRATION_PERIOD: Duration = Duration::from_micros(500);

#[derive(Clone, Default)]
struct FunctionProfile {
    name: &'static str,
    ticks: u64,
    counters: Counters,
    /// The time of the short calls since their last sample.
    unsampled_seconds: f64,
}

pub struct Profile {
    /// The length of a tick of the clock that times calls, and of the cycle counter.
    seconds_per_tick: f64,
    seconds_per_cycle: f64,
    /// Indexed by function id.
    calls: Vec<FunctionProfile>,
    sites: IndexMap<Rc<CallSite>, SiteProfile>,
    pub waits: WaitAnalyzer,
    /// Sent messages and bytes, indexed by peer.
    sent: Vec<Counters>,
    /// The destination and the bytes of one start of each persistent request.
    persistent: FxHashMap<MPI_Request, (Option<Peer>, u64)>,
}

/// Returns the shortest of several measurements, because a preemption between two readings lengthens one.
fn measure_cycle_seconds() -> f64 {
    let measure = |_| {
        let (start, first_cycle) = (Instant::now(), arch::read_cycle_counter());
        while start.elapsed() < CALIBRATION_PERIOD {}
        let cycle_count = arch::read_cycle_counter().saturating_sub(first_cycle);
        start.elapsed().as_secs_f64() / cycle_count.max(1) as f64
    };
    (0..3).map(measure).fold(f64::MAX, f64::min)
}

#[inline]
fn get_destination(arguments: &Arguments) -> Option<Peer> {
    let (rank, object) = arguments.info.destination?;
    let (rank, raw) = (arguments.raw_args[rank] as usize, arguments.raw_args[object] as usize);
    let find_in_window = || WINDOWS.peek(Handle::from_raw(raw), |window| window.group().peers().get(rank).copied());
    COMMS.peek(Handle::from_raw(raw), |comm| comm.remote_group.peers().get(rank).copied()).or_else(find_in_window)?
}

impl Profile {
    /// `is_wall_clock` means that calls are timed in nanoseconds instead of cycles.
    pub fn new(is_wall_clock: bool) -> Self {
        let seconds_per_cycle = measure_cycle_seconds();
        Self {
            seconds_per_tick: if is_wall_clock { 1e-9 } else { seconds_per_cycle },
            seconds_per_cycle,
            calls: Vec::new(),
            sites: IndexMap::new(),
            waits: WaitAnalyzer::default(),
            sent: Vec::new(),
            persistent: FxHashMap::default(),
        }
    }

    pub fn handle_wait_event(&self, wait: &mut CallWait, event: WaitEvent, get_target: GetTarget) {
        self.waits.handle_event(wait, event, get_target, self.seconds_per_cycle);
    }

    /// Returns a sample if the caller must pass the call site to [`Self::record_sample`].
    #[inline]
    pub fn record_call(&mut self, frame: &CallFrame, wait: &mut CallWait, end: u64, succeeded: bool) -> Option<Sample> {
        let (arguments, info) = (&frame.arguments, frame.arguments.info);
        let bytes = match info.kind {
            _ if !succeeded => 0,
            _ if info.is_persistent => self.record_persistent(arguments, frame.bytes),
            Kind::Start => self.record_start(arguments),
            _ => self.record_send(get_destination(arguments), frame.bytes),
        };
        if self.calls.len() <= info.id {
            self.calls.resize(info.id + 1, Default::default());
        }
        if succeeded {
            self.waits.leave_call(arguments, wait);
        }
        let (function, ticks) = (&mut self.calls[info.id], end.saturating_sub(frame.start));
        (function.name, function.ticks) = (arguments.function.name, function.ticks + ticks);
        function.counters.add(1, bytes);
        let seconds = ticks as f64 * self.seconds_per_tick;
        if seconds < SAMPLE_PERIOD_SECONDS {
            function.unsampled_seconds += seconds;
            (function.unsampled_seconds >= SAMPLE_PERIOD_SECONDS).then_some(())?;
            function.unsampled_seconds -= SAMPLE_PERIOD_SECONDS;
        }
        let weight = (SAMPLE_PERIOD_SECONDS / seconds).max(1.0);
        Some(Sample { site_index: 0, weight, seconds, end: arch::get_wall_clock_nanos() })
    }

    pub fn record_sample(&mut self, call_site: Rc<CallSite>, frame: &CallFrame, wait: CallWait, sample: Sample) {
        let (entry, info) = (self.sites.entry(call_site), frame.arguments.info);
        let sample = Sample { site_index: entry.index(), ..sample };
        let site = entry.or_default();
        site.seconds += sample.weight * sample.seconds;
        site.call_count += sample.weight;
        site.bytes += sample.weight * frame.bytes as f64;
        site.is_opaque = info.is_opaque && info.kind != Kind::Fence;
        if !site.is_opaque {
            self.waits.record_sample(wait, sample, self.seconds_per_cycle);
        }
    }

    #[inline]
    fn record_send(&mut self, to: Option<Peer>, bytes: u64) -> u64 {
        if let Some(peer) = to {
            if self.sent.len() <= peer.index() {
                self.sent.resize(peer.index() + 1, Counters::default());
            }
            self.sent[peer.index()].add(1, bytes);
        }
        bytes
    }

    fn record_persistent(&mut self, arguments: &Arguments, bytes: u64) -> u64 {
        let bytes = bytes.saturating_mul(arguments.get("partitions").unwrap_or(1) as u64);
        // SAFETY: a function that creates a persistent request returns it through `request`.
        let request = unsafe { arguments.read_element("request", 0) };
        self.persistent.extend(request.map(|request| (request, (get_destination(arguments), bytes))));
        0
    }

    fn record_start(&mut self, arguments: &Arguments) -> u64 {
        let mut total = 0;
        for request in arguments.iter_requests() {
            let (to, bytes) = self.persistent.get(&request).copied().unwrap_or_default();
            total += self.record_send(to, bytes);
        }
        total
    }

    /// Collective over `world`. Rank 0 prints the report.
    pub fn print_report(self, world: &Comm, elapsed: Duration, elapsed_ticks: u64) {
        let seconds_per_tick = elapsed.as_secs_f64() / elapsed_ticks.max(1) as f64;
        let mut top_destinations: Vec<(u32, Counters)> =
            (0..world.size() as u32).zip(self.sent).filter(|(_, it)| it.count > 0).collect();
        top_destinations.sort_by_key(|(_, counters)| Reverse((counters.bytes, counters.count)));
        top_destinations.truncate(MAX_REPORTED_PAIRS);
        let called = self.calls.into_iter().filter(|function| function.counters.count > 0);
        let calls = called.map(|it| (it.name.into(), it.ticks as f64 * seconds_per_tick, it.counters)).collect();
        let mut sites =
            Vec::from_iter(self.sites.into_iter().map(|(call_site, site)| (Rc::unwrap_or_clone(call_site), site)));
        progress::set_wait_observer(None);
        for ((site_index, late_rank), seconds) in self.waits.finish() {
            sites[site_index].1.waiting.insert(late_rank, seconds);
        }
        let encoded = postcard::to_vec(&RankProfile { elapsed: elapsed.as_secs_f64(), calls, sites, top_destinations })
            .expect("encoding into a vector cannot fail");
        let mut job_profile = JobProfile::default();
        let add_rank = |bytes: Vec<u8>| job_profile.add_rank(postcard::from_bytes(&bytes).unwrap_or_default());
        match gather_bytes(world, encoded, add_rank) {
            Ok(()) if world.rank == 0 => process::print_message(format_args!("{}", job_profile.format())),
            Ok(()) => {}
            Err(cause) => process::print_message(format_args!("cannot gather the profile: {cause}")),
        }
    }
}
