//! `--profile`: merges the profiles of the ranks, and formats the tables and the findings.

use super::naming::LocalResolver;
use crate::progress::is_oversubscribed;
use crate::report::{CallSite, NameResolver, format_count};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const MAX_REPORTED_CALLS: usize = 20;
pub const MAX_REPORTED_PAIRS: usize = 5;
const MAX_REPORTED_SITES: usize = 10;
/// Several call sites may have one source line, so more are resolved than reported.
const MAX_RESOLVED_SITES: usize = 200;
const MAX_FINDINGS: usize = 3;
/// A call site or a finding must account for this fraction of all ranks' time.
const MIN_SITE_FRACTION: f64 = 0.001;
const MIN_FINDING_FRACTION: f64 = 0.005;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counters {
    pub count: u64,
    pub bytes: u64,
}

impl Counters {
    #[inline]
    pub fn add(&mut self, count: u64, bytes: u64) {
        (self.count, self.bytes) = (self.count + count, self.bytes.saturating_add(bytes));
    }
}

/// Estimates from the samples of a call site. Times are in seconds.
#[derive(Default, Serialize, Deserialize)]
pub struct SiteProfile {
    pub seconds: f64,
    pub call_count: f64,
    pub bytes: f64,
    /// Whether waiting cannot be told from transfer.
    pub is_opaque: bool,
    /// The part of `seconds` that was spent waiting for each rank, or for an unknown one.
    pub waiting: BTreeMap<Option<u32>, f64>,
}

/// The summary that each rank sends to rank 0. Times are in seconds.
#[derive(Default, Serialize, Deserialize)]
pub struct RankProfile {
    pub elapsed: f64,
    pub calls: Vec<(String, f64, Counters)>,
    pub sites: Vec<(CallSite, SiteProfile)>,
    pub top_destinations: Vec<(u32, Counters)>,
}

#[derive(Default)]
pub struct JobProfile {
    /// Each keeps only the call site at which it waited longest.
    ranks: Vec<RankProfile>,
    sites: IndexMap<CallSite, SiteProfile>,
}

impl SiteProfile {
    fn add(&mut self, other: &Self) {
        self.seconds += other.seconds;
        self.call_count += other.call_count;
        self.bytes += other.bytes;
        self.is_opaque |= other.is_opaque;
        other.waiting.iter().for_each(|(&rank, seconds)| *self.waiting.entry(rank).or_default() += seconds);
    }

    fn get_waiting(&self) -> f64 {
        self.waiting.values().fold(0.0, |total, seconds| total + seconds)
    }

    fn get_transfer(&self) -> f64 {
        (self.seconds - self.get_waiting()).max(0.0)
    }

    /// Returns the rank that caused the most waiting, and its fraction of the waiting.
    fn find_late_rank(&self) -> Option<(u32, f64)> {
        let known = self.waiting.iter().filter_map(|(&rank, &seconds)| Some((rank?, seconds / self.get_waiting())));
        known.filter(|(_, fraction)| *fraction >= 0.005).max_by(|(_, a), (_, b)| a.total_cmp(b))
    }
}

impl RankProfile {
    fn get_mpi_seconds(&self) -> f64 {
        self.calls.iter().map(|(_, seconds, _)| seconds).sum()
    }

    fn get_outside_seconds(&self) -> f64 {
        (self.elapsed - self.get_mpi_seconds()).max(0.0)
    }
}

impl JobProfile {
    pub fn add_rank(&mut self, mut rank: RankProfile) {
        rank.sites.iter().for_each(|(call_site, site)| self.sites.entry(call_site.clone()).or_default().add(site));
        let longest_wait = rank.sites.drain(..).max_by(|(_, a), (_, b)| a.get_waiting().total_cmp(&b.get_waiting()));
        rank.sites = Vec::from_iter(longest_wait);
        self.ranks.push(rank);
    }

    pub fn format(mut self) -> String {
        let (resolver, mut sites) = (LocalResolver::default(), IndexMap::<String, SiteProfile>::new());
        self.sites.sort_by(|_, a, _, b| b.seconds.total_cmp(&a.seconds));
        for (call_site, site) in self.sites.iter().take(MAX_RESOLVED_SITES) {
            sites.entry(resolver.format_call(call_site)).or_default().add(site);
        }
        sites.sort_by(|_, a, _, b| b.seconds.total_cmp(&a.seconds));
        format_summary(&self.ranks) + &self.format_sites(&sites) + &self.format_findings(&sites, &resolver)
    }

