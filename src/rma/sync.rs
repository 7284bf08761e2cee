//! Synchronization calls (§12.5): fence, post-start-complete-wait, locks and flushes.
//!
//! A call that opens an access epoch returns only when it has the posts or the locks, as in other MPI libraries.
//! Applications rely on that to order their own loads, stores and messages.

use super::control::{Control, LockKind};
use super::epoch::AccessEpoch;
use super::operation::SyncOp;
use super::target::{LockState, Route, Target};
use super::window::Window;
use crate::abi::*;
use crate::coll;
use crate::object::Group;
use crate::progress::{self, RequestFuture, RequestOwner, Status};
use crate::runtime::{Result, lock};
use std::ffi::c_int;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::sync::atomic::fence;

/// Checks that `assertion` has only `allowed` flags, and returns whether it has `MPI_MODE_NOCHECK`.
#[inline(always)]
fn check_assertion(assertion: c_int, allowed: c_int) -> Result<bool> {
    let invalid = assertion & !allowed;
    ensure!(invalid == 0, MPI_ERR_ASSERT, "assert is {assertion:#x}, but this call does not accept {invalid:#x}");
    Ok(assertion & MPI_MODE_NOCHECK != 0)
}

impl Window {
    #[inline(always)]
    fn enter_epoch(&self, access: AccessEpoch) {
        self.epochs.access.set(access);
        self.epochs.number.update(|number| number + 1);
        self.origin.is_fence_epoch.set(access == AccessEpoch::Fence);
    }

    /// Drives progress and yields an oversubscribed CPU, for applications that poll a window in a loop.
    #[inline(always)]
    fn poll_periodically(&self) {
        #[cold]
        fn poll_progress(window: &Window) {
            window.poll_countdown.set(window.poll_interval);
            progress::test_condition(|| None::<()>);
        }
        match self.poll_countdown.get() {
            0 => poll_progress(self),
            countdown => self.poll_countdown.set(countdown - 1),
        }
    }

    /// Spins for a bounded time, serving only the mailboxes. Returns whether `condition` became true. `counter` is the
    /// shared word that `condition` reads, if this rank writes the same cache line next.
    #[inline(always)]
    fn spin_until(&self, counter: Option<&AtomicU64>, condition: impl Fn() -> bool) -> bool {
        // The mailbox server is itself a ready task, so `can_spin_without_progress` would be false.
        let may_spin =
            if self.needs_target_progress { !lock::is_shared() } else { progress::can_spin_without_progress() };
        let spins = if may_spin && !progress::is_oversubscribed() { self.max_spins } else { 0 };
        if let Some(counter) = counter.filter(|_| spins > 0 && self.memory.targets.len() == 2)
            && !self.needs_target_progress
        {
            return self.handoff.spin_until(counter, spins, condition);
        }
        let poll = || {
            if self.needs_target_progress {
                self.origin.mailboxes.server.serve_pending();
            }
            condition()
        };
        poll() || (0..spins).inspect(|_| std::hint::spin_loop()).any(|_| poll())
    }

    #[inline(always)]
    fn wait_for_control(&self, control: Control, counter: Option<&AtomicU64>, condition: impl Fn() -> bool) {
        if !self.spin_until(counter, &condition) {
            progress::block_on(self.memory.poll_control(control, condition));
        }
    }

    pub fn fence(&self, assertion: c_int) -> Result {
        check_assertion(
            assertion,
            MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOCHECK | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED,
        )?;
        self.epochs.ensure_all_closed()?;
        let result = self.origin.flush_all(false);
        self.run_barrier()?;
        let next = if assertion & MPI_MODE_NOSUCCEED == 0 { AccessEpoch::Fence } else { AccessEpoch::None };
        if self.epochs.access.get() != next {
            self.enter_epoch(next);
        }
        result
    }

