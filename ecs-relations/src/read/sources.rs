//! Finding the holders of links from their targets.

use alloc::vec::Vec;
use core::marker::PhantomData;

use ecs_core::__private::OwnedReads;
use ecs_core::ext::{EntitySet, Targets};
use ecs_core::{Entity, Stores};

use crate::link::{Link, LinkSet, same_type};
use crate::rules::Rules;

#[derive(Clone, Copy)]
pub(crate) struct Search {
    /// How many entities it may look at.
    pub(crate) budget: usize,
    pub(crate) is_transitive: bool,
}

/// What queries and systems, which do not name their world, know of the relation of `T`.
pub struct RelationInfo<T> {
    /// Whether a walk along these links can never meet an entity twice.
    pub(crate) is_forest: bool,
    /// Set if links and back-references always match one to one.
    pub(crate) follow_back: Option<fn(Targets<'_>, Search) -> Option<EntitySet>>,
    /// Set if every link has a back-reference.
    pub(crate) back_references: Option<fn(OwnedReads<'_>, Entity) -> Option<Vec<Entity>>>,
    /// Whether the type is its own opposite.
    pub(crate) is_symmetric: bool,
    link: PhantomData<T>,
}

impl<T> Default for RelationInfo<T> {
    fn default() -> Self {
        Self {
            is_forest: false,
            follow_back: None,
            back_references: None,
            is_symmetric: false,
            link: PhantomData,
        }
    }
}

impl<Near: Link> RelationInfo<Near> {
    pub(crate) fn new<S: Stores<Far>, Far: Link>(rules: Rules) -> Self {
        let follow_back = rules.is_mirrored().then_some(follow_back::<Far> as _);
        Self {
            is_forest: rules.is_forest::<Near, Far>(),
            follow_back,
            back_references: rules.is_backed().then_some(back_references::<S, Far> as _),
            is_symmetric: rules.two_way && same_type::<Near, Far>(),
            link: PhantomData,
        }
    }
}

/// The `Far` links of `target`, unless something may be writing that type.
fn back_references<S: Stores<Far>, Far: Link>(
    reads: OwnedReads<'_>,
    target: Entity,
) -> Option<Vec<Entity>> {
    let links = LinkSet::of(reads.readable::<Far>(S::INDEX)?.get(target));
    let mut all = Vec::with_capacity(links.len());
    all.extend(links.iter());
    Some(all)
}

fn follow_back<Far: Link>(targets: Targets<'_>, search: Search) -> Option<EntitySet> {
    let back = targets.readable::<Far>()?;
    // Count the holders first: that is far cheaper than visiting them, and may exhaust the budget.
    let mut budget = search.budget;
    let mut starts = Vec::new();
    for target in targets.having(back) {
        let holders = LinkSet::of(back.get(target));
        budget = budget.checked_sub(1 + holders.len())?;
        starts.push((target, holders));
    }
    if search.is_transitive {
        let starts = starts.into_iter().map(|(target, _)| target);
        return spread(starts, |target| LinkSet::of(back.get(target)).iter(), search.budget);
    }
    // Prefetch the lists: in a loop with no mispredicted branch, their cache misses overlap.
    for (_, holders) in &starts {
        core::hint::black_box((holders.iter().next(), holders.iter().next_back()));
    }
    let mut found = EntitySet::new();
    for (_, holders) in starts {
        holders.iter().for_each(|holder| _ = found.insert(holder));
    }
    Some(found)
}

/// The holders of links to `targets`, and their holders in turn.
pub(crate) fn spread<Holders: Iterator<Item = Entity>>(
    mut targets: impl Iterator<Item = Entity>,
    holders_of: impl Fn(Entity) -> Holders,
    mut budget: usize,
) -> Option<EntitySet> {
    let (mut found, mut pending) = (EntitySet::new(), Vec::new());
    while let Some(target) = pending.pop().or_else(|| targets.next()) {
        for holder in holders_of(target) {
            budget = budget.checked_sub(1)?;
            if found.insert(holder) {
                pending.push(holder);
            }
        }
    }
    Some(found)
}
