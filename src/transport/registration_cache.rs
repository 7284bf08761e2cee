//! Keeps the registrations of application buffers between transfers, for any transport, with no hook on `malloc`.
//!
//! A registration is valid only while its addresses map to the pages that it pinned. A buffer is therefore cached if
//! [`UnmapMonitor`] can report the release of its pages, or else if a [`MemoryLease`] covers it.

use crate::os::unmap_monitor::{UnmapMonitor, is_overlapping, is_within};
use crate::runtime::hash::{FxHashMap, empty_map};
use crate::runtime::{LockProtected, settings};
use rustix::process::{Resource, getrlimit};
use std::any::Any;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Bounds the time of a lookup, which is a linear search.
const MAX_ENTRIES: usize = 1024;
/// Transports copy buffers up to this size.
const MAX_UNLEASED_BYTES: usize = 8 << 10;

static CACHE: LockProtected<RegistrationCache> = LockProtected::new(RegistrationCache::new());
/// Before Linux 5.12, copy-on-write after a fork can leave the pinned pages to the child.
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

type LeaseId = u64;

/// Why an entry is known to be valid.
#[derive(Clone, Copy, PartialEq)]
enum Validity {
    Monitored,
    Leased(LeaseId),
}

struct Entry {
    domain: usize,
    range: Range<usize>,
    validity: Validity,
    region: Rc<dyn Any>,
}

struct Lease {
    range: Range<usize>,
    is_active: Box<dyn Fn() -> bool>,
}

struct RegistrationCache {
    /// Least recently used first.
    entries: Vec<Entry>,
    /// `None` until the first lookup.
    capacity_bytes: Option<usize>,
    monitor: Option<UnmapMonitor>,
    leases: FxHashMap<LeaseId, Lease>,
    next_lease_id: LeaseId,
}

/// Declares that memory keeps its pages until the lease is dropped.
pub struct MemoryLease(LeaseId);

impl MemoryLease {
    /// Returns `None` for memory that is too short to be registered.
    pub fn new(address: *const u8, len: usize) -> Option<Self> {
        Self::with_condition(address, len, || true)
    }

    /// For memory that the application may free before the lease ends. Its registrations are used only while
    /// `is_active`, which must not use the cache.
    pub fn with_condition(address: *const u8, len: usize, is_active: impl Fn() -> bool + 'static) -> Option<Self> {
        (len > MAX_UNLEASED_BYTES).then(|| {
            let cache = &mut *CACHE.borrow_mut();
            cache.next_lease_id += 1;
            let lease = Lease { range: to_range(address, len), is_active: Box::new(is_active) };
            cache.leases.insert(cache.next_lease_id, lease);
            Self(cache.next_lease_id)
        })
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        let cache = &mut *CACHE.borrow_mut();
        cache.leases.remove(&self.0);
        cache.entries.retain(|entry| entry.validity != Validity::Leased(self.0));
    }
}

fn to_range(address: *const u8, len: usize) -> Range<usize> {
    address.addr()..address.addr() + len
}

/// Returns a region of `domain` that covers the buffer, or `None` if the buffer is not cacheable or `register` fails.
/// `register` registers exactly the buffer, with every access that the transport may need later.
pub fn get_or_register<R: Any>(
    domain: usize, address: *const u8, len: usize, register: impl Fn() -> Option<R>,
) -> Option<Rc<R>> {
    let register = || register().map(|region| Rc::new(region) as Rc<dyn Any>);
    CACHE.borrow_mut().get_or_register(domain, to_range(address, len), &register)?.downcast().ok()
}

/// Whether [`get_or_register`] would keep the registration of a buffer.
pub fn is_cacheable(address: *const u8, len: usize) -> bool {
    let (cache, range) = (&mut *CACHE.borrow_mut(), to_range(address, len));
    let is_monitor_current = cache.prepare_lookup();
    cache.entries.iter().rev().any(|entry| cache.is_hit(entry, &range, is_monitor_current))
        || cache.establish_validity(&range, is_monitor_current).is_some()
}

/// Unpins the pages that the application has released.
#[inline]
pub fn release_unmapped() {
    CACHE.borrow_mut().release_unmapped();
}

/// Drops all entries, for a registration that exceeds `RLIMIT_MEMLOCK`. Returns whether there were any.
pub fn evict_all() -> bool {
    !std::mem::take(&mut CACHE.borrow_mut().entries).is_empty()
}

impl RegistrationCache {
    const fn new() -> Self {
        Self { entries: Vec::new(), capacity_bytes: None, monitor: None, leases: empty_map(), next_lease_id: 0 }
    }

    #[cold]
    fn initialize(&mut self) {
        extern "C" fn record_fork() {
            HAS_FORKED.store(true, Relaxed);
        }
        // The other half is left for queues, windows and uncached transfers.
        let memlock_share = getrlimit(Resource::Memlock).current.map_or(usize::MAX, |limit| limit as usize / 2);
        if *self.capacity_bytes.insert(settings().rdma_cache_size.min(memlock_share)) > 0 {
            // SAFETY: the handler does not unwind.
            unsafe { libc::pthread_atfork(None, Some(record_fork), None) };
            let log_failure = |cause: &_| debug!(0, "the registration cache cannot use userfaultfd: {cause}");
            self.monitor = UnmapMonitor::start().inspect_err(log_failure).ok();
        }
    }

    #[inline]
    fn release_unmapped(&mut self) {
        if let Some(monitor) = &mut self.monitor {
            monitor.drain_events(|range| self.entries.retain(|entry| !is_overlapping(&entry.range, range)));
        }
    }

