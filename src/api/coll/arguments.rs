//! Validation of the buffer arguments of collectives. `IS_WRITABLE` is false for send arguments and true for receive
//! arguments.

use crate::api::buffer::{check_buffer, try_contiguous_length};
use crate::api::prelude::*;
use crate::coll::{Blocks, ContiguousBlocks, Kind};
use crate::datatype::{self, Buffer};

/// A C array of `int`, `MPI_Count` or `MPI_Aint`.
#[derive(Clone, Copy)]
pub enum IntArray {
    Int32(*const c_int),
    Int64(*const i64),
}

impl From<*const c_int> for IntArray {
    fn from(array: *const c_int) -> Self {
        Self::Int32(array)
    }
}

impl From<*const i64> for IntArray {
    fn from(array: *const i64) -> Self {
        Self::Int64(array)
    }
}

impl From<*const isize> for IntArray {
    fn from(array: *const isize) -> Self {
        const { assert!(size_of::<isize>() == size_of::<i64>()) };
        Self::Int64(array.cast())
    }
}

impl IntArray {
    /// Returns `None` if the array is null.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> Option<i64> {
        match self {
            Self::Int32(array) => (!array.is_null()).then(|| array.add(index).read().into()),
            Self::Int64(array) => (!array.is_null()).then(|| array.add(index).read()),
        }
    }
}

/// One block, or consecutive blocks of `count` elements each.
#[derive(Clone, Copy)]
pub struct UniformArgs<const IS_WRITABLE: bool> {
    address: *const c_void,
    count: i64,
    datatype: MPI_Datatype,
}

/// The arguments of a `v` or `w` collective: a count and a displacement for each rank.
#[derive(Clone, Copy)]
pub struct VectorArgs<const IS_WRITABLE: bool> {
    address: *const c_void,
    counts: IntArray,
    displacements: IntArray,
    datatypes: Datatypes,
}

#[derive(Clone, Copy)]
pub enum Datatypes {
    /// A `v` collective, whose displacements are in extents of this datatype.
    Single(MPI_Datatype),
    /// A `w` collective, whose displacements are in bytes.
    PerRank(*const MPI_Datatype),
}

pub type SendArgs = UniformArgs<false>;
pub type RecvArgs = UniformArgs<true>;
pub type SendVectorArgs = VectorArgs<false>;
pub type RecvVectorArgs = VectorArgs<true>;

impl<const IS_WRITABLE: bool> UniformArgs<IS_WRITABLE> {
    const NAMES: [&str; 2] = if IS_WRITABLE { ["recvbuf", "recvcount"] } else { ["sendbuf", "sendcount"] };

    #[inline(always)]
    pub fn new(address: *const c_void, count: impl Into<i64>, datatype: MPI_Datatype) -> Self {
        Self { address, count: count.into(), datatype }
    }

    #[inline(always)]
    pub unsafe fn to_buffer(self) -> Result<Buffer<IS_WRITABLE>> {
        check_buffer(self.address, self.count, self.datatype, Self::NAMES)
    }

    /// The fast-path form of one block.
    #[inline(always)]
    pub unsafe fn to_contiguous_block(self) -> Option<ContiguousBlocks> {
        Some(ContiguousBlocks::new(self.address.cast(), self.get_contiguous_len(1)?, 0))
    }
}

impl<const IS_WRITABLE: bool> VectorArgs<IS_WRITABLE> {
    /// The names of the address, the counts, the displacements and the datatypes, for error messages.
    const NAMES: [&str; 4] = match IS_WRITABLE {
        true => ["recvbuf", "recvcounts", "the array of receive displacements", "recvtypes"],
        false => ["sendbuf", "sendcounts", "the array of send displacements", "sendtypes"],
    };

    #[inline(always)]
    pub fn new(
        address: *const c_void, counts: impl Into<IntArray>, displacements: impl Into<IntArray>, datatypes: Datatypes,
    ) -> Self {
        Self { address, counts: counts.into(), displacements: displacements.into(), datatypes }
    }

    /// Returns `None` if the array of datatypes is null.
    #[inline(always)]
    unsafe fn get_datatype(self, rank: usize) -> Option<MPI_Datatype> {
        match self.datatypes {
            Datatypes::Single(datatype) => Some(datatype),
            Datatypes::PerRank(array) => (!array.is_null()).then(|| array.add(rank).read()),
        }
    }
}

/// Arguments that describe one block for each rank.
pub trait BlockArgs<const IS_WRITABLE: bool>: Copy {
    /// Whether the blocks have equal lengths on all ranks.
    const IS_UNIFORM: bool;

    fn address(self) -> *const c_void;
    /// Selects among the uniform, `v` and `w` kinds of a collective.
    fn select_kind(self, kinds: [Kind; 3]) -> Kind;
    unsafe fn to_blocks(self, block_count: usize) -> Result<Blocks<IS_WRITABLE>>;
    /// The block length in bytes, if the blocks are valid, of equal length and contiguous in rank order.
    unsafe fn get_contiguous_len(self, block_count: usize) -> Option<usize>;

    #[inline(always)]
    fn is_in_place(self) -> bool {
        self.address() == MPI_IN_PLACE
    }
}

impl<const IS_WRITABLE: bool> BlockArgs<IS_WRITABLE> for UniformArgs<IS_WRITABLE> {
    const IS_UNIFORM: bool = true;

    #[inline(always)]
    fn address(self) -> *const c_void {
        self.address
    }

    #[inline(always)]
    fn select_kind(self, [uniform_kind, ..]: [Kind; 3]) -> Kind {
        uniform_kind
    }

