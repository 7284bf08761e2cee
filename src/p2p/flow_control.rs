//! Bounds the memory of unexpected messages. Above the budget, the receiver sends `Xoff`, and the sender then uses
//! rendezvous for every message, so that only envelopes accumulate. At half the budget, the receiver sends `Xon`.

use super::engine::Engine;
use super::message::Message;
use super::packet::{PacketKind, RndvRange};
use crate::runtime::Peer;

impl Engine {
    /// Accounts for a message that enters the unexpected queue.
    #[inline(always)]
    pub fn charge_unexpected(&mut self, message: &Message) {
        self.unexpected_bytes += message.get_memory_usage();
        self.get_endpoint(message.from).unexpected_count += 1;
        if self.unexpected_bytes > self.config.unexpected_budget_bytes {
            self.send_xoff(message.from);
        }
    }

    /// Accounts for a message that leaves the unexpected queue.
    #[inline(always)]
    pub fn release_unexpected(&mut self, message: &Message) {
        self.unexpected_bytes -= message.get_memory_usage();
        self.endpoints[message.from.index()].unexpected_count -= 1;
        if !self.throttled_peers.is_empty() && self.unexpected_bytes <= self.config.unexpected_budget_bytes / 2 {
            self.send_xon();
        }
    }

    #[cold]
    fn send_xoff(&mut self, sender: Peer) {
        if !std::mem::replace(&mut self.get_endpoint(sender).is_xoff_sent, true) {
            debug!(1, "throttling {sender}: the unexpected queue holds {} bytes", self.unexpected_bytes);
            self.throttled_peers.push(sender);
            self.send_control(sender, PacketKind::Xoff, RndvRange::default());
        }
    }

    #[cold]
    fn send_xon(&mut self) {
        while let Some(sender) = self.throttled_peers.pop() {
            self.get_endpoint(sender).is_xoff_sent = false;
            self.send_control(sender, PacketKind::Xon, RndvRange::default());
        }
    }

    pub fn set_throttled(&mut self, receiver: Peer, is_throttled: bool) {
        let endpoint = self.get_endpoint(receiver);
        (endpoint.is_throttled, endpoint.fast_send_limit) = (is_throttled, 0);
    }
}
