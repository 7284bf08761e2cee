//! What differs between the Fortran libraries of MPI implementations. In a symbol pattern, `{name}` is the procedure's
//! name in lower case and `{NAME}` in upper case.

use super::procedures::{Binding, Procedure, Type};
use crate::abi::Abi;

pub struct BinaryInterface {
    pub abi: Abi,
    /// The handle types that are not an `int` in C.
    pub converted_handles: &'static [&'static str],
    /// Whether `mpi_f08` passes a buffer as a descriptor, and has the large-count procedures.
    pub has_descriptors: bool,
    /// Whether `procedures.txt` lists the ABI's `MPIX_` procedures. Otherwise those are the persistent collectives.
    pub has_listed_extensions: bool,
    /// The Fortran value of a predefined keyval minus its C value.
    pub keyval_offset: i64,
    /// Other spellings of `{name}_`, for compilers and flags that mangle names differently.
    pub legacy_aliases: &'static [&'static str],
    /// Replacements that give other spellings of an `mpi_f08` specific procedure. Each also applies to the results of
    /// the previous ones.
    pub f08_aliases: &'static [(&'static str, &'static str)],
    /// The gfortran modules that define `TYPE(MPI_Comm)`, the other handle types and `TYPE(MPI_Status)`.
    pub type_modules: &'static [&'static str],
    /// Other derived types: the module that contains the descriptor, the qualified name, and the size in bytes.
    pub other_types: &'static [(&'static str, &'static str, usize)],
    /// The prefixes that give the symbols of the predefined handles of `mpi_f08`, each with a suffix that it drops.
    pub constant_symbols: &'static [(&'static str, &'static str)],
    /// Functions of `fortran/src`, and the symbols that they implement. Braces expand as in a shell, `{HANDLE}` to each
    /// handle type, and `{RANK}` to each array rank.
    pub module_procedures: &'static [(&'static str, &'static str)],
}

pub const MPICH: BinaryInterface = BinaryInterface {
    abi: Abi::Mpich,
    converted_handles: &["File"],
    has_descriptors: true,
    has_listed_extensions: true,
    keyval_offset: 1,
    legacy_aliases: &["{name}", "{name}__", "{NAME}"],
    // MPICH 4.0 and 4.1 name the large-count procedures `_large`.
    f08_aliases: &[
        ("_c_f08_", "_f08_large_"),
        ("_c_f08ts_", "_f08ts_large_"),
        ("pmpi_", "pmpir_"),
        ("pmpix_", "pmpixr_"),
    ],
    type_modules: &["mpi_f08_types", "mpi_constants"],
    other_types: &[
        ("mpi_f08_types", "mpi_f08_types_Mpix_stream", 4),
        ("mpi_constants", "mpi_constants_Mpix_stream", 4),
        ("mpi_c_interface_types", "mpi_c_interface_types_C_status", 20),
        ("mpi_c_interface_types", "__iso_c_binding_C_ptr", 8),
        ("mpi_c_interface_types", "__iso_c_binding_C_funptr", 8),
    ],
    constant_symbols: &[("__mpi_f08_compile_constants_MOD_", "")],
    module_procedures: &[
        ("ferry_are_handles_equal", "__mpi_constants_MOD_{HANDLE}eq"),
        ("ferry_are_handles_equal", "__mpi_f08_types_MOD_mpi_{HANDLE}_{eq,f08_eq_f,f_eq_f08}"),
        ("ferry_are_handles_different", "__mpi_constants_MOD_{HANDLE}neq"),
        ("ferry_are_handles_different", "__mpi_f08_types_MOD_mpi_{HANDLE}_{neq,f08_neq_f,f_neq_f08}"),
        ("mpi_status_f082f_", "__mpi_f08_types_MOD_mpi_status_f082f"),
        ("mpi_status_f2f08_", "__mpi_f08_types_MOD_mpi_status_f2f08"),
        ("pmpi_status_f082f_", "__mpi_f08_types_MOD_pmpi_status_f082f"),
        ("pmpi_status_f2f08_", "__mpi_f08_types_MOD_pmpi_status_f2f08"),
        ("ferry_get_element_size", "__mpi_f08_types_MOD_mpi_sizeof_{character,logical}"),
        ("ferry_get_element_size", "__mpi_f08_types_MOD_mpi_sizeof_xint{8,16,32,64}"),
        ("ferry_get_element_size", "__mpi_f08_types_MOD_mpi_sizeof_x{real,complex}{32,64,128}"),
        ("ferry_get_size_1", "__mpi_sizeofs_MOD_mpi_sizeof_{ch,ch1,i1}{,v}"),
        ("ferry_get_size_2", "__mpi_sizeofs_MOD_mpi_sizeof_i2{,v}"),
        ("ferry_get_size_4", "__mpi_sizeofs_MOD_mpi_sizeof_{i,i4,l,l4,r,r4}{,v}"),
        ("ferry_get_size_8", "__mpi_sizeofs_MOD_mpi_sizeof_{cx,cx8,d,i8,r8}{,v}"),
        ("ferry_get_size_16", "__mpi_sizeofs_MOD_mpi_sizeof_cx16{,v}"),
    ],
};

