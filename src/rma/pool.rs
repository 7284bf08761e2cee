//! Shared memory for windows. Blocks are ranges of slabs, and a process maps each slab once, regardless of the number
//! of windows in it. The first slab of small blocks is permanent, so that creating a small window needs no system call.
//! Any other block's pages return to the system when it is freed, and a slab is freed with its last block.

use crate::os::process;
use crate::p2p;
use crate::runtime::hash::{Entry, FxHashMap, empty_map};
use crate::runtime::{LockProtected, Peer, Result};
use crate::shmem::{Extent, FreeRanges, Segment};
use bytemuck::{Pod, Zeroable};
use rustix::mm::{Advice, madvise};
use std::cell::RefCell;

pub const PAGE_BYTES: usize = 4096;
/// A pair of cache lines.
const MIN_BLOCK_BYTES: usize = 128;
const MAX_SMALL_BLOCK_BYTES: usize = 128 << 10;
const MIN_SLAB_BYTES: usize = 4 << 20;
const MAX_SLAB_BYTES: usize = 256 << 20;
/// Below this slab count, a large block gets a slab of exactly its size. From then on slabs grow geometrically, which
/// keeps the number of mappings far below `vm.max_map_count`.
const MAX_EXACT_SLABS: usize = 16;

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
struct SlabId {
    extent: Extent,
    /// Every process maps the slab at a multiple of `1 << alignment_log2`.
    alignment_log2: u32,
    is_permanent: u32,
}

/// An address in a process's slabs. The zero value denotes private memory.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct SharedAddress {
    slab: SlabId,
    offset: usize,
}

impl SharedAddress {
    pub fn is_shared(&self) -> bool {
        self.slab.extent.len > 0
    }
}

struct Slab {
    id: SlabId,
    segment: Segment,
    free_ranges: FreeRanges,
}

struct PeerSlab {
    segment: Segment,
    /// The number of [`Mappings`] that reference the slab.
    user_count: usize,
}

struct Pool {
    slabs: Vec<Slab>,
    peer_slabs: FxHashMap<(Peer, SlabId), PeerSlab>,
}

static POOL: LockProtected<Pool> = LockProtected::new(Pool { slabs: Vec::new(), peer_slabs: empty_map() });

fn is_small(len: usize, alignment: usize) -> bool {
    len <= MAX_SMALL_BLOCK_BYTES && alignment <= PAGE_BYTES
}

impl Slab {
    /// A slab for a block of `len` bytes that fits none of `slabs`.
    fn create(slabs: &[Self], len: usize, alignment: usize) -> Result<Self> {
        let is_small = is_small(len, alignment);
        let total_len: usize = slabs.iter().map(|slab| slab.id.extent.len as usize).sum();
        let is_permanent = is_small && slabs.iter().all(|slab| slab.id.is_permanent == 0);
        let preferred_len = match slabs.len() < MAX_EXACT_SLABS {
            _ if is_permanent => MIN_SLAB_BYTES,
            true if is_small => MIN_SLAB_BYTES,
            true => len,
            false => (total_len / 4).clamp(MIN_SLAB_BYTES, MAX_SLAB_BYTES).next_multiple_of(PAGE_BYTES).max(len),
        };
        let create_segment = |len| p2p::with_transport(|transport| transport.create_segment(len, alignment));
        let segment = create_segment(preferred_len)
            .or_else(|_| create_segment(len))
            .map_err(|cause| error!(MPI_ERR_NO_MEM, "cannot allocate {len} bytes of shared memory: {cause}"))?;
        let (extent, mut free_ranges) = (segment.extent(), FreeRanges::default());
        free_ranges.free(0..extent.len as usize);
        let id =
            SlabId { extent, alignment_log2: alignment.max(PAGE_BYTES).ilog2(), is_permanent: is_permanent.into() };
        Ok(Self { id, segment, free_ranges })
    }

    fn try_allocate(&mut self, len: usize, alignment: usize) -> Option<Block> {
        if alignment.ilog2() > self.id.alignment_log2 || self.id.is_permanent != 0 && !is_small(len, alignment) {
            return None;
        }
        let offset = self.free_ranges.allocate(len, alignment)?;
        let address = SharedAddress { slab: self.id, offset };
        Some(Block { start: self.segment.as_ptr().wrapping_add(offset), len, address })
    }
}

/// Populates the page tables for a range of shared memory, which is much faster than a fault for each page.
pub fn prefault_pages(start: *mut u8, len: usize) {
    // SAFETY: changes no contents, and a failure leaves the pages to be faulted in.
    let _ = unsafe { madvise(start.cast(), len, Advice::LinuxPopulateWrite) };
}

