//! Pairs each receive with its send, for `--check` and `--trace`.
//!
//! Messages with equal envelopes match in order, so the sender and the receiver can number them independently. The
//! trace derives its flow ids from that number. Under `--check` a sender precedes each message with a
//! [`SignatureNote`], and the n-th note for an envelope describes the n-th message received.

use super::findings::Findings;
use super::races::{RaceDetector, SendEvent, VectorClock};
use super::trace::Trace;
use crate::abi::{MPI_BYTE, MPI_PACKED, MPI_Request};
use crate::bootstrap::job;
use crate::datatype::{SendBuffer, Signature};
use crate::p2p::introspect;
use crate::p2p::{ANY, Context, Destination, Envelope};
use crate::progress::Status;
use crate::progress::request::{self, RequestOutcome};
use crate::report::CallRecord;
use crate::runtime::hash::{FxHashMap, FxHashSet};
use crate::runtime::{Peer, lock, settings};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::Hasher;
use std::rc::Rc;

const NOTE_CONTEXT: Context = Context(u64::from_le_bytes(*b"signatur"));
/// A receive buffer with more blocks is not checked for overlap.
const MAX_BLOCKS: usize = 1 << 16;

/// The destinations of the tracker's results.
pub struct Outputs {
    pub findings: Findings,
    pub trace: Option<Trace>,
}

/// A length and the hash of a type signature.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
pub struct DataSignature {
    pub bytes: u64,
    /// Zero for `MPI_PACKED` and `MPI_BYTE`, which match any type.
    type_hash: u64,
}

impl DataSignature {
    pub const UNKNOWN: Self = Self { bytes: u64::MAX, type_hash: 0 };

    pub fn new(signature: &Signature, bytes: usize) -> Self {
        let is_raw = matches!(signature, Signature::Uniform(named) if [MPI_BYTE, MPI_PACKED].contains(&named.handle));
        Self { bytes: bytes as u64, type_hash: if is_raw { 0 } else { signature.compute_hash(bytes) } }
    }

    pub fn is_known(self) -> bool {
        self.bytes != u64::MAX
    }

    pub fn has_matching_types(self, other: Self) -> bool {
        self.type_hash == other.type_hash || self.type_hash == 0 || other.type_hash == 0
    }
}

/// A send or a receive as the program specified it. All starts of a persistent request share one.
pub struct TrackedOperation {
    pub(super) buffer: SendBuffer,
    // These two are `None` without `--check`.
    pub(super) record: Option<CallRecord>,
    pub(super) signature: Option<Signature>,
    /// Whether the program can access `buffer` while the operation is active.
    pub(super) is_nonblocking: bool,
}

impl TrackedOperation {
    /// Returns the signature of the first `bytes` of the buffer.
    fn get_data_signature(&self, bytes: usize) -> DataSignature {
        self.signature.as_ref().map_or(DataSignature::zeroed(), |signature| DataSignature::new(signature, bytes))
    }

    fn compute_checksum(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        // SAFETY: the call that completes the send has not returned, so the buffer is valid.
        self.buffer.for_each_block(|block, len| hasher.write(unsafe { std::slice::from_raw_parts(block, len) }));
        hasher.finish()
    }
}

#[derive(Serialize, Deserialize)]
struct SignatureNote {
    /// Context, source and tag.
    envelope: (u64, i32, i32),
    signature: DataSignature,
    record: CallRecord,
    clock: Option<VectorClock>,
    /// Whether the program has asked for the synchronous mode.
    is_synchronous: bool,
}

impl SignatureNote {
    fn to_event(&self, sender: Peer) -> SendEvent<'_> {
        SendEvent { sender, record: &self.record, clock: self.clock.as_ref(), is_synchronous: self.is_synchronous }
    }
}

pub fn send_signature(operation: &TrackedOperation, to: Destination, clock: Option<VectorClock>, is_synchronous: bool) {
    let Some(record) = operation.record.clone() else { return };
    let Envelope { context, source, tag } = to.envelope;
    let signature = operation.get_data_signature(operation.buffer.len());
    // The clocks cover one job.
    let clock = clock.filter(|_| job::current().is_some_and(|job| to.peer.0 < job.size));
    let note = SignatureNote { envelope: (context.0, source, tag), signature, record, clock, is_synchronous };
    introspect::send_note(to.peer, NOTE_CONTEXT, postcard::to_vec(&note).expect("encoding into a vector cannot fail"));
}

