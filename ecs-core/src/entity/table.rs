//! Which entities are alive, and under which generation.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use crate::Entity;
use crate::storage::{Ones, PAGE, Presence, locate};

/// The generation and liveness of every index that has been used.
pub struct Entities {
    /// A dead slot holds the generation of its next entity.
    generations: Vec<[NonZeroU32; PAGE]>,
    pub(crate) alive: Presence,
    /// One word per page: the entities that the running despawn has claimed.
    dying: Vec<u64>,
    len: usize,
    pub(crate) first_generation: NonZeroU32,
}

impl Entities {
    pub(crate) fn new() -> Self {
        Self {
            generations: Vec::new(),
            alive: Presence::default(),
            dying: Vec::new(),
            len: 0,
            first_generation: NonZeroU32::MIN,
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

    /// The id that `index` has now, or will have next if it is dead.
    #[inline]
    pub(crate) fn id(&self, index: u32) -> Entity {
        let generation = self.generations.as_flattened().get(index as usize);
        Entity::new(index, *generation.unwrap_or(&self.first_generation))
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

    /// Brings an allocated index to life.
    #[inline]
    pub(crate) fn activate(&mut self, index: u32) -> Entity {
        let (page, slot) = locate(index);
        if page >= self.generations.len() {
            self.cover(page);
        }
        let entity = Entity::new(index, self.generations[page][slot]);
        self.alive.insert(page, 1 << slot);
        self.len += 1;
        entity
    }

    #[inline]
    pub(crate) fn activate_slots(&mut self, page: usize, slots: u64) {
        if page >= self.generations.len() {
            self.cover(page);
        }
        self.alive.insert_often_first(page, slots);
        self.len += slots.count_ones() as usize;
    }

    /// Ends a live entity; `false` if its slot has no generation left and must be retired.
    #[inline(always)]
    pub(crate) fn deactivate(&mut self, index: u32) -> bool {
        let (page, slot) = locate(index);
        self.alive.remove(page, 1 << slot);
        self.len -= 1;
        let generation = &mut self.generations[page][slot];
        generation.checked_add(1).map(|next| *generation = next).is_some()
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
        reusable
    }

    /// As `deactivate_slots`, but the slots keep their generations.
    #[inline]
    pub(crate) fn vacate(&mut self, page: usize, slots: u64) {
        self.alive.remove(page, slots);
        self.dying[page] &= !slots;
        self.len -= slots.count_ones() as usize;
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.generations.clone_from(&other.generations);
        self.alive.copy_from(&other.alive);
        // A hook may take a snapshot in the middle of a despawn, which a restore does not resume.
        self.dying.clear();
        self.dying.resize(other.dying.len(), 0);
        (self.len, self.first_generation) = (other.len, other.first_generation);
    }

    /// Whether `entity` is alive, or is an id that will never be handed out again.
    #[inline]
    pub(crate) fn has_lived(&self, entity: Entity) -> bool {
        self.is_alive(entity) || entity.generation() < self.id(entity.index()).generation()
    }

    /// The next id of each dead index that has been alive.
    #[cfg(feature = "serde")]
    pub(crate) fn used_free_ids(&self) -> impl Iterator<Item = Entity> {
        use crate::storage::index_at;

        let dead =
            move |page| Ones(!self.alive.word(page)).map(move |slot| self.id(index_at(page, slot)));
        (0..self.page_count()).flat_map(dead).filter(|id| id.generation() != 1)
    }

    /// Makes `id` the next of its index, unless that is alive.
    #[cfg(feature = "serde")]
    pub(crate) fn set_next_id(&mut self, id: Entity) {
        let (page, slot) = locate(id.index());
        if page >= self.generations.len() {
            self.cover(page);
        }
        if let Some(generation) =
            NonZeroU32::new(id.generation()).filter(|_| !self.alive.contains(id.index()))
        {
            self.generations[page][slot] = generation;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> {
        self.alive.indices().map(|index| self.id(index))
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.generations.shrink_to_fit();
        self.dying.shrink_to_fit();
        self.alive.shrink_to_fit();
    }
}
