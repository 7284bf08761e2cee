//! The race check of `--check`: finds messages that an earlier receive or probe could have matched.
//!
//! Each rank keeps two vector clocks, which travel in signature notes and in the comparisons of collectives. One has the
//! order that MPI guarantees. The other also has the order of this run, in which every blocking collective synchronizes.
//! A message races with a receive unless the first clock places its send after that receive. If only the second does,
//! the program relies on the synchronization.

use super::findings::Findings;
use crate::coll::CollContext;
use crate::p2p::{self, ANY, Envelope};
use crate::report::{CallRecord, Finding, Severity};
use crate::runtime::Peer;
use crate::runtime::hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A program that keeps using new tags has its older receives forgotten.
const MAX_CANDIDATES: usize = 256;

/// The latest event of one rank that precedes the present.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Time {
    guaranteed: u64,
    observed: u64,
}

/// Indexed by rank in the job. Trailing zeros are omitted, so it is empty in a program with no wildcard.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct VectorClock(Vec<Time>);

impl VectorClock {
    fn get(&self, peer: Peer) -> Time {
        self.0.get(peer.index()).copied().unwrap_or_default()
    }

    fn join(&mut self, times: impl IntoIterator<Item = (usize, Time)>) {
        for (index, time) in times {
            self.0.resize(self.0.len().max(index + 1), Time::default());
            let entry = &mut self.0[index];
            (entry.guaranteed, entry.observed) =
                (entry.guaranteed.max(time.guaranteed), entry.observed.max(time.observed));
        }
    }
}

/// The ranks that must have entered a collective before it can complete on this rank.
#[derive(Clone, Copy, PartialEq)]
pub enum Dependency {
    AllRanks,
    Root,
    None,
}

/// One rank's part in merging the clocks of a collective's ranks.
pub struct ClockExchange {
    /// The clock on entry.
    entry: VectorClock,
    state: Rc<SharedState>,
    dependency: Dependency,
    is_root: bool,
    is_blocking: bool,
}

#[derive(Default)]
struct SharedState {
    clock: RefCell<VectorClock>,
    /// A nonblocking collective may complete before its exchange does. `clock` then lacks some events.
    exchange_count: Cell<usize>,
}

impl ClockExchange {
    pub fn get_len(&self) -> usize {
        self.entry.0.len()
    }

    /// `len` is the maximum of [`Self::get_len`] over the ranks.
    pub async fn run(&self, call: &CollContext<'_>, len: usize) {
        let entries = (0..len).map(|index| self.entry.get(Peer(index as u32)));
        let columns =
            entries.flat_map(|time| [time.guaranteed, time.observed].map(|it| [it, if self.is_root { it } else { 0 }]));
        let maxima = call.allreduce_max(columns.flatten().collect()).await;
        let select = |all_ranks, root| match self.dependency {
            Dependency::AllRanks => all_ranks,
            Dependency::Root => root,
            Dependency::None => 0,
        };
        let times = maxima.as_chunks().0.iter().map(|&[guaranteed, root_guaranteed, observed, root_observed]| Time {
            guaranteed: select(guaranteed, root_guaranteed),
            observed: if self.is_blocking { observed } else { select(observed, root_observed) },
        });
        self.state.clock.borrow_mut().join(times.enumerate());
        self.state.exchange_count.update(|count| count - 1);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CandidateKind {
    /// A receive or a probe with a wildcard source, which matched a message.
    Matched,
    /// A probe that failed, or a receive that was cancelled.
    Unmatched,
    /// The last `Unmatched` before a collective that need not synchronize.
    UnmatchedBeforeCollective,
}

/// The latest receive or probe with some pattern, which a later message may race with.
struct Candidate {
    record: CallRecord,
    time: u64,
    /// Receives up to this id take precedence over the candidate.
    receive_id: u64,
    /// The senders whose next message cannot overtake one that has been compared.
    compared_senders: FxHashSet<Peer>,
    /// The senders of synchronous messages that were received later, each with its own time at the send. A later time
    /// implies that the send has completed.
    synchronous_senders: FxHashMap<Peer, u64>,
    /// The next collective that need not synchronize.
    collective: Option<CallRecord>,
}

/// What a signature note says about a send.
pub struct SendEvent<'a> {
    pub sender: Peer,
    pub record: &'a CallRecord,
    /// `None` if the sender does not know all that precedes the send.
    pub clock: Option<&'a VectorClock>,
    pub is_synchronous: bool,
}

#[derive(Default)]
pub struct RaceDetector {
    state: Rc<SharedState>,
    candidates: FxHashMap<(Envelope, CandidateKind), Candidate>,
}

fn get_local_peer() -> Peer {
    p2p::with_transport(|transport| transport.get_local_peer())
}

impl RaceDetector {
    /// Returns the clock for a send to a rank of this job.
    pub fn get_clock(&self) -> Option<VectorClock> {
        (self.state.exchange_count.get() == 0).then(|| self.state.clock.borrow().clone())
    }

    /// Starts a new event of this rank, and returns its time.
    pub fn advance_clock(&mut self) -> u64 {
        let (mut clock, local) = (self.state.clock.borrow_mut(), get_local_peer());
        let time = clock.get(local).guaranteed + 1;
        clock.join([(local.index(), Time { guaranteed: time, observed: time })]);
        time
    }

