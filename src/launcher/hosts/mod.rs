//! Host names and lists: on the command line, in host files and rank files, and in a scheduler's allocation.

pub mod allocation;
pub mod file;
pub mod flux;
pub mod ranges;
pub mod rank_file;
#[cfg(test)]
mod tests;

pub use file::parse_file;
pub use ranges::parse_allocation;

use super::{MAX_RANKS, Result};
use crate::os::process::get_host_name;
use std::net::Ipv6Addr;

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    /// An ssh destination, optionally with `user@`.
    pub name: String,
    pub slots: u32,
    pub max_slots: Option<u32>,
}

impl Host {
    pub fn new(name: String, slots: u32) -> Self {
        Self { name, slots, max_slots: None }
    }
}

/// The names of the host that mpiexec runs on.
pub struct LocalHost {
    pub name: String,
    aliases: Vec<String>,
}

impl LocalHost {
    pub fn new(alias: Option<String>) -> Self {
        let loopback_names = ["localhost", "127.0.0.1", "::1"].map(String::from);
        let aliases = loopback_names.into_iter().chain(alias).chain(std::env::var("SLURMD_NODENAME")).collect();
        Self { name: get_host_name(), aliases }
    }

    /// Compares names only, because DNS may be slow or unavailable.
    pub fn has_name(&self, name: &str) -> bool {
        let has_short_name =
            |long: &str, short| long.split('.').next().is_some_and(|it| it.eq_ignore_ascii_case(short));
        self.aliases.iter().chain([&self.name]).any(|alias| alias.eq_ignore_ascii_case(name))
            || has_short_name(&self.name, name)
            || has_short_name(name, &self.name)
    }
}

/// `a,b:4`
pub fn parse_list(text: &str) -> Result<Vec<Host>> {
    let create_host = |(name, count): (String, Option<u32>)| Host::new(name, count.unwrap_or(1));
    text.split(',').map(|entry| parse_entry(entry.trim()).map(create_host)).collect()
}

/// The name and the count in `name`, `name:4`, `::1` or `[::1]:4`.
fn parse_entry(entry: &str) -> Result<(String, Option<u32>)> {
    let (name, count) = match entry.rsplit_once(':') {
        Some((name, count)) if !is_ipv6(entry) && !entry.ends_with(']') => (name, Some(parse_slot_count(count)?)),
        _ => (entry, None),
    };
    let address = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).filter(|name| is_ipv6(name));
    Ok((validate_name(address.unwrap_or(name))?, count))
}

fn is_ipv6(name: &str) -> bool {
    name.parse::<Ipv6Addr>().is_ok()
}

/// Rejects names that ssh could parse as an option, or that contain shell syntax.
fn validate_name(name: &str) -> Result<String> {
    let is_valid_part = |token: &str| {
        token.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && token.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    let (user, host) = name.split_once('@').unwrap_or(("user", name));
    if is_valid_part(user) && (is_valid_part(host) || is_ipv6(host)) {
        Ok(name.into())
    } else {
        Err(format!("{name:?} is not a host name"))
    }
}

fn parse_slot_count(text: &str) -> Result<u32> {
    let slots = text.parse().ok().filter(|slots| (1..=MAX_RANKS).contains(slots));
    slots.ok_or_else(|| format!("the number of slots is {text:?}, but must be from 1 to {MAX_RANKS}"))
}
