//! The private functions that libmpifort calls, for what the C interface cannot express. `mpi.h` does not declare them.

use super::raise::{ErrhandlerTarget, raise_error};
use crate::abi::fortran::{AttributeKind, ObjectHandle, RequestHooks};
use crate::api::prelude::*;
use crate::comm::{COMMS, Comm};
use crate::progress::request::{self, PersistentOp};
use crate::progress::{self, RequestFuture, RequestOwner};
use crate::rma::WINDOWS;
use crate::runtime::{Error, lock};
use crate::{datatype, diagnostics, object, op};
use std::ffi::CStr;

/// `code_address` is in libmpifort, whose frames are not call sites.
#[unsafe(no_mangle)]
extern "C" fn ferry_fortran_register_library(code_address: usize) {
    diagnostics::register_binding_library(code_address);
}

/// Raises an error for the MPI function `call`, a static string, and returns the error code.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_fortran_raise_error(
    call: *const u8, call_length: usize, object: ObjectHandle, class: c_int, message: *const c_char,
) -> c_int {
    let _guard = lock::guard();
    let target = match object {
        ObjectHandle::Comm(handle) => ErrhandlerTarget::Comm(Handle::from_bits(handle as u32)),
        ObjectHandle::File(handle) => ErrhandlerTarget::File(Handle::from_bits(handle as u32)),
        ObjectHandle::Win(handle) => ErrhandlerTarget::Win(Handle::from_bits(handle as u32)),
        ObjectHandle::Datatype(_) | ObjectHandle::None => ErrhandlerTarget::Default,
    };
    let call = str::from_utf8_unchecked(std::slice::from_raw_parts(call, call_length));
    raise_error(call, target, Error::new(class, format_args!("{}", CStr::from_ptr(message).to_string_lossy())))
}

/// Declares that the callbacks of a new keyval are Fortran subroutines. An invalid keyval is ignored.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_fortran_set_keyval_kind(keyval: c_int, kind: AttributeKind) {
    let _guard = lock::guard();
    object::set_keyval_kind(keyval, kind);
}

/// Declares that the function of a new operation is a Fortran subroutine.
#[unsafe(no_mangle)]
extern "C" fn ferry_fortran_register_op(op: MPI_Op) {
    let _guard = lock::guard();
    op::USER_OPS.peek(op, |op| op.is_fortran.set(true));
}

/// Declares that the function of a new error handler is a Fortran subroutine.
#[unsafe(no_mangle)]
extern "C" fn ferry_fortran_register_errhandler(errhandler: MPI_Errhandler) {
    let _guard = lock::guard();
    object::Errhandler::set_fortran(errhandler);
}

/// Returns the number of blocks that an all-to-all or a neighborhood collective sends or receives. It is 0 if `comm` is
/// invalid for the call, which then reports the error.
#[unsafe(no_mangle)]
extern "C" fn ferry_fortran_count_blocks(comm: MPI_Comm, is_neighborhood: bool, is_send: bool) -> c_int {
    let _guard = lock::guard();
    let count_blocks = |comm: Rc<Comm>| -> Result<usize> {
        Ok(match (is_neighborhood, is_send) {
            (false, _) => comm.remote_group.peers().len(),
            (true, true) => comm.get_topology()?.destinations.len(),
            (true, false) => comm.get_topology()?.sources.len(),
        })
    };
    COMMS.get(comm).and_then(count_blocks).unwrap_or(0) as c_int
}

/// Evaluates `$body` on the attributes of `$object`. The result is `None` if the handle is invalid.
macro_rules! with_attributes {
    ($object:expr, |$attributes:ident| $body:expr) => {
        match $object {
            ObjectHandle::Comm(handle) => with_attributes!(@apply COMMS.get(Handle::from_bits(handle as u32)), $attributes, $body),
            ObjectHandle::Win(handle) => with_attributes!(@apply WINDOWS.get(Handle::from_bits(handle as u32)), $attributes, $body),
            ObjectHandle::Datatype(handle) => with_attributes!(@apply datatype::get(Handle::from_bits(handle as u32)), $attributes, $body),
            ObjectHandle::File(_) | ObjectHandle::None => None,
        }
    };
    (@apply $owner:expr, $attributes:ident, $body:expr) => {
        $owner.ok().map(|owner| {
            let $attributes = &owner.attributes;
            $body
        })
    };
}

/// Declares that the pointer just stored in an attribute is a Fortran integer.
#[unsafe(no_mangle)]
extern "C" fn ferry_fortran_set_attribute_kind(object: ObjectHandle, keyval: c_int, kind: AttributeKind) {
    let _guard = lock::guard();
    with_attributes!(object, |attributes| attributes.set_kind(keyval, kind));
}

/// Returns the Fortran value of an existing attribute that is not predefined.
#[unsafe(no_mangle)]
extern "C" fn ferry_fortran_get_attribute(object: ObjectHandle, keyval: c_int) -> MPI_Aint {
    let _guard = lock::guard();
    with_attributes!(object, |attributes| attributes.get_integer(keyval)).flatten().unwrap_or_default()
}

struct OwnedHooks(RequestHooks);

impl Drop for OwnedHooks {
    fn drop(&mut self) {
        unsafe { (self.0.release)(self.0.state) };
    }
}

/// Returns a request that completes after `operation` and the completion hook.
fn chain_completion_hook(operation: MPI_Request, owner: RequestOwner, hooks: Rc<OwnedHooks>) -> MPI_Request {
    progress::spawn(owner, async move {
        let result = RequestFuture(operation).await;
        // Releasing the hooks frees the operation's buffers.
        diagnostics::check_completed_requests();
        unsafe { (hooks.0.after_completion)(hooks.0.state) };
        result
    })
}

/// Adds `hooks` to a request that was just created, and may replace its handle.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_fortran_add_request_hooks(request: *mut MPI_Request, hooks: RequestHooks) {
    let _guard = lock::guard();
    let (owner, hooks) = (request::get_owner(*request), Rc::new(OwnedHooks(hooks)));
    let is_persistent = request::wrap_persistent_op(*request, |operation: Rc<dyn PersistentOp>| {
        let hooks = hooks.clone();
        move || {
            (hooks.0.before_start)(hooks.0.state);
            Ok(chain_completion_hook(operation.start()?, owner, hooks.clone()))
        }
    });
    if !is_persistent {
        *request = chain_completion_hook(*request, owner, hooks);
    }
}
