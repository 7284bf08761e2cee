//! Reads the public constants of an ABI from `src/abi`. cbindgen would drop their types and section comments.

use crate::abi::Abi;
use anyhow::{Context, Result};
use regex_lite::Regex;
use std::fs;

/// The constants above this comment are internal to the library.
const FIRST_SECTION: &str = "// Versions";

pub struct Section {
    pub title: String,
    pub constants: Vec<Constant>,
}

pub struct Constant {
    pub name: String,
    /// The Rust type, without the leading `*mut`s that `pointer_depth` counts.
    pub base_type: String,
    pub pointer_depth: usize,
    /// An integer literal, decimal or hexadecimal.
    pub value: String,
}

pub fn read_constants(abi: Abi) -> Result<Vec<Section>> {
    let path = match abi {
        Abi::Mpich => "src/abi/mpich.rs",
        Abi::Standard => "src/abi/standard.rs",
        Abi::OpenMpi => "src/abi/openmpi.rs",
    };
    let source = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let start = source.find(FIRST_SECTION).with_context(|| format!("{path} has no `{FIRST_SECTION}` comment"))?;
    let pattern = Regex::new(r"^pub const (\w+): ((?:\*mut )*)(\w+) = (?:\w+\((.*)\)|(.*));$")?;
    let mut sections: Vec<Section> = Vec::from_iter(read_predefined_objects(&source[..start])?);
    for line in source[start..].lines().filter(|line| !line.is_empty()) {
        if let Some(title) = line.strip_prefix("// ") {
            sections.push(Section { title: title.to_owned(), constants: Vec::new() });
            continue;
        }
        let captures =
            pattern.captures(line).with_context(|| format!("{path}: expected a constant, found `{line}`"))?;
        let value = match captures.get(4).or(captures.get(5)).map_or("", |value| value.as_str()) {
            "" => "0", // null_mut()
            "usize::MAX" => "-1",
            "usize::MAX - 1" => "-2",
            literal => literal,
        };
        sections.last_mut().expect("the first line is a section title").constants.push(Constant {
            name: captures[1].to_owned(),
            base_type: captures[3].to_owned(),
            pointer_depth: captures[2].matches('*').count(),
            value: value.to_owned(),
        });
    }
    Ok(sections)
}

/// Returns the handles that are addresses in C, if there are any, with their Fortran values.
fn read_predefined_objects(source: &str) -> Result<Option<Section>> {
    let list_pattern = Regex::new(r"\w+_OBJECTS: (\w+), \d+ \{([^}]*)\}")?;
    let object_pattern = Regex::new(r"(\w[\w |]*) = (\d+),")?;
    let mut constants = Vec::new();
    for (_, [base_type, objects]) in list_pattern.captures_iter(source).map(|list| list.extract()) {
        for (_, [names, value]) in object_pattern.captures_iter(objects).map(|object| object.extract()) {
            constants.extend(names.split(" | ").map(|name| Constant {
                name: name.to_owned(),
                base_type: base_type.to_owned(),
                pointer_depth: 0,
                value: value.to_owned(),
            }));
        }
    }
    Ok((!constants.is_empty()).then(|| Section { title: "Predefined objects".to_owned(), constants }))
}
