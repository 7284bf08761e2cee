//! Queries about this process, other processes and the host.

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use rustix::rand::{GetRandomFlags, getrandom};
use std::ffi::{CStr, OsStr};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub fn get_host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// The path of the shared library or executable that contains this code.
pub fn get_library_path() -> Option<PathBuf> {
    // SAFETY: zero is a valid `Dl_info`, and on success `dli_fname` stays valid while this code is loaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(get_library_path as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// Makes `dlclose` leave this library mapped, for a thread that is never joined.
pub fn prevent_library_unload() {
    use libloading::os::unix::{Library, RTLD_LAZY};
    if let Some(path) = get_library_path() {
        // SAFETY: the call loads nothing, so it runs no initializer.
        let _ = unsafe { Library::open(Some(&path), RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE) };
    }
}

/// The `SO_PEERCRED` of `socket`. The pid is 0 for a peer outside this PID namespace, which rustix cannot represent.
pub fn get_peer_credentials(socket: RawFd) -> io::Result<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut len = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the call writes at most `len` bytes to `peer`.
    match unsafe { libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut len) } {
        0 => Ok(peer),
        _ => Err(io::Error::last_os_error()),
    }
}

/// 64 bits from the kernel's random source.
pub fn get_random_u64() -> u64 {
    let mut bytes = [0u8; 8];
    assert_eq!(getrandom(&mut bytes, GetRandomFlags::empty()), Ok(8), "getrandom failed");
    u64::from_ne_bytes(bytes)
}

/// Whether no process has the id `pid`.
pub fn has_exited(pid: i32) -> bool {
    Pid::from_raw(pid.max(0)).map(test_kill_process) == Some(Err(Errno::SRCH))
}

/// A line of `/proc/self/maps`.
pub struct Mapping {
    pub is_private: bool,
    /// Empty for anonymous memory.
    pub path: String,
}

pub fn find_mapping(address: u64) -> Option<Mapping> {
    String::from_utf8_lossy(&std::fs::read("/proc/self/maps").ok()?).lines().find_map(|line| {
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        (u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?).contains(&address).then_some(())?;
        Some(Mapping {
            is_private: fields.next()?.ends_with('p'),
            path: fields.nth(3).unwrap_or_default().trim().into(),
        })
    })
}
