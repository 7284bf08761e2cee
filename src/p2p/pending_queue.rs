//! Sends packets in order, and queues those for which the transport has no space.

use super::endpoint::{PendingQueue, PendingSend};
use super::engine::Engine;
use super::envelope::Destination;
use super::packet::{PacketKind, RndvRange};
use crate::runtime::Peer;
use crate::transport::Header;
use bytemuck::Pod;

impl Engine {
    pub fn send_control(&mut self, to: Peer, kind: PacketKind, range: RndvRange) {
        self.send_in_order(to, PendingSend::Control(kind, range));
        self.transport.flush_now(to);
    }

    #[inline]
    pub fn send_in_order(&mut self, to: Peer, mut send: PendingSend) {
        if !(self.get_endpoint(to).pending.ordered.is_empty() && self.write_pending(to, &mut send)) {
            self.enqueue_send(to, send);
        }
    }

    pub fn enqueue_send(&mut self, to: Peer, send: PendingSend) {
        self.get_queue_for_push(to).ordered.push_back(send);
        self.get_endpoint(to).fast_send_limit = 0;
    }

    /// Sends `range` as `RndvData` packets.
    pub fn send_rndv_data(&mut self, to: Peer, mut range: RndvRange) {
        if !(self.get_endpoint(to).pending.rndv_data.is_empty() && self.write_rndv_data(to, &mut range)) {
            self.get_queue_for_push(to).rndv_data.push_back(range);
        }
    }

    fn get_queue_for_push(&mut self, peer: Peer) -> &mut PendingQueue {
        if self.get_endpoint(peer).pending.is_empty() {
            self.pending_peers.push(peer);
        }
        &mut self.get_endpoint(peer).pending
    }

    /// Retries the queued sends of all peers. Returns whether any packet was sent.
    #[inline(always)]
    pub fn flush_pending_queues(&mut self) -> bool {
        !self.pending_peers.is_empty() && self.flush_pending_peers()
    }

    #[inline(never)]
    fn flush_pending_peers(&mut self) -> bool {
        let mut has_progressed = false;
        let mut peers = std::mem::take(&mut self.pending_peers);
        peers.retain(|&peer| {
            let previous_bytes = self.transport.get_bytes_sent_to(peer);
            let mut queue = std::mem::take(&mut self.get_endpoint(peer).pending);
            while queue.ordered.pop_front_if(|send| self.write_pending(peer, send)).is_some() {}
            while queue.ordered.is_empty()
                && queue.rndv_data.pop_front_if(|range| self.write_rndv_data(peer, range)).is_some()
            {}
            has_progressed |= self.transport.get_bytes_sent_to(peer) != previous_bytes;
            self.get_endpoint(peer).pending = queue;
            !self.get_endpoint(peer).pending.is_empty()
        });
        self.pending_peers = peers;
        has_progressed
    }

    /// Returns whether the transport accepted the last packet of `send`.
    #[inline]
    fn write_pending(&mut self, to: Peer, send: &mut PendingSend) -> bool {
        match send {
            PendingSend::Eager { envelope, request, data, sent_bytes } => {
                let is_sent = self.write_eager(Destination { peer: to, envelope: *envelope }, data, sent_bytes);
                if is_sent {
                    self.requests.borrow_mut().complete(*request);
                }
                is_sent
            }
            PendingSend::EagerSync(envelope, id, data) => {
                self.write_eager_sync(Destination { peer: to, envelope: *envelope }, *id, data)
            }
            PendingSend::Rts(envelope, rts) => self.write_pod(to, PacketKind::Rts.to_header(envelope.to_words()), *rts),
            PendingSend::CtsRdma(cts) => self.write_pod(to, PacketKind::CtsRdma.to_header([0; 2]), *cts),
            PendingSend::Control(kind, range) => self.write_pod(to, kind.to_header([0; 2]), *range),
        }
    }

    #[inline]
    fn write_pod<T: Pod>(&mut self, to: Peer, header: Header, value: T) -> bool {
        // SAFETY: the transport provides `size_of::<T>()` writable bytes.
        self.transport.send(to, header, size_of::<T>(), |payload| unsafe { payload.cast::<T>().write_unaligned(value) })
    }
}
