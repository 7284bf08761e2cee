//! Datatype constructors (MPI 5.0, §5.1 and §19.1.9).

use super::CountType;
use crate::api::prelude::*;
use crate::datatype::{self, DERIVED_TYPES, TypeContents, fortran};

/// Validates the arguments of a constructor, and records them in order.
struct ContentsBuilder(TypeContents);

impl ContentsBuilder {
    #[inline(always)]
    fn new(combiner: c_int) -> Self {
        Self(TypeContents::new(combiner))
    }

    #[inline(always)]
    fn push_number<N: CountType>(&mut self, value: N) {
        self.0.is_large |= N::IS_LARGE;
        self.0.arguments.push(value.to_i64());
    }

    #[inline(always)]
    fn push_count(&mut self, push_count: impl CountType) -> Result<usize> {
        self.push_number(push_count);
        check_count(push_count.to_i64(), "count")
    }

    #[inline(always)]
    fn push_block_length(&mut self, blocklength: impl CountType) -> Result {
        self.push_number(blocklength);
        let length = blocklength.to_i64();
        ensure!(length >= 0, MPI_ERR_ARG, "blocklength is {length}, but must not be negative");
        Ok(())
    }

    fn push_ndims(&mut self, ndims: c_int) -> Result<usize> {
        self.push_number(ndims);
        usize::try_from(ndims).map_err(|_| error!(MPI_ERR_DIMS, "ndims is {ndims}, but must be positive"))
    }

    #[inline(always)]
    fn push_numbers<N: CountType>(&mut self, values: &[N]) {
        self.0.is_large |= N::IS_LARGE;
        values.iter().for_each(|value| self.0.arguments.push(value.to_i64()));
    }

    fn push_blocks(&mut self, lengths: &[impl CountType], displacements: &[impl CountType]) -> Result {
        if let Some(index) = lengths.iter().position(|length| length.to_i64() < 0) {
            let length = lengths[index].to_i64();
            return Err(error!(MPI_ERR_ARG, "array_of_blocklengths[{index}] is {length}, but must not be negative"));
        }
        self.0.arguments.reserve_exact(2 * lengths.len());
        self.push_numbers(lengths);
        self.push_numbers(displacements);
        Ok(())
    }

    #[inline(always)]
    unsafe fn finish(mut self, old_types: &[MPI_Datatype], newtype: *mut MPI_Datatype) -> Result {
        self.0.types.reserve_exact(old_types.len());
        for &old in old_types {
            self.0.types.push(datatype::get(old)?);
        }
        put!(newtype, DERIVED_TYPES.insert(self.0.build()?)?)
    }
}

pub(super) unsafe fn create_vector<N: CountType>(
    combiner: c_int, count: N, blocklength: N, stride: impl CountType, oldtype: MPI_Datatype,
    newtype: *mut MPI_Datatype,
) -> Result {
    let mut builder = ContentsBuilder::new(combiner);
    builder.push_count(count)?;
    builder.push_block_length(blocklength)?;
    builder.push_number(stride);
    builder.finish(&[oldtype], newtype)
}

pub(super) unsafe fn create_indexed<N: CountType>(
    combiner: c_int, count: N, array_of_blocklengths: *const N, array_of_displacements: *const impl CountType,
    old_types: &[MPI_Datatype], newtype: *mut MPI_Datatype,
) -> Result {
    let mut builder = ContentsBuilder::new(combiner);
    let count = builder.push_count(count)?;
    builder.push_blocks(array!(array_of_blocklengths, count)?, array!(array_of_displacements, count)?)?;
    builder.finish(old_types, newtype)
}

unsafe fn create_indexed_block<N: CountType>(
    combiner: c_int, count: N, blocklength: N, array_of_displacements: *const impl CountType, oldtype: MPI_Datatype,
    newtype: *mut MPI_Datatype,
) -> Result {
    let mut builder = ContentsBuilder::new(combiner);
    let count = builder.push_count(count)?;
    builder.push_block_length(blocklength)?;
    builder.push_numbers(array!(array_of_displacements, count)?);
    builder.finish(&[oldtype], newtype)
}

