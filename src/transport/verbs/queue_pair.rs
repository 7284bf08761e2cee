//! A reliably connected (RC) queue pair, with its pending and in-flight work requests.

use super::device::Device;
use super::layouts::*;
use super::library::{CompletionQueue, call_device_op, check_completion, check_pointer, check_status, ibv};
use super::memory::{BUFFER_BYTES, MemoryRegion, PoolBuffer};
use super::port::PortAttributes;
use crate::runtime::settings;
use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::io::{Error, Result};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The inline data sizes to try. A device either rejects an unsupported size or grants a smaller one.
const INLINE_SIZES: [u32; 4] = [256, 96, 48, 0];
/// The timeout is 4 µs times two to this power, about one second, for each of 7 retransmissions.
const ACK_TIMEOUT: u8 = 18;
/// Retries without limit while the peer has no free receive buffer.
const INFINITE_RNR_RETRY: u8 = 7;
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// The limits that determine the memory of a queue pair.
#[derive(Clone, Copy)]
pub struct QueueSize {
    depth: usize,
    max_inline_bytes: u32,
}

impl QueueSize {
    pub const FULL: Self = Self { depth: 128, max_inline_bytes: INLINE_SIZES[0] };
    /// The send queue and the completion queue each fit one page.
    pub const COMPACT: Self = Self { depth: 16, max_inline_bytes: 96 };
}

/// An address in a peer's registered memory.
#[derive(Clone, Copy)]
pub struct RemoteAddress {
    pub address: u64,
    pub key: u32,
}

#[derive(Clone, Copy)]
pub enum Opcode {
    Send,
    Write(RemoteAddress),
    Read(RemoteAddress),
}

impl Opcode {
    /// The same operation, `offset` bytes further into the remote memory.
    pub fn add_offset(self, offset: usize) -> Self {
        let advance =
            |remote: RemoteAddress| RemoteAddress { address: remote.address.wrapping_add(offset as u64), ..remote };
        match self {
            Self::Send => Self::Send,
            Self::Write(remote) => Self::Write(advance(remote)),
            Self::Read(remote) => Self::Read(advance(remote)),
        }
    }
}

/// The local buffer of a work request.
pub enum LocalBuffer {
    Bytes(SmallVec<u8, 40>),
    /// It is copied through a pool buffer if it fits one. Otherwise it is registered just before it is posted, which
    /// overlaps the transfer of the previous work request.
    Unregistered(*mut u8, usize),
    Registered(*mut u8, usize, Rc<MemoryRegion>),
}

/// The request id and the byte count to report when a work request completes.
pub type Completion = (u64, usize);

pub struct WorkRequest {
    pub opcode: Opcode,
    pub local: LocalBuffer,
    pub completion: Option<Completion>,
}

#[derive(Default)]
struct InFlight {
    pool_buffer: Option<PoolBuffer>,
    /// Keeps the registration alive, and has the destination of an unregistered read.
    work: Option<WorkRequest>,
}

/// What the peer needs to connect to a queue pair.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct QpAddress {
    /// Zero if the queue pair could not be created.
    pub number: u32,
    first_psn: u32,
}

pub struct QueuePair {
    raw: *mut ibv_qp,
    pub device: &'static Device,
    /// Not shared, so that completions arrive in the order of `in_flight`, and `probe_path` can wait for one.
    send_cq: CompletionQueue,
    pub address: QpAddress,
    depth: usize,
    max_inline_bytes: usize,
    pub max_message_bytes: usize,
    pending: VecDeque<WorkRequest>,
    in_flight: VecDeque<InFlight>,
}

// SAFETY: a queue pair changes threads only once, from the wireup thread to the rank, while it has no work requests.
unsafe impl Send for QueuePair {}

