//! Window creation and destruction (§12.2).

use crate::api::comm::get_intracomm;
use crate::api::prelude::*;
use crate::api::raise::read_handle;
use crate::object::Info;
use crate::rma::{self, WINDOWS, WindowFlavor};

/// Returns the base address of this rank's part.
unsafe fn create_window(
    flavor: WindowFlavor, size: MPI_Aint, unit: impl TryInto<i64>, info: MPI_Info, comm: MPI_Comm, win: *mut MPI_Win,
) -> Result<*mut u8> {
    put!(win, MPI_WIN_NULL)?;
    let unit = unit.try_into().unwrap_or(i64::MAX);
    let (handle, base) = rma::create_window(&*get_intracomm(comm)?, flavor, size, unit, &Info::from_handle(info)?)?;
    put!(win, handle).map(|()| base)
}

unsafe fn store_base(baseptr: *mut c_void, base: impl FnOnce() -> Result<*mut u8>) -> Result {
    let baseptr = baseptr.cast::<*mut u8>();
    put!(baseptr, base()?)
}

unsafe fn query_shared<Unit: TryFrom<usize>>(
    win: MPI_Win, rank: c_int, size: *mut MPI_Aint, disp_unit: *mut Unit, baseptr: *mut c_void,
) -> Result {
    let (len, unit, base) = WINDOWS.get(win)?.query_shared(rank)?;
    let create_error = |_| error!(MPI_ERR_VALUE_TOO_LARGE, "disp_unit is {unit}; use MPI_Win_shared_query_c");
    put!(size, len as MPI_Aint)?;
    put!(disp_unit, unit.try_into().map_err(create_error)?)?;
    store_base(baseptr, || Ok(base))
}

/// Creates a window over existing memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_create(
    base: *mut c_void, size: MPI_Aint, disp_unit: c_int, info: MPI_Info, comm: MPI_Comm, win: *mut MPI_Win,
) -> c_int {
    call!(Win_create(base, size, disp_unit, info, comm, win) on comm =>
        create_window(WindowFlavor::Created(base.cast()), size, disp_unit, info, comm, win).map(drop))
}

/// `MPI_Win_create` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_create_c(
    base: *mut c_void, size: MPI_Aint, disp_unit: MPI_Aint, info: MPI_Info, comm: MPI_Comm, win: *mut MPI_Win,
) -> c_int {
    call!(Win_create_c(base, size, disp_unit, info, comm, win) on comm =>
        create_window(WindowFlavor::Created(base.cast()), size, disp_unit, info, comm, win).map(drop))
}

/// Allocates memory and creates a window over it. Intranode operations on it are the fastest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_allocate(
    size: MPI_Aint, disp_unit: c_int, info: MPI_Info, comm: MPI_Comm, baseptr: *mut c_void, win: *mut MPI_Win,
) -> c_int {
    call!(Win_allocate(size, disp_unit, info, comm, baseptr, win) on comm =>
        store_base(baseptr, || create_window(WindowFlavor::Allocated, size, disp_unit, info, comm, win)))
}

/// `MPI_Win_allocate` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_allocate_c(
    size: MPI_Aint, disp_unit: MPI_Aint, info: MPI_Info, comm: MPI_Comm, baseptr: *mut c_void, win: *mut MPI_Win,
) -> c_int {
    call!(Win_allocate_c(size, disp_unit, info, comm, baseptr, win) on comm =>
        store_base(baseptr, || create_window(WindowFlavor::Allocated, size, disp_unit, info, comm, win)))
}

/// Creates a window whose memory every rank can load and store.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_allocate_shared(
    size: MPI_Aint, disp_unit: c_int, info: MPI_Info, comm: MPI_Comm, baseptr: *mut c_void, win: *mut MPI_Win,
) -> c_int {
    call!(Win_allocate_shared(size, disp_unit, info, comm, baseptr, win) on comm =>
        store_base(baseptr, || create_window(WindowFlavor::Shared, size, disp_unit, info, comm, win)))
}

/// `MPI_Win_allocate_shared` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_allocate_shared_c(
    size: MPI_Aint, disp_unit: MPI_Aint, info: MPI_Info, comm: MPI_Comm, baseptr: *mut c_void, win: *mut MPI_Win,
) -> c_int {
    call!(Win_allocate_shared_c(size, disp_unit, info, comm, baseptr, win) on comm =>
        store_base(baseptr, || create_window(WindowFlavor::Shared, size, disp_unit, info, comm, win)))
}

/// Creates a window to which memory is attached later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_create_dynamic(info: MPI_Info, comm: MPI_Comm, win: *mut MPI_Win) -> c_int {
    call!(Win_create_dynamic(info, comm, win) on comm =>
        create_window(WindowFlavor::Dynamic, 0, 1, info, comm, win).map(drop))
}

/// Returns the local address of a rank's part of a window. The size is 0 if it cannot be mapped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_shared_query(
    win: MPI_Win, rank: c_int, size: *mut MPI_Aint, disp_unit: *mut c_int, baseptr: *mut c_void,
) -> c_int {
    call!(Win_shared_query(win, rank, size, disp_unit, baseptr) on win =>
        query_shared(win, rank, size, disp_unit, baseptr))
}

/// `MPI_Win_shared_query` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_shared_query_c(
    win: MPI_Win, rank: c_int, size: *mut MPI_Aint, disp_unit: *mut MPI_Aint, baseptr: *mut c_void,
) -> c_int {
    call!(Win_shared_query_c(win, rank, size, disp_unit, baseptr) on win =>
        query_shared(win, rank, size, disp_unit, baseptr))
}

/// Attaches memory to a dynamic window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_attach(win: MPI_Win, base: *mut c_void, size: MPI_Aint) -> c_int {
    call!(Win_attach(win, base, size) on win => {
        ensure!(size >= 0, MPI_ERR_SIZE, "size is {size}, but must not be negative");
        WINDOWS.get(win)?.memory().attach_region(base.cast(), size as usize)
    })
}

/// Detaches memory from a dynamic window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_detach(win: MPI_Win, base: *const c_void) -> c_int {
    call!(Win_detach(win, base) on win => WINDOWS.get(win)?.memory().detach_region(base.cast()))
}

/// Frees a window. It is collective, and synchronizes the ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Win_free(win: *mut MPI_Win) -> c_int {
    call!(Win_free(win) on read_handle(win) => free_through!(win, rma::free_window, MPI_WIN_NULL))
}
