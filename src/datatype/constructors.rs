//! Compiles derived datatypes from their type contents (MPI 5.0, §5.1).

use super::descriptor::{Datatype, TypeContents};
use super::layout::{Layout, checked_isize, checked_product};
use super::named::NamedType;
use crate::abi::*;
use crate::runtime::Result;
use crate::runtime::hash::FxHashMap;
use std::ffi::c_int;
use std::rc::Rc;

/// The nesting limit of type constructors, which bounds the recursion depth.
const MAX_DEPTH: usize = 4096;

impl TypeContents {
    #[inline(always)]
    pub fn build(self) -> Result<Rc<Datatype>> {
        let mut datatype = Rc::new(Datatype::with_contents(self));
        Rc::get_mut(&mut datatype).expect("a new Rc is unique").compile()?;
        Ok(datatype)
    }

    fn compute_depth(&self) -> Result<usize> {
        let levels = match self.combiner {
            MPI_COMBINER_SUBARRAY => self.arguments[0] as usize,
            MPI_COMBINER_DARRAY => self.arguments[2] as usize,
            _ => 1,
        };
        let depth = levels + self.types.iter().map(|old| old.depth).max().unwrap_or(0);
        ensure!(depth <= MAX_DEPTH, MPI_ERR_TYPE, "the nesting depth is {depth}, but must be at most {MAX_DEPTH}");
        Ok(depth)
    }

    fn compute_layout(&self, old: &Datatype) -> Result<Layout> {
        let (layout, extent) = (|| old.layout.clone(), old.extent);
        let in_bytes =
            matches!(self.combiner, MPI_COMBINER_HVECTOR | MPI_COMBINER_HINDEXED | MPI_COMBINER_HINDEXED_BLOCK);
        let unit = if in_bytes { 1 } else { extent };
        match (self.combiner, &self.arguments[..]) {
            (MPI_COMBINER_CONTIGUOUS, &[count]) => old.get_block_layout(count as usize),
            (MPI_COMBINER_VECTOR | MPI_COMBINER_HVECTOR, &[count, block, stride]) => {
                let stride = if count > 1 { checked_isize(stride as i128 * unit as i128)? } else { 0 };
                old.get_block_layout(block as usize)?.repeated(count as usize, stride)
            }
            (MPI_COMBINER_INDEXED | MPI_COMBINER_HINDEXED, [count, arrays @ ..]) => {
                let (counts, displacements) = arrays.split_at(*count as usize);
                layout().indexed(extent, counts, displacements, unit)
            }
            (MPI_COMBINER_INDEXED_BLOCK | MPI_COMBINER_HINDEXED_BLOCK, [_, block, displacements @ ..]) => {
                old.get_block_layout(*block as usize)?.indexed_block(displacements, unit)
            }
            (MPI_COMBINER_RESIZED, &[lb, extent]) => layout().resized(lb as isize, extent as isize),
            (MPI_COMBINER_SUBARRAY, [_, arrays @ .., order]) => {
                compute_subarray_layout(layout(), extent, arrays, *order)
            }
            (MPI_COMBINER_DARRAY, [size, rank, _, arrays @ .., order]) => {
                compute_darray_layout(layout(), extent, *size, *rank, arrays, *order)
            }
            _ => Ok(layout()),
        }
    }

    fn compute_struct_layout(&self) -> Result<Layout> {
        let members = self.members().zip(&self.arguments[1 + self.types.len()..]);
        if self.types.iter().all(|member| member.is_contiguous_named()) {
            return Layout::from_blocks(
                members.map(|((member, count), &offset)| (offset as isize, count, member.extent)),
            );
        }
        Layout::join(members.map(|((member, count), &offset)| member.get_block_layout(count)?.shifted(offset as isize)))
    }
}

