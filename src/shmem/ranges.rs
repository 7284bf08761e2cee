//! A best-fit allocator of offsets, which coalesces adjacent free ranges.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct FreeRanges {
    end_by_start: BTreeMap<usize, usize>,
    /// The length and start of each range.
    by_len: BTreeSet<(usize, usize)>,
}

impl FreeRanges {
    /// Returns the start of `len` bytes, which is a multiple of `alignment`.
    pub fn allocate(&mut self, len: usize, alignment: usize) -> Option<usize> {
        let find_fit = |min_len: usize| {
            let &(free_len, free_start) = self.by_len.range((min_len, 0)..).next()?;
            let start = free_start.next_multiple_of(alignment);
            (start - free_start <= free_len - len).then_some((free_start..free_start + free_len, start))
        };
        let (free, start) = find_fit(len).or_else(|| find_fit(len.checked_add(alignment - 1)?))?;
        self.remove(&free);
        self.insert(free.start..start);
        self.insert(start + len..free.end);
        Some(start)
    }

    /// Returns the coalesced free range that now contains `range`.
    pub fn free(&mut self, mut range: Range<usize>) -> Range<usize> {
        if let Some((&start, &end)) = self.end_by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.remove(&(start..end));
            range.start = start;
        }
        if let Some(&end) = self.end_by_start.get(&range.end) {
            self.remove(&(range.end..end));
            range.end = end;
        }
        self.insert(range.clone());
        range
    }

    /// Removes a range that `free` has just returned.
    pub fn remove(&mut self, range: &Range<usize>) {
        self.end_by_start.remove(&range.start);
        self.by_len.remove(&(range.len(), range.start));
    }

    fn insert(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.end_by_start.insert(range.start, range.end);
            self.by_len.insert((range.len(), range.start));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocates_disjoint_aligned_ranges_and_coalesces_them() {
        const CAPACITY: usize = 1 << 16;
        let (mut ranges, mut rng) = (FreeRanges::default(), fastrand::Rng::with_seed(1));
        let mut live = Vec::<Range<usize>>::new();
        ranges.free(0..CAPACITY);
        for _ in 0..10_000 {
            let (len, alignment) = (rng.usize(1..2000), 1 << rng.usize(..10));
            if let Some(start) = ranges.allocate(len, alignment) {
                assert!(start % alignment == 0 && start + len <= CAPACITY);
                assert!(live.iter().all(|other| other.end <= start || start + len <= other.start));
                live.push(start..start + len);
            } else {
                ranges.free(live.swap_remove(rng.usize(..live.len())));
            }
        }
        for range in live {
            ranges.free(range);
        }
        assert_eq!(ranges.allocate(CAPACITY, 1), Some(0));
    }
}
