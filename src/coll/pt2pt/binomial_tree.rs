//! The communication structure of logarithmic algorithms.

use crate::coll::CollComm;

/// The powers of two below `limit`, in ascending order.
pub fn get_powers_of_two(limit: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
    (0..limit.next_power_of_two().ilog2()).map(|exponent| 1 << exponent)
}

/// This rank's node in a binomial tree. Its subtree is the `subtree_size` consecutive ranks that start with it.
pub struct BinomialNode {
    pub parent: Option<usize>,
    pub subtree_size: usize,
}

impl BinomialNode {
    pub fn new(comm: &impl CollComm, root: usize) -> Self {
        let relative_rank = comm.get_rank_before(root);
        let mask = if relative_rank == 0 { comm.size() } else { 1 << relative_rank.trailing_zeros() };
        let parent = (relative_rank > 0).then(|| comm.get_rank_before(mask));
        Self { parent, subtree_size: mask.min(comm.size() - relative_rank) }
    }

    /// Each child's distance from this rank and its subtree size, by descending distance.
    pub fn get_children(&self) -> impl Iterator<Item = (usize, usize)> {
        get_powers_of_two(self.subtree_size)
            .rev()
            .map(|distance| (distance, distance.min(self.subtree_size - distance)))
    }
}
