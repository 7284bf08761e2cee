//! The ABIs that Ferry implements.

#[derive(Clone, Copy, PartialEq)]
pub enum Abi {
    Mpich,
    Standard,
    /// It has no headers of its own.
    OpenMpi,
}
