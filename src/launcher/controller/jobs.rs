//! The initial job and the spawned jobs: placement, fences and published names.

use super::agents::Agents;
use super::exit_policy::{self, Failure};
use crate::bootstrap::pmi::spawn::SpawnRequest;
use crate::bootstrap::pmi::{mapping, wire};
use crate::launcher::binding::{CpuList, Policy, Target, Topology};
use crate::launcher::host_selection::select_hosts;
use crate::launcher::hosts::file::HostAttributes;
use crate::launcher::hosts::rank_file::RankEntry;
use crate::launcher::hosts::{self, Host};
use crate::launcher::message::{
    AgentCommand, App, ExitReason, HostId, JobId, KeyValues, LaunchRequest, RankId, RankOptions, RankSet, Request,
    Stage,
};
use crate::launcher::options::{Options, Program, Ranking};
use crate::launcher::placement::{Slots, apply_ranking};
use crate::launcher::{MAX_RANKS, Result, binding_syntax};
use crate::os::cpu_topology::count_usable_cpus;
use crate::os::process::get_random_u64;
use crate::runtime::settings;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

const REMOTE_PORTS: &str = "FERRY_REMOTE_PORTS";

pub struct Jobs {
    /// The jobs that have a running rank.
    running: FxHashMap<JobId, Job>,
    next_id: JobId,
    name: String,
    slots: Slots,
    ranks_per_host: Option<u32>,
    is_round_robin: bool,
    universe_size: Option<u32>,
    host_attributes: BTreeMap<String, HostAttributes>,
    merges_stderr: bool,
    have_started: bool,
    ports: FxHashMap<String, String>,
}

#[derive(Default)]
struct Job {
    apps: Vec<App>,
    /// The host and the app of each rank.
    ranks: Vec<(HostId, u32)>,
    /// Each running rank's index in `Jobs::slots`, or `None` if its program has its own host list.
    slots: Vec<Option<usize>>,
    hosts: Vec<HostId>,
    parent: Option<RankId>,
    starting_host_count: usize,
    running_count: usize,
    has_exited: Vec<bool>,
    /// The rank that exited first.
    first_exit: Option<(u32, ExitReason)>,
    fence: Option<Fence>,
    /// The key-value pairs of all hosts, if the job uses direct modex.
    values: Option<FxHashMap<String, String>>,
}

#[derive(Default)]
struct Fence {
    host_count: usize,
    pairs: KeyValues,
    /// A rank is blocked in the fence. `MPI_Session_init` enters without blocking.
    is_awaited: bool,
}

/// The parameters that differ between the initial job and a spawned job.
#[derive(Default)]
struct LaunchOptions {
    parent: Option<RankId>,
    preput: KeyValues,
    binding: Policy,
    rank_entries: Vec<RankEntry>,
    ranking: Option<Ranking>,
    rank_options: RankOptions,
    adopt: bool,
}

