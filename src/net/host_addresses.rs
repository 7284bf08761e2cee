//! The IP addresses of this host, and the selection among a peer's addresses.

use if_addrs::IfAddr;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::io::{Error, Result};
use std::net::{IpAddr, Ipv6Addr, SocketAddr, TcpListener};

/// The speed of an interface that reports none.
const DEFAULT_SPEED_MBITS: u32 = 1000;
/// Limits the descriptors used on a host with many addresses, such as those of containers.
const MAX_LISTENERS: usize = 16;

/// An address at which a process listens.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ListenAddress {
    ip: [u8; 16],
    port: u16,
    /// The interface index. All addresses of one interface form one rail.
    interface: u16,
    speed: u32,
}

impl ListenAddress {
    pub fn socket_address(&self) -> SocketAddr {
        SocketAddr::new(Ipv6Addr::from(self.ip).to_canonical(), self.port)
    }
}

impl From<SocketAddr> for ListenAddress {
    fn from(address: SocketAddr) -> Self {
        let ip = match address.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        Self { ip: ip.octets(), port: address.port(), interface: 0, speed: DEFAULT_SPEED_MBITS }
    }
}

#[derive(Clone)]
struct InterfaceAddress {
    name: String,
    index: u16,
    net: IpNet,
    speed: u32,
    is_allowed: bool,
}

#[derive(Clone)]
pub struct HostAddresses {
    /// In order of preference.
    addresses: Vec<InterfaceAddress>,
    is_restricted: bool,
}

/// Whether a comma-separated `list` of names and subnets selects an address. An entry that starts with `^` excludes.
fn is_selected(list: &str, name: &str, ip: IpAddr) -> bool {
    let matches = |entry: &str| {
        entry == name || entry.parse() == Ok(ip) || entry.parse().is_ok_and(|net: IpNet| net.contains(&ip))
    };
    let (excluded, included): (Vec<_>, Vec<_>) =
        list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).partition(|entry| entry.starts_with('^'));
    (included.is_empty() || included.into_iter().any(matches)) && !excluded.iter().any(|entry| matches(&entry[1..]))
}

impl HostAddresses {
    /// `filter` is the value of `FERRY_INTERFACES`.
    pub fn discover(filter: Option<&str>) -> Result<Self> {
        let mut addresses = Vec::new();
        for interface in if_addrs::get_if_addrs()? {
            let (ip, name) = (interface.ip(), interface.name.clone());
            let is_down = interface.oper_status != if_addrs::IfOperStatus::Up;
            // A link-local IPv6 address is unusable without the client's scope id.
            if is_down || ip.is_ipv6() && interface.is_link_local() {
                continue;
            }
            let prefix = match interface.addr {
                IfAddr::V4(address) => address.prefixlen,
                IfAddr::V6(address) => address.prefixlen,
            };
            let speed = std::fs::read_to_string(format!("/sys/class/net/{name}/speed")).ok();
            addresses.push(InterfaceAddress {
                index: interface.index.unwrap_or(0) as u16,
                net: IpNet::new(ip, prefix).map_err(Error::other)?,
                speed: speed.and_then(|text| text.trim().parse().ok()).unwrap_or(DEFAULT_SPEED_MBITS).max(1),
                is_allowed: filter.is_none_or(|list| is_selected(list, &name, ip)),
                name,
            });
        }
        let is_bridge =
            |local: &InterfaceAddress| std::path::Path::new(&format!("/sys/class/net/{}/bridge", local.name)).exists();
        addresses.sort_by_cached_key(|local| {
            (local.net.addr().is_loopback(), is_bridge(local), local.net.addr().is_ipv6(), Reverse(local.speed))
        });
        let interfaces = Self { addresses, is_restricted: filter.is_some() };
        match filter {
            _ if interfaces.iter_allowed().next().is_some() => Ok(interfaces),
            Some(list) => Err(Error::other(format!(
                "FERRY_INTERFACES is {list:?}, which selects none of this host's addresses: {}",
                format_addresses(interfaces.addresses.iter())
            ))),
            None => Err(Error::other("no network interface is up")),
        }
    }

    fn iter_allowed(&self) -> impl Iterator<Item = &InterfaceAddress> {
        self.addresses.iter().filter(|local| local.is_allowed)
    }

    /// The position of `ip` among the allowed addresses, in order of preference.
    pub fn find_position(&self, ip: IpAddr) -> Option<usize> {
        self.iter_allowed().position(|local| local.net.addr() == ip)
    }

    /// Listens on each allowed address. Without `for_other_hosts` or a filter, it listens only on loopback.
    pub fn listen(&self, for_other_hosts: bool) -> Result<Vec<(TcpListener, ListenAddress)>> {
        let is_needed =
            |local: &&InterfaceAddress| for_other_hosts || self.is_restricted || local.net.addr().is_loopback();
        let open = |local: &InterfaceAddress| {
            let listener = super::socket_options::listen(local.net.addr())?;
            let address = ListenAddress { interface: local.index, speed: local.speed, ..listener.local_addr()?.into() };
            Ok((listener, address))
        };
        let (mut opened, mut failure) = (Vec::new(), Error::other("the loopback interface is down"));
        for local in self.iter_allowed().filter(is_needed).take(MAX_LISTENERS) {
            // Binding an IPv6 address fails during duplicate address detection.
            match open(local) {
                Ok(listener) => opened.push(listener),
                Err(cause) => failure = cause,
            }
        }
        if opened.is_empty() { Err(failure) } else { Ok(opened) }
    }

