//! Runs the point-to-point algorithms on thousands of simulated ranks, with messages delivered in a seeded random order.

use super::*;
use crate::abi::{MPI_Datatype, MPI_Op, MPI_UINT64_T};
use crate::coll::operands::Operands;
use crate::coll::reduction_order::{ReductionOrder, ScanOrder, TreeOrder, combine_all};
use crate::coll::{Blocks, CollComm};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::op::{self, Reducer, USER_OPS, UserFunction, UserOp};
use crate::runtime::{Error, lock};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// A send or a receive. All sends are synchronous, so an algorithm that relies on buffering deadlocks.
struct Request<B> {
    buffer: B,
    start_step: u32,
    completion_step: Rc<Cell<Option<u32>>>,
}

/// The requests from one rank to another. Sends and receives match in order.
#[derive(Default)]
struct Channel {
    sends: VecDeque<Request<SendBuffer>>,
    recvs: VecDeque<Request<RecvBuffer>>,
}

type MatchedPair = ((usize, usize), Request<SendBuffer>, Request<RecvBuffer>);

#[derive(Default)]
struct Network {
    /// By source and destination.
    channels: FxHashMap<(usize, usize), Channel>,
    matched: Vec<MatchedPair>,
}

pub struct SimulatedComm<'a> {
    rank: usize,
    size: usize,
    network: &'a RefCell<Network>,
    /// The length of the longest chain of messages that this rank has waited for.
    step_count: Cell<u32>,
}

impl SimulatedComm<'_> {
    fn post_request<B>(
        &self, key: (usize, usize), buffer: B, get_queue: fn(&mut Channel) -> &mut VecDeque<Request<B>>,
    ) -> impl Future<Output = ()> {
        let (network, completion) = (&mut *self.network.borrow_mut(), Rc::new(Cell::new(None)));
        let channel = network.channels.entry(key).or_default();
        get_queue(channel).push_back(Request {
            buffer,
            start_step: self.step_count.get(),
            completion_step: completion.clone(),
        });
        if !channel.sends.is_empty() && !channel.recvs.is_empty() {
            network.matched.push((key, channel.sends.pop_front().unwrap(), channel.recvs.pop_front().unwrap()));
        }
        std::future::poll_fn(move |_| {
            completion
                .get()
                .map_or(Poll::Pending, Poll::Ready)
                .map(|step| self.step_count.update(|count| count.max(step)))
        })
    }
}

impl CollComm for SimulatedComm<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn send(&self, dest: usize, buffer: impl Into<SendBuffer>) -> impl Future<Output = ()> {
        self.post_request((self.rank, dest), buffer.into(), |channel| &mut channel.sends)
    }

    fn recv(&self, source: usize, buffer: RecvBuffer) -> impl Future<Output = ()> {
        self.post_request((source, self.rank), buffer, |channel| &mut channel.recvs)
    }

    fn record_error(&self, error: Error) {
        panic!("rank {} of {}: {error}", self.rank, self.size);
    }
}

/// Runs `program` on `size` ranks. Returns the maximum step count and the maximum connection count of a rank.
pub fn simulate_job(size: usize, seed: u64, program: impl AsyncFn(&SimulatedComm)) -> (u32, usize) {
    let (network, mut random) = (RefCell::new(Network::default()), fastrand::Rng::with_seed(seed));
    let comms: Vec<_> =
        (0..size).map(|rank| SimulatedComm { rank, size, network: &network, step_count: Cell::new(0) }).collect();
    let mut tasks: Vec<_> = comms.iter().map(|comm| Some(Box::pin(program(comm)))).collect();
    let mut poll_rank = |rank: usize| {
        _ = tasks[rank].take_if(|task| task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready())
    };
    let mut unstarted: Vec<_> = (0..size).collect();
    let get_matched_count = || network.borrow().matched.len();
    while unstarted.len() + get_matched_count() > 0 {
        let event = random.usize(..unstarted.len() + get_matched_count());
        if event < unstarted.len() {
            poll_rank(unstarted.swap_remove(event));
            continue;
        }
        let ((source, dest), send, recv) = network.borrow_mut().matched.swap_remove(event - unstarted.len());
        assert_eq!(send.buffer.len(), recv.buffer.len());
        recv.buffer.copy_from(&send.buffer);
        send.completion_step.set(Some(send.start_step + 1));
        recv.completion_step.set(Some(send.start_step.max(recv.start_step) + 1));
        poll_rank(source);
        poll_rank(dest);
    }
    assert!(tasks.iter().all(Option::is_none), "{size} ranks deadlock with seed {seed}");
    let mut peers = vec![FxHashSet::default(); size];
    for (&(source, dest), channel) in &network.borrow().channels {
        assert!(channel.sends.is_empty() && channel.recvs.is_empty());
        peers[source].insert(dest);
        peers[dest].insert(source);
    }
    (comms.iter().map(|comm| comm.step_count.get()).max().unwrap(), peers.iter().map(FxHashSet::len).max().unwrap())
}

