//! Intercommunicators (MPI 5.0, §7.6).

use super::Comm;
use super::bridge::{Bridge, LeaderChannel};
use super::context::{create_bootstrap_team, derive_context_from_tag, get_global_id};
use crate::coll::Team;
use crate::object::Group;
use crate::p2p::{self, Context};
use crate::runtime::{Peer, Result};
use std::rc::Rc;

impl Comm {
    /// Whether the local group comes first in [`Self::union_team`]. True in exactly one of the two groups.
    pub fn is_low_group(&self) -> bool {
        !self.is_inter() || get_global_id(self.group.peers()[0]) < get_global_id(self.remote_group.peers()[0])
    }

    /// Returns the team of all processes. For an intercommunicator it has both groups, in the same order on all ranks.
    pub fn union_team(&self) -> &Rc<Team> {
        if !self.is_inter() {
            return &self.team;
        }
        let context = || self.context.derive([u64::from_le_bytes(*b"union   ")]);
        self.union_team.get_or_init(|| Team::new(self.concat_groups(self.is_low_group()), context()))
    }

    /// Splits `items`, which is indexed by rank in [`Self::union_team`], into the local and the remote group's items.
    pub fn split_by_group<'a, T>(&self, items: &'a [T]) -> (&'a [T], &'a [T]) {
        if self.is_low_group() {
            return items.split_at(self.size());
        }
        let (remote, local) = items.split_at(self.remote_group.size());
        (local, remote)
    }

    fn concat_groups(&self, local_first: bool) -> Rc<Group> {
        let groups = if local_first { [&self.group, &self.remote_group] } else { [&self.remote_group, &self.group] };
        Rc::new(self.group.with_members(groups.into_iter().flat_map(|group| group.peers()).copied()))
    }

    pub fn merge(&self, high: bool) -> Result<Self> {
        let context = self.next_context();
        let highs = self.union_team().run(async |call| call.allgather_value(u8::from(high)).await)?;
        let (local, remote) = self.split_by_group(&highs);
        let local_first = if local[0] == remote[0] { self.is_low_group() } else { local[0] == 0 };
        Ok(self.create_child(context, self.concat_groups(local_first), None))
    }

    /// Creates an intercommunicator. `open_channel` is called on the leader only, and its error is returned on all ranks.
    pub fn connect<C: LeaderChannel>(&self, leader: usize, open_channel: impl FnOnce() -> Result<C>) -> Result<Self> {
        let (context, remote) = Bridge::new(&self.team, leader, open_channel).connect()?;
        self.create_child(context, self.group.clone(), Some(remote)).register_in_session()
    }

    /// [`Self::connect`] over MPI messages. `find_remote_leader` also returns a context that the two leaders share.
    pub fn create_intercomm(
        &self, leader: usize, find_remote_leader: impl FnOnce() -> Result<(Peer, Context)>,
    ) -> Result<Self> {
        self.connect(leader, || open_message_channel(&self.group, leader, find_remote_leader()?))
    }

    /// Creates an intercommunicator without parent communicators. `find_remote_leader` is called on the leader only.
    pub fn from_groups(
        group: Rc<Group>, leader: usize, tag: &[u8], find_remote_leader: impl FnOnce() -> Result<Peer>,
    ) -> Result<Self> {
        p2p::wait_for_peers(group.peers())?;
        let seed = derive_context_from_tag(tag);
        let team = create_bootstrap_team(seed.derive([0]), group.clone());
        let open_channel = || open_message_channel(&group, leader, (find_remote_leader()?, seed.derive([1])));
        let (context, remote) = Bridge::new(&team, leader, open_channel).connect()?;
        Self::new(context, group, Some(remote)).register_in_session()
    }
}

/// Returns a channel from rank `leader` of `group`, which is this process, to `remote_leader`.
fn open_message_channel(
    group: &Group, leader: usize, (remote_leader, seed): (Peer, Context),
) -> Result<impl LeaderChannel + use<>> {
    let is_disjoint = !group.contains(remote_leader);
    ensure!(is_disjoint, MPI_ERR_RANK, "remote_leader is in the local group, but the groups must be disjoint");
    p2p::wait_for_peers(&[remote_leader])?;
    let mut leaders = vec![group.peers()[leader], remote_leader];
    leaders.sort_by_key(|&peer| get_global_id(peer));
    let remote_index = usize::from(leaders[1] == remote_leader);
    let leaders = Rc::new(Group::new(leaders));
    Ok(move |message: &[u8]| -> Result<Vec<u8>> {
        let team = create_bootstrap_team(seed, leaders.clone());
        Ok(team.run(async |call| call.allgather_values(message.to_vec()).await)?.swap_remove(remote_index))
    })
}
