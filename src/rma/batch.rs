//! The wire format of operations, used by active messages and mailboxes.
//!
//! ```text
//! batch     BatchHeader, then for each operation: Record, StridedBlocks if the target is noncontiguous, origin data
//! response  BatchHeader, then the result of each operation that has one
//! ```
//!
//! The data of a bulk operation is a separate message, which is received directly into its destination.

use super::control::LockKind::{Exclusive, Shared};
use super::operation::{Accumulate, Action, Operation, SyncOp};
use crate::datatype::{NamedType, RecvBuffer, SendBuffer};
use crate::op::PREDEFINED;
use crate::os::memcpy;
use bytemuck::{Pod, Zeroable};

pub const RECORD_BYTES: usize = size_of::<Record>();

/// With one record and an 8-byte value, this fills the rest of a packet's first cache line.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BatchHeader {
    pub target: u32,
    pub flags: u32,
}

impl BatchHeader {
    /// The payload is the address of a mailbox with a pending request, instead of a batch.
    pub const DOORBELL: u32 = 1;
    /// The batch has a lock request or a bulk operation.
    pub const MAY_BLOCK: u32 = 2;
    pub const RESPONSE: u32 = 4;
    /// In a mailbox response: no operation was executed.
    pub const DECLINED: u32 = 8;
    /// In a response: some operation was outside the window, and was skipped.
    pub const OUT_OF_RANGE: u32 = 16;

    pub fn has_flag(self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Record {
    /// For a noncontiguous target, the number of [`StridedBlocks`] instead.
    address: usize,
    len: u32,
    action: u8,
    /// An index into [`PREDEFINED`] or [`SYNC_OPS`].
    op_index: u8,
    element: u8,
    flags: u8,
}

const PUT: u8 = 0;
const GET: u8 = 1;
const ACCUMULATE: u8 = 2;
const COMPARE_AND_SWAP: u8 = 3;
const SYNC: u8 = 4;

const HAS_ORIGIN_DATA: u8 = 1;
const HAS_RESULT: u8 = 2;
const NONCONTIGUOUS: u8 = 4;
const BULK: u8 = 8;

const SYNC_OPS: [SyncOp; 6] = [
    SyncOp::Lock(Shared),
    SyncOp::Lock(Exclusive),
    SyncOp::Unlock(Shared),
    SyncOp::Unlock(Exclusive),
    SyncOp::Post,
    SyncOp::Complete,
];

/// `count` blocks of `len` bytes, at intervals of `stride` bytes.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct StridedBlocks {
    address: usize,
    stride: usize,
    len: u32,
    count: u32,
}

impl StridedBlocks {
    pub fn iter_blocks(self) -> impl Iterator<Item = (usize, usize)> {
        let address = move |index: usize| self.address.wrapping_add(index.wrapping_mul(self.stride));
        (0..self.count as usize).map(move |index| (address(index), self.len as usize))
    }

    /// Appends a block if it has the same length and stride as the others.
    fn try_extend(&mut self, address: usize, len: u32) -> bool {
        let step = address.wrapping_sub(self.address);
        if self.count == 1 {
            self.stride = step;
        }
        let is_regular = len == self.len && step == self.stride.wrapping_mul(self.count as usize);
        self.count += u32::from(is_regular);
        is_regular
    }
}

/// An output buffer for operations or results.
pub trait Sink {
    /// Appends `len` bytes, which the caller must initialize, and returns their address.
    fn append_uninit(&mut self, len: usize) -> *mut u8;

    /// Whether the reader's core shares no cache with this one, so that non-temporal stores are faster.
    fn is_cross_cache(&self) -> bool {
        false
    }
}

impl Sink for Vec<u8> {
    #[inline]
    fn append_uninit(&mut self, len: usize) -> *mut u8 {
        let start = self.len();
        self.resize(start + len, 0);
        self[start..].as_mut_ptr()
    }
}

/// A sink of fixed capacity in shared memory.
pub struct StagingBuffer {
    start: *mut u8,
    pub len: usize,
    capacity: usize,
    is_cross_cache: bool,
}

impl StagingBuffer {
    /// # Safety
    /// `start` is writable for `capacity` bytes while the buffer is used.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, capacity: usize, is_cross_cache: bool) -> Self {
        Self { start, len: 0, capacity, is_cross_cache }
    }
}

impl Sink for StagingBuffer {
    #[inline(always)]
    fn append_uninit(&mut self, len: usize) -> *mut u8 {
        assert!(len <= self.capacity - self.len, "staging buffer overflow");
        self.len += len;
        self.start.wrapping_add(self.len - len)
    }