/// Returns the queue pair that `create_qp` creates for the largest size that it accepts, and the granted inline size.
fn negotiate_inline_size(
    attributes: &mut ibv_qp_init_attr, max_bytes: u32, mut create_qp: impl FnMut(&mut ibv_qp_init_attr) -> *mut ibv_qp,
) -> (*mut ibv_qp, usize) {
    let try_size = |requested_bytes: u32| {
        attributes.cap.max_inline_data = requested_bytes;
        let raw = create_qp(attributes);
        (!raw.is_null()).then_some((raw, requested_bytes.min(attributes.cap.max_inline_data) as usize))
    };
    INLINE_SIZES.into_iter().filter(|&bytes| bytes <= max_bytes).find_map(try_size).unwrap_or_default()
}

impl QueuePair {
    pub fn new(device: &'static Device, QueueSize { depth, max_inline_bytes }: QueueSize) -> Result<Self> {
        // SAFETY: a device is never closed, and `drop` destroys the queue pair before its completion queue.
        unsafe {
            let send_cq = CompletionQueue::new(device.channel, depth)?;
            let mut attributes: ibv_qp_init_attr = std::mem::zeroed();
            (attributes.send_cq, attributes.recv_cq, attributes.srq) =
                (send_cq.0, device.recv_cq.0, device.receive_queue);
            (attributes.cap.max_send_wr, attributes.cap.max_send_sge, attributes.qp_type, attributes.sq_sig_all) =
                (depth as u32, 1, IBV_QPT_RC, 1);
            let (raw, inline) = negotiate_inline_size(&mut attributes, max_inline_bytes, |attributes| {
                (ibv().ibv_create_qp)(device.domain.0, attributes)
            });
            let number = (*check_pointer(raw, "create a queue pair")?).qp_num;
            let address = QpAddress { number, first_psn: crate::os::process::get_random_u64() as u32 >> 8 };
            let (pending, in_flight) = Default::default();
            Ok(Self {
                raw,
                device,
                send_cq,
                address,
                depth,
                max_inline_bytes: inline,
                max_message_bytes: 0,
                pending,
                in_flight,
            })
        }
    }