/// Neither commutative nor associative, so a result identifies the order of its reduction.
fn hash_operands(left: u64, right: u64) -> u64 {
    (left.rotate_left(17) ^ right).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(left)
}

/// Runs `test` under the library lock, with [`hash_operands`] as the operation.
pub fn with_reducer(test: impl FnOnce(&Reducer)) {
    unsafe extern "C" fn apply_hash(left: *mut c_void, right: *mut c_void, count: *mut c_int, _: *mut MPI_Datatype) {
        // SAFETY: an operation receives `count` elements at each address.
        unsafe {
            let (left, right) = (left.cast::<u64>(), right.cast::<u64>());
            (0..*count as usize)
                .for_each(|index| *right.add(index) = hash_operands(*left.add(index), *right.add(index)));
        }
    }
    let _guard = lock::guard();
    let op: MPI_Op = USER_OPS.insert(Rc::new(UserOp::new(UserFunction::Int(apply_hash), false))).unwrap();
    test(&op::get_reducer(op, MPI_UINT64_T).unwrap());
}

fn create_buffer(values: impl IntoIterator<Item = u64>) -> RecvBuffer {
    let values: Vec<_> = values.into_iter().collect();
    // SAFETY: `values` outlives the copy.
    unsafe { SendBuffer::from_raw(values.as_ptr().cast(), size_of_val(&*values)) }.to_packed()
}

/// The `count` values that `source` sends in each of `blocks`.
pub fn create_input(source: usize, blocks: impl IntoIterator<Item = usize>, count: usize) -> RecvBuffer {
    let get_values = |block: usize| (0..count).map(move |index| (source << 40 | block << 20 | index) as u64);
    create_buffer(blocks.into_iter().flat_map(get_values))
}

pub fn create_zeroed(count: usize) -> RecvBuffer {
    create_buffer(vec![0; count])
}

pub fn read_values(buffer: &SendBuffer) -> Vec<u64> {
    // SAFETY: `create_buffer` has initialized the buffer.
    (0..buffer.len() / 8).map(|index| unsafe { buffer.as_ptr().cast::<u64>().add(index).read() }).collect()
}

/// The result that the shared-memory algorithms compute for `block` of the inputs.
pub fn compute_expected(reducer: &Reducer, order: impl ReductionOrder, block: usize, count: usize) -> Vec<u64> {
    let inputs: Vec<_> = (0..order.get_rank_count()).map(|rank| create_input(rank, [block], count)).collect();
    let result = create_zeroed(count);
    // SAFETY: all buffers have the same length.
    unsafe { combine_all(reducer, order, |rank| inputs[rank].as_ptr(), result.as_ptr(), result.len()) };
    read_values(&result)
}

async fn check_barrier(comm: &SimulatedComm<'_>, arrival_count: &Cell<usize>) {
    arrival_count.update(|count| count + 1);
    barrier_dissemination(comm).await;
    assert_eq!(arrival_count.get(), comm.size);
}

async fn check_bcast(comm: &SimulatedComm<'_>, root: usize, count: usize, is_large: bool) {
    let buffer = create_input(comm.rank, [0], count);
    match is_large {
        false => bcast_binomial(comm, &buffer, root).await,
        true => bcast_scatter_ring_allgather(comm, &buffer, root).await,
    }
    assert_eq!(read_values(&buffer), read_values(&create_input(root, [0], count)));
}

async fn check_reduce(
    comm: &SimulatedComm<'_>, reducer: &Reducer, root: Option<usize>, expected: &[u64], is_large: bool,
) {
    let has_output = root.is_none_or(|root| root == comm.rank);
    let output = create_zeroed(if has_output { expected.len() } else { 0 });
    let operands = Operands::new(&create_input(comm.rank, [0], expected.len()), &output, reducer);
    match is_large {
        false => reduce_recursive_doubling(comm, &operands, root).await,
        true => reduce_recursive_halving(comm, &operands, root).await,
    }
    assert!(!has_output || read_values(&output) == expected);
}

#[test]
fn step_and_connection_counts_are_logarithmic() {
    with_reducer(|reducer| {
        for (size, log) in [(64, 6), (3001, 12), (4096, 12)] {
            let (seed, arrival_count) = (size as u64, Cell::new(0));
            let expected = compute_expected(reducer, TreeOrder::new(size), 0, 2);
            let run_allreduce = |is_large| {
                simulate_job(size, seed, async |comm| check_reduce(comm, reducer, None, &expected, is_large).await)
            };
            let costs = [
                (
                    "barrier",
                    simulate_job(size, seed, async |comm| check_barrier(comm, &arrival_count).await),
                    log,
                    2 * log,
                ),
                ("bcast", simulate_job(size, seed, async |comm| check_bcast(comm, 5, 2, false).await), log, log),
                ("small allreduce", run_allreduce(false), log + 1, log),
                ("large allreduce", run_allreduce(true), 2 * log, log),
            ];
            for (name, (steps, connections), max_steps, max_connections) in costs {
                println!("{name} on {size} ranks: {steps} steps, {connections} connections");
                assert!(steps <= max_steps && connections <= max_connections as usize, "{name} on {size} ranks");
            }
        }
    });
}

