//! The flags that select the hosts, CPUs, memory and GPUs of the ranks.

use super::parser::{Parser, find_keyword, parse_count, parse_text_file};
use super::{HostOrder, Ranking};
use crate::launcher::Result;
use crate::launcher::binding::{CpuList, Policy, Target};
use crate::launcher::binding_syntax::{self, LEVEL_NAMES, is_device, parse_level};
use crate::launcher::hosts::allocation::Scheduler;
use crate::launcher::hosts::rank_file::{parse_rank_file, parse_rank_map};
use crate::launcher::hosts::{self, Host};
use crate::launcher::memory_policy::MemoryPolicy;
use crate::os::cpu_topology::{Resource, parse_cpus};
use std::ffi::OsStr;
use std::path::Path;

pub fn take_host_list(parser: &mut Parser) -> Result {
    hosts::parse_list(&parser.take_text()?).map(|hosts| parser.program.hosts.extend(hosts))
}

pub fn take_host_ranges(parser: &mut Parser) -> Result {
    let hosts = parser.take_parsed(|text| hosts::parse_allocation(text, ""), "hosts such as a[01-05],b")?;
    parser.program.hosts.extend(hosts);
    Ok(())
}

pub fn take_host_file(parser: &mut Parser) -> Result<Vec<Host>> {
    parser.take_value().and_then(|path| read_host_file(parser, &path))
}

/// `-machine` takes a file in Intel MPI, and a list in MPICH.
pub fn take_host_file_or_list(parser: &mut Parser) -> Result {
    match parser.args.front().is_some_and(|arg| Path::new(arg).is_file()) {
        true => take_host_file(parser).map(|hosts| parser.file_hosts.extend(hosts)),
        false => take_host_list(parser),
    }
}

fn read_host_file(parser: &mut Parser, path: &OsStr) -> Result<Vec<Host>> {
    let mut file = parse_text_file(path, hosts::parse_file)?;
    let is_unknown = |text: &mut String| !matches!(binding_syntax::apply(text, &mut Policy::default()), Ok(true));
    let unknown = file.attributes.values_mut().filter_map(|attributes| attributes.binding.take_if(is_unknown));
    if let Some(text) = unknown.last() {
        parser.options.warnings.push(format!("{}: ignoring binding={text}", path.display()));
    }
    parser.options.placement.host_attributes.extend(file.attributes);
    Ok(file.hosts)
}

pub fn take_scheduler(parser: &mut Parser) -> Result {
    let scheduler = match parser.take_keyword(&["user", "flux", "slurm", "pbs", "lsf", "sge", "ll", "cobalt"])? {
        "flux" => Some(Scheduler::Flux),
        "slurm" => Some(Scheduler::Slurm),
        "pbs" => Some(Scheduler::Pbs),
        "lsf" => Some(Scheduler::Lsf),
        "sge" => Some(Scheduler::GridEngine),
        "ll" => Some(Scheduler::LoadLeveler),
        "cobalt" => Some(Scheduler::Cobalt),
        _ => None,
    };
    parser.options.placement.scheduler = Some(scheduler);
    Ok(())
}

pub fn take_host_order(parser: &mut Parser) -> Result {
    parser.options.placement.host_order = match parser.take_keyword(&["ascending", "up", "descending", "down"])? {
        "ascending" | "up" => Some(HostOrder::Ascending),
        _ => Some(HostOrder::Descending),
    };
    Ok(())
}

pub fn take_ranking(parser: &mut Parser) -> Result {
    let text = parser.take_text()?;
    match find_keyword(&text, &["slot", "node", "fill", "core", "hwthread"]) {
        Some("node") => parser.options.placement.ranking = Some(Ranking::RoundRobin),
        Some(unit) => {
            parser.options.placement.ranking = Some(Ranking::Consecutive);
            parser.options.binding.is_in_core_order = unit != "slot";
        }
        None => parser.ignore_value(&text),
    }
    Ok(())
}

pub fn read_rank_file(parser: &mut Parser, path: &OsStr) -> Result {
    parser.options.placement.rank_entries = parse_text_file(path, parse_rank_file)?;
    parser.enable(|options| &mut options.placement.forbids_oversubscription)
}

pub fn take_rank_map(parser: &mut Parser) -> Result {
    parser.options.placement.rank_entries = parser.take_parsed(parse_rank_map, "host indices such as 0,1,1,0")?;
    Ok(())
}

