//! System parameters that look along links, and the same for a world.

mod from_target;
mod holders;
mod paths;
mod rows;
mod writer;

use alloc::vec::Vec;

use ecs_core::index::Name;
use ecs_core::query::{InWorld, ReadOnlyData};
use ecs_core::{Entity, Schema, Stores, World};
pub use from_target::FromTarget;
pub use holders::Holders;
pub use paths::{LookupError, Paths};
pub use rows::LinkRows;
pub use writer::LinkWriter;

use crate::link::Link;
use crate::sealed::IsWorld;

/// Adds to [`World`] the searches that systems make through parameters. Sealed.
pub trait FindLinks<S: Schema>: IsWorld<S> {
    /// As [`Holders::of`].
    fn holders<T: Link>(&self, target: Entity) -> Vec<Entity>
    where
        S: Stores<T>;

    /// As [`Paths::lookup`].
    fn lookup<T: Link>(&self, path: &str) -> Result<Entity, LookupError>
    where
        S: Stores<T> + Stores<Name>;

    /// As [`Paths::lookup_from`].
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
        Paths::<T>::in_world(self).lookup(path)
    }

    fn lookup_from<T: Link>(&self, start: Entity, path: &str) -> Result<Entity, LookupError>
    where
        S: Stores<T> + Stores<Name>,
    {
        Paths::<T>::in_world(self).lookup_from(start, path)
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
