//! The values and layouts of MPICH's ABI, which Intel MPI, MVAPICH and Cray MPICH share.

use super::handle::*;
use super::{MPI_Offset, MPI_T_cb_safety, MPI_T_source_order};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null_mut, without_provenance_mut};

pub const ABI_NAME: &str = "MPICH";
/// The result of `MPI_Abi_get_version`. The value -1 denotes an ABI other than the standard one.
pub const ABI_VERSION: (c_int, c_int) = (-1, -1);

pub type RawHandle = u32;
pub type RawFileHandle = usize;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MPI_Status {
    count_lo: c_int,
    count_hi_and_cancelled: c_int,
    pub MPI_SOURCE: c_int,
    pub MPI_TAG: c_int,
    pub MPI_ERROR: c_int,
}

impl MPI_Status {
    pub fn bytes(&self) -> usize {
        (self.count_hi_and_cancelled as u32 as usize >> 1) << 32 | self.count_lo as u32 as usize
    }

    pub fn cancelled(&self) -> bool {
        self.count_hi_and_cancelled & 1 != 0
    }

    #[inline]
    pub fn set_hidden(&mut self, bytes: usize, cancelled: bool) {
        self.count_lo = bytes as c_int;
        self.count_hi_and_cancelled = ((bytes >> 32) << 1) as c_int | c_int::from(cancelled);
    }
}

// This ABI has variables, not constants, for these three; `api` exports them with these values.
pub const MPI_UNWEIGHTED: *mut c_int = without_provenance_mut(10);
pub const MPI_WEIGHTS_EMPTY: *mut c_int = without_provenance_mut(11);
pub const MPI_T_PVAR_ALL_HANDLES: MPI_T_pvar_handle = MPI_T_pvar_handle(1);

// Versions
pub const MPI_VERSION: c_int = 5;
pub const MPI_SUBVERSION: c_int = 0;

// Reduction operations
pub const MPI_OP_NULL: MPI_Op = MPI_Op(0x18000000);
pub const MPI_SUM: MPI_Op = MPI_Op(0x58000003);
pub const MPI_MIN: MPI_Op = MPI_Op(0x58000002);
pub const MPI_MAX: MPI_Op = MPI_Op(0x58000001);
pub const MPI_PROD: MPI_Op = MPI_Op(0x58000004);
pub const MPI_BAND: MPI_Op = MPI_Op(0x58000006);
pub const MPI_BOR: MPI_Op = MPI_Op(0x58000008);
pub const MPI_BXOR: MPI_Op = MPI_Op(0x5800000a);
pub const MPI_LAND: MPI_Op = MPI_Op(0x58000005);
pub const MPI_LOR: MPI_Op = MPI_Op(0x58000007);
pub const MPI_LXOR: MPI_Op = MPI_Op(0x58000009);
pub const MPI_MINLOC: MPI_Op = MPI_Op(0x5800000b);
pub const MPI_MAXLOC: MPI_Op = MPI_Op(0x5800000c);
pub const MPI_REPLACE: MPI_Op = MPI_Op(0x5800000d);
pub const MPI_NO_OP: MPI_Op = MPI_Op(0x5800000e);

// Other predefined handles
pub const MPI_COMM_NULL: MPI_Comm = MPI_Comm(0x4000000);
pub const MPI_COMM_WORLD: MPI_Comm = MPI_Comm(0x44000000);
pub const MPI_COMM_SELF: MPI_Comm = MPI_Comm(0x44000001);
pub const MPI_GROUP_NULL: MPI_Group = MPI_Group(0x8000000);
pub const MPI_GROUP_EMPTY: MPI_Group = MPI_Group(0x48000000);
pub const MPI_WIN_NULL: MPI_Win = MPI_Win(0x20000000);
pub const MPI_FILE_NULL: MPI_File = MPI_File(0);
pub const MPI_SESSION_NULL: MPI_Session = MPI_Session(0x38000000);
pub const MPI_MESSAGE_NULL: MPI_Message = MPI_Message(0x2c000000);
pub const MPI_MESSAGE_NO_PROC: MPI_Message = MPI_Message(0x6c000000);
pub const MPI_INFO_NULL: MPI_Info = MPI_Info(0x1c000000);
pub const MPI_INFO_ENV: MPI_Info = MPI_Info(0x5c000001);
pub const MPI_ERRHANDLER_NULL: MPI_Errhandler = MPI_Errhandler(0x14000000);
pub const MPI_ERRORS_ARE_FATAL: MPI_Errhandler = MPI_Errhandler(0x54000000);
pub const MPI_ERRORS_ABORT: MPI_Errhandler = MPI_Errhandler(0x54000003);
pub const MPI_ERRORS_RETURN: MPI_Errhandler = MPI_Errhandler(0x54000001);
pub const MPI_REQUEST_NULL: MPI_Request = MPI_Request(0x2c000000);

