//! Binds an operation to a datatype, and applies it to buffers.

use super::predefined::{self, Kernel, get_name};
use super::user::{BoundUserOp, UserOp};
use crate::abi::*;
use crate::datatype::{self, NamedType, RecvBuffer, SendBuffer};
use crate::object::Table;
use crate::runtime::Result;
use std::ffi::c_void;
use std::rc::Rc;

/// The size of the chunks in which noncontiguous operands are packed.
const STAGING_BYTES: usize = 8192;

pub static USER_OPS: Table<MPI_Op, UserOp> = Table::new();

/// An operation bound to a datatype.
#[derive(Clone)]
pub struct Reducer(Kind);

#[derive(Clone)]
enum Kind {
    Predefined(Predefined),
    User(Rc<BoundUserOp>),
}

/// A predefined operation bound to a named type. It holds no reference count.
#[derive(Clone, Copy)]
pub struct Predefined {
    kernel: Kernel,
    element_size: usize,
}

impl Predefined {
    /// Returns `None` unless `op` is a predefined reduction that is defined for `element`.
    #[inline(always)]
    pub fn new(op: MPI_Op, element: &NamedType) -> Option<Self> {
        Some(Self { kernel: predefined::select_kernel(op, element)?, element_size: element.size })
    }
}

impl From<Predefined> for Reducer {
    #[inline(always)]
    fn from(op: Predefined) -> Self {
        Self(Kind::Predefined(op))
    }
}

#[inline]
pub fn get_reducer(op: MPI_Op, datatype: MPI_Datatype) -> Result<Reducer> {
    match NamedType::find(datatype).and_then(|named| Reducer::predefined(op, named)) {
        Some(reducer) => Ok(reducer),
        None => get_general_reducer(op, datatype),
    }
}

fn get_general_reducer(op: MPI_Op, handle: MPI_Datatype) -> Result<Reducer> {
    let Some(op_name) = get_name(op) else {
        let bound = BoundUserOp {
            op: Rc::unwrap_or_clone(USER_OPS.get(op)?),
            handle,
            datatype: datatype::get_committed(handle)?,
        };
        return Ok(Reducer(Kind::User(Rc::new(bound))));
    };
    let datatype = datatype::get_committed(handle)?;
    ensure!(![MPI_REPLACE, MPI_NO_OP].contains(&op), MPI_ERR_OP, "op is {op_name}, which is valid only in RMA calls");
    if datatype.size() == 0 {
        return Ok(Predefined { kernel: |_, _, _, _| {}, element_size: 1 }.into());
    }
    let element = datatype.get_basic_type().ok_or_else(|| {
        error!(MPI_ERR_OP, "op is {op_name}, but a datatype of mixed basic types needs a user-defined operation")
    })?;
    Reducer::predefined(op, element)
        .ok_or_else(|| error!(MPI_ERR_OP, "op is {op_name}, which is not defined for {}", element.name))
}

pub fn is_commutative(op: MPI_Op) -> Result<bool> {
    if get_name(op).is_some() {
        Ok(![MPI_REPLACE, MPI_NO_OP].contains(&op))
    } else {
        Ok(USER_OPS.get(op)?.is_commutative)
    }
}

impl Reducer {
    #[inline]
    pub fn predefined(op: MPI_Op, element: &NamedType) -> Option<Self> {
        Predefined::new(op, element).map(Self::from)
    }

    /// Returns the packed size of one operand, at least 1. The operand of a user-defined operation is its datatype.
    #[inline]
    pub fn element_size(&self) -> usize {
        match &self.0 {
            Kind::Predefined(op) => op.element_size,
            Kind::User(bound) => bound.datatype.size().max(1),
        }
    }

    #[inline]
    pub fn is_user_defined(&self) -> bool {
        matches!(self.0, Kind::User(_))
    }

    #[inline]
    pub fn is_commutative(&self) -> bool {
        match &self.0 {
            Kind::Predefined(_) => true,
            Kind::User(bound) => bound.op.is_commutative,
        }
    }

    /// Computes `out = left op right` on packed data of any alignment. A user function runs without the library lock.
    ///
    /// # Safety
    /// Each pointer is valid for `len` bytes, a multiple of the element size. `out` equals an input or overlaps
    /// neither.
    #[inline]
    pub unsafe fn combine(&self, left: *const u8, right: *const u8, out: *mut u8, len: usize) {
        // SAFETY: guaranteed by the caller.
        unsafe {
            match &self.0 {
                Kind::Predefined(op) => (op.kernel)(left, right, out, len),
                Kind::User(bound) => bound.combine(left, right, out, len),
            }
        }
    }

    /// Applies a user-defined operation to `count` unpacked elements. Returns false for a predefined operation.
    ///
    /// # Safety
    /// Both pointers are valid for `count` elements of the datatype, and the two ranges do not overlap.
    pub unsafe fn try_call_user(&self, input: *const c_void, inout: *mut c_void, count: usize) -> bool {
        let Kind::User(bound) = &self.0 else { return false };
        // SAFETY: guaranteed by the caller.
        unsafe { bound.call(input.cast(), inout.cast(), count) };
        true
    }

    /// Computes `inout = input op inout` on the complete elements of the shorter buffer. The layouts may differ.
    pub fn accumulate(&self, input: &SendBuffer, inout: &RecvBuffer) {
        let element_size = self.element_size();
        let len = input.len().min(inout.len()) / element_size * element_size;
        if let (Some(input), Some(inout)) = (input.as_contiguous(), inout.as_contiguous()) {
            // SAFETY: both buffers have `len` bytes.
            return unsafe { self.combine(input, inout, inout, len) };
        }
        let batch = len.clamp(1, STAGING_BYTES).next_multiple_of(element_size);
        let mut staging_buffer = Vec::<u8>::with_capacity(2 * batch);
        let (left, right) = (staging_buffer.as_mut_ptr(), staging_buffer.as_mut_ptr().wrapping_add(batch));
        for offset in (0..len).step_by(batch) {
            let chunk_len = batch.min(len - offset);
            // SAFETY: `chunk_len` bytes fit in both buffers and in each half of the staging buffer.
            unsafe {
                input.pack(offset, left, chunk_len);
                inout.pack(offset, right, chunk_len);
                self.combine(left, right, right, chunk_len);
                inout.unpack(offset, right, chunk_len);
            }
        }
    }
}
