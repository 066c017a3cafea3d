//! Which entities are alive, and under which generation.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::timeline::Timeline;
use super::zones::Zones;
use super::{Entity, SMALL_WORLD};
use crate::bits::{Ones, PAGE, Presence, indices_in, locate};

/// The floor rises no higher, so that one much-used slot cannot use up the generations of all others.
const HIGHEST_FLOOR: NonZeroU32 = NonZeroU32::new(1 << 31).unwrap();

/// The generation and liveness of every index that has been used.
pub struct Entities {
    /// A dead slot holds the generation of its next entity.
    generations: Vec<[NonZeroU32; PAGE]>,
    pub(crate) alive: Presence,
    /// One word per page: the victims of the running despawn.
    dying: Vec<u64>,
    len: usize,
    pub(crate) first_generation: NonZeroU32,
    /// The generation at which an empty page beyond `SMALL_WORLD` restarts. It is higher than that of any id
    /// such a page has had, so the generations of those pages need not be stored.
    floor: NonZeroU32,
    pub(crate) timeline: Timeline,
    /// An unloaded entity is not alive, but keeps its index and its generation.
    pub(crate) zones: Zones,
}

impl Entities {
    pub(crate) fn new() -> Self {
        Self {
            generations: Vec::new(),
            alive: Presence::default(),
            dying: Vec::new(),
            len: 0,
            first_generation: NonZeroU32::MIN,
            floor: NonZeroU32::MIN,
            timeline: Timeline::new(),
            zones: Zones::default(),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn page_count(&self) -> usize {
        self.generations.len()
    }

    #[inline]
    pub(crate) fn page(&self, page: usize) -> &[NonZeroU32; PAGE] {
        &self.generations[page]
    }

    /// The id that `index` has, if it is alive.
    #[inline]
    pub(crate) fn id(&self, index: u32) -> Entity {
        let generation = self.generations.as_flattened().get(index as usize);
        Entity::new(index, *generation.unwrap_or(&self.first_generation))
    }

    /// The ids of some slots of a page.
    #[inline]
    pub(crate) fn ids_in(&self, page: usize, slots: u64) -> impl Iterator<Item = Entity> {
        indices_in(page, slots).map(|index| self.id(index))
    }

    /// Whether `entity` has its slot's generation. Only live entities have components, so this is
    /// all that a component look-up needs.
    #[inline(always)]
    pub(crate) fn is_current(&self, entity: Entity) -> bool {
        let generation = self.generations.as_flattened().get(entity.index() as usize);
        generation.is_some_and(|generation| generation.get() == entity.generation())
    }

    #[inline(always)]
    pub(crate) fn is_alive(&self, entity: Entity) -> bool {
        self.is_current(entity) && self.alive.contains(entity.index())
    }

    #[inline]
    pub(crate) fn is_unloaded(&self, entity: Entity) -> bool {
        self.zones.unloaded.contains(entity.index()) && self.is_current(entity)
    }

    /// Whether `entity` is neither alive nor going to return.
    #[inline]
    pub(crate) fn is_dead(&self, entity: Entity) -> bool {
        !self.is_alive(entity) && !self.is_unloaded(entity)
    }

    /// The slots of a page that are alive or unloaded.
    #[inline]
    pub(crate) fn occupied(&self, page: usize) -> u64 {
        self.alive.word(page) | self.zones.unloaded.word(page)
    }

    /// Whether an index is neither alive nor unloaded.
    #[inline]
    pub(crate) fn is_free(&self, index: u32) -> bool {
        let (page, slot) = locate(index);
        self.occupied(page) >> slot & 1 == 0
    }

    #[inline(always)]
    pub(crate) fn is_dying(&self, entity: Entity) -> bool {
        let (page, slot) = locate(entity.index());
        self.dying.get(page).is_some_and(|word| word >> slot & 1 != 0) && self.is_current(entity)
    }

    /// Marks a live entity as dying; `false` if it is dead or already marked.
    #[inline(always)]
    pub(crate) fn condemn(&mut self, entity: Entity) -> bool {
        let (page, slot) = locate(entity.index());
        let fresh = self.is_alive(entity) && self.dying[page] >> slot & 1 == 0;
        if fresh {
            self.dying[page] |= 1 << slot;
        }
        fresh
    }

    /// Undoes `condemn`.
    pub(crate) fn pardon(&mut self, entity: Entity) {
        let (page, slot) = locate(entity.index());
        self.dying[page] &= !(1 << slot);
    }

    /// Makes unloaded entities alive again.
    #[cfg(feature = "zones")]
    pub(crate) fn revive(&mut self, page: usize, slots: u64) {
        self.activate_slots(page, slots, NonZeroU32::MIN);
    }

    /// The lowest generation that `page` can start again with, once it is empty.
    pub(super) fn floor_of(&self, page: usize) -> NonZeroU32 {
        if page < SMALL_WORLD { NonZeroU32::MIN } else { self.floor }
    }

    /// Call when `page` has lost its last live entity.
    #[cold]
    fn raise_floor_over(&mut self, page: usize) {
        if page >= SMALL_WORLD && self.occupied(page) == 0 {
            let highest = self.generations[page].iter().fold(self.floor, |a, &b| a.max(b));
            self.floor = highest.min(HIGHEST_FLOOR);
        }
    }

    /// Call before an empty page gets an entity.
    #[inline]
    fn open(&mut self, page: usize, floor: NonZeroU32) {
        if page >= self.generations.len() {
            self.cover(page);
        }
        if floor > NonZeroU32::MIN {
            self.generations[page].iter_mut().for_each(|next| *next = floor.max(*next));
        }
    }

    #[cold]
    fn cover(&mut self, page: usize) {
        self.generations.resize(page + 1, [self.first_generation; PAGE]);
        self.dying.resize(page + 1, 0);
    }

    /// Makes room for `pages` in all.
    pub(crate) fn reserve(&mut self, pages: usize) {
        let more = pages.saturating_sub(self.generations.len());
        self.generations.reserve(more);
        self.dying.reserve(more);
    }

    /// Makes an allocated index alive. `floor` returns the allocator's generation floor for its page.
    #[inline(always)]
    pub(crate) fn activate(&mut self, index: u32, floor: impl FnOnce() -> NonZeroU32) -> Entity {
        let (page, slot) = locate(index);
        if self.alive.word(page) == 0 {
            core::hint::cold_path();
            self.activate_slots(page, 1 << slot, floor());
        } else {
            self.alive.insert(page, 1 << slot);
            self.len += 1;
            self.timeline.note_births(page, 1 << slot);
        }
        Entity::new(index, self.generations[page][slot])
    }

    #[inline(never)]
    pub(crate) fn activate_slots(&mut self, page: usize, slots: u64, floor: NonZeroU32) {
        if self.occupied(page) == 0 {
            self.open(page, floor);
        }
        self.alive.insert_often_first(page, slots);
        self.timeline.note_births(page, slots);
        self.len += slots.count_ones() as usize;
    }

    /// Ends a live entity; `false` if its slot has no generation left and must be retired.
    #[inline(always)]
    pub(crate) fn deactivate(&mut self, index: u32) -> bool {
        let (page, slot) = locate(index);
        self.len -= 1;
        let generation = &mut self.generations[page][slot];
        let is_reusable = generation.checked_add(1).map(|next| *generation = next).is_some();
        if self.alive.remove(page, 1 << slot) {
            self.raise_floor_over(page);
        }
        is_reusable
    }

    /// Ends some live entities of a page, dying or not, and returns the slots that can be reused.
    #[inline]
    pub(crate) fn deactivate_slots(&mut self, page: usize, slots: u64) -> u64 {
        self.vacate(page, slots);
        let (generations, mut reusable) = (&mut self.generations[page], slots);
        for slot in Ones(slots) {
            match generations[slot].checked_add(1) {
                Some(next) => generations[slot] = next,
                None => reusable &= !(1 << slot),
            }
        }
        if self.alive.word(page) == 0 {
            self.raise_floor_over(page);
        }
        reusable
    }

    /// As `deactivate_slots`, but the slots keep their generations.
    #[inline]
    pub(crate) fn vacate(&mut self, page: usize, slots: u64) {
        self.alive.remove(page, slots);
        self.dying[page] &= !slots;
        self.len -= slots.count_ones() as usize;
    }

    /// How many pages of generations to keep if the allocator has `allocated` pages. `floor` covers the rest.
    pub(crate) fn pages_to_keep(&self, allocated: usize) -> usize {
        let needed = if self.floor < HIGHEST_FLOOR { allocated } else { usize::MAX };
        needed.min(self.page_count())
    }

    /// Copies the first `pages`, which are [those to keep](Self::pages_to_keep).
    pub(crate) fn copy_from(&mut self, other: &Self, pages: usize) {
        other.generations[..pages].clone_into(&mut self.generations);
        self.alive.copy_from(&other.alive);
        // A hook may take a snapshot in the middle of a despawn, which a restore does not resume.
        self.dying.clear();
        self.dying.resize(pages, 0);
        self.timeline.copy_from(&other.timeline, pages);
        self.zones.copy_from(&other.zones);
        (self.len, self.first_generation, self.floor) =
            (other.len, other.first_generation, other.floor);
    }

    /// The slots of `page` where `other` has the very same entity, and not just one with the same id.
    pub(crate) fn shared_with(&self, other: &Self, page: usize) -> u64 {
        let both = Ones(self.alive.word(page) & other.alive.word(page));
        let same_id = both.filter(|&slot| self.page(page)[slot] == other.page(page)[slot]);
        let same_id = same_id.fold(0, |same, slot| same | 1 << slot);
        self.timeline.same_births(&other.timeline, page, same_id)
    }

    /// A lower bound on the generation of any future entity in `page`.
    fn lowest_to_come(&self, page: usize) -> NonZeroU32 {
        if self.occupied(page) == 0 { self.floor_of(page) } else { NonZeroU32::MIN }
    }

    /// Whether `entity` is alive or unloaded, or is an id that will never be handed out again.
    #[inline]
    pub(crate) fn has_lived(&self, entity: Entity) -> bool {
        let floor = || self.lowest_to_come(locate(entity.index()).0).get();
        !self.is_dead(entity)
            || entity.generation() < self.id(entity.index()).generation().max(floor())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> {
        self.alive.indices().map(|index| self.id(index))
    }

    /// Keeps the first `pages`, which are [those to keep](Self::pages_to_keep).
    pub(crate) fn shrink_to(&mut self, pages: usize) {
        self.generations.truncate(pages);
        self.generations.shrink_to_fit();
        self.dying.truncate(pages);
        self.dying.shrink_to_fit();
        self.alive.shrink_to_fit();
        self.zones.unloaded.shrink_to_fit();
        self.timeline.shrink_to(pages);
    }
}

#[cfg(feature = "serde")]
impl Entities {
    pub(crate) fn floor(&self) -> NonZeroU32 {
        self.floor
    }

    /// The next id of each dead index in the first `pages`, except where the floor already implies it.
    pub(crate) fn used_free_ids(&self, pages: usize) -> impl Iterator<Item = Entity> {
        (0..pages).flat_map(move |page| {
            let lowest = self.lowest_to_come(page);
            self.ids_in(page, !self.occupied(page)).filter(move |id| id.generation() > lowest.get())
        })
    }

    /// Makes `id` the next id to be allocated at its index, if that index is free.
    pub(crate) fn set_next_id(&mut self, id: Entity) {
        let (page, slot) = locate(id.index());
        if page >= self.generations.len() {
            self.cover(page);
        }
        if let Some(generation) =
            NonZeroU32::new(id.generation()).filter(|_| self.is_free(id.index()))
        {
            self.generations[page][slot] = generation;
        }
    }

    /// Call once a file's entities and next ids are set. The file's `floor` may be too low for them.
    pub(crate) fn set_floor(&mut self, floor: u32) {
        self.floor = NonZeroU32::new(floor).unwrap_or(NonZeroU32::MIN).min(HIGHEST_FLOOR);
        for page in 0..self.page_count() {
            if self.alive.word(page) == 0 {
                self.raise_floor_over(page);
            }
        }
    }
}
