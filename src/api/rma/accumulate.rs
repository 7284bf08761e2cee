//! Accumulates and atomic operations (§12.3.4, §12.3.5).

use super::{BufferArgs, RequestOut, TargetArgs, buffer_args, target_args};
use crate::api::prelude::*;
use crate::datatype::TypeClass::{Bool, Byte, CInteger, FortranInteger, Logical};
use crate::datatype::{self, NamedType};
use crate::rma::{Accumulate, Action};

/// The predefined type of all elements of `datatype`, or `None` if it has no data. `name` is its parameter name.
#[inline]
fn get_element_type(datatype: MPI_Datatype, name: &str) -> Result<Option<&'static NamedType>> {
    if let Some(named) = NamedType::find(datatype).filter(|named| named.size > 0) {
        return Ok(Some(named));
    }
    let datatype = datatype::get_committed(datatype)?;
    let create_error = || error!(MPI_ERR_TYPE, "{name} mixes basic types, but must be built from one predefined type");
    (datatype.size() > 0).then(|| datatype.get_basic_type().ok_or_else(create_error)).transpose()
}

#[inline(always)]
unsafe fn try_accumulate_fast(origin: BufferArgs, result: Option<BufferArgs>, target: TargetArgs, op: MPI_Op) -> bool {
    let Some(element) = NamedType::find(target.datatype) else { return false };
    let Some(accumulate) = Accumulate::new(op, element) else { return false };
    target.try_start_inline(Action::Accumulate(accumulate), (op != MPI_NO_OP).then_some(origin), result)
}

#[inline(always)]
unsafe fn start_accumulate(
    origin: BufferArgs, result: Option<BufferArgs>, target: TargetArgs, op: MPI_Op, request: RequestOut,
) -> Result {
    // `MPI_NO_OP` ignores the origin arguments.
    let origin = (op != MPI_NO_OP).then_some(origin);
    let element = if target.count == 0 { None } else { get_element_type(target.datatype, "target_datatype")? };
    let Some(element) = element else { return target.start_general(Action::Put, origin, result, request) };
    for (buffer, name) in [(origin, "origin_datatype"), (result, "result_datatype")] {
        if let Some(buffer) = buffer.filter(|buffer| buffer.datatype != target.datatype && buffer.count > 0)
            && let Some(local) = get_element_type(buffer.datatype, name)?
        {
            // Applications mix types with the same representation, such as MPI_LONG and MPI_INT64_T.
            let is_compatible = (local.size, local.scalar) == (element.size, element.scalar);
            ensure!(is_compatible, MPI_ERR_TYPE, "{name} holds {}, but target_datatype {}", local.name, element.name);
        }
    }
    target.start(Action::Accumulate(Accumulate::try_new(op, element)?), origin, result, request)
}

#[inline(always)]
unsafe fn compare_and_swap(
    origin: *const c_void, compare: *const c_void, result: *mut c_void, target: TargetArgs,
) -> Result {
    let datatype = target.datatype;
    let is_supported = NamedType::find(datatype)
        .is_some_and(|named| matches!(named.class, CInteger | FortranInteger | Bool | Logical | Byte));
    ensure!(
        is_supported,
        MPI_ERR_TYPE,
        "datatype is {datatype:?}, but must be a predefined integer, logical or byte type"
    );
    ensure!(!compare.is_null(), MPI_ERR_BUFFER, "compare_addr is NULL, but must point to an element");
    let (origin, result) = (buffer_args(origin, 1, datatype), buffer_args(result, 1, datatype));
    target.start(Action::CompareAndSwap(compare.cast()), Some(origin), Some(result), None)
}

