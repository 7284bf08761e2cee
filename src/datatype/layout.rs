//! A dataloop with its bounds, and the overflow-checked operations that the type constructors are composed of.

use super::dataloop::Dataloop;
use super::dataloop_builder::DataloopBuilder;
use crate::runtime::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    /// The true lower and upper bounds.
    pub data: Option<(isize, isize)>,
    /// The highest upper bound of the old types, including their padding. Valid only if `data` is `Some`.
    pub padded_end: isize,
    /// The lower and upper bound markers (MPI 5.0, §5.1.6), which override the bounds of the data.
    pub lower: Option<isize>,
    pub upper: Option<isize>,
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub dataloop: Dataloop,
    pub bounds: Bounds,
}

#[cold]
pub(super) fn overflow_error() -> Error {
    error!(MPI_ERR_ARG, "the datatype's size and bounds must each fit in an MPI_Aint")
}

#[inline]
pub(super) fn checked_isize(value: i128) -> Result<isize> {
    isize::try_from(value).map_err(|_| overflow_error())
}

#[inline]
pub(super) fn checked_product(count: usize, step: isize) -> Result<isize> {
    checked_isize(count as i128 * step as i128)
}

fn merge_options<T>(left: Option<T>, right: Option<T>, merge: impl FnOnce(T, T) -> T) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(merge(left, right)),
        (left, right) => left.or(right),
    }
}

impl Bounds {
    pub const NONE: Self = Self { data: None, padded_end: isize::MIN, lower: None, upper: None };

    /// Returns the bounds of a set of copies whose displacements range from `low` to `high`.
    #[inline(always)]
    fn replicated(self, low: i128, high: i128) -> Result<Self> {
        self.map_bounds(|bound| (bound as i128 + low).try_into().ok(), |bound| (bound as i128 + high).try_into().ok())
    }

    /// Applies `low` to the lower bounds and `high` to the upper bounds. Both return `None` on overflow.
    #[inline(always)]
    fn map_bounds(
        mut self, low: impl Fn(isize) -> Option<isize>, high: impl Fn(isize) -> Option<isize>,
    ) -> Result<Self> {
        if let Some((start, end)) = self.data {
            self.data = Some((low(start).ok_or_else(overflow_error)?, high(end).ok_or_else(overflow_error)?));
            self.padded_end = high(self.padded_end).ok_or_else(overflow_error)?;
        }
        if let Some(lower) = self.lower {
            self.lower = Some(low(lower).ok_or_else(overflow_error)?);
        }
        if let Some(upper) = self.upper {
            self.upper = Some(high(upper).ok_or_else(overflow_error)?);
        }
        Ok(self)
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self {
            data: merge_options(self.data, other.data, |left, right| (left.0.min(right.0), left.1.max(right.1))),
            padded_end: self.padded_end.max(other.padded_end),
            lower: merge_options(self.lower, other.lower, isize::min),
            upper: merge_options(self.upper, other.upper, isize::max),
        }
    }
}

impl Layout {
    pub const EMPTY: Self = Self { dataloop: Dataloop::contiguous(0, 0), bounds: Bounds::NONE };

    /// Returns one block of `size` bytes. `size` must fit in an `isize`.
    #[inline(always)]
    pub fn contiguous(size: usize) -> Self {
        let bounds = Bounds { data: Some((0, size as isize)), padded_end: size as isize, ..Bounds::NONE };
        Self { dataloop: Dataloop::contiguous(0, size), bounds: if size > 0 { bounds } else { Bounds::NONE } }
    }

    #[inline(always)]
    pub fn shifted(self, offset: isize) -> Result<Self> {
        Ok(Self {
            bounds: self.bounds.map_bounds(|bound| bound.checked_add(offset), |bound| bound.checked_add(offset))?,
            dataloop: self.dataloop.shifted(offset),
        })
    }

    #[inline(always)]
    pub fn repeated(self, count: usize, stride: isize) -> Result<Self> {
        let Some(steps) = count.checked_sub(1) else { return Ok(Self::EMPTY) };
        checked_product(count, self.dataloop.size as isize)?;
        let last = steps as i128 * stride as i128;
        Ok(Self {
            bounds: self.bounds.replicated(last.min(0), last.max(0))?,
            dataloop: self.dataloop.repeated(count, stride),
        })
    }

    #[inline(always)]
    pub fn resized(mut self, lb: isize, extent: isize) -> Result<Self> {
        (self.bounds.lower, self.bounds.upper) = (Some(lb), Some(checked_isize(lb as i128 + extent as i128)?));
        Ok(self)
    }

