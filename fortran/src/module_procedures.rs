//! The procedures that have no C counterpart: predefined callbacks, operators, `MPI_Sizeof` and `MPI_F_sync_reg`.

use crate::abi::*;
use crate::arguments::set_ierror;
use crate::descriptor::Descriptor;
use std::ffi::{c_int, c_void};

type Unused = *const c_void;

macro_rules! export_duplicate_callbacks {
    ($($name:ident: $type:ty),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            _object: Unused, _keyval: Unused, _extra_state: Unused, attribute_val_in: *const $type,
            attribute_val_out: *mut $type, flag: *mut c_int, ierror: *mut c_int,
        ) {
            (*attribute_val_out, *flag, *ierror) = (*attribute_val_in, 1, MPI_SUCCESS);
        }
    )*};
}

export_duplicate_callbacks!(ferry_duplicate_address: MPI_Aint, ferry_duplicate_integer: c_int);

#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_skip_copy(
    _object: Unused, _keyval: Unused, _extra_state: Unused, _attribute_val_in: Unused, _attribute_val_out: Unused,
    flag: *mut c_int, ierror: *mut c_int,
) {
    (*flag, *ierror) = (0, MPI_SUCCESS);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_skip_delete(
    _object: Unused, _keyval: Unused, _attribute_val: Unused, _extra_state: Unused, ierror: *mut c_int,
) {
    *ierror = MPI_SUCCESS;
}

/// `MPI_CONVERSION_FN_NULL`, which is recognised by its address and never called.
#[unsafe(no_mangle)]
pub extern "C" fn ferry_skip_conversion() {}

/// `MPI_F_sync_reg` has its effect in the caller, whose compiler must assume that the argument changes.
#[unsafe(no_mangle)]
extern "C" fn ferry_sync_register(_buffer: Unused) {}

#[unsafe(no_mangle)]
extern "C" fn ferry_are_handles_equal(left: &c_int, right: &c_int) -> c_int {
    (left == right).into()
}

#[unsafe(no_mangle)]
extern "C" fn ferry_are_handles_different(left: &c_int, right: &c_int) -> c_int {
    (left != right).into()
}

/// `MPI_Sizeof` of an assumed-rank argument.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_get_element_size(x: *mut c_void, size: *mut c_int, ierror: *mut c_int) {
    *size = Descriptor::read(x).element_bytes as c_int;
    set_ierror(ierror, MPI_SUCCESS);
}

/// `MPI_Sizeof` in MPICH's `mpi` module and in Open MPI has a specific procedure for each type.
macro_rules! export_size_queries {
    ($($size:literal),*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("ferry_get_size_", $size))]
            unsafe extern "C" fn get_size(_x: Unused, size: *mut c_int, ierror: *mut c_int) {
                *size = $size;
                set_ierror(ierror, MPI_SUCCESS);
            }
        };
    )*};
}

export_size_queries!(1, 2, 4, 8, 16, 32);

/// The copy procedure in gfortran's vtable of a derived type.
macro_rules! export_copy_procedures {
    ($($size:literal),*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("ferry_copy_", $size))]
            unsafe extern "C" fn copy_value(source: *const [u8; $size], destination: *mut [u8; $size]) {
                *destination = *source;
            }
        };
    )*};
}

export_copy_procedures!(4, 8, 20, 24);
