//! The table of known processes: it maps a [`Peer`] to a global process id and an address.

use super::address::{LocalityId, PeerAddress};
use crate::bootstrap::job::Job;
use crate::runtime::hash::{FxHashMap, FxHashSet};
use crate::runtime::{Peer, Result};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Identifies a process across all jobs.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
pub struct ProcessId {
    pub job: u64,
    pub rank: u64,
}

/// The key of a rank's address in the launcher's key-value store.
pub const ADDRESS_KEY: &str = "address";

pub struct AddressVector {
    /// `None` in unit tests, where each rank has a host of its own.
    job: Option<&'static Job>,
    pub local_id: ProcessId,
    pub job_size: u32,
    pub local_address: PeerAddress,
    /// The processes of other jobs. Their peer indices start at `job_size`.
    foreign_ids: Vec<ProcessId>,
    foreign_peers: FxHashMap<ProcessId, Peer>,
    /// Fetched on first use, so that start-up time is independent of the job's size.
    addresses: FxHashMap<Peer, PeerAddress>,
    address_key: &'static str,
    /// Ranks on this host that are in another shared-memory domain, such as another container.
    shm_unreachable: FxHashSet<Peer>,
    /// Ranks on this host whose `has_vcis` differs from this process's.
    vci_mismatches: FxHashSet<Peer>,
}

impl AddressVector {
    pub fn new(job: &'static Job, local_address: PeerAddress) -> Self {
        let job_id = BuildHasherDefault::<DefaultHasher>::default().hash_one(&job.name);
        let local_id = ProcessId { job: job_id, rank: job.rank.into() };
        Self { job: Some(job), ..Self::without_job(local_id, job.size, local_address) }
    }

    pub fn without_job(local_id: ProcessId, job_size: u32, local_address: PeerAddress) -> Self {
        Self {
            job: None,
            local_id,
            job_size,
            local_address,
            foreign_ids: Vec::new(),
            foreign_peers: FxHashMap::default(),
            addresses: FxHashMap::default(),
            address_key: ADDRESS_KEY,
            shm_unreachable: FxHashSet::default(),
            vci_mismatches: FxHashSet::default(),
        }
    }

    /// Returns a table of the same job with no cached address.
    pub fn clone_empty(&self) -> Self {
        Self { job: self.job, ..Self::without_job(self.local_id, self.job_size, self.local_address.clone()) }
    }

    /// Records whether a rank on this host is in this process's shared-memory domain, and returns its locality.
    pub fn classify_node_peer(&mut self, peer: Peer) -> Result<LocalityId> {
        let &PeerAddress { locality, has_vcis, .. } = self.resolve_address(peer)?;
        self.vci_mismatches.extend((has_vcis != self.local_address.has_vcis).then_some(peer));
        self.shm_unreachable.extend((!locality.shares_memory_with(self.local_address.locality)).then_some(peer));
        Ok(locality)
    }

    /// Whether this process and `peer`, a rank on this host, both have VCIs.
    pub fn has_vcis_with(&self, peer: Peer) -> bool {
        self.local_address.has_vcis && !self.vci_mismatches.contains(&peer)
    }

    pub fn is_shm_unreachable(&self, peer: Peer) -> bool {
        self.shm_unreachable.contains(&peer)
    }

    /// Drops the cached addresses of this job's ranks. They are fetched again with `address_key`.
    pub fn reset_addresses(&mut self, address_key: &'static str) {
        self.address_key = address_key;
        self.addresses.retain(|peer, _| peer.0 >= self.job_size);
    }

    pub fn set_address(&mut self, peer: Peer, address: PeerAddress) {
        self.addresses.insert(peer, address);
    }

    #[inline]
    pub fn get_local_peer(&self) -> Peer {
        Peer(self.local_id.rank as u32)
    }

    pub fn get_peer_count(&self) -> usize {
        self.job_size as usize + self.foreign_ids.len()
    }

    pub fn get_process_id(&self, peer: Peer) -> ProcessId {
        match peer.0.checked_sub(self.job_size) {
            None => ProcessId { rank: peer.0.into(), ..self.local_id },
            Some(foreign_index) => self.foreign_ids[foreign_index as usize],
        }
    }

    pub fn find_peer(&self, id: ProcessId) -> Option<Peer> {
        if id.job == self.local_id.job {
            (id.rank < self.job_size.into()).then_some(Peer(id.rank as u32))
        } else {
            self.foreign_peers.get(&id).copied()
        }
    }

    /// Assigns a peer index to `id` if it has none. Returns `None` for an out-of-range rank of this job.
    pub fn assign_peer(&mut self, id: ProcessId) -> Option<Peer> {
        if id.job != self.local_id.job && self.find_peer(id).is_none() {
            self.foreign_peers.insert(id, Peer(self.get_peer_count() as u32));
            self.foreign_ids.push(id);
        }
        self.find_peer(id)
    }

    /// Replaces a cached address only with one that has more listeners: a process can start listening late.
    pub fn insert_address(&mut self, id: ProcessId, address: PeerAddress) -> Peer {
        let peer = self.assign_peer(id).unwrap_or_else(|| {
            fatal!("received the address of rank {}, but the job has {} ranks", id.rank, self.job_size)
        });
        let count_listeners =
            |address: &PeerAddress| (address.listener.as_ref().map(|info| info.addresses.len()), address.ofi.is_some());
        if self.get_cached_address(peer).is_none_or(|cached| count_listeners(cached) < count_listeners(&address)) {
            self.addresses.insert(peer, address);
        }
        peer
    }

    pub fn get_cached_address(&self, peer: Peer) -> Option<&PeerAddress> {
        if peer == self.get_local_peer() { Some(&self.local_address) } else { self.addresses.get(&peer) }
    }

    /// Returns the address of `peer`, fetching it from the launcher if it is not cached.
    pub fn resolve_address(&mut self, peer: Peer) -> Result<&PeerAddress> {
        if let Some(job) = self.job.filter(|job| peer.0 < job.size && self.get_cached_address(peer).is_none()) {
            self.addresses.insert(peer, PeerAddress::from_bytes(&job.get(peer.0, self.address_key)?)?);
        }
        self.get_cached_address(peer).ok_or_else(|| error!(MPI_ERR_OTHER, "the address of {peer} is unknown"))
    }

    /// The index of this process among the job's ranks on its host.
    pub fn get_local_rank(&self) -> usize {
        self.job.map_or(0, |job| job.local_ranks().take_while(|&rank| rank < job.rank).count())
    }

    /// The host of a rank of this job. Processes of other jobs have none, so every member of a communicator that
    /// spans jobs treats it as spanning hosts.
    pub fn get_host_index(&self, peer: Peer) -> Option<u32> {
        (peer.0 < self.job_size).then(|| self.job.map_or(peer.0, |job| job.get_host_index(peer.0)))
    }
}
