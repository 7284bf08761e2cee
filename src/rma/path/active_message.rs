//! Sends batches of operations as active messages. The target executes each batch and sends one response.

use super::executor;
use super::message::{PendingSends, abort_malformed, create_message, parse_message, send_message, spawn_detached};
use crate::datatype::RecvBuffer;
use crate::p2p::active_message::ActiveMessage;
use crate::p2p::{self, Destination, Envelope, Mode};
use crate::progress::{RequestFuture, RequestOwner};
use crate::rma::batch::{self, BatchHeader, Decoded};
use crate::rma::memory::WindowMemory;
use crate::rma::operation::{Action, SyncOp};
use crate::rma::queue::{BATCH_BYTES, PendingBatch, Queue, create_range_error};
use crate::rma::target::Target;
use crate::runtime::hash::FxHashMap;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// The tags of the messages that carry the data of bulk operations.
const PUT_TAG: i32 = 0;
const GET_TAG: i32 = 1;

/// Sends the first unsent operations of `queue` as one batch.
pub fn send_batch(memory: &WindowMemory, target: &Target, queue: &mut Queue, pending_sends: &PendingSends) {
    let envelope = memory.get_envelope(PUT_TAG);
    let (mut bytes, mut cost, mut flags) = (create_message(queue.unsent_bytes.min(2 * BATCH_BYTES)), 0, 0);
    let mut batch = PendingBatch { operation_count: 0, bulk: Vec::new() };
    for operation in queue.iter_unsent() {
        let is_bulk = queue.is_bulk(operation);
        batch::encode(operation, is_bulk, &mut bytes);
        if is_bulk || matches!(operation.action, Action::Sync(SyncOp::Lock(_))) {
            flags |= BatchHeader::MAY_BLOCK;
        }
        if is_bulk {
            batch.bulk.push(RequestFuture(if operation.has_origin_data() {
                p2p::send(Destination { peer: target.peer, envelope }, operation.origin.clone(), Mode::Standard)
            } else {
                let pattern = Envelope { source: target.rank as i32, tag: GET_TAG, ..envelope };
                p2p::receive(pattern, operation.result.clone(), RequestOwner::None)
            }));
        }
        batch.operation_count += 1;
        cost += queue.get_batch_cost(operation);
        if cost >= BATCH_BYTES {
            break;
        }
    }
    send_message(target.peer, envelope, BatchHeader { target: target.rank, flags }, bytes, Some(pending_sends));
    queue.mark_sent(batch.operation_count);
    queue.batches.push_back(batch);
}

/// Completes the oldest batch of `queue`, given its `response`.
pub async fn complete_batch(target: &Target, queue: &RefCell<Queue>, response: &ActiveMessage) {
    let bulk = queue.borrow_mut().batches.front_mut().map(|batch| std::mem::take(&mut batch.bulk));
    wait_for_bulk(bulk.unwrap_or_default()).await;
    let (queue, (header, mut results)) = (&mut *queue.borrow_mut(), parse_message(response));
    let count = queue.batches.pop_front().unwrap_or_else(|| abort_malformed(response)).operation_count;
    if header.has_flag(BatchHeader::OUT_OF_RANGE) {
        queue.error = Some(create_range_error(target));
    }
    for operation in queue.operations.range(..count) {
        if !operation.result.is_empty() && !queue.is_bulk(operation) {
            let result = results.split_off(..operation.len()).unwrap_or_else(|| abort_malformed(response));
            // SAFETY: `result` and `operation.result` have the same length.
            unsafe { batch::read_into(result.as_ptr(), &operation.result) };
        }
    }
    queue.complete_operations(count);
}

async fn wait_for_bulk(transfers: Vec<RequestFuture>) {
    for transfer in transfers {
        // The only failure is the truncation of an out-of-range operation, which the response reports.
        let _ = transfer.await;
    }
}

/// The target side for one window.
pub struct BatchServer {
    memory: Rc<WindowMemory>,
    /// For each origin rank with a blocked batch, its later batches.
    backlogs: RefCell<FxHashMap<i32, VecDeque<ActiveMessage>>>,
}

impl BatchServer {
    pub fn new(memory: Rc<WindowMemory>) -> Rc<Self> {
        Rc::new(Self { memory, backlogs: RefCell::default() })
    }

    /// Executes the batches of each origin in order. A batch that may block runs in a task of its own.
    pub async fn handle_batch(self: &Rc<Self>, message: ActiveMessage) {
        let origin = message.envelope.source;
        if self.memory.targets.get(origin as usize).is_none_or(|target| target.peer != message.from) {
            abort_malformed(&message);
        }
        if let Some(backlog) = self.backlogs.borrow_mut().get_mut(&origin) {
            return backlog.push_back(message);
        }
        if !parse_message(&message).0.has_flag(BatchHeader::MAY_BLOCK) {
            return self.execute_batch(&message).await;
        }
        self.backlogs.borrow_mut().insert(origin, VecDeque::from([message]));
        let server = self.clone();
        spawn_detached(async move {
            let pop_batch = || server.backlogs.borrow_mut().get_mut(&origin)?.pop_front();
            while let Some(message) = pop_batch() {
                server.execute_batch(&message).await;
            }
            server.backlogs.borrow_mut().remove(&origin);
        });
    }

    /// Suspends only for a lock or for bulk data.
    async fn execute_batch(&self, message: &ActiveMessage) {
        let (memory, (mut header, mut payload)) = (&*self.memory, parse_message(message));
        let (mut results, mut bulk) = (create_message(size_of::<u128>()), Vec::new());
        while !payload.is_empty() {
            let Some(decoded) = &mut batch::decode(&mut payload) else { abort_malformed(message) };
            if let Action::Sync(sync_op) = decoded.operation.action {
                wait_for_bulk(std::mem::take(&mut bulk)).await;
                match sync_op {
                    SyncOp::Lock(kind) => memory.acquire_lock(memory.get_local_control(), kind).await,
                    _ => memory.handle_sync_op(message.envelope.source as usize, sync_op),
                }
                continue;
            }
            let is_in_range = match decoded.is_bulk {
                true => self.start_bulk(message, decoded, &mut bulk),
                false => executor::execute_decoded(memory, decoded, &mut results),
            };
            if !is_in_range {
                header.flags |= BatchHeader::OUT_OF_RANGE;
            }
        }
        wait_for_bulk(bulk).await;
        header.flags |= BatchHeader::RESPONSE;
        send_message(message.from, memory.get_envelope(0), header, results, None);
    }

    /// Starts the transfer of a bulk operation. If it is out of range, transfers no data and returns false.
    fn start_bulk(&self, message: &ActiveMessage, decoded: &Decoded, bulk: &mut Vec<RequestFuture>) -> bool {
        let is_in_range = executor::is_in_range(&self.memory, decoded);
        let buffer = if is_in_range { decoded.operation.target.clone() } else { RecvBuffer::EMPTY };
        bulk.push(RequestFuture(if decoded.has_result {
            let destination = Destination { peer: message.from, envelope: self.memory.get_envelope(GET_TAG) };
            p2p::send(destination, buffer, Mode::Standard)
        } else {
            p2p::receive(Envelope { tag: PUT_TAG, ..message.envelope }, buffer, RequestOwner::None)
        }));
        is_in_range
    }
}