    #[inline(always)]
    pub fn join(parts: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let mut builder = DataloopBuilder::with_capacity(parts.size_hint().0);
        let (mut bounds, mut size) = (Bounds::NONE, 0);
        for part in parts {
            let part = part?;
            size = checked_isize(size as i128 + part.dataloop.size as i128)?;
            bounds = bounds.union(part.bounds);
            if part.dataloop.is_contiguous() {
                builder.push_block(part.dataloop.offset, part.dataloop.size)
            } else {
                builder.push(part.dataloop)
            }
        }
        Ok(Self { dataloop: builder.finish(), bounds })
    }

    /// Fast path of [`Self::join`] for contiguous members, each given as `(offset, count, element size)`.
    #[inline(always)]
    pub fn from_blocks(blocks: impl Iterator<Item = (isize, usize, isize)>) -> Result<Self> {
        let mut builder = DataloopBuilder::with_capacity(blocks.size_hint().0);
        let (mut start, mut end, mut size) = (isize::MAX, isize::MIN, 0isize);
        for (offset, count, unit) in blocks.filter(|&(_, count, _)| count > 0) {
            let len = checked_product(count, unit)?;
            size = size.checked_add(len).ok_or_else(overflow_error)?;
            (start, end) = (start.min(offset), end.max(offset.checked_add(len).ok_or_else(overflow_error)?));
            builder.push_block(offset, len as usize);
        }
        let bounds = Bounds { data: (size > 0).then_some((start, end)), padded_end: end, ..Bounds::NONE };
        Ok(Self { dataloop: builder.finish(), bounds })
    }

    /// Returns one copy at each of `displacements`, which are in units of `unit` bytes.
    pub fn indexed_block(self, displacements: &[i64], unit: isize) -> Result<Self> {
        let Some(&first) = displacements.first() else { return Ok(Self::EMPTY) };
        let (min, max) = displacements.iter().fold((first, first), |(min, max), &next| (min.min(next), max.max(next)));
        let ends = [min, max].map(|displacement| displacement as i128 * unit as i128);
        let bounds = self.bounds.replicated(ends[0].min(ends[1]), ends[0].max(ends[1]))?;
        checked_product(displacements.len(), self.dataloop.size as isize)?;
        let offsets = displacements.iter().map(|&displacement| (displacement as isize).wrapping_mul(unit));
        let dataloop = if self.dataloop.is_contiguous() {
            Dataloop::block_indexed(
                self.dataloop.size,
                offsets.map(|offset| offset.wrapping_add(self.dataloop.offset)).collect(),
            )
        } else {
            let mut builder = DataloopBuilder::default();
            offsets.for_each(|offset| builder.push(self.dataloop.clone().shifted(offset)));
            builder.finish()
        };
        Ok(Self { dataloop, bounds })
    }

    /// Returns `counts[i]` copies, at intervals of `extent` bytes, at each `displacements[i] * unit`.
    pub fn indexed(self, extent: isize, counts: &[i64], displacements: &[i64], unit: isize) -> Result<Self> {
        if let Some(&count) = counts.first().filter(|&first| counts.iter().all(|count| count == first)) {
            return self.repeated(count as usize, extent)?.indexed_block(displacements, unit);
        }
        let blocks = || counts.iter().zip(displacements).filter(|&(&count, _)| count > 0);
        let (mut low, mut high, mut total) = (i128::MAX, i128::MIN, 0);
        for (&count, &displacement) in blocks() {
            let (first, last_offset) =
                (checked_isize(displacement as i128 * unit as i128)? as i128, (count - 1) as i128 * extent as i128);
            (low, high) = (low.min(first + last_offset.min(0)), high.max(first + last_offset.max(0)));
            total += count as i128;
        }
        if total == 0 {
            return Ok(Self::EMPTY);
        }
        let (bounds, size) = (self.bounds.replicated(low, high)?, self.dataloop.size);
        checked_product(checked_isize(total)? as usize, size as isize)?;
        let mut builder = DataloopBuilder::with_capacity(counts.len());
        let is_contiguous = self.dataloop.is_contiguous() && extent == size as isize;
        for (&count, &displacement) in blocks() {
            let offset = (displacement as isize).wrapping_mul(unit);
            if is_contiguous {
                builder.push_block(offset.wrapping_add(self.dataloop.offset), count as usize * size);
            } else {
                builder.push(self.dataloop.clone().repeated(count as usize, extent).shifted(offset));
            }
        }
        Ok(Self { dataloop: builder.finish(), bounds })
    }
}
