//! Reduction operations (MPI 5.0, §6.9.5 and §6.9.7).

use super::CountType;
use crate::api::buffer::check_buffer;
use crate::api::prelude::*;
use crate::op::{self, MPI_User_function, MPI_User_function_c, USER_OPS, UserFunction, UserOp};

unsafe fn create_op(function: Option<UserFunction>, commute: c_int, op: *mut MPI_Op) -> Result {
    let function = function.ok_or_else(|| error!(MPI_ERR_ARG, "user_fn is NULL, but must be a function"))?;
    put!(op, USER_OPS.insert(Rc::new(UserOp::new(function, commute != 0)))?)
}

/// Creates a user-defined reduction operation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Op_create(user_fn: Option<MPI_User_function>, commute: c_int, op: *mut MPI_Op) -> c_int {
    call!(Op_create(user_fn, commute, op) => create_op(user_fn.map(UserFunction::Int), commute, op))
}

/// `MPI_Op_create` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Op_create_c(
    user_fn: Option<MPI_User_function_c>, commute: c_int, op: *mut MPI_Op,
) -> c_int {
    call!(Op_create_c(user_fn, commute, op) => create_op(user_fn.map(UserFunction::Large), commute, op))
}

/// Frees an operation. Pending reductions are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Op_free(op: *mut MPI_Op) -> c_int {
    call!(Op_free(op) => {
        let handle = get!(op)?;
        if let Some(name) = op::get_name(handle) {
            return Err(error!(MPI_ERR_OP, "op is {name}, which is predefined and cannot be freed"));
        }
        USER_OPS.remove(handle)?;
        put!(op, MPI_OP_NULL)
    })
}

/// Returns whether an operation is commutative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Op_commutative(op: MPI_Op, commute: *mut c_int) -> c_int {
    call!(Op_commutative(op, commute) => put!(commute, op::is_commutative(op)?.into()))
}

export_count_variants! {
    /// Computes `inoutbuf = inbuf op inoutbuf`.
    fn [Reduce_local, Reduce_local_c](
        inbuf: *const c_void, inoutbuf: *mut c_void, count: Count, datatype: MPI_Datatype, op: MPI_Op,
    ) => {
        let reducer = op::get_reducer(op, datatype)?;
        let input = check_buffer(inbuf, count.to_i64(), datatype, ["inbuf", "count"])?;
        let inout = check_buffer(inoutbuf, count.to_i64(), datatype, ["inoutbuf", "count"])?;
        if input.is_empty() {
            return Ok(());
        }
        ensure!(inbuf != inoutbuf, MPI_ERR_BUFFER, "inbuf and inoutbuf are both {inbuf:?}, but must not overlap");
        if !reducer.try_call_user(inbuf, inoutbuf, count as usize) {
            reducer.accumulate(&input, &inout);
        }
        Ok(())
    };
}
