//! Chooses entity indices so that entities spawned with the same components share pages.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::kinds::Kinds;
use super::sharing::SHARED;
use super::{Entities, Entity, SMALL_WORLD, Sharing};
use crate::bits::{PAGE, Presence, index_at, locate};

#[derive(Clone, Copy)]
pub(super) struct Page {
    /// Slots that can be handed out. A slot in neither mask is retired or past the limit.
    pub(super) free: u64,
    pub(super) used: u64,
    pub(super) kind: u32,
    /// The page's position in its kind's list of open (partly filled) pages, while it is in that list.
    pub(super) position: u32,
    /// The world's generation floor when the page came into use. Copied, since the world's floor can rise
    /// between a command reserving an id in this page and spawning it.
    pub(super) floor: NonZeroU32,
}

impl Page {
    pub(super) fn new(free: u64, used: u64) -> Self {
        Self { free, used, kind: Kinds::NONE, position: 0, floor: NonZeroU32::MIN }
    }
}

/// The free entity indices.
pub(crate) struct Allocator {
    /// Past the first `SMALL_WORLD` pages, wholly free pages are trimmed from the end.
    pub(super) pages: Vec<Page>,
    pub(super) kinds: Kinds,
    /// The empty pages among the first `SMALL_WORLD`, which any kind may take. A stack, used up before
    /// `empty_beyond`.
    pub(super) empty: Vec<u32>,
    /// The numbers of the other empty pages. The lowest is taken, which keeps indices low and leaves a
    /// save no order to record.
    pub(super) empty_beyond: Presence,
    pub(super) sharing: Sharing,
    /// For `allocate_noted`: the old signature and list position of the last page moved to another kind.
    pub(super) handed_over: Option<(u64, u32)>,
    /// Indices stay below this, and so below that of `Entity::DANGLING`.
    pub(crate) limit: u32,
    /// How many indices are used or retired.
    pub(super) taken: usize,
    /// The ids that commands have taken since the last flush.
    pub(crate) reserved: Vec<Entity>,
}

impl Allocator {
    pub(crate) fn new() -> Self {
        Self {
            pages: Vec::new(),
            kinds: Kinds::new(),
            empty: Vec::new(),
            empty_beyond: Presence::default(),
            sharing: Sharing::default(),
            handed_over: None,
            limit: u32::MAX,
            taken: 0,
            reserved: Vec::new(),
        }
    }

