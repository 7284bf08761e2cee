//! A communicator's hints (MPI 5.0, §7.4.4).

use super::Comm;
use crate::object::Info;

pub const RESOURCE_TYPE: &str = "mpi_hw_resource_type";
/// The info key and value for the supported memory allocation kinds.
pub const MEMORY_KINDS: (&str, &str) = ("mpi_memory_alloc_kinds", "mpi,system");

/// These assertions are stored for `MPI_Comm_get_info`, and do not affect matching.
const ASSERTIONS: [&str; 5] = [
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
];

impl Comm {
    /// Hints that are absent from `info` keep their values.
    pub fn apply_hints(&self, info: &Info) {
        if !info.is_empty() {
            let assertions = ASSERTIONS.into_iter().filter_map(|key| Some((key, info.get_bool(key)?.to_string())));
            self.hints.borrow_mut().extend(assertions);
        }
    }

    pub fn get_hints(&self) -> Info {
        let mut info: Info = ASSERTIONS.into_iter().map(|key| (key, "false")).chain([MEMORY_KINDS]).collect();
        info.extend(self.hints.borrow().iter());
        info
    }
}
