//! Dynamic processes (MPI 5.0, §11.8 to §11.10).

mod ports;
mod spawn;

pub use spawn::connect_to_parent;

use super::comm::{check_rank, get_intracomm, put_new_comm};
use super::prelude::*;
use crate::comm::Comm;

/// The common body of the rooted collectives that return an intercommunicator.
unsafe fn put_rooted_intercomm(
    comm: MPI_Comm, root: c_int, newcomm: *mut MPI_Comm, create: impl FnOnce(&Comm, usize) -> Result<Comm>,
) -> Result {
    put_new_comm(newcomm, || {
        let comm = get_intracomm(comm)?;
        let root = check_rank("root", root, comm.size()).map_err(|cause| error!(MPI_ERR_ROOT, "{cause}"))?;
        create(&comm, root).map(Some)
    })
}
