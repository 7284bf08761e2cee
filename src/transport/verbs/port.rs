//! Finds the active RDMA ports of this host, and selects the GID and the partition key of each.

use super::layouts::*;
use super::library::{LIBRARY, check_pointer, ibv};
use crate::os::cpu_topology::{get_allowed_cpus, parse_cpus};
use crate::runtime::settings;
use bytemuck::{Pod, Zeroable};
use if_addrs::IfAddr;
use std::cmp::Reverse;
use std::ffi::CStr;
use std::io::{self, Error};
use std::net::Ipv6Addr;

const SYSFS_DIRECTORY: &str = "/sys/class/infiniband";
/// The bit of a partition key that marks a full member. Two limited members cannot communicate.
const FULL_MEMBER: u16 = 0x8000;
/// The length of InfiniBand's subnet prefix.
const DEFAULT_PREFIX_BITS: u8 = 64;
/// DSCP 26 with ECN, which RoCE deployments commonly map to their lossless priority. It is also UCX's default.
const ROCE_V2_TRAFFIC_CLASS: u8 = 106;

/// The attributes of a port that peers need to connect to it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct PortAttributes {
    pub gid: [u8; 16],
    /// In Mbit/s.
    pub speed: u32,
    pub max_message_bytes: u32,
    pub lid: u16,
    pub pkey: u16,
    pub mtu: u8,
    pub link_layer: u8,
    /// The maximum number of outstanding RDMA reads, as initiator and as responder.
    pub max_reads: u16,
    /// The bits of `gid` that identify the subnet.
    pub prefix_bits: u16,
    pub requires_grh: u8,
    /// Whether the device is attached to a NUMA node on which the process runs.
    pub is_numa_local: u8,
}

impl PortAttributes {
    pub fn is_ethernet(&self) -> bool {
        u32::from(self.link_layer) == IBV_LINK_LAYER_ETHERNET
    }

    pub fn get_common_prefix_bits(&self, other: &Self) -> u32 {
        (u128::from_be_bytes(self.gid) ^ u128::from_be_bytes(other.gid)).leading_zeros()
    }

    pub fn is_same_subnet(&self, other: &Self) -> bool {
        self.get_common_prefix_bits(other) >= self.prefix_bits.max(other.prefix_bits).into()
    }

    /// Whether the two ports have the same link layer and a common partition.
    pub fn is_compatible(&self, other: &Self) -> bool {
        self.is_ethernet() == other.is_ethernet()
            && (self.pkey ^ other.pkey) & !FULL_MEMBER == 0
            && (self.pkey | other.pkey) & FULL_MEMBER != 0
    }

    /// Whether packets between the two ports need a global route header.
    pub fn needs_grh(&self, other: &Self) -> bool {
        self.is_ethernet() || self.requires_grh | other.requires_grh != 0 || !self.is_same_subnet(other)
    }
}

/// An active port of an open device.
pub struct ActivePort {
    pub context: *mut ibv_context,
    pub name: String,
    pub number: u8,
    pub gid_index: u8,
    pub pkey_index: u16,
    pub traffic_class: u8,
    pub max_srq_depth: usize,
    pub attributes: PortAttributes,
}

impl std::fmt::Display for ActivePort {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let gid = Ipv6Addr::from(self.attributes.gid).to_canonical();
        write!(f, "{}:{} ({gid}, {} Mbit/s)", self.name, self.number, self.attributes.speed)
    }
}

/// Whether the kernel reports an active RDMA port, even one that Ferry cannot use.
pub fn has_active_port() -> bool {
    let list_directory = |path| std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut ports = list_directory(SYSFS_DIRECTORY.into()).flat_map(|device| list_directory(device.join("ports")));
    ports.any(|port| std::fs::read_to_string(port.join("state")).is_ok_and(|state| state.contains("ACTIVE")))
}

/// The usable ports, fastest first.
pub fn find_ports() -> Result<Vec<ActivePort>, String> {
    if !std::fs::read_dir(SYSFS_DIRECTORY).is_ok_and(|mut devices| devices.next().is_some()) {
        return Err("this host has no RDMA device".into());
    }
    let library = LIBRARY.as_ref().map_err(|cause| format!("rdma-core 32 or later is needed: {cause}"))?;
    let (mut ports, mut reasons, mut count) = (Vec::new(), Vec::new(), 0);
    // SAFETY: the list has `count` devices, and is freed only after they are opened.
    unsafe {
        let devices = check_pointer((library.ibv_get_device_list)(&mut count), "list RDMA devices")
            .map_err(|cause| cause.to_string())?;
        for &device in std::slice::from_raw_parts(devices, count as usize) {
            let name = CStr::from_ptr((*device).name.as_ptr()).to_string_lossy();
            match query_ports(device, &name) {
                Ok(port_info) => ports.extend(port_info),
                Err(cause) => reasons.push(format!("{name}: {cause}")),
            }
        }
        (library.ibv_free_device_list)(devices);
    }
    ports.sort_by_key(|port_info| (Reverse(port_info.attributes.speed), port_info.name.clone()));
    match (&ports[..], &reasons[..]) {
        ([], []) => Err("libibverbs has no driver for this host's RDMA devices, or /dev/infiniband is missing".into()),
        ([], _) => Err(reasons.join("; ")),
        _ => Ok(ports),
    }
}