// Datatypes
pub const MPI_DATATYPE_NULL: MPI_Datatype = MPI_Datatype(0xc000000);
pub const MPI_AINT: MPI_Datatype = MPI_Datatype(0x4c000843);
pub const MPI_COUNT: MPI_Datatype = MPI_Datatype(0x4c000845);
pub const MPI_OFFSET: MPI_Datatype = MPI_Datatype(0x4c000844);
pub const MPI_PACKED: MPI_Datatype = MPI_Datatype(0x4c00010f);
pub const MPI_SHORT: MPI_Datatype = MPI_Datatype(0x4c000203);
pub const MPI_INT: MPI_Datatype = MPI_Datatype(0x4c000405);
pub const MPI_LONG: MPI_Datatype = MPI_Datatype(0x4c000807);
pub const MPI_LONG_LONG: MPI_Datatype = MPI_Datatype(0x4c000809);
pub const MPI_LONG_LONG_INT: MPI_Datatype = MPI_Datatype(0x4c000809);
pub const MPI_UNSIGNED_SHORT: MPI_Datatype = MPI_Datatype(0x4c000204);
pub const MPI_UNSIGNED: MPI_Datatype = MPI_Datatype(0x4c000406);
pub const MPI_UNSIGNED_LONG: MPI_Datatype = MPI_Datatype(0x4c000808);
pub const MPI_UNSIGNED_LONG_LONG: MPI_Datatype = MPI_Datatype(0x4c000819);
pub const MPI_FLOAT: MPI_Datatype = MPI_Datatype(0x4c00040a);
pub const MPI_C_FLOAT_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c000840);
pub const MPI_C_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c000840);
pub const MPI_CXX_FLOAT_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c000834);
pub const MPI_DOUBLE: MPI_Datatype = MPI_Datatype(0x4c00080b);
pub const MPI_C_DOUBLE_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c001041);
pub const MPI_CXX_DOUBLE_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c001035);
pub const MPI_LOGICAL: MPI_Datatype = MPI_Datatype(0x4c00041d);
pub const MPI_INTEGER: MPI_Datatype = MPI_Datatype(0x4c00041b);
pub const MPI_REAL: MPI_Datatype = MPI_Datatype(0x4c00041c);
pub const MPI_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c00081e);
pub const MPI_DOUBLE_PRECISION: MPI_Datatype = MPI_Datatype(0x4c00081f);
pub const MPI_DOUBLE_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c001022);
pub const MPI_CHARACTER: MPI_Datatype = MPI_Datatype(0x4c00011a);
pub const MPI_LONG_DOUBLE: MPI_Datatype = MPI_Datatype(0x4c00100c);
pub const MPI_C_LONG_DOUBLE_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c002042);
pub const MPI_CXX_LONG_DOUBLE_COMPLEX: MPI_Datatype = MPI_Datatype(0x4c002036);
pub const MPI_FLOAT_INT: MPI_Datatype = MPI_Datatype(0x8c000000);
pub const MPI_DOUBLE_INT: MPI_Datatype = MPI_Datatype(0x8c000001);
pub const MPI_LONG_INT: MPI_Datatype = MPI_Datatype(0x8c000002);
pub const MPI_2INT: MPI_Datatype = MPI_Datatype(0x4c000816);
pub const MPI_SHORT_INT: MPI_Datatype = MPI_Datatype(0x8c000003);
pub const MPI_LONG_DOUBLE_INT: MPI_Datatype = MPI_Datatype(0x8c000004);
pub const MPI_2REAL: MPI_Datatype = MPI_Datatype(0x4c000821);
pub const MPI_2DOUBLE_PRECISION: MPI_Datatype = MPI_Datatype(0x4c001023);
pub const MPI_2INTEGER: MPI_Datatype = MPI_Datatype(0x4c000820);
pub const MPI_C_BOOL: MPI_Datatype = MPI_Datatype(0x4c00013f);
pub const MPI_CXX_BOOL: MPI_Datatype = MPI_Datatype(0x4c000133);
pub const MPI_WCHAR: MPI_Datatype = MPI_Datatype(0x4c00040e);
pub const MPI_INT8_T: MPI_Datatype = MPI_Datatype(0x4c000137);
pub const MPI_UINT8_T: MPI_Datatype = MPI_Datatype(0x4c00013b);
pub const MPI_CHAR: MPI_Datatype = MPI_Datatype(0x4c000101);
pub const MPI_SIGNED_CHAR: MPI_Datatype = MPI_Datatype(0x4c000118);
pub const MPI_UNSIGNED_CHAR: MPI_Datatype = MPI_Datatype(0x4c000102);
pub const MPI_BYTE: MPI_Datatype = MPI_Datatype(0x4c00010d);
pub const MPI_INT16_T: MPI_Datatype = MPI_Datatype(0x4c000238);
pub const MPI_UINT16_T: MPI_Datatype = MPI_Datatype(0x4c00023c);
pub const MPI_INT32_T: MPI_Datatype = MPI_Datatype(0x4c000439);
pub const MPI_UINT32_T: MPI_Datatype = MPI_Datatype(0x4c00043d);
pub const MPI_INT64_T: MPI_Datatype = MPI_Datatype(0x4c00083a);
pub const MPI_UINT64_T: MPI_Datatype = MPI_Datatype(0x4c00083e);
pub const MPI_LOGICAL1: MPI_Datatype = MPI_Datatype(0x4c000147);
pub const MPI_INTEGER1: MPI_Datatype = MPI_Datatype(0x4c00012d);
pub const MPI_LOGICAL2: MPI_Datatype = MPI_Datatype(0x4c000248);
pub const MPI_INTEGER2: MPI_Datatype = MPI_Datatype(0x4c00022f);
pub const MPI_REAL2: MPI_Datatype = MPI_Datatype(0x4c000226);
pub const MPI_LOGICAL4: MPI_Datatype = MPI_Datatype(0x4c000449);
pub const MPI_INTEGER4: MPI_Datatype = MPI_Datatype(0x4c000430);
pub const MPI_REAL4: MPI_Datatype = MPI_Datatype(0x4c000427);
pub const MPI_COMPLEX4: MPI_Datatype = MPI_Datatype(0x4c00042e);
pub const MPI_LOGICAL8: MPI_Datatype = MPI_Datatype(0x4c00084a);
pub const MPI_INTEGER8: MPI_Datatype = MPI_Datatype(0x4c000831);
pub const MPI_REAL8: MPI_Datatype = MPI_Datatype(0x4c000829);
pub const MPI_COMPLEX8: MPI_Datatype = MPI_Datatype(0x4c000828);
pub const MPI_LOGICAL16: MPI_Datatype = MPI_Datatype(0x4c00104b);
pub const MPI_INTEGER16: MPI_Datatype = MPI_Datatype(0x4c001032);
pub const MPI_REAL16: MPI_Datatype = MPI_Datatype(0x4c00102b);
pub const MPI_COMPLEX16: MPI_Datatype = MPI_Datatype(0x4c00102a);
pub const MPI_COMPLEX32: MPI_Datatype = MPI_Datatype(0x4c00202c);
pub const MPIX_C_FLOAT16: MPI_Datatype = MPI_Datatype(0x4c000246);
pub const MPI_LB: MPI_Datatype = MPI_Datatype(0x4c000010);
pub const MPI_UB: MPI_Datatype = MPI_Datatype(0x4c000011);

