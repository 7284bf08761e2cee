//! The values and layouts of the ABI of Open MPI 4.1 and 5.0. What their headers lack of MPI 5.0 has an unused value,
//! except for `MPI_ERR_ERRHANDLER`: programs expect `MPI_ERR_ARG`.
//!
//! A predefined handle is the address of an exported object. An executable has its own copy of each object that it
//! names, so the addresses are known only at load time, and cannot be used in patterns: use `match_handle!`.

use super::handle::*;
use super::{MPI_Offset, MPI_T_cb_safety, MPI_T_source_order};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null_mut, without_provenance_mut};

pub const ABI_NAME: &str = "Open MPI";
/// The result of `MPI_Abi_get_version`. The value -1 denotes an ABI other than the standard one.
pub const ABI_VERSION: (c_int, c_int) = (-1, -1);

pub type RawHandle = *const u8;
pub type RawFileHandle = RawHandle;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MPI_Status {
    pub MPI_SOURCE: c_int,
    pub MPI_TAG: c_int,
    pub MPI_ERROR: c_int,
    cancelled: c_int,
    /// A `size_t`, which is unaligned in a Fortran status.
    count: [u8; 8],
}

impl MPI_Status {
    pub fn bytes(&self) -> usize {
        usize::from_ne_bytes(self.count)
    }

    pub fn cancelled(&self) -> bool {
        self.cancelled != 0
    }

    #[inline]
    pub fn set_hidden(&mut self, bytes: usize, cancelled: bool) {
        (self.count, self.cancelled) = (bytes.to_ne_bytes(), cancelled.into());
    }
}

