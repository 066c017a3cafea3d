//! What a query can fetch from an entity.

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::num::NonZeroU32;
use core::ptr::NonNull;

use super::term::{Binding, Term, Unbound, matches, requires_component};
use super::{InWorld, With};
use crate::bits::index_at;
use crate::component::{Component, ComponentMut};
use crate::entity::{Entities, Entity};
use crate::schema::{Schema, Stores};
use crate::shape::Shape;
use crate::storage::{PageRef, SetView};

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

pub(super) use item_is_ref;

impl Term for Entity {
    type State = Unbound<Entities>;
}

impl<S: Schema> InWorld<S> for Entity {
    const SHAPE: Shape = Shape::All(&[]);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        unsafe { Unbound::new(&to.tables.entities) }
    }
}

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
        // SAFETY: the slot is inside the page of generations.
        Entity::new(index_at(page.0, slot), unsafe { page.1.add(slot).read() })
    }
}

impl OnlyReads for Entity {}

impl<T: Component> Term for &T {
    type State = SetView<T>;

    requires_component!(set => set);
}

impl<S: Stores<T>, T: Component> InWorld<S> for &T {
    const SHAPE: Shape = Shape::Read(S::INDEX);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        unsafe { to.set::<S, T>() }
    }
}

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

impl<S: Stores<T>, T: Component> InWorld<S> for &mut T {
    const SHAPE: Shape = Shape::Write(S::INDEX);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        (unsafe { to.set::<S, T>() }, to.tick)
    }
}

impl<T: Component> QueryData for &mut T {
    type Item<'a> = ComponentMut<'a, T>;
    type Ref<'a> = &'a T;
    /// With the tick, which the loop can then keep in a register.
    type Page = (PageRef<T>, u64);

    #[inline(always)]
    unsafe fn page((set, tick): &Self::State, page: usize, _: u64, writing: bool) -> Self::Page {
        // SAFETY: a page with a match is open.
        unsafe {
            let page = set.page(page);
            if writing {
                page.expect_writes(*tick);
            }
            (page, *tick)
        }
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

impl<S: Schema, D: InWorld<S>> InWorld<S> for Option<D> {
    const SHAPE: Shape = Shape::Optional(&D::SHAPE);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        unsafe { D::bind(to) }
    }
}

impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type Ref<'a> = Option<D::Ref<'a>>;
    /// The slots that have `D`, and its page, which is initialised if there are any.
    type Page = (u64, MaybeUninit<D::Page>);
    const IS_PAGE_CHEAP: bool = D::EXACT && D::IS_PAGE_CHEAP;

    #[inline(always)]
    unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page {
        // SAFETY: a subset of the caller's slots, which match `D`.
        unsafe {
            match matches::<D>(state, page, slots) {
                0 => (0, MaybeUninit::uninit()),
                slots => (slots, MaybeUninit::new(D::page(state, page, slots, writing))),
            }
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Item<'a> {
        if page.0 >> slot & 1 == 0 {
            return None;
        }
        // SAFETY: the inner page was made with this slot.
        Some(unsafe { D::item(state, page.1.assume_init(), slot) })
    }

    #[inline(always)]
    unsafe fn item_ref<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Ref<'a> {
        if page.0 >> slot & 1 == 0 {
            return None;
        }
        // SAFETY: the inner page was made with this slot.
        Some(unsafe { D::item_ref(state, page.1.assume_init(), slot) })
    }
}

impl<D: ReadOnlyData> OnlyReads for Option<D> {}

/// Data: whether the entity has `T`. It does not borrow the value, so it conflicts with nothing.
pub struct Has<T>(PhantomData<T>);

impl<T: Component> Term for Has<T> {
    type State = SetView<T>;
}

impl<S: Stores<T>, T: Component> InWorld<S> for Has<T> {
    const SHAPE: Shape = Shape::Optional(&Shape::With(S::INDEX));

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        unsafe { to.set::<S, T>() }
    }
}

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
