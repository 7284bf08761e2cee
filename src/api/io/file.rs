//! File manipulation, consistency and error handlers (MPI 5.0, §9.3.3, §15.2 and §15.6).

use crate::api::prelude::*;
use crate::api::raise::{call_errhandler, read_handle};
use crate::comm::COMMS;
use crate::io::{self, FILES};
use crate::object::{Errhandler, Info};

/// Opens a file on every process of `comm`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_open(
    comm: MPI_Comm, filename: *const c_char, amode: c_int, info: MPI_Info, fh: *mut MPI_File,
) -> c_int {
    call!(File_open(comm, filename, amode, info, fh) on MPI_FILE_NULL => {
        put!(fh, MPI_FILE_NULL)?;
        put!(fh, io::open(&*COMMS.get(comm)?, bytes!(filename)?, amode, &Info::from_handle(info)?)?)
    })
}

/// Syncs and closes a file. The handle is freed even if that fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_close(fh: *mut MPI_File) -> c_int {
    let handle = read_handle(fh);
    let code = call!(File_close(fh) on handle => FILES.get(get!(fh)?)?.close());
    // Free the handle after `call!`, so that an error is raised on the file's own handler.
    crate::api::entry::run_locked(|| {
        if FILES.remove(handle).is_ok() {
            fh.write(MPI_FILE_NULL);
        }
    });
    code
}

/// Deletes a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_delete(filename: *const c_char, info: MPI_Info) -> c_int {
    call!(File_delete(filename, info) on MPI_FILE_NULL => {
        Info::from_handle(info).and_then(|_| io::delete(bytes!(filename)?))
    })
}

/// Truncates or extends a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_set_size(fh: MPI_File, size: MPI_Offset) -> c_int {
    call!(File_set_size(fh, size) on fh => FILES.get(fh)?.resize(size))
}

/// Reserves storage for the first `size` bytes of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_preallocate(fh: MPI_File, size: MPI_Offset) -> c_int {
    call!(File_preallocate(fh, size) on fh => FILES.get(fh)?.preallocate(size))
}

/// Returns the size of a file in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_size(fh: MPI_File, size: *mut MPI_Offset) -> c_int {
    call!(File_get_size(fh, size) on fh => put!(size, FILES.get(fh)?.get_size()? as MPI_Offset))
}

/// Returns the group of the processes that opened a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_group(fh: MPI_File, group: *mut MPI_Group) -> c_int {
    call!(File_get_group(fh, group) on fh => put!(group, FILES.get(fh)?.get_group().into_handle()?))
}

/// Returns the access mode of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_amode(fh: MPI_File, amode: *mut c_int) -> c_int {
    call!(File_get_amode(fh, amode) on fh => put!(amode, FILES.get(fh)?.amode))
}

/// Updates the hints of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_set_info(fh: MPI_File, info: MPI_Info) -> c_int {
    call!(File_set_info(fh, info) on fh => FILES.get(fh)?.set_info(info))
}

/// Returns the hints in use for a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_info(fh: MPI_File, info_used: *mut MPI_Info) -> c_int {
    call!(File_get_info(fh, info_used) on fh => put!(info_used, FILES.get(fh)?.get_info().into_handle()?))
}

/// Enables or disables atomic mode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_set_atomicity(fh: MPI_File, flag: c_int) -> c_int {
    call!(File_set_atomicity(fh, flag) on fh => FILES.get(fh)?.set_atomicity(flag != 0))
}

/// Returns whether a file is in atomic mode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_atomicity(fh: MPI_File, flag: *mut c_int) -> c_int {
    call!(File_get_atomicity(fh, flag) on fh => put!(flag, FILES.get(fh)?.is_atomic.get().into()))
}

/// Flushes the writes of every process to the storage device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_sync(fh: MPI_File) -> c_int {
    call!(File_sync(fh) on fh => FILES.get(fh)?.sync())
}

/// Sets the error handler of a file, or with `MPI_FILE_NULL` the default for new files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_set_errhandler(file: MPI_File, errhandler: MPI_Errhandler) -> c_int {
    call!(File_set_errhandler(file, errhandler) on file => {
        io::set_errhandler(file, Errhandler::from_handle::<MPI_File>(errhandler)?)
    })
}

/// Returns the error handler of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_errhandler(file: MPI_File, errhandler: *mut MPI_Errhandler) -> c_int {
    call!(File_get_errhandler(file, errhandler) on file => put!(errhandler, io::get_errhandler(file)?.into_handle()))
}

/// Invokes the error handler of a file with `errorcode`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_call_errhandler(fh: MPI_File, errorcode: c_int) -> c_int {
    call!(File_call_errhandler(fh, errorcode) on fh => io::get_errhandler(fh).and_then(|_| call_errhandler(fh, errorcode)))
}