/// Passes the predefined objects to the macro `$action`. Each type has the size of its objects in bytes, and each object
/// its handle's names, its Fortran handle and its symbol.
macro_rules! list_predefined_objects {
    ($action:ident) => {
        $action! {
            COMM_OBJECTS: MPI_Comm, 512 {
                MPI_COMM_WORLD = 0, ompi_mpi_comm_world;
                MPI_COMM_SELF = 1, ompi_mpi_comm_self;
                MPI_COMM_NULL = 2, ompi_mpi_comm_null;
            }
            GROUP_OBJECTS: MPI_Group, 256 {
                MPI_GROUP_NULL = 0, ompi_mpi_group_null;
                MPI_GROUP_EMPTY = 1, ompi_mpi_group_empty;
            }
            WIN_OBJECTS: MPI_Win, 512 {
                MPI_WIN_NULL = 0, ompi_mpi_win_null;
            }
            FILE_OBJECTS: MPI_File, 1536 {
                MPI_FILE_NULL = 0, ompi_mpi_file_null;
            }
            SESSION_OBJECTS: MPI_Session, 512 {
                MPI_SESSION_NULL = 0, ompi_mpi_instance_null;
            }
            MESSAGE_OBJECTS: MPI_Message, 256 {
                MPI_MESSAGE_NULL = 0, ompi_message_null;
                MPI_MESSAGE_NO_PROC = 1, ompi_message_no_proc;
            }
            INFO_OBJECTS: MPI_Info, 256 {
                MPI_INFO_NULL = 0, ompi_mpi_info_null;
                MPI_INFO_ENV = 1, ompi_mpi_info_env;
            }
            ERRHANDLER_OBJECTS: MPI_Errhandler, 1024 {
                MPI_ERRHANDLER_NULL = 0, ompi_mpi_errhandler_null;
                MPI_ERRORS_ARE_FATAL = 1, ompi_mpi_errors_are_fatal;
                MPI_ERRORS_RETURN = 2, ompi_mpi_errors_return;
                MPI_ERRORS_ABORT = 3, ompi_mpi_errors_abort;
            }
            REQUEST_OBJECTS: MPI_Request, 256 {
                MPI_REQUEST_NULL = 0, ompi_request_null;
            }
            OP_OBJECTS: MPI_Op, 2048 {
                MPI_OP_NULL = 0, ompi_mpi_op_null;
                MPI_MAX = 1, ompi_mpi_op_max;
                MPI_MIN = 2, ompi_mpi_op_min;
                MPI_SUM = 3, ompi_mpi_op_sum;
                MPI_PROD = 4, ompi_mpi_op_prod;
                MPI_LAND = 5, ompi_mpi_op_land;
                MPI_BAND = 6, ompi_mpi_op_band;
                MPI_LOR = 7, ompi_mpi_op_lor;
                MPI_BOR = 8, ompi_mpi_op_bor;
                MPI_LXOR = 9, ompi_mpi_op_lxor;
                MPI_BXOR = 10, ompi_mpi_op_bxor;
                MPI_MAXLOC = 11, ompi_mpi_op_maxloc;
                MPI_MINLOC = 12, ompi_mpi_op_minloc;
                MPI_REPLACE = 13, ompi_mpi_op_replace;
                MPI_NO_OP = 14, ompi_mpi_op_no_op;
            }
            DATATYPE_OBJECTS: MPI_Datatype, 512 {
                MPI_DATATYPE_NULL = 0, ompi_mpi_datatype_null;
                MPI_BYTE = 1, ompi_mpi_byte;
                MPI_PACKED = 2, ompi_mpi_packed;
                MPI_UB = 3, ompi_mpi_ub;
                MPI_LB = 4, ompi_mpi_lb;
                MPI_CHARACTER = 5, ompi_mpi_character;
                MPI_LOGICAL = 6, ompi_mpi_logical;
                MPI_INTEGER = 7, ompi_mpi_integer;
                MPI_INTEGER1 = 8, ompi_mpi_integer1;
                MPI_INTEGER2 = 9, ompi_mpi_integer2;
                MPI_INTEGER4 = 10, ompi_mpi_integer4;
                MPI_INTEGER8 = 11, ompi_mpi_integer8;
                MPI_INTEGER16 = 12, ompi_mpi_integer16;
                MPI_REAL = 13, ompi_mpi_real;
                MPI_REAL4 = 14, ompi_mpi_real4;
                MPI_REAL8 = 15, ompi_mpi_real8;
                MPI_REAL16 = 16, ompi_mpi_real16;
                MPI_DOUBLE_PRECISION = 17, ompi_mpi_dblprec;
                MPI_COMPLEX = 18, ompi_mpi_cplex;
                MPI_COMPLEX8 = 19, ompi_mpi_complex8;
                MPI_COMPLEX16 = 20, ompi_mpi_complex16;
                MPI_COMPLEX32 = 21, ompi_mpi_complex32;
                MPI_DOUBLE_COMPLEX = 22, ompi_mpi_dblcplex;
                MPI_2REAL = 23, ompi_mpi_2real;
                MPI_2DOUBLE_PRECISION = 24, ompi_mpi_2dblprec;
                MPI_2INTEGER = 25, ompi_mpi_2integer;
                MPI_2COMPLEX = 26, ompi_mpi_2cplex;
                MPI_2DOUBLE_COMPLEX = 27, ompi_mpi_2dblcplex;
                MPI_REAL2 = 28, ompi_mpi_real2;
                MPI_LOGICAL1 = 29, ompi_mpi_logical1;
                MPI_LOGICAL2 = 30, ompi_mpi_logical2;
                MPI_LOGICAL4 = 31, ompi_mpi_logical4;
                MPI_LOGICAL8 = 32, ompi_mpi_logical8;
                MPI_WCHAR = 33, ompi_mpi_wchar;
                MPI_CHAR = 34, ompi_mpi_char;
                MPI_UNSIGNED_CHAR = 35, ompi_mpi_unsigned_char;
                MPI_SIGNED_CHAR = 36, ompi_mpi_signed_char;
                MPI_SHORT = 37, ompi_mpi_short;
                MPI_UNSIGNED_SHORT = 38, ompi_mpi_unsigned_short;
                MPI_INT = 39, ompi_mpi_int;
                MPI_UNSIGNED = 40, ompi_mpi_unsigned;
                MPI_LONG = 41, ompi_mpi_long;
                MPI_UNSIGNED_LONG = 42, ompi_mpi_unsigned_long;
                MPI_LONG_LONG_INT | MPI_LONG_LONG = 43, ompi_mpi_long_long_int;
                MPI_UNSIGNED_LONG_LONG = 44, ompi_mpi_unsigned_long_long;
                MPI_FLOAT = 45, ompi_mpi_float;
                MPI_DOUBLE = 46, ompi_mpi_double;
                MPI_LONG_DOUBLE = 47, ompi_mpi_long_double;
                MPI_FLOAT_INT = 48, ompi_mpi_float_int;
                MPI_DOUBLE_INT = 49, ompi_mpi_double_int;
                MPI_LONG_DOUBLE_INT = 50, ompi_mpi_longdbl_int;
                MPI_LONG_INT = 51, ompi_mpi_long_int;
                MPI_2INT = 52, ompi_mpi_2int;
                MPI_SHORT_INT = 53, ompi_mpi_short_int;
                MPI_CXX_BOOL = 54, ompi_mpi_cxx_bool;
                MPI_CXX_COMPLEX | MPI_CXX_FLOAT_COMPLEX = 55, ompi_mpi_cxx_cplex;
                MPI_CXX_DOUBLE_COMPLEX = 56, ompi_mpi_cxx_dblcplex;
                MPI_CXX_LONG_DOUBLE_COMPLEX = 57, ompi_mpi_cxx_ldblcplex;
                MPI_INT8_T = 58, ompi_mpi_int8_t;
                MPI_UINT8_T = 59, ompi_mpi_uint8_t;
                MPI_INT16_T = 60, ompi_mpi_int16_t;
                MPI_UINT16_T = 61, ompi_mpi_uint16_t;
                MPI_INT32_T = 62, ompi_mpi_int32_t;
                MPI_UINT32_T = 63, ompi_mpi_uint32_t;
                MPI_INT64_T = 64, ompi_mpi_int64_t;
                MPI_UINT64_T = 65, ompi_mpi_uint64_t;
                MPI_AINT = 66, ompi_mpi_aint;
                MPI_OFFSET = 67, ompi_mpi_offset;
                MPI_C_BOOL = 68, ompi_mpi_c_bool;
                MPI_C_COMPLEX | MPI_C_FLOAT_COMPLEX = 69, ompi_mpi_c_float_complex;
                MPI_C_DOUBLE_COMPLEX = 70, ompi_mpi_c_double_complex;
                MPI_C_LONG_DOUBLE_COMPLEX = 71, ompi_mpi_c_long_double_complex;
                MPI_COUNT = 72, ompi_mpi_count;
                MPI_COMPLEX4 = 73, ompi_mpi_complex4;
                MPIX_C_FLOAT16 | MPIX_SHORT_FLOAT = 74, ompi_mpi_short_float;
                MPIX_C_SHORT_FLOAT_COMPLEX = 75, ompi_mpi_c_short_float_complex;
                MPIX_CXX_SHORT_FLOAT_COMPLEX = 76, ompi_mpi_cxx_sfltcplex;
                MPI_LOGICAL16 = 77, ompi_mpi_logical16;
            }
        }
    };
}

