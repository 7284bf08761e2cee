//! Builds dataloops from lists of blocks, and selects the most regular kind that represents them.

use super::dataloop::{Dataloop, Entry, LoopKind};
use smallvec::SmallVec;
use std::rc::Rc;

/// A dataloop of at most this many blocks is flattened into its parent, so that adjacent blocks can coalesce.
const MAX_FLATTENED_BLOCKS: usize = 8;

impl Dataloop {
    /// Returns blocks of `block` bytes at `offsets`.
    pub(super) fn block_indexed(block: usize, offsets: Vec<isize>) -> Self {
        let Some(&first) = offsets.first().filter(|_| block > 0) else { return Self::contiguous(0, 0) };
        let stride = offsets.get(1).map_or(0, |second| second.wrapping_sub(first));
        let steps = || offsets.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        if steps().all(|step| step == stride) {
            return Self::contiguous(first, block).repeated(offsets.len(), stride);
        }
        // Coalescing loses the fixed block length, so it is faster only if few blocks remain.
        let gap_count = steps().filter(|&step| step != block as isize).count();
        if gap_count < offsets.len() / 8 {
            let mut merged = DataloopBuilder::with_capacity(gap_count + 1);
            offsets.iter().for_each(|&offset| merged.push_block(offset, block));
            return merged.finish();
        }
        Self {
            size: block * offsets.len(),
            offset: 0,
            kind: LoopKind::BlockIndexed { block, offsets: Rc::new(offsets) },
        }
    }
}

/// Concatenates dataloops and coalesces adjacent blocks.
#[derive(Default)]
pub(super) struct DataloopBuilder {
    parts: Vec<Entry<Dataloop>>,
    /// The blocks pushed since the last entry of `parts`.
    blocks: SmallVec<Entry<isize>, 4>,
    /// The end offset of the last block.
    next_offset: isize,
}

impl DataloopBuilder {
    pub fn with_capacity(blocks: usize) -> Self {
        Self { blocks: SmallVec::with_capacity(blocks), ..Self::default() }
    }

    #[inline]
    pub fn push_block(&mut self, offset: isize, len: usize) {
        match self.blocks.last_mut() {
            _ if len == 0 => return,
            Some(last) if self.next_offset == offset => last.end += len,
            last => {
                let end = last.map_or(0, |last| last.end) + len;
                self.blocks.push(Entry { item: offset, end });
            }
        }
        self.next_offset = offset.wrapping_add_unsigned(len);
    }

    pub fn push(&mut self, dataloop: Dataloop) {
        let is_small = match &dataloop.kind {
            LoopKind::Contiguous => return self.push_block(dataloop.offset, dataloop.size),
            LoopKind::Strided { block, .. } | LoopKind::BlockIndexed { block, .. } => {
                dataloop.size / block <= MAX_FLATTENED_BLOCKS
            }
            LoopKind::Indexed(blocks) => blocks.len() <= MAX_FLATTENED_BLOCKS,
            LoopKind::Repeat { .. } | LoopKind::Struct(_) => false,
        };
        if is_small {
            dataloop.for_each_block(std::ptr::null_mut(), 0, dataloop.size, |address, len| {
                self.push_block(address as isize, len)
            });
        } else {
            self.flush_blocks();
            self.push_part(dataloop);
        }
    }

    pub fn finish(&mut self) -> Dataloop {
        if self.parts.is_empty() {
            return self.take_blocks();
        }
        self.flush_blocks();
        match self.parts.as_slice() {
            [single] => single.item.clone(),
            parts => Dataloop {
                size: parts[parts.len() - 1].end,
                offset: 0,
                kind: LoopKind::Struct(Rc::new(std::mem::take(&mut self.parts))),
            },
        }
    }

    fn push_part(&mut self, dataloop: Dataloop) {
        let end = self.parts.last().map_or(0, |last| last.end) + dataloop.size;
        self.parts.push(Entry { item: dataloop, end });
    }

    fn flush_blocks(&mut self) {
        if !self.blocks.is_empty() {
            let dataloop = self.take_blocks();
            self.push_part(dataloop);
        }
    }

    fn take_blocks(&mut self) -> Dataloop {
        let blocks = self.blocks.as_slice();
        let dataloop = match blocks {
            [] => Dataloop::contiguous(0, 0),
            [single] => Dataloop::contiguous(single.item, single.end),
            [first, ..] if blocks.windows(2).all(|pair| pair[1].end - pair[0].end == first.end) => {
                Dataloop::block_indexed(first.end, blocks.iter().map(|block| block.item).collect())
            }
            [.., last] => Dataloop { size: last.end, offset: 0, kind: LoopKind::Indexed(blocks.into()) },
        };
        self.blocks.clear();
        dataloop
    }
}
