//! Performance variables (MPI 5.0, §15.3.7). Each is one `unsigned long long`.

use super::{put_optional, put_optional_text};
use crate::api::prelude::*;
use crate::mpit::Registry;
use crate::mpit::pvar::{self, PvarHandle, Variable};

/// The number of performance variables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_get_num(num_pvar: *mut c_int) -> c_int {
    tool_call!(T_pvar_get_num(num_pvar) => put!(num_pvar, Variable::all().len() as c_int))
}

/// Finds a performance variable by name and class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_get_index(name: *const c_char, var_class: c_int, pvar_index: *mut c_int) -> c_int {
    tool_call!(T_pvar_get_index(name, var_class, pvar_index) => {
        let name = text!(name)?;
        let index = Variable::find_index(&name)?;
        let class = Variable::get(index)?.class();
        ensure!(class == var_class, MPI_T_ERR_INVALID_NAME, "{name} is not of class {var_class}");
        put!(pvar_index, index)
    })
}

/// Describes a performance variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_get_info(
    pvar_index: c_int, name: *mut c_char, name_len: *mut c_int, verbosity: *mut c_int, var_class: *mut c_int,
    datatype: *mut MPI_Datatype, enumtype: *mut MPI_T_enum, desc: *mut c_char, desc_len: *mut c_int, bind: *mut c_int,
    readonly: *mut c_int, continuous: *mut c_int, atomic: *mut c_int,
) -> c_int {
    tool_call!(T_pvar_get_info(
        pvar_index, name, name_len, verbosity, var_class, datatype, enumtype, desc, desc_len, bind, readonly,
        continuous, atomic
    ) => {
        let variable = Variable::get(pvar_index)?;
        put_optional_text(name, name_len, variable.name());
        put_optional_text(desc, desc_len, variable.description);
        put_optional(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        put_optional(var_class, variable.class());
        put_optional(datatype, MPI_UNSIGNED_LONG_LONG);
        put_optional(enumtype, MPI_T_ENUM_NULL);
        put_optional(bind, MPI_T_BIND_NO_OBJECT);
        put_optional(readonly, (!variable.is_aggregate()).into());
        put_optional(continuous, (!variable.is_aggregate()).into());
        put_optional(atomic, variable.is_aggregate().into());
        Ok(())
    })
}

/// Creates a performance variable session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_session_create(session: *mut MPI_T_pvar_session) -> c_int {
    tool_call!(T_pvar_session_create(session) => put!(session, pvar::create_session()?))
}

/// Frees a session and its handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_session_free(session: *mut MPI_T_pvar_session) -> c_int {
    tool_call!(T_pvar_session_free(session) =>
        free_through!(session, pvar::free_session, MPI_T_PVAR_SESSION_NULL))
}

/// Allocates a handle for a performance variable in a session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_handle_alloc(
    session: MPI_T_pvar_session, pvar_index: c_int, obj_handle: *mut c_void, handle: *mut MPI_T_pvar_handle,
    count: *mut c_int,
) -> c_int {
    tool_call!(T_pvar_handle_alloc(session, pvar_index, obj_handle, handle, count) => {
        let variable = Variable::get(pvar_index)?;
        put!(count, 1)?;
        put!(handle, PvarHandle::alloc(session, variable)?)
    })
}

/// Frees a performance variable handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_handle_free(session: MPI_T_pvar_session, handle: *mut MPI_T_pvar_handle) -> c_int {
    tool_call!(T_pvar_handle_free(session, handle) =>
        free_through!(handle, |handle| PvarHandle::free(session, handle), MPI_T_PVAR_HANDLE_NULL))
}

/// Starts an aggregate variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_start(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> c_int {
    tool_call!(T_pvar_start(session, handle) => PvarHandle::for_each_selected(session, handle, |pvar| pvar.set_running(true)))
}

/// Stops an aggregate variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_stop(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> c_int {
    tool_call!(T_pvar_stop(session, handle) => PvarHandle::for_each_selected(session, handle, |pvar| pvar.set_running(false)))
}

/// Resets an aggregate variable to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_reset(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> c_int {
    tool_call!(T_pvar_reset(session, handle) => PvarHandle::for_each_selected(session, handle, |pvar| pvar.write(0)))
}

/// Reads a performance variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_read(
    session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, buf: *mut c_void,
) -> c_int {
    tool_call!(T_pvar_read(session, handle, buf) => {
        let buf = buf.cast::<u64>();
        put!(buf, PvarHandle::find(session, handle)?.read())
    })
}

/// Writes an aggregate variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_write(
    session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, buf: *const c_void,
) -> c_int {
    tool_call!(T_pvar_write(session, handle, buf) => {
        let buf = buf.cast::<u64>();
        PvarHandle::find(session, handle)?.write(get!(buf)?)
    })
}

/// Reads an aggregate variable and resets it to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_pvar_readreset(
    session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, buf: *mut c_void,
) -> c_int {
    tool_call!(T_pvar_readreset(session, handle, buf) => {
        let (pvar, buf) = (PvarHandle::find(session, handle)?, buf.cast::<u64>());
        put!(buf, pvar.read())?;
        pvar.write(0)
    })
}
