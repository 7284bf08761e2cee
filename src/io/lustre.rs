//! Sets the stripe layout of a new file on Lustre, with the constants and the structure of its `lustre_user.h`.

use super::hints::Striping;
use crate::runtime::process;
use std::ffi::{CString, c_int, c_long};
use std::fs::File;
use std::io::{Error, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const LL_SUPER_MAGIC: u32 = 0x0bd0_0bd0;
const LOV_USER_MAGIC_V1: u32 = 0x0bd1_0bd0;
const LL_IOC_LOV_SETSTRIPE: libc::Ioctl = libc::_IOW::<c_long>(b'f' as u32, 154);
/// Creates a file without a layout, which [`set_layout`] must then give it.
pub const O_LOV_DELAY_CREATE: c_int = libc::O_NOCTTY | libc::O_ASYNC;

/// `lov_user_md_v1`. Zeros select the directory's defaults.
#[repr(C)]
#[derive(Default)]
struct Layout {
    magic: u32,
    pattern: u32,
    object_id: [u64; 2],
    stripe_size: u32,
    stripe_count: u16,
    first_target: u16,
}

pub fn is_in_lustre_directory(path: &Path) -> bool {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let Ok(directory) = CString::new(directory.as_os_str().as_bytes()) else { return false };
    // SAFETY: zero is a valid `statfs`. It goes through libc so that a test can simulate Lustre.
    unsafe {
        let mut status: libc::statfs = std::mem::zeroed();
        libc::statfs(directory.as_ptr(), &mut status) == 0 && status.f_type as u32 == LL_SUPER_MAGIC
    }
}

/// A file that already has a layout keeps it. If Lustre rejects `striping`, the file gets the default layout.
pub fn set_layout(file: &File, path: &Path, striping: Striping) {
    let request_layout = |Striping { unit, factor }| {
        let layout = Layout {
            magic: LOV_USER_MAGIC_V1,
            stripe_size: unit as u32,
            stripe_count: factor as u16,
            first_target: u16::MAX,
            ..Layout::default()
        };
        // SAFETY: the request reads one layout.
        let status = unsafe { libc::ioctl(file.as_raw_fd(), LL_IOC_LOV_SETSTRIPE, &raw const layout) };
        (status != 0).then(Error::last_os_error).filter(|cause| cause.kind() != ErrorKind::AlreadyExists)
    };
    if let Some(cause) = request_layout(striping) {
        let Striping { unit, factor } = striping;
        process::print_message(format_args!(
            "{path:?} gets the default layout, not striping_factor {factor} and striping_unit {unit}: {cause}"
        ));
        request_layout(Striping::default());
    }
}
