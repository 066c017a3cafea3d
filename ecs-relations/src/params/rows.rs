//! Links as rows.

use core::fmt;

use ecs_core::query::{QueryData, QueryFilter};
use ecs_core::system::SystemParam;
use ecs_core::{Entity, Query};

use crate::link::{Link, LinkData, LinkField};

/// System parameter: a row for each `T` link, with the data `From` of its holder, the data on the link, and the data
/// `To` of its target.
///
/// Holders must pass `F`, and come in index order, each with its links in list order. A link whose target is dead or
/// lacks `To` has no row; a hidden target counts. A symmetric link has a row from each end. Either end can be
/// written, but not in a type that the other uses.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLinks)]
/// struct Heals(Links<u32>);
/// #[derive(Component)]
/// struct Mana(u32);
/// #[derive(Component)]
/// struct Health(u32);
///
/// fn heal(mut spells: LinkRows<Heals, &mut Mana, &mut Health>) {
///     spells.for_each(|mana, &strength, health| {
///         let spent = strength.min(mana.0);
///         mana.0 -= spent;
///         health.0 += spent;
///     });
/// }
/// ```
#[derive(SystemParam)]
pub struct LinkRows<'w, T: Link, From: QueryData, To: QueryData, F: QueryFilter = ()> {
    pub(super) holders: Query<'w, (Entity, &'static T, From), F>,
    pub(super) targets: Query<'w, To>,
}

impl<T: Link, From: QueryData, To: QueryData, F: QueryFilter> LinkRows<'_, T, From, To, F> {
    /// The rows, to read.
    pub fn iter(&self) -> impl Iterator<Item = (From::Ref<'_>, &LinkData<T>, To::Ref<'_>)> {
        self.holders.iter().flat_map(move |(holder, link, _)| {
            link.field().edges().filter_map(move |(target, data)| {
                let to = self.targets.get(target)?;
                Some((self.holders.get(holder)?.2, data, to))
            })
        })
    }

    /// Calls `f` with each row, with write access. The holder's data is fetched once and lent to each of its
    /// rows, and the target's is looked up for each row.
    #[inline]
    pub fn for_each(&mut self, mut f: impl FnMut(&mut From::Item<'_>, &LinkData<T>, To::Item<'_>)) {
        let Self { holders, targets } = self;
        for (_, link, mut from) in holders {
            for (target, data) in link.field().edges() {
                if let Some(to) = targets.get_mut(target) {
                    f(&mut from, data, to);
                }
            }
        }
    }
}

impl<T: Link, From: QueryData, To: QueryData, F: QueryFilter> fmt::Debug
    for LinkRows<'_, T, From, To, F>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinkRows").finish_non_exhaustive()
    }
}