    fn find_on_link(&self, ip: IpAddr) -> Option<&InterfaceAddress> {
        self.iter_allowed().find(|local| local.net.contains(&ip))
    }

    /// The speed of the interface that has `ip`.
    pub fn get_speed(&self, ip: IpAddr) -> u32 {
        self.addresses.iter().find(|local| local.net.addr() == ip).map_or(DEFAULT_SPEED_MBITS, |local| local.speed)
    }

    /// Returns the peer's usable addresses in order of preference, and those that this host also has.
    pub fn sort_candidates(
        &self, remote_addresses: &[ListenAddress], same_loopback: bool,
    ) -> (Vec<ListenAddress>, Vec<ListenAddress>) {
        let is_local = |ip: IpAddr| ip.is_loopback() || self.addresses.iter().any(|local| local.net.addr() == ip);
        let (mut usable, ambiguous): (Vec<_>, _) = remote_addresses
            .iter()
            .copied()
            .partition(|endpoint| same_loopback || !is_local(endpoint.socket_address().ip()));
        usable.sort_by_key(|endpoint| {
            let ip = endpoint.socket_address().ip();
            Reverse((ip.is_loopback(), self.find_on_link(ip).map(|local| local.speed.min(endpoint.speed))))
        });
        (usable, ambiguous)
    }

    /// One address for each pair of interfaces that share a subnet, except the pair that reaches `in_use`.
    pub fn select_extra_rails(&self, remote_addresses: &[ListenAddress], in_use: IpAddr) -> Vec<ListenAddress> {
        let mut used_local_interfaces = Vec::from_iter(self.find_on_link(in_use).map(|local| local.index));
        let first = remote_addresses.iter().find(|endpoint| endpoint.socket_address().ip() == in_use);
        let mut used_remote_interfaces = Vec::from_iter(first.map(|endpoint| endpoint.interface));
        let (mut rails, _) = self.sort_candidates(remote_addresses, false);
        rails.retain(|endpoint| {
            let Some(local) = self.find_on_link(endpoint.socket_address().ip()) else { return false };
            let is_new =
                !used_local_interfaces.contains(&local.index) && !used_remote_interfaces.contains(&endpoint.interface);
            if is_new {
                used_local_interfaces.push(local.index);
                used_remote_interfaces.push(endpoint.interface);
            }
            is_new
        });
        rails
    }
}

fn format_addresses<'a>(addresses: impl Iterator<Item = &'a InterfaceAddress>) -> String {
    addresses.map(|local| format!("{} {}", local.name, local.net)).collect::<Vec<_>>().join(", ")
}

impl std::fmt::Display for HostAddresses {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format_addresses(self.iter_allowed()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_interfaces(addresses: &[(u16, &str, u32)]) -> HostAddresses {
        let local = |&(index, net, speed): &(u16, &str, u32)| InterfaceAddress {
            name: String::new(),
            index,
            net: net.parse().unwrap(),
            speed,
            is_allowed: true,
        };
        HostAddresses { addresses: addresses.iter().map(local).collect(), is_restricted: false }
    }

    fn create_addresses(addresses: &[(u16, &str, u32)]) -> Vec<ListenAddress> {
        let endpoint = |&(interface, ip, speed): &(u16, &str, u32)| {
            let ip: Ipv6Addr = ip.parse().or_else(|_| format!("::ffff:{ip}").parse()).unwrap();
            ListenAddress { ip: ip.octets(), port: 1, interface, speed }
        };
        addresses.iter().map(endpoint).collect()
    }

    fn format_ips(endpoints: &[ListenAddress]) -> Vec<String> {
        endpoints.iter().map(|endpoint| endpoint.socket_address().ip().to_string()).collect()
    }

    #[test]
    fn sorts_by_link_speed_with_one_rail_per_link() {
        let interfaces = create_interfaces(&[
            (1, "10.0.0.1/24", 1000),
            (1, "fd00::1/64", 1000),
            (2, "10.1.0.1/24", 25000),
            (3, "172.17.0.1/16", 10000),
        ]);
        let remote_addresses = create_addresses(&[
            (4, "192.0.2.7", 100_000),
            (3, "172.17.0.1", 10000),
            (1, "10.0.0.2", 1000),
            (1, "fd00::2", 1000),
            (2, "10.1.0.2", 25000),
            (9, "127.0.0.1", 1000),
        ]);
        let (usable, ambiguous) = interfaces.sort_candidates(&remote_addresses, false);
        assert_eq!(format_ips(&usable), ["10.1.0.2", "10.0.0.2", "fd00::2", "192.0.2.7"]);
        assert_eq!(format_ips(&ambiguous), ["172.17.0.1", "127.0.0.1"]);
        assert_eq!(format_ips(&interfaces.sort_candidates(&remote_addresses, true).0)[0], "127.0.0.1");
        assert_eq!(
            format_ips(&interfaces.select_extra_rails(&remote_addresses, "10.1.0.2".parse().unwrap())),
            ["10.0.0.2"]
        );
    }

    #[test]
    fn filter_selects_by_name_subnet_or_address() {
        let ip = "10.1.2.3".parse().unwrap();
        for list in ["eth0", " ib0 , eth0,", "10.1.0.0/16", "10.1.2.3", "^docker0", "10.0.0.0/8,^eth1"] {
            assert!(is_selected(list, "eth0", ip), "{list}");
        }
        for list in ["eth", "10.2.0.0/16", "^eth0", "eth0,^10.1.2.0/24", "fd00::/8"] {
            assert!(!is_selected(list, "eth0", ip), "{list}");
        }
    }
}
