//! The libfabric (OFI) transport, for Slingshot, EFA, Omni-Path and any other provider of reliable datagrams.

mod endpoint;
mod iface;
mod io_thread;
mod layouts;
mod library;
mod link;
mod message;
mod operation;
mod protocol;
mod provider;

pub(super) use iface::{OfiInterface, Registration, is_ofi_key};
pub(super) use provider::{Selection, select_provider};
