//! Views, file pointers and data representations (MPI 5.0, §15.3 to §15.5).

use crate::api::prelude::*;
use crate::datatype;
use crate::io::FILES;
use crate::io::datarep::{
    self, ConversionFunction, MPI_Datarep_conversion_function, MPI_Datarep_conversion_function_c,
    MPI_Datarep_extent_function,
};

/// Sets this process's file view and data representation, and resets both file pointers to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_set_view(
    fh: MPI_File, disp: MPI_Offset, etype: MPI_Datatype, filetype: MPI_Datatype, datarep: *const c_char, info: MPI_Info,
) -> c_int {
    call!(File_set_view(fh, disp, etype, filetype, datarep, info) on fh => {
        FILES.get(fh)?.set_view(disp, etype, filetype, bytes!(datarep)?, info)
    })
}

/// Returns this process's file view. The caller frees `etype` and `filetype` if they are derived.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_view(
    fh: MPI_File, disp: *mut MPI_Offset, etype: *mut MPI_Datatype, filetype: *mut MPI_Datatype, datarep: *mut c_char,
) -> c_int {
    call!(File_get_view(fh, disp, etype, filetype, datarep) on fh => {
        let view = FILES.get(fh)?.view();
        put!(disp, view.displacement as MPI_Offset)?;
        put!(datarep, 0)?;
        write_text(view.datarep.name(), datarep, MPI_MAX_DATAREP_STRING as usize);
        put!(etype, datatype::create_handle(&view.etype)?)?;
        put!(filetype, datatype::create_handle(&view.filetype)?)
    })
}

/// Moves the individual file pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_seek(fh: MPI_File, offset: MPI_Offset, whence: c_int) -> c_int {
    call!(File_seek(fh, offset, whence) on fh => FILES.get(fh)?.seek(offset, whence))
}

/// Moves the shared file pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_seek_shared(fh: MPI_File, offset: MPI_Offset, whence: c_int) -> c_int {
    call!(File_seek_shared(fh, offset, whence) on fh => FILES.get(fh)?.seek_shared(offset, whence))
}

/// Returns the individual file pointer, in etypes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_position(fh: MPI_File, offset: *mut MPI_Offset) -> c_int {
    call!(File_get_position(fh, offset) on fh => put!(offset, FILES.get(fh)?.get_position()?))
}

/// Returns the shared file pointer, in etypes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_position_shared(fh: MPI_File, offset: *mut MPI_Offset) -> c_int {
    call!(File_get_position_shared(fh, offset) on fh => put!(offset, FILES.get(fh)?.get_shared_position()?))
}

/// Converts an offset in the view to an absolute byte offset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_File_get_byte_offset(fh: MPI_File, offset: MPI_Offset, disp: *mut MPI_Offset) -> c_int {
    call!(File_get_byte_offset(fh, offset, disp) on fh => {
        let view = FILES.get(fh)?.view();
        put!(disp, view.get_file_offset(view.offset_to_position(offset)?)? as MPI_Offset)
    })
}

export_count_variants! {
    /// Returns the extent of a datatype in the view's data representation.
    fn [File_get_type_extent, File_get_type_extent_c](
        fh: MPI_File, datatype: MPI_Datatype, extent: *mut Displacement,
    ) on fh => put!(extent, FILES.get(fh)?.view().datarep.to_file_type(&datatype::get(datatype)?)?.extent() as _);
}

/// Registers a user-defined data representation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Register_datarep(
    datarep: *const c_char, read_conversion_fn: Option<MPI_Datarep_conversion_function>,
    write_conversion_fn: Option<MPI_Datarep_conversion_function>,
    dtype_file_extent_fn: Option<MPI_Datarep_extent_function>, extra_state: *mut c_void,
) -> c_int {
    call!(Register_datarep(datarep, read_conversion_fn, write_conversion_fn, dtype_file_extent_fn, extra_state)
    on MPI_FILE_NULL => {
        let [read, write] = [read_conversion_fn, write_conversion_fn].map(|function| function.map(ConversionFunction::Int));
        datarep::register(bytes!(datarep)?, read, write, dtype_file_extent_fn, extra_state)
    })
}

/// `MPI_Register_datarep` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Register_datarep_c(
    datarep: *const c_char, read_conversion_fn: Option<MPI_Datarep_conversion_function_c>,
    write_conversion_fn: Option<MPI_Datarep_conversion_function_c>,
    dtype_file_extent_fn: Option<MPI_Datarep_extent_function>, extra_state: *mut c_void,
) -> c_int {
    call!(Register_datarep_c(datarep, read_conversion_fn, write_conversion_fn, dtype_file_extent_fn, extra_state)
    on MPI_FILE_NULL => {
        let [read, write] = [read_conversion_fn, write_conversion_fn].map(|function| function.map(ConversionFunction::Large));
        datarep::register(bytes!(datarep)?, read, write, dtype_file_extent_fn, extra_state)
    })
}
