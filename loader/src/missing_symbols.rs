//! Finds the MPI symbols that an object imports and no loaded object defines.

use crate::object_file::with_object_file;
use alloc::string::String;
use alloc::vec::Vec;

/// Symbol prefixes, and the text that continues "PROGRAM needs SYMBOL, ".
const REMEDIES: [(&[&str], &str); 4] = [
    (&["ompi_", "OMPI_"], "which is internal to Open MPI: configure and recompile it with Ferry's mpicc"),
    (
        &["_ZN3MPI", "_ZNK3MPI", "_ZTIN3MPI", "_ZTVN3MPI"],
        "one of the C++ bindings that MPI 3.0 removed: change it to the C bindings, and recompile it with Ferry's mpicxx",
    ),
    (
        &["mpi_", "pmpi_", "mpix_", "mpir_", "__mpi_", "__pmpi_"],
        "which Ferry's Fortran library does not define: recompile it with Ferry's mpifort",
    ),
    (
        &["MPI", "PMPI", "QMPI_", "I_MPI_"],
        "an extension of another MPI library that Ferry does not have: configure and recompile it with Ferry's mpicc",
    ),
];

pub struct MissingSymbol {
    pub name: String,
    pub remedy: &'static str,
    /// The program runs unless it calls the function.
    pub is_lazy: bool,
}

fn find_remedy(symbol: &str) -> Option<&'static str> {
    let mut rows = REMEDIES.iter();
    rows.find(|(prefixes, _)| prefixes.iter().any(|prefix| symbol.starts_with(prefix))).map(|&(_, remedy)| remedy)
}

/// Returns one missing symbol of `importer`, preferring one that prevents loading.
pub fn find_missing_symbol<'a>(
    importer: &[u8], loaded_objects: impl Iterator<Item = &'a Vec<u8>>,
) -> Option<MissingSymbol> {
    let mut missing: Vec<_> = with_object_file(importer, |file| {
        file.get_imports()
            .filter_map(|import| {
                let remedy = find_remedy(import.name)?;
                Some(MissingSymbol { name: import.name.into(), remedy, is_lazy: import.is_lazy })
            })
            .collect()
    })?;
    for provider in loaded_objects.filter(|path| *path != importer) {
        if missing.is_empty() {
            break;
        }
        with_object_file(provider, |file| missing.retain(|symbol| !file.has_definition(&symbol.name)));
    }
    missing.into_iter().min_by_key(|symbol| symbol.is_lazy)
}
