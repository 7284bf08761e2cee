//! Registered memory: the application's buffers, and the library's send buffers.

use super::layouts::*;
use super::library::{check_pointer, ibv};
use crate::transport::registration_cache;
use memmap2::{MmapMut, MmapRaw};
use std::io::{ErrorKind, Result};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

/// The size of the buffers that packets are sent from and received into.
pub const BUFFER_BYTES: usize = 8 << 10;
const MAX_SLAB_BUFFERS: usize = 64;
/// At this many buffers, a sender waits for one to be released.
const MAX_POOL_BUFFERS: usize = 2048;

/// A protection domain. It is never closed.
#[derive(Clone, Copy)]
pub struct ProtectionDomain(pub *mut ibv_pd);

pub struct MemoryRegion(*mut ibv_mr);

impl MemoryRegion {
    /// # Safety
    /// The memory outlives the region, and permits the accesses in `access`.
    pub unsafe fn new(
        domain: ProtectionDomain, address: *const u8, len: usize, access: ibv_access_flags,
    ) -> Result<Self> {
        debug!(1, "registering {len} bytes at {address:?}");
        // SAFETY: the caller's contract.
        check_pointer(
            unsafe { (ibv().ibv_reg_mr)(domain.0, address.cast_mut().cast(), len, access) },
            "register memory",
        )
        .map(Self)
    }

    /// Returns a region from the registration cache, or `None` if the buffer is not cacheable.
    ///
    /// # Safety
    /// The buffer is valid, and the caller drops the result when its transfer ends.
    pub unsafe fn get_cached(domain: ProtectionDomain, address: *const u8, len: usize) -> Option<Rc<Self>> {
        registration_cache::get_or_register(domain.0.addr(), address, len, || {
            // SAFETY: the cache returns the region only while its pages are mapped at these addresses.
            unsafe { Self::new(domain, address, len, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE) }.ok()
        })
    }

    /// Registers an application's buffer outside the cache, which it evicts if that is necessary.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn new_uncached(
        domain: ProtectionDomain, address: *const u8, len: usize, access: ibv_access_flags,
    ) -> Option<Rc<Self>> {
        loop {
            // SAFETY: the caller's contract.
            match unsafe { Self::new(domain, address, len, access) } {
                Ok(region) => return Some(Rc::new(region)),
                Err(cause) if cause.kind() == ErrorKind::QuotaExceeded && registration_cache::evict_all() => {}
                Err(cause) => {
                    debug!(1, "{len} bytes will be copied in packets: {cause}");
                    return None;
                }
            }
        }
    }

    pub fn local_key(&self) -> u32 {
        // SAFETY: the region is registered.
        unsafe { (*self.0).lkey }
    }

    pub fn remote_key(&self) -> u32 {
        // SAFETY: the region is registered.
        unsafe { (*self.0).rkey }
    }
}

impl Drop for MemoryRegion {
    fn drop(&mut self) {
        // SAFETY: the region is registered, and this is its only owner.
        unsafe { (ibv().ibv_dereg_mr)(self.0) };
    }
}

/// Registered memory that the library owns. It is initially zeroed.
pub struct PinnedMemory {
    pub region: MemoryRegion,
    map: MmapRaw,
}

impl PinnedMemory {
    pub fn new(domain: ProtectionDomain, len: usize, access: ibv_access_flags) -> Result<Self> {
        let map = MmapRaw::from(MmapMut::map_anon(len)?);
        // Before Linux 5.9, copy-on-write after a fork could leave the device with the child's pages.
        map.advise(memmap2::Advice::DontFork)?;
        // SAFETY: the region is dropped before the mapping.
        Ok(Self {
            region: unsafe { MemoryRegion::new(domain, map.as_ptr(), len, access | IBV_ACCESS_LOCAL_WRITE) }?,
            map,
        })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }
}

/// A pool of registered send buffers that grows on demand.
pub struct BufferPool {
    domain: ProtectionDomain,
    state: Mutex<PoolState>,
}

#[derive(Default)]
struct PoolState {
    free: Vec<(*mut u8, u32)>,
    slabs: Vec<PinnedMemory>,
    buffer_count: usize,
    cannot_grow: bool,
}

impl PoolState {
    fn grow(&mut self, domain: ProtectionDomain) -> Result<()> {
        let count = self.buffer_count.clamp(2, MAX_SLAB_BUFFERS);
        let slab = PinnedMemory::new(domain, count * BUFFER_BYTES, 0)?;
        self.free.extend(
            (0..count).map(|index| (slab.as_ptr().wrapping_add(index * BUFFER_BYTES), slab.region.local_key())),
        );
        self.slabs.push(slab);
        self.buffer_count += count;
        Ok(())
    }
}

impl BufferPool {
    pub fn new(domain: ProtectionDomain) -> Result<Self> {
        let mut state = PoolState::default();
        state.grow(domain).map(|()| Self { domain, state: Mutex::new(state) })
    }

    pub fn allocate(&'static self) -> Option<PoolBuffer> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.free.is_empty() && !state.cannot_grow {
            state.cannot_grow = state.grow(self.domain).is_err() || state.buffer_count >= MAX_POOL_BUFFERS;
        }
        state.free.pop().map(|(address, key)| PoolBuffer { pool: self, address, key })
    }
}

/// A buffer that returns to its pool when it is dropped.
pub struct PoolBuffer {
    pool: &'static BufferPool,
    pub address: *mut u8,
    pub key: u32,
}

impl Drop for PoolBuffer {
    fn drop(&mut self) {
        self.pool.state.lock().unwrap_or_else(PoisonError::into_inner).free.push((self.address, self.key));
    }
}
