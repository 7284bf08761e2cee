//! Ordered sets of processes (MPI 5.0, §7.3). Every operation takes linear time.

use super::Table;
use crate::abi::{MPI_GROUP_EMPTY, MPI_Group, MPI_SESSION_NULL, MPI_Session};
use crate::runtime::Result;
use crate::runtime::hash::{FxHashMap, FxHashSet};
use crate::runtime::process::{self, Peer};
use std::cell::OnceCell;
use std::ffi::c_int;
use std::rc::Rc;

#[derive(Debug)]
pub struct Group {
    peers: Box<[Peer]>,
    rank: Option<usize>,
    /// The session that the group derives from; `MPI_SESSION_NULL` in the World Model.
    session: MPI_Session,
    /// Maps peers to ranks. Built on first use.
    ranks: OnceCell<FxHashMap<Peer, u32>>,
}

/// The result of `MPI_Group_compare`, in order of decreasing similarity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GroupComparison {
    Identical,
    Similar,
    Unequal,
}

static GROUPS: Table<MPI_Group, Group> = Table::new();

/// Up to this group size, a linear search is faster than a hash table.
const MAX_LINEAR_SEARCH_SIZE: usize = 32;

impl Group {
    /// `peers` must be distinct.
    pub fn new(peers: Vec<Peer>) -> Self {
        let rank = process::get_local_peer().and_then(|own_peer| peers.iter().position(|&peer| peer == own_peer));
        Self { peers: peers.into(), rank, session: MPI_SESSION_NULL, ranks: OnceCell::new() }
    }

    pub fn in_session(self, session: MPI_Session) -> Self {
        Self { session, ..self }
    }

    /// Returns a group of `peers` in the same session.
    pub fn with_members(&self, peers: impl IntoIterator<Item = Peer>) -> Self {
        Self::new(peers.into_iter().collect()).in_session(self.session)
    }

    pub fn session(&self) -> MPI_Session {
        self.session
    }

    pub fn from_handle(handle: MPI_Group) -> Result<Rc<Self>> {
        if handle == MPI_GROUP_EMPTY { Ok(Rc::new(Self::new(Vec::new()))) } else { GROUPS.get(handle) }
    }

    /// Returns a new handle that the application must free, or `MPI_GROUP_EMPTY`.
    pub fn into_handle(self: Rc<Self>) -> Result<MPI_Group> {
        if self.peers.is_empty() { Ok(MPI_GROUP_EMPTY) } else { GROUPS.insert(self) }
    }

    /// Accepts `MPI_GROUP_EMPTY`, because the constructors return it.
    pub fn free(handle: MPI_Group) -> Result {
        if handle == MPI_GROUP_EMPTY { Ok(()) } else { GROUPS.remove(handle).map(drop) }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.peers.len()
    }

    /// This process's rank, if it is a member.
    #[inline]
    pub fn rank(&self) -> Option<usize> {
        self.rank
    }

    /// The members, by rank.
    #[inline]
    pub fn peers(&self) -> &[Peer] {
        &self.peers
    }

    pub fn rank_of(&self, peer: Peer) -> Option<usize> {
        if self.peers.get(peer.index()) == Some(&peer) {
            Some(peer.index())
        } else if self.size() <= MAX_LINEAR_SEARCH_SIZE {
            self.peers.iter().position(|&member| member == peer)
        } else {
            let ranks = self.ranks.get_or_init(|| self.peers.iter().copied().zip(0..).collect());
            ranks.get(&peer).map(|&rank| rank as usize)
        }
    }

    pub fn contains(&self, peer: Peer) -> bool {
        self.rank_of(peer).is_some()
    }

    pub fn compare(&self, other: &Self) -> GroupComparison {
        if self.peers == other.peers {
            GroupComparison::Identical
        } else if self.size() == other.size() && self.peers.iter().all(|&peer| other.contains(peer)) {
            GroupComparison::Similar
        } else {
            GroupComparison::Unequal
        }
    }

