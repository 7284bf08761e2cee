//! The printable name of a communicator, datatype or window (MPI 5.0, §7.8).

use crate::abi::MPI_MAX_OBJECT_NAME;
use std::cell::RefCell;
use std::fmt;

/// A byte string, because applications may use any encoding. Empty by default.
#[derive(Default)]
pub struct Name(RefCell<Box<[u8]>>);

impl Name {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        let cell = Self::default();
        cell.set(name);
        cell
    }

    /// Truncates `name` to fit in `MPI_MAX_OBJECT_NAME` bytes, and removes trailing spaces.
    pub fn set(&self, name: impl AsRef<[u8]>) {
        let name = name.as_ref();
        let truncated = &name[..name.len().min(MPI_MAX_OBJECT_NAME as usize - 1)];
        let length = truncated.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        self.0.replace(truncated[..length].into());
    }

    pub fn get(&self) -> Box<[u8]> {
        self.0.borrow().clone()
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0.borrow()))
    }
}
