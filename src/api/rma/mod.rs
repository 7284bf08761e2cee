//! One-sided communication (MPI 5.0, chapter 12).

mod accumulate;
mod create;
pub mod properties;
mod sync;
mod transfer;

use super::buffer::{check_buffer, try_contiguous_length};
use super::prelude::*;
use crate::datatype::{self, RecvBuffer, SendBuffer};
use crate::progress::request::COMPLETED_REQUEST;
use crate::rma::{Action, Destination, Layout, WINDOWS, Window};

/// The arguments that describe an origin or result buffer.
#[derive(Clone, Copy)]
struct BufferArgs {
    address: *const c_void,
    count: i64,
    datatype: MPI_Datatype,
}

/// The arguments that describe the target buffer.
#[derive(Clone, Copy)]
struct TargetArgs {
    rank: c_int,
    displacement: MPI_Aint,
    count: i64,
    datatype: MPI_Datatype,
    win: MPI_Win,
}

#[inline(always)]
fn buffer_args(address: *const c_void, count: impl Into<i64>, datatype: MPI_Datatype) -> BufferArgs {
    BufferArgs { address, count: count.into(), datatype }
}

#[inline(always)]
fn target_args(
    rank: c_int, displacement: MPI_Aint, count: impl Into<i64>, datatype: MPI_Datatype, win: MPI_Win,
) -> TargetArgs {
    TargetArgs { rank, displacement, count: count.into(), datatype, win }
}

/// The `request` argument of a request-based call.
type RequestOut = Option<*mut MPI_Request>;

/// Runs `fast_path`, which must not block, and returns whether it completed the call.
#[inline(always)]
fn try_fast(win: MPI_Win, fast_path: impl FnOnce(&Window) -> Option<()>) -> bool {
    // SAFETY: `fast_path` keeps the library lock, so no window is created or freed.
    let Some(window) = (unsafe { WINDOWS.get_unguarded(win) }) else { return false };
    crate::progress::count_operation();
    fast_path(window).is_some()
}

/// `origin` is `None` for an operation that only reads the target, and `result` for one that only writes it.
impl TargetArgs {
    #[inline(always)]
    unsafe fn start(
        self, action: Action, origin: Option<BufferArgs>, result: Option<BufferArgs>, request: RequestOut,
    ) -> Result {
        if request.is_some() {
            crate::progress::charge_polling_call();
        }
        if self.try_start_fast(action, origin, result, request.is_none()) {
            return request.map_or(Ok(()), |request| put!(request, COMPLETED_REQUEST));
        }
        self.start_general(action, origin, result, request)
    }

    /// The fast path, restricted to what needs no function call and so no stack frame: small data in mapped memory.
    #[inline(always)]
    unsafe fn try_start_inline(self, action: Action, origin: Option<BufferArgs>, result: Option<BufferArgs>) -> bool {
        origin.or(result).and_then(|buffer| self.get_matching_len(buffer)).is_some_and(|len| len <= 32)
            && self.try_start_fast(action, origin, result, false)
    }

    /// The fast path, for valid buffers that all have the same count and contiguous predefined datatype.
    #[inline(always)]
    unsafe fn try_start_fast(
        self, action: Action, origin: Option<BufferArgs>, result: Option<BufferArgs>, may_queue: bool,
    ) -> bool {
        try_fast(
            self.win,
            #[inline(always)]
            |window| {
                let len = self.get_matching_len(origin.or(result)?)?;
                if let (Some(_), Some(result)) = (origin, result) {
                    self.get_matching_len(result)?;
                }
                let get_address = |buffer: Option<BufferArgs>| buffer.map_or(std::ptr::null(), |buffer| buffer.address);
                let (origin, result) = (get_address(origin).cast(), get_address(result) as *mut u8);
                window.try_start_fast((self.rank, self.displacement), action, origin, result, len, may_queue)
            },
        )
    }

    #[inline(always)]
    fn get_matching_len(self, BufferArgs { address, count, datatype }: BufferArgs) -> Option<usize> {
        try_contiguous_length(address, count, datatype).filter(|_| count == self.count && datatype == self.datatype)
    }

    /// The general path, which reports all argument errors.
    #[inline(never)]
    unsafe fn start_general(
        self, action: Action, origin: Option<BufferArgs>, result: Option<BufferArgs>, request: RequestOut,
    ) -> Result {
        const ORIGIN_NAMES: [&str; 2] = ["origin_addr", "origin_count"];
        let result_names = if matches!(action, Action::Get) { ORIGIN_NAMES } else { ["result_addr", "result_count"] };
        let origin: Option<SendBuffer> =
            origin.map(|args| check_buffer(args.address, args.count, args.datatype, ORIGIN_NAMES)).transpose()?;
        let result: Option<RecvBuffer> =
            result.map(|args| check_buffer(args.address, args.count, args.datatype, result_names)).transpose()?;
        let (window, destination) = (WINDOWS.get(self.win)?, self.check_destination()?);
        let size = destination.layout.size();
        let len = origin.as_ref().map_or(size, SendBuffer::len);
        let capacity = result.as_ref().map_or(len, RecvBuffer::len);
        if self.rank != MPI_PROC_NULL {
            ensure!(len <= size, MPI_ERR_TRUNCATE, "the origin has {len} bytes, but the target buffer only {size}");
            ensure!(len <= capacity, MPI_ERR_TRUNCATE, "the result has {len} bytes, but its buffer only {capacity}");
        }
        let origin = origin.unwrap_or(SendBuffer::EMPTY);
        let result = result.map_or(RecvBuffer::EMPTY, |result| result.slice(0, len.min(capacity)));
        let start = |owner| window.start_operation(&destination, action, origin, result, owner);
        match request {
            Some(request) => put!(request, start(Some(self.win))?),
            None => start(None).map(drop),
        }
    }

    #[inline]
    fn check_destination(self) -> Result<Destination> {
        let count = check_count(self.count, "target_count")?;
        let layout = match datatype::get_named_size(self.datatype) {
            Some(size) if count <= u32::MAX as usize => Layout::Bytes(count * size),
            None if count == 0 && self.datatype == MPI_DATATYPE_NULL => Layout::Bytes(0),
            _ => {
                let datatype = datatype::get_committed(self.datatype)?;
                datatype.get_packed_size(count)?;
                Layout::Elements(count, datatype)
            }
        };
        Ok(Destination { rank: self.rank, displacement: self.displacement, layout })
    }
}
