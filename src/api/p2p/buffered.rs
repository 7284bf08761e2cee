//! Buffer management for buffered sends (MPI 5.0, §3.6).

use crate::api::prelude::*;
use crate::comm::{COMMS, Comm};
use crate::p2p::{Attachment, BsendBuffer};
use crate::progress::{self, RequestOwner, Status};
use crate::runtime::LockProtected;
use std::cell::OnceCell;

static PROCESS_BUFFER: LockProtected<OnceCell<Rc<BsendBuffer>>> = LockProtected::new(OnceCell::new());

fn get_process_buffer() -> Rc<BsendBuffer> {
    PROCESS_BUFFER.borrow().get_or_init(Rc::default).clone()
}

fn get_comm_buffer(comm: MPI_Comm) -> Result<Rc<BsendBuffer>> {
    Ok(COMMS.get(comm)?.send_buffer.get_or_init(Rc::default).clone())
}

/// Returns the first attached buffer of `comm` and its session, or else the process's buffer.
pub fn select_buffer(comm: &Comm) -> Rc<BsendBuffer> {
    let candidates = [comm.send_buffer.get().cloned(), comm.session().map(|session| session.send_buffer.clone())];
    candidates.into_iter().flatten().find(|buffer| buffer.is_attached()).unwrap_or_else(get_process_buffer)
}

pub fn attach_buffer(to: &BsendBuffer, buffer: *mut c_void, size: impl Into<i64>) -> Result {
    if buffer == MPI_BUFFER_AUTOMATIC {
        return to.attach(Attachment::Automatic);
    }
    let size = size.into();
    ensure!(size >= 0, MPI_ERR_ARG, "size is {size}, but must not be negative");
    ensure!(size == 0 || !buffer.is_null(), MPI_ERR_BUFFER, "buffer is NULL, but size is {size}");
    to.attach(Attachment::Memory(buffer, size as usize))
}

pub unsafe fn detach_buffer<N: TryFrom<usize> + From<c_int>>(
    from: &Rc<BsendBuffer>, buffer_addr: *mut c_void, size: *mut N,
) -> Result {
    let buffer_addr = buffer_addr.cast::<*mut c_void>();
    put!(buffer_addr, std::ptr::null_mut()).and(put!(size, 0.into()))?;
    match from.detach() {
        Some(Attachment::Automatic) => buffer_addr.write(MPI_BUFFER_AUTOMATIC),
        Some(Attachment::Memory(address, len)) => {
            buffer_addr.write(address);
            size.write(len.try_into().unwrap_or(MPI_UNDEFINED.into()));
        }
        None => {}
    }
    Ok(())
}

pub fn flush_buffer(buffer: &Rc<BsendBuffer>) -> Result {
    progress::block_on(buffer.flush());
    Ok(())
}

pub unsafe fn iflush_buffer(buffer: &Rc<BsendBuffer>, request: *mut MPI_Request) -> Result {
    let flush = buffer.flush();
    let future = async {
        flush.await;
        Ok(Status::EMPTY)
    };
    put!(request, progress::spawn(RequestOwner::None, future))
}

/// Waits for the messages in the process's buffer to be sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Buffer_flush() -> c_int {
    call!(Buffer_flush() => flush_buffer(&get_process_buffer()))
}

/// Starts `MPI_Buffer_flush`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Buffer_iflush(request: *mut MPI_Request) -> c_int {
    call!(Buffer_iflush(request) => iflush_buffer(&get_process_buffer(), request))
}

/// Waits for the messages in a communicator's buffer to be sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_flush_buffer(comm: MPI_Comm) -> c_int {
    call!(Comm_flush_buffer(comm) on comm => flush_buffer(&get_comm_buffer(comm)?))
}

/// Starts `MPI_Comm_flush_buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_iflush_buffer(comm: MPI_Comm, request: *mut MPI_Request) -> c_int {
    call!(Comm_iflush_buffer(comm, request) on comm => iflush_buffer(&get_comm_buffer(comm)?, request))
}

export_count_variants! {
    /// Attaches a buffer for buffered sends to the process.
    fn [Buffer_attach, Buffer_attach_c](buffer: *mut c_void, size: Count)
        => attach_buffer(&get_process_buffer(), buffer, size);

    /// Waits for the process's buffer to empty, and detaches it.
    fn [Buffer_detach, Buffer_detach_c](buffer_addr: *mut c_void, size: *mut Count)
        => detach_buffer(&get_process_buffer(), buffer_addr, size);

    /// Attaches a buffer for buffered sends to a communicator.
    fn [Comm_attach_buffer, Comm_attach_buffer_c](comm: MPI_Comm, buffer: *mut c_void, size: Count) on comm
        => attach_buffer(&*get_comm_buffer(comm)?, buffer, size);

    /// Waits for a communicator's buffer to empty, and detaches it.
    fn [Comm_detach_buffer, Comm_detach_buffer_c](comm: MPI_Comm, buffer_addr: *mut c_void, size: *mut Count) on comm
        => detach_buffer(&get_comm_buffer(comm)?, buffer_addr, size);
}
