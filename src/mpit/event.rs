//! MPI_T events and their callback registrations. No event is raised on the message path.
#![allow(non_camel_case_types)]

use super::registry::Registry;
use crate::abi::*;
use crate::comm::lifecycle;
use crate::object::Table;
use crate::runtime::{Result, lock};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Instant;

/// An event type. All its elements are `int`.
pub struct EventType {
    name: &'static str,
    pub description: &'static str,
    pub elements: &'static [&'static str],
}

/// Indices into `EventType::all`.
#[derive(Clone, Copy)]
pub enum Event {
    CommunicatorCreated,
    CommunicatorFreed,
    ErrorRaised,
}

impl Registry for EventType {
    fn all() -> &'static [Self] {
        &[
            Self {
                name: "communicator_created",
                description: "A communicator was created. The handle is its MPI_Comm_toint value.",
                elements: &["handle", "rank", "size"],
            },
            Self {
                name: "communicator_freed",
                description: "A communicator is about to be freed. The handle is its MPI_Comm_toint value.",
                elements: &["handle", "rank", "size"],
            },
            Self {
                name: "error_raised",
                description: "A call failed, and its error handler is about to run.",
                elements: &["code", "class"],
            },
        ]
    }

    fn name(&self) -> &'static str {
        self.name
    }
}

impl EventType {
    /// Returns the enumeration that names the elements of the event type `index`.
    pub fn get_enum(index: c_int) -> MPI_T_enum {
        MPI_T_enum::for_slot(index as usize)
    }

    pub fn from_enum(handle: MPI_T_enum) -> Result<&'static Self> {
        let kind = Self::all().get(handle.index()).filter(|_| handle == MPI_T_enum::for_slot(handle.index()));
        kind.ok_or_else(|| crate::object::invalid_handle_error(handle))
    }
}

pub type MPI_T_event_cb_function =
    unsafe extern "C" fn(MPI_T_event_instance, MPI_T_event_registration, MPI_T_cb_safety, *mut c_void);
pub type MPI_T_event_free_cb_function = unsafe extern "C" fn(MPI_T_event_registration, MPI_T_cb_safety, *mut c_void);
pub type MPI_T_event_dropped_cb_function =
    unsafe extern "C" fn(MPI_Count, MPI_T_event_registration, c_int, MPI_T_cb_safety, *mut c_void);

/// The callback safety levels, least restrictive first.
const SAFETY_LEVELS: [MPI_T_cb_safety; 4] = [
    MPI_T_CB_REQUIRE_NONE,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED,
    MPI_T_CB_REQUIRE_THREAD_SAFE,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
];

pub fn get_safety_index(safety: MPI_T_cb_safety) -> Result<usize> {
    let index = SAFETY_LEVELS.iter().position(|&level| level == safety);
    index.ok_or_else(|| error!(MPI_T_ERR_INVALID, "cb_safety is {safety}, but must be an MPI_T_CB_REQUIRE constant"))
}

/// Returns the safety level that a callback must have in the current threading mode.
fn get_required_safety() -> MPI_T_cb_safety {
    if lifecycle::is_threaded() { MPI_T_CB_REQUIRE_THREAD_SAFE } else { MPI_T_CB_REQUIRE_NONE }
}

/// The only event source. Its timestamps are nanoseconds.
pub struct Source;

impl Registry for Source {
    fn all() -> &'static [Self] {
        &[Self]
    }

    fn name(&self) -> &'static str {
        "process"
    }
}

impl Source {
    pub const TICKS_PER_SECOND: MPI_Count = 1_000_000_000;

    pub fn now(&self) -> MPI_Count {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as MPI_Count
    }
}

/// An event instance, valid while its callbacks run.
pub struct Instance {
    pub elements: Vec<c_int>,
    pub timestamp: MPI_Count,
}

pub static INSTANCES: Table<MPI_T_event_instance, Instance> = Table::new();

