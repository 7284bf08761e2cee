//! Nested constructor calls with arbitrary arguments. Each call must fail, or return a type whose bounds contain every
//! byte that packing and unpacking access.
#![no_main]

use ferry::abi::*;
use ferry::datatype::{self, Datatype, NamedType, RecvBuffer, TypeContents, external32};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use std::ffi::c_int;
use std::rc::Rc;

const MAX_CONSTRUCTOR_CALLS: usize = 6;
const MAX_BYTES: usize = 4096;

/// Generates type contents that pass the argument checks of the C interface.
struct ContentsBuilder<'a, 'b> {
    input: &'a mut Unstructured<'b>,
    contents: TypeContents,
}

impl ContentsBuilder<'_, '_> {
    /// Generates mostly small values.
    fn push_numbers(&mut self, count: usize, convert: fn(i64) -> i64) -> Result<&mut Self> {
        for _ in 0..count {
            let number = match self.input.arbitrary::<i8>()? {
                i8::MIN => self.input.arbitrary()?,
                power @ 64.. => 1 << (power - 64),
                small => small.into(),
            };
            self.contents.arguments.push(convert(number));
        }
        Ok(self)
    }

    fn push_counts(&mut self, count: usize) -> Result<&mut Self> {
        self.push_numbers(count, |number| number & i64::MAX)
    }

    fn push_signed(&mut self, count: usize) -> Result<&mut Self> {
        self.push_numbers(count, |number| number)
    }

    fn push_ints(&mut self, count: usize) -> Result<&mut Self> {
        self.push_numbers(count, |number| (number as c_int).into())
    }

    fn push_choices(&mut self, count: usize, choices: &[c_int]) -> Result<&mut Self> {
        for _ in 0..count {
            self.contents.arguments.push((*self.input.choose(choices)?).into());
        }
        Ok(self)
    }

    fn push_length(&mut self, length: usize) -> &mut Self {
        self.contents.arguments.push(length as i64);
        self
    }
}

fn generate_contents(input: &mut Unstructured, existing_types: &[Rc<Datatype>]) -> Result<TypeContents> {
    let combiner = *input.choose(&[
        MPI_COMBINER_DUP,
        MPI_COMBINER_CONTIGUOUS,
        MPI_COMBINER_VECTOR,
        MPI_COMBINER_HVECTOR,
        MPI_COMBINER_INDEXED,
        MPI_COMBINER_HINDEXED,
        MPI_COMBINER_INDEXED_BLOCK,
        MPI_COMBINER_HINDEXED_BLOCK,
        MPI_COMBINER_STRUCT,
        MPI_COMBINER_RESIZED,
        MPI_COMBINER_SUBARRAY,
        MPI_COMBINER_DARRAY,
    ])?;
    let orders = [MPI_ORDER_C, MPI_ORDER_FORTRAN, 0];
    let distributions = [MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE, 0];
    let length = input.int_in_range(0..=12)?;
    let mut builder = ContentsBuilder { input, contents: TypeContents::new(combiner) };
    match combiner {
        MPI_COMBINER_DUP => &mut builder,
        MPI_COMBINER_CONTIGUOUS => builder.push_counts(1)?,
        MPI_COMBINER_VECTOR | MPI_COMBINER_HVECTOR => builder.push_counts(2)?.push_signed(1)?,
        MPI_COMBINER_INDEXED_BLOCK | MPI_COMBINER_HINDEXED_BLOCK => {
            builder.push_length(length).push_counts(1)?.push_signed(length)?
        }
        MPI_COMBINER_RESIZED => builder.push_signed(2)?,
        MPI_COMBINER_SUBARRAY => builder.push_length(length).push_signed(3 * length)?.push_choices(1, &orders)?,
        MPI_COMBINER_DARRAY => builder
            .push_ints(2)?
            .push_length(length)
            .push_signed(length)?
            .push_choices(length, &distributions)?
            .push_ints(2 * length)?
            .push_choices(1, &orders)?,
        _ => builder.push_length(length).push_counts(length)?.push_signed(length)?,
    };
    let mut contents = builder.contents;
    for _ in 0..if combiner == MPI_COMBINER_STRUCT { length } else { 1 } {
        let choice: u8 = input.arbitrary()?;
        contents.types.push(match existing_types.iter().nth_back(choice.into()) {
            Some(old) => old.clone(),
            None => datatype::get_named(NamedType::from_id(choice / 2).unwrap_or(NamedType::byte())),
        });
    }
    Ok(contents)
}

/// Allocates exactly the span of the type, so that a sanitizer detects any access outside it.
fn check_round_trip(datatype: &Rc<Datatype>, count: usize, split_offset: usize) {
    let span = datatype.get_span(count);
    let Some(len) = datatype.get_packed_size(count).ok().filter(|&len| len <= MAX_BYTES) else { return };
    if span.end.abs_diff(span.start) > MAX_BYTES || span.start == isize::MIN || span.end == isize::MAX {
        return;
    }
    let mut memory: Vec<u8> = (0..span.len()).map(|index| (index % 251) as u8).collect();
    let (original, first) = (memory.clone(), memory.as_mut_ptr());
    // SAFETY: the memory covers the span.
    let buffer = unsafe { RecvBuffer::new(first.wrapping_offset(-span.start).cast(), count, datatype) };
    let mut expected = Vec::new();
    buffer.for_each_block(|block, len| {
        expected.extend((0..len).map(|index| original[block.addr() - first.addr() + index]))
    });
    let (mut packed, split_offset) = (vec![0; len], split_offset % (len + 1));
    for (offset, len) in [(split_offset, len - split_offset), (0, split_offset)] {
        // SAFETY: the range is within `buffer` and `packed`.
        unsafe {
            buffer.pack(offset, packed.as_mut_ptr().add(offset), len);
            buffer.unpack(offset, packed.as_ptr().add(offset), len);
        }
    }
    assert!(packed == expected && memory == original);

    let signature = datatype.signature();
    if len > 0 {
        assert_eq!(signature.count_bytes(signature.count_elements(len).unwrap()), len);
        assert_eq!(external32::pack(&buffer, signature, &mut vec![0; signature.get_external_size(len)]), len);
    }
}

fn construct_types(mut input: Unstructured) -> Result<()> {
    let mut types = Vec::new();
    while types.len() < MAX_CONSTRUCTOR_CALLS && !input.is_empty() {
        let Ok(datatype) = generate_contents(&mut input, &types)?.build() else { break };
        assert!(datatype.true_extent() >= 0);
        check_round_trip(&datatype, input.int_in_range(1..=3)?, input.arbitrary::<u8>()?.into());
        types.push(datatype);
    }
    if let Some(datatype) = types.pop() {
        datatype.signature().compute_hash(datatype.size());
        drop(datatype.rescaled(&mut |named| Ok(named.external_size)));
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _guard = ferry::runtime::lock::guard();
    let _ = construct_types(Unstructured::new(bytes));
});
