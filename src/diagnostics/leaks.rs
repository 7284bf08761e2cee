//! The leak check of `--check`: reports the requests and objects that are live in `MPI_Finalize`.

use super::calls::{Arguments, Kind};
use super::findings::{Findings, create_record_at};
use super::tracker::MessageTracker;
use crate::abi::*;
use crate::comm::COMMS;
use crate::progress::request::{self, RequestPhase};
use crate::report::{CallSite, Finding, Severity, format_count};
use crate::{datatype, io, op, rma};
use indexmap::IndexMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A type of object that programs create and free.
struct ObjectType {
    name: &'static str,
    /// The names of the parameters that return a new handle.
    outputs: &'static [&'static str],
    /// Returns the table index and the bits of the handle that an output parameter points to.
    read_output: unsafe fn(&Arguments, &str) -> Option<(usize, u32)>,
    is_live: fn(u32) -> bool,
}

const fn define<H: Handle>(outputs: &'static [&'static str], is_live: fn(u32) -> bool) -> ObjectType {
    unsafe fn read_output<H: Handle>(arguments: &Arguments, parameter: &str) -> Option<(usize, u32)> {
        // SAFETY: the caller passes a parameter of type `*mut H`.
        unsafe { arguments.read_element::<H>(parameter, 0) }.map(|handle| (handle.index(), handle.bits() as u32))
    }
    ObjectType { name: H::KIND_NAME, outputs, read_output: read_output::<H>, is_live }
}

const OBJECT_TYPES: [ObjectType; 6] = [
    define::<MPI_Request>(&["request"], |bits| request::is_persistent_or_generalized(Handle::from_bits(bits))),
    define::<MPI_Comm>(
        &["newcomm", "comm_cart", "comm_graph", "comm_dist_graph", "newintercomm", "newintracomm"],
        |bits| COMMS.peek(Handle::from_bits(bits), |_| ()).is_some(),
    ),
    define::<MPI_Datatype>(&["newtype"], |bits| {
        datatype::DERIVED_TYPES.peek(Handle::from_bits(bits), |_| ()).is_some()
    }),
    define::<MPI_Op>(&["op"], |bits| op::USER_OPS.peek(Handle::from_bits(bits), |_| ()).is_some()),
    define::<MPI_Win>(&["win"], |bits| rma::WINDOWS.peek(Handle::from_bits(bits), |_| ()).is_some()),
    define::<MPI_File>(&["fh"], |bits| io::FILES.peek(Handle::from_bits(bits), |_| ()).is_some()),
];
const REQUEST_TYPE_INDEX: usize = 0;

/// Whether `parameter` returns a new handle that the program must free. Other functions take the same names as inputs.
fn is_output(kind: Kind, parameter: &str) -> bool {
    match parameter {
        "request" => matches!(kind, Kind::Collective(_) | Kind::Other),
        "op" => kind == Kind::CreateOp,
        "win" | "fh" => matches!(kind, Kind::Collective(_)),
        _ => kind != Kind::GetPredefinedType,
    }
}

struct Allocation {
    handle: u32,
    call_site: Rc<CallSite>,
    /// True for a non-persistent request, whose entry is removed when it completes.
    is_tracked: bool,
}

#[derive(Default)]
pub struct LeakTracker {
    /// The latest object in each handle table slot, keyed by index in `OBJECT_TYPES` and slot index.
    allocations: BTreeMap<(usize, usize), Allocation>,
}

impl LeakTracker {
    /// Records the objects that a successful call has created.
    pub fn record_call(&mut self, arguments: &Arguments, findings: &mut Findings) {
        for (type_index, object_type) in OBJECT_TYPES.iter().enumerate() {
            let mut outputs = object_type.outputs.iter().filter(|output| is_output(arguments.info.kind, output));
            // SAFETY: an output parameter points to a handle of this type.
            let output = outputs.find_map(|output| unsafe { (object_type.read_output)(arguments, output) });
            let Some((slot, handle)) = output else { continue };
            let is_tracked = type_index == REQUEST_TYPE_INDEX && request::track_request(Handle::from_bits(handle));
            if is_tracked || (object_type.is_live)(handle) {
                let call_site = findings.call_sites.capture();
                self.allocations.insert((type_index, slot), Allocation { handle, call_site, is_tracked });
            }
        }
    }

    pub fn remove_request(&mut self, request: MPI_Request) {
        let key = (REQUEST_TYPE_INDEX, request.index());
        if self.allocations.get(&key).is_some_and(|allocation| allocation.handle == request.bits() as u32) {
            self.allocations.remove(&key);
        }
    }

    pub fn report(self, tracker: &MessageTracker, findings: &mut Findings) {
        let mut leak_counts: IndexMap<(&str, Rc<CallSite>), usize> = IndexMap::new();
        for ((type_index, _), Allocation { handle, call_site, is_tracked }) in self.allocations {
            let (object_type, request) = (&OBJECT_TYPES[type_index], MPI_Request::from_bits(handle));
            if !is_tracked && !(object_type.is_live)(handle) {
                continue;
            }
            if type_index == REQUEST_TYPE_INDEX
                && matches!(request::get_phase(request), Ok(RequestPhase::Pending | RequestPhase::Complete))
            {
                let description = tracker.get_record(request).map_or("creates a request", |it| &it.description).into();
                let finalize = findings.create_record("is called without a wait or a successful test".into());
                findings.report_error(
                    "a request was never completed",
                    [create_record_at(&call_site, description), finalize],
                );
            } else {
                *leak_counts.entry((object_type.name, call_site)).or_default() += 1;
            }
        }
        for ((name, call_site), count) in leak_counts {
            let description = format!("creates {}, not freed before MPI_Finalize", format_count(count, name));
            let records = vec![create_record_at(&call_site, description)];
            findings.report(Finding { severity: Severity::Note, title: format!("{name}s were never freed"), records });
        }
    }
}
