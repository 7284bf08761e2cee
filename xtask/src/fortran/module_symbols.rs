//! Generates, as assembly, the symbols that are not wrappers: predefined callbacks, operators, and the data that
//! gfortran expects in the object file of a module.

use super::binary_interface::BinaryInterface;
use super::constants::Constant;
use super::procedures::HANDLES;
use super::render_alias;

/// The external procedures that `fortran/templates` declares, and the functions of `fortran/src` that implement them.
const EXTERNAL_PROCEDURES: [(&str, &str); 7] = [
    ("ferry_duplicate_address", "mpi_{comm,type,win}_dup_fn"),
    ("ferry_duplicate_integer", "mpi_dup_fn"),
    ("ferry_skip_copy", "mpi_{,comm_,type_,win_}null_copy_fn"),
    ("ferry_skip_delete", "mpi_{,comm_,type_,win_}null_delete_fn"),
    ("ferry_skip_conversion", "mpi_conversion_fn_null{,_c}"),
    ("ferry_get_element_size", "mpi_sizeof_f08ts"),
    ("ferry_sync_register", "{,p}mpi_f_sync_reg{,_f08ts}"),
];
/// The symbols that have a single spelling, in every ABI.
const MODULE_PROCEDURES: [(&str, &str); 6] = [
    ("ferry_are_handles_equal", "mpi_{HANDLE}_eq_"),
    ("ferry_are_handles_different", "mpi_{HANDLE}_ne_"),
    ("ferry_duplicate_address", "__mpi_f08_callbacks_MOD_mpi_{comm,type,win}_dup_fn"),
    ("ferry_skip_copy", "__mpi_f08_callbacks_MOD_mpi_{comm,type,win}_null_copy_fn"),
    ("ferry_skip_delete", "__mpi_f08_callbacks_MOD_mpi_{comm,type,win}_null_delete_fn"),
    ("ferry_skip_conversion", "__mpi_f08_callbacks_MOD_mpi_conversion_fn_null{,_c}"),
];

pub fn render_module_symbols(interface: &BinaryInterface, constants: &[Constant]) -> String {
    let mut output = String::new();
    for (function, pattern) in EXTERNAL_PROCEDURES {
        let symbols = expand_braces(pattern).into_iter().flat_map(|name| interface.list_legacy_symbols(&name));
        output.extend(symbols.map(|symbol| render_alias(&symbol, function)));
    }
    for (function, pattern) in MODULE_PROCEDURES.iter().chain(interface.module_procedures) {
        output.extend(expand_braces(pattern).iter().map(|symbol| render_alias(symbol, function)));
    }

    output += ".pushsection .data.rel.ro\n";
    for Constant { name, value, .. } in constants.iter().filter(|constant| constant.handle_type.is_some()) {
        for (prefix, suffix) in interface.constant_symbols {
            let symbol = format!("{prefix}{}", name.to_lowercase());
            output += &render_object(symbol.strip_suffix(suffix).unwrap_or(&symbol), &format!(".long {value}"));
        }
    }
    let status_size = constants.iter().find(|it| it.name == "MPI_STATUS_SIZE").map_or(0, |it| 4 * it.value as usize);
    for module in interface.type_modules {
        for (name, size) in HANDLES.map(|handle| (handle, 4)).into_iter().chain([("Status", status_size)]) {
            output += &render_type_descriptor(module, &format!("{module}_Mpi_{}", name.to_lowercase()), size);
        }
    }
    for &(module, name, size) in interface.other_types {
        output += &render_type_descriptor(module, name, size);
    }
    output + ".popsection\n"
}

fn expand_braces(pattern: &str) -> Vec<String> {
    let pattern = pattern.replace("HANDLE", &HANDLES.join(",").to_lowercase());
    let pattern = pattern.replace("RANK", "scalar,r1,r2,r3,r4,r5,r6,r7,r8,r9,r10,r11,r12,r13,r14,r15");
    let Some((head, (choices, tail))) =
        pattern.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
    else {
        return vec![pattern];
    };
    choices.split(',').flat_map(|choice| expand_braces(&format!("{head}{choice}{tail}"))).collect()
}

fn render_object(symbol: &str, directives: &str) -> String {
    format!(
        ".balign 8\n.globl {symbol}\n.type {symbol}, %object\n{symbol}:\n{directives}\n.size {symbol}, . - {symbol}\n"
    )
}

/// Programs that use a type polymorphically refer to its vtable, which has the hash of the name, the size, the parent
/// type, the default value, and the procedures that copy, finalize and deallocate.
fn render_type_descriptor(module: &str, name: &str, size: usize) -> String {
    let hash = name.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(65599).wrapping_add(byte.into())) % 100_000_000;
    // The types of intrinsic modules have no hash.
    let hash = if name.starts_with("__") { 0 } else { hash };
    let [vtable, default, copy] = ["vtab", "def_init", "copy"].map(|kind| format!("__{module}_MOD___{kind}_{name}"));
    render_alias(&copy, &format!("ferry_copy_{size}"))
        + &render_object(&default, &format!(".zero {size}"))
        + &render_object(&vtable, &format!(".quad {hash}, {size}, 0, {default}, {copy}, 0, 0"))
}
