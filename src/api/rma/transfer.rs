//! Puts and gets (§12.3.1, §12.3.2, §12.3.5).

use super::{BufferArgs, RequestOut, TargetArgs, buffer_args, target_args};
use crate::api::prelude::*;
use crate::rma::Action;

#[inline(always)]
unsafe fn try_put_fast(origin: BufferArgs, target: TargetArgs) -> bool {
    target.try_start_inline(Action::Put, Some(origin), None)
}

#[inline(always)]
unsafe fn try_get_fast(origin: BufferArgs, target: TargetArgs) -> bool {
    target.try_start_inline(Action::Get, None, Some(origin))
}

#[inline(always)]
unsafe fn start_put(origin: BufferArgs, target: TargetArgs, request: RequestOut) -> Result {
    target.start(Action::Put, Some(origin), None, request)
}

#[inline(always)]
unsafe fn start_get(origin: BufferArgs, target: TargetArgs, request: RequestOut) -> Result {
    target.start(Action::Get, None, Some(origin), request)
}

export_count_variants! {
    /// Writes to another rank's window.
    fn [Put, Put_c](
        origin_addr: *const c_void, origin_count: Count, origin_datatype: MPI_Datatype, target_rank: c_int,
        target_disp: MPI_Aint, target_count: Count, target_datatype: MPI_Datatype, win: MPI_Win,
    ) on win,
        fast_path try_put_fast(buffer_args(origin_addr, origin_count, origin_datatype),
            target_args(target_rank, target_disp, target_count, target_datatype, win))
        => start_put(buffer_args(origin_addr, origin_count, origin_datatype),
            target_args(target_rank, target_disp, target_count, target_datatype, win), None);

    /// Reads from another rank's window.
    fn [Get, Get_c](
        origin_addr: *mut c_void, origin_count: Count, origin_datatype: MPI_Datatype, target_rank: c_int,
        target_disp: MPI_Aint, target_count: Count, target_datatype: MPI_Datatype, win: MPI_Win,
    ) on win,
        fast_path try_get_fast(buffer_args(origin_addr, origin_count, origin_datatype),
            target_args(target_rank, target_disp, target_count, target_datatype, win))
        => start_get(buffer_args(origin_addr, origin_count, origin_datatype),
            target_args(target_rank, target_disp, target_count, target_datatype, win), None);

    /// Starts a put whose request completes when the origin buffer may be reused.
    fn [Rput, Rput_c](
        origin_addr: *const c_void, origin_count: Count, origin_datatype: MPI_Datatype, target_rank: c_int,
        target_disp: MPI_Aint, target_count: Count, target_datatype: MPI_Datatype, win: MPI_Win,
        request: *mut MPI_Request,
    ) on win => start_put(buffer_args(origin_addr, origin_count, origin_datatype),
        target_args(target_rank, target_disp, target_count, target_datatype, win), Some(request));

    /// Starts a get whose request completes when the origin buffer is filled.
    fn [Rget, Rget_c](
        origin_addr: *mut c_void, origin_count: Count, origin_datatype: MPI_Datatype, target_rank: c_int,
        target_disp: MPI_Aint, target_count: Count, target_datatype: MPI_Datatype, win: MPI_Win,
        request: *mut MPI_Request,
    ) on win => start_get(buffer_args(origin_addr, origin_count, origin_datatype),
        target_args(target_rank, target_disp, target_count, target_datatype, win), Some(request));
}
