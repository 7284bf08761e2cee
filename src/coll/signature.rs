//! The signature of a collective call. Every slot and message carries it, so that receivers detect mismatched calls.

use crate::runtime::Peer;

macro_rules! define_kinds {
    ($($kind:ident => $name:literal,)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Kind { $($kind,)* }

        const KIND_NAMES: &[&str] = &[$($name,)*];
    };
}

define_kinds! {
    Internal => "a collective constructor, window call or file call",
    Constructor => "MPI_Comm_dup or a similar communicator constructor",
    Barrier => "Barrier",
    Bcast => "Bcast",
    Gather => "Gather",
    Gatherv => "Gatherv",
    Scatter => "Scatter",
    Scatterv => "Scatterv",
    Allgather => "Allgather",
    Allgatherv => "Allgatherv",
    Alltoall => "Alltoall",
    Alltoallv => "Alltoallv",
    Alltoallw => "Alltoallw",
    NeighborAllgather => "Neighbor_allgather",
    NeighborAllgatherv => "Neighbor_allgatherv",
    NeighborAlltoall => "Neighbor_alltoall",
    NeighborAlltoallv => "Neighbor_alltoallv",
    NeighborAlltoallw => "Neighbor_alltoallw",
    // The reductions are last: see `Signature::requires_exact_lengths`.
    Reduce => "Reduce",
    Allreduce => "Allreduce",
    ReduceScatter => "Reduce_scatter",
    ReduceScatterBlock => "Reduce_scatter_block",
    Scan => "Scan",
    Exscan => "Exscan",
}

/// The arguments of a call that must be equal on all ranks. `root` is 0 in a rootless collective.
#[derive(Clone, Copy)]
pub struct Operation {
    pub kind: Kind,
    pub root: u32,
}

impl From<Kind> for Operation {
    #[inline(always)]
    fn from(kind: Kind) -> Self {
        Self { kind, root: 0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallForm {
    Blocking,
    Nonblocking,
    Persistent,
}

const KIND_BITS: u32 = 5;
const ALGORITHM_BITS: u32 = 3;
const CHECKSUM_SHIFT: u32 = KIND_BITS + ALGORITHM_BITS;
const _: () = assert!(KIND_NAMES.len() <= 1 << KIND_BITS);

/// From the lowest bit: the kind, the algorithm's index, and a checksum of the kinds and roots of all the team's calls.
///
/// A rank that only sends cannot detect a mismatch. The checksum lets it do so in the next call in which it receives.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Signature(pub u32);

impl Signature {
    /// Fits a message tag, and leaves 42 bits of a slot header for the length.
    pub const BITS: u32 = 22;

    /// The signature of the team's next call, with algorithm 0.
    #[inline(always)]
    pub fn get_next(self, Operation { kind, root }: Operation) -> Self {
        // Multiplication by an odd number is a bijection, so checksums that differ still differ after equal calls.
        let checksum =
            self.get_checksum().wrapping_mul(0x2545).wrapping_add((kind as u32 + 1) * 0x9e5).wrapping_add(root);
        Self((checksum << CHECKSUM_SHIFT | kind as u32) % (1 << Self::BITS))
    }

    #[inline(always)]
    pub fn with_algorithm(self, index: u32) -> Self {
        debug_assert!(index < 1 << ALGORITHM_BITS);
        Self(self.0 | index << KIND_BITS)
    }

    /// Other collectives accept a receive block that is longer than the data, as in all other MPI libraries.
    #[inline(always)]
    pub fn requires_exact_lengths(self) -> bool {
        self.get_kind_index() >= Kind::Reduce as usize || self.get_kind_index() == Kind::Bcast as usize
    }

    #[inline(always)]
    fn get_kind_index(self) -> usize {
        self.0 as usize % (1 << KIND_BITS)
    }

    #[inline(always)]
    fn get_checksum(self) -> u32 {
        self.0 >> CHECKSUM_SHIFT
    }

    fn format_call(self, form: CallForm) -> String {
        let name = KIND_NAMES[self.get_kind_index()];
        match form {
            _ if self.get_kind_index() < Kind::Barrier as usize => name.into(),
            CallForm::Blocking => format!("MPI_{name}"),
            CallForm::Nonblocking => format!("MPI_I{}", name.to_lowercase()),
            CallForm::Persistent => format!("MPI_{name}_init"),
        }
    }

    /// Aborts the job: the ranks run different algorithms, so neither can complete its call.
    #[cold]
    pub fn abort_on_mismatch(self, remote: Self, peer: Peer, form: CallForm) -> ! {
        let (local_call, remote_call) = (self.format_call(form), remote.format_call(form));
        let cause = if self.get_kind_index() != remote.get_kind_index() {
            ""
        } else if self.get_checksum() != remote.get_checksum() {
            " with a different root, or after different collectives on this communicator"
        } else {
            " with a different count"
        };
        fatal!("collective mismatch: this rank called {local_call}, but {peer} called {remote_call}{cause}")
    }
}