/// Open MPI 4.1 and 5.0, built with gfortran. One library has the symbols of its three.
pub const OPEN_MPI: BinaryInterface = BinaryInterface {
    abi: Abi::OpenMpi,
    converted_handles: &super::procedures::HANDLES,
    has_descriptors: false,
    has_listed_extensions: false,
    keyval_offset: 0,
    legacy_aliases: &["{name}", "{name}__", "{NAME}"],
    f08_aliases: &[],
    type_modules: &["mpi_f08_types", "mpi_types"],
    other_types: &[("mpi_f08_types", "__iso_c_binding_C_ptr", 8), ("mpi_f08_types", "__iso_c_binding_C_funptr", 8)],
    constant_symbols: &[("__mpi_f08_types_MOD_", ""), ("ompi_f08_", "_t")],
    module_procedures: &[
        ("ferry_are_handles_equal", "__mpi_{f08_,}types_MOD_ompi_{HANDLE}_op_eq"),
        ("ferry_are_handles_different", "__mpi_{f08_,}types_MOD_ompi_{HANDLE}_op_ne"),
        ("ferry_sync_register", "{,p}mpi_f_sync_reg_f08_"),
        ("ferry_get_size_1", "{,p}mpi_sizeof_{character,int8}_{RANK}_"),
        ("ferry_get_size_2", "{,p}mpi_sizeof_int16_{RANK}_"),
        ("ferry_get_size_4", "{,p}mpi_sizeof_{logical,int32,real32}_{RANK}_"),
        ("ferry_get_size_8", "{,p}mpi_sizeof_{int64,real64,complex32}_{RANK}_"),
        ("ferry_get_size_16", "{,p}mpi_sizeof_{real128,complex64}_{RANK}_"),
        ("ferry_get_size_32", "{,p}mpi_sizeof_complex128_{RANK}_"),
    ],
};

impl BinaryInterface {
    pub fn has_procedure(&self, procedure: &Procedure) -> bool {
        (self.has_descriptors || !procedure.is_large_count)
            && (self.has_listed_extensions || !procedure.name.starts_with("MPIX_"))
    }

    /// Returns the symbols of `procedure`, whose name is prefixed with `prefix`, starting with gfortran's.
    pub fn list_symbols(&self, procedure: &Procedure, prefix: &str, binding: Binding) -> Vec<String> {
        let mut names = vec![procedure.name.clone()];
        if !self.has_listed_extensions && procedure.is_persistent_collective() {
            names.push(procedure.name.replace("MPI_", "MPIX_"));
        }
        if binding == Binding::Legacy && procedure.has_parameter(|it| *it == Type::Pointer) {
            names.push(format!("{}_cptr", procedure.name));
        }
        let f08_suffix = if self.has_descriptors { procedure.get_f08_suffix() } else { "_f08" };
        let list_spellings = |name| match binding {
            Binding::Legacy => self.list_legacy_symbols(&format!("{prefix}{name}")),
            Binding::F08 => self.list_f08_symbols(&format!("{prefix}{name}{f08_suffix}")),
        };
        names.iter().filter(|_| procedure.is_in_binding(binding)).flat_map(list_spellings).collect()
    }

    /// Returns the symbols of a procedure of `mpif.h`, starting with gfortran's.
    pub fn list_legacy_symbols(&self, name: &str) -> Vec<String> {
        let expand =
            |pattern: &&str| pattern.replace("{name}", &name.to_lowercase()).replace("{NAME}", &name.to_uppercase());
        ["{name}_"].iter().chain(self.legacy_aliases).map(expand).collect()
    }

    /// Returns the symbols of a specific procedure of `mpi_f08`, starting with the standard's.
    fn list_f08_symbols(&self, specific_name: &str) -> Vec<String> {
        let mut symbols = vec![specific_name.to_lowercase() + "_"];
        for (from, to) in self.f08_aliases {
            let matching = symbols.iter().filter(|symbol| symbol.contains(from));
            symbols.extend(matching.map(|symbol| symbol.replace(from, to)).collect::<Vec<_>>());
        }
        symbols
    }
}
