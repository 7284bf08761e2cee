//! `ferry-info`: prints the build configuration, the available transports and the settings.

use ferry::runtime::logging::MAX_DEBUG_LEVEL;
use ferry::runtime::settings::{self, Setting, TABLE};
use ferry::{abi, transport};
use std::io::Write;
use std::process::ExitCode;

const VERSION: &str = concat!("Ferry ", env!("CARGO_PKG_VERSION"));
const USAGE: &str = "usage: ferry-info [--markdown | --version | --help]

Shows this build, the transports that work on this host, and every setting.

  --markdown   print only the settings' defaults, as a table";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into()).collect();
    let lines = match Vec::from_iter(args.iter().map(String::as_str))[..] {
        [] => format_overview(),
        ["--markdown"] => format_settings_table(),
        ["--version" | "-V"] => vec![VERSION.into()],
        ["--help" | "-h"] => vec![USAGE.into()],
        _ => {
            eprintln!("ferry-info: invalid arguments {:?}\n{USAGE}", args.join(" "));
            return ExitCode::from(2);
        }
    };
    writeln!(std::io::stdout(), "{}", lines.join("\n")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn format_overview() -> Vec<String> {
    settings::report_unknown_names();
    let build = if cfg!(feature = "debug") { "debug" } else { "release" };
    let mut lines = vec![
        format!("{VERSION}: MPI {}.{} for {}", abi::MPI_VERSION, abi::MPI_SUBVERSION, std::env::consts::ARCH),
        "ABIs: MPICH's with mpicc (libmpi.so.12), the standard one with mpicc_abi (libmpi_abi.so.1), and Open MPI's \
         with ferry-run (libmpi.so.40)"
            .into(),
        format!("build: {build}, with debug levels 0 to {MAX_DEBUG_LEVEL}"),
        "\ntransports:".into(),
    ];
    lines.extend(transport::probe_transports().map(|entry| match entry.probe_result {
        Ok(description) => format!("  {:<6} works: {description}", entry.transport),
        Err(cause) => format!("  {:<6} is not available: {cause}", entry.transport),
    }));
    lines.push("\nsettings:".into());
    lines.extend(TABLE.iter().map(|setting| {
        let (value, default) = ((setting.format_value)(settings::settings()), setting.default);
        let suffix = match default {
            _ if value == default => String::new(),
            "" => " (unset by default)".into(),
            _ => format!(" (default {default})"),
        };
        format!("  {}={value}{suffix}\n      {}", setting.name, setting.description)
    }));
    lines
}

fn format_settings_table() -> Vec<String> {
    let format_row = |Setting { name, default, description, describe_values, .. }: &Setting| {
        let default = if default.is_empty() { "unset".into() } else { format!("`{default}`") };
        format!("| `{name}` | {default} | {} | {description} |", describe_values())
    };
    let header = ["| Setting | Default | Values | Meaning |", "| --- | --- | --- | --- |"];
    header.into_iter().map(String::from).chain(TABLE.iter().map(format_row)).collect()
}