/// Memory that peers can map. They must not access it after it is dropped.
pub struct Block {
    start: *mut u8,
    len: usize,
    address: SharedAddress,
}

impl Block {
    /// The memory is uninitialized. `alignment` is a power of two, and applies in every process that maps the block.
    pub fn new(len: usize, alignment: usize) -> Result<Self> {
        ensure!(len <= isize::MAX as usize, MPI_ERR_NO_MEM, "cannot allocate {len} bytes of shared memory");
        let granularity = if len < PAGE_BYTES { MIN_BLOCK_BYTES } else { PAGE_BYTES };
        let (len, alignment) = (len.max(1).next_multiple_of(granularity), alignment.max(granularity));
        let slabs = &mut POOL.borrow_mut().slabs;
        if let Some(block) = slabs.iter_mut().find_map(|slab| slab.try_allocate(len, alignment)) {
            return Ok(block);
        }
        let slab = Slab::create(slabs, len, alignment)?;
        Ok(slabs.push_mut(slab).try_allocate(len, alignment).expect("a new slab fits the block"))
    }

    pub fn new_zeroed(len: usize) -> Result<Self> {
        // SAFETY: the block has `len` bytes.
        Self::new(len, 1).inspect(|block| unsafe { block.start.write_bytes(0, len) })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    pub fn address(&self) -> SharedAddress {
        self.address
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (SharedAddress { slab: id, offset }, slabs) = (self.address, &mut POOL.borrow_mut().slabs);
        let index = slabs.iter().position(|slab| slab.id == id).expect("a slab outlives its blocks");
        let free = slabs[index].free_ranges.free(offset..offset + self.len);
        if id.is_permanent != 0 {
            return;
        }
        if free.len() == id.extent.len as usize {
            slabs.remove(index);
            return;
        }
        // The pages that this block touches and no live block does.
        let start = (offset / PAGE_BYTES * PAGE_BYTES).max(free.start.next_multiple_of(PAGE_BYTES));
        let end = (offset + self.len).next_multiple_of(PAGE_BYTES).min(free.end / PAGE_BYTES * PAGE_BYTES);
        if start < end {
            slabs[index].segment.discard_range(start..end);
        }
    }
}

pub fn is_in_this_job(peer: Peer) -> bool {
    p2p::with_transport(|transport| transport.get_host_index(peer).is_some())
}

/// If `new_peer` belongs to another job, removes the entries of exited processes from `map`, which bounds its size.
pub fn remove_exited_peers<T>(map: &mut FxHashMap<Peer, T>, new_peer: Peer) {
    let has_exited =
        |peer| p2p::with_transport(|transport| transport.get_foreign_pid(peer)).is_some_and(process::has_exited);
    if !is_in_this_job(new_peer) {
        map.retain(|&peer, _| !has_exited(peer));
    }
}

/// References to the slabs of one peer. A slab is unmapped with its last reference, unless it is the permanent slab of
/// a process of this job.
pub struct Mappings {
    owner: Peer,
    slabs: RefCell<Vec<SlabId>>,
}

impl Mappings {
    pub fn new(owner: Peer) -> Self {
        Self { owner, slabs: RefCell::default() }
    }

    /// Translates the owner's address to one in this process, which is valid until `self` is dropped.
    pub fn resolve(&self, SharedAddress { slab: id, offset }: SharedAddress) -> Result<*mut u8> {
        let (owner, mut pool) = (self.owner, POOL.borrow_mut());
        let slab = match pool.peer_slabs.entry((owner, id)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let alignment = 1 << id.alignment_log2;
                let segment = p2p::with_transport(|transport| transport.attach_segment(owner, id.extent, alignment))?;
                entry.insert(PeerSlab { segment, user_count: 0 })
            }
        };
        let stays_mapped = id.is_permanent != 0 && is_in_this_job(owner);
        if !stays_mapped && !self.slabs.borrow().contains(&id) {
            self.slabs.borrow_mut().push(id);
            slab.user_count += 1;
        }
        Ok(slab.segment.as_ptr().wrapping_add(offset))
    }
}

impl Drop for Mappings {
    fn drop(&mut self) {
        for &id in self.slabs.get_mut().iter() {
            if let Entry::Occupied(mut slab) = POOL.borrow_mut().peer_slabs.entry((self.owner, id)) {
                slab.get_mut().user_count -= 1;
                if slab.get().user_count == 0 {
                    slab.remove();
                }
            }
        }
    }
}
