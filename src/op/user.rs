//! User-defined operations (MPI 5.0, §6.9.5).

use crate::abi::*;
use crate::datatype::{self, Datatype, RecvBuffer};
use memmap2::MmapOptions;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

#[allow(non_camel_case_types)]
pub type MPI_User_function =
    unsafe extern "C" fn(invec: *mut c_void, inoutvec: *mut c_void, len: *mut c_int, datatype: *mut MPI_Datatype);
#[allow(non_camel_case_types)]
pub type MPI_User_function_c =
    unsafe extern "C" fn(invec: *mut c_void, inoutvec: *mut c_void, len: *mut MPI_Count, datatype: *mut MPI_Datatype);

#[derive(Clone, Copy)]
pub enum UserFunction {
    Int(MPI_User_function),
    Large(MPI_User_function_c),
}

#[derive(Clone)]
pub struct UserOp {
    function: UserFunction,
    pub is_commutative: bool,
    /// Whether the function takes a Fortran handle.
    pub is_fortran: Cell<bool>,
}

impl UserOp {
    pub fn new(function: UserFunction, is_commutative: bool) -> Self {
        Self { function, is_commutative, is_fortran: Cell::new(false) }
    }
}

/// A user-defined operation bound to a datatype. It remains valid after both handles are freed.
pub struct BoundUserOp {
    pub op: UserOp,
    pub handle: MPI_Datatype,
    pub datatype: Rc<Datatype>,
}

/// The size of the chunks in which each operand is unpacked for the user function.
const STAGING_BYTES: usize = 32 << 10;
/// Sufficient for any C type, including structs aligned to a cache line.
const STAGING_ALIGNMENT_BYTES: usize = 64;

impl BoundUserOp {
    /// Computes `inout = input op inout` on `count` unpacked elements.
    pub unsafe fn call(&self, mut input: *const u8, mut inout: *mut u8, mut count: usize) {
        let (function, is_fortran, extent) = (self.op.function, self.op.is_fortran.get(), self.datatype.extent());
        while count > 0 {
            let chunk_count =
                if matches!(function, UserFunction::Int(_)) { count.min(c_int::MAX as usize) } else { count };
            let (invec, inoutvec) = (input.cast_mut().cast(), inout.cast());
            // SAFETY: both pointers are valid for `count` elements.
            datatype::call_with_handle(self.handle, &self.datatype, |handle| unsafe {
                let mut handle = if is_fortran { handle.to_fortran_argument() } else { handle };
                match function {
                    UserFunction::Int(function) => function(invec, inoutvec, &mut (chunk_count as c_int), &mut handle),
                    UserFunction::Large(function) => {
                        function(invec, inoutvec, &mut (chunk_count as MPI_Count), &mut handle)
                    }
                }
            });
            let step = extent.wrapping_mul(chunk_count as isize);
            (input, inout, count) = (input.wrapping_offset(step), inout.wrapping_offset(step), count - chunk_count);
        }
    }

    /// Computes `out = left op right` on `len` packed bytes.
    pub unsafe fn combine(&self, left: *const u8, right: *const u8, out: *mut u8, len: usize) {
        let datatype = &self.datatype;
        let Some(count) = len.checked_div(datatype.size()).filter(|&count| count > 0) else { return };
        let (input, inout) = (left.wrapping_offset(-datatype.true_lb()), out.wrapping_offset(-datatype.true_lb()));
        let is_aligned = (input.addr() | inout.addr()).is_multiple_of(datatype.alignment());
        // SAFETY: each pointer is valid for `len` bytes, and a contiguous type's layout equals its packed form.
        unsafe {
            if datatype.is_contiguous() && is_aligned && left != out {
                if right != out {
                    out.copy_from_nonoverlapping(right, len);
                }
                self.call(input, inout, count);
            } else {
                self.combine_staged(left, right, out, count);
            }
        }
    }

    unsafe fn combine_staged(&self, left: *const u8, right: *const u8, out: *mut u8, count: usize) {
        let datatype = &self.datatype;
        let (size, extent) = (datatype.size(), datatype.extent().unsigned_abs());
        // Interleaved elements may overlap, so they are processed one at a time.
        let is_interleaved = extent < datatype.true_extent() as usize;
        let batch = if is_interleaved { 1 } else { (STAGING_BYTES / extent).clamp(1, count) };
        let span = datatype.get_span(batch);
        // A user function that assigns structs also accesses their padding.
        let padding = if extent <= STAGING_BYTES { extent } else { 0 };
        let operand_capacity =
            (span.len() + 2 * padding + STAGING_ALIGNMENT_BYTES).next_multiple_of(STAGING_ALIGNMENT_BYTES);
        let mut staging_buffer = StagingBuffer::new(2 * operand_capacity);
        let unaligned_input = staging_buffer.as_mut_ptr().wrapping_add(padding).wrapping_offset(-span.start);
        let input = unaligned_input.wrapping_add(unaligned_input.addr().wrapping_neg() % STAGING_ALIGNMENT_BYTES);
        let inout = input.wrapping_add(operand_capacity);
        for first in (0..count).step_by(batch) {
            let (chunk_count, offset) = (batch.min(count - first), first * size);
            // SAFETY: each half of the staging buffer holds `batch` elements, and the operands hold `count`.
            unsafe {
                let result = RecvBuffer::new(inout.cast(), chunk_count, datatype);
                RecvBuffer::new(input.cast(), chunk_count, datatype).unpack(0, left.add(offset), chunk_count * size);
                result.unpack(0, right.add(offset), chunk_count * size);
                self.call(input, inout, chunk_count);
                result.pack(0, out.add(offset), chunk_count * size);
            }
        }
    }
}

/// The span of a sparse type can exceed physical memory, so a large buffer is mapped with `MAP_NORESERVE`.
enum StagingBuffer {
    Heap(Vec<u8>),
    Mapped(memmap2::MmapMut),
}

impl StagingBuffer {
    fn new(len: usize) -> Self {
        if len <= 16 << 20 {
            return Self::Heap(Vec::with_capacity(len));
        }
        Self::Mapped(MmapOptions::new().len(len).no_reserve_swap().map_anon().unwrap_or_else(|cause| {
            fatal!("cannot reserve {len} bytes to unpack the operands of a user-defined operation: {cause}")
        }))
    }

    fn as_mut_ptr(&mut self) -> *mut u8 {
        match self {
            Self::Heap(memory) => memory.as_mut_ptr(),
            Self::Mapped(memory) => memory.as_mut_ptr(),
        }
    }
}
