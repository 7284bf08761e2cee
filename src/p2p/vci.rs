//! The engines of the VCIs, and their progress under the library lock. docs/architecture.md has the design.

use super::engine::Engine;
use crate::abi::MPI_Request;
use crate::progress;
use crate::runtime::lock::{CacheAligned, Vci, VciGuard, VciProtected, VciSet};
use crate::runtime::progress_signal::PendingWork;
use crate::runtime::{LockProtected, lock};
use std::cell::{RefCell, RefMut};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// While several threads call MPI, only one poll in this many covers the VCIs on which the caller does not wait.
const POLLS_BETWEEN_SWEEPS: u32 = 16;

pub(super) static STATES: VciProtected<Box<RefCell<VciState>>> = VciProtected::new();

static SWEEP: LockProtected<SweepState> =
    LockProtected::new(SweepState { remaining_polls: 0, is_stalled: false, busy_vcis: VciSet(0) });

/// The highest [`PendingWork`] that a VCI has had since the progress thread last examined them all. It spares other
/// threads the locks of the VCIs.
static PENDING_WORK_HINT: CacheAligned<AtomicU8> = CacheAligned(AtomicU8::new(0));

struct SweepState {
    remaining_polls: u32,
    /// Whether the next poll must wake the progress threads of peers.
    is_stalled: bool,
    /// The VCIs that progressed in the last poll.
    busy_vcis: VciSet,
}

#[repr(align(128))]
pub(super) struct VciState {
    pub engine: Engine,
    /// Requests, possibly complete, whose buffer refers to state that the library lock protects.
    library_requests: Vec<MPI_Request>,
    /// The cost of the calls since the last periodic poll, and the time of the last one that took the library lock.
    pub charged_cost: u32,
    pub last_global_poll: Instant,
    /// The consecutive polls without progress and without the library lock.
    pub idle_poll_count: u32,
}

impl VciState {
    /// Returns the engine's pending work, and includes it in [`get_pending_work`].
    pub fn publish_pending_work(&self) -> PendingWork {
        let work = self.engine.get_pending_work();
        if PENDING_WORK_HINT.0.load(Relaxed) < work as u8 {
            PENDING_WORK_HINT.0.fetch_max(work as u8, Relaxed);
        }
        work
    }

    /// Reserves the engine for holders of the library lock, until a poll after the completion of `request` is idle.
    pub fn require_library_lock(&mut self, request: MPI_Request) {
        if self.library_requests.len() == self.library_requests.capacity() {
            let requests = &mut self.engine.requests.borrow_mut();
            self.library_requests.retain(|&request| requests.get_pending(request).is_some());
            self.library_requests.reserve(self.library_requests.len());
        }
        self.library_requests.push(request);
    }

    #[inline(always)]
    pub fn is_library_lock_required(&self) -> bool {
        !self.library_requests.is_empty()
    }

    /// Call it after an idle poll, when the engine holds no buffer of a completed request.
    fn forget_completed_requests(&mut self) {
        let requests = self.engine.requests;
        while self.library_requests.pop_if(|request| requests.borrow_mut().get_pending(*request).is_none()).is_some() {}
    }
}

/// Returns the state of a VCI, which it creates on first use. `main_engine` proves that the caller holds the library
/// lock.
#[inline]
pub(super) fn borrow_state<'a>(guard: &'a VciGuard, main_engine: &Engine) -> RefMut<'a, VciState> {
    let create_state = || {
        debug!(1, "opened VCI {}", guard.get_vci().index());
        // SAFETY: the engine is reachable only under the same lock as the pool.
        let requests = unsafe { progress::vci::open_pool(guard) };
        let engine = Engine::new(main_engine.config, main_engine.transport.open_vci(guard.get_vci()), requests);
        let (library_requests, last_global_poll) = (Vec::new(), Instant::now());
        Box::new(RefCell::new(VciState {
            engine,
            library_requests,
            charged_cost: 0,
            last_global_poll,
            idle_poll_count: 0,
        }))
    };
    STATES.get_or_init(guard, create_state).borrow_mut()
}

/// Makes the next poll cover every VCI that no other thread is using.
pub fn schedule_sweep() {
    SWEEP.borrow_mut().remaining_polls = 0;
}

/// Makes the next poll wake the progress threads of the peers that block a VCI.
pub(super) fn schedule_stall_report() {
    SWEEP.borrow_mut().is_stalled = true;
    schedule_sweep();
}

/// For the progress thread, returns the work of the VCIs that no thread is using. For others, returns an upper bound.
pub(super) fn get_pending_work(main_engine: &Engine) -> PendingWork {
    if !lock::is_background_thread() {
        return PendingWork::from_bits(PENDING_WORK_HINT.0.load(Relaxed));
    }
    let previous_hint = PENDING_WORK_HINT.0.swap(0, Relaxed);
    let get_work = |vci: Vci| match vci.try_lock_if_unused() {
        Some(guard) => borrow_state(&guard, main_engine).publish_pending_work(),
        None => {
            PENDING_WORK_HINT.0.fetch_max(previous_hint, Relaxed);
            progress::postpone_parking();
            PendingWork::None
        }
    };
    main_engine.transport.get_open_vcis().iter().map(get_work).fold(PendingWork::None, Ord::max)
}

/// Polls the VCIs that this process or a sender has opened. Returns whether any progressed.
#[inline(never)]
pub(super) fn poll_vcis(main_engine: &Engine) -> bool {
    let (open_vcis, sweep) = (main_engine.transport.get_open_vcis(), &mut *SWEEP.borrow_mut());
    let awaited_vcis = if lock::is_shared() { progress::vci::take_awaited() } else { open_vcis };
    let is_sweep = sweep.remaining_polls == 0 || lock::is_background_thread();
    sweep.remaining_polls = if is_sweep { POLLS_BETWEEN_SWEEPS } else { sweep.remaining_polls - 1 };
    let (busy_vcis, is_stalled) = (std::mem::take(&mut sweep.busy_vcis), std::mem::take(&mut sweep.is_stalled));
    for vci in open_vcis.iter() {
        let Some(guard) = lock_for_poll(vci, awaited_vcis.contains(vci), is_sweep || busy_vcis.contains(vci)) else {
            continue;
        };
        let mut state = borrow_state(&guard, main_engine);
        if is_sweep {
            state.engine.transport.poll_all();
        }
        if state.engine.poll(None) {
            sweep.busy_vcis.insert(vci);
            continue;
        }
        state.forget_completed_requests();
        if is_stalled {
            state.engine.wake_stalled_peers();
        }
    }
    !sweep.busy_vcis.is_empty()
}

#[inline(always)]
fn lock_for_poll(vci: Vci, is_awaited: bool, is_due: bool) -> Option<VciGuard> {
    if is_awaited { Some(vci.lock()) } else { is_due.then(|| vci.try_lock_if_unused())? }
}
