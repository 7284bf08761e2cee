//! Converts the commands and arguments of `MPI_Comm_spawn`. They are read only at the root, where they are valid.

use crate::abi::*;
use crate::{libmpi, sentinels, strings};
use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

/// The address of a Fortran array of strings, and the length of each.
type StringArray = (*mut c_char, c_int);

/// A null-terminated array of C strings.
struct CStringArray {
    _strings: Vec<Vec<c_char>>,
    pointers: Vec<*mut c_char>,
}

impl FromIterator<Vec<c_char>> for CStringArray {
    fn from_iter<I: IntoIterator<Item = Vec<c_char>>>(strings: I) -> Self {
        let mut strings = Vec::from_iter(strings);
        let pointers = strings.iter_mut().map(|string| string.as_mut_ptr()).chain([null_mut()]).collect();
        Self { _strings: strings, pointers }
    }
}

unsafe fn read_element((array, length): StringArray, index: usize) -> Vec<c_char> {
    strings::read_trimmed(array.add(index * length as usize), length)
}

/// Reads row `row` of an array with `row_count` rows, up to the first blank string.
unsafe fn read_argv(argv: StringArray, row: usize, row_count: usize) -> CStringArray {
    let columns = (0..).take_while(|_| !sentinels::is_null_argv(argv.0));
    columns.map(|column| read_element(argv, column * row_count + row)).take_while(|argument| argument[0] != 0).collect()
}

/// The spawn function reports a null communicator itself.
unsafe fn is_root(root: c_int, comm: MPI_Comm) -> bool {
    let mut rank = MPI_UNDEFINED;
    comm != MPI_COMM_NULL && libmpi::PMPI_Comm_rank(comm, &mut rank) == MPI_SUCCESS && rank == root
}

/// `count` is significant only at the root.
pub unsafe fn count_commands(count: c_int, root: c_int, comm: MPI_Comm) -> c_int {
    if is_root(root, comm) { count.max(0) } else { 0 }
}

type SpawnFunction = unsafe extern "C" fn(
    *mut c_char,
    *mut *mut c_char,
    c_int,
    MPI_Info,
    c_int,
    MPI_Comm,
    *mut MPI_Comm,
    *mut c_int,
) -> c_int;

pub unsafe fn spawn(
    c_function: SpawnFunction, command: *mut c_char, argv: StringArray, maxprocs: c_int, info: MPI_Info, root: c_int,
    comm: MPI_Comm, intercomm: *mut MPI_Comm, errcodes: *mut c_int,
) -> c_int {
    let mut argv = is_root(root, comm).then(|| read_argv(argv, 0, 1));
    let argv = argv.as_mut().map_or(MPI_ARGV_NULL, |argv| argv.pointers.as_mut_ptr());
    c_function(command, argv, maxprocs, info, root, comm, intercomm, errcodes)
}

type SpawnMultipleFunction = unsafe extern "C" fn(
    c_int,
    *mut *mut c_char,
    *mut *mut *mut c_char,
    *mut c_int,
    *mut MPI_Info,
    c_int,
    MPI_Comm,
    *mut MPI_Comm,
    *mut c_int,
) -> c_int;

pub unsafe fn spawn_multiple(
    c_function: SpawnMultipleFunction, count: c_int, commands: StringArray, argvs: StringArray, maxprocs: *mut c_int,
    infos: *mut MPI_Info, root: c_int, comm: MPI_Comm, intercomm: *mut MPI_Comm, errcodes: *mut c_int,
) -> c_int {
    let row_count = count_commands(count, root, comm) as usize;
    let mut commands: CStringArray = (0..row_count).map(|row| read_element(commands, row)).collect();
    let mut argvs: Vec<_> = (0..row_count).map(|row| read_argv(argvs, row, row_count)).collect();
    let mut argvs: Vec<_> = argvs.iter_mut().map(|argv| argv.pointers.as_mut_ptr()).collect();
    c_function(
        count,
        commands.pointers.as_mut_ptr(),
        argvs.as_mut_ptr(),
        maxprocs,
        infos,
        root,
        comm,
        intercomm,
        errcodes,
    )
}
