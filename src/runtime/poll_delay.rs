//! An adaptive delay before the first poll of a cache line that another core is about to write.
//!
//! A poll before the write takes the line from the writer, so the response costs two cache-line transfers instead of
//! one. A rank therefore measures a few response times, and then delays its first poll by a fraction of the shortest.
//! Irregular responses are not slowed, because the delay is shorter than any of those measured.

use crate::os::arch::{self, read_cycle_counter};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Disabled,
    Measuring,
    Delaying,
}

impl Phase {
    /// The length of the phase, in waits.
    const fn get_wait_count(self) -> u16 {
        match self {
            Self::Disabled => 24,
            Self::Measuring => 6,
            Self::Delaying => 600,
        }
    }
}

#[derive(Clone, Copy)]
pub struct PollDelay {
    phase: Phase,
    /// The delay, in 256ths of `min_wait_steps`.
    fraction: u8,
    remaining_waits: u16,
    /// A step is one [`arch::speculation_barrier`]. A spin-loop hint would be too coarse.
    min_wait_steps: u32,
    start_ticks: u32,
}

impl PollDelay {
    pub const NEW: Self =
        Self { phase: Phase::Disabled, fraction: 0, remaining_waits: 1, min_wait_steps: 0, start_ticks: 0 };
    /// A longer wait disables the delay, which would gain little.
    const MAX_WAIT_SPINS: u32 = 64;
    const INITIAL_FRACTION: u8 = 128;
    /// `fraction` converges to the value at which about one first poll in this many is too early.
    const FRACTION_INCREMENT: u8 = 12;

    /// Whether a measurement or a delay is in effect.
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.phase != Phase::Disabled
    }

    /// Begins a wait for a response. Returns whether it has delayed.
    #[inline(always)]
    pub fn begin_wait(&mut self) -> bool {
        match self.phase {
            Phase::Delaying => (0..self.get_delay_steps()).for_each(|_| arch::speculation_barrier()),
            Phase::Measuring => self.start_ticks = read_cycle_counter() as u32,
            Phase::Disabled => arch::speculation_barrier(),
        }
        self.phase == Phase::Delaying
    }

    /// Ends the wait. `extra_spins` is the number of spins after the first poll.
    #[inline(always)]
    pub fn end_wait(&mut self, extra_spins: u32) {
        self.update_estimate(extra_spins, |start_ticks| {
            ticks_to_steps((read_cycle_counter() as u32).wrapping_sub(start_ticks))
        });
    }

    /// Call this after a wait that was not for a response, or that timed out.
    #[inline(always)]
    pub fn disable(&mut self) {
        if self.is_active() {
            self.enter_phase(Phase::Disabled);
        }
    }

    #[inline(always)]
    fn get_delay_steps(&self) -> u32 {
        if self.phase == Phase::Delaying { (self.min_wait_steps * u32::from(self.fraction)) >> 8 } else { 0 }
    }

    #[inline(always)]
    fn update_estimate(&mut self, extra_spins: u32, get_elapsed_steps: impl FnOnce(u32) -> u32) {
        let next_phase = match self.phase {
            Phase::Disabled => Phase::Measuring,
            Phase::Measuring if extra_spins == 0 => return self.disable(),
            _ if extra_spins > Self::MAX_WAIT_SPINS => return self.disable(),
            Phase::Measuring => {
                self.min_wait_steps = self.min_wait_steps.min(get_elapsed_steps(self.start_ticks));
                Phase::Delaying
            }
            Phase::Delaying => {
                let fraction = self.fraction;
                match if extra_spins == 0 {
                    fraction.checked_sub(1)
                } else {
                    fraction.checked_add(Self::FRACTION_INCREMENT)
                } {
                    Some(fraction) => self.fraction = fraction,
                    // The response time has changed, so measure it again.
                    None => self.remaining_waits = 1,
                }
                Phase::Measuring
            }
        };
        self.remaining_waits -= 1;
        if self.remaining_waits == 0 {
            self.enter_phase(next_phase);
        }
    }

    #[inline(always)]
    fn enter_phase(&mut self, phase: Phase) {
        (self.phase, self.remaining_waits) = (phase, phase.get_wait_count());
        if phase == Phase::Measuring {
            (self.min_wait_steps, self.fraction) = (u16::MAX.into(), Self::INITIAL_FRACTION);
        }
    }
}

#[inline(never)]
fn ticks_to_steps(ticks: u32) -> u32 {
    const SAMPLE_STEPS: u64 = 128;
    static SAMPLE_TICKS: LazyLock<u64> = LazyLock::new(|| {
        let measure_ticks = |_| {
            let start = read_cycle_counter();
            (0..SAMPLE_STEPS).for_each(|_| arch::speculation_barrier());
            read_cycle_counter().wrapping_sub(start)
        };
        (0..3).map(measure_ticks).min().unwrap_or(0).max(1)
    });
    (u64::from(ticks) * SAMPLE_STEPS).div_ceil(*SAMPLE_TICKS) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRANSFER_STEPS: u32 = 4;

    /// Returns the total wait in steps with and without the delay. The model counts one spin as one step.
    fn sum_waits(poll_delay: &mut PollDelay, mut get_response_steps: impl FnMut() -> u32) -> (u32, u32) {
        let (mut delayed, mut undelayed) = (0, 0);
        for _ in 0..10_000 {
            let response_steps = get_response_steps();
            let get_wait_steps = |delay: u32| {
                if delay >= response_steps { delay + TRANSFER_STEPS } else { response_steps + 2 * TRANSFER_STEPS }
            };
            let delay = poll_delay.get_delay_steps();
            poll_delay.update_estimate(response_steps.saturating_sub(delay), |_| get_wait_steps(delay));
            (delayed, undelayed) = (delayed + get_wait_steps(delay), undelayed + get_wait_steps(0));
        }
        (delayed, undelayed)
    }

    #[test]
    fn shortens_regular_waits_without_slowing_irregular_waits() {
        let (mut poll_delay, mut random) = (PollDelay::NEW, fastrand::Rng::with_seed(1));
        for response_steps in [5, 20, 3] {
            let (delayed, undelayed) = sum_waits(&mut poll_delay, || response_steps);
            assert!(delayed + 10_000 * TRANSFER_STEPS / 2 < undelayed, "{delayed} against {undelayed}");
        }
        for (max_steps, offset) in [(60, 0), (8, 0), (14, 7), (1000, 0)] {
            let (delayed, undelayed) = sum_waits(&mut poll_delay, || random.u32(..max_steps).saturating_sub(offset));
            assert!(delayed < undelayed + undelayed / 10, "{delayed} against {undelayed}");
        }
    }
}
