//! Stateless traversal of any packed range of a dataloop.

use super::dataloop::{Dataloop, Entry, LoopKind};

/// Receives the blocks of a range in packed order. An implementation can override the methods for regular patterns.
pub(super) trait Visitor: Sized {
    fn visit_block(&mut self, address: *mut u8, len: usize);

    fn visit_strided(&mut self, address: *mut u8, stride: isize, block: usize, count: usize) {
        (0..count).for_each(|index| self.visit_block(element_address(address, index, stride), block));
    }

    fn visit_block_indexed(&mut self, base: *mut u8, offsets: &[isize], block: usize) {
        offsets.iter().for_each(|&offset| self.visit_block(base.wrapping_offset(offset), block));
    }

    /// Visits complete blocks. `start` is the packed offset of the first one.
    fn visit_indexed(&mut self, base: *mut u8, blocks: &[Entry<isize>], mut start: usize) {
        for block in blocks {
            self.visit_block(base.wrapping_offset(block.item), block.end - start);
            start = block.end;
        }
    }

    fn visit_repeated(&mut self, address: *mut u8, stride: isize, child: &Dataloop, count: usize) {
        (0..count).for_each(|index| child.traverse(element_address(address, index, stride), 0, child.size, self));
    }
}

#[inline(always)]
pub(super) fn element_address(address: *mut u8, index: usize, stride: isize) -> *mut u8 {
    address.wrapping_offset((index as isize).wrapping_mul(stride))
}

/// A range over equal-sized units, split into a partial head unit, complete units, and a partial tail unit.
struct RangeSplit {
    /// The index of the first complete unit. The head is in the preceding unit.
    first_full: usize,
    head_skip: usize,
    head_len: usize,
    full_count: usize,
    tail_len: usize,
}

impl RangeSplit {
    #[inline(always)]
    fn new(unit: usize, skip: usize, len: usize) -> Self {
        let (index, head_skip) = if skip == 0 { (0, 0) } else { (skip / unit, skip % unit) };
        let head_len = if head_skip == 0 { 0 } else { len.min(unit - head_skip) };
        let remaining = len - head_len;
        Self {
            first_full: index + usize::from(head_len > 0),
            head_skip,
            head_len,
            full_count: remaining / unit,
            tail_len: remaining % unit,
        }
    }

    /// Calls `visit_partial(visitor, index, skip, len)` for the head and the tail, and `visit_full(visitor, first,
    /// count)` for the units between them.
    #[inline(always)]
    fn visit<V>(
        self, visitor: &mut V, visit_partial: impl Fn(&mut V, usize, usize, usize),
        visit_full: impl Fn(&mut V, usize, usize),
    ) {
        if self.head_len > 0 {
            visit_partial(visitor, self.first_full - 1, self.head_skip, self.head_len);
        }
        if self.full_count > 0 {
            visit_full(visitor, self.first_full, self.full_count);
        }
        if self.tail_len > 0 {
            visit_partial(visitor, self.first_full + self.full_count, 0, self.tail_len);
        }
    }
}

/// Returns the index and packed start offset of the entry that contains packed byte `position`.
#[inline]
fn find_entry<T>(entries: &[Entry<T>], position: usize) -> (usize, usize) {
    let index = if position == 0 { 0 } else { entries.partition_point(|entry| entry.end <= position) };
    (index, index.checked_sub(1).map_or(0, |previous| entries[previous].end))
}

impl Dataloop {
    /// Visits `len` packed bytes, starting at packed offset `skip`. `len` must be at least 1.
    pub(super) fn traverse<V: Visitor>(&self, base: *mut u8, skip: usize, len: usize, visitor: &mut V) {
        let base = base.wrapping_offset(self.offset);
        match &self.kind {
            LoopKind::Repeat { child, .. } if skip + len <= child.size => child.traverse(base, skip, len, visitor),
            LoopKind::Repeat { child, stride } => RangeSplit::new(child.size, skip, len).visit(
                visitor,
                |visitor, index, skip, len| child.traverse(element_address(base, index, *stride), skip, len, visitor),
                |visitor, first, count| {
                    visitor.visit_repeated(element_address(base, first, *stride), *stride, child, count)
                },
            ),
            LoopKind::Struct(parts) => {
                let (first, mut start) = find_entry(parts, skip);
                let end = skip + len;
                for part in &parts[first..] {
                    let part_skip = skip.max(start);
                    part.item.traverse(base, part_skip - start, part.end.min(end) - part_skip, visitor);
                    if part.end >= end {
                        break;
                    }
                    start = part.end;
                }
            }
            _ => self.traverse_leaf(base, skip, len, visitor),
        }
    }

    /// Separate from `traverse`, to keep the stack frame of that recursive function small.
    fn traverse_leaf<V: Visitor>(&self, base: *mut u8, skip: usize, len: usize, visitor: &mut V) {
        match &self.kind {
            LoopKind::Contiguous => visitor.visit_block(base.wrapping_add(skip), len),
            &LoopKind::Strided { block, stride } => RangeSplit::new(block, skip, len).visit(
                visitor,
                |visitor, index, skip, len| {
                    visitor.visit_block(element_address(base, index, stride).wrapping_add(skip), len)
                },
                |visitor, first, count| {
                    visitor.visit_strided(element_address(base, first, stride), stride, block, count)
                },
            ),
            LoopKind::BlockIndexed { block, offsets } => RangeSplit::new(*block, skip, len).visit(
                visitor,
                |visitor, index, skip, len| {
                    visitor.visit_block(base.wrapping_offset(offsets[index]).wrapping_add(skip), len)
                },
                |visitor, first, count| visitor.visit_block_indexed(base, &offsets[first..first + count], *block),
            ),
            LoopKind::Indexed(blocks) if len == self.size => visitor.visit_indexed(base, blocks, 0),
            LoopKind::Indexed(blocks) => {
                let end = skip + len;
                let ((first, start), (last, last_start)) = (find_entry(blocks, skip), find_entry(blocks, end - 1));
                let address = base.wrapping_offset(blocks[first].item).wrapping_add(skip - start);
                visitor.visit_block(address, blocks[first].end.min(end) - skip);
                if last > first {
                    visitor.visit_indexed(base, &blocks[first + 1..last], blocks[first].end);
                    visitor.visit_block(base.wrapping_offset(blocks[last].item), end - last_start);
                }
            }
            LoopKind::Repeat { .. } | LoopKind::Struct(_) => {
                unreachable!("not a leaf")
            }
        }
    }

    /// Calls `visit(address, len)` on each maximal contiguous block of a packed range, in order.
    pub(super) fn for_each_block(&self, base: *mut u8, skip: usize, len: usize, visit: impl FnMut(*mut u8, usize)) {
        if len > 0 {
            let mut coalescer = BlockCoalescer { start: base, len: 0, visit };
            self.traverse(base, skip, len, &mut coalescer);
            (coalescer.visit)(coalescer.start, coalescer.len);
        }
    }
}

struct BlockCoalescer<F> {
    start: *mut u8,
    len: usize,
    visit: F,
}

impl<F: FnMut(*mut u8, usize)> Visitor for BlockCoalescer<F> {
    #[inline]
    fn visit_block(&mut self, address: *mut u8, len: usize) {
        if self.start.wrapping_add(self.len) != address {
            if self.len > 0 {
                (self.visit)(self.start, self.len);
            }
            (self.start, self.len) = (address, 0);
        }
        self.len += len;
    }
}
