//! Formats processes, call sites and findings for the user.

use super::protocol::{CallRecord, CallSite, Crash, Finding, Process, Severity};
use super::symbolizer::Symbolizer;
use crate::os::signal::format_signal;

/// Supplies the job names and source locations in a report.
pub trait NameResolver {
    /// Returns the text after a rank number, which is empty for the main job.
    fn format_job_suffix(&self, job: u64) -> String;
    /// Returns the source location of `call_site`.
    fn format_location(&self, call_site: &CallSite) -> Option<String>;

    fn format_process(&self, process: Process) -> String {
        self.format_processes(&[process])
    }

    /// `group` must be sorted.
    fn format_processes(&self, group: &[Process]) -> String {
        let format_job = |members: &[Process]| {
            let ranks: Vec<u32> = members.iter().map(|process| process.rank).collect();
            let plural = if ranks.len() > 1 { "s" } else { "" };
            format!("rank{plural} {}{}", format_ranks(&ranks), self.format_job_suffix(members[0].job))
        };
        group.chunk_by(|a, b| a.job == b.job).map(format_job).collect::<Vec<_>>().join(" and ")
    }

    fn format_call(&self, call_site: &CallSite) -> String {
        self.format_location(call_site)
            .map_or_else(|| call_site.call.clone(), |location| format!("{} at {location}", call_site.call))
    }
}

impl Finding {
    pub fn format(&self, resolver: &dyn NameResolver) -> String {
        let severity = if self.severity == Severity::Note { "note" } else { "error" };
        let lines = self.records.iter().map(|CallRecord { process, call_site, description }| {
            format!("\n  {}: {} {description}", resolver.format_process(*process), resolver.format_call(call_site))
        });
        format!("check: {severity}: {}{}", self.title, String::from_iter(lines))
    }
}

impl Crash {
    /// Returns the text that follows the name of the rank.
    pub fn format(&self, symbolizer: &Symbolizer) -> String {
        let (call, lines) = symbolizer.format_backtrace(&self.frames, &self.call);
        let address = self.address.map(|address| format!(" at address {address:#x}")).unwrap_or_default();
        let context = call.map_or_else(|| "outside MPI".into(), |call| format!("in {call}"));
        let lines = String::from_iter(lines.iter().map(|line| format!("\n  {line}")));
        format!("crashed {context}: {}{address}{lines}", format_signal(self.signal))
    }
}

/// Formats ascending `ranks` as ranges, such as "0-3,7".
pub fn format_ranks(ranks: &[u32]) -> String {
    let ranges = ranks.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}

/// Returns, for example, "1 byte" or "2 bytes".
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
