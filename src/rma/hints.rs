//! The info keys of a window (§12.2.1 and §12.2.7).

use crate::object::Info;

/// The standard's keys, with their defaults. No value weakens Ferry's guarantees.
const DEFAULTS: &[(&str, &str)] = &[
    ("no_locks", "false"),
    ("accumulate_ordering", "rar,raw,war,waw"),
    ("accumulate_ops", "same_op_no_op"),
    ("mpi_accumulate_granularity", "0"),
    ("same_size", "false"),
    ("same_disp_unit", "false"),
    ("alloc_shared_noncontig", "false"),
    ("mpi_memory_alloc_kinds", "mpi,system"),
];

/// The valid hints that the application has set.
#[derive(Default)]
pub struct Hints(Info);

impl Hints {
    pub fn update(&mut self, info: &Info) {
        for &(key, _) in DEFAULTS {
            if let Some(value) = info.get(key).and_then(|text| parse_hint(key, text)) {
                self.0.set(key, value);
            }
        }
    }

    pub fn to_info(&self) -> Info {
        DEFAULTS.iter().map(|&(key, default)| (key, self.0.get(key).unwrap_or(default))).collect()
    }
}

fn parse_hint(key: &str, text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase().replace(' ', "");
    let is_valid = match key {
        "accumulate_ordering" => {
            text == "none" || text.split(',').all(|order| matches!(order, "rar" | "raw" | "war" | "waw"))
        }
        "accumulate_ops" => matches!(&*text, "same_op" | "same_op_no_op"),
        "mpi_accumulate_granularity" => text.parse::<usize>().is_ok(),
        "mpi_memory_alloc_kinds" => false,
        _ => text.parse::<bool>().is_ok(),
    };
    is_valid.then_some(text)
}
