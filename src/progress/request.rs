//! The request life cycle (MPI 5.0, §3.7 to §3.9, §13.2): start, completion, cancellation and release.

pub use super::request_pool::{COMPLETED_REQUEST, GeneralizedOp, PersistentOp, RequestOutcome, abort_uninitialized};

use super::hooks::WaitTarget;
use super::request_pool::{REQUESTS, RequestExtra, RequestOwner, RequestPool, RequestState, TaskWaker};
use super::status::Status;
use super::vci::{for_each_pool, get_request_vci, mark_awaited, with_pool, with_vci_pool};
use super::wait::{get_engine, wait_with_target, wake_other_threads};
use crate::abi::{MPI_REQUEST_NULL, MPI_Request};
use crate::object::invalid_handle_error;
use crate::runtime::{Error, Result};
use std::any::Any;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

#[derive(Clone, Copy, PartialEq)]
pub enum RequestPhase {
    /// Null, or persistent and not started.
    Inactive,
    Pending,
    Complete,
}

/// The result of a request.
pub struct Completion {
    pub status: Status,
    pub error: Option<Error>,
    pub owner: RequestOwner,
}

impl Completion {
    const EMPTY: Self = Self::success(Status::EMPTY);

    #[inline(always)]
    pub const fn success(status: Status) -> Self {
        Self { status, error: None, owner: RequestOwner::None }
    }

    pub fn into_result(self) -> Result<Status> {
        self.error.map_or(Ok(self.status), Err)
    }
}

/// Returns a request that stays pending until it is passed to [`complete`].
pub fn create(owner: RequestOwner) -> MPI_Request {
    REQUESTS.borrow_mut().allocate(owner)
}

pub fn complete(request: MPI_Request, result: Result<Status>) {
    let mut requests = REQUESTS.borrow_mut();
    match result {
        Ok(status) => requests[request].status = status,
        Err(error) => requests[request].error = Some(error),
    }
    requests.complete(request);
}

pub fn create_completed(result: Result<Status>, owner: RequestOwner) -> MPI_Request {
    if matches!(result, Ok(Status::EMPTY)) {
        return COMPLETED_REQUEST;
    }
    let request = create(owner);
    complete(request, result);
    request
}

pub fn create_persistent(operation: impl PersistentOp, owner: RequestOwner) -> MPI_Request {
    create_with_extra(RequestExtra::Persistent { operation: Rc::new(operation), active: None }, owner)
}

pub fn create_generalized(operation: impl GeneralizedOp + 'static) -> MPI_Request {
    create_with_extra(RequestExtra::Generalized { operation: Rc::new(operation), is_freed: false }, RequestOwner::None)
}

fn create_with_extra(extra: RequestExtra, owner: RequestOwner) -> MPI_Request {
    let request = create(owner);
    REQUESTS.borrow_mut()[request].extra = Some(Box::new(extra));
    request
}

/// Validates `request` and clones its extra state, so that its callbacks can run while the pool is not borrowed.
fn get_extra(request: MPI_Request) -> Result<Option<RequestExtra>> {
    with_pool(request, |pool| match pool.get(request) {
        Some(entry) if entry.state != RequestState::Detached => Ok(entry.extra.as_deref().cloned()),
        _ => Err(invalid_handle_error(request)),
    })
}

pub fn get_owner(request: MPI_Request) -> RequestOwner {
    with_pool(request, |pool| pool.get(request).map_or(RequestOwner::None, |entry| entry.owner))
}

/// The number of entries that [`for_each_owner`] scans.
pub fn get_table_size() -> usize {
    let mut size = 0;
    for_each_pool(|pool| size += pool.as_mut_slice().len());
    size
}

/// Passes the owner of each allocated request to `visit`, which must not use requests.
pub fn for_each_owner(mut visit: impl FnMut(RequestOwner)) {
    for_each_pool(|pool| {
        let allocated = pool.as_mut_slice().iter().filter(|entry| entry.state != RequestState::Free);
        allocated.for_each(|entry| visit(entry.owner));
    });
}

