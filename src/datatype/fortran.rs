//! Parameterized and size-specific Fortran types (MPI 5.0, §19.1.9).

use super::descriptor::{Datatype, TypeContents};
use super::handles::{DERIVED_TYPES, get};
use crate::abi::*;
use crate::runtime::{LockProtected, Result};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::rc::Rc;

/// `(decimal precision, decimal exponent range, real type, complex type)`.
const REAL_KINDS: [(c_int, c_int, MPI_Datatype, MPI_Datatype); 4] = [
    (6, 37, MPI_REAL4, MPI_COMPLEX8),
    (15, 307, MPI_REAL8, MPI_COMPLEX16),
    (if cfg!(target_arch = "x86_64") { 18 } else { 33 }, 4931, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX),
    (33, 4931, MPI_REAL16, MPI_COMPLEX32),
];
const INTEGER_KINDS: [(c_int, MPI_Datatype); 5] =
    [(2, MPI_INTEGER1), (4, MPI_INTEGER2), (9, MPI_INTEGER4), (18, MPI_INTEGER8), (38, MPI_INTEGER16)];

/// Keyed by combiner and arguments. These types are never freed, so equal arguments return the same handle.
static PARAMETERIZED_TYPES: LockProtected<BTreeMap<(c_int, Vec<c_int>), MPI_Datatype>> =
    LockProtected::new(BTreeMap::new());

/// `combiner` is `MPI_COMBINER_F90_REAL` or `MPI_COMBINER_F90_COMPLEX`.
pub fn create_floating(combiner: c_int, p: c_int, r: c_int) -> Result<MPI_Datatype> {
    ensure!(
        p != MPI_UNDEFINED || r != MPI_UNDEFINED,
        MPI_ERR_ARG,
        "p and r are both MPI_UNDEFINED, but at least one must be defined"
    );
    let &(.., real, complex) = REAL_KINDS.iter().find(|kind| p <= kind.0 && r <= kind.1).ok_or_else(|| {
        error!(MPI_ERR_ARG, "p is {p} and r is {r}, but no type has a precision over 33 or a range over 4931")
    })?;
    get_or_create(combiner, vec![p, r], if combiner == MPI_COMBINER_F90_REAL { real } else { complex })
}

pub fn create_integer(r: c_int) -> Result<MPI_Datatype> {
    let kind = INTEGER_KINDS.iter().find(|kind| r <= kind.0);
    let &(_, base) = kind.ok_or_else(|| error!(MPI_ERR_ARG, "r is {r}, but no integer has a range over 38"))?;
    get_or_create(MPI_COMBINER_F90_INTEGER, vec![r], base)
}

fn get_or_create(combiner: c_int, arguments: Vec<c_int>, base: MPI_Datatype) -> Result<MPI_Datatype> {
    let contents = TypeContents {
        arguments: arguments.iter().map(|&number| number.into()).collect(),
        ..TypeContents::new(combiner)
    };
    let key = (combiner, arguments);
    if let Some(&handle) = PARAMETERIZED_TYPES.borrow().get(&key) {
        return Ok(handle);
    }
    let base_type = get(base)?.copy_anonymous();
    let handle =
        DERIVED_TYPES.insert_with(|handle| Rc::new(Datatype { handle: Some(handle), contents, ..base_type }))?;
    PARAMETERIZED_TYPES.borrow_mut().insert(key, handle);
    Ok(handle)
}

pub fn match_size(typeclass: c_int, size: c_int) -> Result<MPI_Datatype> {
    let candidates: &[_] = match typeclass {
        MPI_TYPECLASS_INTEGER => &INTEGER_KINDS.map(|(_, integer)| integer),
        MPI_TYPECLASS_REAL => &[MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16],
        MPI_TYPECLASS_COMPLEX => &[MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32],
        _ => return Err(error!(MPI_ERR_ARG, "typeclass is {typeclass}, but must be an MPI_TYPECLASS_ constant")),
    };
    let sizes = || candidates.iter().filter_map(|&handle| super::get_named_size(handle));
    let index = sizes().position(|candidate_size| candidate_size as c_int == size).ok_or_else(|| {
        error!(MPI_ERR_ARG, "size is {size}, but types of this class have the sizes {:?}", sizes().collect::<Vec<_>>())
    })?;
    Ok(candidates[index])
}
