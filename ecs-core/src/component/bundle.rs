//! Sets of components that are inserted together.

#![allow(unsafe_code)]

use core::any::Any;

use super::{Component, Owner};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::schema::{Schema, Stores};
use crate::shape::Shape;
use crate::support::run_to_end;
use crate::world::{Edit, OpenPage, World};

/// Components of the world `S` that are inserted together: one component, a tuple of up to twelve
/// bundles, or a struct that [derives it](macro@crate::Bundle).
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
/// Only the derive may implement this trait: owners rely on seeing every part before it is stored.
pub unsafe trait BundleParts<S: Schema, Form>: Sized {
    #[doc(hidden)]
    const SHAPE: Shape;
    /// Whether any part has an owner.
    #[doc(hidden)]
    const OWNED: bool;

    /// The part that has this index in the world.
    #[doc(hidden)]
    fn find(&self, index: usize) -> Option<&dyn Any>;
    #[doc(hidden)]
    fn check(&self, entity: Option<Entity>, whole: BundleView<'_, S>) -> Result<(), WorldError>;
    #[doc(hidden)]
    fn write(self, to: &mut BundleWriter<'_, S>);
    /// A function that stores a bundle in a slot of `page`.
    ///
    /// # Safety
    ///
    /// As for `OpenPage::writer`, for each part.
    #[doc(hidden)]
    unsafe fn writer(page: OpenPage<S>) -> impl Fn(Self, usize);
    /// Calls `visit` with the index of each part. Unlike a walk of `SHAPE`, it inlines to constants.
    #[doc(hidden)]
    fn for_each_index(visit: &mut impl FnMut(usize));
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

/// The whole of a bundle that is about to be inserted.
pub struct BundleView<'a, S: Schema> {
    world: &'a World<S>,
    parts: &'a dyn Parts<S>,
}

impl<S: Schema> Clone for BundleView<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for BundleView<'_, S> {}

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

// SAFETY: `check` shows the one part to its owner.
unsafe impl<S: Stores<T>, T: Component> BundleParts<S, Single> for T {
    const SHAPE: Shape = Shape::Write(S::INDEX);
    const OWNED: bool = !T::Owner::IS_NONE.0;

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
    unsafe fn writer(page: OpenPage<S>) -> impl Fn(Self, usize) {
        // SAFETY: passed on to the caller.
        unsafe { page.writer::<T>() }
    }

    #[inline(always)]
    fn for_each_index(visit: &mut impl FnMut(usize)) {
        visit(S::INDEX);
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
            #[allow(unused_unsafe, clippy::let_unit_value, clippy::unused_unit)]
            unsafe fn writer(page: OpenPage<S>) -> impl Fn(Self, usize) {
                // SAFETY: passed on to the caller.
                let writers = unsafe { ($($name::writer(page),)*) };
                move |bundle, slot| {
                    $((writers.$at)(bundle.$at, slot);)*
                }
            }

            #[inline(always)]
            fn for_each_index(visit: &mut impl FnMut(usize)) {
                $($name::for_each_index(visit);)*
            }

            #[inline(always)]
            fn erase(from: &mut BundleWriter<'_, S>) -> bool {
                false $(| $name::erase(from))*
            }
        }
    };
}

for_each_tuple!(bundle_tuple);
