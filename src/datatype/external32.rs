//! The external32 representation (MPI 5.0, §15.5.2): big-endian, with fixed sizes and no padding.

use super::{NamedType, RecvBuffer, Scalar, SendBuffer, Signature, TypeClass};
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

const STAGING_BYTES: usize = 4096;

/// The native and external32 formats of one scalar.
#[derive(Clone, Copy)]
struct ScalarFormat {
    scalar: Scalar,
    native_size: usize,
    external_size: usize,
}

impl ScalarFormat {
    fn from_named(named: &NamedType) -> Self {
        let component_count = if named.class == TypeClass::Complex { 2 } else { 1 };
        Self {
            scalar: named.scalar,
            native_size: named.size / component_count,
            external_size: named.external_size / component_count,
        }
    }

    fn is_x87(self) -> bool {
        cfg!(target_arch = "x86_64") && self.scalar == Scalar::LongDouble
    }

    fn encode(self, native: &[u8], external: &mut [u8]) {
        if self.is_x87() {
            return convert_each(native, external, |bytes| {
                let quad: Quad = X87DoubleExtended::from_bits(u128::from_le_bytes(bytes) & ((1 << 80) - 1))
                    .convert(&mut false)
                    .value;
                quad.to_bits().to_be_bytes()
            });
        }
        // Narrowing keeps the low-order bytes.
        match (self.native_size, self.external_size) {
            (8, 4) => convert_each(native, external, |bytes| (u64::from_le_bytes(bytes) as u32).to_be_bytes()),
            (4, 2) => convert_each(native, external, |bytes| (u32::from_le_bytes(bytes) as u16).to_be_bytes()),
            _ => swap_bytes(self.native_size, native, external),
        }
    }

    fn decode(self, external: &[u8], native: &mut [u8]) {
        if self.is_x87() {
            return convert_each(external, native, |bytes| {
                let extended: X87DoubleExtended = Quad::from_bits(u128::from_be_bytes(bytes)).convert(&mut false).value;
                extended.to_bits().to_le_bytes()
            });
        }
        match (self.scalar, self.external_size) {
            (Scalar::I64, 4) => {
                convert_each(external, native, |bytes| i64::from(i32::from_be_bytes(bytes)).to_le_bytes())
            }
            (Scalar::U64, 4) => {
                convert_each(external, native, |bytes| u64::from(u32::from_be_bytes(bytes)).to_le_bytes())
            }
            (Scalar::U32, 2) => {
                convert_each(external, native, |bytes| u32::from(u16::from_be_bytes(bytes)).to_le_bytes())
            }
            _ => swap_bytes(self.native_size, external, native),
        }
    }
}

fn convert_each<const INPUT_BYTES: usize, const OUTPUT_BYTES: usize>(
    input: &[u8], output: &mut [u8], convert: impl Fn([u8; INPUT_BYTES]) -> [u8; OUTPUT_BYTES],
) {
    for (input, output) in input.as_chunks().0.iter().zip(output.as_chunks_mut().0) {
        *output = convert(*input);
    }
}

fn swap_bytes(size: usize, input: &[u8], output: &mut [u8]) {
    match size {
        1 => output.copy_from_slice(input),
        2 => convert_each(input, output, |bytes| u16::from_le_bytes(bytes).to_be_bytes()),
        4 => convert_each(input, output, |bytes| u32::from_le_bytes(bytes).to_be_bytes()),
        8 => convert_each(input, output, |bytes| u64::from_le_bytes(bytes).to_be_bytes()),
        _ => convert_each(input, output, |bytes| u128::from_le_bytes(bytes).to_be_bytes()),
    }
}

/// Calls `convert(format, packed_offset, staging_buffer, external_range)` on each chunk of the data. Stops before the
/// first element that would end past `external_len`, and returns the number of packed bytes processed.
fn for_each_chunk(
    signature: &Signature, len: usize, external_len: usize,
    mut convert: impl FnMut(ScalarFormat, usize, &mut [u8], std::ops::Range<usize>),
) -> usize {
    let mut staging_buffer = [0; STAGING_BYTES];
    let (mut offset, mut position, mut is_exhausted) = (0, 0, false);
    signature.for_each_basic_type(len, &mut |named, available| {
        let mut count =
            if is_exhausted { 0 } else { available.min((external_len - position) / named.external_size.max(1)) };
        is_exhausted |= count < available;
        while count > 0 {
            let chunk_count = count.min(STAGING_BYTES / named.size);
            let end = position + chunk_count * named.external_size;
            convert(
                ScalarFormat::from_named(named),
                offset,
                &mut staging_buffer[..chunk_count * named.size],
                position..end,
            );
            (offset, position, count) = (offset + chunk_count * named.size, end, count - chunk_count);
        }
    });
    offset
}

/// Encodes `data` into `external`, of [`Signature::get_external_size`] bytes, and returns the packed size of `data`.
pub fn pack(data: &SendBuffer, signature: &Signature, external: &mut [u8]) -> usize {
    for_each_chunk(signature, data.len(), external.len(), |format, offset, staging_buffer, range| {
        // SAFETY: the chunk is within `data`.
        unsafe { data.pack(offset, staging_buffer.as_mut_ptr(), staging_buffer.len()) };
        format.encode(staging_buffer, &mut external[range]);
    })
}

/// Decodes the complete elements of `external` into `data`, and returns their packed size.
pub fn unpack(external: &[u8], signature: &Signature, data: &RecvBuffer) -> usize {
    for_each_chunk(signature, data.len(), external.len(), |format, offset, staging_buffer, range| {
        format.decode(&external[range], staging_buffer);
        // SAFETY: the chunk is within `data`.
        unsafe { data.unpack(offset, staging_buffer.as_ptr(), staging_buffer.len()) };
    })
}
