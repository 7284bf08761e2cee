//! MPI-IO (MPI 5.0, chapter 15). A collective call that fails on one rank returns on all ranks.

mod access;
mod access_kind;
mod agreement;
pub mod datarep;
mod file;
mod hints;
mod independent;
mod lustre;
mod mapping;
mod mount;
mod open;
mod positioning;
mod shared_pointer;
mod storage;
mod two_phase;
mod view;

pub use access::Access;
pub use access_kind::{AccessBuffer, Direction, FilePosition};
pub use file::{FILES, get_errhandler, set_errhandler};
pub use open::{delete, open};
