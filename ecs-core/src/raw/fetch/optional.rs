//! Query data that does not narrow the query: `Option` and `Has`.

use core::marker::PhantomData;

use super::data::{OnlyReads, item_is_ref};
use super::term::{Candidates, Term, in_world};
use super::{InWorld, QueryData, ReadOnlyData};
use crate::bits::PAGE;
use crate::component::Component;
use crate::raw::shape::Shape;
use crate::raw::storage::SetView;
use crate::registry::{Schema, Stores};

/// The slots of a page that have something optional.
#[derive(Clone, Copy)]
pub struct Holders {
    slots: u64,
    /// The bits of a slot's number that decide whether it is a holder: all, or in a run none.
    deciding: usize,
}

impl Holders {
    #[inline(always)]
    fn new(slots: u64) -> Self {
        Self { slots, deciding: PAGE - 1 }
    }

    #[inline(always)]
    pub(super) fn has(self, slot: usize) -> bool {
        self.slots >> (slot & self.deciding) & 1 != 0
    }

    /// The slots that differ from the one before.
    #[inline(always)]
    fn edges(self) -> u64 {
        self.slots ^ (self.slots << 1)
    }

    /// The same for the run from `start`, in a form that lets the compiler take the test out of a loop.
    #[inline(always)]
    fn in_run(self, start: usize) -> Self {
        Self { slots: self.slots >> start, deciding: 0 }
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
    type Page = (Holders, Option<D::Page>);
    const IS_PAGE_CHEAP: bool = D::EXACT && D::IS_PAGE_CHEAP;

    #[inline(always)]
    fn breaks((holders, inner): Self::Page) -> u64 {
        inner.map_or(0, |inner| holders.edges() | (holders.slots & D::breaks(inner)))
    }

    #[inline(always)]
    unsafe fn in_run<const N: usize, const WRITING: bool, R>(
        (holders, inner): Self::Page,
        start: usize,
        visit: impl FnOnce(Self::Page) -> R,
    ) -> R {
        visit((holders.in_run(start), inner))
    }

    #[inline(always)]
    unsafe fn page(state: &Self::State, page: usize, slots: u64, writing: bool) -> Self::Page {
        // SAFETY: a subset of the caller's slots, which match `D`.
        unsafe {
            match Candidates::new(page, slots).matching::<D>(state).slots() {
                0 => (Holders::new(0), None),
                slots => (Holders::new(slots), Some(D::page(state, page, slots, writing))),
            }
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Item<'a> {
        if !page.0.has(slot) {
            return None;
        }
        debug_assert!(page.1.is_some());
        // SAFETY: the inner page was made with this slot.
        Some(unsafe { D::item(state, page.1.as_ref().unwrap_unchecked(), slot) })
    }

    #[inline(always)]
    unsafe fn item_ref<'a>(state: &Self::State, page: &Self::Page, slot: usize) -> Self::Ref<'a> {
        if !page.0.has(slot) {
            return None;
        }
        debug_assert!(page.1.is_some());
        // SAFETY: the inner page was made with this slot.
        Some(unsafe { D::item_ref(state, page.1.as_ref().unwrap_unchecked(), slot) })
    }
}

// SAFETY: its item has no mutable reference.
unsafe impl<D: ReadOnlyData> OnlyReads for Option<D> {}

/// Data: whether the entity has `T`. It does not borrow the value, so it conflicts with nothing.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Boss;
/// # world! { Game { components: [Health, Boss] } }
/// # let mut world = World::<Game>::builder().build()?;
/// let wolf = world.spawn(Health(4));
/// assert_eq!(world.query::<Has<Boss>>().get(wolf), Some(false));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    type Page = Holders;

    #[inline(always)]
    fn breaks(holders: Holders) -> u64 {
        holders.edges()
    }

    #[inline(always)]
    unsafe fn in_run<const N: usize, const WRITING: bool, R>(
        holders: Holders,
        start: usize,
        visit: impl FnOnce(Holders) -> R,
    ) -> R {
        visit(holders.in_run(start))
    }

    #[inline(always)]
    unsafe fn page(set: &Self::State, page: usize, _: u64, _: bool) -> Holders {
        Holders::new(set.word(page))
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(_: &Self::State, holders: &Holders, slot: usize) -> Self::Ref<'a> {
        holders.has(slot)
    }
}

// SAFETY: its item has no mutable reference.
unsafe impl<T: Component> OnlyReads for Has<T> {}
