//! The removed MPI-1 datatype functions, which the MPICH ABI still exports.

use super::construct::{create_indexed, create_vector};
use crate::api::prelude::*;
use crate::datatype;

/// The removed name of `MPI_Get_address`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Address(location: *mut c_void, address: *mut MPI_Aint) -> c_int {
    call!(Address(location, address) => put!(address, location as MPI_Aint))
}

/// The removed name of `MPI_Type_create_hvector`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_hvector(
    count: c_int, blocklength: c_int, stride: MPI_Aint, oldtype: MPI_Datatype, newtype: *mut MPI_Datatype,
) -> c_int {
    call!(Type_hvector(count, blocklength, stride, oldtype, newtype) => {
        create_vector(MPI_COMBINER_HVECTOR, count, blocklength, stride, oldtype, newtype)
    })
}

/// The removed name of `MPI_Type_create_hindexed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_hindexed(
    count: c_int, array_of_blocklengths: *mut c_int, array_of_displacements: *mut MPI_Aint, oldtype: MPI_Datatype,
    newtype: *mut MPI_Datatype,
) -> c_int {
    call!(Type_hindexed(count, array_of_blocklengths, array_of_displacements, oldtype, newtype) => {
        create_indexed(MPI_COMBINER_HINDEXED, count, array_of_blocklengths, array_of_displacements, &[oldtype], newtype)
    })
}

/// The removed name of `MPI_Type_create_struct`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_struct(
    count: c_int, array_of_blocklengths: *mut c_int, array_of_displacements: *mut MPI_Aint,
    array_of_types: *mut MPI_Datatype, newtype: *mut MPI_Datatype,
) -> c_int {
    call!(Type_struct(count, array_of_blocklengths, array_of_displacements, array_of_types, newtype) => {
        let types = array!(array_of_types, count!(count)?)?;
        create_indexed(MPI_COMBINER_STRUCT, count, array_of_blocklengths, array_of_displacements, types, newtype)
    })
}

/// Returns the extent of a datatype. Removed: use `MPI_Type_get_extent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_extent(datatype: MPI_Datatype, extent: *mut MPI_Aint) -> c_int {
    call!(Type_extent(datatype, extent) => put!(extent, datatype::get(datatype)?.extent()))
}

/// Returns the lower bound of a datatype. Removed: use `MPI_Type_get_extent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_lb(datatype: MPI_Datatype, displacement: *mut MPI_Aint) -> c_int {
    call!(Type_lb(datatype, displacement) => put!(displacement, datatype::get(datatype)?.lb()))
}

/// Returns the upper bound of a datatype. Removed: use `MPI_Type_get_extent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_ub(datatype: MPI_Datatype, displacement: *mut MPI_Aint) -> c_int {
    call!(Type_ub(datatype, displacement) => {
        let datatype = datatype::get(datatype)?;
        put!(displacement, datatype.lb() + datatype.extent())
    })
}
