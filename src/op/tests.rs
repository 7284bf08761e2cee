//! Compares the vectorised kernels with elementwise results, and tests the types that C cannot compute with.

use super::*;
use crate::abi::*;
use crate::datatype::{self, NamedType};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Half, Quad};

fn combine_to_vec(reducer: &Reducer, left: &[u8], right: &[u8]) -> Vec<u8> {
    let mut out = vec![0; left.len()];
    // SAFETY: the three slices have the same length.
    unsafe { reducer.combine(left.as_ptr(), right.as_ptr(), out.as_mut_ptr(), out.len()) };
    out
}

#[test]
fn kernels_are_independent_of_length_alignment_and_aliasing() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pairs = 0;
    for named in (0..).map_while(NamedType::from_id) {
        for reducer in PREDEFINED.iter().filter_map(|&op| Reducer::predefined(op, named)) {
            pairs += 1;
            let (len, misalignment) = (named.size * rng.usize(130..200), rng.usize(..8));
            // These bytes never form a NaN, whose payload may depend on the instruction.
            let [left, right] = [0; 2]
                .map(|_| (0..misalignment + len).map(|_| [0, 0, 1, 0x3b, 0xb9][rng.usize(..5)]).collect::<Vec<u8>>());
            let elements = left[misalignment..].chunks(named.size).zip(right[misalignment..].chunks(named.size));
            let expected: Vec<_> = elements.flat_map(|(left, right)| combine_to_vec(&reducer, left, right)).collect();
            for target in 0..3 {
                let mut operands = [left.clone(), right.clone(), vec![0; misalignment + len]];
                let addresses = operands.each_mut().map(|operand| operand[misalignment..].as_mut_ptr());
                // SAFETY: each has `len` bytes.
                unsafe { reducer.combine(addresses[0], addresses[1], addresses[target], len) };
                let is_padding =
                    |index: usize| named.scalar == datatype::Scalar::LongDouble && index % named.size % 16 >= 10;
                assert!(
                    (0..len)
                        .all(|index| is_padding(index) || operands[target][misalignment + index] == expected[index]),
                    "{}",
                    named.name
                );
                assert!((target == 0 || operands[0] == left) && (target == 1 || operands[1] == right));
            }
        }
    }
    let reals = if cfg!(feature = "standard-abi") { 9 } else { 10 };
    let complexes = if cfg!(feature = "openmpi-abi") { 14 } else { 12 };
    assert_eq!(pairs, 22 * 10 + 6 * 7 + reals * 4 + complexes * 2 + 8 * 3 + 3 + 9 * 2);
}

fn check_floats<F: Float>(real: MPI_Datatype, complex: MPI_Datatype) {
    let encode = |values: &[i128]| -> Vec<u8> {
        values
            .iter()
            .flat_map(|&value| F::from_i128(value).value.to_bits().to_le_bytes().into_iter().take(F::BITS / 8))
            .collect()
    };
    for (op, datatype, expected) in [
        (MPI_SUM, real, [8, -11]),
        (MPI_PROD, real, [15, 28]),
        (MPI_MIN, real, [3, -7]),
        (MPI_MAX, real, [5, -4]),
        (MPI_SUM, complex, [8, -11]),
        (MPI_PROD, complex, [-13, -41]),
    ] {
        let reducer = Reducer::predefined(op, NamedType::find(datatype).unwrap()).unwrap();
        assert_eq!(combine_to_vec(&reducer, &encode(&[3, -4]), &encode(&[5, -7])), encode(&expected));
    }
}

#[test]
fn reduces_half_and_quad_precision() {
    check_floats::<Half>(MPI_REAL2, MPI_COMPLEX4);
    check_floats::<Quad>(MPI_REAL16, MPI_COMPLEX32);
}
