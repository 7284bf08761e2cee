//! Error classes, codes and their strings (MPI 5.0, §9.4 and §9.5).
//!
//! An error code is `slot << 7 | class`, where `slot` identifies a recorded error message. Such codes are below
//! `MPI_ERR_LASTCODE`, and user-defined classes and codes are above it. Open MPI's ABI has no such range, and its
//! programs compare codes with classes. There a code is its class, whose string has the latest message.

use crate::abi::*;
use crate::runtime::{Error, LockProtected, Result};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

const CLASS_BITS: u32 = 7;
/// Slots are numbered from 1. A code with slot 0 is the class itself.
const MAX_RECENT_ERRORS: usize = 127;
const HAS_SLOTS: bool = MPI_ERR_LASTCODE as usize >> CLASS_BITS >= MAX_RECENT_ERRORS;

macro_rules! classes {
    ($($(#[$only:meta])? $class:ident $description:literal,)*) => {
        /// Each class with its name and description. Its index is its identifier on the wire, in all ABIs.
        const CLASSES: &[(c_int, &str)] = &[$($(#[$only])? ($class, concat!(stringify!($class), ": ", $description))),*];
    };
}

classes! {
    MPI_SUCCESS "no error",
    MPI_ERR_BUFFER "invalid buffer",
    MPI_ERR_COUNT "invalid count",
    MPI_ERR_TYPE "invalid datatype",
    MPI_ERR_TAG "invalid tag",
    MPI_ERR_COMM "invalid communicator",
    MPI_ERR_RANK "invalid rank",
    MPI_ERR_REQUEST "invalid request",
    MPI_ERR_ROOT "invalid root",
    MPI_ERR_GROUP "invalid group",
    MPI_ERR_OP "invalid operation",
    MPI_ERR_TOPOLOGY "invalid topology",
    MPI_ERR_DIMS "invalid dimensions",
    MPI_ERR_ARG "invalid argument",
    MPI_ERR_UNKNOWN "unknown error",
    MPI_ERR_TRUNCATE "message truncated",
    MPI_ERR_OTHER "other error",
    MPI_ERR_INTERN "internal error",
    MPI_ERR_PENDING "the request is still pending",
    MPI_ERR_IN_STATUS "the error codes are in the statuses",
    MPI_ERR_ACCESS "permission denied",
    MPI_ERR_AMODE "invalid access mode",
    MPI_ERR_ASSERT "invalid assertion",
    MPI_ERR_BAD_FILE "invalid file name",
    MPI_ERR_BASE "invalid base address",
    MPI_ERR_CONVERSION "data conversion failed",
    MPI_ERR_DISP "invalid displacement",
    MPI_ERR_DUP_DATAREP "the data representation is already registered",
    MPI_ERR_FILE_EXISTS "the file exists",
    MPI_ERR_FILE_IN_USE "the file is in use",
    MPI_ERR_FILE "invalid file handle",
    MPI_ERR_INFO_KEY "invalid info key",
    MPI_ERR_INFO_NOKEY "no such info key",
    MPI_ERR_INFO_VALUE "invalid info value",
    MPI_ERR_INFO "invalid info object",
    MPI_ERR_IO "input or output failed",
    MPI_ERR_KEYVAL "invalid attribute key",
    MPI_ERR_LOCKTYPE "invalid lock type",
    MPI_ERR_NAME "no such service name",
    MPI_ERR_NO_MEM "out of memory",
    MPI_ERR_NOT_SAME "collective arguments differ between processes",
    MPI_ERR_NO_SPACE "no space left",
    MPI_ERR_NO_SUCH_FILE "no such file",
    MPI_ERR_PORT "invalid port name",
    MPI_ERR_QUOTA "quota exceeded",
    MPI_ERR_READ_ONLY "read-only file or file system",
    MPI_ERR_RMA_ATTACH "the memory cannot be attached",
    MPI_ERR_RMA_CONFLICT "conflicting accesses to a window",
    MPI_ERR_RMA_RANGE "the target memory is outside the window",
    MPI_ERR_RMA_SHARED "the memory cannot be shared",
    MPI_ERR_RMA_SYNC "invalid synchronisation of one-sided calls",
    MPI_ERR_SERVICE "the service name is not published",
    MPI_ERR_SIZE "invalid size",
    MPI_ERR_SPAWN "processes could not be spawned",
    MPI_ERR_UNSUPPORTED_DATAREP "unsupported data representation",
    MPI_ERR_UNSUPPORTED_OPERATION "unsupported operation",
    MPI_ERR_WIN "invalid window",
    MPI_ERR_RMA_FLAVOR "invalid window flavor",
    MPI_ERR_PROC_ABORTED "a peer process has aborted",
    MPI_ERR_VALUE_TOO_LARGE "the value is too large to store",
    MPI_ERR_SESSION "invalid session",
    MPI_ERR_ERRHANDLER "invalid error handler",
    MPI_ERR_ABI "invalid ABI configuration",
    MPI_T_ERR_CANNOT_INIT "the tool interface cannot be initialised",
    MPI_T_ERR_NOT_ACCESSIBLE "not accessible now",
    MPI_T_ERR_NOT_INITIALIZED "the tool interface is not initialised",
    MPI_T_ERR_NOT_SUPPORTED "not supported",
    MPI_T_ERR_MEMORY "out of memory",
    MPI_T_ERR_INVALID "invalid use of the tool interface",
    MPI_T_ERR_INVALID_INDEX "invalid index",
    MPI_T_ERR_INVALID_ITEM "invalid item",
    MPI_T_ERR_INVALID_SESSION "invalid performance session",
    MPI_T_ERR_INVALID_HANDLE "invalid handle",
    MPI_T_ERR_INVALID_NAME "no such name",
    MPI_T_ERR_OUT_OF_HANDLES "no more handles",
    MPI_T_ERR_OUT_OF_SESSIONS "no more performance sessions",
    MPI_T_ERR_CVAR_SET_NOT_NOW "the variable cannot be set now",
    MPI_T_ERR_CVAR_SET_NEVER "the variable cannot be set any more",
    MPI_T_ERR_PVAR_NO_WRITE "the variable cannot be written or reset",
    MPI_T_ERR_PVAR_NO_STARTSTOP "the variable cannot be started or stopped",
    MPI_T_ERR_PVAR_NO_ATOMIC "the variable cannot be read and reset atomically",
    MPI_ERR_LASTCODE "the last predefined error code",
    #[cfg(feature = "openmpi-abi")] MPI_ERR_PROC_FAILED "a process has failed",
    #[cfg(feature = "openmpi-abi")] MPI_ERR_PROC_FAILED_PENDING "a process has failed, and the request is pending",
    #[cfg(feature = "openmpi-abi")] MPI_ERR_REVOKED "the communicator was revoked",
}

/// Returns the name and description of a predefined class.
fn describe_class(class: c_int) -> Option<&'static str> {
    CLASSES.iter().find(|entry| entry.0 == class).map(|entry| entry.1)
}

/// Returns the value that represents `class` to a rank of any ABI. It is 0 only for `MPI_SUCCESS`.
pub fn to_wire_class(class: c_int) -> c_int {
    let find_index = |class| CLASSES.iter().position(|entry| entry.0 == class);
    find_index(class).or(find_index(MPI_ERR_OTHER)).unwrap_or_default() as c_int
}

pub fn from_wire_class(wire_class: c_int) -> c_int {
    CLASSES.get(wire_class as usize).map_or(MPI_ERR_OTHER, |entry| entry.0)
}

struct Registry {
    /// A ring buffer of `(class, message)` for the most recent distinct errors.
    recent_errors: Vec<(c_int, String)>,
    recorded_count: usize,
    user_codes: BTreeMap<c_int, UserCode>,
}

static REGISTRY: LockProtected<Registry> =
    LockProtected::new(Registry { recent_errors: Vec::new(), recorded_count: 0, user_codes: BTreeMap::new() });

/// A user-defined class or code. For a class, `class` is its own value.
struct UserCode {
    class: c_int,
    /// For a class, the number of codes in it.
    code_count: usize,
    text: Option<Box<[u8]>>,
}

/// The value of the attribute `MPI_LASTUSEDCODE`.
pub static LAST_USED_CODE: AtomicI32 = AtomicI32::new(MPI_ERR_LASTCODE);

/// Records `error`, raised in function `call`, and returns its error code.
#[cold]
pub fn encode(call: &str, error: &Error) -> c_int {
    let class = error.class();
    // The standard allows comparing a code directly with MPI_ERR_IN_STATUS and MPI_ERR_PENDING.
    if class >> CLASS_BITS != 0
        || matches!(class, MPI_ERR_IN_STATUS | MPI_ERR_PENDING)
        || describe_class(class).is_none()
    {
        return class;
    }
    let cause = (class, format!("{call}: {error}"));
    let registry = &mut *REGISTRY.borrow_mut();
    if !HAS_SLOTS {
        registry.recent_errors.retain(|recorded| recorded.0 != class);
        registry.recent_errors.push(cause);
        return class;
    }
    let slot = registry.recent_errors.iter().position(|recorded| *recorded == cause).unwrap_or_else(|| {
        let slot = registry.recorded_count % MAX_RECENT_ERRORS;
        registry.recorded_count += 1;
        registry.recent_errors.resize(registry.recorded_count.min(MAX_RECENT_ERRORS), Default::default());
        registry.recent_errors[slot] = cause;
        slot
    });
    (slot as c_int + 1) << CLASS_BITS | class
}

/// Returns the C name of a predefined class.
pub fn get_class_name(class: c_int) -> Option<&'static str> {
    describe_class(class)?.split(':').next()
}

pub fn get_class(code: c_int) -> Result<c_int> {
    let (slot, class) = (code >> CLASS_BITS, code & ((1 << CLASS_BITS) - 1));
    if describe_class(code).is_some() {
        Ok(code)
    } else if HAS_SLOTS
        && (1..=REGISTRY.borrow().recent_errors.len() as c_int).contains(&slot)
        && class != 0
        && describe_class(class).is_some()
    {
        Ok(class)
    } else {
        let class = REGISTRY.borrow().user_codes.get(&code).map(|entry| entry.class);
        class.ok_or_else(|| error!(MPI_ERR_ARG, "errorcode is {code}, which is neither predefined nor user-defined"))
    }
}

pub fn describe(code: c_int) -> Result<Vec<u8>> {
    let class = get_class(code)?;
    if let Some(entry) = REGISTRY.borrow().user_codes.get(&code) {
        return Ok(entry.text.as_deref().unwrap_or_default().to_vec());
    }
    let description = describe_class(class).unwrap_or_default();
    let registry = REGISTRY.borrow();
    let cause = match HAS_SLOTS {
        true => (code != class).then(|| &registry.recent_errors[(code >> CLASS_BITS) as usize - 1]),
        false => registry.recent_errors.iter().find(|recorded| recorded.0 == class),
    };
    Ok(match cause {
        Some((recorded_class, cause)) if *recorded_class == class => format!("{cause} ({description})").into(),
        _ => description.into(),
    })
}

/// Adds a code to `class`, or adds a class if `class` is `None`.
pub fn add(class: Option<c_int>) -> Result<c_int> {
    if let Some(class) = class {
        let is_class = class != MPI_SUCCESS && get_class(class).is_ok_and(|actual| actual == class);
        ensure!(is_class, MPI_ERR_ARG, "errorclass is {class}, which is not an error class");
    }
    let code = LAST_USED_CODE
        .load(Relaxed)
        .checked_add(1)
        .ok_or_else(|| error!(MPI_ERR_OTHER, "the error codes are exhausted"))?;
    let user_codes = &mut REGISTRY.borrow_mut().user_codes;
    if let Some(class) = class.and_then(|class| user_codes.get_mut(&class)) {
        class.code_count += 1;
    }
    user_codes.insert(code, UserCode { class: class.unwrap_or(code), code_count: 0, text: None });
    LAST_USED_CODE.store(code, Relaxed);
    Ok(code)
}

pub fn remove_class(class: c_int) -> Result {
    remove(class, true)
}

pub fn remove_code(code: c_int) -> Result {
    remove(code, false)
}

fn remove(code: c_int, is_class: bool) -> Result {
    let user_codes = &mut REGISTRY.borrow_mut().user_codes;
    let kind_name = if is_class { "class" } else { "code" };
    let entry = user_codes.get(&code).filter(|entry| (entry.class == code) == is_class);
    let &UserCode { class, code_count, ref text } = entry.ok_or_else(|| unknown_code_error(kind_name, code))?;
    ensure!(code_count == 0, MPI_ERR_ARG, "error class {code} still has {code_count} codes");
    ensure!(text.is_none(), MPI_ERR_ARG, "error {kind_name} {code} still has a string, which must be removed first");
    user_codes.remove(&code);
    if let Some(class) = user_codes.get_mut(&class) {
        class.code_count -= 1;
    }
    LAST_USED_CODE.store(user_codes.last_key_value().map_or(MPI_ERR_LASTCODE, |(&last, _)| last), Relaxed);
    Ok(())
}

/// Sets the string of a user-defined class or code, or removes it if `text` is `None`.
pub fn set_text(code: c_int, text: Option<&[u8]>) -> Result {
    let user_codes = &mut REGISTRY.borrow_mut().user_codes;
    let entry = user_codes.get_mut(&code).ok_or_else(|| unknown_code_error("code", code))?;
    ensure!(text.is_some() || entry.text.is_some(), MPI_ERR_ARG, "error code {code} has no string to remove");
    entry.text = text.map(Into::into);
    Ok(())
}

fn unknown_code_error(kind_name: &str, code: c_int) -> Error {
    error!(MPI_ERR_ARG, "error{kind_name} is {code}, but must be a user-defined error {kind_name}")
}
