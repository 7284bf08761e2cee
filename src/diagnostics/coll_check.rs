//! The collective check of `--check`. Before each collective, its ranks compare their arguments on a separate team,
//! with the same communication pattern for every function.

use super::calls::{Arguments, Flow, Kind, Pattern};
use super::findings::{Findings, create_record_at};
use super::naming;
use super::races::{ClockExchange, Dependency, RaceDetector};
use super::tracker::DataSignature;
use crate::abi::*;
use crate::bootstrap::job;
use crate::coll::{CollComm, CollContext, Team};
use crate::comm::{COMMS, Comm};
use crate::datatype;
use crate::op::{self, USER_OPS};
use crate::p2p::{Context, introspect};
use crate::progress::{self, RequestOwner, Status, request};
use crate::report::{CallRecord, CallSite, format_count};
use crate::runtime::hash::FxHashMap;
use crate::runtime::process;
use bytemuck::{Pod, Zeroable};
use std::cell::Cell;
use std::hash::BuildHasher;
use std::rc::Rc;

// Indices of the two transfer directions.
const SEND: usize = 0;
const RECV: usize = 1;

#[derive(Clone, Copy)]
enum Mismatch {
    Function,
    Root,
    Operation,
    Size,
    Type,
}

/// In order of reporting priority, with the title of each finding.
const MISMATCHES: [(Mismatch, &str); 5] = [
    (Mismatch::Function, "ranks call different collectives"),
    (Mismatch::Root, "ranks pass different roots to a collective"),
    (Mismatch::Operation, "ranks pass different operations to a reduction"),
    (Mismatch::Size, "ranks pass different sizes to a collective"),
    (Mismatch::Type, "ranks pass different types to a collective"),
];

/// The arguments that one rank sends to another for comparison. `function` and `op` are name hashes.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Digest {
    function: u64,
    root: i64,
    op: u64,
    signature: DataSignature,
}

/// The data that this rank sends to or receives from one peer.
#[derive(Clone, Copy)]
struct Block {
    count: i64,
    datatype: MPI_Datatype,
    signature: DataSignature,
}

#[derive(Default)]
pub struct CollChecker {
    /// The comparison team of each communicator, created by its first collective.
    pub teams: FxHashMap<Context, Rc<Team>>,
    /// The number of comparisons in progress.
    pending_count: Rc<Cell<usize>>,
}

/// This rank's arguments to one collective, ready for comparison.
pub struct CollCheck {
    team: Rc<Team>,
    pending_count: Rc<Cell<usize>>,
    is_blocking: bool,
    call_site: Rc<CallSite>,
    comm_name: String,
    function: &'static str,
    root: i64,
    op: Option<&'static str>,
    /// Indexed by peer rank, then by direction.
    blocks: Vec<[Option<Block>; 2]>,
    clock_exchange: Option<ClockExchange>,
}

impl CollChecker {
    /// Returns the check to run if `arguments` belong to a collective.
    pub fn prepare_call(
        &mut self, arguments: &Arguments, races: &mut RaceDetector, findings: &mut Findings,
    ) -> Option<CollCheck> {
        if matches!(arguments.function.name, "MPI_Comm_free" | "MPI_Comm_disconnect") {
            // SAFETY: both functions take a pointer to a communicator.
            let handle = unsafe { arguments.read_element("comm", 0) }?;
            self.teams.remove(&COMMS.peek(handle, |comm| comm.context)?);
        }
        let Kind::Collective(pattern) = arguments.info.kind else { return None };
        let comm = COMMS.peek(arguments.get_handle("comm").or_else(|| arguments.get_handle("comm_old"))?, Rc::clone)?;
        let mut check = self.prepare(&comm, arguments.function.get_base_name(), findings);
        check.is_blocking = arguments.get("request").is_none();
        // The two groups of an intercommunicator pass different arguments by design.
        if !comm.is_inter() {
            check.root = arguments.get("root").unwrap_or(0);
            check.op = arguments.get_handle("op").map(get_op_name);
            check.blocks =
                (0..comm.size()).map(|peer| get_blocks(arguments, pattern, comm.rank as usize, peer)).collect();
        }
        // The clocks cover one job.
        if check.team.group().peers().iter().all(|peer| job::current().is_some_and(|job| peer.0 < job.size)) {
            let flow = if comm.is_inter() { Flow::AllToAll } else { arguments.info.flow };
            check.clock_exchange = Some(check.create_clock_exchange(flow, comm.rank.into(), races));
        } else {
            races.assume_synchronization();
        }
        Some(check)
    }

