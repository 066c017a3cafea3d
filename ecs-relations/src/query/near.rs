//! The filters on an entity's own targets.

use core::marker::PhantomData;

use ecs_core::ext::{EntitySet, Reach, ReachFilter};
use ecs_core::query::QueryFilter;

use crate::link::{Link, LinkField};
use crate::read::{RelationInfo, Search};

/// Matches by any of the targets of `T`, or by `ALL` of them.
pub struct Near<T, F, const ALL: bool>(PhantomData<(T, F)>);

impl<T: Link, F: QueryFilter, const ALL: bool> ReachFilter for Near<T, F, ALL> {
    type Own = &'static T;
    type Other = ();
    type Target = F;
    type Extension = RelationInfo<T>;
    const FINDS_EXTRAS: bool = ALL;

    #[inline(always)]
    fn matches(link: &T, reach: Reach<'_, Self>, work: &mut usize) -> bool {
        let is_alive = |target| reach.overview().is_alive(target);
        let exists = |target| is_alive(target) || reach.overview().is_unloaded(target);
        let mut targets = link.field().view().iter_in_world(exists).inspect(|_| *work += 1);
        if !ALL {
            return targets.any(|target| reach.is_target(target));
        }
        let mut live = targets.filter(|&target| is_alive(target)).peekable();
        live.peek().is_some() && live.all(|target| reach.is_target(target))
    }

    fn find_all(reach: Reach<'_, Self>, budget: usize) -> Option<EntitySet> {
        (reach.extension()?.follow_back?)(reach.targets(), Search { budget, is_transitive: false })
    }
}
