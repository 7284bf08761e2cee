//! Reduction operations.

mod logical;
mod long_double;
mod number;
mod predefined;
mod reducer;
#[cfg(test)]
mod tests;
mod user;

pub use logical::get_fortran_booleans;
pub use predefined::{PREDEFINED, get_name};
pub use reducer::{Predefined, Reducer, USER_OPS, get_reducer, is_commutative};
pub use user::{MPI_User_function, MPI_User_function_c, UserFunction, UserOp};
