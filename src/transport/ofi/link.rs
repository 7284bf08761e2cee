//! The state for one peer with which this process has communicated.

use super::layouts::fi_addr_t;
use super::message::MessageHeader;
use super::operation::{Buffer, Operation};
use crate::runtime::hash::FxHashMap;
use crate::transport::address_vector::ProcessId;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The most that a peer may have to buffer for one sender.
const WINDOW_BYTES: u64 = 4 << 20;
/// A short batch counts as this much, which bounds the number of messages in the window.
const MIN_BATCH_COST_BYTES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum LinkState {
    /// This process has sent `Connect`, and has no reply yet.
    Connecting,
    Open,
    CloseSent,
    /// Both sides have sent `Close`, so either may exit.
    Closed,
    /// Everything for the peer is discarded.
    Failed,
}

/// A message that has been received.
pub struct Message {
    storage: Storage,
    pub len: usize,
}

enum Storage {
    Pooled(Buffer),
    /// Words, to align payloads.
    Heap(Vec<u64>),
}

impl Message {
    #[inline]
    pub fn new(buffer: Buffer, len: usize) -> Self {
        Self { storage: Storage::Pooled(buffer), len }
    }

    #[inline]
    pub fn as_bytes(&mut self) -> &mut [u8] {
        match &mut self.storage {
            // SAFETY: the receive has completed with `len` bytes.
            Storage::Pooled(buffer) => unsafe { std::slice::from_raw_parts_mut(buffer.as_ptr(), self.len) },
            Storage::Heap(words) => &mut bytemuck::cast_slice_mut(words)[..self.len],
        }
    }

    /// For a message that may wait long. Returns the buffer that held it.
    pub fn move_to_heap(&mut self) -> Option<Buffer> {
        let mut words = vec![0; self.len.div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..self.len].copy_from_slice(self.as_bytes());
        std::mem::replace(self, Self { storage: Storage::Heap(words), len: self.len }).into_buffer()
    }

    #[inline]
    pub fn into_buffer(self) -> Option<Buffer> {
        if let Storage::Pooled(buffer) = self.storage { Some(buffer) } else { None }
    }
}

/// Measures a wait, excluding the time for which this process is suspended.
pub struct Stopwatch {
    last_reading: Instant,
    elapsed: Duration,
}

impl Stopwatch {
    const MAX_STEP: Duration = Duration::from_secs(1);

    pub fn start() -> Self {
        Self { last_reading: Instant::now(), elapsed: Duration::ZERO }
    }

    pub fn read_elapsed(&mut self) -> Duration {
        let previous = std::mem::replace(&mut self.last_reading, Instant::now());
        self.elapsed += (self.last_reading - previous).min(Self::MAX_STEP);
        self.elapsed
    }
}

pub struct Link {
    pub id: ProcessId,
    pub state: LinkState,
    pub address: fi_addr_t,
    /// The header of the next message for the peer.
    pub next_header: MessageHeader,
    pub connect_time: Stopwatch,
    /// The peer has sent `Close` and no batch since, so it may have exited.
    pub has_peer_closed: bool,
    pub unacknowledged_close_count: u32,
    /// The message to which packets are being appended, and its length.
    pub batch: Option<(Buffer, usize)>,
    /// The operations that the provider has not accepted yet, in order.
    pub backlog: VecDeque<Operation>,
    pub posted_count: usize,
    /// The incomplete reads and writes that need both sides to poll.
    pub polled_rma_count: usize,
    /// The link is on the list of those that need a flush.
    pub is_listed: bool,
    pub expected_sequence: u32,
    /// Messages that completed before an earlier one, by sequence number.
    pub early_messages: FxHashMap<u32, Message>,
    sent_bytes: u64,
    credited_bytes: u64,
    consumed_bytes: u64,
    reported_bytes: u64,
}

impl Link {
    pub fn new(id: ProcessId, address: fi_addr_t, next_header: MessageHeader) -> Self {
        Self {
            id,
            state: LinkState::Connecting,
            address,
            next_header,
            connect_time: Stopwatch::start(),
            has_peer_closed: false,
            unacknowledged_close_count: 0,
            batch: None,
            backlog: VecDeque::new(),
            posted_count: 0,
            polled_rma_count: 0,
            is_listed: false,
            expected_sequence: 0,
            early_messages: FxHashMap::default(),
            sent_bytes: 0,
            credited_bytes: 0,
            consumed_bytes: 0,
            reported_bytes: 0,
        }
    }

    #[inline]
    pub fn allocate_header(&mut self) -> MessageHeader {
        let header = self.next_header;
        self.next_header.sequence = header.sequence.wrapping_add(1);
        header
    }

    #[inline]
    pub fn has_unposted_work(&self) -> bool {
        self.batch.is_some() || !self.backlog.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        !self.has_unposted_work() && self.posted_count == 0
    }

    /// Retracts a `Close`, because a batch has followed it.
    #[inline]
    pub fn reopen(&mut self) {
        if matches!(self.state, LinkState::CloseSent | LinkState::Closed) {
            self.state = LinkState::Open;
        }
    }
}

/// Flow control. Some providers buffer unexpected messages without a limit.
impl Link {
    #[inline]
    pub fn has_credit(&self) -> bool {
        self.sent_bytes < self.credited_bytes + WINDOW_BYTES
    }

    #[inline]
    pub fn charge_batch(&mut self, len: usize) {
        self.sent_bytes += len.max(MIN_BATCH_COST_BYTES) as u64;
    }

    pub fn add_credit(&mut self, consumed_bytes: u64) {
        self.credited_bytes = self.credited_bytes.max(consumed_bytes.min(self.sent_bytes));
    }

    /// Returns the value for a credit message, if one is due. A peer that has closed assumes full credit.
    #[inline]
    pub fn consume_batch(&mut self, len: usize) -> Option<u64> {
        self.consumed_bytes += len.max(MIN_BATCH_COST_BYTES) as u64;
        (self.consumed_bytes - self.reported_bytes >= WINDOW_BYTES / 4 && !self.has_peer_closed).then(|| {
            self.reported_bytes = self.consumed_bytes;
            self.consumed_bytes
        })
    }
}
