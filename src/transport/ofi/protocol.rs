//! Ordered, flow-controlled delivery over reliable datagrams. The rank and the I/O thread share it under a mutex.
//!
//! A link to a peer starts with `Connect` and `Accept`, which exchange link indexes. It ends with an acknowledged
//! `Close` from each side, because a send can complete before its data would survive the sender's exit.

use super::endpoint::{Completions, Endpoint, RemoteAddress};
use super::layouts::*;
use super::link::{Link, LinkState, Message, Stopwatch};
use super::message::{CONTROL_FLAG, Control, HEADER_BYTES, MessageHeader, NO_LINK};
use super::operation::{Buffer, BufferPool, Operation, PostedOperations, Rma};
use super::provider::{Provider, Tuning};
use crate::os::process::get_random_u64;
use crate::runtime::hash::FxHashMap;
use crate::runtime::settings;
use crate::shmem::Direction;
use crate::transport::address::OfiAddress;
use crate::transport::address_vector::ProcessId;
use crate::transport::tcp::frame::Frame;
use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{Error, Result};
use std::mem::MaybeUninit;
use std::time::Duration;

const MAX_POSTED_TRANSMITS: usize = 512;
/// Keeps an unresponsive peer from taking all contexts and buffers.
const MAX_POSTED_PER_LINK: usize = 64;
const MAX_SEND_BUFFERS: usize = 256;
const MAX_COMPLETIONS_PER_POLL: usize = 64;
const MAX_RMA_BYTES: usize = 1 << 30;
/// How long finalization waits for sends to a peer that may have exited. Some providers retry those forever.
const SEND_LINGER_TIMEOUT: Duration = Duration::from_secs(1);
/// How long it waits for such a peer's `CloseAck`. A provider that retransmits in software can lose that at exit.
const ACK_LINGER_TIMEOUT: Duration = Duration::from_millis(200);

/// What the rank must handle. Each `u32` is a link index.
pub enum Delivery {
    Batch(u32, Message),
    WriteDone { link: u32, request_id: u64, offset: usize, len: usize },
    RmaDone { request_id: u64, len: usize },
    Failure(Option<u32>, Error),
}

/// How the end of a read or write is reported.
#[derive(Clone, Copy)]
pub enum RmaKind {
    /// To the target too, which exposed its buffer with this request id.
    Put(u64),
    /// Only to the origin, when the data is in the destination memory.
    OneSided(Direction),
}

pub struct Protocol {
    pub endpoint: Endpoint,
    pub address: OfiAddress,
    pub links: Vec<Link>,
    pub deliveries: VecDeque<Delivery>,
    local_id: ProcessId,
    tuning: Tuning,
    has_send_after_write: bool,
    max_rma_bytes: usize,
    link_indices: FxHashMap<ProcessId, u32>,
    /// The links that are connecting, or have unposted work.
    unflushed_links: Vec<u32>,
    buffers: BufferPool,
    posted: PostedOperations,
    posted_receive_count: usize,
    posted_transmit_count: usize,
    /// The links on which this process needs RMA polling, plus those on which the peer does.
    rma_activity_count: usize,
    /// Runs while [`Self::try_close`] waits.
    close_time: Option<Stopwatch>,
}

fn get_network_timeout() -> Duration {
    Duration::from_secs(settings().network_timeout.into())
}

