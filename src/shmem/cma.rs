//! Cross-memory attach (CMA): single-copy access to the memory of another process on this node.

use crate::os::{arch, memcpy};
use bytemuck::{Pod, Zeroable};
use std::io::{Error, Result};

/// One system call copies less than 2 GB.
const MAX_SYSCALL_BYTES: usize = 1 << 30;

/// Identifies a contiguous buffer to a peer on the same node.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct MemoryDescriptor {
    /// Zero if there is no buffer.
    pub(super) address: usize,
}

impl MemoryDescriptor {
    pub fn new(address: *mut u8, len: usize) -> Self {
        // Valgrind does not see the writes of another process, and reports padding that the kernel copies.
        arch::mark_defined_for_memcheck(address, len);
        Self { address: address as usize }
    }

    pub fn is_some(&self) -> bool {
        self.address != 0
    }
}

/// The method by which this process accesses a peer's buffer.
#[derive(Clone, Copy)]
pub enum PeerAccess {
    /// The peer is this process.
    Local(*mut u8),
    /// `process_vm_readv` and `process_vm_writev`.
    Cma { pid: libc::pid_t, address: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    FromPeer,
    ToPeer,
}

impl PeerAccess {
    /// Copies between `local` and the bytes at `offset` in the peer's buffer.
    ///
    /// # Safety
    /// Both ranges are valid for `len` bytes.
    pub unsafe fn copy(self, direction: Direction, offset: usize, local: *mut u8, len: usize) -> Result<()> {
        match self {
            Self::Local(remote) => {
                let remote = remote.wrapping_add(offset);
                let (source, destination) =
                    if direction == Direction::FromPeer { (remote, local) } else { (local, remote) };
                // SAFETY: the caller's contract.
                unsafe { memcpy::move_bytes(source, destination, len) };
            }
            Self::Cma { pid, address } => {
                for start in (0..len).step_by(MAX_SYSCALL_BYTES) {
                    let iov_len = MAX_SYSCALL_BYTES.min(len - start);
                    let remote = libc::iovec { iov_base: (address + offset + start) as *mut _, iov_len };
                    // SAFETY: the caller's contract.
                    unsafe { copy_vectored(pid, direction, local.add(start), &[remote]) }?;
                }
            }
        }
        Ok(())
    }
}

/// Copies between the contiguous buffer `local` and the ranges `remote` of process `pid`. A partial copy, which
/// includes one of 2 GB or more, fails with `EFAULT`.
///
/// # Safety
/// `local` is valid for the total length of `remote`.
pub unsafe fn copy_vectored(
    pid: libc::pid_t, direction: Direction, mut local: *mut u8, remote: &[libc::iovec],
) -> Result<()> {
    let syscall = if direction == Direction::FromPeer { libc::process_vm_readv } else { libc::process_vm_writev };
    for ranges in remote.chunks(libc::UIO_MAXIOV as usize) {
        let iov_len = ranges.iter().map(|range| range.iov_len).sum();
        let local_range = libc::iovec { iov_base: local.cast(), iov_len };
        // SAFETY: the caller's contract; the kernel validates the remote ranges.
        match usize::try_from(unsafe { syscall(pid, &local_range, 1, ranges.as_ptr(), ranges.len() as _, 0) }) {
            Ok(copied) if copied == iov_len => local = local.wrapping_add(copied),
            Ok(_) => return Err(Error::from_raw_os_error(libc::EFAULT)),
            Err(_) => return Err(Error::last_os_error()),
        }
    }
    Ok(())
}
