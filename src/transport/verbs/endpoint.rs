//! The queue pairs and eager rings between this process and one peer.

use super::device::MAX_DEVICES;
use super::eager_ring::{self, MessageHeader, RingReader, RingWriter};
use super::layouts::*;
use super::memory::{BUFFER_BYTES, MemoryRegion, PinnedMemory};
use super::queue_pair::{LocalBuffer, Opcode, QueuePair, RemoteAddress, WorkRequest};
use super::wireup::Rail;
use crate::shmem::Direction;
use crate::transport::interface::{MIN_FRAGMENT_BYTES, RdmaOp, RemoteBuffer, RemoteKey};
use crate::transport::packet::Header;
use crate::transport::rails::Rails;
use std::io::Result;
use std::ops::Range;
use std::rc::Rc;

/// A sender requests an eager ring after this many small packets.
const RING_REQUEST_THRESHOLD_PACKETS: u64 = 16;

/// The regions that keep a buffer accessible to peers.
pub type Regions = Vec<Rc<MemoryRegion>>;

/// Returns the key of `buffer`, with an `rkey` for each device index, or `None` if a device has no region.
pub fn collect_regions(
    buffer: *mut u8, device_regions: impl Iterator<Item = (usize, Option<Rc<MemoryRegion>>)>,
) -> Option<(RemoteKey, Regions)> {
    let (mut rkeys, mut regions) = ([0u32; MAX_DEVICES], Vec::new());
    for (index, region) in device_regions {
        rkeys[index] = regions.push_mut(region?).remote_key();
    }
    Some((RemoteKey::new(buffer, bytemuck::bytes_of(&rkeys)), regions))
}

/// The location `offset` bytes into the memory of `key`, as the peer's device `device_index` addresses it.
fn resolve_key(key: &RemoteKey, device_index: usize, offset: usize) -> RemoteAddress {
    let rkey = key.as_bytes().as_chunks().0.get(device_index).map_or(0, |&bytes| u32::from_ne_bytes(bytes));
    RemoteAddress { address: key.address.wrapping_add(offset as u64), key: rkey }
}

/// Divides `range` of a buffer of `len` bytes among work requests, and returns the offset, the length and the local
/// buffer of each. An uncached buffer gets short ones, so that its registration overlaps its transfer.
///
/// # Safety
/// The buffer is valid until the work requests complete.
unsafe fn split_local_buffer(
    queue_pair: &QueuePair, buffer: *mut u8, len: usize, range: Range<usize>,
) -> impl Iterator<Item = (usize, usize, LocalBuffer)> + use<> {
    // SAFETY: the caller's contract.
    let get_cached = || unsafe { MemoryRegion::get_cached(queue_pair.device.domain, buffer, len) };
    let region = (len > BUFFER_BYTES).then(get_cached).flatten();
    let max_len = queue_pair.max_message_bytes.min(if region.is_some() { usize::MAX } else { 2 * MIN_FRAGMENT_BYTES });
    range.clone().step_by(max_len).map(move |offset| {
        let (address, len) = (buffer.wrapping_add(offset), max_len.min(range.end - offset));
        let to_registered = |region| LocalBuffer::Registered(address, len, region);
        (offset, len, region.clone().map_or(LocalBuffer::Unregistered(address, len), to_registered))
    })
}

pub struct VerbsEndpoint {
    /// Declared first, so that the queue pairs are destroyed before the rings that they may still write.
    pub(super) rails: Rails<Rail>,
    /// The rank, host and address of the peer, for error messages.
    pub(super) peer_name: String,
    sent_count: u64,
    small_sent_count: u64,
    pub(super) received_count: u64,
    writer: Option<RingWriter>,
    pub(super) reader: Option<RingReader>,
    pub(super) is_listed_as_active: bool,
}

fn create_control_message(header: MessageHeader) -> WorkRequest {
    WorkRequest {
        opcode: Opcode::Send,
        local: LocalBuffer::Bytes(bytemuck::bytes_of(&header).into()),
        completion: None,
    }
}

