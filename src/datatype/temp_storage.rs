//! The heap storage of temporary buffers.

use crate::runtime::LockProtected;
use std::mem::MaybeUninit;

#[derive(Debug)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "accessed through pointers")] [u8; 64]);

/// Freed allocations, smallest first. Reusing one avoids page faults that cost more than a collective.
static CACHE: LockProtected<Vec<Box<[MaybeUninit<CacheLine>]>>> = LockProtected::new(Vec::new());
const MAX_CACHED_COUNT: usize = 4;
const MAX_CACHED_BYTES: usize = 16 << 20;

/// Uninitialised memory, aligned to a cache line.
#[derive(Debug)]
pub struct TempStorage(*mut [MaybeUninit<CacheLine>]);

impl TempStorage {
    pub fn new(len: usize) -> Self {
        let line_count = len.div_ceil(size_of::<CacheLine>());
        let mut cache = CACHE.borrow_mut();
        Self(Box::into_raw(match cache.iter().position(|allocation| allocation.len() >= line_count) {
            Some(index) => cache.remove(index),
            None => Box::new_uninit_slice(line_count),
        }))
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.0.cast()
    }
}

impl Drop for TempStorage {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `Box::into_raw`.
        let allocation = unsafe { Box::from_raw(self.0) };
        if size_of_val(&*allocation) <= MAX_CACHED_BYTES {
            let mut cache = CACHE.borrow_mut();
            let index = cache.partition_point(|other| other.len() < allocation.len());
            cache.insert(index, allocation);
            if cache.len() > MAX_CACHED_COUNT {
                cache.remove(0);
            }
        }
    }
}
