//! The exported C functions. Each validates and converts its arguments, calls one internal function, and raises the
//! error.
//!
//! The safety contract of every function here is the MPI standard's: each pointer is null or valid for the access that
//! the standard specifies.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, clippy::too_many_arguments)]

#[macro_use]
mod entry;
#[macro_use]
mod args;
#[macro_use]
mod export_macros;
mod polling;
mod raise;

mod buffer;
mod coll;
mod comm;
mod datatype;
mod dynamic;
mod fortran;
mod init;
mod io;
mod memory;
mod mpit;
#[cfg(not(feature = "standard-abi"))]
#[cfg(not(feature = "openmpi-abi"))]
mod mpix;
mod object;
/// cbindgen:ignore
#[cfg(feature = "openmpi-abi")]
mod openmpi;
mod p2p;
mod rma;
mod topology;
mod version;

/// Common imports of this layer.
mod prelude {
    pub(super) use super::args::*;
    pub use crate::abi::*;
    pub use crate::runtime::Result;
    pub use std::ffi::{c_char, c_int, c_void};
    pub use std::rc::Rc;
}