macro_rules! declare_objects {
    ($($list:ident: $type:ident, $size:literal { $($($name:ident)|+ = $integer:literal, $symbol:ident;)+ })+) => {
        unsafe extern "C" {
            $($(static $symbol: u8;)+)+
        }
        $(
            $($(pub const $name: $type = $type(&raw const $symbol);)+)+
            /// Indexed by Fortran handle.
            pub const $list: &[$type] = &[$($type(&raw const $symbol)),+];
        )+

        /// The value of [`Handle::bits`] for each predefined handle.
        pub mod bits {
            $($($(pub const $name: usize = $integer;)+)+)+
        }
    };
}

list_predefined_objects!(declare_objects);

// Versions
pub const MPI_VERSION: c_int = 3;
pub const MPI_SUBVERSION: c_int = 1;

// Ranks, keys and options
pub const MPI_F_STATUS_SIZE: c_int = 6;
pub const MPI_F_SOURCE: c_int = 0;
pub const MPI_F_TAG: c_int = 1;
pub const MPI_F_ERROR: c_int = 2;
pub const MPI_ANY_SOURCE: c_int = -1;
pub const MPI_ANY_TAG: c_int = -1;
pub const MPI_PROC_NULL: c_int = -2;
pub const MPI_ROOT: c_int = -4;
pub const MPI_UNDEFINED: c_int = -32766;
pub const MPI_THREAD_SINGLE: c_int = 0;
pub const MPI_THREAD_FUNNELED: c_int = 1;
pub const MPI_THREAD_SERIALIZED: c_int = 2;
pub const MPI_THREAD_MULTIPLE: c_int = 3;
pub const MPI_ORDER_C: c_int = 0;
pub const MPI_ORDER_FORTRAN: c_int = 1;
pub const MPI_DISTRIBUTE_NONE: c_int = 2;
pub const MPI_DISTRIBUTE_BLOCK: c_int = 0;
pub const MPI_DISTRIBUTE_CYCLIC: c_int = 1;
pub const MPI_DISTRIBUTE_DFLT_DARG: c_int = -1;
pub const MPI_TYPECLASS_INTEGER: c_int = 1;
pub const MPI_TYPECLASS_REAL: c_int = 2;
pub const MPI_TYPECLASS_COMPLEX: c_int = 3;
pub const MPI_IDENT: c_int = 0;
pub const MPI_CONGRUENT: c_int = 1;
pub const MPI_SIMILAR: c_int = 2;
pub const MPI_UNEQUAL: c_int = 3;
pub const MPI_CART: c_int = 1;
pub const MPI_GRAPH: c_int = 2;
pub const MPI_DIST_GRAPH: c_int = 3;
pub const MPI_COMM_TYPE_SHARED: c_int = 0;
pub const MPI_COMM_TYPE_HW_UNGUIDED: c_int = 12;
pub const MPI_COMM_TYPE_HW_GUIDED: c_int = 13;
pub const MPI_COMM_TYPE_RESOURCE_GUIDED: c_int = 14;
pub const OMPI_COMM_TYPE_HWTHREAD: c_int = 1;
pub const OMPI_COMM_TYPE_CORE: c_int = 2;
pub const OMPI_COMM_TYPE_L1CACHE: c_int = 3;
pub const OMPI_COMM_TYPE_L2CACHE: c_int = 4;
pub const OMPI_COMM_TYPE_L3CACHE: c_int = 5;
pub const OMPI_COMM_TYPE_SOCKET: c_int = 6;
pub const OMPI_COMM_TYPE_NUMA: c_int = 7;
pub const OMPI_COMM_TYPE_BOARD: c_int = 8;
pub const OMPI_COMM_TYPE_HOST: c_int = 9;
pub const OMPI_COMM_TYPE_CU: c_int = 10;
pub const OMPI_COMM_TYPE_CLUSTER: c_int = 11;
pub const MPI_LOCK_EXCLUSIVE: c_int = 1;
pub const MPI_LOCK_SHARED: c_int = 2;
pub const MPI_WIN_FLAVOR_CREATE: c_int = 1;
pub const MPI_WIN_FLAVOR_ALLOCATE: c_int = 2;
pub const MPI_WIN_FLAVOR_DYNAMIC: c_int = 3;
pub const MPI_WIN_FLAVOR_SHARED: c_int = 4;
pub const MPI_WIN_UNIFIED: c_int = 0;
pub const MPI_WIN_SEPARATE: c_int = 1;
pub const MPI_SEEK_CUR: c_int = 602;
pub const MPI_SEEK_END: c_int = 604;
pub const MPI_SEEK_SET: c_int = 600;
pub const MPI_DISPLACEMENT_CURRENT: MPI_Offset = -54278278;
pub const MPI_KEYVAL_INVALID: c_int = -1;
pub const MPI_TAG_UB: c_int = 0;
pub const MPI_IO: c_int = 2;
pub const MPI_HOST: c_int = 1;
pub const MPI_WTIME_IS_GLOBAL: c_int = 3;
pub const MPI_APPNUM: c_int = 4;
pub const MPI_LASTUSEDCODE: c_int = 5;
pub const MPI_UNIVERSE_SIZE: c_int = 6;
pub const MPI_WIN_BASE: c_int = 7;
pub const MPI_WIN_DISP_UNIT: c_int = 9;
pub const MPI_WIN_SIZE: c_int = 8;
pub const MPI_WIN_CREATE_FLAVOR: c_int = 10;
pub const MPI_WIN_MODEL: c_int = 11;
pub const MPI_FT: c_int = 12;

