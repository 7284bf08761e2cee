//! ABI queries, and registration of the Fortran compiler's properties (MPI 5.0, §20.2 and §20.4).

use crate::api::prelude::*;
use crate::object::Info;
use crate::op::get_fortran_booleans;
use crate::runtime::LockProtected;

static FORTRAN_INFO: LockProtected<Option<Info>> = LockProtected::new(None);

/// Returns the version of the standard ABI, or -1 and -1 in the MPICH ABI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abi_get_version(abi_major: *mut c_int, abi_minor: *mut c_int) -> c_int {
    call!(Abi_get_version(abi_major, abi_minor) => put!(abi_major, ABI_VERSION.0).and(put!(abi_minor, ABI_VERSION.1)))
}

/// Returns the sizes of `MPI_Aint`, `MPI_Count` and `MPI_Offset`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abi_get_info(info: *mut MPI_Info) -> c_int {
    call!(Abi_get_info(info) => {
        let sizes = [
            ("mpi_aint_size", size_of::<MPI_Aint>().to_string()),
            ("mpi_count_size", size_of::<MPI_Count>().to_string()),
            ("mpi_offset_size", size_of::<MPI_Offset>().to_string()),
        ];
        put!(info, Info::from_iter(sizes).into_handle()?)
    })
}

/// Registers the properties of the Fortran compiler. May be called once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abi_set_fortran_info(info: MPI_Info) -> c_int {
    call!(Abi_set_fortran_info(info) => {
        let properties = Info::get_object(info)?.borrow().clone();
        // The predefined datatypes are built for these sizes.
        for (kind, size) in [("logical", "4"), ("integer", "4"), ("real", "4"), ("double_precision", "8")] {
            let value = properties.get(&format!("mpi_{kind}_size")).unwrap_or(size);
            ensure!(value == size, MPI_ERR_ABI, "mpi_{kind}_size is {value}, but only {size} is supported");
        }
        ensure!(FORTRAN_INFO.borrow().is_none(), MPI_ERR_ABI, "the Fortran properties have already been set");
        FORTRAN_INFO.replace(Some(properties));
        Ok(())
    })
}

/// Returns the registered properties of the Fortran compiler, or `MPI_INFO_NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abi_get_fortran_info(info: *mut MPI_Info) -> c_int {
    call!(Abi_get_fortran_info(info) =>
        put!(info, FORTRAN_INFO.borrow().clone().map_or(Ok(MPI_INFO_NULL), Info::into_handle)?))
}

fn check_logical_size(logical_size: c_int) -> Result<usize> {
    let is_supported = matches!(logical_size, 1 | 2 | 4 | 8 | 16);
    ensure!(is_supported, MPI_ERR_ARG, "logical_size is {logical_size}, but must be 1, 2, 4, 8 or 16");
    Ok(logical_size as usize)
}

/// Registers the Fortran values of true and false. May be called once for each size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abi_set_fortran_booleans(
    logical_size: c_int, logical_true: *mut c_void, logical_false: *mut c_void,
) -> c_int {
    call!(Abi_set_fortran_booleans(logical_size, logical_true, logical_false) => {
        let size = check_logical_size(logical_size)?;
        let (logical_true, logical_false) = (logical_true.cast::<u8>(), logical_false.cast::<u8>());
        let values = [array!(logical_true, size)?.to_vec(), array!(logical_false, size)?.to_vec()];
        get_fortran_booleans(size).set(values).map_err(|_| error!(MPI_ERR_ABI, "the booleans of {size} bytes have already been set"))
    })
}

/// Returns the registered Fortran values of true and false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Abi_get_fortran_booleans(
    logical_size: c_int, logical_true: *mut c_void, logical_false: *mut c_void, is_set: *mut c_int,
) -> c_int {
    call!(Abi_get_fortran_booleans(logical_size, logical_true, logical_false, is_set) => {
        let size = check_logical_size(logical_size)?;
        let (logical_true, logical_false) = (logical_true.cast::<u8>(), logical_false.cast::<u8>());
        let booleans = get_fortran_booleans(size).get();
        if let Some([true_bytes, false_bytes]) = booleans {
            array!(mut logical_true, size)?.copy_from_slice(true_bytes);
            array!(mut logical_false, size)?.copy_from_slice(false_bytes);
        }
        put!(is_set, booleans.is_some().into())
    })
}
