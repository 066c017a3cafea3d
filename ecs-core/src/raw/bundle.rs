//! Sets of components that are inserted together.

use alloc::boxed::Box;
use core::any::Any;
use core::ptr::NonNull;

use crate::bits::{Ones, PAGE, index_at};
use crate::component::{Component, Owner};
use crate::entity::{Allocator, Entity};
use crate::error::WorldError;
use crate::raw::shape::Shape;
use crate::raw::tables::Tables;
use crate::registry::{Schema, Stores};
use crate::support::{on_unwind, run_to_end};
use crate::world::{Edit, World};

/// Components of the world `S` that are inserted together: one component, a tuple of up to twelve
/// bundles, or a struct that [derives it](macro@crate::Bundle).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand where a bundle of fixed types is needed",
    note = "give a `DynamicBundle` to `spawn_dynamic`, `insert_dynamic` or `Tree::from`"
)]
pub trait Bundle<S: Schema>: BundleForm + BundleParts<S, <Self as BundleForm>::Form> {}

impl<S: Schema, B: BundleForm + BundleParts<S, B::Form>> Bundle<S> for B {}

/// Picks the one impl of [`BundleParts`] that can apply, so that an error names the part at fault
/// and not the whole tuple.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    note = "add `#[derive(Component)]` or `#[derive(Bundle)]` to `{Self}`"
)]
pub trait BundleForm: Sized + Send + Sync + 'static {
    /// `Single` for a component, otherwise `()`.
    type Form;
}

pub enum Single {}

impl<T: Component> BundleForm for T {
    type Form = Single;
}

/// The workings of a [`Bundle`].
///
/// # Safety
///
/// Only the derive may implement this trait. Each method must visit every part: storage relies on `writer`
/// filling the columns that `for_each_index` names, and owners on seeing a part before it is stored.
/// `writer` must pass each slot on unchanged, and keep neither the page nor a part's writer.
pub unsafe trait BundleParts<S: Schema, Form>: Sized {
    #[doc(hidden)]
    const SHAPE: Shape;
    /// Whether any part has an owner.
    #[doc(hidden)]
    const OWNED: bool;
    /// Whether any part requires other components.
    #[doc(hidden)]
    const __REQUIRES: bool;

    /// The part that has this index in the world.
    #[doc(hidden)]
    fn find(&self, index: usize) -> Option<&dyn Any>;
    #[doc(hidden)]
    fn check(&self, entity: Option<Entity>, whole: BundleView<'_, S>) -> Result<(), WorldError>;
    #[doc(hidden)]
    fn write(self, to: &mut BundleWriter<'_, S>);
    /// A function that stores a bundle in a slot of `page`.
    #[doc(hidden)]
    fn writer(page: OpenPage<S>) -> impl Fn(Self, usize);
    /// Calls `visit` with the index of each part. Unlike a walk of `SHAPE`, it inlines to constants.
    #[doc(hidden)]
    fn for_each_index(visit: &mut impl FnMut(usize));
    /// Hands each part to `take`.
    #[doc(hidden)]
    fn __box_parts(self, take: &mut dyn FnMut(BoxedPart<S>));
    /// Drops the parts that the entity has, and returns whether it had any.
    #[doc(hidden)]
    fn erase(from: &mut BundleWriter<'_, S>) -> bool;
}

trait Parts<S> {
    fn part(&self, index: usize) -> Option<&dyn Any>;
}

impl<S: Schema, B: Bundle<S>> Parts<S> for B {
    fn part(&self, index: usize) -> Option<&dyn Any> {
        self.find(index)
    }
}

/// One component of a bundle that is built at run time.
pub struct BoxedPart<S: Schema> {
    pub(crate) index: usize,
    pub(crate) value: Box<dyn AnyPart<S>>,
}

/// What [`BundleParts`] does, for one component of any type.
pub(crate) trait AnyPart<S: Schema>: Any + Send + Sync {
    fn check_part(
        &self,
        entity: Option<Entity>,
        whole: BundleView<'_, S>,
    ) -> Result<(), WorldError>;
    fn write_part(self: Box<Self>, to: &mut BundleWriter<'_, S>);
}

impl<S: Stores<T>, T: Component> AnyPart<S> for T {
    fn check_part(
        &self,
        entity: Option<Entity>,
        whole: BundleView<'_, S>,
    ) -> Result<(), WorldError> {
        self.check(entity, whole)
    }

    fn write_part(self: Box<Self>, to: &mut BundleWriter<'_, S>) {
        T::write(*self, to);
    }
}

struct BoxedParts<'a, S: Schema>(&'a [BoxedPart<S>]);

impl<S: Schema> Parts<S> for BoxedParts<'_, S> {
    fn part(&self, index: usize) -> Option<&dyn Any> {
        Some(&*self.0.iter().find(|part| part.index == index)?.value)
    }
}

/// The whole of a bundle that is about to be inserted.
pub struct BundleView<'a, S: Schema> {
    world: &'a World<S>,
    parts: &'a dyn Parts<S>,
}

always_copy!([S: Schema] BundleView<'_, S>);

impl<'a, S: Schema> BundleView<'a, S> {
    /// Shows `bundle` to the owners of its parts.
    #[inline(always)]
    pub(crate) fn check<B: Bundle<S>>(
        world: &'a World<S>,
        entity: Option<Entity>,
        bundle: &'a B,
    ) -> Result<(), WorldError> {
        const { B::SHAPE.assert_distinct::<S>() };
        match B::OWNED {
            true => bundle.check(entity, Self { world, parts: bundle }),
            false => Ok(()),
        }
    }

    /// As `check`, for parts of different types.
    pub(crate) fn check_boxed(
        world: &World<S>,
        entity: Option<Entity>,
        parts: &[BoxedPart<S>],
    ) -> Result<(), WorldError> {
        let whole = BundleView { world, parts: &BoxedParts(parts) };
        parts.iter().try_for_each(|part| part.value.check_part(entity, whole))
    }

    /// The bundle's `T`, if it has one.
    #[inline]
    pub fn get<T: Component>(self) -> Option<&'a T>
    where
        S: Stores<T>,
    {
        self.parts.part(S::INDEX)?.downcast_ref()
    }
}

/// A live entity that a bundle may change.
pub struct BundleWriter<'w, S: Schema> {
    pub(crate) world: &'w mut World<S>,
    pub(crate) entity: Entity,
}

// SAFETY: `writer` fills the one column that `for_each_index` names, and `check` shows the part to its owner.
unsafe impl<S: Stores<T>, T: Component> BundleParts<S, Single> for T {
    const SHAPE: Shape = Shape::Write(S::INDEX);
    const OWNED: bool = !T::Owner::IS_NONE.0;
    const __REQUIRES: bool = <T as Component>::__REQUIRES;

