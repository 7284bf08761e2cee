//! Collects the ranks' profiles and traces.

use crate::comm::Comm;
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::p2p::{self, Destination, Envelope, Mode};
use crate::progress::{self, RequestFuture, RequestOwner};
use crate::runtime::Result;

/// Passes each rank's `bytes` to `consume` on rank 0, one rank at a time to bound memory use. Collective over `world`.
pub fn gather_bytes(world: &Comm, bytes: Vec<u8>, mut consume: impl FnMut(Vec<u8>)) -> Result {
    let context = world.context.derive([u64::from_le_bytes(*b"diagnose")]);
    let envelope = |source| Envelope { context, source, tag: 0 };
    if world.rank != 0 {
        let to = Destination { peer: world.group.peers()[0], envelope: envelope(world.rank) };
        // SAFETY: `bytes` outlives the wait.
        let send_buffer = unsafe { SendBuffer::from_raw(bytes.as_ptr(), bytes.len()) };
        return RequestFuture(p2p::send(to, send_buffer, Mode::Synchronous)).wait().map(drop);
    }
    consume(bytes);
    for from in (1..world.size() as i32).map(envelope) {
        let mut bytes = vec![0; progress::wait_until(|| p2p::probe(from)).len];
        // SAFETY: `bytes` outlives the wait.
        let recv_buffer = unsafe { RecvBuffer::from_raw(bytes.as_mut_ptr(), bytes.len()) };
        RequestFuture(p2p::receive(from, recv_buffer, RequestOwner::None)).wait()?;
        consume(bytes);
    }
    Ok(())
}
