//! The predefined process sets (MPI 5.0, §11.3.2).

use crate::bootstrap::job::Job;
use crate::object::Group;
use crate::runtime::{Peer, Result};

#[derive(Clone, Copy)]
pub enum ProcessSet {
    World,
    SelfOnly,
}

impl ProcessSet {
    pub const ALL: [(Self, &str); 2] = [(Self::World, "mpi://WORLD"), (Self::SelfOnly, "mpi://SELF")];

    pub fn from_name(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|(_, set_name)| set_name.eq_ignore_ascii_case(name)).map(|(set, _)| set);
        found.ok_or_else(|| error!(MPI_ERR_ARG, "pset_name is {name:?}, but must be mpi://WORLD or mpi://SELF"))
    }

    pub fn get_members(self, job: &Job) -> Group {
        let ranks = match self {
            Self::World => 0..job.size,
            Self::SelfOnly => job.rank..job.rank + 1,
        };
        ranks.map(Peer).collect()
    }
}