// Ranks, keys and options
pub const MPI_F_STATUS_SIZE: c_int = 5;
pub const MPI_F_SOURCE: c_int = 2;
pub const MPI_F_TAG: c_int = 3;
pub const MPI_F_ERROR: c_int = 4;
pub const MPI_ANY_SOURCE: c_int = -2;
pub const MPI_ANY_TAG: c_int = -1;
pub const MPI_PROC_NULL: c_int = -1;
pub const MPI_ROOT: c_int = -3;
pub const MPI_UNDEFINED: c_int = -32766;
pub const MPI_THREAD_SINGLE: c_int = 0;
pub const MPI_THREAD_FUNNELED: c_int = 1;
pub const MPI_THREAD_SERIALIZED: c_int = 2;
pub const MPI_THREAD_MULTIPLE: c_int = 3;
pub const MPI_ORDER_C: c_int = 56;
pub const MPI_ORDER_FORTRAN: c_int = 57;
pub const MPI_DISTRIBUTE_NONE: c_int = 123;
pub const MPI_DISTRIBUTE_BLOCK: c_int = 121;
pub const MPI_DISTRIBUTE_CYCLIC: c_int = 122;
pub const MPI_DISTRIBUTE_DFLT_DARG: c_int = -49767;
pub const MPI_TYPECLASS_INTEGER: c_int = 2;
pub const MPI_TYPECLASS_REAL: c_int = 1;
pub const MPI_TYPECLASS_COMPLEX: c_int = 3;
pub const MPI_IDENT: c_int = 0;
pub const MPI_CONGRUENT: c_int = 1;
pub const MPI_SIMILAR: c_int = 2;
pub const MPI_UNEQUAL: c_int = 3;
pub const MPI_CART: c_int = 2;
pub const MPI_GRAPH: c_int = 1;
pub const MPI_DIST_GRAPH: c_int = 3;
pub const MPI_COMM_TYPE_SHARED: c_int = 1;
pub const MPI_COMM_TYPE_HW_UNGUIDED: c_int = 3;
pub const MPI_COMM_TYPE_HW_GUIDED: c_int = 2;
pub const MPI_COMM_TYPE_RESOURCE_GUIDED: c_int = 4;
pub const MPI_LOCK_EXCLUSIVE: c_int = 234;
pub const MPI_LOCK_SHARED: c_int = 235;
pub const MPI_WIN_FLAVOR_CREATE: c_int = 1;
pub const MPI_WIN_FLAVOR_ALLOCATE: c_int = 2;
pub const MPI_WIN_FLAVOR_DYNAMIC: c_int = 3;
pub const MPI_WIN_FLAVOR_SHARED: c_int = 4;
pub const MPI_WIN_UNIFIED: c_int = 2;
pub const MPI_WIN_SEPARATE: c_int = 1;
pub const MPI_SEEK_CUR: c_int = 602;
pub const MPI_SEEK_END: c_int = 604;
pub const MPI_SEEK_SET: c_int = 600;
pub const MPI_DISPLACEMENT_CURRENT: MPI_Offset = -54278278;
pub const MPI_KEYVAL_INVALID: c_int = 0x24000000;
pub const MPI_TAG_UB: c_int = 0x64400001;
pub const MPI_IO: c_int = 0x64400005;
pub const MPI_HOST: c_int = 0x64400003;
pub const MPI_WTIME_IS_GLOBAL: c_int = 0x64400007;
pub const MPI_APPNUM: c_int = 0x6440000d;
pub const MPI_LASTUSEDCODE: c_int = 0x6440000b;
pub const MPI_UNIVERSE_SIZE: c_int = 0x64400009;
pub const MPI_WIN_BASE: c_int = 0x66000001;
pub const MPI_WIN_DISP_UNIT: c_int = 0x66000005;
pub const MPI_WIN_SIZE: c_int = 0x66000003;
pub const MPI_WIN_CREATE_FLAVOR: c_int = 0x66000007;
pub const MPI_WIN_MODEL: c_int = 0x66000009;
pub const MPIX_GPU_SUPPORT_CUDA: c_int = 0;
pub const MPIX_GPU_SUPPORT_ZE: c_int = 1;
pub const MPIX_GPU_SUPPORT_HIP: c_int = 2;

