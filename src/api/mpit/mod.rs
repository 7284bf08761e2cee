//! The tool information interface (MPI 5.0, §15.3). Its functions return an error class and never invoke a handler.

/// Like `call!`, for a function that requires `MPI_T_init_thread`.
macro_rules! tool_call {
    ($name:ident($($argument:ident),*) => $body:expr) => {{
        profiling_alias!($name);
        let arguments = || $crate::api::entry::format_arguments(&[$((stringify!($argument), &$argument)),*]);
        debug!(2, "MPI_{}({})", stringify!($name), arguments());
        $crate::api::mpit::run_tool_call(stringify!($name), || {
            ensure!($crate::mpit::is_initialized(), MPI_T_ERR_NOT_INITIALIZED, "MPI_T_init_thread has not been called");
            $body
        })
    }};
}

mod category;
mod cvar;
mod event;
mod pvar;

use super::polling::{self, CallClass};
use super::prelude::*;
use crate::comm::lifecycle;
use crate::mpit;
use crate::runtime::lock;

fn run_tool_call(call: &str, body: impl FnOnce() -> Result) -> c_int {
    lock::acquire();
    if !lock::is_reentered() {
        polling::poll_if_due(CallClass::Local);
    }
    let result = body().inspect_err(|error| debug!(1, "MPI_{call} failed: {error}"));
    lock::release();
    // The shared argument checks return `MPI_ERR_*` classes, so map them to `MPI_T_ERR_*`.
    match result.map_err(|error| error.class()) {
        Ok(()) => MPI_SUCCESS,
        Err(MPI_ERR_ARG) => MPI_T_ERR_INVALID,
        Err(MPI_ERR_INFO) => MPI_T_ERR_INVALID_HANDLE,
        Err(MPI_ERR_NO_MEM) => MPI_T_ERR_OUT_OF_HANDLES,
        Err(class) => class,
    }
}

/// Stores `value` unless `pointer` is null.
unsafe fn put_optional<T>(pointer: *mut T, value: T) {
    if !pointer.is_null() {
        pointer.write(value);
    }
}

/// Returns `text` by the MPI_T convention: sets `*size` to the bytes required if there is no buffer, otherwise to the
/// bytes written.
unsafe fn put_optional_text(buffer: *mut c_char, size: *mut c_int, text: &str) {
    if let Some(size) = size.as_mut() {
        *size = 1 + if buffer.is_null() || *size <= 0 {
            text.len() as c_int
        } else {
            write_text(text, buffer, *size as usize)
        };
    }
}

/// Initializes the tool interface. Calls may nest, and may precede `MPI_Init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_init_thread(required: c_int, provided: *mut c_int) -> c_int {
    profiling_alias!(T_init_thread);
    run_tool_call("T_init_thread", || {
        put!(provided, lifecycle::check_thread_level(required)?)?;
        if required == MPI_THREAD_MULTIPLE {
            lifecycle::allow_threads();
        }
        mpit::initialize();
        Ok(())
    })
}

/// Finalizes one `MPI_T_init_thread`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_finalize() -> c_int {
    tool_call!(T_finalize() => {
        mpit::finalize();
        Ok(())
    })
}
