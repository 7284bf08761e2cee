//! libfabric, loaded on first use so that Ferry runs where it is not installed.

use super::layouts::*;
use crate::os::cpu_topology::{get_allowed_cpus, set_allowed_cpus};
use crate::os::descriptors::run_with_stdio_reserved;
use crate::os::signal::{with_signal_actions_preserved, with_signals_blocked};
use crate::os::threads::NETWORK_THREAD_NAME;
use libloading::os::unix::{Library as DynamicLibrary, RTLD_NOW};
use linux_raw_sys::general::UFFD_USER_MODE_ONLY;
use rustix::mm::{UserfaultfdFlags, userfaultfd};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::sync::LazyLock;

/// The newest API whose structures match `layouts.rs`. EFA uses its device's RDMA by default from this version on.
const MAX_API_VERSION: u32 = 1 << 16 | 18;
const MONITOR_VARIABLE: &str = "FI_MR_CACHE_MONITOR";

pub struct Library {
    /// The major version in the high 16 bits, and the minor version in the low ones.
    pub version: u32,
    pub fi_getinfo:
        unsafe extern "C" fn(u32, *const c_char, *const c_char, u64, *const fi_info, *mut *mut fi_info) -> c_int,
    pub fi_dupinfo: unsafe extern "C" fn(*const fi_info) -> *mut fi_info,
    pub fi_freeinfo: unsafe extern "C" fn(*mut fi_info),
    pub fi_fabric: unsafe extern "C" fn(*mut fi_fabric_attr, *mut *mut fid_fabric, *mut c_void) -> c_int,
    fi_strerror: unsafe extern "C" fn(c_int) -> *const c_char,
}

impl Library {
    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: each symbol has this signature in every version, and the library is never unloaded.
        unsafe {
            let library = std::mem::ManuallyDrop::new(DynamicLibrary::open(Some("libfabric.so.1"), RTLD_NOW)?);
            Ok(Self {
                version: library.get::<unsafe extern "C" fn() -> u32>("fi_version")?(),
                fi_getinfo: *library.get("fi_getinfo")?,
                fi_dupinfo: *library.get("fi_dupinfo")?,
                fi_freeinfo: *library.get("fi_freeinfo")?,
                fi_fabric: *library.get("fi_fabric")?,
                fi_strerror: *library.get("fi_strerror")?,
            })
        }
    }

    pub fn get_api_version(&self) -> u32 {
        self.version.min(MAX_API_VERSION)
    }
}

/// Access it first within [`run_isolated`].
pub static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(|| {
    Library::load().map_err(|cause| std::error::Error::source(&cause).map_or(cause.to_string(), ToString::to_string))
});

/// Panics unless the library is loaded, which any libfabric object implies.
pub fn get_library() -> &'static Library {
    LIBRARY.as_ref().expect("libfabric is loaded")
}

/// Returns a way for libfabric's registration cache to detect unmapped memory that patches neither `munmap` nor `brk`,
/// as its default does. Some providers fail without any.
fn select_memory_monitor() -> Option<&'static str> {
    // libfabric 1 requests a descriptor that only privileged processes may create.
    let mode = if LIBRARY.as_ref().ok()?.version >> 16 >= 2 { UFFD_USER_MODE_ONLY } else { 0 };
    if std::fs::exists("/dev/kdreg2").unwrap_or(false) {
        return Some("kdreg2");
    }
    // SAFETY: the descriptor is closed unused.
    unsafe { userfaultfd(UserfaultfdFlags::CLOEXEC | UserfaultfdFlags::from_bits_retain(mode)) }
        .ok()
        .map(|_| "userfaultfd")
}

fn run_with_memory_monitor<T>(initialize: impl FnOnce() -> T) -> T {
    let monitor = select_memory_monitor().filter(|_| std::env::var_os(MONITOR_VARIABLE).is_none());
    // SAFETY: libfabric has no other interface for this setting, and its providers modify the environment too.
    monitor.inspect(|monitor| unsafe { std::env::set_var(MONITOR_VARIABLE, monitor) });
    let result = initialize();
    // SAFETY: as above.
    monitor.inspect(|_| unsafe { std::env::remove_var(MONITOR_VARIABLE) });
    result
}

/// Runs code that initializes libfabric or a provider. These install signal handlers and bind the calling thread, which
/// is undone. The threads that they start inherit the name and signal mask of the library's own.
pub fn run_isolated<T>(initialize: impl FnOnce() -> T) -> T {
    let (allowed_cpus, thread_name) = (get_allowed_cpus(0), rustix::thread::name());
    let _ = rustix::thread::set_name(&CString::new(NETWORK_THREAD_NAME).expect("the name has no NUL"));
    let result = with_signals_blocked(|| {
        with_signal_actions_preserved(|| run_with_stdio_reserved(|| run_with_memory_monitor(initialize)))
    });
    let _ = thread_name.and_then(|name| rustix::thread::set_name(&name));
    if get_allowed_cpus(0) != allowed_cpus {
        set_allowed_cpus(&allowed_cpus);
    }
    result
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn copy_string(text: *const c_char) -> String {
    // SAFETY: the caller's contract.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

pub fn describe_error(number: c_int) -> String {
    // SAFETY: the call returns a C string for any value.
    unsafe { copy_string((get_library().fi_strerror)(number)) }
}

/// Converts the result of `function`, which is a negated error number on failure.
pub fn check_status(status: c_int, function: &str) -> io::Result<()> {
    if status >= 0 { Ok(()) } else { Err(io::Error::other(format!("{function}: {}", describe_error(-status)))) }
}

/// Calls through one of an object's tables of operations, as the headers' inline functions do.
macro_rules! call_op {
    ($object:expr, $table:ident.$name:ident($($argument:expr),*)) => {
        (*(*$object).$table).$name.expect("every provider has this operation")($object.cast() $(, $argument)*)
    };
}
pub(super) use call_op;

/// Owns a libfabric object, whose structure `T` starts with a `fid`.
pub struct Handle<T>(pub *mut T);

// SAFETY: libfabric objects belong to no thread. The protocol's mutex serializes the calls on a domain.
unsafe impl<T> Send for Handle<T> {}

impl<T> Handle<T> {
    /// `open` stores a new object, and returns the status of `function`.
    pub fn open(function: &str, open: impl FnOnce(*mut *mut T) -> c_int) -> io::Result<Self> {
        let mut object = std::ptr::null_mut();
        check_status(open(&mut object), function).map(|()| Self(object))
    }

    pub fn as_fid(&self) -> *mut fid {
        self.0.cast()
    }

    pub fn bind<U>(&self, other: &Handle<U>, flags: u64) -> io::Result<()> {
        // SAFETY: both objects are open.
        check_status(unsafe { call_op!(self.as_fid(), ops.bind(other.as_fid(), flags)) }, "fi_bind")
    }

    pub fn enable(&self) -> io::Result<()> {
        // SAFETY: the object is open, and the command has no argument.
        let status = unsafe { call_op!(self.as_fid(), ops.control(FI_ENABLE as c_int, std::ptr::null_mut())) };
        check_status(status, "fi_enable")
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: the object is open.
        unsafe { call_op!(self.as_fid(), ops.close()) };
    }
}
