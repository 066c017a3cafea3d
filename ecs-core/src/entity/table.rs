//! Which entities are alive, and under which generation.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use crate::Entity;
use crate::storage::{PAGE, Presence, locate};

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
    #[inline]
    pub(crate) fn is_current(&self, entity: Entity) -> bool {
        let generation = self.generations.as_flattened().get(entity.index() as usize);
        generation.is_some_and(|generation| generation.get() == entity.generation())
    }

    #[inline]
    pub(crate) fn is_alive(&self, entity: Entity) -> bool {
        self.is_current(entity) && self.alive.contains(entity.index())
    }

    #[inline]
    pub(crate) fn is_dying(&self, entity: Entity) -> bool {
        let (page, slot) = locate(entity.index());
        self.dying.get(page).is_some_and(|word| word >> slot & 1 != 0) && self.is_current(entity)
    }

    /// Marks a live entity as dying; `false` if it is dead or already marked.
    #[inline]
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

    /// Ends a live entity; `false` if its slot has no generation left and must be retired.
    #[inline]
    pub(crate) fn deactivate(&mut self, index: u32) -> bool {
        let (page, slot) = locate(index);
        self.alive.remove(page, 1 << slot);
        self.dying[page] &= !(1 << slot);
        self.len -= 1;
        let generation = &mut self.generations[page][slot];
        generation.checked_add(1).map(|next| *generation = next).is_some()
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
