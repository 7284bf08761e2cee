//! Two-phase I/O (collective buffering): aggregators combine the ranks' small blocks into large system calls.
//!
//! In each round, the aggregators process consecutive file domains. Every rank sends each aggregator the
//! [`StridedBlocks`] that it accesses in that domain, so the description of a regular view has constant size. A round
//! starts at the lowest remaining offset, which skips the gaps of a sparse access.

use super::access_kind::AccessBuffer;
use super::hints::{Hints, Striping};
use super::independent::estimate_read_costs;
use super::storage::Storage;
use super::view::FileRegion;
use crate::coll::{CollComm, CollContext, start_all, wrap_slice};
use crate::datatype::{Buffer, RecvBuffer, SendBuffer, StridedBlocks};
use crate::runtime::Result;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// The estimated cost of the exchange phase for each rank, in the unit of [`Hints::read_cost`].
const EXCHANGE_COST_BYTES: usize = 32 << 10;
/// The default file domain size is a multiple of this, so that aggregators do not share a file system block.
const DOMAIN_ALIGNMENT_BYTES: usize = 64 << 10;

/// The summary of a rank's file region that all ranks exchange to select the algorithm.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AccessSummary {
    start: usize,
    end: usize,
    len: usize,
    /// `usize::MAX` if the region is not ascending.
    block_count: usize,
}

impl AccessSummary {
    pub fn from_region(region: &FileRegion) -> Self {
        let Range { start, end } = region.get_span();
        let block_count = if region.is_ascending { region.block_count } else { usize::MAX };
        Self { start, end, len: region.len(), block_count }
    }
}

/// The partition of the file into domains for one collective call.
#[derive(Clone, Copy, Debug)]
pub struct FileDomains {
    start: usize,
    domain_size: usize,
    aggregator_count: usize,
}

impl FileDomains {
    /// Returns `None` if independent I/O is required or has the lower estimated cost.
    pub fn try_partition(mut summaries: Vec<AccessSummary>, hints: &Hints, is_write: bool) -> Option<Self> {
        summaries.retain(|summary| summary.len > 0);
        if summaries.iter().any(|summary| summary.block_count == usize::MAX) {
            return None;
        }
        summaries.sort_by_key(|summary| summary.start);
        let start = summaries.first()?.start;
        let (mut end, mut covered, mut disjoint_ranges) = (start, 0, 1usize);
        let (mut len, mut independent_cost) = (0usize, 0usize);
        for summary in &summaries {
            disjoint_ranges += usize::from(summary.start > end);
            covered += summary.end.saturating_sub(summary.start.max(end));
            end = end.max(summary.end);
            len = len.saturating_add(summary.len);
            let [per_block_cost, sieving_cost] =
                estimate_read_costs(summary.len, summary.block_count, summary.end - summary.start, hints);
            let write_cost = summary.block_count.saturating_mul(hints.write_cost).saturating_add(summary.len);
            independent_cost =
                independent_cost.saturating_add(if is_write { write_cost } else { per_block_cost.min(sieving_cost) });
        }
        // Two-phase I/O copies the data two more times, and its reads include the gaps.
        let (call_cost, file_bytes) = if is_write { (hints.write_cost, len) } else { (hints.read_cost, covered) };
        let two_phase_cost = (len.saturating_mul(2).saturating_add(file_bytes))
            .saturating_add(disjoint_ranges * call_cost + summaries.len() * EXCHANGE_COST_BYTES);
        if !hints.forces_two_phase().unwrap_or(disjoint_ranges < summaries.len() && two_phase_cost < independent_cost) {
            return None;
        }
        let Striping { unit, factor } = hints.striping;
        let (domain_size, max_aggregators) = if (1..=1 << 30).contains(&unit) {
            // With one stripe for each domain, few aggregators contend for the lock of each storage target.
            let is_aligned = |count: &usize| count.is_multiple_of(factor) || factor.is_multiple_of(*count);
            (unit, (1..=hints.max_aggregators).rfind(is_aligned).unwrap_or(1))
        } else {
            let even_size = (end - start).div_ceil(hints.max_aggregators).next_multiple_of(DOMAIN_ALIGNMENT_BYTES);
            (even_size.min(hints.buffer_size), hints.max_aggregators)
        };
        let domain_count = (end - start / domain_size * domain_size).div_ceil(domain_size);
        Some(Self { start, domain_size, aggregator_count: max_aggregators.min(domain_count) })
    }

