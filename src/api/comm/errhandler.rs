//! Error handlers of communicators and sessions (MPI 5.0, §9.3).

use crate::api::prelude::*;
use crate::api::raise::call_errhandler;
use crate::comm::COMMS;
use crate::comm::session::SESSIONS;
use crate::object::Errhandler;

fn set_errhandler(comm: MPI_Comm, errhandler: MPI_Errhandler) -> Result {
    COMMS.get(comm)?.errhandler.set(Errhandler::from_handle::<MPI_Comm>(errhandler)?);
    Ok(())
}

unsafe fn get_errhandler(comm: MPI_Comm, errhandler: *mut MPI_Errhandler) -> Result {
    put!(errhandler, COMMS.get(comm)?.errhandler.get().into_handle())
}

/// Sets a communicator's error handler, which derived communicators inherit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_set_errhandler(comm: MPI_Comm, errhandler: MPI_Errhandler) -> c_int {
    call!(Comm_set_errhandler(comm, errhandler) on comm => set_errhandler(comm, errhandler))
}

/// A communicator's error handler, which the caller frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_get_errhandler(comm: MPI_Comm, errhandler: *mut MPI_Errhandler) -> c_int {
    call!(Comm_get_errhandler(comm, errhandler) on comm => get_errhandler(comm, errhandler))
}

/// The removed name of `MPI_Comm_set_errhandler`.
#[cfg(not(feature = "standard-abi"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Errhandler_set(comm: MPI_Comm, errhandler: MPI_Errhandler) -> c_int {
    call!(Errhandler_set(comm, errhandler) on comm => set_errhandler(comm, errhandler))
}

/// The removed name of `MPI_Comm_get_errhandler`.
#[cfg(not(feature = "standard-abi"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Errhandler_get(comm: MPI_Comm, errhandler: *mut MPI_Errhandler) -> c_int {
    call!(Errhandler_get(comm, errhandler) on comm => get_errhandler(comm, errhandler))
}

/// Runs a communicator's error handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_call_errhandler(comm: MPI_Comm, errorcode: c_int) -> c_int {
    call!(Comm_call_errhandler(comm, errorcode) on comm =>
        COMMS.get(comm).and_then(|_| call_errhandler(comm, errorcode)))
}

/// Sets a session's error handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Session_set_errhandler(session: MPI_Session, errhandler: MPI_Errhandler) -> c_int {
    call!(Session_set_errhandler(session, errhandler) on session => {
        SESSIONS.get(session)?.errhandler.set(Errhandler::from_handle::<MPI_Session>(errhandler)?);
        Ok(())
    })
}

/// A session's error handler, which the caller frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Session_get_errhandler(session: MPI_Session, errhandler: *mut MPI_Errhandler) -> c_int {
    call!(Session_get_errhandler(session, errhandler) on session =>
        put!(errhandler, SESSIONS.get(session)?.errhandler.get().into_handle()))
}

/// Runs a session's error handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Session_call_errhandler(session: MPI_Session, errorcode: c_int) -> c_int {
    call!(Session_call_errhandler(session, errorcode) on session =>
        SESSIONS.get(session).and_then(|_| call_errhandler(session, errorcode)))
}