fn create_address_message(message_type: u16, memory: &PinnedMemory) -> WorkRequest {
    create_control_message(MessageHeader {
        message_type,
        words: [memory.as_ptr() as u64, memory.region.remote_key().into()],
        ..MessageHeader::default()
    })
}

fn parse_remote_address(header: MessageHeader) -> RemoteAddress {
    RemoteAddress { address: header.words[0], key: header.words[1] as u32 }
}

impl VerbsEndpoint {
    pub(super) fn new(rails: Rails<Rail>, peer_name: String) -> Self {
        Self {
            rails,
            peer_name,
            sent_count: 0,
            small_sent_count: 0,
            received_count: 0,
            writer: None,
            reader: None,
            is_listed_as_active: false,
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.rails.iter().all(|rail| rail.queue_pair.is_idle())
    }

    /// Returns false if the send queue is full.
    #[inline]
    pub(super) fn send(&mut self, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> Result<bool> {
        let size = size_of::<MessageHeader>() + len;
        let slot = self.writer.as_ref().filter(|_| size <= eager_ring::SLOT_BYTES).and_then(RingWriter::get_free_slot);
        let Header { kind, words } = header;
        let header = MessageHeader {
            checksum: 0,
            sequence: self.sent_count + 1,
            kind,
            message_type: eager_ring::PACKET,
            len: len as u16,
            words,
        };
        // SAFETY: the queue pair provides `size` aligned bytes, which are all written before the checksum reads them.
        let write = |message: *mut u8| unsafe {
            message.cast::<MessageHeader>().write(header);
            pack(message.add(size_of::<MessageHeader>()));
            if slot.is_some() {
                (*message.cast::<MessageHeader>()).checksum =
                    eager_ring::compute_checksum(std::slice::from_raw_parts(message, size));
            }
        };
        if !self.rails[0].queue_pair.try_post(slot.map_or(Opcode::Send, Opcode::Write), size, write)? {
            return Ok(false);
        }
        self.sent_count += 1;
        if let (Some(writer), Some(_)) = (&mut self.writer, slot) {
            writer.write_count = writer.write_count.wrapping_add(1);
        } else if size <= eager_ring::SLOT_BYTES {
            self.small_sent_count += 1;
            if self.small_sent_count == RING_REQUEST_THRESHOLD_PACKETS {
                self.request_ring();
            }
        }
        Ok(true)
    }

    fn request_ring(&mut self) {
        let queue_pair = &mut self.rails[0].queue_pair;
        if let Ok(credit) = PinnedMemory::new(queue_pair.device.domain, size_of::<u64>(), IBV_ACCESS_REMOTE_WRITE) {
            queue_pair.enqueue(create_address_message(eager_ring::RING_REQUEST, &credit));
            self.writer = Some(RingWriter { credit, ring: None, write_count: 0 });
        }
    }

    /// Returns whether there is a new ring to poll.
    pub(super) fn grant_ring(&mut self, request: MessageHeader) -> bool {
        let queue_pair = &mut self.rails[0].queue_pair;
        let pin = || {
            PinnedMemory::new(
                queue_pair.device.domain,
                eager_ring::SLOT_BYTES * eager_ring::SLOT_COUNT as usize,
                IBV_ACCESS_REMOTE_WRITE,
            )
            .ok()
        };
        let Some(ring) = self.reader.is_none().then(pin).flatten() else { return false };
        debug!(1, "{} now writes its small packets into a ring", self.peer_name);
        queue_pair.enqueue(create_address_message(eager_ring::RING_GRANT, &ring));
        self.reader = Some(RingReader::new(ring, parse_remote_address(request)));
        true
    }

    pub(super) fn on_ring_granted(&mut self, grant: MessageHeader) {
        self.writer.iter_mut().for_each(|writer| writer.ring = Some(parse_remote_address(grant)));
    }

    /// Queues a credit update for the eager ring's writer, if one is due. Returns whether it did.
    #[inline]
    pub(super) fn queue_credit_update(&mut self, is_sleeping: bool) -> bool {
        let Some(reader) = &mut self.reader else { return false };
        reader.set_sleeping(is_sleeping);
        let Some(credit) = reader.take_credit_update() else { return false };
        let local = LocalBuffer::Bytes(credit.to_word().to_ne_bytes()[..].into());
        self.rails[0].queue_pair.enqueue(WorkRequest {
            opcode: Opcode::Write(reader.credit_address),
            local,
            completion: None,
        });
        true
    }

    /// Registers each stripe of a buffer with the device of the rail that will carry it.
    ///
    /// # Safety
    /// `recv_buffer` is writable for `len` bytes, and outlives the regions.
    pub unsafe fn register_recv_buffer(&self, recv_buffer: *mut u8, len: usize) -> Option<(RemoteKey, Regions)> {
        let register_stripe = |(rail, range): (usize, Range<usize>)| {
            let Rail { queue_pair, device, .. } = &self.rails[rail];
            let (domain, access) = (queue_pair.device.domain, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
            // SAFETY: the caller's contract. The whole buffer is cached, because other peers stripe it differently.
            let region = unsafe {
                MemoryRegion::get_cached(domain, recv_buffer, len)
                    .or_else(|| MemoryRegion::new_uncached(domain, recv_buffer.add(range.start), range.len(), access))
            };
            (*device, region)
        };
        collect_regions(recv_buffer, self.rails.split_into_stripes(len).into_iter().map(register_stripe))
    }

    /// Queues RDMA writes into `target`. Each is followed on its rail by a `WRITE_DONE` message.
    ///
    /// # Safety
    /// `data` is readable for `len` bytes until they are reported.
    pub(super) unsafe fn put(&mut self, target: RemoteBuffer, data: *mut u8, len: usize, local_request_id: u64) {
        let RemoteBuffer { remote_request_id, key } = target;
        for (rail, range) in self.rails.split_into_stripes(len) {
            debug!(3, "to {} on rail {rail}: bytes {range:?} for request {remote_request_id:x}", self.peer_name);
            let Rail { queue_pair, remote_device, .. } = &mut self.rails[rail];
            // SAFETY: the caller's contract.
            for (offset, len, local) in unsafe { split_local_buffer(queue_pair, data, len, range) } {
                let opcode = Opcode::Write(resolve_key(&key, *remote_device, offset));
                let write_done = MessageHeader {
                    message_type: eager_ring::WRITE_DONE,
                    kind: len as u32,
                    words: [remote_request_id, offset as u64],
                    ..MessageHeader::default()
                };
                queue_pair.enqueue(WorkRequest { opcode, local, completion: None });
                queue_pair.enqueue(WorkRequest {
                    completion: Some((local_request_id, len)),
                    ..create_control_message(write_done)
                });
            }
        }
    }

    /// Queues an RDMA read or write on the first rail, so that it is ordered with the packets.
    ///
    /// # Safety
    /// `local` is valid for `len` bytes until they are reported.
    pub(super) unsafe fn queue_rdma(&mut self, op: RdmaOp, local: *mut u8, len: usize, local_request_id: u64) {
        let Rail { queue_pair, remote_device, .. } = &mut self.rails[0];
        let remote = resolve_key(&op.key, *remote_device, op.offset);
        let opcode = match op.direction {
            Direction::ToPeer => Opcode::Write(remote),
            Direction::FromPeer => Opcode::Read(remote),
        };
        // SAFETY: the caller's contract.
        for (offset, len, local) in unsafe { split_local_buffer(queue_pair, local, len, 0..len) } {
            let completion = Some((local_request_id, len));
            queue_pair.enqueue(WorkRequest { opcode: opcode.add_offset(offset), local, completion });
        }
    }
}
