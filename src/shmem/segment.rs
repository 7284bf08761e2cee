//! Memory that several processes of a node map: windows, collective segments and shared file pointers.

use super::allocator::ExtentAllocator;
use super::memfd::{Extent, Memfd, MemfdAddress};
use std::io::{Error, Result};
use std::ops::Range;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

fn get_page_size() -> usize {
    // SAFETY: takes no pointers.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// One process's mapping of an extent. It is initially zeroed, and only touched pages consume memory. Dropping the
/// creator's mapping frees the extent.
pub struct Segment {
    start: *mut u8,
    extent: Extent,
    /// `Some` in the process that created the segment.
    allocator: Option<Rc<ExtentAllocator>>,
}

impl Segment {
    pub(super) fn create(allocator: &Rc<ExtentAllocator>, len: usize, alignment: usize) -> Result<Self> {
        // Shared pages are accounted only when touched, so test the overcommit limit with an anonymous mapping.
        memmap2::MmapMut::map_anon(len)?;
        let extent = allocator.allocate(len)?;
        let mut segment = Self::map(&allocator.file, extent, alignment).inspect_err(|_| allocator.free(extent))?;
        segment.allocator = Some(allocator.clone());
        Ok(segment)
    }

    /// Maps a segment that the process with the memfd `owner` created.
    pub fn attach(owner: MemfdAddress, extent: Extent, alignment: usize) -> Result<Self> {
        Self::map(&Memfd::open(owner)?, extent, alignment)
    }

    /// Maps `extent` at a multiple of `alignment`, which is a power of two.
    fn map(file: &Memfd, extent: Extent, alignment: usize) -> Result<Self> {
        let len = (extent.len as usize).next_multiple_of(get_page_size());
        let (address, flags) = match alignment > get_page_size() {
            true => (reserve_aligned(len, alignment)?, libc::MAP_SHARED | libc::MAP_FIXED),
            false => (null_mut(), libc::MAP_SHARED),
        };
        let (protection, offset) = (libc::PROT_READ | libc::PROT_WRITE, extent.offset as libc::off_t);
        // SAFETY: a fixed mapping replaces only the reservation.
        let start = unsafe { libc::mmap(address, len, protection, flags, file.as_raw_fd(), offset) };
        if start == libc::MAP_FAILED {
            let cause = Error::last_os_error();
            if !address.is_null() {
                // SAFETY: nothing uses the reservation.
                unsafe { libc::munmap(address, len) };
            }
            return Err(cause);
        }
        Ok(Self { start: start.cast(), extent, allocator: None })
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    /// The argument with which peers call [`Self::attach`].
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// In the creator, returns the pages of a byte range to the system.
    pub fn discard_range(&self, range: Range<usize>) {
        if let Some(allocator) = &self.allocator {
            let offset = self.extent.offset + range.start as u64;
            let _ = allocator.file.punch_hole(Extent { offset, len: range.len() as u64 });
        }
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: the mapping is this segment's.
        unsafe { libc::munmap(self.start.cast(), self.extent.len as usize) };
        if let Some(allocator) = &self.allocator {
            allocator.free(self.extent);
        }
    }
}

/// Reserves `len` bytes of address space at a multiple of `alignment`. Both are multiples of the page size.
fn reserve_aligned(len: usize, alignment: usize) -> Result<*mut libc::c_void> {
    let (padded_len, flags) = (len.saturating_add(alignment), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: creates a new mapping, and unmaps only parts of that.
    unsafe {
        let padded = libc::mmap(null_mut(), padded_len, libc::PROT_NONE, flags, -1, 0);
        if padded == libc::MAP_FAILED {
            return Err(Error::last_os_error());
        }
        let head_len = padded.addr().wrapping_neg() % alignment;
        if head_len > 0 {
            libc::munmap(padded, head_len);
        }
        libc::munmap(padded.byte_add(head_len + len), alignment - head_len);
        Ok(padded.byte_add(head_len))
    }
}

/// A segment that its users drop in any order. The last one frees it.
///
/// The data is followed, on a separate page, by the user count and one byte for each user, which is 1 while that user
/// may access the segment.
pub struct CountedSegment {
    segment: Segment,
    data_len: usize,
    user_index: usize,
    /// In the creator: the pid of each user that belongs to another job, and so may exit without dropping the segment.
    foreign_pids: Vec<Option<libc::pid_t>>,
}

impl CountedSegment {
    pub fn get_segment_len(data_len: usize, user_count: usize) -> usize {
        data_len.next_multiple_of(get_page_size()) + size_of::<AtomicU32>() + user_count
    }

    /// `segment` has a length from [`Self::get_segment_len`]. All users call this before any drops its result.
    pub fn new(segment: Segment, data_len: usize, user_index: usize, foreign_pids: Vec<Option<libc::pid_t>>) -> Self {
        let counted = Self { segment, data_len: data_len.next_multiple_of(get_page_size()), user_index, foreign_pids };
        assert!(Self::get_segment_len(data_len, user_index + 1) <= counted.extent().len as usize);
        counted.get_user_count().fetch_add(1, Relaxed);
        counted.get_user_flag().store(1, Relaxed);
        counted
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.segment.start
    }

    pub fn extent(&self) -> Extent {
        self.segment.extent
    }

    fn get_user_count(&self) -> &AtomicU32 {
        // SAFETY: the word is in the segment, page-aligned, and only used as this atomic.
        unsafe { AtomicU32::from_ptr(self.as_ptr().add(self.data_len).cast()) }
    }

    fn get_flags_offset(&self) -> usize {
        self.data_len + size_of::<AtomicU32>()
    }

    fn get_user_flag(&self) -> &AtomicU8 {
        // SAFETY: `new` checks that the byte is in the segment.
        unsafe { AtomicU8::from_ptr(self.as_ptr().add(self.get_flags_offset() + self.user_index)) }
    }
}

impl Drop for CountedSegment {
    fn drop(&mut self) {
        // Orders every user's accesses before the last one's discard.
        if self.get_user_count().fetch_sub(1, AcqRel) == 1 {
            // SAFETY: no process uses the data any more. MADV_REMOVE fails on a locked mapping.
            unsafe {
                libc::munlock(self.as_ptr().cast(), self.data_len);
                libc::madvise(self.as_ptr().cast(), self.data_len, libc::MADV_REMOVE);
            }
        }
        self.get_user_flag().store(0, Release);
        if let Some(allocator) = self.segment.allocator.take() {
            allocator.defer_free(self.extent(), self.get_flags_offset(), std::mem::take(&mut self.foreign_pids));
        }
    }
}
