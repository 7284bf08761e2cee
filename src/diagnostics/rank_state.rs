//! Describes a rank's calls, pending requests and unexpected messages, for deadlock and status reports.

use super::naming;
use super::observer::with_observer;
use crate::bootstrap::job;
use crate::coll::Team;
use crate::comm::{COMMS, Comm};
use crate::object::Group;
use crate::p2p::introspect::{self, WaitReason as RequestWait};
use crate::p2p::{ANY, Context, Destination, Envelope};
use crate::progress::{RequestOwner, WaitTarget, request};
use crate::report::{BlockedCall, CallSite, CallState, CollectiveInfo, MessageInfo, Process, RankState, WaitReason};
use crate::runtime::Peer;
use crate::runtime::hash::{FxHashMap, FxHashSet};
use indexmap::IndexMap;
use std::rc::Rc;

// Limits on the size of one report.
const MAX_CALLS: usize = 64;
const MAX_WAIT_REASONS: usize = 4;
const MAX_UNEXPECTED_MESSAGES: usize = 16;
const MAX_SEQUENCES: usize = 256;

/// A call that waits or polls for `target`.
#[derive(Clone)]
pub struct ActiveCall {
    pub state: CallState,
    pub call_site: CallSite,
    pub target: WaitTarget,
}

/// Returns one entry for each of `calls` that waits and for each call site that polls, then the other pending requests.
fn describe_calls<'a>(comms: &CommsByContext, calls: impl Iterator<Item = &'a ActiveCall>) -> Vec<BlockedCall> {
    let mut entries: IndexMap<(CallSite, Option<usize>), BlockedCall> = IndexMap::new();
    let mut add_reason = |key: (CallSite, Option<usize>), state, get_reason: &dyn Fn() -> Option<WaitReason>| {
        let create_entry = |(call_site, _): &(CallSite, _)| BlockedCall {
            state,
            call_site: call_site.clone(),
            reasons: (Vec::new(), 0),
        };
        match &mut entries.entry(key).or_insert_with_key(create_entry).reasons {
            (reasons, omitted_count) if reasons.len() == MAX_WAIT_REASONS => *omitted_count += 1,
            (reasons, _) => reasons.extend(get_reason()),
        }
    };
    let (mut described_requests, mut described_probes) = (FxHashSet::default(), FxHashSet::default());
    let mut take_wait_reason = |request| {
        let active = request::get_active_request(request).filter(|&active| described_requests.insert(active))?;
        Some((active, introspect::get_wait_reason(active)?))
    };
    for (index, ActiveCall { state, call_site, target }) in calls.enumerate() {
        let is_waiting = *state == CallState::Waiting;
        let key = (call_site.clone(), is_waiting.then_some(index));
        match *target {
            WaitTarget::Requests(ref requests) => {
                for (_, wait) in requests.iter().filter_map(|&request| take_wait_reason(request)) {
                    add_reason(key.clone(), *state, &|| Some(comms.describe_request(wait)));
                }
            }
            WaitTarget::Message { context, source, tag } => {
                let pattern = Envelope { context: Context(context), source, tag };
                if described_probes.insert(pattern) || is_waiting {
                    add_reason(key, *state, &|| comms.describe_message(pattern, None, 0).map(WaitReason::Receive));
                }
            }
            WaitTarget::Collective { context, number, ref members } => {
                add_reason(key, *state, &|| Some(comms.describe_collective(Context(context), number, members)));
            }
            WaitTarget::Unspecified => add_reason(key, *state, &|| None),
        }
    }
    let pending = request::list_pending_requests().into_iter().filter_map(take_wait_reason);
    for (request, wait) in pending.filter(|&(_, wait)| comms.is_program_request(wait)) {
        let record = with_observer(|observer| observer.tracker.get_record(request).cloned()).flatten();
        let key = (record.map(|record| record.call_site).unwrap_or_default(), None);
        add_reason(key, CallState::Pending, &|| Some(comms.describe_request(wait)));
    }
    entries.into_values().take(MAX_CALLS).collect()
}

