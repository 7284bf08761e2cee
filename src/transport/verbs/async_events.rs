//! A device's asynchronous events, which report the failures that no completion does.

use super::device::Device;
use super::layouts::*;
use super::library::ibv;
use crate::bootstrap::job_warning::warn_once;
use crate::os::process::get_host_name;
use std::ffi::CStr;
use std::io::Error;

/// Reads the events of `device` and of the other ports of its adapter. Returns the number and the error of each
/// queue pair that has failed.
#[cold]
pub fn read_async_events(device: &Device) -> Vec<(u32, Error)> {
    let mut failures = Vec::new();
    // SAFETY: the descriptor is nonblocking. The event type selects the union member, whose object cannot be destroyed
    // before the acknowledgement.
    unsafe {
        let mut event: ibv_async_event = std::mem::zeroed();
        while (ibv().ibv_get_async_event)(device.port_info.context, &mut event) == 0 {
            let description = CStr::from_ptr((ibv().ibv_event_type_str)(event.event_type)).to_string_lossy();
            let source = format!("RDMA device {} of host {}", device.port_info.name, get_host_name());
            match event.event_type {
                IBV_EVENT_QP_FATAL | IBV_EVENT_QP_REQ_ERR | IBV_EVENT_QP_ACCESS_ERR => {
                    failures.push(((*event.element.qp).qp_num, Error::other(format!("{source}: {description}"))));
                }
                IBV_EVENT_DEVICE_FATAL | IBV_EVENT_CQ_ERR | IBV_EVENT_SRQ_ERR => {
                    fatal!("{source} has failed: {description}")
                }
                // Connections survive if the link returns before their retransmissions run out.
                IBV_EVENT_PORT_ERR => {
                    let message = format!("port {} of {source} is down", event.element.port_num);
                    warn_once(&message, &message);
                }
                _ => debug!(1, "{source}: {description}"),
            }
            (ibv().ibv_ack_async_event)(&mut event);
        }
    }
    failures
}
