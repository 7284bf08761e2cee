//! Decides whether to use libfabric, and selects its provider and network interface.

use super::layouts::*;
use super::library::{LIBRARY, check_status, copy_string, get_library, run_isolated};
use crate::net::host_addresses::HostAddresses;
use crate::runtime::settings;
use crate::transport::interface::is_allowed;
use std::ffi::{CString, c_int};
use std::io::{Error, Result};
use std::net::IpAddr;
use std::path::Path;
use std::ptr::{null, null_mut};

/// Tried after the providers of detected devices, if `FERRY_TRANSPORTS` allows no other network transport.
const GENERIC_PROVIDERS: [&str; 2] = ["verbs", "tcp"];
/// Requesting `FI_REMOTE_COMM` would exclude these, but also the loopback interface.
const INTRANODE_PROVIDERS: [&str; 2] = ["shm", "sm2"];

/// The properties of a provider that `fi_info` does not report.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// The size of a message buffer. Hardware providers switch to a rendezvous of their own above 16 KB.
    pub message_bytes: usize,
    /// A batch of packets is sent when it reaches this size.
    pub batch_bytes: usize,
    pub posted_receive_count: usize,
    /// One-sided operations below this size are faster as active messages, which are batched.
    pub min_rdma_bytes: usize,
    /// The provider runs over ordered connections. A send then also completes after an earlier write's data is placed,
    /// and a wait descriptor reports all traffic. Of the others, cxi is slower with a descriptor and opx has none.
    pub is_connection_based: bool,
    /// A long read or write may advance by only one packet in each poll of either side, which nothing reports.
    pub needs_rma_polling: bool,
}

impl Tuning {
    fn of_provider(name: &str) -> Self {
        let offloaded = Self {
            message_bytes: 16 << 10,
            batch_bytes: 2 << 10,
            posted_receive_count: 128,
            min_rdma_bytes: 0,
            is_connection_based: false,
            needs_rma_polling: false,
        };
        match name {
            "tcp" | "tcp;ofi_rxm" | "net" | "net;ofi_rxm" => Self {
                message_bytes: (128 << 10) + 64,
                batch_bytes: 64 << 10,
                posted_receive_count: 16,
                min_rdma_bytes: 32 << 10,
                is_connection_based: true,
                ..offloaded
            },
            "verbs;ofi_rxm" => Self { is_connection_based: true, ..offloaded },
            "cxi" => offloaded,
            // Older devices have no RDMA, which the provider then emulates.
            "efa" => Self { needs_rma_polling: true, ..offloaded },
            _ => Self { needs_rma_polling: true, min_rdma_bytes: offloaded.message_bytes, ..offloaded },
        }
    }
}

/// Owns a list of `fi_info`. The methods describe its first entry.
pub struct Info(pub *mut fi_info);

impl Drop for Info {
    fn drop(&mut self) {
        // SAFETY: libfabric allocated the list.
        unsafe { (get_library().fi_freeinfo)(self.0) };
    }
}

