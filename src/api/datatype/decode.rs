//! Datatype decoding (MPI 5.0, §5.1.13).

use super::CountType;
use crate::api::prelude::*;
use crate::datatype::{self, Datatype, TypeContents};

/// Returns the number of integers, addresses, large counts and datatypes in `contents`.
fn get_envelope(contents: &TypeContents) -> [usize; 4] {
    let wide = contents.get_wide_range().len();
    let (addresses, large_counts) = if contents.is_large { (0, wide) } else { (wide, 0) };
    [contents.arguments.len() - wide, addresses, large_counts, contents.types.len()]
}

fn get_small_count_type(handle: MPI_Datatype) -> Result<Rc<Datatype>> {
    let datatype = datatype::get(handle)?;
    ensure!(!datatype.contents.is_large, MPI_ERR_TYPE, "the datatype has large counts, so it needs the _c variant");
    Ok(datatype)
}

unsafe fn put_envelope<N: CountType>(
    contents: &TypeContents, num_integers: *mut N, num_addresses: *mut N, num_datatypes: *mut N, combiner: *mut c_int,
) -> Result {
    let [integers, addresses, _, datatypes] = get_envelope(contents);
    put!(num_integers, N::from_usize(integers, "num_integers")?)?;
    put!(num_addresses, N::from_usize(addresses, "num_addresses")?)?;
    put!(num_datatypes, N::from_usize(datatypes, "num_datatypes")?)?;
    put!(combiner, contents.combiner)
}

unsafe fn put_contents(
    contents: &TypeContents, capacity: [i64; 4], array_of_integers: *mut c_int, array_of_addresses: *mut MPI_Aint,
    array_of_large_counts: *mut MPI_Count, array_of_datatypes: *mut MPI_Datatype,
) -> Result {
    ensure!(contents.combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE, "the datatype is named, so it has no contents");
    let required = get_envelope(contents);
    for ((name, capacity), required) in
        ["integers", "addresses", "large_counts", "datatypes"].iter().zip(capacity).zip(required)
    {
        ensure!(capacity >= required as i64, MPI_ERR_ARG, "max_{name} is {capacity}, but the datatype has {required}");
    }
    let (numbers, wide) = (&contents.arguments, contents.get_wide_range());
    let integers = numbers[..wide.start].iter().chain(&numbers[wide.end..]);
    array!(mut array_of_integers, required[0])?
        .iter_mut()
        .zip(integers)
        .for_each(|(output, &input)| *output = input as c_int);
    let wide = &numbers[wide];
    array!(mut array_of_addresses, required[1])?
        .iter_mut()
        .zip(wide)
        .for_each(|(output, &input)| *output = input as MPI_Aint);
    array!(mut array_of_large_counts, required[2])?.copy_from_slice(&wide[..required[2]]);
    for (output, old) in array!(mut array_of_datatypes, required[3])?.iter_mut().zip(&contents.types) {
        *output = datatype::create_handle(old)?;
    }
    Ok(())
}

/// Returns the combiner of a datatype and the number of its constructor arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_envelope(
    datatype: MPI_Datatype, num_integers: *mut c_int, num_addresses: *mut c_int, num_datatypes: *mut c_int,
    combiner: *mut c_int,
) -> c_int {
    call!(Type_get_envelope(datatype, num_integers, num_addresses, num_datatypes, combiner) => {
        put_envelope(&get_small_count_type(datatype)?.contents, num_integers, num_addresses, num_datatypes, combiner)
    })
}

/// `MPI_Type_get_envelope` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_envelope_c(
    datatype: MPI_Datatype, num_integers: *mut MPI_Count, num_addresses: *mut MPI_Count,
    num_large_counts: *mut MPI_Count, num_datatypes: *mut MPI_Count, combiner: *mut c_int,
) -> c_int {
    call!(Type_get_envelope_c(datatype, num_integers, num_addresses, num_large_counts, num_datatypes, combiner) => {
        let contents = &datatype::get(datatype)?.contents;
        put!(num_large_counts, get_envelope(contents)[2] as MPI_Count)?;
        put_envelope(contents, num_integers, num_addresses, num_datatypes, combiner)
    })
}

/// Returns the constructor arguments of a datatype. The caller frees the derived datatypes among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_contents(
    datatype: MPI_Datatype, max_integers: c_int, max_addresses: c_int, max_datatypes: c_int,
    array_of_integers: *mut c_int, array_of_addresses: *mut MPI_Aint, array_of_datatypes: *mut MPI_Datatype,
) -> c_int {
    call!(Type_get_contents(
        datatype, max_integers, max_addresses, max_datatypes,
        array_of_integers, array_of_addresses, array_of_datatypes
    ) => {
        let contents = &get_small_count_type(datatype)?.contents;
        let capacity = [max_integers, max_addresses, 0, max_datatypes].map(i64::from);
        put_contents(contents, capacity, array_of_integers, array_of_addresses, std::ptr::null_mut(), array_of_datatypes)
    })
}

/// `MPI_Type_get_contents` with large counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Type_get_contents_c(
    datatype: MPI_Datatype, max_integers: MPI_Count, max_addresses: MPI_Count, max_large_counts: MPI_Count,
    max_datatypes: MPI_Count, array_of_integers: *mut c_int, array_of_addresses: *mut MPI_Aint,
    array_of_large_counts: *mut MPI_Count, array_of_datatypes: *mut MPI_Datatype,
) -> c_int {
    call!(Type_get_contents_c(
        datatype, max_integers, max_addresses, max_large_counts, max_datatypes,
        array_of_integers, array_of_addresses, array_of_large_counts, array_of_datatypes
    ) => {
        let contents = &datatype::get(datatype)?.contents;
        let capacity = [max_integers, max_addresses, max_large_counts, max_datatypes];
        put_contents(contents, capacity, array_of_integers, array_of_addresses, array_of_large_counts, array_of_datatypes)
    })
}