    /// Returns `seconds`, a total over the ranks, as a fraction of their run time.
    fn get_fraction(&self, seconds: f64) -> f64 {
        seconds / self.ranks.iter().map(|rank| rank.elapsed).sum::<f64>()
    }

    fn format_sites(&self, sites: &IndexMap<String, SiteProfile>) -> String {
        let format_row = |[percent, waiting, transfer, late_rank, name]: [&str; 5]| {
            format!("\n  {percent:>6}{waiting:>11}{transfer:>11}{late_rank:>12}  {name}")
        };
        let format_site = |(name, site): (&String, &SiteProfile)| {
            let [waiting, transfer] = [site.get_waiting(), site.get_transfer()].map(|seconds| match seconds {
                _ if site.is_opaque => "?".into(),
                0.0 => "-".into(),
                _ => format_duration(seconds / self.ranks.len() as f64),
            });
            let late_rank = site.find_late_rank().map(|(rank, fraction)| format!("{rank} ({:.0}%)", 100.0 * fraction));
            let percent = format!("{:.1}%", 100.0 * self.get_fraction(site.seconds));
            format_row([&percent, &waiting, &transfer, late_rank.as_deref().unwrap_or("-"), name])
        };
        let significant = sites.iter().filter(|(_, site)| self.get_fraction(site.seconds) >= MIN_SITE_FRACTION);
        match String::from_iter(significant.take(MAX_REPORTED_SITES).map(format_site)) {
            rows if rows.is_empty() => rows,
            rows => format_row(["%time", "waiting", "transfer", "late rank", "call site"]) + &rows,
        }
    }

    fn format_findings(&self, sites: &IndexMap<String, SiteProfile>, resolver: &LocalResolver) -> String {
        let costs = sites.iter().flat_map(|(name, site)| {
            [(site.get_waiting(), true), (site.get_transfer(), false)]
                .map(|(seconds, is_waiting)| (self.get_fraction(seconds), is_waiting, name, site))
        });
        let mut costs = Vec::from_iter(costs.filter(|&(fraction, ..)| fraction >= MIN_FINDING_FRACTION));
        costs.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));
        let (mut text, mut explained_ranks) = (String::new(), BTreeSet::new());
        if is_oversubscribed() {
            text += "\n  the ranks share CPUs, so these times include waiting for a CPU";
        }
        text += "\n  findings:";
        for (index, &(fraction, is_waiting, name, site)) in costs.iter().take(MAX_FINDINGS).enumerate() {
            let cause = match is_waiting {
                true => self.explain_waiting(name, site, &mut explained_ranks, resolver),
                false => explain_transfer(name, site),
            };
            let _ = write!(text, "\n  {}. {:.1}% of the run is {cause}.", index + 1, 100.0 * fraction);
        }
        if costs.is_empty() {
            let _ = write!(text, " none. No call site takes {}% of the run.", 100.0 * MIN_FINDING_FRACTION);
        }
        text
    }

    /// The cause of a rank's delay is given once, because it is known for the whole run and not for each call site.
    fn explain_waiting(
        &self, name: &str, site: &SiteProfile, explained_ranks: &mut BTreeSet<u32>, resolver: &LocalResolver,
    ) -> String {
        let rank_count = self.ranks.len() as f64;
        // Below this fraction, the ranks take turns to be late.
        let min_fraction = (3.0 / rank_count).clamp(0.25, 0.7);
        let Some((rank, _)) = site.find_late_rank().filter(|&(_, fraction)| fraction >= min_fraction) else {
            return match site.waiting.get(&None) {
                Some(&seconds) if seconds > site.get_waiting() / 2.0 => {
                    format!("waiting for messages that have not been sent, in {name}")
                }
                _ => format!("waiting in {name}. The late rank varies"),
            };
        };
        let (late, other_count) = (&self.ranks[rank as usize], (rank_count - 1.0).max(1.0));
        let outside = late.get_outside_seconds();
        let others_outside =
            (self.ranks.iter().map(RankProfile::get_outside_seconds).sum::<f64>() - outside) / other_count;
        // A cause must explain a good part of the delay of each other rank.
        let min_seconds = site.waiting[&Some(rank)] / other_count / 3.0;
        let cause = match late.sites.first().filter(|(_, site)| site.get_waiting() >= min_seconds) {
            _ if !explained_ranks.insert(rank) => String::new(),
            _ if outside - others_outside >= min_seconds => format!(
                ". Rank {rank} is outside MPI for {}, against {} for the others",
                format_duration(outside),
                format_duration(others_outside)
            ),
            Some((call_site, _)) => format!(". Rank {rank} itself waits most in {}", resolver.format_call(call_site)),
            None => String::new(),
        };
        format!("waiting for rank {rank} in {name}{cause}")
    }
}