    pub fn connect(&mut self, remote_port: &PortAttributes, address: QpAddress) -> Result<()> {
        let local_port = &self.device.port_info;
        self.max_message_bytes = local_port.attributes.max_message_bytes.min(remote_port.max_message_bytes) as usize;
        // SAFETY: all zeroes is a valid value of the structure.
        let mut attributes: ibv_qp_attr = unsafe { std::mem::zeroed() };
        (attributes.port_num, attributes.pkey_index) = (local_port.number, local_port.pkey_index);
        attributes.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
        attributes.path_mtu = local_port.attributes.mtu.min(remote_port.mtu).into();
        (attributes.dest_qp_num, attributes.rq_psn, attributes.sq_psn) =
            (address.number, address.first_psn, self.address.first_psn);
        attributes.max_rd_atomic = local_port.attributes.max_reads.min(remote_port.max_reads) as u8;
        attributes.max_dest_rd_atomic = attributes.max_rd_atomic;
        (attributes.timeout, attributes.retry_cnt, attributes.rnr_retry, attributes.min_rnr_timer) =
            (ACK_TIMEOUT, 7, INFINITE_RNR_RETRY, 12);
        (attributes.ah_attr.dlid, attributes.ah_attr.port_num) = (remote_port.lid, local_port.number);
        attributes.ah_attr.sl = settings().service_level as u8;
        if local_port.attributes.needs_grh(remote_port) {
            (attributes.ah_attr.is_global, attributes.ah_attr.grh.traffic_class) = (1, local_port.traffic_class);
            (attributes.ah_attr.grh.dgid.raw, attributes.ah_attr.grh.sgid_index, attributes.ah_attr.grh.hop_limit) =
                (remote_port.gid, local_port.gid_index, 64);
        }
        let path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN;
        for (state, fields) in [
            (IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
            (IBV_QPS_RTR, path | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
            (
                IBV_QPS_RTS,
                IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
            ),
        ] {
            attributes.qp_state = state;
            // SAFETY: the queue pair is open.
            check_status(
                unsafe { (ibv().ibv_modify_qp)(self.raw, &mut attributes, fields | IBV_QP_STATE) },
                "connect a queue pair",
            )?;
        }
        Ok(())
    }

    /// Verifies that the two ports are connected, with a zero-length RDMA write.
    pub fn probe_path(&mut self) -> Result<()> {
        self.post(Opcode::Write(RemoteAddress { address: 0, key: 0 }), std::ptr::null(), 0, None, InFlight::default())?;
        let start = Instant::now();
        while !self.is_idle() {
            if start.elapsed() > PROBE_TIMEOUT {
                return Err(Error::other("the remote port does not respond"));
            }
            std::thread::sleep(start.elapsed() / 4);
            self.poll_completions(|_| {})?;
        }
        Ok(())
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty() && self.pending.is_empty()
    }

    pub fn arm(&self) {
        self.send_cq.arm();
    }

    /// Without a `key`, the data is sent inline.
    #[inline]
    fn post(
        &mut self, opcode: Opcode, address: *const u8, len: usize, key: Option<u32>, in_flight: InFlight,
    ) -> Result<()> {
        let mut range = ibv_sge { addr: address as u64, length: len as u32, lkey: key.unwrap_or(0) };
        // SAFETY: all zeroes is a valid value of the structure.
        let mut request: ibv_send_wr = unsafe { std::mem::zeroed() };
        (request.sg_list, request.num_sge) = (&mut range, (len > 0).into());
        request.send_flags = if key.is_none() && len > 0 { IBV_SEND_INLINE } else { 0 };
        request.opcode = match opcode {
            Opcode::Send => IBV_WR_SEND,
            Opcode::Write(_) => IBV_WR_RDMA_WRITE,
            Opcode::Read(_) => IBV_WR_RDMA_READ,
        };
        if let Opcode::Write(remote) | Opcode::Read(remote) = opcode {
            (request.wr.rdma.remote_addr, request.wr.rdma.rkey) = (remote.address, remote.key);
        }
        self.in_flight.push_back(in_flight);
        // SAFETY: `self.in_flight` keeps the memory registered until the request completes.
        check_status(
            unsafe { call_device_op!(post_send(self.raw, &mut request, &mut std::ptr::null_mut())) },
            "post a send",
        )
    }

    /// Posts `len` bytes that `pack` writes. Returns false if a queue or the pool is full, or other work is pending.
    #[inline]
    pub fn try_post(&mut self, opcode: Opcode, len: usize, pack: impl FnOnce(*mut u8)) -> Result<bool> {
        if !self.pending.is_empty() || self.in_flight.len() == self.depth {
            return Ok(false);
        }
        if len <= self.max_inline_bytes {
            let mut bytes = [0u64; INLINE_SIZES[0] as usize / 8];
            pack(bytes.as_mut_ptr().cast());
            return self.post(opcode, bytes.as_ptr().cast(), len, None, InFlight::default()).map(|()| true);
        }
        let Some(pool_buffer) = self.device.pool.allocate() else { return Ok(false) };
        pack(pool_buffer.address);
        self.post(
            opcode,
            pool_buffer.address,
            len,
            Some(pool_buffer.key),
            InFlight { pool_buffer: Some(pool_buffer), work: None },
        )
        .map(|()| true)
    }

    /// Adds a work request for the next [`Self::post_pending`] or [`Self::poll_completions`] to post.
    pub fn enqueue(&mut self, work: WorkRequest) {
        self.pending.push_back(work);
    }

    pub fn post_pending(&mut self) -> Result<()> {
        while self.in_flight.len() < self.depth
            && let Some(mut work) = self.pending.pop_front()
        {
            if let LocalBuffer::Unregistered(address, len) = work.local
                && len > BUFFER_BYTES
            {
                let access = if matches!(work.opcode, Opcode::Read(_)) { IBV_ACCESS_LOCAL_WRITE } else { 0 };
                // SAFETY: the buffer is valid until its completion is reported, which drops the region.
                let Some(region) = (unsafe { MemoryRegion::new_uncached(self.device.domain, address, len, access) })
                else {
                    self.requeue_as_copies(&work, address, len);
                    continue;
                };
                work.local = LocalBuffer::Registered(address, len, region);
            }
            let (opcode, is_read) = (work.opcode, matches!(work.opcode, Opcode::Read(_)));
            let (mut address, len, mut key) = match &work.local {
                LocalBuffer::Bytes(bytes) => (bytes.as_ptr(), bytes.len(), None),
                LocalBuffer::Unregistered(address, len) => (address.cast_const(), *len, None),
                LocalBuffer::Registered(address, len, region) => (address.cast_const(), *len, Some(region.local_key())),
            };
            let mut pool_buffer = None;
            if key.is_none() && (is_read || len > self.max_inline_bytes) {
                let Some(buffer) = self.device.pool.allocate() else {
                    self.pending.push_front(work);
                    break;
                };
                if !is_read {
                    // SAFETY: unregistered data fits a pool buffer, and stays valid until its completion is reported.
                    unsafe { buffer.address.copy_from_nonoverlapping(address, len) };
                }
                (address, key) = (buffer.address.cast_const(), Some(buffer.key));
                pool_buffer = Some(buffer);
            }
            // The posted request may point into `work`, so `work` is moved only afterwards.
            let posted = self.post(opcode, address, len, key, InFlight { pool_buffer, work: None });
            self.in_flight.back_mut().expect("just posted").work = Some(work);
            posted?;
        }
        Ok(())
    }

    /// Splits an RDMA operation whose buffer cannot be registered into fragments that fit a pool buffer.
    #[cold]
    fn requeue_as_copies(&mut self, work: &WorkRequest, address: *mut u8, len: usize) {
        let mut completion = work.completion;
        for offset in (0..len).step_by(BUFFER_BYTES).rev() {
            let local = LocalBuffer::Unregistered(address.wrapping_add(offset), BUFFER_BYTES.min(len - offset));
            let opcode = work.opcode.add_offset(offset);
            self.pending.push_front(WorkRequest { opcode, local, completion: completion.take() });
        }
    }

    /// Reports the completed work requests, and posts pending ones.
    pub fn poll_completions(&mut self, mut on_completion: impl FnMut(Completion)) -> Result<()> {
        let mut result = Ok(());
        self.send_cq.drain(|completion| {
            if result.is_ok() {
                result = check_completion(completion);
            }
            let Some(InFlight { pool_buffer, work: Some(work) }) = self.in_flight.pop_front_if(|_| result.is_ok())
            else {
                return;
            };
            if let (Opcode::Read(_), LocalBuffer::Unregistered(destination, len), Some(pool_buffer)) =
                (work.opcode, &work.local, pool_buffer)
            {
                // SAFETY: `destination` is valid until the completion is reported, and the read has completed.
                unsafe { destination.copy_from_nonoverlapping(pool_buffer.address, *len) };
            }
            work.completion.map(&mut on_completion);
        });
        result.and_then(|()| self.post_pending())
    }

    /// The completions of all work requests that have not completed.
    pub fn iter_unfinished(&self) -> impl Iterator<Item = Completion> {
        self.in_flight
            .iter()
            .filter_map(|in_flight| in_flight.work.as_ref())
            .chain(&self.pending)
            .filter_map(|work| work.completion)
    }
}

impl Drop for QueuePair {
    fn drop(&mut self) {
        debug!(1, "closing queue pair {} of {}", self.address.number, self.device.port_info.name);
        // SAFETY: this is the queue pair's only owner. Its completion queue and regions are dropped afterwards.
        unsafe { (ibv().ibv_destroy_qp)(self.raw) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_inline_size_to_granted_size() {
        for (accepted_bytes, granted_bytes, expected_bytes) in
            [(256, 0, 0), (256, 32, 32), (256, 316, 256), (96, 96, 96)]
        {
            // SAFETY: all zeroes is a valid value of the structure.
            let mut attributes = unsafe { std::mem::zeroed() };
            let (_, inline_bytes) = negotiate_inline_size(&mut attributes, 256, |attributes| {
                let requested_bytes = std::mem::replace(&mut attributes.cap.max_inline_data, granted_bytes);
                if requested_bytes <= accepted_bytes { std::ptr::dangling_mut() } else { std::ptr::null_mut() }
            });
            assert_eq!(inline_bytes, expected_bytes);
        }
    }
}
