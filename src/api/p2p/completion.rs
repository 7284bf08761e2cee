//! The wait, test and get-status functions (MPI 5.0, §3.7.3 to §3.7.6).

use super::status::{set_errhandler_target, store_completion, store_status};
use super::vci_path;
use crate::api::prelude::*;
use crate::object::error_code;
use crate::p2p;
use crate::progress::request::{self, Completion, RequestPhase};
use crate::progress::{self, Status, WaitTarget};
use crate::runtime::Error;

/// The three groups of functions differ only in whether they block, and whether they finish the requests.
#[derive(Clone, Copy, PartialEq)]
enum CompletionMode {
    Wait,
    Test,
    GetStatus,
}

use CompletionMode::{GetStatus, Test, Wait};

impl CompletionMode {
    #[inline(always)]
    unsafe fn poll_condition<T>(
        self, requests: RequestArray, mut condition: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let condition = || condition().transpose();
        let get_target = move || WaitTarget::Requests((0..requests.1).map(|index| *requests.0.add(index)).collect());
        if self == Wait {
            Some(progress::wait_with_target(get_target, condition))
        } else {
            progress::test_with_target(get_target, condition)
        }
        .transpose()
    }

    /// Returns the result of a request that is not pending, and finishes it except for `GetStatus`.
    #[inline(always)]
    unsafe fn take_completion(self, request: *mut MPI_Request) -> Completion {
        if self == GetStatus { request::get_completion(*request) } else { request::finish(&mut *request) }
    }
}

/// The address and length of `array_of_requests`. User callbacks may modify it during a call, so it is not a slice.
#[derive(Clone, Copy)]
struct RequestArray(*mut MPI_Request, usize);

impl RequestArray {
    #[inline(always)]
    unsafe fn new(count: c_int, array_of_requests: *const MPI_Request) -> Result<Self> {
        Ok(Self(array_of_requests.cast_mut(), array!(array_of_requests, count!(count)?)?.len()))
    }

    #[inline(always)]
    unsafe fn get_phase(self, index: usize) -> Result<RequestPhase> {
        request::get_phase(*self.0.add(index))
    }

    /// Returns the index of the first complete request, or `Some(None)` if no request is active.
    unsafe fn find_first_complete(self) -> Result<Option<Option<usize>>> {
        let (mut index, mut has_pending) = (0, false);
        while index < self.1 {
            index += request::skip_incomplete(
                std::slice::from_raw_parts(self.0.add(index), self.1 - index),
                &mut has_pending,
            );
            if index < self.1 {
                match self.get_phase(index)? {
                    RequestPhase::Complete => return Ok(Some(Some(index))),
                    phase => has_pending |= phase == RequestPhase::Pending,
                }
                index += 1;
            }
        }
        Ok((!has_pending).then_some(None))
    }
}

/// Fills an array of statuses. It sets `MPI_ERROR` on success too, because programs written for MPICH read it.
struct StatusWriter {
    array: *mut MPI_Status,
    len: usize,
    first_failure: Option<(Error, progress::RequestOwner)>,
}

impl StatusWriter {
    #[inline(always)]
    fn new(array: *mut MPI_Status) -> Self {
        Self {
            array: if array == MPI_STATUSES_IGNORE { std::ptr::null_mut() } else { array },
            len: 0,
            first_failure: None,
        }
    }

    /// Returns null if the statuses are ignored.
    #[inline(always)]
    fn get_next_ptr(&self) -> *mut MPI_Status {
        if self.array.is_null() { self.array } else { self.array.wrapping_add(self.len) }
    }

    #[inline(always)]
    unsafe fn push(&mut self, completion: Completion) {
        store_status(completion.status, self.get_next_ptr());
        if !self.array.is_null() {
            (*self.get_next_ptr()).MPI_ERROR =
                completion.error.as_ref().map_or(MPI_SUCCESS, |error| error_code::encode("a request", error));
        }
        if let Some(error) = completion.error {
            self.first_failure.get_or_insert((error, completion.owner));
        }
        self.len += 1;
    }

    #[inline(always)]
    fn finish(self) -> Result {
        self.first_failure
            .map_or(Ok(()), |(cause, owner)| Err(set_errhandler_target(owner, error!(MPI_ERR_IN_STATUS, "{cause}"))))
    }
}

/// Stores the status of a null or inactive request, which includes `MPI_ERROR`.
unsafe fn store_empty_status(status: *mut MPI_Status) {
    store_status(Status::EMPTY, status);
    if status != MPI_STATUS_IGNORE && !status.is_null() {
        (*status).MPI_ERROR = MPI_SUCCESS;
    }
}