/// Starts a persistent request.
#[inline]
pub fn start(request: MPI_Request) -> Result {
    #[cold]
    fn create_start_error(request: MPI_Request) -> Result {
        Err(match get_extra(request)? {
            Some(RequestExtra::Persistent { .. }) => {
                error!(MPI_ERR_REQUEST, "request {request:?} is still active; complete it before the next start")
            }
            _ => error!(MPI_ERR_REQUEST, "request {request:?} is not persistent, so it cannot be started"),
        })
    }
    let operation = match REQUESTS.borrow_mut().get(request).and_then(|entry| entry.extra.as_deref()) {
        Some(RequestExtra::Persistent { operation, active: None }) => Some(operation.clone()),
        _ => None,
    };
    let Some(operation) = operation else { return create_start_error(request) };
    let active = operation.start()?;
    REQUESTS.borrow_mut().set_active(request, Some(active));
    Ok(())
}

/// Returns the operation of a persistent request, if it is a `T`, and whether the request is active.
pub fn get_persistent_op<T: PersistentOp>(request: MPI_Request) -> Result<Option<(Rc<T>, bool)>> {
    let Some(RequestExtra::Persistent { operation, active }) = get_extra(request)? else { return Ok(None) };
    Ok((operation as Rc<dyn Any>).downcast().ok().map(|operation| (operation, active.is_some())))
}

/// Replaces the operation of a persistent request by `wrap(operation)`. Returns false for any other request.
pub fn wrap_persistent_op<T: PersistentOp>(request: MPI_Request, wrap: impl FnOnce(Rc<dyn PersistentOp>) -> T) -> bool {
    let mut requests = REQUESTS.borrow_mut();
    let extra = requests.get(request).and_then(|entry| entry.extra.as_deref_mut());
    let Some(RequestExtra::Persistent { operation, .. }) = extra else { return false };
    *operation = Rc::new(wrap(operation.clone()));
    true
}

#[inline]
pub fn get_phase(request: MPI_Request) -> Result<RequestPhase> {
    if request == MPI_REQUEST_NULL {
        return Ok(RequestPhase::Inactive);
    }
    let mut requests = REQUESTS.borrow_mut();
    let (active, state) = match requests.get(request) {
        Some(entry) => match entry.extra.as_deref() {
            Some(RequestExtra::Persistent { active: None, .. }) => return Ok(RequestPhase::Inactive),
            Some(&RequestExtra::Persistent { active: Some(active), .. }) => (active, get_state(&mut requests, active)),
            _ => (request, Some(entry.state)),
        },
        None => (request, None),
    };
    match state.or_else(|| get_vci_state(active)) {
        Some(RequestState::Complete) => Ok(RequestPhase::Complete),
        Some(RequestState::Pending) => Ok(RequestPhase::Pending),
        _ => Err(invalid_handle_error(request)),
    }
}

#[inline(always)]
fn get_state(pool: &mut RequestPool, request: MPI_Request) -> Option<RequestState> {
    pool.get(request).map(|entry| entry.state)
}

/// Returns `None` unless `request` is a valid request of a VCI. If it is pending, the next poll covers that VCI.
#[inline(never)]
fn get_vci_state(request: MPI_Request) -> Option<RequestState> {
    let vci = get_request_vci(request)?;
    let state = with_vci_pool(vci, |pool| get_state(pool, request))?;
    if state == RequestState::Pending {
        mark_awaited(vci);
    }
    Some(state)
}

/// The fast path of [`get_phase`] for an array: counts the leading requests that are null, or pending and not
/// persistent. Sets `has_pending` if any of them is pending.
#[inline(always)]
pub fn skip_incomplete(handles: &[MPI_Request], has_pending: &mut bool) -> usize {
    let mut requests = REQUESTS.borrow_mut();
    let mut is_incomplete = |handle| {
        let is_pending =
            requests.get(handle).is_some_and(|entry| entry.state == RequestState::Pending && entry.extra.is_none());
        *has_pending |= is_pending;
        is_pending
    };
    handles.iter().take_while(|&&handle| handle == MPI_REQUEST_NULL || is_incomplete(handle)).count()
}

