//! libmpifort: the procedures of `mpif.h`, `mpi` and `mpi_f08`. docs/fortran.md describes the design.
//!
//! The safety contract of every function here is the MPI standard's: each argument is valid as its binding specifies.
//! The functions named `ferry_*` are exported under the aliases that xtask/src/fortran lists.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, clippy::too_many_arguments)]
#![cfg_attr(feature = "openmpi-abi", allow(dead_code, reason = "its mpi_f08 has no array sections"))]

#[allow(dead_code, unused_imports, reason = "shared with libmpi")]
#[path = "../../src/abi/mod.rs"]
mod abi;

mod arguments;
mod attributes;
mod callbacks;
mod descriptor;
mod libmpi;
mod module_procedures;
mod removed;
mod section_datatype;
mod sections;
mod sentinels;
mod spawn;
mod strings;

#[allow(unused_imports, unused_variables, clippy::all, reason = "generated")]
mod wrappers {
    use crate::abi::fortran::ObjectHandle;
    use crate::abi::*;
    use crate::arguments::*;
    use crate::descriptor::get_base_address;
    use crate::libmpi::ferry_fortran_count_blocks;
    use crate::sections::{Sections, Staging};
    use crate::{attributes, callbacks, removed, sentinels, spawn, strings};
    use std::ffi::{c_char, c_int, c_void};
    use std::ptr::null_mut;

    include!(concat!(env!("OUT_DIR"), "/wrappers.rs"));
}

/// Runs when the library is loaded, because C code may initialize MPI for a Fortran program.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn() = {
    unsafe extern "C" fn initialize_library() {
        sentinels::publish_status_sentinels();
        libmpi::ferry_fortran_register_library(initialize_library as *const () as usize);
    }
    initialize_library
};
