//! libibverbs, loaded on first use so that Ferry runs where it is not installed.

use super::layouts::*;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::io;
use std::sync::LazyLock;

macro_rules! library {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?, $version:literal;)*) => {
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        fn load_library() -> Result<Library, String> {
            // SAFETY: the names are C strings, and each symbol has this signature in that version.
            unsafe {
                let handle = libc::dlopen(c"libibverbs.so.1".as_ptr(), libc::RTLD_NOW);
                let check_symbol = |address: *mut c_void| match address.is_null() {
                    true => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
                    false => Ok(address),
                };
                check_symbol(handle)?;
                Ok(Library {
                    $($name: {
                        let (name, version) = (concat!(stringify!($name), "\0"), concat!("IBVERBS_", $version, "\0"));
                        let address = check_symbol(libc::dlvsym(handle, name.as_ptr().cast(), version.as_ptr().cast()))?;
                        std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($parameter),*) $(-> $result)?>(address)
                    },)*
                })
            }
        }
    };
}

library! {
    fn ibv_get_device_list(*mut c_int) -> *mut *mut ibv_device, "1.1";
    fn ibv_free_device_list(*mut *mut ibv_device), "1.1";
    fn ibv_open_device(*mut ibv_device) -> *mut ibv_context, "1.1";
    fn ibv_close_device(*mut ibv_context) -> c_int, "1.1";
    fn ibv_query_device(*mut ibv_context, *mut ibv_device_attr) -> c_int, "1.1";
    fn ibv_query_port(*mut ibv_context, u8, *mut ibv_port_attr) -> c_int, "1.1";
    fn _ibv_query_gid_table(*mut ibv_context, *mut ibv_gid_entry, usize, u32, usize) -> isize, "1.11";
    fn ibv_query_pkey(*mut ibv_context, u8, c_int, *mut u16) -> c_int, "1.1";
    fn ibv_get_async_event(*mut ibv_context, *mut ibv_async_event) -> c_int, "1.1";
    fn ibv_ack_async_event(*mut ibv_async_event), "1.1";
    fn ibv_event_type_str(ibv_event_type) -> *const c_char, "1.1";
    fn ibv_alloc_pd(*mut ibv_context) -> *mut ibv_pd, "1.1";
    fn ibv_reg_mr(*mut ibv_pd, *mut c_void, usize, c_uint) -> *mut ibv_mr, "1.1";
    fn ibv_dereg_mr(*mut ibv_mr) -> c_int, "1.1";
    fn ibv_create_comp_channel(*mut ibv_context) -> *mut ibv_comp_channel, "1.0";
    fn ibv_create_cq(*mut ibv_context, c_int, *mut c_void, *mut ibv_comp_channel, c_int) -> *mut ibv_cq, "1.1";
    fn ibv_destroy_cq(*mut ibv_cq) -> c_int, "1.1";
    fn ibv_get_cq_event(*mut ibv_comp_channel, *mut *mut ibv_cq, *mut *mut c_void) -> c_int, "1.1";
    fn ibv_ack_cq_events(*mut ibv_cq, c_uint), "1.1";
    fn ibv_create_srq(*mut ibv_pd, *mut ibv_srq_init_attr) -> *mut ibv_srq, "1.1";
    fn ibv_create_qp(*mut ibv_pd, *mut ibv_qp_init_attr) -> *mut ibv_qp, "1.1";
    fn ibv_modify_qp(*mut ibv_qp, *mut ibv_qp_attr, c_uint) -> c_int, "1.1";
    fn ibv_destroy_qp(*mut ibv_qp) -> c_int, "1.1";
    fn ibv_wc_status_str(ibv_wc_status) -> *const c_char, "1.1";
}

pub static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(load_library);

/// Panics unless the library is loaded, which any verbs object implies.
pub fn ibv() -> &'static Library {
    LIBRARY.as_ref().expect("libibverbs is loaded")
}

fn create_error(action: &str, cause: io::Error) -> io::Error {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Memlock).current;
    match (cause.raw_os_error(), limit) {
        (Some(libc::ENOMEM | libc::EPERM | libc::EAGAIN), Some(limit)) => io::Error::new(
            io::ErrorKind::QuotaExceeded,
            format!("cannot {action}: {cause}; `ulimit -l` is {} KB, so raise it", limit >> 10),
        ),
        _ => io::Error::other(format!("cannot {action}: {cause}")),
    }
}

/// Converts the result of a call that returns null and sets `errno` on failure.
pub fn check_pointer<T>(object: *mut T, action: &str) -> io::Result<*mut T> {
    if object.is_null() { Err(create_error(action, io::Error::last_os_error())) } else { Ok(object) }
}

/// Converts the result of a call that returns an error number.
pub fn check_status(code: c_int, action: &str) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(create_error(action, io::Error::from_raw_os_error(code.abs()))) }
}

/// Calls through a device's table of operations, as the header's inline functions do.
macro_rules! call_device_op {
    ($name:ident($object:expr $(, $argument:expr)*)) => {
        (*(*$object).context).ops.$name.expect("every driver has this operation")($object $(, $argument)*)
    };
}
pub(super) use call_device_op;

pub struct CompletionQueue(pub *mut ibv_cq);

impl CompletionQueue {
    /// # Safety
    /// `channel` outlives the queue.
    pub unsafe fn new(channel: *mut ibv_comp_channel, depth: usize) -> io::Result<Self> {
        // SAFETY: the caller's contract.
        let queue =
            unsafe { (ibv().ibv_create_cq)((*channel).context, depth as c_int, std::ptr::null_mut(), channel, 0) };
        check_pointer(queue, "create a completion queue").map(Self)
    }

    /// Calls `visit` for each completion, until the queue is empty.
    #[inline]
    pub fn drain(&self, mut visit: impl FnMut(&ibv_wc)) {
        const BATCH_SIZE: usize = 16;
        let mut completions = [std::mem::MaybeUninit::<ibv_wc>::uninit(); BATCH_SIZE];
        loop {
            // SAFETY: the queue is open, and the call initializes `count` entries.
            unsafe {
                let count = call_device_op!(poll_cq(self.0, BATCH_SIZE as c_int, completions.as_mut_ptr().cast()));
                let count =
                    usize::try_from(count).unwrap_or_else(|_| fatal!("polling an RDMA completion queue failed"));
                completions[..count].iter().for_each(|completion| visit(completion.assume_init_ref()));
                if count < BATCH_SIZE {
                    return;
                }
            }
        }
    }

    /// Makes the next completion generate an event on the completion channel.
    pub fn arm(&self) {
        // SAFETY: the queue is open. If the call fails, the process still polls after each sleep timeout.
        unsafe { call_device_op!(req_notify_cq(self.0, 0)) };
    }
}

impl Drop for CompletionQueue {
    fn drop(&mut self) {
        // SAFETY: the queue pairs that use this queue have been destroyed.
        unsafe { (ibv().ibv_destroy_cq)(self.0) };
    }
}

pub fn check_completion(completion: &ibv_wc) -> io::Result<()> {
    if completion.status == IBV_WC_SUCCESS {
        return Ok(());
    }
    // SAFETY: the call returns a static C string for any value.
    let status = unsafe { CStr::from_ptr((ibv().ibv_wc_status_str)(completion.status)) };
    Err(io::Error::other(format!("a work request failed: {}", status.to_string_lossy())))
}
