//! What a C++ program imports from Open MPI 4's `libmpi_cxx` just by including `mpi.h`, whose inline classes have
//! virtual functions. A program that uses those bindings imports more, such as `MPI::COMM_WORLD`, and does not load.

use crate::api::prelude::*;

/// An `MPI::Comm`, `MPI::Datatype` or `MPI::Win`.
#[repr(C)]
struct Object<H> {
    vtable: *const c_void,
    handle: H,
}

unsafe extern "C" {
    fn MPI_Type_free(datatype: *mut MPI_Datatype) -> c_int;
    fn MPI_Win_free(win: *mut MPI_Win) -> c_int;
}

/// `MPI::Comm::Comm()`, of an abstract class. The constructor of the derived class sets the vtable.
#[unsafe(export_name = "_ZN3MPI4CommC2Ev")]
unsafe extern "C" fn construct_comm(this: *mut Object<MPI_Comm>) {
    (*this).handle = MPI_COMM_NULL;
}

/// `MPI::Datatype::Free()`
#[unsafe(export_name = "_ZN3MPI8Datatype4FreeEv")]
unsafe extern "C" fn free_datatype(this: *mut Object<MPI_Datatype>) {
    MPI_Type_free(&raw mut (*this).handle);
}

/// `MPI::Win::Free()`
#[unsafe(export_name = "_ZN3MPI3Win4FreeEv")]
unsafe extern "C" fn free_window(this: *mut Object<MPI_Win>) {
    MPI_Win_free(&raw mut (*this).handle);
}

/// `MPI::Op::Init` passes this function to `MPI_Op_create`, and then calls the next one.
#[unsafe(no_mangle)]
extern "C" fn ompi_mpi_cxx_op_intercept() {
    ompi_op_set_cxx_callback();
}

#[unsafe(no_mangle)]
extern "C" fn ompi_op_set_cxx_callback() {
    fatal!("MPI::Op::Init is one of the C++ bindings that MPI 3.0 removed: change it to MPI_Op_create");
}
