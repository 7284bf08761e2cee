//! Allocation of data buffers between two ranks.
//!
//! Reading a cache line often moves it to the reader's cache, where writing it causes no coherence traffic. With two
//! ranks each buffer has one reader, so the reader takes ownership of it and reuses it for its next write.

use crate::os::sync::AtomicU64;
use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub const POOL_BUFFER_COUNT: usize = u64::BITS as usize;
pub const CACHE_CAPACITY: usize = 16;
/// Buffers that move between a cache and the pool in one operation.
const BATCH_SIZE: usize = CACHE_CAPACITY / 2;

/// A shared bitmap, in which a set bit is a buffer that one of the two ranks owns.
#[repr(C, align(128))]
pub struct BufferPool(AtomicU64);

/// A stack of the indices of the buffers that this rank may write.
#[derive(Default)]
pub struct BufferCache {
    indices: [Cell<u8>; CACHE_CAPACITY],
    len: Cell<usize>,
    /// The number of entries at the top that this rank has read, and so has in its CPU cache.
    warm_count: Cell<usize>,
}

impl BufferCache {
    /// Returns the index of a buffer, and whether it is in this rank's CPU cache.
    #[inline(always)]
    pub fn pop(&self, pool: &BufferPool) -> (usize, bool) {
        if self.len.get() == 0 {
            self.refill_from_pool(pool);
        }
        self.len.update(|len| len - 1);
        let warm_count = self.warm_count.replace(self.warm_count.get().saturating_sub(1));
        (self.indices[self.len.get() % CACHE_CAPACITY].get().into(), warm_count > 0)
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<u8> {
        self.len.get().checked_sub(1).map(|top| self.indices[top % CACHE_CAPACITY].get())
    }

    /// The top buffer, if it is not in this rank's CPU cache.
    #[inline(always)]
    pub fn peek_if_cold(&self) -> Option<usize> {
        self.peek().filter(|_| self.warm_count.get() == 0).map(usize::from)
    }

    /// Takes ownership of a buffer that this rank has finished reading.
    #[inline(always)]
    pub fn push(&self, index: usize, pool: &BufferPool) {
        if self.len.get() == CACHE_CAPACITY {
            self.release_to_pool(pool);
        }
        self.indices[self.len.replace(self.len.get() + 1) % CACHE_CAPACITY].set(index as u8);
        self.warm_count.update(|count| count + 1);
    }

    #[cold]
    fn refill_from_pool(&self, pool: &BufferPool) {
        let (mut owned, mut acquired) = (pool.0.load(Relaxed), 0);
        while acquired == 0 {
            // `bits | (bits + 1)` sets the lowest clear bit.
            let Some(after) = (0..BATCH_SIZE).try_fold(owned, |bits, _| Some(bits | bits.checked_add(1)?)) else {
                fatal!("two ranks have called different collectives on one communicator");
            };
            let requested = after & !owned;
            // Pairs with the release in `release_to_pool`.
            owned = pool.0.fetch_or(requested, Acquire);
            acquired = requested & !owned;
        }
        let indices = (0..POOL_BUFFER_COUNT as u8).filter(|index| acquired >> index & 1 != 0);
        self.indices
            .iter()
            .zip(indices.take(acquired.count_ones() as usize))
            .for_each(|(entry, index)| entry.set(index));
        self.len.set(acquired.count_ones() as usize);
    }

    /// Releases the older half of the stack.
    #[cold]
    fn release_to_pool(&self, pool: &BufferPool) {
        let (older, newer) = self.indices.split_at(BATCH_SIZE);
        let released = older.iter().zip(newer).fold(0, |bits, (older, newer)| bits | 1 << older.replace(newer.get()));
        pool.0.fetch_and(!released, Release);
        self.len.set(BATCH_SIZE);
        self.warm_count.update(|count| count.min(BATCH_SIZE));
    }
}