/// `[ppr:COUNT:]UNIT[:QUALIFIER]...`
pub fn apply_map_by(parser: &mut Parser, text: &str) -> Result {
    let error_message = parser
        .format_invalid(text, &format!("[ppr:N:]UNIT[:PE=N], with UNIT slot, node, seq, rankfile, {LEVEL_NAMES}"));
    // The path is last, or precedes further qualifiers.
    let (text, path) = match text.to_ascii_lowercase().find(":file=") {
        Some(index) if Path::new(&text[index + 6..]).exists() => (text[..index].to_owned(), Some(&text[index + 6..])),
        Some(index) => {
            let (path, qualifiers) = text[index + 6..].split_once(':').unwrap_or((&text[index + 6..], ""));
            (format!("{}:{qualifiers}", &text[..index]), Some(path))
        }
        None => (text.to_owned(), None),
    };
    let text = text.to_lowercase();
    let separators: &[char] = if text.starts_with("pe-list=") { &[':'] } else { &[':', ','] };
    let args = Vec::from_iter(text.split(separators));
    let (ranks_per_unit, unit, qualifiers) = match args[..] {
        ["ppr", ranks_per_unit, unit, ref qualifiers @ ..] => {
            (Some(parse_count(ranks_per_unit, "the count after ppr")?), unit, qualifiers)
        }
        _ => (None, args[0], &args[1..]),
    };
    match (unit, ranks_per_unit) {
        ("slot" | "", None) => {}
        ("node", None) => parser.options.placement.is_round_robin = true,
        ("node", Some(_)) => parser.options.placement.ranks_per_host = ranks_per_unit,
        ("seq", None) => {
            if let Some(path) = path {
                parser.options.placement.hosts = read_host_file(parser, path.as_ref())?;
            }
            parser.options.placement.is_sequential = true;
        }
        ("rankfile", None) => {
            read_rank_file(parser, path.ok_or_else(|| format!("{} rankfile needs :file=PATH", parser.flag))?.as_ref())?
        }
        _ if let Some(list) = unit.strip_prefix("pe-list=") => apply_cpu_set(parser, list)?,
        _ if is_device(unit) => {
            parser.ignore_value(&text);
            return Ok(());
        }
        _ => parser.options.binding.distribution = Some((parse_level(unit).ok_or(&error_message)?, ranks_per_unit)),
    }
    qualifiers.iter().filter(|qualifier| !qualifier.is_empty()).try_for_each(|qualifier| {
        apply_map_qualifier(parser, qualifier)?.then_some(()).ok_or_else(|| error_message.clone())
    })
}

/// Returns false if `text` is not a qualifier.
fn apply_map_qualifier(parser: &mut Parser, text: &str) -> Result<bool> {
    const QUALIFIERS: [&str; 9] = [
        "oversubscribe",
        "nooversubscribe",
        "nolocal",
        "ordered",
        "span",
        "hwtcpus",
        "corecpus",
        "inherit",
        "noinherit",
    ];
    let options = &mut parser.options;
    match find_keyword(text, &QUALIFIERS) {
        Some("nooversubscribe") => options.placement.forbids_oversubscription = true,
        Some("nolocal") => options.placement.skips_local_host = true,
        Some("ordered") => {
            let cpus = options.binding.cpus.iter().flatten();
            options.binding.cpu_lists = cpus.map(|&cpu| CpuList::Cpus([cpu].into())).collect();
        }
        Some(_) => {}
        None if let Some(width) = text.strip_prefix("pe=") => {
            options.binding.units_per_rank = Some(parse_count(width, "PE")?)
        }
        // MPICH's `LEVEL:COUNT`.
        None if options.binding.distribution.is_some() && text.parse::<u32>().is_ok() => {
            options.binding.units_per_domain = Some(parse_count(text, &format!("the count in {}", parser.flag))?)
        }
        None => return Ok(false),
    }
    Ok(true)
}

pub fn apply_bind_to(parser: &mut Parser, text: &str) -> Result {
    if !binding_syntax::apply(text, &mut parser.options.binding)
        .map_err(|expected| parser.format_invalid(text, &expected))?
    {
        parser.ignore_value(text);
    }
    Ok(())
}

pub fn apply_cpu_set(parser: &mut Parser, text: &str) -> Result {
    parser.options.binding.cpus =
        Some(parse_cpus(text).ok_or_else(|| parser.format_invalid(text, "a list like 0-3,8"))?);
    Ok(())
}

/// Intel MPI's `list:CPUS:CPUS...`, or a number of CPUs for each rank.
pub fn take_cpu_bind(parser: &mut Parser) -> Result {
    let text = parser.take_text()?;
    if let Some(lists) = text.strip_prefix("list:") {
        let lists = lists.split(':').map(|list| parse_cpus(list).map(CpuList::Cpus)).collect::<Option<_>>();
        parser.options.binding.cpu_lists = lists.ok_or_else(|| parser.format_invalid(&text, "like list:0-3,8:4-7"))?;
    } else {
        parser.options.binding.units_per_rank = Some(parse_count(&text, &parser.flag)?);
        parser.options.binding.target = Target::Each(Resource::Thread);
    }
    Ok(())
}

pub fn take_memory_policy(parser: &mut Parser) -> Result {
    let text = parser.take_text()?;
    let parse_nodes =
        |list| parse_cpus(list).ok_or_else(|| parser.format_invalid(&text, "a policy and NUMA nodes, as in bind:0-1"));
    match text.split_once(':') {
        Some(("bind", list)) => parser.options.binding.memory = Some(MemoryPolicy::Bind(parse_nodes(list)?)),
        Some(("interleave", list)) => {
            parser.options.binding.memory = Some(MemoryPolicy::Interleave(parse_nodes(list)?))
        }
        None if ["none", "firsttouch"].contains(&text.as_str()) => parser.options.binding.memory = None,
        _ => parser.ignore_value(&text),
    }
    Ok(())
}

pub fn take_gpu_count(parser: &mut Parser) -> Result {
    let parse = |text: &str| if text == "AUTO" { Some(None) } else { text.parse::<u8>().ok().map(Some) };
    parser.options.ranks.gpus_per_rank = parser.take_parsed(parse, "AUTO or a number from 0 to 255")?;
    Ok(())
}