/// Calls `check(reducer, size, seed, root, count, is_large)` for the small- and large-message algorithms on many sizes.
fn for_each_case(mut check: impl FnMut(&Reducer, usize, u64, usize, usize, bool)) {
    with_reducer(|reducer| {
        for (size, is_large) in (1..=20).chain([33, 37]).flat_map(|size| [(size, false), (size, true)]) {
            let seed = 2 * size as u64 + u64::from(is_large);
            let mut random = fastrand::Rng::with_seed(seed);
            check(reducer, size, seed, random.usize(..size), random.usize(1..24), is_large);
        }
    });
}

#[test]
fn data_movement_delivers_every_block() {
    for_each_case(|_, size, seed, root, count, is_large| {
        let (len, arrival_count) = (8 * count, Cell::new(0));
        let get_blocks = |buffer: &RecvBuffer| Blocks::Uniform(buffer.clone(), len);
        let get_gathered =
            |block| (0..size).flat_map(|rank| read_values(&create_input(rank, [block], count))).collect::<Vec<_>>();
        simulate_job(size, seed, async |comm| {
            check_barrier(comm, &arrival_count).await;
            let value = if is_large || comm.rank != root { 7 } else { 5 };
            assert_eq!(agree_on_value(comm, value).await, is_large || comm.size() == 1);
            assert!(!agree_on_value(comm, 0).await);
            check_bcast(comm, root, count, is_large).await;

            let (block, input) = (create_input(comm.rank, [0], count), create_input(comm.rank, 0..size, count));
            let [gathered, allgathered, exchanged] = [(); 3].map(|()| create_zeroed(size * count));
            let (send_blocks, scattered) = (get_blocks(&input).to_send_blocks(), create_zeroed(count));
            if is_large {
                gather_linear(comm, Some(&block), &get_blocks(&gathered), root).await;
                scatter_linear(comm, &send_blocks, Some(&scattered), root).await;
                allgather_ring(comm, Some(&block), &get_blocks(&allgathered)).await;
                alltoall_scattered(comm, Some(&send_blocks), &get_blocks(&exchanged)).await;
                alltoall_scattered(comm, None, &get_blocks(&input)).await;
            } else {
                gather_binomial(comm, Some(&block), &get_blocks(&gathered), root, len).await;
                scatter_binomial(comm, &send_blocks, Some(&scattered), root, len).await;
                allgather_brucks(comm, Some(&block), &get_blocks(&allgathered)).await;
                alltoall_brucks(comm, Some(&send_blocks), &get_blocks(&exchanged)).await;
                alltoall_brucks(comm, None, &get_blocks(&input)).await;
            }
            assert!(comm.rank != root || read_values(&gathered) == get_gathered(0));
            assert_eq!(read_values(&allgathered), get_gathered(0));
            assert_eq!(read_values(&scattered), read_values(&create_input(root, [comm.rank], count)));
            assert_eq!(read_values(&exchanged), get_gathered(comm.rank));
            assert_eq!(read_values(&input), get_gathered(comm.rank));
        });
    });
}

#[test]
fn reductions_use_same_order_as_shared_memory() {
    for_each_case(|reducer, size, seed, root, count, is_large| {
        let expected = compute_expected(reducer, TreeOrder::new(size), 0, count);
        simulate_job(size, seed, async |comm| {
            check_reduce(comm, reducer, None, &expected, is_large).await;
            check_reduce(comm, reducer, Some(root), &expected, is_large).await;

            let (input, output) = (create_input(comm.rank, 0..size, count), create_zeroed(count));
            let order = ScanOrder { rank: comm.rank, is_exclusive: is_large };
            let first_block = Operands::new(&input.slice(0, 8 * count), &output, reducer);
            scan_recursive_doubling(comm, &first_block, order.is_exclusive).await;
            assert_eq!(read_values(&output), compute_expected(reducer, order, 0, count));

            let operands = Operands::new(&input, &output, reducer);
            let blocks = Blocks::Uniform(operands.input.clone(), 8 * count);
            match is_large {
                false => reduce_scatter_allreduce(comm, &operands, &blocks).await,
                true => reduce_scatter_alltoall(comm, &operands, &blocks).await,
            }
            assert_eq!(read_values(&output), compute_expected(reducer, TreeOrder::new(size), comm.rank, count));
        });
    });
}