// Error classes
pub const MPI_SUCCESS: c_int = 0;
pub const MPI_ERR_BUFFER: c_int = 1;
pub const MPI_ERR_COUNT: c_int = 2;
pub const MPI_ERR_TYPE: c_int = 3;
pub const MPI_ERR_TAG: c_int = 4;
pub const MPI_ERR_COMM: c_int = 5;
pub const MPI_ERR_RANK: c_int = 6;
pub const MPI_ERR_REQUEST: c_int = 7;
pub const MPI_ERR_ROOT: c_int = 8;
pub const MPI_ERR_GROUP: c_int = 9;
pub const MPI_ERR_OP: c_int = 10;
pub const MPI_ERR_TOPOLOGY: c_int = 11;
pub const MPI_ERR_DIMS: c_int = 12;
pub const MPI_ERR_ARG: c_int = 13;
pub const MPI_ERR_UNKNOWN: c_int = 14;
pub const MPI_ERR_TRUNCATE: c_int = 15;
pub const MPI_ERR_OTHER: c_int = 16;
pub const MPI_ERR_INTERN: c_int = 17;
pub const MPI_ERR_PENDING: c_int = 19;
pub const MPI_ERR_IN_STATUS: c_int = 18;
pub const MPI_ERR_ACCESS: c_int = 20;
pub const MPI_ERR_AMODE: c_int = 21;
pub const MPI_ERR_ASSERT: c_int = 22;
pub const MPI_ERR_BAD_FILE: c_int = 23;
pub const MPI_ERR_BASE: c_int = 24;
pub const MPI_ERR_CONVERSION: c_int = 25;
pub const MPI_ERR_DISP: c_int = 26;
pub const MPI_ERR_DUP_DATAREP: c_int = 27;
pub const MPI_ERR_FILE_EXISTS: c_int = 28;
pub const MPI_ERR_FILE_IN_USE: c_int = 29;
pub const MPI_ERR_FILE: c_int = 30;
pub const MPI_ERR_INFO_KEY: c_int = 31;
pub const MPI_ERR_INFO_NOKEY: c_int = 32;
pub const MPI_ERR_INFO_VALUE: c_int = 33;
pub const MPI_ERR_INFO: c_int = 34;
pub const MPI_ERR_IO: c_int = 35;
pub const MPI_ERR_KEYVAL: c_int = 36;
pub const MPI_ERR_LOCKTYPE: c_int = 37;
pub const MPI_ERR_NAME: c_int = 38;
pub const MPI_ERR_NO_MEM: c_int = 39;
pub const MPI_ERR_NOT_SAME: c_int = 40;
pub const MPI_ERR_NO_SPACE: c_int = 41;
pub const MPI_ERR_NO_SUCH_FILE: c_int = 42;
pub const MPI_ERR_PORT: c_int = 43;
pub const MPI_ERR_QUOTA: c_int = 44;
pub const MPI_ERR_READ_ONLY: c_int = 45;
pub const MPI_ERR_RMA_ATTACH: c_int = 69;
pub const MPI_ERR_RMA_CONFLICT: c_int = 46;
pub const MPI_ERR_RMA_RANGE: c_int = 68;
pub const MPI_ERR_RMA_SHARED: c_int = 71;
pub const MPI_ERR_RMA_SYNC: c_int = 47;
pub const MPI_ERR_SERVICE: c_int = 48;
pub const MPI_ERR_SIZE: c_int = 49;
pub const MPI_ERR_SPAWN: c_int = 50;
pub const MPI_ERR_UNSUPPORTED_DATAREP: c_int = 51;
pub const MPI_ERR_UNSUPPORTED_OPERATION: c_int = 52;
pub const MPI_ERR_WIN: c_int = 53;
pub const MPI_ERR_RMA_FLAVOR: c_int = 70;
pub const MPI_ERR_PROC_ABORTED: c_int = 74;
pub const MPI_ERR_PROC_FAILED: c_int = 75;
pub const MPI_ERR_PROC_FAILED_PENDING: c_int = 76;
pub const MPI_ERR_REVOKED: c_int = 77;
pub const MPI_ERR_VALUE_TOO_LARGE: c_int = 79;
pub const MPI_ERR_SESSION: c_int = 78;
pub const MPI_ERR_ERRHANDLER: c_int = 13;
pub const MPI_ERR_ABI: c_int = 83;
pub const MPI_T_ERR_CANNOT_INIT: c_int = 56;
pub const MPI_T_ERR_NOT_ACCESSIBLE: c_int = 81;
pub const MPI_T_ERR_NOT_INITIALIZED: c_int = 55;
pub const MPI_T_ERR_NOT_SUPPORTED: c_int = 82;
pub const MPI_T_ERR_MEMORY: c_int = 54;
pub const MPI_T_ERR_INVALID: c_int = 72;
pub const MPI_T_ERR_INVALID_INDEX: c_int = 57;
pub const MPI_T_ERR_INVALID_ITEM: c_int = 58;
pub const MPI_T_ERR_INVALID_SESSION: c_int = 62;
pub const MPI_T_ERR_INVALID_HANDLE: c_int = 59;
pub const MPI_T_ERR_INVALID_NAME: c_int = 73;
pub const MPI_T_ERR_OUT_OF_HANDLES: c_int = 60;
pub const MPI_T_ERR_OUT_OF_SESSIONS: c_int = 61;
pub const MPI_T_ERR_CVAR_SET_NOT_NOW: c_int = 63;
pub const MPI_T_ERR_CVAR_SET_NEVER: c_int = 64;
pub const MPI_T_ERR_PVAR_NO_WRITE: c_int = 66;
pub const MPI_T_ERR_PVAR_NO_STARTSTOP: c_int = 65;
pub const MPI_T_ERR_PVAR_NO_ATOMIC: c_int = 67;
pub const MPI_ERR_LASTCODE: c_int = 92;

