//! Atomics and futexes in shared memory. In unit tests they can be redirected to loom.

cfg_select! {
    test => {
        pub mod model;
        pub use model::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
    }
    _ => {
        pub use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
    }
}

use rustix::thread::futex;
use std::time::Duration;

/// Sleeps until a wakeup or `timeout`, unless `word` differs from `expected`.
pub fn futex_wait(word: &AtomicU32, expected: u32, timeout: Duration) {
    #[cfg(test)]
    if model::is_running() {
        return model::futex_wait(word, expected, timeout);
    }
    let _ = futex::wait(to_std_atomic(word), futex::Flags::empty(), expected, timeout.try_into().ok().as_ref());
}

pub fn futex_wake_all(word: &AtomicU32) {
    #[cfg(test)]
    if model::is_running() {
        return model::futex_wake_all(word);
    }
    let _ = futex::wake(to_std_atomic(word), futex::Flags::empty(), i32::MAX as u32);
}

fn to_std_atomic(word: &AtomicU32) -> &std::sync::atomic::AtomicU32 {
    // SAFETY: the result borrows `word`, which is a standard atomic or a transparent wrapper of one.
    unsafe { std::sync::atomic::AtomicU32::from_ptr(word.as_ptr()) }
}