impl Jobs {
    /// Starts the initial job.
    pub fn start(options: &mut Options, agents: &mut Agents) -> Result<Self> {
        let (mut ranks_per_host, mut is_round_robin) =
            (options.placement.ranks_per_host, options.placement.is_round_robin);
        if let Some((level, Some(ranks_per_domain))) = options.binding.distribution {
            // Assumes that all hosts have the local topology.
            let topology = Topology::detect(&options.binding)?;
            ranks_per_host.get_or_insert(
                ranks_per_domain.saturating_mul(topology.split_into_units(level, &topology.cpus).len().max(1) as u32),
            );
        }
        let mut hosts = select_hosts(options, &agents.local_host)?;
        if options.placement.is_sequential || !options.placement.rank_entries.is_empty() {
            (ranks_per_host, is_round_robin) = (None, false);
        }
        let has_slots = !hosts.is_empty() || ranks_per_host.is_some();
        if hosts.is_empty() {
            hosts.push(Host::new("localhost".into(), 1));
        }
        // Even if the initial job fits on one host, spawned ranks may connect to it from another.
        if hosts.iter().any(|host| host.name != hosts[0].name) && std::env::var_os(REMOTE_PORTS).is_none() {
            for program in &mut options.programs {
                program.app.environment.insert(0, (REMOTE_PORTS.into(), "1".into()));
            }
        }
        let slots = Slots::new(hosts, ranks_per_host, is_round_robin);
        if options.placement.forbids_oversubscription {
            check_slot_count(&options.programs, if has_slots { slots.count() } else { count_usable_cpus() as u32 })?;
        }
        let mut jobs = Self {
            running: FxHashMap::default(),
            next_id: 0,
            name: format!("ferry-{:016x}", get_random_u64()),
            universe_size: options.universe_size.or(has_slots.then(|| slots.count().min(MAX_RANKS))),
            slots,
            ranks_per_host,
            is_round_robin,
            host_attributes: std::mem::take(&mut options.placement.host_attributes),
            merges_stderr: options.ranks.merges_stderr,
            have_started: false,
            ports: FxHashMap::default(),
        };
        let working_directory =
            std::env::current_dir().map_err(|cause| format!("cannot find the working directory: {cause}"))?;
        options.programs.iter_mut().for_each(|program| resolve_directory(&mut program.app, &working_directory));
        let launch_options = LaunchOptions {
            binding: options.binding.clone(),
            rank_entries: std::mem::take(&mut options.placement.rank_entries),
            ranking: options.placement.ranking,
            rank_options: options.ranks.clone(),
            adopt: options.adopt,
            ..LaunchOptions::default()
        };
        jobs.launch_job(std::mem::take(&mut options.programs), launch_options, agents)?;
        Ok(jobs)
    }

    /// The hosts of these ranks of the initial job.
    pub fn find_hosts(&self, ranks: &RankSet) -> Vec<HostId> {
        let hosts = self.running[&0].ranks.iter().zip(0..).filter(|&(_, rank)| ranks.contains(rank));
        BTreeSet::from_iter(hosts.map(|(&(host, _), _)| host)).into_iter().collect()
    }

