//! Collective creation of shared-memory segments, including the segment of the shared-memory collectives.

use super::comm::{CollComm, wrap_slice};
use super::context::CollContext;
use super::members::Placement;
use super::pt2pt::{agree_on_value, bcast_binomial};
use super::shm::{ShmCollSegment, idle_segments};
use super::signature::CallForm;
use crate::p2p;
use crate::shmem::CountedSegment;
use std::num::NonZeroU64;

/// A team with fewer calls would not recover the cost of looking for an idle segment.
const MIN_CALLS_BEFORE_REUSE: u64 = 2;

struct CreationAttempt {
    /// The attempt follows this multiple of `FERRY_COLL_SHM_DELAY` calls.
    delay_factor: u64,
    /// The attempt fails if a member's teams already use this many segments.
    max_segments: usize,
}

/// Creating a segment costs as much as it saves in some hundred small collectives. Only the first few teams therefore
/// get one early. The last limit bounds the memory and the mappings of a process.
const CREATION_ATTEMPTS: [CreationAttempt; 2] =
    [CreationAttempt { delay_factor: 1, max_segments: 4 }, CreationAttempt { delay_factor: 32, max_segments: 64 }];

impl<'a> CollContext<'a> {
    /// Maps `len` zeroed bytes on all ranks. Returns `None` on all ranks if they are not on one node, if mapping fails
    /// on any, or if any passes false for `is_enabled`.
    pub async fn create_shared_segment(&self, len: usize, is_enabled: bool) -> Option<CountedSegment> {
        if !self.members.is_intranode() {
            return None;
        }
        let (peers, mut segment) = (self.members.group.peers(), None);
        if self.rank() == 0 && is_enabled {
            segment = p2p::with_transport(|transport| {
                let segment = transport.create_segment(CountedSegment::get_segment_len(len, peers.len()), 1).ok()?;
                let foreign_pids = peers.iter().map(|&peer| transport.get_foreign_pid(peer)).collect();
                Some(CountedSegment::new(segment, len, 0, foreign_pids))
            });
        }
        let mut extent = [segment.as_ref().map(CountedSegment::extent).unwrap_or_default()];
        // SAFETY: `extent` outlives the broadcast.
        bcast_binomial(self, &unsafe { wrap_slice(&mut extent) }, 0).await;
        if self.rank() != 0 && is_enabled && extent[0].len > 0 {
            let attached = p2p::with_transport(|transport| transport.attach_segment(peers[0], extent[0], 1).ok());
            segment = attached.map(|segment| CountedSegment::new(segment, len, self.rank(), Vec::new()));
        }
        let is_mapped_by_all = agree_on_value(self, segment.is_some().into()).await;
        segment.filter(|_| is_mapped_by_all)
    }

    /// Returns the members' segment if it exists and no older call is active.
    #[inline(always)]
    pub(super) fn try_get_segment(&self) -> Option<&'a ShmCollSegment> {
        self.members.segment.get()?.as_ref().filter(|_| self.guard.is_oldest())
    }

    /// Whether [`Self::wait_for_segment`] may return a segment. Reusing one costs a barrier, so it is tried before
    /// creation is due only in a call that `is_synchronizing` anyway.
    #[inline(always)]
    pub(super) fn can_wait_for_segment(&self, is_synchronizing: bool) -> bool {
        let can_reuse = is_synchronizing
            && self.guard.form == CallForm::Blocking
            && self.guard.number >= MIN_CALLS_BEFORE_REUSE
            && !self.members.has_tried_reuse.get();
        // Whether an older call is active differs between ranks, so every call must use a segment that exists.
        self.members.segment.get().map_or_else(|| can_reuse || self.get_due_attempt().is_some(), Option::is_some)
    }

    #[inline(always)]
    fn get_due_attempt(&self) -> Option<&'static CreationAttempt> {
        let attempt = CREATION_ATTEMPTS.get(usize::from(self.members.failed_creation_count.get()))?;
        (self.guard.number >= attempt.delay_factor * u64::from(self.settings().coll_shm_delay)).then_some(attempt)
    }

    /// Waits for all older calls, and reuses or creates the members' segment on first use.
    pub(super) async fn wait_for_segment(&self) -> Option<&'a ShmCollSegment> {
        let members = self.members;
        if members.size == 1 || !matches!(members.get_placement(), Placement::Flat) {
            return members.segment.get_or_init(|| None).as_ref();
        }
        self.guard.wait_until_oldest().await;
        if !members.has_tried_reuse.replace(true)
            && let Some(segment) = self.try_reuse_segment().await
        {
            _ = members.segment.set(Some(segment));
        }
        if let (None, Some(attempt)) = (members.segment.get(), self.get_due_attempt()) {
            let is_below_limit = ShmCollSegment::count_mapped() - idle_segments::len() < attempt.max_segments;
            match self.create_shared_segment(ShmCollSegment::get_len(members.size), is_below_limit).await {
                Some(memory) => {
                    let segment = ShmCollSegment::new(memory, members.group.peers(), members.rank, members.context);
                    _ = members.segment.set(Some(segment));
                }
                None => members.failed_creation_count.update(|count| count + 1),
            }
        }
        members.segment.get()?.as_ref()
    }

    /// Returns a segment that is idle on all members.
    async fn try_reuse_segment(&self) -> Option<ShmCollSegment> {
        let segment = idle_segments::take(self.members.group.peers());
        let state_id = segment.as_ref().and_then(ShmCollSegment::get_state_id).map_or(0, NonZeroU64::get);
        // A rejected segment is dropped. Another member may have evicted it, so that it would be rejected every time.
        let is_idle_on_all = agree_on_value(self, state_id).await;
        segment.filter(|_| is_idle_on_all).inspect(|_| debug!(1, "{} ranks reuse a collective segment", self.size()))
    }
}
