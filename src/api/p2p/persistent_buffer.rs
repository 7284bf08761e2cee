//! Keeps the buffer of a persistent request registered between its starts.

use crate::abi::MPI_Request;
use crate::datatype::SendBuffer;
use crate::p2p;
use crate::progress::request::{self, RequestPhase};
use crate::transport::MemoryLease;
use std::cell::Cell;
use std::rc::Rc;

/// The lease is active only while `request` is, because programs free the buffer before they free the request.
pub fn lease_buffer(request: MPI_Request, buffer: &SendBuffer) -> MPI_Request {
    let has_network = p2p::with_transport(|transport| transport.has_network());
    let Some(address) = buffer.as_contiguous().filter(|_| has_network) else { return request };
    let is_starting = Rc::new(Cell::new(false));
    let is_active = {
        let is_starting = is_starting.clone();
        move || is_starting.get() || matches!(request::get_phase(request), Ok(RequestPhase::Pending))
    };
    if let Some(lease) = MemoryLease::with_condition(address, buffer.len(), is_active) {
        request::wrap_persistent_op(request, |operation| {
            move || {
                let _owned_by_request = &lease;
                is_starting.set(true);
                let result = operation.start();
                is_starting.set(false);
                result
            }
        });
    }
    request
}
