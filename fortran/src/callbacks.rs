//! Proxies that call Fortran callbacks from C. Reduction functions and error handlers take pointers in C too, so
//! libmpi calls them directly, with a Fortran handle.

use crate::abi::*;
use crate::libmpi;
use std::ffi::{c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr::null_mut;

type Procedure = *mut c_void;

pub unsafe fn create_op(
    c_function: unsafe extern "C" fn(Procedure, c_int, *mut MPI_Op) -> c_int, user_fn: Procedure, commute: c_int,
    op: *mut MPI_Op,
) -> c_int {
    let code = c_function(user_fn, commute, op);
    if code == MPI_SUCCESS {
        libmpi::ferry_fortran_register_op(*op);
    }
    code
}

pub unsafe fn create_errhandler(
    c_function: unsafe extern "C" fn(Procedure, *mut MPI_Errhandler) -> c_int, errhandler_fn: Procedure,
    errhandler: *mut MPI_Errhandler,
) -> c_int {
    let code = c_function(errhandler_fn, errhandler);
    if code == MPI_SUCCESS {
        libmpi::ferry_fortran_register_errhandler(*errhandler);
    }
    code
}

struct GeneralizedRequest {
    query_fn: unsafe extern "C" fn(*mut MPI_Aint, *mut MPI_Status, *mut c_int),
    free_fn: unsafe extern "C" fn(*mut MPI_Aint, *mut c_int),
    cancel_fn: unsafe extern "C" fn(*mut MPI_Aint, *mut c_int, *mut c_int),
    /// The program's variable, as in MPICH and Open MPI.
    extra_state: *mut MPI_Aint,
}

/// Returns what `callback` stores in its `ierror`.
fn capture_ierror(callback: impl FnOnce(*mut c_int)) -> c_int {
    let mut ierror = MPI_SUCCESS;
    callback(&mut ierror);
    ierror
}

unsafe extern "C" fn query_request(request: &GeneralizedRequest, status: *mut MPI_Status) -> c_int {
    capture_ierror(|ierror| (request.query_fn)(request.extra_state, status, ierror))
}

unsafe extern "C" fn free_request(request: Box<GeneralizedRequest>) -> c_int {
    capture_ierror(|ierror| (request.free_fn)(request.extra_state, ierror))
}

unsafe extern "C" fn cancel_request(request: &GeneralizedRequest, mut is_complete: c_int) -> c_int {
    capture_ierror(|ierror| (request.cancel_fn)(request.extra_state, &mut is_complete, ierror))
}

#[allow(clippy::missing_transmute_annotations, reason = "the fields have the types")]
pub unsafe fn start_grequest(
    c_function: unsafe extern "C" fn(Procedure, Procedure, Procedure, *mut c_void, *mut MPI_Request) -> c_int,
    query_fn: Procedure, free_fn: Procedure, cancel_fn: Procedure, extra_state: *mut MPI_Aint,
    request: *mut MPI_Request,
) -> c_int {
    let (query_fn, free_fn, cancel_fn) = (transmute(query_fn), transmute(free_fn), transmute(cancel_fn));
    let state = Box::into_raw(Box::new(GeneralizedRequest { query_fn, free_fn, cancel_fn, extra_state }));
    let code = c_function(query_request as _, free_request as _, cancel_request as _, state.cast(), request);
    if code != MPI_SUCCESS {
        drop(Box::from_raw(state));
    }
    code
}

struct Datarep {
    /// The read and write functions.
    conversion_fns: [Procedure; 2],
    extent_fn: Procedure,
    extra_state: MPI_Aint,
}

/// The type of `count` in a conversion function: `c_int`, or `MPI_Count` for `MPI_Register_datarep_c`.
unsafe extern "C" fn convert_data<Count, const INDEX: usize>(
    userbuf: *mut c_void, datatype: MPI_Datatype, count: Count, filebuf: *mut c_void, position: MPI_Offset,
    datarep: *mut Datarep,
) -> c_int {
    let convert: unsafe extern "C" fn(
        *mut c_void,
        &MPI_Datatype,
        &Count,
        *mut c_void,
        &MPI_Offset,
        *mut MPI_Aint,
        *mut c_int,
    ) = transmute((*datarep).conversion_fns[INDEX]);
    capture_ierror(|ierror| {
        convert(
            userbuf,
            &datatype.to_fortran_argument(),
            &count,
            filebuf,
            &position,
            &raw mut (*datarep).extra_state,
            ierror,
        )
    })
}

unsafe extern "C" fn get_file_extent(datatype: MPI_Datatype, extent: *mut MPI_Aint, datarep: *mut Datarep) -> c_int {
    let get_extent: unsafe extern "C" fn(&MPI_Datatype, *mut MPI_Aint, *mut MPI_Aint, *mut c_int) =
        transmute((*datarep).extent_fn);
    capture_ierror(|ierror| {
        get_extent(&datatype.to_fortran_argument(), extent, &raw mut (*datarep).extra_state, ierror)
    })
}

/// A program that is not position-independent gives each symbol of the function its own address.
fn is_null_conversion(function: Procedure) -> bool {
    unsafe extern "C" {
        fn mpi_conversion_fn_null_();
        fn mpi_conversion_fn_null__();
        fn mpi_conversion_fn_null_c_();
        fn __mpi_f08_callbacks_MOD_mpi_conversion_fn_null();
        fn __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c();
    }
    let symbols: [Procedure; _] = [
        crate::module_procedures::ferry_skip_conversion as _,
        mpi_conversion_fn_null_ as _,
        mpi_conversion_fn_null__ as _,
        mpi_conversion_fn_null_c_ as _,
        __mpi_f08_callbacks_MOD_mpi_conversion_fn_null as _,
        __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c as _,
    ];
    symbols.contains(&function)
}

pub unsafe fn register_datarep<Count>(
    c_function: unsafe extern "C" fn(*mut c_char, Procedure, Procedure, Procedure, *mut c_void) -> c_int,
    name: *mut c_char, read_fn: Procedure, write_fn: Procedure, extent_fn: Procedure, extra_state: MPI_Aint,
) -> c_int {
    // A data representation stays registered until the process exits.
    let state = Box::into_raw(Box::new(Datarep { conversion_fns: [read_fn, write_fn], extent_fn, extra_state }));
    let read_proxy = if is_null_conversion(read_fn) { null_mut() } else { convert_data::<Count, 0> as Procedure };
    let write_proxy = if is_null_conversion(write_fn) { null_mut() } else { convert_data::<Count, 1> as Procedure };
    let code = c_function(name, read_proxy, write_proxy, get_file_extent as _, state.cast());
    if code != MPI_SUCCESS {
        drop(Box::from_raw(state));
    }
    code
}
