//! Error handlers, classes, codes and strings (MPI 5.0, §9.3 to §9.5).

use crate::api::prelude::*;
use crate::object::{Errhandler, error_code};

pub type MPI_Comm_errhandler_function = unsafe extern "C" fn(*mut MPI_Comm, *mut c_int, ...);
pub type MPI_File_errhandler_function = unsafe extern "C" fn(*mut MPI_File, *mut c_int, ...);
pub type MPI_Session_errhandler_function = unsafe extern "C" fn(*mut MPI_Session, *mut c_int, ...);
pub type MPI_Win_errhandler_function = unsafe extern "C" fn(*mut MPI_Win, *mut c_int, ...);

/// Creates an error handler for communicators.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_create_errhandler(
    comm_errhandler_fn: Option<MPI_Comm_errhandler_function>, errhandler: *mut MPI_Errhandler,
) -> c_int {
    call!(Comm_create_errhandler(comm_errhandler_fn, errhandler) =>
        put!(errhandler, Errhandler::create(comm_errhandler_fn)?))
}

/// Creates an error handler for files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_create_errhandler(
    file_errhandler_fn: Option<MPI_File_errhandler_function>, errhandler: *mut MPI_Errhandler,
) -> c_int {
    call!(File_create_errhandler(file_errhandler_fn, errhandler) =>
        put!(errhandler, Errhandler::create(file_errhandler_fn)?))
}

/// Creates an error handler for sessions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Session_create_errhandler(
    session_errhandler_fn: Option<MPI_Session_errhandler_function>, errhandler: *mut MPI_Errhandler,
) -> c_int {
    call!(Session_create_errhandler(session_errhandler_fn, errhandler) =>
        put!(errhandler, Errhandler::create(session_errhandler_fn)?))
}

/// Creates an error handler for windows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_create_errhandler(
    win_errhandler_fn: Option<MPI_Win_errhandler_function>, errhandler: *mut MPI_Errhandler,
) -> c_int {
    call!(Win_create_errhandler(win_errhandler_fn, errhandler) =>
        put!(errhandler, Errhandler::create(win_errhandler_fn)?))
}

/// The removed name of `MPI_Comm_create_errhandler`.
#[cfg(not(feature = "standard-abi"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Errhandler_create(
    comm_errhandler_fn: Option<MPI_Comm_errhandler_function>, errhandler: *mut MPI_Errhandler,
) -> c_int {
    call!(Errhandler_create(comm_errhandler_fn, errhandler) =>
        put!(errhandler, Errhandler::create(comm_errhandler_fn)?))
}

/// Frees an error handler. Objects that use it are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Errhandler_free(errhandler: *mut MPI_Errhandler) -> c_int {
    call!(Errhandler_free(errhandler) => free_through!(errhandler, Errhandler::free, MPI_ERRHANDLER_NULL))
}

/// Returns the class of an error code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Error_class(errorcode: c_int, errorclass: *mut c_int) -> c_int {
    call!(Error_class(errorcode, errorclass) => put!(errorclass, error_code::get_class(errorcode)?))
}

/// Returns the description of an error code, with the function and the cause if the error is recent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Error_string(errorcode: c_int, string: *mut c_char, resultlen: *mut c_int) -> c_int {
    call!(Error_string(errorcode, string, resultlen) =>
        put_text!(string, resultlen, MPI_MAX_ERROR_STRING, error_code::describe(errorcode)?))
}

/// Creates an error class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Add_error_class(errorclass: *mut c_int) -> c_int {
    call!(Add_error_class(errorclass) => put!(errorclass, error_code::add(None)?))
}

/// Creates an error code in `errorclass`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Add_error_code(errorclass: c_int, errorcode: *mut c_int) -> c_int {
    call!(Add_error_code(errorclass, errorcode) => put!(errorcode, error_code::add(Some(errorclass))?))
}

/// Sets the string of a user-defined class or code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Add_error_string(errorcode: c_int, string: *const c_char) -> c_int {
    call!(Add_error_string(errorcode, string) => error_code::set_text(errorcode, Some(bytes!(string)?)))
}

/// Removes a user-defined class that has no codes and no string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Remove_error_class(errorclass: c_int) -> c_int {
    call!(Remove_error_class(errorclass) => error_code::remove_class(errorclass))
}

/// Removes a user-defined code that has no string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Remove_error_code(errorcode: c_int) -> c_int {
    call!(Remove_error_code(errorcode) => error_code::remove_code(errorcode))
}

/// Removes the string of a user-defined class or code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Remove_error_string(errorcode: c_int) -> c_int {
    call!(Remove_error_string(errorcode) => error_code::set_text(errorcode, None))
}
