//! The functions of Open MPI's `mpi-ext.h`.

use crate::api::prelude::*;
use crate::comm::COMMS;
use crate::os::cpu_topology::{count_online_cpus, format_cpus, get_allowed_cpus};

/// Exports each function under its `MPIX_` and `PMPIX_` names.
macro_rules! export_aliases {
    ($($name:ident),+) => {$(
        profiling_alias!(MPIX::$name);
        const _: () = {
            #[unsafe(naked)]
            #[unsafe(export_name = concat!("P", get_c_name!(MPIX::$name)))]
            extern "C" fn alias() {
                std::arch::naked_asm!(concat!($crate::tail_jump!(), " P", get_c_name!($name)))
            }
        };
    )+};
}

// Open MPI 4.1 has the persistent collectives as extensions.
export_aliases! {
    Allgather_init, Allgatherv_init, Allreduce_init, Alltoall_init, Alltoallv_init, Alltoallw_init, Barrier_init,
    Bcast_init, Exscan_init, Gather_init, Gatherv_init, Neighbor_allgather_init, Neighbor_allgatherv_init,
    Neighbor_alltoall_init, Neighbor_alltoallv_init, Neighbor_alltoallw_init, Reduce_init, Reduce_scatter_block_init,
    Reduce_scatter_init, Scan_init, Scatter_init, Scatterv_init
}

/// Returns 1 if buffers may be in CUDA device memory, and otherwise 0.
#[unsafe(no_mangle)]
extern "C" fn MPIX_Query_cuda_support() -> c_int {
    0
}

/// Returns 1 if buffers may be in ROCm device memory, and otherwise 0.
#[unsafe(no_mangle)]
extern "C" fn MPIX_Query_rocm_support() -> c_int {
    0
}

/// Describes the binding that the launcher chose, the current one and the host's CPUs, as lists in either format.
#[unsafe(no_mangle)]
unsafe extern "C" fn OMPI_Affinity_str(
    _format: c_int, ompi_bound: *mut c_char, current_binding: *mut c_char, exists: *mut c_char,
) -> c_int {
    const OMPI_AFFINITY_STRING_MAX: usize = 1024;
    let process_cpus = get_allowed_cpus(std::process::id() as i32);
    let lists = [process_cpus, get_allowed_cpus(0), (0..count_online_cpus()).collect()];
    for (output, cpus) in [ompi_bound, current_binding, exists].into_iter().zip(lists) {
        write_text(format!("CPUs {}", format_cpus(&cpus)), output, OMPI_AFFINITY_STRING_MAX);
    }
    MPI_SUCCESS
}

// User-level fault mitigation, which mpi4py imports. The failure of a process ends the job, so a running program has
// seen none.

unsafe extern "C" {
    fn PMPI_Comm_dup(comm: MPI_Comm, newcomm: *mut MPI_Comm) -> c_int;
    fn PMPI_Iallreduce(
        sendbuf: *const c_void, recvbuf: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op, comm: MPI_Comm,
        request: *mut MPI_Request,
    ) -> c_int;
    fn PMPI_Allreduce(
        sendbuf: *const c_void, recvbuf: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op, comm: MPI_Comm,
    ) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_revoke(comm: MPI_Comm) -> c_int {
    call!(MPIX::Comm_revoke(comm) on comm => {
        COMMS.get(comm)?;
        Err(error!(MPI_ERR_UNSUPPORTED_OPERATION, "comm cannot be revoked, because Ferry has no fault tolerance"))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_is_revoked(comm: MPI_Comm, flag: *mut c_int) -> c_int {
    call!(MPIX::Comm_is_revoked(comm, flag) on comm => COMMS.get(comm).and_then(|_| put!(flag, 0)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_failure_ack(comm: MPI_Comm) -> c_int {
    call!(MPIX::Comm_failure_ack(comm) on comm => COMMS.get(comm).map(drop))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_ack_failed(comm: MPI_Comm, num_to_ack: c_int, num_acked: *mut c_int) -> c_int {
    call!(MPIX::Comm_ack_failed(comm, num_to_ack, num_acked) on comm => COMMS.get(comm).and_then(|_| put!(num_acked, 0)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_failure_get_acked(comm: MPI_Comm, group: *mut MPI_Group) -> c_int {
    call!(MPIX::Comm_failure_get_acked(comm, group) on comm => COMMS.get(comm).and_then(|_| put!(group, MPI_GROUP_EMPTY)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_get_failed(comm: MPI_Comm, group: *mut MPI_Group) -> c_int {
    call!(MPIX::Comm_get_failed(comm, group) on comm => COMMS.get(comm).and_then(|_| put!(group, MPI_GROUP_EMPTY)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_shrink(comm: MPI_Comm, newcomm: *mut MPI_Comm) -> c_int {
    profiling_alias!(MPIX::Comm_shrink);
    PMPI_Comm_dup(comm, newcomm)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_iagree(comm: MPI_Comm, flag: *mut c_int, request: *mut MPI_Request) -> c_int {
    profiling_alias!(MPIX::Comm_iagree);
    PMPI_Iallreduce(MPI_IN_PLACE, flag.cast(), 1, MPI_INT, MPI_BAND, comm, request)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PMPIX_Comm_agree(comm: MPI_Comm, flag: *mut c_int) -> c_int {
    profiling_alias!(MPIX::Comm_agree);
    let input = flag.as_ref().copied().unwrap_or_default();
    PMPI_Allreduce((&raw const input).cast(), flag.cast(), 1, MPI_INT, MPI_BAND, comm)
}
