//! Walks inside systems.

use ecs_core::ext::{CustomParam, ParamItem};
use ecs_core::system::Overview;
use ecs_core::{Entity, Query};

use crate::link::{EntityLink, Link, LinkData, LinkSet};
use crate::read::{DepthFirst, Graph, RelationInfo, breadth_first};

/// System parameter: reads and [walks](crate::WorldWalks) the `T` links of any entity.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Parent(Entity);
/// #[derive(Component)]
/// struct Depth(usize);
///
/// fn measure(mut nodes: Query<(Entity, &mut Depth)>, up: Walk<Parent>) {
///     nodes.for_each(|(node, depth)| depth.0 = up.ancestors(node).count());
/// }
/// ```
pub struct Walk<'w, T: Link> {
    links: Query<'w, &'static T>,
    overview: Overview<'w>,
    is_forest: bool,
}

impl<T: Link> CustomParam for Walk<'_, T> {
    type Source = (Query<'static, &'static T>, Overview<'static>);
    type Item<'w> = Walk<'w, T>;

    fn wrap((links, overview): ParamItem<'_, Self::Source>) -> Self::Item<'_> {
        let is_forest =
            overview.extension::<RelationInfo<T>>().is_some_and(|shape| shape.is_forest);
        Walk { links, overview, is_forest }
    }
}

impl<T: Link> Graph<T> for Walk<'_, T> {
    #[inline(always)]
    fn is_alive(&self, entity: Entity) -> bool {
        self.overview.is_alive(entity)
    }

    #[inline(always)]
    fn is_unloaded(&self, entity: Entity) -> bool {
        self.overview.is_unloaded(entity)
    }

    #[inline(always)]
    fn links(&self, holder: Entity) -> LinkSet<'_, LinkData<T>> {
        LinkSet::of(self.links.get(holder))
    }

    #[inline(always)]
    fn forest_size(&self) -> Option<usize> {
        self.is_forest.then_some(self.overview.entity_count())
    }
}

impl<T: Link> Walk<'_, T> {
    /// The live targets of `holder`, in order.
    #[inline]
    pub fn links(&self, holder: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        self.targets(holder).filter(|&target| self.is_alive(target))
    }

    /// All that can be reached from `entity`, depth first, in list order.
    #[inline]
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        DepthFirst::<Self, T>::below(self, entity)
    }

    /// All that can be reached from `entity`, the nearest first, in list order.
    pub fn descendants_breadth_first(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        breadth_first::<Self, T>(self, entity)
    }
}

impl<L: EntityLink> Walk<'_, L> {
    /// The live target of `holder`.
    #[inline]
    pub fn link(&self, holder: Entity) -> Option<Entity> {
        self.links(holder).next()
    }

    /// The target of `entity`'s link, then the target of that one's, and so on.
    #[inline]
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.descendants(entity)
    }

    /// The last of the ancestors, or `entity` if it has none; `None` if it is dead.
    #[inline]
    pub fn root(&self, entity: Entity) -> Option<Entity> {
        self.is_alive(entity).then(|| self.ancestors(entity).last().unwrap_or(entity))
    }
}

impl<T: Link> core::fmt::Debug for Walk<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Walk").finish_non_exhaustive()
    }
}