/// # Safety
/// `device` is from a list that is not yet freed.
unsafe fn query_ports(device: *mut ibv_device, name: &str) -> io::Result<Vec<ActivePort>> {
    let is_selected = |number: u8| {
        let is_match = |entry: &str| entry == name || entry == format!("{name}:{number}");
        settings().rdma_ports.as_ref().is_none_or(|list| list.split(',').map(str::trim).any(is_match))
    };
    // SAFETY: the caller's contract; all zeroes is a valid value of the output structures.
    unsafe {
        if (*device).transport_type != IBV_TRANSPORT_IB {
            return Err(Error::other("it is neither InfiniBand nor RoCE"));
        }
        let context = check_pointer((ibv().ibv_open_device)(device), "open it")?;
        let mut limits: ibv_device_attr = std::mem::zeroed();
        (ibv().ibv_query_device)(context, &mut limits);
        let query = |number| {
            let mut port: ibv_port_attr = std::mem::zeroed();
            ((ibv().ibv_query_port)(context, number, &mut port) == 0).then_some((number, port))
        };
        let ports: Vec<_> = (1..=limits.phys_port_cnt).filter_map(query).collect();
        let mut gids = vec![std::mem::zeroed(); ports.iter().map(|(_, port)| port.gid_tbl_len as usize).sum()];
        let count = (ibv()._ibv_query_gid_table)(context, gids.as_mut_ptr(), gids.len(), 0, size_of::<ibv_gid_entry>());
        gids.truncate(count.try_into().unwrap_or(0));
        let usable = |(number, port): (u8, ibv_port_attr)| {
            let gid = select_gid(&gids, number).filter(|_| port.state == IBV_PORT_ACTIVE && is_selected(number))?;
            let pkeys = (0..port.pkey_tbl_len).map(|index| {
                let mut pkey = 0;
                (ibv().ibv_query_pkey)(context, number, index.into(), &mut pkey);
                u16::from_be(pkey)
            });
            let (pkey_index, pkey) = select_pkey(pkeys, settings().pkey)?;
            let attributes = PortAttributes {
                gid: gid.gid.raw,
                speed: get_port_speed(&port),
                max_message_bytes: port.max_msg_sz.min(1 << 30),
                lid: port.lid,
                pkey,
                mtu: port.active_mtu as u8,
                link_layer: port.link_layer,
                max_reads: limits.max_qp_rd_atom.min(limits.max_qp_init_rd_atom).min(16) as u16,
                prefix_bits: find_prefix_bits(gid.gid.raw.into()).unwrap_or(DEFAULT_PREFIX_BITS).into(),
                requires_grh: (u32::from(port.flags) & IB_UVERBS_QPF_GRH_REQUIRED != 0).into(),
                is_numa_local: is_numa_local(name).into(),
            };
            let default_class = if gid.gid_type == IBV_GID_TYPE_ROCE_V2 { ROCE_V2_TRAFFIC_CLASS } else { 0 };
            Some(ActivePort {
                context,
                name: name.into(),
                number,
                gid_index: gid.gid_index as u8,
                pkey_index,
                traffic_class: settings().traffic_class.map_or(default_class, |class| class as u8),
                max_srq_depth: limits.max_srq_wr as usize,
                attributes,
            })
        };
        let port_info: Vec<_> = ports.into_iter().filter_map(usable).collect();
        if port_info.is_empty() {
            (ibv().ibv_close_device)(context);
            return Err(Error::other(
                "it has no active port that FERRY_RDMA_PORTS, FERRY_GID_INDEX and FERRY_PKEY allow",
            ));
        }
        Ok(port_info)
    }
}

