//! The entities and components of a world: all that a query reads.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::marker::PhantomData;
use core::ops::Deref;

use super::packs::{Packs, can_be_in_pack};
use super::page_types::PageTypes;
use super::{AnyTables, CodePath, PackFault};
use crate::bits::{Ones, PAGE, locate};
use crate::component::{Component, ComponentMut, Tracking};
use crate::entity::{Entities, Entity};
use crate::log::Log;
use crate::raw::shape::Shape;
use crate::raw::storage::{Column, PageRef, Requirement, Set, Unwritten};
use crate::registry::{NewStorage, Role, Schema, Stores, TypeInfo};
use crate::support::{on_unwind, run_to_end};

/// The tables of a `World<S>`, whose column `i` holds the type of `S::COMPONENTS[i]`.
///
/// While a query may write, `raw` lends out no `&Tables`. So whoever has one can read any value.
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
        let components = S::registry().types(Role::Component);
        let new_column = |info: &TypeInfo<S>| match info.storage {
            NewStorage::Column(of) => Column::new(of),
            _ => unreachable!("a component has a column"),
        };
        let resources = S::registry().types(Role::Resource);
        let tracks_resources = resources.iter().any(TypeInfo::is_tracked_resource);
        let mut tables = AnyTables {
            entities: Entities::new(),
            columns: components.iter().map(new_column).collect(),
            page_types: PageTypes::new(components.len()),
            packs: Packs::default(),
            write_groups: Vec::new(),
            labels: components.iter().map(|info| info.label).collect(),
            tracked: Vec::new(),
            tick: 1,
            resource_ticks: resources
                .iter()
                .filter(|_| tracks_resources)
                .map(|_| 1.into())
                .collect(),
            scratch: Default::default(),
            extensions: Vec::new(),
            code_path: CodePath::detect(),
        };
        for (member, info) in components.iter().enumerate() {
            tables.tracked.extend(tables.columns[member].is_tracked().then_some(member));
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

    pub(crate) fn read(&self, component: usize) -> Unwritten<'_> {
        Unwritten(&self.columns[component])
    }

    #[inline(always)]
    pub(super) fn set<T: Component>(&self) -> &Set<T>
    where
        S: Stores<T>,
    {
        debug_assert!(S::INDEX < self.columns.len());
        // SAFETY: `Stores` promises that this column exists and holds `T`.
        unsafe { Set::cast(self.0.columns.get_unchecked(S::INDEX)) }
    }

    #[inline(always)]
    pub(in crate::raw) fn set_mut<T: Component>(&mut self) -> (&mut Set<T>, &mut PageTypes)
    where
        S: Stores<T>,
    {
        debug_assert!(S::INDEX < self.columns.len());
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

    /// Visits each `T` with its holder, in index order.
    #[cfg(feature = "serde")]
    #[inline(always)]
    pub(crate) fn try_for_each<T: Component, E>(
        &self,
        mut visit: impl FnMut(Entity, &T) -> Result<(), E>,
    ) -> Result<(), E>
    where
        S: Stores<T>,
    {
        let set = self.set::<T>();
        for page in set.column().presence().pages() {
            let generations = self.entities.page(page);
            for (slot, value) in set.values_in(page) {
                visit(Entity::new(crate::bits::index_at(page, slot), generations[slot]), value)?;
            }
        }
        Ok(())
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
        debug_assert!(self.index_if_current(entity).is_some());
        let (index, tick) = (entity.index(), self.tick);
        let (set, page_types) = self.set_mut::<T>();
        let old =
            set.insert(index, value, tick, move || page_types.insert(locate(index).0, S::INDEX));
        if const { can_be_in_pack::<T>() } && old.is_none() {
            self.sort_entity(S::INDEX, index, true);
        }
        old
    }

    /// Stores a new value of a required type, whose column is `component`, for a live entity.
    pub(crate) fn put_required(
        &mut self,
        component: usize,
        entity: Entity,
        required: &Requirement,
    ) {
        debug_assert!(self.index_if_current(entity).is_some());
        self.0.page_types.insert(locate(entity.index()).0, component);
        (required.store)(&mut self.0.columns[component], entity.index(), self.0.tick);
        self.sort_entity(component, entity.index(), true);
    }

    /// As `sort_packs`, for one entity.
    #[inline(always)]
    fn sort_entity(&mut self, component: usize, index: u32, may_stay: bool) {
        if self.packs.name(component) {
            let (page, slot) = locate(index);
            self.0.sort_packs(component, page, 1 << slot, may_stay);
        }
    }

    /// As [`AnyTables::add_pack`].
    pub(crate) fn add_pack(&mut self, bundle: &Shape, filter: &Shape) -> Result<(), PackFault> {
        self.0.add_pack(bundle, filter)
    }

    #[inline(always)]
    pub(crate) fn take<T: Component>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        let index = self.index_if_current(entity)?;
        if const { T::PACKED } {
            self.sort_entity(S::INDEX, index, false);
        }
        let value = self.set_mut::<T>().0.take(index)?;
        if const { can_be_in_pack::<T>() && !T::PACKED } {
            self.sort_entity(S::INDEX, index, true);
        }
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
    pub(in crate::raw) fn set_bits(&mut self, component: usize, page: usize, slots: u64) {
        debug_assert_eq!(slots & !self.entities.alive.word(page), 0);
        let column = &mut self.0.columns[component];
        assert!(column.is_only_bits());
        self.0.page_types.insert(page, component);
        column.presence.insert(page, slots);
        self.0.sort_packs(component, page, slots, true);
    }

    /// Marks the values of new entities as present. Panics if those slots had any.
    ///
    /// # Safety
    ///
    /// The column's page is open, and `slots`, of which there is at least one, have been written.
    #[inline(always)]
    pub(in crate::raw) unsafe fn occupy(
        &mut self,
        component: usize,
        page: usize,
        slots: u64,
        tick: u64,
    ) {
        let column = &mut self.0.columns[component];
        assert!(column.presence.word(page) & slots == 0);
        // SAFETY: the slots were free. The rest is passed on to the caller.
        unsafe { column.occupy(page, slots, tick) };
        // New entities are in no pack, unless a despawn that panicked has left a packed value in their slots.
        if self.packs.name(component) {
            self.0.sort_packs(component, page, slots, true);
        }
    }

    /// Drops one component from some live entities of a page.
    pub(crate) fn erase_slots(&mut self, component: usize, page: usize, slots: u64) {
        self.0.sort_packs(component, page, slots, false);
        let erase = |tables: &mut AnyTables| {
            tables.columns[component].erase_slots(page, slots, &tables.entities)
        };
        let sort = |tables: &mut AnyTables| tables.sort_packs(component, page, slots, true);
        on_unwind(&mut self.0, erase, sort);
        sort(&mut self.0);
    }

    /// Drops every component from some live entities of a page.
    pub(crate) fn erase_page(&mut self, page: usize, slots: u64) {
        self.0.leave_packs(page, slots);
        self.erase_with(page, |column, entities| column.erase_slots(page, slots, entities));
    }

    /// Drops every component at the index of `entity`, even if one panics.
    #[inline(always)]
    pub(crate) fn erase_all(&mut self, entity: Entity) {
        let (page, slot) = locate(entity.index());
        let Some(row) = self.0.page_types.row(page, Self::TYPE_WORDS) else { return };
        for (at, &types) in row.iter().enumerate() {
            for bit in Ones(types) {
                debug_assert!(at * PAGE + bit < self.0.columns.len());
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
        let (page, slot) = locate(entity.index());
        // `erase_all` may have taken its tags already, but never a packed type.
        self.0.leave_packs(page, 1 << slot);
        run_to_end(self, |tables| {
            tables.erase_with(page, |column, _| {
                if column.presence.contains(entity.index()) {
                    column.erase(entity);
                }
            });
        });
    }

    /// A page of `T` whose free slots are about to be written.
    #[inline(always)]
    pub(in crate::raw) fn open_page<T: Component>(&mut self, page: usize) -> PageRef<T>
    where
        S: Stores<T>,
    {
        let (set, page_types) = self.set_mut::<T>();
        set.open_page(page, || page_types.insert(page, S::INDEX))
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
        ours.rebuild_packs();
        theirs.rebuild_packs();
    }

    /// Sets when a value was added and changed, if there is one at that index and the type is tracked.
    #[cfg(feature = "serde")]
    pub(crate) fn set_ticks(&mut self, component: usize, (index, added, changed): (u32, u64, u64)) {
        let ((page, slot), now) = (locate(index), self.tick);
        let tick = |stamp, _| [added, changed][stamp as usize].min(now);
        self.0.columns[component].set_ticks(page, 1 << slot, tick);
    }

    /// `allocated` is how many pages the world's allocator has.
    pub(crate) fn shrink_to_fit(&mut self, allocated: usize) {
        let pages = self.entities.pages_to_keep(allocated.max(self.packed_page_count()));
        self.0.entities.shrink_to(pages);
        self.0.page_types.shrink_to(pages);
        self.0.scratch = Default::default();
        self.0.columns.iter_mut().for_each(Column::shrink_to_fit);
    }
}
