//! The resources of each RDMA port, which all its queue pairs share.

use super::layouts::*;
use super::library::{CompletionQueue, call_device_op, check_pointer, check_status, ibv};
use super::memory::{BUFFER_BYTES, BufferPool, PinnedMemory, ProtectionDomain};
use super::port::{ActivePort, find_ports};
use crate::os::descriptors::run_with_stdio_reserved;
use rustix::process::{Resource, getrlimit};
use std::io;
use std::os::fd::BorrowedFd;
use std::sync::{Mutex, OnceLock, PoisonError};

pub const MAX_DEVICES: usize = 8;
/// The initial buffer counts to try in order, in case `RLIMIT_MEMLOCK` is low.
const INITIAL_RECV_BUFFERS: [usize; 2] = [32, 4];
const MAX_RECV_BUFFERS: usize = 4096;

pub struct Device {
    pub port_info: ActivePort,
    pub domain: ProtectionDomain,
    pub channel: *mut ibv_comp_channel,
    pub recv_cq: CompletionQueue,
    pub receive_queue: *mut ibv_srq,
    receive_queue_depth: usize,
    /// The slabs of receive buffers, and their total buffer count.
    recv_slabs: Mutex<(Vec<PinnedMemory>, usize)>,
    pub pool: BufferPool,
}

// SAFETY: libibverbs is thread-safe, and the receive buffers are read only by the holder of the library lock.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

/// The scatter-gather element of a receive buffer. Its address is the id of the work request.
pub type RecvBufferId = *mut ibv_sge;

/// The fastest ports, opened on first use and never closed. The error is the reason why there are none.
pub fn open_devices() -> Result<&'static [Device], &'static str> {
    static DEVICES: OnceLock<Result<Vec<Device>, String>> = OnceLock::new();
    let open_all = || {
        let (mut devices, mut failure) = (Vec::new(), String::new());
        for port_info in find_ports()?.into_iter().take(MAX_DEVICES) {
            let name = port_info.to_string();
            debug!(0, "opening RDMA port {name} with P_Key {:#x}", port_info.attributes.pkey);
            match Device::open(port_info) {
                Ok(device) => devices.push(device),
                Err(cause) => failure = format!("{name}: {cause}"),
            }
        }
        if devices.is_empty() { Err(failure) } else { Ok(devices) }
    };
    DEVICES
        .get_or_init(|| {
            run_with_stdio_reserved(open_all).inspect_err(|reason| debug!(0, "verbs is unavailable: {reason}"))
        })
        .as_deref()
        .map_err(String::as_str)
}

impl Device {
    fn open(port_info: ActivePort) -> io::Result<Self> {
        // The receive buffers of a port take at most an eighth of `RLIMIT_MEMLOCK`, beyond the initial ones.
        let memlock_bytes = getrlimit(Resource::Memlock).current.map_or(usize::MAX, |limit| limit as usize);
        let depth = (memlock_bytes / 8 / BUFFER_BYTES).clamp(INITIAL_RECV_BUFFERS[0], MAX_RECV_BUFFERS);
        let receive_queue_depth = depth.min(port_info.max_srq_depth.max(1));
        // SAFETY: the device is open, and no object created here is used after it is dropped.
        let device = unsafe {
            let domain = ProtectionDomain(check_pointer(
                (ibv().ibv_alloc_pd)(port_info.context),
                "allocate a protection domain",
            )?);
            let channel =
                check_pointer((ibv().ibv_create_comp_channel)(port_info.context), "create a completion channel")?;
            let pool = BufferPool::new(domain)?;
            let recv_cq = CompletionQueue::new(channel, receive_queue_depth)?;
            let mut attributes: ibv_srq_init_attr = std::mem::zeroed();
            (attributes.attr.max_wr, attributes.attr.max_sge) = (receive_queue_depth as u32, 1);
            let receive_queue =
                check_pointer((ibv().ibv_create_srq)(domain.0, &mut attributes), "create a shared receive queue")?;
            let recv_slabs = Mutex::default();
            Self { port_info, domain, channel, recv_cq, receive_queue, receive_queue_depth, recv_slabs, pool }
        };
        device.get_descriptors().into_iter().try_for_each(|descriptor| rustix::io::ioctl_fionbio(descriptor, true))?;
        let [preferred_count, min_count] = INITIAL_RECV_BUFFERS;
        device.reserve_recv_buffers(preferred_count).or_else(|_| device.reserve_recv_buffers(min_count))?;
        Ok(device)
    }

    /// Grows the shared receive queue to `count` buffers, or to its depth.
    pub fn reserve_recv_buffers(&self, count: usize) -> io::Result<()> {
        let (slabs, total_count) = &mut *self.recv_slabs.lock().unwrap_or_else(PoisonError::into_inner);
        let added_count = count.min(self.receive_queue_depth).saturating_sub(*total_count);
        if added_count == 0 {
            return Ok(());
        }
        let slab = slabs.push_mut(PinnedMemory::new(self.domain, added_count * BUFFER_BYTES, 0)?);
        *total_count += added_count;
        debug!(1, "{} has {total_count} receive buffers", self.port_info);
        let create_element = |index| ibv_sge {
            addr: (slab.as_ptr().expose_provenance() + index * BUFFER_BYTES) as u64,
            length: BUFFER_BYTES as u32,
            lkey: slab.region.local_key(),
        };
        let elements = Vec::from_iter((0..added_count).map(create_element)).leak();
        // SAFETY: the elements and the slab are never freed.
        elements.iter_mut().try_for_each(|element| unsafe { self.post_receive(element) })
    }

    /// # Safety
    /// `buffer` belongs to this device, and nothing reads it until it completes.
    pub unsafe fn post_receive(&self, buffer: RecvBufferId) -> io::Result<()> {
        let wr_id = buffer.expose_provenance() as u64;
        let mut request = ibv_recv_wr { wr_id, next: std::ptr::null_mut(), sg_list: buffer, num_sge: 1 };
        check_status(
            // SAFETY: the caller's contract.
            unsafe { call_device_op!(post_srq_recv(self.receive_queue, &mut request, &mut std::ptr::null_mut())) },
            "post a receive",
        )
    }

    /// They become readable when an armed completion queue gets a completion, and at an asynchronous event.
    pub fn get_descriptors(&self) -> [BorrowedFd<'_>; 2] {
        // SAFETY: the channel and the device are never closed.
        unsafe { [(*self.channel).fd, (*self.port_info.context).async_fd].map(|raw| BorrowedFd::borrow_raw(raw)) }
    }

    /// Acknowledges all completion events, so that the channel is no longer readable.
    pub fn drain_cq_events(&self) {
        let (mut queue, mut context) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the channel is nonblocking, and returns only open queues.
        unsafe {
            while (ibv().ibv_get_cq_event)(self.channel, &mut queue, &mut context) == 0 {
                (ibv().ibv_ack_cq_events)(queue, 1);
            }
        }
    }
}