/// Prefers RoCE v2, which is routable, and then an IPv4 address, which is most likely configured explicitly.
fn select_gid(table: &[ibv_gid_entry], port: u8) -> Option<&ibv_gid_entry> {
    let is_allowed = |entry: &&ibv_gid_entry| {
        entry.port_num == u32::from(port)
            && settings().gid_index.map_or(entry.gid_index < 256, |index| index == entry.gid_index)
    };
    table.iter().filter(is_allowed).min_by_key(|entry| {
        // SAFETY: any bytes are valid for both members of the union.
        let address = Ipv6Addr::from(unsafe { entry.gid.raw });
        let is_roce = entry.gid_type != IBV_GID_TYPE_IB;
        let priority = (
            entry.gid_type == IBV_GID_TYPE_ROCE_V2,
            address.to_ipv4_mapped().is_some(),
            !address.is_unicast_link_local(),
        );
        (Reverse(is_roce.then_some(priority)), entry.gid_index)
    })
}

/// Returns the index and the value of the first full-member key in `table`, or else of the first limited-member key.
fn select_pkey(table: impl Iterator<Item = u16>, requested: Option<u16>) -> Option<(u16, u16)> {
    let is_allowed = |&(_, pkey): &(u16, u16)| {
        pkey & !FULL_MEMBER != 0 && requested.is_none_or(|requested| (requested ^ pkey) & !FULL_MEMBER == 0)
    };
    let mut first_limited = None;
    let mut entries = (0..).zip(table).filter(is_allowed).inspect(|&entry| _ = first_limited.get_or_insert(entry));
    entries.find(|(_, pkey)| pkey & FULL_MEMBER != 0).or(first_limited)
}

/// The prefix length, within the GID, of the interface address from which a RoCE `gid` is derived.
fn find_prefix_bits(gid: Ipv6Addr) -> Option<u8> {
    let interfaces = if_addrs::get_if_addrs().ok()?;
    Some(match &interfaces.iter().find(|interface| interface.ip() == gid.to_canonical())?.addr {
        IfAddr::V4(address) => 96 + address.prefixlen,
        IfAddr::V6(address) => address.prefixlen,
    })
}

fn is_numa_local(device_name: &str) -> bool {
    let text = std::fs::read_to_string(format!("{SYSFS_DIRECTORY}/{device_name}/device/local_cpulist"));
    parse_cpus(text.unwrap_or_default().trim()).is_some_and(|cpus| !cpus.is_disjoint(&get_allowed_cpus(0)))
}

/// In Mbit/s. Both attributes are one-hot indices into tables of the InfiniBand specification.
fn get_port_speed(port: &ibv_port_attr) -> u32 {
    const LANES: [u32; 5] = [1, 4, 8, 12, 2];
    const LANE_SPEEDS: [u32; 8] = [2500, 5000, 10_000, 10_000, 14_000, 25_000, 50_000, 100_000];
    let entry = |table: &[u32], field: u8| table.get(field.trailing_zeros() as usize).copied();
    entry(&LANES, port.active_width).unwrap_or(1) * entry(&LANE_SPEEDS, port.active_speed).unwrap_or(200_000)
}

#[cfg(test)]
pub fn create_test_port(gid: &str, prefix_bits: u16, speed: u32) -> PortAttributes {
    let (gid, link_layer) = match gid.parse::<std::net::Ipv4Addr>() {
        Ok(address) => (address.to_ipv6_mapped().octets(), IBV_LINK_LAYER_ETHERNET as u8),
        Err(_) => (gid.parse::<Ipv6Addr>().unwrap().octets(), 1),
    };
    let prefix_bits = prefix_bits + if link_layer == 1 { 0 } else { 96 };
    PortAttributes { gid, prefix_bits, speed, link_layer, pkey: u16::MAX, ..PortAttributes::zeroed() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_first_full_member_pkey() {
        let table = [0x7fff, 0x8000, 0x0002, 0x8001, 0x8002];
        for (requested, expected) in [
            (None, Some((3, 0x8001))),
            (Some(2), Some((4, 0x8002))),
            (Some(0xffff), Some((0, 0x7fff))),
            (Some(3), None),
        ] {
            assert_eq!(select_pkey(table.into_iter(), requested), expected);
        }
        let create_port = |pkey| PortAttributes { pkey, ..create_test_port("fe80::1", 64, 1) };
        for (first, second, expected) in [(0x8001, 0x0001, true), (0x7fff, 0x7fff, false), (0x8001, 0x8002, false)] {
            assert_eq!(create_port(first).is_compatible(&create_port(second)), expected);
        }
    }

    #[test]
    fn uses_grh_if_either_port_requires_it() {
        let port = create_test_port("fe80::1", 64, 1);
        let strict_port = PortAttributes { requires_grh: 1, ..create_test_port("fe80::2", 64, 1) };
        assert!(port.needs_grh(&strict_port) && strict_port.needs_grh(&port));
        assert!(port.needs_grh(&create_test_port("fec0::2", 64, 1)));
        assert!(!port.needs_grh(&create_test_port("fe80::2", 64, 1)));
    }
}
