//! Reads the current thread's Python stack, if the process has an interpreter: CPython 3.10 or later.
//!
//! It uses the public C API, which needs the global interpreter lock (GIL). mpi4py releases the GIL during a call.

use crate::report::{Frame, is_user_source};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

type Object = *mut c_void;

/// # Safety
/// `name` ends with a NUL.
unsafe fn find_symbol(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's contract.
    let symbol = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name) };
    // The program must not see this error. The second call frees its message.
    // SAFETY: no preconditions.
    while symbol.is_null() && !unsafe { libc::dlerror() }.is_null() {}
    symbol
}

macro_rules! declare_api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)+) => {
        #[expect(non_snake_case)]
        struct Api {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)+
        }

        static API: LazyLock<Option<Api>> = LazyLock::new(|| {
            // SAFETY: each name ends with a NUL, and has this signature in every release that defines it.
            unsafe {
                Some(Api {$(
                    $name: std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn($($parameter),*) $(-> $result)?>>(
                        find_symbol(concat!(stringify!($name), "\0").as_ptr().cast()),
                    )?,
                )+})
            }
        });
    };
}

declare_api! {
    Py_IsInitialized() -> c_int;
    Py_DecRef(Object);
    PyErr_Fetch(*mut Object, *mut Object, *mut Object);
    PyErr_Restore(Object, Object, Object);
    PyFrame_GetBack(Object) -> Object;
    PyFrame_GetCode(Object) -> Object;
    PyFrame_GetLineNumber(Object) -> c_int;
    PyGC_Disable() -> c_int;
    PyGC_Enable() -> c_int;
    PyGILState_Check() -> c_int;
    PyGILState_Ensure() -> c_int;
    PyGILState_GetThisThreadState() -> *mut c_void;
    PyGILState_Release(c_int);
    PyObject_GetAttrString(Object, *const c_char) -> Object;
    PyThreadState_GetFrame(*mut c_void) -> Object;
    PyUnicode_AsUTF8(Object) -> *const c_char;
}

/// Returns `None` unless the interpreter is running and has a state for this thread.
#[inline]
fn get_api() -> Option<&'static Api> {
    // SAFETY: any thread may call these functions at any time.
    API.as_ref()
        .filter(|api| unsafe { (api.Py_IsInitialized)() != 0 && !(api.PyGILState_GetThisThreadState)().is_null() })
}

#[inline]
pub fn is_python_thread() -> bool {
    get_api().is_some()
}

pub fn is_gil_held() -> bool {
    // SAFETY: the function does not need the GIL.
    get_api().is_some_and(|api| unsafe { (api.PyGILState_Check)() } != 0)
}

/// Returns an address in the interpreter's code.
pub fn get_interpreter_address() -> Option<usize> {
    API.as_ref().map(|api| api.Py_IsInitialized as usize)
}

/// Whether `path` is a module or an extension of mpi4py, whose frames are not call sites.
pub fn is_binding_file(path: &str) -> bool {
    path.contains("/mpi4py/")
}

/// Returns the frames outside mpi4py, innermost first: all of them if `is_backtrace`, and otherwise up to the first in
/// the program's source. If there is none in that source, as in a worker of mpi4py's pool, it returns the innermost frame.
///
/// It waits for the GIL, whose holder may be waiting for the library lock.
pub fn list_frames(is_backtrace: bool) -> Vec<Frame> {
    let (Some(api), mut frames) = (get_api(), Vec::new()) else { return Vec::new() };
    // SAFETY: this thread holds the GIL, and releases each reference that it obtains. `Py_DecRef` accepts null.
    unsafe {
        let gil_state = (api.PyGILState_Ensure)();
        // A collection would run the program's finalizers, which may call MPI.
        let was_gc_enabled = (api.PyGC_Disable)() != 0;
        let [mut kind, mut value, mut traceback] = [null_mut(); 3];
        (api.PyErr_Fetch)(&mut kind, &mut value, &mut traceback);
        let mut frame = (api.PyThreadState_GetFrame)((api.PyGILState_GetThisThreadState)());
        while !frame.is_null() {
            let code = (api.PyFrame_GetCode)(frame);
            let [file, function] = [c"co_filename", c"co_name"].map(|name| read_string(api, code, name));
            let is_last = !is_backtrace && is_program_file(&file);
            let outer = if is_last { null_mut() } else { (api.PyFrame_GetBack)(frame) };
            frames.push((file, (api.PyFrame_GetLineNumber)(frame).max(0) as u32, function));
            (api.Py_DecRef)(code);
            (api.Py_DecRef)(std::mem::replace(&mut frame, outer));
        }
        (api.PyErr_Restore)(kind, value, traceback);
        if was_gc_enabled {
            (api.PyGC_Enable)();
        }
        (api.PyGILState_Release)(gil_state);
    }
    match frames.iter().any(|(file, ..)| is_program_file(file)) {
        true => frames.retain(|(file, ..)| !is_binding_file(file)),
        false => frames.truncate(1),
    }
    frames.into_iter().map(|(file, line, function)| Frame::Script { file, line, function }).collect()
}

fn is_program_file(path: &str) -> bool {
    is_user_source(path) && !is_binding_file(path)
}

/// # Safety
/// The caller holds the GIL and a reference to `object`, and clears the error indicator afterwards.
unsafe fn read_string(api: &Api, object: Object, attribute: &CStr) -> String {
    // SAFETY: the caller's contract. `text` is valid until `string` is released.
    unsafe {
        let string = (api.PyObject_GetAttrString)(object, attribute.as_ptr());
        let text = if string.is_null() { std::ptr::null() } else { (api.PyUnicode_AsUTF8)(string) };
        let result = if text.is_null() { "?".into() } else { CStr::from_ptr(text).to_string_lossy().into() };
        (api.Py_DecRef)(string);
        result
    }
}
