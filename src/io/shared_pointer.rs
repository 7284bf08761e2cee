//! The shared file pointer. Accessing it never depends on another rank calling MPI.

use super::agreement::run_on_root;
use super::mount;
use super::storage::{self, Storage};
use crate::abi::{MPI_ERR_ACCESS, MPI_ERR_NO_SUCH_FILE, MPI_ERR_READ_ONLY};
use crate::coll::{CollComm, CollContext};
use crate::os::process::get_random_u64;
use crate::runtime::{Result, lock};
use crate::shmem::CountedSegment;
use std::cell::{Cell, OnceCell};
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

pub enum SharedPointer {
    Local(Cell<usize>),
    InMemory(CountedSegment),
    /// A hidden file in the data file's directory, created on first use. While it is absent or empty, the pointer is
    /// `initial_position`.
    InFile {
        path: PathBuf,
        storage: OnceCell<Storage>,
        initial_position: Cell<usize>,
    },
}

impl SharedPointer {
    /// Collective. The pointer starts at 0.
    pub async fn open(call: &CollContext<'_>, data_path: &Path) -> Self {
        if call.size() == 1 {
            return Self::Local(Cell::new(0));
        }
        if let Some(segment) = call.create_shared_segment(size_of::<usize>(), true).await {
            return Self::InMemory(segment);
        }
        let name = format!(".ferry-pointer-{:016x}", call.bcast_value(get_random_u64(), 0).await);
        Self::InFile { path: data_path.with_file_name(name), storage: OnceCell::new(), initial_position: Cell::new(0) }
    }

    pub fn get(&self) -> Result<usize> {
        self.update(|position| position)
    }

    pub fn is_in_file(&self) -> bool {
        matches!(self, Self::InFile { .. })
    }

    /// Collective, with the same `position` on every rank.
    pub async fn set_position(&self, call: &CollContext<'_>, position: usize) -> Result {
        if let Self::InFile { storage, initial_position, .. } = self
            && !call.allgather_value(u8::from(storage.get().is_some())).await.contains(&1)
        {
            initial_position.set(position);
            return Ok(());
        }
        run_on_root(call, || self.update(|_| position)).await.map(drop)
    }

    /// Applies `change` atomically, and returns the previous position.
    pub fn update(&self, change: impl Fn(usize) -> usize) -> Result<usize> {
        match self {
            Self::Local(position) => Ok(position.replace(change(position.get()))),
            Self::InMemory(segment) => {
                // SAFETY: the segment is zero-initialised, aligned, and accessed only as this atomic.
                Ok(unsafe { AtomicUsize::from_ptr(segment.as_ptr().cast()) }.update(SeqCst, SeqCst, change))
            }
            Self::InFile { path, storage, initial_position } => {
                let initial_position = initial_position.get();
                if storage.get().is_none() {
                    let is_unchanged = change(initial_position) == initial_position;
                    // Only `O_CREAT` is certain to bypass a negative lookup that the NFS client has cached.
                    let should_create = !is_unchanged || lock::unlocked(|| mount::is_in_nfs_directory(path));
                    let is_absent = |class| matches!(class, MPI_ERR_NO_SUCH_FILE | MPI_ERR_ACCESS | MPI_ERR_READ_ONLY);
                    let mut options = OpenOptions::new();
                    match Storage::open(path, options.read(true).write(true).create(should_create).mode(0o600)) {
                        Ok(opened) => drop(storage.set(opened)),
                        Err(error) if is_unchanged && is_absent(error.class()) => {}
                        Err(error) => return Err(error),
                    }
                }
                storage
                    .get()
                    .map_or(Ok(initial_position), |storage| Self::update_file(storage, initial_position, change))
            }
        }
    }

    fn update_file(storage: &Storage, initial_position: usize, change: impl Fn(usize) -> usize) -> Result<usize> {
        let mut bytes = initial_position.to_le_bytes();
        storage.with_lock(0..bytes.len(), true, || {
            // SAFETY: the length is that of `bytes`.
            unsafe { storage.read(0, bytes.as_mut_ptr(), bytes.len()) }?;
            let old = usize::from_le_bytes(bytes);
            let new = change(old);
            if new != old {
                // SAFETY: the length is that of the encoded position.
                unsafe { storage.write(0, new.to_le_bytes().as_ptr(), bytes.len()) }?;
            }
            Ok(old)
        })
    }

    /// Every rank calls this before `remove`.
    pub fn release_file(&self) {
        if let Self::InFile { storage, .. } = self {
            storage.get().inspect(|storage| storage.release_file());
        }
    }

    /// One rank calls this, after the last use of the pointer on any rank.
    pub fn remove(&self) {
        if let Self::InFile { path, .. } = self {
            drop(storage::delete(path));
        }
    }
}
