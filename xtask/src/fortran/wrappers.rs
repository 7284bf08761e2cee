//! Generates the Rust functions that Fortran programs call. Each converts its arguments and calls one C function:
//! `mpi_send_` calls `MPI_Send` and `pmpi_send_` calls `PMPI_Send`, so a tool in either language sees a call once.

use super::binary_interface::BinaryInterface;
use super::procedures::{Binding, BufferKind, Parameter, Procedure, Type};
use super::render_alias;

/// Returns the functions, and appends their other names to `assembly`.
pub fn render_wrappers(interface: &BinaryInterface, procedures: &[Procedure], assembly: &mut String) -> String {
    let mut output = String::new();
    for (procedure, prefix) in procedures.iter().flat_map(|procedure| [(procedure, ""), (procedure, "P")]) {
        let name = format!("{prefix}{}", procedure.name);
        let [mut legacy_symbols, mut f08_symbols] =
            [Binding::Legacy, Binding::F08].map(|binding| interface.list_symbols(procedure, prefix, binding));
        // Apart from buffers, all bindings pass the same bits.
        if !procedure
            .has_parameter(|it| *it == Type::Detached || interface.has_descriptors && matches!(it, Type::Buffer(_)))
        {
            legacy_symbols.append(&mut f08_symbols);
        }
        for (binding, symbols) in [(Binding::Legacy, legacy_symbols), (Binding::F08, f08_symbols)] {
            if let [symbol, aliases @ ..] = &symbols[..] {
                output += &render_wrapper(interface, procedure, binding, symbol, &name);
                assembly.extend(aliases.iter().map(|alias| render_alias(alias, symbol)));
            }
        }
    }
    output
}

/// The parts of a wrapper's source.
#[derive(Default)]
struct Wrapper {
    parameters: Vec<String>,
    /// Fortran passes the lengths of strings after all other arguments.
    hidden_parameters: Vec<String>,
    prologue: String,
    arguments: Vec<String>,
    epilogue: String,
    has_sections: bool,
}

fn render_wrapper(
    interface: &BinaryInterface, procedure: &Procedure, binding: Binding, symbol: &str, c_function: &str,
) -> String {
    let mut wrapper = Wrapper::default();
    for index in 0..procedure.parameters.len() {
        wrapper.add_parameter(interface, procedure, index, binding);
    }
    let Wrapper { mut parameters, hidden_parameters, mut prologue, arguments, mut epilogue, has_sections } = wrapper;
    let mut call = match &procedure.helper {
        Some(helper) => {
            let helper = helper.replace("<Count>", if procedure.is_large_count { "<MPI_Count>" } else { "<c_int>" });
            format!("{helper}({c_function}, {})", arguments.join(", "))
        }
        None => format!("{c_function}({})", arguments.join(", ")),
    };
    if has_sections {
        let target = find_handle(procedure, &["Comm", "File", "Win"], "in");
        let target =
            target.map_or("ObjectHandle::None".into(), |(kind, name)| format!("ObjectHandle::{kind}(*{name})"));
        let request = find_handle(procedure, &["Request"], "out")
            .map_or("null_mut()".into(), |(_, name)| format!("{name}.cast()"));
        prologue.insert_str(0, "    let mut sections = Sections::new();\n");
        call = format!(
            "if sections.is_valid() {{ {call} }} else {{ MPI_ERR_BUFFER }};
    let code = sections.finish(code, {:?}, {target}, {request})",
            procedure.name
        );
    }
    let result_type = match &procedure.result {
        None => {
            parameters.push("ierror: *mut c_int".into());
            epilogue += "    set_ierror(ierror, code);\n";
            "()".into()
        }
        Some(Type::Nothing) => "()".into(),
        Some(result) => {
            epilogue += "    code\n";
            get_rust_type(result)
        }
    };
    let parameters = [parameters, hidden_parameters].concat().join(", ");
    format!(
        "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {symbol}({parameters}) -> {result_type} {{
{prologue}    let code = {call};\n{epilogue}}}\n"
    )
}

