//! Classifies observed calls, and reads their arguments by the parameter names of the MPI standard.

use crate::abi::{Handle, MPI_Datatype, MPI_IN_PLACE, MPI_Request};
use crate::datatype;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The parameter count of `MPI_Rget_accumulate`.
const MAX_PARAMETERS: usize = 13;

/// Widens a 4-byte or 8-byte argument to `i64`.
#[inline(always)]
pub fn to_raw_arg<T: Copy>(argument: T) -> i64 {
    // SAFETY: C scalars have no padding, and exactly `size_of::<T>()` bytes are read.
    unsafe {
        match size_of::<T>() {
            4 => std::mem::transmute_copy::<T, i32>(&argument).into(),
            8 => std::mem::transmute_copy(&argument),
            _ => 0,
        }
    }
}

/// Which count and datatype arguments of a collective must match between ranks.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    /// Every rank passes the same count and type signature.
    Uniform,
    Gather,
    Scatter,
    Allgather,
    Alltoall,
    ReduceScatter,
    /// Only the function names are compared.
    NameOnly,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Collective(Pattern),
    Fence,
    /// Frees a communicator or a window.
    Free,
    /// Starts persistent requests.
    Start,
    /// Tests requests without freeing them.
    GetStatus,
    Cancel,
    /// Any other function whose `request` parameter is an input.
    UseRequest,
    CreateOp,
    /// Returns a datatype that the program must not free.
    GetPredefinedType,
    Other,
}

/// Lowercase function names without `MPI_`. An entry also covers the nonblocking, persistent and large-count forms.
const KINDS: &[(Kind, &str)] = {
    use {Kind::*, Pattern::*};
    &[
        (Collective(Uniform), "bcast reduce allreduce scan exscan reduce_scatter_block"),
        (Collective(Gather), "gather gatherv"),
        (Collective(Scatter), "scatter scatterv"),
        (Collective(Allgather), "allgather allgatherv"),
        (Collective(Alltoall), "alltoall alltoallv alltoallw"),
        (Collective(ReduceScatter), "reduce_scatter"),
        (Collective(NameOnly), "barrier neighbor_allgather neighbor_allgatherv"),
        (Collective(NameOnly), "neighbor_alltoall neighbor_alltoallv neighbor_alltoallw"),
        (Collective(NameOnly), "comm_dup comm_dup_with_info comm_idup comm_idup_with_info comm_create comm_split"),
        (Collective(NameOnly), "comm_split_type cart_create cart_sub graph_create"),
        (Collective(NameOnly), "dist_graph_create dist_graph_create_adjacent"),
        (Collective(NameOnly), "win_create win_allocate win_allocate_shared win_create_dynamic file_open"),
        (Fence, "win_fence"),
        (Free, "comm_free comm_disconnect win_free"),
        (Start, "start startall"),
        (GetStatus, "request_get_status request_get_status_all request_get_status_any request_get_status_some"),
        (Cancel, "cancel"),
        (UseRequest, "wait test request_free grequest_complete pready pready_range pready_list parrived"),
        (CreateOp, "op_create"),
        (GetPredefinedType, "type_create_f90_integer type_create_f90_real type_create_f90_complex"),
    ]
};

/// How data moves in a collective. Only that forces a rank to wait for another.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    AllToAll,
    FromRoot,
    ToRoot,
    /// From each rank to the higher ones.
    Prefix,
    /// Each rank can compute its result alone.
    Local,
}

/// The names are as in `KINDS`. Every other collective is `AllToAll`.
const FLOWS: &[(Flow, &str)] = &[
    (Flow::FromRoot, "bcast scatter scatterv"),
    (Flow::ToRoot, "reduce gather gatherv"),
    (Flow::Prefix, "scan exscan"),
    (Flow::Local, "comm_dup comm_dup_with_info comm_idup comm_idup_with_info comm_create"),
    (Flow::Local, "cart_create cart_sub graph_create dist_graph_create_adjacent"),
];

/// The count, datatype and in-place buffer parameters that define a call's size. The first row that applies is used.
const DATA_PARAMETERS: [[&str; 3]; 5] = [
    ["sendcount", "sendtype", "sendbuf"],
    ["origin_count", "origin_datatype", ""],
    ["recvcount", "recvtype", "recvbuf"],
    ["recvcount", "datatype", ""],
    ["count", "datatype", ""],
];

/// An exported function.
pub struct Function {
    pub name: &'static str,
    parameters: &'static [&'static str],
    /// Boxed to keep the static of each exported function small.
    info: OnceLock<Box<FunctionInfo>>,
}

pub struct FunctionInfo {
    /// Dense, and assigned on the function's first observed call.
    pub id: usize,
    pub kind: Kind,
    pub flow: Flow,
    /// Whether it is a one-sided or a file call, or connects groups. Ranks may synchronize in it by unobserved means.
    pub is_opaque: bool,
    /// Whether it creates a persistent request, and so transfers no data itself.
    pub is_persistent: bool,
    /// The parameter indices for a row of `DATA_PARAMETERS`.
    data: Option<(usize, usize, Option<usize>)>,
    /// The parameter indices of the destination rank and of its communicator or window.
    pub destination: Option<(usize, usize)>,
}

