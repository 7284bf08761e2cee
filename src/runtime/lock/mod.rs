//! The library lock. Every MPI call holds it, except while it waits or runs a user callback, so the rest of Ferry is
//! single-threaded code over `Rc`, `Cell` and [`LockProtected`]. docs/architecture.md lists the locking rules.
//!
//! It is used at every thread level, because any thread may call the always-available functions (MPI 5.0, §11.4.1).

mod biased;
mod mutex;
mod primitives;
#[cfg(test)]
mod tests;
mod vci;

pub use biased::CacheAligned;
pub use vci::{VCI_COUNT, Vci, VciGuard, VciProtected, VciSet};

use biased::{BiasRecord, BiasedLock};
use mutex::OwnerMutex;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};

static LOCK: BiasedLock = BiasedLock {
    bias: AtomicPtr::new((&raw const LOCK.no_owner).cast_mut()),
    bias_owner: AtomicPtr::new((&raw const LOCK.no_owner).cast_mut()),
    no_owner: create_record(),
    _padding: CacheAligned(()),
    flags: AtomicU32::new(0),
    is_rebias_enabled: AtomicBool::new(true),
    last_holder: AtomicUsize::new(0),
    consecutive_acquisitions: AtomicU32::new(0),
    mutex: OwnerMutex { holder: AtomicUsize::new(0), has_waiters: AtomicU32::new(0) },
    records: [const { create_record() }; _],
};

const fn create_record() -> BiasRecord {
    BiasRecord { thread: AtomicUsize::new(0), state: AtomicUsize::new(usize::MAX) }
}

/// Only the lock holder writes these fields. They are atomic because a signal handler reads them.
struct CallState {
    /// The holder's MPI function, and the function that a signal handler interrupted.
    name: AtomicPtr<&'static str>,
    interrupted_name: AtomicPtr<&'static str>,
    /// The number of [`unlocked`] sections in progress, over all threads.
    suspended_count: AtomicU32,
    is_initialized: AtomicBool,
}

static CALL: CallState = CallState {
    name: AtomicPtr::new(std::ptr::from_ref(&"").cast_mut()),
    interrupted_name: AtomicPtr::new(std::ptr::from_ref(&"").cast_mut()),
    suspended_count: AtomicU32::new(0),
    is_initialized: AtomicBool::new(false),
};

/// The id of the thread that runs [`run_as_background_thread`], or zero.
static BACKGROUND_THREAD: AtomicUsize = AtomicUsize::new(0);

/// A global that only the holder of the library lock may use. Every safe access panics in any other thread.
/// A borrow must end before the lock is released for a wait or a callback.
pub struct LockProtected<T>(RefCell<T>);

// SAFETY: `deref` is the only safe access, and it checks that the current thread holds the library lock.
unsafe impl<T> Sync for LockProtected<T> {}

impl<T> LockProtected<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// The address of the value, for fast paths. To dereference it, the caller must hold the library lock and
    /// exclude conflicting borrows.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Deref for LockProtected<T> {
    type Target = RefCell<T>;

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn deref(&self) -> &RefCell<T> {
        assert_held();
        &self.0
    }
}

#[inline(always)]
#[cfg_attr(debug_assertions, track_caller)]
fn assert_held() {
    assert!(LOCK.is_held_by_current_thread(), "the library lock is not held; see runtime::lock::guard");
}

/// Holds the library lock until it is dropped.
#[must_use]
pub struct LockGuard(PhantomData<*mut ()>);

/// Acquires the lock for a scope, such as a unit test: `let _guard = lock::guard();`.
pub fn guard() -> LockGuard {
    acquire();
    LockGuard(PhantomData)
}

impl Drop for LockGuard {
    fn drop(&mut self) {
        // A panic inside `unlocked` unwinds without the lock.
        if LOCK.is_held_by_current_thread() {
            release();
        }
    }
}

/// Acquires the lock if the current thread has the bias.
#[inline(always)]
pub fn try_acquire_biased() -> bool {
    LOCK.try_acquire_biased()
}

/// Releases the lock if the caller holds it through the bias and the fast path is enabled.
///
/// # Safety
/// The caller holds the lock, and no borrow of a [`LockProtected`] is live.
#[inline(always)]
pub unsafe fn try_release_biased() -> bool {
    LOCK.try_release_biased()
}

/// Releases the lock after a successful [`try_acquire_biased`], with no [`unlocked`] section in between.
///
/// # Safety
/// As for [`try_release_biased`].
#[inline(always)]
pub unsafe fn release_biased() {
    LOCK.release_biased();
}

/// Whether the caller holds the lock as a mutex, so that other threads may be waiting for it.
#[inline(always)]
pub fn is_shared() -> bool {
    LOCK.is_shared()
}

/// Whether no other thread has acquired the lock since it was biased. The caller need not hold it.
#[inline(always)]
pub fn is_sole_thread() -> bool {
    LOCK.is_biased_to_current_thread()
}

/// Whether the caller is a signal handler that interrupted the holder, whose data may be partially updated.
pub fn is_reentered() -> bool {
    LOCK.get_reentry_depth() > 0
}

