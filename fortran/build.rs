use anyhow::{Context, Result};
use std::path::PathBuf;
use std::{env, fs};
use xtask::fortran;

fn main() -> Result<()> {
    // The generator also reads mpi.h, but the ABI fixes the prototypes that it uses.
    println!("cargo::rerun-if-changed=procedures.txt");
    println!("cargo::rerun-if-changed=../src/abi");
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    env::set_current_dir("..")?;
    let interface = if cfg!(feature = "openmpi-abi") { fortran::OPEN_MPI } else { fortran::MPICH };
    Ok(fs::write(output_directory.join("wrappers.rs"), fortran::render_library(&interface)?)?)
}
