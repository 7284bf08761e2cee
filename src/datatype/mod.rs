//! Datatypes: type maps, their compiled form (dataloops), and the buffers that they describe.

mod buffer;
mod constructors;
mod copy;
mod dataloop;
mod dataloop_builder;
mod descriptor;
pub mod external32;
pub mod fortran;
mod geometry;
mod handles;
mod layout;
mod named;
mod signature;
pub mod simd;
mod temp_storage;
#[cfg(test)]
mod tests;
mod traversal;

pub use buffer::{Buffer, RecvBuffer, SendBuffer, pack_non_temporal};
pub use descriptor::{Datatype, TypeContents};
pub use geometry::{BlockOrder, Geometry, StridedBlocks};
pub use handles::{DERIVED_TYPES, call_with_handle, create_handle, duplicate, free, get, get_committed, get_named};
pub use named::{NamedType, Scalar, TypeClass, get_named_size};
pub use signature::Signature;
