//! Repairing the links of a loaded file: dropping those whose target may legitimately be missing, and adding
//! the side that a hand-written file left out. The audit refuses whatever is still wrong.

use alloc::vec::Vec;

use ecs_core::ext::{Loading, WorldExt};
use ecs_core::{Entity, Stores};

use super::end::{NewEnd, cut};
use super::pair::Pair;
use crate::hooks::{self, LINK, UPKEEP};
use crate::link::{Edit, Link, LinkField};
use crate::read::{holders, is_dead, links_of, side};

pub(super) fn mend<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    loading: Loading,
) {
    let world = edit.world();
    let rules = side::<S, Near>(world).rules;
    let (mut lost, mut one_sided, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for holder in holders::<S, Near>(world) {
        let links = links_of::<S, Near>(world, holder);
        empty.extend((links.is_empty() && !Near::HAS_DATA).then_some(holder));
        for target in links.iter() {
            if is_dead(world, target) {
                // An exact load keeps a link that has outlived its target, as the saved world did.
                let is_lost = loading.is_partial
                    || (!rules.is_backed() && (loading.is_merge || !world.has_lived(target)));
                lost.extend(is_lost.then_some((holder, target)));
            } else if loading.is_merge
                && world.is_alive(target)
                && rules.is_backed()
                && !links_of::<S, Far>(world, target).contains(holder)
            {
                one_sided.push((holder, target));
            }
        }
    }
    empty.into_iter().for_each(|holder| _ = edit.take::<Near>(holder));
    lost.into_iter().for_each(|(holder, target)| _ = cut::<S, Near>(edit, holder, target, UPKEEP));
    for (holder, target) in one_sided {
        if Far::Field::MANY || !edit.world().has::<Far>(target) {
            NewEnd::<Far>::prepare(edit.world(), target, Default::default(), &mut None)
                .write(edit, target, holder, UPKEEP);
        }
    }
}

/// Queues the link hooks of a loaded holder.
pub(super) fn announce<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
) {
    if hooks::exist::<S, Near, LINK>(edit.world()) {
        let ends_are_one = Pair::<Near, Far>::ends_are_one(side::<S, Near>(edit.world()).rules);
        let targets = hooks::announced_links::<S, Near>(edit.world(), holder)
            .filter(|&target| holder <= target || !ends_are_one);
        for target in targets.collect::<Vec<_>>() {
            hooks::queue::<S, Near, LINK>(edit, holder, target, edit.cause());
        }
    }
}
