//! The direction and positioning of a read or write.

use crate::abi::MPI_Offset;
use crate::datatype::{RecvBuffer, SendBuffer};
use std::ops::Deref;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FilePosition {
    Explicit(MPI_Offset),
    Individual,
    Shared,
    /// At the shared file pointer, in rank order.
    Ordered,
}

/// The memory of a read or write. It dereferences to its read-only form.
#[derive(Clone)]
pub enum AccessBuffer {
    Read(RecvBuffer),
    Write(SendBuffer),
}

impl AccessBuffer {
    pub fn new(direction: Direction, buffer: RecvBuffer) -> Self {
        match direction {
            Direction::Read => Self::Read(buffer),
            Direction::Write => Self::Write(buffer.into()),
        }
    }

    pub fn is_write(&self) -> bool {
        matches!(self, Self::Write(_))
    }
}

impl Deref for AccessBuffer {
    type Target = SendBuffer;

    fn deref(&self) -> &SendBuffer {
        match self {
            Self::Read(buffer) => buffer,
            Self::Write(buffer) => buffer,
        }
    }
}
