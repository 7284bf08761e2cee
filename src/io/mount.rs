//! Properties of the mount that contains a file, and revalidation of the NFS client's directory cache.

use rustix::fs::{AtFlags, CWD, NFS_SUPER_MAGIC, StatxFlags};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::LazyLock;

/// Whether the nearest existing ancestor of `path` is on NFS.
pub fn is_in_nfs_directory(path: &Path) -> bool {
    let file_system = Path::new(".").join(path).ancestors().skip(1).find_map(|parent| rustix::fs::statfs(parent).ok());
    file_system.is_some_and(|file_system| file_system.f_type == NFS_SUPER_MAGIC)
}

/// Fetches the attributes of each ancestor of `path` from the NFS server, outermost first. The client reuses a cached
/// lookup, positive or negative, until the directory's attributes change.
pub fn revalidate_ancestors(path: &Path) {
    if is_in_nfs_directory(path) {
        for directory in Path::new(".").join(path).ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            // The caller's own system call reports any error in `path`.
            let _ = rustix::fs::statx(CWD, directory, AtFlags::STATX_FORCE_SYNC, StatxFlags::MTIME);
        }
    }
}

/// Returns an identifier that is equal for processes that share a page cache and a lock table for `device`.
pub fn get_client_id(device: u64) -> u64 {
    static BOOT_ID: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| std::fs::read("/proc/sys/kernel/random/boot_id").ok());
    match &*BOOT_ID {
        Some(boot_id) => BuildHasherDefault::<DefaultHasher>::default().hash_one((boot_id, device)),
        None => crate::os::process::get_random_u64(),
    }
}

/// Whether `device` is mounted with an option that makes byte-range locks local to the client.
pub fn has_local_locks(device: u64) -> bool {
    const OPTIONS: [&str; 4] = ["nolock", "local_lock=all", "local_lock=posix", "localflock"];
    let device = format!("{}:{}", rustix::fs::major(device), rustix::fs::minor(device));
    let mounts = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    String::from_utf8_lossy(&mounts)
        .lines()
        .filter(|line| line.split(' ').nth(2) == Some(&device))
        .filter_map(|line| line.rsplit(' ').next())
        .any(|options| options.split(',').any(|option| OPTIONS.contains(&option)))
}
