//! Lookup by index and by name, for the fixed lists of variables, events, sources and categories.

use crate::runtime::Result;
use std::ffi::c_int;

// Category names.
pub const FERRY: &str = "ferry";
pub const SETTINGS: &str = "settings";
pub const QUEUES: &str = "queues";
pub const TRAFFIC: &str = "traffic";
pub const OBJECTS: &str = "objects";

/// An entry of a list that tools enumerate by index.
pub trait Registry: Sized + 'static {
    fn all() -> &'static [Self];
    fn name(&self) -> &'static str;

    fn get(index: c_int) -> Result<&'static Self> {
        let entry = usize::try_from(index).ok().and_then(|index| Self::all().get(index));
        entry.ok_or_else(|| {
            error!(MPI_T_ERR_INVALID_INDEX, "index is {index}, but must be less than {}", Self::all().len())
        })
    }

    fn find_index(name: &str) -> Result<c_int> {
        let index = Self::all().iter().position(|entry| entry.name() == name);
        index.map(|index| index as c_int).ok_or_else(|| error!(MPI_T_ERR_INVALID_NAME, "no entry is named {name:?}"))
    }
}
