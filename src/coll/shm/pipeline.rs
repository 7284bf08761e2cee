//! The general path: runs the rounds of a [`Schedule`] as a future, writing ahead of the round that it reads.

use super::exchange::{Schedule, get_shm_len};
use super::prefetch::{prefetch_next_write, spin_wait};
use super::segment::{SLOT_COUNT, ShmCollSegment};
use super::slot::{Round, SlotWriter, encode_header};
use crate::coll::context::CollContext;
use crate::coll::signature::{CallForm, Signature};
use crate::progress;

struct Pipeline<'a> {
    segment: &'a ShmCollSegment,
    schedule: Schedule,
    signature: Signature,
    form: CallForm,
    first_round: u64,
    /// The maximum total length that this rank and its sources have published so far.
    max_total_len: usize,
    written_count: usize,
    read_count: usize,
    /// The first source whose slot in round `read_count` is not known to be published.
    next_source: usize,
}

/// Runs one round, and then as many more as the longest published total length needs.
#[inline(always)]
pub fn run_rounds(
    context: &CollContext, segment: &ShmCollSegment, schedule: Schedule, mut write_slot: impl FnMut(&mut SlotWriter),
    mut read_slots: impl FnMut(Round),
) -> impl Future<Output = ()> {
    let (pattern, first_round) = (schedule.pattern, segment.released_round.get() + 1);
    let mut pipeline = Pipeline {
        segment,
        schedule,
        signature: context.signature,
        form: context.guard.form,
        first_round,
        max_total_len: if pattern.is_writer { get_shm_len(schedule.total_len) } else { 0 },
        // The fast path may have published the first round before it declined.
        written_count: usize::from(segment.published_round.get() == first_round),
        read_count: 0,
        next_source: pattern.first_source,
    };
    async move {
        while pipeline.has_round(pipeline.read_count) {
            let mut can_spin = pipeline.form == CallForm::Blocking;
            progress::poll_until(
                #[inline(always)]
                || {
                    let mut is_wakeup_requested = false;
                    while !(pipeline.write_ahead(&mut write_slot)
                        && pipeline.poll_sources(std::mem::take(&mut can_spin)))
                    {
                        if std::mem::replace(&mut is_wakeup_requested, true) || !progress::is_wakeup_armed() {
                            return None;
                        }
                        segment.request_wakeup();
                    }
                    Some(())
                },
            )
            .await;
            let round = pipeline.get_round(pipeline.read_count);
            read_slots(round);
            let pattern = pipeline.schedule.pattern;
            round.release(pattern.get_remote_source_count() == segment.size - 1, pattern.is_writer);
            (pipeline.read_count, pipeline.next_source) = (round.index + 1, pattern.first_source);
        }
    }
}

impl<'a> Pipeline<'a> {
    #[inline(always)]
    fn has_round(&self, index: usize) -> bool {
        index == 0 || index * self.schedule.chunk_size.select(self.max_total_len) < self.max_total_len
    }

    #[inline(always)]
    fn get_round(&self, index: usize) -> Round<'a> {
        Round::new(self.segment, self.first_round + index as u64, index)
    }

    /// Publishes as many slots as possible. Returns whether this rank has none left to write in round `read_count`.
    #[inline(always)]
    fn write_ahead(&mut self, write_slot: &mut impl FnMut(&mut SlotWriter)) -> bool {
        if !self.schedule.pattern.is_writer {
            return true;
        }
        // A shallow pipeline keeps the buffers in cache. A deep one saves context switches.
        let depth = if self.segment.is_oversubscribed { SLOT_COUNT } else { 2 };
        while self.has_round(self.written_count)
            && self.written_count < self.read_count + depth
            && let round = self.get_round(self.written_count)
            && round.is_writable()
        {
            let mut writer = round.begin_write();
            write_slot(&mut writer);
            let buffer_len = writer.publish(encode_header(self.schedule.total_len, self.signature));
            self.written_count += 1;
            if !self.has_round(self.written_count) {
                prefetch_next_write(round, buffer_len);
            }
        }
        self.written_count > self.read_count
    }

    /// Returns whether all sources have published round `read_count`. Aborts if the signature of one differs.
    #[inline(always)]
    fn poll_sources(&mut self, can_spin: bool) -> bool {
        let (segment, round) = (self.segment, self.get_round(self.read_count));
        while self.next_source < self.schedule.pattern.end_source {
            let source = self.next_source;
            if source != segment.rank {
                if !(round.is_published(source)
                    || can_spin && spin_wait(segment, round.number, source, true, false).is_some())
                {
                    return false;
                }
                let remote_signature = round.get_signature(source);
                if remote_signature != self.signature {
                    self.signature.abort_on_mismatch(remote_signature, segment.peers[source], self.form);
                }
                self.max_total_len = self.max_total_len.max(get_shm_len(round.get_total_len(source)));
            }
            self.next_source += 1;
        }
        true
    }
}