export_count_variants! {
    /// Creates a datatype of `count` consecutive elements.
    fn [Type_contiguous, Type_contiguous_c](count: Count, oldtype: MPI_Datatype, newtype: *mut MPI_Datatype) => {
        let mut builder = ContentsBuilder::new(MPI_COMBINER_CONTIGUOUS);
        builder.push_count(count)?;
        builder.finish(&[oldtype], newtype)
    };

    /// Creates a datatype of equal-length blocks, with `stride` in elements.
    fn [Type_vector, Type_vector_c](
        count: Count, blocklength: Count, stride: Count, oldtype: MPI_Datatype, newtype: *mut MPI_Datatype,
    ) => create_vector(MPI_COMBINER_VECTOR, count, blocklength, stride, oldtype, newtype);

    /// Creates a datatype of equal-length blocks, with `stride` in bytes.
    fn [Type_create_hvector, Type_create_hvector_c](
        count: Count, blocklength: Count, stride: Displacement, oldtype: MPI_Datatype, newtype: *mut MPI_Datatype,
    ) => create_vector(MPI_COMBINER_HVECTOR, count, blocklength, stride, oldtype, newtype);

    /// Creates a datatype of variable-length blocks, with displacements in elements.
    fn [Type_indexed, Type_indexed_c](
        count: Count, array_of_blocklengths: *const Count, array_of_displacements: *const Count, oldtype: MPI_Datatype,
        newtype: *mut MPI_Datatype,
    ) =>
        create_indexed(MPI_COMBINER_INDEXED, count, array_of_blocklengths, array_of_displacements, &[oldtype], newtype);

    /// Creates a datatype of variable-length blocks, with displacements in bytes.
    fn [Type_create_hindexed, Type_create_hindexed_c](
        count: Count, array_of_blocklengths: *const Count, array_of_displacements: *const Displacement,
        oldtype: MPI_Datatype, newtype: *mut MPI_Datatype,
    ) =>
        create_indexed(MPI_COMBINER_HINDEXED, count, array_of_blocklengths, array_of_displacements, &[oldtype], newtype);

    /// Creates a datatype of equal-length blocks, with displacements in elements.
    fn [Type_create_indexed_block, Type_create_indexed_block_c](
        count: Count, blocklength: Count, array_of_displacements: *const Count, oldtype: MPI_Datatype,
        newtype: *mut MPI_Datatype,
    ) => create_indexed_block(MPI_COMBINER_INDEXED_BLOCK, count, blocklength, array_of_displacements, oldtype, newtype);

    /// Creates a datatype of equal-length blocks, with displacements in bytes.
    fn [Type_create_hindexed_block, Type_create_hindexed_block_c](
        count: Count, blocklength: Count, array_of_displacements: *const Displacement, oldtype: MPI_Datatype,
        newtype: *mut MPI_Datatype,
    ) =>
        create_indexed_block(MPI_COMBINER_HINDEXED_BLOCK, count, blocklength, array_of_displacements, oldtype, newtype);

    /// Creates a datatype of blocks with individual datatypes, lengths and displacements.
    fn [Type_create_struct, Type_create_struct_c](
        count: Count, array_of_blocklengths: *const Count, array_of_displacements: *const Displacement,
        array_of_types: *const MPI_Datatype, newtype: *mut MPI_Datatype,
    ) => {
        let types = array!(array_of_types, count!(count)?)?;
        create_indexed(MPI_COMBINER_STRUCT, count, array_of_blocklengths, array_of_displacements, types, newtype)
    };

    /// Creates a datatype for a subarray of a multidimensional array.
    fn [Type_create_subarray, Type_create_subarray_c](
        ndims: c_int, array_of_sizes: *const Count, array_of_subsizes: *const Count, array_of_starts: *const Count,
        order: c_int, oldtype: MPI_Datatype, newtype: *mut MPI_Datatype,
    ) => {
        let mut builder = ContentsBuilder::new(MPI_COMBINER_SUBARRAY);
        let ndims = builder.push_ndims(ndims)?;
        builder.push_numbers(array!(array_of_sizes, ndims)?);
        builder.push_numbers(array!(array_of_subsizes, ndims)?);
        builder.push_numbers(array!(array_of_starts, ndims)?);
        builder.push_number(order);
        builder.finish(&[oldtype], newtype)
    };

    /// Creates a datatype for one process's elements of a distributed array.
    fn [Type_create_darray, Type_create_darray_c](
        size: c_int, rank: c_int, ndims: c_int, array_of_gsizes: *const Count, array_of_distribs: *const c_int,
        array_of_dargs: *const c_int, array_of_psizes: *const c_int, order: c_int, oldtype: MPI_Datatype,
        newtype: *mut MPI_Datatype,
    ) => {
        let mut builder = ContentsBuilder::new(MPI_COMBINER_DARRAY);
        builder.push_numbers(&[size, rank]);
        let ndims = builder.push_ndims(ndims)?;
        builder.push_numbers(array!(array_of_gsizes, ndims)?);
        builder.push_numbers(array!(array_of_distribs, ndims)?);
        builder.push_numbers(array!(array_of_dargs, ndims)?);
        builder.push_numbers(array!(array_of_psizes, ndims)?);
        builder.push_number(order);
        builder.finish(&[oldtype], newtype)
    };

    /// Creates a datatype with the type map of `oldtype` and a new lower bound and extent.
    fn [Type_create_resized, Type_create_resized_c](
        oldtype: MPI_Datatype, lb: Displacement, extent: Displacement, newtype: *mut MPI_Datatype,
    ) => {
        let mut builder = ContentsBuilder::new(MPI_COMBINER_RESIZED);
        builder.push_numbers(&[lb, extent]);
        builder.finish(&[oldtype], newtype)
    };
}

