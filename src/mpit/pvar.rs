//! Performance variables. They sample existing library state, so they cost nothing until they are read.

use super::registry::{OBJECTS, QUEUES, Registry, TRAFFIC};
use crate::abi::*;
use crate::comm::COMMS;
use crate::object::{Table, invalid_handle_error};
use crate::p2p::get_statistics;
use crate::runtime::Result;
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

pub struct Variable {
    name: &'static str,
    pub description: &'static str,
    pub(super) category: &'static str,
    sample: fn() -> u64,
}

impl Registry for Variable {
    fn all() -> &'static [Self] {
        &[
            Self {
                name: "posted_receives",
                description: "Length of the posted receive queue.",
                category: QUEUES,
                sample: || get_statistics().posted_receives as u64,
            },
            Self {
                name: "unexpected_messages",
                description: "Length of the unexpected message queue.",
                category: QUEUES,
                sample: || get_statistics().unexpected_messages as u64,
            },
            Self {
                name: "unexpected_bytes",
                description: "Bytes buffered for unexpected messages.",
                category: QUEUES,
                sample: || get_statistics().unexpected_bytes as u64,
            },
            Self {
                name: "packet_bytes_sent",
                description: "Bytes sent in packets, including headers and padding.",
                category: TRAFFIC,
                sample: || get_statistics().packet_bytes_sent,
            },
            Self {
                name: "packet_bytes_received",
                description: "Bytes received in packets, including headers and padding.",
                category: TRAFFIC,
                sample: || get_statistics().packet_bytes_received,
            },
            Self {
                name: "single_copy_bytes",
                description: "Bytes that this process transferred by single copy.",
                category: TRAFFIC,
                sample: || get_statistics().single_copy_bytes,
            },
            Self {
                name: "communicators",
                description: "Live communicators, including the predefined ones.",
                category: OBJECTS,
                sample: || COMMS.list_live().len() as u64,
            },
        ]
    }

    fn name(&self) -> &'static str {
        self.name
    }
}

impl Variable {
    /// An aggregate can be started, stopped and reset. The other variables are read-only levels.
    pub fn is_aggregate(&self) -> bool {
        self.category == TRAFFIC
    }

    pub fn class(&self) -> c_int {
        if self.is_aggregate() { MPI_T_PVAR_CLASS_AGGREGATE } else { MPI_T_PVAR_CLASS_LEVEL }
    }
}

/// The state of one variable in one session.
pub struct PvarHandle {
    session: MPI_T_pvar_session,
    variable: &'static Variable,
    /// The value at the latest start or stop.
    accumulated: Cell<u64>,
    /// The sample at the latest start, or `None` while stopped.
    start_sample: Cell<Option<u64>>,
}

static SESSIONS: Table<MPI_T_pvar_session, ()> = Table::new();
static HANDLES: Table<MPI_T_pvar_handle, PvarHandle> = Table::new();

pub fn create_session() -> Result<MPI_T_pvar_session> {
    SESSIONS.insert(Rc::new(()))
}

pub fn free_session(session: MPI_T_pvar_session) -> Result {
    SESSIONS.remove(session)?;
    let mut session_handles = HANDLES.list_live().into_iter().filter(|(_, pvar)| pvar.session == session);
    session_handles.try_for_each(|(handle, _)| HANDLES.remove(handle).map(drop))
}

pub(super) fn free_all() {
    SESSIONS.list_live().into_iter().for_each(|(session, _)| drop(free_session(session)));
}

impl PvarHandle {
    pub fn alloc(session: MPI_T_pvar_session, variable: &'static Variable) -> Result<MPI_T_pvar_handle> {
        SESSIONS.get(session)?;
        let start_sample = Cell::new((!variable.is_aggregate()).then_some(0));
        HANDLES.insert(Rc::new(Self { session, variable, accumulated: Cell::new(0), start_sample }))
    }

    pub fn find(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> Result<Rc<Self>> {
        SESSIONS.get(session)?;
        HANDLES.get(handle).ok().filter(|pvar| pvar.session == session).ok_or_else(|| invalid_handle_error(handle))
    }

    pub fn free(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> Result {
        Self::find(session, handle)?;
        HANDLES.remove(handle).map(drop)
    }

    /// Applies `update` to `handle`, or to every aggregate in `session` for `MPI_T_PVAR_ALL_HANDLES`.
    pub fn for_each_selected(
        session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, update: impl Fn(&Self) -> Result,
    ) -> Result {
        if handle != MPI_T_PVAR_ALL_HANDLES {
            return update(&*Self::find(session, handle)?);
        }
        SESSIONS.get(session)?;
        let mut aggregates =
            HANDLES.list_live().into_iter().filter(|(_, it)| it.session == session && it.variable.is_aggregate());
        aggregates.try_for_each(|(_, pvar)| update(&pvar))
    }

    pub fn read(&self) -> u64 {
        self.accumulated.get().wrapping_add(
            self.start_sample.get().map_or(0, |start_sample| (self.variable.sample)().wrapping_sub(start_sample)),
        )
    }

    pub fn write(&self, value: u64) -> Result {
        ensure!(self.variable.is_aggregate(), MPI_T_ERR_PVAR_NO_WRITE, "{} is read-only", self.variable.name);
        self.accumulated.set(value);
        self.start_sample.update(|start_sample| start_sample.map(|_| (self.variable.sample)()));
        Ok(())
    }

    pub fn set_running(&self, is_running: bool) -> Result {
        ensure!(self.variable.is_aggregate(), MPI_T_ERR_PVAR_NO_STARTSTOP, "{} is continuous", self.variable.name);
        self.accumulated.set(self.read());
        self.start_sample.set(is_running.then(self.variable.sample));
        Ok(())
    }
}
