//! Attributes of communicators (MPI 5.0, §7.7.2).

use crate::api::prelude::*;
use crate::comm::{COMMS, get_predefined_attribute};

fn set_attribute(comm: MPI_Comm, keyval: c_int, value: *mut c_void) -> Result {
    COMMS.get(comm)?.attributes.set(comm, keyval, value)
}

unsafe fn get_attribute(comm: MPI_Comm, keyval: c_int, attribute_val: *mut c_void, flag: *mut c_int) -> Result {
    let comm = COMMS.get(comm)?;
    let value =
        get_predefined_attribute(keyval).map_or_else(|| comm.attributes.get(keyval), |value| Ok(Some(value)))?;
    let attribute_val = attribute_val.cast::<*mut c_void>();
    put!(flag, value.is_some().into())?;
    value.map_or(Ok(()), |value| put!(attribute_val, value))
}

fn delete_attribute(comm: MPI_Comm, keyval: c_int) -> Result {
    COMMS.get(comm)?.attributes.delete(comm, keyval)
}

/// Sets an attribute of a communicator, deleting its previous value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_set_attr(comm: MPI_Comm, comm_keyval: c_int, attribute_val: *mut c_void) -> c_int {
    call!(Comm_set_attr(comm, comm_keyval, attribute_val) on comm => set_attribute(comm, comm_keyval, attribute_val))
}

/// The value of a communicator's attribute, if it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_get_attr(
    comm: MPI_Comm, comm_keyval: c_int, attribute_val: *mut c_void, flag: *mut c_int,
) -> c_int {
    call!(Comm_get_attr(comm, comm_keyval, attribute_val, flag) on comm => get_attribute(comm, comm_keyval, attribute_val, flag))
}

/// Deletes an attribute of a communicator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_delete_attr(comm: MPI_Comm, comm_keyval: c_int) -> c_int {
    call!(Comm_delete_attr(comm, comm_keyval) on comm => delete_attribute(comm, comm_keyval))
}

/// The deprecated name of `MPI_Comm_set_attr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Attr_put(comm: MPI_Comm, keyval: c_int, attribute_val: *mut c_void) -> c_int {
    call!(Attr_put(comm, keyval, attribute_val) on comm => set_attribute(comm, keyval, attribute_val))
}

/// The deprecated name of `MPI_Comm_get_attr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Attr_get(
    comm: MPI_Comm, keyval: c_int, attribute_val: *mut c_void, flag: *mut c_int,
) -> c_int {
    call!(Attr_get(comm, keyval, attribute_val, flag) on comm => get_attribute(comm, keyval, attribute_val, flag))
}

/// The deprecated name of `MPI_Comm_delete_attr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Attr_delete(comm: MPI_Comm, keyval: c_int) -> c_int {
    call!(Attr_delete(comm, keyval) on comm => delete_attribute(comm, keyval))
}