// Error classes
pub const MPI_SUCCESS: c_int = 0;
pub const MPI_ERR_BUFFER: c_int = 1;
pub const MPI_ERR_COUNT: c_int = 2;
pub const MPI_ERR_TYPE: c_int = 3;
pub const MPI_ERR_TAG: c_int = 4;
pub const MPI_ERR_COMM: c_int = 5;
pub const MPI_ERR_RANK: c_int = 6;
pub const MPI_ERR_REQUEST: c_int = 19;
pub const MPI_ERR_ROOT: c_int = 7;
pub const MPI_ERR_GROUP: c_int = 8;
pub const MPI_ERR_OP: c_int = 9;
pub const MPI_ERR_TOPOLOGY: c_int = 10;
pub const MPI_ERR_DIMS: c_int = 11;
pub const MPI_ERR_ARG: c_int = 12;
pub const MPI_ERR_UNKNOWN: c_int = 13;
pub const MPI_ERR_TRUNCATE: c_int = 14;
pub const MPI_ERR_OTHER: c_int = 15;
pub const MPI_ERR_INTERN: c_int = 16;
pub const MPI_ERR_PENDING: c_int = 18;
pub const MPI_ERR_IN_STATUS: c_int = 17;
pub const MPI_ERR_ACCESS: c_int = 20;
pub const MPI_ERR_AMODE: c_int = 21;
pub const MPI_ERR_ASSERT: c_int = 53;
pub const MPI_ERR_BAD_FILE: c_int = 22;
pub const MPI_ERR_BASE: c_int = 46;
pub const MPI_ERR_CONVERSION: c_int = 23;
pub const MPI_ERR_DISP: c_int = 52;
pub const MPI_ERR_DUP_DATAREP: c_int = 24;
pub const MPI_ERR_FILE_EXISTS: c_int = 25;
pub const MPI_ERR_FILE_IN_USE: c_int = 26;
pub const MPI_ERR_FILE: c_int = 27;
pub const MPI_ERR_INFO_KEY: c_int = 29;
pub const MPI_ERR_INFO_NOKEY: c_int = 31;
pub const MPI_ERR_INFO_VALUE: c_int = 30;
pub const MPI_ERR_INFO: c_int = 28;
pub const MPI_ERR_IO: c_int = 32;
pub const MPI_ERR_KEYVAL: c_int = 48;
pub const MPI_ERR_LOCKTYPE: c_int = 47;
pub const MPI_ERR_NAME: c_int = 33;
pub const MPI_ERR_NO_MEM: c_int = 34;
pub const MPI_ERR_NOT_SAME: c_int = 35;
pub const MPI_ERR_NO_SPACE: c_int = 36;
pub const MPI_ERR_NO_SUCH_FILE: c_int = 37;
pub const MPI_ERR_PORT: c_int = 38;
pub const MPI_ERR_QUOTA: c_int = 39;
pub const MPI_ERR_READ_ONLY: c_int = 40;
pub const MPI_ERR_RMA_ATTACH: c_int = 56;
pub const MPI_ERR_RMA_CONFLICT: c_int = 49;
pub const MPI_ERR_RMA_RANGE: c_int = 55;
pub const MPI_ERR_RMA_SHARED: c_int = 57;
pub const MPI_ERR_RMA_SYNC: c_int = 50;
pub const MPI_ERR_SERVICE: c_int = 41;
pub const MPI_ERR_SIZE: c_int = 51;
pub const MPI_ERR_SPAWN: c_int = 42;
pub const MPI_ERR_UNSUPPORTED_DATAREP: c_int = 43;
pub const MPI_ERR_UNSUPPORTED_OPERATION: c_int = 44;
pub const MPI_ERR_WIN: c_int = 45;
pub const MPI_ERR_RMA_FLAVOR: c_int = 58;
pub const MPI_ERR_PROC_ABORTED: c_int = 76;
pub const MPI_ERR_VALUE_TOO_LARGE: c_int = 77;
pub const MPI_ERR_SESSION: c_int = 75;
pub const MPI_ERR_ERRHANDLER: c_int = 80;
pub const MPI_ERR_ABI: c_int = 81;
pub const MPI_T_ERR_CANNOT_INIT: c_int = 61;
pub const MPI_T_ERR_NOT_ACCESSIBLE: c_int = 79;
pub const MPI_T_ERR_NOT_INITIALIZED: c_int = 60;
pub const MPI_T_ERR_NOT_SUPPORTED: c_int = 78;
pub const MPI_T_ERR_MEMORY: c_int = 59;
pub const MPI_T_ERR_INVALID: c_int = 74;
pub const MPI_T_ERR_INVALID_INDEX: c_int = 62;
pub const MPI_T_ERR_INVALID_ITEM: c_int = 63;
pub const MPI_T_ERR_INVALID_SESSION: c_int = 67;
pub const MPI_T_ERR_INVALID_HANDLE: c_int = 64;
pub const MPI_T_ERR_INVALID_NAME: c_int = 73;
pub const MPI_T_ERR_OUT_OF_HANDLES: c_int = 65;
pub const MPI_T_ERR_OUT_OF_SESSIONS: c_int = 66;
pub const MPI_T_ERR_CVAR_SET_NOT_NOW: c_int = 68;
pub const MPI_T_ERR_CVAR_SET_NEVER: c_int = 69;
pub const MPI_T_ERR_PVAR_NO_WRITE: c_int = 71;
pub const MPI_T_ERR_PVAR_NO_STARTSTOP: c_int = 70;
pub const MPI_T_ERR_PVAR_NO_ATOMIC: c_int = 72;
pub const MPI_ERR_LASTCODE: c_int = 0x3fffffff;

