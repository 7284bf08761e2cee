//! Events, their source, and the enumerations that name their elements (MPI 5.0, §15.3.5 and §15.3.8).

use super::{put_optional, put_optional_text};
use crate::api::prelude::*;
use crate::mpit::Registry;
use crate::mpit::event::*;
use crate::object::Info;

/// Stores an empty info object unless `info` is null. No hint affects event delivery.
unsafe fn put_empty_info(info: *mut MPI_Info) -> Result {
    if info.is_null() { Ok(()) } else { put!(info, Info::default().into_handle()?) }
}

/// Describes an enumeration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_enum_get_info(
    enumtype: MPI_T_enum, num: *mut c_int, name: *mut c_char, name_len: *mut c_int,
) -> c_int {
    tool_call!(T_enum_get_info(enumtype, num, name, name_len) => {
        let event_type = EventType::from_enum(enumtype)?;
        put_optional(num, event_type.elements.len() as c_int);
        put_optional_text(name, name_len, event_type.name());
        Ok(())
    })
}

/// The name and value of an enumeration's item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_enum_get_item(
    enumtype: MPI_T_enum, indx: c_int, value: *mut c_int, name: *mut c_char, name_len: *mut c_int,
) -> c_int {
    tool_call!(T_enum_get_item(enumtype, indx, value, name, name_len) => {
        let items = EventType::from_enum(enumtype)?.elements;
        let item = items.get(indx as usize).ok_or_else(|| error!(MPI_T_ERR_INVALID_INDEX, "indx is {indx}, which is out of range"))?;
        put_optional(value, indx);
        put_optional_text(name, name_len, item);
        Ok(())
    })
}

/// The number of event sources.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_source_get_num(num_sources: *mut c_int) -> c_int {
    tool_call!(T_source_get_num(num_sources) => put!(num_sources, Source::all().len() as c_int))
}

/// Describes an event source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_source_get_info(
    source_index: c_int, name: *mut c_char, name_len: *mut c_int, desc: *mut c_char, desc_len: *mut c_int,
    ordering: *mut MPI_T_source_order, ticks_per_second: *mut MPI_Count, max_ticks: *mut MPI_Count,
    info: *mut MPI_Info,
) -> c_int {
    tool_call!(T_source_get_info(
        source_index, name, name_len, desc, desc_len, ordering, ticks_per_second, max_ticks, info
    ) => {
        put_optional_text(name, name_len, Source::get(source_index)?.name());
        put_optional_text(desc, desc_len, "The MPI calls of this process, on a monotonic clock.");
        // One thread's callback may overtake another's.
        put_optional(ordering, MPI_T_SOURCE_UNORDERED);
        put_optional(ticks_per_second, Source::TICKS_PER_SECOND);
        put_optional(max_ticks, MPI_Count::MAX);
        put_empty_info(info)
    })
}

/// The current timestamp of a source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_source_get_timestamp(source_index: c_int, timestamp: *mut MPI_Count) -> c_int {
    tool_call!(T_source_get_timestamp(source_index, timestamp) => put!(timestamp, Source::get(source_index)?.now()))
}

/// The number of event types.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_get_num(num_events: *mut c_int) -> c_int {
    tool_call!(T_event_get_num(num_events) => put!(num_events, EventType::all().len() as c_int))
}

/// Finds an event type by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_get_index(name: *const c_char, event_index: *mut c_int) -> c_int {
    tool_call!(T_event_get_index(name, event_index) => put!(event_index, EventType::find_index(&text!(name)?)?))
}

/// Describes an event type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_get_info(
    event_index: c_int, name: *mut c_char, name_len: *mut c_int, verbosity: *mut c_int,
    array_of_datatypes: *mut MPI_Datatype, array_of_displacements: *mut MPI_Aint, num_elements: *mut c_int,
    enumtype: *mut MPI_T_enum, info: *mut MPI_Info, desc: *mut c_char, desc_len: *mut c_int, bind: *mut c_int,
) -> c_int {
    tool_call!(T_event_get_info(
        event_index, name, name_len, verbosity, array_of_datatypes, array_of_displacements, num_elements, enumtype,
        info, desc, desc_len, bind
    ) => {
        let event_type = EventType::get(event_index)?;
        put_optional_text(name, name_len, event_type.name());
        put_optional_text(desc, desc_len, event_type.description);
        let capacity = num_elements.as_ref().map_or(0, |&capacity| capacity.max(0) as usize);
        for element in 0..capacity.min(event_type.elements.len()) {
            if !array_of_datatypes.is_null() {
                array_of_datatypes.add(element).write(MPI_INT);
            }
            if !array_of_displacements.is_null() {
                array_of_displacements.add(element).write((element * size_of::<c_int>()) as MPI_Aint);
            }
        }
        put_optional(num_elements, event_type.elements.len() as c_int);
        put_optional(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        put_optional(enumtype, EventType::get_enum(event_index));
        put_optional(bind, MPI_T_BIND_NO_OBJECT);
        put_empty_info(info)
    })
}

/// Allocates a registration for an event type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_handle_alloc(
    event_index: c_int, obj_handle: *mut c_void, info: MPI_Info, event_registration: *mut MPI_T_event_registration,
) -> c_int {
    tool_call!(T_event_handle_alloc(event_index, obj_handle, info, event_registration) => {
        Info::from_handle(info)?;
        put!(event_registration, Registration::alloc(event_index)?)
    })
}

