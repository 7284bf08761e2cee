//! Formats processes, communicators and datatypes for reports.

use crate::abi::MPI_Datatype;
use crate::comm::Comm;
use crate::datatype::{self, Datatype, Signature};
use crate::p2p;
use crate::report::{CallSite, NameResolver, Process, Symbolizer};
use crate::runtime::Peer;

pub fn get_process(peer: Peer) -> Process {
    let id = p2p::with_transport(|transport| transport.get_process_id(peer));
    Process { job: id.job, rank: id.rank as u32 }
}

pub fn get_local_process() -> Process {
    get_process(p2p::with_transport(|transport| transport.get_local_peer()))
}

/// An unnamed communicator is identified by its context, which is the same on all ranks.
pub fn format_comm(comm: &Comm) -> String {
    match comm.name.is_empty() {
        true => format!("communicator #{:04x}", comm.context.0 as u16),
        false => comm.name.to_string(),
    }
}

/// Returns, for example, "rank 2 with any tag on MPI_COMM_WORLD". A negative `rank` or `tag` is a wildcard.
pub fn format_envelope(comm: &Comm, rank: i32, tag: i32) -> String {
    let peer = comm.remote_group.peers().get(rank as usize).map(|&peer| get_process(peer).rank);
    let peer = peer.map_or_else(|| "any rank".into(), |rank| format!("rank {rank}"));
    let tag = if tag < 0 { "any tag".into() } else { format!("tag {tag}") };
    format!("{peer} with {tag} on {}", format_comm(comm))
}

/// Returns, for example, "4 x MPI_INT" or "1 x particle (MPI_INT, 3 MPI_DOUBLE)".
pub fn format_data(count: i64, handle: MPI_Datatype) -> String {
    let Ok(datatype) = datatype::get(handle) else { return format!("{count} x {handle:?}") };
    match (datatype.name.is_empty(), datatype.signature()) {
        (false, Signature::Uniform(named)) if named.handle == handle => format!("{count} x {}", named.name),
        (false, _) => format!("{count} x {} ({})", datatype.name, format_signature(&datatype)),
        (true, _) => format!("{count} x ({})", format_signature(&datatype)),
    }
}

fn format_signature(datatype: &Datatype) -> String {
    const MAX_LISTED_TYPES: usize = 6;
    let (signature, mut entries) = (datatype.signature(), Vec::new());
    let bytes = if let Signature::Uniform(named) = signature
        && named.get_pair_members().is_none()
    {
        datatype.size()
    } else {
        datatype.size().min(signature.count_bytes(1024))
    };
    signature.for_each_basic_type(bytes, &mut |named, count| match count {
        _ if entries.len() > MAX_LISTED_TYPES => {}
        1 => entries.push(named.name.into()),
        _ => entries.push(format!("{count} {}", named.name)),
    });
    if entries.len() > MAX_LISTED_TYPES || bytes < datatype.size() {
        entries.truncate(MAX_LISTED_TYPES);
        entries.push("...".into());
    }
    entries.join(", ")
}

/// Formats the reports that a rank prints itself.
#[derive(Default)]
pub struct LocalResolver(Symbolizer);

impl NameResolver for LocalResolver {
    fn format_job_suffix(&self, job: u64) -> String {
        if job == get_local_process().job { String::new() } else { " of another job".into() }
    }

    fn format_location(&self, call_site: &CallSite) -> Option<String> {
        self.0.format_location(&call_site.frames)
    }
}
