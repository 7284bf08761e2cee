//! Split collective reads and writes (MPI 5.0, §15.4.5).

use super::{begin_split, end_split, read_access, write_access};
use crate::api::prelude::*;
use crate::io::Direction::{Read, Write};
use crate::io::FilePosition::{Explicit, Individual, Ordered};

export_count_variants! {
    /// Begins a split collective `MPI_File_read_at_all`.
    fn [File_read_at_all_begin, File_read_at_all_begin_c](
        fh: MPI_File, offset: MPI_Offset, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
    ) on fh => begin_split(fh, read_access(Explicit(offset), buf, count, datatype));

    /// Begins a split collective `MPI_File_read_all`.
    fn [File_read_all_begin, File_read_all_begin_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
    ) on fh => begin_split(fh, read_access(Individual, buf, count, datatype));

    /// Begins a split collective `MPI_File_read_ordered`.
    fn [File_read_ordered_begin, File_read_ordered_begin_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
    ) on fh => begin_split(fh, read_access(Ordered, buf, count, datatype));

    /// Begins a split collective `MPI_File_write_at_all`.
    fn [File_write_at_all_begin, File_write_at_all_begin_c](
        fh: MPI_File, offset: MPI_Offset, buf: *const c_void, count: Count, datatype: MPI_Datatype,
    ) on fh => begin_split(fh, write_access(Explicit(offset), buf, count, datatype));

    /// Begins a split collective `MPI_File_write_all`.
    fn [File_write_all_begin, File_write_all_begin_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype,
    ) on fh => begin_split(fh, write_access(Individual, buf, count, datatype));

    /// Begins a split collective `MPI_File_write_ordered`.
    fn [File_write_ordered_begin, File_write_ordered_begin_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype,
    ) on fh => begin_split(fh, write_access(Ordered, buf, count, datatype));
}

/// Ends a split collective `MPI_File_read_at_all`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_read_at_all_end(fh: MPI_File, buf: *mut c_void, status: *mut MPI_Status) -> c_int {
    call!(File_read_at_all_end(fh, buf, status) on fh => end_split(fh, Read, Explicit(0), status))
}

/// Ends a split collective `MPI_File_read_all`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_read_all_end(fh: MPI_File, buf: *mut c_void, status: *mut MPI_Status) -> c_int {
    call!(File_read_all_end(fh, buf, status) on fh => end_split(fh, Read, Individual, status))
}

/// Ends a split collective `MPI_File_read_ordered`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_read_ordered_end(fh: MPI_File, buf: *mut c_void, status: *mut MPI_Status) -> c_int {
    call!(File_read_ordered_end(fh, buf, status) on fh => end_split(fh, Read, Ordered, status))
}

/// Ends a split collective `MPI_File_write_at_all`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_write_at_all_end(
    fh: MPI_File, buf: *const c_void, status: *mut MPI_Status,
) -> c_int {
    call!(File_write_at_all_end(fh, buf, status) on fh => end_split(fh, Write, Explicit(0), status))
}

/// Ends a split collective `MPI_File_write_all`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_write_all_end(fh: MPI_File, buf: *const c_void, status: *mut MPI_Status) -> c_int {
    call!(File_write_all_end(fh, buf, status) on fh => end_split(fh, Write, Individual, status))
}

/// Ends a split collective `MPI_File_write_ordered`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_write_ordered_end(
    fh: MPI_File, buf: *const c_void, status: *mut MPI_Status,
) -> c_int {
    call!(File_write_ordered_end(fh, buf, status) on fh => end_split(fh, Write, Ordered, status))
}