/// Frees a registration, and calls `free_cb_function` after its running callbacks return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_handle_free(
    event_registration: MPI_T_event_registration, user_data: *mut c_void,
    free_cb_function: Option<MPI_T_event_free_cb_function>,
) -> c_int {
    tool_call!(T_event_handle_free(event_registration, user_data, free_cb_function) =>
        Registration::free(event_registration, free_cb_function, user_data))
}

/// Accepts and ignores hints for a registration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_handle_set_info(
    event_registration: MPI_T_event_registration, info: MPI_Info,
) -> c_int {
    tool_call!(T_event_handle_set_info(event_registration, info) =>
        REGISTRATIONS.get(event_registration).and(Info::from_handle(info)).map(drop))
}

/// The hints that a registration uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_handle_get_info(
    event_registration: MPI_T_event_registration, info_used: *mut MPI_Info,
) -> c_int {
    tool_call!(T_event_handle_get_info(event_registration, info_used) => {
        REGISTRATIONS.get(event_registration)?;
        put!(info_used, Info::default().into_handle()?)
    })
}

/// Sets the callback for one safety level. NULL removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_register_callback(
    event_registration: MPI_T_event_registration, cb_safety: MPI_T_cb_safety, info: MPI_Info, user_data: *mut c_void,
    event_cb_function: Option<MPI_T_event_cb_function>,
) -> c_int {
    tool_call!(T_event_register_callback(event_registration, cb_safety, info, user_data, event_cb_function) => {
        Info::from_handle(info)?;
        REGISTRATIONS.get(event_registration)?.set_callback(cb_safety, event_cb_function, user_data)
    })
}

/// Accepts and ignores hints for a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_callback_set_info(
    event_registration: MPI_T_event_registration, cb_safety: MPI_T_cb_safety, info: MPI_Info,
) -> c_int {
    tool_call!(T_event_callback_set_info(event_registration, cb_safety, info) =>
        REGISTRATIONS.get(event_registration).and(get_safety_index(cb_safety)).and(Info::from_handle(info)).map(drop))
}

/// The hints that a callback uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_callback_get_info(
    event_registration: MPI_T_event_registration, cb_safety: MPI_T_cb_safety, info_used: *mut MPI_Info,
) -> c_int {
    tool_call!(T_event_callback_get_info(event_registration, cb_safety, info_used) => {
        REGISTRATIONS.get(event_registration).and(get_safety_index(cb_safety))?;
        put!(info_used, Info::default().into_handle()?)
    })
}

/// Sets the handler for events dropped because no callback had the required safety level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_set_dropped_handler(
    event_registration: MPI_T_event_registration, dropped_cb_function: Option<MPI_T_event_dropped_cb_function>,
) -> c_int {
    tool_call!(T_event_set_dropped_handler(event_registration, dropped_cb_function) =>
        REGISTRATIONS.get(event_registration).map(|registration| registration.on_dropped.set(dropped_cb_function)))
}

/// One element of an event, from inside its callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_read(
    event_instance: MPI_T_event_instance, element_index: c_int, buffer: *mut c_void,
) -> c_int {
    tool_call!(T_event_read(event_instance, element_index, buffer) => {
        let (instance, buffer) = (INSTANCES.get(event_instance)?, buffer.cast::<c_int>());
        let element = instance.elements.get(element_index as usize);
        put!(buffer, *element.ok_or_else(|| error!(MPI_T_ERR_INVALID_INDEX, "element_index is {element_index}, which is out of range"))?)
    })
}

/// All the elements of an event, from inside its callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_copy(event_instance: MPI_T_event_instance, buffer: *mut c_void) -> c_int {
    tool_call!(T_event_copy(event_instance, buffer) => {
        let (instance, buffer) = (INSTANCES.get(event_instance)?, buffer.cast::<c_int>());
        array!(mut buffer, instance.elements.len()).map(|buffer| buffer.copy_from_slice(&instance.elements))
    })
}

/// The timestamp of an event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_get_timestamp(
    event_instance: MPI_T_event_instance, event_timestamp: *mut MPI_Count,
) -> c_int {
    tool_call!(T_event_get_timestamp(event_instance, event_timestamp) =>
        put!(event_timestamp, INSTANCES.get(event_instance)?.timestamp))
}

/// The source of an event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_event_get_source(
    event_instance: MPI_T_event_instance, source_index: *mut c_int,
) -> c_int {
    tool_call!(T_event_get_source(event_instance, source_index) =>
        INSTANCES.get(event_instance).and_then(|_| put!(source_index, 0)))
}