    /// Assumes that the current call orders all that precedes it, because the clocks do not follow it.
    pub fn assume_synchronization(&mut self) {
        self.candidates.clear();
        self.state.clock.borrow_mut().0.iter_mut().for_each(|time| time.guaranteed = time.observed);
    }

    /// Records a receive or a probe with `pattern`. `sender` is `None` if it matched no message.
    pub fn add_receive(
        &mut self, pattern: Envelope, sender: Option<Peer>, receive_id: u64, create_record: impl FnOnce() -> CallRecord,
    ) {
        if sender.is_some() {
            self.candidates.remove(&(pattern, CandidateKind::Unmatched));
            if pattern.source != ANY {
                return;
            }
        }
        if self.candidates.len() >= MAX_CANDIDATES {
            self.candidates.clear();
        }
        let candidate = Candidate {
            record: create_record(),
            time: self.advance_clock(),
            receive_id,
            compared_senders: sender.into_iter().collect(),
            synchronous_senders: FxHashMap::default(),
            collective: None,
        };
        let kind = if sender.is_some() { CandidateKind::Matched } else { CandidateKind::Unmatched };
        self.candidates.insert((pattern, kind), candidate);
    }

    /// Records that a message has been received, after [`Self::add_receive`].
    pub fn acknowledge_send(&mut self, send: &SendEvent) {
        let Some(clock) = send.clock.filter(|_| send.is_synchronous) else { return };
        for candidate in self.candidates.values_mut() {
            candidate.synchronous_senders.entry(send.sender).or_insert(clock.get(send.sender).guaranteed);
        }
    }

    /// Reports the candidates that could have matched a message, which receive `receive_id` or a probe has matched.
    pub fn check_message(&mut self, envelope: Envelope, send: &SendEvent, receive_id: u64, findings: &mut Findings) {
        use CandidateKind::{Matched, UnmatchedBeforeCollective};
        let Some(clock) = send.clock else { return self.assume_synchronization() };
        self.state.clock.borrow_mut().join(clock.0.iter().copied().enumerate());
        if self.candidates.is_empty() {
            return;
        }
        let local_time = clock.get(get_local_peer());
        for pattern in envelope.list_patterns() {
            // A probe that later finds a message of this sender cannot have found this one.
            if let Some(candidate) = self.candidates.get_mut(&(pattern, CandidateKind::Unmatched)) {
                candidate.compared_senders.insert(send.sender);
            }
            for kind in [Matched, UnmatchedBeforeCollective] {
                let Some(candidate) = self.candidates.get_mut(&(pattern, kind)) else { continue };
                if receive_id <= candidate.receive_id || !candidate.compared_senders.insert(send.sender) {
                    continue;
                }
                let precedes_send = |select: fn(Time) -> u64| {
                    select(local_time) >= candidate.time
                        || candidate.synchronous_senders.iter().any(|(&peer, &time)| select(clock.get(peer)) > time)
                };
                if precedes_send(|time| time.guaranteed) {
                    continue;
                }
                match candidate.collective.as_ref().filter(|_| precedes_send(|time| time.observed)) {
                    // Programs poll for messages that may come at any time, but do not send those synchronously.
                    Some(collective) => {
                        let is_error = kind == Matched || send.is_synchronous;
                        findings.report(describe_reliance(&candidate.record, collective, send.record, is_error));
                    }
                    None if kind == Matched => findings.report(Finding {
                        severity: Severity::Note,
                        title: "a wildcard receive could have matched another message".into(),
                        records: vec![candidate.record.clone(), send.record.clone()],
                    }),
                    None => {}
                }
            }
        }
    }

    /// Records the entry into a collective. `optional_barrier` describes it if it is blocking and need not synchronize.
    pub fn enter_collective(
        &mut self, dependency: Dependency, is_root: bool, is_blocking: bool,
        optional_barrier: Option<impl Fn() -> CallRecord>,
    ) -> ClockExchange {
        if let Some(create_record) = optional_barrier {
            let unmatched =
                Vec::from_iter(self.candidates.extract_if(|&(_, kind), _| kind == CandidateKind::Unmatched));
            let rename = |((pattern, _), candidate)| ((pattern, CandidateKind::UnmatchedBeforeCollective), candidate);
            self.candidates.extend(unmatched.into_iter().map(rename));
            self.candidates.values_mut().for_each(|it| _ = it.collective.get_or_insert_with(&create_record));
        }
        self.state.exchange_count.update(|count| count + 1);
        let entry = self.state.clock.borrow().clone();
        ClockExchange { entry, state: self.state.clone(), dependency, is_root, is_blocking }
    }
}

fn describe_reliance(receive: &CallRecord, collective: &CallRecord, send: &CallRecord, is_error: bool) -> Finding {
    let (receiver, sender) = (receive.process.rank, send.process.rank);
    let extend = |record: &CallRecord, text: String| CallRecord {
        description: record.description.clone() + &text,
        ..record.clone()
    };
    let records = vec![
        receive.clone(),
        extend(collective, format!(" may return on rank {sender} before rank {receiver} enters it")),
        extend(send, format!(", which that {} could then match", receive.call_site.call)),
    ];
    let (severity, title) = match is_error {
        true => (Severity::Error, "the program relies on a collective that need not synchronize"),
        false => (Severity::Note, "a probe could find a message that is sent after the next collective"),
    };
    Finding { severity, title: title.into(), records }
}