    #[inline(always)]
    fn run_barrier(&self) -> Result {
        if let Some(expected) = &self.expected_arrivals {
            let control = self.memory.get_control(&self.memory.targets[0]);
            expected.update(|count| count + self.memory.targets.len() as u64);
            let (arrival_count, expected) = (&control.header().arrival_count.0, expected.get());
            let is_last = arrival_count.fetch_add(1, SeqCst) + 1 == expected;
            if is_last {
                self.memory.wake_waiters(control);
            }
            // Acquire: pairs with each rank's `fetch_add`.
            let have_all_arrived = || arrival_count.load(Acquire) >= expected;
            let is_done = is_last || self.spin_until(Some(arrival_count), have_all_arrived);
            // Waiting inside a collective lets a deadlock report name the missing ranks.
            return self.team.run(async |_| self.memory.poll_control(control, || is_done || have_all_arrived()).await);
        }
        if !self.needs_target_progress {
            return self.team.run(coll::barrier);
        }
        // A blocking barrier spins without progress at first, which would delay the operations of peers.
        let barrier = self.team.start(RequestOwner::None, async |call| {
            coll::barrier(call).await;
            Ok(Status::EMPTY)
        });
        RequestFuture(barrier).wait().map(drop)
    }

    /// The targets that are members of `group`.
    #[inline(always)]
    fn resolve_group<'a>(&'a self, group: &'a Group) -> Result<impl Iterator<Item = &'a Target>> {
        if let Some(rank) = group.peers().iter().position(|&peer| !self.group().contains(peer)) {
            return Err(error!(MPI_ERR_GROUP, "rank {rank} of the group is not a rank of the window"));
        }
        Ok(group.peers().iter().filter_map(|&peer| self.memory.targets.get(self.group().rank_of(peer)?)))
    }

    pub fn begin_exposure(&self, group: &Group, assertion: c_int) -> Result {
        let is_nocheck = check_assertion(assertion, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT)?;
        self.epochs.ensure_no_exposure()?;
        let origins = self.resolve_group(group)?;
        self.epochs.is_exposed.set(true);
        self.epochs.expected_completions.update(|count| count + group.size() as u64);
        for origin in origins.filter(|_| !is_nocheck) {
            match origin.is_intranode {
                true => self.memory.apply_sync_op(self.memory.get_local_control(), origin.rank as usize, SyncOp::Post),
                false => self.origin.send_sync_op(origin, SyncOp::Post),
            }
        }
        Ok(())
    }

    pub fn start_access(&self, group: &Group, assertion: c_int) -> Result {
        let is_nocheck = check_assertion(assertion, MPI_MODE_NOCHECK)?;
        self.epochs.ensure_no_access()?;
        let targets = self.resolve_group(group)?;
        self.enter_epoch(AccessEpoch::Start);
        for target in targets {
            if !is_nocheck {
                let (control, bit) = match target.is_intranode {
                    true => (self.memory.get_control(target), self.memory.rank),
                    false => (self.memory.get_local_control(), target.rank as usize),
                };
                self.wait_for_control(control, None, || control.get_post_bit(bit) != target.post_bit.get());
                target.post_bit.update(|bit| !bit);
            }
            target.access_epoch.set(self.epochs.number.get());
            self.epochs.members.borrow_mut().push(target.rank);
        }
        Ok(())
    }

    /// Calls `end_access` for each member of the epoch, even after an error, so that no peer blocks.
    fn end_access_epoch(&self, end_access: impl Fn(&Target) -> Result) -> Result {
        let (mut members, mut result) = (self.epochs.members.take(), Ok(()));
        for rank in members.drain(..) {
            result = result.and(end_access(&self.memory.targets[rank as usize]));
        }
        self.epochs.members.replace(members);
        self.enter_epoch(AccessEpoch::None);
        result
    }

    pub fn complete_access(&self) -> Result {
        let is_started = self.epochs.access.get() == AccessEpoch::Start;
        ensure!(is_started, MPI_ERR_RMA_SYNC, "MPI_Win_start has not been called on the window");
        let result = self.end_access_epoch(|target| self.origin.complete_access(target));
        progress::wait_until(|| (self.origin.pending_sends.get() == 0).then_some(()));
        result
    }