    pub fn union(&self, other: &Self) -> Self {
        let members = self.peers.iter().chain(other.peers.iter().filter(|&&peer| !self.contains(peer)));
        if self.peers.is_empty() { other } else { self }.with_members(members.copied())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.with_members(self.peers.iter().copied().filter(|&peer| other.contains(peer)))
    }

    pub fn difference(&self, other: &Self) -> Self {
        self.with_members(self.peers.iter().copied().filter(|&peer| !other.contains(peer)))
    }

    /// Returns the subgroup of `ranks`, in that order.
    pub fn include(&self, ranks: impl IntoIterator<Item = c_int>) -> Result<Self> {
        let mut seen = FxHashSet::default();
        let chosen = ranks.into_iter().map(|rank| {
            let peer = self.get_peer(rank)?;
            ensure!(seen.insert(rank), MPI_ERR_RANK, "rank {rank} is listed twice, but the ranks must be distinct");
            Ok(peer)
        });
        Ok(Self::new(chosen.collect::<Result<_>>()?).in_session(self.session))
    }

    pub fn exclude(&self, ranks: impl IntoIterator<Item = c_int>) -> Result<Self> {
        Ok(self.difference(&self.include(ranks)?))
    }

    pub fn get_peer(&self, rank: c_int) -> Result<Peer> {
        let peer = usize::try_from(rank).ok().and_then(|rank| self.peers.get(rank));
        peer.copied().ok_or_else(|| error!(MPI_ERR_RANK, "rank {rank} is not in a group of {} processes", self.size()))
    }

    /// Expands `(first, last, stride)` triplets to a list of ranks.
    pub fn expand_ranges(&self, ranges: &[[c_int; 3]]) -> Result<Vec<c_int>> {
        let mut seen = FxHashSet::default();
        let mut ranks = Vec::new();
        for (i, &[first, last, stride]) in ranges.iter().enumerate() {
            let span = i64::from(last) - i64::from(first);
            ensure!(
                stride != 0 && span.signum() * i64::from(stride) >= 0,
                MPI_ERR_ARG,
                "ranges[{i}] has stride {stride}, which is invalid for first {first} and last {last}"
            );
            for step in 0..=span / i64::from(stride) {
                let rank = (i64::from(first) + step * i64::from(stride)) as c_int;
                let size = self.size();
                ensure!(self.get_peer(rank).is_ok(), MPI_ERR_ARG, "ranges[{i}] has rank {rank}, in a group of {size}");
                ensure!(seen.insert(rank), MPI_ERR_ARG, "ranges[{i}] repeats rank {rank}, but ranges must not overlap");
                ranks.push(rank);
            }
        }
        Ok(ranks)
    }
}

impl FromIterator<Peer> for Group {
    fn from_iter<I: IntoIterator<Item = Peer>>(peers: I) -> Self {
        Self::new(peers.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_operations_match_linear_search() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut random_group = || {
            let mut peers: Vec<_> = (0..100).map(Peer).collect();
            random.shuffle(&mut peers);
            peers.truncate(random.usize(..100));
            Group::new(peers)
        };
        for _ in 0..200 {
            let (a, b) = (random_group(), random_group());
            let (shared, only_a): (Vec<_>, Vec<_>) = a.peers().iter().partition(|peer| b.peers().contains(peer));
            assert_eq!(a.intersection(&b).peers(), shared);
            assert_eq!(a.difference(&b).peers(), only_a);
            assert_eq!(b.union(&a).peers(), [b.peers(), &only_a].concat());
            assert_ne!(a.union(&b).compare(&b.union(&a)), GroupComparison::Unequal);
            for peer in (0..100).map(Peer) {
                assert_eq!(a.rank_of(peer), a.peers().iter().position(|&member| member == peer));
            }
        }
    }
}
