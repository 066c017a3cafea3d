//! What a walk needs of a world, and its memory of where it has been.

use ecs_core::ext::WorldExt;
use ecs_core::{Entity, Stores, World};

use super::{links_of, side};
use crate::link::{Link, LinkData, LinkSet, Links, Targets};

/// The `T` links of a world.
pub(crate) trait Graph<T: Link> {
    fn is_alive(&self, entity: Entity) -> bool;
    fn is_unloaded(&self, entity: Entity) -> bool;
    fn links(&self, holder: Entity) -> LinkSet<'_, LinkData<T>>;
    /// The number of entities, if a walk from one of them can never meet an entity twice.
    fn forest_size(&self) -> Option<usize>;

    /// The targets of `holder`, with some dead ones left out.
    #[inline(always)]
    fn targets(&self, holder: Entity) -> Targets<'_, LinkData<T>> {
        self.links(holder).iter_in_world(|target| self.is_alive(target) || self.is_unloaded(target))
    }
}

impl<S: Stores<T>, T: Link> Graph<T> for World<S> {
    #[inline(always)]
    fn is_alive(&self, entity: Entity) -> bool {
        World::is_alive(self, entity)
    }

    #[inline(always)]
    fn is_unloaded(&self, entity: Entity) -> bool {
        WorldExt::is_unloaded(self, entity)
    }

    #[inline(always)]
    fn links(&self, holder: Entity) -> LinkSet<'_, LinkData<T>> {
        links_of::<S, T>(self, holder)
    }

    #[inline(always)]
    fn forest_size(&self) -> Option<usize> {
        side::<S, T>(self).is_forest.then_some(self.len())
    }
}

/// The entities that a walk has met.
pub(super) enum Visited {
    /// A forest needs no set. The count ends the walk even if a panic has left a cycle behind.
    Forest {
        remaining: usize,
    },
    Set(Links),
}

impl Visited {
    #[inline(always)]
    pub(super) fn new(forest_size: Option<usize>) -> Self {
        forest_size.map_or(Self::Set(Links::new()), |remaining| Self::Forest { remaining })
    }

    /// Notes `entity`, and returns whether it is new.
    #[inline(always)]
    pub(super) fn insert(&mut self, entity: Entity) -> bool {
        match self {
            Self::Forest { remaining } => {
                remaining.checked_sub(1).map(|left| *remaining = left).is_some()
            }
            Self::Set(set) => set.push(entity, ()),
        }
    }
}
