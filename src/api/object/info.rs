//! Info objects (MPI 5.0, chapter 10). These functions may be called before MPI is initialised.

use crate::api::prelude::*;
use crate::object::Info;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// A key and its terminator must fit in `MPI_MAX_INFO_KEY` bytes.
unsafe fn check_key<'a>(key: *const c_char) -> Result<&'a [u8]> {
    ensure!(!key.is_null(), MPI_ERR_INFO_KEY, "key is NULL, but must be a string");
    let (key, max_len) = (bytes!(key)?, MPI_MAX_INFO_KEY as usize - 1);
    ensure!(
        (1..=max_len).contains(&key.len()),
        MPI_ERR_INFO_KEY,
        "key has {} characters, not 1 to {max_len}",
        key.len()
    );
    Ok(key)
}

/// Sets `flag` to whether `key` is present, and if so passes its value to `on_found`.
unsafe fn find_value(
    info: MPI_Info, key: *const c_char, flag: *mut c_int, on_found: impl FnOnce(&[u8]) -> Result,
) -> Result {
    let info = Info::get_object(info)?;
    let info = info.borrow();
    let value = info.get_bytes(check_key(key)?);
    put!(flag, value.is_some().into())?;
    value.map_or(Ok(()), on_found)
}

/// Creates an empty info object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_create(info: *mut MPI_Info) -> c_int {
    call!(Info_create(info) => put!(info, Info::default().into_handle()?))
}

/// Creates an info object that describes the execution environment of this process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_create_env(argc: c_int, argv: *mut *mut c_char, info: *mut MPI_Info) -> c_int {
    call!(Info_create_env(argc, argv, info) => {
        let args = match length!(argc)? {
            arg_count if arg_count == 0 || argv.is_null() => std::env::args_os().collect(),
            arg_count => {
                let args = array!(argv, arg_count)?.iter().map_while(|&arg| bytes!(arg).ok());
                args.map(|arg| OsStr::from_bytes(arg).to_owned()).collect::<Vec<_>>()
            }
        };
        put!(info, Info::from_environment(args).into_handle()?)
    })
}

/// Duplicates an info object, preserving the order of its keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_dup(info: MPI_Info, newinfo: *mut MPI_Info) -> c_int {
    call!(Info_dup(info, newinfo) => put!(newinfo, Info::get_object(info)?.borrow().clone().into_handle()?))
}

/// Frees an info object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_free(info: *mut MPI_Info) -> c_int {
    call!(Info_free(info) => free_through!(info, Info::free, MPI_INFO_NULL))
}

/// Adds a key, or replaces its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_set(info: MPI_Info, key: *const c_char, value: *const c_char) -> c_int {
    call!(Info_set(info, key, value) => {
        let (info, key) = (Info::get_object(info)?, check_key(key)?);
        ensure!(!value.is_null(), MPI_ERR_INFO_VALUE, "value is NULL, but must be a string");
        let value = bytes!(value)?;
        let fits = value.len() <= MPI_MAX_INFO_VAL as usize;
        ensure!(fits, MPI_ERR_INFO_VALUE, "value has {} characters, but may have {MPI_MAX_INFO_VAL}", value.len());
        info.borrow_mut().set(key, value);
        Ok(())
    })
}

/// Removes a key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_delete(info: MPI_Info, key: *const c_char) -> c_int {
    call!(Info_delete(info, key) => {
        let removed = Info::get_object(info)?.borrow_mut().remove(check_key(key)?);
        ensure!(removed, MPI_ERR_INFO_NOKEY, "key is {:?}, which the info object does not have", text!(key)?);
        Ok(())
    })
}

/// Returns the value of a key, truncated to `buflen` bytes, and sets `buflen` to the required size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_get_string(
    info: MPI_Info, key: *const c_char, buflen: *mut c_int, value: *mut c_char, flag: *mut c_int,
) -> c_int {
    call!(Info_get_string(info, key, buflen, value, flag) =>
        find_value(info, key, flag, |found| put_sized_text!(value, buflen, found)))
}

/// Returns up to `valuelen` characters of the value of a key. Deprecated: use `MPI_Info_get_string`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_get(
    info: MPI_Info, key: *const c_char, valuelen: c_int, value: *mut c_char, flag: *mut c_int,
) -> c_int {
    call!(Info_get(info, key, valuelen, value, flag) => {
        let capacity = length!(valuelen)? + 1;
        array!(value, 1)?;
        find_value(info, key, flag, |found| {
            write_text(found, value, capacity);
            Ok(())
        })
    })
}

/// Returns the length of the value of a key. Deprecated: use `MPI_Info_get_string`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_get_valuelen(
    info: MPI_Info, key: *const c_char, valuelen: *mut c_int, flag: *mut c_int,
) -> c_int {
    call!(Info_get_valuelen(info, key, valuelen, flag) =>
        find_value(info, key, flag, |found| put!(valuelen, found.len() as c_int)))
}

/// Returns the number of keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_get_nkeys(info: MPI_Info, nkeys: *mut c_int) -> c_int {
    call!(Info_get_nkeys(info, nkeys) => put!(nkeys, Info::get_object(info)?.borrow().len() as c_int))
}

/// Returns the key at index `n`, in insertion order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Info_get_nthkey(info: MPI_Info, n: c_int, key: *mut c_char) -> c_int {
    call!(Info_get_nthkey(info, n, key) => {
        let info = Info::get_object(info)?;
        let info = info.borrow();
        let found = info.nth_key(length!(n)?);
        let found = found.ok_or_else(|| error!(MPI_ERR_ARG, "n is {n}, but there are only {} keys", info.len()))?;
        array!(key, 1)?;
        write_text(found, key, MPI_MAX_INFO_KEY as usize);
        Ok(())
    })
}
