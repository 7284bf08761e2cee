//! The tool information interface, MPI_T (MPI 5.0, §15.3).

pub mod cvar;
pub mod event;
pub mod pvar;
mod registry;

pub use event::Event;
pub use registry::Registry;

use crate::runtime::{LockProtected, settings};
use registry::{FERRY, OBJECTS, QUEUES, SETTINGS, TRAFFIC};
use std::ffi::c_int;

/// The number of `MPI_T_init_thread` calls without a matching `MPI_T_finalize`.
static INIT_COUNT: LockProtected<usize> = LockProtected::new(0);

pub fn initialize() {
    *INIT_COUNT.borrow_mut() += 1;
}

/// Frees all MPI_T handles when the count reaches zero.
pub fn finalize() {
    *INIT_COUNT.borrow_mut() -= 1;
    if !is_initialized() {
        cvar::free_all();
        pvar::free_all();
        event::free_all();
    }
}

pub fn is_initialized() -> bool {
    *INIT_COUNT.borrow() > 0
}

/// Runs the callbacks registered for `event`. They may call MPI.
#[inline]
pub fn raise_event(event: Event, elements: &[c_int]) {
    if is_initialized() {
        event::deliver_event(event, elements);
    }
}

pub struct Category {
    name: &'static str,
    pub description: &'static str,
}

impl Registry for Category {
    fn all() -> &'static [Self] {
        &[
            Self { name: FERRY, description: "All other categories." },
            Self { name: SETTINGS, description: "The FERRY_* settings, writable until MPI is initialized." },
            Self { name: QUEUES, description: "The posted receive and unexpected message queues." },
            Self { name: TRAFFIC, description: "Bytes transferred by this process." },
            Self { name: OBJECTS, description: "Communicators, and the errors raised on any object." },
        ]
    }

    fn name(&self) -> &'static str {
        self.name
    }
}

impl Category {
    pub fn list_cvars(&self) -> Vec<c_int> {
        self.find_members::<settings::Setting>(|_| Some(SETTINGS))
    }

    pub fn list_pvars(&self) -> Vec<c_int> {
        self.find_members(|variable: &pvar::Variable| Some(variable.category))
    }

    pub fn list_events(&self) -> Vec<c_int> {
        self.find_members::<event::EventType>(|_| Some(OBJECTS))
    }

    pub fn list_categories(&self) -> Vec<c_int> {
        self.find_members(|category: &Self| (category.name != FERRY).then_some(FERRY))
    }

    fn find_members<T: Registry>(&self, get_category: impl Fn(&T) -> Option<&'static str>) -> Vec<c_int> {
        (0..)
            .zip(T::all())
            .filter(|(_, entry)| get_category(entry) == Some(self.name))
            .map(|(index, _)| index)
            .collect()
    }
}
