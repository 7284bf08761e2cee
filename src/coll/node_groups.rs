//! A partition of ranks into groups. If each group is a range of ranks, its size grows only with the number of groups.

/// The groups are ordered by their lowest rank. A rank's position is its index in their concatenation.
pub struct NodeGroups {
    /// The first position of each group, followed by the rank count.
    starts: Vec<usize>,
    /// Both are empty if every position equals its rank.
    rank_by_position: Vec<u32>,
    position_by_rank: Vec<u32>,
    pub min_size: usize,
    pub max_size: usize,
}

impl NodeGroups {
    /// `group_indices` yields the group of each rank. Groups are numbered in order of first occurrence.
    pub fn new(group_indices: impl Iterator<Item = usize> + Clone) -> Self {
        let mut sizes = Vec::new();
        for group in group_indices.clone() {
            sizes.resize(sizes.len().max(group + 1), 0);
            sizes[group] += 1;
        }
        let mut starts = vec![0];
        sizes.iter().for_each(|size| starts.push(starts[starts.len() - 1] + size));
        let (mut rank_by_position, mut position_by_rank) = (Vec::new(), Vec::new());
        if !group_indices.clone().is_sorted() {
            let mut next_positions = starts.clone();
            rank_by_position.resize(starts[sizes.len()], 0);
            for (group, rank) in group_indices.zip(0..) {
                rank_by_position[next_positions[group]] = rank;
                position_by_rank.push(next_positions[group] as u32);
                next_positions[group] += 1;
            }
        }
        let (min_size, max_size) = sizes.iter().fold((usize::MAX, 0), |(min, max), &it| (min.min(it), max.max(it)));
        Self { starts, rank_by_position, position_by_rank, min_size, max_size }
    }

    pub fn get_group_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get_rank_count(&self) -> usize {
        self.starts[self.get_group_count()]
    }

    pub fn get_size(&self, group: usize) -> usize {
        self.starts[group + 1] - self.starts[group]
    }

    /// Whether the concatenation of the groups is in rank order.
    pub fn is_rank_ordered(&self) -> bool {
        self.rank_by_position.is_empty()
    }

    pub fn get_position(&self, rank: usize) -> usize {
        self.position_by_rank.get(rank).map_or(rank, |&position| position as usize)
    }

    /// Returns the group of `rank`, and its rank within that group.
    pub fn locate_rank(&self, rank: usize) -> (usize, usize) {
        let position = self.get_position(rank);
        let group = self.starts.partition_point(|&start| start <= position) - 1;
        (group, position - self.starts[group])
    }

    pub fn get_rank(&self, group: usize, local_rank: usize) -> usize {
        let position = self.starts[group] + local_rank;
        self.rank_by_position.get(position).map_or(position, |&rank| rank as usize)
    }

    pub fn iter_ranks(&self, group: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.get_size(group)).map(move |local_rank| self.get_rank(group, local_rank))
    }

    /// All ranks, by position.
    pub fn iter_all_ranks(&self) -> impl Iterator<Item = usize> {
        (0..self.get_group_count()).flat_map(|group| self.iter_ranks(group))
    }
}