impl Function {
    pub const fn new(name: &'static str, parameters: &'static [&'static str]) -> Self {
        assert!(parameters.len() <= MAX_PARAMETERS);
        Self { name, parameters, info: OnceLock::new() }
    }

    /// Returns the name without the large-count suffix.
    pub fn get_base_name(&self) -> &'static str {
        self.name.strip_suffix("_c").unwrap_or(self.name)
    }

    fn find_parameter(&self, parameter: &str) -> Option<usize> {
        self.parameters.iter().position(|&name| name == parameter)
    }

    #[cold]
    fn classify(&self) -> FunctionInfo {
        static FUNCTION_COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = self.get_base_name().trim_start_matches("MPI_").to_ascii_lowercase();
        let blocking_name = name.trim_end_matches("_init").trim_start_matches('i');
        let is_listed = |names: &str| names.split(' ').any(|name| name == blocking_name);
        let kind = KINDS.iter().find(|(_, names)| is_listed(names)).map_or(Kind::Other, |&(kind, _)| kind);
        let find = |parameter| self.find_parameter(parameter);
        // The send count of a scatter is significant only at the root.
        let mut rows = DATA_PARAMETERS.into_iter().skip(usize::from(kind == Kind::Collective(Pattern::Scatter)));
        let data = rows.find_map(|[count, datatype, buffer]| Some((find(count)?, find(datatype)?, find(buffer))));
        let has_buffer =
            self.parameters.iter().any(|it| it.ends_with("buf") || matches!(*it, "buffer" | "origin_addr"));
        FunctionInfo {
            id: FUNCTION_COUNT.fetch_add(1, Relaxed),
            kind,
            flow: FLOWS.iter().find(|(_, names)| is_listed(names)).map_or(Flow::AllToAll, |&(flow, _)| flow),
            is_opaque: !matches!(kind, Kind::Collective(_))
                && (["win", "fh", "intercomm", "newintercomm"].into_iter().any(|name| find(name).is_some())
                    || is_listed("comm_create_group comm_create_from_group comm_accept comm_connect comm_disconnect")),
            is_persistent: name.ends_with("_init"),
            data: data.filter(|_| has_buffer),
            destination: find("dest").zip(find("comm")).or(find("target_rank").zip(find("win"))),
        }
    }
}

/// A call in progress.
pub struct CallFrame {
    pub thread: usize,
    pub arguments: Arguments,
    /// [`Arguments::count_bytes`] on entry.
    pub bytes: u64,
    /// The entry time, in clock ticks.
    pub start: u64,
}

/// The arguments of a call in progress.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub function: &'static Function,
    pub info: &'static FunctionInfo,
    pub raw_args: [i64; MAX_PARAMETERS],
}

impl Arguments {
    /// # Safety
    /// The program passed `raw_args` to `function`, and the result is used only during that call.
    #[inline]
    pub unsafe fn new(function: &'static Function, raw_args: &[i64]) -> Self {
        let info = function.info.get_or_init(|| Box::new(function.classify()));
        Self { function, info, raw_args: std::array::from_fn(|index| raw_args.get(index).copied().unwrap_or(0)) }
    }

    pub fn get(&self, parameter: &str) -> Option<i64> {
        self.function.find_parameter(parameter).map(|index| self.raw_args[index])
    }

    pub fn get_handle<H: Handle>(&self, parameter: &str) -> Option<H> {
        self.get(parameter).map(|raw| H::from_raw(raw as usize))
    }

    pub fn is_in_place(&self, parameter: &str) -> bool {
        self.get(parameter) == Some(MPI_IN_PLACE as i64)
    }

    /// Reads through a pointer argument. Returns `None` if the function has no such parameter or it is null.
    ///
    /// # Safety
    /// The standard requires `parameter` to point to at least `index + 1` values of type `T` in this call.
    pub unsafe fn read_element<T: Copy>(&self, parameter: &str, index: usize) -> Option<T> {
        let array = self.get(parameter).filter(|&address| address != 0)? as *const T;
        // SAFETY: the caller's contract.
        Some(unsafe { array.add(index).read() })
    }

    /// Returns the requests of a successful [`Kind::Start`] or [`Kind::GetStatus`] call.
    pub fn iter_requests(&self) -> impl Iterator<Item = MPI_Request> {
        let count = self.get("count").or_else(|| self.get("incount")).unwrap_or(0) as usize;
        // SAFETY: the call has validated `count` elements.
        let array = (0..count).filter_map(|index| unsafe { self.read_element("array_of_requests", index) });
        array.chain(match self.info.kind {
            // SAFETY: `MPI_Start` takes a pointer to a request.
            Kind::Start => unsafe { self.read_element("request", 0) },
            _ => self.get_handle("request"),
        })
    }

    /// Returns the size in bytes given by the call's count and datatype, on the send side if it has both sides.
    #[inline]
    pub fn count_bytes(&self) -> u64 {
        let Some((count, handle, buffer)) = self.info.data else { return 0 };
        if buffer.is_some_and(|index| self.raw_args[index] == MPI_IN_PLACE as i64) {
            return 0;
        }
        let handle = MPI_Datatype::from_raw(self.raw_args[handle] as usize);
        let size = datatype::get_named_size(handle).or_else(|| Some(datatype::get(handle).ok()?.size()));
        (self.raw_args[count].max(0) as u64).saturating_mul(size.unwrap_or(0) as u64)
    }
}
