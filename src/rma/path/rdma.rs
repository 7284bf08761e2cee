//! Executes contiguous puts and gets by RDMA, which requires no progress at the target.

use crate::abi::{MPI_Request, MPI_Win};
use crate::p2p;
use crate::progress::request::{self, COMPLETED_REQUEST};
use crate::progress::{self, RequestFuture, RequestOwner};
use crate::rma::operation::{Operation, Transfer};
use crate::rma::target::Target;
use crate::runtime::Peer;
use crate::transport::{RdmaOp, Registration};
use std::cell::Cell;
use std::rc::Rc;

/// The origin blocks while this many transfers to one target are incomplete.
const MAX_IN_FLIGHT: usize = 4096;

/// Registers this rank's part of a window for RDMA, if any of `peers` is on the network.
///
/// # Safety
/// The memory outlives the registration.
pub unsafe fn register_window(peers: &[Peer], base: *mut u8, size: usize) -> Option<Registration> {
    p2p::with_transport(|transport| {
        let has_remote_peer = transport.has_network() && peers.iter().any(|&peer| transport.is_remote(peer));
        // SAFETY: the caller's contract.
        has_remote_peer.then(|| unsafe { transport.register_memory(base, size) })?
    })
}

/// Counts the incomplete transfers to one target.
#[derive(Clone, Default)]
pub struct RdmaTransfers(Rc<Cell<usize>>);

impl RdmaTransfers {
    pub fn is_idle(&self) -> bool {
        self.0.get() == 0
    }

    /// Starts `operation` if it is a contiguous put or get and the transport accepts it.
    pub fn try_start(&self, target: &Target, operation: &Operation, owner: Option<MPI_Win>) -> Option<MPI_Request> {
        let Transfer { direction, local, remote } = operation.to_transfer()?;
        let offset = remote - target.info.base;
        let rdma_op = RdmaOp { owner: target.peer, direction, key: target.info.key, offset };
        // SAFETY: the application keeps the buffer valid until a flush or the request completes the operation.
        let transfer = RequestFuture(unsafe { p2p::start_rdma(rdma_op, local, operation.len()) }?);
        debug!(3, "RDMA transfer of {} bytes at offset {offset} of {}'s window", operation.len(), target.peer);
        let count = self.0.clone();
        count.update(|count| count + 1);
        let mut request = progress::spawn(owner.map_or(RequestOwner::None, RequestOwner::Win), async move {
            let result = transfer.await;
            count.update(|count| count - 1);
            result
        });
        if owner.is_none() {
            let _ = request::free(std::mem::replace(&mut request, COMPLETED_REQUEST));
        }
        progress::wait_until(|| (self.0.get() < MAX_IN_FLIGHT).then_some(()));
        Some(request)
    }
}
