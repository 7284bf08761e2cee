//! The control block: the synchronization state of one rank's part of a window, in that rank's shared memory.

use super::region_tree::TreeRoot;
use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

const CACHE_LINE_BYTES: usize = 128;

#[repr(C, align(128))]
pub struct CachePadded<T>(pub T);

/// Read-mostly state.
#[repr(C, align(128))]
pub struct Flags {
    /// Every accumulate on this rank's memory takes the mutex: see [`super::path::mapped`].
    pub is_serialized: AtomicBool,
    has_waiters: AtomicBool,
    /// The number of regions detached from a dynamic window.
    pub detach_count: AtomicU64,
}

#[repr(C)]
pub struct ControlHeader {
    lock: CachePadded<AtomicU64>,
    mutex: CachePadded<AtomicBool>,
    pub flags: Flags,
    /// One more than the rank on whose memory this rank is running an atomic instruction, or zero.
    pub atomic_target: CachePadded<AtomicU32>,
    /// At rank 0 of a small single-node window: the total number of arrivals at fences.
    pub arrival_count: CachePadded<AtomicU64>,
    /// Guarded by the mutex.
    pub tree_root: CachePadded<UnsafeCell<TreeRoot>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LockKind {
    Shared,
    Exclusive,
}

// Below these two bits, the lock word counts its shared holders.
const EXCLUSIVE: u64 = 1 << 63;
/// Some rank is waiting, so new contenders back off.
const HAS_WAITERS: u64 = 1 << 62;

/// A reference to a control block. The block starts zeroed, and has a [`ControlHeader`] and two arrays. Each array
/// has one word and then a bitmap of the window's ranks.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    header: &'a ControlHeader,
    rank_count: usize,
}

impl<'a> Control<'a> {
    pub fn get_size(rank_count: usize) -> usize {
        size_of::<ControlHeader>() + 2 * Self::get_bitmap_size(rank_count)
    }

    /// # Safety
    /// `block` is a control block for `rank_count` ranks, and stays mapped for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw(block: *mut u8, rank_count: usize) -> Self {
        // SAFETY: the caller's contract; a header is modified only through atomics or under its mutex.
        Self { header: unsafe { &*block.cast() }, rank_count }
    }

    #[inline(always)]
    pub fn header(self) -> &'a ControlHeader {
        self.header
    }

    #[inline(always)]
    fn get_bitmap_size(rank_count: usize) -> usize {
        (size_of::<AtomicU64>() + rank_count.div_ceil(8)).next_multiple_of(CACHE_LINE_BYTES)
    }

    #[inline(always)]
    fn get_array(self, index: usize) -> &'a [AtomicU64] {
        let offset = size_of::<ControlHeader>() + index * Self::get_bitmap_size(self.rank_count);
        let start = std::ptr::with_exposed_provenance(std::ptr::from_ref(self.header).addr() + offset);
        // SAFETY: the arrays, which hold atomics, follow the header in its block.
        unsafe { std::slice::from_raw_parts(start, 1 + self.rank_count.div_ceil(64)) }
    }

    /// The number of completed access epochs to this rank. It shares a cache line with the post bits.
    #[inline(always)]
    pub fn completion_count(self) -> &'a AtomicU64 {
        &self.get_array(0)[0]
    }

    fn waiter_bitmap(self) -> &'a [AtomicU64] {
        &self.get_array(1)[1..]
    }

    /// An intranode rank's bit flips when this rank posts to it, and an internode rank's when it posts to this rank.
    /// One bit suffices, because a second post requires the completion of the first epoch.
    #[inline(always)]
    pub fn flip_post_bit(self, rank: usize) {
        self.get_array(0)[1 + rank / 64].fetch_xor(1 << (rank % 64), SeqCst);
    }

    #[inline(always)]
    pub fn get_post_bit(self, rank: usize) -> bool {
        // Acquire: pairs with `flip_post_bit`.
        self.get_array(0)[1 + rank / 64].load(Acquire) >> (rank % 64) & 1 != 0
    }

    /// Acquires the lock if it has no holders and no waiters.
    #[inline(always)]
    pub fn try_lock_free(self, kind: LockKind) -> bool {
        let locked = if kind == LockKind::Shared { 1 } else { EXCLUSIVE };
        self.header.lock.0.compare_exchange(0, locked, SeqCst, Relaxed).is_ok()
    }

    /// Acquires the lock if it has no conflicting holders and no waiters.
    #[inline(always)]
    pub fn try_lock_uncontended(self, kind: LockKind) -> bool {
        self.try_lock_free(kind)
            || self.header.lock.0.load(Relaxed) & HAS_WAITERS == 0 && self.try_lock_or_mark_waiting(kind)
    }

    /// Acquires the lock if it has no conflicting holders, and otherwise sets [`HAS_WAITERS`].
    pub fn try_lock_or_mark_waiting(self, kind: LockKind) -> bool {
        let is_free = |word: u64| word & if kind == LockKind::Shared { EXCLUSIVE } else { !HAS_WAITERS } == 0;
        let next = |word| match kind {
            _ if !is_free(word) => (word & HAS_WAITERS == 0).then_some(word | HAS_WAITERS),
            LockKind::Shared => Some((word & !HAS_WAITERS) + 1),
            LockKind::Exclusive => Some(EXCLUSIVE),
        };
        self.header.lock.0.try_update(SeqCst, SeqCst, next).is_ok_and(is_free)
    }

    #[inline(always)]
    pub fn unlock(self, kind: LockKind) {
        self.header.lock.0.fetch_sub(if kind == LockKind::Shared { 1 } else { EXCLUSIVE }, SeqCst);
    }

    /// The holder must not wait for any process to call MPI.
    #[inline(always)]
    pub fn lock_mutex(self) {
        // Acquire: pairs with the store in `unlock_mutex`.
        while self.header.mutex.0.swap(true, Acquire) {
            spin_while(|| self.header.mutex.0.load(Relaxed));
        }
    }

    #[inline(always)]
    pub fn unlock_mutex(self) {
        self.header.mutex.0.store(false, Release);
    }

    pub fn with_mutex<R>(self, action: impl FnOnce() -> R) -> R {
        self.lock_mutex();
        let result = action();
        self.unlock_mutex();
        result
    }

    /// Registers `rank` for a wakeup at the next change to this block.
    pub fn add_waiter(self, rank: usize) {
        self.waiter_bitmap()[rank / 64].fetch_or(1 << (rank % 64), SeqCst);
        self.header.flags.has_waiters.store(true, SeqCst);
    }

    #[inline(always)]
    pub fn has_waiters(self) -> bool {
        self.header.flags.has_waiters.load(SeqCst)
    }

    pub fn take_waiters(self, mut visit: impl FnMut(usize)) {
        self.header.flags.has_waiters.store(false, SeqCst);
        for (index, word) in self.waiter_bitmap().iter().enumerate() {
            let bits = word.swap(0, SeqCst);
            (0..64).filter(|bit| bits >> bit & 1 != 0).for_each(|bit| visit(index * 64 + bit));
        }
    }
}

/// Waits for a process in a short critical section. Yields the CPU after a while, in case that process was preempted.
#[inline(never)]
pub fn spin_while(is_busy: impl Fn() -> bool) {
    const MAX_SPINS: u32 = 200;
    let mut spins = 0;
    while is_busy() {
        if spins < MAX_SPINS {
            spins += 1;
            std::hint::spin_loop();
        } else {
            std::thread::yield_now();
        }
    }
}
