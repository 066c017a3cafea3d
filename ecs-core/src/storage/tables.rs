//! The entities and components of a world: all that a query reads.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::marker::PhantomData;
use core::ops::Deref;

use super::page_types::PageTypes;
use super::{Column, PageRef, Set};
use crate::bits::{Ones, PAGE, locate};
use crate::component::{Component, ComponentMut, Tracking};
use crate::entity::{Entities, Entity};
use crate::list::PoolSlot;
use crate::log::Log;
use crate::query::CodePath;
use crate::schema::{Schema, Stores};
use crate::support::run_to_end;

/// The tables of a world, whichever its declaration.
pub(crate) struct AnyTables {
    pub(crate) entities: Entities,
    pub(super) columns: Box<[Column]>,
    pub(super) page_types: PageTypes,
    /// Pairs of component indices: a type, and a member of its write group.
    pub(crate) write_groups: Vec<(usize, usize)>,
    /// The label of each component.
    pub(crate) labels: Box<[u64]>,
    /// The indices of the tracked components.
    pub(crate) tracked: Vec<usize>,
    /// The tick with which direct changes are stamped.
    pub(crate) tick: u64,
    /// The set-up of other crates.
    extensions: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
    /// `Avx2` only if the processor has it.
    code_path: CodePath,
}

impl AnyTables {
    #[inline(always)]
    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    #[inline(always)]
    pub(crate) fn code_path(&self) -> CodePath {
        self.code_path
    }

    /// The entities that have a component, in index order.
    #[cfg(feature = "serde")]
    pub(crate) fn holders(&self, component: usize) -> impl Iterator<Item = Entity> {
        self.columns[component].presence().indices().map(|index| self.entities.id(index))
    }

    /// Types `64 * at` and up, of those that `page` may have. These are the tables of a `World<S>`.
    #[inline(always)]
    pub(crate) fn types_in<S: Schema>(&self, page: usize, at: usize) -> u64 {
        self.page_types.row(page, Tables::<S>::TYPE_WORDS).map_or(0, |row| row[at])
    }

    /// Whether `page` may have any of `types`, which has a bit for each component of `S`.
    #[inline(always)]
    pub(crate) fn may_have_any<S: Schema>(&self, page: usize, types: &[u64]) -> bool {
        let types = &types[..Tables::<S>::TYPE_WORDS];
        let row = self.page_types.row(page, types.len());
        row.is_some_and(|row| row.iter().zip(types).fold(0, |any, (a, b)| any | a & b) != 0)
    }

    pub(crate) fn extension<X: Any>(&self) -> Option<&X> {
        self.extensions.iter().find(|(id, _)| *id == TypeId::of::<X>())?.1.downcast_ref()
    }

    pub(crate) fn index_of(&self, type_id: TypeId) -> Option<usize> {
        self.columns.iter().position(|column| column.type_id == type_id)
    }
}

/// The tables of a `World<S>`, whose column `i` holds the type of `S::COMPONENTS[i]`.
pub(crate) struct Tables<S>(pub(super) AnyTables, PhantomData<S>);

impl<S> Deref for Tables<S> {
    type Target = AnyTables;

    #[inline(always)]
    fn deref(&self) -> &AnyTables {
        &self.0
    }
}

impl<S: Schema> Tables<S> {
    /// The words in a row of `page_types`.
    pub(crate) const TYPE_WORDS: usize = S::COMPONENTS.len().div_ceil(PAGE);

    pub(crate) fn new() -> Self {
        let mut tables = AnyTables {
            entities: Entities::new(),
            columns: S::COMPONENTS.iter().map(|info| (info.new_column)()).collect(),
            page_types: PageTypes::new(S::COMPONENTS.len()),
            write_groups: Vec::new(),
            labels: S::COMPONENTS.iter().map(|info| info.label).collect(),
            tracked: Vec::new(),
            tick: 1,
            extensions: Vec::new(),
            code_path: CodePath::detect(),
        };
        for (member, info) in S::COMPONENTS.iter().enumerate() {
            tables.tracked.extend(tables.columns[member].tracked.then_some(member));
            for group in info.write_groups {
                let group = tables.index_of(group());
                tables.write_groups.extend(group.map(|group| (group, member)));
            }
        }
        Self(tables, PhantomData)
    }