/// Sends an invalid note, so that the receiver ignores this rank's notes: they may no longer match its messages.
pub fn report_cancelled_send(to: Destination) {
    if settings().check {
        introspect::send_note(to.peer, NOTE_CONTEXT, vec![0]);
    }
}

/// Adds the rank that a wildcard receive or probe has matched to its description.
fn add_sender(mut record: CallRecord, note: &SignatureNote) -> CallRecord {
    record.description += &format!(", and matches rank {}", note.record.process.rank);
    record
}

struct TrackedSend {
    operation: Rc<TrackedOperation>,
    checksum: Option<u64>,
    /// The destination, if `--check` changed the mode from standard to synchronous.
    forced_to: Option<Destination>,
    is_synchronous: bool,
}

struct TrackedReceive {
    operation: Rc<TrackedOperation>,
    request: MPI_Request,
    pattern: Envelope,
    /// Its keys in `MessageTracker::active_blocks`.
    block_starts: Vec<usize>,
    /// Set on completion.
    status: Option<Status>,
    flow_id: Option<u64>,
}

#[derive(Default)]
pub struct MessageTracker {
    sends: FxHashMap<MPI_Request, TrackedSend>,
    /// Keyed by receive id. Ids increase in posting order.
    receives: FxHashMap<u64, TrackedReceive>,
    receive_count: u64,
    receive_ids: FxHashMap<MPI_Request, u64>,
    /// The ids of the receives that are not yet paired with a send, by pattern.
    unpaired: FxHashMap<Envelope, BTreeSet<u64>>,
    /// The memory of the active receives: maps each block's start address to its end address and its receive id.
    active_blocks: BTreeMap<usize, (usize, u64)>,
    notes: FxHashMap<Envelope, VecDeque<(Peer, SignatureNote)>>,
    /// The senders that cancelled a send or of which a note was lost.
    ignored_senders: FxHashSet<Peer>,
    pub races: RaceDetector,
}

impl MessageTracker {
    pub fn add_send(
        &mut self, request: MPI_Request, operation: &Rc<TrackedOperation>, forced_to: Option<Destination>,
        is_synchronous: bool,
    ) {
        let checksum = operation.is_nonblocking.then(|| operation.compute_checksum());
        self.sends.insert(request, TrackedSend { operation: operation.clone(), checksum, forced_to, is_synchronous });
    }

    pub fn add_receive(
        &mut self, request: MPI_Request, operation: &Rc<TrackedOperation>, pattern: Envelope, outputs: &mut Outputs,
    ) {
        self.receive_count += 1;
        let (id, operation) = (self.receive_count, operation.clone());
        let block_starts = self.add_blocks(id, &operation, pattern, &mut outputs.findings).unwrap_or_default();
        self.unpaired.entry(pattern).or_default().insert(id);
        self.receive_ids.insert(request, id);
        self.receives
            .insert(id, TrackedReceive { operation, request, pattern, block_starts, status: None, flow_id: None });
    }

    /// Consumes the note and the flow id of a message that no tracked receive will match.
    pub fn skip_message(&mut self, envelope: Envelope, outputs: &mut Outputs) {
        self.pair_older_receives(u64::MAX, envelope, outputs);
        if let Some((sender, note)) = self.take_note(envelope) {
            self.races.acknowledge_send(&note.to_event(sender));
        }
        if let Some(trace) = &mut outputs.trace {
            trace.next_receive_flow_id(envelope).into_iter().for_each(|id| trace.record_receive(id));
        }
    }

    /// Records a probe with `pattern`, and the envelope of the message that it has found.
    pub fn add_probe(&mut self, pattern: Envelope, found: Option<Envelope>, record: CallRecord, outputs: &mut Outputs) {
        let Some(envelope) = found else { return self.races.add_receive(pattern, None, self.receive_count, || record) };
        self.pair_older_receives(u64::MAX, envelope, outputs);
        match self
            .notes
            .get(&envelope)
            .and_then(VecDeque::front)
            .filter(|(sender, _)| !self.ignored_senders.contains(sender))
        {
            Some((sender, note)) => {
                self.races.check_message(envelope, &note.to_event(*sender), u64::MAX, &mut outputs.findings);
                self.races.add_receive(pattern, Some(*sender), self.receive_count, || add_sender(record, note));
            }
            None => self.races.assume_synchronization(),
        }
    }

