//! Grids and tori, with ranks in row-major order.

use crate::runtime::Result;
use std::ffi::c_int;

pub struct Cartesian {
    axes: Vec<Axis>,
    size: usize,
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    periodic: bool,
    /// The rank difference between neighbors along this axis.
    stride: usize,
}

impl Axis {
    fn get_coordinate(self, rank: usize) -> usize {
        rank / self.stride % self.length
    }

    /// Returns `None` if `coordinate` is out of range and the axis is not periodic.
    fn wrap(self, coordinate: i64) -> Option<usize> {
        let wrapped = coordinate.rem_euclid(self.length as i64);
        (self.periodic || wrapped == coordinate).then_some(wrapped as usize)
    }

    fn get_neighbor(self, rank: usize, distance: i64) -> Option<usize> {
        let from = self.get_coordinate(rank);
        Some(rank - from * self.stride + self.wrap(from as i64 + distance)? * self.stride)
    }
}

impl Cartesian {
    /// Creates a grid of at most `process_count` ranks.
    pub fn new(dims: &[c_int], periods: &[c_int], process_count: usize) -> Result<Self> {
        for (i, &dim) in dims.iter().enumerate() {
            ensure!(dim > 0, MPI_ERR_DIMS, "dims[{i}] is {dim}, but must be positive");
        }
        let size = dims.iter().fold(1usize, |size, &dim| size.saturating_mul(dim as usize));
        ensure!(
            size <= process_count,
            MPI_ERR_ARG,
            "dims is {dims:?}, but the communicator has {process_count} processes"
        );
        Ok(Self::with_shape(dims.iter().zip(periods).map(|(&dim, &period)| (dim as usize, period != 0))))
    }

    fn with_shape(shape: impl Iterator<Item = (usize, bool)>) -> Self {
        let mut axes: Vec<_> = shape.map(|(length, periodic)| Axis { length, periodic, stride: 0 }).collect();
        let mut size = 1;
        for axis in axes.iter_mut().rev() {
            axis.stride = size;
            size *= axis.length;
        }
        Self { axes, size }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns each dimension's length and periodicity.
    pub fn shape(&self) -> impl ExactSizeIterator<Item = (usize, bool)> {
        self.axes.iter().map(|axis| (axis.length, axis.periodic))
    }

    pub fn coordinates(&self, rank: usize) -> impl Iterator<Item = usize> {
        self.axes.iter().map(move |axis| axis.get_coordinate(rank))
    }

    pub fn get_rank(&self, coordinates: &[c_int]) -> Result<usize> {
        let offsets = self.axes.iter().zip(coordinates).enumerate().map(|(i, (axis, &coordinate))| {
            axis.wrap(coordinate.into()).map(|wrapped| wrapped * axis.stride).ok_or_else(|| {
                let last = axis.length - 1;
                error!(MPI_ERR_ARG, "coords[{i}] is {coordinate}, but must be 0 to {last} in a non-periodic dimension")
            })
        });
        offsets.sum()
    }

    /// Returns the source and destination ranks of a shift by `distance` along `direction`.
    pub fn shift(&self, rank: usize, direction: c_int, distance: c_int) -> Result<[Option<usize>; 2]> {
        let axis = usize::try_from(direction).ok().and_then(|direction| self.axes.get(direction)).ok_or_else(|| {
            error!(MPI_ERR_DIMS, "direction is {direction}, but the topology has {} dimensions", self.axes.len())
        })?;
        Ok([-1, 1].map(|sign| axis.get_neighbor(rank, sign * i64::from(distance))))
    }

    /// Returns, for each dimension, the neighbor in the negative and then in the positive direction.
    pub fn neighbors(&self, rank: usize) -> impl Iterator<Item = Option<usize>> {
        self.axes.iter().flat_map(move |axis| [-1, 1].map(|distance| axis.get_neighbor(rank, distance)))
    }

    /// Returns the subgrid that contains `rank` and has the dimensions selected by `keep`, and its members as ranks of
    /// this grid. As in MPICH, a zero-dimensional grid contains only rank 0.
    pub fn create_subgrid(&self, rank: usize, keep: &[c_int]) -> (Self, Vec<usize>) {
        let kept: Vec<_> = self.axes.iter().zip(keep).filter(|&(_, &keep)| keep != 0).map(|(&axis, _)| axis).collect();
        let subgrid = Self::with_shape(kept.iter().map(|axis| (axis.length, axis.periodic)));
        let rank = if kept.is_empty() { 0 } else { rank };
        let origin = rank - kept.iter().map(|axis| axis.get_coordinate(rank) * axis.stride).sum::<usize>();
        let offset = |member| {
            subgrid.coordinates(member).zip(&kept).map(|(coordinate, axis)| coordinate * axis.stride).sum::<usize>()
        };
        let members = (0..subgrid.size).map(|member| origin + offset(member)).collect();
        (subgrid, members)
    }
}
