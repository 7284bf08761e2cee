//! The operations that the provider executes, and the buffers and contexts that they own meanwhile.

use super::endpoint::{Endpoint, LocalRange, Region, RemoteAddress};
use super::layouts::*;
use super::message::{CONTROL_FLAG, Control, HEADER_BYTES, MessageHeader};
use crate::shmem::Direction;
use memmap2::{MmapOptions, MmapRaw};
use std::ffi::c_void;
use std::io::Result;

/// Where a message starts in its buffer. Over tcp the kernel copies it to this offset of a page, after the provider's
/// header. On AMD CPUs that copy is 2.5 times slower from offset 0.
const MESSAGE_OFFSET_BYTES: usize = 16;

/// A message buffer. It has its own pages, so that registering it does not affect the application's memory in a `fork`.
pub struct Buffer {
    region: Option<Region>,
    memory: MmapRaw,
}

impl Buffer {
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.memory.as_mut_ptr().wrapping_add(MESSAGE_OFFSET_BYTES)
    }

    #[inline]
    pub fn get_range(&self, len: usize) -> LocalRange<'_> {
        LocalRange { address: self.as_ptr(), len, region: self.region.as_ref() }
    }

    #[inline]
    pub fn write_header(&self, header: MessageHeader) {
        // SAFETY: the buffer is aligned, and larger than a header.
        unsafe { self.as_ptr().cast::<MessageHeader>().write(header) }
    }

    /// Returns the length of the message.
    pub fn write_control(&self, header: MessageHeader, control: &Control) -> usize {
        self.write_header(MessageHeader { link: header.link | CONTROL_FLAG, ..header });
        // SAFETY: the provider does not own the buffer.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.memory.len() - MESSAGE_OFFSET_BYTES) };
        HEADER_BYTES
            + postcard::to_slice(control, &mut bytes[HEADER_BYTES..]).expect("a control message is short").len()
    }
}

/// Grows on demand. The most recently used buffer is reused first, because it is still cached.
pub struct BufferPool {
    pub buffer_bytes: usize,
    free: Vec<Buffer>,
    total_count: usize,
}

impl BufferPool {
    pub fn new(buffer_bytes: usize) -> Self {
        Self { buffer_bytes, free: Vec::new(), total_count: 0 }
    }

    #[inline]
    pub fn get_used_count(&self) -> usize {
        self.total_count - self.free.len()
    }

    #[inline]
    pub fn acquire(&mut self, endpoint: &mut Endpoint) -> Result<Buffer> {
        self.free.pop().map_or_else(|| self.create_buffer(endpoint), Ok)
    }

    #[cold]
    fn create_buffer(&mut self, endpoint: &mut Endpoint) -> Result<Buffer> {
        let memory = MmapRaw::from(MmapOptions::new().len(MESSAGE_OFFSET_BYTES + self.buffer_bytes).map_anon()?);
        let access = FI_SEND | FI_RECV | FI_READ | FI_WRITE;
        // SAFETY: the region is dropped before the mapping.
        let region = unsafe { endpoint.register_local(memory.as_mut_ptr(), memory.len(), access) }?;
        self.total_count += 1;
        Ok(Buffer { region, memory })
    }

    #[inline]
    pub fn release(&mut self, buffer: Buffer) {
        self.free.push(buffer);
    }
}

/// A read or write of at most the provider's maximum message size.
pub struct Rma {
    pub direction: Direction,
    pub local: *mut u8,
    pub len: usize,
    pub remote: RemoteAddress,
    pub request_id: u64,
    /// `FI_DELIVERY_COMPLETE` or zero.
    pub flags: u64,
    /// Replaces `local` for a short transfer, whose copy is faster than a registration.
    pub bounce_buffer: Option<Buffer>,
    pub region: Option<Region>,
    /// Sent when the write has completed.
    pub notification: Option<Control>,
}

// SAFETY: `local` stays valid until the completion is reported.
unsafe impl Send for Rma {}

impl Rma {
    pub fn get_local_range(&self) -> LocalRange<'_> {
        let range = LocalRange { address: self.local, len: self.len, region: self.region.as_ref() };
        self.bounce_buffer.as_ref().map_or(range, |buffer| buffer.get_range(self.len))
    }
}

pub enum Operation {
    Receive(Buffer),
    /// A complete message and its length.
    Send(Buffer, usize),
    /// It has no buffer until it is posted, so that messages to many unresponsive peers need none.
    Control(MessageHeader, Control),
    Rma(Box<Rma>),
}

/// The posted operations. Each has a context that the provider may write, as `FI_CONTEXT2` requires.
pub struct PostedOperations {
    /// Never freed, like the endpoint that refers to them.
    contexts: *mut fi_context2,
    /// With the index of each operation's link.
    operations: Vec<Option<(u32, Operation)>>,
    free_indices: Vec<usize>,
}

// SAFETY: only the provider accesses the contexts.
unsafe impl Send for PostedOperations {}

impl PostedOperations {
    pub fn new(capacity: usize) -> Self {
        Self {
            contexts: vec![fi_context2::default(); capacity].leak().as_mut_ptr(),
            operations: (0..capacity).map(|_| None).collect(),
            free_indices: (0..capacity).rev().collect(),
        }
    }

    /// The context of the operation that [`Self::insert`] adds next.
    #[inline]
    pub fn peek_context(&self) -> Option<*mut fi_context2> {
        self.free_indices.last().map(|&index| self.contexts.wrapping_add(index))
    }

    #[inline]
    pub fn insert(&mut self, link: u32, operation: Operation) {
        let index = self.free_indices.pop().expect("`peek_context` returned a context");
        self.operations[index] = Some((link, operation));
    }

    /// Returns `None` if `context` belongs to no operation.
    #[inline]
    pub fn remove(&mut self, context: *mut c_void) -> Option<(u32, Operation)> {
        let index = context.addr().wrapping_sub(self.contexts.addr()) / size_of::<fi_context2>();
        self.operations.get_mut(index)?.take().inspect(|_| self.free_indices.push(index))
    }
}
