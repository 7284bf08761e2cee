//! PMI-1.1, the protocol between a rank and its launcher, as Flux RFC 13 specifies it.

pub mod client;
pub mod mapping;
pub mod spawn;
pub mod wire;

use std::fmt;

/// The key whose value maps ranks to hosts.
pub const MAPPING_KEY: &str = "PMI_process_mapping";

/// Job data that Ferry's launcher passes in the environment, which saves six PMI round trips.
#[derive(Debug, PartialEq)]
pub struct JobInfo {
    pub name: String,
    pub appnum: u32,
    pub universe_size: u32,
    /// The process that holds the other end of `PMI_FD`.
    pub agent_pid: i32,
    pub memfd_server_token: u64,
    pub is_oversubscribed: bool,
    pub mapping: String,
}

impl JobInfo {
    pub const VARIABLE: &str = "FERRY_INTERNAL_JOB_INFO";

    pub fn parse(text: &str) -> Option<Self> {
        let fields = wire::Line::parse(text);
        Some(Self {
            name: fields.get("name")?.into(),
            appnum: fields.get_parsed("appnum")?,
            universe_size: fields.get_parsed("universe")?,
            agent_pid: fields.get_parsed("agent")?,
            memfd_server_token: fields.get_parsed("memfd_server")?,
            is_oversubscribed: fields.get_parsed("oversubscribed")?,
            mapping: fields.get("mapping")?.into(),
        })
    }
}

impl fmt::Display for JobInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, appnum, universe_size, agent_pid, memfd_server_token, is_oversubscribed, mapping } = self;
        write!(
            f,
            "name={name} appnum={appnum} universe={universe_size} agent={agent_pid} memfd_server={memfd_server_token} \
             oversubscribed={is_oversubscribed} mapping={mapping}"
        )
    }
}
