//! Converts scalar arguments. A `LOGICAL` needs no conversion: the compilers represent true as 1.

use crate::abi::Handle;
use smallvec::SmallVec;
use std::ffi::c_int;

#[inline(always)]
pub unsafe fn read_handle<H: Handle>(handle: *mut c_int) -> H {
    H::from_bits(*handle as u32)
}

#[inline(always)]
pub unsafe fn write_handle(destination: *mut c_int, handle: impl Handle) {
    *destination = handle.bits() as c_int;
}

/// A negative `count` is left for the C function to report.
#[allow(dead_code, reason = "used by the ABIs that convert handle arrays")]
pub unsafe fn read_handles<H: Handle>(handles: *mut c_int, count: c_int) -> SmallVec<H, 32> {
    let mut converted = SmallVec::with_capacity(count.max(0) as usize);
    for index in 0..count.max(0) as usize {
        converted.push(read_handle(handles.add(index)));
    }
    converted
}

#[allow(dead_code, reason = "used by the ABIs that convert handle arrays")]
pub unsafe fn write_handles<H: Handle>(destination: *mut c_int, handles: &[H]) {
    for (index, &handle) in handles.iter().enumerate() {
        write_handle(destination.add(index), handle);
    }
}

/// `ierror` is null if the optional argument is absent.
#[inline(always)]
pub unsafe fn set_ierror(ierror: *mut c_int, code: c_int) {
    if !ierror.is_null() {
        *ierror = code;
    }
}

/// `count` and each index may be `MPI_UNDEFINED`, which is negative.
pub unsafe fn increment_indices(indices: *mut c_int, count: c_int) {
    for position in 0..count {
        let index = indices.add(position as usize);
        *index += c_int::from(*index >= 0);
    }
}

/// For a C function that takes a pointer to an input.
pub unsafe fn pass_by_reference<T>(c_function: unsafe extern "C" fn(*mut T) -> c_int, mut argument: T) -> c_int {
    c_function(&mut argument)
}
