//! The lookup of a communicator without the library lock, for the point-to-point calls on its VCI.
//!
//! It is a direct-mapped cache of [`COMMS`](super::COMMS). The general path fills it, and a miss takes that path.

use super::Comm;
use crate::abi::{Handle, MPI_Comm};
use crate::p2p::Context;
use crate::runtime::Peer;
use crate::runtime::lock::{CacheAligned, Vci, VciGuard, VciProtected};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

const SLOT_COUNT: usize = 1024;

/// Only a holder of the library lock writes these fields. They select a lock, and the entry under it is authoritative.
struct Directory {
    has_entries: AtomicBool,
    /// A handle in the upper half and the index of its VCI in the lower half, or zero.
    slots: [AtomicU64; SLOT_COUNT],
}

static DIRECTORY: CacheAligned<Directory> =
    CacheAligned(Directory { has_entries: AtomicBool::new(false), slots: [const { AtomicU64::new(0) }; _] });

/// Indexed by slot.
static ENTRIES: VciProtected<RefCell<Vec<Option<Entry>>>> = VciProtected::new();

struct Entry {
    handle: MPI_Comm,
    comm: Rc<Comm>,
}

/// The immutable fields of a communicator that address its messages.
#[derive(Clone, Copy)]
pub struct CommView<'a> {
    pub context: Context,
    pub rank: i32,
    /// Indexed by the rank of a source or destination.
    pub peers: &'a [Peer],
}

impl Comm {
    #[inline(always)]
    pub fn get_view(&self) -> CommView<'_> {
        CommView { context: self.context, rank: self.rank, peers: self.remote_group.peers() }
    }
}

#[inline(always)]
fn get_slot_index(handle: MPI_Comm) -> usize {
    handle.index() % SLOT_COUNT
}

/// Whether the program has used a VCI.
#[inline(always)]
pub fn has_entries() -> bool {
    DIRECTORY.0.has_entries.load(Relaxed)
}

#[inline(always)]
pub fn find_vci(handle: MPI_Comm) -> Option<Vci> {
    let slot = DIRECTORY.0.slots[get_slot_index(handle)].load(Relaxed);
    (slot >> 32 == handle.to_raw() as u64).then(|| Vci::from_bits(slot as usize))
}

/// Calls `action` if `handle` is a communicator of the VCI that `guard` holds.
#[inline(always)]
pub fn with_view<R>(guard: &VciGuard, handle: MPI_Comm, action: impl FnOnce(CommView) -> Option<R>) -> Option<R> {
    let entries = ENTRIES.get(guard)?.borrow();
    action(entries.get(get_slot_index(handle))?.as_ref().filter(|entry| entry.handle == handle)?.comm.get_view())
}

/// The caller holds the library lock, as the reference count of `comm` requires.
#[inline(never)]
pub fn insert(handle: MPI_Comm, comm: &Rc<Comm>, vci: Vci) {
    if find_vci(handle).is_none() {
        let index = get_slot_index(handle);
        clear_slot(index);
        replace_entry(vci, index, Some(Entry { handle, comm: comm.clone() }));
        DIRECTORY.0.slots[index].store((handle.to_raw() as u64) << 32 | vci.index() as u64, Relaxed);
        DIRECTORY.0.has_entries.store(true, Relaxed);
    }
}

/// The caller holds the library lock.
pub(super) fn remove(handle: MPI_Comm) {
    if has_entries() && find_vci(handle).is_some() {
        clear_slot(get_slot_index(handle));
    }
}

fn clear_slot(index: usize) {
    let slot = DIRECTORY.0.slots[index].swap(0, Relaxed);
    if slot != 0 {
        replace_entry(Vci::from_bits(slot as usize), index, None);
    }
}

/// Returns the previous entry, because dropping a communicator acquires the lock of its VCI.
fn replace_entry(vci: Vci, index: usize, entry: Option<Entry>) -> Option<Entry> {
    let guard = vci.lock();
    let mut entries = ENTRIES.get_or_init(&guard, RefCell::default).borrow_mut();
    let len = entries.len().max(index + 1);
    entries.resize_with(len, || None);
    std::mem::replace(&mut entries[index], entry)
}