/// Whether a call of any thread is waiting or running a callback. The caller holds the lock.
pub fn has_suspended_calls() -> bool {
    CALL.suspended_count.load(Relaxed) != 0
}

#[inline]
pub fn acquire() {
    if !LOCK.try_acquire_biased() {
        acquire_slow();
    }
}

#[inline(never)]
fn acquire_slow() {
    if is_background_thread() {
        return LOCK.acquire_in_background();
    }
    LOCK.acquire_slow(|| !has_suspended_calls());
    if LOCK.get_reentry_depth() == 1 {
        CALL.interrupted_name.store(CALL.name.load(Relaxed), Relaxed);
    }
    if !CALL.is_initialized.load(Relaxed) {
        CALL.is_initialized.store(true, Relaxed);
        if !*primitives::HAS_MEMBARRIER {
            disable_fast_path();
        } else if crate::os::threads::is_single_threaded() {
            primitives::register_membarrier();
        }
    }
}

/// Runs `body` such that its acquisitions suspend the bias instead of revoking it. Only one thread may call this.
pub fn run_as_background_thread(body: impl FnOnce()) {
    // Otherwise the first acquisition would block the application during the registration.
    primitives::register_membarrier();
    BACKGROUND_THREAD.store(primitives::thread_id(), Relaxed);
    body();
    BACKGROUND_THREAD.store(0, Relaxed);
}

#[inline]
pub fn is_background_thread() -> bool {
    BACKGROUND_THREAD.load(Relaxed) == primitives::thread_id()
}

/// The result may be stale.
pub fn is_held_by_any_thread() -> bool {
    LOCK.is_held_by_any_thread()
}

/// Whether a thread sleeps until the caller, which holds the lock as a mutex, releases it.
pub fn has_waiters() -> bool {
    LOCK.mutex.has_waiters.load(Relaxed) != 0
}

/// Prepare handlers run in reverse order of registration. Registering at load time makes the library's run after the
/// application's, which may wait for a thread that is about to call MPI.
#[used]
#[unsafe(link_section = ".init_array")]
static REGISTER_AT_LOAD: extern "C" fn() = register_fork_handlers;

extern "C" fn register_fork_handlers() {
    // A forked child has only the forking thread, so no other thread may be inside a call.
    extern "C" fn acquire_before_fork() {
        acquire();
    }
    extern "C" fn release_in_parent() {
        release();
    }
    extern "C" fn release_in_child() {
        BACKGROUND_THREAD.store(0, Relaxed);
        // A thread of the parent may have taken the mutex to revoke the bias.
        if !LOCK.mutex.is_held_by_current_thread() {
            LOCK.mutex.unlock();
        }
        release();
    }
    // SAFETY: the handlers do not unwind.
    unsafe { libc::pthread_atfork(Some(acquire_before_fork), Some(release_in_parent), Some(release_in_child)) };
}

/// Panics unless the current thread holds the lock.
#[inline]
#[cfg_attr(debug_assertions, track_caller)]
pub fn release() {
    assert_held();
    if !LOCK.try_release_biased() {
        release_slow();
    }
}

#[inline(never)]
fn release_slow() {
    if is_reentered() {
        CALL.name.store(CALL.interrupted_name.load(Relaxed), Relaxed);
    }
    LOCK.release_slow();
}

/// Releases the lock while `operation`, a user callback or a blocking system call, runs.
#[cfg_attr(debug_assertions, track_caller)]
pub fn unlocked<R>(operation: impl FnOnce() -> R) -> R {
    assert_held();
    let name = CALL.name.load(Relaxed);
    CALL.suspended_count.store(CALL.suspended_count.load(Relaxed) + 1, Relaxed);
    release();
    let result = operation();
    acquire();
    CALL.suspended_count.store(CALL.suspended_count.load(Relaxed) - 1, Relaxed);
    CALL.name.store(name, Relaxed);
    result
}

#[inline(always)]
pub fn set_call_name(name: &'static &'static str) {
    CALL.name.store(std::ptr::from_ref(name).cast_mut(), Relaxed);
}

/// The name of the lock holder's MPI function.
pub fn get_call_name() -> &'static str {
    // SAFETY: only `&'static` references are stored.
    unsafe { *CALL.name.load(Relaxed) }
}

/// The name of the calling thread's MPI function, if it holds the lock outside a fast path, or if it is the only
/// thread that calls MPI and is in a wait or a callback. A signal handler may call it.
pub fn get_current_call() -> Option<&'static str> {
    (LOCK.is_held_by_current_thread() || is_sole_thread() && has_suspended_calls()).then(get_call_name)
}

/// Forces every call through the slow path, where diagnostics observe it.
pub fn disable_fast_path() {
    assert_held();
    LOCK.disable_fast_path();
}

/// Makes the next revocation permanent. Threads that communicate concurrently use [`is_shared`] to yield to each other.
pub fn disable_rebias() {
    LOCK.is_rebias_enabled.store(false, Relaxed);
}

/// Biases the lock to the current thread, until another thread acquires it.
pub fn bias_to_current_thread() {
    assert_held();
    // Threads that sleep in a wait are woken only while the lock is shared.
    if !has_suspended_calls() {
        LOCK.bias_to_current_thread();
    }
}
