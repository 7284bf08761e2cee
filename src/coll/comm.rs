//! The communication interface of collective algorithms.

use super::operands::copy_if_distinct;
use crate::datatype::{RecvBuffer, SendBuffer};
use crate::runtime::Error;
use bytemuck::Pod;
use smallvec::SmallVec;

/// The ranks of one collective call. `send` and `recv` start their transfer when called, not when awaited.
pub trait CollComm {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    fn send(&self, dest: usize, buffer: impl Into<SendBuffer>) -> impl Future<Output = ()>;
    fn recv(&self, source: usize, buffer: RecvBuffer) -> impl Future<Output = ()>;
    /// The algorithm continues, and the call returns the first recorded error.
    fn record_error(&self, error: Error);

    fn sendrecv(
        &self, dest: usize, send_buffer: impl Into<SendBuffer>, source: usize, recv_buffer: RecvBuffer,
    ) -> impl Future<Output = ()> {
        let (recv, send) = (self.recv(source, recv_buffer), self.send(dest, send_buffer));
        async {
            send.await;
            recv.await;
        }
    }

    /// Copies the block that this rank sends to itself.
    #[inline(always)]
    fn copy_local(&self, dest: &RecvBuffer, source: &SendBuffer) {
        if source.len() > dest.len() {
            self.record_error(error!(MPI_ERR_TRUNCATE, "this rank's send block is longer than its receive block"));
        }
        copy_if_distinct(dest, source);
    }

    /// `(rank + distance) % size`, for `distance <= size`.
    fn get_rank_after(&self, distance: usize) -> usize {
        let sum = self.rank() + distance;
        if sum < self.size() { sum } else { sum - self.size() }
    }

    /// `(rank - distance) mod size`, for `distance <= size`.
    fn get_rank_before(&self, distance: usize) -> usize {
        self.get_rank_after(self.size() - distance)
    }
}

/// Starts all `transfers`, and returns a future that waits for them.
pub fn start_all(transfers: impl IntoIterator<Item = impl Future<Output = ()>>) -> impl Future<Output = ()> {
    let transfers: SmallVec<_, 2> = transfers.into_iter().collect();
    async {
        for transfer in transfers {
            transfer.await;
        }
    }
}

/// Returns the bytes of `values` as a buffer.
///
/// # Safety
/// `values` outlives every transfer that uses the buffer.
pub unsafe fn wrap_slice<T: Pod>(values: &mut [T]) -> RecvBuffer {
    // SAFETY: the caller's contract; any bytes are valid for `T`.
    unsafe { RecvBuffer::from_raw(values.as_mut_ptr().cast(), size_of_val(values)) }
}