/// Returns the dimension indices, fastest varying first.
fn order_dimensions(dimensions: usize, order: i64) -> Result<impl Iterator<Item = usize>> {
    let order = order as c_int;
    ensure!(
        matches!(order, MPI_ORDER_C | MPI_ORDER_FORTRAN),
        MPI_ERR_ARG,
        "order is {order}, but must be MPI_ORDER_C or MPI_ORDER_FORTRAN"
    );
    ensure!(dimensions > 0, MPI_ERR_DIMS, "ndims is 0, but must be positive");
    Ok((0..dimensions).map(move |index| if order == MPI_ORDER_C { dimensions - 1 - index } else { index }))
}

fn compute_subarray_layout(mut layout: Layout, mut stride: isize, arrays: &[i64], order: i64) -> Result<Layout> {
    let dimensions = arrays.len() / 3;
    for index in order_dimensions(dimensions, order)? {
        let [size, subsize, start] = [0, 1, 2].map(|array| arrays[array * dimensions + index]);
        ensure!(size >= 0, MPI_ERR_ARG, "array_of_sizes[{index}] is {size}, but must not be negative");
        ensure!(
            (0..=size).contains(&subsize),
            MPI_ERR_ARG,
            "array_of_subsizes[{index}] is {subsize}, but must be from 0 to the size, {size}"
        );
        ensure!(
            (0..=size - subsize).contains(&start),
            MPI_ERR_ARG,
            "array_of_starts[{index}] is {start}, but must be from 0 to {} for {subsize} of {size} elements",
            size - subsize
        );
        layout = layout.repeated(subsize as usize, stride)?.shifted(checked_product(start as usize, stride)?)?;
        stride = checked_product(size as usize, stride)?;
    }
    layout.resized(0, stride)
}

fn compute_darray_layout(
    mut layout: Layout, mut stride: isize, size: i64, rank: i64, arrays: &[i64], order: i64,
) -> Result<Layout> {
    let dimensions = arrays.len() / 4;
    let (order, grid) = (order_dimensions(dimensions, order)?, &arrays[3 * dimensions..]);
    ensure!((0..size).contains(&rank), MPI_ERR_RANK, "rank is {rank}, but must be in 0..{size}");
    ensure!(
        grid.iter().try_fold(1i64, |total, &grid_size| total.checked_mul(grid_size).filter(|_| grid_size > 0))
            == Some(size),
        MPI_ERR_ARG,
        "array_of_psizes is {grid:?}, but must be positive numbers whose product is size, {size}"
    );
    for index in order {
        let [length, distribution, argument, grid_size] = [0, 1, 2, 3].map(|array| arrays[array * dimensions + index]);
        ensure!(length >= 0, MPI_ERR_ARG, "array_of_gsizes[{index}] is {length}, but must not be negative");
        let (length, grid_size) = (length as usize, grid_size as usize);
        let block = get_distribution_block_len(index, length, grid_size, distribution as c_int, argument as c_int)?;
        // The process grid is row-major, regardless of `order`.
        let coordinate = (rank / grid[index + 1..].iter().product::<i64>()) as usize % grid_size;
        let (start, cycle) = (coordinate.saturating_mul(block).min(length), block.saturating_mul(grid_size));
        let cycles = (length - start) / cycle;
        let remainder = (length - start) % cycle;
        let (full_blocks, partial_len) = if remainder >= block { (cycles + 1, 0) } else { (cycles, remainder) };
        let full_stride = if full_blocks > 1 { checked_product(cycle, stride)? } else { 0 };
        let full_layout = layout.clone().repeated(block.min(length), stride)?.repeated(full_blocks, full_stride);
        let last = layout.repeated(partial_len, stride)?.shifted(checked_product(cycles * cycle, stride)?);
        layout = Layout::join([full_layout, last].into_iter())?.shifted(checked_product(start, stride)?)?;
        stride = checked_product(length, stride)?;
    }
    layout.resized(0, stride)
}

