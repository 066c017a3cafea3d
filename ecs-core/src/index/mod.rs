//! Finding entities by a key of a tracked component: a name, a cell, a team.
//!
//! An index needs no set-up. Its first use builds it, and each later one first catches up with the values that
//! have been written, so it is never stale. Only a change through a lock or an atomic escapes it.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//!
//! #[derive(Component)]
//! #[component(track)]
//! struct Position(i32, i32);
//!
//! struct Cell;
//!
//! impl IndexKey for Cell {
//!     type Component = Position;
//!     type Key = (i32, i32);
//!
//!     fn key(at: &Position) -> (i32, i32) {
//!         (at.0.div_euclid(16), at.1.div_euclid(16))
//!     }
//! }
//!
//! world! { Game { components: [Position, Name] } }
//!
//! let mut world = World::<Game>::builder().build()?;
//! let scout = world.spawn((Position(3, 40), Name::new("scout")));
//! assert_eq!(world.index::<Name>().single("scout")?, scout);
//! world.get_mut::<Position>(scout).unwrap().0 = 20;
//! world.run(|cells: Index<Cell>| assert!(cells.get(&(1, 2)).eq([scout])));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod keys;
mod name;

use alloc::collections::BTreeSet;
use core::any::type_name;
use core::borrow::Borrow;
use core::fmt;
use core::ops::{Bound, RangeBounds};

use keys::Keys;
pub use name::{HasNames, Name, Names};

use crate::bits::locate;
use crate::component::Tracked;
use crate::entity::Entity;
use crate::raw::storage::Unwritten;
use crate::raw::tables::AnyTables;

/// Says what an [`Index`] is by. A tracked component that is `Ord` and `Clone` is its own key already.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the key of an index",
    note = "a component is its own key if it has `#[component(track)]` and is `Ord` and `Clone`",
    note = "for any other key, implement `IndexKey` on a type of your own"
)]
pub trait IndexKey: 'static {
    /// The component that the key comes from.
    type Component: Tracked;
    /// The key.
    type Key: Ord + Clone + Send + Sync + 'static;

    /// The key of a value. It must depend on nothing else.
    fn key(component: &Self::Component) -> Self::Key;
}

#[diagnostic::do_not_recommend]
impl<T: Tracked + Ord + Clone> IndexKey for T {
    type Component = T;
    type Key = T;

    fn key(component: &T) -> T {
        component.clone()
    }
}

/// System parameter: the entities that have `K`'s component, by key. [`World::index`](crate::World::index) gives
/// one too. It conflicts with every write of that component.
///
/// A look-up takes time in the logarithm of the number of keys, plus the hidden entities that it passes over.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// // A tracked component that is `Ord` and `Clone` is its own key.
/// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
/// #[component(track)]
/// struct Team(u8);
/// # #[derive(Component)] struct Health(u32);
/// # world! { Game { components: [Team, Health] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn heal_team_two(teams: Index<Team>, mut all: Query<&mut Health>) {
///     all.iter_among_mut(teams.get(&Team(2))).for_each(|health| health.0 += 1);
/// }
///
/// let units = [1, 2].map(|team| world.spawn((Team(team), Health(5))));
/// world.run(heal_team_two);
/// assert_eq!(units.map(|unit| world.get::<Health>(unit).unwrap().0), [5, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("SetSharedComponentFilter", "ISharedComponentData"))]
pub struct Index<'w, K: IndexKey> {
    keys: &'w Keys<K>,
    tables: &'w AnyTables,
    includes_hidden: bool,
}

always_copy!([K: IndexKey] Index<'_, K>);

impl<'w, K: IndexKey> Index<'w, K> {
    pub(crate) fn new(column: Unwritten<'w>, tables: &'w AnyTables) -> Self {
        let keys = column.cache(|keys: &mut Keys<K>, page, slots| keys.update(column, page, slots));
        Self { keys, tables, includes_hidden: false }
    }

    /// The same index, with the [`Disabled`](crate::Disabled) and [`Prefab`](crate::Prefab) entities that it
    /// otherwise leaves out.
    #[must_use]
    pub fn include_hidden(self) -> Self {
        Self { includes_hidden: true, ..self }
    }

    fn shown(self, &index: &u32) -> Option<Entity> {
        let (page, slot) = locate(index);
        let (disabled, prefab) = self.tables.hidden_slots(page);
        (self.includes_hidden || (disabled | prefab) >> slot & 1 == 0)
            .then(|| self.tables.entities.id(index))
    }

    /// The entities that have this key, in index order.
    pub fn get<Q: Ord + ?Sized>(
        self,
        key: &Q,
    ) -> impl DoubleEndedIterator<Item = Entity> + use<'w, K, Q>
    where
        K::Key: Borrow<Q>,
    {
        self.keys
            .holders
            .get(key)
            .map(BTreeSet::iter)
            .unwrap_or_default()
            .filter_map(move |index| self.shown(index))
    }

    /// The only entity that has this key.
    #[doc(alias = "lookup")]
    pub fn single<Q: Ord + ?Sized>(self, key: &Q) -> Result<Entity, IndexError>
    where
        K::Key: Borrow<Q>,
    {
        let (mut found, index) = (self.get(key), type_name::<K>());
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(IndexError::Clash { index, first, second }),
            (None, _) => Err(IndexError::Missing { index }),
        }
    }

    /// The entities whose keys are in `range`, with those: by key, and then in index order. A range that ends before
    /// it starts is empty.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # world! { Game { components: [Name] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// world.spawn_batch(["cat", "bee", "ant"].map(Name::new));
    /// let early = world.index::<Name>().range(Name::new("a")..Name::new("c"));
    /// assert!(early.map(|(name, _)| name.as_str()).eq(["ant", "bee"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn range<Q: Ord + ?Sized, R: RangeBounds<Q>>(
        self,
        range: R,
    ) -> impl DoubleEndedIterator<Item = (&'w K::Key, Entity)> + use<'w, K, Q, R>
    where
        K::Key: Borrow<Q>,
    {
        // The map panics on these.
        let is_empty = match (range.start_bound(), range.end_bound()) {
            (Bound::Excluded(start), Bound::Excluded(end)) => start >= end,
            (
                Bound::Included(start) | Bound::Excluded(start),
                Bound::Included(end) | Bound::Excluded(end),
            ) => start > end,
            _ => false,
        };
        let groups = if is_empty { Default::default() } else { self.keys.holders.range(range) };
        groups.flat_map(move |(key, holders)| {
            holders.iter().filter_map(move |index| Some((key, self.shown(index)?)))
        })
    }

    /// As [`range`](Self::range), for all keys.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = (&'w K::Key, Entity)> {
        self.range::<K::Key, _>(..)
    }
}

impl<K: IndexKey> fmt::Debug for Index<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").field("keys", &self.keys.holders.len()).finish_non_exhaustive()
    }
}

/// Why [`Index::single`] did not find exactly one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IndexError {
    /// No entity has the key.
    #[error("no entity has this key in the index `{index}`")]
    #[non_exhaustive]
    Missing {
        /// The type of the index.
        index: &'static str,
    },
    /// Several have it.
    #[error(
        "entities {first} and {second} have the same key in the index `{index}`: change one, or list them with `get`"
    )]
    #[non_exhaustive]
    Clash {
        /// The type of the index.
        index: &'static str,
        /// The first of them in index order.
        first: Entity,
        /// The second.
        second: Entity,
    },
}
