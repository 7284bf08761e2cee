//! Starting, cancelling and freeing requests, and generalized requests (MPI 5.0, §3.8.4, §3.9, §13.2).

use super::status::{set_errhandler_target, store_status};
use crate::api::prelude::*;
use crate::progress::Status;
use crate::progress::request::{self, GeneralizedOp};
use crate::runtime::{Error, lock};

#[allow(non_camel_case_types)]
pub type MPI_Grequest_query_function = unsafe extern "C" fn(extra_state: *mut c_void, status: *mut MPI_Status) -> c_int;
#[allow(non_camel_case_types)]
pub type MPI_Grequest_free_function = unsafe extern "C" fn(extra_state: *mut c_void) -> c_int;
#[allow(non_camel_case_types)]
pub type MPI_Grequest_cancel_function = unsafe extern "C" fn(extra_state: *mut c_void, complete: c_int) -> c_int;

struct Callbacks {
    query_fn: Option<MPI_Grequest_query_function>,
    free_fn: Option<MPI_Grequest_free_function>,
    cancel_fn: Option<MPI_Grequest_cancel_function>,
    extra_state: *mut c_void,
}

fn run_callback<F>(name: &str, function: Option<F>, call: impl FnOnce(F) -> c_int) -> Result {
    match function.map_or(MPI_SUCCESS, |function| lock::unlocked(|| call(function))) {
        MPI_SUCCESS => Ok(()),
        code => Err(Error::new(code, format_args!("the generalized request's {name} returned {code}"))),
    }
}

impl GeneralizedOp for Callbacks {
    fn query(&self) -> (Status, Result) {
        let mut status = MPI_Status::default();
        unsafe { store_status(Status::EMPTY, &mut status) };
        let result = run_callback("query_fn", self.query_fn, |query| unsafe { query(self.extra_state, &mut status) });
        (
            Status {
                source: status.MPI_SOURCE,
                tag: status.MPI_TAG,
                len: status.bytes(),
                cancelled: status.cancelled(),
            },
            result,
        )
    }

    fn free(&self) -> Result {
        run_callback("free_fn", self.free_fn, |free| unsafe { free(self.extra_state) })
    }

    fn cancel(&self, is_complete: bool) -> Result {
        run_callback("cancel_fn", self.cancel_fn, |cancel| unsafe { cancel(self.extra_state, is_complete.into()) })
    }
}

/// Runs `action`, and directs its error to the error handler of the request's owner.
#[inline(always)]
pub fn with_request_errhandler<T>(request: MPI_Request, action: impl FnOnce(MPI_Request) -> Result<T>) -> Result<T> {
    action(request).map_err(|error| set_errhandler_target(request::get_owner(request), error))
}

/// Starts a persistent request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Start(request: *mut MPI_Request) -> c_int {
    call!(Start(request) => with_request_errhandler(get!(request)?, request::start))
}

/// Starts persistent requests, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Startall(count: c_int, array_of_requests: *mut MPI_Request) -> c_int {
    call!(Startall(count, array_of_requests) => {
        array!(array_of_requests, count!(count)?)?.iter().try_for_each(|&request| with_request_errhandler(request, request::start))
    })
}

/// Requests the cancellation of an operation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Cancel(request: *mut MPI_Request) -> c_int {
    call!(Cancel(request) => with_request_errhandler(get!(request)?, request::cancel))
}

/// Frees a request. A pending operation continues.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Request_free(request: *mut MPI_Request) -> c_int {
    call!(Request_free(request) => {
        with_request_errhandler(get!(request)?, request::free)?;
        put!(request, MPI_REQUEST_NULL)
    })
}

/// Creates a request for an operation that the program implements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Grequest_start(
    query_fn: Option<MPI_Grequest_query_function>, free_fn: Option<MPI_Grequest_free_function>,
    cancel_fn: Option<MPI_Grequest_cancel_function>, extra_state: *mut c_void, request: *mut MPI_Request,
) -> c_int {
    call!(Grequest_start(query_fn, free_fn, cancel_fn, extra_state, request) => put!(request, request::create_generalized(Callbacks { query_fn, free_fn, cancel_fn, extra_state })))
}

/// Marks a generalized request as complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Grequest_complete(request: MPI_Request) -> c_int {
    call!(Grequest_complete(request) => request::complete_generalized(request))
}
