//! Attribute keys for communicators, datatypes and windows (MPI 5.0, §7.7).

use crate::api::prelude::*;
use crate::object::{create_keyval, free_keyval};

pub type MPI_Comm_copy_attr_function =
    unsafe extern "C" fn(MPI_Comm, c_int, *mut c_void, *mut c_void, *mut c_void, *mut c_int) -> c_int;
pub type MPI_Comm_delete_attr_function = unsafe extern "C" fn(MPI_Comm, c_int, *mut c_void, *mut c_void) -> c_int;
pub type MPI_Type_copy_attr_function =
    unsafe extern "C" fn(MPI_Datatype, c_int, *mut c_void, *mut c_void, *mut c_void, *mut c_int) -> c_int;
pub type MPI_Type_delete_attr_function = unsafe extern "C" fn(MPI_Datatype, c_int, *mut c_void, *mut c_void) -> c_int;
pub type MPI_Win_copy_attr_function =
    unsafe extern "C" fn(MPI_Win, c_int, *mut c_void, *mut c_void, *mut c_void, *mut c_int) -> c_int;
pub type MPI_Win_delete_attr_function = unsafe extern "C" fn(MPI_Win, c_int, *mut c_void, *mut c_void) -> c_int;
pub type MPI_Copy_function =
    unsafe extern "C" fn(MPI_Comm, c_int, *mut c_void, *mut c_void, *mut c_void, *mut c_int) -> c_int;
pub type MPI_Delete_function = unsafe extern "C" fn(MPI_Comm, c_int, *mut c_void, *mut c_void) -> c_int;

/// Creates an attribute key for communicators.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_create_keyval(
    comm_copy_attr_fn: Option<MPI_Comm_copy_attr_function>, comm_delete_attr_fn: Option<MPI_Comm_delete_attr_function>,
    comm_keyval: *mut c_int, extra_state: *mut c_void,
) -> c_int {
    call!(Comm_create_keyval(comm_copy_attr_fn, comm_delete_attr_fn, comm_keyval, extra_state) =>
        put!(comm_keyval, create_keyval(comm_copy_attr_fn, comm_delete_attr_fn, extra_state)?))
}

/// Frees an attribute key for communicators. Existing attributes are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_free_keyval(comm_keyval: *mut c_int) -> c_int {
    call!(Comm_free_keyval(comm_keyval) => free_through!(comm_keyval, free_keyval::<MPI_Comm>, MPI_KEYVAL_INVALID))
}

/// Creates an attribute key for datatypes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_create_keyval(
    type_copy_attr_fn: Option<MPI_Type_copy_attr_function>, type_delete_attr_fn: Option<MPI_Type_delete_attr_function>,
    type_keyval: *mut c_int, extra_state: *mut c_void,
) -> c_int {
    call!(Type_create_keyval(type_copy_attr_fn, type_delete_attr_fn, type_keyval, extra_state) =>
        put!(type_keyval, create_keyval(type_copy_attr_fn, type_delete_attr_fn, extra_state)?))
}

/// Frees an attribute key for datatypes. Existing attributes are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_free_keyval(type_keyval: *mut c_int) -> c_int {
    call!(Type_free_keyval(type_keyval) => free_through!(type_keyval, free_keyval::<MPI_Datatype>, MPI_KEYVAL_INVALID))
}

/// Creates an attribute key for windows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_create_keyval(
    win_copy_attr_fn: Option<MPI_Win_copy_attr_function>, win_delete_attr_fn: Option<MPI_Win_delete_attr_function>,
    win_keyval: *mut c_int, extra_state: *mut c_void,
) -> c_int {
    call!(Win_create_keyval(win_copy_attr_fn, win_delete_attr_fn, win_keyval, extra_state) =>
        put!(win_keyval, create_keyval(win_copy_attr_fn, win_delete_attr_fn, extra_state)?))
}

/// Frees an attribute key for windows. Existing attributes are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_free_keyval(win_keyval: *mut c_int) -> c_int {
    call!(Win_free_keyval(win_keyval) => free_through!(win_keyval, free_keyval::<MPI_Win>, MPI_KEYVAL_INVALID))
}

/// The deprecated name of `MPI_Comm_create_keyval`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Keyval_create(
    copy_fn: Option<MPI_Copy_function>, delete_fn: Option<MPI_Delete_function>, keyval: *mut c_int,
    extra_state: *mut c_void,
) -> c_int {
    call!(Keyval_create(copy_fn, delete_fn, keyval, extra_state) =>
        put!(keyval, create_keyval(copy_fn, delete_fn, extra_state)?))
}

/// The deprecated name of `MPI_Comm_free_keyval`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Keyval_free(keyval: *mut c_int) -> c_int {
    call!(Keyval_free(keyval) => free_through!(keyval, free_keyval::<MPI_Comm>, MPI_KEYVAL_INVALID))
}
