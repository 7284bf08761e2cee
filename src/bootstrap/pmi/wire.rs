//! A PMI line: `cmd=put key=k value=v`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use std::str::FromStr;

/// A Ferry extension: a field that suppresses the reply to a command.
pub const QUIET: &str = "quiet";
/// A field of `barrier_in`. Ferry's launcher echoes it in `barrier_out` if all ranks on the host sent the same value.
pub const LABEL: &str = "label";
/// A field of `barrier_in` that makes it nonblocking: Ferry's launcher replies immediately, with the barrier's index in
/// the same field. The rank then polls the keys from [`format_barrier_key`].
pub const DEFERRED: &str = "deferred";
/// A Ferry extension for diagnostics. It has no reply, and either side may send it at any time.
pub const REPORT: &str = "ferry_report";

pub struct Line<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Line<'a> {
    /// Skips tokens that are not `name=value`, such as the continuation of an error message.
    pub fn parse(text: &'a str) -> Self {
        Self(text.split_ascii_whitespace().filter_map(|token| token.split_once('=')).collect())
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    pub fn get_parsed<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub fn is_success(&self) -> bool {
        self.get("rc").is_none_or(|code| code == "0")
    }
}

/// The key that exists once `rank` has entered barrier `index` as [`DEFERRED`]. Without a rank, the key that exists
/// once the barrier is complete; its value is whether all ranks on the host sent the same [`LABEL`].
pub fn format_barrier_key(index: usize, rank: Option<u32>) -> String {
    format!("ferry-barrier-{index}{}", rank.map(|rank| format!("-{rank}")).unwrap_or_default())
}

/// Encodes `bytes` with characters that every launcher preserves.
pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn decode(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text).ok()
}

/// The reply to a `get` command, after `cmd=`.
pub fn format_get_result(value: Option<&String>) -> String {
    value.map_or("get_result rc=-1 msg=key_not_found".into(), |value| format!("get_result rc=0 value={value}"))
}
