//! Sends and parses the active messages of RMA: batches, their responses, and mailbox doorbells.

use crate::datatype::SendBuffer;
use crate::p2p::active_message::{self, ActiveMessage};
use crate::p2p::{self, Destination, Envelope, Mode};
use crate::progress::request::COMPLETED_REQUEST;
use crate::progress::{self, RequestFuture, RequestOwner, Status};
use crate::rma::batch::{self, BatchHeader};
use crate::runtime::Peer;
use std::cell::Cell;
use std::rc::Rc;

/// The number of messages whose sends are incomplete.
pub type PendingSends = Rc<Cell<usize>>;

pub fn spawn_detached(task: impl Future<Output = ()> + 'static) {
    drop(RequestFuture(progress::spawn(RequestOwner::None, async {
        task.await;
        Ok(Status::EMPTY)
    })));
}

/// Allocates a message with space for `capacity` bytes after its header, which [`send_message`] writes.
pub fn create_message(capacity: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of::<BatchHeader>() + capacity);
    bytes.extend_from_slice(&[0; size_of::<BatchHeader>()]);
    bytes
}

pub fn send_message(
    peer: Peer, envelope: Envelope, header: BatchHeader, mut bytes: Vec<u8>, pending_sends: Option<&PendingSends>,
) {
    bytes[..size_of::<BatchHeader>()].copy_from_slice(bytemuck::bytes_of(&header));
    let destination = Destination { peer, envelope: Envelope { tag: active_message::TAG, ..envelope } };
    // SAFETY: `bytes` lives until the send is complete.
    let request = unsafe {
        if p2p::try_send_fast(destination, bytes.as_ptr(), bytes.len()) {
            return;
        }
        p2p::send(destination, SendBuffer::from_raw(bytes.as_ptr(), bytes.len()), Mode::Standard)
    };
    if request != COMPLETED_REQUEST {
        let pending_sends = pending_sends.cloned().unwrap_or_default();
        pending_sends.update(|count| count + 1);
        spawn_detached(async move {
            let _ = RequestFuture(request).await;
            pending_sends.update(|count| count - 1);
            drop(bytes);
        });
    }
}

/// Splits `message` into its header and payload.
pub fn parse_message(message: &ActiveMessage) -> (BatchHeader, &[u8]) {
    let mut payload = &message.bytes[..];
    (batch::read_value(&mut payload).unwrap_or_else(|| abort_malformed(message)), payload)
}

pub fn abort_malformed(message: &ActiveMessage) -> ! {
    fatal!("{} sent a malformed one-sided message of {} bytes", message.from, message.bytes.len())
}
