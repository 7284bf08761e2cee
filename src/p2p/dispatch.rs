//! Polls the transport, and passes each packet to the handler of its kind.

use super::engine::Engine;
use super::envelope::Envelope;
use super::message::{Message, MessageBody};
use super::packet::{PacketKind, RequestId, RndvRange, Rts, split_payload};
use crate::runtime::Peer;
use crate::transport::{Event, Packet};

/// The number of packets handled from one peer before the next peer is polled.
const MAX_PACKETS_PER_POLL: usize = 64;

impl Engine {
    /// Handles incoming packets and queued sends, and returns whether there were any. It skips the shared-memory
    /// packets of `excluded`, which the caller receives through the fast path.
    #[inline]
    pub fn poll(&mut self, excluded: Option<Peer>) -> bool {
        let mut has_progressed = false;
        self.transport.begin_poll();
        let mut index = 0;
        while let Some(peer) = self.transport.get_polled_peer(index) {
            if Some(peer) != excluded && self.transport.peek(peer).is_some() {
                has_progressed |= self.poll_peer(peer);
            }
            index += 1;
        }
        if self.transport.has_network() {
            return has_progressed | self.poll_network();
        }
        has_progressed | self.flush_pending_queues()
    }

    /// Handles the shared-memory packets of one peer. Returns whether it consumed any.
    #[inline(never)]
    pub fn poll_peer(&mut self, from: Peer) -> bool {
        let was_receiving = self.is_receiving_from(from);
        for packet_count in 0..MAX_PACKETS_PER_POLL {
            let Some(packet) = self.transport.peek(from) else { return packet_count > 0 };
            if self.probe_pattern.is_some() && self.try_satisfy_probe(from) {
                break;
            }
            if packet.header.kind != PacketKind::EagerOnly as u32 {
                if !self.try_handle_next_packet(from) {
                    return packet_count > 0;
                }
            } else if !(self.can_start_batch(packet) && self.try_deliver_batch(from)) {
                // SAFETY: the packet is consumed after the call.
                self.on_eager_only(from, packet.header, unsafe { packet.as_bytes() }, None);
                self.transport.consume(from, packet);
            }
            // Further messages would be unexpected. A later receive can copy them directly from the transport.
            if was_receiving && !self.is_receiving_from(from) {
                break;
            }
        }
        true
    }

    #[inline(always)]
    fn is_receiving_from(&self, peer: Peer) -> bool {
        self.posted.len() > 0 || self.endpoints.get(peer.index()).is_some_and(|endpoint| endpoint.reassembly.is_some())
    }

    /// Peeks again instead of taking a `Packet`, so that the caller's copy can stay in registers.
    #[inline(never)]
    fn try_handle_next_packet(&mut self, from: Peer) -> bool {
        let Some(packet) = self.transport.peek(from).filter(|&packet| !self.should_defer(from, packet)) else {
            return false;
        };
        // SAFETY: the packet is consumed after the call.
        unsafe { self.handle_packet(from, packet) }.unwrap_or_else(|| abort_on_malformed_packet(from, packet));
        self.transport.consume(from, packet);
        true
    }

    #[inline(never)]
    fn poll_network(&mut self) -> bool {
        let mut has_progressed = self.transport.begin_network_poll();
        while let Some(event) = self.transport.next_event() {
            has_progressed = true;
            match event {
                Event::Packet(from, packet) => {
                    // SAFETY: the payload is valid until the next event.
                    unsafe { self.handle_packet(from, packet) }
                        .unwrap_or_else(|| abort_on_malformed_packet(from, packet));
                }
                Event::RemoteWriteDone { remote_request_id: id, len }
                | Event::LocalCompletion { local_request_id: id, len } => {
                    if self.advance_transfer(RequestId::from_exposure_id(id), len).is_none() {
                        fatal!("a transfer of {len} bytes completed for request {id:#x}, which has fewer remaining");
                    }
                }
                Event::PeerLost(peer, cause) => self.transport.handle_peer_loss(peer, cause),
            }
        }
        has_progressed |= self.flush_pending_queues();
        has_progressed |= self.transport.end_network_poll() || !self.batched_sends.is_empty();
        self.batched_sends.drain(..).for_each(|send| self.requests.borrow_mut().complete(send));
        has_progressed
    }

    /// Returns `None` if the packet is malformed.
    ///
    /// # Safety
    /// The payload is valid during the call.
    #[inline(always)]
    pub unsafe fn handle_packet(&mut self, from: Peer, packet: Packet) -> Option<()> {
        // SAFETY: the caller's contract.
        let (header, payload) = (packet.header, unsafe { packet.as_bytes() });
        let get_range = || split_payload::<RndvRange>(payload).map(|(range, _)| range);
        match PacketKind::from_header(header)? {
            PacketKind::EagerOnly => self.on_eager_only(from, header, payload, None),
            kind @ (PacketKind::EagerFirst | PacketKind::EagerMiddle) => {
                if kind == PacketKind::EagerFirst {
                    self.begin_reassembly(from, header)?;
                }
                self.on_eager_fragment(from, payload)?;
            }
            PacketKind::EagerSync => {
                let (send, payload) = split_payload(payload)?;
                self.on_eager_only(from, header, payload, Some(send));
            }
            PacketKind::Rts => {
                let (rts, _) = split_payload::<Rts>(payload)?;
                let message = Message { from, len: rts.len, body: MessageBody::Rts(rts) };
                self.match_or_store(Envelope::from_words(header.words), message);
            }
            PacketKind::RndvData => self.on_rndv_data(from, header, payload)?,
            PacketKind::CtsRdma => self.on_cts_rdma(from, split_payload(payload)?.0)?,
            PacketKind::CtsReject => self.transport.revoke_recv_buffer(from, get_range()?.get_exposure_id())?,
            PacketKind::Cts => self.on_cts(from, get_range()?)?,
            PacketKind::Fin => self.on_fin(from, get_range()?)?,
            PacketKind::Cancel => self.on_cancel(from, get_range()?),
            PacketKind::CancelAck => self.on_cancel_ack(from, get_range()?.send)?,
            PacketKind::Xoff => self.set_throttled(from, true),
            PacketKind::Xon => self.set_throttled(from, false),
        }
        Some(())
    }
}

#[cold]
fn abort_on_malformed_packet(from: Peer, packet: Packet) -> ! {
    fatal!("{from} sent a malformed packet: {:x?} with {} bytes", packet.header, packet.len)
}
