//! Packing and unpacking (MPI 5.0, §5.2 and §5.3).

use super::CountType;
use crate::api::buffer::check_buffer;
use crate::api::prelude::*;
use crate::comm::COMMS;
use crate::datatype::{self, Datatype, RecvBuffer, SendBuffer, external32};
use std::ptr::slice_from_raw_parts_mut;

/// A packed buffer and the caller's `position` in it.
struct PackCursor<N> {
    /// The prefix of the parameter names in error messages: "in" or "out".
    argument_prefix: &'static str,
    address: *mut u8,
    size: N,
    position: *mut N,
}

impl<N: CountType> PackCursor<N> {
    /// Returns the next `len` bytes and advances `position`. The result is a raw slice, because inputs are read-only.
    unsafe fn advance(self, len: usize) -> Result<*mut [u8]> {
        let Self { argument_prefix: name, address, position, .. } = self;
        let (size, start) = (self.size.to_i64(), get!(position)?.to_i64());
        ensure!(size >= 0, MPI_ERR_ARG, "{name}size is {size}, but must not be negative");
        ensure!(start >= 0, MPI_ERR_ARG, "position is {start}, but must not be negative");
        if len == 0 {
            return Ok(slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0));
        }
        ensure!(
            len as i64 <= size - start,
            MPI_ERR_TRUNCATE,
            "{name}size is {size}, but the data needs {len} bytes from position {start}"
        );
        ensure!(!address.is_null(), MPI_ERR_ARG, "{name}buf is NULL, but must point to {size} bytes");
        position.write(N::from_usize(start as usize + len, "position")?);
        Ok(slice_from_raw_parts_mut(address.add(start as usize), len))
    }
}

fn output_cursor<N>(outbuf: *mut c_void, size: N, position: *mut N) -> PackCursor<N> {
    PackCursor { argument_prefix: "out", address: outbuf.cast(), size, position }
}

fn input_cursor<N>(inbuf: *const c_void, size: N, position: *mut N) -> PackCursor<N> {
    PackCursor { argument_prefix: "in", address: inbuf.cast_mut().cast(), size, position }
}

#[inline]
unsafe fn pack(inbuf: *const c_void, count: i64, datatype: MPI_Datatype, output: PackCursor<impl CountType>) -> Result {
    let data: SendBuffer = check_buffer(inbuf, count, datatype, ["inbuf", "incount"])?;
    data.pack(0, output.advance(data.len())?.cast(), data.len());
    Ok(())
}

#[inline]
unsafe fn unpack(input: PackCursor<impl CountType>, outbuf: *mut c_void, count: i64, datatype: MPI_Datatype) -> Result {
    let data: RecvBuffer = check_buffer(outbuf, count, datatype, ["outbuf", "outcount"])?;
    data.unpack(0, input.advance(data.len())?.cast(), data.len());
    Ok(())
}

unsafe fn get_external_size(datarep: *const c_char, count: usize, datatype: &Datatype) -> Result<usize> {
    let name = text!(datarep)?;
    ensure!(name == "external32", MPI_ERR_UNSUPPORTED_DATAREP, "datarep is {name:?}, but must be \"external32\"");
    Ok(datatype.signature().get_external_size(datatype.get_packed_size(count)?))
}

unsafe fn pack_external(
    datarep: *const c_char, inbuf: *const c_void, count: i64, datatype: MPI_Datatype,
    output: PackCursor<impl CountType>,
) -> Result {
    let data: SendBuffer = check_buffer(inbuf, count, datatype, ["inbuf", "incount"])?;
    let (count, datatype) = (count as usize, datatype::get(datatype)?);
    external32::pack(&data, datatype.signature(), &mut *output.advance(get_external_size(datarep, count, &datatype)?)?);
    Ok(())
}

unsafe fn unpack_external(
    datarep: *const c_char, input: PackCursor<impl CountType>, outbuf: *mut c_void, count: i64, datatype: MPI_Datatype,
) -> Result {
    let data: RecvBuffer = check_buffer(outbuf, count, datatype, ["outbuf", "outcount"])?;
    let (count, datatype) = (count as usize, datatype::get(datatype)?);
    external32::unpack(&*input.advance(get_external_size(datarep, count, &datatype)?)?, datatype.signature(), &data);
    Ok(())
}

export_count_variants! {
    /// Packs data into `outbuf` at `position`.
    fn [Pack, Pack_c](
        inbuf: *const c_void, incount: Count, datatype: MPI_Datatype, outbuf: *mut c_void, outsize: Count,
        position: *mut Count, comm: MPI_Comm,
    ) on comm => {
        COMMS.get(comm)?;
        pack(inbuf, incount.to_i64(), datatype, output_cursor(outbuf, outsize, position))
    };

    /// Unpacks data from `inbuf` at `position`.
    fn [Unpack, Unpack_c](
        inbuf: *const c_void, insize: Count, position: *mut Count, outbuf: *mut c_void, outcount: Count,
        datatype: MPI_Datatype, comm: MPI_Comm,
    ) on comm => {
        COMMS.get(comm)?;
        unpack(input_cursor(inbuf, insize, position), outbuf, outcount.to_i64(), datatype)
    };

    /// Returns the number of bytes that `MPI_Pack` needs, or `MPI_UNDEFINED` if that overflows `size`.
    fn [Pack_size, Pack_size_c](incount: Count, datatype: MPI_Datatype, comm: MPI_Comm, size: *mut Count) on comm => {
        COMMS.get(comm)?;
        put!(size, CountType::or_undefined(Some(datatype::get(datatype)?.get_packed_size(count!(incount)?)?)))
    };

    /// Packs data into `outbuf` in the external32 representation.
    fn [Pack_external, Pack_external_c](
        datarep: *const c_char, inbuf: *const c_void, incount: Count, datatype: MPI_Datatype, outbuf: *mut c_void,
        outsize: Displacement, position: *mut Displacement,
    ) => pack_external(datarep, inbuf, incount.to_i64(), datatype, output_cursor(outbuf, outsize, position));

    /// Unpacks data from `inbuf` in the external32 representation.
    fn [Unpack_external, Unpack_external_c](
        datarep: *const c_char, inbuf: *const c_void, insize: Displacement, position: *mut Displacement,
        outbuf: *mut c_void, outcount: Count, datatype: MPI_Datatype,
    ) => unpack_external(datarep, input_cursor(inbuf, insize, position), outbuf, outcount.to_i64(), datatype);

    /// Returns the number of bytes that `MPI_Pack_external` needs.
    fn [Pack_external_size, Pack_external_size_c](
        datarep: *const c_char, incount: Count, datatype: MPI_Datatype, size: *mut Displacement,
    ) => put!(size, get_external_size(datarep, count!(incount)?, &*datatype::get(datatype)?)? as _);
}
