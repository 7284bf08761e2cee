//! Groups (MPI 5.0, §7.3).

use crate::api::prelude::*;
use crate::object::{Group, GroupComparison};

pub fn rank_or_undefined(rank: Option<usize>) -> c_int {
    rank.map_or(MPI_UNDEFINED, |rank| rank as c_int)
}

/// Checks `newgroup` before calling `create`, so that an invalid pointer leaks no handle.
unsafe fn derive_group(
    group: MPI_Group, newgroup: *mut MPI_Group, create: impl FnOnce(&Group) -> Result<Group>,
) -> Result {
    put!(newgroup, Rc::new(create(&*Group::from_handle(group)?)?).into_handle()?)
}

/// Returns the number of processes in a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_size(group: MPI_Group, size: *mut c_int) -> c_int {
    call!(Group_size(group, size) => put!(size, Group::from_handle(group)?.size() as c_int))
}

/// Returns this process's rank in a group, or `MPI_UNDEFINED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_rank(group: MPI_Group, rank: *mut c_int) -> c_int {
    call!(Group_rank(group, rank) => put!(rank, rank_or_undefined(Group::from_handle(group)?.rank())))
}

/// Translates ranks in `group1` to ranks in `group2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_translate_ranks(
    group1: MPI_Group, n: c_int, ranks1: *const c_int, group2: MPI_Group, ranks2: *mut c_int,
) -> c_int {
    call!(Group_translate_ranks(group1, n, ranks1, group2, ranks2) => {
        let (from, to, n) = (Group::from_handle(group1)?, Group::from_handle(group2)?, length!(n)?);
        // Copied, because applications pass the same array as `ranks1` and `ranks2`.
        let ranks = array!(ranks1, n)?.to_vec();
        for (rank, translated) in ranks.into_iter().zip(array!(mut ranks2, n)?) {
            *translated = if rank == MPI_PROC_NULL { rank } else { rank_or_undefined(to.rank_of(from.get_peer(rank)?)) };
        }
        Ok(())
    })
}

/// Compares the members of two groups, and their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_compare(group1: MPI_Group, group2: MPI_Group, result: *mut c_int) -> c_int {
    call!(Group_compare(group1, group2, result) => {
        put!(result, match Group::from_handle(group1)?.compare(&*Group::from_handle(group2)?) {
            GroupComparison::Identical => MPI_IDENT,
            GroupComparison::Similar => MPI_SIMILAR,
            GroupComparison::Unequal => MPI_UNEQUAL,
        })
    })
}

/// Creates a group of the members of `group1`, followed by the remaining members of `group2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_union(group1: MPI_Group, group2: MPI_Group, newgroup: *mut MPI_Group) -> c_int {
    call!(Group_union(group1, group2, newgroup) =>
        derive_group(group1, newgroup, |first| Ok(first.union(&*Group::from_handle(group2)?))))
}

/// Creates a group of the members of `group1` that are in `group2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_intersection(
    group1: MPI_Group, group2: MPI_Group, newgroup: *mut MPI_Group,
) -> c_int {
    call!(Group_intersection(group1, group2, newgroup) =>
        derive_group(group1, newgroup, |first| Ok(first.intersection(&*Group::from_handle(group2)?))))
}

/// Creates a group of the members of `group1` that are not in `group2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_difference(
    group1: MPI_Group, group2: MPI_Group, newgroup: *mut MPI_Group,
) -> c_int {
    call!(Group_difference(group1, group2, newgroup) =>
        derive_group(group1, newgroup, |first| Ok(first.difference(&*Group::from_handle(group2)?))))
}

/// Creates a group of the listed ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_incl(
    group: MPI_Group, n: c_int, ranks: *const c_int, newgroup: *mut MPI_Group,
) -> c_int {
    call!(Group_incl(group, n, ranks, newgroup) =>
        derive_group(group, newgroup, |parent| parent.include(array!(ranks, length!(n)?)?.iter().copied())))
}

/// Creates a group of the ranks in the (first, last, stride) triplets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_range_incl(
    group: MPI_Group, n: c_int, ranges: *mut [c_int; 3], newgroup: *mut MPI_Group,
) -> c_int {
    call!(Group_range_incl(group, n, ranges, newgroup) =>
        derive_group(group, newgroup, |parent| parent.include(parent.expand_ranges(array!(ranges, length!(n)?)?)?)))
}

/// Creates a group without the listed ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_excl(
    group: MPI_Group, n: c_int, ranks: *const c_int, newgroup: *mut MPI_Group,
) -> c_int {
    call!(Group_excl(group, n, ranks, newgroup) =>
        derive_group(group, newgroup, |parent| parent.exclude(array!(ranks, length!(n)?)?.iter().copied())))
}

/// Creates a group without the ranks in the (first, last, stride) triplets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_range_excl(
    group: MPI_Group, n: c_int, ranges: *mut [c_int; 3], newgroup: *mut MPI_Group,
) -> c_int {
    call!(Group_range_excl(group, n, ranges, newgroup) =>
        derive_group(group, newgroup, |parent| parent.exclude(parent.expand_ranges(array!(ranges, length!(n)?)?)?)))
}

/// Frees a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Group_free(group: *mut MPI_Group) -> c_int {
    call!(Group_free(group) => free_through!(group, Group::free, MPI_GROUP_NULL))
}
