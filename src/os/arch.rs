//! Architecture-specific instructions.

use std::arch::asm;

/// The mnemonic of a tail call, which preserves the argument registers.
#[macro_export]
macro_rules! tail_jump {
    () => {
        cfg_select! {
            target_arch = "x86_64" => "jmp",
            target_arch = "aarch64" => "b",
        }
    };
}

/// The thread pointer, which is unique among live threads. Unlike a thread-local, it needs no `__tls_get_addr` call.
#[inline(always)]
pub fn thread_id() -> usize {
    let id;
    // SAFETY: reads the thread pointer as the ELF TLS ABI specifies.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("mov {}, fs:0", out(reg) id, options(nostack, pure, readonly, preserves_flags)),
            target_arch = "aarch64" => asm!("mrs {}, tpidr_el0", out(reg) id, options(nostack, pure, nomem, preserves_flags)),
        }
    }
    id
}

/// Prefetches the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: a prefetch never faults.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags)),
            target_arch = "aarch64" => asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)),
        }
    }
}

/// Prefetches the cache line at `address` in the exclusive state. `address` need not be valid.
#[inline(always)]
pub fn prefetch_for_write(address: *const u8) {
    // SAFETY: a prefetch never faults.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags)),
            target_arch = "aarch64" => asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)),
        }
    }
}

/// [`prefetch_for_write`] for `len` bytes from `start`, which is aligned to a cache line.
#[inline(always)]
pub fn prefetch_range_for_write(start: *const u8, len: usize) {
    let mut offset = 0;
    while offset < len {
        prefetch_for_write(start.wrapping_add(offset));
        offset += 64;
    }
}

/// Delays later loads until all earlier instructions have completed. It does not order stores.
#[inline(always)]
pub fn speculation_barrier() {
    // SAFETY: changes only timing.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("lfence", options(nostack, preserves_flags)),
            target_arch = "aarch64" => asm!("isb", options(nostack, preserves_flags)),
        }
    }
}

/// [`speculation_barrier`] that also drains the store buffer.
#[inline(always)]
pub fn full_barrier() {
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    speculation_barrier();
}

/// Copies with non-temporal stores, for a reader that shares no cache with this CPU. A later release store orders the
/// copy.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy_non_temporal(source: *const u8, destination: *mut u8, len: usize) {
    let head = destination.align_offset(64).min(len);
    let tail = if cfg!(target_arch = "x86_64") { head + (len - head) / 64 * 64 } else { head };
    // SAFETY: the head, body and tail partition the caller's range, and the body is aligned.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
            for line in (head..tail).step_by(64) {
                for offset in [line, line + 16, line + 32, line + 48] {
                    _mm_stream_si128(destination.add(offset).cast(), _mm_loadu_si128(source.add(offset).cast()));
                }
            }
            destination.add(tail).copy_from_nonoverlapping(source.add(tail), len - tail);
            _mm_sfence();
        }
        #[cfg(not(target_arch = "x86_64"))]
        destination.add(tail).copy_from_nonoverlapping(source.add(tail), len - tail);
        destination.copy_from_nonoverlapping(source, head);
    }
}

/// A thread's floating-point rounding mode, treatment of subnormal numbers and trap masks.
#[derive(Clone, Copy)]
pub struct FloatControl(u64);

impl FloatControl {
    #[inline]
    pub fn get_current() -> Self {
        let mut bits = 0u64;
        // SAFETY: only reads the control register.
        unsafe {
            cfg_select! {
                target_arch = "x86_64" => asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)),
                target_arch = "aarch64" => asm!("mrs {}, fpcr", inout(reg) bits, options(nostack, nomem, preserves_flags)),
            }
        }
        Self(bits)
    }

    pub fn make_current(self) {
        // SAFETY: the library already runs in this mode on the thread that it was read from.
        unsafe {
            cfg_select! {
                target_arch = "x86_64" => asm!("ldmxcsr [{}]", in(reg) &raw const self.0, options(nostack, readonly)),
                target_arch = "aarch64" => asm!("msr fpcr, {}", in(reg) self.0, options(nostack, nomem)),
            }
        }
    }
}

/// A constant-rate counter of unspecified frequency that is cheaper to read than the system clock.
#[inline(always)]
pub fn read_cycle_counter() -> u64 {
    // SAFETY: reads a counter that Linux lets every process read.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => std::arch::x86_64::_rdtsc(),
            target_arch = "aarch64" => {
                let ticks;
                asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, nomem, preserves_flags));
                ticks
            }
        }
    }
}

/// Returns nanoseconds since the Unix epoch.
pub fn get_wall_clock_nanos() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

/// Copies of at least this size interleave four streams, which keeps more cache misses in flight.
#[cfg(target_arch = "x86_64")]
const MIN_INTERLEAVED_COPY_BYTES: usize = 24 << 10;

/// Copies with aligned vector stores. Returns false, without copying, if the CPU lacks AVX.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`], and `len` is at least 128.
pub unsafe fn try_copy_vectorized(source: *const u8, destination: *mut u8, len: usize) -> bool {
    #[cfg(target_arch = "x86_64")]
    if std::is_x86_feature_detected!("avx") {
        use std::arch::x86_64::__m256i;

        #[target_feature(enable = "avx")]
        unsafe fn copy(source: *const u8, destination: *mut u8, len: usize) {
            type Block = [__m256i; 4];
            // SAFETY: each block lies within `len`.
            let copy_block = |offset| unsafe {
                destination
                    .add(offset)
                    .cast::<Block>()
                    .write_unaligned(source.add(offset).cast::<Block>().read_unaligned())
            };
            copy_block(0);
            let start = destination.align_offset(64);
            let quarter = if len >= MIN_INTERLEAVED_COPY_BYTES { (len - start) / 512 * 128 } else { 0 };
            for offset in (start..start + quarter).step_by(128) {
                (0..4).for_each(|stream| copy_block(offset + stream * quarter));
            }
            (start + 4 * quarter..len - 128).step_by(128).for_each(copy_block);
            copy_block(len - 128);
        }
        // SAFETY: the processor has AVX; the rest is the caller's contract.
        unsafe { copy(source, destination, len) };
        return true;
    }
    let _ = (source, destination, len);
    false
}

/// Marks the addressable bytes of the range as initialized for valgrind's memcheck. A no-op outside valgrind.
#[inline]
pub fn mark_defined_for_memcheck(start: *const u8, len: usize) {
    const MAKE_MEM_DEFINED_IF_ADDRESSABLE: usize = 0x4d43_000b;
    let request = [MAKE_MEM_DEFINED_IF_ADDRESSABLE, start.addr(), len, 0, 0, 0];
    // SAFETY: valgrind's client request sequence is a no-op: rotations by a total of 128 bits, and a self-move.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
                in("rax") &request, inout("rdx") 0usize => _, options(nostack)),
            target_arch = "aarch64" => asm!("ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61", "orr x10, x10, x10",
                in("x4") &request, inout("x3") 0usize => _, options(nostack)),
        }
    }
}
