//! The posted-receive queue and the unexpected-message queue (MPI 5.0, §3.5).

use super::envelope::{Context, Envelope};
use super::match_queue::MatchQueue;
use super::packet::RequestId;
use crate::runtime::Peer;
use std::ops::{Deref, DerefMut};

/// Multiplicative hashing by the golden ratio and √2, which spreads strided tags and sources over the top bits.
#[inline(always)]
fn hash_envelope(Envelope { context, source, tag }: Envelope) -> u64 {
    let [tag_hash, source_hash] = [(tag, 0x9e37_79b9_7f4a_7c15), (source, 0x6a09_e667_f3bc_c909)]
        .map(|(value, factor)| (value as u64).wrapping_mul(factor));
    context.0.wrapping_add(tag_hash).wrapping_add(source_hash)
}

/// A process and one of its requests.
type RequestKey = (Peer, RequestId);

fn hash_request_key((peer, id): RequestKey) -> u64 {
    hash_envelope(Envelope { context: Context(0), source: peer.index() as i32, tag: id.0 as i32 })
}

/// Unmatched receives, indexed by pattern and by request.
pub struct PostedQueue<T> {
    queue: MatchQueue<T, 2>,
    /// Bit `mask` is set if a pattern with that wildcard mask has ever been indexed.
    used_masks: u8,
}

impl<T> Default for PostedQueue<T> {
    fn default() -> Self {
        Self { queue: MatchQueue::default(), used_masks: 0 }
    }
}

impl<T> Deref for PostedQueue<T> {
    type Target = MatchQueue<T, 2>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.queue
    }
}

impl<T> DerefMut for PostedQueue<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.queue
    }
}

impl<T> PostedQueue<T> {
    const PATTERN_INDEX: usize = 0;
    const REQUEST_INDEX: usize = 1;

    /// Returns the position of the oldest receive that matches `message`.
    #[inline(always)]
    pub fn find_match(&mut self, message: Envelope) -> Option<usize> {
        let Self { queue, used_masks } = self;
        let is_match = |pattern: Envelope, _: &T| pattern.matches(&message);
        queue.find(
            is_match,
            #[inline(always)]
            |queue| {
                queue.update_index(Self::PATTERN_INDEX, |pattern, _| {
                    *used_masks |= 1 << pattern.get_wildcard_mask();
                    Some(hash_envelope(pattern))
                });
                let (mut remaining_masks, mut oldest) = (*used_masks, usize::MAX);
                while remaining_masks != 0 {
                    let hash = hash_envelope(message.with_wildcards(remaining_masks.trailing_zeros() as usize));
                    oldest = oldest.min(queue.search_index(Self::PATTERN_INDEX, hash, is_match).unwrap_or(usize::MAX));
                    remaining_masks &= remaining_masks - 1;
                }
                (oldest != usize::MAX).then_some(oldest)
            },
        )
    }

    /// Removes the oldest receive that matches `message`.
    #[inline(always)]
    pub fn take_match(&mut self, message: Envelope) -> Option<T> {
        self.find_match(message).and_then(|position| self.queue.take(position)).map(|(_, receive)| receive)
    }

    /// Returns the position of the receive for which `get_id` returns `id`.
    pub fn find_by_id(&mut self, id: RequestId, get_id: impl Fn(&T) -> RequestId) -> Option<usize> {
        let is_match = |_, receive: &T| get_id(receive) == id;
        self.queue.find(is_match, |queue| {
            queue.update_index(Self::REQUEST_INDEX, |_, receive| Some(hash_request_key((Peer(0), get_id(receive)))));
            queue.search_index(Self::REQUEST_INDEX, hash_request_key((Peer(0), id)), is_match)
        })
    }
}

/// Unmatched messages, with one index for each wildcard mask and a last one by the sender's request.
pub type UnexpectedQueue<T> = MatchQueue<T, { Envelope::WILDCARD_MASK_COUNT + 1 }>;

