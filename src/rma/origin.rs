//! The origin side of operations on memory that is not mapped: queues them, passes them to their route, and flushes
//! them.

use super::batch::RECORD_BYTES;
use super::memory::WindowMemory;
use super::operation::{ContiguousOp, Operation, SyncOp};
use super::path::mailbox::{MailboxClient, Mailboxes};
use super::path::message::{PendingSends, abort_malformed};
use super::path::{active_message, intranode};
use super::queue::{BATCH_BYTES, NONCONTIGUOUS_CHUNK_BYTES, Queue, create_range_error};
use super::target::{Route, Target};
use crate::abi::{MPI_Request, MPI_Win};
use crate::p2p::active_message::ActiveMessage;
use crate::progress::request::{self, COMPLETED_REQUEST};
use crate::progress::{self, RequestOwner};
use crate::runtime::Result;
use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::Rc;

const BULK_CHUNK_BYTES: usize = 1 << 30;
const MAX_PENDING_BATCHES: usize = 64;
/// The origin blocks while a queue has this many operations.
const MAX_QUEUED_OPERATIONS: usize = 1 << 16;
/// Two operands of this length fit in a mailbox header.
const MAX_DEFERRED_BYTES: usize = 16;
/// On an oversubscribed node, this many CMA calls cost less than a context switch to the target and back.
const MAX_OVERSUBSCRIBED_CMA_OPS: usize = 4;

pub struct Origin {
    memory: Rc<WindowMemory>,
    pub mailboxes: Rc<Mailboxes>,
    /// Indexed by rank, and created on first use.
    queues: Box<[OnceCell<Box<RefCell<Queue>>>]>,
    /// A small operation and its target rank. If a flush follows it directly, it bypasses the queue.
    deferred: Cell<Option<(u32, ContiguousOp)>>,
    /// The ranks whose queues may have incomplete operations.
    active_targets: RefCell<Vec<u32>>,
    pub pending_sends: PendingSends,
    /// In a fence epoch every target is certain to make progress, in the closing fence.
    pub is_fence_epoch: Cell<bool>,
}

impl Origin {
    pub fn new(memory: Rc<WindowMemory>, mailboxes: Rc<Mailboxes>) -> Self {
        Self {
            queues: memory.targets.iter().map(|_| OnceCell::new()).collect(),
            memory,
            mailboxes,
            deferred: Cell::new(None),
            active_targets: RefCell::default(),
            pending_sends: PendingSends::default(),
            is_fence_epoch: Cell::new(false),
        }
    }

    #[inline(always)]
    fn find_queue(&self, target: &Target) -> Option<&RefCell<Queue>> {
        self.queues.get(target.rank as usize)?.get().map(|queue| &**queue)
    }

