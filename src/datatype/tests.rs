//! Compares seeded random datatypes with a reference type map that lists every basic element.

use super::*;
use crate::abi::*;
use crate::runtime::lock;
use fastrand::Rng;
use std::ffi::c_int;
use std::rc::Rc;

/// A type map, as §5.1 defines it.
#[derive(Clone, Default)]
struct Typemap {
    entries: Vec<(&'static NamedType, isize)>,
    markers: Option<(isize, isize)>,
    /// The highest upper bound among the old types that have entries.
    padded_end: Option<isize>,
}

impl Typemap {
    fn true_bounds(&self) -> (isize, isize) {
        let start = self.entries.iter().map(|&(_, offset)| offset).min();
        let end = self.entries.iter().map(|&(named, offset)| offset + named.size as isize).max();
        start.zip(end).unwrap_or_default()
    }

    fn lb_and_extent(&self) -> (isize, isize) {
        let (start, end) = self.true_bounds();
        let alignment = self.entries.iter().map(|(named, _)| named.scalar.size()).max().unwrap_or(1);
        let natural = (
            start,
            ((self.padded_end.map_or(end, |padded| padded.max(end)) - start) as usize).next_multiple_of(alignment)
                as isize,
        );
        self.markers.map_or(natural, |(lower, upper)| (lower, upper - lower))
    }

    fn add(&mut self, old: &Self, count: i64, offset: i64) {
        let (lb, extent) = old.lb_and_extent();
        for shift in (0..count as isize).map(|index| offset as isize + index * extent) {
            self.padded_end = self.padded_end.max(old.entries.first().map(|_| shift + lb + extent));
            self.entries.extend(old.entries.iter().map(|&(named, offset)| (named, offset + shift)));
            if let Some((lower, upper)) = old.markers.map(|(lower, upper)| (lower + shift, upper + shift)) {
                self.markers =
                    Some(self.markers.map_or((lower, upper), |current| (current.0.min(lower), current.1.max(upper))));
            }
        }
    }

    fn from_blocks(old: &Self, blocks: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let mut map = Self::default();
        blocks.into_iter().for_each(|(count, offset)| map.add(old, count, offset));
        map
    }

    /// Returns the type map of the array elements for which `is_selected(dimension, index)` holds in every dimension.
    fn from_array(old: &Self, sizes: &[i64], order: c_int, is_selected: impl Fn(usize, i64) -> bool) -> Self {
        let (extent, total) = (old.lb_and_extent().1 as i64, sizes.iter().product::<i64>());
        let is_included = |&element: &i64| {
            (0..sizes.len()).all(|dimension| {
                let inner_sizes = if order == MPI_ORDER_C { &sizes[dimension + 1..] } else { &sizes[..dimension] };
                is_selected(dimension, element / inner_sizes.iter().product::<i64>() % sizes[dimension])
            })
        };
        let map = Self::from_blocks(old, (0..total).filter(is_included).map(|element| (1, element * extent)));
        Self { markers: Some((0, (total * extent) as isize)), ..map }
    }

