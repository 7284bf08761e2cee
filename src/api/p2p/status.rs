//! The status object (MPI 5.0, §3.2.5, §13.3).

use crate::api::entry;
use crate::api::prelude::*;
use crate::api::raise::ErrhandlerTarget;
use crate::progress::request::Completion;
use crate::progress::{RequestOwner, Status};
use crate::runtime::Error;

/// Does not write `MPI_ERROR`, which the functions that complete one request must leave unchanged.
#[inline(always)]
pub unsafe fn store_status(status: Status, to: *mut MPI_Status) {
    if to != MPI_STATUS_IGNORE && !to.is_null() {
        ((*to).MPI_SOURCE, (*to).MPI_TAG) = (status.source, status.tag);
        (*to).set_hidden(status.len, status.cancelled);
    }
}

#[inline]
pub unsafe fn store_completion(completion: Completion, to: *mut MPI_Status) -> Result {
    store_status(completion.status, to);
    completion.error.map_or(Ok(()), |error| Err(set_errhandler_target(completion.owner, error)))
}

/// Directs `error` to the error handler of `owner`, which is not an argument of the current call.
#[cold]
pub fn set_errhandler_target(owner: RequestOwner, error: Error) -> Error {
    match owner {
        RequestOwner::None => {}
        RequestOwner::Comm(comm) => entry::set_errhandler_target(ErrhandlerTarget::RequestComm(comm)),
        RequestOwner::Win(win) => entry::set_errhandler_target(ErrhandlerTarget::Win(win)),
        RequestOwner::File(file) => entry::set_errhandler_target(ErrhandlerTarget::File(file)),
    }
    error
}

fn check_status(status: *const MPI_Status) -> Result {
    ensure!(
        !status.is_null() && status != MPI_STATUS_IGNORE,
        MPI_ERR_ARG,
        "status is NULL or MPI_STATUS_IGNORE, but must point to a status"
    );
    Ok(())
}

unsafe fn get_status_mut<'a>(status: *mut MPI_Status) -> Result<&'a mut MPI_Status> {
    check_status(status).map(|()| &mut *status)
}

unsafe fn read_status(status: *const MPI_Status) -> Result<MPI_Status> {
    check_status(status).map(|()| status.read())
}

/// The status's `MPI_SOURCE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_get_source(status: *const MPI_Status, source: *mut c_int) -> c_int {
    call!(Status_get_source(status, source) => put!(source, read_status(status)?.MPI_SOURCE))
}

/// The status's `MPI_TAG`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_get_tag(status: *const MPI_Status, tag: *mut c_int) -> c_int {
    call!(Status_get_tag(status, tag) => put!(tag, read_status(status)?.MPI_TAG))
}

/// The status's `MPI_ERROR`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_get_error(status: *const MPI_Status, error: *mut c_int) -> c_int {
    call!(Status_get_error(status, error) => put!(error, read_status(status)?.MPI_ERROR))
}

/// Whether the operation was cancelled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Test_cancelled(status: *const MPI_Status, flag: *mut c_int) -> c_int {
    call!(Test_cancelled(status, flag) => put!(flag, read_status(status)?.cancelled().into()))
}

/// Sets the status's `MPI_SOURCE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_set_source(status: *mut MPI_Status, source: c_int) -> c_int {
    call!(Status_set_source(status, source) => get_status_mut(status).map(|status| status.MPI_SOURCE = source))
}

/// Sets the status's `MPI_TAG`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_set_tag(status: *mut MPI_Status, tag: c_int) -> c_int {
    call!(Status_set_tag(status, tag) => get_status_mut(status).map(|status| status.MPI_TAG = tag))
}

/// Sets the status's `MPI_ERROR`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_set_error(status: *mut MPI_Status, error: c_int) -> c_int {
    call!(Status_set_error(status, error) => get_status_mut(status).map(|status| status.MPI_ERROR = error))
}

/// Sets what `MPI_Test_cancelled` reports.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_set_cancelled(status: *mut MPI_Status, flag: c_int) -> c_int {
    call!(Status_set_cancelled(status, flag) => get_status_mut(status).map(|status| status.set_hidden(status.bytes(), flag != 0)))
}
