//! Reports the findings of `--check`, once for each combination of call sites.

use super::naming::{self, LocalResolver};
use super::stack::CallSiteCache;
use crate::bootstrap::job;
use crate::report::{self, CallRecord, CallSite, Finding, RankReport, Severity};
use crate::runtime::hash::FxHashSet;
use crate::runtime::process;

#[derive(Default)]
pub struct Findings {
    pub call_sites: CallSiteCache,
    reported: FxHashSet<(String, Vec<CallSite>)>,
}

impl Findings {
    /// Creates a record of the current call.
    pub fn create_record(&mut self, description: String) -> CallRecord {
        create_record_at(&self.call_sites.capture(), description)
    }

    pub fn report_error(&mut self, title: &str, records: impl IntoIterator<Item = CallRecord>) {
        self.report(Finding { severity: Severity::Error, title: title.into(), records: Vec::from_iter(records) });
    }

    pub fn report(&mut self, finding: Finding) {
        if self.reported.insert(finding.get_key())
            && !send_report(&RankReport::Finding { job: naming::get_local_process().job, finding: finding.clone() })
        {
            process::print_message(format_args!("{}", finding.format(&LocalResolver::default())));
        }
    }
}

pub fn create_record_at(call_site: &CallSite, description: String) -> CallRecord {
    CallRecord { process: naming::get_local_process(), call_site: call_site.clone(), description }
}

/// Sends `report` to Ferry's launcher. Returns false under another launcher, or if the send fails.
pub fn send_report(report: &RankReport) -> bool {
    job::current()
        .and_then(|job| job.with_native_launcher(|client| client.send_report(&report::encode_line(report)).ok())?)
        .is_some()
}

pub fn has_native_launcher() -> bool {
    job::current().is_some_and(|job| job.with_native_launcher(|_| ()).is_some())
}
