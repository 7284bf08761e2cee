//! The ABI-independent contents of an `MPI_Status`.

use crate::abi::{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_PROC_NULL};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    pub source: i32,
    pub tag: i32,
    /// The number of bytes transferred.
    pub len: usize,
    pub cancelled: bool,
}

impl Status {
    pub const EMPTY: Self = Self { source: MPI_ANY_SOURCE, tag: MPI_ANY_TAG, len: 0, cancelled: false };
    pub const CANCELLED: Self = Self { cancelled: true, ..Self::EMPTY };
    pub const PROC_NULL: Self = Self { source: MPI_PROC_NULL, ..Self::EMPTY };
}