    /// Whether an active send to `to` is synchronous only because of `--check`.
    pub fn is_forced(&self, to: Destination) -> bool {
        self.sends.values().filter_map(|send| send.forced_to).any(|it| (it.peer, it.envelope) == (to.peer, to.envelope))
    }

    pub fn get_record(&self, request: MPI_Request) -> Option<&CallRecord> {
        let receive = || Some(&self.receives.get(self.receive_ids.get(&request)?)?.operation);
        let operation = self.sends.get(&request).map(|send| &send.operation).or_else(receive)?;
        operation.record.as_ref()
    }

    /// Checks and removes the operations whose requests have completed or been freed.
    pub fn process_outcomes(&mut self, outcomes: Vec<(MPI_Request, RequestOutcome)>, outputs: &mut Outputs) {
        self.receive_notes();
        let mut completed_ids = Vec::new();
        for (request, outcome) in outcomes {
            // After `MPI_Request_free` the program detects completion by other means, and may have reused the buffer.
            if let Some(TrackedSend { operation, checksum: Some(checksum), .. }) = self.remove_send(request)
                && matches!(outcome, RequestOutcome::Completed(_))
                && lock::get_call_name() != "MPI_Request_free"
                && checksum != operation.compute_checksum()
            {
                let completion = outputs.findings.create_record("detects the modification".into());
                let records = operation.record.iter().cloned().chain([completion]);
                outputs.findings.report_error("a send buffer was modified before the send completed", records);
            }
            let Some(&id) = self.receive_ids.get(&request) else { continue };
            self.remove_blocks(id);
            if let (RequestOutcome::Completed(status), Some(receive)) = (outcome, self.receives.get_mut(&id)) {
                receive.status = Some(status);
                self.receive_ids.remove(&request);
                completed_ids.push(id);
            }
        }
        for id in completed_ids {
            self.pair_receive(id, outputs);
            if let (Some(flow_id), Some(trace)) =
                (self.receives.remove(&id).and_then(|it| it.flow_id), &mut outputs.trace)
            {
                trace.record_receive(flow_id);
            }
        }
    }

    /// Once `MPI_Request_get_status` reports completion, the program may reuse the buffer without freeing `request`.
    pub fn release_if_complete(&mut self, request: MPI_Request) {
        if introspect::get_wait_reason(request).is_none() {
            let request = request::get_active_request(request).unwrap_or(request);
            self.remove_send(request);
            self.receive_ids.get(&request).copied().into_iter().for_each(|id| self.remove_blocks(id));
        }
    }

    /// Reports the messages that have arrived and matched no receive.
    pub fn report_unreceived(&mut self, outputs: &mut Outputs) {
        Vec::from_iter(self.receives.keys().copied()).into_iter().for_each(|id| self.pair_receive(id, outputs));
        let notes = std::mem::take(&mut self.notes).into_values().flatten();
        for (_, note) in notes.filter(|(sender, _)| !self.ignored_senders.contains(sender)) {
            let finalize = outputs.findings.create_record("is called without a matching receive".into());
            outputs.findings.report_error("a message was never received", [note.record, finalize]);
        }
    }

    fn remove_send(&mut self, request: MPI_Request) -> Option<TrackedSend> {
        // The receiver recognizes the events after a synchronous send by their later time.
        self.sends.remove(&request).inspect(|send| _ = send.is_synchronous.then(|| self.races.advance_clock()))
    }

    fn receive_notes(&mut self) {
        while let Some((sender, bytes)) = settings().check.then(|| introspect::take_note(NOTE_CONTEXT)).flatten() {
            match bytes.and_then(|bytes| postcard::from_bytes::<SignatureNote>(&bytes).ok()) {
                Some(note) if !self.ignored_senders.contains(&sender) => {
                    let (context, source, tag) = note.envelope;
                    let envelope = Envelope { context: Context(context), source, tag };
                    self.notes.entry(envelope).or_default().push_back((sender, note));
                }
                _ => _ = self.ignored_senders.insert(sender),
            }
        }
    }

    fn take_note(&mut self, envelope: Envelope) -> Option<(Peer, SignatureNote)> {
        let queue = self.notes.get_mut(&envelope)?;
        let (sender, note) = queue.pop_front()?;
        if queue.is_empty() {
            self.notes.remove(&envelope);
        }
        (!self.ignored_senders.contains(&sender)).then_some((sender, note))
    }

