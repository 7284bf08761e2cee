//! The properties of a window: attributes, name, hints, group and error handler (§12.2.6, §12.2.7).

use crate::api::prelude::*;
use crate::api::raise::call_errhandler;
use crate::object::{Errhandler, Info};
use crate::rma::{WINDOWS, Window};

fn get_attribute(window: &Window, keyval: c_int) -> Result<Option<*mut c_void>> {
    let predefined = &window.predefined;
    let value: *const c_void = match keyval {
        MPI_WIN_BASE => predefined.base.cast(),
        MPI_WIN_SIZE => (&raw const predefined.size).cast(),
        MPI_WIN_DISP_UNIT => (&raw const predefined.disp_unit).cast(),
        MPI_WIN_CREATE_FLAVOR => (&raw const predefined.flavor).cast(),
        MPI_WIN_MODEL => (&raw const predefined.model).cast(),
        _ => return window.attributes.get(keyval),
    };
    Ok(Some(value.cast_mut()))
}

/// Reads an attribute of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_get_attr(
    win: MPI_Win, win_keyval: c_int, attribute_val: *mut c_void, flag: *mut c_int,
) -> c_int {
    call!(Win_get_attr(win, win_keyval, attribute_val, flag) on win => {
        let value = get_attribute(&*WINDOWS.get(win)?, win_keyval)?;
        let attribute_val = attribute_val.cast::<*mut c_void>();
        value.map_or(Ok(()), |value| put!(attribute_val, value))?;
        put!(flag, value.is_some().into())
    })
}

/// Stores an attribute on a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_set_attr(win: MPI_Win, win_keyval: c_int, attribute_val: *mut c_void) -> c_int {
    call!(Win_set_attr(win, win_keyval, attribute_val) on win => WINDOWS.get(win)?.attributes.set(win, win_keyval, attribute_val))
}

/// Deletes an attribute of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_delete_attr(win: MPI_Win, win_keyval: c_int) -> c_int {
    call!(Win_delete_attr(win, win_keyval) on win => WINDOWS.get(win)?.attributes.delete(win, win_keyval))
}

/// Returns the name of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_get_name(win: MPI_Win, win_name: *mut c_char, resultlen: *mut c_int) -> c_int {
    call!(Win_get_name(win, win_name, resultlen) on win => {
        let name = if win == MPI_WIN_NULL { b"MPI_WIN_NULL"[..].into() } else { WINDOWS.get(win)?.name.get() };
        put_text!(win_name, resultlen, MPI_MAX_OBJECT_NAME, name)
    })
}

/// Sets the name of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_set_name(win: MPI_Win, win_name: *const c_char) -> c_int {
    call!(Win_set_name(win, win_name) on win => {
        WINDOWS.get(win)?.name.set(bytes!(win_name)?);
        Ok(())
    })
}

/// Returns a new info object with the hints in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_get_info(win: MPI_Win, info_used: *mut MPI_Info) -> c_int {
    call!(Win_get_info(win, info_used) on win => put!(info_used, WINDOWS.get(win)?.hints.borrow().to_info().into_handle()?))
}

/// Changes the hints of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_set_info(win: MPI_Win, info: MPI_Info) -> c_int {
    call!(Win_set_info(win, info) on win => {
        WINDOWS.get(win)?.hints.borrow_mut().update(&Info::from_handle(info)?);
        Ok(())
    })
}

/// Returns the group of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_get_group(win: MPI_Win, group: *mut MPI_Group) -> c_int {
    call!(Win_get_group(win, group) on win => put!(group, WINDOWS.get(win)?.group().clone().into_handle()?))
}

/// Returns the error handler of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_get_errhandler(win: MPI_Win, errhandler: *mut MPI_Errhandler) -> c_int {
    call!(Win_get_errhandler(win, errhandler) on win => put!(errhandler, WINDOWS.get(win)?.errhandler.get().into_handle()))
}

/// Sets the error handler of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_set_errhandler(win: MPI_Win, errhandler: MPI_Errhandler) -> c_int {
    call!(Win_set_errhandler(win, errhandler) on win => {
        WINDOWS.get(win)?.errhandler.set(Errhandler::from_handle::<MPI_Win>(errhandler)?);
        Ok(())
    })
}

/// Invokes the error handler of a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_call_errhandler(win: MPI_Win, errorcode: c_int) -> c_int {
    call!(Win_call_errhandler(win, errorcode) on win => WINDOWS.get(win).and_then(|_| call_errhandler(win, errorcode)))
}
