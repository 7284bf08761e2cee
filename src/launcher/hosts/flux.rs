//! The resources of the enclosing Flux instance, as in `flux batch` or `flux alloc`.

use super::Host;
use super::ranges::parse_allocation;
use crate::launcher::Result;
use crate::runtime::settings::parse_ranges;
use serde_json::Value;
use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The hosts by broker rank, with one slot for each core.
pub fn get_hosts() -> Result<&'static BTreeMap<u32, Host>> {
    static HOSTS: LazyLock<Result<BTreeMap<u32, Host>>> = LazyLock::new(|| {
        let output = Command::new("flux").args(["resource", "R"]).stdin(Stdio::null()).output();
        let output = output.map_err(|cause| format!("cannot run flux: {cause}"))?;
        parse_resource_set(&output.stdout).ok_or_else(|| {
            format!("`flux resource R` printed no resource set: {}", String::from_utf8_lossy(&output.stderr).trim())
        })
    });
    HOSTS.as_ref().map_err(Clone::clone)
}

/// Parses the format of Flux RFC 20, whose node list is in the order of the broker ranks.
fn parse_resource_set(json: &[u8]) -> Option<BTreeMap<u32, Host>> {
    let execution = &serde_json::from_slice::<Value>(json).ok()?["execution"];
    let parse_ids = |ids: &Value| Some(parse_ranges(ids.as_str()?.trim_matches(['[', ']']))?.into_iter().flatten());
    let mut core_counts = BTreeMap::new();
    for entry in execution["R_lite"].as_array()? {
        let core_count = parse_ids(&entry["children"]["core"])?.count() as u32;
        core_counts.extend(parse_ids(&entry["rank"])?.map(|rank| (rank, core_count)));
    }
    let node_lists: Vec<_> = execution["nodelist"].as_array()?.iter().map(Value::as_str).collect::<Option<_>>()?;
    let hosts = parse_allocation(&node_lists.join(","), "").filter(|hosts| hosts.len() == core_counts.len())?;
    Some(core_counts.into_iter().zip(hosts).map(|((rank, slots), host)| (rank, Host::new(host.name, slots))).collect())
}
