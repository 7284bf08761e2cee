//! Finds the pairs of ports that connect two processes, and creates a queue pair on each. Both processes run this in
//! lockstep over their TCP connection.

use super::device::{Device, MAX_DEVICES};
use super::port::{PortAttributes, has_active_port};
use super::queue_pair::{QpAddress, QueuePair, QueueSize};
use crate::bootstrap::job_warning::warn_once;
use crate::net::handshake::exchange_values;
use crate::os::process::{get_host_name, get_random_u64};
use crate::runtime::hash::{FxHashMap, empty_map};
use crate::runtime::settings;
use crate::transport::rails::Rails;
use bytemuck::{Pod, Zeroable};
use std::cmp::Reverse;
use std::io::{self, Error};
use std::net::TcpStream;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Rail {
    pub queue_pair: QueuePair,
    /// The device indices in the local and in the remote process.
    pub device: usize,
    pub remote_device: usize,
}

/// What each process sends first.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct WireupHello {
    ports: [PortAttributes; MAX_DEVICES],
    /// Spreads the first rails of different connections over equivalent ports.
    rotation: u32,
    /// The process has more than `FERRY_RDMA_FULL_PEERS` peers.
    is_compact: u32,
}

/// A local device index and a remote GID.
type PathKey = (usize, [u8; 16]);

/// Whether each probed path has ever worked. Probing a failed one again would cost seconds for each rank of its host.
fn lock_path_results() -> MutexGuard<'static, FxHashMap<PathKey, bool>> {
    static RESULTS: Mutex<FxHashMap<PathKey, bool>> = Mutex::new(empty_map());
    RESULTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The compatible pairs of ports, best first. Ports with the same index are most likely on the same switch.
fn list_port_pairs(first: &[PortAttributes], second: &[PortAttributes], rotation: usize) -> Vec<(usize, usize)> {
    let mut pairs: Vec<_> = (0..first.len()).flat_map(|a| (0..second.len()).map(move |b| (a, b))).collect();
    pairs.retain(|&(a, b)| first[a].speed.min(second[b].speed) > 0 && first[a].is_compatible(&second[b]));
    let port_count = first.iter().filter(|port| port.speed > 0).count();
    pairs.sort_by_key(|&(a, b)| {
        let (port, other) = (&first[a], &second[b]);
        let (is_same_subnet, locality) = (port.is_same_subnet(other), port.is_numa_local + other.is_numa_local);
        let prefix_bits = if is_same_subnet || a == b { 0 } else { port.get_common_prefix_bits(other) };
        let preference = (port.speed.min(other.speed), is_same_subnet, a == b, prefix_bits, locality);
        (Reverse(preference), (a + rotation) % port_count)
    });
    pairs
}

/// The inner error is the reason why there is no rail. `is_leader` is true in exactly one of the two processes.
pub fn connect_rails(
    stream: &TcpStream, devices: &'static [Device], is_leader: bool,
) -> io::Result<Result<Rails<Rail>, String>> {
    static PEER_COUNT: AtomicU32 = AtomicU32::new(0);
    let local = WireupHello {
        ports: std::array::from_fn(|index| {
            devices.get(index).map_or(PortAttributes::zeroed(), |device| device.port_info.attributes)
        }),
        rotation: get_random_u64() as u32,
        is_compact: (PEER_COUNT.fetch_add(1, Relaxed) >= settings().rdma_full_peers).into(),
    };
    let remote = exchange_values(stream, local)?;
    let is_compact = local.is_compact | remote.is_compact != 0;
    let size = if is_compact { QueueSize::COMPACT } else { QueueSize::FULL };
    let (leader, follower) = if is_leader { (&local, &remote) } else { (&remote, &local) };
    let (mut rails, mut failures, mut first_speed): (Option<Rails<Rail>>, _, _) = (None, Vec::new(), 0);
    for (a, b) in list_port_pairs(&leader.ports, &follower.ports, leader.rotation as usize) {
        let (device, remote_device) = if is_leader { (a, b) } else { (b, a) };
        let (local_port, remote_port) = (&local.ports[device], &remote.ports[remote_device]);
        let speed = local_port.speed.min(remote_port.speed);
        // A failing pair takes seconds, so further routed pairs must have one index and the first rail's speed.
        let is_useful = !is_compact && (speed == first_speed && a == b || local_port.is_same_subnet(remote_port));
        let is_in_use = |rail: &Rail| rail.device == device || rail.remote_device == remote_device;
        if rails.as_ref().is_some_and(|rails| !is_useful || rails.iter().any(is_in_use)) {
            continue;
        }
        match (connect_queue_pair(stream, devices, device, remote_port, size)?, &mut rails) {
            (Ok(queue_pair), None) => {
                (rails, first_speed) = (Some(Rails::new(Rail { queue_pair, device, remote_device }, speed)), speed);
            }
            (Ok(queue_pair), Some(rails)) => _ = rails.add(Rail { queue_pair, device, remote_device }, speed),
            (Err(cause), _) => {
                let failure = format!("{}: {cause}", devices[device].port_info);
                debug!(1, "cannot connect {failure}");
                failures.push(failure);
            }
        }
    }
    failures.dedup();
    Ok(rails.ok_or_else(|| match failures.is_empty() {
        true if remote.ports[0].speed == 0 => "the peer has no usable RDMA port".into(),
        true => "the two hosts have no RDMA ports with the same link layer and partition (FERRY_PKEY)".into(),
        false => failures.join("; "),
    }))
}