impl Info {
    /// Returns the configurations that Ferry can use, in libfabric's order of preference.
    fn query(provider: Option<&str>, message_order: u64) -> Result<Vec<Self>> {
        let library = LIBRARY.as_ref().map_err(|cause| Error::other(cause.clone()))?;
        // SAFETY: `fi_dupinfo` allocates every attribute structure, and `fi_freeinfo` frees the name.
        unsafe {
            let (hints, mut list) = (Self((library.fi_dupinfo)(null())), Self(null_mut()));
            let info = hints.0.as_mut().ok_or_else(|| Error::other("fi_dupinfo: out of memory"))?;
            info.caps = FI_MSG | FI_RMA;
            info.mode = FI_CONTEXT | FI_CONTEXT2;
            (*info.ep_attr).type_ = FI_EP_RDM;
            ((*info.tx_attr).msg_order, (*info.rx_attr).msg_order) = (message_order, message_order);
            let domain = &mut *info.domain_attr;
            // efa has a registration cache only for applications that leave local registration to it.
            let local_mode = if provider == Some("efa") { 0 } else { FI_MR_LOCAL };
            domain.mr_mode =
                (local_mode | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT) as c_int;
            (domain.threading, domain.resource_mgmt) = (FI_THREAD_DOMAIN, FI_RM_ENABLED);
            domain.data_progress = FI_PROGRESS_MANUAL;
            if let Some(name) = provider {
                (*info.fabric_attr).prov_name = libc::strdup(CString::new(name)?.as_ptr());
            }
            let status = (library.fi_getinfo)(library.get_api_version(), null(), null(), 0, info, &mut list.0);
            check_status(status, "fi_getinfo")?;
            let entries = std::iter::successors(list.0.as_ref(), |entry| entry.next.as_ref());
            Ok(entries.map(|entry| Self((library.fi_dupinfo)(entry))).filter(|copy| !copy.0.is_null()).collect())
        }
    }

    pub fn get_attributes(&self) -> (&fi_info, &fi_domain_attr, &fi_ep_attr, &fi_tx_attr, &fi_rx_attr) {
        // SAFETY: a result of `fi_getinfo` has every attribute structure.
        unsafe {
            let info = &*self.0;
            (info, &*info.domain_attr, &*info.ep_attr, &*info.tx_attr, &*info.rx_attr)
        }
    }

    pub fn get_provider_name(&self) -> String {
        // SAFETY: as in `get_attributes`.
        unsafe { copy_string((*(*self.0).fabric_attr).prov_name) }
    }

    fn get_domain_name(&self) -> String {
        // SAFETY: the name is null or a C string.
        unsafe { copy_string(self.get_attributes().1.name) }
    }

    /// `None` unless the provider has IP addresses.
    fn get_source_ip(&self) -> Option<IpAddr> {
        let (info, ..) = self.get_attributes();
        // SAFETY: `addr_format` gives the type of `src_addr`.
        unsafe {
            match info.addr_format {
                FI_SOCKADDR_IN => {
                    Some(info.src_addr.cast::<libc::sockaddr_in>().as_ref()?.sin_addr.s_addr.to_ne_bytes().into())
                }
                FI_SOCKADDR_IN6 => Some(info.src_addr.cast::<libc::sockaddr_in6>().as_ref()?.sin6_addr.s6_addr.into()),
                _ => None,
            }
        }
    }

    /// Whether the device is attached to the NUMA node on which this thread runs.
    fn is_numa_local(&self) -> bool {
        // SAFETY: the pointers are null or valid, and the union has one member.
        let pci = unsafe { (*self.0).nic.as_ref().and_then(|nic| nic.bus_attr.as_ref()).map(|bus| bus.attr.pci) };
        pci.is_some_and(|fi_pci_attr { domain_id, bus_id, device_id, function_id }| {
            let device = format!("{domain_id:04x}:{bus_id:02x}:{device_id:02x}.{function_id:x}");
            std::fs::read_to_string(format!("/sys/bus/pci/devices/{device}/numa_node")).is_ok_and(|node| {
                let cpu = rustix::thread::sched_getcpu();
                Path::new(&format!("/sys/devices/system/cpu/cpu{cpu}/node{}", node.trim())).exists()
            })
        })
    }
}

pub struct Provider {
    pub info: Info,
    pub tuning: Tuning,
    /// Whether a send cannot overtake the data of an earlier write.
    pub has_send_after_write: bool,
    /// Why libfabric is used.
    reason: String,
}