/// Returns the type and name of the first handle that has one of `kinds` and `intent`.
fn find_handle<'a>(procedure: &'a Procedure, kinds: &[&str], intent: &str) -> Option<(&'static str, &'a str)> {
    procedure.parameters.iter().find_map(|parameter| match parameter.parameter_type {
        Type::Handle(kind) if kinds.contains(&kind) && parameter.intent == intent => Some((kind, &*parameter.name)),
        _ => None,
    })
}

/// Returns an expression for the number of significant handles in the array `name`.
fn render_array_length(procedure: &Procedure, name: &str, dimensions: &str) -> String {
    let is_neighborhood = procedure.name.contains("eighbor");
    let count_blocks = |is_send| format!("ferry_fortran_count_blocks(read_handle(comm), {is_neighborhood}, {is_send})");
    match name {
        "sendtypes" => {
            format!("if sentinels::convert_buffer(sendbuf) == MPI_IN_PLACE {{ 0 }} else {{ {} }}", count_blocks(true))
        }
        "recvtypes" => count_blocks(false),
        "array_of_info" => "spawn::count_commands(*count, *root, read_handle(comm))".into(),
        _ => format!("*{dimensions}"),
    }
}

/// Returns the type that a Fortran argument points to.
fn get_rust_type(parameter_type: &Type) -> String {
    match parameter_type {
        Type::Aint | Type::Reference => "MPI_Aint",
        Type::Count => "MPI_Count",
        Type::Offset => "MPI_Offset",
        Type::Double => "f64",
        Type::Status | Type::DerivedStatus => "MPI_Status",
        Type::String | Type::Text | Type::OutputString(_) | Type::Strings => "c_char",
        Type::Procedure(_) | Type::Buffer(_) | Type::Pointer | Type::Detached | Type::LogicalBytes => "c_void",
        _ => "c_int",
    }
    .into()
}

