//! Finding who links to an entity.

use alloc::vec::Vec;
use core::fmt;

use ecs_core::__private::OwnedReads;
use ecs_core::system::SystemParam;
use ecs_core::{Entity, Query, Stores, World};

use crate::link::{Link, LinkField};
use crate::propagate::Unhidden;
use crate::read::RelationInfo;

/// System parameter: who has a `T` link to a given entity. With [`Query::iter_among`], it filters any query on a
/// target that is known only at run time.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct DockedAt(Entity);
/// #[derive(Component)]
/// struct Hull(u32);
/// #[derive(Event)]
/// struct Quake(Entity);
///
/// fn shake(quake: On<Quake>, docked: Holders<DockedAt>, mut ships: Query<&mut Hull>) {
///     ships.iter_among_mut(docked.of(quake.0)).for_each(|hull| hull.0 /= 2);
/// }
/// ```
#[derive(SystemParam)]
pub struct Holders<'w, T: Link> {
    links: Query<'w, (Entity, &'static T), Unhidden>,
    reads: OwnedReads<'w>,
}

impl<'w, T: Link> Holders<'w, T> {
    pub(super) fn in_world<S: Stores<T>>(world: &'w World<S>) -> Self {
        Self { links: world.query_filtered(), reads: world.__owned_reads() }
    }

    /// The entities that link to `target`, hidden ones included, in index order.
    ///
    /// It follows the back-references, so its cost depends only on how many it returns. It has to scan every
    /// `T` instead if a link may have no back-reference (a one-way relation, or `OnDelete::Nothing`), or if a
    /// system of the same stage writes the opposite type.
    pub fn of(&self, target: Entity) -> Vec<Entity> {
        let overview = self.reads.overview();
        if !overview.is_alive(target) {
            return Vec::new();
        }
        let links_to_it = |(_, link): &(Entity, &T)| link.field().view().contains(target);
        let back_references =
            overview.extension::<RelationInfo<T>>().and_then(|info| info.back_references);
        match back_references.and_then(|find| find(self.reads, target)) {
            Some(mut holders) => {
                holders.retain(|&holder| self.links.get(holder).as_ref().is_some_and(links_to_it));
                holders.sort_unstable_by_key(|holder| holder.index());
                holders
            }
            None => self.links.iter().filter(links_to_it).map(|(holder, _)| holder).collect(),
        }
    }
}

impl<T: Link> fmt::Debug for Holders<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Holders").finish_non_exhaustive()
    }
}
