//! `MPI_Comm_split_type` (MPI 5.0, §7.4.2).

use super::Comm;
use super::context::get_global_id;
use super::create::SplitEntry;
use super::process_set::ProcessSet;
use crate::os::cpu_topology::{RESOURCES, Resource};
use crate::p2p::{self, Context};
use crate::runtime::Result;
use bytemuck::{Pod, Zeroable};

/// The resource that the processes of each new communicator share.
#[derive(Clone, Copy)]
pub enum SplitType {
    /// This process gets `MPI_COMM_NULL`.
    Undefined,
    Resource(Resource),
    /// The largest resource type that yields more than one communicator.
    Unguided,
    ProcessSet(ProcessSet),
}

/// A process's color at each resource level, or 0 where it has none, and its `key` argument.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SplitTypeKey {
    colors: [u64; RESOURCES.len()],
    key: i64,
}

impl Comm {
    pub fn split_by_type(&self, split_type: SplitType, key: i32) -> Result<Option<Self>> {
        let local_peer = self.group.peers()[self.rank as usize];
        let [job, rank] = get_global_id(local_peer);
        let (host, shm_domain_id) =
            p2p::with_transport(|it| (it.get_host_index(local_peer).unwrap_or_default(), it.get_shm_domain_id()));
        let get_color = |resource: Resource| {
            resource
                .get_instance_id()
                .map_or(0, |instance| Context(job).derive([host.into(), shm_domain_id, instance]).0)
        };
        let mut local_key = SplitTypeKey { key: key.into(), ..SplitTypeKey::zeroed() };
        match split_type {
            SplitType::Undefined => {}
            SplitType::Resource(resource) => local_key.colors[0] = get_color(resource),
            SplitType::Unguided => local_key.colors = RESOURCES.map(|(resource, _)| get_color(resource)),
            SplitType::ProcessSet(ProcessSet::World) => local_key.colors[0] = Context(job).derive([]).0,
            SplitType::ProcessSet(ProcessSet::SelfOnly) => local_key.colors[0] = Context(job).derive([rank]).0,
        }

        let context = self.next_context();
        let entries = self.union_team().run(async |call| call.allgather_value(local_key).await)?;
        let is_dividing_level = |&level: &usize| {
            entries
                .iter()
                .filter(|entry| entry.colors[0] != 0)
                .any(|entry| entry.colors[level] != local_key.colors[level])
        };
        let (level, resource) = match split_type {
            SplitType::Unguided => match (0..RESOURCES.len()).find(is_dividing_level) {
                Some(level) => (level, Some(RESOURCES[level].1)),
                None => return Ok(None),
            },
            _ => (0, None),
        };
        let to_split_entry = |entry: &SplitTypeKey| {
            SplitEntry::new(Some(entry.colors[level]).filter(|&color| color != 0), entry.key as i32)
        };
        let child = self.build_split(context, &entries.iter().map(to_split_entry).collect::<Vec<_>>());
        if let (Some(child), Some(resource)) = (&child, resource) {
            child.hints.borrow_mut().set(super::RESOURCE_TYPE, resource);
        }
        Ok(child)
    }
}