// Addresses with a special meaning
pub const MPI_BOTTOM: *mut c_void = null_mut();
pub const MPI_IN_PLACE: *mut c_void = without_provenance_mut(usize::MAX);
pub const MPI_BUFFER_AUTOMATIC: *mut c_void = without_provenance_mut(usize::MAX - 1);
pub const MPI_ARGV_NULL: *mut *mut c_char = null_mut();
pub const MPI_ARGVS_NULL: *mut *mut *mut c_char = null_mut();
pub const MPI_ERRCODES_IGNORE: *mut c_int = null_mut();
pub const MPI_STATUS_IGNORE: *mut MPI_Status = without_provenance_mut(1);
pub const MPI_STATUSES_IGNORE: *mut MPI_Status = without_provenance_mut(1);

// Limits
pub const MPI_MAX_DATAREP_STRING: c_int = 128;
pub const MPI_MAX_ERROR_STRING: c_int = 512;
pub const MPI_MAX_INFO_KEY: c_int = 255;
pub const MPI_MAX_INFO_VAL: c_int = 1024;
pub const MPI_MAX_LIBRARY_VERSION_STRING: c_int = 8192;
pub const MPI_MAX_OBJECT_NAME: c_int = 128;
pub const MPI_MAX_PORT_NAME: c_int = 256;
pub const MPI_MAX_PROCESSOR_NAME: c_int = 128;
pub const MPI_MAX_STRINGTAG_LEN: c_int = 256;
pub const MPI_MAX_PSET_NAME_LEN: c_int = 256;
pub const MPI_BSEND_OVERHEAD: c_int = 96;

