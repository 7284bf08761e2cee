//! The `FERRY_*` settings, declared once for parsing, `ferry-info`, MPI_T and the docs.

mod syntax;

use super::process;
use std::ops::RangeInclusive;
use std::sync::{LazyLock, PoisonError, RwLock};
use syntax::{Bytes, Choice, Flag, Hexadecimal, Names, Number, Optional, Ranges, Syntax, Text};

/// One row of the table.
pub struct Setting {
    pub name: &'static str,
    pub default: &'static str,
    pub description: &'static str,
    pub describe_values: fn() -> String,
    pub format_value: fn(&Settings) -> String,
    assign: fn(&mut Settings, &str) -> Option<()>,
}

macro_rules! settings {
    ($($(#[doc = $description:literal])+ $name:ident => $field:ident: $type:ty = $syntax:expr, $default:literal;)*) => {
        #[derive(Clone)]
        pub struct Settings {
            $($(#[doc = $description])+ pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $syntax.parse($default).expect("defaults are valid"),)* }
            }
        }

        pub static TABLE: &[Setting] = &[$(Setting {
            name: stringify!($name),
            default: $default,
            description: concat!($($description),+).trim_ascii(),
            describe_values: || $syntax.describe_values(),
            format_value: |settings| $syntax.format(&settings.$field),
            assign: |settings, text| $syntax.parse(text).map(|value| settings.$field = value),
        },)*];
    };
}

settings! {
    /// The transports that may be used. The fastest available one is selected for each peer.
    FERRY_TRANSPORTS => transports: Vec<&'static str> = Names(&["shm", "tcp", "verbs", "ofi"]), "shm,tcp,verbs,ofi";
    /// The network interfaces that may be used: names or subnets, separated by commas. A ^ prefix excludes an entry.
    FERRY_INTERFACES => interfaces: Option<String> = Optional(Text), "";
    /// TCP's congestion control, such as cubic. Unset uses the host's, or Reno where that is BBR.
    FERRY_TCP_CONGESTION => tcp_congestion: Option<String> = Optional(Text), "";
    /// The RDMA ports that may be used, such as mlx5_0,mlx5_1:2. Unset uses the eight fastest that are active.
    FERRY_RDMA_PORTS => rdma_ports: Option<String> = Optional(Text), "";
    /// The entry of each RDMA port's GID table to use. Unset prefers RoCE v2 with an IPv4 address.
    FERRY_GID_INDEX => gid_index: Option<u32> = Optional(Number(0..=255)), "";
    /// The InfiniBand partition to use. Unset uses the first of which a port is a full member.
    FERRY_PKEY => pkey: Option<u16> = Optional(Hexadecimal), "";
    /// The service level of verbs traffic, which is the priority on RoCE v1.
    FERRY_SERVICE_LEVEL => service_level: u32 = Number(0..=15), "0";
    /// The traffic class of verbs traffic: four times the DSCP, plus the ECN bits. Unset is 106 on RoCE v2, otherwise 0.
    FERRY_TRAFFIC_CLASS => traffic_class: Option<u32> = Optional(Number(0..=255)), "";
    /// The memory that a rank's registration cache may pin, up to half of ulimit -l. 0 disables the cache.
    FERRY_RDMA_CACHE_SIZE => rdma_cache_size: usize = Bytes, "1G";
    /// The number of verbs peers for which a rank has deep queues on all rails. Further peers get one small queue pair.
    FERRY_RDMA_FULL_PEERS => rdma_full_peers: u32 = Number(0..=u32::MAX), "64";
    /// The smallest rendezvous message that verbs and ofi register and send by RDMA write. Smaller ones are copied.
    FERRY_RDMA_MIN_BYTES => rdma_min_bytes: usize = Bytes, "64K";
    /// The timeout in seconds after which an unresponsive network peer aborts the job.
    FERRY_NETWORK_TIMEOUT => network_timeout: u32 = Number(2..=900), "30";
    /// Whether a single-host job accepts MPI_Comm_connect and spawned ranks from other hosts. mpiexec sets it
    /// to 1 when it has several hosts.
    FERRY_REMOTE_PORTS => remote_ports: bool = Flag, "0";
    /// The seconds for which MPI_Comm_connect waits to be accepted, unless its info has a timeout.
    FERRY_CONNECT_TIMEOUT => connect_timeout: u32 = Number(1..=u32::MAX), "180";
    /// Whether a large message may be copied directly between processes with cross-memory attach.
    FERRY_SINGLE_COPY => single_copy: bool = Flag, "1";
    /// The smallest rendezvous message that is copied by cross-memory attach. Unset uses it only above 16 ranks a host.
    FERRY_SINGLE_COPY_THRESHOLD => single_copy_threshold: Option<usize> = Optional(Bytes), "";
    /// The largest eager message, below 16M. Unset is 128K, or within a host of few ranks up to 960K.
    FERRY_EAGER_LIMIT => eager_limit: Option<usize> = Optional(Bytes), "";
    /// Whether a thread advances pending operations while the program is outside MPI. It is created on demand.
    FERRY_ASYNC_PROGRESS => async_progress: bool = Flag, "1";
    /// Has no effect.
    FERRY_HUGE_PAGES => huge_pages: bool = Flag, "1";
    /// The memory for unexpected messages above which a rank throttles their senders.
    FERRY_UNEXPECTED_BUDGET => unexpected_budget: usize = Bytes, "64M";
    /// Whether, under MPI_THREAD_MULTIPLE, the communicators within a host get separate locks and rings.
    FERRY_VCIS => vcis: bool = Flag, "1";
    /// The size from which a one-sided operation on private memory of the same node is executed in its call, not queued.
    FERRY_RMA_LARGE_THRESHOLD => rma_large_threshold: usize = Bytes, "8K";
    /// The size from which a put or get that uses active messages sends its data separately. It applies only above 8K.
    FERRY_RMA_BULK_THRESHOLD => rma_bulk_threshold: usize = Bytes, "16K";
    /// Whether the initial error handler is MPI_ERRORS_RETURN instead of MPI_ERRORS_ARE_FATAL.
    FERRY_ERRORS_RETURN => errors_return: bool = Flag, "0";

    /// The number of collective calls on a communicator that use messages before it first tries to create a shared segment.
    FERRY_COLL_SHM_DELAY => coll_shm_delay: u32 = Number(0..=u32::MAX), "8";
    /// The maximum number of ranks that share a collective segment, unless CPUs are oversubscribed. More form a hierarchy.
    FERRY_COLL_SHM_RANKS => coll_shm_ranks: u32 = Number(2..=64), "16";
    /// The maximum scatter or alltoall block that three or more ranks copy through a shared segment, in up to 8 rounds.
    FERRY_COLL_SHM_BLOCK_SIZE => coll_shm_block_size: usize = Bytes, "32K";
    /// The maximum total size of all ranks' operands for which a shared-memory reduction is linear.
    FERRY_REDUCE_SHM_LINEAR_SIZE => reduce_shm_linear_size: usize = Bytes, "16K";
    /// The maximum number of ranks for which gather, scatter and alltoall always send each block directly.
    FERRY_COLL_LINEAR_RANKS => coll_linear_ranks: u32 = Number(1..=u32::MAX), "16";
    /// The message size for each rank below which a broadcast uses a binomial tree.
    FERRY_BCAST_SHORT_SIZE => bcast_short_size: usize = Bytes, "64K";
    /// The maximum block size for which gather and scatter use a binomial tree.
    FERRY_GATHER_SHORT_SIZE => gather_short_size: usize = Bytes, "2K";
    /// The maximum block size for which gather and scatter are hierarchical.
    FERRY_GATHER_HIERARCHICAL_SIZE => gather_hierarchical_size: usize = Bytes, "64K";
    /// The maximum block size for which allgather uses Bruck's algorithm.
    FERRY_ALLGATHER_SHORT_SIZE => allgather_short_size: usize = Bytes, "4K";
    /// The maximum block size for which allgather is hierarchical.
    FERRY_ALLGATHER_HIERARCHICAL_SIZE => allgather_hierarchical_size: usize = Bytes, "64K";
    /// The maximum block size for which alltoall uses Bruck's algorithm.
    FERRY_ALLTOALL_SHORT_SIZE => alltoall_short_size: usize = Bytes, "256";
    /// The maximum block size for which alltoall and reduce-scatter are hierarchical, up to FERRY_ALLTOALL_DIRECT_RANKS.
    FERRY_ALLTOALL_HIERARCHICAL_SIZE => alltoall_hierarchical_size: usize = Bytes, "1K";
    /// The number of ranks above which alltoall and reduce-scatter are hierarchical at every size, to limit connections.
    FERRY_ALLTOALL_DIRECT_RANKS => alltoall_direct_ranks: u32 = Number(1..=u32::MAX), "4096";
    /// The maximum input size for which reduce, allreduce and reduce-scatter use recursive doubling.
    FERRY_REDUCE_SHORT_SIZE => reduce_short_size: usize = Bytes, "16K";

    /// The C compiler that mpicc runs.
    FERRY_CC => c_compiler: Option<String> = Optional(Text), "";
    /// The C++ compiler that mpicxx runs.
    FERRY_CXX => cxx_compiler: Option<String> = Optional(Text), "";
    /// The Fortran compiler that mpifort runs.
    FERRY_FC => fortran_compiler: Option<String> = Optional(Text), "";

    /// The remote shell command of mpiexec. The host name and the agent's command line are appended.
    FERRY_SSH => ssh: String = Text, "ssh -T -x -o BatchMode=yes -o ConnectTimeout=8";
    /// The heartbeat timeout in seconds between mpiexec and its remote agents.
    FERRY_HOST_TIMEOUT => host_timeout: u32 = Number(1..=86400), "40";
    /// The maximum number of other hosts on which mpiexec starts agents itself. It reaches more hosts through a tree.
    FERRY_TREE_WIDTH => tree_width: u32 = Number(2..=1_048_576), "32";
    /// The number of ranks above which hosts fetch addresses from mpiexec on demand, instead of receiving all at start-up.
    FERRY_DIRECT_MODEX_RANKS => direct_modex_ranks: u32 = Number(0..=u32::MAX), "4096";
    /// The seconds between forwarding SIGINT, SIGTERM, SIGHUP or SIGQUIT to the ranks and killing them.
    FERRY_KILL_DELAY => kill_delay: u32 = Number(0..=86400), "5";
    /// Whether MPI_File_close waits until the data is on the storage device, as the standard requires.
    FERRY_FILE_SYNC_ON_CLOSE => file_sync_on_close: bool = Flag, "1";

    /// The action after a deadlock is reported: end the job, or wait for a debugger. off disables detection.
    FERRY_DEADLOCK => deadlock: OnDeadlock = Choice(&[("end", OnDeadlock::End), ("wait", OnDeadlock::Wait), ("off", OnDeadlock::Off)]), "end";
    /// The seconds without a message after which mpiexec reports a job whose ranks all poll or wait. 0 disables that.
    FERRY_STALL_TIMEOUT => stall_timeout: u32 = Number(0..=86400), "10";
    /// Whether a rank that crashes prints a backtrace. 0 installs no signal handler.
    FERRY_BACKTRACE => backtrace: bool = Flag, "1";
    /// Whether to check the program's use of MPI, as mpiexec --check does.
    FERRY_CHECK => check: bool = Flag, "0";
    /// Whether checking makes each standard send wait for its receive, which exposes a reliance on buffering.
    FERRY_CHECK_BUFFERING => check_buffering: bool = Flag, "1";
    /// Whether MPI_Finalize prints a time profile, as with mpiexec --profile.
    FERRY_PROFILE => profile: bool = Flag, "0";
    /// The file to which MPI_Finalize writes a timeline, as with mpiexec --trace.
    FERRY_TRACE => trace: Option<String> = Optional(Text), "";
    /// The maximum number of trace events for each rank. Each uses about 50 bytes until MPI_Finalize.
    FERRY_TRACE_EVENTS => trace_events: u32 = Number(1..=1_000_000_000), "1000000";

    /// Debug output: 0 start-up and settings; 1 connections, communicators and algorithms; 2 every call; 3 every
    /// packet. Levels 2 and 3 need a debug build. VIADEV_DEBUG_LEVEL is an alias.
    FERRY_DEBUG_LEVEL => debug_level: Option<u32> = Optional(Number(0..=3)), "";
    /// Debug output by module, as an env_logger filter such as ferry::transport=debug.
    FERRY_LOG => log: Option<String> = Optional(Text), "";
    /// The ranks that print debug output, such as 0,4-7. Unset selects all ranks.
    FERRY_DEBUG_RANKS => debug_ranks: Option<Vec<RangeInclusive<u32>>> = Optional(Ranges), "";
    /// Sends each rank's debug output to a file with this name, followed by a dot and the rank.
    FERRY_DEBUG_FILE => debug_file: Option<String> = Optional(Text), "";
}

#[derive(Clone, Copy, PartialEq)]
pub enum OnDeadlock {
    End,
    Wait,
    Off,
}

/// Alternative names. The `FERRY_*` name takes precedence.
const ALIASES: &[(&str, &str)] = &[("VIADEV_DEBUG_LEVEL", "FERRY_DEBUG_LEVEL")];

/// Variables with this prefix are internal to Ferry's programs, and are not settings.
pub const INTERNAL_PREFIX: &str = "FERRY_INTERNAL_";

static CURRENT: LazyLock<RwLock<&'static Settings>> = LazyLock::new(|| {
    let settings = Settings::from_environment().unwrap_or_else(|message| fatal!("{message}"));
    RwLock::new(Box::leak(Box::new(settings)))
});

/// The current settings. This takes a lock, so fast paths must cache the values that they need.
pub fn settings() -> &'static Settings {
    *CURRENT.read().unwrap_or_else(PoisonError::into_inner)
}

