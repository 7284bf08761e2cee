//! Dataloops: compiled type maps, whose size depends on the constructor arguments and not on the element count.

use std::rc::Rc;

/// The layout of `size` bytes, relative to `offset`. Offset arithmetic wraps, because offsets may be addresses.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataloop {
    pub(super) size: usize,
    pub(super) offset: isize,
    pub(super) kind: LoopKind,
}

/// Only `Contiguous` may have size 0, and no entry of a list has size 0.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum LoopKind {
    Contiguous,
    /// `size / block` blocks at intervals of `stride` bytes.
    Strided {
        block: usize,
        stride: isize,
    },
    /// `size / child.size` copies of `child` at intervals of `stride` bytes.
    Repeat {
        child: Rc<Dataloop>,
        stride: isize,
    },
    /// Blocks of `block` bytes at arbitrary offsets.
    BlockIndexed {
        block: usize,
        offsets: Rc<Vec<isize>>,
    },
    /// Blocks of arbitrary lengths at arbitrary offsets.
    Indexed(Rc<[Entry<isize>]>),
    Struct(Rc<Vec<Entry<Dataloop>>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry<T> {
    pub item: T,
    /// The cumulative packed size, including this entry.
    pub end: usize,
}

impl Dataloop {
    pub(super) const fn contiguous(offset: isize, size: usize) -> Self {
        Self { size, offset, kind: LoopKind::Contiguous }
    }

    pub(super) fn is_contiguous(&self) -> bool {
        matches!(self.kind, LoopKind::Contiguous)
    }

    pub(super) fn shifted(mut self, offset: isize) -> Self {
        self.offset = self.offset.wrapping_add(offset);
        self
    }

    /// Returns `count` copies at intervals of `stride` bytes. The caller has checked the size for overflow.
    #[inline(always)]
    pub(super) fn repeated(self, count: usize, stride: isize) -> Self {
        let (size, offset) = (self.size * count, self.offset);
        if size == 0 {
            return Self::contiguous(0, 0);
        }
        let extends_pattern = |unit: usize, step: isize| step.checked_mul((self.size / unit) as isize) == Some(stride);
        let kind = match self.kind {
            _ if count == 1 => self.kind,
            LoopKind::Contiguous if stride == self.size as isize => LoopKind::Contiguous,
            LoopKind::Contiguous => LoopKind::Strided { block: self.size, stride },
            LoopKind::Strided { block, stride: step } if extends_pattern(block, step) => self.kind,
            LoopKind::Repeat { ref child, stride: step } if extends_pattern(child.size, step) => self.kind,
            _ => LoopKind::Repeat { child: Rc::new(Self { offset: 0, ..self }), stride },
        };
        Self { size, offset, kind }
    }

    /// Returns an unbounded number of copies at intervals of `stride` bytes.
    pub(super) fn tiled(self, stride: isize) -> Self {
        let count = (usize::MAX / self.size.max(1)).max(2);
        self.repeated(count, stride)
    }
}
