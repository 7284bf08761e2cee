//! The values of `.TRUE.` and `.FALSE.`, which depend on the Fortran compiler (MPI 5.0, §20.4.1).

use bytemuck::Pod;
use std::sync::OnceLock;

/// The bytes of `[.TRUE., .FALSE.]` for `LOGICAL` of 1, 2, 4, 8 and 16 bytes.
static REGISTERED: [OnceLock<[Vec<u8>; 2]>; 5] = [const { OnceLock::new() }; 5];

/// Returns the storage of `MPI_Abi_set_fortran_booleans` for `size`, which must be a power of two up to 16.
pub fn get_fortran_booleans(size: usize) -> &'static OnceLock<[Vec<u8>; 2]> {
    &REGISTERED[size.ilog2() as usize]
}

/// Returns `[.TRUE., .FALSE.]` as integers: 1 and 0 unless other values are registered.
pub fn get_fortran_values<T: Pod + From<bool>>() -> [T; 2] {
    match get_fortran_booleans(size_of::<T>()).get() {
        Some(values) => values.each_ref().map(|bytes| bytemuck::pod_read_unaligned(bytes)),
        None => [true, false].map(T::from),
    }
}