impl Wrapper {
    fn add_parameter(&mut self, interface: &BinaryInterface, procedure: &Procedure, index: usize, binding: Binding) {
        let Parameter { name, parameter_type, intent, dimensions, .. } = &procedure.parameters[index];
        if *parameter_type == Type::Null {
            return self.arguments.push("std::mem::zeroed()".into());
        }
        let rust_type = get_rust_type(parameter_type);
        self.parameters.push(format!("{name}: *mut {rust_type}"));
        if rust_type == "c_char" {
            self.hidden_parameters.push(format!("{name}_length: c_int"));
        }
        let is_by_value = intent == "in" && dimensions.is_none();
        let is_typed_buffer = |it: &Parameter| it.parameter_type == Type::Buffer(BufferKind::Typed);
        let follows_typed_buffer = procedure.parameters[index.saturating_sub(2)..index].iter().any(is_typed_buffer);
        let argument = match parameter_type {
            _ if binding == Binding::F08 && follows_typed_buffer => format!("c_{name}"),
            Type::Buffer(kind) => self.convert_buffer(procedure, index, *kind, binding),
            Type::Handle(kind) if is_by_value => format!("read_handle::<MPI_{kind}>({name})"),
            Type::Handle(kind)
                if let Some(dimensions) = dimensions
                    && interface.converted_handles.contains(kind) =>
            {
                let length = render_array_length(procedure, name, dimensions);
                self.prologue += &format!("    let mut c_{name} = read_handles::<MPI_{kind}>({name}, {length});\n");
                if intent != "in" {
                    self.epilogue += &format!("    write_handles({name}, &c_{name});\n");
                }
                format!("c_{name}.as_mut_ptr()")
            }
            Type::Handle(kind) if interface.converted_handles.contains(kind) => {
                self.prologue += &format!("    let mut c_{name} = read_handle::<MPI_{kind}>({name});\n");
                self.epilogue += &format!("    write_handle({name}, c_{name});\n");
                format!("&mut c_{name}")
            }
            Type::Handle(kind) => format!("{name}.cast::<MPI_{kind}>()"),
            Type::Status | Type::DerivedStatus => format!("sentinels::convert_status({name})"),
            Type::IntegerStatus => format!("sentinels::convert_status({name}.cast()).cast()"),
            Type::Weights => format!("sentinels::convert_weights({name})"),
            Type::Errcodes => format!("sentinels::convert_errcodes({name})"),
            Type::Index => {
                let count = if dimensions.is_some() { "*outcount" } else { "1" };
                self.prologue +=
                    &format!("    *{} = MPI_UNDEFINED;\n", if dimensions.is_some() { "outcount" } else { name });
                self.epilogue += &format!("    increment_indices({name}, {count});\n");
                name.clone()
            }
            Type::Length => {
                self.prologue += &format!("    let mut c_{name} = strings::include_terminator(*{name});\n");
                self.epilogue += &format!("    *{name} = strings::exclude_terminator(c_{name});\n");
                format!("&mut c_{name}")
            }
            Type::String | Type::Text => {
                let function = if *parameter_type == Type::Text { "read_text" } else { "read_trimmed" };
                self.prologue += &format!("    let mut c_{name} = strings::{function}({name}, {name}_length);\n");
                format!("c_{name}.as_mut_ptr()")
            }
            Type::OutputString(length) => {
                let length = if length.starts_with("MPI_") { length.clone() } else { format!("*{length}") };
                self.prologue += &format!("    let mut c_{name} = strings::allocate_output({length});\n");
                self.epilogue += &format!("    strings::write_output(c_{name}, {name}, {name}_length);\n");
                format!("c_{name}.as_mut_ptr()")
            }
            Type::Strings => format!("({name}, {name}_length)"),
            Type::Detached => {
                self.prologue += &format!("    let mut c_{name}: *mut c_void = null_mut();\n");
                if binding == Binding::F08 {
                    self.epilogue += &format!("    *{name}.cast() = sentinels::convert_detached(c_{name});\n");
                }
                format!("(&raw mut c_{name}).cast()")
            }
            Type::Procedure(_) | Type::Pointer | Type::Reference | Type::LogicalBytes => name.clone(),
            _ if is_by_value => format!("*{name}"),
            _ => name.clone(),
        };
        self.arguments.push(argument);
    }

    fn convert_buffer(&mut self, procedure: &Procedure, index: usize, kind: BufferKind, binding: Binding) -> String {
        let Parameter { name, intent, is_asynchronous, .. } = &procedure.parameters[index];
        let address = match (binding, kind) {
            (Binding::Legacy, _) => format!("sentinels::convert_buffer({name})"),
            (Binding::F08, BufferKind::Address) => format!("sentinels::convert_buffer(get_base_address({name}))"),
            (Binding::F08, _) => {
                // A copy can be written back when the call returns or its request completes, and at no later time.
                let has_completion = !is_asynchronous || find_handle(procedure, &["Request"], "out").is_some();
                let staging = match (kind, intent.as_str()) {
                    (BufferKind::Copied | BufferKind::Typed, "in") if has_completion => "CopyIn",
                    (BufferKind::Copied | BufferKind::Typed, _) if has_completion => "CopyInOut",
                    _ => "Forbidden",
                };
                let buffer = format!("{name}, c{name:?}.as_ptr(), Staging::{staging}");
                self.has_sections = true;
                self.prologue += &match &procedure.parameters[index + 1..] {
                    [Parameter { name: count, .. }, Parameter { name: datatype, .. }, ..]
                        if kind == BufferKind::Typed =>
                    {
                        format!(
                            "    let (c_{name}, c_{count}, c_{datatype}) = \
                             sections.map_typed({buffer}, *{count}, read_handle({datatype}));\n"
                        )
                    }
                    _ => format!("    let c_{name} = sections.map_untyped({buffer});\n"),
                };
                format!("c_{name}")
            }
        };
        if kind == BufferKind::Attached { format!("sentinels::convert_attached({address})") } else { address }
    }
}