export_count_variants! {
    /// Combines data into the target's window, atomically for each element.
    fn [Accumulate, Accumulate_c](
        origin_addr: *const c_void, origin_count: Count, origin_datatype: MPI_Datatype, target_rank: c_int,
        target_disp: MPI_Aint, target_count: Count, target_datatype: MPI_Datatype, op: MPI_Op, win: MPI_Win,
    ) on win,
        fast_path try_accumulate_fast(buffer_args(origin_addr, origin_count, origin_datatype), None,
            target_args(target_rank, target_disp, target_count, target_datatype, win), op)
        => start_accumulate(buffer_args(origin_addr, origin_count, origin_datatype), None,
            target_args(target_rank, target_disp, target_count, target_datatype, win), op, None);

    /// Starts an accumulate whose request completes when the origin buffer may be reused.
    fn [Raccumulate, Raccumulate_c](
        origin_addr: *const c_void, origin_count: Count, origin_datatype: MPI_Datatype, target_rank: c_int,
        target_disp: MPI_Aint, target_count: Count, target_datatype: MPI_Datatype, op: MPI_Op, win: MPI_Win,
        request: *mut MPI_Request,
    ) on win => start_accumulate(buffer_args(origin_addr, origin_count, origin_datatype), None,
        target_args(target_rank, target_disp, target_count, target_datatype, win), op, Some(request));

    /// Accumulates, and fetches the previous target data.
    fn [Get_accumulate, Get_accumulate_c](
        origin_addr: *const c_void, origin_count: Count, origin_datatype: MPI_Datatype, result_addr: *mut c_void,
        result_count: Count, result_datatype: MPI_Datatype, target_rank: c_int, target_disp: MPI_Aint,
        target_count: Count, target_datatype: MPI_Datatype, op: MPI_Op, win: MPI_Win,
    ) on win => start_accumulate(buffer_args(origin_addr, origin_count, origin_datatype),
        Some(buffer_args(result_addr, result_count, result_datatype)),
        target_args(target_rank, target_disp, target_count, target_datatype, win), op, None);

    /// Starts a fetching accumulate whose request completes when the result buffer is filled.
    fn [Rget_accumulate, Rget_accumulate_c](
        origin_addr: *const c_void, origin_count: Count, origin_datatype: MPI_Datatype, result_addr: *mut c_void,
        result_count: Count, result_datatype: MPI_Datatype, target_rank: c_int, target_disp: MPI_Aint,
        target_count: Count, target_datatype: MPI_Datatype, op: MPI_Op, win: MPI_Win, request: *mut MPI_Request,
    ) on win => start_accumulate(buffer_args(origin_addr, origin_count, origin_datatype),
        Some(buffer_args(result_addr, result_count, result_datatype)),
        target_args(target_rank, target_disp, target_count, target_datatype, win), op, Some(request));
}

/// Atomically updates one element and fetches its old value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Fetch_and_op(
    origin_addr: *const c_void, result_addr: *mut c_void, datatype: MPI_Datatype, target_rank: c_int,
    target_disp: MPI_Aint, op: MPI_Op, win: MPI_Win,
) -> c_int {
    call!(Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op, win) on win,
        fast_path try_accumulate_fast(buffer_args(origin_addr, 1, datatype), Some(buffer_args(result_addr, 1, datatype)),
            target_args(target_rank, target_disp, 1, datatype, win), op) =>
        start_accumulate(buffer_args(origin_addr, 1, datatype), Some(buffer_args(result_addr, 1, datatype)),
            target_args(target_rank, target_disp, 1, datatype, win), op, None))
}

/// Atomically replaces one element if it has the expected value, and fetches its old value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Compare_and_swap(
    origin_addr: *const c_void, compare_addr: *const c_void, result_addr: *mut c_void, datatype: MPI_Datatype,
    target_rank: c_int, target_disp: MPI_Aint, win: MPI_Win,
) -> c_int {
    call!(Compare_and_swap(origin_addr, compare_addr, result_addr, datatype, target_rank, target_disp, win) on win =>
        compare_and_swap(origin_addr, compare_addr, result_addr, target_args(target_rank, target_disp, 1, datatype, win)))
}