    #[inline(always)]
    unsafe fn to_blocks(self, block_count: usize) -> Result<Blocks<IS_WRITABLE>> {
        let len = self.to_buffer()?.len();
        Ok(Blocks::Uniform(Self { count: self.count.saturating_mul(block_count as i64), ..self }.to_buffer()?, len))
    }

    #[inline(always)]
    unsafe fn get_contiguous_len(self, _: usize) -> Option<usize> {
        try_contiguous_length(self.address, self.count, self.datatype)
    }
}

impl<const IS_WRITABLE: bool> BlockArgs<IS_WRITABLE> for VectorArgs<IS_WRITABLE> {
    const IS_UNIFORM: bool = false;

    #[inline(always)]
    fn address(self) -> *const c_void {
        self.address
    }

    #[inline(always)]
    fn select_kind(self, [_, v_kind, w_kind]: [Kind; 3]) -> Kind {
        if let Datatypes::PerRank(_) = self.datatypes { w_kind } else { v_kind }
    }

    unsafe fn to_blocks(self, block_count: usize) -> Result<Blocks<IS_WRITABLE>> {
        let [address_name, counts_name, displacements_name, datatypes_name] = Self::NAMES;
        let displacement_unit = match self.datatypes {
            Datatypes::PerRank(_) => 1,
            Datatypes::Single(datatype) => match datatype::get_named_size(datatype) {
                Some(size) => size as isize,
                None if datatype == MPI_DATATYPE_NULL => 0,
                None => datatype::get_committed(datatype)?.extent(),
            },
        };
        let mut blocks = Vec::with_capacity(block_count);
        for rank in 0..block_count {
            let count = self.counts.get(rank).ok_or_else(|| null_argument(counts_name))?;
            ensure!(count >= 0, MPI_ERR_COUNT, "{counts_name}[{rank}] is {count}, but must not be negative");
            if count == 0 {
                blocks.push(Buffer::EMPTY);
                continue;
            }
            let datatype = self.get_datatype(rank).ok_or_else(|| null_argument(datatypes_name))?;
            let displacement = self.displacements.get(rank).ok_or_else(|| null_argument(displacements_name))?;
            // `MPI_IN_PLACE` is not displaced, so that the validation below rejects it.
            let offset = if self.is_in_place() { 0 } else { (displacement as isize).wrapping_mul(displacement_unit) };
            let address = self.address.wrapping_byte_offset(offset);
            blocks.push(check_buffer(address, count, datatype, [address_name, counts_name])?);
        }
        Ok(Blocks::PerRank(blocks))
    }

    #[inline(always)]
    unsafe fn get_contiguous_len(self, block_count: usize) -> Option<usize> {
        let (count, datatype) = (self.counts.get(0)?, self.get_datatype(0)?);
        let len = try_contiguous_length(self.address, count, datatype)?;
        let stride = if let Datatypes::PerRank(_) = self.datatypes { len as i64 } else { count };
        for rank in 0..block_count {
            if self.counts.get(rank)? != count
                || self.displacements.get(rank)? != rank as i64 * stride
                || self.get_datatype(rank)? != datatype
            {
                return None;
            }
        }
        Some(len)
    }
}

/// Rejects an input and an output that start at the same address.
#[inline(always)]
pub fn ensure_no_alias<const A: bool, const B: bool>(first: &Buffer<A>, second: &Buffer<B>) -> Result {
    let is_aliased = first.as_contiguous().is_some() && first.as_contiguous() == second.as_contiguous();
    ensure!(
        !is_aliased || first.is_empty() || second.is_empty(),
        MPI_ERR_BUFFER,
        "sendbuf and recvbuf are the same memory, which is allowed only by passing MPI_IN_PLACE"
    );
    Ok(())
}

/// Validates the arguments of a rank that has one block in one direction and `size` blocks in the other. The block is
/// `None` for `MPI_IN_PLACE`, in which case its count and datatype are ignored.
#[inline(always)]
pub unsafe fn check_block_and_blocks<const A: bool, const B: bool>(
    block: UniformArgs<A>, blocks: impl BlockArgs<B>, rank: usize, size: usize,
) -> Result<(Option<Buffer<A>>, Blocks<B>)> {
    let block = if block.is_in_place() { None } else { Some(block.to_buffer()?) };
    let blocks = blocks.to_blocks(size)?;
    if let Some(block) = &block {
        ensure_no_alias(block, &blocks.get(rank))?;
    }
    Ok((block, blocks))
}

/// The fast-path form of both buffers of a rank, if they are disjoint and their block lengths are equal. `first` has
/// `first_count` blocks (1 or `size`) or is `MPI_IN_PLACE`, and `second` has `size` blocks.
#[inline(always)]
pub unsafe fn to_contiguous_pair<const A: bool, const B: bool>(
    first: impl BlockArgs<A>, first_count: usize, second: impl BlockArgs<B>, size: usize,
) -> Option<(ContiguousBlocks, ContiguousBlocks)> {
    let len = second.get_contiguous_len(size)?;
    let second_blocks = ContiguousBlocks::new(second.address().cast(), len, len);
    if first.is_in_place() {
        return Some((second_blocks, second_blocks));
    }
    let (first_start, second_start) = (first.address().addr(), second.address().addr());
    let is_compatible = first.get_contiguous_len(first_count)? == len
        && (first_start >= second_start + size * len || second_start >= first_start + first_count * len);
    let first_blocks = ContiguousBlocks::new(first.address().cast(), len, if first_count == 1 { 0 } else { len });
    is_compatible.then_some((first_blocks, second_blocks))
}
