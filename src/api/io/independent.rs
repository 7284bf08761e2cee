//! Independent reads and writes (MPI 5.0, §15.4.2 to §15.4.4).

use super::{read_access, run_independent, start_independent, write_access};
use crate::api::prelude::*;
use crate::io::FilePosition::{Explicit, Individual, Shared};

export_count_variants! {
    /// Reads at `offset` etypes into the view.
    fn [File_read_at, File_read_at_c](
        fh: MPI_File, offset: MPI_Offset, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
        status: *mut MPI_Status,
    ) on fh => run_independent(fh, read_access(Explicit(offset), buf, count, datatype), status);

    /// Starts reading at `offset` etypes into the view.
    fn [File_iread_at, File_iread_at_c](
        fh: MPI_File, offset: MPI_Offset, buf: *mut c_void, count: Count, datatype: MPI_Datatype,
        request: *mut MPI_Request,
    ) on fh => start_independent(fh, read_access(Explicit(offset), buf, count, datatype), request);

    /// Reads at the individual file pointer.
    fn [File_read, File_read_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_independent(fh, read_access(Individual, buf, count, datatype), status);

    /// Starts reading at the individual file pointer.
    fn [File_iread, File_iread_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, request: *mut MPI_Request,
    ) on fh => start_independent(fh, read_access(Individual, buf, count, datatype), request);

    /// Reads at the shared file pointer.
    fn [File_read_shared, File_read_shared_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_independent(fh, read_access(Shared, buf, count, datatype), status);

    /// Starts reading at the shared file pointer.
    fn [File_iread_shared, File_iread_shared_c](
        fh: MPI_File, buf: *mut c_void, count: Count, datatype: MPI_Datatype, request: *mut MPI_Request,
    ) on fh => start_independent(fh, read_access(Shared, buf, count, datatype), request);

    /// Writes at `offset` etypes into the view.
    fn [File_write_at, File_write_at_c](
        fh: MPI_File, offset: MPI_Offset, buf: *const c_void, count: Count, datatype: MPI_Datatype,
        status: *mut MPI_Status,
    ) on fh => run_independent(fh, write_access(Explicit(offset), buf, count, datatype), status);

    /// Starts writing at `offset` etypes into the view.
    fn [File_iwrite_at, File_iwrite_at_c](
        fh: MPI_File, offset: MPI_Offset, buf: *const c_void, count: Count, datatype: MPI_Datatype,
        request: *mut MPI_Request,
    ) on fh => start_independent(fh, write_access(Explicit(offset), buf, count, datatype), request);

    /// Writes at the individual file pointer.
    fn [File_write, File_write_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_independent(fh, write_access(Individual, buf, count, datatype), status);

    /// Starts writing at the individual file pointer.
    fn [File_iwrite, File_iwrite_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, request: *mut MPI_Request,
    ) on fh => start_independent(fh, write_access(Individual, buf, count, datatype), request);

    /// Writes at the shared file pointer.
    fn [File_write_shared, File_write_shared_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, status: *mut MPI_Status,
    ) on fh => run_independent(fh, write_access(Shared, buf, count, datatype), status);

    /// Starts writing at the shared file pointer.
    fn [File_iwrite_shared, File_iwrite_shared_c](
        fh: MPI_File, buf: *const c_void, count: Count, datatype: MPI_Datatype, request: *mut MPI_Request,
    ) on fh => start_independent(fh, write_access(Shared, buf, count, datatype), request);
}
