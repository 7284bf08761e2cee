//! The wire format. A message is a [`MessageHeader`] followed by one [`Control`] value or by a batch of packet frames.

use crate::transport::address::OfiAddress;
use crate::transport::address_vector::ProcessId;
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub const HEADER_BYTES: usize = size_of::<MessageHeader>();
/// Set in [`MessageHeader::link`] of a control message.
pub const CONTROL_FLAG: u32 = 1 << 31;
/// The value of [`MessageHeader::link`] for [`Control::Connect`], which has no sequence number.
pub const NO_LINK: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct MessageHeader {
    pub token: u64,
    /// The index of the receiver's link to the sender.
    pub link: u32,
    /// Providers match messages in order, but may complete them in any order.
    pub sequence: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Control {
    /// Introduces the sender, so that the receiver needs no address lookup. `link` is the sender's link index.
    Connect {
        id: ProcessId,
        link: u32,
        address: Box<OfiAddress>,
    },
    Accept {
        link: u32,
    },
    /// The total cost of the batches that the sender of this message has consumed.
    Credit {
        consumed_bytes: u64,
    },
    /// Part of a put is in the buffer that the receiver exposed as `request_id`.
    WriteDone {
        request_id: u64,
        offset: usize,
        len: usize,
    },
    /// Whether the sender has long reads or writes in flight, which need the receiver to poll.
    RmaActivity {
        is_active: bool,
    },
    /// The sender may exit, or allows the receiver to. A later batch retracts it.
    Close,
    /// The sender has received a `Close`, and so everything before it.
    CloseAck,
}
