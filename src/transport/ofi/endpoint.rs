//! A reliable datagram endpoint, with the objects that it needs. It wraps libfabric's calls and hides the provider's
//! memory registration modes.

use super::layouts::*;
use super::library::{Handle, call_op, check_status, copy_string, describe_error, get_library};
use super::provider::Provider;
use crate::shmem::Direction;
use std::ffi::{c_int, c_void};
use std::hash::{BuildHasher, RandomState};
use std::io::{Error, Result};
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::ptr::{null, null_mut};

const MAX_NAME_BYTES: usize = 256;
/// A random key collides with one in use only if the provider's keys are short.
const MAX_KEY_ATTEMPTS: u32 = 16;

pub type Region = Handle<fid_mr>;

/// The remote side of a read or write, in the provider's addressing.
#[derive(Clone, Copy)]
pub struct RemoteAddress {
    pub address: u64,
    pub key: u64,
}

/// The local side of an operation. `region` covers it if the provider has `FI_MR_LOCAL`.
pub struct LocalRange<'a> {
    pub address: *mut u8,
    pub len: usize,
    pub region: Option<&'a Region>,
}

impl LocalRange<'_> {
    fn to_descriptors(&self) -> (libc::iovec, *mut c_void) {
        // SAFETY: the region is open.
        let descriptor = self.region.map_or(null_mut(), |region| unsafe { (*region.0).mem_desc });
        (libc::iovec { iov_base: self.address.cast(), iov_len: self.len }, descriptor)
    }
}

pub enum Completions<'a> {
    Succeeded(&'a [fi_cq_msg_entry]),
    /// The context of the failed operation, which is null for an injected message.
    Failed(*mut c_void, Error),
}

/// The fields are in the order in which they must be closed.
pub struct Endpoint {
    endpoint: Handle<fid_ep>,
    address_vector: Handle<fid_av>,
    completion_queue: Handle<fid_cq>,
    domain: Handle<fid_domain>,
    fabric: Handle<fid_fabric>,
    wait_descriptor: Option<RawFd>,
    mr_mode: u64,
    key_mask: u64,
    /// Keys are hashes of a counter, so that a process outside the job cannot guess them.
    key_generator: (RandomState, u64),
    pub max_inject_bytes: usize,
}

/// Returns false if the provider has no resources, or is still connecting.
#[inline]
fn check_posted(status: isize, function: &str) -> Result<bool> {
    match status {
        0 => Ok(true),
        _ if status == -(FI_EAGAIN as isize) => Ok(false),
        _ => check_status(status as c_int, function).map(|()| true),
    }
}

impl Endpoint {
    /// At most `max_operations` may be posted at a time, because not every provider detects a queue overrun.
    pub fn open(provider: &Provider, max_operations: usize, peer_count: usize) -> Result<Self> {
        let (info, (attributes, domain_attributes, _, tx_attributes, _)) =
            (provider.info.0, provider.info.get_attributes());
        // SAFETY: each object is open when it is used, and the attribute structures outlive the calls.
        unsafe {
            let fabric =
                Handle::open("fi_fabric", |out| (get_library().fi_fabric)(attributes.fabric_attr, out, null_mut()))?;
            let domain = Handle::open("fi_domain", |out| call_op!(fabric.0, ops.domain(info, out, null_mut())))?;
            let open_queue = |wait_obj| {
                let mut attributes =
                    fi_cq_attr { size: max_operations, format: FI_CQ_FORMAT_MSG, wait_obj, ..Default::default() };
                Handle::open("fi_cq_open", |out| call_op!(domain.0, ops.cq_open(&mut attributes, out, null_mut())))
            };
            let waitable_queue = provider.tuning.is_connection_based.then(|| open_queue(FI_WAIT_FD).ok()).flatten();
            let wait_descriptor = waitable_queue.as_ref().and_then(|queue| {
                let mut descriptor: RawFd = -1;
                let status = call_op!(queue.as_fid(), ops.control(FI_GETWAIT as c_int, (&raw mut descriptor).cast()));
                (status == 0).then_some(descriptor)
            });
            let completion_queue = waitable_queue.map_or_else(|| open_queue(FI_WAIT_NONE), Ok)?;
            let mut av_attributes =
                fi_av_attr { type_: domain_attributes.av_type, count: peer_count, ..Default::default() };
            let address_vector =
                Handle::open("fi_av_open", |out| call_op!(domain.0, ops.av_open(&mut av_attributes, out, null_mut())))?;
            let endpoint = Handle::open("fi_endpoint", |out| call_op!(domain.0, ops.endpoint(info, out, null_mut())))?;
            endpoint.bind(&address_vector, 0)?;
            endpoint.bind(&completion_queue, FI_SEND | FI_RECV)?;
            endpoint.enable()?;
            Ok(Self {
                endpoint,
                address_vector,
                completion_queue,
                domain,
                fabric,
                wait_descriptor,
                mr_mode: domain_attributes.mr_mode as u64,
                // The top bit stays clear, because some providers compare keys as signed values.
                key_mask: u64::MAX >> (65 - 8 * domain_attributes.mr_key_size.clamp(1, 8)),
                key_generator: (RandomState::new(), 0),
                max_inject_bytes: tx_attributes.inject_size,
            })
        }
    }

