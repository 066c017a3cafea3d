//! Ghosts that wait for room in a budget. Each gets its place as it joins, so the queue is never sorted.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::bits::{Bits, Slot};

/// The distance between two ordinary ghosts, which leaves places between them.
const SPACING: u64 = 1 << 10;
/// Below this length, entries that are no longer wanted are left to reach the front.
const UNTIDY: usize = 1024;

/// A ghost of importance `n` joins it an `n`th of the way from the front. So it comes round `n` times as often as an
/// ordinary one, and yet the front keeps moving, and reaches every ghost.
///
/// A slot stays in it after it is no longer wanted, and can be in it twice. Whoever takes one must check it.
#[derive(Default)]
pub(super) struct Queue {
    /// Those that have no place yet.
    joining: Vec<Slot>,
    /// By place. Most ghosts are ordinary, and need no heap.
    ordinary: VecDeque<(u64, Slot)>,
    important: BinaryHeap<Reverse<(u64, Slot)>>,
    /// The place of the last one that was taken.
    front: u64,
    len_when_tidied: usize,
}

impl Queue {
    #[inline]
    pub(super) fn push(&mut self, slot: Slot) {
        self.joining.push(slot);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn len(&self) -> usize {
        self.joining.len() + self.ordinary.len() + self.important.len()
    }

    /// Gives a place to each ghost that has been pushed.
    pub(super) fn admit(
        &mut self,
        importance: impl Fn(Slot) -> u64,
        is_wanted: impl Fn(Slot) -> bool,
    ) {
        if self.len() == self.joining.len() {
            self.front = 0;
            self.ordinary.clear();
        }
        let mut distance = self.len() as u64 * SPACING;
        for slot in self.joining.drain(..) {
            distance += SPACING;
            match importance(slot) {
                1 => {
                    let last = self.ordinary.back().map_or(0, |&(place, _)| place);
                    self.ordinary.push_back((last.max(self.front + distance), slot));
                }
                n => self.important.push(Reverse((self.front + distance.div_ceil(n), slot))),
            }
        }
        if self.len() > 2 * self.len_when_tidied + UNTIDY {
            let mut seen = Bits::default();
            self.important.retain(|&Reverse((_, slot))| is_wanted(slot) && seen.set(slot, true));
            self.ordinary.retain(|&(_, slot)| is_wanted(slot) && seen.set(slot, true));
            self.len_when_tidied = self.len();
        }
    }

    /// Offers ghosts to `take`, from the front, until it refuses one.
    #[inline]
    pub(super) fn take_while(&mut self, mut take: impl FnMut(Slot) -> bool) {
        loop {
            let ordinary = self.ordinary.front().copied();
            let important = self.important.peek().map(|first| first.0);
            let Some(first @ (place, slot)) = ordinary.into_iter().chain(important).min() else {
                self.ordinary.shrink_to(UNTIDY);
                return self.joining.shrink_to(UNTIDY);
            };
            if !take(slot) {
                return;
            }
            self.front = place;
            if ordinary == Some(first) {
                self.ordinary.pop_front();
            } else {
                self.important.pop();
            }
        }
    }
}
