//! Connecting independently started jobs (MPI 5.0, §11.9 and §11.10).

use super::put_rooted_intercomm;
use crate::api::comm::{free_handle, put_new_comm};
use crate::api::prelude::*;
use crate::api::raise::read_handle;
use crate::bootstrap::job::{self, Job};
use crate::comm::{COMMS, lifecycle};
use crate::dynamic;
use crate::object::Info;
use crate::runtime::lock;
use std::os::fd::BorrowedFd;

unsafe fn put_port(port_name: *mut c_char, name: impl FnOnce() -> Result<String>) -> Result {
    array!(port_name, 1)?;
    write_text(name()?, port_name, MPI_MAX_PORT_NAME as usize);
    Ok(())
}

/// Validates `info`, checks that MPI is initialized, and runs `query` on the launcher's name service.
fn query_name_service<T>(info: MPI_Info, query: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
    Info::from_handle(info)?;
    lifecycle::get_thread_support()?;
    let job = job::join()?;
    lock::unlocked(|| query(job))
}

/// Opens a port for `MPI_Comm_accept`, and returns its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Open_port(info: MPI_Info, port_name: *mut c_char) -> c_int {
    call!(Open_port(info, port_name) =>
        put_port(port_name, || Info::from_handle(info).and_then(|_| dynamic::open_port())))
}

/// Closes a port. Waiting clients fail with `MPI_ERR_PORT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Close_port(port_name: *const c_char) -> c_int {
    call!(Close_port(port_name) => dynamic::close_port(&text!(port_name)?))
}

/// Waits for a group to connect to a port of the root.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_accept(
    port_name: *const c_char, info: MPI_Info, root: c_int, comm: MPI_Comm, newcomm: *mut MPI_Comm,
) -> c_int {
    call!(Comm_accept(port_name, info, root, comm, newcomm) on comm => {
        let name = || Info::from_handle(info).and_then(|_| Ok(text!(port_name)?.into_owned()));
        put_rooted_intercomm(comm, root, newcomm, |comm, root| dynamic::accept(comm, root, name))
    })
}

/// Connects to the group that accepts at a port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_connect(
    port_name: *const c_char, info: MPI_Info, root: c_int, comm: MPI_Comm, newcomm: *mut MPI_Comm,
) -> c_int {
    call!(Comm_connect(port_name, info, root, comm, newcomm) on comm => {
        let arguments = || Ok((text!(port_name)?.into_owned(), Info::from_handle(info)?));
        put_rooted_intercomm(comm, root, newcomm, |comm, root| dynamic::connect(comm, root, arguments))
    })
}

/// Creates an intercommunicator with the peer of a connected socket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_join(fd: c_int, intercomm: *mut MPI_Comm) -> c_int {
    call!(Comm_join(fd, intercomm) => put_new_comm(intercomm, || {
        ensure!(fd >= 0, MPI_ERR_ARG, "fd is {fd}, but must be a connected socket");
        let socket = BorrowedFd::borrow_raw(fd).try_clone_to_owned();
        let socket = socket.map_err(|cause| error!(MPI_ERR_ARG, "fd is {fd}, but must be a connected socket: {cause}"))?;
        dynamic::join(&*COMMS.get(MPI_COMM_SELF)?, socket).map(Some)
    }))
}

/// Waits for pending communication and frees a communicator, so that its groups can exit independently.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_disconnect(comm: *mut MPI_Comm) -> c_int {
    call!(Comm_disconnect(comm) on read_handle(comm) =>
        free_through!(comm, |comm| free_handle(comm, dynamic::disconnect), MPI_COMM_NULL))
}

/// Publishes a port under a service name, for the jobs of this launcher.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Publish_name(
    service_name: *const c_char, info: MPI_Info, port_name: *const c_char,
) -> c_int {
    call!(Publish_name(service_name, info, port_name) => {
        let (service, port) = (text!(service_name)?, text!(port_name)?);
        query_name_service(info, |job| job.publish_name(&service, &port))
    })
}

/// Unpublishes a service name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Unpublish_name(
    service_name: *const c_char, info: MPI_Info, port_name: *const c_char,
) -> c_int {
    call!(Unpublish_name(service_name, info, port_name) => {
        let service = text!(service_name).and_then(|service| text!(port_name).map(|_| service))?;
        query_name_service(info, |job| job.unpublish_name(&service))
    })
}

/// The port that is published under a service name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Lookup_name(
    service_name: *const c_char, info: MPI_Info, port_name: *mut c_char,
) -> c_int {
    call!(Lookup_name(service_name, info, port_name) => {
        let service = text!(service_name)?;
        put_port(port_name, || query_name_service(info, |job| job.lookup_name(&service)))
    })
}