    pub(crate) fn extension_or_default<X: Any + Default + Send + Sync>(&mut self) -> &mut X {
        if self.extension::<X>().is_none() {
            self.0.extensions.push((TypeId::of::<X>(), Box::<X>::default()));
        }
        let mut extensions = self.0.extensions.iter_mut();
        extensions.find_map(|(_, extension)| extension.downcast_mut()).expect("it was added")
    }

    pub(crate) fn force_portable(&mut self) {
        self.0.code_path = CodePath::Portable;
    }

    #[inline(always)]
    pub(crate) fn entities_mut(&mut self) -> &mut Entities {
        &mut self.0.entities
    }

    /// Returns the current tick, and moves on by `steps`.
    #[inline]
    pub(crate) fn advance_tick(&mut self, steps: u64) -> u64 {
        self.0.tick += steps;
        self.0.tick - steps
    }

    #[inline(always)]
    pub(crate) fn set<T: Component>(&self) -> &Set<T>
    where
        S: Stores<T>,
    {
        // SAFETY: `Stores` promises that this column exists and holds `T`.
        unsafe { Set::cast(self.0.columns.get_unchecked(S::INDEX)) }
    }

    #[inline(always)]
    pub(super) fn set_mut<T: Component>(&mut self) -> (&mut Set<T>, &mut PageTypes)
    where
        S: Stores<T>,
    {
        // SAFETY: as in `set`.
        let set = unsafe { Set::cast_mut(self.0.columns.get_unchecked_mut(S::INDEX)) };
        (set, &mut self.0.page_types)
    }

    #[inline(always)]
    fn index_if_current(&self, entity: Entity) -> Option<u32> {
        self.entities.is_current(entity).then_some(entity.index())
    }

    #[inline(always)]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T>
    where
        S: Stores<T>,
    {
        self.set::<T>().get(self.index_if_current(entity)?)
    }

    #[inline(always)]
    pub(crate) fn get_guarded<T: Component>(
        &mut self,
        entity: Entity,
    ) -> Option<ComponentMut<'_, T>>
    where
        S: Stores<T>,
    {
        let (index, tick) = (self.index_if_current(entity)?, self.tick);
        self.set_mut::<T>().0.get_guarded(index, tick)
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T>
    where
        S: Stores<T>,
    {
        let (index, tick) = (self.index_if_current(entity)?, self.tick);
        self.set_mut::<T>().0.get_mut(index, tick)
    }

    /// Stores a value for a live entity, and returns the one it replaces.
    #[inline(always)]
    pub(crate) fn put<T: Component>(&mut self, entity: Entity, value: T) -> Option<T>
    where
        S: Stores<T>,
    {
        let (index, tick) = (entity.index(), self.tick);
        let (set, page_types) = self.set_mut::<T>();
        set.insert(index, value, tick, move || page_types.insert(locate(index).0, S::INDEX))
    }

    #[inline(always)]
    pub(crate) fn take<T: Component>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        let index = self.index_if_current(entity)?;
        let value = self.set_mut::<T>().0.take(index)?;
        if T::Tracking::ON {
            self.removed_mut(S::INDEX).push(entity);
        }
        Some(value)
    }

    #[inline]
    pub(crate) fn removed_mut(&mut self, component: usize) -> &mut Log<Entity> {
        &mut self.0.columns[component].removed
    }

    /// Gives a tag to some live entities of a page. The caller has made and forgotten its values.
    pub(crate) fn set_bits(&mut self, component: usize, page: usize, slots: u64) {
        let column = &mut self.0.columns[component];
        assert!(column.is_only_bits());
        self.0.page_types.insert(page, component);
        column.presence.insert(page, slots);
    }

    /// Drops one component from some live entities of a page.
    pub(crate) fn erase_slots(&mut self, component: usize, page: usize, slots: u64) {
        self.0.columns[component].erase_slots(page, slots, &self.0.entities);
    }

    /// Drops every component from some live entities of a page.
    pub(crate) fn erase_page(&mut self, page: usize, slots: u64) {
        self.erase_with(page, |column, entities| column.erase_slots(page, slots, entities));
    }

