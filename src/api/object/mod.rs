//! Functions on objects that are independent of communicators.
#![allow(non_camel_case_types)]

mod abi;
mod error;
#[cfg(not(feature = "standard-abi"))]
mod fortran;
mod group;
mod handle;
mod info;
mod keyval;
#[cfg(not(feature = "standard-abi"))]
#[cfg(not(feature = "openmpi-abi"))]
mod mpich_symbols;
