//! The contract of [`Interface`], tested on every implementation. Rank 0 sends, and rank 1 receives.

use super::address::OfiAddress;
use super::address_vector::{AddressVector, ProcessId};
use super::interface::{Event, Interface, RdmaOp};
use super::ofi::{self, OfiInterface, Selection};
use super::packet::{Header, Packet};
use super::shm::ShmInterface;
use super::simulated::SimulatedInterface;
use super::tcp::{PendingAccepts, Socket, TcpInterface};
use super::verbs::{self, VerbsInterface};
use crate::runtime::Peer;
use crate::runtime::wait::WakeupEvent;
use crate::shmem::Direction;
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

const SENDER: Peer = Peer(0);
const RECEIVER: Peer = Peer(1);
const TIMEOUT: Duration = Duration::from_secs(60);

struct Fixture<I> {
    /// One for each rank, or one that serves both.
    interfaces: Vec<I>,
    peers: AddressVector,
    packets: Vec<(Header, Vec<u8>)>,
    written_bytes: usize,
    completed_bytes: usize,
}

fn create_payload(len: usize, seed: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251 + seed) as u8).collect()
}

impl<I: Interface> Fixture<I> {
    fn new(interfaces: impl Into<Vec<I>>) -> Self {
        let peers = ShmInterface::without_job(RECEIVER, 2).1;
        Self { interfaces: interfaces.into(), peers, packets: Vec::new(), written_bytes: 0, completed_bytes: 0 }
    }

    fn get_interface(&mut self, peer: Peer) -> &mut I {
        let count = self.interfaces.len();
        &mut self.interfaces[peer.index() % count]
    }

    fn poll(&mut self) {
        let mut record_packet = |from: Peer, packet: Packet| {
            assert_eq!(from, SENDER);
            // SAFETY: the packet is not consumed yet.
            self.packets.push((packet.header, unsafe { packet.as_bytes() }.to_vec()));
        };
        for interface in &mut self.interfaces {
            interface.begin_poll(&mut self.peers);
            while let Some(from) = interface.get_polled_peer(0)
                && let Some(packet) = interface.peek(from)
            {
                record_packet(from, packet);
                interface.consume(from, packet);
            }
            while let Some(event) = interface.next_event() {
                match event {
                    Event::Packet(from, packet) => record_packet(from, packet),
                    Event::RemoteWriteDone { remote_request_id: 1, len } => self.written_bytes += len,
                    Event::LocalCompletion { local_request_id: 2, len } => self.completed_bytes += len,
                    _ => panic!("expected a packet, or a completion with the request id of its operation"),
                }
            }
            interface.end_poll();
        }
    }

    fn poll_until(&mut self, mut condition: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !condition(self) {
            assert!(start.elapsed() < TIMEOUT, "timed out");
            self.poll();
            std::thread::yield_now();
        }
    }

    fn try_send(&mut self, header: Header, payload: &[u8]) -> bool {
        // SAFETY: the interface provides `payload.len()` bytes.
        let pack = |destination: *mut u8| unsafe { destination.copy_from(payload.as_ptr(), payload.len()) };
        let sender = self.get_interface(SENDER);
        sender.try_send_inline(RECEIVER, header, payload.len(), pack)
            || sender.send(RECEIVER, header, payload.len(), pack)
    }

    fn expect_packets(&mut self, expected: &[(Header, Vec<u8>)]) {
        self.poll_until(|fixture| fixture.packets.len() >= expected.len());
        assert!(std::mem::take(&mut self.packets) == expected, "packets were lost, reordered or corrupted");
        self.poll_until(|fixture| fixture.get_interface(SENDER).is_delivered());
    }

    fn run_all_cases(&mut self) {
        self.check_delivers_all_sizes_in_order();
        self.check_applies_back_pressure_without_loss();
        self.check_puts_into_exposed_buffer();
        self.check_reads_and_writes_registered_memory();
    }

    fn check_delivers_all_sizes_in_order(&mut self) {
        let max_len = self.get_interface(SENDER).get_capabilities().max_payload_bytes;
        assert!(max_len >= 2048);
        let lens = (0..300).chain([2048, max_len - 1, max_len, 0]);
        let packets = Vec::from_iter(
            lens.map(|len| (Header { kind: len as u32, words: [len as u64, u64::MAX] }, create_payload(len, len))),
        );
        packets.iter().for_each(|(header, payload)| self.poll_until(|fixture| fixture.try_send(*header, payload)));
        self.expect_packets(&packets);
    }

    fn check_applies_back_pressure_without_loss(&mut self) {
        let mut accepted = Vec::new();
        while let (header, payload) = (Header { kind: 1, words: [0; 2] }, create_payload(2048, accepted.len()))
            && self.try_send(header, &payload)
        {
            accepted.push((header, payload));
            assert!(accepted.len() < 100_000, "the send queue is unbounded");
        }
        assert!(!accepted.is_empty());
        self.expect_packets(&accepted);
    }

    fn check_puts_into_exposed_buffer(&mut self) {
        const LEN: usize = (3 << 20) + 5;
        let (data, mut buffer) = (create_payload(LEN, 1), vec![0; LEN]);
        let receiver = self.get_interface(RECEIVER);
        let has_put = receiver.get_capabilities().min_put_bytes.is_some();
        // SAFETY: `buffer` and `data` outlive the put.
        unsafe {
            assert_eq!(receiver.expose_recv_buffer(SENDER, 1, buffer.as_mut_ptr(), LEN).is_some(), has_put);
            assert!(receiver.revoke_recv_buffer(RECEIVER, 1).is_none());
            assert_eq!(receiver.revoke_recv_buffer(SENDER, 1).is_some(), has_put);
            let Some(target) = receiver.expose_recv_buffer(SENDER, 1, buffer.as_mut_ptr(), LEN) else { return };
            assert!(self.get_interface(SENDER).put(RECEIVER, target, data.as_ptr(), LEN, 2));
        }
        self.poll_until(|fixture| (fixture.written_bytes, fixture.completed_bytes) == (LEN, LEN));
        assert!(buffer == data);
        assert!(self.get_interface(RECEIVER).revoke_recv_buffer(SENDER, 1).is_none());
    }

