//! The allocator's state as lists of pages, for saves.

use alloc::vec::Vec;

use super::Entities;
use super::allocator::{Allocator, Page};
use crate::storage::{Ones, PAGE, index_at, locate};

pub(crate) struct PageLists {
    /// By ascending signature: the full pages, and the open ones in order.
    pub(crate) kinds: Vec<(u64, Vec<u32>, Vec<u32>)>,
    pub(crate) empty: Vec<u32>,
    pub(crate) retired: Vec<u32>,
}

impl Allocator {
    pub(crate) fn lists(&self) -> PageLists {
        let mut kinds: Vec<_> =
            self.open.iter().map(|open| (0, Vec::new(), open.clone())).collect();
        self.kinds.iter().for_each(|(&signature, &kind)| kinds[kind as usize].0 = signature);
        let mut retired = Vec::new();
        for (number, page) in self.pages.iter().enumerate() {
            if page.free == 0 && page.used != 0 {
                kinds[page.kind as usize].1.push(number as u32);
            }
            retired.extend(
                Ones(self.slots_of(number) & !page.free & !page.used)
                    .map(|slot| index_at(number, slot)),
            );
        }
        kinds.retain(|(_, full, open)| !full.is_empty() || !open.is_empty());
        kinds.sort_unstable_by_key(|kind| kind.0);
        PageLists { kinds, empty: self.empty.clone(), retired }
    }

    /// The allocator of `entities`, with its pages in the order of `lists` as far as that fits them.
    /// Every index is below `limit`.
    pub(crate) fn from_lists(entities: &Entities, limit: u32, lists: &PageLists) -> Self {
        let mut this = Self { limit, ..Self::new() };
        let listed = lists
            .kinds
            .iter()
            .flat_map(|(_, full, open)| [full, open])
            .chain([&lists.empty])
            .flatten();
        let listed = listed
            .map(|&page| page as usize)
            .chain(lists.retired.iter().map(|&index| locate(index).0));
        let count = listed.map(|page| page + 1).fold(entities.page_count(), usize::max);
        for number in 0..count {
            let used = entities.alive.word(number);
            this.pages.push(Page {
                free: this.slots_of(number) & !used,
                used,
                kind: 0,
                position: 0,
            });
        }
        for (number, slot) in lists.retired.iter().map(|&index| locate(index)) {
            this.pages[number].free &= !(1 << slot);
        }
        let taken = |(number, page): (usize, &Page)| {
            (this.slots_of(number) & !page.free).count_ones() as usize
        };
        this.taken = this.pages.iter().enumerate().map(taken).sum();

        let mut is_placed = alloc::vec![false; count];
        for (signature, full, open) in &lists.kinds {
            this.select(*signature);
            for number in full.iter().chain(open).map(|&number| number as usize) {
                if this.pages[number].used != 0 && !core::mem::replace(&mut is_placed[number], true)
                {
                    this.pages[number].kind = this.recent.1;
                    this.place(number);
                }
            }
        }
        // Empty pages are taken from the back, so the listed ones go there.
        let mut empty: Vec<usize> = lists.empty.iter().map(|&number| number as usize).collect();
        empty.retain(|&number| {
            this.pages[number].used == 0 && !core::mem::replace(&mut is_placed[number], true)
        });
        (0..count)
            .rev()
            .filter(|&number| !is_placed[number])
            .chain(empty)
            .for_each(|number| this.place(number));
        this
    }

    fn place(&mut self, number: usize) {
        match self.pages[number] {
            Page { free: 0, .. } => {}
            Page { used: 0, .. } => self.empty.push(number as u32),
            _ => self.list(number),
        }
    }
}

const _: () = assert!(PAGE == 64, "saves count pages of 64 indices");
