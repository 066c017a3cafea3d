//! Queries by runs of adjacent entities, as slices.

use core::marker::PhantomData;
use core::num::NonZeroU32;
use core::ptr::NonNull;
use core::slice;

use super::loops::PageVisitor;
use super::{Has, Query, QueryData, QueryFilter};
use crate::bits::{Ones, PAGE, index_at};
use crate::component::{Component, Writable};
use crate::entity::Entity;

/// Query data that [`Query::for_each_slice`] can fetch: all but `&mut` of an owned component, such as
/// a link, and [derived](crate::ext::Derived) data. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched as slices",
    note = "links and other owned components are never handed out as mutable slices"
)]
pub trait SliceData: QueryData + HasSlices {
    /// What a run of entities yields: a slice for a component, and one `Option` or `bool` for the
    /// whole run.
    type Slice<'a>;

    /// Whether values are not in index order, so that each is a run of its own.
    #[doc(hidden)]
    const IS_SCATTERED: bool = false;

    /// The slots that cannot be in one run with the slot before.
    #[doc(hidden)]
    #[inline(always)]
    fn breaks(_page: Self::Page) -> u64 {
        if Self::IS_SCATTERED { u64::MAX } else { 0 }
    }

    /// # Safety
    ///
    /// As for `item`, for each slot of the run, which is not empty and has no break inside.
    #[doc(hidden)]
    unsafe fn slice<'a>(page: Self::Page, start: usize, len: usize) -> Self::Slice<'a>;
}

/// Seals [`SliceData`], which another crate could otherwise implement for `&mut` of its own link.
pub trait HasSlices {}

impl HasSlices for Entity {}
impl<T: Component> HasSlices for &T {}
impl<T: Writable> HasSlices for &mut T {}
impl<D: HasSlices> HasSlices for Option<D> {}
impl<T: Component> HasSlices for Has<T> {}

/// The ids of a run of entities.
#[derive(Clone, Debug)]
pub struct EntityRun<'a> {
    next_index: u32,
    generations: slice::Iter<'a, NonZeroU32>,
}

impl Iterator for EntityRun<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let entity = Entity::new(self.next_index, *self.generations.next()?);
        self.next_index += 1;
        Some(entity)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.generations.size_hint()
    }
}

impl ExactSizeIterator for EntityRun<'_> {}

impl SliceData for Entity {
    type Slice<'a> = EntityRun<'a>;

    #[inline(always)]
    unsafe fn slice<'a>(
        (page, generations): Self::Page,
        start: usize,
        len: usize,
    ) -> EntityRun<'a> {
        debug_assert!(start + len <= PAGE);
        // SAFETY: the run is inside the page of generations.
        let run = unsafe { NonNull::slice_from_raw_parts(generations.add(start), len).as_ref() };
        EntityRun { next_index: index_at(page, start), generations: run.iter() }
    }
}

/// The slots whose bit differs from the one before.
#[inline(always)]
fn edges(slots: u64) -> u64 {
    slots ^ (slots << 1)
}

impl<T: Component> SliceData for &T {
    type Slice<'a> = &'a [T];
    const IS_SCATTERED: bool = T::PACKED;

    #[inline(always)]
    unsafe fn slice<'a>(page: Self::Page, start: usize, len: usize) -> &'a [T] {
        // SAFETY: the values are present and adjacent, and nothing writes them.
        unsafe { page.run(start, len).as_ref() }
    }
}

impl<T: Writable> SliceData for &mut T {
    type Slice<'a> = &'a mut [T];
    const IS_SCATTERED: bool = T::PACKED;

    #[inline(always)]
    unsafe fn slice<'a>((page, tick): Self::Page, start: usize, len: usize) -> &'a mut [T] {
        // SAFETY: the values are present and adjacent, and the caller has them to itself.
        unsafe {
            for slot in start..start + len {
                page.mark(slot, tick);
            }
            page.run(start, len).as_mut()
        }
    }
}

impl<D: SliceData> SliceData for Option<D> {
    type Slice<'a> = Option<D::Slice<'a>>;

    #[inline(always)]
    fn breaks((present, inner): Self::Page) -> u64 {
        inner.map_or(0, |inner| edges(present) | (present & D::breaks(inner)))
    }

    #[inline(always)]
    unsafe fn slice<'a>((present, inner): Self::Page, start: usize, len: usize) -> Self::Slice<'a> {
        let inner = inner.filter(|_| present >> start & 1 != 0)?;
        // SAFETY: with no break inside, every slot of the run has `D` if the first does.
        Some(unsafe { D::slice(inner, start, len) })
    }
}

impl<T: Component> SliceData for Has<T> {
    type Slice<'a> = bool;

    #[inline(always)]
    fn breaks(present: u64) -> u64 {
        edges(present)
    }

    #[inline(always)]
    unsafe fn slice<'a>(present: u64, start: usize, _: usize) -> Self::Slice<'a> {
        present >> start & 1 != 0
    }
}

macro_rules! slice_tuple {
    ($($name:ident $at:tt),*) => {
        impl<$($name: HasSlices),*> HasSlices for ($($name,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: SliceData),*> SliceData for ($($name,)*) {
            type Slice<'a> = ($($name::Slice<'a>,)*);

            #[inline(always)]
            fn breaks(page: Self::Page) -> u64 {
                0 $(| $name::breaks(page.$at))*
            }

            #[inline(always)]
            unsafe fn slice<'a>(page: Self::Page, start: usize, len: usize) -> Self::Slice<'a> {
                // SAFETY: `Query::bind` requires that the parts do not alias.
                unsafe { ($($name::slice(page.$at, start, len),)*) }
            }
        }
    };
}

for_each_tuple!(slice_tuple);

struct EachRun<'a, C>(C, PhantomData<&'a ()>);

impl<'a, D: SliceData, C: FnMut(D::Slice<'a>)> PageVisitor<D> for EachRun<'a, C> {
    #[inline(always)]
    unsafe fn visit(&mut self, _: &D::State, page: D::Page, slots: u64) {
        let continuing = slots & (slots << 1) & !D::breaks(page);
        if continuing == u64::MAX << 1 {
            // SAFETY: the whole page is one run. The constant length lets the closure be unrolled.
            return (self.0)(unsafe { D::slice(page, 0, PAGE) });
        }
        for start in Ones(slots & !continuing) {
            let len = 1 + (continuing >> start >> 1).trailing_ones() as usize;
            // SAFETY: the runs are disjoint, and have no break inside.
            (self.0)(unsafe { D::slice(page, start, len) });
        }
    }
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Calls `f` with each run of adjacent matches, as slices of one length, in index order.
    ///
    /// How matches are cut into runs is unspecified. A mutable slice of a tracked component marks
    /// all of its values as changed.
    #[inline]
    pub fn for_each_slice<'a>(&'a mut self, f: impl FnMut(D::Slice<'a>))
    where
        D: SliceData,
    {
        // SAFETY: the slices borrow the query exclusively.
        unsafe { self.visit_pages(self.all_pages(), EachRun(f, PhantomData)) };
    }
}
