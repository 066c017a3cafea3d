//! `Multi<T>`: a variable-length list as a component.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::{Deref, DerefMut, RangeBounds};
use core::{fmt, slice};

use smallvec::SmallVec;

use super::{
    AsComponent, AsElement, Component, Naming, NoOwner, OptedIn, Stored, Tracking, TrackingOff,
};
use crate::entity::Entity;
use crate::list::{PoolSlot, SharedPool, grow, take_block};
use crate::remap::{MapEntities, SkippedIds};

/// A type that can be listed in a [`Multi`]. Only [the derive](macro@crate::Element) may implement it.
#[doc(alias = "IBufferElementData")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be listed in a `Multi`",
    note = "add `#[derive(Element)]` to `{Self}`"
)]
pub trait Element: Stored<AsElement> {
    #[doc(hidden)]
    type Inline: smallvec::Array<Item = Self> + Send + Sync;
    #[doc(hidden)]
    type Tracking: Tracking;
}

macro_rules! elements {
    ($($element:ty),*) => {$(
        impl Element for $element {
            type Inline = [Self; 4];
            type Tracking = TrackingOff;
        }

        impl Stored<AsElement> for $element {
            type Cloned = OptedIn;
            type Saved = OptedIn;

            #[inline]
            fn map_ids(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.map_entities(map);
            }

            #[inline]
            fn for_each_id(&self, visit: &mut dyn FnMut(Entity)) {
                self.for_each_entity(visit);
            }
        }
    )*};
}

elements!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, bool, char, String, Entity);

/// A list per entity, such as an inventory or a path. It is used like a `Vec`, and derefs to a slice.
///
/// A short list is inline. Once a list has been inserted into a world, it grows into blocks from
/// that world's pool and returns them when dropped, so a warm world does not allocate. The list owns
/// its block either way, and may outlive the world.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Element, Debug, PartialEq)]
/// struct Item(u16);
///
/// world! { Game { components: [Multi<Item>] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let hero = world.spawn(Multi::from([Item(1)]));
/// world.query_mut::<&mut Multi<Item>>().for_each(|items| items.push(Item(2)));
/// assert_eq!(world.remove::<Multi<Item>>(hero).unwrap()[..], [Item(1), Item(2)]);
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
#[doc(alias = "DynamicBuffer")]
pub struct Multi<T: Element> {
    values: SmallVec<T::Inline>,
    pool: Option<Arc<SharedPool<T>>>,
}

impl<T: Element> Component for Multi<T> {
    type Owner = NoOwner;
    type Tracking = T::Tracking;

    #[inline]
    fn join_pool(&mut self, pool: &mut PoolSlot) {
        self.pool = pool.share();
    }
}

impl<T: Element> Stored<AsComponent> for Multi<T> {
    type Cloned = T::Cloned;
    type Saved = T::Saved;
    const NAMING: Naming = Naming { is_element: true, ..T::NAMING };
    const __SKIPS_FIELDS: bool = T::__SKIPS_FIELDS;

    #[inline]
    fn map_ids(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.iter_mut().for_each(|value| value.map_ids(map));
    }

    #[inline]
    fn for_each_id(&self, visit: &mut dyn FnMut(Entity)) {
        self.iter().for_each(|value| value.for_each_id(visit));
    }

    #[inline]
    fn note_skipped_ids(&self, skipped: &mut SkippedIds) {
        self.iter().for_each(|value| value.note_skipped_ids(skipped));
    }
}

impl<T: Element> Multi<T> {
    /// An empty list.
    pub fn new() -> Self {
        Self { values: SmallVec::new(), pool: None }
    }

    /// How many values fit before the list must move.
    pub fn capacity(&self) -> usize {
        self.values.capacity()
    }