impl<T> UnexpectedQueue<T> {
    /// Returns the position of the oldest message that matches `pattern`.
    #[inline(always)]
    pub fn find_match(&mut self, pattern: Envelope) -> Option<usize> {
        let (is_match, mask) = (|message: Envelope, _: &T| pattern.matches(&message), pattern.get_wildcard_mask());
        self.find(
            is_match,
            #[inline(always)]
            |queue| {
                queue.update_index(mask, |message, _| Some(hash_envelope(message.with_wildcards(mask))));
                queue.search_index(mask, hash_envelope(pattern), is_match)
            },
        )
    }

    /// Removes the message for which `get_key` returns `key`.
    pub fn remove_by_key(
        &mut self, key: RequestKey, get_key: impl Fn(&T) -> Option<RequestKey>,
    ) -> Option<(Envelope, T)> {
        let is_match = |_, message: &T| get_key(message) == Some(key);
        let position = self.find(is_match, |queue| {
            queue.update_index(Envelope::WILDCARD_MASK_COUNT, |_, message| get_key(message).map(hash_request_key));
            queue.search_index(Envelope::WILDCARD_MASK_COUNT, hash_request_key(key), is_match)
        });
        self.take(position?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reference model is a linear search of two vectors, which is the standard's definition of matching.
    #[test]
    fn matches_like_linear_search() {
        for seed in 0..8 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut posted, mut unexpected) = (PostedQueue::default(), UnexpectedQueue::default());
            let (mut receives, mut messages) = (Vec::<(Envelope, RequestId)>::new(), Vec::new());
            let (tag_count, wildcard_probability) = (1 + random.i32(0..40), random.f32());
            for id in (0..40_000).map(RequestId) {
                let context = Context(random.u64(0..2));
                let envelope = Envelope { context, source: random.i32(0..3), tag: random.i32(0..tag_count) };
                // Alternating phases of 500 operations make each queue long.
                let send_probability = if id.0 / 500 % 2 == 0 { 0.8 } else { 0.2 };
                if random.f32() < send_probability {
                    let index = receives.iter().position(|(pattern, _)| pattern.matches(&envelope));
                    assert_eq!(posted.take_match(envelope), index.map(|index| receives.remove(index).1));
                    if index.is_none() {
                        unexpected.push(envelope, id);
                        messages.push((envelope, id));
                    }
                } else {
                    let mask = if random.f32() < wildcard_probability { random.usize(0..4) } else { 0 };
                    let pattern = envelope.with_wildcards(mask);
                    let index = messages.iter().position(|(message, _)| pattern.matches(message));
                    let position = unexpected.find_match(pattern);
                    assert_eq!(unexpected.find_match(pattern), position);
                    let expected = index.map(|index| messages.remove(index));
                    assert_eq!(position.and_then(|position| unexpected.take(position)), expected);
                    if index.is_none() {
                        posted.push(pattern, id);
                        receives.push((pattern, id));
                    }
                }
                if random.u32(..50) == 0 && !receives.is_empty() {
                    let cancelled = receives.remove(random.usize(..receives.len()));
                    let position = posted.find_by_id(cancelled.1, |&id| id).unwrap();
                    assert_eq!(posted.take(position), Some(cancelled));
                }
                posted.remove_front_while(|pattern, &id| {
                    (random.u32(..20) == 0).then(|| assert_eq!((pattern, id), receives.remove(0))).is_some()
                });
                if random.u32(..50) == 0 && !messages.is_empty() {
                    let cancelled = messages.remove(random.usize(..messages.len()));
                    for expected in [Some(cancelled), None] {
                        assert_eq!(
                            unexpected.remove_by_key((Peer(0), cancelled.1), |&id| Some((Peer(0), id))),
                            expected
                        );
                    }
                }
                assert_eq!((posted.len(), unexpected.len()), (receives.len(), messages.len()));
            }
        }
    }
}