    /// Returns a blocking check that compares only the name `function`.
    pub fn prepare(&mut self, comm: &Comm, function: &'static str, findings: &mut Findings) -> CollCheck {
        let context = comm.context.derive([u64::from_le_bytes(*b"checking")]);
        let create_team = || Team::new(comm.union_team().group().clone(), context);
        CollCheck {
            team: self.teams.entry(comm.context).or_insert_with(create_team).clone(),
            pending_count: self.pending_count.clone(),
            is_blocking: true,
            call_site: findings.call_sites.capture(),
            comm_name: naming::format_comm(comm),
            function,
            root: 0,
            op: None,
            blocks: Vec::new(),
            clock_exchange: None,
        }
    }
}

fn get_op_name(op: MPI_Op) -> &'static str {
    USER_OPS.peek(op, |_| "a user-defined operation").or_else(|| op::get_name(op)).unwrap_or("an invalid operation")
}

/// Returns the blocks that `rank` sends to and receives from `peer`.
fn get_blocks(arguments: &Arguments, pattern: Pattern, rank: usize, peer: usize) -> [Option<Block>; 2] {
    let is_root = |rank: usize| arguments.get("root") == Some(rank as i64);
    let block = |prefix, index| read_block(arguments, prefix, index);
    let block_if = |condition: bool, prefix, index| condition.then(|| block(prefix, index)).flatten();
    let [is_send_in_place, is_recv_in_place] = ["sendbuf", "recvbuf"].map(|buffer| arguments.is_in_place(buffer));
    let send_prefix = if is_send_in_place { "recv" } else { "send" };
    match pattern {
        Pattern::Uniform => [block("", 0).or_else(|| block("recv", 0)); 2],
        Pattern::Gather => {
            [block_if(is_root(peer) && !is_send_in_place, "send", 0), block_if(is_root(rank), "recv", peer)]
        }
        Pattern::Scatter => {
            [block_if(is_root(rank), "send", peer), block_if(is_root(peer) && !is_recv_in_place, "recv", 0)]
        }
        Pattern::Allgather => [block(send_prefix, rank), block("recv", peer)],
        Pattern::Alltoall => [block(send_prefix, peer), block("recv", peer)],
        Pattern::ReduceScatter => [block("recv", peer), block("recv", rank)],
        Pattern::NameOnly => [None; 2],
    }
}

/// Reads block `index` from the parameters that start with `prefix`, which must be significant on this rank. Returns
/// `None` for invalid arguments, which the call itself rejects.
fn read_block(arguments: &Arguments, prefix: &str, index: usize) -> Option<Block> {
    let [count, counts, datatype, datatypes] = match prefix {
        "send" => ["sendcount", "sendcounts", "sendtype", "sendtypes"],
        "recv" => ["recvcount", "recvcounts", "recvtype", "recvtypes"],
        _ => ["count", "", "datatype", ""],
    };
    // SAFETY: a significant array has an element for each rank.
    let (count, datatype) = unsafe {
        let read_count = || match arguments.function.name.ends_with("_c") {
            true => arguments.read_element::<MPI_Count>(counts, index),
            false => arguments.read_element::<std::ffi::c_int>(counts, index).map(i64::from),
        };
        let datatype = arguments.get_handle(datatype).or_else(|| arguments.get_handle("datatype"));
        (arguments.get(count).or_else(read_count)?, datatype.or_else(|| arguments.read_element(datatypes, index))?)
    };
    let signature = match usize::try_from(count).ok()? {
        0 => DataSignature::zeroed(),
        count => {
            let datatype = datatype::get(datatype).ok()?;
            DataSignature::new(datatype.signature(), datatype.get_packed_size(count).ok()?)
        }
    };
    Some(Block { count, datatype, signature })
}

impl CollCheck {
    /// Starts the comparison, and waits for it if the collective is blocking.
    pub fn run(self) {
        let (team, is_blocking) = (self.team.clone(), self.is_blocking);
        let call_index = team.get_call_count();
        self.pending_count.update(|count| count + 1);
        let mut request = team.start(RequestOwner::None, async move |call| {
            self.compare(call).await;
            self.pending_count.update(|count| count - 1);
            Ok(Status::EMPTY)
        });
        if is_blocking {
            let is_complete = || introspect::get_wait_reason(request).is_none().then_some(());
            progress::wait_with_target(|| team.get_wait_reason(call_index), is_complete);
            request::finish(&mut request);
        } else {
            let _ = request::free(request);
        }
    }

    /// [`Self::run`], followed by a wait for the comparisons of all nonblocking collectives.
    pub fn run_and_wait_for_all(self) {
        let pending_count = self.pending_count.clone();
        self.run();
        progress::wait_until(|| (pending_count.get() == 0).then_some(()));
    }