pub struct Registration {
    handle: MPI_T_event_registration,
    event: usize,
    /// Callbacks and their user data, keyed by index in `SAFETY_LEVELS`.
    callbacks: RefCell<BTreeMap<usize, (MPI_T_event_cb_function, *mut c_void)>>,
    dropped_count: Cell<MPI_Count>,
    pub on_dropped: Cell<Option<MPI_T_event_dropped_cb_function>>,
    on_free: Cell<Option<(MPI_T_event_free_cb_function, *mut c_void)>>,
}

pub static REGISTRATIONS: Table<MPI_T_event_registration, Registration> = Table::new();

impl Registration {
    pub fn alloc(event: c_int) -> Result<MPI_T_event_registration> {
        EventType::get(event)?;
        REGISTRATIONS.insert_with(|handle| {
            let (callbacks, dropped_count, on_dropped, on_free) = Default::default();
            Rc::new(Self { handle, event: event as usize, callbacks, dropped_count, on_dropped, on_free })
        })
    }

    /// `on_free` is called after all running callbacks of the registration have returned.
    pub fn free(
        handle: MPI_T_event_registration, on_free: Option<MPI_T_event_free_cb_function>, data: *mut c_void,
    ) -> Result {
        let registration = REGISTRATIONS.remove(handle)?;
        registration.on_free.set(on_free.map(|on_free| (on_free, data)));
        let callbacks = registration.callbacks.take();
        registration.report_dropped(callbacks.values().next().map_or(data, |&(_, data)| data));
        Ok(())
    }

    pub fn set_callback(
        &self, safety: MPI_T_cb_safety, callback: Option<MPI_T_event_cb_function>, data: *mut c_void,
    ) -> Result {
        let (safety_index, mut callbacks) = (get_safety_index(safety)?, self.callbacks.borrow_mut());
        match callback {
            Some(callback) => callbacks.insert(safety_index, (callback, data)),
            None => callbacks.remove(&safety_index),
        };
        Ok(())
    }

    /// Calls the least restrictive callback that meets the required safety level, or counts the event as dropped.
    fn deliver(&self, instance: MPI_T_event_instance) {
        let required = get_required_safety();
        let min_index = get_safety_index(required).unwrap_or_default();
        let selected = self.callbacks.borrow().range(min_index..).next().map(|(_, &selected)| selected);
        match selected {
            Some((callback, data)) => {
                self.report_dropped(data);
                // SAFETY: the tool registered this function with this data.
                lock::unlocked(|| unsafe { callback(instance, self.handle, required, data) });
            }
            None if self.callbacks.borrow().is_empty() => {}
            None => self.dropped_count.update(|count| count + 1),
        }
    }

    fn report_dropped(&self, data: *mut c_void) {
        if let (count @ 1.., Some(on_dropped)) = (self.dropped_count.take(), self.on_dropped.get()) {
            let required = get_required_safety();
            // SAFETY: the tool registered this function.
            lock::unlocked(|| unsafe { on_dropped(count, self.handle, 0, required, data) });
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some((on_free, data)) = self.on_free.get() {
            let required = get_required_safety();
            // SAFETY: the tool passed this function with this data.
            lock::unlocked(|| unsafe { on_free(self.handle, required, data) });
        }
    }
}

pub(super) fn free_all() {
    REGISTRATIONS.list_live().into_iter().for_each(|(handle, _)| drop(REGISTRATIONS.remove(handle)));
}

#[cold]
pub(super) fn deliver_event(event: Event, elements: &[c_int]) {
    let instance = Instance { elements: elements.to_vec(), timestamp: Source.now() };
    let Ok(instance) = INSTANCES.insert(Rc::new(instance)) else { return };
    for (_, registration) in REGISTRATIONS.list_live() {
        if registration.event == event as usize {
            registration.deliver(instance);
        }
    }
    drop(INSTANCES.remove(instance));
}
