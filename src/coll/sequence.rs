//! The order of a team's collective calls. Calls may complete in any order, but only the oldest active call may use
//! shared-memory slots.

use super::signature::{CallForm, Operation, Signature};
use crate::progress::TaskWaker;
use crate::runtime::hash::{FxHashMap, FxHashSet};
use crate::runtime::{Error, Result};
use std::cell::{Cell, RefCell};
use std::task::Poll;

#[derive(Default)]
pub struct CallSequence {
    pub call_count: Cell<u64>,
    /// The signature of the latest call.
    pub signature: Cell<Signature>,
    /// The number of the oldest incomplete call, or `call_count` if there is none.
    pub oldest_active: Cell<u64>,
    /// Allocated only while calls overlap.
    overlap: RefCell<Option<Box<OverlappingCalls>>>,
    /// The algorithm that the debug log named last.
    pub logged_algorithm: Cell<&'static str>,
}

/// The calls that are newer than the oldest active one, by number.
#[derive(Default)]
struct OverlappingCalls {
    completed: FxHashSet<u64>,
    waiting: FxHashMap<u64, TaskWaker>,
}

/// A call's number in the sequence, and its signature.
pub type CallId = (u64, Signature);

impl CallSequence {
    #[inline(always)]
    pub fn begin_call(&self, operation: Operation) -> CallId {
        self.signature.update(|signature| signature.get_next(operation));
        (self.call_count.replace(self.call_count.get() + 1), self.signature.get())
    }

    #[cold]
    fn complete_overlapping_call(&self, number: u64) {
        let mut storage = self.overlap.borrow_mut();
        let overlap = storage.get_or_insert_default();
        overlap.completed.insert(number);
        while overlap.completed.remove(&self.oldest_active.get()) {
            self.oldest_active.update(|number| number + 1);
        }
        if let Some(waker) = overlap.waiting.remove(&self.oldest_active.get()) {
            waker.wake();
        }
        storage.take_if(|overlap| overlap.completed.is_empty() && overlap.waiting.is_empty());
    }
}

/// An active call. Dropping the guard completes it.
pub struct SequenceGuard<'a> {
    pub sequence: &'a CallSequence,
    pub number: u64,
    pub signature: Signature,
    pub form: CallForm,
    /// The first error. The call continues after it, because peers and pending transfers depend on its completion.
    pub error: Cell<Option<Error>>,
}

impl<'a> SequenceGuard<'a> {
    #[inline(always)]
    pub fn new(sequence: &'a CallSequence, (number, signature): CallId, form: CallForm) -> Self {
        Self { sequence, number, signature, form, error: Cell::new(None) }
    }

    #[inline(always)]
    pub fn take_result(&self) -> Result {
        self.error.take().map_or(Ok(()), Err)
    }

    #[inline(always)]
    pub fn is_oldest(&self) -> bool {
        self.sequence.oldest_active.get() == self.number
    }

    pub fn wait_until_oldest(&self) -> impl Future<Output = ()> {
        std::future::poll_fn(|task| {
            if self.is_oldest() {
                return Poll::Ready(());
            }
            let waiter = TaskWaker::from_context(task).map(|waker| (self.number, waker));
            self.sequence.overlap.borrow_mut().get_or_insert_default().waiting.extend(waiter);
            Poll::Pending
        })
    }
}

impl Drop for SequenceGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_oldest() && self.sequence.overlap.borrow().is_none() {
            self.sequence.oldest_active.set(self.number + 1);
        } else {
            self.sequence.complete_overlapping_call(self.number);
        }
    }
}