/// The fast path of [`finish`] for an array: see [`super::RequestPool::finish_prefix`].
///
/// # Safety
/// The request pool is not borrowed, and `store_status` does not use it.
#[inline(always)]
pub unsafe fn finish_prefix(requests: &mut [MPI_Request], store_status: impl FnMut(usize, &Status)) -> usize {
    // SAFETY: the caller's contract.
    unsafe { &mut *REQUESTS.as_ptr() }.finish_prefix(requests, store_status)
}

#[inline(always)]
fn try_finish(request: &mut MPI_Request) -> Option<Completion> {
    let mut status = Status::EMPTY;
    let count = with_pool(
        *request,
        #[inline(always)]
        |pool| pool.finish_prefix(std::slice::from_mut(request), |_, result| status = *result),
    );
    (count == 1).then(|| Completion::success(status))
}

/// Returns the result of a request that is not pending, without changing the request.
pub fn get_completion(request: MPI_Request) -> Completion {
    match get_extra(request) {
        Err(_) | Ok(Some(RequestExtra::Persistent { active: None, .. })) => Completion::EMPTY,
        Ok(Some(RequestExtra::Persistent { active: Some(active), .. })) => {
            Completion { owner: get_owner(request), ..get_completion(active) }
        }
        Ok(Some(RequestExtra::Generalized { operation, .. })) => {
            let (status, result) = operation.query();
            Completion { status, error: result.err(), owner: RequestOwner::None }
        }
        Ok(None | Some(RequestExtra::Tracked)) => with_pool(request, |pool| {
            let entry = &pool[request];
            Completion { status: entry.status, error: entry.error.clone(), owner: entry.owner }
        }),
    }
}

/// Returns the result of a request that is not pending. A persistent request becomes inactive, and any other null.
#[inline(always)]
pub fn finish(request: &mut MPI_Request) -> Completion {
    try_finish(request).unwrap_or_else(|| finish_general(request))
}

fn finish_general(request: &mut MPI_Request) -> Completion {
    if *request == MPI_REQUEST_NULL {
        return Completion::EMPTY;
    }
    let mut completion = get_completion(*request);
    if let Ok(Some(RequestExtra::Persistent { active, .. })) = get_extra(*request) {
        REQUESTS.borrow_mut().set_active(*request, None);
        active.inspect(|&active| free_in_pool(active));
    } else if let Err(error) = free(std::mem::replace(request, MPI_REQUEST_NULL)) {
        completion.error = Some(error);
    }
    completion
}

/// Waits until `request` is not pending, and finishes it.
pub fn wait(request: &mut MPI_Request) -> Result<Completion> {
    if let Some(completion) = try_finish(request) {
        return Ok(completion);
    }
    let handle = *request;
    let condition = || get_phase(handle).map(|phase| (phase != RequestPhase::Pending).then_some(())).transpose();
    wait_with_target(|| WaitTarget::Requests(vec![handle]), condition)?;
    Ok(finish(request))
}

#[inline]
fn free_in_pool(request: MPI_Request) {
    with_pool(request, |pool| pool.free(request));
}

/// Frees the handle. A pending operation continues.
pub fn free(request: MPI_Request) -> Result {
    let extra = get_extra(request)?;
    match extra {
        None => {
            free_in_pool(request);
            return Ok(());
        }
        Some(RequestExtra::Persistent { active: Some(active), .. }) => free_in_pool(active),
        _ => {}
    }
    let mut requests = REQUESTS.borrow_mut();
    let entry = &mut requests[request];
    match &extra {
        Some(RequestExtra::Generalized { operation, is_freed }) if entry.state == RequestState::Pending => {
            ensure!(!is_freed, MPI_ERR_REQUEST, "request {request:?} was already freed");
            entry.extra = Some(Box::new(RequestExtra::Generalized { operation: operation.clone(), is_freed: true }));
            return Ok(());
        }
        Some(RequestExtra::Persistent { .. }) => entry.state = RequestState::Complete,
        _ => {}
    }
    requests[request].extra.take_if(|extra| !matches!(**extra, RequestExtra::Tracked));
    requests.free(request);
    drop(requests);
    if let Some(RequestExtra::Generalized { operation, .. }) = extra { operation.free() } else { Ok(()) }
}

