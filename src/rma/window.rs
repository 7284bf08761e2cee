//! A window and its creation (§12.2), which takes one allgather. The memory of peers is mapped on first use.

use super::control::Control;
use super::epoch::Epochs;
use super::handoff::Handoff;
use super::hints::Hints;
use super::memory::{LocalResources, WindowMemory};
use super::origin::Origin;
use super::path::active_message::BatchServer;
use super::path::mailbox::Mailboxes;
use super::path::rdma;
use super::pool::{Block, PAGE_BYTES, SharedAddress};
use super::target::{Route, Target, WindowInfo};
use crate::abi::*;
use crate::coll::Team;
use crate::comm::Comm;
use crate::object::error_code::{from_wire_class, to_wire_class};
use crate::object::{Attributes, ErrhandlerSlot, Group, Info, Name};
use crate::os::arch;
use crate::p2p;
use crate::runtime::wait::Backoff;
use crate::runtime::{Error, Peer, Result, settings};
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// The fence of a single-node window with at most this many ranks is a counter in one cache line.
const MAX_COUNTER_BARRIER_RANKS: usize = 8;
/// The polls of the mailboxes and the control block before a synchronization call enters the progress loop.
const MAX_MAILBOX_SPINS: u32 = 48;
/// Flushes and unlocks between polls, when no peer depends on this rank's progress.
const POLL_INTERVAL_CALLS: u32 = 63;

#[derive(Clone, Copy, PartialEq)]
pub enum WindowFlavor {
    /// The application's memory at this base address.
    Created(*mut u8),
    Allocated,
    /// One allocation that all ranks map.
    Shared,
    Dynamic,
}

/// The predefined attributes, which the application reads through pointers.
pub struct WindowAttributes {
    pub base: *mut u8,
    pub size: MPI_Aint,
    pub disp_unit: c_int,
    pub flavor: c_int,
    pub model: c_int,
}

pub struct Window {
    pub(super) memory: Rc<WindowMemory>,
    pub(super) epochs: Epochs,
    pub(super) origin: Origin,
    pub(super) batch_server: Rc<BatchServer>,
    pub(super) team: Rc<Team>,
    /// Whether some rank's memory is private or on another node. It is equal on all ranks.
    pub(super) needs_target_progress: bool,
    /// Whether some target was not reachable through shared memory or cross-memory attach at creation.
    pub(super) has_message_route: bool,
    /// The polls before a synchronization call enters the progress loop.
    pub(super) max_spins: u32,
    pub(super) handoff: Handoff,
    /// If the fence is a counter, the value that completes the last fence.
    pub(super) expected_arrivals: Option<Cell<u64>>,
    pub(super) poll_interval: u32,
    pub(super) poll_countdown: Cell<u32>,
    pub predefined: WindowAttributes,
    pub hints: RefCell<Hints>,
    pub errhandler: ErrhandlerSlot,
    pub name: Name,
    pub attributes: Attributes<MPI_Win>,
}

