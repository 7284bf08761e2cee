//! Which of Ferry's libraries replaces each library of another MPI implementation.

use crate::object_file::with_object_file;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use elf::abi::DT_SONAME;

pub struct Replacement {
    /// Sonames, and the unversioned names that programs pass to `dlopen`.
    names: &'static [&'static str],
    /// Files in Ferry's `lib`. The first that exists is loaded.
    pub files: &'static [&'static str],
    /// Continues "PROGRAM needs LIBRARY, " if none exists.
    pub remedy: &'static str,
}

const NOT_INSTALLED_REMEDY: &str = "but this installation lacks that ABI: build Ferry without setting ABIS";

/// Debian's names start with `libmpich`, and MVAPICH's end with `.0`. The C++ library is replaced by the C library,
/// since `mpicxx` links it into programs that never call it. Intel's `mpicc` does the same with the Fortran library.
#[rustfmt::skip]
const REPLACEMENTS: &[Replacement] = &[
    Replacement {
        names: &[
            "libmpi.so", "libmpi.so.0", "libmpi.so.12", "libmpich.so", "libmpich.so.12",
            "libmpicxx.so", "libmpicxx.so.0", "libmpicxx.so.12", "libmpichcxx.so", "libmpichcxx.so.12",
        ],
        files: &["libmpi.so.12"],
        remedy: NOT_INSTALLED_REMEDY,
    },
    Replacement {
        names: &["libmpifort.so", "libmpifort.so.0", "libmpifort.so.12", "libmpichfort.so", "libmpichfort.so.12"],
        files: &["libmpifort.so.12", "libmpi.so.12"],
        remedy: NOT_INSTALLED_REMEDY,
    },
    Replacement { names: &["libmpi_abi.so", "libmpi_abi.so.1"], files: &["libmpi_abi.so.1"], remedy: NOT_INSTALLED_REMEDY },
    Replacement {
        names: &["libmpi.so.40", "libmpi_cxx.so", "libmpi_cxx.so.40"],
        files: &["ferry/libmpi.so.40"],
        remedy: NOT_INSTALLED_REMEDY,
    },
    Replacement {
        names: &[
            "libmpi_mpifh.so", "libmpi_usempi_ignore_tkr.so", "libmpi_usempif08.so",
            "libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40", "libmpi_usempif08.so.40",
        ],
        files: &["ferry/libmpi_mpifh.so.40"],
        remedy: NOT_INSTALLED_REMEDY,
    },
    Replacement {
        names: &["libmpi.so.20"],
        files: &[],
        remedy: "which belongs to Open MPI 2, whose ABI Ferry does not have: recompile it with Ferry's mpicc",
    },
];

/// Drops the minor versions, and the hash that auditwheel adds: `libmpi-1a2b3c4d.so.12.4.0` becomes `libmpi.so.12`.
fn normalize_name(file_name: &[u8]) -> Option<String> {
    let (stem, versions) = str::from_utf8(file_name).ok()?.split_once(".so")?;
    let is_hash = |suffix: &str| suffix.len() == 8 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem = stem.rsplit_once('-').filter(|(_, suffix)| is_hash(suffix)).map_or(stem, |(stem, _)| stem);
    Some(format!("{stem}.so{}", versions.split('.').take(2).collect::<Vec<_>>().join(".")))
}

/// `library` is a `DT_NEEDED` entry or the argument of `dlopen`.
pub fn find_replacement(library: &[u8]) -> Option<&'static Replacement> {
    let file_name = library.rsplit(|&byte| byte == b'/').next().filter(|name| name.starts_with(b"libmpi"))?;
    // For a path such as PREFIX/lib/libmpi.so, only the soname identifies the ABI.
    let read_soname = || with_object_file(library, |file| file.get_dynamic_strings(DT_SONAME).next().map(Vec::from))?;
    let soname = (library != file_name).then(read_soname).flatten();
    let name = normalize_name(soname.as_deref().unwrap_or(file_name))?;
    REPLACEMENTS.iter().find(|replacement| replacement.names.contains(&name.as_str()))
}
