//! The allocator's state as lists of pages, for saves.

use alloc::vec::Vec;

use super::allocator::Page;
use super::{Allocator, Entities, SMALL_WORLD, Sharing};
use crate::bits::{PAGE, indices_in, locate};

pub(crate) struct PageLists {
    /// By ascending signature: the full pages, and the open ones in order.
    pub(crate) kinds: Vec<(u64, Vec<u32>, Vec<u32>)>,
    /// The empty pages among the first `SMALL_WORLD`, in order.
    pub(crate) empty: Vec<u32>,
    pub(crate) retired: Vec<u32>,
    pub(crate) sharing: Sharing,
}

impl PageLists {
    /// Each page that is in use, with its signature.
    fn labelled(&self) -> impl Iterator<Item = (usize, u64)> {
        self.kinds.iter().flat_map(|(signature, full, open)| {
            full.iter().chain(open).map(|&page| (page as usize, *signature))
        })
    }

    fn page_count(&self) -> usize {
        let labelled = self.labelled().map(|(page, _)| page);
        let empty = self.empty.iter().map(|&page| page as usize);
        let retired = self.retired.iter().map(|&index| locate(index).0);
        labelled.chain(empty).chain(retired).max().map_or(0, |last| last + 1)
    }
}

impl Allocator {
    pub(crate) fn lists(&self) -> PageLists {
        let retired = self.pages.iter().enumerate().flat_map(|(number, page)| {
            indices_in(number, self.slots_of(number) & !page.free & !page.used)
        });
        PageLists {
            kinds: self.kinds.lists(&self.pages),
            empty: self.empty.clone(),
            retired: retired.collect(),
            sharing: self.sharing,
        }
    }

    /// Rebuilds the allocator for `entities`, keeping the page order of `lists` where it agrees with them.
    /// Every index is below `limit`. `label` returns the signature of a non-empty page, given its number and
    /// the signature that `lists` has for it, if any.
    pub(crate) fn from_lists(
        entities: &Entities,
        limit: u32,
        lists: &PageLists,
        label: impl Fn(usize, Option<u64>) -> u64,
    ) -> Self {
        let mut this = Self { limit, sharing: lists.sharing, ..Self::new() };
        let count = lists.page_count().max(entities.page_count());
        for number in 0..count {
            let used = entities.occupied(number);
            this.pages.push(Page::new(this.slots_of(number) & !used, used));
        }
        for (number, slot) in lists.retired.iter().map(|&index| locate(index)) {
            this.pages[number].free &= !(1 << slot);
        }
        let taken = |(number, page): (usize, &Page)| {
            (this.slots_of(number) & !page.free).count_ones() as usize
        };
        this.taken = this.pages.iter().enumerate().map(taken).sum();

        // Pages are taken from the back of a list, so build it in reverse: pages in `lists` are then taken
        // before those that a hand edit left out. A page that is listed twice is placed only once.
        let mut is_placed = alloc::vec![false; count];
        let mut place = |number: usize| !core::mem::replace(&mut is_placed[number], true);
        let listed: Vec<_> = lists.labelled().map(|(page, label)| (page, Some(label))).collect();
        let mut in_use: Vec<(u64, usize)> = (listed.into_iter().rev())
            .chain((0..count).map(|number| (number, None)))
            .filter(|&(number, _)| this.pages[number].used != 0 && place(number))
            .map(|(number, listed)| (label(number, listed), number))
            .collect();
        in_use.reverse();
        // Sorted, so that each new kind is appended to the sorted table of kinds, not inserted in it.
        in_use.sort_by_key(|&(signature, _)| signature);
        for (signature, number) in in_use {
            this.pages[number].kind = this.kinds.gain_page(signature);
            if this.pages[number].free != 0 {
                this.list(number);
            }
        }
        let listed = lists.empty.iter().rev().map(|&number| number as usize);
        for number in listed.chain(0..count) {
            if place(number) && this.pages[number].free != 0 {
                this.note_empty(number);
            }
        }
        this.empty.reverse();
        this.drop_last_empty_pages();
        this
    }
}

const _: () = assert!(PAGE == 64 && SMALL_WORLD == 64, "saves depend on both numbers");