impl Provider {
    /// `name` is `None` to let `FI_PROVIDER` decide. `local_rank` is the index of this rank on its host.
    fn find(name: Option<&str>, local_rank: usize, reason: &str) -> Result<Self> {
        let mut candidates = Info::query(name, FI_ORDER_SAS)?;
        candidates.retain(|info| !INTRANODE_PROVIDERS.contains(&&*info.get_provider_name()));
        let first = candidates.first().map(Info::get_provider_name).unwrap_or_default();
        // A provider's own reliable datagrams are faster than a utility provider's over it.
        let core = first.split(';').next().unwrap_or_default();
        let is_layering_requested = get_requested_provider().is_some_and(|requested| requested.contains(';'));
        let has_core = !is_layering_requested && candidates.iter().any(|info| info.get_provider_name() == core);
        let name = if has_core { core } else { &first };
        let tuning = Tuning::of_provider(name);
        let filter_by_name = |mut list: Vec<Info>| {
            list.retain(|info| info.get_provider_name() == name);
            list
        };
        let ordered = tuning.is_connection_based.then(|| Info::query(Some(name), FI_ORDER_SAS | FI_ORDER_SAW).ok());
        let ordered = ordered.flatten().map(filter_by_name).filter(|list| !list.is_empty());
        let has_send_after_write = ordered.is_some();
        // The hints depend on the provider, which `FI_PROVIDER` may have selected.
        let candidates = ordered.map_or_else(|| Info::query(Some(name), FI_ORDER_SAS).map(filter_by_name), Ok)?;
        let info = select_interface(candidates, local_rank)?;
        Ok(Self { info, tuning, has_send_after_write, reason: reason.into() })
    }
}

impl std::fmt::Display for Provider {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (info, version) = (&self.info, get_library().version);
        write!(f, "provider {} on {}", info.get_provider_name(), info.get_domain_name())?;
        write!(f, " (libfabric {}.{}), because {}", version >> 16, version & 0xffff, self.reason)
    }
}

/// IP interfaces may be on separate networks, so all ranks take the best one. Other devices share one fabric, so the
/// ranks of a host are spread over the nearest ones.
fn select_interface(mut candidates: Vec<Info>, local_rank: usize) -> Result<Info> {
    let mut index = 0;
    if candidates.iter().any(|info| info.get_source_ip().is_some()) {
        let addresses = HostAddresses::discover(settings().interfaces.as_deref())?;
        let get_position = |info: &Info| addresses.find_position(info.get_source_ip()?);
        candidates.sort_by_key(|info| get_position(info).unwrap_or(usize::MAX));
    } else {
        if candidates.iter().any(Info::is_numa_local) {
            candidates.retain(Info::is_numa_local);
        }
        let mut domains = std::collections::HashSet::new();
        candidates.retain(|info| domains.insert(info.get_domain_name()));
        index = local_rank % candidates.len().max(1);
    }
    candidates.into_iter().nth(index).ok_or_else(|| Error::other("no interface reaches other hosts"))
}

/// The value of `FI_PROVIDER`, unless it only excludes providers.
fn get_requested_provider() -> Option<String> {
    std::env::var("FI_PROVIDER").ok().filter(|value| !value.is_empty() && !value.starts_with('^'))
}

