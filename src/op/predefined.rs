//! The predefined operations (MPI 5.0, §6.9.2 and §6.9.4), with one kernel for each valid operation and type.

use super::logical::get_fortran_values;
use super::long_double::LongDouble;
use super::number::{Number, Quad};
use crate::abi::*;
use crate::datatype::simd::run_vectorized;
use crate::datatype::{NamedType, Scalar, TypeClass};
use bytemuck::Pod;
use half::f16;
use std::cmp::Ordering;

/// Computes `out = left op right` on `len` packed bytes.
pub type Kernel = unsafe fn(left: *const u8, right: *const u8, out: *mut u8, len: usize);

macro_rules! predefined {
    ($($handle:ident),*) => {
        /// The predefined operations. The index of an operation is its identifier on the wire.
        pub const PREDEFINED: &[MPI_Op] = &[$($handle),*];

        pub fn get_name(op: MPI_Op) -> Option<&'static str> {
            match_handle!(op, {
                $($handle => Some(stringify!($handle)),)*
                _ => None,
            })
        }
    };
}

predefined!(
    MPI_SUM,
    MPI_PROD,
    MPI_MIN,
    MPI_MAX,
    MPI_BAND,
    MPI_BOR,
    MPI_BXOR,
    MPI_LAND,
    MPI_LOR,
    MPI_LXOR,
    MPI_MINLOC,
    MPI_MAXLOC,
    MPI_REPLACE,
    MPI_NO_OP
);

/// The number of elements loaded before any is stored, so that the loop vectorises even if `out` aliases an input.
const LANES: usize = 32;

#[inline(always)]
unsafe fn apply_elementwise<T: Copy>(
    left: *const u8, right: *const u8, out: *mut u8, len: usize, op: impl Fn(T, T) -> T + Copy,
) {
    #[inline(always)]
    unsafe fn apply_lanes<T: Copy, const N: usize>(
        (left, right, out): (*const T, *const T, *mut T), index: &mut usize, count: usize, op: impl Fn(T, T) -> T,
    ) {
        while *index + N <= count {
            // SAFETY: these `N` elements are within `count`.
            unsafe {
                let mut values = left.add(*index).cast::<[T; N]>().read_unaligned();
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = op(*value, right.add(*index + lane).read_unaligned());
                }
                out.add(*index).cast::<[T; N]>().write_unaligned(values);
            }
            *index += N;
        }
    }

    let (operands, count) = ((left.cast(), right.cast(), out.cast()), len / size_of::<T>());
    let mut index = 0;
    // SAFETY: each pointer is valid for `len` bytes.
    unsafe {
        if len == size_of::<T>() {
            return apply_lanes::<T, 1>(operands, &mut index, 1, op);
        }
        if const { size_of::<T>().is_power_of_two() && align_of::<T>() < 16 } && len >= 128 {
            index = run_vectorized(
                #[inline(always)]
                move || {
                    let mut index = 0;
                    match const { size_of::<T>() } {
                        ..=4 => apply_lanes::<T, LANES>(operands, &mut index, count, op),
                        8 => apply_lanes::<T, { LANES / 2 }>(operands, &mut index, count, op),
                        _ => {}
                    }
                    apply_lanes::<T, { LANES / 4 }>(operands, &mut index, count, op);
                    index
                },
            );
        }
        apply_lanes::<T, 1>(operands, &mut index, count, op);
    }
}

macro_rules! kernel {
    ($type:ty, |$left:ident, $right:ident| $result:expr) => {
        // SAFETY: the caller of a kernel passes pointers that are valid for `len` bytes.
        Some(|left, right, out, len| unsafe {
            apply_elementwise(left, right, out, len, |$left: $type, $right: $type| $result)
        })
    };
}

fn select_min_max<T: Number>(op: MPI_Op) -> Option<Kernel> {
    match_handle!(op, {
        MPI_MIN => kernel!(T, |a, b| if a < b { a } else { b }),
        MPI_MAX => kernel!(T, |a, b| if a > b { a } else { b }),
        _ => None,
    })
}

fn select_arithmetic<T: Number>(op: MPI_Op) -> Option<Kernel> {
    match_handle!(op, {
        MPI_SUM => kernel!(T, |a, b| a.add(b)),
        MPI_PROD => kernel!(T, |a, b| a.mul(b)),
        _ => select_min_max::<T>(op),
    })
}

fn select_complex<T: Number>(op: MPI_Op) -> Option<Kernel> {
    match_handle!(op, {
        MPI_SUM => select_arithmetic::<T>(op),
        MPI_PROD => {
            kernel!([T; 2], |a, b| { [a[0].mul(b[0]).sub(a[1].mul(b[1])), a[0].mul(b[1]).add(a[1].mul(b[0]))] })
        },
        _ => None,
    })
}

fn select_bitwise(op: MPI_Op) -> Option<Kernel> {
    match_handle!(op, {
        MPI_BAND => kernel!(u8, |a, b| a & b),
        MPI_BOR => kernel!(u8, |a, b| a | b),
        MPI_BXOR => kernel!(u8, |a, b| a ^ b),
        _ => None,
    })
}

