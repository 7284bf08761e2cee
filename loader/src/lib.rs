//! The rtld-audit(7) module that `ferry-run` puts in `LD_AUDIT`.
//!
//! The dynamic loader passes it each library name before searching, so it substitutes Ferry whatever the run path is,
//! also in `dlopen`. Unlike `LD_PRELOAD`, this needs no advance knowledge of the ABI. The module has its own link-map
//! namespace, and intercepts no calls.
#![no_std]

extern crate alloc;

mod missing_symbols;
mod object_file;
mod replacements;
mod system;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_long, c_uint};
use core::ptr::NonNull;
use elf::abi::{DT_NEEDED, DT_SONAME};
use missing_symbols::find_missing_symbol;
use object_file::with_object_file;
use replacements::find_replacement;
use rustix_futex_sync::Mutex;

// From <link.h>.
const LA_SER_ORIG: c_uint = 1;
const LA_ACT_CONSISTENT: c_uint = 0;

const OPEN_MPI_SONAME: &[u8] = b"libmpi.so.40";

/// The start of `struct link_map`.
#[repr(C)]
struct LinkMap {
    l_addr: usize,
    l_name: *const c_char,
}

type PathBuf = Vec<u8>;

struct State {
    /// Ferry's `lib`, with a trailing slash.
    library_directory: PathBuf,
    /// A C string. The loader copies the result of `la_objsearch` before its next call.
    search_result: PathBuf,
    /// Until the initial libraries are loaded, a failure ends the process. A failed `dlopen` only returns an error.
    has_started: bool,
    mpi_libraries: BTreeSet<PathBuf>,
    other_objects: BTreeSet<PathBuf>,
    /// The names that the loader has searched for, and the sonames of the loaded objects.
    resolved_names: BTreeSet<PathBuf>,
    /// The `DT_NEEDED` entries that the loader has yet to search for, each with an object that has it.
    pending_names: BTreeMap<PathBuf, PathBuf>,
    /// The objects that link to MPI. Their imports are checked when all their dependencies are loaded.
    unchecked_objects: Vec<PathBuf>,
}

static STATE: Mutex<State> = Mutex::new(State {
    library_directory: Vec::new(),
    search_result: Vec::new(),
    has_started: false,
    mpi_libraries: BTreeSet::new(),
    other_objects: BTreeSet::new(),
    resolved_names: BTreeSet::new(),
    pending_names: BTreeMap::new(),
    unchecked_objects: Vec::new(),
});

impl State {
    /// Returns the name to load in place of `name`, or null to make the load fail.
    fn replace_library(&mut self, name: &CStr) -> *const c_char {
        let library = name.to_bytes();
        let importer = self.pending_names.remove(library);
        self.resolved_names.insert(library.into());
        // Bindings for Open MPI, such as Rmpi, call `dlopen` on each of its past sonames to make its symbols global.
        let is_reload = importer.is_none()
            && library.starts_with(b"libmpi.so")
            && self.mpi_libraries.iter().any(|path| path.ends_with(OPEN_MPI_SONAME));
        let Some(replacement) = find_replacement(if is_reload { OPEN_MPI_SONAME } else { library }) else {
            return name.as_ptr();
        };
        let mut paths = replacement.files.iter().map(|file| [&self.library_directory, file.as_bytes()].concat());
        if let Some(mut path) = paths.find(|path| system::has_file(path)) {
            path.push(0);
            self.search_result = path;
            return self.search_result.as_ptr().cast();
        }
        // Programs such as mpi4py call `dlopen` on several paths until one exists.
        if let Some(importer) = importer.or_else(|| system::has_file(library).then(get_program_path)) {
            self.report_failure(&importer, library, replacement.remedy, false);
        }
        core::ptr::null()
    }

