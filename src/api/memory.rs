//! Memory allocation (MPI 5.0, §9.2).

use super::prelude::*;
use crate::object::Info;
use crate::runtime::LockProtected;
use crate::runtime::hash::{FxHashMap, empty_map};
use crate::transport::MemoryLease;
use std::alloc::{Layout, alloc, dealloc};

/// The alignment of `malloc`. A larger one uses the slower `posix_memalign`.
const MALLOC_ALIGNMENT_BYTES: usize = align_of::<libc::max_align_t>();

/// The allocated blocks by address, so that an invalid `base` is an error.
static BLOCKS: LockProtected<FxHashMap<usize, (Layout, Option<MemoryLease>)>> = LockProtected::new(empty_map());

fn allocate_block(len: usize, alignment: usize) -> Result<*mut u8> {
    let layout = Layout::from_size_align(len.max(MALLOC_ALIGNMENT_BYTES), alignment.max(MALLOC_ALIGNMENT_BYTES)).ok();
    // SAFETY: the size is not zero.
    let allocation = layout.map(|layout| (unsafe { alloc(layout) }, layout)).filter(|(block, _)| !block.is_null());
    let (block, layout) = allocation.ok_or_else(|| error!(MPI_ERR_NO_MEM, "cannot allocate {len} bytes"))?;
    BLOCKS.borrow_mut().insert(block.addr(), (layout, MemoryLease::new(block, len)));
    Ok(block)
}

fn free_block(base: *mut c_void) -> Result {
    let layout = BLOCKS.borrow_mut().remove(&base.addr()).map(|(layout, _lease)| layout);
    match layout {
        // SAFETY: `allocate_block` returned `base` for this layout, and it has not been freed since.
        Some(layout) => unsafe { dealloc(base.cast(), layout) },
        None => ensure!(
            base.is_null(),
            MPI_ERR_BASE,
            "base is {base:?}, which MPI_Alloc_mem did not return or which is already freed"
        ),
    }
    Ok(())
}

/// Allocates private memory, as `malloc` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Alloc_mem(size: MPI_Aint, info: MPI_Info, baseptr: *mut c_void) -> c_int {
    call!(Alloc_mem(size, info, baseptr) => {
        ensure!(size >= 0, MPI_ERR_SIZE, "size is {size}, but must not be negative");
        let alignment = Info::from_handle(info)?.get_memory_alignment()?;
        let baseptr = baseptr.cast::<*mut u8>();
        put!(baseptr, allocate_block(size as usize, alignment)?)
    })
}

/// Frees memory from `MPI_Alloc_mem`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Free_mem(base: *mut c_void) -> c_int {
    call!(Free_mem(base) => free_block(base))
}