/// Duplicates a datatype and its attributes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_dup(oldtype: MPI_Datatype, newtype: *mut MPI_Datatype) -> c_int {
    call!(Type_dup(oldtype, newtype) => put!(newtype, datatype::duplicate(oldtype)?))
}

/// Commits a datatype for use in communication.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_commit(datatype: *mut MPI_Datatype) -> c_int {
    call!(Type_commit(datatype) => datatype::get(get!(datatype)?).map(|datatype| datatype.commit()))
}

/// Frees a datatype. Pending operations and datatypes derived from it are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_free(datatype: *mut MPI_Datatype) -> c_int {
    call!(Type_free(datatype) => {
        datatype::free(get!(datatype)?)?;
        put!(datatype, MPI_DATATYPE_NULL)
    })
}

/// Returns the real type with `p` digits of precision and an exponent range of `r`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_create_f90_real(p: c_int, r: c_int, newtype: *mut MPI_Datatype) -> c_int {
    call!(Type_create_f90_real(p, r, newtype) => put!(newtype, fortran::create_floating(MPI_COMBINER_F90_REAL, p, r)?))
}

/// Returns the complex type with `p` digits of precision and an exponent range of `r`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_create_f90_complex(p: c_int, r: c_int, newtype: *mut MPI_Datatype) -> c_int {
    call!(Type_create_f90_complex(p, r, newtype) => put!(newtype, fortran::create_floating(MPI_COMBINER_F90_COMPLEX, p, r)?))
}

/// Returns the integer type with a range of `r` decimal digits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_create_f90_integer(r: c_int, newtype: *mut MPI_Datatype) -> c_int {
    call!(Type_create_f90_integer(r, newtype) => put!(newtype, fortran::create_integer(r)?))
}

/// Returns the named type of `typeclass` that has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_match_size(typeclass: c_int, size: c_int, datatype: *mut MPI_Datatype) -> c_int {
    call!(Type_match_size(typeclass, size, datatype) => put!(datatype, fortran::match_size(typeclass, size)?))
}
