//! The incomplete operations to one target whose memory is not mapped, in program order.

use super::batch::RECORD_BYTES;
use super::operation::{Action, Operation};
use super::path::mailbox::MailboxClient;
use super::path::rdma::RdmaTransfers;
use super::target::{Route, Target};
use crate::abi::MPI_Request;
use crate::progress::{RequestFuture, Status, request};
use crate::runtime::{Error, Result, settings};
use std::collections::VecDeque;
use std::rc::Rc;

/// The cost at which a batch is sent, and the chunk size for a contiguous target buffer.
pub const BATCH_BYTES: usize = 8 << 10;
/// The chunk size for a noncontiguous target buffer, whose description may be much larger than its data.
pub const NONCONTIGUOUS_CHUNK_BYTES: usize = 1 << 10;

/// A batch that was sent as an active message and has no response yet.
pub struct PendingBatch {
    pub operation_count: usize,
    pub bulk: Vec<RequestFuture>,
}

/// Operations have sequence numbers that start at 1.
#[derive(Default)]
pub struct Queue {
    pub operations: VecDeque<Operation>,
    pub completed_sequence: u64,
    pub sent_sequence: u64,
    /// Operations up to this one are sent without waiting for a full batch.
    pub flush_sequence: u64,
    /// The last operation that uses its local buffers until it completes at the target.
    pub buffer_use_sequence: u64,
    /// The total batch cost of the unsent operations.
    pub unsent_bytes: usize,
    pub batches: VecDeque<PendingBatch>,
    /// Each request with the sequence number of its last operation.
    pub requests: VecDeque<(u64, MPI_Request)>,
    pub rdma: RdmaTransfers,
    pub client: Option<Rc<MailboxClient>>,
    /// Whether the target is in the origin's list of active targets.
    pub is_listed: bool,
    /// Reported by the next flush or request completion.
    pub error: Option<Error>,
    pub min_large_bytes: usize,
    min_bulk_bytes: usize,
}

impl Queue {
    pub fn new(client: Option<Rc<MailboxClient>>) -> Self {
        // The chunks that an intranode target's queue holds must not be bulk operations.
        let min_bulk_bytes = settings().rma_bulk_threshold.max(BATCH_BYTES + 1);
        Self { client, min_large_bytes: settings().rma_large_threshold, min_bulk_bytes, ..Self::default() }
    }

    pub fn last_sequence(&self) -> u64 {
        self.completed_sequence + self.operations.len() as u64
    }

    /// Whether the data of `operation` is sent as a separate point-to-point message.
    #[inline]
    pub fn is_bulk(&self, operation: &Operation) -> bool {
        operation.len() >= self.min_bulk_bytes && !operation.is_atomic() && operation.target.as_contiguous().is_some()
    }

    /// An estimate of the bytes that `operation` adds to a batch or its response.
    #[inline]
    pub fn get_batch_cost(&self, operation: &Operation) -> usize {
        match operation.target.as_contiguous() {
            _ if self.is_bulk(operation) => BATCH_BYTES / 16,
            Some(_) => RECORD_BYTES + operation.len(),
            None => RECORD_BYTES + 2 * operation.len(),
        }
    }

    /// Whether a contiguous operation of `len` bytes is small and leaves the current batch incomplete.
    #[inline(always)]
    pub fn has_space(&self, len: usize) -> bool {
        (1..=BATCH_BYTES / 8).contains(&len) && self.unsent_bytes + RECORD_BYTES + len < BATCH_BYTES
    }

    #[inline(always)]
    pub fn push(&mut self, target: &Target, operation: Operation) {
        let is_unbuffered = target.route.get() == Route::Intranode && !matches!(operation.action, Action::Sync(_));
        if is_unbuffered || !operation.result.is_empty() || self.is_bulk(&operation) {
            self.buffer_use_sequence = self.last_sequence() + 1;
        }
        self.unsent_bytes += self.get_batch_cost(&operation);
        self.operations.push_back(operation);
    }

    pub fn iter_unsent(&self) -> impl Iterator<Item = &Operation> {
        self.operations.range((self.sent_sequence - self.completed_sequence) as usize..)
    }

    pub fn mark_sent(&mut self, count: usize) {
        let cost: usize = self.iter_unsent().take(count).map(|operation| self.get_batch_cost(operation)).sum();
        self.unsent_bytes -= cost;
        self.sent_sequence += count as u64;
    }

    /// Completes the first `count` operations, which were executed while no batch was pending.
    #[inline]
    pub fn complete_unsent(&mut self, count: usize) {
        if count == self.operations.len() {
            (self.sent_sequence, self.unsent_bytes) = (self.last_sequence(), 0);
        } else {
            self.mark_sent(count);
        }
        self.complete_operations(count);
    }

    #[inline]
    pub fn complete_operations(&mut self, count: usize) {
        if count == self.operations.len() {
            self.operations.clear();
        } else {
            self.operations.drain(..count);
        }
        self.completed_sequence += count as u64;
        while let Some((_, request)) = self.requests.pop_front_if(|(last, _)| *last <= self.completed_sequence) {
            request::complete(request, self.take_error().map(|()| Status::EMPTY));
        }
    }

    pub fn take_error(&mut self) -> Result {
        self.error.take().map_or(Ok(()), Err)
    }
}

#[cold]
pub fn create_range_error(target: &Target) -> Error {
    error!(MPI_ERR_RMA_RANGE, "an operation used memory that rank {} has not attached", target.rank)
}
