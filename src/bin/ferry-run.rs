//! `ferry-run PROGRAM`: makes a program that was built for another MPI library load Ferry.
//!
//! It sets `LD_AUDIT` to the module in `loader/`, which replaces the libraries in the program and its descendants.

#[path = "shared/prefix.rs"]
mod prefix;

use elf::ElfStream;
use elf::endian::AnyEndian;
use std::convert::Infallible;
use std::env;
use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::os::fd::IntoRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str = "\
usage: [LAUNCHER...] ferry-run PROGRAM [ARGUMENT...]

Runs a program that was built for MPICH, Open MPI, Intel MPI, MVAPICH or the standard ABI on Ferry, regardless of
its rpath.";

/// Relative to `lib`, which the module derives from its entry in `LD_AUDIT`.
const LOADER_MODULE: &str = "ferry/libferry_loader.so";
/// The dynamic loader ignores an `LD_AUDIT` entry of this length or more.
const MAX_AUDIT_PATH_BYTES: usize = 255;
/// With `LD_AUDIT`, glibc sizes the static TLS block before it loads any library. Libraries with initial-exec TLS, such
/// as jemalloc, must then fit in this surplus. A larger one would not fit a thread stack of `PTHREAD_STACK_MIN`.
const STATIC_TLS_TUNABLE: &str = "glibc.rtld.optional_static_tls=8192";
/// Internal functions of MPICH and its derivatives, and of Open MPI.
const FOREIGN_INTERNAL_SYMBOLS: [&str; 2] = ["MPIR_Init_thread", "ompi_mpi_init"];

/// Returns `None` for a script or a stripped program.
fn has_static_foreign_mpi(program: &Path) -> Option<bool> {
    let mut file = ElfStream::<AnyEndian, _>::open_stream(File::open(program).ok()?).ok()?;
    let (symbols, names) = file.symbol_table().ok()??;
    let mut defined = symbols.iter().filter(|symbol| !symbol.is_undefined());
    Some(
        defined.any(|symbol| {
            names.get(symbol.st_name as usize).is_ok_and(|name| FOREIGN_INTERNAL_SYMBOLS.contains(&name))
        }),
    )
}

fn find_program(program: &OsStr) -> Option<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(program.into());
    }
    env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(program)).find(|path| path.is_file())
}

/// Returns `first`, followed by the other entries of the colon-separated list in the variable `name`.
fn prepend_to_list(name: &str, first: &OsStr, is_replaced: impl Fn(&Path) -> bool) -> OsString {
    let list = env::var_os(name).unwrap_or_default();
    let others = env::split_paths(&list).filter(|entry| !entry.as_os_str().is_empty() && !is_replaced(entry));
    Vec::from_iter([first.into()].into_iter().chain(others.map(OsString::from))).join(OsStr::new(":"))
}

/// A directory that `LD_AUDIT` cannot express is named through `/proc`.
fn get_module_path() -> std::io::Result<PathBuf> {
    let directory = prefix::find_prefix()?.join("lib");
    let path = directory.join(LOADER_MODULE);
    // The dynamic loader would only warn, and then load the other MPI library.
    File::open(&path).map_err(|error| std::io::Error::other(format!("{}: {error}", path.display())))?;
    let bytes = path.as_os_str().as_encoded_bytes();
    if !bytes.contains(&b':') && bytes.len() < MAX_AUDIT_PATH_BYTES {
        return Ok(path);
    }
    // Unlike the original, the duplicate is not closed on exec.
    let descriptor = rustix::io::dup(File::open(directory)?)?.into_raw_fd();
    Ok(format!("/proc/{}/fd/{descriptor}/{LOADER_MODULE}", std::process::id()).into())
}

/// Before glibc 2.35, `LD_AUDIT` sends every lazily bound call through the loader (glibc bug 15533).
fn has_slow_lazy_binding() -> bool {
    // SAFETY: the function returns a static C string.
    let version = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy();
    version.split('.').map_while(|number| number.parse::<u32>().ok()).lt([2, 35])
}

fn exec_program(program: &OsStr, arguments: env::ArgsOs) -> Result<Infallible, String> {
    if find_program(program).and_then(|path| has_static_foreign_mpi(&path)) == Some(true) {
        return Err(format!(
            "{} has another MPI library linked statically: relink it with Ferry's mpicc",
            program.display()
        ));
    }
    let module = get_module_path().map_err(|error| format!("cannot find Ferry's libraries: {error}"))?;
    let mut command = Command::new(program);
    // A later tunable overrides an earlier one, so the user's value has precedence.
    let tunables = prepend_to_list("GLIBC_TUNABLES", STATIC_TLS_TUNABLE.as_ref(), |entry| entry == STATIC_TLS_TUNABLE);
    let modules = prepend_to_list("LD_AUDIT", module.as_ref(), |entry| entry.ends_with(LOADER_MODULE));
    command.args(arguments).env("GLIBC_TUNABLES", tunables).env("LD_AUDIT", modules);
    // With `LD_AUDIT`, glibc's `__libc_freeres` frees memory of the loader's own allocator, which Valgrind reports.
    let valgrind_options = ["--run-libc-freeres=no".into(), env::var_os("VALGRIND_OPTS").unwrap_or_default()];
    command.env("VALGRIND_OPTS", valgrind_options.join(OsStr::new(" ")));
    if has_slow_lazy_binding() && env::var_os("LD_BIND_NOW").is_none() {
        command.env("LD_BIND_NOW", "1");
    }
    Err(format!("cannot run {}: {}", program.display(), command.exec()))
}

fn main() -> ExitCode {
    let mut arguments = env::args_os();
    match arguments.nth(1) {
        Some(flag) if flag == "--help" || flag == "-h" => println!("{USAGE}"),
        Some(flag) if flag == "--version" => println!("ferry-run {}", env!("CARGO_PKG_VERSION")),
        Some(program) => {
            let Err(message) = exec_program(&program, arguments);
            // One write, so that mpiexec recognizes the same line from other ranks.
            eprint!("{}", ["ferry-run: ", &message, "\n"].concat());
            return ExitCode::from(127);
        }
        None => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
