//! Builds the wait-for graph of the blocked ranks, and reports their states, a cycle and the likely causes.

use super::format::{NameResolver, format_count};
use super::protocol::{BlockedCall, CallState, CollectiveInfo, MessageInfo, Process, RankState, WaitReason};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

// Limits on the sections of a report.
const MAX_STATES: usize = 24;
const MAX_HINTS: usize = 8;
const MAX_CYCLE_LENGTH: usize = 12;

/// Replaces the name of a function that completes requests, which does not identify the collective.
const NONBLOCKING_CALL: &str = "nonblocking collective";
const BUFFERING_HINT: &str =
    "--check makes standard sends synchronous: a program that completes without --check relies on buffering";

/// Returns the lines of the report on the blocked `ranks`. `exited` lists the ranks that have exited.
pub fn format_report(
    ranks: &IndexMap<Process, RankState>, exited: &[Process], resolver: &dyn NameResolver,
) -> Vec<String> {
    let graph = WaitGraph::new(ranks, exited, resolver);
    let mut lines = truncate_lines(graph.format_states(), MAX_STATES, "other state");
    lines.extend(graph.find_cycle());
    lines.extend(truncate_lines(graph.collect_hints(), MAX_HINTS, "other hint"));
    lines
}

fn truncate_lines(mut lines: Vec<String>, max_lines: usize, noun: &str) -> Vec<String> {
    if lines.len() > max_lines {
        let omitted_count = lines.drain(max_lines..).count();
        lines.push(format!("and {}", format_count(omitted_count, noun)));
    }
    lines
}

/// The state of one collective call across its members.
#[derive(Default)]
struct CollectiveState<'a> {
    /// The ranks that are blocked in it, by function name.
    waiting: IndexMap<&'a str, Vec<Process>>,
    /// The ranks that have not started it.
    missing: Vec<Process>,
    /// `missing`, formatted once for the lines of all waiting ranks.
    missing_names: String,
}

struct WaitGraph<'a> {
    ranks: &'a IndexMap<Process, RankState>,
    exited: FxHashSet<Process>,
    resolver: &'a dyn NameResolver,
    collectives: IndexMap<(u64, u64), (&'a CollectiveInfo, CollectiveState<'a>)>,
}

fn iter_reasons(state: &RankState) -> impl Iterator<Item = (&BlockedCall, &WaitReason)> {
    state.blocked_calls.iter().flat_map(|blocked| blocked.reasons.0.iter().map(move |reason| (blocked, reason)))
}

fn get_peer(message: &MessageInfo) -> Option<Process> {
    message.peer.map(|(peer, _)| peer)
}

fn format_tag(message: &MessageInfo) -> String {
    message.tag.map_or_else(|| "any tag".into(), |tag| format!("tag {tag}"))
}

impl<'a> WaitGraph<'a> {
    fn new(ranks: &'a IndexMap<Process, RankState>, exited: &[Process], resolver: &'a dyn NameResolver) -> Self {
        let mut collectives = IndexMap::new();
        for (&process, state) in ranks {
            for (blocked, reason) in iter_reasons(state) {
                if let WaitReason::Collective(call) = reason {
                    let (_, collective) =
                        collectives.entry((call.sequence, call.number)).or_insert((call, CollectiveState::default()));
                    let name = match blocked.call_site.call.trim_end_matches("_c") {
                        name if blocked.state == CallState::Waiting && !name.starts_with("MPI_Wait") => name,
                        _ => NONBLOCKING_CALL,
                    };
                    collective.waiting.entry(name).or_default().push(process);
                }
            }
        }
        for (call, collective) in collectives.values_mut() {
            let waiting: FxHashSet<Process> = collective.waiting.values().flatten().copied().collect();
            let has_started = |process: &Process| {
                let mut counts = ranks.get(process).into_iter().flat_map(|state| &state.collectives_started);
                waiting.contains(process) || counts.any(|&(id, started)| id == call.sequence && started > call.number)
            };
            let expand_range = |&(first, count): &(Process, u32)| {
                (first.rank..first.rank + count).map(move |rank| Process { rank, ..first })
            };
            collective.missing =
                call.members.iter().flat_map(expand_range).filter(|process| !has_started(process)).collect();
            collective.missing.sort();
            collective.missing_names = resolver.format_processes(&collective.missing);
        }
        Self { ranks, exited: exited.iter().copied().collect(), resolver, collectives }
    }

