//! Filters and data that look along links.
//!
//! They see `Disabled` and `Prefab` targets, and pass over dead ones. What they read of a target
//! conflicts with every write of that type, in the query or in another parameter, whatever the
//! filters: a target can be any entity, the holder included.

mod near;
mod transitive;

use core::marker::PhantomData;

use ecs_core::ext::{Derived, EntityData, Lookup, Reaching};
use ecs_core::query::ReadOnlyData;

use crate::link::{EntityLink, LinkField};

/// Filter: the entity's link `L` has a live target that matches the filter `F`.
///
/// Where few targets match, a query starts from those and follows their back-references.
///
/// This and the other link filters accept a single link as a list of one, and the reverse.
pub type WithLink<L, F = ()> = Reaching<near::Near<L, F, false>>;

/// Filter: at least one live target in the entity's list `Ls` matches `F`.
pub type WithLinksAny<Ls, F = ()> = Reaching<near::Near<Ls, F, false>>;

/// Filter: the entity's list `Ls` has a live target, and every live target matches `F`.
pub type WithLinksAll<Ls, F = ()> = Reaching<near::Near<Ls, F, true>>;

/// Filter: one or more `L` links lead from the entity to one that matches `F`. On a cycle, that may be
/// the entity itself. A whole query takes time linear in the number of links.
pub type WithAncestor<L, F = ()> = Reaching<transitive::Transitive<L, F>>;

/// Filter: as [`WithAncestor`], along the lists `Ls`.
pub type WithDescendant<Ls, F = ()> = Reaching<transitive::Transitive<Ls, F>>;

/// Data: the read-only data `D` of the target of the entity's link `L`. An entity whose target is dead
/// or lacks `D` does not match; wrap this in `Option` to keep it.
pub type Linked<L, D> = Derived<OfTarget<L, D>>;

/// What [`Linked`] derives.
pub struct OfTarget<L, D>(PhantomData<(L, D)>);

impl<L: EntityLink, D: ReadOnlyData> EntityData for OfTarget<L, D> {
    type Own = &'static L;
    type Other = D;
    type Item<'a> = D::Ref<'a>;

    #[inline(always)]
    fn fetch<'a>(
        link: <Self::Own as ecs_core::query::QueryData>::Ref<'a>,
        others: Lookup<'_, 'a, D>,
    ) -> Option<Self::Item<'a>> {
        others.get(link.field().view().iter().next()?)
    }
}