    /// Ends the exposure epoch if every origin has completed, and returns whether it did. If `is_blocking`, waits for
    /// that.
    pub fn end_exposure(&self, is_blocking: bool) -> Result<bool> {
        ensure!(self.epochs.is_exposed.get(), MPI_ERR_RMA_SYNC, "MPI_Win_post has not been called on the window");
        let is_done = || self.memory.count_completions() >= self.epochs.expected_completions.get();
        if is_blocking {
            let control = self.memory.get_local_control();
            self.wait_for_control(control, Some(control.completion_count()), is_done);
        } else if progress::test_with_target(|| progress::WaitTarget::Unspecified, || is_done().then_some(())).is_none()
        {
            return Ok(false);
        }
        self.epochs.is_exposed.set(false);
        Ok(true)
    }

    /// Acquires the lock of an intranode target. For an internode target it queues a request, which a flush completes.
    fn request_lock(&self, target: &Target, kind: LockKind) {
        target.lock_state.set(LockState::Locked(kind));
        if !target.is_intranode {
            return self.origin.send_sync_op(target, SyncOp::Lock(kind));
        }
        let control = self.memory.get_control(target);
        if !control.try_lock_uncontended(kind) {
            progress::block_on(self.memory.acquire_lock(control, kind));
        }
    }

    /// Queues the unlock of an internode target after its operations.
    fn request_internode_unlock(&self, target: &Target) {
        if let (LockState::Locked(kind), false) = (target.lock_state.get(), target.is_intranode) {
            target.lock_state.set(LockState::Unlocked);
            self.origin.send_sync_op(target, SyncOp::Unlock(kind));
        }
    }

    #[inline(always)]
    fn release_lock(&self, target: &Target) -> Result {
        target.access_epoch.set(0);
        self.request_internode_unlock(target);
        let state = target.lock_state.replace(LockState::Unlocked);
        let result = self.origin.flush_target(target, false);
        match state {
            LockState::Locked(kind) => {
                self.memory.apply_sync_op(self.memory.get_control(target), self.memory.rank, SyncOp::Unlock(kind));
            }
            _ => fence(SeqCst),
        }
        result
    }

    /// Locks an intranode target whose lock is free.
    #[inline(always)]
    pub fn try_lock_fast(&self, kind: LockKind, rank: c_int) -> Option<()> {
        let (epochs, target) = (&self.epochs, self.memory.targets.get(rank as usize)?);
        let is_first = epochs.access.get() == AccessEpoch::None;
        let is_valid =
            (is_first || epochs.access.get() == AccessEpoch::Lock) && target.lock_state.get() == LockState::Unlocked;
        (is_valid && self.memory.get_mapped_control(target)?.try_lock_free(kind)).then_some(())?;
        if is_first {
            self.enter_epoch(AccessEpoch::Lock);
        }
        epochs.lock_count.update(|count| count + 1);
        target.lock_state.set(LockState::Locked(kind));
        target.access_epoch.set(epochs.number.get());
        Some(())
    }

    /// Unlocks a mapped target, unless a poll is due.
    #[inline(always)]
    pub fn try_unlock_fast(&self, rank: c_int) -> Option<()> {
        let (epochs, target) = (&self.epochs, self.memory.targets.get(rank as usize)?);
        let LockState::Locked(kind) = target.lock_state.get() else { return None };
        let control = self.memory.get_mapped_control(target)?;
        let is_valid = epochs.access.get() == AccessEpoch::Lock && epochs.is_accessible(target);
        (is_valid && target.route.get() == Route::Mapped).then_some(())?;
        self.poll_countdown.set(self.poll_countdown.get().checked_sub(1)?);
        target.lock_state.set(LockState::Unlocked);
        target.access_epoch.set(0);
        epochs.decrement_lock_count();
        self.memory.apply_sync_op(control, self.memory.rank, SyncOp::Unlock(kind));
        Some(())
    }