/// Returns the block length, at least 1, of the block-cyclic distribution that is equivalent to `distribution`.
fn get_distribution_block_len(
    index: usize, length: usize, grid_size: usize, distribution: c_int, argument: c_int,
) -> Result<usize> {
    let default_block_len = length.div_ceil(grid_size).max(1);
    match (distribution, argument) {
        (MPI_DISTRIBUTE_NONE, _) => Ok(length.max(1)),
        (MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG) => Ok(default_block_len),
        (MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG) => Ok(1),
        (MPI_DISTRIBUTE_BLOCK | MPI_DISTRIBUTE_CYCLIC, _) => {
            let min_block_len = if distribution == MPI_DISTRIBUTE_BLOCK { default_block_len } else { 1 };
            usize::try_from(argument).ok().filter(|&block| block >= min_block_len).ok_or_else(|| {
                error!(
                    MPI_ERR_ARG,
                    "array_of_dargs[{index}] is {argument}, but must be MPI_DISTRIBUTE_DFLT_DARG or at least {min_block_len}"
                )
            })
        }
        _ => Err(error!(
            MPI_ERR_ARG,
            "array_of_distribs[{index}] is {distribution}, but must be an MPI_DISTRIBUTE_ constant"
        )),
    }
}

impl Datatype {
    /// Whether this is a contiguous, non-empty predefined type.
    #[inline(always)]
    fn is_contiguous_named(&self) -> bool {
        self.handle.is_some() && self.extent > 0 && self.is_contiguous()
    }

    /// Returns the layout of `count` consecutive elements.
    #[inline(always)]
    fn get_block_layout(&self, count: usize) -> Result<Layout> {
        if self.is_contiguous_named() {
            return Ok(Layout::contiguous(checked_product(count, self.extent)? as usize));
        }
        self.layout.clone().repeated(count, self.extent)
    }

    /// Computes the layout, signature and extent from `self.contents`.
    fn compile(&mut self) -> Result {
        let contents = &self.contents;
        self.depth = contents.compute_depth()?;
        if contents.combiner == MPI_COMBINER_STRUCT {
            self.layout = contents.compute_struct_layout()?;
            for (member, _) in contents.members().filter(|(member, count)| count * member.size() > 0) {
                self.alignment = self.alignment.max(member.alignment);
            }
            // Compute the members' signatures now, so that computing this one later does not recurse.
            contents.types.iter().for_each(|member| _ = member.signature());
        } else {
            let old = &contents.types[0];
            self.layout = contents.compute_layout(old)?;
            (self.signature, self.alignment) = (old.signature().clone().into(), old.alignment);
        }
        self.compute_extent()
    }

    /// Rebuilds the type with the basic type sizes that `size_of` returns, and without alignment padding (§15.5.1). The
    /// basic type of the result is `MPI_BYTE`.
    pub fn rescaled(self: &Rc<Self>, size_of: &mut dyn FnMut(&'static NamedType) -> Result<usize>) -> Result<Rc<Self>> {
        self.rescale_memoized(size_of, &mut FxHashMap::default())
    }

    fn rescale_memoized(
        self: &Rc<Self>, size_of: &mut dyn FnMut(&'static NamedType) -> Result<usize>,
        cache: &mut FxHashMap<*const Self, Rc<Self>>,
    ) -> Result<Rc<Self>> {
        if let Some(rescaled) = cache.get(&Rc::as_ptr(self)) {
            return Ok(rescaled.clone());
        }
        let rescaled = match self.get_basic_type().filter(|_| self.handle.is_some()) {
            Some(named) if named.size == 0 => self.clone(),
            Some(named) => {
                let fields = named.get_pair_members().map_or_else(|| vec![named], Vec::from);
                let size = fields.into_iter().map(&mut *size_of).sum::<Result<usize>>()?;
                Self::from_layout(Layout::contiguous(size), NamedType::byte(), 1)?
            }
            None => {
                let types = self.contents.types.iter().map(|old| old.rescale_memoized(size_of, cache));
                Self::build_out_of_line(TypeContents { types: types.collect::<Result<_>>()?, ..self.contents.clone() })?
            }
        };
        cache.insert(Rc::as_ptr(self), rescaled.clone());
        Ok(rescaled)
    }

    // Keeps the `Datatype` temporary out of the stack frames of `rescale_memoized`.
    #[inline(never)]
    fn build_out_of_line(contents: TypeContents) -> Result<Rc<Self>> {
        contents.build()
    }
}
