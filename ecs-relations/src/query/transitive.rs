//! The filters on all that an entity leads to.

use alloc::vec::Vec;
use core::marker::PhantomData;

use ecs_core::Entity;
use ecs_core::ext::{EntitySet, Reach, ReachFilter};
use ecs_core::query::QueryFilter;

use crate::link::{Link, LinkData, LinkField, LinkSet};
use crate::read::{DepthFirst, Graph, RelationInfo, Search, spread};

/// Matches by whatever one or more `T` links lead to.
pub struct Transitive<T, F>(PhantomData<(T, F)>);

impl<T: Link, F: QueryFilter> Graph<T> for Reach<'_, Transitive<T, F>> {
    #[inline(always)]
    fn is_alive(&self, entity: Entity) -> bool {
        self.overview().is_alive(entity)
    }

    #[inline(always)]
    fn is_unloaded(&self, entity: Entity) -> bool {
        self.overview().is_unloaded(entity)
    }

    #[inline(always)]
    fn links(&self, holder: Entity) -> LinkSet<'_, LinkData<T>> {
        LinkSet::of(self.others().get(holder))
    }

    #[inline(always)]
    fn forest_size(&self) -> Option<usize> {
        self.extension()?.is_forest.then_some(self.overview().entity_count())
    }
}

impl<T: Link, F: QueryFilter> ReachFilter for Transitive<T, F> {
    type Own = &'static T;
    type Other = &'static T;
    type Target = F;
    type Extension = RelationInfo<T>;

    fn matches(link: &T, reach: Reach<'_, Self>, work: &mut usize) -> bool {
        let reached = DepthFirst::<_, T>::including(&reach, link.field().view());
        reached.inspect(|_| *work += 1).any(|entity| reach.is_target(entity))
    }

    fn find_all(reach: Reach<'_, Self>, budget: usize) -> Option<EntitySet> {
        let follow_back = reach.extension().and_then(|shape| shape.follow_back);
        let search = Search { budget, is_transitive: true };
        follow_back.and_then(|follow_back| follow_back(reach.targets(), search)).or_else(|| {
            (budget >= reach.overview().entity_count()).then(|| by_reversing_links(reach))?
        })
    }
}

/// For where there are no back-references to follow, or they may not be read.
fn by_reversing_links<T: Link, F: QueryFilter>(
    reach: Reach<'_, Transitive<T, F>>,
) -> Option<EntitySet> {
    // Reverse adjacency: for each target's index, the head of a linked list in `links` of its holders.
    let mut last_link: Vec<Option<u32>> = Vec::new();
    let mut links: Vec<(Entity, Option<u32>)> = Vec::new();
    for holder in reach.overview().entities() {
        for target in reach.links(holder).iter().filter(|&target| reach.is_alive(target)) {
            let index = target.index() as usize;
            last_link.resize(last_link.len().max(index + 1), None);
            let earlier = last_link[index].replace(links.len().try_into().ok()?);
            links.push((holder, earlier));
        }
    }
    let holders_of = |target: Entity| {
        let link = |at: Option<u32>| Some(links[at? as usize]);
        let last = last_link.get(target.index() as usize).copied().flatten();
        core::iter::successors(link(last), move |&(_, earlier)| link(earlier))
            .map(|(holder, _)| holder)
    };
    spread(reach.targets().iter(), holders_of, usize::MAX)
}