    #[inline(always)]
    fn find(&self, index: usize) -> Option<&dyn Any> {
        (index == S::INDEX).then_some(self)
    }

    #[inline(always)]
    fn check(&self, entity: Option<Entity>, whole: BundleView<'_, S>) -> Result<(), WorldError> {
        T::Owner::check_insert(whole.world, entity, self, whole)
    }

    #[inline(always)]
    fn write(self, to: &mut BundleWriter<'_, S>) {
        if T::Owner::IS_NONE.0 {
            to.world.tables.put(to.entity, self);
        } else {
            T::Owner::insert(&mut Edit::new(to.world), to.entity, self);
        }
    }

    #[inline(always)]
    fn writer(OpenPage { mut tables, page }: OpenPage<S>) -> impl Fn(Self, usize) {
        assert!(!T::PACKED);
        // SAFETY: `fill_page` has the tables to itself.
        let page = unsafe { tables.as_mut() }.open_page::<T>(page);
        move |mut value, slot| {
            let mut tables = tables;
            // SAFETY: as above, and each writer borrows the tables only during its call. The pages lie
            // outside them, and `fill_page` gives only slots that are free.
            unsafe {
                value.join_pool(tables.as_mut().set_mut::<T>().0.pool_mut());
                page.write(slot, value);
            }
        }
    }

    #[inline(always)]
    fn for_each_index(visit: &mut impl FnMut(usize)) {
        visit(S::INDEX);
    }

    fn __box_parts(self, take: &mut dyn FnMut(BoxedPart<S>)) {
        take(BoxedPart { index: S::INDEX, value: Box::new(self) });
    }

