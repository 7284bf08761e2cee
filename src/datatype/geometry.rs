//! Dataloop analysis for MPI-IO: the order of the blocks, and a flattened description of a range.

use super::Datatype;
use super::copy::Copier;
use super::dataloop::{Dataloop, LoopKind};
use super::traversal::Visitor;
use bytemuck::{Pod, Zeroable};

/// The position of each block relative to its predecessor, from most to least constrained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlockOrder {
    Ascending,
    /// Offsets never decrease, but blocks may overlap.
    Overlapping,
    Unordered,
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub order: BlockOrder,
    /// An upper bound: adjacent blocks may be counted separately.
    pub block_count: usize,
    first_offset: i128,
    last_offset: i128,
    /// The end offset of the last block.
    end: i128,
}

impl Geometry {
    fn from_block(offset: isize, len: usize) -> Self {
        let first = offset as i128;
        Self {
            order: BlockOrder::Ascending,
            block_count: 1,
            first_offset: first,
            last_offset: first,
            end: first + len as i128,
        }
    }

    fn shifted(self, offset: i128) -> Self {
        Self {
            first_offset: self.first_offset + offset,
            last_offset: self.last_offset + offset,
            end: self.end + offset,
            ..self
        }
    }

    fn concatenate(self, next: Self) -> Self {
        let boundary_order = match next.first_offset {
            start if start >= self.end => BlockOrder::Ascending,
            start if start >= self.last_offset => BlockOrder::Overlapping,
            _ => BlockOrder::Unordered,
        };
        Self {
            order: self.order.max(boundary_order).max(next.order),
            block_count: self.block_count + next.block_count,
            first_offset: self.first_offset,
            ..next
        }
    }

    /// Returns the geometry of `count` copies at intervals of `stride` bytes. `count` must be at least 1.
    pub fn repeated(self, count: usize, stride: isize) -> Self {
        let order = if count > 1 { self.concatenate(self.shifted(stride as i128)).order } else { self.order };
        Self {
            order,
            block_count: self.block_count * count,
            first_offset: self.first_offset,
            ..self.shifted((count - 1) as i128 * stride as i128)
        }
    }

    fn from_dataloop(dataloop: &Dataloop) -> Self {
        let geometry = match &dataloop.kind {
            LoopKind::Contiguous => Some(Self::from_block(0, dataloop.size)),
            LoopKind::Strided { block, stride } => {
                Some(Self::from_block(0, *block).repeated(dataloop.size / block, *stride))
            }
            LoopKind::Repeat { child, stride } => {
                Some(Self::from_dataloop(child).repeated(dataloop.size / child.size, *stride))
            }
            LoopKind::BlockIndexed { block, offsets } => {
                offsets.iter().map(|&offset| Self::from_block(offset, *block)).reduce(Self::concatenate)
            }
            LoopKind::Indexed(blocks) => blocks
                .iter()
                .scan(0, |start, block| {
                    Some(Self::from_block(block.item, block.end - std::mem::replace(start, block.end)))
                })
                .reduce(Self::concatenate),
            LoopKind::Struct(parts) => {
                parts.iter().map(|part| Self::from_dataloop(&part.item)).reduce(Self::concatenate)
            }
        };
        geometry.expect("no list is empty").shifted(dataloop.offset as i128)
    }
}

impl Datatype {
    /// Returns the geometry of one element, in time proportional to the size of the dataloop.
    pub fn get_geometry(&self) -> Geometry {
        Geometry::from_dataloop(&self.layout.dataloop)
    }
}

/// `count` blocks of `block_len` bytes at intervals of `stride` bytes, starting at `offset`. Never empty.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct StridedBlocks {
    pub offset: usize,
    pub stride: isize,
    pub block_len: usize,
    pub count: usize,
}

impl StridedBlocks {
    pub fn size(&self) -> usize {
        self.block_len * self.count
    }

    /// Copies the blocks, with offsets relative to `base`, to `packed` if `PACK`, and from `packed` otherwise.
    ///
    /// # Safety
    /// The blocks and `size()` bytes at `packed` are valid and do not overlap.
    pub unsafe fn copy<const PACK: bool>(&self, base: *mut u8, packed: *mut u8) {
        // SAFETY: guaranteed by the caller.
        let mut copier = unsafe { Copier::<PACK>::new(packed) };
        match (base.wrapping_add(self.offset), self.count) {
            (address, 1) => copier.visit_block(address, self.block_len),
            (address, count) => copier.visit_strided(address, self.stride, self.block_len, count),
        }
    }
}

/// Collects the visited blocks, with their addresses as offsets.
impl Visitor for Vec<StridedBlocks> {
    fn visit_block(&mut self, address: *mut u8, len: usize) {
        self.visit_strided(address, 0, len, 1);
    }

    fn visit_strided(&mut self, address: *mut u8, stride: isize, block: usize, count: usize) {
        self.push(StridedBlocks { offset: address.addr(), stride, block_len: block, count });
    }
}
