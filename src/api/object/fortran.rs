//! Status conversion between C and Fortran (MPI 5.0, §19.3.5). The standard ABI omits these functions.

use crate::api::prelude::*;
use std::ptr::null_mut;

pub type MPI_F08_status = MPI_Status;

// A Fortran binding stores the addresses of its sentinel constants in these variables.
export_pointer_variables! {
    "MPI_F_STATUS_IGNORE" = null_mut();
    "MPI_F_STATUSES_IGNORE" = null_mut();
    "MPI_F08_STATUS_IGNORE" = null_mut();
    "MPI_F08_STATUSES_IGNORE" = null_mut();
}

/// A status has the same layout in C, Fortran and Fortran 2008.
unsafe fn copy_status(from: *const MPI_Status, to: *mut MPI_Status) -> Result {
    for (status, role) in [(from.cast_mut(), "convert"), (to, "fill")] {
        let is_valid = !status.is_null() && status != MPI_STATUS_IGNORE;
        ensure!(is_valid, MPI_ERR_ARG, "the status to {role} is NULL or MPI_STATUS_IGNORE, but must point to memory");
    }
    to.write(from.read());
    Ok(())
}

/// Converts a C status to a Fortran status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_c2f(c_status: *const MPI_Status, f_status: *mut MPI_Fint) -> c_int {
    call!(Status_c2f(c_status, f_status) => copy_status(c_status.cast(), f_status.cast()))
}

/// Converts a Fortran status to a C status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_f2c(f_status: *const MPI_Fint, c_status: *mut MPI_Status) -> c_int {
    call!(Status_f2c(f_status, c_status) => copy_status(f_status.cast(), c_status.cast()))
}

/// Converts a C status to a Fortran 2008 status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_c2f08(c_status: *const MPI_Status, f08_status: *mut MPI_F08_status) -> c_int {
    call!(Status_c2f08(c_status, f08_status) => copy_status(c_status.cast(), f08_status.cast()))
}

/// Converts a Fortran 2008 status to a C status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_f082c(f08_status: *const MPI_F08_status, c_status: *mut MPI_Status) -> c_int {
    call!(Status_f082c(f08_status, c_status) => copy_status(f08_status.cast(), c_status.cast()))
}

/// Converts a Fortran status to a Fortran 2008 status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_f2f08(f_status: *const MPI_Fint, f08_status: *mut MPI_F08_status) -> c_int {
    call!(Status_f2f08(f_status, f08_status) => copy_status(f_status.cast(), f08_status.cast()))
}

/// Converts a Fortran 2008 status to a Fortran status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Status_f082f(f08_status: *const MPI_F08_status, f_status: *mut MPI_Fint) -> c_int {
    call!(Status_f082f(f08_status, f_status) => copy_status(f08_status.cast(), f_status.cast()))
}
