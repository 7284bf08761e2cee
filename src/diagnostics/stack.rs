//! Captures the call site of the current MPI call.

use super::python;
use crate::os::arch;
use crate::os::process::find_mapping;
use crate::os::threads::is_library_thread;
use crate::report::{CallSite, CodeAddress, Frame, Symbolizer};
use crate::runtime::hash::FxHashMap;
use crate::runtime::lock;
use smallvec::SmallVec;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{LazyLock, OnceLock};

/// The depth of a call site's stack. If Ferry is linked statically, the symbolizer skips its frames by symbol name.
const MAX_FRAMES: usize = 48;

type Addresses = SmallVec<usize, 2>;

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, state: *mut c_void) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, is_interrupted: *mut c_int) -> usize;
}

struct Segment {
    /// Empty for the main executable.
    file: String,
    bias: usize,
    range: Range<usize>,
}

/// Ferry's text segment, if it is loaded as a shared library.
static LIBRARY: LazyLock<Option<Segment>> =
    LazyLock::new(|| find_segment(resolve_frame as *const () as usize).filter(|segment| !segment.file.is_empty()));

/// The text segment of the executable.
// SAFETY: `getauxval` has no preconditions.
static PROGRAM: LazyLock<Option<Segment>> =
    LazyLock::new(|| find_segment(unsafe { libc::getauxval(libc::AT_ENTRY) } as usize));

/// The text segment of libmpifort, if it is loaded as a shared library.
static BINDING_LIBRARY: OnceLock<Segment> = OnceLock::new();

/// Makes call sites skip the library that contains `code_address`, as they skip Ferry's own frames.
pub fn register_binding_library(code_address: usize) {
    if let Some(segment) = find_segment(code_address).filter(|segment| !segment.file.is_empty()) {
        BINDING_LIBRARY.get_or_init(|| segment);
    }
}

fn is_in_library(address: usize) -> bool {
    LIBRARY.iter().chain(BINDING_LIBRARY.get()).any(|library| library.range.contains(&address))
}

/// Interns call sites by function name, return address and Python frames.
#[derive(Default)]
pub struct CallSiteCache {
    call_sites: FxHashMap<(&'static str, Addresses, Vec<Frame>), Rc<CallSite>>,
    /// The result of [`capture_script_frames`] in each thread's current call.
    script_frames: FxHashMap<usize, Vec<Frame>>,
}

impl CallSiteCache {
    pub fn set_script_frames(&mut self, frames: Vec<Frame>) {
        self.script_frames.insert(arch::thread_id(), frames);
    }

    /// Returns the call site of this thread's current MPI call. It has the direct caller, and if that is in a shared
    /// library, the innermost frame of the executable.
    pub fn capture(&mut self) -> Rc<CallSite> {
        let script_frames = self.script_frames.get(&arch::thread_id()).filter(|_| python::is_python_thread());
        let is_in_program = |address: &usize| PROGRAM.as_ref().is_some_and(|program| program.range.contains(address));
        let mut addresses =
            list_callers(|address| LIBRARY.is_some() && (script_frames.is_some() || is_in_program(address)));
        if LIBRARY.is_some() && addresses.len() > 1 {
            let outer = addresses.pop().filter(is_in_program);
            addresses.truncate(1);
            addresses.extend(outer);
        }
        let resolve = |(call, addresses, script_frames): &(&str, Addresses, Vec<Frame>)| {
            Rc::new(CallSite { call: (*call).into(), frames: resolve_frames(addresses, script_frames) })
        };
        let key = (lock::get_call_name(), addresses, script_frames.cloned().unwrap_or_default());
        self.call_sites.entry(key).or_insert_with_key(resolve).clone()
    }
}

/// Returns this thread's Python frames up to the program's own, or `None` if it does not run Python. Only in the former
/// case does it release the library lock.
#[inline]
pub fn capture_script_frames() -> Option<Vec<Frame>> {
    // Any other caller that has released the GIL may hold a lock for which the GIL's holder waits.
    let may_take_gil = || python::is_gil_held() || is_called_by_binding();
    python::is_python_thread()
        .then(|| if may_take_gil() { lock::unlocked(|| python::list_frames(false)) } else { Vec::new() })
}

fn is_called_by_binding() -> bool {
    static BINDING: OnceLock<Segment> = OnceLock::new();
    let Some(&caller) = list_callers(|_| true).first() else { return false };
    if BINDING.get().is_none()
        && let Some(segment) = find_segment(caller).filter(|it| python::is_binding_file(&it.file))
    {
        BINDING.get_or_init(|| segment);
    }
    BINDING.get().is_some_and(|binding| binding.range.contains(&caller))
}

/// How far a call site is unwound. The unwinder faults at the end of a fiber's stack that has no final frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// For a capture that no query needs yet. Where Ferry is linked statically, it gives no frame.
    Minimal,
    Caller,
    /// For a job that is about to end.
    Full,
}