    #[inline]
    pub fn lock(&self, kind: LockKind, rank: c_int, assertion: c_int) -> Result {
        let (epochs, is_nocheck) = (&self.epochs, check_assertion(assertion, MPI_MODE_NOCHECK)?);
        if rank == MPI_PROC_NULL {
            return Ok(());
        }
        let target = self.get_target(rank, "rank")?;
        if epochs.access.get() != AccessEpoch::Lock {
            epochs.ensure_no_access()?;
            self.enter_epoch(AccessEpoch::Lock);
        }
        let is_unlocked = target.lock_state.get() == LockState::Unlocked;
        ensure!(is_unlocked, MPI_ERR_RMA_SYNC, "this process has already locked rank {rank}");
        epochs.lock_count.update(|count| count + 1);
        target.lock_state.set(LockState::NoCheck);
        let mut result = Ok(());
        if !is_nocheck {
            self.request_lock(target, kind);
            if !target.is_intranode {
                result = self.origin.flush_target(target, false);
            }
        }
        target.access_epoch.set(epochs.number.get());
        result
    }

    #[inline]
    pub fn unlock(&self, rank: c_int) -> Result {
        if rank == MPI_PROC_NULL {
            return Ok(());
        }
        let (epochs, target) = (&self.epochs, self.get_target(rank, "rank")?);
        let is_locked = epochs.access.get() == AccessEpoch::Lock && epochs.is_accessible(target);
        ensure!(is_locked, MPI_ERR_RMA_SYNC, "rank {rank} has not been locked with MPI_Win_lock");
        let result = self.release_lock(target);
        epochs.decrement_lock_count();
        self.poll_periodically();
        result
    }

    pub fn lock_all(&self, assertion: c_int) -> Result {
        let is_nocheck = check_assertion(assertion, MPI_MODE_NOCHECK)?;
        self.epochs.ensure_no_access()?;
        self.enter_epoch(AccessEpoch::LockAll);
        if is_nocheck {
            return Ok(());
        }
        for target in &self.memory.targets {
            self.epochs.members.borrow_mut().push(target.rank);
            self.request_lock(target, LockKind::Shared);
        }
        self.origin.flush_all(false)
    }

    pub fn unlock_all(&self) -> Result {
        let is_locked = self.epochs.access.get() == AccessEpoch::LockAll;
        ensure!(is_locked, MPI_ERR_RMA_SYNC, "MPI_Win_lock_all has not been called on the window");
        for &rank in self.epochs.members.borrow().iter() {
            self.request_internode_unlock(&self.memory.targets[rank as usize]);
        }
        let result = self.origin.flush_all(false).and(self.end_access_epoch(|target| self.release_lock(target)));
        self.sync_memory();
        result
    }

    /// Flushes a mapped target, unless a poll is due.
    #[inline(always)]
    pub fn try_flush_fast(&self, rank: c_int) -> Option<()> {
        let (epochs, target) = (&self.epochs, self.memory.targets.get(rank as usize)?);
        (epochs.is_passive() && epochs.is_accessible(target) && target.route.get() == Route::Mapped).then_some(())?;
        self.poll_countdown.set(self.poll_countdown.get().checked_sub(1)?);
        fence(SeqCst);
        Some(())
    }

    /// Completes the operations to `rank`, or to all ranks for `None`. With `is_local`, only at the origin.
    #[inline(always)]
    pub fn flush(&self, rank: Option<c_int>, is_local: bool) -> Result {
        if rank == Some(MPI_PROC_NULL) {
            return Ok(());
        }
        let target = rank.map(|rank| self.get_target(rank, "rank")).transpose()?;
        ensure!(self.epochs.is_passive(), MPI_ERR_RMA_SYNC, "a flush needs MPI_Win_lock or MPI_Win_lock_all first");
        match target {
            Some(target) => {
                self.epochs.check_access(target).and_then(|()| self.origin.flush_target(target, is_local))?
            }
            None => self.origin.flush_all(is_local)?,
        }
        self.sync_memory();
        Ok(())
    }

    /// Orders this process's loads and stores.
    #[inline]
    pub fn sync_memory(&self) {
        self.poll_periodically();
        fence(SeqCst);
    }
}