/// Opening and closing.
impl Protocol {
    pub fn open(provider: &Provider, local_id: ProcessId, peer_count: usize) -> Result<Self> {
        let (info, _, limits, _, receive_attributes) = provider.info.get_attributes();
        let mut tuning = provider.tuning;
        tuning.message_bytes = tuning.message_bytes.min(limits.max_msg_size);
        tuning.posted_receive_count = tuning.posted_receive_count.min(receive_attributes.size);
        let max_operations = MAX_POSTED_TRANSMITS + tuning.posted_receive_count;
        let endpoint = Endpoint::open(provider, max_operations, peer_count)?;
        // cxi reaches only the endpoints in the first of these virtual networks.
        let vni = std::env::var("SLINGSHOT_VNIS").ok().and_then(|list| list.split(',').next().map(String::from));
        let wire_format = (info.addr_format, limits.protocol, limits.protocol_version, tuning.message_bytes, vni);
        let fabric_id =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((provider.info.get_provider_name(), wire_format));
        let mut this = Self {
            address: OfiAddress { fabric_id, token: get_random_u64(), name: endpoint.get_name()? },
            endpoint,
            links: Vec::new(),
            deliveries: VecDeque::new(),
            local_id,
            tuning,
            has_send_after_write: provider.has_send_after_write,
            max_rma_bytes: limits.max_msg_size.min(MAX_RMA_BYTES),
            link_indices: FxHashMap::default(),
            unflushed_links: Vec::new(),
            buffers: BufferPool::new(tuning.message_bytes),
            posted: PostedOperations::new(max_operations),
            posted_receive_count: 0,
            posted_transmit_count: 0,
            rma_activity_count: 0,
            close_time: None,
        };
        // The spare buffer guarantees that this process can send, whatever it can register later.
        let spare = this.buffers.acquire(&mut this.endpoint)?;
        this.post_receives()?;
        this.buffers.release(spare);
        Ok(this)
    }

    pub fn get_tuning(&self) -> Tuning {
        self.tuning
    }

    fn create_link(&mut self, id: ProcessId, address: &OfiAddress) -> Result<u32> {
        let (index, header) =
            (self.links.len() as u32, MessageHeader { token: address.token, link: NO_LINK, sequence: 0 });
        self.links.push(Link::new(id, self.endpoint.insert_address(&address.name)?, header));
        self.link_indices.insert(id, index);
        Ok(index)
    }

    /// Does nothing if the peer has connected first.
    pub fn connect(&mut self, id: ProcessId, address: &OfiAddress) -> Result<()> {
        if !self.link_indices.contains_key(&id) {
            let link = self.create_link(id, address)?;
            let request = Control::Connect { id: self.local_id, link, address: Box::new(self.address.clone()) };
            self.submit(link, Operation::Control(self.links[link as usize].next_header, request));
        }
        Ok(())
    }

    fn accept(&mut self, id: ProcessId, remote_link: u32, address: &OfiAddress) {
        match self.link_indices.get(&id).copied().map_or_else(|| self.create_link(id, address), Ok) {
            Ok(link) => {
                self.set_connected(link, remote_link);
                self.send_control(link, Control::Accept { link });
            }
            Err(cause) => self.deliveries.push_back(Delivery::Failure(None, cause)),
        }
    }

    fn set_connected(&mut self, index: u32, remote_link: u32) {
        let link = &mut self.links[index as usize];
        if link.state == LinkState::Connecting {
            (link.state, link.next_header.link) = (LinkState::Open, remote_link);
        }
    }

    fn send_close(&mut self, index: u32) {
        self.seal_batch(index);
        let link = &mut self.links[index as usize];
        link.add_credit(u64::MAX);
        link.unacknowledged_close_count += 1;
        self.send_control(index, Control::Close);
    }

    /// Notifies all peers that this process may exit. Returns whether they have received all that it has sent.
    pub fn try_close(&mut self) -> bool {
        for index in 0..self.links.len() {
            if self.links[index].state == LinkState::Open {
                self.links[index].state = LinkState::CloseSent;
                self.send_close(index as u32);
            }
        }
        let elapsed = self.close_time.get_or_insert_with(Stopwatch::start).read_elapsed();
        let mut is_closed = true;
        for link in self.links.iter_mut().filter(|link| link.state != LinkState::Failed) {
            let timeout = match (link.has_peer_closed, link.is_idle()) {
                (true, true) if link.unacknowledged_close_count == 0 => continue,
                (true, true) => ACK_LINGER_TIMEOUT,
                (true, false) => SEND_LINGER_TIMEOUT,
                (false, _) => get_network_timeout(),
            };
            if elapsed < timeout {
                is_closed = false;
            } else if std::mem::replace(&mut link.state, LinkState::Closed) != LinkState::Closed {
                debug!(1, "rank {} did not acknowledge the end of its libfabric link", link.id.rank);
            }
        }
        self.close_time.take_if(|_| is_closed);
        is_closed
    }