// Addresses with a special meaning
pub const MPI_BOTTOM: *mut c_void = null_mut();
pub const MPI_IN_PLACE: *mut c_void = without_provenance_mut(1);
pub const MPI_BUFFER_AUTOMATIC: *mut c_void = without_provenance_mut(4);
pub const MPI_ARGV_NULL: *mut *mut c_char = null_mut();
pub const MPI_ARGVS_NULL: *mut *mut *mut c_char = null_mut();
pub const MPI_ERRCODES_IGNORE: *mut c_int = null_mut();
pub const MPI_STATUS_IGNORE: *mut MPI_Status = null_mut();
pub const MPI_STATUSES_IGNORE: *mut MPI_Status = null_mut();
pub const MPI_UNWEIGHTED: *mut c_int = without_provenance_mut(2);
pub const MPI_WEIGHTS_EMPTY: *mut c_int = without_provenance_mut(3);

// Limits
pub const MPI_MAX_DATAREP_STRING: c_int = 128;
pub const MPI_MAX_ERROR_STRING: c_int = 256;
pub const MPI_MAX_INFO_KEY: c_int = 36;
pub const MPI_MAX_INFO_VAL: c_int = 256;
pub const MPI_MAX_LIBRARY_VERSION_STRING: c_int = 256;
pub const MPI_MAX_OBJECT_NAME: c_int = 64;
pub const MPI_MAX_PORT_NAME: c_int = 1024;
pub const MPI_MAX_PROCESSOR_NAME: c_int = 256;
pub const MPI_MAX_STRINGTAG_LEN: c_int = 1024;
pub const MPI_MAX_PSET_NAME_LEN: c_int = 512;
pub const MPI_BSEND_OVERHEAD: c_int = 128;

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
pub const MPI_MODE_NOCHECK: c_int = 1;
pub const MPI_MODE_NOPRECEDE: c_int = 2;
pub const MPI_MODE_NOPUT: c_int = 4;
pub const MPI_MODE_NOSTORE: c_int = 8;
pub const MPI_MODE_NOSUCCEED: c_int = 16;

