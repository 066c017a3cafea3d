//! What a query can fetch from an entity.

use core::num::NonZeroU32;
use core::ptr::NonNull;

use super::term::{Candidates, Term, Unbound, in_world, requires_component};
use super::{Derived, EntityData, InWorld, Lookup};
use crate::bits::{Ones, PAGE, index_at, locate};
use crate::component::{Component, ComponentMut, Owner, Tracking};
use crate::entity::{Entities, Entity};
use crate::raw::shape::Shape;
use crate::raw::storage::{PageRef, SetView};
use crate::raw::tables::AnyTables;
use crate::registry::{Schema, Stores};

/// What a query fetches: `Entity`, `&T`, `&mut T`, `Option<_>`, [`Has<T>`](super::Has), or a tuple of up to
/// twelve of these, nested at will. Sealed; [derive it](macro@crate::query::QueryData) for a struct of these, or
/// add data with [`EntityData`](crate::ext::EntityData).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not query data",
    note = "use `Entity`, `&T`, `&mut T`, `Option<_>`, `Has<T>`, a tuple, or a struct that derives `QueryData`; filters go second"
)]
pub trait QueryData: Term {
    /// What one entity yields.
    type Item<'a>;
    /// The item with every component borrowed immutably.
    type Ref<'a>;
    #[doc(hidden)]
    type Page: Copy;
    /// Whether making a page costs the same for any number of slots.
    #[doc(hidden)]
    const IS_PAGE_CHEAP: bool = true;
    /// Whether it requires a `packed` type, and so may match a pack.
    #[doc(hidden)]
    const HAS_PACKED: bool = false;

    /// The slots that cannot be in one *run* with the slot before. In a run, each component's values are
    /// adjacent, and each `Option` and `Has` has one answer.
    #[doc(hidden)]
    #[inline(always)]
    fn breaks(_page: Self::Page) -> u64 {
        if Self::HAS_PACKED { u64::MAX } else { 0 }
    }

    /// Calls `visit` with a page for the run of `N` slots from `start`, about which the compiler knows enough
    /// to vectorise a loop over them.
    ///
    /// # Safety
    ///
    /// Those slots are a run, and meet the terms of `item` if `WRITING`. `visit` fetches no other.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn in_run<const N: usize, const WRITING: bool, R>(
        page: Self::Page,
        _start: usize,
        visit: impl FnOnce(Self::Page) -> R,
    ) -> R {
        visit(page)
    }

    /// The item of the entity at `index`, which is at `position` in a pack.
    ///
    /// # Safety
    ///
    /// The query matches exactly that pack, and no other item of the entity is used during `'a`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn member<'a>(state: &Self::State, _position: usize, index: u32) -> Self::Item<'a> {
        // SAFETY: a member of the pack matches.
        unsafe { item_at::<Self>(state, index) }
    }

    /// # Safety
    ///
    /// `slots` is not zero; they match, and have no mutable item in use.
    #[doc(hidden)]
    unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page;

    /// The page is borrowed because a debug build would copy it for each slot.
    ///
    /// # Safety
    ///
    /// `page` was made for `writing`, with `slot`, of which no other item is used during `'a`.
    #[doc(hidden)]
    unsafe fn item<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Item<'a>;

    /// # Safety
    ///
    /// `page` was made with `slot`, of which no mutable item is used during `'a`.
    #[doc(hidden)]
    unsafe fn item_ref<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Ref<'a>;
}

/// # Safety
///
/// The entity at `index` matches, and no other item of it is used during `'a`.
#[inline(always)]
pub(super) unsafe fn item_at<'a, D: QueryData + ?Sized>(
    state: &D::State,
    index: u32,
) -> D::Item<'a> {
    let (page, slot) = locate(index);
    // SAFETY: passed on to the caller.
    unsafe { D::item(state, &D::page(state, page, 1 << slot, true), slot) }
}

/// # Safety
///
/// The entity at `index` matches, and no mutable item of it is used during `'a`.
#[inline(always)]
pub(super) unsafe fn item_ref_at<'a, D: QueryData>(state: &D::State, index: u32) -> D::Ref<'a> {
    let (page, slot) = locate(index);
    // SAFETY: passed on to the caller.
    unsafe { D::item_ref(state, &D::page(state, page, 1 << slot, false), slot) }
}

/// Query data that writes nothing. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes a component, but only reading is allowed here",
    note = "to write through a world, use `query_mut`"
)]
pub trait ReadOnlyData: OnlyReads {}

#[diagnostic::do_not_recommend]
impl<D: OnlyReads> ReadOnlyData for D {}

/// Seals [`ReadOnlyData`], which another crate could otherwise implement for `&mut` of its own type.
///
/// ```compile_fail,E0277
/// #[derive(ecs_core::Component)]
/// struct Data;
/// impl ecs_core::query::ReadOnlyData for &mut Data {}
/// ```
///
/// # Safety
///
/// The data writes nothing.
pub unsafe trait OnlyReads: QueryData {}

