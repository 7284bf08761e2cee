//! One rank's part of a window, as another rank accesses it.

use super::control::LockKind;
use super::pool::{Mappings, SharedAddress};
use crate::runtime::{Peer, Result};
use crate::transport::RemoteKey;
use bytemuck::{Pod, Zeroable};
use std::cell::Cell;
use std::ptr::null_mut;

/// The data that the ranks exchange when they create a window.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct WindowInfo {
    /// In the owner's address space.
    pub base: usize,
    pub size: usize,
    pub disp_unit: usize,
    pub memory: SharedAddress,
    pub control: SharedAddress,
    /// Set if the memory is registered for RDMA.
    pub key: RemoteKey,
    /// Nonzero if the rank can map the shared memory of every other rank, including those of other jobs.
    pub is_all_intranode: u64,
    pub pid: i32,
    /// The error class, if the rank failed to create its part.
    pub error: i32,
}

/// How operations reach a target. Each route has a module in [`super::path`].
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Loads, stores and atomic instructions on memory that is mapped in this process.
    Mapped,
    /// Private memory on this node: the target's mailbox or cross-memory attach (CMA).
    Intranode,
    /// RDMA for contiguous puts and gets, and active messages for other operations.
    Rdma,
    ActiveMessage,
}

/// The range that the fast path may access: the target's whole part, or the last region used in a dynamic window.
#[derive(Clone, Copy)]
pub struct CachedRegion {
    /// In bytes from the window's base.
    pub start: usize,
    pub len: usize,
    /// The address of `start` in this process, or null if the route is not [`Route::Mapped`].
    pub mapped: *mut u8,
    /// A region of a dynamic window is valid while the target's detach count equals this.
    pub detach_count: u64,
}

impl CachedRegion {
    pub const NONE: Self = Self { start: 0, len: 0, mapped: null_mut(), detach_count: 0 };

    /// The offset of `start` in the region, if the region contains `len` bytes from there.
    #[inline(always)]
    pub fn find_offset(&self, start: usize, len: usize) -> Option<usize> {
        let offset = start.wrapping_sub(self.start);
        (offset < self.len && len <= self.len - offset).then_some(offset)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum LockState {
    Unlocked,
    /// Locked with `MPI_MODE_NOCHECK`, so the lock word is not used.
    NoCheck,
    Locked(LockKind),
}

pub struct Target {
    /// The number of the last access epoch that included this target.
    pub access_epoch: Cell<u64>,
    pub region: Cell<CachedRegion>,
    /// The address of the control block in this process, or null before its first use.
    control: Cell<*mut u8>,
    pub rank: u32,
    pub peer: Peer,
    /// Whether this process can map the target's shared memory, including its control block.
    pub is_intranode: bool,
    /// Selected at window creation. It changes only to `ActiveMessage`, when the kernel denies CMA.
    pub route: Cell<Route>,
    pub lock_state: Cell<LockState>,
    /// The value of the target's post bit at the last `MPI_Win_start`.
    pub post_bit: Cell<bool>,
    pub info: WindowInfo,
    mappings: Mappings,
}

impl Target {
    pub fn new(rank: usize, peer: Peer, info: WindowInfo, is_intranode: bool, route: Route) -> Self {
        Self {
            access_epoch: Cell::new(0),
            region: Cell::new(CachedRegion::NONE),
            control: Cell::new(null_mut()),
            rank: rank as u32,
            peer,
            is_intranode,
            route: Cell::new(route),
            lock_state: Cell::new(LockState::Unlocked),
            post_bit: Cell::new(false),
            info,
            mappings: Mappings::new(peer),
        }
    }

    /// Caches the target's whole part. `mapped` is its address in this process, or null.
    pub fn set_mapped(&self, mapped: *mut u8) {
        self.region.set(CachedRegion { len: self.info.size, mapped, ..CachedRegion::NONE });
    }

    /// Maps `address` for the lifetime of `self`. Returns null for private memory or memory on another node.
    pub fn map_memory(&self, address: SharedAddress) -> Result<*mut u8> {
        if self.is_intranode && address.is_shared() { self.mappings.resolve(address) } else { Ok(null_mut()) }
    }

    /// The target's whole part of a window that is not dynamic. The first call maps it.
    #[inline]
    pub fn get_static_region(&self) -> Result<CachedRegion> {
        if self.region.get().len != self.info.size {
            self.set_mapped(self.map_memory(self.info.memory)?);
        }
        Ok(self.region.get())
    }

    /// # Safety
    /// `block` is this target's control block, and outlives `self`.
    pub unsafe fn set_control(&self, block: *mut u8) {
        self.control.set(block);
    }

    /// The address of the control block, or null if it is not mapped yet.
    #[inline(always)]
    pub fn get_control_address(&self) -> *mut u8 {
        self.control.get()
    }

    #[cold]
    pub fn map_control(&self) {
        assert!(self.is_intranode, "the control block of an internode target cannot be mapped");
        // A failure is fatal because peers would wait indefinitely for this rank's synchronization.
        self.control.set(self.map_memory(self.info.control).unwrap_or_else(|error| fatal!("{error}")));
    }
}