    #[inline(always)]
    fn is_cross_cache(&self) -> bool {
        self.is_cross_cache
    }
}

#[inline(always)]
pub fn write_value<T: Pod>(sink: &mut impl Sink, value: T) {
    // SAFETY: the sink provides `size_of::<T>()` writable bytes.
    unsafe { sink.append_uninit(size_of::<T>()).cast::<T>().write_unaligned(value) };
}

/// Writes the packed bytes of `data`.
#[inline(always)]
pub fn write_buffer(sink: &mut impl Sink, data: &SendBuffer) {
    const MIN_NONTEMPORAL_BYTES: usize = 4096;
    let (len, destination) = (data.len(), sink.append_uninit(data.len()));
    // SAFETY: both buffers have `len` bytes.
    unsafe {
        match data.as_contiguous() {
            _ if sink.is_cross_cache() && len >= MIN_NONTEMPORAL_BYTES => {
                crate::datatype::pack_non_temporal(data, 0, destination, len)
            }
            Some(source) => memcpy::copy(source, destination, len),
            None => data.pack(0, destination, len),
        }
    }
}

/// Fills `destination` from packed bytes.
///
/// # Safety
/// `source` is readable for `destination.len()` bytes.
#[inline(always)]
pub unsafe fn read_into(source: *const u8, destination: &RecvBuffer) {
    // SAFETY: the caller's contract.
    unsafe {
        match destination.as_contiguous() {
            Some(address) => memcpy::copy(source, address, destination.len()),
            None => destination.unpack(0, source, destination.len()),
        }
    }
}

#[inline]
pub fn read_value<T: Pod>(bytes: &mut &[u8]) -> Option<T> {
    bytes.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

/// An upper bound on the bytes that [`encode`] writes.
#[inline(always)]
pub fn get_max_encoded_len(operation: &Operation) -> usize {
    let segments = if operation.target.as_contiguous().is_some() { 0 } else { operation.len() };
    let operands = if matches!(operation.action, Action::CompareAndSwap(_)) { 2 } else { 1 };
    RECORD_BYTES + segments * size_of::<StridedBlocks>() + operands * operation.origin.len()
}

/// Writes an operation of less than 4 GB, and returns the number of blocks in its target buffer.
#[inline(always)]
pub fn encode(operation: &Operation, is_bulk: bool, sink: &mut impl Sink) -> usize {
    let len = operation.len();
    let flag = |flag: u8, condition: bool| if condition { flag } else { 0 };
    let flags = flag(HAS_ORIGIN_DATA, operation.has_origin_data())
        | flag(HAS_RESULT, !operation.result.is_empty())
        | flag(BULK, is_bulk);
    let to_index = |position: Option<usize>| position.expect("the table has every value") as u8;
    let (action, op_index, element) = match operation.action {
        Action::Put => (PUT, 0, 0),
        Action::Get => (GET, 0, 0),
        Action::Accumulate(Accumulate { op, element }) => {
            (ACCUMULATE, to_index(PREDEFINED.iter().position(|&entry| entry == op)), element.id())
        }
        Action::CompareAndSwap(_) => (COMPARE_AND_SWAP, 0, 0),
        Action::Sync(sync_op) => (SYNC, to_index(SYNC_OPS.iter().position(|&entry| entry == sync_op)), 0),
    };
    let record = Record { address: 0, len: len as u32, action, op_index, element, flags };
    let block_count = match operation.target.as_contiguous() {
        Some(address) => {
            write_value(sink, Record { address: address as usize, ..record });
            1
        }
        None => encode_noncontiguous(record, &operation.target, sink),
    };
    if operation.has_origin_data() && !is_bulk {
        write_buffer(sink, &operation.origin);
    }
    if let Action::CompareAndSwap(expected) = operation.action {
        // SAFETY: the application keeps `expected` valid until the operation completes.
        write_buffer(sink, &unsafe { SendBuffer::from_raw(expected, len) });
    }
    block_count
}

#[inline(never)]
fn encode_noncontiguous(record: Record, target: &SendBuffer, sink: &mut impl Sink) -> usize {
    let mut segments: Vec<StridedBlocks> = Vec::new();
    target.for_each_block(|address, len| {
        let (address, len) = (address as usize, len as u32);
        if !segments.last_mut().is_some_and(|last| last.try_extend(address, len)) {
            segments.push(StridedBlocks { address, stride: 0, len, count: 1 });
        }
    });
    write_value(sink, Record { address: segments.len(), flags: record.flags | NONCONTIGUOUS, ..record });
    segments.iter().for_each(|&segment| write_value(sink, segment));
    segments.iter().map(|segment| segment.count as usize).sum()
}

/// A decoded operation. Its origin buffer points into the batch, and its result buffer is not set.
pub struct Decoded<'a> {
    pub operation: Operation,
    pub has_result: bool,
    pub is_bulk: bool,
    /// The blocks of a noncontiguous target. If there are any, only the length of `operation.target` is valid.
    pub segments: &'a [StridedBlocks],
}