    pub fn have_started(&self) -> bool {
        self.have_started
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn count_running_ranks(&self) -> usize {
        self.running.values().map(|job| job.running_count).sum()
    }

    /// The ranks of the running jobs, in order, each with its host, or `None` if it has exited.
    pub fn ranks(&self) -> impl Iterator<Item = (RankId, Option<HostId>)> {
        BTreeMap::from_iter(&self.running).into_iter().flat_map(|(&id, job)| {
            let hosts =
                job.ranks.iter().zip(&job.has_exited).map(|(&(host, _), has_exited)| (!has_exited).then_some(host));
            (0..).map(move |rank| RankId { job: id, rank }).zip(hosts)
        })
    }

    /// Returns the host and the application number of each rank. Appends their slots to `allocated`, even on failure.
    fn place_ranks(
        &mut self, programs: &mut [Program], ranking: Option<Ranking>, allocated: &mut Vec<Option<usize>>,
        agents: &mut Agents,
    ) -> Result<Vec<(HostId, u32)>> {
        let mut ranks = Vec::new();
        for (Program { count, hosts, .. }, appnum) in programs.iter_mut().zip(0..) {
            let mut program_slots = (!hosts.is_empty())
                .then(|| Slots::new(std::mem::take(hosts), self.ranks_per_host, self.is_round_robin));
            let slots = program_slots.as_mut().unwrap_or(&mut self.slots);
            let count = count.unwrap_or(slots.count());
            if ranks.len() + count as usize > MAX_RANKS as usize {
                return Err(format!("a job may have at most {MAX_RANKS} ranks"));
            }
            let mut slots = slots.allocate(count)?;
            ranking.into_iter().for_each(|ranking| apply_ranking(&mut slots, ranking));
            allocated.extend(slots.iter().map(|&(index, _)| program_slots.is_none().then_some(index)));
            for (_, name) in slots {
                ranks.push((agents.get_or_add_host(&name)?, appnum));
            }
        }
        Ok(ranks)
    }

    fn launch_job(&mut self, mut programs: Vec<Program>, options: LaunchOptions, agents: &mut Agents) -> Result {
        let mut slots = Vec::new();
        let placement = self.place_ranks(&mut programs, options.ranking, &mut slots, agents);
        let ranks = placement.inspect_err(|_| self.slots.release(slots.drain(..).flatten()))?;
        let apps = Vec::from_iter(programs.into_iter().map(|program| program.app));
        let mut ranks_by_host: BTreeMap<HostId, Vec<(u32, u32)>> = BTreeMap::new();
        ranks.iter().zip(0..).for_each(|(&(host, app), rank)| ranks_by_host.entry(host).or_default().push((rank, app)));
        let hosts: Vec<HostId> = ranks_by_host.keys().copied().collect();
        let host_indices: Vec<u32> =
            ranks.iter().map(|(host, _)| hosts.partition_point(|other| other < host) as u32).collect();
        let mapping = mapping::format(&host_indices);
        let uses_direct_modex = hosts.len() > 1 && ranks.len() > settings().direct_modex_ranks as usize;
        let id = self.next_id;
        self.next_id += 1;
        debug!(0, "starting job {id}: {} ranks, placed as {mapping}", ranks.len());
        let attributes = self.host_attributes.iter();
        let attributes = FxHashMap::from_iter(attributes.filter_map(|(name, it)| Some((agents.find_host(name)?, it))));
        for (host, local_ranks) in ranks_by_host {
            let attributes = attributes.get(&host).copied();
            let launch = LaunchRequest {
                job: id,
                name: format!("{}-{id}", self.name),
                host: agents.get_host_name(host).into(),
                size: ranks.len() as u32,
                universe_size: self.universe_size,
                other_ranks: self.count_running_ranks() as u32,
                mapping: mapping.clone(),
                preput: options.preput.clone(),
                uses_direct_modex,
                apps: apps.clone(),
                binding: options.get_host_binding(attributes, &local_ranks),
                ranks: local_ranks,
                rank_options: options.rank_options.clone(),
                interface_host: attributes.and_then(|attributes| attributes.interface_host.clone()),
                adopt: options.adopt,
            };
            agents.send(host, &AgentCommand::Start(launch.into()));
        }

        let job = Job {
            has_exited: vec![false; ranks.len()],
            starting_host_count: hosts.len(),
            running_count: ranks.len(),
            apps,
            ranks,
            slots,
            hosts,
            parent: options.parent,
            values: uses_direct_modex.then(FxHashMap::default),
            ..Job::default()
        };
        self.running.insert(id, job);
        Ok(())
    }

    pub fn handle_started(&mut self, id: JobId, host: HostId, result: Result, agents: &mut Agents) -> Option<Failure> {
        let job = self.running.get_mut(&id)?;
        job.starting_host_count -= 1;
        let result = result.map_err(|cause| format!("on {}: {cause}", agents.get_host_name(host)));
        if result.is_ok() && job.starting_host_count > 0 {
            return None;
        }
        let Some(parent) = job.parent else {
            self.have_started = true;
            return result.err().map(|message| Failure::fatal(exit_policy::EXEC_FAILED_STATUS, message));
        };
        self.complete_spawn(id, parent, result, agents);
        None
    }

    /// Fails the spawns that need `host`, or the entire run if the initial job needs it.
    pub fn handle_unreachable_host(&mut self, host: HostId, message: String, agents: &mut Agents) -> Option<Failure> {
        let waiting = self.running.iter().filter(|(_, job)| job.hosts.contains(&host));
        let Some(spawns) = waiting.map(|(&id, job)| Some((id, job.parent?))).collect::<Option<Vec<_>>>() else {
            return Some(Failure::fatal(1, message));
        };
        spawns.into_iter().for_each(|(id, parent)| self.complete_spawn(id, parent, Err(message.clone()), agents));
        None
    }

    fn complete_spawn(&mut self, id: JobId, parent: RankId, result: Result, agents: &mut Agents) {
        if result.is_err()
            && let Some(job) = self.running.remove(&id)
        {
            agents.multicast(&job.hosts, &AgentCommand::Cancel(id));
            self.slots.release(job.slots.into_iter().flatten());
        }
        self.send_reply(parent, format_spawn_result(result), agents);
    }

    pub fn handle_fence_waiting(&mut self, id: JobId, agents: &Agents) -> Option<Failure> {
        let job = self.running.get_mut(&id)?;
        job.fence.get_or_insert_default().is_awaited = true;
        let (rank, reason) = job.first_exit.as_ref()?;
        job.classify_exit(RankId { job: id, rank: *rank }, reason, agents)
    }

    pub fn forward_values(&mut self, id: JobId, pairs: KeyValues, agents: &mut Agents) {
        match self.running.get_mut(&id) {
            Some(Job { values: Some(values), .. }) => values.extend(pairs),
            Some(job) => agents.multicast(&job.hosts, &AgentCommand::Publish { job: id, pairs }),
            None => {}
        }
    }

    pub fn handle_fence_entered(&mut self, id: JobId, pairs: KeyValues, agents: &mut Agents) {
        let Some(job) = self.running.get_mut(&id) else { return };
        let fence = job.fence.get_or_insert_default();
        fence.host_count += 1;
        fence.pairs.extend(pairs);
        // The agent of a single-host job has already released its ranks.
        if let Some(mut fence) =
            job.fence.take_if(|fence| fence.host_count == job.hosts.len()).filter(|fence| fence.host_count > 1)
        {
            if let Some(values) = &mut job.values {
                values.extend(fence.pairs.drain(..));
            }
            agents.multicast(&job.hosts, &AgentCommand::ReleaseFence { job: id, pairs: fence.pairs });
        }
    }

    pub fn handle_rank_exit(&mut self, rank_id: RankId, reason: ExitReason, agents: &Agents) -> Option<Failure> {
        let job = self.running.get_mut(&rank_id.job)?;
        let failure = job.classify_exit(rank_id, &reason, agents);
        job.first_exit.get_or_insert((rank_id.rank, reason));
        job.running_count -= 1;
        job.has_exited[rank_id.rank as usize] = true;
        self.slots.release(job.slots[rank_id.rank as usize].take());
        if job.running_count == 0 {
            self.running.remove(&rank_id.job);
        }
        failure
    }

    pub fn handle_request(&mut self, from: RankId, request: Request, agents: &mut Agents) {
        let line = match request {
            Request::Spawn(spawn) => match self.spawn_job(from, spawn, agents) {
                // `handle_started` sends the reply.
                Ok(()) => return,
                failure => format_spawn_result(failure),
            },
            Request::Publish { service, port } => match self.ports.entry(service) {
                Entry::Occupied(_) => "publish_result rc=1 msg=already_published".into(),
                Entry::Vacant(entry) => {
                    entry.insert(port);
                    "publish_result rc=0".into()
                }
            },
            Request::Get { key } => {
                wire::format_get_result(self.running.get(&from.job).and_then(|job| job.values.as_ref()?.get(&key)))
            }
            Request::Unpublish { service } => match self.ports.remove(&service) {
                Some(_) => "unpublish_result rc=0".into(),
                None => "unpublish_result rc=1 msg=not_published".into(),
            },
            Request::Lookup { service } => match self.ports.get(&service) {
                Some(port) => format!("lookup_result rc=0 port={port}"),
                None => "lookup_result rc=1 msg=not_published".into(),
            },
        };
        self.send_reply(from, line, agents);
    }

    fn spawn_job(&mut self, parent: RankId, request: SpawnRequest, agents: &mut Agents) -> Result {
        let job = self.running.get(&parent.job).ok_or("the parent's job has ended")?;
        let parent_app = &job.apps[job.ranks[parent.rank as usize].1 as usize];
        let mut programs = Vec::new();
        for command in request.commands {
            let get_info = |key| command.get_info(key).map(|value| OsString::from_vec(value.into()));
            let hosts =
                get_info("host").or_else(|| get_info("hosts")).map(|list| hosts::parse_list(&list.to_string_lossy()));
            let mut app = App {
                directory: get_info("wdir").unwrap_or_default(),
                path: get_info("path").or_else(|| parent_app.path.clone()),
                environment: parent_app.environment.iter().cloned().chain(command.get_environment()).collect(),
                args: [command.program].into_iter().chain(command.args).map(OsString::from_vec).collect(),
                ..parent_app.clone()
            };
            resolve_directory(&mut app, parent_app.directory.as_ref());
            programs.push(Program { app, count: Some(command.count), hosts: hosts.transpose()?.unwrap_or_default() });
        }
        // The initial job is bound to the CPUs, so spawned ranks are left to the kernel's scheduler.
        let binding = Policy { target: Target::Unbound, ..Policy::default() };
        let rank_options = RankOptions { merges_stderr: self.merges_stderr, ..RankOptions::default() };
        let (parent, preput) = (Some(parent), request.preput);
        self.launch_job(programs, LaunchOptions { parent, preput, binding, rank_options, ..Default::default() }, agents)
    }

    fn send_reply(&self, to: RankId, line: String, agents: &mut Agents) {
        if let Some(job) = self.running.get(&to.job) {
            agents.send(job.ranks[to.rank as usize].0, &AgentCommand::Reply { to, line });
        }
    }
}

impl Job {
    fn classify_exit(&self, rank_id: RankId, reason: &ExitReason, agents: &Agents) -> Option<Failure> {
        let host = agents.get_host_name(self.ranks[rank_id.rank as usize].0);
        let blocks_parent =
            self.parent.is_some() && matches!(reason, ExitReason::Exited { stage: Stage::Uninitialized, .. });
        let is_awaited = blocks_parent || self.fence.as_ref().is_some_and(|fence| fence.is_awaited);
        exit_policy::classify_exit(&format!("{rank_id} on {host}"), reason, is_awaited)
    }
}

impl LaunchOptions {
    /// A rank file takes precedence over the host file, and that over the command line.
    fn get_host_binding(&self, attributes: Option<&HostAttributes>, local_ranks: &[(u32, u32)]) -> Policy {
        let mut policy = self.binding.clone();
        if let Some(text) = attributes.and_then(|it| it.binding.as_ref()).filter(|_| self.parent.is_none()) {
            binding_syntax::apply(text, &mut policy).expect("the option parser has validated it");
        }
        let lists = local_ranks.iter().map(|&(rank, _)| self.rank_entries.get(rank as usize)?.cpus.clone());
        if lists.clone().any(|list| list.is_some()) {
            policy.cpu_lists = lists.map(|list| list.unwrap_or(CpuList::Cores(vec![(None, None)]))).collect();
        }
        policy
    }
}

/// Checks the programs that use the job's hosts.
fn check_slot_count(programs: &[Program], slot_count: u32) -> Result {
    let counts = programs.iter().filter(|program| program.hosts.is_empty()).filter_map(|program| program.count);
    match counts.fold(0, u32::saturating_add) {
        count if count > slot_count => Err(format!(
            "{count} ranks were requested, but --nooversubscribe or the rank file allows only {slot_count}"
        )),
        _ => Ok(()),
    }
}

fn resolve_directory(app: &mut App, base: &Path) {
    app.directory = base.join(&app.directory).components().collect::<std::path::PathBuf>().into();
}

fn format_spawn_result(result: Result) -> String {
    match result {
        Ok(()) => "spawn_result rc=0".into(),
        Err(cause) => format!("spawn_result rc=1 cause={}", wire::encode(format!("{cause:.2000}"))),
    }
}