impl Window {
    /// Collective over `comm`.
    pub(super) fn new(
        comm: &Comm, flavor: WindowFlavor, size: MPI_Aint, disp_unit: i64, info: &Info, mailboxes: Rc<Mailboxes>,
    ) -> Result<Self> {
        let (rank, context) = (comm.rank as usize, comm.next_context());
        let local = allocate_local(comm.group.peers(), flavor, size, disp_unit, info);
        let infos = exchange_info(&comm.team, local.as_ref().map(|local| local.0).map_err(Error::clone))?;
        let (local_info, mut resources) = local?;
        let is_single_node = infos.iter().all(|info| info.is_all_intranode != 0);
        let is_private = matches!(flavor, WindowFlavor::Created(_) | WindowFlavor::Dynamic);
        let has_cma = settings().single_copy;
        let create_target = |(target_rank, (&peer, info)): (usize, (&Peer, WindowInfo))| {
            let is_local = target_rank == rank;
            let is_intranode =
                is_single_node || is_local || p2p::with_transport(|transport| transport.shares_memory_with(peer));
            let route = match is_intranode {
                true if is_local || !is_private => Route::Mapped,
                true if has_cma => Route::Intranode,
                false if info.key.is_some() => Route::Rdma,
                _ => Route::ActiveMessage,
            };
            Target::new(target_rank, peer, info, is_intranode, route)
        };
        let targets: Box<[_]> = comm.group.peers().iter().zip(infos).enumerate().map(create_target).collect();
        if flavor == WindowFlavor::Shared {
            resources.memory = allocate_shared(&comm.team, &targets, rank, info)?;
        } else {
            targets[rank].set_mapped(local_info.base as *mut u8);
        }
        let base = targets[rank].region.get().mapped;
        let has_message_route =
            targets.iter().any(|target| matches!(target.route.get(), Route::Rdma | Route::ActiveMessage));
        let is_dynamic = flavor == WindowFlavor::Dynamic;
        let needs_target_progress =
            !is_single_node || is_dynamic || is_private && targets.iter().any(|target| target.info.size > 0);
        let memory = Rc::new(WindowMemory::new(targets, rank, context, is_dynamic, resources));
        if is_private {
            // No other process can run an atomic instruction on private memory, so there is none to wait for.
            memory.get_local_control().header().flags.is_serialized.store(true, Relaxed);
        }
        let flavor = match flavor {
            WindowFlavor::Created(_) => MPI_WIN_FLAVOR_CREATE,
            WindowFlavor::Allocated => MPI_WIN_FLAVOR_ALLOCATE,
            WindowFlavor::Shared => MPI_WIN_FLAVOR_SHARED,
            WindowFlavor::Dynamic => MPI_WIN_FLAVOR_DYNAMIC,
        };
        let disp_unit = disp_unit.min(c_int::MAX.into()) as c_int;
        let mut hints = Hints::default();
        hints.update(info);
        Ok(Self {
            epochs: Epochs::new(),
            origin: Origin::new(memory.clone(), mailboxes),
            batch_server: BatchServer::new(memory.clone()),
            memory,
            team: Team::new(comm.group.clone(), context),
            needs_target_progress,
            has_message_route,
            handoff: Handoff::default(),
            max_spins: match needs_target_progress {
                false => Backoff::MAX_SPINS_WITHOUT_PROGRESS,
                true if is_single_node && has_cma => MAX_MAILBOX_SPINS,
                true => 0,
            },
            expected_arrivals: (is_single_node && comm.size() <= MAX_COUNTER_BARRIER_RANKS).then(Cell::default),
            poll_interval: if has_message_route { 0 } else { POLL_INTERVAL_CALLS },
            poll_countdown: Cell::new(0),
            predefined: WindowAttributes { base, size, disp_unit, flavor, model: MPI_WIN_UNIFIED },
            hints: RefCell::new(hints),
            errhandler: ErrhandlerSlot::default(),
            name: Name::default(),
            attributes: Attributes::default(),
        })
    }

    /// The context that identifies this window on all its ranks.
    pub fn get_context(&self) -> crate::p2p::Context {
        self.team.get_context()
    }

    pub fn group(&self) -> &Rc<Group> {
        self.team.group()
    }

    pub fn memory(&self) -> &WindowMemory {
        &self.memory
    }

    /// The size, displacement unit and local address of the part of `rank`. The size is 0 if it cannot be mapped.
    pub fn query_shared(&self, rank: c_int) -> Result<(usize, usize, *mut u8)> {
        ensure!(!self.memory.is_dynamic(), MPI_ERR_RMA_FLAVOR, "a dynamic window has no shared memory");
        let targets = &self.memory.targets;
        let target = match rank {
            MPI_PROC_NULL => targets.iter().find(|target| target.info.size > 0).unwrap_or(&targets[0]),
            _ => self.get_target(rank, "rank")?,
        };
        let mapped = target.get_static_region()?.mapped;
        Ok((if mapped.is_null() { 0 } else { target.info.size }, target.info.disp_unit, mapped))
    }

    /// `name` is the parameter name for the error message.
    #[inline]
    pub(super) fn get_target(&self, rank: c_int, name: &str) -> Result<&Target> {
        let last = self.memory.targets.len() - 1;
        let create_error = || error!(MPI_ERR_RANK, "{name} is {rank}, but the window has ranks 0 to {last}");
        self.memory.targets.get(rank as usize).ok_or_else(create_error)
    }
}