    fn bytes(&self) -> Vec<isize> {
        self.entries.iter().flat_map(|&(named, offset)| offset..offset + named.size as isize).collect()
    }
}

fn random_named(rng: &mut Rng) -> (Rc<Datatype>, Typemap) {
    let choices =
        [MPI_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_DOUBLE, MPI_C_DOUBLE_COMPLEX, MPI_SHORT_INT, MPI_DOUBLE_INT];
    let named = NamedType::find(rng.choice(choices).unwrap()).unwrap();
    let entries = match named.get_pair_members() {
        Some([value, index]) => vec![(value, 0), (index, value.size.max(4) as isize)],
        None => vec![(named, 0)],
    };
    (get_named(named), Typemap { entries, ..Typemap::default() })
}

fn random_type(rng: &mut Rng, depth: usize) -> (Rc<Datatype>, Typemap) {
    if depth == 0 {
        return random_named(rng);
    }
    let (old, map) = random_type(rng, depth - 1);
    let max_count = if map.entries.len() > 20 { 3 } else { *rng.choice(&[3, 3, 12, 40]).unwrap() };
    let (extent, count, block) =
        (old.extent as i64, rng.i64(0..=max_count).max(rng.i64(0..2)), rng.i64(0..=max_count).max(rng.i64(0..2)));
    let in_bytes = rng.bool();
    let (unit, max_displacement) = if in_bytes { (1, 200) } else { (extent, 2 * max_count) };
    let select_combiner = |element_combiner, byte_combiner| if in_bytes { byte_combiner } else { element_combiner };
    let counts: Vec<_> = (0..count).map(|_| rng.i64(0..=max_count)).collect();
    let mut displacements: Vec<_> = (0..count).map(|_| rng.i64(-max_displacement..max_displacement)).collect();
    let offsets =
        |displacements: &[i64]| displacements.iter().map(|displacement| displacement * unit).collect::<Vec<_>>();
    let order = if rng.bool() { MPI_ORDER_C } else { MPI_ORDER_FORTRAN };
    let sizes: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.i64(1..=max_count.min(9))).collect();
    let mut types = vec![old];
    let (combiner, arguments, map) = match rng.u8(..8) {
        0 => (MPI_COMBINER_CONTIGUOUS, vec![count], Typemap::from_blocks(&map, [(count, 0)])),
        1 => {
            let stride = if rng.bool() { rng.i64(-max_displacement..max_displacement) } else { block * rng.i64(1..5) };
            let map = Typemap::from_blocks(&map, (0..count).map(|index| (block, index * stride * unit)));
            (select_combiner(MPI_COMBINER_VECTOR, MPI_COMBINER_HVECTOR), vec![count, block, stride], map)
        }
        2 => {
            let map = Typemap::from_blocks(&map, counts.iter().copied().zip(offsets(&displacements)));
            (
                select_combiner(MPI_COMBINER_INDEXED, MPI_COMBINER_HINDEXED),
                [vec![count], counts, displacements].concat(),
                map,
            )
        }
        3 => {
            if rng.bool() {
                displacements = (0..count).map(|index| index * block + index / 17).collect();
            }
            let map = Typemap::from_blocks(&map, offsets(&displacements).into_iter().map(|offset| (block, offset)));
            (
                select_combiner(MPI_COMBINER_INDEXED_BLOCK, MPI_COMBINER_HINDEXED_BLOCK),
                [vec![count, block], displacements].concat(),
                map,
            )
        }
        4 => {
            let (lb, extent) = (rng.isize(-20..20), rng.isize(-10..100));
            (MPI_COMBINER_RESIZED, vec![lb as i64, extent as i64], Typemap { markers: Some((lb, lb + extent)), ..map })
        }
        5 => {
            let starts: Vec<_> = sizes.iter().map(|&size| rng.i64(0..size)).collect();
            let subsizes: Vec<_> = sizes.iter().zip(&starts).map(|(size, start)| rng.i64(1..=size - start)).collect();
            let map = Typemap::from_array(&map, &sizes, order, |dim, index| {
                (0..subsizes[dim]).contains(&(index - starts[dim]))
            });
            (
                MPI_COMBINER_SUBARRAY,
                [vec![sizes.len() as i64], sizes, subsizes, starts, vec![order.into()]].concat(),
                map,
            )
        }
        6 => {
            let [grid, blocks]: [Vec<_>; 2] = [0; 2].map(|_| sizes.iter().map(|_| rng.i64(1..4)).collect());
            let coordinates: Vec<_> = grid.iter().map(|&grid_size| rng.i64(0..grid_size)).collect();
            let rank =
                grid.iter().zip(&coordinates).fold(0, |rank, (grid_size, coordinate)| rank * grid_size + coordinate);
            let is_cyclic = rng.bool();
            let map = Typemap::from_array(&map, &sizes, order, |dim, index| {
                index / (if is_cyclic { blocks[dim] } else { (sizes[dim] + grid[dim] - 1) / grid[dim] }) % grid[dim]
                    == coordinates[dim]
            });
            let repeat_value = |value: c_int| vec![i64::from(value); sizes.len()];
            let distribution = match is_cyclic {
                true => [repeat_value(MPI_DISTRIBUTE_CYCLIC), blocks],
                false => [repeat_value(MPI_DISTRIBUTE_BLOCK), repeat_value(MPI_DISTRIBUTE_DFLT_DARG)],
            };
            let grid_arguments = vec![grid.iter().product(), rank, sizes.len() as i64];
            (
                MPI_COMBINER_DARRAY,
                [grid_arguments, sizes, distribution.concat(), grid, vec![order.into()]].concat(),
                map,
            )
        }
        _ => {
            let members: Vec<_> = (0..count.min(4)).map(|_| random_type(&mut rng.fork(), rng.usize(..depth))).collect();
            let (counts, displacements) = (&counts[..members.len()], &displacements[..members.len()]);
            let mut map = Typemap::default();
            (0..members.len()).for_each(|index| map.add(&members[index].1, counts[index], displacements[index]));
            types = members.into_iter().map(|(member, _)| member).collect();
            (MPI_COMBINER_STRUCT, [&[types.len() as i64], counts, displacements].concat(), map)
        }
    };
    (
        TypeContents { arguments: arguments.into(), types: types.into(), ..TypeContents::new(combiner) }
            .build()
            .unwrap(),
        map,
    )
}

