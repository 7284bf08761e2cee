//! State for each peer, in memory that grows with the peers in use instead of the size of the job.

use std::ops::{Index, IndexMut};

/// Indexed by peer. An entry is created by its first mutable indexing, and reads as the default value until then.
#[derive(Default)]
pub struct PeerTable<T> {
    /// Allocated as zeroed memory, so that only the pages with an entry are resident.
    slots: Box<[Option<Box<T>>]>,
    occupied_indices: Vec<usize>,
    default_entry: Box<T>,
}

impl<T: Default> PeerTable<T> {
    /// `None` unless the entry exists.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.slots.get(index)?.as_deref()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.slots.get_mut(index)?.as_deref_mut()
    }

    /// The existing entries.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.occupied_indices.iter().map(|&index| &self[index])
    }

    #[cold]
    fn create_entry(&mut self, index: usize) -> &mut T {
        if index >= self.slots.len() {
            // SAFETY: all-zero bytes are `None`.
            let mut slots = unsafe { Box::new_zeroed_slice((index + 1).next_power_of_two()).assume_init() };
            self.occupied_indices.iter().for_each(|&index| slots[index] = self.slots[index].take());
            self.slots = slots;
        }
        self.occupied_indices.push(index);
        self.slots[index].insert(Box::default())
    }
}

impl<T: Default> Index<usize> for PeerTable<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.get(index).unwrap_or(&self.default_entry)
    }
}

impl<T: Default> IndexMut<usize> for PeerTable<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        if self.get(index).is_none() {
            return self.create_entry(index);
        }
        self.get_mut(index).expect("the entry exists")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn creates_only_written_entries() {
        let mut table = PeerTable::<u32>::default();
        (table[3], table[100_000]) = (7, 8);
        assert_eq!((table[3], table[4], table[1 << 20], table.get(4)), (7, 0, 0, None));
        assert!(table.iter().eq(&[7, 8]));
    }
}
