//! Reads `fortran/procedures.txt`.

use super::read_file;
use anyhow::{Context, Result, bail};
use regex_lite::Regex;

/// The handle types, without the `MPI_` prefix.
pub const HANDLES: [&str; 11] =
    ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win"];

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// `mpif.h` and the `mpi` module, which share their symbols.
    Legacy,
    F08,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Aint,
    Count,
    Offset,
    Double,
    Logical,
    /// A `LOGICAL` that C receives by address.
    LogicalBytes,
    Handle(&'static str),
    /// The status of the binding, or `MPI_STATUS_IGNORE`.
    Status,
    /// The status of one binding in all bindings.
    IntegerStatus,
    DerivedStatus,
    /// A request index, which starts at 1 in Fortran. An array of them has `outcount` elements.
    Index,
    /// The length of a string, which includes the terminator only in C.
    Length,
    /// Integers, `MPI_UNWEIGHTED` or `MPI_WEIGHTS_EMPTY`.
    Weights,
    /// Integers or `MPI_ERRCODES_IGNORE`.
    Errcodes,
    /// An input string whose leading and trailing blanks are ignored.
    String,
    /// An input string whose leading blanks are significant.
    Text,
    /// `String<LENGTH>`: an output string. The constant or parameter `LENGTH` bounds what the C function writes.
    OutputString(String),
    Strings,
    /// `Procedure<INTERFACE>`: a callback.
    Procedure(String),
    Buffer(BufferKind),
    /// An address-sized integer whose address is passed on to callbacks.
    Reference,
    /// The address of allocated memory: an address-sized integer or `TYPE(C_PTR)`.
    Pointer,
    /// The address of a detached buffer, which only `mpi_f08` returns.
    Detached,
    /// A parameter that only C has. It is zero or null.
    Null,
    /// The result of a subroutine without `ierror`.
    Nothing,
}

/// The kinds of choice buffer differ in how they accept a noncontiguous array section.
#[derive(Clone, Copy, PartialEq)]
pub enum BufferKind {
    /// `Buffer`: through a contiguous copy.
    Copied,
    /// `TypedBuffer`: the next two parameters are its count and datatype, which a derived datatype can replace.
    Typed,
    /// `Address`: only its first element is used.
    Address,
    /// `Contiguous`: it is an error.
    Contiguous,
    /// `Attached`: like `Contiguous`, and may be `MPI_BUFFER_AUTOMATIC`.
    Attached,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub parameter_type: Type,
    /// "in", "out" or "inout".
    pub intent: String,
    pub is_asynchronous: bool,
    pub dimensions: Option<String>,
}

#[derive(Clone)]
pub struct Procedure {
    /// The name in C, such as `MPI_Send_c`.
    pub name: String,
    pub is_large_count: bool,
    pub parameters: Vec<Parameter>,
    /// `None` for a subroutine that has `ierror`.
    pub result: Option<Type>,
    pub has_f08: bool,
    pub helper: Option<String>,
}

impl Procedure {
    pub fn is_in_binding(&self, binding: Binding) -> bool {
        if binding == Binding::F08 { self.has_f08 } else { !self.is_large_count }
    }

    pub fn has_parameter(&self, predicate: impl Fn(&Type) -> bool) -> bool {
        self.parameters.iter().any(|parameter| predicate(&parameter.parameter_type))
    }

    pub fn is_persistent_collective(&self) -> bool {
        let has_name = |name| self.parameters.iter().any(|parameter| parameter.name == name);
        self.name.ends_with("_init") && has_name("info") && has_name("comm") && !has_name("partitions")
    }

    /// Returns the specific name in `mpi_f08` (MPI 5.0, §19.1.5).
    pub fn get_f08_name(&self) -> String {
        self.name.clone() + self.get_f08_suffix()
    }

    pub fn get_f08_suffix(&self) -> &'static str {
        if self.has_parameter(|it| matches!(it, Type::Buffer(_))) { "_f08ts" } else { "_f08" }
    }
}

