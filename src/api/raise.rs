//! Selects and invokes the error handler for a failed call.

use crate::abi::*;
use crate::comm::session::SESSIONS;
use crate::comm::{COMMS, freed, lifecycle};
use crate::mpit::{self, Event};
use crate::object::{Errhandler, error_code};
use crate::runtime::{Error, Result, process};
use std::ffi::c_int;

/// The object whose error handler receives a call's errors.
#[derive(Clone, Copy)]
pub enum ErrhandlerTarget {
    Default,
    Comm(MPI_Comm),
    /// The communicator of a request or matched message, which the program may have freed since.
    RequestComm(MPI_Comm),
    Win(MPI_Win),
    File(MPI_File),
    Session(MPI_Session),
    /// The handler that was passed for a communicator or session that does not exist yet.
    NewComm(MPI_Errhandler),
    NewSession(MPI_Errhandler),
}

impl From<()> for ErrhandlerTarget {
    fn from((): ()) -> Self {
        Self::Default
    }
}

macro_rules! impl_from_handle {
    ($($variant:ident($handle:ty)),*) => {$(
        impl From<$handle> for ErrhandlerTarget {
            fn from(handle: $handle) -> Self {
                Self::$variant(handle)
            }
        }
    )*};
}

impl_from_handle!(Comm(MPI_Comm), Win(MPI_Win), File(MPI_File), Session(MPI_Session));

/// Reads the handle that a call such as `MPI_Comm_free` takes by pointer, for use after `on` in `call!`.
pub unsafe fn read_handle<H: Handle>(pointer: *const H) -> H {
    pointer.as_ref().copied().unwrap_or(H::NULL)
}

/// Invokes the error handler. If it returns, returns the error code, which the handler may have changed.
#[cold]
pub fn raise_error(call: &'static str, target: ErrhandlerTarget, error: Error) -> c_int {
    let error = check_world_lifetime(target, error);
    let code = error_code::encode(call, &error);
    mpit::raise_event(Event::ErrorRaised, &[code, error_code::get_class(code).unwrap_or(MPI_ERR_UNKNOWN)]);
    invoke_errhandler(target, code, &|| format!("{call} failed: {error}"))
}

/// Replaces `error` with the root cause if a predefined communicator is used before `MPI_Init` or after `MPI_Finalize`.
fn check_world_lifetime(target: ErrhandlerTarget, error: Error) -> Error {
    let is_predefined =
        matches!(target, ErrhandlerTarget::Comm(comm) if [MPI_COMM_WORLD, MPI_COMM_SELF].contains(&comm));
    if is_predefined { lifecycle::check_world_is_live().err().unwrap_or(error) } else { error }
}

/// Implements `MPI_Comm_call_errhandler` and its equivalents. The handle in `target` must be valid.
pub fn call_errhandler(target: impl Into<ErrhandlerTarget>, code: c_int) -> Result {
    let text = || String::from_utf8_lossy(&error_code::describe(code).unwrap_or_default()).into_owned();
    invoke_errhandler(target.into(), code, &|| format!("the program raised error {code}: {}", text()));
    Ok(())
}

fn invoke_errhandler(target: ErrhandlerTarget, code: c_int, cause: &dyn Fn() -> String) -> c_int {
    use ErrhandlerTarget::*;
    match target {
        Comm(handle) if let Ok(comm) = COMMS.get(handle) => run_errhandler(comm.errhandler.get(), handle, code, cause),
        RequestComm(handle) => freed::with_handle_restored(handle, || invoke_errhandler(Comm(handle), code, cause)),
        Session(handle) if let Ok(session) = SESSIONS.get(handle) => {
            run_errhandler(session.errhandler.get(), handle, code, cause)
        }
        Win(win) if let Ok(window) = crate::rma::WINDOWS.get(win) => {
            run_errhandler(window.errhandler.get(), win, code, cause)
        }
        // An invalid file handle selects the handler of `MPI_FILE_NULL`.
        File(file)
            if let Ok(handler) = crate::io::get_errhandler(file).or(crate::io::get_errhandler(MPI_FILE_NULL)) =>
        {
            run_errhandler(handler, file, code, cause)
        }
        NewComm(handler) if let Ok(handler) = Errhandler::from_handle::<MPI_Comm>(handler) => {
            run_errhandler(handler, MPI_COMM_NULL, code, cause)
        }
        NewSession(handler) if let Ok(handler) = Errhandler::from_handle::<MPI_Session>(handler) => {
            run_errhandler(handler, MPI_SESSION_NULL, code, cause)
        }
        // MPI 4 moved these errors from MPI_COMM_WORLD to MPI_COMM_SELF. Older programs set only the former's handler.
        _ => match COMMS.peek(MPI_COMM_SELF, |comm| comm.errhandler.is_set_by_user()) {
            Some(true) => invoke_errhandler(Comm(MPI_COMM_SELF), code, cause),
            Some(false) => invoke_errhandler(Comm(MPI_COMM_WORLD), code, cause),
            None => run_errhandler(lifecycle::get_initial_errhandler(), MPI_COMM_NULL, code, cause),
        },
    }
}

fn run_errhandler<H: Handle + 'static>(
    handler: Errhandler, object: H, code: c_int, cause: &dyn Fn() -> String,
) -> c_int {
    match handler {
        Errhandler::Return => {
            debug!(1, "{}", cause());
            code
        }
        Errhandler::User(user) => user.call(object, code),
        Errhandler::Fatal | Errhandler::Abort => {
            let class = error_code::get_class(code).unwrap_or(MPI_ERR_UNKNOWN);
            let suffix = error_code::get_class_name(class).map(|name| format!(" ({name})")).unwrap_or_default();
            // An exit status has eight bits, and must not look like success or termination by a signal.
            let status = if (1..128).contains(&class) { class } else { MPI_ERR_OTHER };
            process::abort(status, Some(format_args!("{}{suffix}", cause())))
        }
    }
}