/// Returns the call site of this thread's current MPI call.
pub fn capture_call_site(depth: Depth, script_frames: &[Frame]) -> CallSite {
    let addresses = match depth {
        Depth::Minimal if LIBRARY.is_none() => Addresses::new(),
        _ => list_callers(|_| depth != Depth::Full && LIBRARY.is_some()),
    };
    CallSite { call: lock::get_call_name().into(), frames: resolve_frames(&addresses, script_frames) }
}

/// Returns the source location of this thread's current MPI call, during an abort.
pub fn format_caller() -> Option<String> {
    if rustix::thread::name().is_ok_and(|name| is_library_thread(name.as_bytes())) {
        return None;
    }
    Symbolizer::default().format_location(&capture_call_site(Depth::Full, &python::list_frames(false)).frames)
}

/// Passes each frame's address to `visit` until it returns false, and whether a signal has interrupted that frame.
pub fn walk_stack(mut visit: &mut dyn FnMut(usize, bool) -> bool) {
    /// A nonzero result stops the unwinder.
    extern "C" fn visit_frame(frame: *mut c_void, visit: *mut c_void) -> c_int {
        let mut is_interrupted = 0;
        // SAFETY: `frame` comes from the unwinder, and `visit` from `walk_stack`.
        let (address, visit) = unsafe {
            (_Unwind_GetIPInfo(frame, &mut is_interrupted), &mut *visit.cast::<&mut dyn FnMut(usize, bool) -> bool>())
        };
        // A return address follows its call, and may belong to the next line.
        (address == 0 || !visit(address - usize::from(is_interrupted == 0), is_interrupted != 0)).into()
    }
    // SAFETY: the unwinder only passes `visit` to `visit_frame`.
    unsafe { _Unwind_Backtrace(visit_frame, (&raw mut visit).cast()) };
}

/// Returns the addresses outside Ferry's shared libraries, innermost first, up to one that satisfies `is_last`.
fn list_callers(is_last: impl Fn(&usize) -> bool) -> Addresses {
    let mut addresses = Addresses::new();
    LazyLock::force(&LIBRARY);
    LazyLock::force(&PROGRAM);
    walk_stack(&mut |address, _| {
        addresses.extend((!is_in_library(address)).then_some(address));
        addresses.len() < MAX_FRAMES && !addresses.last().is_some_and(&is_last)
    });
    addresses
}

/// Resolves `addresses` to files. `script_frames` replace the frames of mpi4py, of the interpreter and of its callers.
pub fn resolve_frames(addresses: &[usize], script_frames: &[Frame]) -> Vec<Frame> {
    let interpreter = python::get_interpreter_address().filter(|_| !script_frames.is_empty()).and_then(find_segment);
    let is_native = |&(index, address): &(usize, &usize)| {
        index == 0 || interpreter.as_ref().is_none_or(|interpreter| !interpreter.range.contains(address))
    };
    let native = addresses.iter().enumerate().take_while(is_native).filter_map(|(_, &address)| resolve_frame(address));
    let mut frames = Vec::new();
    for code in native {
        if !python::is_binding_file(&code.file) {
            frames.push(Frame::Code(code));
        } else if script_frames.is_empty() && !python::is_python_thread() {
            frames.push(Frame::InterpreterExit);
            break;
        }
    }
    frames.extend_from_slice(script_frames);
    frames
}

fn resolve_frame(address: usize) -> Option<CodeAddress> {
    let Segment { file, bias, .. } = find_segment(address)?;
    let path = if file.is_empty() { get_program_path(address) } else { std::path::absolute(file).ok() };
    let file = path?.to_string_lossy().into();
    Some(CodeAddress { file, address: (address - bias) as u64, is_library: is_in_library(address) })
}

/// `address` is in the executable.
fn get_program_path(address: usize) -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?;
    // A program that was started as an argument of the dynamic loader is not the process's executable.
    let is_loader = path.file_name()?.as_encoded_bytes().starts_with(b"ld-linux");
    if is_loader { find_mapping(address as u64).map(|mapping| mapping.path.into()) } else { Some(path) }
}

fn find_segment(address: usize) -> Option<Segment> {
    unsafe extern "C" fn search_object(object: *mut libc::dl_phdr_info, _: usize, state: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid `object`, and the `state` defined below.
        unsafe {
            let (object, (address, segment)) = (&*object, &mut *state.cast::<(usize, Option<Segment>)>());
            let bias = object.dlpi_addr as usize;
            let headers = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            let loaded = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
            let mut ranges = loaded.map(|it| bias + it.p_vaddr as usize..bias + (it.p_vaddr + it.p_memsz) as usize);
            let file = || CStr::from_ptr(object.dlpi_name).to_string_lossy().into();
            *segment = ranges.find(|range| range.contains(address)).map(|range| Segment { file: file(), bias, range });
            segment.is_some().into()
        }
    }
    let mut state = (address, None);
    // SAFETY: `state` has the type that `search_object` expects.
    unsafe { libc::dl_iterate_phdr(Some(search_object), (&raw mut state).cast()) };
    state.1
}