    /// Drops the invalid entries. Returns false if some [`Validity::Monitored`] entries may still be invalid.
    fn prepare_lookup(&mut self) -> bool {
        if self.capacity_bytes.is_none() {
            self.initialize();
        }
        if HAS_FORKED.swap(false, Relaxed) {
            self.entries.clear();
        }
        let is_monitor_current = self.monitor.as_ref().is_some_and(|monitor| !monitor.has_unmap_in_progress());
        self.release_unmapped();
        is_monitor_current
    }

    fn is_hit(&self, entry: &Entry, range: &Range<usize>, is_monitor_current: bool) -> bool {
        is_within(range, &entry.range)
            && match entry.validity {
                Validity::Monitored => is_monitor_current,
                Validity::Leased(id) => (self.leases[&id].is_active)(),
            }
    }

    fn establish_validity(&mut self, range: &Range<usize>, is_monitor_current: bool) -> Option<Validity> {
        if range.len() > self.capacity_bytes? {
            return None;
        }
        if is_monitor_current && self.monitor.as_mut()?.try_watch(range) {
            return Some(Validity::Monitored);
        }
        let (&id, _) = self.leases.iter().find(|(_, lease)| is_within(range, &lease.range) && (lease.is_active)())?;
        Some(Validity::Leased(id))
    }

    /// An entry never extends beyond a buffer that was in use: `madvise` sends its event before it releases the pages,
    /// so another thread's memory could be pinned in between.
    fn get_or_register(
        &mut self, domain: usize, range: Range<usize>, register: &dyn Fn() -> Option<Rc<dyn Any>>,
    ) -> Option<Rc<dyn Any>> {
        let is_monitor_current = self.prepare_lookup();
        let is_hit = |entry: &Entry| entry.domain == domain && self.is_hit(entry, &range, is_monitor_current);
        if let Some(index) = self.entries.iter().rposition(is_hit) {
            self.entries[index..].rotate_left(1);
            return self.entries.last().map(|entry| entry.region.clone());
        }
        let validity = self.establish_validity(&range, is_monitor_current)?;
        self.entries
            .retain(|entry| (entry.domain, entry.validity) != (domain, validity) || !is_within(&entry.range, &range));
        let mut free_bytes = Some(self.capacity_bytes? - range.len());
        let fits = |entry: &&Entry| {
            free_bytes = free_bytes.and_then(|bytes| bytes.checked_sub(entry.range.len()));
            free_bytes.is_some()
        };
        let kept_count = self.entries.iter().rev().take(MAX_ENTRIES - 1).take_while(fits).count();
        self.entries.drain(..self.entries.len() - kept_count);
        let region = register()?;
        self.entries.push(Entry { domain, range, validity, region: region.clone() });
        Some(region)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    fn create_cache(capacity_bytes: usize, monitor: Option<UnmapMonitor>) -> RegistrationCache {
        RegistrationCache { capacity_bytes: Some(capacity_bytes), monitor, ..RegistrationCache::new() }
    }

    /// `None` if `range` is not cacheable.
    fn is_registered_again(cache: &mut RegistrationCache, range: Range<usize>) -> Option<bool> {
        let is_registered = Cell::new(false);
        let register = || {
            is_registered.set(true);
            Some(Rc::new(()) as Rc<dyn Any>)
        };
        cache.get_or_register(0, range, &register).map(|_| is_registered.get())
    }

    #[test]
    fn caches_active_leases_and_evicts_least_recently_used() {
        let (mut cache, is_active) = (create_cache(250, None), Rc::new(Cell::new(true)));
        let flag = is_active.clone();
        cache.leases.insert(0, Lease { range: 0..1000, is_active: Box::new(move || flag.get()) });
        for (range, expected) in [
            (0..100, Some(true)),
            (100..200, Some(true)),
            (10..90, Some(false)),
            (200..300, Some(true)),
            (0..100, Some(false)),
            (100..200, Some(true)),
            (0..251, None),
            (990..1001, None),
        ] {
            assert_eq!(is_registered_again(&mut cache, range.clone()), expected, "{range:?}");
        }
        is_active.set(false);
        assert_eq!(is_registered_again(&mut cache, 100..200), None);
    }

    /// One thread's `munmap` frees an address that another maps and looks up before the event is read.
    #[test]
    #[ignore = "needs userfaultfd"]
    fn never_hits_address_that_another_thread_unmapped() {
        const LEN: usize = 64 << 10;
        let mut cache = create_cache(usize::MAX, Some(UnmapMonitor::start().unwrap()));
        let map_memory = |address: usize, flags| {
            let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_PRIVATE | libc::MAP_ANON);
            // SAFETY: no existing mapping is replaced.
            unsafe { libc::mmap(address as _, LEN, protection, flags, -1, 0) }.expose_provenance()
        };
        // Far below the addresses that the kernel selects, so that no other thread maps it.
        let address = map_memory(1 << 33, 0);
        for round in 0..300 {
            // The monitor limits its rate of lookups.
            if is_registered_again(&mut cache, address..address + LEN).is_none() {
                return assert_ne!(round, 0);
            }
            assert_eq!(is_registered_again(&mut cache, address..address + LEN), Some(false));
            std::thread::scope(|scope| {
                // SAFETY: the memory is not accessed.
                scope.spawn(|| unsafe { libc::munmap(address as _, LEN) });
                while map_memory(address, libc::MAP_FIXED_NOREPLACE) != address {
                    std::thread::yield_now();
                }
                assert_ne!(is_registered_again(&mut cache, address..address + LEN), Some(false));
            });
        }
    }
}
