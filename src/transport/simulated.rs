//! A transport for unit tests: two ranks in one thread, connected by bounded queues.

use super::address_vector::AddressVector;
use super::exposed_buffers::{ExposedBuffers, OUT_OF_BOUNDS};
use super::interface::{Capabilities, Event, Interface, RemoteBuffer, RemoteKey};
use super::packet::{Header, Packet};
use crate::runtime::Peer;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// `send` returns false while this many messages are queued for the receiver.
const QUEUE_DEPTH: usize = 4;

enum Message {
    /// The payload is stored as words, for alignment.
    Packet {
        header: Header,
        payload: Vec<u64>,
        len: usize,
    },
    Put {
        request_id: u64,
        data: Vec<u8>,
    },
}

pub struct SimulatedInterface {
    pub local_peer: Peer,
    /// Indexed by receiver.
    queues: Rc<RefCell<[VecDeque<Message>; 2]>>,
    current_payload: Vec<u64>,
    exposed_buffers: ExposedBuffers<()>,
    completions: VecDeque<Event>,
}

impl SimulatedInterface {
    pub fn create_pair() -> [Self; 2] {
        let queues = Rc::default();
        [Peer(0), Peer(1)].map(|local_peer| Self {
            local_peer,
            queues: Rc::clone(&queues),
            current_payload: Vec::new(),
            exposed_buffers: ExposedBuffers::default(),
            completions: VecDeque::new(),
        })
    }
}

impl Interface for SimulatedInterface {
    type Registration = ();

    fn get_capabilities(&self) -> Capabilities {
        Capabilities { max_payload_bytes: 2048, min_put_bytes: Some(16 << 10), has_rdma: false }
    }

    fn send(&mut self, to: Peer, header: Header, len: usize, pack: impl FnOnce(*mut u8)) -> bool {
        let queue = &mut self.queues.borrow_mut()[to.index()];
        let has_space = queue.len() < QUEUE_DEPTH;
        if has_space {
            let mut payload = vec![0; len.div_ceil(8)];
            pack(payload.as_mut_ptr().cast());
            queue.push_back(Message::Packet { header, payload, len });
        }
        has_space
    }

    fn begin_poll(&mut self, _peers: &mut AddressVector) {}

    fn next_event(&mut self) -> Option<Event> {
        let from = Peer(1 - self.local_peer.0);
        match self.queues.borrow_mut()[self.local_peer.index()].pop_front() {
            Some(Message::Packet { header, payload, len }) => {
                self.current_payload = payload;
                Some(Event::Packet(from, Packet::new(header, self.current_payload.as_mut_ptr().cast(), len)))
            }
            Some(Message::Put { request_id, data }) => {
                let address = self.exposed_buffers.reserve_range(from, request_id, 0, data.len()).expect(OUT_OF_BOUNDS);
                // SAFETY: the range is within a buffer that is still exposed.
                unsafe { address.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
                Some(self.exposed_buffers.complete_range(request_id, data.len()))
            }
            None => self.completions.pop_front(),
        }
    }

    unsafe fn expose_recv_buffer(
        &mut self, writer: Peer, request_id: u64, address: *mut u8, len: usize,
    ) -> Option<RemoteBuffer> {
        self.exposed_buffers.insert(writer, request_id, address, len, ());
        Some(RemoteBuffer { remote_request_id: request_id, key: RemoteKey::default() })
    }

    fn revoke_recv_buffer(&mut self, writer: Peer, request_id: u64) -> Option<()> {
        self.exposed_buffers.revoke(writer, request_id)
    }

    unsafe fn put(&mut self, to: Peer, target: RemoteBuffer, data: *const u8, len: usize, request_id: u64) -> bool {
        // SAFETY: the caller's contract.
        let data = unsafe { std::slice::from_raw_parts(data, len) }.to_vec();
        self.queues.borrow_mut()[to.index()].push_back(Message::Put { request_id: target.remote_request_id, data });
        self.completions.push_back(Event::LocalCompletion { local_request_id: request_id, len });
        true
    }
}
