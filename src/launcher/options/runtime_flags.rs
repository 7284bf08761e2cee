//! The flags that select how the job is started, and which tools observe it.

use super::parser::{Parser, find_keyword, parse_count, parse_rank_set, parse_seconds, parse_text_file};
use crate::launcher::Result;
use crate::launcher::message::{LaunchMethod, RankSet};
use crate::runtime::settings::Setting;
use std::ffi::OsString;

pub fn take_launch_method(parser: &mut Parser) -> Result {
    const NAMES: [&str; 16] = [
        "ssh", "rsh", "slurm", "srun", "pbs", "pbsdsh", "lsf", "blaunch", "sge", "qrsh", "flux", "fork", "ll", "pdsh",
        "manual", "persist",
    ];
    let name = parser.take_keyword(&NAMES)?;
    if name == "rsh" {
        parser.options.remote.program.get_or_insert(name.into());
    }
    parser.options.remote.method = match name {
        "ssh" | "rsh" => Some(LaunchMethod::Ssh),
        "slurm" | "srun" => Some(LaunchMethod::Slurm),
        "pbs" | "pbsdsh" => Some(LaunchMethod::Pbs),
        "lsf" | "blaunch" => Some(LaunchMethod::Lsf),
        "sge" | "qrsh" => Some(LaunchMethod::GridEngine),
        "flux" => Some(LaunchMethod::Flux),
        "fork" => Some(LaunchMethod::Fork),
        _ => {
            parser.ignore_value(name);
            None
        }
    };
    Ok(())
}

pub fn take_tree_width(parser: &mut Parser) -> Result {
    let width = parser.take_parsed(|text| text.parse().ok().filter(|&width| width >= 2), "a number of at least 2")?;
    parser.options.remote.tree_width = Some(width);
    Ok(())
}

/// Hydra's `SYSTEM` is the default. Its `INFINITE` leaves the attribute unset, which Ferry never does.
pub fn take_universe_size(parser: &mut Parser) -> Result {
    match parser.take_text()?.as_str() {
        "SYSTEM" => parser.options.universe_size = None,
        "INFINITE" => parser.ignore_value("INFINITE"),
        text => parser.options.universe_size = Some(parse_count(text, &parser.flag)?),
    }
    Ok(())
}

pub fn enable_debug_output(_: &mut Parser) -> Result {
    let setting = Setting::find("FERRY_DEBUG_LEVEL").expect("the setting exists");
    if std::env::var_os(setting.name).is_none() { setting.set("0") } else { Ok(()) }
}

/// The table always goes to stderr.
pub fn report_pids(parser: &mut Parser) -> Result {
    if let Some(channel) = parser.take_value_if(|arg| ["-", "+"].contains(&arg)).filter(|channel| channel != "+") {
        parser.ignore_value(&channel.to_string_lossy());
    }
    parser.enable(|options| &mut options.ranks.reports_pids)
}

/// Open MPI's `DIRECTIVE[=VALUE],...`.
pub fn take_directives(parser: &mut Parser) -> Result {
    const DIRECTIVES: [&str; 4] = ["timeout", "donotlaunch", "exec-agent", "output-proctable"];
    for directive in parser.take_text()?.split(',') {
        let (name, value) = directive.split_once('=').unwrap_or((directive, ""));
        match find_keyword(name, &DIRECTIVES) {
            Some("timeout") => {
                let mut seconds = 0.0;
                for (field, unit_seconds) in value.rsplitn(4, ':').zip([1.0, 60.0, 3600.0, 86400.0]) {
                    seconds += unit_seconds * parse_seconds(field, directive)?.unwrap_or_default().as_secs_f64();
                }
                parser.options.timeout = parse_seconds(&seconds.to_string(), directive)?;
            }
            Some("donotlaunch") => parser.options.is_dry_run = true,
            Some("exec-agent") => add_tools(parser, [format!("{value}:all").as_str()])?,
            Some(_) => parser.options.ranks.reports_pids = true,
            None => parser.ignore_value(directive),
        }
    }
    Ok(())
}

pub fn split_command(text: &str) -> Option<Vec<OsString>> {
    Some(shlex::split(text)?.into_iter().map(Into::into).collect())
}

fn parse_tool(text: &str) -> Option<(RankSet, Vec<OsString>)> {
    let (command, ranks) = text.rsplit_once(':')?;
    Some((parse_rank_set(ranks)?, split_command(command).filter(|args| !args.is_empty())?))
}

pub fn add_tools<'a>(parser: &mut Parser, entries: impl IntoIterator<Item = &'a str>) -> Result {
    for entry in entries.into_iter().map(str::trim).filter(|entry| !entry.is_empty()) {
        let tool =
            parse_tool(entry).ok_or_else(|| parser.format_invalid(entry, "COMMAND:RANKS, as in valgrind:0,4-7"))?;
        parser.options.ranks.tools.push(tool);
    }
    Ok(())
}

pub fn take_tool_file(parser: &mut Parser) -> Result {
    parse_text_file(&parser.take_value()?, |text| {
        let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']);
        add_tools(parser, lines.filter(|line| !line.trim_start().starts_with('#')))
    })
}

pub fn enable_tool(parser: &mut Parser, setting: &str, value: impl Into<OsString>) -> Result {
    parser.set_variable(setting, value);
    parser.options.tool_flag = Some(parser.flag.clone());
    Ok(())
}

/// Resolves the path against mpiexec's working directory, which may differ from rank 0's. Intel MPI's `-trace` has no
/// path.
pub fn take_trace_file(parser: &mut Parser) -> Result {
    let path = parser.take_value_if(|arg| !arg.starts_with('-')).unwrap_or("ferry-trace.json".into());
    let path = std::path::absolute(path).map_err(|cause| format!("{}: {cause}", parser.flag))?;
    enable_tool(parser, "FERRY_TRACE", path)
}