// File modes and window assertions
pub const MPI_MODE_APPEND: c_int = 128;
pub const MPI_MODE_CREATE: c_int = 1;
pub const MPI_MODE_DELETE_ON_CLOSE: c_int = 16;
pub const MPI_MODE_EXCL: c_int = 64;
pub const MPI_MODE_RDONLY: c_int = 2;
pub const MPI_MODE_RDWR: c_int = 8;
pub const MPI_MODE_SEQUENTIAL: c_int = 256;
pub const MPI_MODE_UNIQUE_OPEN: c_int = 32;
pub const MPI_MODE_WRONLY: c_int = 4;
pub const MPI_MODE_NOCHECK: c_int = 1024;
pub const MPI_MODE_NOPRECEDE: c_int = 8192;
pub const MPI_MODE_NOPUT: c_int = 4096;
pub const MPI_MODE_NOSTORE: c_int = 2048;
pub const MPI_MODE_NOSUCCEED: c_int = 16384;

// Datatype constructors
pub const MPI_COMBINER_NAMED: c_int = 1;
pub const MPI_COMBINER_DUP: c_int = 2;
pub const MPI_COMBINER_CONTIGUOUS: c_int = 3;
pub const MPI_COMBINER_VECTOR: c_int = 4;
pub const MPI_COMBINER_HVECTOR: c_int = 6;
pub const MPI_COMBINER_INDEXED: c_int = 7;
pub const MPI_COMBINER_HINDEXED: c_int = 9;
pub const MPI_COMBINER_INDEXED_BLOCK: c_int = 10;
pub const MPI_COMBINER_HINDEXED_BLOCK: c_int = 19;
pub const MPI_COMBINER_STRUCT: c_int = 12;
pub const MPI_COMBINER_SUBARRAY: c_int = 13;
pub const MPI_COMBINER_DARRAY: c_int = 14;
pub const MPI_COMBINER_F90_REAL: c_int = 15;
pub const MPI_COMBINER_F90_COMPLEX: c_int = 16;
pub const MPI_COMBINER_F90_INTEGER: c_int = 17;
pub const MPI_COMBINER_RESIZED: c_int = 18;
pub const MPI_COMBINER_VALUE_INDEX: c_int = 20;
pub const MPI_COMBINER_HVECTOR_INTEGER: c_int = 5;
pub const MPI_COMBINER_HINDEXED_INTEGER: c_int = 8;
pub const MPI_COMBINER_STRUCT_INTEGER: c_int = 11;

