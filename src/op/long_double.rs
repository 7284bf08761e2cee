//! Arithmetic on C's `long double`: x87 extended precision on x86-64, and IEEE binary128 elsewhere.

#[cfg(not(target_arch = "x86_64"))]
pub use super::number::Quad as LongDouble;
#[cfg(target_arch = "x86_64")]
pub use x87::LongDouble;

#[cfg(target_arch = "x86_64")]
mod x87 {
    use crate::op::number::Number;
    use std::cmp::Ordering;

    /// C's `long double`: an 80-bit value, followed by padding that may be uninitialised.
    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    pub struct LongDouble(u64, u16);

    /// Runs `$code` with `$left` in `st(0)` and `$right` in `st(1)`. It must pop both.
    macro_rules! x87 {
        ($left:expr, $right:expr, $($code:literal),+; $($operands:tt)*) => {
            // SAFETY: reads two values, writes only its outputs, and leaves the register stack empty.
            unsafe {
                std::arch::asm!(
                    "fld tbyte ptr [{right}]", "fld tbyte ptr [{left}]", $($code,)+
                    left = in(reg) $left, right = in(reg) $right, $($operands)*,
                    out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                    out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                    options(nostack),
                )
            }
        };
    }

    macro_rules! arithmetic {
        ($($name:ident: $instruction:literal),*) => {$(
            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                let mut result = self;
                x87!(&self, &other, $instruction, "fstp tbyte ptr [{result}]", "fstp st(0)"; result = in(reg) &mut result);
                result
            }
        )*};
    }

    impl Number for LongDouble {
        arithmetic!(add: "fadd st, st(1)", sub: "fsub st, st(1)", mul: "fmul st, st(1)");
    }

    impl PartialOrd for LongDouble {
        #[inline(always)]
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            let (above, below, unordered): (u8, u8, u8);
            x87!(self, other, "fucomip st, st(1)", "fstp st(0)", "seta {above}", "setb {below}", "setp {unordered}";
                above = lateout(reg_byte) above, below = lateout(reg_byte) below, unordered = lateout(reg_byte) unordered);
            (unordered == 0).then(|| above.cmp(&below))
        }
    }

    impl PartialEq for LongDouble {
        fn eq(&self, other: &Self) -> bool {
            self.partial_cmp(other) == Some(Ordering::Equal)
        }
    }
}
