//! Collective error agreement: a call that fails on one rank fails on all ranks.

use crate::coll::{CollComm, CollContext};
use crate::object::error_code::{from_wire_class, to_wire_class};
use crate::runtime::{Error, Result};
use std::ffi::c_int;

/// Acts as a barrier, and fails on every rank if `local_result` is an error on any rank.
pub async fn agree_on_result<T>(call: &CollContext<'_>, local_result: Result<T>) -> Result<T> {
    agree_on_argument(call, "", local_result.map(|value| (value, 0))).await
}

/// Like [`agree_on_result`], and also checks that the `i64`, the value of argument `name`, is equal on all ranks.
pub async fn agree_on_argument<T>(call: &CollContext<'_>, name: &str, local_result: Result<(T, i64)>) -> Result<T> {
    let report = local_result
        .as_ref()
        .map_or_else(|error| [to_wire_class(error.class()).into(), 0], |&(_, argument)| [0, argument]);
    let reports: Vec<[i64; 2]> = call.allgather_value(report).await;
    if let Some(rank) = reports.iter().position(|&[class, _]| class != 0) {
        let cause = local_result.as_ref().err().map(Error::to_string).unwrap_or_default();
        let cause = call.bcast_values(cause.into_bytes(), rank).await;
        let cause = String::from_utf8_lossy(&cause);
        let class = from_wire_class(reports[rank][0] as c_int);
        return local_result.and(Err(Error::new(class, format_args!("on rank {rank}: {cause}"))));
    }
    if let Some(rank) = reports.iter().position(|other| *other != report) {
        let ([_, local_value], [_, remote_value]) = (report, reports[rank]);
        return Err(error!(
            MPI_ERR_NOT_SAME,
            "{name} is {local_value} here and {remote_value} on rank {rank}, but must be the same"
        ));
    }
    local_result.map(|(value, _)| value)
}

/// Runs `operation` on rank 0, and fails on every rank if it fails. The other ranks return the default value.
pub async fn run_on_root<T: Default>(call: &CollContext<'_>, operation: impl FnOnce() -> Result<T>) -> Result<T> {
    agree_on_result(call, if call.rank() == 0 { operation() } else { Ok(T::default()) }).await
}