    fn add_object(&mut self, path: PathBuf) {
        let mut links_to_mpi = false;
        with_object_file(&path, |file| {
            self.resolved_names.extend(file.get_dynamic_strings(DT_SONAME).map(Vec::from));
            for library in file.get_dynamic_strings(DT_NEEDED) {
                links_to_mpi |= find_replacement(library).is_some();
                self.pending_names.entry(library.into()).or_insert_with(|| path.clone());
            }
        });
        self.pending_names.retain(|name, _| !self.resolved_names.contains(name));
        if find_replacement(&path).is_some() {
            self.mpi_libraries.insert(path);
        } else {
            self.unchecked_objects.extend(links_to_mpi.then(|| path.clone()));
            self.other_objects.insert(path);
        }
        self.check_imports();
    }

    /// Runs before relocation, whose error message would not explain a missing symbol.
    fn check_imports(&mut self) {
        if !self.pending_names.is_empty() {
            return;
        }
        let importers = core::mem::take(&mut self.unchecked_objects);
        let providers = self.mpi_libraries.iter().chain(&self.other_objects);
        let missing = importers.iter().filter_map(|path| Some((path, find_missing_symbol(path, providers.clone())?)));
        if let Some((importer, symbol)) = missing.min_by_key(|(_, symbol)| symbol.is_lazy) {
            self.report_failure(importer, symbol.name.as_bytes(), symbol.remedy, symbol.is_lazy);
        }
    }

    fn report_failure(&self, importer: &[u8], dependency: &[u8], remedy: &str, is_lazy: bool) {
        let verb = if is_lazy { " will fail if it calls " } else { " needs " }.as_bytes();
        system::print_error(&[b"ferry-run: ", importer, verb, dependency, b", ", remedy.as_bytes(), b"\n"].concat());
        if !self.has_started && !is_lazy {
            system::exit_with_failure();
        }
    }
}

fn get_program_path() -> PathBuf {
    rustix::fs::readlink(c"/proc/self/exe", Vec::new()).map_or(b"the program".into(), |path| path.into_bytes())
}

/// glibc passes the environment to constructors.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char) = find_library_directory;

unsafe extern "C" fn find_library_directory(_argc: c_int, _argv: *const *const c_char, envp: *const *const c_char) {
    // SAFETY: `envp` is a null-terminated array of C strings.
    let directory = (0..)
        .map_while(|index| unsafe { Some(CStr::from_ptr(NonNull::new(envp.add(index).read().cast_mut())?.as_ptr())) })
        .filter_map(|variable| variable.to_bytes().strip_prefix(b"LD_AUDIT="))
        .flat_map(|modules| modules.split(|&byte| byte == b':'))
        .find_map(|module| module.strip_suffix(b"ferry/libferry_loader.so"));
    STATE.lock().library_directory = directory.unwrap_or_default().into();
}

/// The interface versions differ only in callbacks that this module does not define.
#[unsafe(no_mangle)]
extern "C" fn la_version(version: c_uint) -> c_uint {
    version
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objsearch(name: *const c_char, _cookie: *mut usize, flag: c_uint) -> *const c_char {
    // SAFETY: the loader passes a C string.
    if flag == LA_SER_ORIG { STATE.lock().replace_library(unsafe { CStr::from_ptr(name) }) } else { name }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objopen(map: *const LinkMap, _namespace: c_long, _cookie: *mut usize) -> c_uint {
    // SAFETY: the loader passes a link map. Its name is a C string, which is empty for the executable.
    let name = unsafe { CStr::from_ptr((*map).l_name) };
    STATE.lock().add_object(if name.is_empty() { get_program_path() } else { name.to_bytes().into() });
    0
}

#[unsafe(no_mangle)]
extern "C" fn la_activity(_cookie: *mut usize, flag: c_uint) {
    if flag == LA_ACT_CONSISTENT {
        let mut state = STATE.lock();
        // The loader does not call `la_objopen` if the last dependency is a second name of a loaded file.
        state.check_imports();
        // A failed `dlopen` leaves entries.
        state.pending_names.clear();
        state.unchecked_objects.clear();
        state.has_started = true;
    }
}