    #[inline(always)]
    fn erase(from: &mut BundleWriter<'_, S>) -> bool {
        from.world.take::<T>(from.entity).is_some()
    }
}

macro_rules! bundle_tuple {
    ($($name:ident $at:tt),*) => {
        impl<$($name: Send + Sync + 'static),*> BundleForm for ($($name,)*) {
            type Form = ();
        }

        #[allow(unused_variables, unused_mut)]
        // SAFETY: every method visits every part.
        unsafe impl<S: Schema, $($name: Bundle<S>),*> BundleParts<S, ()> for ($($name,)*) {
            const SHAPE: Shape = Shape::All(&[$($name::SHAPE),*]);
            const OWNED: bool = false $(|| $name::OWNED)*;
            const __REQUIRES: bool = false $(|| $name::__REQUIRES)*;

            #[inline(always)]
            fn find(&self, index: usize) -> Option<&dyn Any> {
                None $(.or_else(|| self.$at.find(index)))*
            }

            #[inline(always)]
            fn check(
                &self,
                entity: Option<Entity>,
                whole: BundleView<'_, S>,
            ) -> Result<(), WorldError> {
                $(self.$at.check(entity, whole)?;)*
                Ok(())
            }

            #[inline(always)]
            fn write(self, to: &mut BundleWriter<'_, S>) {
                if <Self as BundleParts<S, ()>>::OWNED {
                    // Owners approved the whole, so a replaced value that panics as it drops must
                    // not leave half of it out.
                    run_to_end(&mut (to, ($(Some(self.$at),)*)), |(to, parts)| {
                        $(if let Some(part) = parts.$at.take() {
                            part.write(to);
                        })*
                    });
                } else {
                    $(self.$at.write(to);)*
                }
            }

            #[inline(always)]
            #[allow(clippy::let_unit_value, clippy::unused_unit)]
            fn writer(page: OpenPage<S>) -> impl Fn(Self, usize) {
                let writers = ($($name::writer(page),)*);
                move |bundle, slot| {
                    $((writers.$at)(bundle.$at, slot);)*
                }
            }

            #[inline(always)]
            fn for_each_index(visit: &mut impl FnMut(usize)) {
                $($name::for_each_index(visit);)*
            }

            fn __box_parts(self, take: &mut dyn FnMut(BoxedPart<S>)) {
                $(self.$at.__box_parts(take);)*
            }

            #[inline(always)]
            fn erase(from: &mut BundleWriter<'_, S>) -> bool {
                false $(| $name::erase(from))*
            }
        }
    };
}

for_each_tuple!(bundle_tuple);

/// A page whose free slots are being filled. Only `fill_page` makes one, and it does not outlive that call.
pub struct OpenPage<S> {
    tables: NonNull<Tables<S>>,
    page: usize,
}

always_copy!([S] OpenPage<S>);

impl<S: Schema> Tables<S> {
    /// Spawns `first`, and as many of `rest` as the same page has room for, with the ids that single
    /// spawns would give. Returns `None` if there is no free id. No owner or hook hears of them, and
    /// it panics if a part is packed.
    #[inline(always)]
    pub(crate) fn fill_page<B: Bundle<S>>(
        &mut self,
        allocator: &mut Allocator,
        first: B,
        rest: &mut impl Iterator<Item = B>,
    ) -> Option<impl Iterator<Item = Entity>> {
        const { B::SHAPE.assert_distinct::<S>() };
        let signature = const { B::SHAPE.signature::<S>() };
        let (page, free) = allocator.next_page(signature, &self.entities)?;
        assert!(free != 0 && free & self.entities.alive.word(page) == 0);
        let fill = |(tables, filled): &mut (&mut Self, u64)| {
            let write = B::writer(OpenPage { tables: NonNull::from(&mut **tables), page });
            write(first, free.trailing_zeros() as usize);
            *filled = free & free.wrapping_neg();
            if free == u64::MAX {
                for (slot, bundle) in (1..PAGE).zip(rest) {
                    write(bundle, slot);
                    *filled = u64::MAX >> (PAGE - 1 - slot);
                }
            } else {
                for (slot, bundle) in Ones(free & !*filled).zip(rest) {
                    write(bundle, slot);
                    *filled |= 1 << slot;
                }
            }
        };
        // If the iterator panics, those so far are spawned.
        let mut occupy = |&mut (ref mut tables, filled): &mut (&mut Self, u64)| {
            if filled != 0 {
                allocator.take_slots(page, filled);
                let floor = allocator.floor_of(page);
                tables.entities_mut().activate_slots(page, filled, floor);
                let tick = tables.tick;
                // SAFETY: each part's page is open, and these slots have been written.
                B::for_each_index(&mut |index| unsafe { tables.occupy(index, page, filled, tick) });
            }
        };
        let mut state = (self, 0);
        on_unwind(&mut state, fill, &mut occupy);
        occupy(&mut state);
        let generations = state.0.entities.page(page);
        Some(Ones(state.1).map(move |slot| Entity::new(index_at(page, slot), generations[slot])))
    }

    /// Gives a copy of `tags` to some live entities of a page. Panics unless each part is nothing but a bit.
    pub(crate) fn insert_tags<B: Bundle<S> + Clone>(&mut self, page: usize, slots: u64, tags: &B) {
        // The bits stand for these copies.
        (0..slots.count_ones()).for_each(|_| core::mem::forget(tags.clone()));
        B::for_each_index(&mut |index| self.set_bits(index, page, slots));
    }
}