fn select_logical<T: Pod + PartialEq + From<bool>, const IS_FORTRAN: bool>(op: MPI_Op) -> Option<Kernel> {
    macro_rules! logical_kernel {
        ($operator:tt) => {
            Some(|left, right, out, len| {
                let [if_true, if_false] = if IS_FORTRAN { get_fortran_values() } else { [true, false].map(T::from) };
                let op = move |a: T, b: T| if (a != if_false) $operator (b != if_false) { if_true } else { if_false };
                // SAFETY: the caller of a kernel passes pointers that are valid for `len` bytes.
                unsafe { apply_elementwise(left, right, out, len, op) }
            })
        };
    }
    match_handle!(op, {
        MPI_LAND => logical_kernel!(&),
        MPI_LOR => logical_kernel!(|),
        MPI_LXOR => logical_kernel!(^),
        _ => None,
    })
}

fn select_logical_by_size<const IS_FORTRAN: bool>(op: MPI_Op, size: usize) -> Option<Kernel> {
    match size {
        1 => select_logical::<u8, IS_FORTRAN>(op),
        2 => select_logical::<u16, IS_FORTRAN>(op),
        4 => select_logical::<u32, IS_FORTRAN>(op),
        8 => select_logical::<u64, IS_FORTRAN>(op),
        _ => select_logical::<u128, IS_FORTRAN>(op),
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct ValueIndex<V, I>(V, I);

impl<V: Number, I: Number> ValueIndex<V, I> {
    #[inline(always)]
    fn select(self, other: Self, preferred_order: Ordering) -> Self {
        match { self.0 }.partial_cmp(&{ other.0 }) {
            Some(Ordering::Equal) if { self.1 } < { other.1 } => self,
            order if order == Some(preferred_order) => self,
            _ => other,
        }
    }
}

fn select_min_max_loc<V: Number, I: Number>(op: MPI_Op) -> Option<Kernel> {
    match_handle!(op, {
        MPI_MINLOC => kernel!(ValueIndex<V, I>, |a, b| a.select(b, Ordering::Less)),
        MPI_MAXLOC => kernel!(ValueIndex<V, I>, |a, b| a.select(b, Ordering::Greater)),
        _ => None,
    })
}

/// Returns the kernel of `op` for `named`, or `None` if the operation is not defined for that type.
#[inline]
pub fn select_kernel(op: MPI_Op, named: &NamedType) -> Option<Kernel> {
    use Scalar as S;
    use TypeClass::*;
    match named.class {
        CInteger | FortranInteger | Real if [MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX].contains(&op) => match named.scalar {
            S::I8 => select_arithmetic::<i8>(op),
            S::I16 => select_arithmetic::<i16>(op),
            S::I32 => select_arithmetic::<i32>(op),
            S::I64 => select_arithmetic::<i64>(op),
            S::I128 => select_arithmetic::<i128>(op),
            // Wrapping sums and products are the same for signed and unsigned operands.
            S::U8 => select_min_max::<u8>(op).or(select_arithmetic::<i8>(op)),
            S::U16 => select_min_max::<u16>(op).or(select_arithmetic::<i16>(op)),
            S::U32 => select_min_max::<u32>(op).or(select_arithmetic::<i32>(op)),
            S::U64 => select_min_max::<u64>(op).or(select_arithmetic::<i64>(op)),
            S::Half => select_arithmetic::<f16>(op),
            S::F32 => select_arithmetic::<f32>(op),
            S::F64 => select_arithmetic::<f64>(op),
            S::LongDouble => select_arithmetic::<LongDouble>(op),
            S::Quad => select_arithmetic::<Quad>(op),
        },
        CInteger | FortranInteger | Byte if [MPI_BAND, MPI_BOR, MPI_BXOR].contains(&op) => select_bitwise(op),
        CInteger | Bool => select_logical_by_size::<false>(op, named.size),
        Logical => select_logical_by_size::<true>(op, named.size),
        Complex => match named.scalar {
            S::Half => select_complex::<f16>(op),
            S::F32 => select_complex::<f32>(op),
            S::F64 => select_complex::<f64>(op),
            S::LongDouble => select_complex::<LongDouble>(op),
            _ => select_complex::<Quad>(op),
        },
        Pair(_, index) if index == MPI_REAL => select_min_max_loc::<f32, f32>(op),
        Pair(_, index) if index == MPI_DOUBLE_PRECISION => select_min_max_loc::<f64, f64>(op),
        Pair(..) => match named.scalar {
            S::I16 => select_min_max_loc::<i16, i32>(op),
            S::I32 => select_min_max_loc::<i32, i32>(op),
            S::I64 => select_min_max_loc::<i64, i32>(op),
            S::F32 => select_min_max_loc::<f32, i32>(op),
            S::F64 => select_min_max_loc::<f64, i32>(op),
            _ => select_min_max_loc::<LongDouble, i32>(op),
        },
        _ => None,
    }
}
