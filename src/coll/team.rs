//! A group of ranks with a sequence of collective calls, in blocking, nonblocking and persistent form.

use super::context::CollContext;
use super::members::Members;
use super::sequence::{CallId, CallSequence, SequenceGuard};
use super::shm::{self, ContiguousArgs};
use super::signature::{CallForm, Kind, Operation};
use crate::abi::MPI_Request;
use crate::object::Group;
use crate::p2p::Context;
use crate::progress::{self, RequestOwner, Status, WaitTarget, request};
use crate::runtime::Result;
use std::cell::Cell;
use std::rc::Rc;

/// The fast path makes no progress on other operations, so one call in this many takes the general path.
const GENERAL_PATH_INTERVAL_CALLS: u64 = 256;

pub struct Team {
    members: Members,
    sequence: CallSequence,
    fork_count: Cell<u64>,
}

impl Team {
    /// This process is a member of `group`. All members pass the same `context`, which no other team uses.
    pub fn new(group: Rc<Group>, context: Context) -> Rc<Self> {
        let members = Members::new(group, context.derive([u64::from_le_bytes(*b"collecti")]));
        Rc::new(Self { members, sequence: CallSequence::default(), fork_count: Cell::new(0) })
    }

    /// Creates a team of the same ranks with a separate call sequence. Collective, but without communication.
    pub fn fork(&self) -> Rc<Self> {
        let index = self.fork_count.replace(self.fork_count.get() + 1);
        Self::new(self.group().clone(), self.members.context.derive([index]))
    }

    pub fn group(&self) -> &Rc<Group> {
        &self.members.group
    }

    /// The context ID that identifies this team.
    pub fn get_context(&self) -> Context {
        self.members.context
    }

    pub fn get_call_count(&self) -> u64 {
        self.sequence.call_count.get()
    }

    pub fn get_oldest_active_call(&self) -> Option<u64> {
        Some(self.sequence.oldest_active.get()).filter(|&number| number < self.get_call_count())
    }

    /// Describes call `number` for deadlock reports.
    #[cold]
    pub fn get_wait_reason(&self, number: u64) -> WaitTarget {
        WaitTarget::Collective { context: self.get_context().0, number, members: self.group().clone() }
    }

    /// Whether all members can map each other's memory. The result is the same on all of them.
    pub fn is_intranode(&self) -> bool {
        self.members.is_intranode()
    }

    /// The fast path. If it returns false, the caller must poll for progress once and then run the same collective on
    /// the general path.
    #[inline(always)]
    pub fn try_single_round(&self, operation: Operation, args: ContiguousArgs, is_blocking: bool) -> bool {
        let Some(Some(segment)) = self.members.segment.get() else { return false };
        let (sequence, number) = (&self.sequence, self.get_call_count());
        if sequence.oldest_active.get() != number || number.is_multiple_of(GENERAL_PATH_INTERVAL_CALLS) {
            return false;
        }
        let signature = sequence.signature.get().get_next(operation);
        let is_complete =
            shm::try_single_round(segment, self.members.settings, operation, args, signature, is_blocking);
        if is_complete {
            sequence.signature.set(signature);
            sequence.call_count.set(number + 1);
            sequence.oldest_active.set(number + 1);
        }
        is_complete
    }

    /// Runs an internal blocking collective.
    #[inline(always)]
    pub fn run<T>(&self, body: impl AsyncFnOnce(&CollContext) -> T) -> Result<T> {
        self.run_operation(Kind::Internal.into(), body)
    }

    /// Runs a blocking collective.
    #[inline(always)]
    pub fn run_operation<T>(&self, operation: Operation, body: impl AsyncFnOnce(&CollContext) -> T) -> Result<T> {
        let guard = SequenceGuard::new(&self.sequence, self.sequence.begin_call(operation), CallForm::Blocking);
        let context = CollContext::new(&guard, &self.members);
        let value = progress::block_on_with_target(|| self.get_wait_reason(guard.number), body(&context));
        guard.take_result().map(|()| value)
    }

    /// Starts an internal nonblocking collective, whose request completes with the result of `body`.
    #[inline(always)]
    pub fn start(
        self: &Rc<Self>, owner: RequestOwner, body: impl AsyncFnOnce(&CollContext) -> Result<Status> + 'static,
    ) -> MPI_Request {
        let (team, id) = (self.clone(), self.sequence.begin_call(Kind::Internal.into()));
        progress::spawn(owner, async move {
            let guard = SequenceGuard::new(&team.sequence, id, CallForm::Nonblocking);
            let result = body(&CollContext::new(&guard, &team.members)).await;
            guard.take_result().and(result)
        })
    }

    /// Starts a nonblocking collective.
    #[inline(never)]
    pub fn start_operation(
        self: &Rc<Self>, operation: Operation, owner: RequestOwner, body: impl AsyncFn(&CollContext) + 'static,
    ) -> MPI_Request {
        let (team, id) = (self.clone(), self.sequence.begin_call(operation));
        progress::spawn(owner, async move { team.run_task(id, CallForm::Nonblocking, &body).await })
    }

    /// Creates a persistent collective. It runs on a forked team, because ranks may start persistent requests in
    /// different orders. Each start tries the fast path with `args`.
    #[inline(never)]
    pub fn create_persistent(
        &self, operation: Operation, owner: RequestOwner, args: Option<ContiguousArgs>,
        body: impl AsyncFn(&CollContext) + 'static,
    ) -> MPI_Request {
        let state = Rc::new((self.fork(), body));
        let start = move || {
            progress::count_operation();
            if args.as_ref().is_some_and(|args| state.0.try_persistent_round(operation, args)) {
                return Ok(request::COMPLETED_REQUEST);
            }
            progress::poll_once();
            let (state, id) = (state.clone(), state.0.sequence.begin_call(operation));
            Ok(progress::spawn(owner, async move { state.0.run_task(id, CallForm::Persistent, &state.1).await }))
        };
        request::create_persistent(start, owner)
    }

    /// One copy of the fast path for all persistent collectives.
    #[inline(never)]
    fn try_persistent_round(&self, operation: Operation, args: &ContiguousArgs) -> bool {
        self.try_single_round(operation, *args, false)
    }

    #[inline(always)]
    async fn run_task(&self, id: CallId, form: CallForm, body: &impl AsyncFn(&CollContext)) -> Result<Status> {
        let guard = SequenceGuard::new(&self.sequence, id, form);
        body(&CollContext::new(&guard, &self.members)).await;
        guard.take_result().map(|()| Status::EMPTY)
    }
}