/// Consumes the next operation from `bytes`. Returns `None` if it is malformed.
#[inline(always)]
pub fn decode<'a>(bytes: &mut &'a [u8]) -> Option<Decoded<'a>> {
    let Record { address, len, action, op_index, element, flags } = read_value(bytes)?;
    let (len, has_result, is_bulk) = (len as usize, flags & HAS_RESULT != 0, flags & BULK != 0);
    let mut segments: &[StridedBlocks] = &[];
    if flags & NONCONTIGUOUS != 0 {
        segments = bytemuck::cast_slice(bytes.split_off(..address.checked_mul(size_of::<StridedBlocks>())?)?);
        let sizes = segments.iter().map(|segment| segment.len as usize * segment.count as usize);
        (!is_bulk && len > 0 && sizes.fold(0, usize::saturating_add) == len).then_some(())?;
    }
    let origin = bytes.split_off(..if flags & HAS_ORIGIN_DATA != 0 && !is_bulk { len } else { 0 })?;
    let action = match action {
        PUT => Action::Put,
        GET => Action::Get,
        _ if is_bulk => return None,
        ACCUMULATE => {
            let accumulate = Accumulate::new(*PREDEFINED.get(op_index as usize)?, NamedType::from_id(element)?)?;
            let has_operand = origin.len() == len || accumulate.op == crate::abi::MPI_NO_OP;
            (has_operand && len.is_multiple_of(accumulate.element.size)).then_some(Action::Accumulate(accumulate))?
        }
        COMPARE_AND_SWAP if len <= size_of::<u128>() && origin.len() == len && has_result => {
            Action::CompareAndSwap(bytes.split_off(..len)?.as_ptr())
        }
        SYNC => Action::Sync(*SYNC_OPS.get(op_index as usize)?),
        _ => return None,
    };
    // SAFETY: the batch outlives the operation, and the caller checks the target range before use.
    let (origin, target) = unsafe {
        (SendBuffer::from_raw(origin.as_ptr(), origin.len()), RecvBuffer::from_raw(address as *const u8, len))
    };
    Some(Decoded {
        operation: Operation { action, origin, result: RecvBuffer::EMPTY, target },
        has_result,
        is_bulk,
        segments,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strided_blocks_round_trip() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let mut address = 1000usize;
            let mut next_block = || {
                address = address.wrapping_add_signed([8, 8, 8, 24, -8][random.usize(..5)]);
                (address, [4, 4, 4, 2][random.usize(..4)])
            };
            let blocks: Vec<(usize, usize)> = (0..20).map(|_| next_block()).collect();
            let mut segments: Vec<StridedBlocks> = Vec::new();
            for &(address, len) in &blocks {
                if !segments.last_mut().is_some_and(|last| last.try_extend(address, len as u32)) {
                    segments.push(StridedBlocks { address, stride: 0, len: len as u32, count: 1 });
                }
            }
            assert_eq!(segments.into_iter().flat_map(StridedBlocks::iter_blocks).collect::<Vec<_>>(), blocks);
        }
    }

    #[test]
    fn decodes_random_bytes_within_bounds() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let (action, op_index, element, flags) =
                (random.u8(..6), random.u8(..16), random.u8(..80), random.u8(..16));
            let mut bytes = Vec::new();
            write_value(
                &mut bytes,
                Record { address: random.usize(..3), len: random.u32(..40), action, op_index, element, flags },
            );
            bytes.extend((0..random.usize(..64)).map(|_| random.u8(..2)));
            if let Some(Decoded { operation, .. }) = decode(&mut &bytes[..]) {
                let end = operation.origin.as_contiguous().unwrap().wrapping_add(operation.origin.len());
                assert!(end.cast_const() <= bytes.as_ptr_range().end);
                assert!(!operation.has_origin_data() || operation.origin.len() == operation.len());
            }
        }
    }
}