/// For data whose `Item` is its `Ref`.
macro_rules! item_is_ref {
    () => {
        #[inline(always)]
        unsafe fn item<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Item<'a> {
            // SAFETY: the caller promises more than this needs.
            unsafe { Self::item_ref(state, page, slot) }
        }
    };
}

pub(super) use item_is_ref;

impl Term for Entity {
    type State = Unbound<Entities>;
}

in_world!([S: Schema] Entity, Shape::All(&[]), |to| to.tables.map(|tables| &tables.entities));

impl QueryData for Entity {
    type Item<'a> = Entity;
    type Ref<'a> = Entity;
    type Page = (usize, NonNull<NonZeroU32>);

    #[inline(always)]
    unsafe fn page(entities: &Self::State, page: usize, _: u64, _: bool) -> Self::Page {
        (page, NonNull::from(entities.page(page)).cast())
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, page: &Self::Page, slot: usize) -> Self::Ref<'a> {
        debug_assert!(slot < PAGE);
        // SAFETY: the slot is inside the page of generations.
        Entity::new(index_at(page.0, slot), unsafe { page.1.add(slot).read() })
    }
}

// SAFETY: its item has no mutable reference.
unsafe impl OnlyReads for Entity {}

impl<T: Component> Term for &T {
    type State = SetView<T>;

    requires_component!(set => set);
}

in_world!([S: Stores<T>, T: Component] &T, Shape::Read(S::INDEX), |to| to.set::<T>());

impl<T: Component> QueryData for &T {
    type Item<'a> = &'a T;
    type Ref<'a> = &'a T;
    type Page = PageRef<T>;
    const HAS_PACKED: bool = T::PACKED;

    #[inline(always)]
    unsafe fn member<'a>(set: &Self::State, position: usize, index: u32) -> &'a T {
        debug_assert!(!T::PACKED || set.column().position(index) == Some(position));
        // SAFETY: a packed type that the query requires is one of the pack's. Nothing writes it.
        unsafe {
            if T::PACKED { set.packed_at(position).as_ref() } else { item_at::<Self>(set, index) }
        }
    }

    #[inline(always)]
    unsafe fn page(set: &Self::State, page: usize, _: u64, _: bool) -> PageRef<T> {
        // SAFETY: a page with a match is open.
        unsafe { set.page(page) }
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, page: &PageRef<T>, slot: usize) -> &'a T {
        // SAFETY: the slot is present, and nothing writes it.
        unsafe { page.value(slot).as_ref() }
    }
}

// SAFETY: its item has no mutable reference.
unsafe impl<T: Component> OnlyReads for &T {}

impl<T: Component> Term for &mut T {
    /// With the tick that writes are stamped with.
    type State = (SetView<T>, u64);

    requires_component!(state => state.0);
}

in_world!([S: Stores<T>, T: Component] &mut T, Shape::Write(S::INDEX), |to| {
    (to.set::<T>(), to.ticks.now)
});

impl<T: Component> QueryData for &mut T {
    type Item<'a> = ComponentMut<'a, T>;
    type Ref<'a> = &'a T;
    /// With the tick, which the loop can then keep in a register.
    type Page = (PageRef<T>, u64);
    const HAS_PACKED: bool = T::PACKED;

    #[inline(always)]
    unsafe fn in_run<const N: usize, const WRITING: bool, R>(
        (page, tick): Self::Page,
        start: usize,
        visit: impl FnOnce(Self::Page) -> R,
    ) -> R {
        if const { !WRITING || T::PACKED } {
            return visit((page, tick));
        }
        // SAFETY: passed on to the caller.
        unsafe {
            page.alone::<N, R>(
                start,
                #[inline(always)]
                |page| visit((page, tick)),
            )
        }
    }

    #[inline(always)]
    unsafe fn member<'a>(state: &Self::State, position: usize, index: u32) -> Self::Item<'a> {
        debug_assert!(!T::PACKED || state.0.column().position(index) == Some(position));
        // SAFETY: as for `&T`, and the caller has the value to itself.
        unsafe {
            // Ticks are kept by index.
            if !T::PACKED || T::Tracking::ON {
                return item_at::<Self>(state, index);
            }
            let value = state.0.packed_at(position).as_mut();
            T::Owner::guard(T::Tracking::wrap(value, || unreachable!("it is not tracked"), 0))
        }
    }

    #[inline(always)]
    unsafe fn page(
        (set, tick): &Self::State,
        page: usize,
        slots: u64,
        writing: bool,
    ) -> Self::Page {
        if const { T::Tracking::ON } && writing {
            set.column().caches.expect_writes(page, slots, *tick);
        }
        // SAFETY: a page with a match is open.
        let page = unsafe { set.page(page) };
        if const { T::Tracking::ON } && writing {
            page.expect_writes(*tick);
        }
        (page, *tick)
    }