    /// Whether nothing is in flight to a peer that still needs it.
    pub fn is_idle(&self) -> bool {
        self.links.iter().all(|link| match link.state {
            LinkState::Open => link.is_idle(),
            LinkState::Closed | LinkState::Failed => true,
            LinkState::Connecting | LinkState::CloseSent => false,
        })
    }

    #[cold]
    pub fn fail_link(&mut self, index: u32, cause: Error) {
        let link = &mut self.links[index as usize];
        debug!(1, "closed the libfabric link to rank {}: {cause}", link.id.rank);
        let previous_state = std::mem::replace(&mut link.state, LinkState::Failed);
        if matches!(previous_state, LinkState::Connecting | LinkState::Open) && !link.has_peer_closed {
            self.deliveries.push_back(Delivery::Failure(Some(index), cause));
        }
        let batch = link.batch.take().map(|(buffer, len)| Operation::Send(buffer, len));
        std::mem::take(&mut link.backlog).into_iter().chain(batch).for_each(|unposted| self.retire(index, unposted));
    }
}

/// Sending.
impl Protocol {
    /// Appends a packet to the link's batch, and sends the batch if it is full or `flushes` is set. Returns false,
    /// without calling `pack`, if the link cannot take the packet yet.
    #[inline]
    pub fn send_packet(&mut self, index: u32, frame: Frame, pack: impl FnOnce(*mut u8), flushes: bool) -> bool {
        let batch = self.links[index as usize].batch.as_ref();
        if batch.is_none_or(|(_, len)| len + frame.size() > self.tuning.message_bytes) {
            self.seal_batch(index);
            if !self.open_batch(index) {
                return self.links[index as usize].state == LinkState::Failed;
            }
        }
        let (buffer, len) = self.links[index as usize].batch.as_mut().expect("a batch is open");
        // SAFETY: the frame fits into the buffer.
        unsafe { frame.write(buffer.as_ptr().add(*len), pack) };
        *len += frame.size();
        if flushes || *len >= self.tuning.batch_bytes {
            self.seal_batch(index);
        } else {
            self.list_if_unflushed(index);
        }
        true
    }

    #[inline]
    fn open_batch(&mut self, index: u32) -> bool {
        let link = &mut self.links[index as usize];
        link.reopen();
        let can_send = link.state == LinkState::Open && link.backlog.is_empty() && link.has_credit();
        let Some(buffer) = can_send.then(|| self.acquire_send_buffer()).flatten() else { return false };
        self.links[index as usize].batch = Some((buffer, HEADER_BYTES));
        true
    }

    #[inline]
    fn acquire_send_buffer(&mut self) -> Option<Buffer> {
        (self.buffers.get_used_count() < self.tuning.posted_receive_count + MAX_SEND_BUFFERS).then_some(())?;
        self.buffers.acquire(&mut self.endpoint).ok()
    }

    /// Sends the link's batch, if it has one.
    #[inline]
    pub fn seal_batch(&mut self, index: u32) {
        let link = &mut self.links[index as usize];
        if let Some((buffer, len)) = link.batch.take() {
            buffer.write_header(link.allocate_header());
            link.charge_batch(len);
            self.submit(index, Operation::Send(buffer, len));
        }
    }

    fn send_control(&mut self, index: u32, control: Control) {
        let header = self.links[index as usize].allocate_header();
        self.submit(index, Operation::Control(header, control));
    }

