//! The library's hash tables. hashbrown keeps only an interior pointer to its allocation, so valgrind reports a table
//! that outlives `main` as "possibly lost". The allocator here also keeps a pointer to the start.

use allocator_api2::alloc::{AllocError, Allocator, Global, Layout};
use rustc_hash::FxBuildHasher;
use std::ptr::NonNull;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

pub use hashbrown::hash_map::Entry;

pub type FxHashMap<K, V> = hashbrown::HashMap<K, V, FxBuildHasher, ReachableAllocator>;
pub type FxHashSet<T> = hashbrown::HashSet<T, FxBuildHasher, ReachableAllocator>;

pub const fn empty_map<K, V>() -> FxHashMap<K, V> {
    FxHashMap::with_hasher_in(FxBuildHasher, ReachableAllocator(AtomicPtr::new(std::ptr::null_mut())))
}

pub const fn empty_set<T>() -> FxHashSet<T> {
    FxHashSet::with_hasher_in(FxBuildHasher, ReachableAllocator(AtomicPtr::new(std::ptr::null_mut())))
}

/// Forwards to the global allocator, and records the address of the last allocation.
#[derive(Default)]
pub struct ReachableAllocator(AtomicPtr<u8>);

impl Clone for ReachableAllocator {
    fn clone(&self) -> Self {
        Self::default()
    }
}

// SAFETY: every block comes from the global allocator.
unsafe impl Allocator for ReachableAllocator {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        Global.allocate(layout).inspect(|block| self.0.store(block.as_ptr().cast(), Relaxed))
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { Global.deallocate(block, layout) }
    }
}
