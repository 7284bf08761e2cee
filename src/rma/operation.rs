//! The description of a one-sided operation, independent of its route.

use super::control::LockKind;
use crate::abi::*;
use crate::datatype::{NamedType, RecvBuffer, SendBuffer, TypeClass};
use crate::op::{self, Reducer};
use crate::runtime::Result;
use crate::shmem::Direction;

/// A predefined reduction, and an element type for which it is defined.
#[derive(Clone, Copy)]
pub struct Accumulate {
    pub(super) op: MPI_Op,
    pub(super) element: &'static NamedType,
}

impl Accumulate {
    #[inline(always)]
    pub fn new(op: MPI_Op, element: &'static NamedType) -> Option<Self> {
        let is_defined = match_handle!(op, {
            MPI_SUM if matches!(element.class, TypeClass::CInteger | TypeClass::FortranInteger | TypeClass::Real) => {
                true
            },
            MPI_REPLACE | MPI_NO_OP => element.size > 0,
            _ => is_reduction(op, element),
        });
        is_defined.then_some(Self { op, element })
    }

    pub fn try_new(op: MPI_Op, element: &'static NamedType) -> Result<Self> {
        Self::new(op, element).ok_or_else(|| match op::get_name(op) {
            Some(name) => error!(MPI_ERR_OP, "op is {name}, which is not defined for {}", element.name),
            None => error!(MPI_ERR_OP, "op is {op:?}, but one-sided calls accept only predefined operations"),
        })
    }

    pub(super) fn get_reducer(self) -> Reducer {
        Reducer::predefined(self.op, self.element).expect("checked by Accumulate::new")
    }
}

#[inline(never)]
fn is_reduction(op: MPI_Op, element: &NamedType) -> bool {
    Reducer::predefined(op, element).is_some()
}

/// The word-sized discriminant avoids store-forwarding stalls when a new value is copied.
#[derive(Clone, Copy)]
#[repr(usize)]
pub enum Action {
    Put,
    Get,
    Accumulate(Accumulate),
    /// Replaces one element if it equals the one at this address.
    CompareAndSwap(*const u8),
    /// For an internode target, or one that must execute the preceding operations first.
    Sync(SyncOp),
}

#[derive(Clone, Copy, PartialEq)]
pub enum SyncOp {
    Lock(LockKind),
    Unlock(LockKind),
    Post,
    Complete,
}

/// `origin` and `result` are each as long as `target`, or empty where the action has no such buffer.
#[derive(Clone)]
pub struct Operation {
    pub action: Action,
    pub origin: SendBuffer,
    pub result: RecvBuffer,
    /// In this process's address space if the target memory is mapped, and otherwise in the target's.
    pub target: RecvBuffer,
}

/// An operation on contiguous bytes. A pointer is null if the action does not use it.
#[derive(Clone, Copy)]
pub struct ContiguousOp {
    pub action: Action,
    pub origin: *const u8,
    pub result: *mut u8,
    pub target: *mut u8,
    pub len: usize,
}

/// A put or get that is contiguous at both the origin and the target.
pub struct Transfer {
    pub direction: Direction,
    pub local: *mut u8,
    pub remote: usize,
}

impl ContiguousOp {
    /// # Safety
    /// Each pointer is null or valid for `len` bytes until the operation completes.
    #[inline(always)]
    pub unsafe fn to_operation(self) -> Operation {
        let Self { action, origin, result, target, len } = self;
        let get_len = |address: *const u8| if address.is_null() { 0 } else { len };
        // SAFETY: the caller's contract.
        unsafe {
            Operation {
                action,
                origin: SendBuffer::from_raw(origin, get_len(origin)),
                result: RecvBuffer::from_raw(result, get_len(result)),
                target: RecvBuffer::from_raw(target, len),
            }
        }
    }
}

impl Operation {
    pub(super) fn from_sync(sync_op: SyncOp) -> Self {
        let (origin, result, target) = (SendBuffer::EMPTY, RecvBuffer::EMPTY, RecvBuffer::EMPTY);
        Self { action: Action::Sync(sync_op), origin, result, target }
    }