    /// Makes this allocator equal to `other`, reusing its allocations.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.pages.clone_from(&other.pages);
        self.kinds.copy_from(&other.kinds);
        self.empty.clone_from(&other.empty);
        self.empty_beyond.copy_from(&other.empty_beyond);
        self.reserved.clone_from(&other.reserved);
        (self.sharing, self.limit, self.taken) = (other.sharing, other.limit, other.taken);
    }

    #[inline(always)]
    pub(crate) fn allocate(&mut self, signature: u64, entities: &Entities) -> Option<u32> {
        let (page, free) = self.next_page(signature, entities)?;
        self.take(page, free & free.wrapping_neg(), 1);
        Some(index_at(page, free.trailing_zeros() as usize))
    }

    /// The page for the next spawn of this kind, and a non-empty mask of the slots there that consecutive
    /// spawns of the kind may take.
    #[inline(always)]
    pub(crate) fn next_page(
        &mut self,
        signature: u64,
        entities: &Entities,
    ) -> Option<(usize, u64)> {
        match self.kinds.page_being_filled(signature) {
            Some(number) => Some((number, self.pages[number].free)),
            None => self.find_room(signature, entities),
        }
    }

    /// As `next_page`, for a kind that has no page with a free slot.
    #[cold]
    fn find_room(&mut self, signature: u64, entities: &Entities) -> Option<(usize, u64)> {
        if self.must_share(signature) {
            // One slot only, since the next spawn may be given a page of its own.
            let (number, free) = self.next_page(SHARED, entities)?;
            return Some((number, free & free.wrapping_neg()));
        }
        let number = if let Some(number) = self.take_empty_page() {
            self.start_using(number, signature, entities)
        } else if let Some(number) = self.hand_over_sparse_page(signature) {
            number
        } else if let Some(number) = self.add_page() {
            self.start_using(number, signature, entities)
        } else {
            // At the limit, mixing kinds is better than failing.
            self.kinds.lowest_page_being_filled()?
        };
        Some((number, self.pages[number].free))
    }

    fn take_empty_page(&mut self) -> Option<usize> {
        if let Some(number) = self.empty.pop() {
            return Some(number as usize);
        }
        let number = self.empty_beyond.indices().next()?;
        let (word, bit) = locate(number);
        self.empty_beyond.remove(word, 1 << bit);
        Some(number as usize)
    }

    fn start_using(&mut self, number: usize, signature: u64, entities: &Entities) -> usize {
        self.pages[number].floor = entities.floor_of(number);
        self.pages[number].kind = self.kinds.gain_page(signature);
        self.list(number);
        number
    }

    /// Marks as used some of the slots that `next_page` has just returned.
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
            self.kinds.open_mut(page.kind).pop();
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

    /// The lowest generation that an entity can have in a page that is in use.
    #[inline]
    pub(crate) fn floor_of(&self, page: usize) -> NonZeroU32 {
        self.pages[page].floor
    }

    /// The id that an allocated index has, or is going to have.
    #[inline]
    pub(crate) fn id(&self, index: u32, entities: &Entities) -> Entity {
        entities.id(index).max(Entity::new(index, self.floor_of(locate(index).0)))
    }

    /// The slots of a page that are below the limit.
    pub(super) fn slots_of(&self, page: usize) -> u64 {
        let count = u64::from(self.limit).saturating_sub((page * PAGE) as u64);
        if count < PAGE as u64 { (1 << count) - 1 } else { u64::MAX }
    }

    fn add_page(&mut self) -> Option<usize> {
        let free = Some(self.slots_of(self.pages.len())).filter(|&free| free != 0)?;
        self.pages.push(Page::new(free, 0));
        Some(self.pages.len() - 1)
    }

    /// Frees an allocated index, or retires it for good if it is not `reusable`.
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

    /// Makes a page the one that its kind fills next.
    pub(super) fn list(&mut self, number: usize) {
        let page = &mut self.pages[number];
        let open = self.kinds.open_mut(page.kind);
        page.position = open.len() as u32;
        open.push(number as u32);
    }

    /// Detaches a page from its kind. `is_listed` says whether it is in the kind's list of open pages.
    pub(super) fn disown(&mut self, number: usize, is_listed: bool) {
        let Page { kind, position, .. } = self.pages[number];
        if is_listed {
            let open = self.kinds.open_mut(kind);
            open.swap_remove(position as usize);
            if let Some(&moved) = open.get(position as usize) {
                self.pages[moved as usize].position = position;
            }
        }
        self.pages[number].kind = Kinds::NONE;
        self.kinds.lose_page(kind, &mut self.pages);
    }

    #[cold]
    fn recycle(&mut self, number: usize, was_listed: bool) {
        self.disown(number, was_listed);
        if self.pages[number].free != 0 {
            self.note_empty(number);
            self.drop_last_empty_pages();
        }
    }

    pub(super) fn note_empty(&mut self, number: usize) {
        if number < SMALL_WORLD {
            self.empty.push(number as u32);
        } else {
            let (word, bit) = locate(number as u32);
            self.empty_beyond.insert(word, 1 << bit);
        }
    }

    /// Trims wholly free pages from the end. Nothing is lost: `add_page` would recreate them identically.
    pub(super) fn drop_last_empty_pages(&mut self) {
        while self.pages.len() > SMALL_WORLD
            && self.pages[self.pages.len() - 1].free == self.slots_of(self.pages.len() - 1)
        {
            self.pages.pop();
            let (word, bit) = locate(self.pages.len() as u32);
            self.empty_beyond.remove(word, 1 << bit);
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

    pub(crate) fn shrink_to_fit(&mut self) {
        self.pages.shrink_to_fit();
        self.empty.shrink_to_fit();
        self.empty_beyond.shrink_to_fit();
        self.reserved.shrink_to_fit();
        self.kinds.shrink_to_fit(&mut self.pages);
    }
}
