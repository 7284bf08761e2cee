//! Which of mpiexec's environment variables reach the agents and the ranks.

use super::message::{App, Environment, LaunchMethod, RemoteConfig};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

/// The variables that are specific to this host or login session, and are not forwarded.
const LOCAL_VARIABLES: [&str; 7] =
    ["HOSTNAME", "HOST", "DISPLAY", "SSH_*", "XDG_RUNTIME_DIR", "XDG_SESSION_*", "KRB5CCNAME"];

/// The variables that Flux, PBS, LSF and Grid Engine set for each host or task. There they take precedence over mpiexec's.
const SCHEDULER_VARIABLES: [&str; 11] = [
    "FLUX_URI",
    "PBS_*",
    "LSB_*",
    "LSF_*",
    "LS_*",
    "SGE_*",
    "QUEUE",
    "TMP",
    "TMPDIR",
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
];

/// The options of the allocation that describe its tasks. srun must not apply them to the agents' job step, where they
/// would conflict with its arguments or limit a host's ranks to the CPUs and GPUs of one task.
pub const SLURM_TASK_VARIABLES: [&str; 19] = [
    "SLURM_CPUS_PER_GPU",
    "SLURM_CPUS_PER_TASK",
    "SRUN_CPUS_PER_TASK",
    "SLURM_DISTRIBUTION",
    "SLURM_EXACT",
    "SLURM_GPUS",
    "SLURM_GPUS_PER_SOCKET",
    "SLURM_GPUS_PER_TASK",
    "SLURM_GPU_BIND",
    "SLURM_LABELIO",
    "SLURM_MEM_BIND",
    "SLURM_NTASKS_PER_CORE",
    "SLURM_NTASKS_PER_GPU",
    "SLURM_NTASKS_PER_SOCKET",
    "SLURM_NTASKS_PER_TRES",
    "SLURM_STDINMODE",
    "SLURM_TRES_BIND",
    "SLURM_TRES_PER_TASK",
    "SLURM_UNBUFFEREDIO",
];

/// On a remote host, the environment before [`apply_forwarded`].
static HOST_ENVIRONMENT: OnceLock<Environment> = OnceLock::new();

/// Whether `name` equals one of `patterns`, in which a final `*` matches any suffix.
fn matches_any(name: &OsStr, patterns: &[impl AsRef<OsStr>]) -> bool {
    patterns.iter().map(|pattern| pattern.as_ref().as_bytes()).any(|pattern| {
        pattern.strip_suffix(b"*").map_or(name.as_bytes() == pattern, |prefix| name.as_bytes().starts_with(prefix))
    })
}

/// The variables for [`RemoteConfig::environment`].
pub fn get_forwarded(method: LaunchMethod) -> Environment {
    let is_forwarded = |name: &OsStr| match method {
        // srun forwards the others itself.
        LaunchMethod::Slurm | LaunchMethod::SlurmPerHost => matches_any(name, &SLURM_TASK_VARIABLES),
        _ => !matches_any(name, &LOCAL_VARIABLES) && !name.as_bytes().contains(&b'='),
    };
    std::env::vars_os().filter(|(name, _)| is_forwarded(name)).collect()
}

/// Sets mpiexec's variables in a remote agent or relay.
pub fn apply_forwarded(config: &RemoteConfig) {
    HOST_ENVIRONMENT.get_or_init(|| std::env::vars_os().collect());
    let is_scheduler =
        matches!(config.method, LaunchMethod::Flux | LaunchMethod::Pbs | LaunchMethod::Lsf | LaunchMethod::GridEngine);
    for (name, value) in &config.environment {
        if !(is_scheduler && matches_any(name, &SCHEDULER_VARIABLES) && std::env::var_os(name).is_some()) {
            // SAFETY: the process is single-threaded before its first job.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

/// The variables that the ranks of `app` inherit. Ferry's settings must have the same values on all hosts.
pub fn get_inherited(app: &App) -> BTreeMap<OsString, OsString> {
    let mut variables = BTreeMap::from_iter(std::env::vars_os());
    if let Some(host_environment) = HOST_ENVIRONMENT.get().filter(|_| app.uses_host_environment) {
        variables.retain(|name, _| matches_any(name, &["FERRY_*"]));
        variables = host_environment.iter().cloned().chain(variables).collect();
    }
    variables.retain(|name, _| !matches_any(name, &app.excluded_variables));
    variables
}
