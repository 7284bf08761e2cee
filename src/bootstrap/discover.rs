//! Detects the launcher from the environment, and connects to it.

use super::pmi::client::Client;
use super::pmi::{JobInfo, MAPPING_KEY, mapping};
use super::{memfd_server, pmix};
use crate::os::process::{get_peer_credentials, get_random_u64};
use crate::os::signal::with_signals_blocked;
use crate::os::{cpu_topology, stdio};
use crate::runtime::Result;
use std::net::TcpStream;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::parent_id;
use std::str::FromStr;

/// Set by a rank for its child processes, which are not part of its job.
const INSIDE_RANK: &str = "FERRY_INTERNAL_INSIDE_RANK";

/// The variables through which a process connects to a launcher.
const LAUNCHER_VARIABLES: [&str; 4] = ["PMI_FD", "PMI_PORT", "PMIX_NAMESPACE", JobInfo::VARIABLE];

/// The variables in which launchers pass the job size, each with a hint for when PMI and PMIx are unavailable.
const SIZE_VARIABLES: [(&str, &str); 5] = [
    ("SLURM_STEP_NUM_TASKS", "start it with `srun --mpi=pmi2` or `srun --mpi=pmix`"),
    ("OMPI_COMM_WORLD_SIZE", "start it with Ferry's mpiexec, or with Open MPI 4 or later"),
    ("PMI_SIZE", "start it with Ferry's mpiexec, and have any wrapper pass PMI_FD on"),
    ("MV2_COMM_WORLD_SIZE", "start it with Ferry's mpiexec"),
    ("FLUX_JOB_SIZE", "start it with `flux run -o pmi=simple`"),
];

/// The connection to the launcher.
#[derive(Default)]
pub enum Launcher {
    #[default]
    None,
    Pmi(Client),
    Pmix(Box<pmix::Client>),
}

/// The job data that a launcher provides at startup.
#[derive(Default)]
pub struct JobDescription {
    pub launcher: Launcher,
    pub launcher_pid: i32,
    pub name: String,
    pub rank: u32,
    pub size: u32,
    pub appnum: Option<u32>,
    pub universe_size: Option<u32>,
    pub is_spawned: bool,
    pub is_oversubscribed: Option<bool>,
    /// The host of each rank.
    pub host_ids: Option<Vec<u32>>,
}

pub fn discover_job() -> Result<JobDescription> {
    let job = if is_set("PMI_FD") {
        connect_pmi_fd()?
    } else if let Some(address) = parse_variable::<String>("PMI_PORT") {
        connect_pmi_port(&address)?
    } else if is_set("PMIX_NAMESPACE") {
        connect_pmix()?
    } else {
        return create_singleton();
    };
    stdio::enable_line_buffering();
    // SAFETY: a C program may not use its environment in another thread while it initializes MPI.
    unsafe {
        LAUNCHER_VARIABLES.iter().for_each(|name| std::env::remove_var(name));
        std::env::set_var(INSIDE_RANK, "1");
    }
    Ok(job)
}

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some()
}

fn parse_variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.parse().ok()
}

fn parse_required_variable<T: FromStr>(name: &str) -> Result<T> {
    parse_variable(name).ok_or_else(|| error!(MPI_ERR_OTHER, "the launcher did not set {name} to a number"))
}

fn create_singleton() -> Result<JobDescription> {
    for (name, hint) in SIZE_VARIABLES {
        let size = parse_variable::<u32>(name).unwrap_or(1);
        ensure!(
            size <= 1 || is_set(INSIDE_RANK),
            MPI_ERR_OTHER,
            "this is one of {size} processes ({name}), but their launcher provides neither PMI nor PMIx; {hint}. \
             To run it as a singleton, unset {name}"
        );
    }
    Ok(JobDescription {
        launcher_pid: std::process::id() as i32,
        name: format!("ferry-{:016x}", get_random_u64()),
        size: 1,
        universe_size: Some(cpu_topology::count_usable_cpus() as u32),
        ..Default::default()
    })
}

