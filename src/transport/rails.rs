//! The parallel connections to one peer.

use std::ops::Range;

/// For a smaller stripe, the overhead of another rail exceeds the gain.
const MIN_STRIPE_BYTES: usize = 16 << 10;

/// Owns one endpoint for each rail.
pub struct Rails<E> {
    /// Each endpoint with its speed in Mbit/s. The first carries all packets, which keeps them in order.
    rails: Vec<(E, u32)>,
}

impl<E> Rails<E> {
    pub fn new(fastest: E, speed: u32) -> Self {
        Self { rails: vec![(fastest, speed.max(1))] }
    }

    /// Returns the rail's index.
    pub fn add(&mut self, endpoint: E, speed: u32) -> usize {
        self.rails.push((endpoint, speed.max(1)));
        self.rails.len() - 1
    }

    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.rails.iter().map(|(endpoint, _)| endpoint)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut E> {
        self.rails.iter_mut().map(|(endpoint, _)| endpoint)
    }

    /// Divides `len` bytes among the rails, in proportion to their speeds.
    pub fn split_into_stripes(&self, len: usize) -> Vec<(usize, Range<usize>)> {
        let total_speed: u128 = self.rails.iter().map(|&(_, speed)| u128::from(speed)).sum();
        let (mut stripes, mut end) = (Vec::new(), len);
        for (rail, &(_, speed)) in self.rails.iter().enumerate().skip(1) {
            let stripe_bytes = (len as u128 * u128::from(speed) / total_speed) as usize & !63;
            if stripe_bytes >= MIN_STRIPE_BYTES {
                stripes.push((rail, end - stripe_bytes..end));
                end -= stripe_bytes;
            }
        }
        stripes.push((0, 0..end));
        stripes
    }
}

impl<E> std::ops::Index<usize> for Rails<E> {
    type Output = E;

    fn index(&self, rail: usize) -> &E {
        &self.rails[rail].0
    }
}

impl<E> std::ops::IndexMut<usize> for Rails<E> {
    fn index_mut(&mut self, rail: usize) -> &mut E {
        &mut self.rails[rail].0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn stripes_partition_message_by_rail_speed() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let speeds: Vec<u32> = (0..random.usize(1..5)).map(|_| random.u32(1..400_000)).collect();
            let mut rails = Rails::new((), speeds[0]);
            speeds[1..].iter().for_each(|&speed| _ = rails.add((), speed));
            let len = (random.usize(..1 << 36) >> random.u32(..36)) + 1;
            let mut end = len;
            for (rail, range) in rails.split_into_stripes(len) {
                assert!(range.end == end && !range.is_empty());
                let expected_bytes = len as f64 * f64::from(speeds[rail]) / f64::from(speeds.iter().sum::<u32>());
                assert!((range.len() as f64 - expected_bytes).abs() <= (speeds.len() * MIN_STRIPE_BYTES) as f64);
                end = range.start;
            }
            assert_eq!(end, 0);
        }
    }

    #[test]
    fn drops_each_endpoint_once() {
        struct DropCounter<'a>(&'a Cell<u32>);
        impl Drop for DropCounter<'_> {
            fn drop(&mut self) {
                self.0.set(self.0.get() + 1);
            }
        }
        let drop_counts = [Cell::new(0), Cell::new(0)];
        let mut rails = Rails::new(DropCounter(&drop_counts[0]), 10);
        rails.add(DropCounter(&drop_counts[1]), 10);
        // The first rail carries both the packets and a stripe.
        assert!(rails.split_into_stripes(1 << 20).iter().map(|(rail, _)| *rail).eq([1, 0]));
        assert_eq!(drop_counts.each_ref().map(Cell::get), [0, 0]);
        drop(rails);
        assert_eq!(drop_counts.each_ref().map(Cell::get), [1, 1]);
    }
}
