//! `MPI_IN_PLACE` and the other constants that Fortran represents as variables. They are recognised by address. A program
//! may pass one binding's sentinel to another binding's procedure, so both are accepted.

use crate::abi::*;
use crate::libmpi;
use std::ffi::{c_char, c_int, c_void};

/// Defines each symbol with its size in bytes. They are imported again, because the definition in a program takes
/// precedence: the program has its own common blocks, and copy relocations for module variables.
macro_rules! define_variables {
    ($($name:ident = $symbol:literal, $size:literal;)*) => {
        std::arch::global_asm!(
            ".pushsection .bss",
            $(
                ".balign 64",
                concat!(".globl ", $symbol),
                concat!(".type ", $symbol, ", %object"),
                concat!(".size ", $symbol, ", ", $size),
                concat!($symbol, ": .zero ", $size),
            )*
            ".popsection",
        );
        unsafe extern "C" {
            $(#[link_name = $symbol] static $name: [u8; $size];)*
        }
    };
}

/// Defines the function `$sentinel`, which returns its address in `mpif.h` and in `mpi_f08`.
macro_rules! define_sentinels {
    ($($sentinel:ident = [$legacy:ident $(+ $offset:literal)?, $f08:ident];)*) => {$(
        #[inline(always)]
        pub fn $sentinel() -> (usize, usize) {
            ((&raw const $legacy) as usize $(+ $offset)?, (&raw const $f08) as usize)
        }
    )*};
}

#[cfg(not(feature = "openmpi-abi"))]
mod addresses {
    define_variables! {
        BOTTOM_IN_PLACE_STATUS = "mpipriv1_", 28;
        STATUSES_ERRCODES = "mpipriv2_", 24;
        ARGVS_ARGV = "mpiprivc_", 2;
        UNWEIGHTED = "mpifcmb5_", 4;
        WEIGHTS_EMPTY = "mpifcmb9_", 4;
        BUFFER_AUTOMATIC = "mpifcmba_", 4;
        F08_BOTTOM = "MPIR_F08_MPI_BOTTOM", 4;
        F08_IN_PLACE = "MPIR_F08_MPI_IN_PLACE", 4;
        F08_STATUS = "MPIR_F08_MPI_STATUS_IGNORE_OBJ", 20;
        F08_STATUSES = "MPIR_F08_MPI_STATUSES_IGNORE_OBJ", 20;
        F08_ERRCODES = "__mpi_f08_link_constants_MOD_mpi_errcodes_ignore", 4;
        F08_ARGV = "__mpi_f08_link_constants_MOD_mpi_argv_null", 1;
        F08_ARGVS = "__mpi_f08_link_constants_MOD_mpi_argvs_null", 1;
        F08_UNWEIGHTED = "__mpi_f08_link_constants_MOD_mpi_unweighted", 4;
        F08_WEIGHTS_EMPTY = "__mpi_f08_link_constants_MOD_mpi_weights_empty", 4;
        F08_BUFFER_AUTOMATIC = "__mpi_f08_link_constants_MOD_mpi_buffer_automatic", 4;
    }

    define_sentinels! {
        bottom = [BOTTOM_IN_PLACE_STATUS, F08_BOTTOM];
        in_place = [BOTTOM_IN_PLACE_STATUS + 4, F08_IN_PLACE];
        status_ignore = [BOTTOM_IN_PLACE_STATUS + 8, F08_STATUS];
        statuses_ignore = [STATUSES_ERRCODES, F08_STATUSES];
        errcodes_ignore = [STATUSES_ERRCODES + 20, F08_ERRCODES];
        argv_null = [ARGVS_ARGV + 1, F08_ARGV];
        argvs_null = [ARGVS_ARGV, F08_ARGVS];
        unweighted = [UNWEIGHTED, F08_UNWEIGHTED];
        weights_empty = [WEIGHTS_EMPTY, F08_WEIGHTS_EMPTY];
        buffer_automatic = [BUFFER_AUTOMATIC, F08_BUFFER_AUTOMATIC];
    }
}

#[cfg(feature = "openmpi-abi")]
mod addresses {
    define_variables! {
        BOTTOM = "mpi_fortran_bottom_", 4;
        IN_PLACE = "mpi_fortran_in_place_", 4;
        STATUS_IGNORE = "mpi_fortran_status_ignore_", 24;
        STATUSES_IGNORE = "mpi_fortran_statuses_ignore_", 24;
        ERRCODES_IGNORE = "mpi_fortran_errcodes_ignore_", 4;
        ARGV_NULL = "mpi_fortran_argv_null_", 1;
        ARGVS_NULL = "mpi_fortran_argvs_null_", 1;
        UNWEIGHTED = "mpi_fortran_unweighted_", 4;
        WEIGHTS_EMPTY = "mpi_fortran_weights_empty_", 4;
        BUFFER_AUTOMATIC = "mpi_fortran_buffer_automatic_", 4;
    }

    define_sentinels! {
        bottom = [BOTTOM, BOTTOM];
        in_place = [IN_PLACE, IN_PLACE];
        status_ignore = [STATUS_IGNORE, STATUS_IGNORE];
        statuses_ignore = [STATUSES_IGNORE, STATUSES_IGNORE];
        errcodes_ignore = [ERRCODES_IGNORE, ERRCODES_IGNORE];
        argv_null = [ARGV_NULL, ARGV_NULL];
        argvs_null = [ARGVS_NULL, ARGVS_NULL];
        unweighted = [UNWEIGHTED, UNWEIGHTED];
        weights_empty = [WEIGHTS_EMPTY, WEIGHTS_EMPTY];
        buffer_automatic = [BUFFER_AUTOMATIC, BUFFER_AUTOMATIC];
    }
}

/// `is_sentinel!(pointer, bottom)` is whether `pointer` is `MPI_BOTTOM` in any binding.
macro_rules! is_sentinel {
    ($pointer:ident, $($sentinel:ident),+) => {
        $($pointer as usize == addresses::$sentinel().0 || $pointer as usize == addresses::$sentinel().1)||+
    };
}

/// Lets C code recognise the Fortran values of `MPI_STATUS_IGNORE` and `MPI_STATUSES_IGNORE`.
pub unsafe fn publish_status_sentinels() {
    (libmpi::MPI_F_STATUS_IGNORE, libmpi::MPI_F08_STATUS_IGNORE) = addresses::status_ignore();
    (libmpi::MPI_F_STATUSES_IGNORE, libmpi::MPI_F08_STATUSES_IGNORE) = addresses::statuses_ignore();
}

#[inline(always)]
pub fn convert_buffer(buffer: *mut c_void) -> *mut c_void {
    match buffer {
        _ if is_sentinel!(buffer, bottom) => MPI_BOTTOM,
        _ if is_sentinel!(buffer, in_place) => MPI_IN_PLACE,
        _ => buffer,
    }
}

#[inline(always)]
pub fn convert_status(status: *mut MPI_Status) -> *mut MPI_Status {
    let is_ignored = is_sentinel!(status, status_ignore, statuses_ignore);
    if is_ignored { MPI_STATUS_IGNORE } else { status }
}

pub fn convert_weights(weights: *mut c_int) -> *mut c_int {
    match weights {
        _ if is_sentinel!(weights, unweighted) => MPI_UNWEIGHTED,
        _ if is_sentinel!(weights, weights_empty) => MPI_WEIGHTS_EMPTY,
        _ => weights,
    }
}

pub fn convert_errcodes(errcodes: *mut c_int) -> *mut c_int {
    if is_sentinel!(errcodes, errcodes_ignore) { MPI_ERRCODES_IGNORE } else { errcodes }
}

pub fn convert_attached(buffer: *mut c_void) -> *mut c_void {
    if is_sentinel!(buffer, buffer_automatic) { MPI_BUFFER_AUTOMATIC } else { buffer }
}

/// Converts from C to `mpi_f08`.
pub fn convert_detached(buffer: *mut c_void) -> *mut c_void {
    if buffer == MPI_BUFFER_AUTOMATIC { addresses::buffer_automatic().1 as *mut c_void } else { buffer }
}

/// Whether `argv` is `MPI_ARGV_NULL` or `MPI_ARGVS_NULL`.
pub fn is_null_argv(argv: *mut c_char) -> bool {
    is_sentinel!(argv, argv_null, argvs_null)
}
