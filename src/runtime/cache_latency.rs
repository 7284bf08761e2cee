//! Estimates the latency to another core's cache by timing loads that the caller needs anyway.
//!
//! Between sockets or chiplets, a cache-to-cache transfer is slower than main memory, and non-temporal stores more than
//! double the speed of a two-copy transfer. Within one they halve it. The CPU topology cannot decide this, because a
//! hypervisor migrates virtual CPUs.

use std::time::{Duration, Instant};

/// Approximately the latency of main memory.
const CROSS_CACHE_LATENCY: Duration = Duration::from_nanos(70);
/// A slower load included a page fault or an interrupt, and is ignored.
const MAX_VALID_LATENCY: Duration = Duration::from_micros(1);

/// The results of the last three measurements, one bit each. The majority decides.
#[derive(Clone, Copy, Default)]
pub struct CacheLatencyProbe(u8);

impl CacheLatencyProbe {
    pub const UNKNOWN: Self = Self(0);

    /// Loads a counter that another core writes. The time counts only if the value is not `previous`: a cache miss.
    pub fn time_counter_load(&mut self, load_counter: impl FnOnce() -> u64, previous: u64) -> u64 {
        let mut updated = *self;
        let value = updated.time_load(load_counter);
        if value != previous {
            *self = updated;
        }
        value
    }

    /// Times `load`, the first access to a cache line that another core has written.
    pub fn time_load<T>(&mut self, load: impl FnOnce() -> T) -> T {
        let (start, value, end) = (Instant::now(), load(), Instant::now());
        let clock_cost = end.elapsed();
        if end - start < MAX_VALID_LATENCY {
            self.0 = self.0 << 1 & 0b110 | u8::from(end - start > clock_cost + CROSS_CACHE_LATENCY);
        }
        value
    }

    #[inline]
    pub fn is_cross_cache(self) -> bool {
        matches!(self.0, 0b011 | 0b101 | 0b110 | 0b111)
    }
}