pub fn describe_rank<'a>(calls: impl Iterator<Item = &'a ActiveCall>) -> RankState {
    let comms = CommsByContext::new();
    let blocked_calls = describe_calls(&comms, calls);
    let mut unexpected = introspect::list_unexpected_messages();
    unexpected.retain(|(envelope, _)| comms.0.contains_key(&envelope.context));
    // Report the messages whose envelopes differ least from a posted receive.
    let count_differences = |envelope: &Envelope, reason: &WaitReason| {
        let WaitReason::Receive(posted) = reason else { return u8::MAX };
        u8::from(posted.context != envelope.context.0)
            + u8::from(posted.peer.is_some_and(|(_, rank)| rank as i32 != envelope.source))
            + u8::from(posted.tag.is_some_and(|tag| tag != envelope.tag))
    };
    let reasons = blocked_calls.iter().flat_map(|call| &call.reasons.0);
    unexpected.sort_by_key(|(envelope, _)| reasons.clone().map(|reason| count_differences(envelope, reason)).min());
    let omitted_count = unexpected.split_off(unexpected.len().min(MAX_UNEXPECTED_MESSAGES)).len();
    let messages = unexpected.into_iter().filter_map(|(envelope, len)| comms.describe_message(envelope, None, len));
    let live_comms = COMMS.list_live();
    let teams = live_comms.iter().flat_map(|(_, comm)| iter_teams(comm));
    let call_counts = teams.map(|team| (team.get_context().0, team.get_call_count()));
    RankState {
        pid: std::process::id(),
        job_size: job::current().map_or(1, |job| job.size),
        unexpected: (messages.collect(), omitted_count),
        collectives_started: call_counts.filter(|&(_, count)| count > 0).take(MAX_SEQUENCES).collect(),
        blocked_calls,
    }
}

/// Returns the teams of `comm`, including the one that `--check` uses.
fn iter_teams(comm: &Comm) -> impl Iterator<Item = Rc<Team>> {
    let check_team = with_observer(|observer| observer.coll_checker.as_ref()?.teams.get(&comm.context).cloned());
    comm.iter_teams().cloned().chain(check_team.flatten())
}

struct CommsByContext(FxHashMap<Context, Rc<Comm>>);

impl CommsByContext {
    fn new() -> Self {
        Self(COMMS.list_live().into_iter().map(|(_, comm)| (comm.context, comm)).collect())
    }

    /// `destination` is `None` for an incoming message. Returns `None` if no communicator has the envelope's context.
    fn describe_message(&self, envelope: Envelope, destination: Option<Peer>, len: usize) -> Option<MessageInfo> {
        let comm = self.0.get(&envelope.context)?;
        let rank = match destination {
            Some(peer) => comm.remote_group.rank_of(peer),
            None => usize::try_from(envelope.source).ok(),
        };
        Some(MessageInfo {
            context: envelope.context.0,
            comm: naming::format_comm(comm),
            peer: rank.and_then(|rank| Some((naming::get_process(*comm.remote_group.peers().get(rank)?), rank as u32))),
            tag: (envelope.tag != ANY).then_some(envelope.tag),
            len,
        })
    }

    /// Whether a request is one of the program's messages or collectives, as opposed to one of the library's own.
    fn is_program_request(&self, wait: RequestWait) -> bool {
        match wait {
            RequestWait::Receive(envelope, _) | RequestWait::Send(Destination { envelope, .. }, _) => {
                self.0.contains_key(&envelope.context)
            }
            RequestWait::Generalized => true,
            RequestWait::Other(owner) => matches!(owner, RequestOwner::Comm(_)),
        }
    }

    fn describe_request(&self, wait: RequestWait) -> WaitReason {
        let description = match wait {
            RequestWait::Receive(pattern, len) if let Some(message) = self.describe_message(pattern, None, len) => {
                return WaitReason::Receive(message);
            }
            RequestWait::Send(to, len)
                if let Some(message) = self.describe_message(to.envelope, Some(to.peer), len) =>
            {
                let is_forced = with_observer(|observer| observer.tracker.is_forced(to)) == Some(true);
                return WaitReason::Send { message, is_forced };
            }
            RequestWait::Receive(..) | RequestWait::Send(..) => "a message on a freed communicator",
            RequestWait::Generalized => "MPI_Grequest_complete on a generalized request",
            RequestWait::Other(RequestOwner::Comm(handle)) if let Ok(comm) = COMMS.get(handle) => {
                let team = comm.nonblocking_team();
                return match team.get_oldest_active_call() {
                    Some(number) => self.describe_collective(team.get_context(), number, team.group()),
                    None => WaitReason::Other(format!("a request on {}", naming::format_comm(&comm))),
                };
            }
            RequestWait::Other(RequestOwner::Win(_)) => "a one-sided request",
            RequestWait::Other(RequestOwner::File(_)) => "a file request",
            RequestWait::Other(_) => "a request",
        };
        WaitReason::Other(description.into())
    }

    fn describe_collective(&self, sequence: Context, number: u64, group: &Group) -> WaitReason {
        let members: Vec<Process> = group.peers().iter().map(|&peer| naming::get_process(peer)).collect();
        let ranges = members.chunk_by(|a, b| a.job == b.job && a.rank + 1 == b.rank);
        let comm = self.0.values().find(|comm| iter_teams(comm).any(|team| team.get_context() == sequence));
        WaitReason::Collective(CollectiveInfo {
            sequence: sequence.0,
            number,
            comm: comm.map(|comm| naming::format_comm(comm)),
            members: ranges.map(|range| (range[0], range.len() as u32)).collect(),
        })
    }
}