/// Calls `check` with a datatype, a count, and the type map of that many elements.
fn for_random_types(check: impl Fn(&mut Rng, &Rc<Datatype>, usize, &Typemap)) {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let _guard = lock::guard();
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let (datatype, map) = random_type(&mut rng, 1 + seed as usize % 3);
            let (start, end) = map.true_bounds();
            assert_eq!((datatype.lb(), datatype.extent()), map.lb_and_extent());
            assert_eq!((datatype.true_lb(), datatype.true_extent()), (start, end - start));
            let count = if datatype.size() < 100 { rng.usize(1..200) } else { rng.usize(1..3) };
            if datatype.size() < 20_000 && datatype.get_span(count).len() < 1 << 20 {
                check(&mut rng, &datatype, count, &Typemap::from_blocks(&map, [(count as i64, 0)]));
            }
        }));
        assert!(result.is_ok(), "seed {seed}");
    }
}

/// Returns random memory for `count` elements, and a buffer that refers to it.
fn allocate_random_buffer(rng: &mut Rng, datatype: &Rc<Datatype>, count: usize) -> (Vec<u8>, RecvBuffer) {
    let span = datatype.get_span(count);
    let mut memory = vec![0; span.len()];
    rng.fill(&mut memory);
    // SAFETY: the memory covers the span.
    let buffer = unsafe { RecvBuffer::new(memory.as_mut_ptr().wrapping_offset(-span.start).cast(), count, datatype) };
    (memory, buffer)
}

fn create_offset_buffer(datatype: &Rc<Datatype>, count: usize) -> RecvBuffer {
    // SAFETY: the buffer is never dereferenced.
    unsafe { RecvBuffer::new(std::ptr::null(), count, datatype) }
}

fn list_byte_offsets(buffer: &RecvBuffer) -> Vec<isize> {
    let mut bytes = Vec::new();
    buffer.for_each_block(|start, len| {
        assert_ne!(bytes.last(), Some(&(start as isize - 1)), "adjacent blocks must be coalesced");
        bytes.extend(start as isize..start as isize + len as isize);
    });
    bytes
}

fn random_range(rng: &mut Rng, len: usize) -> (usize, usize) {
    let start = rng.usize(..=len);
    (start, rng.usize(..=len - start))
}

#[test]
fn packs_and_unpacks_any_range() {
    for_random_types(|rng, datatype, count, map| {
        let min_offset = datatype.get_span(count).start;
        let displacements: Vec<_> = map.bytes().iter().map(|offset| (offset - min_offset) as usize).collect();
        let (memory, buffer) = allocate_random_buffer(rng, datatype, count);
        assert_eq!(buffer.len(), displacements.len());
        for (start, len) in
            [(0, displacements.len()), random_range(rng, displacements.len()), random_range(rng, displacements.len())]
        {
            let mut packed = vec![0xee; len + 1];
            // SAFETY: the range is within the buffer.
            unsafe { buffer.pack(start, packed.as_mut_ptr(), len) };
            assert_eq!(packed.pop(), Some(0xee));
            assert!(packed.iter().eq(displacements[start..start + len].iter().map(|&offset| &memory[offset])));

            let (target, recv_buffer) = allocate_random_buffer(rng, datatype, count);
            let mut expected = target.clone();
            displacements[start..start + len].iter().for_each(|&offset| expected[offset] = memory[offset]);
            recv_buffer.slice(start, len).copy_from(&buffer.slice(start, len));
            assert!(target == expected);
        }
    });
}

