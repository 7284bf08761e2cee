//! MPI-IO (MPI 5.0, chapter 15).

mod collective;
mod file;
mod independent;
mod split;
mod view;

use super::buffer::check_buffer;
use super::p2p::store_status;
use super::prelude::*;
use crate::datatype;
use crate::io::datarep::UserBuffer;
use crate::io::{Access, AccessBuffer, Direction, FILES, FilePosition};

unsafe fn create_access(
    direction: Direction, position: FilePosition, buf: *const c_void, count: i64, handle: MPI_Datatype,
) -> Access {
    let buffer = match direction {
        Direction::Read => check_buffer(buf, count, handle, ["buf", "count"]).map(AccessBuffer::Read),
        Direction::Write => check_buffer(buf, count, handle, ["buf", "count"]).map(AccessBuffer::Write),
    };
    let user_buffer = buffer.and_then(|buffer| {
        let datatype = datatype::get(handle)?;
        Ok(UserBuffer { address: buf.cast_mut(), count: count as usize, handle, datatype, buffer })
    });
    Access { direction, position, user_buffer }
}

unsafe fn read_access(
    position: FilePosition, buf: *mut c_void, count: impl Into<i64>, datatype: MPI_Datatype,
) -> Access {
    create_access(Direction::Read, position, buf, count.into(), datatype)
}

unsafe fn write_access(
    position: FilePosition, buf: *const c_void, count: impl Into<i64>, datatype: MPI_Datatype,
) -> Access {
    create_access(Direction::Write, position, buf, count.into(), datatype)
}

unsafe fn run_independent(fh: MPI_File, access: Access, status: *mut MPI_Status) -> Result {
    FILES.get(fh)?.access_independent(access).map(|result| store_status(result, status))
}

unsafe fn start_independent(fh: MPI_File, access: Access, request: *mut MPI_Request) -> Result {
    put!(request, FILES.get(fh)?.start_independent(access)?)
}

unsafe fn run_collective(fh: MPI_File, access: Access, status: *mut MPI_Status) -> Result {
    FILES.get(fh)?.access_collective(access).map(|result| store_status(result, status))
}

unsafe fn start_collective(fh: MPI_File, access: Access, request: *mut MPI_Request) -> Result {
    put!(request, FILES.get(fh)?.start_collective(access)?)
}

fn begin_split(fh: MPI_File, access: Access) -> Result {
    FILES.get(fh)?.begin_split(access)
}

unsafe fn end_split(fh: MPI_File, direction: Direction, position: FilePosition, status: *mut MPI_Status) -> Result {
    FILES.get(fh)?.end_split(direction, position).map(|result| store_status(result, status))
}
