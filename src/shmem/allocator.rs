//! Allocates the extents of this process's segments, and reuses freed ones, so that the file's size, which
//! `ulimit -f` limits, follows the memory in use. Every extent reads as zeroes when it is allocated.

use super::memfd::{ControlBlock, EXTENT_ALIGNMENT_BYTES, Extent, Memfd};
use super::ranges::FreeRanges;
use crate::os::process::has_exited;
use std::cell::RefCell;
use std::io::Result;

/// An extent that this process has released, but that peers may still access.
struct DeferredExtent {
    extent: Extent,
    flags_offset: usize,
    foreign_pids: Vec<Option<libc::pid_t>>,
}

impl DeferredExtent {
    fn is_unused(&self, file: &Memfd) -> bool {
        let mut flags = vec![0; self.foreign_pids.len()];
        file.read_at(&mut flags, self.extent.offset + self.flags_offset as u64).is_ok()
            && flags.iter().zip(&self.foreign_pids).all(|(&flag, pid)| flag == 0 || pid.is_some_and(has_exited))
    }
}

pub struct ExtentAllocator {
    pub file: Memfd,
    control: &'static ControlBlock,
    free_ranges: RefCell<FreeRanges>,
    deferred: RefCell<Vec<DeferredExtent>>,
}

impl ExtentAllocator {
    pub fn new(file: Memfd, control: &'static ControlBlock) -> Self {
        Self { file, control, free_ranges: RefCell::default(), deferred: RefCell::default() }
    }

    pub fn allocate(&self, len: usize) -> Result<Extent> {
        self.free_deferred();
        match self.free_ranges.borrow_mut().allocate(len.next_multiple_of(EXTENT_ALIGNMENT_BYTES as usize), 1) {
            Some(offset) => Ok(Extent { offset: offset as u64, len: len as u64 }),
            None => self.file.append_extent(self.control, len),
        }
    }

    /// Returns the pages to the system. No process may access `extent` afterwards.
    pub fn free(&self, extent: Extent) {
        let len = extent.len.next_multiple_of(EXTENT_ALIGNMENT_BYTES);
        if self.file.punch_hole(Extent { len, ..extent }).is_ok() {
            let mut free_ranges = self.free_ranges.borrow_mut();
            let coalesced = free_ranges.free(extent.offset as usize..(extent.offset + len) as usize);
            if self.control.try_release_tail(coalesced.start as u64, coalesced.end as u64) {
                free_ranges.remove(&coalesced);
            }
        }
    }

    /// Frees `extent` once each user's byte at `flags_offset` is 0, or its process in `foreign_pids` has exited. The
    /// condition is checked now, and in later calls of this function and of `allocate`.
    pub fn defer_free(&self, extent: Extent, flags_offset: usize, foreign_pids: Vec<Option<libc::pid_t>>) {
        self.deferred.borrow_mut().push(DeferredExtent { extent, flags_offset, foreign_pids });
        self.free_deferred();
    }

    fn free_deferred(&self) {
        let mut deferred = self.deferred.borrow_mut();
        deferred.extract_if(.., |entry| entry.is_unused(&self.file)).for_each(|entry| self.free(entry.extent));
    }
}
