//! Selects the sockets that a poll reads.

use super::endpoint::{ConnectionId, Endpoints};
use super::io_thread::SharedState;
use crate::runtime::Peer;
use rustix::event::{Timespec, epoll};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Reading up to this many sockets directly costs less than `epoll_wait`.
const MAX_DIRECT_POLL_SOCKETS: usize = 2;
/// The interval between full polls while a system call in every poll would delay a faster transport.
const TCP_POLL_INTERVAL: Duration = Duration::from_micros(2);
/// The same while all connections are control connections.
const CONTROL_POLL_INTERVAL: Duration = Duration::from_millis(1);

pub struct Poller {
    shared: Arc<SharedState>,
    /// All open connections.
    pub connection_ids: Vec<ConnectionId>,
    /// The connections that the current poll has yet to read.
    pub readable: Vec<ConnectionId>,
    pub last_full_poll: Option<Instant>,
    pub has_data_connections: bool,
    /// The process also polls a faster transport.
    pub is_rate_limited: bool,
}

impl Poller {
    pub fn new(shared: Arc<SharedState>) -> Self {
        Self {
            shared,
            connection_ids: Vec::new(),
            readable: Vec::new(),
            last_full_poll: None,
            has_data_connections: false,
            is_rate_limited: false,
        }
    }

    pub fn add_to_epoll(&self, descriptor: impl AsFd, id: ConnectionId) {
        let key = epoll::EventData::new_u64(u64::from(id.peer.0) << 32 | u64::from(id.rail));
        epoll::add(&self.shared.epoll, descriptor, key, epoll::EventFlags::IN)
            .unwrap_or_else(|cause| fatal!("cannot add a network connection to epoll: {cause}"));
    }

    pub fn remove_from_epoll(&self, descriptor: impl AsFd) {
        let _ = epoll::delete(&self.shared.epoll, descriptor);
    }

    #[inline]
    pub fn select_readable(&mut self, endpoints: &mut Endpoints) {
        if self.is_rate_limited && !self.is_full_poll_due() {
            return;
        }
        if self.connection_ids.len() <= MAX_DIRECT_POLL_SOCKETS {
            self.readable.extend(&self.connection_ids);
        } else {
            let mut events = [MaybeUninit::uninit(); 64];
            let ready = epoll::wait(&self.shared.epoll, &mut events, Some(&Timespec::default()));
            let keys = ready.iter().flat_map(|(ready, _)| ready.iter().map(|event| event.data.u64()));
            self.readable.extend(keys.map(|key| ConnectionId { peer: Peer((key >> 32) as u32), rail: key as u32 }));
        }
        for &id in &self.readable {
            endpoints.get_connection(id).into_iter().for_each(|connection| connection.is_readable = true);
        }
    }

    fn is_full_poll_due(&mut self) -> bool {
        let interval = if self.has_data_connections { TCP_POLL_INTERVAL } else { CONTROL_POLL_INTERVAL };
        let now = Instant::now();
        let is_due = self.last_full_poll.is_none_or(|last_poll| now - last_poll >= interval);
        if is_due {
            self.last_full_poll = Some(now);
        }
        is_due
    }
}
