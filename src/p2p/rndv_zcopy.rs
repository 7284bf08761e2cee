//! Rendezvous without intermediate packets: by cross-memory attach (CMA) within a host, and by RDMA between hosts.

use super::endpoint::PendingSend;
use super::engine::Engine;
use super::packet::{CtsRdma, PacketKind, RndvRange};
use crate::datatype::RecvBuffer;
use crate::os::memcpy;
use crate::runtime::Peer;
use crate::shmem::{Direction, MemoryDescriptor, PeerAccess};
use crate::transport::MIN_FRAGMENT_BYTES;

/// The maximum number of CTS packets for a receive buffer whose registration is pipelined.
const MAX_FRAGMENTS: usize = 16;

impl Engine {
    /// Copies `range` from the sender's memory and sends `Fin`. Returns false if it must be transferred in packets.
    pub fn try_read_from_sender(
        &mut self, from: Peer, range: RndvRange, send_buffer: MemoryDescriptor, buffer: &RecvBuffer,
    ) -> bool {
        match (self.transport.get_peer_access(from, send_buffer), buffer.as_contiguous()) {
            // SAFETY: the receive buffer holds `range`, and so does the send buffer until `Fin`.
            (Some(PeerAccess::Local(source)), _) => unsafe { buffer.unpack(0, source, range.len) },
            // On AMD CPUs the kernel's copy is four times slower between differently aligned buffers.
            (Some(source @ PeerAccess::Cma { address, .. }), Some(local))
                if memcpy::has_same_alignment(address, local.addr())
                    && (range.len >= self.config.min_cma_bytes || self.has_peer_left_mpi(from)) =>
            {
                // SAFETY: as above.
                if let Err(cause) = unsafe { source.copy(Direction::FromPeer, 0, local, range.len) } {
                    self.transport.handle_cma_error(&cause);
                    return false;
                }
            }
            _ => return false,
        }
        self.single_copy_bytes += range.len as u64;
        self.send_control(from, PacketKind::Fin, range);
        self.advance_transfer(range.receive, range.len);
        true
    }

    /// Returns false, with no effect, if `range` must be transferred in packets.
    pub fn try_send_cts_rdma(&mut self, from: Peer, range: RndvRange, buffer: &RecvBuffer) -> bool {
        let Some(address) = buffer.as_contiguous() else { return false };
        let fragment_count = match range.len / MIN_FRAGMENT_BYTES {
            count @ 2.. if self.transport.needs_pipelined_exposure(from, address, range.len) => {
                count.min(MAX_FRAGMENTS)
            }
            _ => 1,
        };
        let fragment_len = range.len.div_ceil(fragment_count);
        for offset in (0..range.len).step_by(fragment_len) {
            let fragment = RndvRange { offset, len: fragment_len.min(range.len - offset), ..range };
            // SAFETY: the receive stays pending until the transport has reported every byte.
            let exposed = unsafe {
                self.transport.expose_recv_buffer(from, fragment.get_exposure_id(), address.add(offset), fragment.len)
            };
            let Some(remote_buffer) = exposed else {
                if offset > 0 {
                    self.send_control(from, PacketKind::Cts, RndvRange { len: range.len - offset, ..fragment });
                }
                return offset > 0;
            };
            self.send_in_order(from, PendingSend::CtsRdma(CtsRdma { range: fragment, remote_buffer }));
            self.transport.flush_now(from);
        }
        true
    }

    pub fn on_cts_rdma(&mut self, from: Peer, CtsRdma { range, remote_buffer }: CtsRdma) -> Option<()> {
        let (data, remaining_bytes) = self.get_send_transfer(from, range.send)?;
        (1..=remaining_bytes.min(data.len().checked_sub(range.offset)?)).contains(&range.len).then_some(())?;
        let address = data.as_contiguous().map(|address| address.wrapping_add(range.offset));
        // SAFETY: the send buffer holds `range`, and the send stays pending until the transport has reported it.
        let put = |data: *mut u8| unsafe { self.transport.put(from, remote_buffer, data, range.len, range.send.0) };
        if !address.is_some_and(put) {
            self.send_control(from, PacketKind::CtsReject, range);
            self.send_rndv_data(from, range);
        }
        Some(())
    }
}
