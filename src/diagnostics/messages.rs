//! The hooks that the point-to-point functions call while [`is_tracking`] is true.

pub use super::observer::is_tracking;
pub use super::tracker::{TrackedOperation, report_cancelled_send};

use super::observer::with_observer;
use super::{findings, naming, tracker};
use crate::abi::{MPI_Datatype, MPI_Request};
use crate::bootstrap::job;
use crate::comm::Comm;
use crate::datatype::{self, SendBuffer};
use crate::p2p::{Destination, Envelope, Mode};
use crate::progress::request;
use crate::runtime::settings;
use crate::runtime::settings::OnDeadlock;
use std::rc::Rc;

impl TrackedOperation {
    /// `rank` and `tag` are the program's arguments, already validated.
    #[cold]
    pub fn new(
        comm: &Comm, buffer: &SendBuffer, (count, handle): (i64, MPI_Datatype), (rank, tag): (i32, i32), is_send: bool,
    ) -> Rc<Self> {
        let record = settings().check.then(|| {
            let (data, envelope) = (naming::format_data(count, handle), naming::format_envelope(comm, rank, tag));
            let [verb, direction] = if is_send { ["sends", "to"] } else { ["receives", "from"] };
            let description = format!("{verb} {data} {direction} {envelope}");
            with_observer(|observer| observer.outputs.findings.create_record(description))
        });
        let signature = record.as_ref().and_then(|_| Some(datatype::get(handle).ok()?.signature().clone()));
        // `MPI_Isendrecv` (it has `recvtag`) may send from a temporary buffer that is freed before completion.
        let is_nonblocking = with_observer(|observer| observer.get_current_arguments())
            .flatten()
            .is_some_and(|call| call.get("request").is_some() && call.get("recvtag").is_none());
        Rc::new(Self { buffer: buffer.clone(), record: record.flatten(), signature, is_nonblocking })
    }

    /// Called before each start of a send. Returns the mode that replaces the standard mode.
    #[cold]
    pub fn before_send(&self, to: Destination, is_synchronous: bool) -> Mode {
        with_observer(|observer| observer.outputs.trace.as_mut().map(|trace| trace.record_send(to)));
        let clock = with_observer(|observer| {
            observer.process_events();
            observer.tracker.races.get_clock()
        });
        tracker::send_signature(self, to, clock.flatten(), is_synchronous);
        if is_buffering_disabled() { Mode::Synchronous } else { Mode::Standard }
    }

    #[cold]
    pub fn after_send(self: &Rc<Self>, request: MPI_Request, to: Destination, is_standard: bool) {
        if self.record.is_some() && request::track_request(request) {
            let forced_to = (is_standard && is_buffering_disabled()).then_some(to);
            with_observer(|observer| {
                observer.process_events();
                observer.tracker.add_send(request, self, forced_to, !is_standard);
            });
        }
    }

    #[cold]
    pub fn after_post(self: &Rc<Self>, request: MPI_Request, pattern: Envelope) {
        with_observer(|observer| {
            observer.process_events();
            request::track_request(request);
            observer.tracker.add_receive(request, self, pattern, &mut observer.outputs);
        });
    }
}

/// Records the result of a probe with `pattern` on `comm`, before [`after_mprobe`].
#[cold]
pub fn after_probe(comm: &Comm, pattern: Envelope, found: Option<Envelope>) {
    if settings().check {
        let verb = if found.is_some() { "probes for a message" } else { "finds no message" };
        let description = format!("{verb} from {}", naming::format_envelope(comm, pattern.source, pattern.tag));
        with_observer(|observer| {
            observer.process_events();
            let record = observer.outputs.findings.create_record(description);
            observer.tracker.add_probe(pattern, found, record, &mut observer.outputs);
        });
    }
}

/// Records that a matched probe has dequeued a message with `envelope`.
#[cold]
pub fn after_mprobe(envelope: Envelope) {
    with_observer(|observer| {
        observer.process_events();
        observer.tracker.skip_message(envelope, &mut observer.outputs);
    });
}

/// Whether `--check` turns standard sends into synchronous ones. It does only if a resulting deadlock can be reported.
fn is_buffering_disabled() -> bool {
    let settings = settings();
    settings.check
        && settings.check_buffering
        && settings.deadlock != OnDeadlock::Off
        && (findings::has_native_launcher() || job::current().is_some_and(|job| !job.has_launcher()))
}