    /// Returns false, with no effect, if the peer is not connected or the memory cannot be registered.
    ///
    /// # Safety
    /// `local` is valid for `len` bytes until [`Delivery::RmaDone`] has reported all.
    pub unsafe fn start_rma(
        &mut self, index: u32, kind: RmaKind, local: *mut u8, len: usize, remote: RemoteAddress, request_id: u64,
    ) -> bool {
        let link = &mut self.links[index as usize];
        link.reopen();
        if link.state != LinkState::Open {
            return false;
        }
        let offsets = (0..len).step_by(self.max_rma_bytes);
        let operations = offsets.map(|offset| {
            let len = (len - offset).min(self.max_rma_bytes);
            let (direction, notification) = match kind {
                RmaKind::Put(request_id) => (Direction::ToPeer, Some(Control::WriteDone { request_id, offset, len })),
                RmaKind::OneSided(direction) => (direction, None),
            };
            let is_ordered = notification.is_some() && self.has_send_after_write;
            let flags = if direction == Direction::ToPeer && !is_ordered { FI_DELIVERY_COMPLETE } else { 0 };
            let (local, remote) =
                (local.wrapping_add(offset), RemoteAddress { address: remote.address + offset as u64, ..remote });
            let mut rma = Rma {
                direction,
                local,
                len,
                remote,
                request_id,
                flags,
                bounce_buffer: None,
                region: None,
                notification,
            };
            // SAFETY: the caller's contract.
            unsafe { self.prepare_local_memory(&mut rma) }.map(|()| Box::new(rma))
        });
        let Ok(operations) = operations.collect::<Result<Vec<_>>>() else { return false };
        for mut rma in operations {
            let notification = rma.notification.take_if(|_| self.has_send_after_write);
            self.update_rma_activity(index, rma.len, true);
            self.submit(index, Operation::Rma(rma));
            notification.into_iter().for_each(|notification| self.send_control(index, notification));
        }
        true
    }

    /// Records the start or the end of a read or write of `len` bytes, and tells the target whether it must poll.
    fn update_rma_activity(&mut self, index: u32, len: usize, is_active: bool) {
        if self.tuning.needs_rma_polling && len >= self.tuning.message_bytes {
            let count = &mut self.links[index as usize].polled_rma_count;
            *count = if is_active { *count + 1 } else { *count - 1 };
            if *count == usize::from(is_active) {
                self.count_rma_activity(is_active);
                self.send_control(index, Control::RmaActivity { is_active });
            }
        }
    }

    fn count_rma_activity(&mut self, is_active: bool) {
        self.rma_activity_count = self.rma_activity_count.saturating_add_signed(if is_active { 1 } else { -1 });
    }

    /// Whether polls that report no progress still advance a transfer.
    pub fn has_rma_activity(&self) -> bool {
        self.rma_activity_count > 0
    }

    /// # Safety
    /// As for [`Self::start_rma`].
    unsafe fn prepare_local_memory(&mut self, rma: &mut Rma) -> Result<()> {
        if self.endpoint.needs_local_registration() && rma.len <= self.buffers.buffer_bytes {
            rma.bounce_buffer = self.acquire_send_buffer();
        }
        let is_write = rma.direction == Direction::ToPeer;
        // SAFETY: the caller's contract, and a bounce buffer holds `len` bytes.
        unsafe {
            match &rma.bounce_buffer {
                Some(buffer) if is_write => buffer.as_ptr().copy_from_nonoverlapping(rma.local, rma.len),
                Some(_) => {}
                None => {
                    let access = if is_write { FI_WRITE } else { FI_READ };
                    rma.region = self.endpoint.register_local(rma.local, rma.len, access)?;
                }
            }
        }
        Ok(())
    }

    /// Posts `operation`, or appends it to the link's backlog.
    #[inline]
    fn submit(&mut self, index: u32, operation: Operation) {
        let is_first = self.links[index as usize].backlog.is_empty();
        let unposted = if is_first { self.try_post(index, operation) } else { Some(operation) };
        self.links[index as usize].backlog.extend(unposted);
        self.list_if_unflushed(index);
    }

