//! Collectives over Rust values, for the library's internal use.

use super::blocks::{Blocks, RecvBlocks};
use super::comm::{CollComm, wrap_slice};
use super::context::CollContext;
use super::selection::{allgather, alltoall, alltoallv, bcast, reduce};
use crate::abi::{MPI_MAX, MPI_UINT64_T};
use bytemuck::Pod;

impl CollContext<'_> {
    pub async fn bcast_value<T: Pod>(&self, mut value: T, root: usize) -> T {
        // SAFETY: `value` outlives the broadcast.
        bcast(self, &unsafe { wrap_slice(std::slice::from_mut(&mut value)) }, root).await;
        value
    }

    /// Broadcasts a vector whose length only `root` has.
    pub async fn bcast_values<T: Pod>(&self, mut values: Vec<T>, root: usize) -> Vec<T> {
        values.resize(self.bcast_value(values.len(), root).await, T::zeroed());
        // SAFETY: `values` outlives the broadcast.
        bcast(self, &unsafe { wrap_slice(&mut values) }, root).await;
        values
    }

    pub async fn allgather_value<T: Pod>(&self, value: T) -> Vec<T> {
        let mut values = vec![value; self.size()];
        // SAFETY: `values` outlives the allgather.
        allgather(self, None, &Blocks::Uniform(unsafe { wrap_slice(&mut values) }, size_of::<T>())).await;
        values
    }

    /// Gathers vectors whose lengths may differ between ranks.
    pub async fn allgather_values<T: Pod>(&self, values: Vec<T>) -> Vec<Vec<T>> {
        let mut gathered = allocate_zeroed(&self.allgather_value(values.len()).await);
        gathered[self.rank()] = values;
        // SAFETY: `gathered` outlives the allgather.
        allgather(self, None, &unsafe { wrap_vectors(&mut gathered) }).await;
        gathered
    }

    /// Returns the maximum over the ranks of each element. All ranks pass the same number of them.
    pub async fn allreduce_max(&self, mut values: Vec<u64>) -> Vec<u64> {
        if !values.is_empty() {
            let reducer = crate::op::get_reducer(MPI_MAX, MPI_UINT64_T).expect("the operation is defined for the type");
            // SAFETY: `values` outlives the reduction.
            let buffer = unsafe { wrap_slice(&mut values) };
            reduce(self, &buffer, &buffer, &reducer, None).await;
        }
        values
    }

    /// Sends `values[r]` to rank `r`, and returns the value received from each rank.
    pub async fn alltoall_value<T: Pod>(&self, mut values: Vec<T>) -> Vec<T> {
        // SAFETY: `values` outlives the exchange.
        alltoall(self, None, &Blocks::Uniform(unsafe { wrap_slice(&mut values) }, size_of::<T>())).await;
        values
    }

    /// Sends the vector `outgoing[r]` to rank `r`, and returns the vector received from each rank.
    pub async fn alltoall_values<T: Pod>(&self, mut outgoing: Vec<Vec<T>>) -> Vec<Vec<T>> {
        let mut incoming = allocate_zeroed(&self.alltoall_value(outgoing.iter().map(Vec::len).collect()).await);
        // SAFETY: `outgoing` and `incoming` outlive the exchange.
        let (send, recv) = unsafe { (wrap_vectors(&mut outgoing).to_send_blocks(), wrap_vectors(&mut incoming)) };
        alltoallv(self, Some(&send), &recv).await;
        incoming
    }
}

fn allocate_zeroed<T: Pod>(lengths: &[usize]) -> Vec<Vec<T>> {
    lengths.iter().map(|&len| vec![T::zeroed(); len]).collect()
}

/// # Safety
/// As for [`wrap_slice`].
unsafe fn wrap_vectors<T: Pod>(vectors: &mut [Vec<T>]) -> RecvBlocks {
    // SAFETY: the caller's contract.
    Blocks::PerRank(vectors.iter_mut().map(|vector| unsafe { wrap_slice(vector) }).collect())
}
