//! Queries by runs of adjacent entities, as slices.

use core::num::NonZeroU32;
use core::ptr::NonNull;
use core::slice;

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

impl<T: Component> SliceData for &T {
    type Slice<'a> = &'a [T];

    #[inline(always)]
    unsafe fn slice<'a>(page: Self::Page, start: usize, len: usize) -> &'a [T] {
        // SAFETY: the values are present and adjacent, and nothing writes them.
        unsafe { page.run(start, len).as_ref() }
    }
}

impl<T: Writable> SliceData for &mut T {
    type Slice<'a> = &'a mut [T];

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
    unsafe fn slice<'a>((holders, inner): Self::Page, start: usize, len: usize) -> Self::Slice<'a> {
        let inner = inner.filter(|_| holders.has(start))?;
        // SAFETY: with no break inside, every slot of the run has `D` if the first does.
        Some(unsafe { D::slice(inner, start, len) })
    }
}

impl<T: Component> SliceData for Has<T> {
    type Slice<'a> = bool;

    #[inline(always)]
    unsafe fn slice<'a>(holders: Self::Page, start: usize, _: usize) -> Self::Slice<'a> {
        holders.has(start)
    }
}

macro_rules! slice_tuple {
    ($($name:ident $at:tt),*) => {
        impl<$($name: HasSlices),*> HasSlices for ($($name,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: SliceData),*> SliceData for ($($name,)*) {
            type Slice<'a> = ($($name::Slice<'a>,)*);


            #[inline(always)]
            unsafe fn slice<'a>(page: Self::Page, start: usize, len: usize) -> Self::Slice<'a> {
                // SAFETY: `Query::bind` requires that the parts do not alias.
                unsafe { ($($name::slice(page.$at, start, len),)*) }
            }
        }
    };
}

for_each_tuple!(slice_tuple);

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Calls `f` with each run of adjacent matches, as slices of one length, in index order.
    ///
    /// How matches are cut into runs is unspecified. A mutable slice of a tracked component marks
    /// all of its values as changed.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(Component)] struct Velocity(f32);
    /// # world! { Game { components: [Position, Velocity] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// world.spawn_batch([1.0, 2.0].map(|speed| (Position(0.0), Velocity(speed))));
    /// world.query_mut::<(&mut Position, &Velocity)>().for_each_slice(|(positions, velocities)| {
    ///     for (position, velocity) in positions.iter_mut().zip(velocities) {
    ///         position.0 += velocity.0;
    ///     }
    /// });
    /// assert!(world.query::<&Position>().iter().map(|position| position.0).eq([1.0, 2.0]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("IJobChunk", "contiguous_iter_mut"))]
    #[inline]
    pub fn for_each_slice<'a>(&'a mut self, mut f: impl FnMut(D::Slice<'a>))
    where
        D: SliceData,
    {
        self.tuned(
            // SAFETY: the slices borrow the query exclusively. The runs are disjoint, and have no break inside.
            #[inline(always)]
            move |query| unsafe {
                query.fold_pages(
                    query.all_pages(),
                    true,
                    (),
                    #[inline(always)]
                    move |(), _, page, slots| {
                        let continuing = slots & (slots << 1) & !D::breaks(page);
                        if continuing == u64::MAX << 1 {
                            // The constant length lets the closure be unrolled.
                            return f(D::slice(page, 0, PAGE));
                        }
                        for start in Ones(slots & !continuing) {
                            let len = 1 + (continuing >> start >> 1).trailing_ones() as usize;
                            f(D::slice(page, start, len));
                        }
                    },
                );
            },
        );
    }
}