    pub fn get_name(&self) -> Result<Vec<u8>> {
        let (mut name, mut len) = (vec![0u8; MAX_NAME_BYTES], MAX_NAME_BYTES);
        // SAFETY: the call writes at most `len` bytes.
        check_status(
            unsafe { call_op!(self.endpoint.0, cm.getname(name.as_mut_ptr().cast(), &mut len)) },
            "fi_getname",
        )?;
        name.truncate(len);
        Ok(name)
    }

    /// `name` is a result of [`Self::get_name`] with the same provider.
    pub fn insert_address(&mut self, name: &[u8]) -> Result<fi_addr_t> {
        let (mut padded, mut address) = ([0u64; MAX_NAME_BYTES / 8], 0);
        bytemuck::cast_slice_mut(&mut padded).iter_mut().zip(name).for_each(|(slot, byte)| *slot = *byte);
        // SAFETY: the call reads one name, and writes one address.
        let count = unsafe {
            call_op!(self.address_vector.0, ops.insert(padded.as_ptr().cast(), 1, &mut address, 0, null_mut()))
        };
        check_status(count, "fi_av_insert")?;
        if count == 1 { Ok(address) } else { Err(Error::other("fi_av_insert: the provider rejected its address")) }
    }

    /// # Safety
    /// The memory stays mapped, with the permissions that `access` needs, until the region is dropped.
    pub unsafe fn register(&mut self, address: *mut u8, len: usize, access: u64) -> Result<Region> {
        let region = Handle::open("fi_mr_reg", |out| {
            let mut statuses = (0..MAX_KEY_ATTEMPTS).map(|_| {
                self.key_generator.1 += 1;
                let key = self.key_generator.0.hash_one(self.key_generator.1) & self.key_mask;
                // SAFETY: the caller's contract.
                unsafe { call_op!(self.domain.0, mr.reg(address.cast(), len, access, 0, key, 0, out, null_mut())) }
            });
            statuses.find(|&status| status != -(FI_ENOKEY as c_int)).unwrap_or(-(FI_ENOKEY as c_int))
        })?;
        if self.mr_mode & FI_MR_ENDPOINT != 0 {
            region.bind(&self.endpoint, 0).and_then(|()| region.enable())?;
        }
        Ok(region)
    }

    pub fn needs_local_registration(&self) -> bool {
        self.mr_mode & FI_MR_LOCAL != 0
    }

    /// Returns `None` if the provider accesses local memory without a registration.
    ///
    /// # Safety
    /// As for [`Self::register`].
    pub unsafe fn register_local(&mut self, address: *mut u8, len: usize, access: u64) -> Result<Option<Region>> {
        // SAFETY: the caller's contract.
        self.needs_local_registration().then(|| unsafe { self.register(address, len, access) }).transpose()
    }

    /// How a peer addresses the first byte of `region`, which is at `address`.
    pub fn get_remote_address(&self, region: &Region, address: *mut u8) -> RemoteAddress {
        let address = if self.mr_mode & FI_MR_VIRT_ADDR != 0 { address as u64 } else { 0 };
        // SAFETY: the region is open.
        RemoteAddress { address, key: unsafe { (*region.0).key } }
    }

    /// Sends at most `max_inject_bytes`, with no completion.
    #[inline]
    pub fn inject(&mut self, to: fi_addr_t, message: &[u8]) -> Result<bool> {
        // SAFETY: the call copies the message.
        let status = unsafe { call_op!(self.endpoint.0, msg.inject(message.as_ptr().cast(), message.len(), to)) };
        check_posted(status, "fi_inject")
    }

