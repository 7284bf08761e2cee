//! The symbols, other than MPI functions, that binaries compiled with MPICH's header import.

use crate::api::prelude::*;

export_pointer_variables! {
    "MPI_UNWEIGHTED" = MPI_UNWEIGHTED;
    "MPI_WEIGHTS_EMPTY" = MPI_WEIGHTS_EMPTY;
    "MPI_T_PVAR_ALL_HANDLES" = std::ptr::without_provenance_mut(MPI_T_PVAR_ALL_HANDLES.0);
}

/// Implements `MPI_COMM_DUP_FN`, `MPI_TYPE_DUP_FN` and `MPI_WIN_DUP_FN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MPIR_Dup_fn(
    _object: MPI_Comm, _keyval: c_int, _extra_state: *mut c_void, attribute_val_in: *mut c_void,
    attribute_val_out: *mut c_void, flag: *mut c_int,
) -> c_int {
    attribute_val_out.cast::<*mut c_void>().write(attribute_val_in);
    flag.write(1);
    MPI_SUCCESS
}
