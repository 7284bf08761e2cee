//! The types and constants of the C interface. The ABI is MPICH's, or that of the feature `standard-abi` or
//! `openmpi-abi`.
#![allow(non_camel_case_types, non_snake_case)]

pub mod fortran;
#[macro_use]
mod handle;
#[cfg_attr(not(any(feature = "standard-abi", feature = "openmpi-abi")), path = "mpich.rs")]
#[cfg_attr(feature = "standard-abi", path = "standard.rs")]
#[cfg_attr(feature = "openmpi-abi", path = "openmpi.rs", macro_use)]
mod values;

pub use handle::*;
use std::ffi::c_int;
pub use values::*;

pub type MPI_Aint = isize;
pub type MPI_Count = i64;
pub type MPI_Offset = i64;
pub type MPI_Fint = c_int;
pub type MPI_T_cb_safety = c_int;
pub type MPI_T_source_order = c_int;
