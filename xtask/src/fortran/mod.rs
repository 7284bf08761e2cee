//! Generates the Fortran bindings from `fortran/procedures.txt`.
//!
//! The Fortran sources contain only declarations. Every symbol that they refer to is defined in Rust, so the library
//! is built without a Fortran compiler and serves all of them.

mod binary_interface;
mod constants;
mod interfaces;
mod module_symbols;
mod procedures;
mod prototypes;
mod wrappers;

pub use binary_interface::{BinaryInterface, MPICH, OPEN_MPI};

use anyhow::{Context, Result};
use procedures::Binding;
use std::fs;

/// Returns the name and contents of `mpif.h` and of the modules' source, which have MPICH's ABI.
pub fn render_fortran_sources() -> Result<Vec<(&'static str, String)>> {
    let (procedures, constants) = (procedures::read_procedures()?, constants::read_constants(&MPICH)?);
    let expansions = [
        ("@SENTINELS@\n", read_file("fortran/templates/mpich/sentinels.h")?),
        ("@F08_SENTINELS@\n", read_file("fortran/templates/mpich/sentinels.f90")?),
        ("@STATUS_COMPONENTS@", "count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR".to_owned()),
        ("@CONSTANTS@\n", constants::render_constants(&constants, Binding::Legacy)),
        ("@F08_CONSTANTS@\n", constants::render_constants(&constants, Binding::F08)),
        ("@HANDLE_TYPES@\n", interfaces::render_handle_types()),
        ("@INTERFACES@\n", interfaces::render_interfaces(&procedures, Binding::Legacy)),
        ("@F08_INTERFACES@\n", interfaces::render_interfaces(&procedures, Binding::F08)),
    ];
    let declarations = [("@DECLARATIONS@\n", read_file("fortran/templates/declarations.h")?)];
    let expand_template = |name| {
        let template = read_file(&format!("fortran/templates/{name}"))?;
        Ok((name, declarations.iter().chain(&expansions).fold(template, |text, (key, value)| text.replace(key, value))))
    };
    ["mpif.h", "modules.f90"].into_iter().map(expand_template).collect()
}

/// Returns the generated Rust source of the Fortran library.
pub fn render_library(interface: &BinaryInterface) -> Result<String> {
    let mut procedures = procedures::read_procedures()?;
    procedures.retain(|procedure| interface.has_procedure(procedure));
    let mut assembly = module_symbols::render_module_symbols(interface, &constants::read_constants(interface)?);
    let wrappers = wrappers::render_wrappers(interface, &procedures, &mut assembly);
    let declarations = prototypes::render_declarations("include/mpi.h", &procedures)?;
    let offset = interface.keyval_offset;
    Ok(format!(
        "pub const KEYVAL_OFFSET: c_int = {offset};\n{declarations}{wrappers}std::arch::global_asm!(\"\n{assembly}\");\n"
    ))
}

fn read_file(path: &str) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path}"))
}

fn render_alias(alias: &str, target: &str) -> String {
    format!(".globl {alias}\n.set {alias}, {target}\n")
}
