//! The predefined attributes, which every communicator has (MPI 5.0, §9.1.2).

use crate::abi::*;
use crate::bootstrap::job;
use crate::object::error_code;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

/// Returns the address of the attribute's value, if `keyval` is predefined.
pub fn get_predefined_attribute(keyval: c_int) -> Option<*mut c_void> {
    static VALUES: OnceLock<[(c_int, c_int); 6]> = OnceLock::new();
    if keyval == MPI_LASTUSEDCODE {
        return Some(error_code::LAST_USED_CODE.as_ptr().cast());
    }
    let job = job::current()?;
    let values = VALUES.get_or_init(|| {
        [
            (MPI_TAG_UB, c_int::MAX),
            (MPI_HOST, MPI_PROC_NULL),
            (MPI_IO, MPI_ANY_SOURCE),
            (MPI_WTIME_IS_GLOBAL, (job.get_local_rank_count() == job.size).into()),
            (MPI_APPNUM, job.appnum as c_int),
            (MPI_UNIVERSE_SIZE, job.universe_size as c_int),
        ]
    });
    values.iter().find(|&&(key, _)| key == keyval).map(|(_, value)| std::ptr::from_ref(value).cast_mut().cast())
}
