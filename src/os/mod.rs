//! System calls, C library helpers and CPU instructions. This module imports nothing else from Ferry.

pub mod allocator;
pub mod arch;
pub mod cpu_topology;
pub mod descriptors;
pub mod idle_threads;
pub mod memcpy;
pub mod process;
pub mod signal;
pub mod stdio;
pub mod sync;
pub mod threads;
pub mod unmap_monitor;
