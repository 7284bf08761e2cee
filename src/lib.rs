//! Ferry, an MPI library. Its interface is the C ABI that `api` exports. docs/architecture.md describes the layers.

#[macro_use]
pub mod runtime;

#[macro_use]
pub mod abi;
mod api;
pub mod bootstrap;
pub mod net;
pub mod object;
pub mod os;
pub mod report;

pub mod shmem;

pub mod datatype;
pub mod op;
pub mod transport;

pub mod progress;

pub mod p2p;

pub mod coll;
pub mod comm;

pub mod diagnostics;
pub mod dynamic;
pub mod io;
pub mod mpit;
pub mod rma;

pub mod launcher;
