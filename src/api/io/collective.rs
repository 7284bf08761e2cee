//! Collective reads and writes (MPI 5.0, §15.4.2 to §15.4.4).

use super::{read_access, run_collective, start_collective, write_access};
use crate::api::prelude::*;
use crate::io::FilePosition::{Explicit, Individual, Ordered};

export_count_variants! {
    /// Reads collectively at `offset` etypes into the view.
    fn [File_read_at_all, File_read_at_all_c](
        fh: MPI_File, offset: MPI_Offset, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
        status: *mut MPI_Status,
    ) on fh => run_collective(fh, read_access(Explicit(offset), buf, count, datatype), status);

    /// Starts reading collectively at `offset` etypes into the view.
    fn [File_iread_at_all, File_iread_at_all_c](
        fh: MPI_File, offset: MPI_Offset, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
        request: *mut MPI_Request,
    ) on fh => start_collective(fh, read_access(Explicit(offset), buf, count, datatype), request);

    /// Reads collectively at the individual file pointer.
    fn [File_read_all, File_read_all_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_collective(fh, read_access(Individual, buf, count, datatype), status);

    /// Starts reading collectively at the individual file pointer.
    fn [File_iread_all, File_iread_all_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, request: *mut MPI_Request,
    ) on fh => start_collective(fh, read_access(Individual, buf, count, datatype), request);

    /// Reads collectively at the shared file pointer, in rank order.
    fn [File_read_ordered, File_read_ordered_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_collective(fh, read_access(Ordered, buf, count, datatype), status);

    /// Writes collectively at `offset` etypes into the view.
    fn [File_write_at_all, File_write_at_all_c](
        fh: MPI_File, offset: MPI_Offset, buf: *const c_void, count: Count, datatype: MPI_Datatype,
        status: *mut MPI_Status,
    ) on fh => run_collective(fh, write_access(Explicit(offset), buf, count, datatype), status);

    /// Starts writing collectively at `offset` etypes into the view.
    fn [File_iwrite_at_all, File_iwrite_at_all_c](
        fh: MPI_File, offset: MPI_Offset, buf: *const c_void, count: Count, datatype: MPI_Datatype,
        request: *mut MPI_Request,
    ) on fh => start_collective(fh, write_access(Explicit(offset), buf, count, datatype), request);

    /// Writes collectively at the individual file pointer.
    fn [File_write_all, File_write_all_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_collective(fh, write_access(Individual, buf, count, datatype), status);

    /// Starts writing collectively at the individual file pointer.
    fn [File_iwrite_all, File_iwrite_all_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, request: *mut MPI_Request,
    ) on fh => start_collective(fh, write_access(Individual, buf, count, datatype), request);

    /// Writes collectively at the shared file pointer, in rank order.
    fn [File_write_ordered, File_write_ordered_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_collective(fh, write_access(Ordered, buf, count, datatype), status);
}
