//! Validates `(address, count, datatype)` arguments and converts them to buffers.

use super::prelude::*;
use crate::datatype::{self, Buffer};

/// Returns the length in bytes of a valid buffer of a contiguous named type, and `None` for any other arguments.
#[inline(always)]
pub fn try_contiguous_length(address: *const c_void, count: i64, datatype: MPI_Datatype) -> Option<usize> {
    let size = datatype::get_named_size(datatype)?;
    // Larger counts take the general path, so that this product cannot overflow.
    (count as u64 <= u32::MAX.into() && (is_regular_address(address) || is_null_and_empty(address, count)))
        .then(|| count as usize * size)
}

/// Whether `address` is neither null nor a sentinel such as `MPI_IN_PLACE`, in either ABI.
#[inline(always)]
fn is_regular_address(address: *const c_void) -> bool {
    address as isize > 16
}

#[inline(always)]
fn is_null_and_empty(address: *const c_void, count: i64) -> bool {
    std::hint::cold_path();
    address.is_null() && count == 0
}

/// Returns a `SendBuffer` or a `RecvBuffer`, as the caller's type requires. `names` are the parameter names of
/// `address` and `count`, for error messages.
#[inline(always)]
pub unsafe fn check_buffer<const IS_WRITABLE: bool>(
    address: *const c_void, count: i64, datatype: MPI_Datatype, names: [&str; 2],
) -> Result<Buffer<IS_WRITABLE>> {
    match try_contiguous_length(address, count, datatype) {
        Some(len) => Ok(Buffer::from_raw(address.cast(), len)),
        None => check_general_buffer(address, count, datatype, names),
    }
}

#[inline(never)]
unsafe fn check_general_buffer<const IS_WRITABLE: bool>(
    address: *const c_void, count: i64, datatype: MPI_Datatype, names: [&str; 2],
) -> Result<Buffer<IS_WRITABLE>> {
    let [address_name, count_name] = names;
    let count = check_count(count, count_name)?;
    // Other implementations accept a null datatype with a count of 0, and applications rely on it.
    if count == 0 && datatype == MPI_DATATYPE_NULL {
        return Ok(Buffer::EMPTY);
    }
    let datatype = datatype::get_committed(datatype)?;
    let len = count.checked_mul(datatype.size()).filter(|&len| isize::try_from(len).is_ok());
    let len = len.ok_or_else(|| error!(MPI_ERR_COUNT, "{count_name} is {count}, so the size in bytes overflows"))?;
    ensure!(
        len == 0 || address != MPI_IN_PLACE,
        MPI_ERR_BUFFER,
        "{address_name} is MPI_IN_PLACE, which is not allowed here"
    );
    ensure!(
        len == 0 || !address.is_null() || datatype.true_lb() != 0,
        MPI_ERR_BUFFER,
        "{address_name} is NULL, but {count_name} is {count} and the datatype has no absolute addresses"
    );
    Ok(Buffer::new(address, count, &datatype))
}