/// Succeeds in both processes or in neither.
fn connect_queue_pair(
    stream: &TcpStream, devices: &'static [Device], device: usize, remote_port: &PortAttributes, size: QueueSize,
) -> io::Result<io::Result<QueuePair>> {
    let remote_failure = || Error::other("the setup failed at the peer");
    let synchronize_result = |queue_pair: io::Result<QueuePair>| -> io::Result<_> {
        let is_remote_ok = exchange_values(stream, u8::from(queue_pair.is_ok()))? != 0;
        Ok(queue_pair.and_then(|queue_pair| if is_remote_ok { Ok(queue_pair) } else { Err(remote_failure()) }))
    };
    let path = (device, remote_port.gid);
    let has_failed_before = lock_path_results().get(&path) == Some(&false);
    let queue_pair = match has_failed_before {
        true => Err(Error::other("the remote port did not respond to an earlier connection")),
        false => QueuePair::new(&devices[device], size),
    };
    let address =
        exchange_values(stream, queue_pair.as_ref().map_or(QpAddress::zeroed(), |queue_pair| queue_pair.address))?;
    let queue_pair =
        queue_pair.and_then(|queue_pair| if address.number == 0 { Err(remote_failure()) } else { Ok(queue_pair) });
    let queue_pair = synchronize_result(
        queue_pair.and_then(|mut queue_pair| queue_pair.connect(remote_port, address).map(|()| queue_pair)),
    )?;
    synchronize_result(queue_pair.and_then(|mut queue_pair| {
        let result = queue_pair.probe_path();
        *lock_path_results().entry(path).or_default() |= result.is_ok();
        result.map(|()| queue_pair)
    }))
}

/// Reports that a connection uses TCP for `reason`, if this host has an RDMA port that it could be expected to use.
pub fn warn_on_tcp_fallback(peer_rank: u64, reason: &str) {
    if has_active_port() {
        debug!(1, "verbs is unavailable for rank {peer_rank}: {reason}");
        let message = format!(
            "using TCP in place of RDMA between host {} and rank {peer_rank}, and perhaps others: {reason}. To select \
             TCP without this warning, set FERRY_TRANSPORTS=shm,tcp",
            get_host_name()
        );
        warn_once("TCP fallback", &message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transport::verbs::port::create_test_port as create_port;

    #[test]
    fn sorts_port_pairs_by_link_layer_and_subnet() {
        let [first, second] = [["10.0.1.1", "10.2.2.1", "fe80::1"], ["fe80::2", "10.2.9.2", "10.0.9.2"]]
            .map(|gids| gids.map(|gid| create_port(gid, if gid.contains(':') { 64 } else { 16 }, 100)));
        assert_eq!(list_port_pairs(&first, &second, 0), [(1, 1), (0, 2), (2, 0), (0, 1), (1, 2)]);
    }

    #[test]
    fn prefers_fast_routed_port_to_slow_port_on_same_subnet() {
        let first = [create_port("10.1.0.1", 31, 400), create_port("192.168.0.1", 24, 25)];
        let second = [create_port("10.2.0.1", 31, 400), create_port("192.168.0.2", 24, 25)];
        assert_eq!(list_port_pairs(&first, &second, 0)[..2], [(0, 0), (1, 1)]);
    }

    #[test]
    fn spreads_first_rail_over_numa_local_ports() {
        let ports: [_; MAX_DEVICES] = std::array::from_fn(|index| PortAttributes {
            is_numa_local: (index >= 4).into(),
            ..create_port("fe80::1", 64, 400)
        });
        let first_rails = (0..MAX_DEVICES).map(|rotation| list_port_pairs(&ports, &ports, rotation)[0]);
        assert!(std::collections::BTreeSet::from_iter(first_rails).into_iter().eq((4..8).map(|index| (index, index))));
    }
}
