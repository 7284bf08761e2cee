//! A process's file descriptor: complete reads and writes, byte-range locks, and mapping of errors to MPI classes.

use super::hints::Striping;
use super::{lustre, mapping, mount};
use crate::abi::*;
use crate::runtime::{Error, Result, lock};
use memmap2::MmapRaw;
use rustix::fs::{FallocateFlags, Mode, OFlags};
use std::cell::{Cell, OnceCell};
use std::ffi::{OsStr, c_int};
use std::fs::{File, OpenOptions};
use std::io::{self, Seek};
use std::ops::Range;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub struct Storage {
    file: File,
    pub path: PathBuf,
    /// Whether this process has modified the file since the last sync.
    is_dirty: Cell<bool>,
    /// Whether a byte range is locked. The library lock is then held across system calls, because locks on one open
    /// file description do not exclude other threads.
    is_locked: Cell<bool>,
    /// Whether the descriptor has `O_DIRECT`, which needs no alignment on NFS. Through its page cache, the NFS client
    /// reads stale data, and extends a write to the whole page, over the bytes of other clients.
    is_direct: bool,
    /// The most recent result of `get_size`.
    last_size: Cell<usize>,
    device: u64,
    has_local_locks: OnceCell<bool>,
    mappable_file: OnceLock<Option<File>>,
}

/// Returns the path in `name`, without ROMIO's file system prefix.
pub fn parse_file_name(name: &[u8]) -> PathBuf {
    const PREFIXES: [&str; 10] = ["ufs", "nfs", "lustre", "gpfs", "panfs", "xfs", "daos", "pvfs2", "ime", "quobyte"];
    /// These prefixes, in lower case, are stripped even if a file exists whose name includes them.
    const RESERVED_PREFIXES: &[&str] = PREFIXES.split_at(6).0;
    let full_path = Path::new(OsStr::from_bytes(name));
    let Some(colon_index) = memchr::memchr(b':', name) else { return full_path.into() };
    let prefix = &name[..colon_index];
    let has_prefix = RESERVED_PREFIXES.iter().any(|candidate| prefix == candidate.as_bytes())
        || PREFIXES.iter().any(|candidate| prefix.eq_ignore_ascii_case(candidate.as_bytes())) && !full_path.exists();
    if has_prefix { OsStr::from_bytes(&name[colon_index + 1..]).into() } else { full_path.into() }
}

#[cold]
fn convert_error(action: &str, path: &Path, cause: io::Error) -> Error {
    use io::ErrorKind::*;
    let class = match cause.kind() {
        NotFound => MPI_ERR_NO_SUCH_FILE,
        AlreadyExists => MPI_ERR_FILE_EXISTS,
        PermissionDenied => MPI_ERR_ACCESS,
        ReadOnlyFilesystem => MPI_ERR_READ_ONLY,
        StorageFull | FileTooLarge => MPI_ERR_NO_SPACE,
        QuotaExceeded => MPI_ERR_QUOTA,
        InvalidFilename | IsADirectory | NotADirectory => MPI_ERR_BAD_FILE,
        ResourceBusy | ExecutableFileBusy => MPI_ERR_FILE_IN_USE,
        _ if cause.raw_os_error() == Some(libc::ELOOP) => MPI_ERR_BAD_FILE,
        _ => MPI_ERR_IO,
    };
    Error::new(class, format_args!("cannot {action} {path:?}: {cause}"))
}

pub fn delete(path: &Path) -> Result {
    let remove_file = || {
        mount::revalidate_ancestors(path);
        std::fs::remove_file(path)
    };
    lock::unlocked(remove_file).map_err(|cause| convert_error("delete", path, cause))
}

