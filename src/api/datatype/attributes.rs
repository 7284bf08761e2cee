//! Attributes and names on datatypes (MPI 5.0, §7.7.4 and §7.8).

use crate::api::prelude::*;
use crate::datatype;

/// Sets an attribute of a datatype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_set_attr(
    datatype: MPI_Datatype, type_keyval: c_int, attribute_val: *mut c_void,
) -> c_int {
    call!(Type_set_attr(datatype, type_keyval, attribute_val) => {
        datatype::get(datatype)?.attributes.set(datatype, type_keyval, attribute_val)
    })
}

/// Returns an attribute of a datatype, and sets `flag` to whether it exists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_attr(
    datatype: MPI_Datatype, type_keyval: c_int, attribute_val: *mut c_void, flag: *mut c_int,
) -> c_int {
    call!(Type_get_attr(datatype, type_keyval, attribute_val, flag) => {
        let value = datatype::get(datatype)?.attributes.get(type_keyval)?;
        let attribute_val = attribute_val.cast::<*mut c_void>();
        put!(flag, value.is_some().into())?;
        value.map_or(Ok(()), |value| put!(attribute_val, value))
    })
}

/// Deletes an attribute of a datatype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_delete_attr(datatype: MPI_Datatype, type_keyval: c_int) -> c_int {
    call!(Type_delete_attr(datatype, type_keyval) => datatype::get(datatype)?.attributes.delete(datatype, type_keyval))
}

/// Sets the name of a datatype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_set_name(datatype: MPI_Datatype, type_name: *const c_char) -> c_int {
    call!(Type_set_name(datatype, type_name) => {
        datatype::get(datatype)?.name.set(bytes!(type_name)?);
        Ok(())
    })
}

/// Returns the name of a datatype, or an empty string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_name(
    datatype: MPI_Datatype, type_name: *mut c_char, resultlen: *mut c_int,
) -> c_int {
    call!(Type_get_name(datatype, type_name, resultlen) => {
        let is_null = datatype == MPI_DATATYPE_NULL;
        let name = if is_null { b"MPI_DATATYPE_NULL"[..].into() } else { datatype::get(datatype)?.name.get() };
        put_text!(type_name, resultlen, MPI_MAX_OBJECT_NAME, name)
    })
}
