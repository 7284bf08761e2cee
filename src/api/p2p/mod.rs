//! Point-to-point communication (MPI 5.0, chapters 3 and 4).

pub mod buffered;
mod completion;
mod partitioned;
mod persistent_buffer;
mod probe;
mod receive;
mod request;
mod send;
mod sendrecv;
pub mod status;
mod vci_path;

pub use status::{store_completion, store_status};

use super::buffer::{check_buffer, try_contiguous_length};
use super::prelude::*;
use crate::comm::vci::{self, CommView};
use crate::comm::{COMMS, Comm};
use crate::datatype::{Buffer, SendBuffer};
use crate::diagnostics::messages::{self, TrackedOperation};
use crate::p2p::{ANY, Destination, Envelope};
use crate::runtime::Peer;

/// The arguments that all sends and receives have.
#[derive(Clone, Copy)]
struct TransferArgs {
    buf: *const c_void,
    count: i64,
    datatype: MPI_Datatype,
    rank: c_int,
    tag: c_int,
    comm: MPI_Comm,
}

#[inline(always)]
fn pack_args(
    buf: *const c_void, count: impl Into<i64>, datatype: MPI_Datatype, rank: c_int, tag: c_int, comm: MPI_Comm,
) -> TransferArgs {
    TransferArgs { buf, count: count.into(), datatype, rank, tag, comm }
}

impl TransferArgs {
    /// Returns the peer, the envelope and the length, if the arguments are valid, have no wildcard, and describe a
    /// contiguous buffer of a predefined type.
    #[inline(always)]
    unsafe fn resolve_contiguous(self, is_send: bool) -> Option<(Peer, Envelope, usize)> {
        let len = try_contiguous_length(self.buf, self.count, self.datatype)?;
        let (peer, envelope) = self.resolve_envelope(COMMS.get_unguarded(self.comm)?.get_view(), is_send)?;
        Some((peer, envelope, len))
    }

    /// Returns the peer and the envelope, if the rank and the tag are valid and are no wildcards.
    #[inline(always)]
    fn resolve_envelope(self, comm: CommView, is_send: bool) -> Option<(Peer, Envelope)> {
        let peer = *comm.peers.get(self.rank as u32 as usize).filter(|_| self.tag >= 0)?;
        let source = if is_send { comm.rank } else { self.rank };
        Some((peer, Envelope { context: comm.context, source, tag: self.tag }))
    }

    /// Returns the record that `--check` and `--trace` keep of a transfer with valid arguments.
    #[inline(always)]
    fn track_operation(self, comm: &Comm, data: &SendBuffer, is_send: bool) -> Option<Rc<TrackedOperation>> {
        let Self { count, datatype, rank, tag, .. } = self;
        messages::is_tracking().then(|| TrackedOperation::new(comm, data, (count, datatype), (rank, tag), is_send))
    }

    #[inline(always)]
    unsafe fn check_buffer<const IS_WRITABLE: bool>(self) -> Result<Buffer<IS_WRITABLE>> {
        check_buffer(self.buf, self.count, self.datatype, ["buf", "count"])
    }
}

/// Looks up the communicator of a general path. If it has a VCI, later calls can take the VCI path.
#[inline(always)]
fn get_comm(handle: MPI_Comm) -> Result<Rc<Comm>> {
    let comm = COMMS.get(handle)?;
    comm.context.get_vci().inspect(|&comm_vci| vci::insert(handle, &comm, comm_vci));
    Ok(comm)
}

#[inline(always)]
fn get_peer(CommView { peers, .. }: CommView, rank: c_int, name: &str) -> Result<Peer> {
    let create_error =
        || error!(MPI_ERR_RANK, "{name} is {rank}, but the communicator has ranks 0 to {}", peers.len() - 1);
    peers.get(rank as usize).copied().ok_or_else(create_error)
}

/// Returns `None` for `MPI_PROC_NULL`.
#[inline(always)]
fn check_destination(comm: CommView, dest: c_int, tag: c_int) -> Result<Option<Destination>> {
    ensure!(tag >= 0, MPI_ERR_TAG, "tag is {tag}, but must be from 0 to {}", c_int::MAX);
    let envelope = Envelope { context: comm.context, source: comm.rank, tag };
    (dest != MPI_PROC_NULL).then(|| Ok(Destination { peer: get_peer(comm, dest, "dest")?, envelope })).transpose()
}

/// Returns `None` for `MPI_PROC_NULL`.
#[inline(always)]
fn check_pattern(comm: CommView, source: c_int, tag: c_int) -> Result<Option<Envelope>> {
    ensure!(
        tag >= 0 || tag == MPI_ANY_TAG,
        MPI_ERR_TAG,
        "tag is {tag}, but must be MPI_ANY_TAG or from 0 to {}",
        c_int::MAX
    );
    let source = match source {
        MPI_PROC_NULL => return Ok(None),
        MPI_ANY_SOURCE => ANY,
        _ => get_peer(comm, source, "source").map(|_| source)?,
    };
    Ok(Some(Envelope { context: comm.context, source, tag: tag.max(ANY) }))
}
