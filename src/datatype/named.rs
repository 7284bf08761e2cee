//! The named datatypes (MPI 5.0, §3.2.2 and §6.9.4) and their properties.

use crate::abi::*;
use std::ffi::c_char;

/// The machine representation of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    Half,
    F32,
    F64,
    LongDouble,
    Quad,
}

impl Scalar {
    pub const fn size(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | Half => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
            I128 | LongDouble | Quad => 16,
        }
    }
}

/// The groups of types for which the predefined operations are defined (§6.9.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    CInteger,
    FortranInteger,
    Real,
    Complex,
    /// C's and C++'s `bool`.
    Bool,
    /// Fortran's `LOGICAL`.
    Logical,
    Byte,
    /// No operation is defined.
    Opaque,
    /// A value and an index.
    Pair(MPI_Datatype, MPI_Datatype),
    /// `MPI_LB` and `MPI_UB`, which have size 0.
    LowerBound,
    UpperBound,
}

#[derive(Debug)]
pub struct NamedType {
    pub handle: MPI_Datatype,
    pub name: &'static str,
    pub class: TypeClass,
    /// For a complex type, its components; for a pair type, its value.
    pub scalar: Scalar,
    pub size: usize,
    /// The size in external32 (§15.5.2).
    pub external_size: usize,
}

use Scalar::*;
use TypeClass::*;

const CHAR: Scalar = if c_char::MIN == 0 { U8 } else { I8 };