/// Finishes the prefix of `requests` that completed successfully, and returns its length. `statuses` may be null.
#[inline(always)]
unsafe fn finish_completed(requests: RequestArray, statuses: *mut MPI_Status, sets_errors: bool) -> usize {
    let requests = std::slice::from_raw_parts_mut(requests.0, requests.1);
    if statuses.is_null() || statuses == MPI_STATUSES_IGNORE {
        return request::finish_prefix(requests, |_, _| ());
    }
    request::finish_prefix(requests, |index, status| {
        store_status(*status, statuses.add(index));
        if sets_errors {
            (*statuses.add(index)).MPI_ERROR = MPI_SUCCESS;
        }
    })
}

#[inline(always)]
unsafe fn complete_one(
    mode: CompletionMode, request: *mut MPI_Request, flag: *mut c_int, status: *mut MPI_Status,
) -> Result {
    let handle = get!(request)?;
    put!(flag, 0)?;
    if mode == CompletionMode::Wait && handle != MPI_REQUEST_NULL {
        super::receive::spin_on_sole_receive(handle);
        if finish_completed(RequestArray(request, 1), status, false) == 1 {
            return Ok(());
        }
    }
    let phase = mode.poll_condition(RequestArray(request, 1), || {
        Ok(Some(request::get_phase(handle)?).filter(|&phase| phase != RequestPhase::Pending))
    })?;
    flag.write(phase.is_some().into());
    match phase {
        Some(RequestPhase::Complete) => return store_completion(mode.take_completion(request), status),
        Some(_) => store_empty_status(status),
        None => {}
    }
    Ok(())
}

unsafe fn complete_any(
    mode: CompletionMode, requests: RequestArray, indx: *mut c_int, flag: *mut c_int, status: *mut MPI_Status,
) -> Result {
    put!(indx, MPI_UNDEFINED).and(put!(flag, 0))?;
    let found = mode.poll_condition(requests, || requests.find_first_complete())?;
    flag.write(found.is_some().into());
    match found {
        Some(Some(index)) => {
            indx.write(index as c_int);
            return store_completion(mode.take_completion(requests.0.add(index)), status);
        }
        Some(None) => store_empty_status(status),
        None => {}
    }
    Ok(())
}

unsafe fn complete_some(
    mode: CompletionMode, requests: RequestArray, outcount: *mut c_int, array_of_indices: *mut c_int,
    statuses: *mut MPI_Status,
) -> Result {
    put!(outcount, 0)?;
    let indices = array!(mut array_of_indices, requests.1)?;
    let mut statuses = StatusWriter::new(statuses);
    // Poll even if a request is complete, so that one that always completes immediately cannot starve the others.
    if p2p::is_initialized() {
        progress::poll_once();
    }
    match mode.poll_condition(requests, || requests.find_first_complete())? {
        Some(None) => outcount.write(MPI_UNDEFINED),
        Some(Some(first)) => {
            for index in
                (first..requests.1).filter(|&index| matches!(requests.get_phase(index), Ok(RequestPhase::Complete)))
            {
                indices[statuses.len] = index as c_int;
                statuses.push(mode.take_completion(requests.0.add(index)));
            }
            outcount.write(statuses.len as c_int);
        }
        None => {}
    }
    statuses.finish()
}

#[inline(always)]
unsafe fn complete_all(
    mode: CompletionMode, requests: RequestArray, flag: *mut c_int, array_of_statuses: *mut MPI_Status,
) -> Result {
    put!(flag, 0)?;
    // `Test` changes no request unless all are complete. `Wait` finishes each as soon as it completes.
    let mut complete_count = 0;
    let mut statuses = StatusWriter::new(array_of_statuses);
    let all_complete = mode.poll_condition(
        requests,
        #[inline(always)]
        || {
            while complete_count < requests.1 {
                if mode == Wait {
                    complete_count += finish_completed(
                        RequestArray(requests.0.add(complete_count), requests.1 - complete_count),
                        statuses.get_next_ptr(),
                        true,
                    );
                    statuses.len = complete_count;
                    if complete_count == requests.1 {
                        break;
                    }
                }
                if requests.get_phase(complete_count)? == RequestPhase::Pending {
                    return Ok(None);
                }
                if mode == Wait {
                    push_completion(mode, requests.0.add(complete_count), &mut statuses);
                }
                complete_count += 1;
            }
            Ok(Some(()))
        },
    )?;
    if all_complete.is_some() {
        flag.write(1);
        (statuses.len..requests.1).for_each(|index| push_completion(mode, requests.0.add(index), &mut statuses));
    }
    statuses.finish()
}

#[inline(never)]
unsafe fn push_completion(mode: CompletionMode, request: *mut MPI_Request, statuses: &mut StatusWriter) {
    statuses.push(mode.take_completion(request));
}