    fn check_reads_and_writes_registered_memory(&mut self) {
        let mut memory = vec![0; 64 << 10];
        let receiver = self.get_interface(RECEIVER);
        // SAFETY: `memory` outlives the registration.
        let registration = unsafe { receiver.register_memory(memory.as_mut_ptr(), memory.len()) };
        assert_eq!(registration.is_some(), receiver.get_capabilities().has_rdma);
        let Some((key, _registration)) = registration else { return };
        for len in [1, 40_000] {
            let (mut data, mut copy) = (create_payload(len, 1), vec![0; len]);
            for (direction, local) in [(Direction::ToPeer, &mut data), (Direction::FromPeer, &mut copy)] {
                self.completed_bytes = 0;
                let op = RdmaOp { owner: RECEIVER, direction, key, offset: 3 };
                // SAFETY: `local` outlives the operation.
                assert!(unsafe { self.get_interface(SENDER).start_rdma(op, local.as_mut_ptr(), len, 2) });
                self.poll_until(|fixture| fixture.completed_bytes == len);
            }
            assert!(copy == data && memory[3..3 + len] == data);
        }
    }

    /// `wakeup` is the receiver's event.
    fn check_wakes_armed_receiver(mut self, wakeup: &WakeupEvent) -> Self {
        wakeup.arm_or_sleep(|| unreachable!("the event is not armed yet"));
        self.get_interface(RECEIVER).arm();
        let header = Header { kind: 1, words: [2, 3] };
        assert!(self.try_send(header, &[]));
        assert!(wakeup.sleep(TIMEOUT), "the packet did not wake the receiver");
        self.expect_packets(&[(header, Vec::new())]);
        self
    }
}

fn connect_loopback() -> [TcpStream; 2] {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    [TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0]
}

#[test]
fn simulated_interface_conforms() {
    Fixture::new(SimulatedInterface::create_pair()).run_all_cases();
}

#[test]
fn shm_interface_conforms() {
    let [mut sender, receiver] = [SENDER, RECEIVER].map(|peer| ShmInterface::without_job(peer, 2).0);
    sender.connect(RECEIVER, receiver.memory.address).unwrap();
    let wakeup = &receiver.memory.control.wakeup;
    Fixture::new([sender, receiver]).check_wakes_armed_receiver(wakeup).run_all_cases();
}

#[test]
fn tcp_interface_conforms() {
    let wakeups: &[WakeupEvent; 2] = Box::leak(Box::default());
    let mut interfaces =
        wakeups.each_ref().map(|wakeup| TcpInterface::open(wakeup, PendingAccepts::new([0; _], drop), 2).unwrap());
    for _rail in 0..2 {
        for ((interface, stream), peer) in interfaces.iter_mut().zip(connect_loopback()).zip([RECEIVER, SENDER]) {
            interface.add_connection(peer, Socket::new(stream, String::new()).unwrap(), 1, true);
        }
    }
    Fixture::new(interfaces).check_wakes_armed_receiver(&wakeups[1]).run_all_cases();
}

/// A process has one receive queue for each device, so one interface serves both ranks.
#[test]
#[ignore = "needs an RDMA device"]
fn verbs_interface_conforms() {
    let _guard = crate::runtime::lock::guard();
    let (devices, [first, second]) = (verbs::open_devices().unwrap(), connect_loopback());
    let follower = std::thread::spawn(move || verbs::connect_rails(&second, devices, false).unwrap().unwrap());
    let mut interface = VerbsInterface::default();
    interface.add_endpoint(RECEIVER, verbs::connect_rails(&first, devices, true).unwrap().unwrap(), String::new());
    interface.add_endpoint(SENDER, follower.join().unwrap(), String::new());
    Fixture::new([interface]).run_all_cases();
}

#[test]
#[ignore = "needs libfabric, and a provider in FI_PROVIDER"]
fn ofi_interface_conforms() {
    let Selection::Found(provider) = ofi::select_provider(0) else { panic!("FI_PROVIDER selects no provider") };
    let wakeups: &[WakeupEvent; 3] = Box::leak(Box::default());
    let mut fixture = Fixture::<OfiInterface>::new([]);
    let [sender_id, receiver_id] = [SENDER, RECEIVER].map(|peer| fixture.peers.get_process_id(peer));
    let open_interface = |id, index: usize| OfiInterface::open(&provider, id, 2, &wakeups[index]).unwrap();
    let ((mut sender, _), (receiver, address)) = (open_interface(sender_id, 0), open_interface(receiver_id, 1));
    let (mut unauthenticated, _) = open_interface(ProcessId { job: !sender_id.job, rank: 0 }, 2);
    unauthenticated.connect(receiver_id, &OfiAddress { token: !address.token, ..address.clone() }).unwrap();
    sender.connect(receiver_id, &address).unwrap();
    fixture.interfaces = vec![sender, receiver];
    fixture.poll_until(|fixture| fixture.interfaces.iter_mut().all(|it| it.is_delivered() && !it.new_peers.is_empty()));
    let mut fixture = fixture.check_wakes_armed_receiver(&wakeups[1]);
    fixture.run_all_cases();
    assert_eq!(fixture.get_interface(RECEIVER).new_peers, [SENDER], "a wrong token was accepted");
    fixture.poll_until(|fixture| fixture.interfaces.iter_mut().all(OfiInterface::try_close));
}
