//! Inquiries about the library and the machine, and timers (MPI 5.0, §9.1 and §9.6).

use super::prelude::*;
use crate::object::Info;
use crate::os::cpu_topology;
use crate::os::process::get_host_name;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

/// The version of the MPI standard that the library implements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Get_version(version: *mut c_int, subversion: *mut c_int) -> c_int {
    call!(Get_version(version, subversion) => put!(version, MPI_VERSION).and(put!(subversion, MPI_SUBVERSION)))
}

/// The library's name, version and ABI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Get_library_version(version: *mut c_char, resultlen: *mut c_int) -> c_int {
    call!(Get_library_version(version, resultlen) => {
        let (release, build) = (env!("CARGO_PKG_VERSION"), if cfg!(feature = "debug") { ", debug build" } else { "" });
        let text = format!("Ferry {release} (MPI {MPI_VERSION}.{MPI_SUBVERSION}, {ABI_NAME} ABI{build})");
        put_text!(version, resultlen, MPI_MAX_LIBRARY_VERSION_STRING, text)
    })
}

/// The name of this host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Get_processor_name(name: *mut c_char, resultlen: *mut c_int) -> c_int {
    call!(Get_processor_name(name, resultlen) =>
        put_text!(name, resultlen, MPI_MAX_PROCESSOR_NAME, get_host_name()))
}

/// For each hardware resource type, whether this process is bound to a single instance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Get_hw_resource_info(hw_info: *mut MPI_Info) -> c_int {
    call!(Get_hw_resource_info(hw_info) => {
        let entries = cpu_topology::RESOURCES.map(|(resource, name)| (name, resource.get_instance_id().is_some().to_string()));
        put!(hw_info, Info::from_iter(entries).into_handle()?)
    })
}

fn to_seconds(time: Timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// Seconds on a monotonic clock that all processes of a host share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Wtime() -> f64 {
    profiling_alias!(Wtime);
    to_seconds(clock_gettime(ClockId::Monotonic))
}

/// The resolution of `MPI_Wtime`, in seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Wtick() -> f64 {
    profiling_alias!(Wtick);
    to_seconds(clock_getres(ClockId::Monotonic))
}

/// A no-op that profiling tools can override.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Pcontrol(level: c_int, _: ...) -> c_int {
    call!(Pcontrol(level) => Ok(()))
}
