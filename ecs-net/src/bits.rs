//! A paged bitset of ghosts.

use ecs_core::{Entity, Schema, World};
use smallvec::SmallVec;

/// An entity's place in a [`Bits`]. The first word is left for [`WORLD`].
pub(crate) type Slot = usize;

/// The slot of the replicated resources.
pub(crate) const WORLD: Slot = 0;
const WORD: usize = 64;

#[inline]
pub(crate) fn slot_of(entity: Entity) -> Slot {
    (entity.index() as usize).saturating_add(WORD)
}

/// What the ghost in a slot is called on the wire.
#[inline]
pub(crate) fn number_at(slot: Slot) -> crate::wire::Number {
    slot.saturating_sub(WORD - 1) as u32
}

/// The live entity in a slot.
pub(crate) fn entity_at<S: Schema>(world: &World<S>, slot: Slot) -> Option<Entity> {
    world.entity_at(slot.checked_sub(WORD)?.try_into().ok()?)
}

/// The set bits of `word`, counted from `64 * at`.
#[inline]
pub(crate) fn ones(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(at * WORD + bit)
    })
}

/// Pages of 64 slots, in blocks of 64 pages that exist only where they are needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bits {
    /// For each block, which of its pages have members, and their words.
    blocks: Vec<(u64, Option<Box<[u64; WORD]>>)>,
}

impl Bits {
    #[inline]
    pub(crate) fn word(&self, page: usize) -> u64 {
        self.blocks
            .get(page / WORD)
            .and_then(|block| block.1.as_ref())
            .map_or(0, |words| words[page % WORD])
    }

    #[inline]
    pub(crate) fn set_word(&mut self, page: usize, word: u64) {
        if word != self.word(page) {
            self.blocks.resize_with(self.blocks.len().max(page / WORD + 1), Default::default);
            let (summary, words) = &mut self.blocks[page / WORD];
            words.get_or_insert_with(|| Box::new([0; WORD]))[page % WORD] = word;
            *summary = *summary & !(1 << (page % WORD)) | u64::from(word != 0) << (page % WORD);
        }
    }

    #[inline]
    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.word(slot / WORD) >> (slot % WORD) & 1 != 0
    }

    /// Returns whether that changed the set.
    #[inline]
    pub(crate) fn set(&mut self, slot: Slot, is_member: bool) -> bool {
        let old = self.word(slot / WORD);
        let new = old & !(1 << (slot % WORD)) | u64::from(is_member) << (slot % WORD);
        self.set_word(slot / WORD, new);
        new != old
    }

    /// Adds `len` slots from `start`, which lie in one page.
    #[inline]
    pub(crate) fn add_run(&mut self, start: Slot, len: usize) {
        self.set_word(
            start / WORD,
            self.word(start / WORD) | u64::MAX >> (WORD - len) << (start % WORD),
        );
    }

    /// The pages that have members.
    pub(crate) fn pages(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().enumerate().flat_map(|(at, block)| ones(at, block.0))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Slot> {
        self.pages().flat_map(|page| ones(page, self.word(page)))
    }

    /// Visits the members of both sets, by summary and then by word.
    #[inline]
    pub(crate) fn for_each_shared(&self, other: &Self, mut visit: impl FnMut(Slot)) {
        // With the pages found first, no unpredictable branch stands between one block's cache misses
        // and the next's.
        let mut found = SmallVec::<[_; 32]>::new();
        for (at, (ours, theirs)) in self.blocks.iter().zip(&other.blocks).enumerate() {
            if let (Some(our_words), Some(their_words)) = (&ours.1, &theirs.1)
                && ours.0 & theirs.0 != 0
            {
                let is_shared = |page: usize| u64::from(our_words[page] & their_words[page] != 0);
                let pages = (0..WORD).fold(0, |pages, page| pages | is_shared(page) << page);
                found.push((at, pages, our_words, their_words));
            }
        }
        for (at, pages, our_words, their_words) in found {
            for page in ones(0, pages) {
                ones(at * WORD + page, our_words[page] & their_words[page]).for_each(&mut visit);
            }
        }
    }

    /// Visits each page in which the sets differ, with its word in `self` and in `other`.
    pub(crate) fn for_each_difference(&self, other: &Self, mut visit: impl FnMut(usize, u64, u64)) {
        for at in 0..self.blocks.len().max(other.blocks.len()) {
            let [ours, theirs] =
                [self, other].map(|set| set.blocks.get(at).filter(|block| block.0 != 0));
            if ours != theirs {
                for page in
                    ones(at, ours.map_or(0, |block| block.0) | theirs.map_or(0, |block| block.0))
                {
                    let (ours, theirs) = (self.word(page), other.word(page));
                    if ours != theirs {
                        visit(page, ours, theirs);
                    }
                }
            }
        }
    }

    /// Swaps `self` and `new`, and adds to `pages` each page in which they differ.
    pub(crate) fn exchange(&mut self, new: &mut Self, pages: &mut Self) {
        self.for_each_difference(new, |page, _, _| _ = pages.set(page, true));
        std::mem::swap(self, new);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.iter().all(|block| block.0 == 0)
    }

    pub(crate) fn len(&self) -> usize {
        self.pages().map(|page| self.word(page).count_ones() as usize).sum()
    }

    /// Keeps the memory.
    pub(crate) fn clear(&mut self) {
        for (summary, words) in self.blocks.iter_mut().filter(|block| block.0 != 0) {
            *summary = 0;
            words.iter_mut().for_each(|words| words.fill(0));
        }
    }
}
