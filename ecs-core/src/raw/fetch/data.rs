//! What a query can fetch from an entity.

use core::marker::PhantomData;
use core::num::NonZeroU32;
use core::ptr::NonNull;

use super::term::{Binding, Candidates, Term, Unbound, in_world, requires_component};
use super::{Derived, EntityData, InWorld, Lookup, With};
use crate::bits::{Ones, PAGE, index_at};
use crate::component::{Component, ComponentMut};
use crate::entity::{Entities, Entity};
use crate::raw::shape::Shape;
use crate::raw::storage::{PageRef, SetView};
use crate::raw::tables::AnyTables;
use crate::registry::{Schema, Stores};

/// What a query fetches: `Entity`, `&T`, `&mut T`, `Option<_>`, [`Has<T>`], or a tuple of up to
/// twelve of these, nested at will. Sealed; other crates add data with
/// [`EntityData`](crate::ext::EntityData).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not query data",
    note = "use `Entity`, `&T`, `&mut T`, `Option<_>`, `Has<T>` or a tuple; filters go second"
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

    /// # Safety
    ///
    /// `slots` is not zero; they match, and have no mutable item in use.
    #[doc(hidden)]
    unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page;

    /// # Safety
    ///
    /// `page` was made for `writing`, with `slot`, of which no other item is used during `'a`.
    #[doc(hidden)]
    unsafe fn item<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Item<'a>;

    /// # Safety
    ///
    /// `page` was made with `slot`, of which no mutable item is used during `'a`.
    #[doc(hidden)]
    unsafe fn item_ref<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Ref<'a>;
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
pub trait OnlyReads: QueryData {}

/// For data whose `Item` is its `Ref`.
macro_rules! item_is_ref {
    () => {
        #[inline(always)]
        unsafe fn item<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Item<'a> {
            // SAFETY: the caller promises more than this needs.
            unsafe { Self::item_ref(state, page, slot) }
        }
    };
}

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
    unsafe fn item_ref<'a>(_: &Self::State, page: Self::Page, slot: usize) -> Self::Ref<'a> {
        debug_assert!(slot < PAGE);
        // SAFETY: the slot is inside the page of generations.
        Entity::new(index_at(page.0, slot), unsafe { page.1.add(slot).read() })
    }
}

impl OnlyReads for Entity {}

impl<T: Component> Term for &T {
    type State = SetView<T>;

    requires_component!(set => set);
}

in_world!([S: Stores<T>, T: Component] &T, Shape::Read(S::INDEX), |to| to.set::<T>());

impl<T: Component> QueryData for &T {
    type Item<'a> = &'a T;
    type Ref<'a> = &'a T;
    type Page = PageRef<T>;

    #[inline(always)]
    unsafe fn page(set: &Self::State, page: usize, _: u64, _: bool) -> PageRef<T> {
        // SAFETY: a page with a match is open.
        unsafe { set.page(page) }
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, page: PageRef<T>, slot: usize) -> &'a T {
        // SAFETY: the slot is present, and nothing writes it.
        unsafe { page.value(slot).as_ref() }
    }
}

impl<T: Component> OnlyReads for &T {}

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

    #[inline(always)]
    unsafe fn page((set, tick): &Self::State, page: usize, _: u64, writing: bool) -> Self::Page {
        // SAFETY: a page with a match is open.
        let page = unsafe { set.page(page) };
        if writing {
            page.expect_writes(*tick);
        }
        (page, *tick)
    }

    #[inline(always)]
    unsafe fn item<'a>(_: &Self::State, (page, tick): Self::Page, slot: usize) -> Self::Item<'a> {
        // SAFETY: the slot is present, and the caller has it to itself.
        unsafe { page.guarded(slot, tick) }
    }

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, (page, _): Self::Page, slot: usize) -> &'a T {
        // SAFETY: the slot is present, and nothing writes it.
        unsafe { page.value(slot).as_ref() }
    }
}

impl<D: Term> Term for Option<D> {
    type State = D::State;
}

in_world!([S: Schema, D: InWorld<S>] Option<D>, Shape::Optional(&D::SHAPE), |to| D::bind(to));

impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type Ref<'a> = Option<D::Ref<'a>>;
    /// The slots that have `D`, and its page if there are any.
    type Page = (u64, Option<D::Page>);
    const IS_PAGE_CHEAP: bool = D::EXACT && D::IS_PAGE_CHEAP;

    #[inline(always)]
    unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page {
        // SAFETY: a subset of the caller's slots, which match `D`.
        unsafe {
            match Candidates::new(page, slots).matching::<D>(state).slots() {
                0 => (0, None),
                slots => (slots, Some(D::page(state, page, slots, writing))),
            }
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Item<'a> {
        if page.0 >> slot & 1 == 0 {
            return None;
        }
        debug_assert!(page.1.is_some());
        // SAFETY: the inner page was made with this slot.
        Some(unsafe { D::item(state, page.1.unwrap_unchecked(), slot) })
    }

    #[inline(always)]
    unsafe fn item_ref<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Ref<'a> {
        if page.0 >> slot & 1 == 0 {
            return None;
        }
        debug_assert!(page.1.is_some());
        // SAFETY: the inner page was made with this slot.
        Some(unsafe { D::item_ref(state, page.1.unwrap_unchecked(), slot) })
    }
}

impl<D: ReadOnlyData> OnlyReads for Option<D> {}

/// Data: whether the entity has `T`. It does not borrow the value, so it conflicts with nothing.
pub struct Has<T>(PhantomData<T>);

impl<T: Component> Term for Has<T> {
    type State = SetView<T>;
}

in_world!([S: Stores<T>, T: Component] Has<T>, Shape::Optional(&Shape::With(S::INDEX)), |to| {
    to.set::<T>()
});

impl<T: Component> QueryData for Has<T> {
    type Item<'a> = bool;
    type Ref<'a> = bool;
    type Page = u64;

    #[inline(always)]
    unsafe fn page(set: &Self::State, page: usize, _: u64, _: bool) -> u64 {
        With::<T>::presence(set, page)
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, present: u64, slot: usize) -> Self::Ref<'a> {
        present >> slot & 1 != 0
    }
}

impl<T: Component> OnlyReads for Has<T> {}

impl<T: EntityData> QueryData for Derived<T> {
    type Item<'a> = T::Item<'a>;
    type Ref<'a> = T::Item<'a>;
    type Page = <T::Own as QueryData>::Page;

    #[inline(always)]
    unsafe fn page((own, _): &Self::State, page: usize, slots: u64, _: bool) -> Self::Page {
        // SAFETY: what matches this term matches `Own`.
        unsafe { T::Own::page(own, page, slots, false) }
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(
        (own, other): &Self::State,
        page: Self::Page,
        slot: usize,
    ) -> Self::Ref<'a> {
        let tables: *const AnyTables = &*other.tables;
        // SAFETY: passed on to the caller, whose query borrows the tables during `'a`.
        let (own, tables) = unsafe { (T::Own::item_ref(own, page, slot), &*tables) };
        T::fetch(own, Lookup { tables, state: &other.state })
            .expect("`EntityData::fetch` must give the same answer twice")
    }
}

impl<T: EntityData> OnlyReads for Derived<T> {}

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
        // SAFETY: as above. There is a page if there is a slot.
        Ones(slots)
            .map(move |slot| (slot, unsafe { D::item_ref(state, page.unwrap_unchecked(), slot) }))
    }
}

macro_rules! data_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: QueryData),*> QueryData for ($($name,)*) {
            type Item<'a> = ($($name::Item<'a>,)*);
            type Ref<'a> = ($($name::Ref<'a>,)*);
            type Page = ($($name::Page,)*);
            const IS_PAGE_CHEAP: bool = true $(&& $name::IS_PAGE_CHEAP)*;

            #[inline(always)]
            unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page {
                // SAFETY: what matches the tuple matches each part.
                unsafe { ($($name::page(&state.$at, page, slots, writing),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Item<'a> {
                // SAFETY: `Query::bind` requires that the parts do not alias.
                unsafe { ($($name::item(&state.$at, page.$at, slot),)*) }
            }

            #[inline(always)]
            unsafe fn item_ref<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Ref<'a> {
                // SAFETY: passed on to the caller.
                unsafe { ($($name::item_ref(&state.$at, page.$at, slot),)*) }
            }
        }

        impl<$($name: ReadOnlyData),*> OnlyReads for ($($name,)*) {}
    };
}

for_each_tuple!(data_tuple);