    /// Adds the buffer of receive `id` to `active_blocks` and returns the new keys, or reports an overlap.
    fn add_blocks(
        &mut self, id: u64, operation: &TrackedOperation, pattern: Envelope, findings: &mut Findings,
    ) -> Option<Vec<usize>> {
        let record = operation.record.as_ref()?;
        let mut blocks = Vec::new();
        operation.buffer.for_each_block(|start, len| {
            if len > 0 && blocks.len() <= MAX_BLOCKS {
                blocks.push(start.addr()..start.addr() + len);
            }
        });
        if blocks.len() > MAX_BLOCKS {
            return None;
        }
        let overlap = blocks.iter().find_map(|block| {
            self.active_blocks.range(..block.end).next_back().filter(|(_, (end, _))| *end > block.start)
        });
        let Some((_, &(_, other_id))) = overlap else {
            self.active_blocks.extend(blocks.iter().map(|block| (block.start, (block.end, id))));
            return Some(blocks.into_iter().map(|block| block.start).collect());
        };
        // Benchmarks intentionally post identical receives into one buffer.
        let other = self.receives.get(&other_id)?;
        let is_identical = other.pattern == pattern
            && pattern.source != ANY
            && blocks.iter().all(|block| self.active_blocks.get(&block.start).is_some_and(|&(_, id)| id == other_id));
        if !is_identical {
            let records = other.operation.record.iter().chain([record]).cloned();
            findings.report_error("two active receives overlap in memory", records);
        }
        None
    }

    fn remove_blocks(&mut self, id: u64) {
        let starts = self.receives.get_mut(&id).map(|receive| std::mem::take(&mut receive.block_starts));
        starts.into_iter().flatten().for_each(|start| _ = self.active_blocks.remove(&start));
    }

    /// Pairs the receives before `id` whose patterns match `envelope`. MPI's ordering implies that they matched first.
    fn pair_older_receives(&mut self, id: u64, envelope: Envelope, outputs: &mut Outputs) {
        let queues = envelope.list_patterns().into_iter().filter_map(|pattern| self.unpaired.get(&pattern));
        for older_id in BTreeSet::from_iter(queues.flat_map(|ids| ids.range(..id)).copied()) {
            self.pair_receive(older_id, outputs);
        }
    }

    /// Pairs receive `id` with its send and compares their signatures, if it has matched and is not yet paired.
    fn pair_receive(&mut self, id: u64, outputs: &mut Outputs) {
        let Some(receive) = self.receives.get(&id) else { return };
        let Some(status) = receive.status.or_else(|| introspect::get_matched_status(receive.request)) else { return };
        let (pattern, operation) = (receive.pattern, receive.operation.clone());
        let Some(unpaired_ids) = self.unpaired.get_mut(&pattern) else { return };
        let was_unpaired = unpaired_ids.remove(&id);
        if unpaired_ids.is_empty() {
            self.unpaired.remove(&pattern);
        }
        if was_unpaired
            && status.cancelled
            && let Some(record) = &operation.record
        {
            let description = format!("{}, and is cancelled", record.description);
            self.races.add_receive(pattern, None, id, || CallRecord { description, ..record.clone() });
        }
        if !was_unpaired || status.cancelled {
            return;
        }
        let envelope = Envelope { source: status.source, tag: status.tag, ..pattern };
        self.pair_older_receives(id, envelope, outputs);
        let flow_id = outputs.trace.as_mut().and_then(|trace| trace.next_receive_flow_id(envelope));
        self.receives.entry(id).and_modify(|receive| receive.flow_id = flow_id);
        let (Some((sender, note)), Some(record)) = (self.take_note(envelope), &operation.record) else {
            return self.races.assume_synchronization();
        };
        self.races.check_message(envelope, &note.to_event(sender), id, &mut outputs.findings);
        self.races.add_receive(pattern, Some(sender), id, || add_sender(record.clone(), &note));
        self.races.acknowledge_send(&note.to_event(sender));
        let sent_bytes = note.signature.bytes as usize;
        let title = if sent_bytes > operation.buffer.len() {
            "a message is larger than its receive buffer"
        } else if !operation.get_data_signature(sent_bytes).has_matching_types(note.signature) {
            "a send and its receive have different types"
        } else {
            return;
        };
        outputs.findings.report_error(title, [note.record, record.clone()]);
    }
}
