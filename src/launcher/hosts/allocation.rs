//! The hosts that a batch scheduler has allocated to the job that mpiexec runs in.

use super::file::{for_each_line, parse_file};
use super::ranges::parse_allocation;
use super::{Host, flux, parse_slot_count, validate_name};
use crate::launcher::{Result, print_error};

#[derive(Clone, Copy, PartialEq)]
pub enum Scheduler {
    Flux,
    Slurm,
    Pbs,
    Lsf,
    GridEngine,
    LoadLeveler,
    Cobalt,
}

/// The variables that describe an allocation, in order of precedence. Slurm's PBS wrappers also set `PBS_NODEFILE`, and
/// LSF omits `LSB_MCPU_HOSTS` if it is too long. Flux may run inside a job of any of the others.
const SOURCES: [(Scheduler, &str, Format); 8] = [
    (Scheduler::Flux, "FLUX_URI", Format::FluxAddress),
    (Scheduler::Slurm, "SLURM_JOB_NODELIST", Format::Text(parse_slurm_nodes)),
    (Scheduler::Pbs, "PBS_NODEFILE", Format::File(parse_node_file)),
    (Scheduler::Lsf, "LSB_MCPU_HOSTS", Format::Text(parse_lsf_hosts)),
    (Scheduler::Lsf, "LSB_DJOB_HOSTFILE", Format::File(parse_node_file)),
    (Scheduler::GridEngine, "PE_HOSTFILE", Format::File(parse_grid_engine_file)),
    (Scheduler::LoadLeveler, "LOADL_HOSTFILE", Format::File(parse_node_file)),
    (Scheduler::Cobalt, "COBALT_NODEFILE", Format::File(parse_node_file)),
];

/// What a variable holds, and the parser of that text or file.
enum Format {
    Text(fn(&str) -> Result<Vec<Host>>),
    File(fn(&str) -> Result<Vec<Host>>),
    FluxAddress,
}

fn get_variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

impl Scheduler {
    pub fn detect() -> Option<Self> {
        // A task of `flux run` owns only its share of the instance.
        let is_flux_task = get_variable("FLUX_JOB_ID").is_some();
        let sources = SOURCES.iter().filter(|(_, variable, _)| get_variable(variable).is_some());
        sources.map(|&(scheduler, ..)| scheduler).find(|&scheduler| !(scheduler == Self::Flux && is_flux_task))
    }

    /// Returns no hosts outside a job of this scheduler.
    pub fn read_allocation(self) -> Result<Vec<Host>> {
        let mut sources = SOURCES.iter().filter(|(scheduler, ..)| *scheduler == self);
        match sources.find_map(|(_, variable, format)| Some((variable, get_variable(variable)?, format))) {
            None => Ok(Vec::new()),
            Some((variable, _, Format::FluxAddress)) => {
                let report =
                    |cause: &String| print_error(&format!("using only this host, despite {variable}: {cause}"));
                Ok(flux::get_hosts()
                    .inspect_err(report)
                    .into_iter()
                    .flat_map(|hosts| hosts.values().cloned())
                    .collect())
            }
            Some((variable, text, Format::Text(parse))) => {
                parse(&text.to_string_lossy()).map_err(|cause| format!("{variable} is {text:?}: {cause}"))
            }
            Some((variable, path, Format::File(parse))) => match std::fs::read(&path) {
                Ok(bytes) => parse(&String::from_utf8_lossy(&bytes))
                    .map_err(|cause| format!("{} ({variable}): {cause}", path.display())),
                // A container inherits the variable, but often not the file.
                Err(cause) => {
                    print_error(&format!("using only this host: cannot read {} ({variable}): {cause}", path.display()));
                    Ok(Vec::new())
                }
            },
        }
    }
}

fn parse_slurm_nodes(nodes: &str) -> Result<Vec<Host>> {
    let tasks = std::env::var("SLURM_TASKS_PER_NODE").or(std::env::var("SLURM_JOB_CPUS_PER_NODE")).unwrap_or_default();
    parse_allocation(nodes, &tasks)
        .ok_or_else(|| format!("cannot read the Slurm allocation, whose tasks are {tasks:?}"))
}

/// One line for each slot.
fn parse_node_file(text: &str) -> Result<Vec<Host>> {
    Ok(parse_file(text)?.hosts)
}

/// `HOST SLOTS HOST SLOTS ...`
fn parse_lsf_hosts(text: &str) -> Result<Vec<Host>> {
    Vec::from_iter(text.split_whitespace()).chunks(2).map(|pair| parse_host_and_slots(pair.iter().copied())).collect()
}

/// A line is `HOST SLOTS QUEUE PROCESSORS`.
fn parse_grid_engine_file(text: &str) -> Result<Vec<Host>> {
    let mut hosts = Vec::new();
    for_each_line(text, |line, _| parse_host_and_slots(line.split_whitespace()).map(|host| hosts.push(host)))?;
    if hosts.is_empty() { Err("the file lists no host".into()) } else { Ok(hosts) }
}

fn parse_host_and_slots<'a>(mut fields: impl Iterator<Item = &'a str>) -> Result<Host> {
    let name = validate_name(fields.next().unwrap_or_default())?;
    Ok(Host::new(name, parse_slot_count(fields.next().unwrap_or_default())?))
}