    fn get_collective(&self, call: &CollectiveInfo) -> &CollectiveState<'a> {
        &self.collectives[&(call.sequence, call.number)].1
    }

    /// Returns one line for each state. Ranks share a line if they wait for the same peer or the same rank offset.
    fn format_states(&self) -> Vec<String> {
        let mut by_state: IndexMap<String, (&BlockedCall, Vec<Process>)> = IndexMap::new();
        for (&process, state) in self.ranks {
            for blocked in &state.blocked_calls {
                let (_, group) = by_state.entry(self.format_state(blocked, None)).or_insert((blocked, Vec::new()));
                group.extend((group.last() != Some(&process)).then_some(process));
            }
        }
        let mut by_pattern: IndexMap<String, Vec<(String, Vec<Process>)>> = IndexMap::new();
        for (state, (blocked, group)) in by_state {
            let pattern =
                if let [process] = group[..] { self.format_state(blocked, Some(process)) } else { state.clone() };
            by_pattern.entry(pattern).or_default().push((state, group));
        }
        let format_line =
            |state: &str, group: &[Process]| format!("{}: {state}", self.resolver.format_processes(group));
        let format_lines = |(pattern, states): (String, Vec<(String, Vec<Process>)>)| match states.len() {
            ..=2 => states.iter().map(|(state, group)| format_line(state, group)).collect(),
            _ => vec![format_line(&pattern, &Vec::from_iter(states.into_iter().flat_map(|(_, group)| group)))],
        };
        by_pattern.into_iter().flat_map(format_lines).collect()
    }

    /// With a `reference` rank, peers are shown as offsets from it.
    fn format_state(&self, blocked: &BlockedCall, reference: Option<Process>) -> String {
        let (reasons, omitted_count) = &blocked.reasons;
        let mut parts: Vec<String> = reasons.iter().map(|reason| self.format_reason(reason, reference)).collect();
        parts.extend((*omitted_count > 0).then(|| format!("for {omitted_count} more")));
        let call = self.resolver.format_call(&blocked.call_site);
        let verb = if blocked.state == CallState::Polling { "polls" } else { "waits" };
        match (blocked.state, parts.join("; ")) {
            (_, parts) if parts.is_empty() => format!("{verb} in {call}"),
            (CallState::Pending, parts) if call.is_empty() => format!("has a pending request {parts}"),
            (CallState::Pending, parts) => format!("{call} has a pending request {parts}"),
            (_, parts) => format!("{call} {verb} {parts}"),
        }
    }

    fn format_reason(&self, reason: &WaitReason, reference: Option<Process>) -> String {
        match reason {
            WaitReason::Receive(message) => {
                let from = self.format_peer(message, reference);
                format!("for a message from {from} with {} on {}", format_tag(message), message.comm)
            }
            WaitReason::Send { message, .. } => {
                let (to, size) = (self.format_peer(message, reference), format_count(message.len, "byte"));
                format!("for {to} to receive {size} with {} on {}", format_tag(message), message.comm)
            }
            WaitReason::Collective(call) => {
                let comm = call.comm.as_ref().map(|comm| format!(" on {comm}")).unwrap_or_default();
                match &self.get_collective(call).missing_names[..] {
                    "" => format!("in a collective{comm}"),
                    missing => format!("for {missing} to enter the collective{comm}"),
                }
            }
            WaitReason::Other(description) => format!("for {description}"),
        }
    }

    fn format_peer(&self, message: &MessageInfo, reference: Option<Process>) -> String {
        match (message.peer, reference) {
            (None, _) => "any rank".into(),
            (Some((peer, _)), Some(origin)) if peer == origin => "itself".into(),
            (Some((peer, _)), Some(origin)) if peer.job == origin.job => {
                let size = self.ranks[&origin].job_size;
                let offset = (peer.rank + size - origin.rank) % size;
                if offset <= size / 2 {
                    format!("(its rank + {offset})")
                } else {
                    format!("(its rank - {})", size - offset)
                }
            }
            (Some((peer, rank)), _) if rank != peer.rank => {
                format!("{} (communicator rank {rank})", self.resolver.format_process(peer))
            }
            (Some((peer, _)), _) => self.resolver.format_process(peer),
        }
    }

    fn get_awaited(&self, process: Process) -> Vec<Process> {
        let reasons = self.ranks.get(&process).into_iter().flat_map(iter_reasons);
        let peers =
            reasons.filter(|(blocked, _)| blocked.state != CallState::Pending).flat_map(|(_, reason)| match reason {
                WaitReason::Receive(message) | WaitReason::Send { message, .. } => Vec::from_iter(get_peer(message)),
                WaitReason::Collective(call) => {
                    self.get_collective(call).missing.iter().take(MAX_CYCLE_LENGTH).copied().collect()
                }
                WaitReason::Other(_) => Vec::new(),
            });
        peers.collect()
    }

    /// Formats the first cycle that a depth-first search finds.
    fn find_cycle(&self) -> Option<String> {
        let mut visited = FxHashSet::default();
        let mut path: IndexMap<Process, std::vec::IntoIter<Process>> = IndexMap::new();
        let mut starts = self.ranks.keys().copied();
        let from = loop {
            let next = match path.last_mut() {
                Some((_, peers)) => peers.next(),
                None => Some(starts.next()?),
            };
            match next {
                None => drop(path.pop()),
                Some(process) if let Some(index) = path.get_index_of(&process) => break index,
                Some(process) if visited.insert(process) => {
                    drop(path.insert(process, self.get_awaited(process).into_iter()))
                }
                Some(_) => {}
            }
        };
        let mut names: Vec<String> =
            path.keys().skip(from).map(|&process| self.resolver.format_process(process)).collect();
        if names.len() > MAX_CYCLE_LENGTH {
            names.splice(3..names.len() - 1, ["...".into()]);
        }
        Some(format!("cycle: {} -> {}", names.join(" -> "), names[0]))
    }

    fn collect_hints(&self) -> Vec<String> {
        let get_key = |message: &MessageInfo| (get_peer(message), message.context, message.tag);
        let mut receivers = FxHashMap::default();
        for (&process, state) in self.ranks {
            receivers.extend(state.unexpected.0.iter().map(|message| (get_key(message), process)));
        }
        let (mut hints, mut unexpected_hints) = (IndexSet::new(), Vec::new());
        for (&process, state) in self.ranks {
            let (name, (messages, omitted_count)) = (self.resolver.format_process(process), &state.unexpected);
            // A message whose sender is blocked already appears in the sender's line.
            let mut is_explained = *omitted_count == 0 && messages.iter().all(|it| self.is_being_sent(it, process));
            for (_, reason) in iter_reasons(state) {
                let WaitReason::Receive(posted) = reason else { continue };
                if let Some(difference) = messages.iter().find_map(|message| self.find_near_match(posted, message)) {
                    hints.insert(format!("near match: {name} waits {difference}"));
                    is_explained = true;
                } else if let Some(&receiver) = receivers.get(&get_key(posted)) {
                    let (from, to) = (self.format_peer(posted, None), self.resolver.format_process(receiver));
                    let tag = format_tag(posted);
                    hints
                        .insert(format!("near match: {name} waits for {tag} from {from}, which sent that tag to {to}"));
                }
            }
            if let Some(first) = messages.first().filter(|_| !is_explained) {
                let count = messages.len() + omitted_count;
                let total = format_count(count, "unexpected message") + if count > 1 { ", one" } else { "" };
                let (from, tag) = (self.format_peer(first, None), format_tag(first));
                unexpected_hints.push(format!("{name} has {total} from {from} with {tag} on {}", first.comm));
            }
        }
        hints.extend(self.collectives.values().filter_map(|(_, collective)| self.find_mismatch(collective)));
        let mut reasons = self.ranks.values().flat_map(iter_reasons).filter(|(it, _)| it.state != CallState::Pending);
        if reasons.any(|(_, reason)| matches!(reason, WaitReason::Send { is_forced: true, .. })) {
            hints.insert(BUFFERING_HINT.into());
        }
        let awaited = self.ranks.keys().flat_map(|&process| self.get_awaited(process));
        let exited = awaited.filter(|peer| self.exited.contains(peer));
        hints.extend(exited.map(|peer| format!("{} has finalized and exited", self.resolver.format_process(peer))));
        hints.into_iter().chain(unexpected_hints).collect()
    }

    fn is_being_sent(&self, unexpected: &MessageInfo, receiver: Process) -> bool {
        let is_match = |sent: &MessageInfo| {
            (get_peer(sent), sent.context, sent.tag) == (Some(receiver), unexpected.context, unexpected.tag)
        };
        let mut sender_reasons =
            get_peer(unexpected).and_then(|sender| self.ranks.get(&sender)).into_iter().flat_map(iter_reasons);
        sender_reasons.any(|(_, reason)| matches!(reason, WaitReason::Send { message, .. } if is_match(message)))
    }

    /// Describes the difference if `unexpected` differs from `posted` in exactly one envelope field.
    fn find_near_match(&self, posted: &MessageInfo, unexpected: &MessageInfo) -> Option<String> {
        let is_same_peer = posted.peer.is_none() || get_peer(posted) == get_peer(unexpected);
        let is_same_tag = posted.tag.is_none() || posted.tag == unexpected.tag;
        let (expected, comm_suffix) = match (posted.context == unexpected.context, is_same_peer, is_same_tag) {
            (true, true, false) => (format!("for {}", format_tag(posted)), String::new()),
            (true, false, true) => (format!("for {}", self.format_peer(posted, None)), String::new()),
            (false, true, true) => (format!("on {}", posted.comm), format!(" on {}", unexpected.comm)),
            _ => return None,
        };
        let (from, tag) = (self.format_peer(unexpected, None), format_tag(unexpected));
        Some(format!("{expected}, but has an unexpected message from {from} with {tag}{comm_suffix}"))
    }

    fn find_mismatch(&self, collective: &CollectiveState) -> Option<String> {
        if collective.waiting.len() > 1 {
            let calls = collective
                .waiting
                .iter()
                .map(|(call, group)| format!("{call} on {}", self.resolver.format_processes(group)));
            return Some(format!("mismatch: the same collective is {}", Vec::from_iter(calls).join(", but ")));
        }
        let (call, _) = collective.waiting.first().filter(|_| collective.missing.is_empty())?;
        Some(format!("every rank has started this {call} or a mismatched collective; --check compares the arguments"))
    }
}