    /// # Safety
    /// `local` and `context` are left to the provider until the operation completes.
    #[inline]
    pub unsafe fn post_receive(&mut self, local: LocalRange, context: *mut fi_context2) -> Result<bool> {
        let (libc::iovec { iov_base, iov_len }, descriptor) = local.to_descriptors();
        // SAFETY: the caller's contract.
        let status = unsafe {
            call_op!(self.endpoint.0, msg.recv(iov_base, iov_len, descriptor, fi_addr_t::MAX, context.cast()))
        };
        check_posted(status, "fi_recv")
    }

    /// # Safety
    /// As for [`Self::post_receive`].
    #[inline]
    pub unsafe fn post_send(&mut self, to: fi_addr_t, local: LocalRange, context: *mut fi_context2) -> Result<bool> {
        let (libc::iovec { iov_base, iov_len }, descriptor) = local.to_descriptors();
        // SAFETY: the caller's contract.
        let status = unsafe { call_op!(self.endpoint.0, msg.send(iov_base, iov_len, descriptor, to, context.cast())) };
        check_posted(status, "fi_send")
    }

    /// # Safety
    /// As for [`Self::post_receive`].
    pub unsafe fn post_rma(
        &mut self, to: fi_addr_t, direction: Direction, local: LocalRange, remote: RemoteAddress, flags: u64,
        context: *mut fi_context2,
    ) -> Result<bool> {
        let (iov, mut descriptor) = local.to_descriptors();
        let rma_iov = fi_rma_iov { addr: remote.address, len: local.len, key: remote.key };
        let message = fi_msg_rma {
            msg_iov: &iov,
            desc: &mut descriptor,
            iov_count: 1,
            addr: to,
            rma_iov: &rma_iov,
            rma_iov_count: 1,
            context: context.cast(),
            data: 0,
        };
        let (endpoint, flags) = (self.endpoint.0, flags | FI_COMPLETION);
        // SAFETY: the caller's contract. Without `FI_ASYNC_IOV`, the provider copies the descriptors.
        unsafe {
            match direction {
                Direction::ToPeer => check_posted(call_op!(endpoint, rma.writemsg(&message, flags)), "fi_writemsg"),
                Direction::FromPeer => check_posted(call_op!(endpoint, rma.readmsg(&message, flags)), "fi_readmsg"),
            }
        }
    }

    /// Also drives the provider's progress.
    #[inline]
    pub fn read_completions<'a>(&mut self, entries: &'a mut [MaybeUninit<fi_cq_msg_entry>]) -> Completions<'a> {
        // SAFETY: the call initializes `count` entries.
        unsafe {
            match call_op!(self.completion_queue.0, ops.read(entries.as_mut_ptr().cast(), entries.len())) {
                count @ 0.. => Completions::Succeeded(entries[..count as usize].assume_init_ref()),
                status if status == -(FI_EAGAIN as isize) || status == -(libc::EINTR as isize) => {
                    Completions::Succeeded(&[])
                }
                status if status == -(FI_EAVAIL as isize) => self.read_error(),
                status => fatal!("fi_cq_read: {}", describe_error(-status as c_int)),
            }
        }
    }

    #[cold]
    fn read_error(&mut self) -> Completions<'static> {
        let (queue, mut entry, mut text) = (self.completion_queue.0, fi_cq_err_entry::default(), [0; 256]);
        // SAFETY: the calls write only the entry and the text. The error's data is valid until the next read.
        unsafe {
            if call_op!(queue, ops.readerr(&mut entry, 0)) != 1 {
                return Completions::Succeeded(&[]);
            }
            let details = match entry.prov_errno {
                0 => null(),
                number => call_op!(queue, ops.strerror(number, entry.err_data, text.as_mut_ptr(), text.len())),
            };
            let (summary, details) = (describe_error(entry.err), copy_string(details));
            let is_redundant = details.is_empty() || details == summary;
            let message = if is_redundant { summary } else { format!("{summary} ({details})") };
            Completions::Failed(entry.op_context, Error::other(message))
        }
    }

    /// Returns a descriptor that becomes readable when the provider needs progress. Returns `None` if the provider has
    /// none, or needs progress now.
    pub fn prepare_wait(&mut self) -> Option<RawFd> {
        // SAFETY: the queue is open.
        self.wait_descriptor
            .filter(|_| unsafe { call_op!(self.fabric.0, ops.trywait(&mut self.completion_queue.as_fid(), 1)) } == 0)
    }
}