/// Waits for a request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Wait(request: *mut MPI_Request, status: *mut MPI_Status) -> c_int {
    call!(Wait(request, status) on (),
        fast_path !request.is_null() && finish_completed(RequestArray(request, 1), status, false) == 1,
        vci_path vci_path::try_complete_one(request, None, status)
        => complete_one(Wait, request, &mut 0, status))
}

/// Finishes a request if it is complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Test(request: *mut MPI_Request, flag: *mut c_int, status: *mut MPI_Status) -> c_int {
    call!(Test(request, flag, status) on (),
        vci_path vci_path::try_complete_one(request, Some(flag), status)
        => complete_one(Test, request, flag, status))
}

/// Whether a request is complete, without finishing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Request_get_status(
    request: MPI_Request, flag: *mut c_int, status: *mut MPI_Status,
) -> c_int {
    call!(Request_get_status(request, flag, status) => complete_one(GetStatus, &mut { request }, flag, status))
}

/// Waits for any one of the requests.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Waitany(
    count: c_int, array_of_requests: *mut MPI_Request, indx: *mut c_int, status: *mut MPI_Status,
) -> c_int {
    call!(Waitany(count, array_of_requests, indx, status) on (),
        vci_path vci_path::try_complete_any(count, array_of_requests, indx, None, status)
        => complete_any(Wait, RequestArray::new(count, array_of_requests)?, indx, &mut 0, status))
}

/// Finishes one of the requests, if any is complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Testany(
    count: c_int, array_of_requests: *mut MPI_Request, indx: *mut c_int, flag: *mut c_int, status: *mut MPI_Status,
) -> c_int {
    call!(Testany(count, array_of_requests, indx, flag, status) on (),
        vci_path vci_path::try_complete_any(count, array_of_requests, indx, Some(flag), status)
        => complete_any(Test, RequestArray::new(count, array_of_requests)?, indx, flag, status))
}

/// Finds a request that is complete, without finishing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Request_get_status_any(
    count: c_int, array_of_requests: *const MPI_Request, indx: *mut c_int, flag: *mut c_int, status: *mut MPI_Status,
) -> c_int {
    call!(Request_get_status_any(count, array_of_requests, indx, flag, status) => complete_any(GetStatus, RequestArray::new(count, array_of_requests)?, indx, flag, status))
}

/// Waits for at least one of the requests, and finishes all that are complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Waitsome(
    incount: c_int, array_of_requests: *mut MPI_Request, outcount: *mut c_int, array_of_indices: *mut c_int,
    array_of_statuses: *mut MPI_Status,
) -> c_int {
    call!(Waitsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses) => complete_some(Wait, RequestArray::new(incount, array_of_requests)?, outcount, array_of_indices, array_of_statuses))
}

/// Finishes the requests that are complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Testsome(
    incount: c_int, array_of_requests: *mut MPI_Request, outcount: *mut c_int, array_of_indices: *mut c_int,
    array_of_statuses: *mut MPI_Status,
) -> c_int {
    call!(Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses) => complete_some(Test, RequestArray::new(incount, array_of_requests)?, outcount, array_of_indices, array_of_statuses))
}

/// Finds the requests that are complete, without finishing them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Request_get_status_some(
    incount: c_int, array_of_requests: *const MPI_Request, outcount: *mut c_int, array_of_indices: *mut c_int,
    array_of_statuses: *mut MPI_Status,
) -> c_int {
    call!(Request_get_status_some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses) => complete_some(GetStatus, RequestArray::new(incount, array_of_requests)?, outcount, array_of_indices, array_of_statuses))
}

/// Waits for all the requests.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Waitall(
    count: c_int, array_of_requests: *mut MPI_Request, array_of_statuses: *mut MPI_Status,
) -> c_int {
    call!(Waitall(count, array_of_requests, array_of_statuses) on (),
        vci_path vci_path::try_complete_array(count, array_of_requests, None, array_of_statuses)
        => complete_all(Wait, RequestArray::new(count, array_of_requests)?, &mut 0, array_of_statuses))
}

/// Finishes all the requests, if all are complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Testall(
    count: c_int, array_of_requests: *mut MPI_Request, flag: *mut c_int, array_of_statuses: *mut MPI_Status,
) -> c_int {
    call!(Testall(count, array_of_requests, flag, array_of_statuses) on (),
        vci_path vci_path::try_complete_array(count, array_of_requests, Some(flag), array_of_statuses)
        => complete_all(Test, RequestArray::new(count, array_of_requests)?, flag, array_of_statuses))
}

/// Whether all the requests are complete, without finishing them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Request_get_status_all(
    count: c_int, array_of_requests: *const MPI_Request, flag: *mut c_int, array_of_statuses: *mut MPI_Status,
) -> c_int {
    call!(Request_get_status_all(count, array_of_requests, flag, array_of_statuses) => complete_all(GetStatus, RequestArray::new(count, array_of_requests)?, flag, array_of_statuses))
}