    #[inline]
    fn list_if_unflushed(&mut self, index: u32) {
        let link = &mut self.links[index as usize];
        if !link.is_listed && (link.has_unposted_work() || link.state == LinkState::Connecting) {
            link.is_listed = true;
            self.unflushed_links.push(index);
        }
    }

    pub fn has_unflushed_links(&self) -> bool {
        !self.unflushed_links.is_empty()
    }

    /// Returns `operation` if it must be retried.
    #[inline]
    fn try_post(&mut self, index: u32, operation: Operation) -> Option<Operation> {
        let link = &self.links[index as usize];
        if link.state == LinkState::Failed {
            self.retire(index, operation);
            return None;
        }
        let has_capacity = link.posted_count < MAX_POSTED_PER_LINK && self.posted_transmit_count < MAX_POSTED_TRANSMITS;
        let (true, Some(context)) = (has_capacity, self.posted.peek_context()) else { return Some(operation) };
        let mut original = None;
        let operation = if let Operation::Control(header, control) = &operation {
            let Ok(buffer) = self.buffers.acquire(&mut self.endpoint) else { return Some(operation) };
            let len = buffer.write_control(*header, control);
            original = Some(operation);
            Operation::Send(buffer, len)
        } else {
            operation
        };
        let is_injected = matches!(operation, Operation::Send(_, len) if len <= self.endpoint.max_inject_bytes);
        // SAFETY: `posted` keeps the operation's memory until it completes.
        let result = unsafe {
            match &operation {
                Operation::Send(buffer, len) if is_injected => {
                    self.endpoint.inject(link.address, std::slice::from_raw_parts(buffer.as_ptr(), *len))
                }
                Operation::Send(buffer, len) => self.endpoint.post_send(link.address, buffer.get_range(*len), context),
                Operation::Rma(rma) => {
                    let local = rma.get_local_range();
                    self.endpoint.post_rma(link.address, rma.direction, local, rma.remote, rma.flags, context)
                }
                Operation::Receive(_) | Operation::Control(..) => unreachable!("it is a send or an RMA operation"),
            }
        };
        match result {
            Ok(true) if !is_injected => {
                self.posted.insert(index, operation);
                self.posted_transmit_count += 1;
                self.links[index as usize].posted_count += 1;
            }
            Ok(false) if original.is_none() => return Some(operation),
            Ok(is_sent) => {
                self.retire(index, operation);
                return original.filter(|_| !is_sent);
            }
            Err(cause) => {
                self.fail_link(index, cause);
                self.retire(index, operation);
            }
        }
        None
    }

    /// Releases an operation that has completed or failed.
    #[inline]
    fn retire(&mut self, index: u32, operation: Operation) {
        match operation {
            Operation::Receive(buffer) | Operation::Send(buffer, _) => self.buffers.release(buffer),
            Operation::Control(..) => {}
            Operation::Rma(rma) => self.retire_rma(index, *rma),
        }
    }

    fn retire_rma(&mut self, index: u32, rma: Rma) {
        if let Some(buffer) = rma.bounce_buffer {
            if rma.direction == Direction::FromPeer {
                // SAFETY: `local` is valid until the completion is reported.
                unsafe { rma.local.copy_from_nonoverlapping(buffer.as_ptr(), rma.len) };
            }
            self.buffers.release(buffer);
        }
        self.deliveries.push_back(Delivery::RmaDone { request_id: rma.request_id, len: rma.len });
        rma.notification.into_iter().for_each(|notification| self.send_control(index, notification));
        self.update_rma_activity(index, rma.len, false);
    }

    /// Sends all batches, and retries all backlogs. Returns whether the provider accepted a backlogged operation.
    #[inline]
    pub fn flush_links(&mut self) -> bool {
        self.has_unflushed_links() && self.flush_listed_links()
    }

