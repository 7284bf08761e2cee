//! Generates `mpi.h` from the files in `xtask/templates`.

use crate::declarations::{Declaration, Kind};
use xtask::abi::Abi;
use xtask::constants::{Constant, Section};

pub fn get_output_path(abi: Abi) -> &'static str {
    match abi {
        Abi::Mpich => "include/mpi.h",
        Abi::Standard => "include/mpi_abi/mpi.h",
        Abi::OpenMpi => unreachable!("programs use Open MPI's own header"),
    }
}

pub fn render_header(abi: Abi, version: &str, sections: &[Section], declarations: &[Declaration]) -> String {
    let (abi_name, types) = match abi {
        Abi::Mpich => ("MPICH", include_str!("../templates/mpich.h")),
        Abi::Standard => ("standard", include_str!("../templates/standard.h")),
        Abi::OpenMpi => unreachable!("programs use Open MPI's own header"),
    };
    let constants: Vec<_> = sections.iter().map(render_section).collect();
    let functions: Vec<_> =
        declarations.iter().filter(|item| item.abi.is_none_or(|only| only == abi)).map(render_declaration).collect();
    include_str!("../templates/mpi.h")
        .replace("@ABI@", abi_name)
        .replace("@VERSION@", version)
        .replace("@TYPES@\n", types)
        .replace("@CONSTANTS@\n", &constants.join("\n"))
        .replace("@FUNCTIONS@\n", &functions.join("\n"))
}

fn render_section(section: &Section) -> String {
    format!("/* {} */\n{}", section.title, section.constants.iter().map(render_constant).collect::<String>())
}

fn render_constant(Constant { name, base_type, pointer_depth, value }: &Constant) -> String {
    let expression = match (base_type.trim_start_matches("c_"), *pointer_depth) {
        // An `int` has no cast, so that `#if` can evaluate it.
        ("int", 0) if value.starts_with('-') => format!("({value})"),
        ("int", 0) => value.clone(),
        (c_type, 0) => format!("(({c_type}){value})"),
        (c_type, depth) => format!("(({c_type} {}){value})", "*".repeat(depth)),
    };
    format!("#define {name} {expression}\n")
}

fn render_declaration(Declaration { kind, summary, prototype, .. }: &Declaration) -> String {
    let comment = summary.as_ref().map(|text| format!("/* {} */\n", text.replace('`', "").replace('§', "section ")));
    let code = match kind {
        Kind::Function => format!("{}\n{prototype}\n", prototype.replacen("PMPI", "MPI", 1)),
        Kind::Callback => format!("{prototype}\n{}", render_errhandler_alias(prototype).unwrap_or_default()),
    };
    comment.unwrap_or_default() + &code
}

/// Each `MPI_*_errhandler_function` also has the deprecated name `MPI_*_errhandler_fn`.
fn render_errhandler_alias(typedef: &str) -> Option<String> {
    let (_, prefix) = typedef.split_once("_errhandler_function)")?.0.rsplit_once('(')?;
    Some(format!("typedef {prefix}_errhandler_function {prefix}_errhandler_fn;\n"))
}