    /// Drops every component at the index of `entity`, even if one panics.
    #[inline(always)]
    pub(crate) fn erase_all(&mut self, entity: Entity) {
        let (page, slot) = locate(entity.index());
        let Some(row) = self.0.page_types.row(page, Self::TYPE_WORDS) else { return };
        for (at, &types) in row.iter().enumerate() {
            for bit in Ones(types) {
                // SAFETY: only the indices of columns are ever set in `page_types`.
                let column = unsafe { self.0.columns.get_unchecked_mut(at * PAGE + bit) };
                if !(column.is_plain && column.presence.remove_unless_last(page, 1 << slot)) {
                    return self.erase_rest(entity);
                }
            }
        }
    }

    #[inline(never)]
    fn erase_rest(&mut self, entity: Entity) {
        let page = locate(entity.index()).0;
        run_to_end(self, |tables| {
            tables.erase_with(page, |column, _| {
                if column.presence.contains(entity.index()) {
                    column.erase(entity);
                }
            });
        });
    }

    /// The page of a type that is not packed, opened if it is empty.
    #[inline(always)]
    pub(crate) fn open_page<T: Component>(&mut self, page: usize) -> PageRef<T>
    where
        S: Stores<T>,
    {
        let (set, page_types) = self.set_mut::<T>();
        if set.0.presence.word(page) == 0 {
            page_types.insert(page, S::INDEX);
            set.0.open(page);
        }
        // SAFETY: it is open.
        unsafe { set.page(page) }
    }

    #[inline(always)]
    pub(crate) fn pool_mut<T: Component>(&mut self) -> &mut PoolSlot
    where
        S: Stores<T>,
    {
        &mut self.set_mut::<T>().0.0.pool
    }

    /// # Safety
    ///
    /// The page is open, and `slots`, which are not none, were free and have been written.
    #[inline(always)]
    pub(crate) unsafe fn occupy(&mut self, component: usize, page: usize, slots: u64) {
        let column = &mut self.0.columns[component];
        column.presence.insert_often_first(page, slots);
        for slot in Ones(if column.tracked { slots } else { 0 }) {
            for stamp in [super::Stamp::Added, super::Stamp::Changed] {
                // SAFETY: the column is tracked, and `self` is exclusive.
                unsafe { column.tick_page(page).stamp(stamp, slot, self.0.tick) };
            }
        }
    }

    #[inline(always)]
    fn erase_with(&mut self, page: usize, erase: impl Fn(&mut Column, &Entities)) {
        for at in 0..Self::TYPE_WORDS {
            for bit in Ones(self.types_in::<S>(page, at)) {
                let column = &mut self.0.columns[at * PAGE + bit];
                erase(column, &self.0.entities);
                if column.presence().word(page) == 0 {
                    self.0.page_types.remove(page, at * PAGE + bit);
                }
            }
        }
    }

    /// Exchanges the entities, components and tick, but not the set-up.
    #[cfg(feature = "serde")]
    pub(crate) fn swap_contents(&mut self, other: &mut Self) {
        use core::mem::swap;

        let (ours, theirs) = (&mut self.0, &mut other.0);
        swap(&mut ours.entities, &mut theirs.entities);
        swap(&mut ours.columns, &mut theirs.columns);
        swap(&mut ours.page_types, &mut theirs.page_types);
        swap(&mut ours.tick, &mut theirs.tick);
        for (ours, theirs) in ours.columns.iter_mut().zip(&mut theirs.columns) {
            swap(&mut ours.removed.limit, &mut theirs.removed.limit);
        }
    }

    /// Sets when a value was added and changed, if there is one at that index and the type is tracked.
    #[cfg(feature = "serde")]
    pub(crate) fn set_ticks(&mut self, component: usize, (index, added, changed): (u32, u64, u64)) {
        let (column, (page, slot)) = (&self.0.columns[component], locate(index));
        if column.tracked && column.presence.contains(index) {
            for (stamp, tick) in [(super::Stamp::Added, added), (super::Stamp::Changed, changed)] {
                // SAFETY: checked above, and `self` is exclusive.
                unsafe { column.tick_page(page).stamp(stamp, slot, tick.min(self.0.tick)) };
            }
        }
    }

    /// `allocated` is how many pages the world's allocator has.
    pub(crate) fn shrink_to_fit(&mut self, allocated: usize) {
        let pages = self.entities.pages_to_keep(allocated);
        self.0.entities.shrink_to(pages);
        self.0.page_types.shrink_to(pages);
        self.0.columns.iter_mut().for_each(Column::shrink_to_fit);
    }
}