    #[inline(always)]
    fn get_queue(&self, target: &Target) -> RefMut<'_, Queue> {
        let create_queue = || {
            let has_mailbox = target.route.get() == Route::Intranode;
            Box::new(Queue::new(has_mailbox.then(|| self.mailboxes.get_client(target.peer)).flatten()).into())
        };
        self.queues[target.rank as usize].get_or_init(create_queue).borrow_mut()
    }

    /// The queue of `target`, prepared for a new operation.
    #[inline(always)]
    fn get_active_queue(&self, target: &Target) -> RefMut<'_, Queue> {
        if self.deferred.get().is_some() {
            self.enqueue_deferred();
        }
        let mut queue = self.get_queue(target);
        if !std::mem::replace(&mut queue.is_listed, true) {
            self.active_targets.borrow_mut().push(target.rank);
        }
        queue
    }

    #[inline(never)]
    fn enqueue_deferred(&self) {
        if let Some((rank, operation)) = self.deferred.take() {
            // SAFETY: the contract of `try_enqueue`.
            unsafe { self.push_contiguous(&self.memory.targets[rank as usize], operation) };
        }
    }

    /// # Safety
    /// As for [`ContiguousOp::to_operation`].
    #[inline(never)]
    unsafe fn push_contiguous(&self, target: &Target, operation: ContiguousOp) {
        // SAFETY: the caller's contract.
        self.get_active_queue(target).push(target, unsafe { operation.to_operation() });
    }

    /// Defers or queues `operation` if that requires no communication.
    ///
    /// # Safety
    /// As for [`ContiguousOp::to_operation`].
    #[inline(always)]
    pub unsafe fn try_enqueue(&self, target: &Target, operation: ContiguousOp) -> Option<()> {
        let (queue, route) = (self.find_queue(target)?, target.route.get());
        if route == Route::Intranode
            && (1..=MAX_DEFERRED_BYTES).contains(&operation.len)
            && self.deferred.get().is_none()
        {
            self.deferred.set(Some((target.rank, operation)));
            return Some(());
        }
        let has_space = route != Route::Rdma && queue.borrow().has_space(operation.len);
        // SAFETY: the caller's contract.
        has_space.then(|| unsafe { self.push_contiguous(target, operation) })
    }

    /// Starts `operation`. If `owner` is `Some`, returns a request that completes when its local buffers are reusable.
    pub fn enqueue(&self, target: &Target, mut operation: Operation, owner: Option<MPI_Win>) -> Result<MPI_Request> {
        let mut queue = self.get_active_queue(target);
        let is_intranode_route = || target.route.get() == Route::Intranode;
        match target.route.get() {
            Route::Intranode if operation.len() >= queue.min_large_bytes => {
                // Only accumulates are ordered.
                if operation.is_atomic() {
                    self.dispatch_all(target, &mut queue);
                }
                if is_intranode_route() && (queue.operations.is_empty() || !operation.is_atomic()) {
                    let is_fence_epoch = self.is_fence_epoch.get();
                    let len = intranode::execute_large(&self.memory, target, &mut queue, &operation, is_fence_epoch);
                    if len == operation.len() {
                        return queue.take_error().map(|()| COMPLETED_REQUEST);
                    }
                    operation = operation.slice(len, operation.len() - len);
                }
            }
            // RDMA must not overtake a queued lock request.
            Route::Rdma if queue.operations.is_empty() => {
                let rdma = queue.rdma.clone();
                drop(queue);
                if let Some(request) = rdma.try_start(target, &operation, owner) {
                    return Ok(request);
                }
                queue = self.get_queue(target);
            }
            _ => {}
        }
        let chunk_len = match operation.target.as_contiguous() {
            Some(_) if queue.is_bulk(&operation) && !is_intranode_route() => BULK_CHUNK_BYTES,
            Some(_) => BATCH_BYTES,
            None => NONCONTIGUOUS_CHUNK_BYTES,
        };
        for chunk in operation.split_chunks(chunk_len) {
            queue.push(target, chunk);
            if queue.unsent_bytes >= BATCH_BYTES {
                self.dispatch(target, &mut queue);
                drop(queue);
                self.wait_for_queue(target, |queue| queue.operations.len() < MAX_QUEUED_OPERATIONS);
                queue = self.get_queue(target);
            }
        }
        let Some(window) = owner.filter(|_| !queue.operations.is_empty()) else { return Ok(COMPLETED_REQUEST) };
        if is_intranode_route() {
            drop(queue);
            return self.flush_target(target, false).map(|()| COMPLETED_REQUEST);
        }
        let (last, request) = (queue.last_sequence(), request::create(RequestOwner::Win(window)));
        queue.requests.push_back((last, request));
        self.dispatch_all(target, &mut queue);
        Ok(request)
    }

    /// Queues `sync_op` after the operations to `target`, and sends them. A lock request waits for the next batch.
    pub fn send_sync_op(&self, target: &Target, sync_op: SyncOp) {
        if matches!(sync_op, SyncOp::Unlock(_) | SyncOp::Complete) {
            self.wait_for_queue(target, |queue| queue.rdma.is_idle());
        }
        let queue = &mut *self.get_active_queue(target);
        queue.push(target, Operation::from_sync(sync_op));
        if !matches!(sync_op, SyncOp::Lock(_)) {
            self.dispatch_all(target, queue);
        }
    }

    /// Ends the `MPI_Win_start` epoch for `target`. Where possible the notification is part of the last batch.
    pub fn complete_access(&self, target: &Target) -> Result {
        if let Some(result) = self.flush_deferred(Some(target), Some(SyncOp::Complete)) {
            return result;
        }
        if target.route.get() == Route::Intranode
            && let Some(mut queue) = self.find_queue(target).map(RefCell::borrow_mut)
            && (1..BATCH_BYTES - RECORD_BYTES).contains(&queue.unsent_bytes)
        {
            queue.push(target, Operation::from_sync(SyncOp::Complete));
            while queue.batches.is_empty() && intranode::try_mailbox(&self.memory, target, &mut queue) {
                if queue.operations.is_empty() {
                    return queue.take_error();
                }
            }
            if queue.operations.iter().all(|operation| operation.result.is_empty()) {
                active_message::send_batch(&self.memory, target, &mut queue, &self.pending_sends);
                return Ok(());
            }
            queue.operations.pop_back();
            queue.unsent_bytes -= RECORD_BYTES;
        }
        if target.is_intranode && (target.route.get() == Route::Intranode || self.find_queue(target).is_none()) {
            let result = self.flush_target(target, false);
            self.memory.apply_sync_op(self.memory.get_control(target), self.memory.rank, SyncOp::Complete);
            return result;
        }
        self.send_sync_op(target, SyncOp::Complete);
        self.flush_target(target, true)
    }

    /// Handles the response of `rank` to its oldest pending batch.
    pub async fn handle_response(&self, rank: u32, response: &ActiveMessage) {
        let target = self.memory.targets.get(rank as usize).filter(|target| target.peer == response.from);
        let Some((target, Some(queue))) = target.map(|target| (target, self.find_queue(target))) else {
            abort_malformed(response)
        };
        active_message::complete_batch(target, queue, response).await;
        self.dispatch(target, &mut queue.borrow_mut());
    }

    #[inline]
    fn dispatch_all(&self, target: &Target, queue: &mut Queue) {
        queue.flush_sequence = queue.last_sequence();
        self.dispatch(target, queue);
    }

    /// Executes or sends full batches and the operations up to `flush_sequence`, as far as possible without blocking.
    fn dispatch(&self, target: &Target, queue: &mut Queue) {
        while queue.sent_sequence < queue.flush_sequence || queue.unsent_bytes >= BATCH_BYTES {
            let is_intranode_route = target.route.get() == Route::Intranode;
            // The mailbox and CMA must not overtake a pending batch.
            let is_direct = is_intranode_route && queue.batches.is_empty();
            if is_direct && intranode::try_mailbox(&self.memory, target, queue) {
                continue;
            }
            let is_cma_cheaper = is_direct
                && queue.operations.len() <= MAX_OVERSUBSCRIBED_CMA_OPS
                && queue.iter_unsent().all(|operation| operation.target.as_contiguous().is_some())
                && progress::is_oversubscribed();
            let uses_message = !is_intranode_route || self.is_fence_epoch.get() && !is_cma_cheaper;
            if uses_message && queue.batches.len() < MAX_PENDING_BATCHES {
                active_message::send_batch(&self.memory, target, queue, &self.pending_sends);
            } else if !uses_message && is_direct {
                intranode::execute_by_cma(&self.memory, target, queue);
            } else {
                return;
            }
        }
    }

    #[inline]
    fn wait_for_queue(&self, target: &Target, condition: impl Fn(&Queue) -> bool) {
        progress::wait_until(|| condition(&self.get_queue(target)).then_some(()));
    }

    /// Executes the deferred operation and `sync_op` through the mailbox, if the flush of `flushed` (`None` for all
    /// targets) includes it and its queue is empty. Otherwise queues the operation alone and returns `None`.
    #[inline(always)]
    fn flush_deferred(&self, flushed: Option<&Target>, sync_op: Option<SyncOp>) -> Option<Result> {
        let (rank, operation) = self.deferred.get()?;
        let target = &self.memory.targets[rank as usize];
        let try_execute = || {
            let queue =
                self.find_queue(target).filter(|_| flushed.is_none_or(|flushed| flushed.rank == rank))?.borrow();
            let is_idle = queue.operations.is_empty() && queue.error.is_none() && !progress::is_oversubscribed();
            let client = queue.client.as_ref().filter(|client| is_idle && client.is_available())?;
            // SAFETY: the contract of `try_enqueue`.
            let (envelope, operation) = (self.memory.get_envelope(0), unsafe { operation.to_operation() });
            let Some(sync_op) = sync_op else { return client.execute_inline(envelope, &[operation]) };
            let operations = [operation, Operation::from_sync(sync_op)];
            MailboxClient::fits_inline(&operations).then(|| client.execute_inline(envelope, &operations))?
        };
        let Some(response) = try_execute() else {
            self.enqueue_deferred();
            return None;
        };
        self.deferred.set(None);
        Some(if response.is_in_range { Ok(()) } else { Err(create_range_error(target)) })
    }

    /// Waits until the operations to `target` are complete there, or with `is_local`, until they need no local
    /// resources.
    pub fn flush_target(&self, target: &Target, is_local: bool) -> Result {
        let Some(queue) = self.find_queue(target) else { return Ok(()) };
        if let Some(result) = self.flush_deferred(Some(target), None) {
            return result;
        }
        let last = queue.borrow().last_sequence();
        self.dispatch_all(target, &mut queue.borrow_mut());
        self.wait_for_queue(target, |queue| {
            let is_complete = match is_local {
                true => {
                    queue.sent_sequence >= last
                        && queue.completed_sequence >= queue.buffer_use_sequence.min(last)
                        && self.pending_sends.get() == 0
                }
                false => queue.completed_sequence >= last,
            };
            is_complete && queue.rdma.is_idle()
        });
        queue.borrow_mut().take_error()
    }

    /// [`Self::flush_target`] for every target.
    #[inline(always)]
    pub fn flush_all(&self, is_local: bool) -> Result {
        let is_idle = self.deferred.get().is_none() && self.active_targets.borrow().is_empty();
        if is_idle { Ok(()) } else { self.flush_active_targets(is_local) }
    }

    #[inline(never)]
    fn flush_active_targets(&self, is_local: bool) -> Result {
        let mut result = self.flush_deferred(None, None).unwrap_or(Ok(()));
        if self.active_targets.borrow().is_empty() {
            return result;
        }
        let ranks: smallvec::SmallVec<u32, 16> = self.active_targets.borrow().as_slice().into();
        let targets = ranks.iter().map(|&rank| &self.memory.targets[rank as usize]);
        targets.clone().for_each(|target| self.dispatch_all(target, &mut self.get_queue(target)));
        for target in targets {
            result = result.and(self.flush_target(target, is_local));
        }
        self.active_targets.borrow_mut().retain(|&rank| {
            let queue = &mut *self.get_queue(&self.memory.targets[rank as usize]);
            queue.is_listed = !queue.operations.is_empty() || !queue.rdma.is_idle() || queue.error.is_some();
            queue.is_listed
        });
        result
    }
}
