//! Soft CPU affinity for oversubscribed hosts.
//!
//! Ranks that yield in a loop always appear runnable, so the kernel does not rebalance them, and an uneven distribution
//! halves their speed. Binding would prevent that, but also prevent the balancing of uneven work. Instead, consecutive
//! ranks share a preferred CPU, and a rank migrates to it only while it is communication-bound, or while its current
//! CPU has more than its share of the ranks.

use super::{LockProtected, lock};
use crate::os::cpu_topology::{Cpus, get_allowed_cpus, set_allowed_cpus};
use crate::os::threads::{count_runnable_threads, get_cpu_time};
use rustix::thread::sched_getcpu;
use std::time::Duration;

/// A rank that uses more CPU time between waits is not migrated. A context switch takes several microseconds, and
/// halo exchanges wait many times for each computation, so a higher limit would include programs with uneven work.
const MAX_CPU_TIME_PER_WAIT: Duration = Duration::from_micros(30);
/// The interval between migration checks doubles from the minimum to the maximum.
const MIN_WAITS_BETWEEN_CHECKS: u32 = 8;
const MAX_WAITS_BETWEEN_CHECKS: u32 = 1024;

static PREFERRED_CPU: LockProtected<Option<PreferredCpu>> = LockProtected::new(None);

#[derive(Default)]
struct PreferredCpu {
    cpu: usize,
    waits_on_other_cpu: u32,
    /// `waits_on_other_cpu` and the thread's CPU time at the last migration check.
    last_check: (u32, Duration),
    ranks: usize,
    allowed: Cpus,
}

/// Selects the CPU for `local_rank` of `ranks` that share `cpus` CPUs. A rank that is bound to fewer CPUs gets none.
pub fn choose_preferred_cpu(local_rank: usize, ranks: usize, cpus: usize) {
    let allowed = get_allowed_cpus(0);
    if allowed.len() == cpus
        && ranks > cpus
        && let Some(&cpu) = allowed.iter().nth(local_rank * cpus / ranks)
    {
        PREFERRED_CPU.replace(Some(PreferredCpu { cpu, ranks, allowed, ..Default::default() }));
    }
}

/// Call at the start of each wait.
#[inline]
pub fn migrate_to_preferred_cpu() {
    if let Some(preferred) = PREFERRED_CPU.borrow_mut().as_mut().filter(|_| !lock::is_shared()) {
        if sched_getcpu() == preferred.cpu {
            preferred.waits_on_other_cpu = 0
        } else {
            preferred.count_wait_on_other_cpu()
        }
    }
}

/// `count_ranks` returns the number of ranks that are known to run on `cpu`, which is the current one.
pub fn leave_overloaded_cpu(cpu: usize, count_ranks: impl FnOnce() -> usize) {
    if let Some(preferred) = PREFERRED_CPU.borrow().as_ref().filter(|_| !lock::is_shared())
        && cpu != preferred.cpu
        && count_ranks() > preferred.ranks.div_ceil(preferred.allowed.len())
    {
        preferred.try_migrate();
    }
}

impl PreferredCpu {
    #[cold]
    fn count_wait_on_other_cpu(&mut self) {
        let waits = self.waits_on_other_cpu;
        self.waits_on_other_cpu = waits.wrapping_add(1);
        let is_due = waits.is_multiple_of(MAX_WAITS_BETWEEN_CHECKS)
            || waits >= MIN_WAITS_BETWEEN_CHECKS && waits.is_power_of_two();
        if is_due && self.is_communication_bound(waits) {
            self.try_migrate();
        }
    }

    #[cold]
    fn try_migrate(&self) {
        // The preferred CPUs are balanced only if exactly the ranks are runnable. The program may also have changed
        // this thread's affinity.
        if count_runnable_threads() == Some(self.ranks) && get_allowed_cpus(0) == self.allowed {
            set_allowed_cpus(&[self.cpu].into());
            set_allowed_cpus(&self.allowed);
        }
    }

    fn is_communication_bound(&mut self, waits: u32) -> bool {
        let cpu_time = get_cpu_time();
        let (previous_waits, previous_cpu_time) = std::mem::replace(&mut self.last_check, (waits, cpu_time));
        cpu_time.saturating_sub(previous_cpu_time) < MAX_CPU_TIME_PER_WAIT * waits.saturating_sub(previous_waits)
    }
}
