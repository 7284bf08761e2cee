//! The state of a window's access and exposure epochs (§12.5).

use super::target::Target;
use crate::runtime::Result;
use std::cell::{Cell, RefCell};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum AccessEpoch {
    #[default]
    None,
    /// After a fence, which opens an epoch only if no other synchronization call follows.
    Fence,
    Start,
    Lock,
    LockAll,
}

#[derive(Default)]
pub struct Epochs {
    /// Incremented for each access epoch. It starts at 1, because `Target::access_epoch` uses 0 for no epoch.
    pub number: Cell<u64>,
    pub access: Cell<AccessEpoch>,
    pub lock_count: Cell<usize>,
    /// The ranks given to `MPI_Win_start`, or locked by `MPI_Win_lock_all`.
    pub members: RefCell<Vec<u32>>,
    pub is_exposed: Cell<bool>,
    /// The sum of the group sizes of all `MPI_Win_post` calls.
    pub expected_completions: Cell<u64>,
}

impl Epochs {
    pub fn new() -> Self {
        Self { number: Cell::new(1), ..Self::default() }
    }

    #[inline(always)]
    pub fn is_passive(&self) -> bool {
        matches!(self.access.get(), AccessEpoch::Lock | AccessEpoch::LockAll)
    }

    #[inline(always)]
    pub fn is_accessible(&self, target: &Target) -> bool {
        target.access_epoch.get() == self.number.get()
    }

    /// Checks that the current epoch permits access to `target`, and caches the result.
    #[inline]
    pub fn check_access(&self, target: &Target) -> Result {
        let rank = target.rank;
        match self.access.get() {
            _ if self.is_accessible(target) => Ok(()),
            AccessEpoch::Fence | AccessEpoch::LockAll => {
                target.access_epoch.set(self.number.get());
                Ok(())
            }
            AccessEpoch::Start => {
                Err(error!(MPI_ERR_RMA_SYNC, "rank {rank} is not in the group given to MPI_Win_start"))
            }
            AccessEpoch::Lock => Err(error!(MPI_ERR_RMA_SYNC, "rank {rank} is not locked")),
            AccessEpoch::None => {
                Err(error!(MPI_ERR_RMA_SYNC, "no epoch is open on the window; fence, start or lock it first"))
            }
        }
    }

    #[inline(always)]
    pub fn decrement_lock_count(&self) {
        self.lock_count.update(|count| count - 1);
        if self.lock_count.get() == 0 {
            self.access.set(AccessEpoch::None);
        }
    }

    #[inline(always)]
    pub fn ensure_no_access(&self) -> Result {
        let closing_call = match self.access.get() {
            AccessEpoch::None | AccessEpoch::Fence => return Ok(()),
            AccessEpoch::Start => "MPI_Win_complete",
            AccessEpoch::Lock => "MPI_Win_unlock",
            AccessEpoch::LockAll => "MPI_Win_unlock_all",
        };
        Err(error!(MPI_ERR_RMA_SYNC, "an access epoch is open on the window; end it with {closing_call} first"))
    }

    pub fn ensure_no_exposure(&self) -> Result {
        ensure!(
            !self.is_exposed.get(),
            MPI_ERR_RMA_SYNC,
            "an exposure epoch is open on the window; end it with MPI_Win_wait first"
        );
        Ok(())
    }

    pub fn ensure_all_closed(&self) -> Result {
        self.ensure_no_access().and_then(|()| self.ensure_no_exposure())
    }
}