    /// Returns the aggregator of the domain that contains `offset`. Aggregators are spaced evenly over the ranks, and
    /// therefore over the hosts.
    fn get_aggregator(&self, offset: usize, rank_count: usize) -> usize {
        offset / self.domain_size % self.aggregator_count * rank_count / self.aggregator_count
    }
}

/// Exchanged between every pair of ranks at the start of a round.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RoundHeader {
    /// The number of `StridedBlocks` that the sender will send to the receiver.
    strided_count: usize,
    /// The sender's lowest file offset after this round, or `usize::MAX` if there is none.
    next_offset: usize,
}

/// The blocks that one rank accesses in one file domain.
struct DomainAccess {
    /// The aggregator for an outgoing access, and the accessing rank for an incoming one.
    rank: usize,
    blocks: Vec<StridedBlocks>,
    /// The offset of the blocks' data in the packed buffer that holds it.
    packed_offset: usize,
}

impl DomainAccess {
    fn len(&self) -> usize {
        self.blocks.iter().map(StridedBlocks::size).sum()
    }

    fn slice_data<const IS_WRITABLE: bool>(&self, data: &Buffer<IS_WRITABLE>) -> Buffer<IS_WRITABLE> {
        data.slice(self.packed_offset, self.len())
    }
}

/// Transfers `data` to or from `region`, which is ascending. Returns the result of this rank's file accesses.
pub async fn transfer(
    call: &CollContext<'_>, storage: &Storage, domains: FileDomains, region: &FileRegion, data: &AccessBuffer,
) -> Result {
    let domain_size = domains.domain_size;
    let get_file_offset = |byte| if byte < region.len() { region.get_file_offset(byte) } else { usize::MAX };
    let (mut round_start, mut packed_offset, mut result) = (domains.start, 0, Ok(()));
    let collective_buffer = RecvBuffer::allocate(domain_size);
    while round_start != usize::MAX {
        let round_end = (round_start / domain_size + domains.aggregator_count) * domain_size;
        let mut outgoing = Vec::new();
        while let offset = get_file_offset(packed_offset)
            && offset < round_end
        {
            let candidates = region.slice(packed_offset..region.len().min(packed_offset + domain_size));
            let len = candidates.count_bytes_below((offset / domain_size + 1) * domain_size);
            let blocks = candidates.slice(0..len).to_strided_blocks();
            outgoing.push(DomainAccess { rank: domains.get_aggregator(offset, call.size()), blocks, packed_offset });
            packed_offset += len;
        }

        let header = RoundHeader { strided_count: 0, next_offset: get_file_offset(packed_offset) };
        let mut headers = vec![header; call.size()];
        let local = outgoing.extract_if(.., |access| access.rank == call.rank()).next();
        outgoing.iter().for_each(|access| headers[access.rank].strided_count = access.blocks.len());
        let headers = call.alltoall_value(headers).await;
        round_start = headers.iter().fold(usize::MAX, |min, header| min.min(header.next_offset));

        let incoming = exchange_blocks(call, &headers, &mut outgoing).await;
        let aggregator = Aggregator::new(call, storage, &collective_buffer, incoming, local);
        match data {
            AccessBuffer::Write(data) => {
                let sends = start_all(outgoing.iter().map(|access| call.send(access.rank, access.slice_data(data))));
                aggregator.receive_data(data).await;
                // Complete the sends first: peers may depend on this rank's progress, which a slow write would delay.
                sends.await;
                result = result.and_then(|()| aggregator.write());
            }
            AccessBuffer::Read(data) => {
                let receives = start_all(outgoing.iter().map(|access| call.recv(access.rank, access.slice_data(data))));
                result = result.and(aggregator.read());
                // Also after a failed read, because the other ranks have posted their receives.
                aggregator.send_data(data).await;
                receives.await;
            }
        }
    }
    result
}