    fn create_clock_exchange(&self, flow: Flow, rank: i64, races: &mut RaceDetector) -> ClockExchange {
        let mut received = self.blocks.iter().filter_map(|blocks| blocks[RECV]).peekable();
        let receives_nothing = received.peek().is_some() && received.all(|block| block.signature.bytes == 0);
        // A scan is treated as if each rank but the first depended on all, which can only hide a race.
        let dependency = match flow {
            _ if receives_nothing => Dependency::None,
            Flow::AllToAll => Dependency::AllRanks,
            Flow::ToRoot if rank == self.root => Dependency::AllRanks,
            Flow::Prefix if rank > 0 => Dependency::AllRanks,
            Flow::FromRoot => Dependency::Root,
            Flow::ToRoot | Flow::Prefix | Flow::Local => Dependency::None,
        };
        let is_root = flow == Flow::FromRoot && rank == self.root;
        let is_optional_barrier = self.is_blocking && (receives_nothing || flow != Flow::AllToAll && !is_root);
        let create_record = || create_record_at(&self.call_site, format!("on {}", self.comm_name));
        races.enter_collective(dependency, is_root, self.is_blocking, is_optional_barrier.then_some(create_record))
    }

    fn get_block(&self, peer: usize, direction: usize) -> Option<Block> {
        self.blocks.get(peer)?[direction]
    }

    fn create_digest(&self, peer: usize, direction: usize) -> Digest {
        Digest {
            function: rustc_hash::FxBuildHasher.hash_one(self.function),
            root: self.root,
            op: rustc_hash::FxBuildHasher.hash_one(self.op),
            signature: self.get_block(peer, direction).map_or(DataSignature::UNKNOWN, |block| block.signature),
        }
    }

    /// Returns the index in `MISMATCHES` of the first difference from the digest that `peer` sent.
    fn find_mismatch(&self, peer: usize, remote: &Digest) -> Option<usize> {
        let local = self.create_digest(peer, RECV);
        let are_known = local.signature.is_known() && remote.signature.is_known();
        MISMATCHES.iter().position(|(mismatch, _)| match mismatch {
            Mismatch::Function => local.function != remote.function,
            Mismatch::Root => local.root != remote.root,
            Mismatch::Operation => local.op != remote.op,
            Mismatch::Size => are_known && local.signature.bytes != remote.signature.bytes,
            Mismatch::Type => are_known && !local.signature.has_matching_types(remote.signature),
        })
    }

    fn create_record(&self, mismatch: Mismatch, peer: usize, direction: usize) -> CallRecord {
        let detail = match (mismatch, self.get_block(peer, direction)) {
            (Mismatch::Root, _) => format!("passes root {}", self.root),
            (Mismatch::Operation, _) => format!("passes {}", self.op.unwrap_or_default()),
            (Mismatch::Size | Mismatch::Type, Some(Block { count, datatype, signature })) => {
                let size = format_count(signature.bytes as usize, "byte");
                format!("{} {} ({size})", ["sends", "expects"][direction], naming::format_data(count, datatype))
            }
            _ => "is called".into(),
        };
        create_record_at(&self.call_site, format!("{detail} on {}", self.comm_name))
    }

    /// Returns only if all ranks agree. Otherwise one rank reports the first mismatch and aborts the job.
    async fn compare(&self, call: &CollContext<'_>) {
        let digests = call.alltoall_value((0..call.size()).map(|peer| self.create_digest(peer, SEND)).collect()).await;
        let local = digests.iter().enumerate().filter_map(|(peer, it)| Some([self.find_mismatch(peer, it)?, peer]));
        let [index, sender] = local.min().unwrap_or([usize::MAX; 2]);
        let clock_len = self.clock_exchange.as_ref().map_or(0, ClockExchange::get_len);
        let results = call.allgather_value([index, sender, clock_len]).await;
        let first = results.iter().enumerate().map(|(receiver, &[index, sender, _])| (index, receiver, sender)).min();
        let Some((index, receiver, sender)) = first.filter(|&(index, ..)| index != usize::MAX) else {
            if let Some(exchange) = &self.clock_exchange {
                exchange.run(call, results.iter().map(|&[.., len]| len).max().unwrap_or(0)).await;
            }
            return;
        };
        let (mismatch, title) = MISMATCHES[index];
        let sender_record = postcard::to_vec(&self.create_record(mismatch, receiver, SEND)).unwrap_or_default();
        let sender_record = call.bcast_values(sender_record, sender).await;
        if call.rank() != receiver {
            return std::future::pending().await;
        }
        let mut records = vec![self.create_record(mismatch, sender, RECV)];
        records.extend(postcard::from_bytes::<CallRecord>(&sender_record));
        records.sort_by_key(|record| record.process);
        Findings::default().report_error(title, records);
        process::abort(1, None)
    }
}
