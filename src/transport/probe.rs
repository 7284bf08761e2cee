//! Tests which transports work on this host, without opening a port or joining a job.

use super::interface::is_allowed;
use super::ofi::{self, Selection};
use super::tcp::HostAddresses;
use super::verbs;
use crate::runtime::settings;
use crate::shmem::SharedMemory;

pub struct Availability {
    pub transport: &'static str,
    /// The resources that the transport would use, or the reason why it is unavailable.
    pub probe_result: Result<String, String>,
}

pub fn probe_transports() -> [Availability; 4] {
    let probe_transport = |transport, probe: fn() -> std::io::Result<String>| {
        let probe_result = match is_allowed(transport) {
            true => probe().map_err(|cause| cause.to_string()),
            false => Err("FERRY_TRANSPORTS excludes it".into()),
        };
        Availability { transport, probe_result }
    };
    [
        probe_transport("shm", || SharedMemory::create().map(|_| "for ranks on one host".into())),
        probe_transport("tcp", || Ok(HostAddresses::discover(settings().interfaces.as_deref())?.to_string())),
        probe_transport("verbs", || {
            let devices = verbs::open_devices().map_err(std::io::Error::other)?;
            Ok(Vec::from_iter(devices.iter().map(|device| device.port_info.to_string())).join(", "))
        }),
        probe_transport("ofi", || match ofi::select_provider(0) {
            Selection::Found(provider) => Ok(provider.to_string()),
            Selection::Failed(reason) => Err(std::io::Error::other(reason)),
            Selection::Unneeded => Err(std::io::Error::other(
                "this host has no Slingshot, EFA, Omni-Path or iWARP device, and FI_PROVIDER names no provider",
            )),
        }),
    ]
}
