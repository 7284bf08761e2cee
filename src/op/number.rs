//! Arithmetic on each scalar type, as one trait.

use half::f16;
use rustc_apfloat::Float;
use rustc_apfloat::ieee;

pub trait Number: Copy + PartialOrd {
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($type:ty),*: $add:path, $sub:path, $mul:path) => {$(
        impl Number for $type {
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                $add(self, other)
            }

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                $sub(self, other)
            }

            #[inline(always)]
            fn mul(self, other: Self) -> Self {
                $mul(self, other)
            }
        }
    )*};
}

numbers!(i8, i16, i32, i64, i128, u8, u16, u32, u64: Self::wrapping_add, Self::wrapping_sub, Self::wrapping_mul);
numbers!(f16, f32, f64: std::ops::Add::add, std::ops::Sub::sub, std::ops::Mul::mul);

/// IEEE binary128, computed in software.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad(u128);

impl Quad {
    fn to_soft_float(self) -> ieee::Quad {
        ieee::Quad::from_bits(self.0)
    }
}

impl Number for Quad {
    fn add(self, other: Self) -> Self {
        Self((self.to_soft_float() + other.to_soft_float()).value.to_bits())
    }

    fn sub(self, other: Self) -> Self {
        Self((self.to_soft_float() - other.to_soft_float()).value.to_bits())
    }

    fn mul(self, other: Self) -> Self {
        Self((self.to_soft_float() * other.to_soft_float()).value.to_bits())
    }
}

impl PartialEq for Quad {
    fn eq(&self, other: &Self) -> bool {
        self.to_soft_float() == other.to_soft_float()
    }
}

impl PartialOrd for Quad {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.to_soft_float().partial_cmp(&other.to_soft_float())
    }
}
