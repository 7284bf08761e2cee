//! The TCP connections to each peer.

use super::connection::Connection;
use crate::runtime::{Peer, PeerTable};
use crate::transport::rails::Rails;

#[derive(Clone, Copy, PartialEq)]
pub struct ConnectionId {
    pub peer: Peer,
    pub rail: u32,
}

impl ConnectionId {
    /// The connection that carries all packets for `peer`.
    pub fn primary(peer: Peer) -> Self {
        Self { peer, rail: 0 }
    }
}

pub struct TcpEndpoint {
    /// A rail is `None` once it is closed.
    pub rails: Rails<Option<Connection>>,
    /// False if the peer's data goes through another transport.
    pub carries_data: bool,
    pub has_sent_close: bool,
    /// The value of the poll counter when a packet last bypassed batching.
    pub last_unbatched_poll: u64,
}

#[derive(Default)]
pub struct Endpoints(PeerTable<Option<TcpEndpoint>>);

impl Endpoints {
    #[inline]
    pub fn get(&mut self, peer: Peer) -> Option<&mut TcpEndpoint> {
        self.0.get_mut(peer.index())?.as_mut()
    }

    #[inline]
    pub fn get_connection(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.get(id.peer)?.rails[id.rail as usize].as_mut()
    }

    /// The first connection to a peer becomes its primary one.
    pub fn insert(&mut self, peer: Peer, connection: Connection, speed: u32, carries_data: bool) -> ConnectionId {
        if let Some(endpoint) = self.get(peer) {
            return ConnectionId { peer, rail: endpoint.rails.add(Some(connection), speed) as u32 };
        }
        let rails = Rails::new(Some(connection), speed);
        self.0[peer.index()] = Some(TcpEndpoint { rails, carries_data, has_sent_close: false, last_unbatched_poll: 0 });
        ConnectionId::primary(peer)
    }
}
