//! Initialization and finalization in the World Model (MPI 5.0, §11.2).

use super::prelude::*;
use crate::comm::lifecycle;
use crate::diagnostics;
use crate::runtime::process;

fn initialize(thread_level: c_int) -> Result {
    lifecycle::initialize(thread_level)
        .and_then(|()| super::dynamic::connect_to_parent())
        .map(|()| diagnostics::initialize())
}

/// Initializes MPI with `MPI_THREAD_SINGLE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Init(argc: *mut c_int, argv: *mut *mut *mut c_char) -> c_int {
    call!(Init(argc, argv) => initialize(MPI_THREAD_SINGLE))
}

/// Initializes MPI with the required thread level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Init_thread(
    argc: *mut c_int, argv: *mut *mut *mut c_char, required: c_int, provided: *mut c_int,
) -> c_int {
    call!(Init_thread(argc, argv, required, provided) =>
        put!(provided, initialize(required).map(|()| required)?))
}

/// Finalizes MPI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Finalize() -> c_int {
    call!(Finalize() => lifecycle::finalize(diagnostics::finalize, crate::dynamic::disconnect_all).map(|()| diagnostics::report_finalized(false)))
}

/// Whether `MPI_Init` has been called. Callable from any thread at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Initialized(flag: *mut c_int) -> c_int {
    if !flag.is_null() {
        flag.write(lifecycle::is_initialized().into());
        return MPI_SUCCESS;
    }
    call!(Initialized(flag) => Err(null_argument("flag")))
}

/// Whether `MPI_Finalize` has completed. Callable from any thread at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Finalized(flag: *mut c_int) -> c_int {
    if !flag.is_null() {
        flag.write(lifecycle::is_finalized().into());
        return MPI_SUCCESS;
    }
    call!(Finalized(flag) => Err(null_argument("flag")))
}

/// The level of thread support.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Query_thread(provided: *mut c_int) -> c_int {
    call!(Query_thread(provided) => put!(provided, lifecycle::get_thread_support()?.0))
}

/// Whether this is the thread that initialized MPI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Is_thread_main(flag: *mut c_int) -> c_int {
    call!(Is_thread_main(flag) => put!(flag, lifecycle::get_thread_support()?.1.into()))
}

/// Aborts the job, with `errorcode` as its exit status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abort(comm: MPI_Comm, errorcode: c_int) -> c_int {
    // No lock is acquired, because its holder may have crashed or be blocked.
    profiling_alias!(Abort);
    let _ = comm;
    // An exit status has eight bits, and a nonzero `errorcode` must not truncate to zero.
    process::abort(if errorcode != 0 && errorcode as u8 == 0 { 1 } else { errorcode }, None)
}
