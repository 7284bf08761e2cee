//! The controller's table of hosts. It selects the launch method, and retries the hosts that one does not reach.

use crate::launcher::hosts::LocalHost;
use crate::launcher::hosts::allocation::Scheduler;
use crate::launcher::link::{Frame, encode_frame};
use crate::launcher::message::{AgentCommand, AgentMessage, Destination, Event, HostId, LaunchMethod, RemoteConfig};
use crate::launcher::options::{Options, RemoteOptions};
use crate::launcher::system::PollResult;
use crate::launcher::tree::callback::PBS_KEY_VARIABLE;
use crate::launcher::tree::command::get_slurm_gpu_requests;
use crate::launcher::tree::{Tree, TreeIndices};
use crate::launcher::{Result, environment};
use crate::runtime::settings;
use rustc_hash::FxHashMap;

pub struct Agents {
    pub tree: Tree,
    pub local_host: LocalHost,
    hosts: Vec<Host>,
    ids: FxHashMap<String, HostId>,
    /// The hosts for the next [`Self::start_pending`].
    pending: Vec<HostId>,
    options: RemoteOptions,
    ssh_ports: FxHashMap<String, u16>,
    slurm_gpus: FxHashMap<String, String>,
    /// The launch method, and its fallback if it has one. They are selected for the first remote host.
    configs: Vec<RemoteConfig>,
    /// The last attempt whose retry has been reported.
    reported_attempt: Option<Attempt>,
}

struct Host {
    destination: Destination,
    attempt: Attempt,
    /// The commands that wait for the agent to connect.
    backlog: Option<Vec<Frame>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Attempt {
    Local,
    /// Through relays, which a site may prevent from reaching other hosts.
    Relayed,
    Direct,
    Fallback,
}

/// Returns the launch method, and the one for hosts that it does not reach.
fn select_methods(options: &RemoteOptions) -> (LaunchMethod, Option<LaunchMethod>) {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let scheduler_method = match (options.method, Scheduler::detect()) {
        (Some(method), _) if method != LaunchMethod::Slurm => return (method, None),
        (None, Some(Scheduler::Flux)) if options.program.is_none() && !is_set("FERRY_SSH") => Some(LaunchMethod::Flux),
        // A firewall on a login node may block the agents' connections.
        (method, _) if method.is_some() || is_set("SLURM_JOB_ID") => {
            return (LaunchMethod::Slurm, Some(LaunchMethod::SlurmPerHost));
        }
        _ if options.program.is_some() || is_set("FERRY_SSH") => None,
        (_, Some(Scheduler::Pbs)) if is_set(PBS_KEY_VARIABLE) => Some(LaunchMethod::Pbs),
        (_, Some(Scheduler::Lsf)) => Some(LaunchMethod::Lsf),
        (_, Some(Scheduler::GridEngine)) => Some(LaunchMethod::GridEngine),
        _ => None,
    };
    match scheduler_method.filter(|method| method.find_scheduler_program().is_some()) {
        Some(method) => (method, Some(LaunchMethod::Ssh)),
        None => (LaunchMethod::Ssh, None),
    }
}

fn create_config(method: LaunchMethod, options: &RemoteOptions) -> Result<RemoteConfig> {
    let is_customized = options.method.is_some() || method == LaunchMethod::Ssh;
    let mut command = match &options.program {
        Some(program) if is_customized => vec![program.clone()],
        _ => method.get_default_command()?,
    };
    command.extend(options.args.iter().filter(|_| is_customized).cloned());
    command.extend((options.forwards_x11 && method == LaunchMethod::Ssh).then(|| "-X".into()));
    Ok(RemoteConfig {
        method,
        command,
        directory: std::env::current_dir().unwrap_or_default().into(),
        environment: environment::get_forwarded(method),
        interfaces: settings().interfaces.clone(),
        host_timeout: settings().host_timeout,
        tree_width: options.tree_width.unwrap_or(settings().tree_width),
    })
}

impl Agents {
    pub fn new(options: &Options) -> Result<Self> {
        let attributes = options.placement.host_attributes.iter();
        Ok(Self {
            tree: Tree::new()?,
            local_host: LocalHost::new(options.remote.local_alias.clone()),
            hosts: Vec::new(),
            ids: FxHashMap::default(),
            pending: Vec::new(),
            options: options.remote.clone(),
            ssh_ports: attributes.filter_map(|(name, host)| Some((name.clone(), host.ssh_port?))).collect(),
            slurm_gpus: FxHashMap::default(),
            configs: Vec::new(),
            reported_attempt: None,
        })
    }

    pub fn get_host_name(&self, host: HostId) -> &str {
        &self.hosts[host].destination.name
    }

    pub fn have_all_exited(&self) -> bool {
        self.tree.have_all_exited() && (self.pending.is_empty() || self.tree.is_finishing)
    }

    pub fn find_host(&self, name: &str) -> Option<HostId> {
        self.ids.get(name).copied()
    }

