//! The symbols, other than MPI functions, that binaries compiled with Open MPI's headers import.

mod cxx;
mod extensions;

use super::prelude::*;

macro_rules! export_objects {
    ($($list:ident: $type:ident, $size:literal { $($($name:ident)|+ = $integer:literal, $symbol:ident;)+ })+) => {$($(
        // Only the address is used, but the dynamic loader compares the size with that of an executable's copy.
        const _: () = {
            #[unsafe(export_name = stringify!($symbol))]
            static mut OBJECT: [u64; $size / 8] = [0; _];
        };
    )+)+};
}

list_predefined_objects!(export_objects);

/// Exports `MPI_COMM_DUP_FN` and the other predefined attribute callbacks.
macro_rules! export_attribute_callbacks {
    ($($prefix:literal),+) => {$(
        const _: () = {
            type Object = *mut c_void;

            #[unsafe(export_name = concat!($prefix, "DUP_FN"))]
            unsafe extern "C" fn duplicate_value(
                _: Object, _keyval: c_int, _extra_state: *mut c_void, input: *mut c_void, output: *mut *mut c_void,
                flag: *mut c_int,
            ) -> c_int {
                (*output, *flag) = (input, 1);
                MPI_SUCCESS
            }

            #[unsafe(export_name = concat!($prefix, "NULL_COPY_FN"))]
            unsafe extern "C" fn skip_copy(
                _: Object, _keyval: c_int, _extra_state: *mut c_void, _input: *mut c_void, _output: *mut *mut c_void,
                flag: *mut c_int,
            ) -> c_int {
                *flag = 0;
                MPI_SUCCESS
            }

            #[unsafe(export_name = concat!($prefix, "NULL_DELETE_FN"))]
            extern "C" fn skip_delete(_: Object, _keyval: c_int, _value: *mut c_void, _state: *mut c_void) -> c_int {
                MPI_SUCCESS
            }
        };
    )+};
}

export_attribute_callbacks!("OMPI_C_MPI_", "OMPI_C_MPI_COMM_", "OMPI_C_MPI_TYPE_", "OMPI_C_MPI_WIN_");
