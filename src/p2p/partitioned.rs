//! Partitioned communication (MPI 5.0, chapter 4).
//!
//! Initializing a send request sends a setup message, which the matching receive request receives. It carries the pair
//! ID, from which both derive a private context. After each `MPI_Start`, the sender sends its partition layout, and then
//! each partition when it is marked ready, with its index as the tag.

use super::eager_send::Mode;
use super::envelope::{Context, Destination, Envelope};
use super::instance::{receive, send, send_detached};
use crate::abi::{MPI_REQUEST_NULL, MPI_Request};
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::progress::request::{self, COMPLETED_REQUEST, PersistentOp, RequestPhase};
use crate::progress::{self, RequestFuture, RequestOwner, Status, TaskWaker};
use crate::runtime::Result;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::task::Poll;

const LAYOUT_TAG: i32 = i32::MAX;

/// The partitioning of the send buffer. The receive buffer may be partitioned differently, and may be larger.
#[derive(Clone, Copy, Default)]
struct PartitionLayout {
    partition_count: usize,
    partition_bytes: usize,
}

impl PartitionLayout {
    /// # Safety
    /// `self` outlives the transfer.
    unsafe fn as_buffer(&mut self) -> RecvBuffer {
        // SAFETY: the caller's contract.
        unsafe { RecvBuffer::from_raw((&raw mut *self).cast(), size_of::<Self>()) }
    }
}

/// The context of the setup messages on the communicator that has `context`.
pub fn get_setup_context(context: Context) -> Context {
    context.derive([u64::from_le_bytes(*b"partitio")])
}

fn get_setup_envelope(envelope: Envelope) -> Envelope {
    Envelope { context: get_setup_context(envelope.context), ..envelope }
}

fn get_pair_envelope(envelope: Envelope, pair_id: u64) -> Envelope {
    Envelope { context: get_setup_context(envelope.context).derive([pair_id]), ..envelope }
}

fn check_partition(partition: i64, count: usize) -> Result<usize> {
    let index = usize::try_from(partition).ok().filter(|&index| index < count);
    index.ok_or_else(|| error!(MPI_ERR_ARG, "partition is {partition}, but the request has {count} partitions"))
}

pub struct PartitionedSend {
    /// `None` for `MPI_PROC_NULL`.
    to: Option<Destination>,
    data: SendBuffer,
    state: Rc<RefCell<SendState>>,
}

/// The state since the last `MPI_Start`.
struct SendState {
    is_ready: Vec<bool>,
    sends: Vec<RequestFuture>,
    /// The task that waits until all partitions are ready.
    waiter: Option<TaskWaker>,
}

impl PartitionedSend {
    /// `pair_id` is unique among this process's partitioned sends on the communicator.
    pub fn new(pair_id: u64, to: Option<Destination>, data: SendBuffer, partition_count: usize) -> Self {
        let to = to.map(|to| {
            send_detached(Destination { envelope: get_setup_envelope(to.envelope), ..to }, &pair_id.to_ne_bytes());
            Destination { envelope: get_pair_envelope(to.envelope, pair_id), ..to }
        });
        let state = SendState { is_ready: vec![false; partition_count], sends: Vec::new(), waiter: None };
        Self { to, data, state: Rc::new(RefCell::new(state)) }
    }

    pub fn mark_ready(&self, partition: i64) -> Result {
        let state = &mut *self.state.borrow_mut();
        let partition = check_partition(partition, state.is_ready.len())?;
        ensure!(!state.is_ready[partition], MPI_ERR_REQUEST, "partition {partition} was already marked ready");
        state.is_ready[partition] = true;
        let len = self.data.len() / state.is_ready.len();
        state.sends.push(send_with_tag(self.to, partition as i32, self.data.slice(partition * len, len)));
        if let Some(waiter) = state.waiter.take_if(|_| state.sends.len() == state.is_ready.len()) {
            waiter.wake();
            progress::wake_other_threads();
        }
        Ok(())
    }
}

fn send_with_tag(to: Option<Destination>, tag: i32, data: SendBuffer) -> RequestFuture {
    let to = to.map(|to| Destination { envelope: Envelope { tag, ..to.envelope }, ..to });
    RequestFuture(to.map_or(COMPLETED_REQUEST, |to| send(to, data, Mode::Standard)))
}

