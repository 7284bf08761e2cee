//! Maps datatype handles to datatype objects.

use super::descriptor::{Datatype, TypeContents};
use super::named::{NAMED_TYPES, NamedType};
use crate::abi::*;
use crate::object::Table;
use crate::runtime::{LockProtected, Result, lock};
use std::rc::Rc;

pub static DERIVED_TYPES: Table<MPI_Datatype, Datatype> = Table::new();
static NAMED_INSTANCES: LockProtected<[Option<Rc<Datatype>>; NAMED_TYPES.len()]> =
    LockProtected::new([const { None }; NAMED_TYPES.len()]);

/// Returns the datatype of `handle`, whether or not it is committed.
#[inline]
pub fn get(handle: MPI_Datatype) -> Result<Rc<Datatype>> {
    match NamedType::find(handle) {
        Some(named) => Ok(get_named(named)),
        None => DERIVED_TYPES.get(handle),
    }
}

/// Returns the datatype of `handle`, which must be committed.
#[inline]
pub fn get_committed(handle: MPI_Datatype) -> Result<Rc<Datatype>> {
    let datatype = get(handle)?;
    ensure!(datatype.is_committed.get(), MPI_ERR_TYPE, "datatype {handle:?} needs MPI_Type_commit");
    Ok(datatype)
}

#[inline]
pub fn get_named(named: &'static NamedType) -> Rc<Datatype> {
    #[cold]
    fn build(named: &'static NamedType) -> Rc<Datatype> {
        Rc::new(Datatype::from_named(named).expect("the size of a named type cannot overflow"))
    }
    NAMED_INSTANCES.borrow_mut()[named.id() as usize].get_or_insert_with(|| build(named)).clone()
}

/// Returns a handle for the application: the predefined handle of `datatype` if it has one, and a new one otherwise.
pub fn create_handle(datatype: &Datatype) -> Result<MPI_Datatype> {
    datatype.handle.map_or_else(|| DERIVED_TYPES.insert(Rc::new(datatype.copy_anonymous())), Ok)
}

/// Runs a user callback, without the library lock, on a handle for `datatype`. Uses a temporary handle if the
/// application has freed `handle`.
pub fn call_with_handle<R>(
    handle: MPI_Datatype, datatype: &Rc<Datatype>, callback: impl FnOnce(MPI_Datatype) -> R,
) -> R {
    let is_live =
        datatype.handle.is_some() || DERIVED_TYPES.peek(handle, |live| Rc::ptr_eq(live, datatype)) == Some(true);
    let temp_handle = if is_live { None } else { DERIVED_TYPES.insert(datatype.clone()).ok() };
    let result = lock::unlocked(|| callback(temp_handle.unwrap_or(handle)));
    if let Some(handle) = temp_handle {
        drop(DERIVED_TYPES.remove(handle));
    }
    result
}

pub fn duplicate(handle: MPI_Datatype) -> Result<MPI_Datatype> {
    let old = get(handle)?;
    let new = TypeContents { types: [old.clone()].into(), ..TypeContents::new(MPI_COMBINER_DUP) }.build()?;
    new.is_committed.set(old.is_committed.get());
    let new_handle = DERIVED_TYPES.insert(new.clone())?;
    old.attributes
        .copy_to(handle, &new.attributes, new_handle)
        .inspect_err(|_| drop(DERIVED_TYPES.remove(new_handle)))?;
    Ok(new_handle)
}

#[inline]
pub fn free(handle: MPI_Datatype) -> Result {
    let datatype = get(handle)?;
    ensure!(datatype.handle.is_none(), MPI_ERR_TYPE, "the datatype {handle:?} is predefined, so it cannot be freed");
    datatype.attributes.delete_all(handle)?;
    DERIVED_TYPES.remove(handle).map(drop)
}