macro_rules! named {
    ($($(#[$only:meta])? $handle:ident: $class:expr, $scalar:expr, $size:literal, $external:literal;)*) => {
        pub static NAMED_TYPES: &[NamedType] = &[$($(#[$only])? NamedType {
            handle: $handle,
            name: stringify!($handle),
            class: $class,
            scalar: $scalar,
            size: $size,
            external_size: $external,
        },)*];

        /// The low byte of `Handle::bits` for each type.
        const LOW_BYTES: &[u8] = &[$($(#[$only])? cfg_select! {
            feature = "openmpi-abi" => bits::$handle as u8,
            _ => $handle.0 as u8,
        },)*];
    };
}

// The index of a type in this list is its identifier on the wire, in all ABIs.
named! {
    MPI_BYTE: Byte, U8, 1, 1;
    MPI_PACKED: Opaque, U8, 1, 1;
    // The standard defines no operations on MPI_CHAR, but other implementations accept them.
    MPI_CHAR: CInteger, CHAR, 1, 1;
    MPI_WCHAR: Opaque, U32, 4, 2;
    MPI_CHARACTER: Opaque, U8, 1, 1;
    MPI_SIGNED_CHAR: CInteger, I8, 1, 1;
    MPI_UNSIGNED_CHAR: CInteger, U8, 1, 1;
    MPI_SHORT: CInteger, I16, 2, 2;
    MPI_UNSIGNED_SHORT: CInteger, U16, 2, 2;
    MPI_INT: CInteger, I32, 4, 4;
    MPI_UNSIGNED: CInteger, U32, 4, 4;
    MPI_LONG: CInteger, I64, 8, 4;
    MPI_UNSIGNED_LONG: CInteger, U64, 8, 4;
    MPI_LONG_LONG_INT: CInteger, I64, 8, 8;
    MPI_UNSIGNED_LONG_LONG: CInteger, U64, 8, 8;
    MPI_INT8_T: CInteger, I8, 1, 1;
    MPI_INT16_T: CInteger, I16, 2, 2;
    MPI_INT32_T: CInteger, I32, 4, 4;
    MPI_INT64_T: CInteger, I64, 8, 8;
    MPI_UINT8_T: CInteger, U8, 1, 1;
    MPI_UINT16_T: CInteger, U16, 2, 2;
    MPI_UINT32_T: CInteger, U32, 4, 4;
    MPI_UINT64_T: CInteger, U64, 8, 8;
    // Likewise for logical operations on these three types.
    MPI_AINT: CInteger, I64, 8, 8;
    MPI_COUNT: CInteger, I64, 8, 8;
    MPI_OFFSET: CInteger, I64, 8, 8;
    MPI_INTEGER: FortranInteger, I32, 4, 4;
    MPI_INTEGER1: FortranInteger, I8, 1, 1;
    MPI_INTEGER2: FortranInteger, I16, 2, 2;
    MPI_INTEGER4: FortranInteger, I32, 4, 4;
    MPI_INTEGER8: FortranInteger, I64, 8, 8;
    MPI_INTEGER16: FortranInteger, I128, 16, 16;
    MPI_FLOAT: Real, F32, 4, 4;
    MPI_DOUBLE: Real, F64, 8, 8;
    MPI_LONG_DOUBLE: Real, LongDouble, 16, 16;
    MPI_REAL: Real, F32, 4, 4;
    MPI_DOUBLE_PRECISION: Real, F64, 8, 8;
    MPI_REAL2: Real, Half, 2, 2;
    MPI_REAL4: Real, F32, 4, 4;
    MPI_REAL8: Real, F64, 8, 8;
    MPI_REAL16: Real, Quad, 16, 16;
    MPI_C_COMPLEX: Complex, F32, 8, 8;
    MPI_C_DOUBLE_COMPLEX: Complex, F64, 16, 16;
    MPI_C_LONG_DOUBLE_COMPLEX: Complex, LongDouble, 32, 32;
    MPI_CXX_FLOAT_COMPLEX: Complex, F32, 8, 8;
    MPI_CXX_DOUBLE_COMPLEX: Complex, F64, 16, 16;
    MPI_CXX_LONG_DOUBLE_COMPLEX: Complex, LongDouble, 32, 32;
    MPI_COMPLEX: Complex, F32, 8, 8;
    MPI_DOUBLE_COMPLEX: Complex, F64, 16, 16;
    MPI_COMPLEX4: Complex, Half, 4, 4;
    MPI_COMPLEX8: Complex, F32, 8, 8;
    MPI_COMPLEX16: Complex, F64, 16, 16;
    MPI_COMPLEX32: Complex, Quad, 32, 32;
    MPI_C_BOOL: Bool, U8, 1, 1;
    MPI_CXX_BOOL: Bool, U8, 1, 1;
    MPI_LOGICAL: Logical, I32, 4, 4;
    MPI_LOGICAL1: Logical, I8, 1, 1;
    MPI_LOGICAL2: Logical, I16, 2, 2;
    MPI_LOGICAL4: Logical, I32, 4, 4;
    MPI_LOGICAL8: Logical, I64, 8, 8;
    MPI_LOGICAL16: Logical, I128, 16, 16;
    MPI_2INT: Pair(MPI_INT, MPI_INT), I32, 8, 8;
    MPI_SHORT_INT: Pair(MPI_SHORT, MPI_INT), I16, 6, 6;
    MPI_LONG_INT: Pair(MPI_LONG, MPI_INT), I64, 12, 8;
    MPI_FLOAT_INT: Pair(MPI_FLOAT, MPI_INT), F32, 8, 8;
    MPI_DOUBLE_INT: Pair(MPI_DOUBLE, MPI_INT), F64, 12, 12;
    MPI_LONG_DOUBLE_INT: Pair(MPI_LONG_DOUBLE, MPI_INT), LongDouble, 20, 20;
    MPI_2INTEGER: Pair(MPI_INTEGER, MPI_INTEGER), I32, 8, 8;
    MPI_2REAL: Pair(MPI_REAL, MPI_REAL), F32, 8, 8;
    MPI_2DOUBLE_PRECISION: Pair(MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION), F64, 16, 16;
    #[cfg(not(feature = "standard-abi"))] MPIX_C_FLOAT16: Real, Half, 2, 2;
    #[cfg(not(feature = "standard-abi"))] MPI_LB: LowerBound, U8, 0, 0;
    #[cfg(not(feature = "standard-abi"))] MPI_UB: UpperBound, U8, 0, 0;
    #[cfg(feature = "openmpi-abi")] MPIX_C_SHORT_FLOAT_COMPLEX: Complex, Half, 4, 4;
    #[cfg(feature = "openmpi-abi")] MPIX_CXX_SHORT_FLOAT_COMPLEX: Complex, Half, 4, 4;
    #[cfg(feature = "openmpi-abi")] MPI_2COMPLEX: Opaque, F32, 16, 16;
    #[cfg(feature = "openmpi-abi")] MPI_2DOUBLE_COMPLEX: Opaque, F64, 32, 32;
}

#[derive(Clone, Copy)]
struct ContiguousEntry {
    handle: MPI_Datatype,
    size: u8,
    id: u8,
}

/// The contiguous named types, indexed by the low byte of the handle.
static CONTIGUOUS_TYPES: [ContiguousEntry; 256] = {
    let mut table = [ContiguousEntry { handle: MPI_Datatype(0 as _), size: 0, id: 0 }; 256];
    // An unused entry stores a handle whose low byte differs from its index, so it never matches.
    table[0].handle = MPI_Datatype(0xff as _);
    let mut id = 0;
    while id < NAMED_TYPES.len() {
        let named = &NAMED_TYPES[id];
        if named.size.is_power_of_two() {
            let slot = &mut table[LOW_BYTES[id] as usize];
            assert!(slot.size == 0);
            *slot = ContiguousEntry { handle: named.handle, size: named.size as u8, id: id as u8 };
        }
        id += 1;
    }
    table
};

/// Returns the size of `handle` if it is a contiguous, non-empty named type.
#[inline(always)]
pub fn get_named_size(handle: MPI_Datatype) -> Option<usize> {
    let slot = &CONTIGUOUS_TYPES[handle.bits() as u8 as usize];
    (slot.handle == handle).then_some(slot.size as usize)
}

impl NamedType {
    #[inline(always)]
    pub fn find(handle: MPI_Datatype) -> Option<&'static NamedType> {
        /// Searches from the end, where the noncontiguous and empty types are.
        #[cold]
        fn search(handle: MPI_Datatype) -> Option<&'static NamedType> {
            NAMED_TYPES.iter().rev().find(|named| named.handle == handle)
        }
        let slot = &CONTIGUOUS_TYPES[handle.bits() as u8 as usize];
        if slot.handle == handle {
            return NAMED_TYPES.get(slot.id as usize);
        }
        if handle.is_dynamic() {
            return None;
        }
        search(handle)
    }

    /// The index in `NAMED_TYPES`, which is the same in every process.
    pub fn id(&'static self) -> u8 {
        ((self as *const Self as usize - NAMED_TYPES.as_ptr() as usize) / size_of::<Self>()) as u8
    }

    pub fn from_id(id: u8) -> Option<&'static NamedType> {
        NAMED_TYPES.get(id as usize)
    }

    pub fn byte() -> &'static NamedType {
        &NAMED_TYPES[0]
    }

    /// Returns the named pair type of `value` and `index`.
    pub fn find_pair(value: MPI_Datatype, index: MPI_Datatype) -> Option<&'static NamedType> {
        NAMED_TYPES.iter().find(|named| named.class == Pair(value, index))
    }

    /// Returns the value and index types of a pair type.
    pub fn get_pair_members(&self) -> Option<[&'static NamedType; 2]> {
        let Pair(value, index) = self.class else { return None };
        Some([Self::find(value)?, Self::find(index)?])
    }
}

impl PartialEq for NamedType {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}