impl PersistentOp for PartitionedSend {
    fn start(&self) -> Result<MPI_Request> {
        let (to, state) = (self.to, self.state.clone());
        state.borrow_mut().is_ready.fill(false);
        let partition_count = state.borrow().is_ready.len();
        let partition_bytes = self.data.len().checked_div(partition_count).unwrap_or(0);
        let mut layout = PartitionLayout { partition_count, partition_bytes };
        Ok(progress::spawn(RequestOwner::None, async move {
            // SAFETY: the task owns `layout`, and awaits the send.
            let layout_send = send_with_tag(to, LAYOUT_TAG, unsafe { layout.as_buffer() }.into());
            let partition_sends = std::future::poll_fn(|context| {
                let state = &mut *state.borrow_mut();
                if state.sends.len() == partition_count {
                    return Poll::Ready(std::mem::take(&mut state.sends));
                }
                state.waiter = TaskWaker::from_context(context);
                Poll::Pending
            });
            for send in partition_sends.await.into_iter().chain([layout_send]) {
                send.await?;
            }
            Ok(Status::EMPTY)
        }))
    }
}

pub struct PartitionedRecv {
    /// `None` for `MPI_PROC_NULL`.
    from: Option<Envelope>,
    /// The receive of the setup message, until the first start. It writes `pair_id`.
    setup: Cell<Option<RequestFuture>>,
    pair_id: Rc<Cell<u64>>,
    buffer: RecvBuffer,
    partition_count: usize,
    /// `None` from `MPI_Start` until the sender's layout has arrived.
    state: Rc<RefCell<Option<RecvState>>>,
}

struct RecvState {
    layout: PartitionLayout,
    /// One request for each of the sender's partitions. It is null once it has been finished.
    receives: Vec<Cell<MPI_Request>>,
}

impl PartitionedRecv {
    pub fn new(from: Option<Envelope>, buffer: RecvBuffer, partition_count: usize) -> Self {
        let pair_id = Rc::new(Cell::new(0u64));
        let setup = from.map(|from| {
            let pair_id = pair_id.clone();
            RequestFuture(progress::spawn(RequestOwner::None, async move {
                // SAFETY: the task owns a reference to `pair_id`, even if the request is freed first.
                let buffer = unsafe { RecvBuffer::from_raw(pair_id.as_ptr().cast(), size_of::<u64>()) };
                RequestFuture(receive(get_setup_envelope(from), buffer, RequestOwner::None)).await
            }))
        });
        Self { from, setup: Cell::new(setup), pair_id, buffer, partition_count, state: Rc::default() }
    }

    pub fn has_arrived(&self, partition: i64) -> Result<bool> {
        let partition = check_partition(partition, self.partition_count)?;
        let are_overlapping_receives_complete = |RecvState { layout, receives }: &RecvState| {
            // Empty partitions arrive individually too. They are mapped as if both buffers had the same length.
            let (local_len, remote_len) = match layout.partition_bytes {
                0 => (layout.partition_count, self.partition_count),
                remote_len => (self.buffer.len() / self.partition_count, remote_len),
            };
            let (first, end) = (partition * local_len / remote_len, ((partition + 1) * local_len).div_ceil(remote_len));
            let mut overlapping = receives.iter().take(end).skip(first);
            overlapping.all(|receive| !matches!(request::get_phase(receive.get()), Ok(RequestPhase::Pending)))
        };
        Ok(self.from.is_none() || self.state.borrow().as_ref().is_some_and(are_overlapping_receives_complete))
    }
}

impl PersistentOp for PartitionedRecv {
    fn start(&self) -> Result<MPI_Request> {
        let Some(from) = self.from else {
            return Ok(request::create_completed(Ok(Status::PROC_NULL), RequestOwner::None));
        };
        let (buffer, state) = (self.buffer.clone(), self.state.clone());
        state.take();
        let (setup, pair_id) = (self.setup.take(), self.pair_id.clone());
        Ok(progress::spawn(RequestOwner::None, async move {
            if let Some(setup) = setup {
                setup.await?;
            }
            let from = get_pair_envelope(from, pair_id.get());
            let receive_with_tag = move |tag, buffer| receive(Envelope { tag, ..from }, buffer, RequestOwner::None);
            let mut layout = PartitionLayout::default();
            // SAFETY: `layout` outlives the receive.
            RequestFuture(receive_with_tag(LAYOUT_TAG, unsafe { layout.as_buffer() })).await?;
            let get_offset = |index: usize| buffer.len().min(index * layout.partition_bytes);
            let get_slice = |index| buffer.slice(get_offset(index), get_offset(index + 1) - get_offset(index));
            let receives: Vec<_> =
                (0..layout.partition_count).map(|index| receive_with_tag(index as i32, get_slice(index))).collect();
            state.replace(Some(RecvState { layout, receives: receives.iter().copied().map(Cell::new).collect() }));
            let mut received_bytes = Ok(0);
            for (index, receive) in receives.into_iter().enumerate() {
                let status = RequestFuture(receive).await;
                received_bytes = received_bytes.and_then(|sum| Ok(sum + status?.len));
                state.borrow().iter().for_each(|state| state.receives[index].set(MPI_REQUEST_NULL));
            }
            Ok(from.to_status(received_bytes?))
        }))
    }
}
