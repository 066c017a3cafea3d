//! Chooses entity indices so that entities spawned with the same components share pages.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::Entity;
use crate::storage::{PAGE, index_at, locate};

#[derive(Clone, Copy)]
pub(super) struct Page {
    /// Slots that can be handed out. A slot in neither mask is retired or past the limit.
    pub(super) free: u64,
    pub(super) used: u64,
    pub(super) kind: u32,
    /// Where the page stands in its kind's list, while it is in it.
    pub(super) position: u32,
}

/// The free entity indices. A *kind* is a component set, named by its signature.
#[derive(Clone)]
pub(crate) struct Allocator {
    pub(super) pages: Vec<Page>,
    /// For each kind, its pages that have both used and free slots.
    pub(super) open: Vec<Vec<u32>>,
    /// Not a hash table, since a file chooses the keys.
    pub(super) kinds: BTreeMap<u64, u32>,
    /// The last signature looked up, and its kind.
    pub(super) recent: (u64, u32),
    /// Pages with no used slot, which any kind may take.
    pub(super) empty: Vec<u32>,
    /// Indices stay below this, and so below that of `Entity::DANGLING`.
    pub(crate) limit: u32,
    /// How many indices are used or retired.
    pub(super) taken: usize,
    /// The ids that commands have taken since the last flush.
    pub(crate) reserved: Vec<Entity>,
}

impl Allocator {
    pub(crate) fn new() -> Self {
        let mut allocator = Self {
            pages: Vec::new(),
            open: Vec::new(),
            kinds: BTreeMap::new(),
            recent: (0, 0),
            empty: Vec::new(),
            limit: u32::MAX,
            taken: 0,
            reserved: Vec::new(),
        };
        allocator.select(0);
        allocator
    }

    #[inline(always)]
    pub(crate) fn allocate(&mut self, signature: u64) -> Option<u32> {
        let (page, free) = self.next_page(signature)?;
        self.take(page, free & free.wrapping_neg(), 1);
        Some(index_at(page, free.trailing_zeros() as usize))
    }

    /// The page that the next spawn of this kind goes to, and its free slots, which are not none.
    #[inline(always)]
    pub(crate) fn next_page(&mut self, signature: u64) -> Option<(usize, u64)> {
        if self.recent.0 != signature {
            self.select(signature);
        }
        let kind = self.recent.1;
        let number = match self.open[kind as usize].last() {
            Some(&number) => number,
            None => self.find_page(kind)?,
        };
        Some((number as usize, self.pages[number as usize].free))
    }

    /// Takes some of the slots that `next_page` has just given.
    #[inline]
    pub(crate) fn take_slots(&mut self, page: usize, slots: u64) {
        self.take(page, slots, slots.count_ones() as usize);
    }

    #[inline(always)]
    fn take(&mut self, number: usize, slots: u64, count: usize) {
        let page = &mut self.pages[number];
        page.free &= !slots;
        page.used |= slots;
        self.taken += count;
        if page.free == 0 {
            self.open[page.kind as usize].pop();
        }
    }

    /// How many more indices can be allocated.
    pub(crate) fn available(&self) -> usize {
        (self.limit as usize).saturating_sub(self.taken)
    }

    #[inline]
    pub(crate) fn is_used(&self, index: u32) -> bool {
        let (number, slot) = locate(index);
        self.pages.get(number).is_some_and(|page| page.used >> slot & 1 != 0)
    }

    pub(super) fn select(&mut self, signature: u64) {
        let kind = self.kinds.entry(signature).or_insert_with(|| {
            self.open.push(Vec::new());
            self.open.len() as u32 - 1
        });
        self.recent = (signature, *kind);
    }

    /// Returns a page that is last in some kind's list, opening one for `kind` if it can.
    #[cold]
    fn find_page(&mut self, kind: u32) -> Option<u32> {
        let Some(number) = self.empty.pop().or_else(|| self.add_page()) else {
            // At the limit, mixing kinds is better than failing.
            // The lowest is chosen, since the order of the kinds is no part of a save.
            return self.open.iter().filter_map(|pages| pages.last().copied()).min();
        };
        self.pages[number as usize].kind = kind;
        self.list(number as usize);
        Some(number)
    }

    /// The slots of a page that are below the limit.
    pub(super) fn slots_of(&self, page: usize) -> u64 {
        let count = u64::from(self.limit).saturating_sub((page * PAGE) as u64);
        if count < PAGE as u64 { (1 << count) - 1 } else { u64::MAX }
    }

    fn add_page(&mut self) -> Option<u32> {
        let free = Some(self.slots_of(self.pages.len())).filter(|&free| free != 0)?;
        self.pages.push(Page { free, used: 0, kind: 0, position: 0 });
        Some(self.pages.len() as u32 - 1)
    }

    /// Takes back an allocated index, for good if it is not `reusable`.
    #[inline(always)]
    pub(crate) fn release(&mut self, index: u32, reusable: bool) {
        let (number, slot) = locate(index);
        if reusable {
            self.give_back(number, 1 << slot, 1 << slot, 1);
        } else {
            core::hint::cold_path();
            self.give_back(number, 1 << slot, 0, 0);
        }
    }

    /// Takes back some allocated slots of a page, and retires those that are not `reusable`.
    #[inline]
    pub(crate) fn release_slots(&mut self, page: usize, slots: u64, reusable: u64) {
        self.give_back(page, slots, reusable, reusable.count_ones() as usize);
    }

    #[inline(always)]
    fn give_back(&mut self, number: usize, slots: u64, reusable: u64, count: usize) {
        let page = &mut self.pages[number];
        let was_listed = page.free != 0;
        page.used &= !slots;
        page.free |= reusable;
        self.taken -= count;
        if page.used == 0 {
            self.recycle(number, was_listed);
        } else if !was_listed && reusable != 0 {
            self.list(number);
        }
    }

    pub(super) fn list(&mut self, number: usize) {
        let page = &mut self.pages[number];
        let open = &mut self.open[page.kind as usize];
        page.position = open.len() as u32;
        open.push(number as u32);
    }

    #[cold]
    fn recycle(&mut self, number: usize, was_listed: bool) {
        let Page { free, kind, position, .. } = self.pages[number];
        if was_listed {
            let open = &mut self.open[kind as usize];
            open.swap_remove(position as usize);
            if let Some(&moved) = open.get(position as usize) {
                self.pages[moved as usize].position = position;
            }
        }
        if free != 0 {
            self.empty.push(number as u32);
        }
    }

    /// The fewest pages that have room for `count` more entities.
    pub(crate) fn pages_for(&self, count: usize) -> usize {
        (self.taken + count.min(self.available())).div_ceil(PAGE)
    }

    /// Makes room for `pages` in all.
    pub(crate) fn reserve(&mut self, pages: usize) {
        self.pages.reserve(pages.saturating_sub(self.pages.len()));
    }

    pub(crate) fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// Forgets the pages from `first` on, which are empty.
    pub(crate) fn drop_pages_from(&mut self, first: usize) {
        self.pages.truncate(first);
        self.empty.retain(|&page| (page as usize) < first);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.pages.shrink_to_fit();
        self.empty.shrink_to_fit();
        self.open.iter_mut().for_each(Vec::shrink_to_fit);
    }
}