// Datatype constructors
pub const MPI_COMBINER_NAMED: c_int = 0;
pub const MPI_COMBINER_DUP: c_int = 1;
pub const MPI_COMBINER_CONTIGUOUS: c_int = 2;
pub const MPI_COMBINER_VECTOR: c_int = 3;
pub const MPI_COMBINER_HVECTOR: c_int = 5;
pub const MPI_COMBINER_INDEXED: c_int = 6;
pub const MPI_COMBINER_HINDEXED: c_int = 8;
pub const MPI_COMBINER_INDEXED_BLOCK: c_int = 9;
pub const MPI_COMBINER_HINDEXED_BLOCK: c_int = 18;
pub const MPI_COMBINER_STRUCT: c_int = 11;
pub const MPI_COMBINER_SUBARRAY: c_int = 12;
pub const MPI_COMBINER_DARRAY: c_int = 13;
pub const MPI_COMBINER_F90_REAL: c_int = 14;
pub const MPI_COMBINER_F90_COMPLEX: c_int = 15;
pub const MPI_COMBINER_F90_INTEGER: c_int = 16;
pub const MPI_COMBINER_RESIZED: c_int = 17;
pub const MPI_COMBINER_VALUE_INDEX: c_int = 19;
pub const MPI_COMBINER_HVECTOR_INTEGER: c_int = 4;
pub const MPI_COMBINER_HINDEXED_INTEGER: c_int = 7;
pub const MPI_COMBINER_STRUCT_INTEGER: c_int = 10;

