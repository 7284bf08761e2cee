//! The rendezvous protocol. The sender sends an RTS. When that matches a receive, the receiver selects a single copy
//! (RDMA or CMA), or sends a CTS, after which the data follows in `RndvData` packets.

use super::endpoint::PendingSend;
use super::engine::{Engine, Transfer, TransferKind};
use super::envelope::{Destination, Envelope};
use super::message::Receive;
use super::packet::{PacketKind, RequestId, RndvRange, Rts};
use crate::abi::MPI_Request;
use crate::datatype::SendBuffer;
use crate::runtime::Peer;
use crate::transport::Header;

/// Below this size, a system call or a memory registration costs more than the copy that it saves.
const MIN_SINGLE_COPY_BYTES: usize = 4096;

impl Engine {
    pub fn send_rts(&mut self, to: Destination, data: SendBuffer) -> MPI_Request {
        let (len, address) = (data.len(), data.as_contiguous().filter(|_| data.len() >= MIN_SINGLE_COPY_BYTES));
        let descriptor = address.map(|address| self.transport.describe_buffer(address, len)).unwrap_or_default();
        let request = self.create_transfer(TransferKind::Send(to, data), len);
        self.send_in_order(to.peer, PendingSend::Rts(to.envelope, Rts { send: request.into(), len, data: descriptor }));
        request
    }

    /// Starts the data transfer for an RTS that has matched `receive`.
    pub fn accept_rts(&mut self, from: Peer, receive: Receive, envelope: Envelope, rts: Rts) {
        let len = receive.set_matched(&mut self.requests.borrow_mut(), envelope, rts.len);
        let Receive { request, buffer } = receive;
        let range = RndvRange { send: rts.send, receive: request.into(), offset: 0, len };
        if len < rts.len || len == 0 {
            self.acknowledge_send(from, Some(rts.send), rts.len - len);
        }
        if len == 0 {
            return self.requests.borrow_mut().complete(request);
        }
        let kind = TransferKind::Receive(from, buffer.clone());
        self.transfers.insert(range.receive, Transfer { remaining_bytes: len, kind });
        let is_single_copy = if self.transport.is_remote(from) {
            rts.data.is_some() && self.try_send_cts_rdma(from, range, &buffer)
        } else {
            self.try_read_from_sender(from, range, rts.data, &buffer)
        };
        if !is_single_copy {
            self.send_control(from, PacketKind::Cts, range);
        }
    }

    pub fn on_cts(&mut self, from: Peer, range: RndvRange) -> Option<()> {
        let (data, remaining_bytes) = self.get_send_transfer(from, range.send)?;
        (range.offset.checked_add(range.len)? <= data.len() && range.len <= remaining_bytes)
            .then(|| self.send_rndv_data(from, range))
    }

    /// Sends `range` until the transport is full, and removes the sent bytes from it. Returns whether it is finished.
    pub fn write_rndv_data(&mut self, to: Peer, range: &mut RndvRange) -> bool {
        // A peer that violates the protocol can complete the send while its data is queued.
        let data = self.get_send_transfer(to, range.send).map(|(data, _)| data.clone());
        let Some(data) = data.filter(|data| range.offset + range.len <= data.len()) else { return true };
        let fragment_size = self.get_fragment_size(to, &data);
        while range.len > 0 {
            let (offset, len) = (range.offset, range.len.min(fragment_size));
            let header = PacketKind::RndvData.to_header([range.receive.0, offset as u64]);
            if !self.write_fragment(to, header, &data, offset, len) {
                return false;
            }
            (range.offset, range.len) = (offset + len, range.len - len);
            self.advance_transfer(range.send, len);
        }
        true
    }

    pub fn on_rndv_data(&mut self, from: Peer, header: Header, payload: &[u8]) -> Option<()> {
        let (receive, offset) = (RequestId(header.words[0]), header.words[1] as usize);
        let buffer = self.get_recv_transfer(from, receive)?;
        if offset.checked_add(payload.len())? > buffer.len() {
            return None;
        }
        // SAFETY: the range is within the buffer.
        unsafe { buffer.unpack(offset, payload.as_ptr(), payload.len()) };
        self.advance_transfer(receive, payload.len())
    }

    pub fn on_fin(&mut self, from: Peer, fin: RndvRange) -> Option<()> {
        self.get_send_transfer(from, fin.send)?;
        self.advance_transfer(fin.send, fin.len)
    }
}
