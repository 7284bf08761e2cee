//! Writes `mpif.h` and the source of the Fortran modules to a directory. Run it in the repository root.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::{env, fs};
use xtask::fortran;

fn main() -> Result<()> {
    let directory = PathBuf::from(env::args_os().nth(1).context("usage: fortran-sources OUTPUT_DIRECTORY")?);
    fs::create_dir_all(&directory)?;
    for (name, contents) in fortran::render_fortran_sources()? {
        fs::write(directory.join(name), contents).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}
