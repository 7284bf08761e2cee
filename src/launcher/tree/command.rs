//! The commands that start agents and relays on other hosts: ssh, and those of the schedulers.

use super::callback::{KEY_VARIABLE, Listener};
use crate::launcher::environment::SLURM_TASK_VARIABLES;
use crate::launcher::hosts::allocation::Scheduler;
use crate::launcher::hosts::flux;
use crate::launcher::message::{Destination, LaunchMethod, RemoteConfig};
use crate::launcher::{AGENT_FLAG, RELAY_FLAG, Result};
use crate::runtime::settings;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

const EXTERNAL_LAUNCHER: &str = "--external-launcher";

impl LaunchMethod {
    /// Whether the link is a TCP connection, instead of the command's standard streams.
    pub fn uses_callback(self) -> bool {
        matches!(self, Self::Slurm | Self::Pbs | Self::Lsf | Self::Flux)
    }

    /// Searches the scheduler's installation and `PATH` for its program.
    pub fn find_scheduler_program(self) -> Option<PathBuf> {
        let get_path = |name| std::env::var_os(name).map(PathBuf::from);
        let (names, directory): (&[&str], _) = match self {
            // Torque has only pbsdsh.
            Self::Pbs => (&["pbs_tmrsh", "pbsdsh"], get_path("PBS_EXEC").map(|root| root.join("bin"))),
            Self::Lsf => (&["blaunch"], get_path("LSF_BINDIR")),
            Self::Flux => (&["flux"], None),
            Self::GridEngine => {
                (&["qrsh"], get_path("SGE_ROOT").zip(get_path("ARC")).map(|(root, arch)| root.join("bin").join(arch)))
            }
            _ => return None,
        };
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let directories = Vec::from_iter(directory.into_iter().chain(std::env::split_paths(&search_path)));
        let mut files = names.iter().flat_map(|name| directories.iter().map(move |directory| directory.join(name)));
        files.find(|file| file.is_file())
    }

    /// The default of [`RemoteConfig::command`].
    pub fn get_default_command(self) -> Result<Vec<OsString>> {
        let program = match self {
            Self::Ssh | Self::Fork => {
                let args = shlex::split(&settings().ssh).filter(|args| !args.is_empty());
                return Ok(args.ok_or("FERRY_SSH is not a command")?.into_iter().map(Into::into).collect());
            }
            Self::Slurm | Self::SlurmPerHost => "srun",
            Self::Pbs => "pbs_tmrsh",
            Self::Lsf => "blaunch",
            Self::GridEngine => "qrsh",
            Self::Flux => "flux",
        };
        Ok(vec![self.find_scheduler_program().map_or(program.into(), Into::into)])
    }
}

/// The command that starts an agent or a relay on each of `hosts`. Only [`LaunchMethod::Slurm`] takes several.
pub fn build_command(
    config: &RemoteConfig, hosts: &[&Destination], is_relay: bool, listener: Option<&Listener>,
) -> io::Result<Command> {
    let host = hosts[0];
    let mut command = Command::new(&config.command[0]);
    command.args(&config.command[1..]);
    let mut remote_args: Vec<OsString> =
        vec![std::env::current_exe()?.into(), if is_relay { RELAY_FLAG } else { AGENT_FLAG }.into()];
    if let Some(listener) = listener {
        command.env(KEY_VARIABLE, &listener.key);
        remote_args.push((&listener.contact).into());
        // The tasks of one srun find their names in the environment.
        remote_args.extend((config.method != LaunchMethod::Slurm).then(|| (&host.name).into()));
    }
    let shell_args = [&b"exec"[..]].into_iter().chain(remote_args.iter().map(|arg| arg.as_bytes()));
    let shell_command = OsString::from_vec(shlex::bytes::try_join(shell_args).map_err(io::Error::other)?);
    match config.method {
        LaunchMethod::Ssh | LaunchMethod::Fork => {
            command.args(host.ssh_port.into_iter().flat_map(|port| ["-p".into(), port.to_string()]));
            command.arg(&host.name).arg(shell_command)
        }
        LaunchMethod::Slurm | LaunchMethod::SlurmPerHost => add_srun_options(&mut command, hosts).args(remote_args),
        LaunchMethod::Pbs => {
            let is_torque = Path::new(&config.command[0]).ends_with("pbsdsh");
            command.args(is_torque.then_some("-h")).arg(&host.name).args(remote_args)
        }
        LaunchMethod::Lsf => command.args(["-n", &host.name]).arg(shell_command),
        LaunchMethod::GridEngine => command.args(["-inherit", &host.name]).arg(shell_command),
        LaunchMethod::Flux => {
            let mut brokers = flux::get_hosts().map_err(io::Error::other)?.iter();
            let (rank, _) = brokers
                .find(|(_, broker)| broker.name == host.name)
                .ok_or_else(|| io::Error::other("it is not in this Flux instance"))?;
            command.args(["exec", "--noinput", &format!("--rank={rank}")]).args(remote_args)
        }
    };
    Ok(command)
}

/// The versions of Slurm that have the option announce it to Open MPI.
fn has_external_launcher_option() -> bool {
    std::env::var("PRTE_MCA_plm_slurm_args").is_ok_and(|args| args.contains(EXTERNAL_LAUNCHER))
}

/// By host name, [`Destination::slurm_gpus`]. An ordinary step inherits the job's `--gpus-per-task`, so an agent must
/// request the GPUs of all the tasks of its host.
pub fn get_slurm_gpu_requests() -> Result<FxHashMap<String, String>> {
    let gpus_per_task = std::env::var("SLURM_GPUS_PER_TASK").ok().filter(|_| !has_external_launcher_option());
    let Some(gpus_per_task) = gpus_per_task else { return Ok(FxHashMap::default()) };
    // Each entry is `[TYPE:]COUNT`.
    let multiply = |entry: &str, task_count: u32| {
        let (gpu_type, count) = entry.split_at(entry.rfind(':').map_or(0, |index| index + 1));
        Some(format!("{gpu_type}{}", count.parse::<u32>().ok()?.checked_mul(task_count)?))
    };
    let requests = Scheduler::Slurm.read_allocation()?.into_iter().filter_map(|host| {
        let entries = gpus_per_task.split(',').map(|entry| multiply(entry, host.slots)).collect::<Option<Vec<_>>>()?;
        Some((host.name, entries.join(",")))
    });
    Ok(requests.collect())
}

fn add_srun_options<'a>(command: &'a mut Command, hosts: &[&Destination]) -> &'a mut Command {
    if has_external_launcher_option() {
        command.arg(EXTERNAL_LAUNCHER);
    } else {
        command.args(["--overlap", "--whole"]);
    }
    // If the job's hosts have different numbers of GPUs, Slurm 22.05 rejects the larger one for --gpus-per-node.
    let gpu_option = if hosts.len() == 1 { "--gpus" } else { "--gpus-per-node" };
    command.args(hosts[0].slurm_gpus.iter().map(|gpus| format!("{gpu_option}={gpus}")));
    SLURM_TASK_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    let names = Vec::from_iter(hosts.iter().map(|host| host.name.as_str())).join(",");
    command.args([format!("--nodes={}", hosts.len()), format!("--ntasks={}", hosts.len())]);
    command.args(["--ntasks-per-node=1", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--quiet"]);
    // The controller decides what the exit of one agent means for the others.
    command.args(["--kill-on-bad-exit=0", "--wait=0", "--nodelist", &names])
}