pub fn complete_generalized(request: MPI_Request) -> Result {
    let Some(RequestExtra::Generalized { is_freed, .. }) = get_extra(request)? else {
        return Err(error!(MPI_ERR_REQUEST, "request {request:?} does not come from MPI_Grequest_start"));
    };
    REQUESTS.borrow_mut().complete(request);
    wake_other_threads();
    if is_freed { free(request) } else { Ok(()) }
}

pub fn cancel(request: MPI_Request) -> Result {
    match get_extra(request)? {
        Some(RequestExtra::Generalized { operation, .. }) => {
            operation.cancel(get_phase(request)? == RequestPhase::Complete)
        }
        Some(RequestExtra::Persistent { active, .. }) => active.map_or(Ok(()), cancel),
        None | Some(RequestExtra::Tracked) => {
            get_engine().cancel_request(request);
            wake_other_threads();
            Ok(())
        }
    }
}

/// Returns the active request of a persistent `request`, and any other valid `request` unchanged.
pub fn get_active_request(request: MPI_Request) -> Option<MPI_Request> {
    with_pool(request, |pool| pool.get_active(request))
}

/// Lists the requests that are not complete, including internal ones.
pub fn list_pending_requests() -> Vec<MPI_Request> {
    let mut handles = Vec::new();
    for_each_pool(|pool| {
        let entries = pool.as_mut_slice().iter();
        let pending = entries.filter(|entry| matches!(entry.state, RequestState::Pending | RequestState::Detached));
        handles.extend(pending.map(|entry| entry.handle));
    });
    handles
}

pub fn is_generalized(request: MPI_Request) -> bool {
    matches!(get_extra(request), Ok(Some(RequestExtra::Generalized { .. })))
}

/// Whether `request` is persistent or generalized, and has not been freed.
pub fn is_persistent_or_generalized(request: MPI_Request) -> bool {
    use RequestExtra::{Generalized, Persistent};
    matches!(get_extra(request), Ok(Some(Persistent { .. } | Generalized { is_freed: false, .. })))
}

/// Makes [`take_outcomes`] report `request`. Returns false if it is persistent, generalized or already released.
pub fn track_request(request: MPI_Request) -> bool {
    let mut requests = REQUESTS.borrow_mut();
    let entry = requests.get(request).filter(|_| request != COMPLETED_REQUEST);
    entry
        .is_some_and(|entry| matches!(**entry.extra.get_or_insert(RequestExtra::Tracked.into()), RequestExtra::Tracked))
}

pub fn take_outcomes() -> Vec<(MPI_Request, RequestOutcome)> {
    std::mem::take(&mut REQUESTS.borrow_mut().outcomes)
}

/// A non-persistent request as a future. Dropping it frees the handle, and the operation continues.
#[must_use]
pub struct RequestFuture(pub MPI_Request);

impl RequestFuture {
    /// Blocks the caller, which must not be a task.
    pub fn wait(mut self) -> Result<Status> {
        wait(&mut self.0)?.into_result()
    }

    /// Like [`Future::poll`], but also returns the status of a failed operation.
    #[inline]
    pub fn poll_completion(&mut self, context: &mut Context) -> Poll<Completion> {
        if let Some(completion) = try_finish(&mut self.0) {
            return Poll::Ready(completion);
        }
        if let Some(entry) = REQUESTS.borrow_mut().get_pending(self.0) {
            entry.waiter = TaskWaker::from_context(context);
            return Poll::Pending;
        }
        match get_vci_state(self.0) {
            // The thread that completes it may not hold the library lock, so it cannot wake a task.
            Some(RequestState::Pending) => {
                TaskWaker::from_context(context).inspect(|task| task.wake());
                Poll::Pending
            }
            _ => Poll::Ready(finish_general(&mut self.0)),
        }
    }
}

impl Future for RequestFuture {
    type Output = Result<Status>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        self.poll_completion(context).map(Completion::into_result)
    }
}

impl Drop for RequestFuture {
    #[inline]
    fn drop(&mut self) {
        if self.0 != MPI_REQUEST_NULL {
            free_in_pool(self.0);
        }
    }
}
