//! System parameters that look along links, and the same for a world.

mod from_target;
mod holders;
mod names;
mod rows;
mod writer;

use alloc::vec::Vec;

use ecs_core::index::Name;
use ecs_core::query::{InWorld, ReadOnlyData};
use ecs_core::{Entity, Schema, Stores, World};
pub use from_target::FromTarget;
pub use holders::Holders;
pub use names::{LookupError, NameLookup};
pub use rows::LinkRows;
pub use writer::LinkWriter;

use crate::link::Link;
use crate::sealed::IsWorld;

/// Adds to [`World`] what systems do with the parameters [`Holders`], [`NameLookup`] and [`LinkRows`]. Sealed.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let ship = world.spawn(());
/// let sailor = world.spawn(Parent(ship));
/// assert_eq!(world.holders::<Parent>(ship), [sailor]);
///
/// let rows = world.link_rows::<Parent, Entity, Entity>();
/// assert!(rows.iter().eq([(sailor, &(), ship)])); // the holder, the link's data, and the target
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait FindLinks<S: Schema>: IsWorld<S> {
    /// The entities that have a `T` link to `target`. See [`Holders::of`] for the cost.
    fn holders<T: Link>(&self, target: Entity) -> Vec<Entity>
    where
        S: Stores<T>;

    /// The entity at a path of names along `T` links, such as `"ship/mast"`, as [`NameLookup::lookup`] finds it.
    fn lookup<T: Link>(&self, path: &str) -> Result<Entity, LookupError>
    where
        S: Stores<T> + Stores<Name>;

    /// The entity at a path of names below `start`, as [`NameLookup::lookup_from`] finds it.
    fn lookup_from<T: Link>(&self, start: Entity, path: &str) -> Result<Entity, LookupError>
    where
        S: Stores<T> + Stores<Name>;

    /// The [`LinkRows`] of `T`, to read.
    fn link_rows<T: Link, From: ReadOnlyData + InWorld<S>, To: ReadOnlyData + InWorld<S>>(
        &self,
    ) -> LinkRows<'_, T, From, To>
    where
        S: Stores<T>;
}

impl<S: Schema> FindLinks<S> for World<S> {
    fn holders<T: Link>(&self, target: Entity) -> Vec<Entity>
    where
        S: Stores<T>,
    {
        Holders::<T>::in_world(self).of(target)
    }

    fn lookup<T: Link>(&self, path: &str) -> Result<Entity, LookupError>
    where
        S: Stores<T> + Stores<Name>,
    {
        NameLookup::<T>::in_world(self).lookup(path)
    }

    fn lookup_from<T: Link>(&self, start: Entity, path: &str) -> Result<Entity, LookupError>
    where
        S: Stores<T> + Stores<Name>,
    {
        NameLookup::<T>::in_world(self).lookup_from(start, path)
    }

    fn link_rows<T: Link, From: ReadOnlyData + InWorld<S>, To: ReadOnlyData + InWorld<S>>(
        &self,
    ) -> LinkRows<'_, T, From, To>
    where
        S: Stores<T>,
    {
        LinkRows { holders: self.query_filtered(), targets: self.query_filtered() }
    }
}