/// Sends the block lists of `outgoing` to their aggregators, and returns the accesses that `headers` describe.
async fn exchange_blocks(
    call: &CollContext<'_>, headers: &[RoundHeader], outgoing: &mut [DomainAccess],
) -> Vec<DomainAccess> {
    let mut incoming = Vec::new();
    for (rank, header) in headers.iter().enumerate().filter(|(_, header)| header.strided_count > 0) {
        let blocks = vec![StridedBlocks::zeroed(); header.strided_count];
        incoming.push(DomainAccess { rank, blocks, packed_offset: 0 });
    }
    // SAFETY: the block lists are not accessed or moved until both transfers complete.
    let wrap_blocks = |access: &mut DomainAccess| unsafe { wrap_slice(&mut access.blocks) };
    let receives = start_all(incoming.iter_mut().map(|access| call.recv(access.rank, wrap_blocks(access))));
    start_all(outgoing.iter_mut().map(|access| call.send(access.rank, wrap_blocks(access)))).await;
    receives.await;
    incoming
}

/// One rank's state as the aggregator of one file domain.
struct Aggregator<'a> {
    call: &'a CollContext<'a>,
    storage: &'a Storage,
    /// The collective buffer, which holds the file range `span`.
    buffer: &'a RecvBuffer,
    span: Range<usize>,
    /// The other ranks' accesses, in batches of about one domain size. This bounds memory use if accesses overlap.
    batches: Vec<Batch>,
    local: Option<DomainAccess>,
}

#[derive(Default)]
struct Batch {
    accesses: Vec<DomainAccess>,
    len: usize,
}

impl<'a> Aggregator<'a> {
    fn new(
        call: &'a CollContext<'a>, storage: &'a Storage, buffer: &'a RecvBuffer, incoming: Vec<DomainAccess>,
        local: Option<DomainAccess>,
    ) -> Self {
        let all_blocks = || incoming.iter().chain(&local).flat_map(|access| &access.blocks);
        let get_end =
            |blocks: &StridedBlocks| blocks.offset + (blocks.count - 1) * blocks.stride as usize + blocks.block_len;
        let start = all_blocks().map(|blocks| blocks.offset).min().unwrap_or(0);
        let span = start..all_blocks().map(get_end).max().unwrap_or(0);
        assert!(span.len() <= buffer.len(), "an access is outside its file domain");

        let mut batches = Vec::<Batch>::new();
        for access in incoming {
            let batch = match batches.last_mut() {
                Some(batch) if batch.len < buffer.len() => batch,
                _ => batches.push_mut(Batch::default()),
            };
            let packed_offset = batch.len;
            batch.len += access.len();
            batch.accesses.push(DomainAccess { packed_offset, ..access });
        }
        Self { call, storage, buffer, span, batches, local }
    }

    fn iter_blocks(&self) -> impl Iterator<Item = &StridedBlocks> {
        let remote = self.batches.iter().flat_map(|batch| &batch.accesses);
        remote.chain(&self.local).flat_map(|access| &access.blocks)
    }

    /// Copies the blocks of `access` from the collective buffer to `packed` if `PACK`, and back otherwise.
    ///
    /// # Safety
    /// `access` is one of this aggregator's, and `packed` is valid for its length.
    unsafe fn copy_blocks<const PACK: bool>(&self, access: &DomainAccess, mut packed: *mut u8) {
        for blocks in &access.blocks {
            // SAFETY: the collective buffer contains the blocks, and the caller guarantees `packed`.
            unsafe { blocks.copy::<PACK>(self.buffer.as_ptr().wrapping_sub(self.span.start), packed) };
            packed = packed.wrapping_add(blocks.size());
        }
    }

    /// Copies the data of `access` from `data` to the collective buffer.
    fn unpack_access(&self, access: &DomainAccess, data: &SendBuffer) {
        let data = access.slice_data(data);
        let packed = if data.as_contiguous().is_some() { data } else { data.to_packed().into() };
        // SAFETY: `packed` has the length of `access`.
        unsafe { self.copy_blocks::<false>(access, packed.as_ptr()) };
    }