/// Returns a kind of device that native verbs serves badly or not at all, and its providers. It reads only sysfs, so
/// that other hosts never load libfabric.
fn detect_hardware(sysfs_root: &Path) -> Option<(&'static str, &'static [&'static str])> {
    let list_directory =
        |path: &Path| Vec::from_iter(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    let has_prefix =
        |path: &Path, prefix: &str| std::fs::read_to_string(path).is_ok_and(|text| text.starts_with(prefix));
    let mut devices = list_directory(&sysfs_root.join("class/infiniband"));
    devices.retain(|device| {
        list_directory(&device.join("ports")).iter().any(|port| has_prefix(&port.join("state"), "4: ACTIVE"))
    });
    let has_driver = |name| {
        devices.iter().any(|device| device.join("device/driver").read_link().is_ok_and(|path| path.ends_with(name)))
    };
    // Soft-iWARP is slower than TCP.
    let is_iwarp = |device: &std::path::PathBuf| {
        has_prefix(&device.join("node_type"), "4: RNIC") && !has_prefix(&device.join("node_desc"), "Software")
    };
    if !list_directory(&sysfs_root.join("class/cxi")).is_empty() {
        Some(("a Slingshot", &["cxi"]))
    } else if has_driver("efa") {
        Some(("an EFA", &["efa"]))
    } else if has_driver("hfi1") {
        Some(("an Omni-Path", &["opx", "psm2"]))
    } else {
        (!devices.is_empty() && devices.iter().all(is_iwarp)).then_some(("an iWARP", &["verbs"]))
    }
}

pub enum Selection {
    /// Nothing calls for libfabric.
    Unneeded,
    Found(Provider),
    /// The message says why libfabric is needed, and why it cannot be used.
    Failed(String),
}

/// `local_rank` is the index of this rank on its host.
pub fn select_provider(local_rank: usize) -> Selection {
    let is_required = !is_allowed("tcp") && !is_allowed("verbs");
    let hardware = detect_hardware(Path::new("/sys"));
    let (reason, mut names) = match (get_requested_provider(), hardware) {
        (Some(requested), _) => (format!("FI_PROVIDER is {requested:?}"), vec![None]),
        (None, Some((kind, names))) => {
            (format!("this host has {kind} device"), names.iter().copied().map(Some).collect())
        }
        (None, None) if is_required => ("FERRY_TRANSPORTS leaves only ofi for the network".into(), Vec::new()),
        (None, None) => return Selection::Unneeded,
    };
    if is_required && names != [None] {
        names.extend(GENERIC_PROVIDERS.map(Some));
    }
    let mut failures = Vec::new();
    for name in names {
        match run_isolated(|| Provider::find(name, local_rank, &reason)) {
            Ok(provider) => return Selection::Found(provider),
            Err(cause) if LIBRARY.is_err() => {
                return Selection::Failed(format!("{reason}, but libfabric cannot be loaded: {cause}"));
            }
            Err(cause) => failures.push(name.map_or(cause.to_string(), |name| format!("{name}: {cause}"))),
        }
    }
    let failures = failures.join("; ");
    Selection::Failed(format!("{reason}, but libfabric has no such provider of reliable datagrams ({failures})"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn detects_only_devices_that_need_libfabric() {
        let detect_providers = |devices: &[(&str, &str, &str)]| {
            let root = tempfile::tempdir().unwrap();
            for (index, (driver, node_type, state)) in devices.iter().enumerate() {
                let class = if *driver == "cxi" { "cxi" } else { "infiniband" };
                let device = root.path().join(format!("class/{class}/device{index}"));
                ["ports/1", "device"].iter().for_each(|path| fs::create_dir_all(device.join(path)).unwrap());
                std::os::unix::fs::symlink(format!("../drivers/{driver}"), device.join("device/driver")).unwrap();
                fs::write(device.join("node_type"), node_type).unwrap();
                fs::write(device.join("ports/1/state"), state).unwrap();
            }
            detect_hardware(root.path()).map(|(_, providers)| providers[0])
        };
        let (infiniband, iwarp) = (("mlx5_core", "1: CA", "4: ACTIVE"), ("ice", "4: RNIC", "4: ACTIVE"));
        assert_eq!(detect_providers(&[]), None);
        assert_eq!(detect_providers(&[infiniband]), None);
        assert_eq!(detect_providers(&[infiniband, ("cxi", "", "")]), Some("cxi"));
        assert_eq!(detect_providers(&[("efa", "7: unspecified", "4: ACTIVE")]), Some("efa"));
        assert_eq!(detect_providers(&[("hfi1", "1: CA", "4: ACTIVE")]), Some("opx"));
        assert_eq!(detect_providers(&[infiniband, ("hfi1", "1: CA", "1: DOWN")]), None);
        assert_eq!(detect_providers(&[iwarp]), Some("verbs"));
        assert_eq!(detect_providers(&[iwarp, infiniband]), None);
    }
}
