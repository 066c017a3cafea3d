//! Making queries from a world.

use super::World;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::index::{Index, IndexKey};
use crate::query::QueryDesc;
use crate::raw::fetch::{
    InWorld, OwnedReads, Query, QueryData, QueryFilter, ReadOnlyData, Unaliased,
};
use crate::registry::{Schema, Stores};

impl<S: Schema> World<S> {
    /// A query that reads `D`. Add a filter with [`Query::matching`].
    #[inline]
    pub fn query<D: ReadOnlyData + InWorld<S>>(&self) -> Query<'_, D, (), S> {
        Query::shared(&self.tables)
    }

    /// A query that reads and writes `D`. Add a filter with [`Query::matching`].
    #[inline]
    pub fn query_mut<D: QueryData + InWorld<S>>(&mut self) -> Query<'_, D, (), S> {
        Query::exclusive(&mut self.tables, Unaliased::PROOF)
    }

    /// A read-only query of the same type that a system takes, so that one helper function serves both.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Health(u32);
    /// # #[derive(Component)] struct Enemy;
    /// # world! { Game { components: [Health, Enemy] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// fn threat(enemies: Query<&Health, With<Enemy>>) -> u32 {
    ///     enemies.iter().map(|health| health.0).sum()
    /// }
    ///
    /// world.spawn((Health(7), Enemy));
    /// assert_eq!(threat(world.query_filtered()), 7);
    /// assert_eq!(world.run(threat), 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn query_filtered<D: ReadOnlyData + InWorld<S>, F: QueryFilter + InWorld<S>>(
        &self,
    ) -> Query<'_, D, F> {
        Query::shared(&self.tables).forget_world()
    }

    /// As [`query_filtered`](Self::query_filtered), with write access.
    #[inline]
    pub fn query_filtered_mut<D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>>(
        &mut self,
    ) -> Query<'_, D, F> {
        Query::exclusive(&mut self.tables, Unaliased::PROOF).forget_world()
    }

    /// The [index](crate::index) that finds entities by the key `K`. The first use builds it from every value of its
    /// component, and each later one first catches up with the values that have been written.
    pub fn index<K: IndexKey>(&self) -> Index<'_, K>
    where
        S: Stores<K::Component>,
    {
        Index::new(self.tables.read(S::INDEX), &self.tables)
    }

    /// The parameter of that type, outside a system.
    #[doc(hidden)]
    pub fn __owned_reads(&self) -> OwnedReads<'_> {
        OwnedReads::of(&self.tables)
    }

    /// The entities that match `desc`, in index order. Fails if it names a type that this world lacks.
    pub fn entities_matching<'w>(
        &'w self,
        desc: &QueryDesc,
    ) -> Result<impl Iterator<Item = Entity> + use<'w, S>, WorldError> {
        desc.matches_in(&self.tables)
    }
}
