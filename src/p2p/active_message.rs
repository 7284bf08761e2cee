//! Active messages, which have the tag [`TAG`]. They go to a handler task instead of a posted receive, so
//! an idle handler does not slow the matching of other messages.

pub use super::envelope::ACTIVE_MESSAGE_TAG as TAG;

use super::envelope::Envelope;
use super::instance::{borrow_engine, receive_matched};
use super::message::MessageBody;
use crate::datatype::RecvBuffer;
use crate::progress::{RequestFuture, RequestOwner, TaskWaker};
use crate::runtime::Peer;
use smallvec::SmallVec;
use std::task::Poll;

pub struct ActiveMessage {
    pub from: Peer,
    pub envelope: Envelope,
    pub bytes: SmallVec<u8, 32>,
}

/// Receives the oldest active message. Only one task may call this, and it must not drop the future.
pub async fn receive_next() -> ActiveMessage {
    let (envelope, message) = std::future::poll_fn(|context| {
        let mut engine = borrow_engine();
        engine.active_messages.pop_front().map(Poll::Ready).unwrap_or_else(|| {
            engine.active_message_handler = TaskWaker::from_context(context);
            Poll::Pending
        })
    })
    .await;
    let from = message.from;
    let bytes = match message.body {
        MessageBody::Inline(_) if let Some(bytes) = message.get_payload() => bytes.into(),
        MessageBody::Eager(bytes, None) => bytes.into(),
        _ => {
            let mut bytes = vec![0; message.len];
            // SAFETY: `bytes` outlives the receive.
            let buffer = unsafe { RecvBuffer::from_raw(bytes.as_mut_ptr(), bytes.len()) };
            if let Err(error) = RequestFuture(receive_matched(envelope, message, buffer, RequestOwner::None)).await {
                fatal!("cannot receive from {from}: {error}");
            }
            bytes.into()
        }
    };
    ActiveMessage { from, envelope, bytes }
}