    #[inline(always)]
    pub(super) fn to_contiguous(&self) -> Option<ContiguousOp> {
        let get_address =
            |buffer: &SendBuffer| if buffer.is_empty() { Some(std::ptr::null_mut()) } else { buffer.as_contiguous() };
        let (origin, result) = (get_address(&self.origin)?, get_address(&self.result)?);
        Some(ContiguousOp {
            action: self.action,
            origin,
            result,
            target: self.target.as_contiguous()?,
            len: self.len(),
        })
    }

    pub(super) fn to_transfer(&self) -> Option<Transfer> {
        let (direction, local) = match self.action {
            Action::Put => (Direction::ToPeer, self.origin.as_contiguous()?),
            Action::Get => (Direction::FromPeer, self.result.as_contiguous()?),
            _ => return None,
        };
        Some(Transfer { direction, local, remote: self.target.as_contiguous()? as usize })
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.target.len()
    }

    #[inline]
    pub(super) fn is_atomic(&self) -> bool {
        matches!(self.action, Action::Accumulate(_) | Action::CompareAndSwap(_))
    }

    #[inline]
    pub(super) fn has_origin_data(&self) -> bool {
        !self.origin.is_empty()
    }

    /// Whether the operation depends on the previous target data.
    pub(super) fn reads_target(&self) -> bool {
        let is_replacement = match self.action {
            Action::Accumulate(accumulate) => accumulate.op == MPI_REPLACE,
            _ => matches!(self.action, Action::Put),
        };
        !self.result.is_empty() || !is_replacement
    }

    #[inline]
    pub(super) fn slice(&self, offset: usize, len: usize) -> Self {
        Self {
            action: self.action,
            origin: if self.origin.is_empty() { SendBuffer::EMPTY } else { self.origin.slice(offset, len) },
            result: if self.result.is_empty() { RecvBuffer::EMPTY } else { self.result.slice(offset, len) },
            target: self.target.slice(offset, len),
        }
    }

    /// The whole elements in at most `max_len` bytes from `offset`.
    #[inline]
    pub(super) fn get_chunk(&self, offset: usize, max_len: usize) -> Self {
        let element_size = if let Action::Accumulate(accumulate) = self.action { accumulate.element.size } else { 1 };
        let remaining = self.len() - offset;
        self.slice(offset, if remaining <= max_len { remaining } else { max_len - max_len % element_size })
    }

    #[inline]
    pub(super) fn split_chunks(&self, max_len: usize) -> impl Iterator<Item = Self> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            (offset < self.len()).then(|| self.get_chunk(offset, max_len)).inspect(|chunk| offset += chunk.len())
        })
    }

    /// Executes the operation on `memory` instead of `self.target`, without synchronization.
    pub(super) fn apply_to(&self, memory: &RecvBuffer) {
        match self.action {
            Action::Put => memory.copy_from(&self.origin),
            Action::Get => self.result.copy_from(memory),
            Action::Accumulate(accumulate) => {
                if !self.result.is_empty() {
                    self.result.copy_from(memory);
                }
                match_handle!(accumulate.op, {
                    MPI_NO_OP => {},
                    MPI_REPLACE => memory.copy_from(&self.origin),
                    _ => accumulate.get_reducer().accumulate(&self.origin, memory),
                })
            }
            Action::CompareAndSwap(expected) => {
                let mut old = [0; size_of::<u128>()];
                let old = &mut old[..self.len()];
                // SAFETY: each of the four buffers holds one element.
                unsafe {
                    memory.pack(0, old.as_mut_ptr(), old.len());
                    if old == std::slice::from_raw_parts(expected, old.len()) {
                        memory.copy_from(&self.origin);
                    }
                    self.result.unpack(0, old.as_ptr(), old.len());
                }
            }
            Action::Sync(_) => {}
        }
    }
}
