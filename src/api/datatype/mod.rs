//! Datatypes and reduction operations (MPI 5.0, chapter 5 and §6.9).

mod attributes;
mod construct;
mod decode;
mod op;
mod pack;
mod query;
#[cfg(not(feature = "standard-abi"))]
mod removed;

use super::prelude::*;

/// The three C types of counts and displacements, so that a function and its `_c` variant share an implementation.
pub(super) trait CountType: Copy + TryFrom<i64> {
    /// Whether only `_c` functions take this type.
    const IS_LARGE: bool = false;
    const UNDEFINED: Self;

    fn to_i64(self) -> i64;

    /// Returns `value`, or `MPI_UNDEFINED` if it is `None` or does not fit.
    fn or_undefined(value: Option<usize>) -> Self {
        value.and_then(|value| Self::try_from(value.try_into().ok()?).ok()).unwrap_or(Self::UNDEFINED)
    }

    fn from_usize(value: usize, name: &str) -> Result<Self> {
        Self::try_from(value as i64).map_err(|_| {
            error!(MPI_ERR_VALUE_TOO_LARGE, "{name} would be {value}, which needs the _c form of this call")
        })
    }
}

impl CountType for c_int {
    const UNDEFINED: Self = MPI_UNDEFINED;

    fn to_i64(self) -> i64 {
        self.into()
    }
}

impl CountType for MPI_Aint {
    const UNDEFINED: Self = MPI_UNDEFINED as Self;

    fn to_i64(self) -> i64 {
        self as i64
    }
}

impl CountType for MPI_Count {
    const IS_LARGE: bool = true;
    const UNDEFINED: Self = MPI_UNDEFINED as Self;

    fn to_i64(self) -> i64 {
        self
    }
}
