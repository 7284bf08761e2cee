//! Sizes, bounds, addresses and element counts (MPI 5.0, §3.2.5, §5.1.5 to §5.1.11 and §14.3).

use super::CountType;
use crate::api::prelude::*;
use crate::datatype::{self, NamedType};

fn get_type_size(datatype: MPI_Datatype) -> Result<usize> {
    datatype::get_named_size(datatype).map_or_else(|| Ok(datatype::get(datatype)?.size()), Ok)
}

unsafe fn read_status(status: *const MPI_Status) -> Result<MPI_Status> {
    ensure!(status != MPI_STATUS_IGNORE, MPI_ERR_ARG, "status is MPI_STATUS_IGNORE, but must point to a status");
    get!(status)
}

export_count_variants! {
    /// Returns the number of data bytes in a datatype.
    fn [Type_size, Type_size_c, Type_size_x](datatype: MPI_Datatype, size: *mut Count) =>
        put!(size, CountType::or_undefined(Some(get_type_size(datatype)?)));

    /// Returns the lower bound and extent of a datatype.
    fn [Type_get_extent, Type_get_extent_c, Type_get_extent_x](
        datatype: MPI_Datatype, lb: *mut Displacement, extent: *mut Displacement,
    ) => {
        let datatype = datatype::get(datatype)?;
        put!(lb, datatype.lb() as _)?;
        put!(extent, datatype.extent() as _)
    };

    /// Returns the lower bound and extent of a datatype's data, ignoring bound markers.
    fn [Type_get_true_extent, Type_get_true_extent_c, Type_get_true_extent_x](
        datatype: MPI_Datatype, true_lb: *mut Displacement, true_extent: *mut Displacement,
    ) => {
        let datatype = datatype::get(datatype)?;
        put!(true_lb, datatype.true_lb() as _)?;
        put!(true_extent, datatype.true_extent() as _)
    };

    /// Returns the number of elements of `datatype` that were received.
    fn [Get_count, Get_count_c](status: *const MPI_Status, datatype: MPI_Datatype, count: *mut Count) => {
        let (bytes, size) = (read_status(status)?.bytes(), get_type_size(datatype)?);
        put!(count, Count::or_undefined(bytes.is_multiple_of(size).then(|| bytes / size.max(1))))
    };

    /// Returns the number of basic elements that were received.
    fn [Get_elements, Get_elements_c, Get_elements_x](
        status: *const MPI_Status, datatype: MPI_Datatype, count: *mut Count,
    ) => {
        let (bytes, datatype) = (read_status(status)?.bytes(), datatype::get(datatype)?);
        let elements = datatype.signature().count_elements(bytes).filter(|_| bytes == 0 || datatype.size() > 0);
        put!(count, Count::or_undefined(elements))
    };

    /// Sets the count that `MPI_Get_elements` returns for `status`.
    fn [Status_set_elements, Status_set_elements_c, Status_set_elements_x](
        status: *mut MPI_Status, datatype: MPI_Datatype, count: Count,
    ) => {
        let count = count!(count)?;
        let (cancelled, datatype) = (read_status(status)?.cancelled(), datatype::get(datatype)?);
        let bytes = if datatype.size() == 0 { 0 } else { datatype.signature().count_bytes(count) };
        ensure!(bytes <= isize::MAX as usize, MPI_ERR_COUNT, "count is {count}, so the size exceeds 2^63 bytes");
        (*status).set_hidden(bytes, cancelled);
        Ok(())
    };
}

/// Returns the pair type of `value_type` and `index_type`, or `MPI_DATATYPE_NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_value_index(
    value_type: MPI_Datatype, index_type: MPI_Datatype, pair_type: *mut MPI_Datatype,
) -> c_int {
    call!(Type_get_value_index(value_type, index_type, pair_type) => {
        datatype::get(value_type).and(datatype::get(index_type))?;
        put!(pair_type, NamedType::find_pair(value_type, index_type).map_or(MPI_DATATYPE_NULL, |pair| pair.handle))
    })
}

/// Returns the displacement of `location` from `MPI_BOTTOM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Get_address(location: *const c_void, address: *mut MPI_Aint) -> c_int {
    call!(Get_address(location, address) => put!(address, location as MPI_Aint))
}

/// Returns the address `disp` bytes after `base`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Aint_add(base: MPI_Aint, disp: MPI_Aint) -> MPI_Aint {
    profiling_alias!(Aint_add);
    base.wrapping_add(disp)
}

/// Returns the displacement of `addr1` from `addr2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Aint_diff(addr1: MPI_Aint, addr2: MPI_Aint) -> MPI_Aint {
    profiling_alias!(Aint_diff);
    addr1.wrapping_sub(addr2)
}
