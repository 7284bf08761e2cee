//! Buffered sends (MPI 5.0, §3.6). The attached buffer only limits the bytes in flight. The copies are on the heap, so
//! it cannot fragment.

use super::eager_send::Mode;
use super::envelope::Destination;
use super::fast_path::try_send_fast;
use super::instance::send;
use crate::datatype::SendBuffer;
use crate::progress::{self, RequestFuture, RequestOwner, Status, request};
use crate::runtime::Result;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::rc::Rc;

/// The arguments of `MPI_Buffer_attach`.
#[derive(Clone, Copy)]
pub enum Attachment {
    Automatic,
    Memory(*mut c_void, usize),
}

/// The buffered-send state of a process, session or communicator.
#[derive(Default)]
pub struct BsendBuffer {
    attachment: Cell<Option<Attachment>>,
    used_bytes: Cell<usize>,
    next_send_id: Cell<u64>,
    pending_send_ids: RefCell<BTreeSet<u64>>,
}

impl BsendBuffer {
    pub fn is_attached(&self) -> bool {
        self.attachment.get().is_some()
    }

    pub fn attach(&self, attachment: Attachment) -> Result {
        ensure!(!self.is_attached(), MPI_ERR_BUFFER, "a buffer is already attached; detach it first");
        self.attachment.set(Some(attachment));
        Ok(())
    }

    /// Waits for the pending sends, and removes the attachment.
    pub fn detach(self: &Rc<Self>) -> Option<Attachment> {
        progress::block_on(self.flush());
        self.attachment.take()
    }

    /// Completes when the sends that are pending at the call have completed.
    pub fn flush(self: &Rc<Self>) -> impl Future<Output = ()> + use<> {
        let (this, end_id) = (self.clone(), self.next_send_id.get());
        progress::poll_until(move || {
            this.pending_send_ids.borrow().first().is_none_or(|&id| id >= end_id).then_some(())
        })
    }

    pub fn send(self: &Rc<Self>, to: Destination, data: &SendBuffer) -> Result {
        let len = data.len();
        let capacity = match self.attachment.get() {
            None => return Err(error!(MPI_ERR_BUFFER, "no buffer is attached for this message of {len} bytes")),
            Some(Attachment::Automatic) => usize::MAX,
            Some(Attachment::Memory(_, capacity)) => capacity,
        };
        while len > capacity - self.used_bytes.get() {
            let free_bytes = capacity - self.used_bytes.get();
            ensure!(
                progress::poll_once(),
                MPI_ERR_BUFFER,
                "the message has {len} bytes, but {free_bytes} of the {capacity} attached are free"
            );
        }
        // SAFETY: a contiguous buffer is readable for its length.
        if data.as_contiguous().is_some_and(|bytes| unsafe { try_send_fast(to, bytes, len) }) {
            return Ok(());
        }
        let copy = data.to_packed();
        let (this, id) = (self.clone(), self.next_send_id.replace(self.next_send_id.get() + 1));
        self.used_bytes.update(|used_bytes| used_bytes + len);
        self.pending_send_ids.borrow_mut().insert(id);
        request::free(progress::spawn(RequestOwner::None, async move {
            RequestFuture(send(to, copy, Mode::Standard)).await?;
            this.used_bytes.update(|used_bytes| used_bytes - len);
            this.pending_send_ids.borrow_mut().remove(&id);
            Ok(Status::EMPTY)
        }))
    }
}
