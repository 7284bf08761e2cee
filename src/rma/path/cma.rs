//! Executes operations on the private memory of an intranode target by cross-memory attach (CMA).

use super::mapped::with_accumulate_lock;
use crate::datatype::RecvBuffer;
use crate::rma::memory::WindowMemory;
use crate::rma::operation::Operation;
use crate::rma::target::Target;
use crate::shmem::{self, Direction, PeerAccess};
use smallvec::SmallVec;
use std::io::Result;

/// The maximum total length of the operations that share one staging buffer.
pub const MAX_COALESCED_BYTES: usize = 64 << 10;

/// Executes a nonempty prefix of `operations`. Returns its length and the result.
pub fn execute_prefix(memory: &WindowMemory, target: &Target, operations: &[Operation]) -> (usize, Result<()>) {
    let (prefix, pid) = (&operations[..count_coalescible(operations)], target.info.pid);
    let result = match prefix {
        [first, ..] if first.is_atomic() => with_accumulate_lock(memory, target, || copy_staged(pid, prefix)),
        [only] if let Some(transfer) = only.to_transfer() => {
            let access = PeerAccess::Cma { pid, address: transfer.remote };
            // SAFETY: the local buffer has `only.len()` bytes, and the kernel checks the remote range.
            unsafe { access.copy(transfer.direction, 0, transfer.local, only.len()) }
        }
        _ => copy_staged(pid, prefix),
    };
    (prefix.len(), result)
}

/// The number of leading operations that can share system calls. Accumulates can if their targets do not overlap.
fn count_coalescible(operations: &[Operation]) -> usize {
    let get_start = |operation: &Operation| operation.target.as_contiguous().map(<*mut u8>::addr);
    let get_kind = |operation: &Operation| (operation.is_atomic(), operation.has_origin_data());
    let mut len = operations[0].len();
    let coalescible = operations.array_windows().take_while(|[previous, next]| {
        len += next.len();
        let starts = get_start(previous).zip(get_start(next));
        let is_ascending = starts.is_some_and(|(first, second)| first + previous.len() <= second);
        len <= MAX_COALESCED_BYTES && get_kind(previous) == get_kind(next) && (is_ascending || !next.is_atomic())
    });
    1 + coalescible.count()
}

/// Reads the target data into a staging buffer, applies `operations` and writes it back, omitting unnecessary copies.
fn copy_staged(pid: libc::pid_t, operations: &[Operation]) -> Result<()> {
    // Adjacent blocks are merged, because the kernel pins pages separately for each range.
    let mut ranges = SmallVec::<libc::iovec, 4>::new();
    for operation in operations {
        operation.target.for_each_block(|address, len| match ranges.last_mut() {
            Some(last) if last.iov_base.wrapping_byte_add(last.iov_len) == address.cast() => last.iov_len += len,
            _ => ranges.push(libc::iovec { iov_base: address.cast(), iov_len: len }),
        });
    }
    let staging = RecvBuffer::allocate(operations.iter().map(Operation::len).sum());
    // SAFETY: the length of `staging` is the total length of `ranges`.
    let copy_ranges = |direction| unsafe { shmem::copy_vectored(pid, direction, staging.as_ptr(), &ranges) };
    if operations.iter().any(Operation::reads_target) {
        copy_ranges(Direction::FromPeer)?;
    }
    let mut offset = 0;
    for operation in operations {
        operation.apply_to(&staging.slice(offset, operation.len()));
        offset += operation.len();
    }
    if operations[0].has_origin_data() { copy_ranges(Direction::ToPeer) } else { Ok(()) }
}
