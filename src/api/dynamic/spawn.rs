//! Spawning processes (MPI 5.0, §11.8).

use super::put_rooted_intercomm;
use crate::api::comm::create_handle;
use crate::api::prelude::*;
use crate::bootstrap::job::Command;
use crate::comm::COMMS;
use crate::dynamic;
use crate::object::Info;

/// The last step of `MPI_Init`.
pub fn connect_to_parent() -> Result {
    if let Some(parent) = dynamic::connect_to_parent(&*COMMS.get(MPI_COMM_WORLD)?)? {
        parent.name.set("MPI_COMM_PARENT");
        dynamic::set_parent(create_handle(parent)?);
    }
    Ok(())
}

unsafe fn read_command(
    command: *const c_char, argv: *mut *mut c_char, maxprocs: c_int, info: MPI_Info,
) -> Result<Command> {
    ensure!(maxprocs >= 0, MPI_ERR_ARG, "maxprocs is {maxprocs}, but must not be negative");
    let args = (0..).map_while(|index| (!argv.is_null()).then(|| argv.add(index).read()).filter(|arg| !arg.is_null()));
    let info = Info::from_handle(info)?;
    Ok(Command {
        program: bytes!(command)?.into(),
        args: args.map(|arg| bytes!(arg).map(Vec::from)).collect::<Result<_>>()?,
        count: maxprocs as u32,
        info: info.iter().map(|(key, value)| (String::from_utf8_lossy(key).into(), value.to_vec())).collect(),
    })
}

/// On failure, only the root knows the length of `errcodes`, so only the root fills it.
unsafe fn spawn_commands(
    commands: impl FnOnce() -> Result<Vec<Command>>, root: c_int, comm: MPI_Comm, intercomm: *mut MPI_Comm,
    errcodes: *mut c_int,
) -> Result {
    let mut child_count = 0;
    let result = put_rooted_intercomm(comm, root, intercomm, |comm, root| {
        let read_commands = || {
            let commands: Vec<_> = commands()?.into_iter().filter(|command| command.count > 0).collect();
            child_count = commands.iter().map(|command| command.count as usize).sum();
            Ok(commands)
        };
        dynamic::spawn(comm, root, read_commands).inspect(|intercomm| child_count = intercomm.remote_group.size())
    });
    if !errcodes.is_null() {
        array!(mut errcodes, child_count)?.fill(if result.is_ok() { MPI_SUCCESS } else { MPI_ERR_SPAWN });
    }
    result
}

/// Starts `maxprocs` processes of a program, and returns an intercommunicator to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_spawn(
    command: *const c_char, argv: *mut *mut c_char, maxprocs: c_int, info: MPI_Info, root: c_int, comm: MPI_Comm,
    intercomm: *mut MPI_Comm, array_of_errcodes: *mut c_int,
) -> c_int {
    call!(Comm_spawn(command, argv, maxprocs, info, root, comm, intercomm, array_of_errcodes) on comm => {
        let commands = || Ok(vec![read_command(command, argv, maxprocs, info)?]);
        spawn_commands(commands, root, comm, intercomm, array_of_errcodes)
    })
}

/// Starts several programs as one job, and returns an intercommunicator to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_spawn_multiple(
    count: c_int, array_of_commands: *mut *mut c_char, array_of_argv: *mut *mut *mut c_char,
    array_of_maxprocs: *const c_int, array_of_info: *const MPI_Info, root: c_int, comm: MPI_Comm,
    intercomm: *mut MPI_Comm, array_of_errcodes: *mut c_int,
) -> c_int {
    call!(Comm_spawn_multiple(count, array_of_commands, array_of_argv, array_of_maxprocs, array_of_info, root, comm, intercomm, array_of_errcodes) on comm => {
        let commands = || {
            let count = length!(count)?;
            let (programs, counts) = (array!(array_of_commands, count)?, array!(array_of_maxprocs, count)?);
            let infos = array!(array_of_info, count)?;
            let argv = |index| if array_of_argv.is_null() { std::ptr::null_mut() } else { array_of_argv.add(index).read() };
            (0..count).map(|index| read_command(programs[index], argv(index), counts[index], infos[index])).collect()
        };
        spawn_commands(commands, root, comm, intercomm, array_of_errcodes)
    })
}

/// The intercommunicator to the processes that spawned this one, or `MPI_COMM_NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_Comm_get_parent(parent: *mut MPI_Comm) -> c_int {
    call!(Comm_get_parent(parent) => put!(parent, dynamic::get_parent()))
}
