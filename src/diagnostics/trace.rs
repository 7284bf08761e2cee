//! `--trace`: a timeline of calls and messages, in the Trace Event Format that Perfetto and Chrome open.

use super::calls::CallFrame;
use super::gather::gather_bytes;
use super::naming;
use crate::bootstrap::job;
use crate::comm::Comm;
use crate::os::arch::{self, get_wall_clock_nanos};
use crate::os::descriptors::run_with_stdio_reserved;
use crate::os::process::get_host_name;
use crate::p2p::{Destination, Envelope};
use crate::report::Process;
use crate::runtime::hash::FxHashMap;
use crate::runtime::{process, settings};
use indexmap::IndexSet;
use serde_json::json;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

pub struct Trace {
    path: PathBuf,
    events: Vec<Event>,
    max_events: usize,
    /// The number of messages for each envelope and destination, counted separately by the sender and the receiver.
    message_counts: FxHashMap<(Envelope, Process, FlowEnd), u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FlowEnd {
    Send,
    Receive,
}

struct Event {
    thread: usize,
    time: u64,
    kind: EventKind,
}

enum EventKind {
    Call { name: &'static str, duration: u64, bytes: u64 },
    Flow { id: u64, end: FlowEnd, tag: Option<i32> },
}

impl Trace {
    pub fn new(path: &str) -> Self {
        let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        if let Some(job) = job::current().filter(|job| job.is_spawned) {
            path.add_extension(&job.name);
        }
        Self {
            path,
            events: Vec::new(),
            max_events: settings().trace_events as usize,
            message_counts: FxHashMap::default(),
        }
    }

    fn is_full(&self) -> bool {
        self.events.len() >= self.max_events
    }

    /// Returns the id that both ends derive for the next message with `envelope` to `to`, unless the trace is full.
    fn next_flow_id(&mut self, envelope: Envelope, to: Process, end: FlowEnd) -> Option<u64> {
        if self.is_full() {
            return None;
        }
        let count = self.message_counts.entry((envelope, to, end)).or_default();
        *count += 1;
        Some(envelope.context.derive([envelope.source as u64, envelope.tag as u64, to.job, to.rank.into(), *count]).0)
    }

    pub fn next_receive_flow_id(&mut self, envelope: Envelope) -> Option<u64> {
        self.next_flow_id(envelope, naming::get_local_process(), FlowEnd::Receive)
    }

    pub fn record_send(&mut self, to: Destination) {
        if let Some(id) = self.next_flow_id(to.envelope, naming::get_process(to.peer), FlowEnd::Send) {
            self.record(get_wall_clock_nanos(), EventKind::Flow { id, end: FlowEnd::Send, tag: Some(to.envelope.tag) });
        }
    }

    pub fn record_receive(&mut self, id: u64) {
        self.record(get_wall_clock_nanos(), EventKind::Flow { id, end: FlowEnd::Receive, tag: None });
    }

    pub fn record_call(&mut self, frame: &CallFrame, end: u64) {
        let (name, duration) = (frame.arguments.function.name, end.saturating_sub(frame.start));
        self.record(frame.start, EventKind::Call { name, duration, bytes: frame.bytes });
    }

    fn record(&mut self, time: u64, kind: EventKind) {
        if !self.is_full() {
            self.events.push(Event { thread: arch::thread_id(), time, kind });
        }
    }

    /// Collective over `world`. Rank 0 writes the file. `start` is this rank's start time.
    pub fn write(self, world: &Comm, start: u64) {
        if self.is_full() {
            process::print_message(format_args!(
                "the trace is truncated to {} events (FERRY_TRACE_EVENTS)",
                self.max_events
            ));
        }
        let starts = world.team.run(async |call| call.allgather_value(start).await).unwrap_or_default();
        let mut json = self.to_json(world.rank, starts.into_iter().min().unwrap_or(start));
        json.insert(0, if world.rank == 0 { b'[' } else { b',' });
        if world.rank as usize == world.size() - 1 {
            json.extend(b"]\n");
        }
        // Rank 0 receives from every rank even after a file error.
        let mut file = (world.rank == 0).then(|| run_with_stdio_reserved(|| File::create(&self.path)));
        let gathered = gather_bytes(world, json, |json| {
            file = file.take().map(|file| file.and_then(|mut file| file.write_all(&json).map(|()| file)));
        });
        let path = self.path.display();
        match file.map(|file| gathered.map_err(io::Error::other).and(file)) {
            Some(Ok(_)) => process::print_message(format_args!("wrote the trace to {path}")),
            Some(Err(cause)) => process::print_message(format_args!("cannot write the trace to {path}: {cause}")),
            None => {}
        }
    }

    /// Returns this rank's events as comma-separated JSON objects, with timestamps relative to `origin`.
    fn to_json(&self, rank: i32, origin: u64) -> Vec<u8> {
        let to_microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        let name = format!("rank {rank} on {}", get_host_name());
        let mut text = json!({"ph": "M", "name": "process_name", "pid": rank + 1, "args": {"name": name}})
            .to_string()
            .into_bytes();
        let mut threads = IndexSet::new();
        for Event { thread, time, kind } in &self.events {
            // Viewers reserve pid 0 for the kernel, and require thread ids that are unique across processes.
            let (pid, tid) = (rank + 1, rank as usize + 1 + (threads.insert_full(*thread).0 << 21));
            let ts = to_microseconds(time.saturating_sub(origin));
            let event = match *kind {
                EventKind::Call { name, duration, bytes } => {
                    let duration = to_microseconds(duration);
                    json!({"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": duration, "args": {"bytes": bytes}})
                }
                // Perfetto directs a flow to the slice that starts later. A receive often starts before its send, so
                // each end is a separate slice inside the call.
                EventKind::Flow { id, end, tag } => {
                    let (name, flow) =
                        if end == FlowEnd::Send { ("sent", "flow_out") } else { ("received", "flow_in") };
                    json!({
                        "ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": 0,
                        "bind_id": format!("{id:#x}"), flow: true, "args": {"tag": tag},
                    })
                }
            };
            text.extend(b",\n");
            serde_json::to_writer(&mut text, &event).expect("writing to a vector cannot fail");
        }
        text.push(b'\n');
        text
    }
}