    /// Copies the data of `access` from the collective buffer to `data`.
    fn pack_access(&self, access: &DomainAccess, data: &RecvBuffer) {
        let data = access.slice_data(data);
        let staging_buffer = data.as_contiguous().is_none().then(|| RecvBuffer::allocate(data.len()));
        // SAFETY: both buffers have the length of `access`.
        unsafe { self.copy_blocks::<true>(access, staging_buffer.as_ref().unwrap_or(&data).as_ptr()) };
        staging_buffer.inspect(|packed| data.copy_from(packed));
    }

    /// Fills the collective buffer from the other ranks, and from this rank's `data`.
    async fn receive_data(&self, data: &SendBuffer) {
        for Batch { accesses, len } in &self.batches {
            let packed = RecvBuffer::allocate(*len);
            start_all(accesses.iter().map(|access| self.call.recv(access.rank, access.slice_data(&packed)))).await;
            accesses.iter().for_each(|access| self.unpack_access(access, &packed));
        }
        self.local.iter().for_each(|access| self.unpack_access(access, data));
    }

    /// Distributes the collective buffer to the other ranks, and to this rank's `data`.
    async fn send_data(&self, data: &RecvBuffer) {
        for Batch { accesses, len } in &self.batches {
            let packed = RecvBuffer::allocate(*len);
            accesses.iter().for_each(|access| self.pack_access(access, &packed));
            start_all(accesses.iter().map(|access| self.call.send(access.rank, access.slice_data(&packed)))).await;
        }
        self.local.iter().for_each(|access| self.pack_access(access, data));
    }

    /// Writes only the bytes that some rank supplied. Accesses may overlap, so their total length does not imply that
    /// the span is covered.
    fn write(&self) -> Result {
        let span = &self.span;
        if span.is_empty() {
            return Ok(());
        }
        let bits = self
            .iter_blocks()
            .fold(0, |bits, blocks| bits | (blocks.offset - span.start) | blocks.block_len | blocks.stride as usize);
        // The coverage map has one byte for each `1 << shift` bytes of the file.
        let shift = bits.trailing_zeros();
        let mut covered = vec![0u8; span.len() >> shift];
        let mut ones = vec![1u8; self.iter_blocks().map(|blocks| blocks.size() >> shift).max().unwrap_or(0)];
        for blocks in self.iter_blocks() {
            let (offset, stride) = ((blocks.offset - span.start) >> shift, blocks.stride >> shift);
            let scaled = StridedBlocks { offset, stride, block_len: blocks.block_len >> shift, count: blocks.count };
            // SAFETY: at this granularity, `covered` contains the span and `ones` is as long as the largest `blocks`.
            unsafe { scaled.copy::<false>(covered.as_mut_ptr(), ones.as_mut_ptr()) };
        }
        let run_count = memchr::memmem::find_iter(&covered, &[1, 0]).count() + 1;
        // SAFETY: the collective buffer contains the span, whose last byte some rank supplied.
        let last_byte = unsafe { self.buffer.as_ptr().add(span.len() - 1).read() };
        let mapping = self.storage.try_map(span.clone(), run_count, last_byte)?;
        let mut end = 0;
        while let Some(start) = memchr::memchr(1, &covered[end..]).map(|gap| end + gap) {
            end = memchr::memchr(0, &covered[start..]).map_or(covered.len(), |len| start + len);
            let (offset, len) = (start << shift, (end - start) << shift);
            // SAFETY: the collective buffer and the mapping contain the span.
            unsafe {
                let source = self.buffer.as_ptr().add(offset);
                match &mapping {
                    Some(mapping) => source.copy_to_nonoverlapping(mapping.as_mut_ptr().add(offset), len),
                    None => self.storage.write(span.start + offset, source, len)?,
                }
            }
        }
        Ok(())
    }

    /// Reads the span into the collective buffer, which is zeroed on failure.
    fn read(&self) -> Result {
        let (address, len) = (self.buffer.as_ptr(), self.span.len());
        // SAFETY: the collective buffer contains the span.
        let result = unsafe { self.storage.read(self.span.start, address, len) }.and_then(|read_len| {
            ensure!(read_len == len, MPI_ERR_IO, "{:?} was truncated during the read", self.storage.path);
            Ok(())
        });
        // SAFETY: the collective buffer contains the span.
        result.inspect_err(|_| unsafe { address.write_bytes(0, len) })
    }
}
