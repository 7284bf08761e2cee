//! Launcher requests for dynamic processes: spawn and name publishing.

use super::discover::Launcher;
use super::job::{AbortChannel, Job, State};
use super::pmi::client::Client;
use super::pmi::spawn::Command;
use crate::os::descriptors::run_with_stdio_reserved;
use crate::runtime::Result;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, io, process};

/// Runs `mpiexec` as the launcher of its parent process, with the PMI socket on its standard input.
pub const ADOPT_FLAG: &str = "--ferry-adopt";
/// The variables that `ferry-run` sets. Spawned ranks need them too, but inherit the launcher's environment.
const LOADER_VARIABLES: [&str; 3] = ["LD_AUDIT", "GLIBC_TUNABLES", "LD_BIND_NOW"];

impl Job {
    /// Starts a job of `commands`, and returns once its processes exist. They read `parent_values` with
    /// [`Self::get_parent_value`]. A command without a `wdir` info key starts in this process's working directory.
    pub fn spawn(&self, mut commands: Vec<Command>, parent_values: &[(&str, &[u8])]) -> Result {
        let is_valid = !commands.is_empty() && commands.iter().all(|command| command.count > 0);
        ensure!(is_valid, MPI_ERR_ARG, "a spawn needs a command, and at least one process for each command");
        let working_directory = std::env::current_dir().unwrap_or_default();
        for command in &mut commands {
            let directory = working_directory.join(OsStr::from_bytes(command.get_info("wdir").unwrap_or_default()));
            command.info.retain(|(key, _)| key != "wdir");
            command.info.push(("wdir".into(), directory.into_os_string().into_vec()));
        }
        let state = &mut *self.lock_state();
        let launcher = self.get_or_start_launcher(state).map_err(|cause| error!(MPI_ERR_SPAWN, "{cause}"))?;
        if std::env::var_os(LOADER_VARIABLES[0]).is_some() {
            commands.iter_mut().for_each(|command| forward_loader_variables(command, launcher.is_native()));
        }
        launcher.spawn(commands, parent_values)
    }

    /// Returns the value of `key` that the parent passed to [`Self::spawn`].
    pub fn get_parent_value(&self, key: &str) -> Result<Vec<u8>> {
        let value = self.get_or_start_launcher(&mut self.lock_state())?.get(key)?;
        value.ok_or_else(|| error!(MPI_ERR_SPAWN, "PMI key {key:?} is missing; the parent must also use Ferry"))
    }

    /// Publishes `port` as `service` to every job of this launcher.
    pub fn publish_name(&self, service: &str, port: &str) -> Result {
        let is_new = self.get_or_start_launcher(&mut self.lock_state())?.publish_name(service, port)?;
        ensure!(is_new, MPI_ERR_SERVICE, "service_name {service:?} is already published");
        Ok(())
    }

    pub fn unpublish_name(&self, service: &str) -> Result {
        let was_published = self.get_or_start_launcher(&mut self.lock_state())?.unpublish_name(service)?;
        ensure!(was_published, MPI_ERR_SERVICE, "service_name {service:?} is not published");
        Ok(())
    }

    pub fn lookup_name(&self, service: &str) -> Result<String> {
        let port = self.get_or_start_launcher(&mut self.lock_state())?.lookup_name(service)?;
        port.ok_or_else(|| error!(MPI_ERR_NAME, "service_name {service:?} is not published"))
    }

    /// Returns the client of a launcher that supports dynamic processes. A singleton starts `mpiexec` on first use.
    fn get_or_start_launcher<'a>(&self, state: &'a mut State) -> Result<&'a mut Client> {
        if matches!(state.launcher, Launcher::None) {
            let mpiexec = find_mpiexec(self.library_path.as_deref());
            let (socket, helper) = run_with_stdio_reserved(|| start_helper(&mpiexec)).map_err(|cause| {
                error!(MPI_ERR_OTHER, "a program without a launcher needs {}, which failed: {cause}", mpiexec.display())
            })?;
            let mut client = Client::new_native(socket, &self.name);
            client.init()?;
            self.abort_channel.get_or_init(|| AbortChannel::Pmi(client.socket().clone()));
            (state.launcher, state.helper) = (Launcher::Pmi(client), Some(helper));
        }
        match &mut state.launcher {
            Launcher::Pmi(client) if !self.is_slurm_step() => Ok(client),
            _ => Err(error!(
                MPI_ERR_UNSUPPORTED_OPERATION,
                "under this launcher Ferry cannot spawn processes or publish names; start the job with Ferry's mpiexec"
            )),
        }
    }

    /// Slurm's PMI-1 server never replies to spawn and name publishing commands.
    fn is_slurm_step(&self) -> bool {
        let get_variable = |name| std::env::var(name).unwrap_or_default();
        self.name == format!("{}.{}", get_variable("SLURM_JOB_ID"), get_variable("SLURM_STEP_ID"))
    }
}

fn forward_loader_variables(command: &mut Command, is_native_launcher: bool) {
    let format_assignment = |name: &&str| Some([name.as_bytes(), std::env::var_os(name)?.as_bytes()].join(&b'='));
    let assignments = LOADER_VARIABLES.iter().filter_map(format_assignment);
    if is_native_launcher {
        command.info.splice(..0, assignments.map(|assignment| ("env".into(), assignment)));
        return;
    }
    // Hydra would prepend the `path` key to `env`.
    let directory = Path::new(OsStr::from_bytes(command.get_info("path").unwrap_or_default()));
    let program = directory.join(OsStr::from_bytes(&command.program)).into_os_string().into_vec();
    command.info.retain(|(key, _)| key != "path");
    command.args.splice(..0, assignments.chain([program]));
    command.program = b"env".into();
}

/// Returns the `mpiexec` in this library's installation prefix, or the one on `PATH` in a statically linked program.
fn find_mpiexec(library_path: Option<&Path>) -> PathBuf {
    let directory = library_path.and_then(Path::parent);
    let lib = directory.and_then(|path| if path.ends_with("lib/ferry") { path.parent() } else { Some(path) });
    let installed = lib.and_then(|lib| Some(lib.parent()?.join("bin/mpiexec")));
    installed.filter(|file| file.exists()).unwrap_or_else(|| "mpiexec".into())
}

fn start_helper(mpiexec: &Path) -> io::Result<(OwnedFd, process::Child)> {
    let (local_socket, remote_socket) = UnixStream::pair()?;
    // A separate process group keeps Ctrl-C from the helper, which kills the spawned ranks only if this process exits.
    let helper =
        process::Command::new(mpiexec).arg(ADOPT_FLAG).stdin(OwnedFd::from(remote_socket)).process_group(0).spawn()?;
    Ok((local_socket.into(), helper))
}
