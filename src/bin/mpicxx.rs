//! `mpicxx` for `cargo install`, which cannot install the link to `mpicc` that other installations have.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

fn main() -> std::io::Result<()> {
    Err(Command::new(env::current_exe()?.with_file_name("mpicc")).arg0("mpicxx").args(env::args_os().skip(1)).exec())
}