// The tool interface
pub const MPI_T_ENUM_NULL: MPI_T_enum = MPI_T_enum(0);
pub const MPI_T_CVAR_HANDLE_NULL: MPI_T_cvar_handle = MPI_T_cvar_handle(0);
pub const MPI_T_PVAR_SESSION_NULL: MPI_T_pvar_session = MPI_T_pvar_session(0);
pub const MPI_T_PVAR_HANDLE_NULL: MPI_T_pvar_handle = MPI_T_pvar_handle(0);
pub const MPI_T_CB_REQUIRE_NONE: MPI_T_cb_safety = 0;
pub const MPI_T_CB_REQUIRE_MPI_RESTRICTED: MPI_T_cb_safety = 1;
pub const MPI_T_CB_REQUIRE_THREAD_SAFE: MPI_T_cb_safety = 2;
pub const MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE: MPI_T_cb_safety = 3;
pub const MPI_T_SOURCE_ORDERED: MPI_T_source_order = 0;
pub const MPI_T_SOURCE_UNORDERED: MPI_T_source_order = 1;
pub const MPI_T_VERBOSITY_USER_BASIC: c_int = 221;
pub const MPI_T_VERBOSITY_USER_DETAIL: c_int = 222;
pub const MPI_T_VERBOSITY_USER_ALL: c_int = 223;
pub const MPI_T_VERBOSITY_TUNER_BASIC: c_int = 224;
pub const MPI_T_VERBOSITY_TUNER_DETAIL: c_int = 225;
pub const MPI_T_VERBOSITY_TUNER_ALL: c_int = 226;
pub const MPI_T_VERBOSITY_MPIDEV_BASIC: c_int = 227;
pub const MPI_T_VERBOSITY_MPIDEV_DETAIL: c_int = 228;
pub const MPI_T_VERBOSITY_MPIDEV_ALL: c_int = 229;
pub const MPI_T_BIND_NO_OBJECT: c_int = 9700;
pub const MPI_T_BIND_MPI_COMM: c_int = 9701;
pub const MPI_T_BIND_MPI_DATATYPE: c_int = 9702;
pub const MPI_T_BIND_MPI_ERRHANDLER: c_int = 9703;
pub const MPI_T_BIND_MPI_FILE: c_int = 9704;
pub const MPI_T_BIND_MPI_GROUP: c_int = 9705;
pub const MPI_T_BIND_MPI_OP: c_int = 9706;
pub const MPI_T_BIND_MPI_REQUEST: c_int = 9707;
pub const MPI_T_BIND_MPI_WIN: c_int = 9708;
pub const MPI_T_BIND_MPI_MESSAGE: c_int = 9709;
pub const MPI_T_BIND_MPI_INFO: c_int = 9710;
pub const MPI_T_BIND_MPI_SESSION: c_int = 9711;
pub const MPI_T_SCOPE_CONSTANT: c_int = 60438;
pub const MPI_T_SCOPE_READONLY: c_int = 60439;
pub const MPI_T_SCOPE_LOCAL: c_int = 60440;
pub const MPI_T_SCOPE_GROUP: c_int = 60441;
pub const MPI_T_SCOPE_GROUP_EQ: c_int = 60442;
pub const MPI_T_SCOPE_ALL: c_int = 60443;
pub const MPI_T_SCOPE_ALL_EQ: c_int = 60444;
pub const MPI_T_PVAR_CLASS_STATE: c_int = 240;
pub const MPI_T_PVAR_CLASS_LEVEL: c_int = 241;
pub const MPI_T_PVAR_CLASS_SIZE: c_int = 242;
pub const MPI_T_PVAR_CLASS_PERCENTAGE: c_int = 243;
pub const MPI_T_PVAR_CLASS_HIGHWATERMARK: c_int = 244;
pub const MPI_T_PVAR_CLASS_LOWWATERMARK: c_int = 245;
pub const MPI_T_PVAR_CLASS_COUNTER: c_int = 246;
pub const MPI_T_PVAR_CLASS_AGGREGATE: c_int = 247;
pub const MPI_T_PVAR_CLASS_TIMER: c_int = 248;
pub const MPI_T_PVAR_CLASS_GENERIC: c_int = 249;
