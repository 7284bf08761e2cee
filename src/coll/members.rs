//! The ranks of a team or of one level of its hierarchy, and their placement on nodes.

use super::node_groups::NodeGroups;
use super::shm::{ShmCollSegment, idle_segments};
use crate::object::Group;
use crate::p2p::{self, Context};
use crate::progress;
use crate::runtime::hash::FxHashMap;
use crate::runtime::settings::{Settings, settings};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub struct Members {
    pub group: Rc<Group>,
    pub rank: usize,
    pub size: usize,
    pub context: Context,
    /// The settings at creation, so that the selection thresholds never change between calls.
    pub settings: &'static Settings,
    /// `Some(None)` once it is known that the members have no shared segment.
    pub segment: OnceCell<Option<ShmCollSegment>>,
    /// Whether the members have tried to reuse an idle segment.
    pub has_tried_reuse: Cell<bool>,
    /// The number of times that the members did not agree to create a segment.
    pub failed_creation_count: Cell<u8>,
    placement: OnceCell<Placement>,
}

impl Drop for Members {
    fn drop(&mut self) {
        if let Some(Some(segment)) = self.segment.take() {
            idle_segments::insert(segment);
        }
    }
}

/// All members compute the same placement without communication.
pub enum Placement {
    /// One node, with at most `FERRY_COLL_SHM_RANKS` members or with oversubscribed CPUs, where each extra level
    /// would cost a context switch.
    Flat,
    Hierarchical(Box<Hierarchy>),
    NoLocality,
}

/// A partition of the ranks into node groups. The leader of a group is its lowest rank.
pub struct Hierarchy {
    pub groups: NodeGroups,
    /// The index of this rank's group.
    pub group: usize,
    /// Whether the groups are nodes, rather than parts of one node.
    pub is_internode: bool,
    pub local: Members,
    /// `None` unless this rank is a leader.
    pub leaders: Option<Members>,
}

impl Members {
    pub fn new(group: Rc<Group>, context: Context) -> Self {
        let (rank, size) = (group.rank().expect("a team includes this process"), group.size());
        let (segment, has_tried_reuse, failed_creation_count, placement) = Default::default();
        Self {
            group,
            rank,
            size,
            context,
            settings: settings(),
            segment,
            has_tried_reuse,
            failed_creation_count,
            placement,
        }
    }

    pub fn is_intranode(&self) -> bool {
        p2p::with_transport(|transport| self.group.peers().iter().all(|&peer| transport.shares_memory_with(peer)))
    }

    pub fn get_placement(&self) -> &Placement {
        self.placement.get_or_init(|| {
            if !self.is_intranode() {
                return self.group_by_node().unwrap_or(Placement::NoLocality);
            }
            let max_group_size = self.settings.coll_shm_ranks as usize;
            if self.size <= max_group_size || progress::is_oversubscribed() {
                return Placement::Flat;
            }
            // Launchers bind consecutive ranks to adjacent cores, which share a cache or a NUMA node.
            let group_size = self.size.div_ceil(self.size.div_ceil(max_group_size));
            self.create_hierarchy(NodeGroups::new((0..self.size).map(|rank| rank / group_size)), false)
        })
    }

    /// Returns `None` if the node of a member is unknown, or if the members occupy one node or a node each.
    fn group_by_node(&self) -> Option<Placement> {
        let nodes: Vec<_> = p2p::with_transport(|transport| {
            self.group.peers().iter().map(|&peer| transport.get_host_index(peer)).collect::<Option<_>>()
        })?;
        let mut groups = FxHashMap::default();
        for &node in &nodes {
            let next_group = groups.len();
            groups.entry(node).or_insert(next_group);
        }
        let create_groups = || NodeGroups::new(nodes.iter().map(|node| groups[node]));
        (2..self.size).contains(&groups.len()).then(|| self.create_hierarchy(create_groups(), true))
    }

    fn create_hierarchy(&self, groups: NodeGroups, is_internode: bool) -> Placement {
        let create_level = |ranks: &mut dyn Iterator<Item = usize>, context_seed: &[u8; 8]| {
            let group = Group::new(ranks.map(|rank| self.group.peers()[rank]).collect());
            Self::new(Rc::new(group), self.context.derive([u64::from_le_bytes(*context_seed)]))
        };
        let (group, local_rank) = groups.locate_rank(self.rank);
        debug!(1, "{} ranks form {} node groups", self.size, groups.get_group_count());
        let local = create_level(&mut groups.iter_ranks(group), b"local   ");
        let mut leader_ranks = (0..groups.get_group_count()).map(|group| groups.get_rank(group, 0));
        let leaders = (local_rank == 0).then(|| create_level(&mut leader_ranks, b"leaders "));
        Placement::Hierarchical(Box::new(Hierarchy { groups, group, is_internode, local, leaders }))
    }
}
