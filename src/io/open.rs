//! Opening and deleting files (MPI 5.0, §15.2.1 and §15.2.3).

use super::agreement::{agree_on_argument, agree_on_result, run_on_root};
use super::file::{DEFAULT_ERRHANDLER, FILES, File};
use super::hints::{self, Hints, Striping};
use super::shared_pointer::SharedPointer;
use super::storage::{self, Storage};
use super::view::View;
use super::{lustre, mount};
use crate::abi::*;
use crate::coll::CollComm;
use crate::comm::Comm;
use crate::object::{ErrhandlerSlot, Info};
use crate::runtime::{Error, Result, lock};
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::rc::Rc;

fn check_amode(amode: c_int) -> Result {
    const ACCESS_MODES: c_int = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
    const CREATION_MODES: c_int = MPI_MODE_CREATE | MPI_MODE_EXCL;
    const OTHER_MODES: c_int = MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    let reason = match amode & ACCESS_MODES {
        _ if amode & !(ACCESS_MODES | CREATION_MODES | OTHER_MODES) != 0 => {
            "must have only the MPI_MODE_ bits of files"
        }
        MPI_MODE_RDONLY if amode & CREATION_MODES != 0 => "MPI_MODE_RDONLY excludes MPI_MODE_CREATE and MPI_MODE_EXCL",
        MPI_MODE_RDWR if amode & MPI_MODE_SEQUENTIAL != 0 => "MPI_MODE_RDWR excludes MPI_MODE_SEQUENTIAL",
        MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR => return Ok(()),
        _ => "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR",
    };
    Err(error!(MPI_ERR_AMODE, "amode is {amode:#x}, but {reason}"))
}

/// Returns the value that `amode` has in MPICH's ABI, so that ranks of different ABIs can compare it.
fn to_wire_amode(amode: c_int) -> i64 {
    #[rustfmt::skip]
    const MODES: [c_int; 9] = [
        MPI_MODE_CREATE, MPI_MODE_RDONLY, MPI_MODE_WRONLY, MPI_MODE_RDWR, MPI_MODE_DELETE_ON_CLOSE,
        MPI_MODE_UNIQUE_OPEN, MPI_MODE_EXCL, MPI_MODE_APPEND, MPI_MODE_SEQUENTIAL,
    ];
    MODES.iter().enumerate().map(|(bit, mode)| i64::from(amode & mode != 0) << bit).sum()
}

/// `striping` is `None` unless the directory is on Lustre.
fn create_file(path: &Path, options: &mut OpenOptions, striping: Option<Striping>) -> Result<Storage> {
    let Some(striping) = striping else { return Storage::open(path, options) };
    let storage = Storage::open(path, options.custom_flags(lustre::O_LOV_DELAY_CREATE))?;
    storage.set_lustre_layout(striping).map(|()| storage)
}

/// With `MPI_MODE_CREATE` in `amode`, rank 0 has already created the file.
fn open_existing_file(path: &Path, options: &OpenOptions, amode: c_int) -> Result<Storage> {
    Storage::open(path, options).or_else(|error| {
        // `O_CREAT` bypasses a cached negative lookup. On a node-local file system it would create a second file.
        let is_stale_lookup = error.class() == MPI_ERR_NO_SUCH_FILE
            && amode & MPI_MODE_CREATE != 0
            && lock::unlocked(|| mount::is_in_nfs_directory(path));
        if is_stale_lookup { Storage::open(path, options.clone().create(true)) } else { Err(error) }
    })
}

pub fn open(comm: &Comm, name: &[u8], amode: c_int, info: &Info) -> Result<MPI_File> {
    ensure!(!comm.is_inter(), MPI_ERR_COMM, "comm is an intercommunicator, which cannot open a file");
    let (team, path) = (comm.team.fork(), storage::parse_file_name(name));
    let mut options = OpenOptions::new();
    options.read(amode & MPI_MODE_WRONLY == 0).write(amode & MPI_MODE_RDONLY == 0).mode(hints::get_permissions(info));
    let (storage, is_single_client, hints, shared_pointer, position) = team.run(async |call| {
        agree_on_argument(call, "amode", check_amode(amode).map(|()| ((), to_wire_amode(amode)))).await?;
        let striping = Some(Striping::from_info(info)).filter(|&striping| {
            call.rank() == 0
                && striping != Striping::default()
                && lock::unlocked(|| lustre::is_in_lustre_directory(&path))
        });
        // Only rank 0 creates the file, so that MPI_MODE_EXCL applies to the group.
        let create =
            || create_file(&path, options.clone().create(true).create_new(amode & MPI_MODE_EXCL != 0), striping);
        let created = run_on_root(call, || (amode & MPI_MODE_CREATE != 0).then(create).transpose()).await?;
        let opened = created.map_or_else(|| open_existing_file(&path, &options, amode), Ok);
        let get_start_position =
            |storage: &Storage| if amode & MPI_MODE_APPEND != 0 { storage.get_size() } else { Ok(0) };
        let (position, mut storage) =
            agree_on_result(call, opened.and_then(|storage| Ok((get_start_position(&storage)?, storage)))).await?;
        let client_ids = call.allgather_value(storage.get_client_id()).await;
        let is_single_client = client_ids.iter().all(|&client_id| client_id == client_ids[0]);
        if is_single_client && amode & MPI_MODE_UNIQUE_OPEN != 0 {
            storage.enable_page_cache();
        }
        let mut hints = Hints::new(call.size(), team.is_intranode()).updated(info, call.size());
        hints.striping = striping.unwrap_or_default();
        let (hints, shared_pointer) =
            (call.bcast_value(hints, 0).await, SharedPointer::open(call, &storage.path).await);
        if amode & MPI_MODE_APPEND != 0 {
            shared_pointer.set_position(call, call.bcast_value(position, 0).await).await?;
        }
        Ok::<_, Error>((storage, is_single_client, hints, shared_pointer, position))
    })??;
    debug!(1, "{} ranks opened {:?} with {hints:?}", comm.size(), storage.path);
    FILES.insert_with(|handle| {
        Rc::new(File {
            handle,
            amode,
            is_atomic: Cell::new(false),
            errhandler: ErrhandlerSlot::new(DEFAULT_ERRHANDLER.borrow().clone()),
            team,
            name: path,
            storage,
            is_single_client,
            hints: Cell::new(hints),
            view: RefCell::new(Rc::new(View::default_view())),
            position: Cell::new(position),
            shared_pointer,
            split_collective: RefCell::new(None),
            background_access_count: Cell::new(0),
        })
    })
}

pub fn delete(name: &[u8]) -> Result {
    storage::delete(&storage::parse_file_name(name))
}
