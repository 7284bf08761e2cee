//! Executes operations on memory that is mapped in this process.
//!
//! An accumulate of one aligned element is one atomic instruction. Other accumulates use vector instructions or CMA
//! under the target's mutex, which does not exclude atomic instructions. The first of them therefore sets the target's
//! `is_serialized` flag and waits for the instructions in progress. All later accumulates take the mutex.

use crate::abi::{MPI_NO_OP, MPI_REPLACE, MPI_SUM};
use crate::datatype::{Scalar, TypeClass};
use crate::os::memcpy;
use crate::rma::control::spin_while;
use crate::rma::memory::WindowMemory;
use crate::rma::operation::{Accumulate, Action, ContiguousOp, Operation};
use crate::rma::target::Target;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// # Safety
/// As for [`ContiguousOp::to_operation`], and `operation.target` is mapped memory of `target`.
#[inline(always)]
pub unsafe fn execute_contiguous(memory: &WindowMemory, target: &Target, operation: ContiguousOp) {
    #[inline(never)]
    fn execute_serialized(memory: &WindowMemory, target: &Target, operation: Operation) {
        with_accumulate_lock(memory, target, || operation.apply_to(&operation.target));
    }
    let ContiguousOp { action, origin, result, target: address, len } = operation;
    let is_word = || matches!(len, 1 | 2 | 4 | 8) && address.addr() & (len - 1) == 0;
    // SAFETY: the caller's contract.
    unsafe {
        match action {
            Action::Put => memcpy::copy_cached(origin, address, len),
            Action::Get => memcpy::copy_cached(address, result, len),
            Action::Accumulate(accumulate) if len == accumulate.element.size && is_word() => run_atomic_instruction(
                memory,
                target,
                #[inline(always)]
                || accumulate_word(operation, accumulate),
            ),
            Action::CompareAndSwap(expected) if is_word() => run_atomic_instruction(
                memory,
                target,
                #[inline(always)]
                || compare_and_swap_word(operation, expected),
            ),
            _ if len > 0 => execute_serialized(memory, target, operation.to_operation()),
            _ => {}
        }
    }
}

/// Executes an operation with any layout. `operation.target` is mapped memory of `target`.
pub fn execute_operation(memory: &WindowMemory, target: &Target, operation: &Operation) {
    if !operation.is_atomic() {
        return operation.apply_to(&operation.target);
    }
    match operation.to_contiguous() {
        // SAFETY: the buffers of `operation` are valid.
        Some(operation) => unsafe { execute_contiguous(memory, target, operation) },
        None => with_accumulate_lock(memory, target, || operation.apply_to(&operation.target)),
    }
}

/// Evaluates `$body` with `$word` as the atomic integer of `$len` bytes at `$address`, and `$bits` as its value type.
macro_rules! with_word {
    ($address:expr, $len:expr, |$word:ident, $bits:ident| $body:expr) => {
        with_word!($address, $len, $word, $bits, $body; 8 AtomicU64 u64, 4 AtomicU32 u32, 2 AtomicU16 u16, _ AtomicU8 u8)
    };
    ($address:expr, $len:expr, $word:ident, $bits:ident, $body:expr; $($size:tt $atomic:ident $type:ident),*) => {
        match $len {
            $($size => {
                type $bits = $type;
                let $word = $atomic::from_ptr($address.cast());
                $body
            })*
        }
    };
}

/// # Safety
/// `operation.target` is one aligned, mapped element of at most 8 bytes.
#[inline(always)]
unsafe fn accumulate_word(operation: ContiguousOp, accumulate: Accumulate) {
    #[inline(never)]
    unsafe fn reduce_element(accumulate: Accumulate, origin: *const u8, value: *mut u8) {
        // SAFETY: `origin` and `value` each point to one element.
        unsafe { accumulate.get_reducer().combine(origin, value, value, accumulate.element.size) }
    }
    let (ContiguousOp { origin, result, target, len, .. }, Accumulate { op, element }) = (operation, accumulate);
    // SAFETY: the caller's contract.
    unsafe {
        with_word!(target, len, |word, Bits| {
            let read_operand = || origin.cast::<Bits>().read_unaligned();
            let old = match_handle!(op, {
                MPI_NO_OP => word.load(SeqCst),
                MPI_REPLACE => word.swap(read_operand(), SeqCst),
                MPI_SUM if matches!(element.class, TypeClass::CInteger | TypeClass::FortranInteger) => {
                    word.fetch_add(read_operand(), SeqCst)
                },
                MPI_SUM if size_of::<Bits>() == 8 && element.scalar == Scalar::F64 => {
                    let addend = origin.cast::<f64>().read_unaligned();
                    word.update(SeqCst, Relaxed, |old| (addend + f64::from_bits(old as _)).to_bits() as Bits)
                },
                _ => word.update(SeqCst, Relaxed, |mut value| {
                    reduce_element(accumulate, origin, (&raw mut value).cast());
                    value
                }),
            });
            if !result.is_null() {
                result.cast::<Bits>().write_unaligned(old);
            }
        })
    }
}

/// # Safety
/// As for [`accumulate_word`], and `expected` points to one element.
#[inline(always)]
unsafe fn compare_and_swap_word(ContiguousOp { origin, result, target, len, .. }: ContiguousOp, expected: *const u8) {
    // SAFETY: the caller's contract.
    unsafe {
        with_word!(target, len, |word, Bits| {
            let [expected, new] = [expected, origin].map(|value| value.cast::<Bits>().read_unaligned());
            let (Ok(old) | Err(old)) = word.compare_exchange(expected, new, SeqCst, SeqCst);
            result.cast::<Bits>().write_unaligned(old);
        })
    }
}

/// Runs `instruction` concurrently with other atomic instructions, or under the mutex if `target` is serialized.
#[inline(always)]
fn run_atomic_instruction(memory: &WindowMemory, target: &Target, instruction: impl FnOnce()) {
    let (control, atomic_target) = (memory.get_control(target), &memory.get_local_control().header().atomic_target.0);
    let is_serialized = &control.header().flags.is_serialized;
    // Dekker's protocol: either this rank reads `is_serialized`, or `with_accumulate_lock` reads `atomic_target`.
    let is_lock_free = !is_serialized.load(Relaxed) && {
        atomic_target.store(target.rank + 1, SeqCst);
        !is_serialized.load(SeqCst)
    };
    if !is_lock_free {
        atomic_target.store(0, Release);
        control.lock_mutex();
    }
    instruction();
    if is_lock_free { atomic_target.store(0, Release) } else { control.unlock_mutex() }
}

/// Runs `action` while no other accumulate accesses the memory of `target`.
pub fn with_accumulate_lock<R>(memory: &WindowMemory, target: &Target, action: impl FnOnce() -> R) -> R {
    let control = memory.get_control(target);
    control.with_mutex(|| {
        let is_serialized = &control.header().flags.is_serialized;
        if !is_serialized.load(Relaxed) {
            is_serialized.store(true, SeqCst);
            for origin in memory.targets.iter().filter(|origin| origin.is_intranode) {
                let atomic_target = &memory.get_control(origin).header().atomic_target.0;
                spin_while(|| atomic_target.load(SeqCst) == target.rank + 1);
            }
        }
        action()
    })
}
