//! Control variables (MPI 5.0, §15.3.6).

use super::{put_optional, put_optional_text};
use crate::api::prelude::*;
use crate::mpit::{Registry, cvar};
use crate::runtime::settings::Setting;

/// The number of control variables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_get_num(num_cvar: *mut c_int) -> c_int {
    tool_call!(T_cvar_get_num(num_cvar) => put!(num_cvar, Setting::all().len() as c_int))
}

/// Finds a control variable by the name of its setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_get_index(name: *const c_char, cvar_index: *mut c_int) -> c_int {
    tool_call!(T_cvar_get_index(name, cvar_index) => put!(cvar_index, Setting::find_index(&text!(name)?)?))
}

/// Describes a control variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_get_info(
    cvar_index: c_int, name: *mut c_char, name_len: *mut c_int, verbosity: *mut c_int, datatype: *mut MPI_Datatype,
    enumtype: *mut MPI_T_enum, desc: *mut c_char, desc_len: *mut c_int, bind: *mut c_int, scope: *mut c_int,
) -> c_int {
    tool_call!(T_cvar_get_info(
        cvar_index, name, name_len, verbosity, datatype, enumtype, desc, desc_len, bind, scope
    ) => {
        let setting = Setting::get(cvar_index)?;
        put_optional_text(name, name_len, setting.name);
        put_optional_text(desc, desc_len, &format!("{} It must be {}.", setting.description, (setting.describe_values)()));
        put_optional(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        put_optional(datatype, MPI_CHAR);
        put_optional(enumtype, MPI_T_ENUM_NULL);
        put_optional(bind, MPI_T_BIND_NO_OBJECT);
        put_optional(scope, MPI_T_SCOPE_ALL_EQ);
        Ok(())
    })
}

/// Allocates a handle for a control variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_handle_alloc(
    cvar_index: c_int, obj_handle: *mut c_void, handle: *mut MPI_T_cvar_handle, count: *mut c_int,
) -> c_int {
    tool_call!(T_cvar_handle_alloc(cvar_index, obj_handle, handle, count) => {
        let setting = Setting::get(cvar_index)?;
        put!(count, cvar::CAPACITY_BYTES as c_int)?;
        put!(handle, cvar::alloc_handle(setting)?)
    })
}

/// Frees a control variable handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_handle_free(handle: *mut MPI_T_cvar_handle) -> c_int {
    tool_call!(T_cvar_handle_free(handle) => free_through!(handle, cvar::free_handle, MPI_T_CVAR_HANDLE_NULL))
}

/// Reads a control variable as a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_read(handle: MPI_T_cvar_handle, buf: *mut c_void) -> c_int {
    tool_call!(T_cvar_read(handle, buf) => {
        let (value, buf) = (cvar::read_value(handle)?, buf.cast::<c_char>());
        array!(buf, 1)?;
        write_text(value, buf, cvar::CAPACITY_BYTES);
        Ok(())
    })
}

/// Writes a control variable. Fails after MPI is initialized.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_cvar_write(handle: MPI_T_cvar_handle, buf: *const c_void) -> c_int {
    tool_call!(T_cvar_write(handle, buf) => {
        let buf = buf.cast();
        cvar::write_value(handle, &text!(buf)?)
    })
}
