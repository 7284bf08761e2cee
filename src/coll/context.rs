//! The state of one collective call, and its point-to-point transfers.

use super::comm::CollComm;
use super::members::Members;
use super::sequence::SequenceGuard;
use super::signature::{CallForm, Signature};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::p2p::{self, ANY, Destination, Envelope, Mode};
use crate::progress::request::{COMPLETED_REQUEST, Completion};
use crate::progress::{RequestFuture, RequestOwner};
use crate::runtime::settings::Settings;
use crate::runtime::{Error, Peer};
use std::pin::Pin;
use std::task::{self, Poll, ready};

/// Several collectives may run one after another on the same context.
#[derive(Clone, Copy)]
pub struct CollContext<'a> {
    pub(super) guard: &'a SequenceGuard<'a>,
    pub(super) members: &'a Members,
    pub(super) signature: Signature,
    /// Whether a message that is shorter than its receive buffer is an error.
    pub(super) requires_exact_lengths: bool,
}

impl<'a> CollContext<'a> {
    #[inline(always)]
    pub(super) fn new(guard: &'a SequenceGuard<'a>, members: &'a Members) -> Self {
        Self {
            guard,
            members,
            signature: guard.signature,
            requires_exact_lengths: guard.signature.requires_exact_lengths(),
        }
    }

    #[inline(always)]
    pub(super) fn with_algorithm(&self, index: u32) -> Self {
        Self { signature: self.guard.signature.with_algorithm(index), ..*self }
    }

    /// For algorithms that pack several blocks into one message, where a short block would displace the others.
    pub(super) fn with_exact_lengths(&self) -> Self {
        Self { requires_exact_lengths: true, ..*self }
    }

    /// The same call, restricted to `members`.
    pub(super) fn with_members(&self, members: &'a Members) -> Self {
        Self { members, ..*self }
    }

    #[inline(always)]
    pub(super) fn settings(&self) -> &'static Settings {
        self.members.settings
    }

    /// Whether a rootless collective of zero bytes may return without communication, as in other MPI libraries.
    /// A nonblocking one may not: if counts differ, a rank that polls its request would get no deadlock report.
    #[inline(always)]
    pub(super) fn can_skip_empty(&self) -> bool {
        self.guard.form == CallForm::Blocking
    }

    /// Logs `algorithm` if it differs from the one that the team used last.
    #[inline(always)]
    pub(super) fn log_algorithm(&self, collective: &str, algorithm: &'static str) {
        if log::max_level() >= log::Level::Debug {
            std::hint::cold_path();
            if self.guard.sequence.logged_algorithm.replace(algorithm) != algorithm {
                debug!(1, "{collective} on {} ranks uses {algorithm}", self.size());
            }
        }
    }

    /// Each call has its own context ID. The tag is the call's signature, which the receiver verifies.
    #[inline(always)]
    fn get_envelope(&self, source: usize) -> Envelope {
        let context = p2p::Context(self.members.context.0.wrapping_add(self.guard.number));
        Envelope { context, source: source as i32, tag: self.signature.0 as i32 }
    }

    /// Messages between the groups of an intercommunicator need a separate context ID, because their ranks overlap.
    fn get_inter_envelope(&self, source: usize) -> Envelope {
        let envelope = self.get_envelope(source);
        Envelope { context: envelope.context.derive([u64::MAX]), ..envelope }
    }

    pub(super) fn send_to_remote_group(&self, peer: Peer, buffer: SendBuffer) -> impl Future<Output = ()> {
        self.start_send(Destination { peer, envelope: self.get_inter_envelope(self.rank()) }, buffer)
    }

    pub(super) fn recv_from_remote_group(
        &self, peer: Peer, source: usize, buffer: RecvBuffer,
    ) -> impl Future<Output = ()> {
        self.start_recv(peer, self.get_inter_envelope(source), buffer)
    }

    fn start_recv(&self, peer: Peer, envelope: Envelope, buffer: RecvBuffer) -> Transfer<'_> {
        let expected = Some((peer, buffer.len()));
        let request = p2p::receive(Envelope { tag: ANY, ..envelope }, buffer, RequestOwner::None);
        Transfer { pending: RequestFuture(request), context: self, expected }
    }

    fn start_send(&self, dest: Destination, buffer: SendBuffer) -> Transfer<'_> {
        // SAFETY: a contiguous buffer is readable for its length.
        let is_sent =
            buffer.as_contiguous().is_some_and(|data| unsafe { p2p::try_send_fast(dest, data, buffer.len()) });
        let request = if is_sent { COMPLETED_REQUEST } else { p2p::send(dest, buffer, Mode::Standard) };
        Transfer { pending: RequestFuture(request), context: self, expected: None }
    }
}

impl CollComm for CollContext<'_> {
    #[inline(always)]
    fn rank(&self) -> usize {
        self.members.rank
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.members.size
    }

    #[inline(always)]
    fn send(&self, dest: usize, buffer: impl Into<SendBuffer>) -> impl Future<Output = ()> {
        let (peer, envelope) = (self.members.group.peers()[dest], self.get_envelope(self.rank()));
        self.start_send(Destination { peer, envelope }, buffer.into())
    }

    fn recv(&self, source: usize, buffer: RecvBuffer) -> impl Future<Output = ()> {
        self.start_recv(self.members.group.peers()[source], self.get_envelope(source), buffer)
    }

    #[cold]
    fn record_error(&self, error: Error) {
        self.guard.error.set(self.guard.error.take().or(Some(error)));
    }
}

/// A send or receive that records its error in `context`.
struct Transfer<'a> {
    pending: RequestFuture,
    context: &'a CollContext<'a>,
    /// For a receive: the sender and the buffer length.
    expected: Option<(Peer, usize)>,
}

impl Future for Transfer<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context) -> Poll<()> {
        let (context, Completion { status, error, .. }) = (self.context, ready!(self.pending.poll_completion(task)));
        if let Some(error) = error {
            context.record_error(error);
        }
        // The tag is negative if the receive failed before it matched a message.
        if let Some((peer, len)) = self.expected
            && let Ok(tag) = u32::try_from(status.tag)
        {
            if Signature(tag) != context.signature {
                context.signature.abort_on_mismatch(Signature(tag), peer, context.guard.form);
            }
            if context.requires_exact_lengths && status.len < len {
                let error = error!(MPI_ERR_TRUNCATE, "{peer} sent {} bytes, but this rank expects {len}", status.len);
                context.record_error(error);
            }
        }
        Poll::Ready(())
    }
}
