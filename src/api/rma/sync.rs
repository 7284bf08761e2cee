//! Synchronization (§12.5).

use super::try_fast;
use crate::api::prelude::*;
use crate::object::Group;
use crate::rma::{LockKind, WINDOWS};

#[inline(always)]
fn to_lock_kind(lock_type: c_int) -> Option<LockKind> {
    match lock_type {
        MPI_LOCK_SHARED => Some(LockKind::Shared),
        MPI_LOCK_EXCLUSIVE => Some(LockKind::Exclusive),
        _ => None,
    }
}

fn check_lock_kind(lock_type: c_int) -> Result<LockKind> {
    to_lock_kind(lock_type).ok_or_else(|| {
        error!(MPI_ERR_LOCKTYPE, "lock_type is {lock_type}, but must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE")
    })
}

/// Completes the operations of all ranks, and opens the next epoch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_fence(assert: c_int, win: MPI_Win) -> c_int {
    call!(Win_fence(assert, win) on win => WINDOWS.get(win)?.fence(assert))
}

/// Exposes the window to a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_post(group: MPI_Group, assert: c_int, win: MPI_Win) -> c_int {
    call!(Win_post(group, assert, win) on win => WINDOWS.get(win)?.begin_exposure(&*Group::from_handle(group)?, assert))
}

/// Begins access to the windows of a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_start(group: MPI_Group, assert: c_int, win: MPI_Win) -> c_int {
    call!(Win_start(group, assert, win) on win => WINDOWS.get(win)?.start_access(&*Group::from_handle(group)?, assert))
}

/// Ends the access that `MPI_Win_start` began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_complete(win: MPI_Win) -> c_int {
    call!(Win_complete(win) on win => WINDOWS.get(win)?.complete_access())
}

/// Waits until every rank given to `MPI_Win_post` has completed its access.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_wait(win: MPI_Win) -> c_int {
    call!(Win_wait(win) on win => WINDOWS.get(win)?.end_exposure(true).map(drop))
}

/// The nonblocking form of `MPI_Win_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_test(win: MPI_Win, flag: *mut c_int) -> c_int {
    call!(Win_test(win, flag) on win => put!(flag, WINDOWS.get(win)?.end_exposure(false)?.into()))
}

/// Begins a passive-target access epoch for one rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_lock(lock_type: c_int, rank: c_int, assert: c_int, win: MPI_Win) -> c_int {
    call!(Win_lock(lock_type, rank, assert, win) on win,
        fast_path assert == 0 && try_fast(win, #[inline(always)] |window| window.try_lock_fast(to_lock_kind(lock_type)?, rank)) =>
        WINDOWS.get(win)?.lock(check_lock_kind(lock_type)?, rank, assert))
}

/// Completes the operations to a rank and releases its lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_unlock(rank: c_int, win: MPI_Win) -> c_int {
    call!(Win_unlock(rank, win) on win, fast_path try_fast(win, #[inline(always)] |window| window.try_unlock_fast(rank)) =>
        WINDOWS.get(win)?.unlock(rank))
}

/// Begins shared access to every rank's window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_lock_all(assert: c_int, win: MPI_Win) -> c_int {
    call!(Win_lock_all(assert, win) on win => WINDOWS.get(win)?.lock_all(assert))
}

/// Completes all operations and ends the access that `MPI_Win_lock_all` began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_unlock_all(win: MPI_Win) -> c_int {
    call!(Win_unlock_all(win) on win => WINDOWS.get(win)?.unlock_all())
}

/// Completes the operations to a rank, at the origin and the target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_flush(rank: c_int, win: MPI_Win) -> c_int {
    call!(Win_flush(rank, win) on win, fast_path try_fast(win, #[inline(always)] |window| window.try_flush_fast(rank)) =>
        WINDOWS.get(win)?.flush(Some(rank), false))
}

/// Completes the operations to a rank at the origin, so that their buffers may be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_flush_local(rank: c_int, win: MPI_Win) -> c_int {
    call!(Win_flush_local(rank, win) on win, fast_path try_fast(win, #[inline(always)] |window| window.try_flush_fast(rank)) =>
        WINDOWS.get(win)?.flush(Some(rank), true))
}

/// Completes all operations, at the origin and the targets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_flush_all(win: MPI_Win) -> c_int {
    call!(Win_flush_all(win) on win => WINDOWS.get(win)?.flush(None, false))
}

/// Completes all operations at the origin, so that their buffers may be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_flush_local_all(win: MPI_Win) -> c_int {
    call!(Win_flush_local_all(win) on win => WINDOWS.get(win)?.flush(None, true))
}

/// Orders this process's loads and stores with the operations of other ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_sync(win: MPI_Win) -> c_int {
    call!(Win_sync(win) on win => {
        crate::progress::charge_polling_call();
        WINDOWS.get(win).map(|window| window.sync_memory())
    })
}
