//! Starts operations (§12.3): checks the epoch and the target range, and passes the operation to the target's route.

use super::operation::{Action, ContiguousOp, Operation};
use super::path::mapped;
use super::target::{Route, Target};
use super::window::Window;
use crate::abi::*;
use crate::datatype::{Datatype, RecvBuffer, SendBuffer};
use crate::progress::request::COMPLETED_REQUEST;
use crate::runtime::Result;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

/// The target arguments of a call.
pub struct Destination {
    pub rank: c_int,
    pub displacement: MPI_Aint,
    pub layout: Layout,
}

/// The layout of the target data, relative to its displacement.
pub enum Layout {
    Bytes(usize),
    Elements(usize, Rc<Datatype>),
}

impl Layout {
    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(len) => *len,
            Self::Elements(count, datatype) => count * datatype.size(),
        }
    }

    /// The first `len` packed bytes of the data at `address`.
    ///
    /// # Safety
    /// Only the process whose window contains the data dereferences the buffer.
    unsafe fn to_buffer(&self, address: usize, len: usize) -> RecvBuffer {
        // SAFETY: the caller's contract.
        unsafe {
            match self {
                Self::Bytes(_) => RecvBuffer::from_raw(address as *const u8, len),
                Self::Elements(count, datatype) => {
                    RecvBuffer::new(address as *const c_void, *count, datatype).slice(0, len)
                }
            }
        }
    }

    /// The start and length of the range that contains the data, for a displacement of `offset` bytes.
    fn get_span(&self, offset: isize) -> Option<(usize, usize)> {
        let span = match self {
            Self::Bytes(len) => 0..*len as isize,
            Self::Elements(count, datatype) => datatype.get_span(*count),
        };
        Some((usize::try_from(offset.checked_add(span.start)?).ok()?, span.end.abs_diff(span.start)))
    }
}

impl Window {
    /// The fast path: starts a valid contiguous operation within the target's cached region, without blocking. Returns
    /// `None`, with no effect, if the call needs [`Self::start_operation`]. Without `may_queue` the operation must
    /// complete.
    ///
    /// # Safety
    /// `origin` and `result` are each null or valid for `len` bytes until the operation completes.
    #[inline(always)]
    pub unsafe fn try_start_fast(
        &self, (rank, displacement): (c_int, MPI_Aint), action: Action, origin: *const u8, result: *mut u8, len: usize,
        may_queue: bool,
    ) -> Option<()> {
        let target = self.memory.targets.get(rank as usize).filter(|target| self.epochs.is_accessible(target))?;
        let region = target.region.get();
        let offset = region.find_offset((displacement as usize).checked_mul(target.info.disp_unit)?, len)?;
        self.memory.is_region_current(target, &region).then_some(())?;
        let operation = ContiguousOp { action, origin, result, target: region.mapped.wrapping_add(offset), len };
        let remote = (target.info.base + region.start + offset) as *mut u8;
        // SAFETY: the caller's contract, and the range lies in the window.
        unsafe {
            if !region.mapped.is_null() {
                mapped::execute_contiguous(&self.memory, target, operation);
                return Some(());
            }
            if may_queue { self.origin.try_enqueue(target, ContiguousOp { target: remote, ..operation }) } else { None }
        }
    }

    /// The general path. `origin` and `result` are empty or have equal lengths, at most that of the target data.
    /// If `owner` is `Some`, returns a request that completes when both buffers are reusable.
    #[inline]
    pub fn start_operation(
        &self, destination: &Destination, action: Action, origin: SendBuffer, result: RecvBuffer,
        owner: Option<MPI_Win>,
    ) -> Result<MPI_Request> {
        if destination.rank == MPI_PROC_NULL {
            return Ok(COMPLETED_REQUEST);
        }
        let target = self.get_target(destination.rank, "target_rank")?;
        self.epochs.check_access(target)?;
        let len = origin.len().max(result.len());
        if len == 0 {
            return Ok(COMPLETED_REQUEST);
        }
        let address = self.resolve_address(target, destination)?;
        // SAFETY: `resolve_address` has checked the range, or the target checks it before use.
        let operation =
            Operation { action, origin, result, target: unsafe { destination.layout.to_buffer(address, len) } };
        if target.route.get() != Route::Mapped {
            return self.origin.enqueue(target, operation, owner);
        }
        mapped::execute_operation(&self.memory, target, &operation);
        Ok(COMPLETED_REQUEST)
    }

    /// Checks the target range, and converts the displacement to an address: in this process for [`Route::Mapped`], and
    /// in the target process otherwise.
    #[inline]
    fn resolve_address(&self, target: &Target, destination: &Destination) -> Result<usize> {
        let (Destination { rank, displacement, layout }, is_dynamic) = (destination, self.memory.is_dynamic());
        ensure!(
            is_dynamic || *displacement >= 0,
            MPI_ERR_DISP,
            "target_disp is {displacement}, but must not be negative"
        );
        let create_error = || match is_dynamic {
            true => error!(MPI_ERR_RMA_RANGE, "rank {rank} has not attached all the data at {displacement:#x}"),
            false => error!(
                MPI_ERR_RMA_RANGE,
                "the {} bytes at target_disp {displacement}, in units of {}, do not fit rank {rank}'s window of {} bytes",
                layout.size(),
                target.info.disp_unit,
                target.info.size
            ),
        };
        let offset = displacement.checked_mul(target.info.disp_unit as isize).ok_or_else(create_error)?;
        let (start, len) = layout.get_span(offset).ok_or_else(create_error)?;
        if !is_dynamic {
            let region = target.get_static_region()?;
            let base = if region.mapped.is_null() { target.info.base } else { region.mapped as usize };
            return region.find_offset(start, len).map(|_| base.wrapping_add_signed(offset)).ok_or_else(create_error);
        }
        // An internode target checks the range itself. Otherwise the data may span several regions, with gaps.
        let mut is_attached = Ok(true);
        if target.is_intranode && !self.memory.is_attached(target, start, len)? {
            // SAFETY: the buffer is not dereferenced.
            unsafe { layout.to_buffer(offset as usize, layout.size()) }.for_each_block(|address, len| {
                if let Ok(true) = is_attached {
                    is_attached = self.memory.is_attached(target, address as usize, len);
                }
            });
        }
        is_attached?.then_some(offset as usize).ok_or_else(create_error)
    }
}