fn connect_pmi_fd() -> Result<JobDescription> {
    let descriptor = parse_required_variable("PMI_FD")?;
    let peer = get_peer_credentials(descriptor).map_err(|error| {
        error!(
            MPI_ERR_OTHER,
            "cannot reach the launcher on PMI_FD {descriptor} ({error}); a wrapper must leave it open"
        )
    })?;
    // SAFETY: `getsockopt` succeeded, so this is an open socket, and the launcher passed it for this purpose.
    let socket = unsafe { OwnedFd::from_raw_fd(descriptor) };
    let _ = rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC);
    let (rank, size) = (parse_required_variable("PMI_RANK")?, parse_required_variable("PMI_SIZE")?);
    // A launcher that is nested in Ferry's inherits the variable, but has its own socket. In a separate PID
    // namespace, the peer's pid is 0.
    let info = parse_variable::<String>(JobInfo::VARIABLE).and_then(|text| JobInfo::parse(&text));
    let Some(info) = info.filter(|info| [0, info.agent_pid].contains(&peer.pid)) else {
        return query_foreign_launcher(Client::new_foreign(socket), rank, size, peer.pid);
    };
    memfd_server::LAUNCHER_TOKEN.get_or_init(|| info.memfd_server_token);
    let mut client = Client::new_native(socket, &info.name);
    Ok(JobDescription {
        name: info.name,
        appnum: Some(info.appnum),
        universe_size: Some(info.universe_size),
        is_oversubscribed: Some(info.is_oversubscribed),
        ..init_pmi(&mut client, rank, size, peer.pid)?.with_pmi(client, &info.mapping)
    })
}

fn connect_pmi_port(address: &str) -> Result<JobDescription> {
    let socket = TcpStream::connect(address)
        .map_err(|error| error!(MPI_ERR_OTHER, "cannot reach the launcher at PMI_PORT {address}: {error}"))?;
    let mut client = Client::new_foreign(socket.into());
    let (rank, size) = client.handshake_over_port(&parse_required_variable::<u32>("PMI_ID")?.to_string())?;
    query_foreign_launcher(client, rank, size, 0)
}

fn query_foreign_launcher(mut client: Client, rank: u32, size: u32, peer_pid: i32) -> Result<JobDescription> {
    let job = init_pmi(&mut client, rank, size, peer_pid)?;
    let name = client.query_limits_and_name()?;
    let (appnum, universe_size) = (client.get_appnum()?, client.get_universe_size()?);
    let mapping = client.get_text(MAPPING_KEY)?.unwrap_or_default();
    Ok(JobDescription { name, appnum, universe_size, ..job.with_pmi(client, &mapping) })
}

/// `peer_pid` is 0 if the process at the other end of the connection is unknown.
fn init_pmi(client: &mut Client, rank: u32, size: u32, peer_pid: i32) -> Result<JobDescription> {
    check_rank(rank, size)?;
    client.init()?;
    let launcher_pid = if peer_pid > 0 { peer_pid } else { parent_id() as i32 };
    Ok(JobDescription { launcher_pid, rank, size, ..Default::default() })
}

impl JobDescription {
    fn with_pmi(self, client: Client, mapping: &str) -> Self {
        Self {
            launcher: Launcher::Pmi(client),
            is_spawned: parse_variable("PMI_SPAWNED") == Some(1),
            host_ids: mapping::parse(mapping, self.size),
            ..self
        }
    }
}

fn connect_pmix() -> Result<JobDescription> {
    let launcher_pid = parent_id() as i32;
    let client = with_signals_blocked(|| pmix::Client::connect(launcher_pid))?;
    let size = client.get_size().ok_or_else(|| error!(MPI_ERR_OTHER, "the PMIx launcher provided no job size"))?;
    check_rank(client.rank(), size)?;
    Ok(JobDescription {
        launcher_pid,
        name: client.get_job_name(),
        rank: client.rank(),
        size,
        appnum: client.get_appnum(),
        universe_size: client.get_universe_size(),
        host_ids: client.get_node_ids(size),
        launcher: Launcher::Pmix(client.into()),
        ..Default::default()
    })
}

fn check_rank(rank: u32, size: u32) -> Result {
    ensure!(
        rank < size && size <= i32::MAX as u32,
        MPI_ERR_OTHER,
        "the launcher assigned invalid rank {rank} of {size}"
    );
    Ok(())
}
