//! The allocator of Ferry's own memory. It calls `malloc` until the process crashes, because the crash may have left
//! the heap corrupt or locked.

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// Address space only. Nothing in the emergency heap is freed.
const EMERGENCY_HEAP_BYTES: usize = 1 << 30;

static EMERGENCY_HEAP: AtomicPtr<u8> = AtomicPtr::new(null_mut());
static USED_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Serves all later allocations from a new mapping, if one can be created. A signal handler may call it, once.
pub fn switch_to_emergency_heap() {
    let (protection, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
    // SAFETY: the kernel selects an unused address.
    if let Ok(heap) = unsafe { mmap_anonymous(null_mut(), EMERGENCY_HEAP_BYTES, protection, flags) } {
        // SAFETY: the advice only keeps the new mapping out of a core dump.
        let _ = unsafe { madvise(heap, EMERGENCY_HEAP_BYTES, Advice::LinuxDontDump) };
        EMERGENCY_HEAP.store(heap.cast(), Release);
    }
}

#[inline(always)]
fn is_emergency() -> bool {
    !EMERGENCY_HEAP.load(Acquire).is_null()
}

/// Returns zeroed memory, or null.
#[cold]
fn allocate_in_emergency(layout: Layout) -> *mut u8 {
    let len = layout.size() + layout.align() - 1;
    let reserve = |used: usize| used.checked_add(len).filter(|&end| end <= EMERGENCY_HEAP_BYTES);
    USED_BYTES.try_update(Relaxed, Relaxed, reserve).map_or(null_mut(), |offset| {
        EMERGENCY_HEAP.load(Acquire).map_addr(|heap| (heap + offset).next_multiple_of(layout.align()))
    })
}

// SAFETY: each block comes from `System` or is a separate range of the emergency heap, and `System` receives no block
// once that heap exists.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        if is_emergency() { allocate_in_emergency(layout) } else { unsafe { System.alloc(layout) } }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        if is_emergency() { allocate_in_emergency(layout) } else { unsafe { System.alloc_zeroed(layout) } }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_emergency() {
            // SAFETY: the caller's contract.
            unsafe { System.dealloc(block, layout) };
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's contract.
        unsafe {
            if !is_emergency() {
                return System.realloc(block, layout, new_size);
            }
            let new_block = allocate_in_emergency(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !new_block.is_null() {
                new_block.copy_from_nonoverlapping(block, layout.size().min(new_size));
            }
            new_block
        }
    }
}
