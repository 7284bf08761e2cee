//! The memory of a window: each rank's part and control block, and the regions attached to a dynamic window (§12.2.4).

use super::control::{Control, LockKind};
use super::operation::SyncOp;
use super::pool::Block;
use super::region_tree::{Region, RegionTree};
use super::target::{CachedRegion, Target};
use crate::os::arch;
use crate::p2p::{self, Context, Envelope};
use crate::progress;
use crate::runtime::Result;
use crate::runtime::hash::{Entry, FxHashMap};
use crate::transport::Registration;
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

/// A new contender for a lock that has waiters backs off for this many polls, so that they do not starve.
const LOCK_BACKOFF_POLLS: u32 = 16;

/// The resources that this rank allocates for a window.
pub struct LocalResources {
    /// Declared first, so that it is dropped before `memory`.
    pub registration: Option<Registration>,
    pub control: Block,
    pub memory: Option<Block>,
}

/// The regions attached by this rank. The tree is in shared memory, so intranode origins search it directly.
#[derive(Default)]
pub struct Regions {
    tree: RegionTree,
    /// The number of zero-length regions at each address. They may lie inside other regions.
    empty_counts: FxHashMap<usize, usize>,
}

pub struct WindowMemory {
    pub targets: Box<[Target]>,
    pub rank: usize,
    pub context: Context,
    /// `Some` for a dynamic window.
    regions: Option<RefCell<Regions>>,
    /// The `SyncOp::Complete`s that this rank received in batches. The control block counts the others.
    handled_completions: Cell<u64>,
    resources: LocalResources,
}

impl WindowMemory {
    pub fn new(
        targets: Box<[Target]>, rank: usize, context: Context, is_dynamic: bool, resources: LocalResources,
    ) -> Self {
        // SAFETY: `resources` is dropped after `targets`.
        unsafe { targets[rank].set_control(resources.control.as_ptr()) };
        let regions = is_dynamic.then(RefCell::default);
        Self { targets, rank, context, regions, handled_completions: Cell::new(0), resources }
    }

    #[inline(always)]
    pub fn is_dynamic(&self) -> bool {
        self.regions.is_some()
    }

    #[inline(always)]
    pub fn get_local_target(&self) -> &Target {
        &self.targets[self.rank]
    }

    /// The envelope of this rank's messages on the window.
    #[inline(always)]
    pub fn get_envelope(&self, tag: i32) -> Envelope {
        Envelope { context: self.context, source: self.rank as i32, tag }
    }

