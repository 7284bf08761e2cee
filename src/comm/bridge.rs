//! The handshake that connects two groups through their leaders. Every intercommunicator constructor uses it.

use super::context::{bcast_unique_context, get_global_id};
use crate::coll::{self, Team};
use crate::object::Group;
use crate::object::error_code::{from_wire_class, to_wire_class};
use crate::p2p::{self, Context};
use crate::runtime::{Error, Peer, Result};
use crate::transport::{PeerAddress, ProcessId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::rc::Rc;

/// Sends a message to the remote leader and returns the remote leader's message.
pub trait LeaderChannel: Fn(&[u8]) -> Result<Vec<u8>> {}
impl<F: Fn(&[u8]) -> Result<Vec<u8>>> LeaderChannel for F {}

/// The local group and its leader's channel to the remote leader. Every method is collective over both groups.
pub struct Bridge<'a, C> {
    team: &'a Team,
    leader: usize,
    /// `Some` on the leader only. An error is returned on every rank by the first exchange.
    channel: Option<Result<C>>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("encoding into a vector cannot fail")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| error!(MPI_ERR_OTHER, "invalid handshake message: {cause}"))
}

impl<'a, C: LeaderChannel> Bridge<'a, C> {
    /// Calls `open_channel` on the leader only.
    pub fn new(team: &'a Team, leader: usize, open_channel: impl FnOnce() -> Result<C>) -> Self {
        Self { team, leader, channel: (team.group().rank() == Some(leader)).then(open_channel) }
    }

    /// Returns the context of the new intercommunicator and its remote group, whose processes are then reachable.
    pub fn connect(self) -> Result<(Context, Rc<Group>)> {
        let local = self.team.group();
        let local_ids: Vec<_> = local.peers().iter().map(|&peer| get_global_id(peer)).collect();
        // This includes a barrier, so the exchange below completes only after all ranks of both groups have entered.
        let local_seed = bcast_unique_context(self.team, self.leader)?.0;
        let (remote_seed, remote_ids): (u64, Vec<[u64; 2]>) = self.exchange(&(local_seed, local_ids.clone()))?;
        ensure!(!remote_ids.is_empty(), MPI_ERR_OTHER, "the remote group is empty");

        let find_peer = |&[job, rank]: &[u64; 2]| p2p::with_transport(|it| it.find_peer(ProcessId { job, rank }));
        if let Some(peer) = remote_ids.iter().filter_map(find_peer).find(|&peer| local.contains(peer)) {
            return Err(error!(MPI_ERR_GROUP, "{peer} is in both groups, but they must be disjoint"));
        }
        let all_ids = [&local_ids[..], &remote_ids].concat();
        if all_ids.iter().any(|&[job, _]| job != local_ids[0][0]) {
            // Network listeners are opened only if shared memory does not reach every process.
            if !self.exchange_addresses(&all_ids, false)? {
                self.exchange_addresses(&all_ids, true)?;
            }
            // No process may send before all have stored the addresses.
            self.team.run(coll::barrier)?;
            self.exchange(&())?;
        }
        let remote: Option<Vec<Peer>> = remote_ids.iter().map(find_peer).collect();
        let remote = remote.ok_or_else(|| error!(MPI_ERR_OTHER, "the remote group has an unknown process"))?;
        p2p::wait_for_peers(&remote)?;
        let context = Context(local_seed.min(remote_seed)).derive([local_seed.max(remote_seed)]);
        Ok((context, Rc::new(local.with_members(remote))))
    }

    /// Exchanges `message` between the leaders, and broadcasts the remote message or the leader's error.
    fn exchange<T: Serialize + DeserializeOwned>(&self, message: &T) -> Result<T> {
        let result = self.channel.as_ref().map(|channel| channel.as_ref().map_err(Error::clone)?(&encode(message)));
        let encoded = encode(&result.transpose().map_err(|error| (to_wire_class(error.class()), error.to_string())));
        let encoded = self.team.run(async |call| call.bcast_values(encoded, self.leader).await)?;
        match decode::<std::result::Result<Option<Vec<u8>>, (i32, String)>>(&encoded)? {
            Ok(response) => decode(&response.unwrap_or_default()),
            Err((class, text)) => Err(Error::new(from_wire_class(class), format_args!("{text}"))),
        }
    }

    /// Stores the address of each process in `ids`, which lists the local group and then the remote group. Returns
    /// whether all of them are on this node.
    fn exchange_addresses(&self, ids: &[[u64; 2]], for_other_hosts: bool) -> Result<bool> {
        let exported = p2p::with_transport(|transport| transport.export_address(for_other_hosts));
        // A process that has no address contributes an empty entry, so that both groups fail.
        let entry = exported.as_ref().map(PeerAddress::to_bytes).unwrap_or_default();
        let mut addresses = self.team.run(async |call| call.allgather_values(entry).await)?;
        let remote_addresses = self.exchange(&addresses);
        exported?;
        addresses.extend(remote_addresses?);
        let mut is_single_node = true;
        for (&[job, rank], address) in ids.iter().zip(addresses) {
            ensure!(!address.is_empty(), MPI_ERR_OTHER, "rank {rank} of job {job:x} cannot open a network listener");
            let address = PeerAddress::from_bytes(&address)?;
            p2p::with_transport(|transport| {
                is_single_node &= transport.is_same_node(&address);
                transport.add_peer(ProcessId { job, rank }, address);
            });
        }
        Ok(is_single_node)
    }
}