    /// Returns the id of the host `name`. On first use, the next [`Self::flush`] starts its agent.
    pub fn get_or_add_host(&mut self, name: &str) -> Result<HostId> {
        if let Some(id) = self.find_host(name) {
            return Ok(id);
        }
        let is_local = self.local_host.has_name(name);
        // Slingshot isolates each Slurm step in a virtual network, so this host's ranks must be in the others' step.
        let needs_slurm_step = || {
            std::fs::read_dir("/sys/class/cxi").is_ok_and(|mut devices| devices.next().is_some())
                && std::env::var("SLURM_JOB_NUM_NODES").is_ok_and(|count| count != "1")
                && select_methods(&self.options).0 == LaunchMethod::Slurm
        };
        let is_forked = is_local && !needs_slurm_step() || self.options.method == Some(LaunchMethod::Fork);
        if !is_forked && self.configs.is_empty() {
            let (method, fallback) = select_methods(&self.options);
            if method == LaunchMethod::Slurm {
                self.slurm_gpus = get_slurm_gpu_requests()?;
            }
            let methods = [method].into_iter().chain(fallback);
            self.configs = methods.map(|method| create_config(method, &self.options)).collect::<Result<_>>()?;
        }
        let canonical_name = if is_local { self.local_host.name.clone() } else { name.into() };
        let id = *self.ids.entry(canonical_name.clone()).or_insert(self.hosts.len());
        if id == self.hosts.len() {
            self.hosts.push(Host {
                destination: Destination {
                    id,
                    name: canonical_name,
                    ssh_port: self.ssh_ports.get(name).copied(),
                    slurm_gpus: self.slurm_gpus.get(name).cloned(),
                },
                attempt: if is_forked { Attempt::Local } else { Attempt::Relayed },
                backlog: Some(Vec::new()),
            });
            self.pending.push(id);
        }
        self.ids.insert(name.into(), id);
        Ok(id)
    }

    fn start_pending(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        for attempt in [Attempt::Local, Attempt::Relayed, Attempt::Direct, Attempt::Fallback] {
            let hosts = pending.iter().map(|&id| &self.hosts[id]).filter(|host| host.attempt == attempt);
            let hosts = Vec::from_iter(hosts.map(|host| host.destination.clone()));
            match attempt {
                _ if hosts.is_empty() => {}
                Attempt::Local => {
                    for host in hosts {
                        if self.tree.start_local_agent(&host) {
                            self.send_backlog(host.id);
                        }
                    }
                }
                // One srun needs no relays, because Slurm has its own tree.
                Attempt::Relayed
                    if hosts.len() <= self.configs[0].tree_width as usize
                        || self.configs[0].method == LaunchMethod::Slurm =>
                {
                    hosts.iter().for_each(|host| self.hosts[host.id].attempt = Attempt::Direct)
                }
                _ => {
                    let config = &self.configs[usize::from(attempt == Attempt::Fallback)];
                    self.tree.start_remote_agents(&hosts, config, attempt == Attempt::Relayed);
                }
            }
        }
    }

    fn send_backlog(&mut self, host: HostId) {
        self.hosts[host].backlog.take().into_iter().flatten().for_each(|frame| self.tree.send(&[host], &frame));
    }

    pub fn send(&mut self, host: HostId, command: &AgentCommand) {
        self.multicast(&[host], command);
    }

    pub fn multicast(&mut self, hosts: &[HostId], command: &AgentCommand) {
        let (frame, mut connected) = (encode_frame(command), Vec::new());
        for &host in hosts {
            match &mut self.hosts[host].backlog {
                Some(backlog) => backlog.push(frame.clone()),
                None => connected.push(host),
            }
        }
        self.tree.send(&connected, &frame);
    }

    pub fn broadcast(&mut self, command: &AgentCommand) {
        let frame = encode_frame(command);
        self.hosts.iter_mut().flat_map(|host| &mut host.backlog).for_each(|backlog| backlog.push(frame.clone()));
        self.tree.broadcast(&frame);
    }

    /// Starts the agents of new hosts, and writes the queued commands.
    pub fn flush(&mut self) {
        if !self.pending.is_empty() && !self.tree.is_finishing {
            self.start_pending();
        }
        self.tree.flush();
    }

    /// As [`Tree::collect_events`], with complete messages for failures. After [`Event::Unreachable`], a request for
    /// the host starts a new agent.
    pub fn collect_events(
        &mut self, ready: &PollResult, indices: &TreeIndices, has_sigchld: bool,
    ) -> Vec<(HostId, Event)> {
        let mut events = Vec::new();
        for (host, event) in self.tree.collect_events(ready, indices, has_sigchld) {
            let event = match event {
                Event::Connected => {
                    self.send_backlog(host);
                    None
                }
                Event::Message(_) => Some(event),
                Event::Lost(cause) => Some(Event::Lost(format!("lost host {}: {cause}", self.get_host_name(host)))),
                Event::Unreachable(cause) => self.handle_unreachable(host, &cause),
            };
            events.extend(event.map(|event| (host, event)));
        }
        events
    }

    fn handle_unreachable(&mut self, id: HostId, cause: &str) -> Option<Event> {
        let host = &mut self.hosts[id];
        let message = format!("cannot reach host {}: {cause}", host.destination.name);
        let (attempt, next_step) = match (host.attempt, self.configs.get(1).map(|config| config.method)) {
            (Attempt::Relayed, _) => (Attempt::Direct, "retrying without the launch tree"),
            (Attempt::Direct, Some(LaunchMethod::Ssh)) => (Attempt::Fallback, "retrying with ssh"),
            (Attempt::Direct, Some(_)) => (Attempt::Fallback, "retrying with one srun for each host"),
            _ => {
                host.backlog = None;
                self.ids.retain(|_, other_id| *other_id != id);
                return Some(Event::Unreachable(message));
            }
        };
        host.attempt = attempt;
        self.pending.push(id);
        (self.reported_attempt < Some(attempt)).then(|| {
            self.reported_attempt = Some(attempt);
            Event::Message(AgentMessage::Warning(format!("{message}; {next_step}")))
        })
    }
}
