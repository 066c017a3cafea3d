//! One type's value on one ghost, and when each few bytes of it last changed.

use smallvec::SmallVec;

use super::list::List;
use crate::wire::{WORD, put, put_head, put_slice};

/// A value that is mostly rewritten, in more bytes than this, counts as added anew. It then goes by the stream, and
/// does not take the ghost's small values there with it.
const LARGE_CHANGE: usize = 1024;

pub(super) struct Part {
    pub(super) kind: u32,
    pub(super) is_link: bool,
    pub(super) is_private: bool,
    pub(super) is_present: bool,
    /// The tick at which it last changed, came or went. Edits of a list's links do not count.
    pub(super) changed: u64,
    /// The tick of the last change that only a batch can carry: it came, it went, or it is a link.
    pub(super) restructured: u64,
    /// Of a list, only its other fields.
    pub(super) bytes: SmallVec<[u8; 16]>,
    /// For each word, the low bits of the tick at which it last changed. When those come round again, a word that
    /// has long been still is sent once too often, which does no harm.
    words: SmallVec<[u16; 8]>,
    pub(super) list: Option<Box<List>>,
}

impl Part {
    pub(super) fn absent(kind: u32, is_link: bool, is_private: bool) -> Self {
        Self {
            kind,
            is_link,
            is_private,
            is_present: false,
            changed: 0,
            restructured: 0,
            bytes: SmallVec::new(),
            words: SmallVec::new(),
            list: None,
        }
    }

    /// Returns whether that changed anything.
    #[inline]
    pub(super) fn store(&mut self, value: Option<&[u8]>, tick: u64) -> bool {
        if self.is_present == value.is_some() && self.bytes.iter().eq(value.unwrap_or_default()) {
            return false;
        }
        let new = value.unwrap_or_default();
        let mut changed_bytes = 0;
        if !self.is_link {
            self.words.resize(new.len().div_ceil(WORD), 0);
            let ((words, rest), (old, old_rest)) =
                (new.as_chunks::<WORD>(), self.bytes.as_chunks());
            let is_same = words.iter().enumerate().map(|(at, word)| old.get(at) == Some(word));
            let is_same_rest = words.len() == old.len() && rest.iter().eq(old_rest);
            for (is_same, changed) in is_same.chain([is_same_rest]).zip(&mut self.words) {
                if !is_same {
                    *changed = tick as u16;
                    changed_bytes += WORD;
                }
            }
        }
        if self.is_link
            || self.is_present != value.is_some()
            || changed_bytes > LARGE_CHANGE.max(new.len() / 2)
        {
            self.restructured = tick;
        }
        if self.bytes.len() == new.len() {
            self.bytes.copy_from_slice(new);
        } else {
            self.bytes = SmallVec::from_slice(new);
            self.words.shrink_to_fit();
        }
        (self.is_present, self.changed) = (value.is_some(), tick);
        true
    }

    /// Appends the description and the bytes of the whole value, or says that it is gone.
    pub(super) fn put_whole(&self, bytes: &mut Vec<u8>) {
        put_head(bytes, self.kind, !self.is_present, false);
        if self.is_present {
            put_slice(bytes, &self.bytes);
        }
    }

    /// Appends what turns the value of any tick from `since` on into that of `tick`: a description to `shape`, and
    /// the bytes to `sent`. It `needs` the batch of that tick, if any. Returns whether some words are left out.
    #[inline]
    pub(super) fn put_changes(
        &self,
        (since, tick): (u64, u64),
        needs: Option<u64>,
        Entry { shape, sent, runs }: &mut Entry,
    ) -> bool {
        let is_new = |changed: u16| u64::from((tick as u16).wrapping_sub(changed)) < tick - since;
        let (start, mut last_end, mut word) = (sent.len(), 0, 0);
        runs.clear();
        for run in self.words.chunk_by(|&a, &b| is_new(a) == is_new(b)) {
            let end = word + run.len();
            if is_new(run[0]) {
                put(runs, (word - last_end) as u64);
                put(runs, run.len() as u64);
                sent.extend_from_slice(&self.bytes[word * WORD..self.bytes.len().min(end * WORD)]);
                last_end = end;
            }
            word = end;
        }
        let saved = self.bytes.len() - (sent.len() - start);
        let is_partial = saved > runs.len() + 1;
        put_head(shape, self.kind, needs.is_some(), is_partial);
        if let Some(batch) = needs {
            put(shape, tick - batch);
        }
        put(shape, self.bytes.len() as u64);
        if is_partial {
            put_slice(shape, runs);
        } else if saved != 0 {
            sent.truncate(start);
            sent.extend_from_slice(&self.bytes);
        }
        is_partial
    }

    /// The last tick at which a word changed that has not changed at `tick`, or a later one.
    #[inline]
    pub(super) fn changed_before(&self, tick: u64) -> u64 {
        let ages = self.words.iter().map(|&changed| (tick as u16).wrapping_sub(changed));
        ages.filter(|&age| age != 0).min().map_or(0, |age| tick.saturating_sub(age.into()))
    }
}

/// One ghost's changed values, as they are put together.
#[derive(Default)]
pub(super) struct Entry {
    /// Which bytes of which values follow. Many ghosts change alike, and a packet says it once for them all.
    pub(super) shape: Vec<u8>,
    pub(super) sent: Vec<u8>,
    runs: Vec<u8>,
}

impl Entry {
    pub(super) fn clear(&mut self) {
        self.shape.clear();
        self.sent.clear();
    }
}

/// An [`Entry`], wherever it is kept.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub(super) shape: &'a [u8],
    pub(super) sent: &'a [u8],
}
