//! Buffers that have one block for each rank.

use crate::datatype::Buffer;

pub type SendBlocks = Blocks<false>;
pub type RecvBlocks = Blocks<true>;

#[derive(Clone)]
pub enum Blocks<const IS_WRITABLE: bool> {
    /// One buffer, divided into consecutive blocks of the given length in bytes.
    Uniform(Buffer<IS_WRITABLE>, usize),
    PerRank(Vec<Buffer<IS_WRITABLE>>),
}

impl<const IS_WRITABLE: bool> Blocks<IS_WRITABLE> {
    /// For arguments that are not significant on this rank.
    pub const EMPTY: Self = Self::Uniform(Buffer::EMPTY, 0);

    /// Divides `buffer` into consecutive blocks of `lengths` bytes.
    pub fn from_lengths(buffer: &Buffer<IS_WRITABLE>, lengths: &[usize]) -> Self {
        if lengths.iter().all(|&len| len == lengths[0]) {
            return Self::Uniform(buffer.clone(), lengths[0]);
        }
        let offsets = lengths.iter().scan(0, |offset, len| Some(std::mem::replace(offset, *offset + len)));
        Self::PerRank(offsets.zip(lengths).map(|(offset, &len)| buffer.slice(offset, len)).collect())
    }

    #[inline(always)]
    pub fn get(&self, rank: usize) -> Buffer<IS_WRITABLE> {
        match self {
            Self::Uniform(buffer, len) => buffer.slice(rank * len, *len),
            Self::PerRank(blocks) => blocks[rank].clone(),
        }
    }

    #[inline]
    pub fn get_max_len(&self) -> usize {
        match self {
            Self::Uniform(_, len) => *len,
            Self::PerRank(blocks) => blocks.iter().map(Buffer::len).max().unwrap_or(0),
        }
    }
}

impl RecvBlocks {
    pub fn to_send_blocks(&self) -> SendBlocks {
        match self {
            Self::Uniform(buffer, len) => Blocks::Uniform(buffer.clone().into(), *len),
            Self::PerRank(blocks) => Blocks::PerRank(blocks.iter().map(|block| block.clone().into()).collect()),
        }
    }
}

/// Contiguous blocks of `len` bytes at intervals of `stride` bytes. With `stride` 0, all ranks have the same block.
#[derive(Clone, Copy)]
pub struct ContiguousBlocks {
    address: *const u8,
    pub(super) len: usize,
    stride: usize,
}

impl ContiguousBlocks {
    pub const EMPTY: Self = Self { address: std::ptr::null(), len: 0, stride: 0 };

    /// # Safety
    /// Every block stays valid while the result is used, and is writable if it is used to receive.
    #[inline(always)]
    pub unsafe fn new(address: *const u8, len: usize, stride: usize) -> Self {
        Self { address, len, stride }
    }

    #[inline(always)]
    pub(super) fn get_address(self, rank: usize) -> *const u8 {
        self.address.wrapping_add(rank * self.stride)
    }
}

/// Maps ranks to blocks. Code that is generic over it has no datatype handling when given [`ContiguousBlocks`].
pub trait BlockMap<const IS_WRITABLE: bool>: Copy {
    fn get_block(self, rank: usize) -> Buffer<IS_WRITABLE>;
    /// The length of every block, if all are known to be equal.
    fn get_uniform_len(self) -> Option<usize>;
}

impl<const IS_WRITABLE: bool> BlockMap<IS_WRITABLE> for ContiguousBlocks {
    #[inline(always)]
    fn get_block(self, rank: usize) -> Buffer<IS_WRITABLE> {
        // SAFETY: the contract of `new`.
        unsafe { Buffer::from_raw(self.get_address(rank), self.len) }
    }

    #[inline(always)]
    fn get_uniform_len(self) -> Option<usize> {
        Some(self.len)
    }
}

/// Maps every rank to the same buffer.
impl<const IS_WRITABLE: bool> BlockMap<IS_WRITABLE> for &Buffer<IS_WRITABLE> {
    #[inline(always)]
    fn get_block(self, _: usize) -> Buffer<IS_WRITABLE> {
        self.clone()
    }

    #[inline(always)]
    fn get_uniform_len(self) -> Option<usize> {
        Some(self.len())
    }
}

impl<const IS_WRITABLE: bool> BlockMap<IS_WRITABLE> for &Blocks<IS_WRITABLE> {
    #[inline(always)]
    fn get_block(self, rank: usize) -> Buffer<IS_WRITABLE> {
        self.get(rank)
    }

    #[inline(always)]
    fn get_uniform_len(self) -> Option<usize> {
        if let Blocks::Uniform(_, len) = self { Some(*len) } else { None }
    }
}
