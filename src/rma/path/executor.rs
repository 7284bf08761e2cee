//! Executes an origin's decoded operations at the target, for the mailbox server and the active-message server.

use super::mapped;
use crate::datatype::RecvBuffer;
use crate::os::memcpy;
use crate::rma::batch::{self, Decoded, Sink, StridedBlocks};
use crate::rma::memory::WindowMemory;
use crate::rma::operation::{Action, Operation};

/// Whether this rank's part of the window contains all the memory that `decoded` accesses.
#[inline(always)]
pub fn is_in_range(memory: &WindowMemory, Decoded { operation, segments, .. }: &Decoded) -> bool {
    match segments {
        [] => memory.contains_range(operation.target.as_ptr().addr(), operation.len()),
        _ => iter_blocks(segments).all(|(address, len)| memory.contains_range(address, len)),
    }
}

/// Appends any fetched data to `results`. If the operation is out of range, it appends zeros and returns false.
#[inline(always)]
pub fn execute_decoded(memory: &WindowMemory, decoded: &mut Decoded, results: &mut impl Sink) -> bool {
    let is_in_range = is_in_range(memory, decoded);
    let Decoded { ref mut operation, has_result, segments, .. } = *decoded;
    let len = operation.len();
    if !is_in_range {
        let len = if has_result { len } else { 0 };
        // SAFETY: `append_uninit` returns `len` writable bytes.
        unsafe { results.append_uninit(len).write_bytes(0, len) };
        return false;
    }
    match (operation.action, segments) {
        (Action::Get, []) => batch::write_buffer(results, &operation.target),
        (Action::Put, []) if operation.has_origin_data() => {
            // SAFETY: the origin and target buffers have the same length.
            unsafe { batch::read_into(operation.origin.as_ptr(), &operation.target) }
        }
        _ => {
            if has_result {
                // SAFETY: `results` is not reallocated before the operation completes.
                operation.result = unsafe { RecvBuffer::from_raw(results.append_uninit(len), len) };
            }
            let local = memory.get_local_target();
            match segments {
                [] => mapped::execute_operation(memory, local, operation),
                _ if operation.is_atomic() => {
                    mapped::with_accumulate_lock(memory, local, || apply_noncontiguous(operation, segments));
                }
                _ => apply_noncontiguous(operation, segments),
            }
        }
    }
    true
}

fn iter_blocks(segments: &[StridedBlocks]) -> impl Iterator<Item = (usize, usize)> {
    segments.iter().flat_map(|segment| segment.iter_blocks())
}

fn apply_noncontiguous(operation: &Operation, segments: &[StridedBlocks]) {
    let staging = RecvBuffer::allocate(operation.len());
    let copy_blocks = |is_unpack: bool| {
        let mut packed = staging.as_ptr();
        iter_blocks(segments).for_each(|(address, len)| {
            let block = address as *mut u8;
            let (source, destination) = if is_unpack { (packed, block) } else { (block, packed) };
            // SAFETY: the blocks lie in the window, and their total length is that of `staging`.
            unsafe { memcpy::copy(source, destination, len) };
            packed = packed.wrapping_add(len);
        });
    };
    if operation.reads_target() {
        copy_blocks(false);
    }
    operation.apply_to(&staging);
    if operation.has_origin_data() {
        copy_blocks(true);
    }
}