#[test]
fn blocks_and_order_match_typemap() {
    for_random_types(|rng, datatype, count, map| {
        let (bytes, buffer) = (map.bytes(), create_offset_buffer(datatype, count));
        let (start, len) = random_range(rng, bytes.len());
        assert!(list_byte_offsets(&buffer.slice(start, len)) == bytes[start..start + len]);
        let from_blocks = buffer.slice(start, len).to_strided_blocks().into_iter().flat_map(|blocks| {
            let starts = (0..blocks.count as isize).map(move |index| blocks.offset as isize + index * blocks.stride);
            starts.flat_map(move |start| start..start + blocks.block_len as isize)
        });
        assert!(from_blocks.eq(bytes[start..start + len].iter().copied()));
        if !bytes.is_empty() {
            let order = datatype.get_geometry().repeated(count, datatype.extent()).order;
            assert_eq!(order == BlockOrder::Ascending, bytes.is_sorted_by(|before, after| before < after));
        }
    });
}

#[test]
fn signatures_count_and_hash_basic_elements() {
    for_random_types(|rng, datatype, _, map| {
        let (signature, elements) = (datatype.signature(), rng.usize(..=map.entries.len()));
        let prefix: Vec<_> =
            map.entries[..elements].iter().map(|&(named, _)| (Signature::Uniform(named), named.size)).collect();
        let bytes = prefix.iter().map(|(_, size)| size).sum();
        assert_eq!((signature.count_bytes(elements), signature.count_elements(bytes)), (bytes, Some(elements)));
        let flattened = Signature::concatenate(prefix.iter().map(|(part, size)| (part, *size)));
        assert_eq!(signature.compute_hash(bytes), flattened.compute_hash(bytes));
        if prefix.last().is_some_and(|&(_, size)| size > 1) {
            assert_eq!(signature.count_elements(bytes - 1), None);
            assert_ne!(signature.compute_hash(bytes), Signature::Uniform(NamedType::byte()).compute_hash(bytes));
        }
    });
}

#[test]
fn external32_is_big_endian_and_round_trips() {
    for_random_types(|rng, datatype, count, map| {
        let ((memory, buffer), min_offset) =
            (allocate_random_buffer(rng, datatype, count), datatype.get_span(count).start);
        let mut expected = Vec::<u8>::new();
        for &(named, offset) in &map.entries {
            let numbers = memory[(offset - min_offset) as usize..][..named.size].chunks(named.scalar.size());
            numbers.for_each(|number| expected.extend(number.iter().take(named.external_size).rev()));
        }
        let mut written = vec![0; datatype.signature().get_external_size(buffer.len())];
        external32::pack(&buffer, datatype.signature(), &mut written);
        assert!(written == expected);

        let mut native = vec![0u8; buffer.len()];
        // SAFETY: the vector outlives the buffer.
        let flattened = unsafe { RecvBuffer::from_raw(native.as_mut_ptr(), native.len()) };
        assert_eq!(external32::unpack(&written, datatype.signature(), &flattened), buffer.len());
        written.fill(0);
        external32::pack(&flattened, datatype.signature(), &mut written);
        assert!(written == expected);
    });
}

#[test]
fn dataloop_size_is_independent_of_element_count() {
    let _guard = lock::guard();
    let mut datatype = get(MPI_DOUBLE_INT).unwrap();
    for stride in [3, 5, 7] {
        let arguments = [10_000, 2, stride][..].into();
        datatype = TypeContents { arguments, types: vec![datatype].into(), ..TypeContents::new(MPI_COMBINER_VECTOR) }
            .build()
            .unwrap();
    }
    let (debug_text, size) = (format!("{:?}", datatype.get_tiled_dataloop()), datatype.size());
    drop(datatype);
    assert_eq!(size, 12 * 20_000usize.pow(3));
    assert!(debug_text.len() < 2000);
}
