//! Loom models of the slot protocol. Loom reports any access to slot data that the atomics do not order.

use super::buffer_cache::CACHE_CAPACITY;
use super::segment::{INLINE_BYTES, SLOT_COUNT, ShmCollSegment};
use super::slot::{Round, encode_header};
use crate::coll::signature::Signature;
use crate::os::sync::model;
use crate::runtime::Peer;
use memmap2::MmapRaw;

/// A length that needs a data buffer.
const BUFFERED_BYTES: usize = INLINE_BYTES + 1;

struct Rank {
    segment: ShmCollSegment,
    _mapping: MmapRaw,
}

// SAFETY: all of loom's threads run on one OS thread.
unsafe impl Send for Rank {}

fn create_ranks<const SIZE: usize>() -> [Rank; SIZE] {
    let (file, peers) = (tempfile::tempfile().unwrap(), [Peer(0); SIZE]);
    file.set_len(ShmCollSegment::get_len(SIZE) as u64).unwrap();
    std::array::from_fn(|rank| {
        let mapping = MmapRaw::map_raw(&file).unwrap();
        model::register_mapping(&mapping, &file, 0);
        // SAFETY: the mapping has the length of a segment, and is dropped after it.
        Rank { segment: unsafe { ShmCollSegment::from_raw(mapping.as_mut_ptr(), &peers, rank) }, _mapping: mapping }
    })
}

fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        loom::thread::yield_now();
    }
}

impl Rank {
    /// Runs a collective of one round, in which each writer publishes `len` bytes that equal the round number.
    fn run_round(&self, len: usize, is_writer: bool, source: Option<usize>) {
        let round = Round::new(&self.segment, self.segment.released_round.get() + 1, 0);
        if is_writer {
            wait_until(|| round.is_writable());
            let mut writer = round.begin_write();
            let data = writer.allocate(len);
            model::record_access(data, len, true);
            // SAFETY: `data` has `len` bytes.
            unsafe { data.write_bytes(round.number as u8, len) };
            writer.publish(encode_header(len, Signature::default()));
        }
        if let Some(source) = source {
            wait_until(|| round.is_published(source));
            assert_eq!(round.get_total_len(source), len);
            model::record_access(round.get_data(source), len, false);
            // SAFETY: the source has published `len` bytes.
            assert_eq!(unsafe { round.get_data(source).add(len - 1).read() }, round.number as u8);
        }
        round.release(source.is_some() && self.segment.size == 2, is_writer);
    }

    fn spawn(self, body: impl FnOnce(&Self) + Send + 'static) -> loom::thread::JoinHandle<Self> {
        model::spawn(move || {
            body(&self);
            self
        })
    }
}

#[test]
fn writer_reuses_slot_only_after_release() {
    model::check(2, 3, || {
        let [writer, reader] = create_ranks();
        (0..SLOT_COUNT).for_each(|_| writer.run_round(8, true, None));
        let reader = reader.spawn(|reader| reader.run_round(8, false, Some(0)));
        writer.run_round(8, true, None);
        reader.join().unwrap();
    });
}

#[test]
fn two_ranks_transfer_buffer_ownership() {
    model::check(2, 3, || {
        let [first, second] = create_ranks();
        let second = second.spawn(|second| (0..2).for_each(|_| second.run_round(BUFFERED_BYTES, true, Some(0))));
        (0..2).for_each(|_| first.run_round(BUFFERED_BYTES, true, Some(1)));
        second.join().unwrap();
    });
}

#[test]
fn second_arrival_reads_result_of_first() {
    fn arrive_at_node(rank: &Rank) -> bool {
        let (round, rank) = (Round::new(&rank.segment, 1, 0), rank.segment.rank);
        model::record_access(round.get_slot_buffer(rank), 8, true);
        let is_second = round.has_arrival(1) || round.record_arrival(1);
        if is_second {
            model::record_access(round.get_slot_buffer(rank ^ 1), 8, false);
        }
        is_second
    }
    model::check(2, 3, || {
        let [left, right, _] = create_ranks();
        let right = model::spawn(move || (arrive_at_node(&right), right));
        assert_ne!(arrive_at_node(&left), right.join().unwrap().0);
    });
}

#[test]
fn pool_orders_read_before_reuse() {
    model::check(2, 3, || {
        let [writer, reader] = create_ranks();
        let allocate_buffer = || {
            let (index, _) = writer.segment.buffer_cache.pop(&writer.segment.get_header().pool);
            model::record_access(writer.segment.get_buffer(0, index), 8, true);
            index
        };
        // One more buffer than the reader's cache holds, so that the reader releases some to the pool.
        let indices: Vec<_> = (0..=CACHE_CAPACITY).map(|_| allocate_buffer()).collect();
        let reader = reader.spawn(|Rank { segment, .. }| {
            for index in indices {
                model::record_access(segment.get_buffer(0, index), 8, false);
                segment.buffer_cache.push(index, &segment.get_header().pool);
            }
        });
        (0..CACHE_CAPACITY).for_each(|_| _ = allocate_buffer());
        reader.join().unwrap();
    });
}