    /// Makes room for `additional` more values.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        if self.values.capacity() - self.values.len() < additional {
            match &self.pool {
                Some(pool) => pool.with(|pool| grow(&mut self.values, additional, pool)),
                None => self.values.reserve(additional),
            }
        }
    }

    /// Appends a value.
    #[inline]
    pub fn push(&mut self, value: T) {
        self.reserve(1);
        self.values.push(value);
    }

    /// Removes the last value.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.values.pop()
    }

    /// Inserts a value at `index`. Panics if `index` is past the end.
    pub fn insert(&mut self, index: usize, value: T) {
        self.reserve(1);
        self.values.insert(index, value);
    }

    /// Removes the value at `index` and shifts the rest. Panics if there is none.
    pub fn remove(&mut self, index: usize) -> T {
        self.values.remove(index)
    }

    /// Removes the value at `index` and puts the last in its place. Panics if there is none.
    pub fn swap_remove(&mut self, index: usize) -> T {
        self.values.swap_remove(index)
    }

    /// Removes and yields a range of values. Panics if the range is out of bounds.
    pub fn drain(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        self.values.drain(range)
    }

    /// Keeps the values that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.values.retain(|value| keep(value));
    }

    /// Drops the values from `len` on.
    pub fn truncate(&mut self, len: usize) {
        self.values.truncate(len);
    }

    /// Drops every value, and keeps the memory.
    pub fn clear(&mut self) {
        self.values.clear();
    }
}

impl<T: Element> Drop for Multi<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(pool) = &self.pool
            && let Some(mut block) = take_block(&mut self.values)
        {
            block.clear();
            pool.with(|pool| pool.give(block));
        }
    }
}

impl<T: Element> Default for Multi<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element + Clone> Clone for Multi<T> {
    fn clone(&self) -> Self {
        let mut copy = Self { values: SmallVec::new(), pool: self.pool.clone() };
        copy.extend(self.iter().cloned());
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.clear();
        self.extend(source.iter().cloned());
    }
}

impl<T: Element> Deref for Multi<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T: Element> DerefMut for Multi<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<T: Element> Extend<T> for Multi<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        let values = values.into_iter();
        self.reserve(values.size_hint().0);
        values.for_each(|value| self.push(value));
    }
}

impl<T: Element> FromIterator<T> for Multi<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut list = Self::new();
        list.extend(values);
        list
    }
}

impl<T: Element, const N: usize> From<[T; N]> for Multi<T> {
    fn from(values: [T; N]) -> Self {
        values.into_iter().collect()
    }
}

impl<T: Element> From<Vec<T>> for Multi<T> {
    fn from(values: Vec<T>) -> Self {
        Self { values: SmallVec::from_vec(values), pool: None }
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for Multi<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<T: Element + PartialEq> PartialEq for Multi<T> {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl<T: Element + Eq> Eq for Multi<T> {}

impl<T: Element + Hash> Hash for Multi<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self[..].hash(state);
    }
}

/// The values of a [`Multi`], by value.
pub struct MultiIntoIter<T: Element> {
    /// Reversed, so that the list stays whole and returns its block when dropped.
    remaining: Multi<T>,
}

impl<T: Element> Iterator for MultiIntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.remaining.pop()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining.len(), Some(self.remaining.len()))
    }
}

impl<T: Element> ExactSizeIterator for MultiIntoIter<T> {}

impl<T: Element> IntoIterator for Multi<T> {
    type Item = T;
    type IntoIter = MultiIntoIter<T>;

    fn into_iter(mut self) -> MultiIntoIter<T> {
        self.reverse();
        MultiIntoIter { remaining: self }
    }
}

impl<'a, T: Element> IntoIterator for &'a Multi<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Element> IntoIterator for &'a mut Multi<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: MapEntities + Element> MapEntities for Multi<T> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self[..].map_entities(map);
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        self[..].for_each_entity(visit);
    }

    fn __note_skipped_ids(&self, skipped: &mut SkippedIds) {
        self[..].__note_skipped_ids(skipped);
    }
}