/// Runs a system call that returns -1 on failure, and retries it on `EINTR`.
fn retry_on_interrupt(mut call: impl FnMut() -> isize) -> io::Result<usize> {
    loop {
        match usize::try_from(call()).map_err(|_| io::Error::last_os_error()) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Calls `transfer(start)` until it has transferred `len` bytes or returns 0, and returns the total.
///
/// The transfers use libc, because rustix takes slices and the application's data may have uninitialised padding.
fn repeat_transfer(len: usize, mut transfer: impl FnMut(usize) -> isize) -> io::Result<usize> {
    let mut total = 0;
    while total < len {
        match retry_on_interrupt(|| transfer(total))? {
            0 => break,
            transferred => total += transferred,
        }
    }
    Ok(total)
}

fn set_direct_io(file: &File, is_direct: bool) -> io::Result<()> {
    Ok(rustix::fs::fcntl_setfl(file, if is_direct { OFlags::DIRECT } else { OFlags::empty() })?)
}

impl Storage {
    pub fn open(path: &Path, options: &OpenOptions) -> Result<Self> {
        let open = || {
            mount::revalidate_ancestors(path);
            let file = crate::os::descriptors::run_with_stdio_reserved(|| options.open(path))?;
            let metadata = file.metadata()?;
            if metadata.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let is_direct = metadata.is_file() && rustix::fs::fstatfs(&file)?.f_type == rustix::fs::NFS_SUPER_MAGIC;
            if is_direct {
                set_direct_io(&file, true)?;
            }
            Ok(Self {
                file,
                // The working directory may change before the file is deleted.
                path: std::path::absolute(path)?,
                is_dirty: false.into(),
                is_locked: false.into(),
                is_direct,
                last_size: 0.into(),
                device: metadata.dev(),
                has_local_locks: OnceCell::new(),
                mappable_file: OnceLock::new(),
            })
        };
        lock::unlocked(open).map_err(|cause| convert_error("open", path, cause))
    }

    /// For a file that no other NFS client accesses.
    pub fn enable_page_cache(&mut self) {
        self.is_direct = self.is_direct && set_direct_io(&self.file, false).is_err();
    }

    pub fn set_lustre_layout(&self, striping: Striping) -> Result {
        let path = &self.path;
        self.run_syscall("set the layout of", |file| {
            lustre::set_layout(file, path, striping);
            Ok(())
        })
    }

    pub fn get_client_id(&self) -> u64 {
        mount::get_client_id(self.device)
    }

    pub fn has_local_locks(&self) -> bool {
        *self.has_local_locks.get_or_init(|| mount::has_local_locks(self.device))
    }

    fn run_syscall<T>(&self, action: &str, operation: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        let result =
            if self.is_locked.get() { operation(&self.file) } else { lock::unlocked(|| operation(&self.file)) };
        result.map_err(|cause| convert_error(action, &self.path, cause))
    }

    fn run_modifying_syscall<T>(&self, action: &str, operation: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        let result = self.run_syscall(action, operation);
        self.is_dirty.set(true);
        result
    }

    /// Returns the number of bytes read, which is less than `len` only at the end of the file.
    ///
    /// # Safety
    /// `destination` is writable for `len` bytes.
    pub unsafe fn read(&self, offset: usize, destination: *mut u8, len: usize) -> Result<usize> {
        // A direct read across the end of the file may store the reply's padding in `destination`.
        let may_cross_end = self.is_direct && offset + len > self.last_size.get();
        let len = if may_cross_end { len.min(self.get_size()?.saturating_sub(offset)) } else { len };
        self.run_syscall("read", |file| {
            // SAFETY: guaranteed by the caller.
            repeat_transfer(len, |start| unsafe {
                libc::pread(file.as_raw_fd(), destination.add(start).cast(), len - start, (offset + start) as _)
            })
        })
    }

    /// # Safety
    /// `source` is readable for `len` bytes.
    pub unsafe fn write(&self, offset: usize, source: *const u8, len: usize) -> Result {
        self.run_modifying_syscall("write", |file| {
            // SAFETY: guaranteed by the caller.
            let written_len = repeat_transfer(len, |start| unsafe {
                libc::pwrite(file.as_raw_fd(), source.add(start).cast(), len - start, (offset + start) as _)
            })?;
            if written_len == len { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
        })
    }

    /// Maps `span` so that the caller can store `block_count` blocks to it, if that is possible and faster than writing
    /// them. First writes `last_byte` at the end of `span`, which extends the file and can never truncate it.
    pub fn try_map(&self, span: Range<usize>, block_count: usize, last_byte: u8) -> Result<Option<MmapRaw>> {
        if !mapping::is_faster_than_writes(block_count, span.len()) {
            return Ok(None);
        }
        self.run_modifying_syscall("write", |file| {
            let Some(mappable_file) = self.mappable_file.get_or_init(|| mapping::reopen_for_mapping(file)) else {
                return Ok(None);
            };
            file.write_all_at(&[last_byte], span.end as u64 - 1)?;
            // After a failure, the caller's writes report the cause.
            Ok(mapping::map_writable(mappable_file, span).ok())
        })
    }

    pub fn get_size(&self) -> Result<usize> {
        let size = self.run_syscall("get the size of", |mut file| {
            // With `O_DIRECT`, `lseek` queries the NFS server, whereas `fstat` returns the cached size.
            if self.is_direct { file.seek(io::SeekFrom::End(0)) } else { Ok(file.metadata()?.len()) }
        })?;
        self.last_size.set(size as usize);
        Ok(size as usize)
    }

    pub fn resize(&self, size: usize) -> Result {
        // The NFS client skips a truncation to its cached size, so refresh that first.
        self.get_size()?;
        self.run_modifying_syscall("resize", |file| file.set_len(size as u64))
    }

    pub fn preallocate(&self, size: usize) -> Result {
        const ZERO_FILL_BYTES: usize = 1 << 20;
        if size == 0 {
            return Ok(());
        }
        // Not `posix_fallocate`: glibc's emulation reads the file, which fails on a write-only descriptor.
        let is_allocated = self.run_modifying_syscall("preallocate", |file| {
            match rustix::io::retry_on_intr(|| rustix::fs::fallocate(file, FallocateFlags::empty(), 0, size as u64)) {
                Err(rustix::io::Errno::OPNOTSUPP) => Ok(false),
                result => Ok(result.map(|()| true)?),
            }
        })?;
        if !is_allocated {
            let zeros = vec![0; ZERO_FILL_BYTES];
            for offset in (self.get_size()?..size).step_by(zeros.len()) {
                // SAFETY: the length is at most that of `zeros`.
                unsafe { self.write(offset, zeros.as_ptr(), zeros.len().min(size - offset)) }?;
            }
        }
        Ok(())
    }

    pub fn sync(&self) -> Result {
        if !self.is_dirty.replace(false) {
            return Ok(());
        }
        let synced = self.run_syscall("sync", |file| match file.sync_data() {
            // A device such as /dev/null does not support `fdatasync`.
            Err(cause) if cause.raw_os_error() == Some(libc::EINVAL) => Ok(()),
            result => result,
        });
        synced.inspect_err(|_| self.is_dirty.set(true))
    }

    /// Reports the write errors that a network file system defers until `close`. Closes a duplicate descriptor, so that
    /// the original stays valid for other threads.
    pub fn close(&self) -> Result {
        self.run_syscall("close", |file| {
            let Ok(copy) = file.try_clone() else { return Ok(()) };
            // SAFETY: this function owns the duplicate descriptor.
            if unsafe { libc::close(copy.into_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        })
    }

    /// Closes the file before it is deleted: NFS renames an open file to `.nfs*`, which keeps its directory from being
    /// removed. The descriptor number stays allocated, and later transfers fail with `EBADF`.
    pub fn release_file(&self) {
        if let Ok(placeholder) = rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            // SAFETY: both descriptors are open, and `self.file` still owns its number afterwards.
            lock::unlocked(|| unsafe { libc::dup3(placeholder.as_raw_fd(), self.file.as_raw_fd(), libc::O_CLOEXEC) });
        }
    }

    /// Runs `operation` with `range` locked. `operation` must not wait for another rank.
    pub fn with_lock<T>(
        &self, range: Range<usize>, is_exclusive: bool, operation: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let set_lock = |kind: c_int| {
            let (l_start, l_len) = (range.start as libc::off_t, range.len() as libc::off_t);
            let request = libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start, l_len, l_pid: 0 };
            // SAFETY: the call only reads `request`.
            retry_on_interrupt(|| unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_OFD_SETLKW, &request) } as isize)
                .map_err(|cause| convert_error("lock", &self.path, cause))
        };
        set_lock(if is_exclusive { libc::F_WRLCK } else { libc::F_RDLCK })?;
        self.is_locked.set(true);
        let result = operation();
        self.is_locked.set(false);
        set_lock(libc::F_UNLCK).and(result)
    }
}
