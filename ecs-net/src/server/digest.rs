//! This tick's changes, close together in memory and ready to send.
//!
//! Most connections lack of a ghost just what this tick changed. Working that out once spares each of them a visit to
//! the ghost's record, which is most of what a tick would cost.

use super::part::{Bytes, Entry};
use super::records::{Record, change};
use crate::bits::Slot;

/// How many bytes of an entry a summary has room for.
const INLINE: usize = 26;
/// A longer value is left to each connection.
const LARGEST: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Summary {
    /// The [`change`] flags.
    pub(super) changes: u8,
    /// The entry is all that a connection lacks, if it has values that are at most so many ticks old. 0 if there is
    /// no entry.
    reach: u8,
    shape_len: u16,
    sent_len: u16,
    /// The shape and then the bytes that are sent or, if those do not fit, where they are in `overflow`.
    bytes: [u8; INLINE],
}

impl Summary {
    /// About how much of a packet its entry takes, if it has one.
    #[inline]
    pub(super) fn size(&self) -> Option<usize> {
        (self.reach != 0).then(|| usize::from(self.sent_len) + 2)
    }
}

#[derive(Default)]
pub(super) struct Digest {
    /// For each slot that has changed, the position of its summary.
    positions: Vec<u32>,
    summaries: Vec<Summary>,
    overflow: Vec<u8>,
    entry: Entry,
}

impl Digest {
    pub(super) fn clear(&mut self) {
        self.summaries.clear();
        self.overflow.clear();
    }

    #[inline]
    pub(super) fn add(&mut self, slot: Slot, record: &Record, tick: u64) {
        let mut summary = Summary {
            changes: record.changes,
            reach: 0,
            shape_len: 0,
            sent_len: 0,
            bytes: [0; INLINE],
        };
        if let Some(since) = (record.changes == change::VALUES).then(|| self.fill(record, tick))
            && let Entry { shape, sent, .. } = &self.entry
            && let (Ok(shape_len), Ok(sent_len)) = (shape.len().try_into(), sent.len().try_into())
        {
            (summary.shape_len, summary.sent_len) = (shape_len, sent_len);
            summary.reach = (tick - since).try_into().unwrap_or(u8::MAX);
            if shape.len() + sent.len() <= INLINE {
                summary
                    .bytes
                    .iter_mut()
                    .zip(shape.iter().chain(sent))
                    .for_each(|(to, from)| *to = *from);
            } else {
                summary.bytes[..size_of::<usize>()]
                    .copy_from_slice(&self.overflow.len().to_ne_bytes());
                self.overflow.extend_from_slice(shape);
                self.overflow.extend_from_slice(sent);
            }
        }
        self.positions.resize(self.positions.len().max(slot + 1), 0);
        self.positions[slot] = self.summaries.len() as u32;
        self.summaries.push(summary);
    }

    /// Makes `entry` this tick's changes, and returns the last tick at which anything else changed.
    #[inline]
    fn fill(&mut self, record: &Record, tick: u64) -> u64 {
        let mut since = 0;
        self.entry.clear();
        for part in record.parts.iter().filter(|part| part.is_present && !part.is_link) {
            if part.changed != tick || part.is_private || part.bytes.len() > LARGEST {
                since = since.max(part.changed);
            } else if part.put_changes((tick - 1, tick), None, &mut self.entry) {
                since = since.max(part.changed_before(tick));
            }
        }
        self.entry.shape.push(0);
        since
    }

    /// That of a slot that has changed.
    #[inline]
    pub(super) fn summary(&self, slot: Slot) -> &Summary {
        &self.summaries[self.positions[slot] as usize]
    }

    /// A summary's entry, if that is all that a connection lacks whose values are `age` ticks old.
    #[inline]
    pub(super) fn entry<'a>(&'a self, summary: &'a Summary, age: u64) -> Option<Bytes<'a>> {
        if !(1..=summary.reach.into()).contains(&age) {
            return None;
        }
        let len = usize::from(summary.shape_len) + usize::from(summary.sent_len);
        let bytes = match summary.bytes.get(..len) {
            Some(bytes) => bytes,
            None => &self.overflow[usize::from_ne_bytes(*summary.bytes.first_chunk()?)..][..len],
        };
        let (shape, sent) = bytes.split_at(summary.shape_len.into());
        Some(Bytes { shape, sent })
    }
}
