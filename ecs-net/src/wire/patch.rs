//! A value on the wire: all of its bytes, or the runs of them that have changed.

use smallvec::SmallVec;

use super::{Outcome, Reader, put};
use crate::DisconnectReason;

/// The unit in which changes are found and sent. It is the size of an `f32`, which is what changes most.
pub(crate) const WORD: usize = 4;

/// Starts the description of a value. `mark` is set for a value that is removed, in a batch, and for one that waits
/// for a batch, elsewhere. A run of descriptions ends with a zero.
#[inline]
pub(crate) fn put_head(bytes: &mut Vec<u8>, kind: u32, mark: bool, is_partial: bool) {
    put(bytes, (u64::from(kind) + 1) << 2 | u64::from(mark) << 1 | u64::from(is_partial));
}

/// Which bytes of a value are sent.
#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    /// The length of the whole value.
    pub(crate) len: usize,
    /// How many of its bytes are sent.
    pub(crate) sent: usize,
    /// For each run, the words before it and the words in it. `None` if all is sent.
    pub(crate) runs: Option<&'a [u8]>,
}

impl<'a> Reader<'a> {
    /// What [`put_head`] wrote: the kind, the mark, and whether runs follow.
    #[inline]
    pub(crate) fn head(&mut self) -> Outcome<Option<(usize, bool, bool)>> {
        let head = self.number()?;
        let kind = || usize::try_from((head >> 2).wrapping_sub(1)).unwrap_or(usize::MAX);
        Ok((head != 0).then(|| (kind(), head & 2 != 0, head & 1 != 0)))
    }

    /// The rest of a description, for a value of at most `limit` bytes.
    #[inline]
    pub(crate) fn patch(&mut self, is_partial: bool, limit: usize) -> Outcome<Patch<'a>> {
        let len = usize::try_from(self.number()?).ok().filter(|&len| len <= limit);
        let len = len.ok_or_else(|| DisconnectReason::over_limit("max_value_bytes"))?;
        let mut patch = Patch { len, sent: len, runs: None };
        if is_partial {
            patch.runs = Some(self.slice()?);
            let mut sent = 0;
            patch.for_each_run(|start, end| sent += end - start)?;
            patch.sent = sent;
        }
        Ok(patch)
    }
}

impl Patch<'_> {
    #[inline]
    fn for_each_run(&self, mut visit: impl FnMut(usize, usize)) -> Outcome {
        let (mut runs, mut word) = (Reader(self.runs.unwrap_or_default()), 0u64);
        while !runs.is_empty() {
            let start = word.saturating_add(runs.number()?);
            word = start.saturating_add(runs.number()?);
            if start == word || word > self.len.div_ceil(WORD) as u64 {
                return Err(DisconnectReason::malformed("a change lies outside its value"));
            }
            visit(start as usize * WORD, (word as usize).saturating_mul(WORD).min(self.len));
        }
        Ok(())
    }

    /// Writes the bytes that were sent into `value`, and returns whether that changed it.
    #[inline]
    pub(crate) fn apply(&self, mut sent: &[u8], value: &mut SmallVec<[u8; 16]>) -> Outcome<bool> {
        let mut is_changed = value.len() != self.len;
        if self.len > value.len() + sent.len() {
            return Err(DisconnectReason::malformed("a value grows by more than was sent"));
        }
        value.resize(self.len, 0);
        let mut write = |start: usize, end: usize| {
            let new;
            (new, sent) = sent.split_at(end - start);
            is_changed = is_changed || value[start..end].iter().ne(new);
            value[start..end].copy_from_slice(new);
        };
        match self.runs {
            Some(_) => self.for_each_run(write)?,
            None => write(0, self.len),
        }
        if value.spilled() && value.capacity() > 2 * self.len {
            value.shrink_to_fit();
        }
        Ok(is_changed)
    }
}
