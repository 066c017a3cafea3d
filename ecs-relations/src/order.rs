//! Reordering a list in place.

use alloc::vec::Vec;

use ecs_core::ext::WorldExt;
use ecs_core::{Entity, Stores, World};

use crate::error::LinkError;
use crate::link::{Edit, Entry, Link, LinkData, LinkField, Links};
use crate::read::{links_of, live_links};
use crate::upkeep::sweep;

pub(crate) fn check_position<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
    position: usize,
    last: usize,
) -> Result<(), LinkError> {
    if !world.is_alive(holder) {
        Err(LinkError::absent(world, holder))
    } else if position > last {
        Err(LinkError::OutOfRange { link: world.component_name::<T>(), position, last })
    } else {
        Ok(())
    }
}

/// Lets `reorder` permute the live links of `holder`. Parked ones keep their places.
pub(crate) fn arrange<S: Stores<T>, T: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    reorder: impl FnOnce(&mut [Entry<LinkData<T>>]),
) {
    sweep::<S, T>(edit, holder);
    let world = edit.world();
    let live_places = world.__has_unloaded().then(|| {
        let targets = links_of::<S, T>(world, holder).iter().enumerate();
        Vec::from_iter(targets.filter_map(|(at, target)| world.is_alive(target).then_some(at)))
    });
    let Some(links) = edit.get_mut::<T>(holder).and_then(|(it, _)| it.field_mut().list_mut())
    else {
        return;
    };
    links.rearrange(|entries| match live_places {
        None => reorder(entries),
        Some(places) => {
            let mut live = Vec::from_iter(places.iter().map(|&at| entries[at].take()));
            reorder(&mut live);
            places.into_iter().zip(live).for_each(|(at, entry)| entries[at] = entry);
        }
    });
}

/// Puts the value at `sources[i]` in place `i`, by following the permutation's cycles.
pub(crate) fn permute<T>(values: &mut [T], mut sources: Vec<usize>) {
    for start in 0..values.len() {
        let mut place = start;
        loop {
            let source = core::mem::replace(&mut sources[place], place);
            if source == start || source == place {
                break;
            }
            values.swap(place, source);
            place = source;
        }
    }
}

/// Puts the links that `ranks` has first, in the order of their ranks. A list that is in order is not touched.
pub(crate) fn rank_links<S: Stores<T>, T: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    ranks: &Links<usize>,
) {
    let rank = |target| ranks.data(target).copied().unwrap_or(usize::MAX);
    let mut order: Vec<(usize, usize)> =
        live_links::<S, T>(edit.world(), holder).map(rank).zip(0..).collect();
    if !order.is_sorted() {
        order.sort_unstable();
        let sources = order.into_iter().map(|(_, source)| source).collect();
        arrange::<S, T>(edit, holder, |links| permute(links, sources));
    }
}
