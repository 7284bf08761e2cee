//! Reads and writes C arguments. The macros include the parameter name in their errors.

use crate::abi::{MPI_ERR_ARG, MPI_ERR_COUNT};
use crate::runtime::{Error, Result};
use std::ffi::{CStr, c_char, c_int};

/// `put!(size, value)` stores a result through the pointer `size`, which is checked before `value` is computed.
macro_rules! put {
    ($pointer:ident, $value:expr) => {
        if $pointer.is_null() {
            Err($crate::api::args::null_argument(stringify!($pointer)))
        } else {
            $pointer.write($value);
            Ok::<(), $crate::runtime::Error>(())
        }
    };
}

/// `get!(request)` reads through the pointer `request`.
macro_rules! get {
    ($pointer:ident) => {
        if $pointer.is_null() {
            Err($crate::api::args::null_argument(stringify!($pointer)))
        } else {
            Ok($pointer.read())
        }
    };
}

/// `count!(n)` converts a non-negative `int` or `MPI_Count` argument to `usize`.
macro_rules! count {
    ($count:ident) => {
        $crate::api::args::check_count($count.into(), stringify!($count))
    };
}

/// `array!(ranks, n)` or `array!(mut ranks, n)` borrows a C array as a slice. An empty array may be null.
macro_rules! array {
    (mut $pointer:ident, $length:expr) => {
        $crate::api::args::slice_mut($pointer, $length, stringify!($pointer))
    };
    ($pointer:ident, $length:expr) => {
        $crate::api::args::slice($pointer, $length, stringify!($pointer))
    };
}

/// `text!(key)` reads a C string, replacing invalid UTF-8.
macro_rules! text {
    ($pointer:ident) => {
        bytes!($pointer).map(String::from_utf8_lossy)
    };
}

/// `put_text!(name, resultlen, MPI_MAX_OBJECT_NAME, text)` returns a string and its length.
macro_rules! put_text {
    ($pointer:ident, $length:ident, $capacity:expr, $text:expr) => {
        if $pointer.is_null() {
            Err($crate::api::args::null_argument(stringify!($pointer)))
        } else {
            put!($length, $crate::api::args::write_text($text, $pointer, $capacity as usize))
        }
    };
}

/// `put_sized_text!(value, buflen, text)` returns a string truncated to `*buflen` bytes, and sets `*buflen` to its full
/// size.
macro_rules! put_sized_text {
    ($pointer:ident, $size:ident, $text:expr) => {{
        let (text, result): (&[u8], _) = ($text.as_ref(), $size);
        let $size = get!($size)?;
        array!($pointer, length!($size)?.min(1))?;
        $crate::api::args::write_text(text, $pointer, $size as usize);
        result.write(text.len() as std::ffi::c_int + 1);
        Ok(())
    }};
}

/// `bytes!(name)` reads a C string as bytes, in any encoding.
macro_rules! bytes {
    ($pointer:ident) => {
        $crate::api::args::c_bytes($pointer, stringify!($pointer))
    };
}

/// `length!(n)` converts an array length to `usize`. A negative value is `MPI_ERR_ARG`, not `MPI_ERR_COUNT`.
macro_rules! length {
    ($length:ident) => {
        usize::try_from($length)
            .map_err(|_| error!(MPI_ERR_ARG, "{} is {}, but must not be negative", stringify!($length), $length))
    };
}

/// `free_through!(group, Group::free, MPI_GROUP_NULL)` frees the handle that `group` points to and resets it.
macro_rules! free_through {
    ($pointer:ident, $free:expr, $null:expr) => {
        get!($pointer).and_then($free).map(|()| $pointer.write($null))
    };
}

#[cold]
pub fn null_argument(name: &str) -> Error {
    Error::new(MPI_ERR_ARG, format_args!("{name} is NULL, but must point to memory"))
}

#[inline(always)]
pub fn check_count(count: i64, name: &str) -> Result<usize> {
    #[cold]
    fn create_negative_error(count: i64, name: &str) -> Error {
        Error::new(MPI_ERR_COUNT, format_args!("{name} is {count}, but must not be negative"))
    }
    usize::try_from(count).map_err(|_| create_negative_error(count, name))
}

#[inline]
pub unsafe fn slice<'a, T>(pointer: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    match length {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null_argument(name)),
        _ => Ok(std::slice::from_raw_parts(pointer, length)),
    }
}

#[inline]
pub unsafe fn slice_mut<'a, T>(pointer: *mut T, length: usize, name: &str) -> Result<&'a mut [T]> {
    match length {
        0 => Ok(&mut []),
        _ if pointer.is_null() => Err(null_argument(name)),
        _ => Ok(std::slice::from_raw_parts_mut(pointer, length)),
    }
}

pub unsafe fn c_bytes<'a>(pointer: *const c_char, name: &str) -> Result<&'a [u8]> {
    if pointer.is_null() { Err(null_argument(name)) } else { Ok(CStr::from_ptr(pointer).to_bytes()) }
}

/// Copies `text` to a buffer of `capacity` bytes, truncated and null-terminated. Returns the length copied.
pub unsafe fn write_text(text: impl AsRef<[u8]>, to: *mut c_char, capacity: usize) -> c_int {
    let Some(max_len) = capacity.checked_sub(1) else { return 0 };
    let text = text.as_ref();
    let length = text.len().min(max_len);
    to.copy_from_nonoverlapping(text.as_ptr().cast(), length);
    to.add(length).write(0);
    length as c_int
}
