//! The address of a process. It is opaque to the layers above, and has one part for each transport.

use super::tcp::ListenAddress;
use crate::net::handshake::Secret;
use crate::os::process::get_host_name;
use crate::runtime::Result;
use crate::shmem::MemfdAddress;
use rustix::process::{DumpableBehavior, dumpable_behavior};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::parent_id;

/// Hashes of the kernel and namespaces in which a process runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LocalityId {
    /// Equal for processes that can open each other's memfd. Zero if shared memory is disabled.
    pub shm_domain: u64,
    /// Equal for processes that have the same loopback interface.
    pub net_namespace: u64,
}

impl LocalityId {
    pub fn of_this_process(allows_shm: bool) -> Self {
        let namespace = |kind| std::fs::read_link(format!("/proc/self/ns/{kind}")).ok();
        let boot_id = std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_else(|_| get_host_name().into());
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let user = (namespace("user"), rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        // A non-dumpable process passes its memfd over a socket, which cannot cross network namespaces.
        // Unlike `ns/net`, the files in `net/` identify the parent's namespace without ptrace access to the parent.
        let get_inode = |pid: &str| std::fs::metadata(format!("/proc/{pid}/net/unix")).ok().map(|file| file.ino());
        let socket_scope = (dumpable_behavior() != Ok(DumpableBehavior::Dumpable))
            .then(|| {
                get_inode("self")
                    .filter(|&inode| get_inode(&parent_id().to_string()).is_some_and(|other| other != inode))
            })
            .flatten();
        Self {
            shm_domain: if allows_shm { hasher.hash_one((&boot_id, namespace("pid"), user, socket_scope)) } else { 0 },
            net_namespace: hasher.hash_one((&boot_id, namespace("net"))),
        }
    }

    pub fn shares_memory_with(self, other: Self) -> bool {
        self.shm_domain != 0 && self.shm_domain == other.shm_domain
    }
}

/// The TCP listeners of a process, and the secret that authenticates connections to them.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ListenerInfo {
    pub secret: Secret,
    /// In order of preference.
    pub addresses: Vec<ListenAddress>,
    pub host: String,
}

/// The libfabric endpoint of a process.
#[derive(Clone, Serialize, Deserialize)]
pub struct OfiAddress {
    /// Equal for endpoints that have the same provider and protocol.
    pub fabric_id: u64,
    /// A secret that every message for this endpoint must carry. Providers accept messages from any process.
    pub token: u64,
    pub name: Vec<u8>,
}

/// Everything needed to connect to a process. It contains the secret, so any holder can send to that process.
#[derive(Clone, Serialize, Deserialize)]
pub struct PeerAddress {
    pub(super) shm: MemfdAddress,
    pub(super) locality: LocalityId,
    /// Whether communicators that include this process may use a VCI.
    pub(super) has_vcis: bool,
    pub(super) listener: Option<ListenerInfo>,
    pub(super) ofi: Option<Box<OfiAddress>>,
}

impl PeerAddress {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_vec(self).expect("addresses are serializable")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes).map_err(|_| error!(MPI_ERR_OTHER, "a peer runs another version of Ferry"))
    }

    /// Whether the two processes use shared memory when they belong to different jobs.
    pub(super) fn is_same_node(&self, other: &Self) -> bool {
        self.locality.shares_memory_with(other.locality) && self.locality.net_namespace == other.locality.net_namespace
    }
}

impl std::fmt::Debug for PeerAddress {
    /// Omits the secret.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let host = self.listener.as_ref().map_or("this host", |listener| &listener.host);
        write!(f, "process {} on {host}", self.shm.pid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_address_and_rejects_truncation() {
        let addresses = vec![ListenAddress::default(); 9];
        let listener = Some(ListenerInfo { secret: [7; 16], addresses, host: "node".repeat(15) });
        let address = PeerAddress {
            shm: MemfdAddress::default(),
            locality: LocalityId::of_this_process(true),
            has_vcis: true,
            listener,
            ofi: Some(Box::new(OfiAddress { fabric_id: 1, token: 2, name: vec![3; 32] })),
        };
        let bytes = address.to_bytes();
        assert_eq!(PeerAddress::from_bytes(&bytes).unwrap().to_bytes(), bytes);
        assert!((0..bytes.len()).all(|len| PeerAddress::from_bytes(&bytes[..len]).is_err()));
    }
}
