//! Run-time selection of vector instructions.

#[cfg(target_arch = "aarch64")]
pub use std::arch::aarch64::{uint8x16_t as Vec128, uint8x16x2_t as Vec256};
/// 16-byte and 32-byte types that the compiler keeps in vector registers.
#[cfg(target_arch = "x86_64")]
pub use std::arch::x86_64::{__m128i as Vec128, __m256i as Vec256};

/// Runs `kernel`, which must be `#[inline(always)]`, with AVX2 enabled if the processor supports it.
#[inline(always)]
pub fn run_vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }

        if std::is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { with_avx2(kernel) };
        }
    }
    kernel()
}