    #[inline(always)]
    pub fn get_local_control(&self) -> Control<'_> {
        // SAFETY: `self` owns the block.
        unsafe { Control::from_raw(self.resources.control.as_ptr(), self.targets.len()) }
    }

    /// The control block of an intranode target. The first call maps it.
    #[inline(always)]
    pub fn get_control<'a>(&'a self, target: &'a Target) -> Control<'a> {
        if target.get_control_address().is_null() {
            target.map_control();
        }
        // SAFETY: `target` owns the mapping, and its rank keeps the block until all ranks have freed the window.
        unsafe { Control::from_raw(target.get_control_address(), self.targets.len()) }
    }

    /// The control block of `target`, if it is already mapped.
    #[inline(always)]
    pub fn get_mapped_control<'a>(&'a self, target: &'a Target) -> Option<Control<'a>> {
        (!target.get_control_address().is_null()).then(|| self.get_control(target))
    }

    /// Resolves when `condition` on `control` is true. Registers this rank for a wakeup before it sleeps.
    #[inline(always)]
    pub fn poll_control(&self, control: Control, mut condition: impl FnMut() -> bool) -> impl Future<Output = ()> {
        progress::poll_until(
            #[inline(always)]
            move || {
                let is_ready = condition()
                    || progress::is_wakeup_armed() && {
                        control.add_waiter(self.rank);
                        condition()
                    };
                is_ready.then_some(())
            },
        )
    }

    /// Must follow each change to `control` that [`Self::poll_control`] can wait for.
    #[inline(always)]
    pub fn wake_waiters(&self, control: Control) {
        #[cold]
        fn wake_peers(targets: &[Target], control: Control) {
            control.take_waiters(|rank| p2p::with_transport(|transport| transport.wake_peer(targets[rank].peer)));
        }
        if control.has_waiters() {
            wake_peers(&self.targets, control);
        }
    }

    pub async fn acquire_lock(&self, control: Control<'_>, kind: LockKind) {
        let mut polls = 0;
        self.poll_control(control, || {
            polls += 1;
            let is_backoff_over = polls > LOCK_BACKOFF_POLLS || progress::is_wakeup_armed();
            polls = polls.min(LOCK_BACKOFF_POLLS);
            match is_backoff_over {
                true => control.try_lock_or_mark_waiting(kind),
                false => polls == 1 && control.try_lock_uncontended(kind),
            }
        })
        .await;
    }

    /// Applies `sync_op` to `control` on behalf of `rank`.
    #[inline(always)]
    pub fn apply_sync_op(&self, control: Control, rank: usize, sync_op: SyncOp) {
        match sync_op {
            SyncOp::Lock(_) => fatal!("rank {rank} of a window requested a lock in a nonblocking batch"),
            SyncOp::Unlock(kind) => control.unlock(kind),
            SyncOp::Post => control.flip_post_bit(rank),
            SyncOp::Complete => _ = control.completion_count().fetch_add(1, SeqCst),
        }
        self.wake_waiters(control);
    }

    /// Handles a `sync_op` in a batch from `origin_rank`.
    #[inline]
    pub fn handle_sync_op(&self, origin_rank: usize, sync_op: SyncOp) {
        if sync_op != SyncOp::Complete {
            return self.apply_sync_op(self.get_local_control(), origin_rank, sync_op);
        }
        self.handled_completions.update(|count| count + 1);
        self.wake_waiters(self.get_local_control());
    }

    /// The number of `MPI_Win_complete` calls that have targeted this rank.
    #[inline(always)]
    pub fn count_completions(&self) -> u64 {
        self.handled_completions.get() + self.get_local_control().completion_count().load(Acquire)
    }

    /// Whether this rank's part of the window contains `len` bytes at `address`.
    #[inline(always)]
    pub fn contains_range(&self, address: usize, len: usize) -> bool {
        let local = self.get_local_target();
        let region = local.region.get();
        if !self.is_dynamic() {
            return region.find_offset(address.wrapping_sub(region.mapped.addr()), len).is_some();
        }
        region.find_offset(address, len).is_some() && self.is_region_current(local, &region)
            || self.is_attached(local, address, len).unwrap_or(false)
    }

    fn get_regions(&self) -> Result<&RefCell<Regions>> {
        self.regions.as_ref().ok_or_else(|| error!(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic"))
    }

    pub fn attach_region(&self, base: *mut u8, len: usize) -> Result {
        let (regions, start) = (&mut *self.get_regions()?.borrow_mut(), base as usize);
        if len == 0 {
            *regions.empty_counts.entry(start).or_default() += 1;
            return Ok(());
        }
        ensure!(start != 0 && start.checked_add(len).is_some(), MPI_ERR_ARG, "base is {base:?}, but size is {len}");
        let last_before_end = regions.tree.find_floor(start + len - 1);
        if let Some(Region { start, len: other_len }) = last_before_end.filter(|other| other.start + other.len > start)
        {
            return Err(error!(
                MPI_ERR_RMA_ATTACH,
                "the {len} bytes at {base:?} overlap the {other_len} that are attached at {start:#x}"
            ));
        }
        // Valgrind does not observe writes by other processes.
        arch::mark_defined_for_memcheck(base, len);
        self.modify_tree(&mut regions.tree, |tree| tree.insert(Region { start, len }))
    }

    pub fn detach_region(&self, base: *const u8) -> Result {
        let (regions, start) = (&mut *self.get_regions()?.borrow_mut(), base as usize);
        if regions.tree.find_floor(start).is_some_and(|region| region.start == start) {
            self.modify_tree(&mut regions.tree, |tree| {
                tree.remove(start);
                self.get_local_control().header().flags.detach_count.fetch_add(1, Release);
            });
            return Ok(());
        }
        match regions.empty_counts.entry(start) {
            Entry::Vacant(_) => return Err(error!(MPI_ERR_ARG, "base is {base:?}, which is not attached")),
            Entry::Occupied(count) if *count.get() == 1 => _ = count.remove(),
            Entry::Occupied(count) => *count.into_mut() -= 1,
        }
        Ok(())
    }

    fn modify_tree<R>(&self, tree: &mut RegionTree, modify: impl FnOnce(&mut RegionTree) -> R) -> R {
        let control = self.get_local_control();
        control.with_mutex(|| {
            let result = modify(tree);
            // SAFETY: the mutex is held.
            unsafe { *control.header().tree_root.0.get() = tree.get_root() };
            result
        })
    }

    /// Whether `target` has detached no memory since `region` was cached.
    #[inline(always)]
    pub fn is_region_current(&self, target: &Target, region: &CachedRegion) -> bool {
        // Acquire: pairs with the increment in `detach_region`.
        let is_unchanged = |control: Control| control.header().flags.detach_count.load(Acquire) == region.detach_count;
        !self.is_dynamic() || self.get_mapped_control(target).is_some_and(is_unchanged)
    }

    /// Finds and caches the region of an intranode target that contains `address`.
    pub fn find_region(&self, target: &Target, address: usize) -> Result<Option<CachedRegion>> {
        let cached = target.region.get();
        if cached.find_offset(address, 1).is_some() && self.is_region_current(target, &cached) {
            return Ok(Some(cached));
        }
        let (control, is_local) = (self.get_control(target), target.rank as usize == self.rank);
        let detach_count = control.header().flags.detach_count.load(Acquire);
        let floor = match is_local {
            true => self.get_regions()?.borrow().tree.find_floor(address),
            // SAFETY: the target modifies its tree only while it holds the mutex.
            false => control.with_mutex(|| unsafe {
                let root = *control.header().tree_root.0.get();
                target.map_memory(root.nodes).map(|nodes| root.find_floor(nodes, address))
            })?,
        };
        let Some(Region { start, len }) = floor.filter(|region| address - region.start < region.len) else {
            return Ok(None);
        };
        let mapped = if is_local { start as *mut u8 } else { std::ptr::null_mut() };
        target.region.set(CachedRegion { start, len, mapped, detach_count });
        Ok(Some(target.region.get()))
    }

    /// Whether an intranode target has attached all `len` bytes at `address`, as one region or several.
    pub fn is_attached(&self, target: &Target, mut address: usize, len: usize) -> Result<bool> {
        let Some(end) = address.checked_add(len) else { return Ok(false) };
        while address < end {
            let Some(region) = self.find_region(target, address)? else { return Ok(false) };
            address = region.start + region.len;
        }
        Ok(true)
    }
}