    fn flush_listed_links(&mut self) -> bool {
        let (mut indices, mut has_progressed) = (std::mem::take(&mut self.unflushed_links), false);
        indices.retain(|&index| {
            while let Some(operation) = self.links[index as usize].backlog.pop_front() {
                if let Some(unposted) = self.try_post(index, operation) {
                    self.links[index as usize].backlog.push_front(unposted);
                    break;
                }
                has_progressed = true;
            }
            self.seal_batch(index);
            self.check_connect_timeout(index);
            let link = &mut self.links[index as usize];
            link.is_listed = link.has_unposted_work() || link.state == LinkState::Connecting;
            link.is_listed
        });
        indices.append(&mut self.unflushed_links);
        self.unflushed_links = indices;
        has_progressed
    }

    fn check_connect_timeout(&mut self, index: u32) {
        let link = &mut self.links[index as usize];
        if link.state == LinkState::Connecting && link.connect_time.read_elapsed() > get_network_timeout() {
            let seconds = get_network_timeout().as_secs();
            let message = format!(
                "no reply to the first message for {seconds} seconds (FERRY_NETWORK_TIMEOUT sets the timeout, and \
                 FERRY_TRANSPORTS=shm,tcp avoids libfabric)"
            );
            self.fail_link(index, Error::other(message));
        }
    }
}

/// Receiving.
impl Protocol {
    #[inline]
    fn post_receives(&mut self) -> Result<()> {
        while self.posted_receive_count < self.tuning.posted_receive_count
            && let Some(context) = self.posted.peek_context()
        {
            let buffer = self.buffers.acquire(&mut self.endpoint)?;
            // SAFETY: `posted` keeps the buffer until the receive completes.
            let result = unsafe { self.endpoint.post_receive(buffer.get_range(self.buffers.buffer_bytes), context) };
            if !matches!(result, Ok(true)) {
                self.buffers.release(buffer);
                return result.map(drop);
            }
            self.posted.insert(NO_LINK, Operation::Receive(buffer));
            self.posted_receive_count += 1;
        }
        Ok(())
    }

    /// Flushes the links and handles completions. Returns whether anything happened. With `is_background`, batches
    /// are moved to the heap, because the rank may not consume them soon.
    #[inline]
    pub fn poll(&mut self, is_background: bool) -> bool {
        let has_posted = self.flush_links();
        // A failure is temporary while any buffer is in use.
        if let Err(cause) = self.post_receives()
            && self.buffers.get_used_count() == 0
        {
            self.deliveries.push_back(Delivery::Failure(None, cause));
        }
        let mut entries = [MaybeUninit::uninit(); MAX_COMPLETIONS_PER_POLL];
        match self.endpoint.read_completions(&mut entries) {
            Completions::Succeeded([]) => return has_posted,
            Completions::Succeeded(entries) => {
                for entry in entries {
                    match self.take_posted(entry.op_context) {
                        Some((_, Operation::Receive(buffer))) => {
                            let len = entry.len.min(self.buffers.buffer_bytes);
                            self.on_receive(Message::new(buffer, len), is_background);
                        }
                        Some((index, operation)) => self.retire(index, operation),
                        None => {}
                    }
                }
            }
            Completions::Failed(context, cause) => self.on_error(context, cause),
        }
        true
    }

    #[inline]
    fn take_posted(&mut self, context: *mut std::ffi::c_void) -> Option<(u32, Operation)> {
        let (index, operation) = self.posted.remove(context)?;
        if let Some(link) = self.links.get_mut(index as usize) {
            link.posted_count -= 1;
            self.posted_transmit_count -= 1;
        } else {
            self.posted_receive_count -= 1;
        }
        Some((index, operation))
    }

    #[cold]
    fn on_error(&mut self, context: *mut std::ffi::c_void, cause: Error) {
        match self.take_posted(context) {
            // The sender has exited, which its launcher reports, or is outside the job.
            Some((_, Operation::Receive(buffer))) => {
                debug!(1, "a libfabric receive failed: {cause}");
                self.buffers.release(buffer);
            }
            Some((index, operation)) => {
                self.fail_link(index, cause);
                self.retire(index, operation);
            }
            // The error names no peer, and is expected if any may have exited.
            None if self.links.iter().any(|link| link.has_peer_closed || link.state == LinkState::CloseSent) => {
                debug!(1, "a libfabric operation failed: {cause}");
            }
            None => self.deliveries.push_back(Delivery::Failure(None, cause)),
        }
    }