// The tool interface
pub const MPI_T_ENUM_NULL: MPI_T_enum = MPI_T_enum(0);
pub const MPI_T_CVAR_HANDLE_NULL: MPI_T_cvar_handle = MPI_T_cvar_handle(0);
pub const MPI_T_PVAR_SESSION_NULL: MPI_T_pvar_session = MPI_T_pvar_session(0);
pub const MPI_T_PVAR_HANDLE_NULL: MPI_T_pvar_handle = MPI_T_pvar_handle(0);
pub const MPI_T_PVAR_ALL_HANDLES: MPI_T_pvar_handle = MPI_T_pvar_handle(usize::MAX);
pub const MPI_T_CB_REQUIRE_NONE: MPI_T_cb_safety = 0;
pub const MPI_T_CB_REQUIRE_MPI_RESTRICTED: MPI_T_cb_safety = 1;
pub const MPI_T_CB_REQUIRE_THREAD_SAFE: MPI_T_cb_safety = 2;
pub const MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE: MPI_T_cb_safety = 3;
pub const MPI_T_SOURCE_ORDERED: MPI_T_source_order = 0;
pub const MPI_T_SOURCE_UNORDERED: MPI_T_source_order = 1;
pub const MPI_T_VERBOSITY_USER_BASIC: c_int = 0;
pub const MPI_T_VERBOSITY_USER_DETAIL: c_int = 1;
pub const MPI_T_VERBOSITY_USER_ALL: c_int = 2;
pub const MPI_T_VERBOSITY_TUNER_BASIC: c_int = 3;
pub const MPI_T_VERBOSITY_TUNER_DETAIL: c_int = 4;
pub const MPI_T_VERBOSITY_TUNER_ALL: c_int = 5;
pub const MPI_T_VERBOSITY_MPIDEV_BASIC: c_int = 6;
pub const MPI_T_VERBOSITY_MPIDEV_DETAIL: c_int = 7;
pub const MPI_T_VERBOSITY_MPIDEV_ALL: c_int = 8;
pub const MPI_T_BIND_NO_OBJECT: c_int = 0;
pub const MPI_T_BIND_MPI_COMM: c_int = 1;
pub const MPI_T_BIND_MPI_DATATYPE: c_int = 2;
pub const MPI_T_BIND_MPI_ERRHANDLER: c_int = 3;
pub const MPI_T_BIND_MPI_FILE: c_int = 4;
pub const MPI_T_BIND_MPI_GROUP: c_int = 5;
pub const MPI_T_BIND_MPI_OP: c_int = 6;
pub const MPI_T_BIND_MPI_REQUEST: c_int = 7;
pub const MPI_T_BIND_MPI_WIN: c_int = 8;
pub const MPI_T_BIND_MPI_MESSAGE: c_int = 9;
pub const MPI_T_BIND_MPI_INFO: c_int = 10;
pub const MPI_T_BIND_MPI_SESSION: c_int = 11;
pub const MPI_T_SCOPE_CONSTANT: c_int = 0;
pub const MPI_T_SCOPE_READONLY: c_int = 1;
pub const MPI_T_SCOPE_LOCAL: c_int = 2;
pub const MPI_T_SCOPE_GROUP: c_int = 3;
pub const MPI_T_SCOPE_GROUP_EQ: c_int = 4;
pub const MPI_T_SCOPE_ALL: c_int = 5;
pub const MPI_T_SCOPE_ALL_EQ: c_int = 6;
pub const MPI_T_PVAR_CLASS_STATE: c_int = 0;
pub const MPI_T_PVAR_CLASS_LEVEL: c_int = 1;
pub const MPI_T_PVAR_CLASS_SIZE: c_int = 2;
pub const MPI_T_PVAR_CLASS_PERCENTAGE: c_int = 3;
pub const MPI_T_PVAR_CLASS_HIGHWATERMARK: c_int = 4;
pub const MPI_T_PVAR_CLASS_LOWWATERMARK: c_int = 5;
pub const MPI_T_PVAR_CLASS_COUNTER: c_int = 6;
pub const MPI_T_PVAR_CLASS_AGGREGATE: c_int = 7;
pub const MPI_T_PVAR_CLASS_TIMER: c_int = 8;
pub const MPI_T_PVAR_CLASS_GENERIC: c_int = 9;