fn explain_transfer(name: &str, site: &SiteProfile) -> String {
    let activity = if site.is_opaque { "spent" } else { "transfer" };
    let (seconds, bytes) = (site.get_transfer() / site.call_count, (site.bytes / site.call_count).round() as u64);
    let size = if bytes > 0 { format!(" for {}", format_bytes(bytes)) } else { String::new() };
    format!("{activity} in {name}: {} a call{size}", format_duration(seconds))
}

/// A time in seconds, aggregated over the ranks.
#[derive(Default)]
struct TimeStats {
    total: f64,
    /// The largest time, and the rank that has it.
    max: (f64, usize),
}

impl TimeStats {
    fn add(&mut self, rank: usize, seconds: f64) {
        self.total += seconds;
        if seconds > self.max.0 {
            self.max = (seconds, rank);
        }
    }
}

fn format_summary(profiles: &[RankProfile]) -> String {
    let ranks = profiles.len() as f64;
    let mut calls: BTreeMap<&str, (TimeStats, Counters)> = BTreeMap::new();
    let (mut elapsed, mut inside, mut outside) = (TimeStats::default(), TimeStats::default(), TimeStats::default());
    let mut pairs = Vec::new();
    for (rank, profile) in profiles.iter().enumerate() {
        for (name, seconds, counters) in &profile.calls {
            let (stats, sum) = calls.entry(name).or_default();
            stats.add(rank, *seconds);
            sum.add(counters.count, counters.bytes);
        }
        elapsed.add(rank, profile.elapsed);
        inside.add(rank, profile.get_mpi_seconds());
        outside.add(rank, profile.get_outside_seconds());
        pairs.extend(profile.top_destinations.iter().map(|&(to, counters)| (rank, to, counters)));
    }
    let mut calls = Vec::from_iter(calls);
    calls.sort_by(|(_, (a, _)), (_, (b, _))| b.total.total_cmp(&a.total));
    pairs.sort_by_key(|(_, _, counters)| Reverse((counters.bytes, counters.count)));

    let percent = |stats: &TimeStats| 100.0 * stats.total / elapsed.total;
    let (size, wall_time) = (format_count(profiles.len(), "rank"), format_duration(elapsed.max.0));
    let mut text = format!("profile of {size} over {wall_time}, {:.1}% of it in MPI\n", percent(&inside));
    let mut write_row = |[call, count, percent, mean, max, rank, bytes]: [&str; 7]| {
        let _ = writeln!(text, "  {call:<26}{count:>11}{percent:>8}{mean:>11}{max:>11}{rank:>6}{bytes:>11}");
    };
    write_row(["call", "count", "%time", "mean/rank", "max", "rank", "bytes"]);
    for (name, (stats, counters)) in calls.iter().take(MAX_REPORTED_CALLS) {
        let bytes = if counters.bytes == 0 { "-".into() } else { format_bytes(counters.bytes) };
        let (percent, mean) = (format!("{:.1}%", percent(stats)), format_duration(stats.total / ranks));
        let (max, max_rank) = (format_duration(stats.max.0), stats.max.1.to_string());
        write_row([name, &counters.count.to_string(), &percent, &mean, &max, &max_rank, &bytes]);
    }
    if calls.len() > MAX_REPORTED_CALLS {
        let _ = writeln!(text, "  and {} more functions", calls.len() - MAX_REPORTED_CALLS);
    }
    let (mean, (max, rank)) = (outside.total / ranks, outside.max);
    let imbalance = if mean > 0.0 { 100.0 * (max / mean - 1.0) } else { 0.0 };
    let _ = write!(
        text,
        "  imbalance: rank {rank} spent {} outside MPI, {imbalance:.0}% above the mean of {}",
        format_duration(max),
        format_duration(mean)
    );
    for (from, to, Counters { count, bytes }) in pairs.into_iter().take(MAX_REPORTED_PAIRS) {
        let messages = format_count(count as usize, "message");
        let _ = write!(text, "\n  top pair: rank {from} -> rank {to}, {} in {messages}", format_bytes(bytes));
    }
    text
}

fn format_duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        0.001.. => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{:.2} us", seconds * 1e6),
    }
}

fn format_bytes(bytes: u64) -> String {
    match bytes.max(1).ilog10() / 3 {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}B", bytes as f64 / 1000f64.powi(power as i32), &" kMGTPE"[power as usize..][..1]),
    }
}