/// A large-count variant follows its procedure.
pub fn read_procedures() -> Result<Vec<Procedure>> {
    let procedure_pattern = Regex::new(r"^(\w+)\((.*)\)(?: returns (\w+))?( no_f08)?(?: via (\S+))?$")?;
    let parameter_pattern = Regex::new(r"^(?:(out|inout) )?(async )?(\w+)(?:\((\S+)\))?(?:: ([^|]*)(?:\|(.+))?)?$")?;
    let parse_line = |line: &str| -> Result<Vec<Procedure>> {
        let captures = procedure_pattern.captures(line).context("expected a procedure")?;
        let mut small = Procedure {
            name: captures[1].to_owned(),
            is_large_count: false,
            parameters: Vec::new(),
            result: captures.get(3).map(|result| parse_type(result.as_str())).transpose()?,
            has_f08: captures.get(4).is_none(),
            helper: captures.get(5).map(|helper| helper.as_str().to_owned()),
        };
        let mut large = Procedure { name: format!("{}_c", small.name), is_large_count: true, ..small.clone() };
        let mut has_large_variant = false;
        for text in captures[2].split_terminator(", ") {
            let fields = parameter_pattern.captures(text).with_context(|| format!("`{text}` is not a parameter"))?;
            let get_field = |index| fields.get(index).map(|field| field.as_str());
            let small_type = get_field(5).unwrap_or("Int");
            // `MPI_ADDRESS_KIND` equals `MPI_COUNT_KIND`, so such a variant would be ambiguous.
            has_large_variant |= get_field(6).is_some() && small_type != "Aint";
            for (procedure, type_name) in [(&mut small, small_type), (&mut large, get_field(6).unwrap_or(small_type))] {
                if !type_name.is_empty() {
                    procedure.parameters.push(Parameter {
                        name: fields[3].to_owned(),
                        parameter_type: parse_type(type_name)?,
                        intent: get_field(1).unwrap_or("in").to_owned(),
                        is_asynchronous: get_field(2).is_some(),
                        dimensions: get_field(4).map(str::to_owned),
                    });
                }
            }
        }
        Ok([small].into_iter().chain(has_large_variant.then_some(large)).collect())
    };
    let mut procedures = Vec::new();
    for line in read_file("fortran/procedures.txt")?.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        procedures.extend(parse_line(line).with_context(|| format!("fortran/procedures.txt: cannot parse `{line}`"))?);
    }
    Ok(procedures)
}

fn parse_type(text: &str) -> Result<Type> {
    Ok(match text.trim_end_matches('>').split_once('<').unwrap_or((text, "")) {
        ("Int", "") => Type::Int,
        ("Aint", "") => Type::Aint,
        ("Count", "") => Type::Count,
        ("Offset", "") => Type::Offset,
        ("Double", "") => Type::Double,
        ("Logical", "") => Type::Logical,
        ("LogicalBytes", "") => Type::LogicalBytes,
        ("Status", "") => Type::Status,
        ("IntegerStatus", "") => Type::IntegerStatus,
        ("DerivedStatus", "") => Type::DerivedStatus,
        ("Index", "") => Type::Index,
        ("Length", "") => Type::Length,
        ("Weights", "") => Type::Weights,
        ("Errcodes", "") => Type::Errcodes,
        ("String", "") => Type::String,
        ("Text", "") => Type::Text,
        ("String", length) => Type::OutputString(length.to_owned()),
        ("Strings", "") => Type::Strings,
        ("Procedure", interface) => Type::Procedure(interface.to_owned()),
        ("Buffer", "") => Type::Buffer(BufferKind::Copied),
        ("TypedBuffer", "") => Type::Buffer(BufferKind::Typed),
        ("Address", "") => Type::Buffer(BufferKind::Address),
        ("Contiguous", "") => Type::Buffer(BufferKind::Contiguous),
        ("Attached", "") => Type::Buffer(BufferKind::Attached),
        ("Reference", "") => Type::Reference,
        ("Pointer", "") => Type::Pointer,
        ("Detached", "") => Type::Detached,
        ("Null", "") => Type::Null,
        ("Nothing", "") => Type::Nothing,
        _ if let Some(handle) = HANDLES.into_iter().find(|&handle| handle == text) => Type::Handle(handle),
        _ => bail!("`{text}` is not a type"),
    })
}