    #[inline(always)]
    unsafe fn item<'a>(_: &Self::State, (page, tick): &Self::Page, slot: usize) -> Self::Item<'a> {
        // SAFETY: the slot is present, and the caller has it to itself.
        unsafe { page.guarded(slot, *tick) }
    }

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, (page, _): &Self::Page, slot: usize) -> &'a T {
        // SAFETY: the slot is present, and nothing writes it.
        unsafe { page.value(slot).as_ref() }
    }
}

impl<T: EntityData> QueryData for Derived<T> {
    type Item<'a> = T::Item<'a>;
    type Ref<'a> = T::Item<'a>;
    type Page = <T::Own as QueryData>::Page;

    /// Runs would only multiply the copies of `fetch`.
    #[inline(always)]
    fn breaks(_: Self::Page) -> u64 {
        u64::MAX
    }

    #[inline(always)]
    unsafe fn page((own, _): &Self::State, page: usize, slots: u64, _: bool) -> Self::Page {
        // SAFETY: what matches this term matches `Own`.
        unsafe { T::Own::page(own, page, slots, false) }
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(
        (own, other): &Self::State,
        page: &Self::Page,
        slot: usize,
    ) -> Self::Ref<'a> {
        let tables: *const AnyTables = &*other.tables;
        // SAFETY: passed on to the caller, whose query borrows the tables during `'a`.
        let (own, tables) = unsafe { (T::Own::item_ref(own, page, slot), &*tables) };
        T::fetch(own, Lookup { tables, state: &other.state })
            .expect("`EntityData::fetch` must give the same answer twice")
    }
}

// SAFETY: its item has no mutable reference.
unsafe impl<T: EntityData> OnlyReads for Derived<T> {}

impl<'p> Candidates<'p> {
    /// The slot and the item of each candidate that matches `D`.
    #[inline(always)]
    pub(super) fn read<D: ReadOnlyData>(
        self,
        state: &'p D::State,
    ) -> impl Iterator<Item = (usize, D::Ref<'p>)> {
        let slots = self.matching::<D>(state).slots();
        // SAFETY: the slots match, and have no mutable item in use during `'p`.
        let page = (slots != 0).then(|| unsafe { D::page(state, self.page(), slots, false) });
        Ones(slots).map(move |slot| {
            // SAFETY: as above. There is a page if there is a slot.
            (slot, unsafe { D::item_ref(state, page.as_ref().unwrap_unchecked(), slot) })
        })
    }
}

/// Calls `in_run` for each part of a tuple inside that of the one before, and `$visit` inside the last.
macro_rules! nest_runs {
    ($page:ident $start:ident $visit:ident [$($done:ident)*]) => {
        $visit(($($done,)*))
    };
    ($page:ident $start:ident $visit:ident [$($done:ident)*] $name:ident $at:tt $($rest:tt)*) => {
        $name::in_run::<N, WRITING, R>($page.$at, $start, #[inline(always)] move |part| {
            nest_runs!($page $start $visit [$($done)* part] $($rest)*)
        })
    };
}

macro_rules! data_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: QueryData),*> QueryData for ($($name,)*) {
            type Item<'a> = ($($name::Item<'a>,)*);
            type Ref<'a> = ($($name::Ref<'a>,)*);
            type Page = ($($name::Page,)*);
            const IS_PAGE_CHEAP: bool = true $(&& $name::IS_PAGE_CHEAP)*;
            const HAS_PACKED: bool = false $(|| $name::HAS_PACKED)*;

            #[inline(always)]
            fn breaks(page: Self::Page) -> u64 {
                0 $(| $name::breaks(page.$at))*
            }

            #[inline(always)]
            unsafe fn in_run<const N: usize, const WRITING: bool, R>(page: Self::Page, start: usize, visit: impl FnOnce(Self::Page) -> R) -> R {
                // SAFETY: `Query::bind` requires that the parts do not alias.
                unsafe { nest_runs!(page start visit [] $($name $at)*) }
            }

            #[inline(always)]
            unsafe fn member<'a>(state: &Self::State, position: usize, index: u32) -> Self::Item<'a> {
                // SAFETY: as in `in_run`, and no pack serves a query whose parts peek.
                unsafe { ($($name::member(&state.$at, position, index),)*) }
            }

            #[inline(always)]
            unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page {
                // SAFETY: what matches the tuple matches each part.
                unsafe { ($($name::page(&state.$at, page, slots, writing),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Item<'a> {
                // SAFETY: `Query::bind` requires that the parts do not alias.
                unsafe { ($($name::item(&state.$at, &page.$at, slot),)*) }
            }

            #[inline(always)]
            unsafe fn item_ref<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Ref<'a> {
                // SAFETY: passed on to the caller.
                unsafe { ($($name::item_ref(&state.$at, &page.$at, slot),)*) }
            }
        }

        // SAFETY: its item has no mutable reference.
        unsafe impl<$($name: ReadOnlyData),*> OnlyReads for ($($name,)*) {}
    };
}

for_each_tuple!(data_tuple);
