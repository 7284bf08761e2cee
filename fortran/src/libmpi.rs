//! What the hand-written code imports from libmpi. src/api/fortran.rs documents the private functions.

use crate::abi::fortran::{AttributeKind, ObjectHandle, RequestHooks};
use crate::abi::*;
use std::ffi::{c_char, c_int};

unsafe extern "C" {
    pub fn ferry_fortran_register_library(code_address: usize);
    pub fn ferry_fortran_raise_error(
        call: *const u8, call_length: usize, object: ObjectHandle, class: c_int, message: *const c_char,
    ) -> c_int;
    pub fn ferry_fortran_register_op(op: MPI_Op);
    pub fn ferry_fortran_register_errhandler(errhandler: MPI_Errhandler);
    #[allow(dead_code, reason = "used by the ABIs that convert datatype arrays")]
    pub fn ferry_fortran_count_blocks(comm: MPI_Comm, is_neighborhood: bool, is_send: bool) -> c_int;
    pub fn ferry_fortran_set_keyval_kind(keyval: c_int, kind: AttributeKind);
    pub fn ferry_fortran_set_attribute_kind(object: ObjectHandle, keyval: c_int, kind: AttributeKind);
    pub fn ferry_fortran_get_attribute(object: ObjectHandle, keyval: c_int) -> MPI_Aint;
    pub fn ferry_fortran_add_request_hooks(request: *mut MPI_Request, hooks: RequestHooks);

    pub fn PMPI_Comm_rank(comm: MPI_Comm, rank: *mut c_int) -> c_int;
    pub fn PMPI_Type_commit(datatype: *mut MPI_Datatype) -> c_int;
    pub fn PMPI_Type_create_hvector_c(
        count: MPI_Count, blocklength: MPI_Count, stride: MPI_Count, oldtype: MPI_Datatype, newtype: *mut MPI_Datatype,
    ) -> c_int;
    pub fn PMPI_Type_create_struct(
        count: c_int, blocklengths: *mut c_int, displacements: *mut MPI_Aint, types: *mut MPI_Datatype,
        newtype: *mut MPI_Datatype,
    ) -> c_int;
    pub fn PMPI_Type_free(datatype: *mut MPI_Datatype) -> c_int;
    pub fn PMPI_Type_get_extent(datatype: MPI_Datatype, lb: *mut MPI_Aint, extent: *mut MPI_Aint) -> c_int;
    pub fn PMPI_Type_get_true_extent(datatype: MPI_Datatype, lb: *mut MPI_Aint, extent: *mut MPI_Aint) -> c_int;

    pub static mut MPI_F_STATUS_IGNORE: usize;
    pub static mut MPI_F_STATUSES_IGNORE: usize;
    pub static mut MPI_F08_STATUS_IGNORE: usize;
    pub static mut MPI_F08_STATUSES_IGNORE: usize;
}
