//! Runs the real shared-memory code under loom, with a thread for each process.
//!
//! Loom's atomics cannot be stored in a mapped file. The types here have the layout of the standard atomics. During
//! [`check`] each forwards to a loom atomic that is keyed by inode and offset, so all mappings of a word share it.

use loom::cell::UnsafeCell;
use loom::sync::{Condvar, Mutex};
use memmap2::MmapRaw;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::rc::Rc;
use std::sync::atomic::{self, Ordering};
use std::time::Duration;

const CACHE_LINE_BYTES: usize = 64;

/// An inode and an offset.
type FileLocation = (u64, u64);

/// Loom treats the creation of an object as a write, so all objects are created before any thread starts.
struct Pool<T> {
    items: Vec<T>,
    index_by_location: RefCell<FxHashMap<FileLocation, usize>>,
}

impl<T: Default> Pool<T> {
    fn new(size: usize) -> Self {
        Self { items: (0..size).map(|_| T::default()).collect(), index_by_location: RefCell::default() }
    }

    fn get(&self, location: FileLocation) -> &T {
        let mut index_by_location = self.index_by_location.borrow_mut();
        let next = index_by_location.len();
        &self.items[*index_by_location.entry(location).or_insert(next)]
    }
}

struct Execution {
    mappings: RefCell<Vec<(Range<usize>, FileLocation)>>,
    words: Pool<loom::sync::atomic::AtomicU64>,
    lines: Pool<UnsafeCell<()>>,
    futexes: Pool<(Mutex<()>, Condvar)>,
    /// One mutex for each process, held during [`run_step`].
    steps: Vec<Mutex<()>>,
}

impl Execution {
    fn get_location<T>(&self, pointer: *const T) -> Option<FileLocation> {
        let mappings = self.mappings.borrow();
        let (range, (inode, offset)) = mappings.iter().rfind(|(range, _)| range.contains(&pointer.addr()))?;
        Some((*inode, offset + (pointer.addr() - range.start) as u64))
    }
}

thread_local! {
    /// Shared by all loom threads, which are coroutines on the test's thread.
    static EXECUTION: RefCell<Option<Rc<Execution>>> = const { RefCell::new(None) };
}

fn get_execution() -> Option<Rc<Execution>> {
    EXECUTION.with_borrow(Clone::clone)
}

pub fn is_running() -> bool {
    get_execution().is_some()
}

/// Runs `scenario` with every interleaving and stale read that the bound `preemptions` allows.
pub fn check(processes: usize, preemptions: usize, scenario: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 10_000;
    builder.check(move || {
        EXECUTION.set(Some(Rc::new(Execution {
            mappings: RefCell::default(),
            words: Pool::new(48),
            lines: Pool::new(192),
            futexes: Pool::new(processes),
            steps: (0..processes).map(|_| Mutex::new(())).collect(),
        })));
        spawn(scenario).join().unwrap();
        EXECUTION.take();
    });
}

/// Loom's default stack is too small for real code.
pub fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> loom::thread::JoinHandle<T> {
    loom::thread::Builder::new().stack_size(1 << 15).spawn(body).unwrap()
}

pub fn register_mapping(map: &MmapRaw, file: &File, offset: u64) {
    if let Some(execution) = get_execution() {
        let start = map.as_ptr().addr();
        execution.mappings.borrow_mut().push((start..start + map.len(), (file.metadata().unwrap().ino(), offset)));
    }
}

/// Reports a non-atomic access to loom, which checks it for data races.
pub fn record_access(bytes: *const u8, len: usize, is_write: bool) {
    let execution = get_execution().unwrap();
    let (inode, start) = execution.get_location(bytes).unwrap();
    for number in start / CACHE_LINE_BYTES as u64..(start + len as u64).div_ceil(CACHE_LINE_BYTES as u64) {
        let line = execution.lines.get((inode, number));
        if is_write { line.with_mut(|_| ()) } else { line.with(|_| ()) }
    }
}

/// Runs a nonblocking step of `process`. A timed futex wait expires only between steps.
pub fn run_step<R>(process: usize, body: impl FnOnce() -> R) -> R {
    let execution = get_execution().unwrap();
    let _running = execution.steps[process].lock().unwrap();
    body()
}

/// A `timeout` of `Duration::MAX` never expires, so loom reports a lost wakeup as a deadlock. Any other timeout expires
/// once all earlier stores are visible.
pub fn futex_wait(word: &AtomicU32, expected: u32, timeout: Duration) {
    let execution = get_execution().unwrap();
    if timeout < Duration::MAX {
        return execution.steps.iter().for_each(|step| drop(step.lock()));
    }
    let (lock, condition) = execution.futexes.get(execution.get_location(word).unwrap());
    let guard = lock.lock().unwrap();
    if word.load(Ordering::Relaxed) == expected {
        drop(condition.wait(guard));
    }
}

pub fn futex_wake_all(word: &AtomicU32) {
    let execution = get_execution().unwrap();
    let (lock, condition) = execution.futexes.get(execution.get_location(word).unwrap());
    let _guard = lock.lock().unwrap();
    condition.notify_all();
}

fn with_loom_atomic<T, R>(word: &T, operation: impl FnOnce(&loom::sync::atomic::AtomicU64) -> R) -> Option<R> {
    let execution = get_execution()?;
    Some(operation(execution.words.get(execution.get_location(word)?)))
}

macro_rules! atomic {
    ($name:ident, $value:ty, $narrow:expr, [$($update:ident),*]) => {
        #[repr(transparent)]
        #[derive(Default)]
        pub struct $name(atomic::$name);

        impl $name {
            pub const fn new(value: $value) -> Self {
                Self(atomic::$name::new(value))
            }

            pub fn as_ptr(&self) -> *mut $value {
                self.0.as_ptr()
            }

            pub fn load(&self, order: Ordering) -> $value {
                with_loom_atomic(self, |word| word.load(order)).map_or_else(|| self.0.load(order), $narrow)
            }

            pub fn store(&self, value: $value, order: Ordering) {
                with_loom_atomic(self, |word| word.store(value.into(), order)).unwrap_or_else(|| self.0.store(value, order))
            }

            $(pub fn $update(&self, value: $value, order: Ordering) -> $value {
                with_loom_atomic(self, |word| word.$update(value.into(), order))
                    .map_or_else(|| self.0.$update(value, order), $narrow)
            })*
        }
    };
}

atomic!(AtomicBool, bool, |word| word != 0, [swap]);
atomic!(AtomicU8, u8, |word| word as u8, []);
atomic!(AtomicU32, u32, |word| word as u32, [swap]);
atomic!(AtomicU64, u64, |word| word, [swap, fetch_or, fetch_and]);

impl AtomicU64 {
    pub fn compare_exchange(&self, current: u64, new: u64, success: Ordering, failure: Ordering) -> Result<u64, u64> {
        with_loom_atomic(self, |word| word.compare_exchange(current, new, success, failure))
            .unwrap_or_else(|| self.0.compare_exchange(current, new, success, failure))
    }
}
