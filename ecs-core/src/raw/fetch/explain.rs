//! Finding the term of a typed query that an entity fails.

use core::any::type_name;

use super::term::{Candidates, Term};
use super::{InWorld, Query, QueryData, QueryFilter, Ticks};
use crate::bits::locate;
use crate::entity::Entity;
use crate::matching::{Mismatch, Plan};
use crate::raw::shape::Shape;
use crate::raw::tables::{AnyTables, Tables};
use crate::registry::Schema;

/// The part of `why_not` that need not be compiled for each query. `test` is asked only about a live entity that has the
/// right components. It gives the name of a term that fails, or else whether the entity is hidden.
fn explain(
    (tables, shape): (&AnyTables, &Shape),
    entity: Entity,
    test: &dyn Fn(usize, u64) -> Result<bool, &'static str>,
) -> Option<Mismatch> {
    let mut plan = Plan::of(shape, &|index| index);
    plan.apply_write_groups(tables);
    let (page, slot) = locate(entity.index());
    plan.mismatch(tables, entity).or_else(|| match test(page, 1 << slot) {
        Ok(is_hidden) => is_hidden.then(|| plan.hiding_tag(tables, entity)),
        Err(term) => Some(Mismatch::Fails(term)),
    })
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Why a loop over this query would pass `entity` by, or `None` if it would not.
    ///
    /// Needs the feature `inspect`.
    ///
    /// ```
    /// use ecs_core::prelude::v2::*;
    ///
    /// #[derive(Component)]
    /// struct Ship;
    /// #[derive(Component)]
    /// struct Docked;
    ///
    /// world! { Game { components: [Ship, Docked] } }
    ///
    /// let mut world = World::<Game>::builder().build()?;
    /// let ferry = world.spawn((Ship, Docked));
    /// let at_sea = world.query::<&Ship>().matching::<Without<Docked>>();
    /// assert_eq!(at_sea.why_not(ferry).unwrap().to_string(), "it has `Docked`");
    /// # Ok::<(), ecs_core::BuildError>(())
    /// ```
    pub fn why_not(&self, entity: Entity) -> Option<Mismatch> {
        explain((self.tables, self.shape), entity, &|page, slots| {
            if <(D, F)>::presence(&self.state, page) & slots == 0 {
                return Err(type_name::<F>());
            }
            // SAFETY: mutable items borrow the query exclusively. The slot is alive, and has passed the presence of the
            // whole query. The terms then test it in the order that `matching` does, and stop at the first that fails.
            let found = unsafe { Candidates::new(page, slots) };
            <(D, F)>::failing_part(&self.state, found).map_or(Ok(()), Err)?;
            Ok(self.without_hidden(found) == 0)
        })
    }
}

/// A query that a system has declared.
pub(crate) struct DeclaredQuery<S> {
    pub(crate) name: &'static str,
    pub(crate) shape: &'static Shape,
    /// Takes the tick of the system's last run.
    pub(crate) why_not: fn(&Tables<S>, u64, Entity) -> Option<Mismatch>,
}

always_copy!([S] DeclaredQuery<S>);

impl<S: Schema> DeclaredQuery<S> {
    pub(in crate::raw) fn of<D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>>() -> Self {
        Self {
            name: type_name::<Query<'_, D, F>>(),
            shape: const { &<(D, F)>::SHAPE },
            why_not: |tables, since, entity| {
                // SAFETY: nothing writes tables that are borrowed whole. Nor does the query, which fetches no item.
                unsafe { Query::<D, F>::bind::<S>(tables, Ticks { since, now: tables.tick }, &[]) }
                    .why_not(entity)
            },
        }
    }
}