    #[inline]
    fn on_receive(&mut self, mut message: Message, is_background: bool) {
        let header = message.as_bytes().get(..HEADER_BYTES).map(bytemuck::pod_read_unaligned::<MessageHeader>);
        let Some(header) = header.filter(|header| header.token == self.address.token) else {
            debug!(1, "discarded a libfabric message from a process outside the job");
            return self.release_message(message);
        };
        let index = header.link & !CONTROL_FLAG;
        let Some(link) = self.links.get_mut(index as usize) else {
            if let Some(Control::Connect { id, link, address }) = self.decode_control(message) {
                self.accept(id, link, &address);
            }
            return;
        };
        let is_early = header.sequence != link.expected_sequence;
        if is_early || is_background {
            message.move_to_heap().into_iter().for_each(|buffer| self.buffers.release(buffer));
        }
        if is_early {
            link.early_messages.insert(header.sequence, message);
            return;
        }
        let mut next = Some(message);
        while let Some(message) = next {
            self.handle_message(index, message);
            let link = &mut self.links[index as usize];
            link.expected_sequence = link.expected_sequence.wrapping_add(1);
            next =
                if link.early_messages.is_empty() { None } else { link.early_messages.remove(&link.expected_sequence) };
        }
    }

    /// Handles the link's next message in sequence.
    #[inline]
    fn handle_message(&mut self, index: u32, mut message: Message) {
        let header: MessageHeader = bytemuck::pod_read_unaligned(&message.as_bytes()[..HEADER_BYTES]);
        if header.link & CONTROL_FLAG != 0 {
            return self.handle_control(index, message);
        }
        let link = &mut self.links[index as usize];
        link.reopen();
        link.has_peer_closed = false;
        self.deliveries.push_back(Delivery::Batch(index, message));
    }

    fn handle_control(&mut self, index: u32, message: Message) {
        let control = self.decode_control(message);
        let link = &mut self.links[index as usize];
        match control {
            Some(Control::Accept { link }) => self.set_connected(index, link),
            Some(Control::Credit { consumed_bytes }) => link.add_credit(consumed_bytes),
            Some(Control::WriteDone { request_id, offset, len }) => {
                self.deliveries.push_back(Delivery::WriteDone { link: index, request_id, offset, len });
            }
            Some(Control::RmaActivity { is_active }) => self.count_rma_activity(is_active),
            Some(Control::Close) if link.state == LinkState::Failed => {}
            Some(Control::Close) => {
                link.has_peer_closed = true;
                if std::mem::replace(&mut link.state, LinkState::Closed) == LinkState::Open {
                    self.send_close(index);
                }
                self.send_control(index, Control::CloseAck);
            }
            Some(Control::CloseAck) => {
                link.unacknowledged_close_count = link.unacknowledged_close_count.saturating_sub(1);
            }
            Some(Control::Connect { .. }) | None => self.fail_link(index, Error::other("it sent a malformed message")),
        }
    }

    fn decode_control(&mut self, mut message: Message) -> Option<Control> {
        let control = postcard::from_bytes(&message.as_bytes()[HEADER_BYTES..]).ok();
        self.release_message(message);
        control
    }

    #[inline]
    fn release_message(&mut self, message: Message) {
        message.into_buffer().into_iter().for_each(|buffer| self.buffers.release(buffer));
    }

    /// Takes back a batch whose packets the rank has handled.
    #[inline]
    pub fn release_batch(&mut self, index: u32, batch: Message) {
        let credit = self.links[index as usize].consume_batch(batch.len);
        self.release_message(batch);
        if let Some(consumed_bytes) = credit {
            self.send_control(index, Control::Credit { consumed_bytes });
        }
    }
}