impl Setting {
    pub fn find(name: &str) -> Option<&'static Setting> {
        TABLE.iter().find(|setting| setting.name == name)
    }

    /// Changes the setting in this process.
    pub fn set(&self, text: &str) -> Result<(), String> {
        let mut changed = settings().clone();
        self.parse_into(&mut changed, self.name, text)?;
        *CURRENT.write().unwrap_or_else(PoisonError::into_inner) = Box::leak(Box::new(changed));
        Ok(())
    }

    fn parse_into(&self, settings: &mut Settings, variable_name: &str, text: &str) -> Result<(), String> {
        (self.assign)(settings, text.trim())
            .ok_or_else(|| format!("{variable_name} is {text:?}, but must be {}", (self.describe_values)()))
    }
}

impl Settings {
    fn from_environment() -> Result<Self, String> {
        let mut settings = Self::default();
        let aliases = ALIASES.iter().filter_map(|&(alias, name)| Some((alias, Setting::find(name)?)));
        for (variable_name, setting) in aliases.chain(TABLE.iter().map(|setting| (setting.name, setting))) {
            if let Some(text) = std::env::var_os(variable_name).filter(|text| !text.is_empty()) {
                setting.parse_into(&mut settings, variable_name, &text.to_string_lossy())?;
            }
        }
        Ok(settings)
    }
}

/// Parses a list such as `0,4-7`.
pub fn parse_ranges(text: &str) -> Option<Vec<RangeInclusive<u32>>> {
    Ranges.parse(text)
}

/// The candidate with the smallest edit distance from `input`, if that is at most a third of its length.
pub fn find_closest_match<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|name| (strsim::damerau_levenshtein(input, name), name));
    scored.min().filter(|&(distance, _)| distance <= input.len().div_ceil(3)).map(|(_, name)| name)
}

/// Prints a warning for each `FERRY_*` variable that is not a setting.
pub fn report_unknown_names() {
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("FERRY_") && !name.starts_with(INTERNAL_PREFIX) && Setting::find(&name).is_none() {
            let hint = find_closest_match(&name, TABLE.iter().map(|setting| setting.name))
                .map_or_else(|| "ferry-info lists them".to_owned(), |name| format!("did you mean {name}?"));
            process::print_message(format_args!("{name} is not a setting; {hint}"));
        }
    }
}
