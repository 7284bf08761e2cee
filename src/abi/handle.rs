//! Handles are compared and never dereferenced, so an invalid handle only fails its table lookup.

use super::values::*;
use std::ffi::c_int;
use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A `match` on predefined handles, which are not valid patterns in Open MPI's ABI.
#[allow(unused_macros, reason = "libmpifort includes this file")]
macro_rules! match_handle {
    ($handle:expr, { $($($name:ident)|+ $(if $guard:expr)? => $value:expr,)+ _ => $default:expr $(,)? }) => {
        match $handle {
            $(handle if ($(handle == $name)||+) $(&& $guard)? => $value,)+
            _ => $default,
        }
    };
}

/// A dynamically allocated handle has the bit layout `11 | kind: 4 | generation: 2 | index: 24`. It fits in an `int`,
/// as the conversion functions require, and never equals a predefined handle of any ABI.
pub trait Handle: Copy + Eq + fmt::Debug + 'static {
    const KIND: u32;
    const NULL: Self;
    /// The name of this kind of object in error messages.
    const KIND_NAME: &'static str;
    /// The error class for an invalid handle of this kind.
    const ERROR_CLASS: c_int;
    const INDEX_MASK: usize = (1 << 24) - 1;
    /// The predefined handles that are addresses of objects, indexed by their Fortran handles.
    const OBJECTS: &[Self] = &[];

    /// The value in C.
    fn to_raw(self) -> usize;
    fn from_raw(raw: usize) -> Self;

    /// The value in Fortran, which differs from that in C only for [`Self::OBJECTS`].
    #[inline(always)]
    fn bits(self) -> usize {
        if Self::OBJECTS.is_empty() || self.to_raw() >> 31 == 1 {
            return self.to_raw();
        }
        // An invalid handle must not have the value of a predefined one.
        find_object(self).unwrap_or(self.to_raw() | 1 << 30)
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        Self::OBJECTS.get(bits as usize).copied().unwrap_or(Self::from_raw(bits as usize))
    }

    /// Returns a value to pass by reference to a Fortran callback, which reads an `int` on a little-endian host.
    fn to_fortran_argument(self) -> Self {
        Self::from_raw(self.bits())
    }

    /// The first handle of table slot `index`.
    #[inline]
    fn for_slot(index: usize) -> Self {
        Self::from_raw((0b11 << 30 | Self::KIND << 26 | index as u32) as usize)
    }

    #[inline]
    fn is_dynamic(self) -> bool {
        self.to_raw() >> 30 == 0b11
    }

    #[inline]
    fn index(self) -> usize {
        self.bits() & Self::INDEX_MASK
    }

    /// Returns the next handle for the same slot. The new generation invalidates stale copies of this handle.
    #[inline]
    fn next_generation(self) -> Self {
        const GENERATION: u32 = 0b11 << 24;
        let bits = self.to_raw() as u32;
        Self::from_raw((bits & !GENERATION | bits.wrapping_add(1 << 24) & GENERATION) as usize)
    }
}

/// Returns the index of `handle` in [`Handle::OBJECTS`].
#[inline(always)]
fn find_object<H: Handle>(handle: H) -> Option<usize> {
    /// The last result for each address. A datatype has 512 bytes, so those within 2 MB have distinct entries.
    static CACHE: [AtomicU8; 4096] = [const { AtomicU8::new(0) }; _];

    #[cold]
    fn search<H: Handle>(handle: H, entry: &AtomicU8) -> Option<usize> {
        H::OBJECTS.iter().position(|&object| object == handle).inspect(|&index| entry.store(index as u8, Relaxed))
    }

    if H::OBJECTS.len() <= 4 {
        return H::OBJECTS.iter().position(|&object| object == handle);
    }
    let entry = &CACHE[handle.to_raw() / 512 % CACHE.len()];
    let index = entry.load(Relaxed).into();
    if H::OBJECTS.get(index) == Some(&handle) { Some(index) } else { search(handle, entry) }
}

macro_rules! handles {
    ($($name:ident($raw:ty): $kind:literal, $noun:literal, $null:expr, $error:ident $(, $objects:ident)?;)*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(pub $raw);

        // SAFETY: a handle is never dereferenced.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl Handle for $name {
            const KIND: u32 = $kind;
            const NULL: Self = $null;
            const KIND_NAME: &'static str = $noun;
            const ERROR_CLASS: c_int = $error;
            $(
                #[cfg(feature = "openmpi-abi")]
                const OBJECTS: &[Self] = $objects;
            )?

            #[inline(always)]
            fn to_raw(self) -> usize {
                self.0 as _
            }

            #[inline(always)]
            fn from_raw(raw: usize) -> Self {
                Self(raw as _)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                if *self == $null { f.write_str(stringify!($null)) } else { write!(f, "{:#x}", self.to_raw()) }
            }
        }
    )*};
}

handles! {
    MPI_Comm(RawHandle): 1, "communicator", MPI_COMM_NULL, MPI_ERR_COMM, COMM_OBJECTS;
    MPI_Group(RawHandle): 2, "group", MPI_GROUP_NULL, MPI_ERR_GROUP, GROUP_OBJECTS;
    MPI_Datatype(RawHandle): 3, "datatype", MPI_DATATYPE_NULL, MPI_ERR_TYPE, DATATYPE_OBJECTS;
    MPI_File(RawFileHandle): 4, "file", MPI_FILE_NULL, MPI_ERR_FILE, FILE_OBJECTS;
    MPI_Errhandler(RawHandle): 5, "error handler", MPI_ERRHANDLER_NULL, MPI_ERR_ERRHANDLER, ERRHANDLER_OBJECTS;
    MPI_Op(RawHandle): 6, "operation", MPI_OP_NULL, MPI_ERR_OP, OP_OBJECTS;
    MPI_Info(RawHandle): 7, "info object", MPI_INFO_NULL, MPI_ERR_INFO, INFO_OBJECTS;
    MPI_Win(RawHandle): 8, "window", MPI_WIN_NULL, MPI_ERR_WIN, WIN_OBJECTS;
    MPI_Message(RawHandle): 10, "message", MPI_MESSAGE_NULL, MPI_ERR_REQUEST, MESSAGE_OBJECTS;
    MPI_Request(RawHandle): 11, "request", MPI_REQUEST_NULL, MPI_ERR_REQUEST, REQUEST_OBJECTS;
    MPI_Session(RawHandle): 14, "session", MPI_SESSION_NULL, MPI_ERR_SESSION, SESSION_OBJECTS;
    MPI_T_enum(usize): 0, "enumeration", MPI_T_ENUM_NULL, MPI_T_ERR_INVALID_HANDLE;
    MPI_T_cvar_handle(usize): 12, "control variable handle", MPI_T_CVAR_HANDLE_NULL, MPI_T_ERR_INVALID_HANDLE;
    MPI_T_pvar_handle(usize): 13, "performance variable handle", MPI_T_PVAR_HANDLE_NULL, MPI_T_ERR_INVALID_HANDLE;
    MPI_T_pvar_session(usize): 15, "performance session", MPI_T_PVAR_SESSION_NULL, MPI_T_ERR_INVALID_SESSION;
    MPI_T_event_registration(usize): 9, "event registration", Self(0), MPI_T_ERR_INVALID_HANDLE;
    MPI_T_event_instance(usize): 10, "event instance", Self(0), MPI_T_ERR_INVALID_HANDLE;
}