/// Validates this rank's arguments and allocates its resources.
fn allocate_local(
    peers: &[Peer], flavor: WindowFlavor, size: MPI_Aint, disp_unit: i64, info: &Info,
) -> Result<(WindowInfo, LocalResources)> {
    ensure!(size >= 0, MPI_ERR_SIZE, "size is {size}, but must not be negative");
    ensure!(disp_unit > 0, MPI_ERR_DISP, "disp_unit is {disp_unit}, but must be positive");
    ensure!(size == 0 || flavor != WindowFlavor::Created(null_mut()), MPI_ERR_ARG, "base is NULL, but size is {size}");
    let (alignment, size) = (info.get_memory_alignment()?, size as usize);
    // Allocated first, so that the permanent slab does not lie above a large block and fragment the file.
    let control = Block::new_zeroed(Control::get_size(peers.len()))?;
    let memory = (flavor == WindowFlavor::Allocated).then(|| Block::new(size, alignment)).transpose()?;
    let (base, address) = match (flavor, &memory) {
        (WindowFlavor::Created(base), _) => {
            // Valgrind does not observe writes by other processes.
            arch::mark_defined_for_memcheck(base, size);
            (base, SharedAddress::default())
        }
        (_, Some(block)) => (block.as_ptr(), block.address()),
        _ => (null_mut(), SharedAddress::default()),
    };
    // SAFETY: the registration ends before `memory` is dropped or `MPI_Win_free` returns.
    let registration = (!base.is_null()).then(|| unsafe { rdma::register_window(peers, base, size) }).flatten();
    let info = WindowInfo {
        key: registration.as_ref().map(|registration| registration.key).unwrap_or_default(),
        base: base as usize,
        size,
        disp_unit: disp_unit as usize,
        memory: address,
        control: control.address(),
        is_all_intranode: p2p::with_transport(|transport| !peers.iter().any(|&peer| transport.is_remote(peer))).into(),
        pid: p2p::with_transport(|transport| transport.get_local_pid()),
        error: MPI_SUCCESS,
    };
    Ok((info, LocalResources { registration, control, memory }))
}

/// An allgather that fails on every rank if `local_info` is an error on any, so that no rank blocks.
fn exchange_info(team: &Team, local_info: Result<WindowInfo>) -> Result<Vec<WindowInfo>> {
    let info = local_info
        .clone()
        .unwrap_or_else(|error| WindowInfo { error: to_wire_class(error.class()), ..WindowInfo::default() });
    let infos = team.run(async |call| call.allgather_value(info).await)?;
    local_info?;
    match infos.iter().position(|info| info.error != MPI_SUCCESS) {
        Some(rank) => {
            Err(Error::new(from_wire_class(infos[rank].error), format_args!("window creation failed on rank {rank}")))
        }
        None => Ok(infos),
    }
}

/// Allocates the memory of a shared window on rank 0, which returns the block, and maps it on all ranks.
fn allocate_shared(team: &Team, targets: &[Target], rank: usize, info: &Info) -> Result<Option<Block>> {
    let local_hints =
        [info.get_memory_alignment()?, usize::from(info.get_bool("alloc_shared_noncontig") == Some(true))];
    let hints = team.run(async |call| call.allgather_value(local_hints).await)?;
    ensure!(
        targets.iter().all(|target| target.is_intranode),
        MPI_ERR_RMA_SHARED,
        "the ranks cannot all share memory; split the communicator with MPI_COMM_TYPE_SHARED"
    );
    let alignment = hints.iter().map(|&[alignment, _]| alignment).max().unwrap_or(1);
    let is_noncontiguous = hints.iter().all(|&[_, is_allowed]| is_allowed != 0);
    let part_alignment = if is_noncontiguous { alignment.max(PAGE_BYTES) } else { 1 };
    let get_padded_size = |target: &Target| target.info.size.next_multiple_of(part_alignment);
    let total_size = targets.iter().map(get_padded_size).fold(0, usize::saturating_add);
    let block = (rank == 0).then(|| Block::new(total_size, alignment.max(part_alignment))).transpose();
    let address = block.as_ref().map(|block| block.as_ref().map(Block::address).unwrap_or_default());
    let local_info = address.map(|memory| WindowInfo { memory, ..WindowInfo::default() }).map_err(Error::clone);
    let (address, block) = (exchange_info(team, local_info)?[0].memory, block?);
    let mapped = block.as_ref().map_or_else(|| targets[0].map_memory(address), |block| Ok(block.as_ptr()));
    exchange_info(team, mapped.clone().map(|_| WindowInfo::default()))?;
    let mut next = mapped?;
    for target in targets {
        target.set_mapped(if is_noncontiguous && target.info.size == 0 { null_mut() } else { next });
        next = next.wrapping_add(get_padded_size(target));
    }
    Ok(block)
}
