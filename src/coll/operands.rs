//! The buffers of a reduction. Reduction kernels take packed bytes, so noncontiguous buffers are staged.

use crate::datatype::{RecvBuffer, SendBuffer};
use crate::op::Reducer;
use crate::os::memcpy;

/// The contiguous input and output of a reduction, which may be the same memory.
pub struct Operands<'a> {
    pub input: SendBuffer,
    pub output: RecvBuffer,
    pub reducer: &'a Reducer,
    /// The caller's buffer, if `output` is a staging buffer. Dropping the operands unpacks `output` into it.
    unpack_target: Option<RecvBuffer>,
}

impl<'a> Operands<'a> {
    #[inline(always)]
    pub fn new(input: &SendBuffer, output: &RecvBuffer, reducer: &'a Reducer) -> Self {
        let is_staged = output.as_contiguous().is_none();
        Self {
            input: if input.as_contiguous().is_some() { input.clone() } else { input.to_packed().into() },
            output: if is_staged { RecvBuffer::allocate(output.len()) } else { output.clone() },
            reducer,
            unpack_target: is_staged.then(|| output.clone()),
        }
    }

    /// `result = left op right`, for contiguous buffers of equal length. `result` may be `left` or `right`.
    pub fn combine(&self, left: &SendBuffer, right: &SendBuffer, result: &RecvBuffer) {
        assert!(left.len() == result.len() && right.len() == result.len());
        // SAFETY: each buffer is valid for its length.
        unsafe { self.reducer.combine(left.as_ptr(), right.as_ptr(), result.as_ptr(), result.len()) };
    }
}

impl Drop for Operands<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(target) = &self.unpack_target {
            target.copy_from(&self.output);
        }
    }
}

/// Copies `source` to `dest`, unless both are the same contiguous memory.
#[inline]
pub fn copy_if_distinct(dest: &RecvBuffer, source: &SendBuffer) {
    match (dest.as_contiguous(), source.as_contiguous()) {
        (Some(to), Some(from)) if to == from => {}
        // SAFETY: each buffer is valid for its length.
        (Some(to), Some(from)) if source.len() <= 32 => unsafe { memcpy::copy(from, to, dest.len().min(source.len())) },
        _ => dest.copy_from(source),
    }
}
