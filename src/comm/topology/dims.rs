//! `MPI_Dims_create`: balanced factorization of a process count.

use crate::runtime::Result;
use std::ffi::c_int;

/// Replaces the zeros in `dims` with factors in non-increasing order, so that the product is `nodes`.
pub fn fill_dims(nodes: c_int, dims: &mut [c_int]) -> Result {
    ensure!(nodes > 0, MPI_ERR_ARG, "nnodes is {nodes}, but must be positive");
    let mut remaining = nodes;
    for (i, &dim) in dims.iter().enumerate().filter(|&(_, &dim)| dim != 0) {
        ensure!(dim > 0, MPI_ERR_DIMS, "dims[{i}] is {dim}, but must not be negative");
        ensure!(remaining % dim == 0, MPI_ERR_DIMS, "nnodes is {nodes}, which is not a multiple of the nonzero dims");
        remaining /= dim;
    }
    let free_count = dims.iter().filter(|&&dim| dim == 0).count();
    ensure!(
        free_count > 0 || remaining == 1,
        MPI_ERR_DIMS,
        "nnodes is {nodes}, but the dimensions multiply to {}",
        nodes / remaining
    );
    let mut factors = find_balanced_factors(remaining as u64, free_count).into_iter();
    dims.iter_mut().filter(|dim| **dim == 0).for_each(|dim| *dim = factors.next().unwrap_or(1) as c_int);
    Ok(())
}

/// Splits `number` into `factor_count` factors with the smallest difference between the largest and the smallest.
/// Returns those above 1, in non-increasing order.
fn find_balanced_factors(number: u64, factor_count: usize) -> Vec<u64> {
    let small: Vec<_> = (1..=number.isqrt()).filter(|&divisor| number.is_multiple_of(divisor)).collect();
    let mut divisors: Vec<_> = small.iter().copied().chain(small.iter().rev().map(|small| number / small)).collect();
    divisors.dedup();
    let mut search = Search { divisors: &divisors[1..], chosen: Vec::new(), best: Vec::new(), best_spread: u64::MAX };
    search.extend(number, factor_count.min(u64::BITS as usize) as u32);
    search.best
}

struct Search<'a> {
    divisors: &'a [u64],
    chosen: Vec<u64>,
    best: Vec<u64>,
    best_spread: u64,
}

impl Search<'_> {
    /// Branch-and-bound search. Among factorizations with equal spread, prefers the one with larger small factors.
    fn extend(&mut self, remaining: u64, factor_count: u32) {
        let (largest, smallest) = (self.chosen.first().copied(), self.chosen.last().copied());
        if remaining == 1 {
            let spread = largest.unwrap_or(1) - smallest.filter(|_| factor_count == 0).unwrap_or(1);
            let by_factor_count = self.chosen.len().cmp(&self.best.len());
            let by_smallest_factors =
                by_factor_count.then_with(|| self.chosen.iter().rev().cmp(self.best.iter().rev()));
            if self.best_spread.cmp(&spread).then(by_smallest_factors).is_gt() {
                (self.best, self.best_spread) = (self.chosen.clone(), spread);
            }
            return;
        }
        for &factor in self.divisors.iter().take_while(|&&factor| factor <= smallest.unwrap_or(remaining)) {
            if !remaining.is_multiple_of(factor) || factor.saturating_pow(factor_count) < remaining {
                continue;
            }
            // Lower bound on the later factors for a spread within `best_spread`. A larger `factor` would violate it
            // too.
            let min_factor = largest.unwrap_or(factor).saturating_sub(self.best_spread);
            if factor_count > 1 && min_factor.saturating_pow(factor_count - 1) > remaining / factor {
                break;
            }
            self.chosen.push(factor);
            self.extend(remaining / factor, factor_count - 1);
            self.chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_dims<const N: usize>(nodes: c_int, mut dims: [c_int; N]) -> [c_int; N] {
        fill_dims(nodes, &mut dims).unwrap();
        dims
    }

    #[test]
    fn three_dimensions_match_an_exhaustive_search() {
        for nodes in 1..600 {
            let pairs = (1..=nodes).filter(|a| nodes % a == 0).flat_map(|a| (1..=a).map(move |b| (a, b)));
            let splits = pairs.map(|(a, b)| [a, b, nodes / a / b]).filter(|&[a, b, c]| c <= b && a * b * c == nodes);
            assert_eq!(Some(create_dims(nodes, [0; 3])), splits.min_by_key(|&split| (split[0] - split[2], -split[2])));
        }
    }

    #[test]
    fn factors_large_primes_and_composites() {
        assert_eq!(create_dims(c_int::MAX, [0; 2]), [c_int::MAX, 1]);
        assert_eq!(create_dims(2_095_133_040, [0; 7]).iter().product::<c_int>(), 2_095_133_040);
        assert_eq!(create_dims(1 << 30, [0; 100])[29..31], [2, 1]);
    }
}
