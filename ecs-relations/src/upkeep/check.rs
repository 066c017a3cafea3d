//! Refusing links before anything changes: dead targets, full lists and cycles.

use ecs_core::ext::WorldExt;
use ecs_core::{Entity, Stores, World};

use crate::error::LinkError;
use crate::link::{Link, LinkData, LinkField, LinkSet, same_type};
use crate::read::{DepthFirst, links_of, live_links, side};
use crate::rules::{OnDelete, Rules};

/// Checks that `holder` may gain the links `near` and `far` at once. `holder` is `None` in a spawn.
#[inline(always)]
pub(super) fn check<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    holder: Option<Entity>,
    near: LinkSet<'_, LinkData<Near>>,
    far: LinkSet<'_, LinkData<Far>>,
) -> Result<(), LinkError> {
    check_ends::<S, Near, Far>(world, holder, near, far)?;
    let rules = side::<S, Near>(world).rules;
    if rules.limit == usize::MAX {
        return Ok(());
    }
    check_limits::<S, Near, Far>(world, rules, holder, near, far)
}

/// Checks that the list of `holder` may become `links`. The links that go cannot be part of a new cycle, which
/// would have to pass through `holder` twice.
pub(super) fn check_replacement<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    holder: Entity,
    links: LinkSet<'_, LinkData<Near>>,
) -> Result<(), LinkError> {
    if !world.is_alive(holder) {
        return Err(LinkError::absent(world, holder));
    }
    check_ends::<S, Near, Far>(world, Some(holder), links, LinkSet::Empty)?;
    let rules = side::<S, Near>(world).rules;
    if links.len() > rules.limit {
        let (link, holder, limit) = (world.component_name::<Near>(), Some(holder), rules.limit);
        return Err(LinkError::Full { link, holder, limit });
    }
    check_far_lists::<S, Near, Far>(world, rules, holder, links)
}

/// The part of [`check`] that refuses dead targets and cycles.
#[inline(always)]
fn check_ends<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    holder: Option<Entity>,
    near: LinkSet<'_, LinkData<Near>>,
    far: LinkSet<'_, LinkData<Far>>,
) -> Result<(), LinkError> {
    if let Some(absent) = near.iter().chain(far.iter()).find(|&target| !world.is_alive(target)) {
        return Err(LinkError::absent(world, absent));
    }
    let rules = side::<S, Near>(world).rules;
    let cycle = rules.acyclic
        && match rules.first {
            true => closes_cycle::<S, Near, Far>(world, rules, holder, near, far),
            false => closes_cycle::<S, Far, Near>(world, rules.reversed(), holder, far, near),
        };
    if cycle {
        return Err(LinkError::Cycle { link: world.component_name::<Near>(), holder });
    }
    Ok(())
}

/// Whether one link of a plain relation passes [`check`] with no need for a search.
#[inline(always)]
pub(super) fn is_clearly_allowed<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    holder: Entity,
    target: Entity,
) -> bool {
    let rules = side::<S, Near>(world).rules;
    if holder == target || !world.is_alive(holder) || !world.is_alive(target) {
        return false;
    }
    // A leaf cannot close a cycle.
    !rules.acyclic
        || if rules.first { !world.has::<Far>(holder) } else { !world.has::<Near>(target) }
}

/// Tells the cycle check of a `T` link that has just been made, in a relation that keeps an order.
#[inline(never)]
pub(super) fn note_link<S: Stores<T>, T: Link>(world: &World<S>, holder: Entity, target: Entity) {
    let side = side::<S, T>(world);
    if side.rules.first {
        side.order.lock().note_link::<S, T>(world, holder, target);
    }
}

/// The links in `far` get their own call, so this checks only the lists that `near` adds to.
fn check_limits<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    rules: Rules,
    holder: Option<Entity>,
    near: LinkSet<'_, LinkData<Near>>,
    far: LinkSet<'_, LinkData<Far>>,
) -> Result<(), LinkError> {
    let own = holder.unwrap_or(Entity::DANGLING);
    // A self link in `far` puts the holder in its own near list.
    let itself = (far.contains(own) && !near.contains(own)).then_some(own);
    check_room::<S, Near>(world, holder, near.iter().chain(itself))?;
    check_far_lists::<S, Near, Far>(world, rules, own, near)
}

/// Checks that each target has room for its back-reference to `own`.
fn check_far_lists<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    rules: Rules,
    own: Entity,
    near: LinkSet<'_, LinkData<Near>>,
) -> Result<(), LinkError> {
    if rules.two_way {
        for target in near.iter().filter(|&target| !same_type::<Near, Far>() || target != own) {
            check_room::<S, Far>(world, Some(target), [own].into_iter())?;
        }
    }
    Ok(())
}

fn check_room<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Option<Entity>,
    targets: impl Iterator<Item = Entity>,
) -> Result<(), LinkError> {
    let own = holder.unwrap_or(Entity::DANGLING);
    let added = targets.filter(|&target| !links_of::<S, T>(world, own).contains(target)).count();
    if has_room::<S, T>(world, own, added) {
        return Ok(());
    }
    let limit = side::<S, T>(world).rules.limit;
    Err(LinkError::Full { link: world.component_name::<T>(), holder, limit })
}

/// Whether `holder` has room for `added` more links. Dead and unloaded targets are discounted only if the list looks full.
pub(super) fn has_room<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
    added: usize,
) -> bool {
    let rules = side::<S, T>(world).rules;
    !T::Field::MANY
        || links_of::<S, T>(world, holder).len() + added <= rules.limit
        || ((!rules.is_backed() || world.__has_unloaded())
            && live_links::<S, T>(world, holder).count() + added <= rules.limit)
}

/// Whether the `Up` links would have a cycle once `holder` links to `above`, and `below` link to
/// it. They have none now, so a new one must pass through `holder`.
#[inline(always)]
fn closes_cycle<S: Stores<Up> + Stores<Down>, Up: Link, Down: Link>(
    world: &World<S>,
    rules: Rules,
    holder: Option<Entity>,
    above: LinkSet<'_, LinkData<Up>>,
    below: LinkSet<'_, LinkData<Down>>,
) -> bool {
    let path = |from, to| has_path::<S, Up, Down>(world, rules, from, to);
    let Some(holder) = holder else {
        return path(above, below);
    };
    let (from_holder, to_holder) = (LinkSet::One(holder), LinkSet::One(holder));
    if below.is_empty() {
        return path(above, to_holder);
    }
    if above.is_empty() {
        return path(from_holder, below);
    }
    if above.contains(holder) || below.contains(holder) {
        return true;
    }
    // The holder gains links in both directions. One that replaces a single link cuts the old path.
    if path(above, to_holder) {
        let cuts_old_path = !Down::Field::MANY && rules.far != OnDelete::Nothing;
        return !cuts_old_path || (path(above, below) && !path(from_holder, below));
    }
    path(above, below) || (Up::Field::MANY && path(from_holder, below))
}

/// Whether `Up` links lead from an entity in `from` to one in `to`, in any number of steps or none.
#[inline(always)]
fn has_path<S: Stores<Up> + Stores<Down>, Up: Link, Down: Link>(
    world: &World<S>,
    rules: Rules,
    from: LinkSet<'_, LinkData<Up>>,
    to: LinkSet<'_, LinkData<Down>>,
) -> bool {
    let nothing_leads_to = |goal| rules.is_backed() && links_of::<S, Down>(world, goal).is_empty();
    if to.iter().all(nothing_leads_to) {
        return to.iter().any(|goal| from.contains(goal));
    }
    find_path::<S, Up, Down>(world, rules, from, to)
}

/// The search behind `has_path`. A path means that the new links, from `to` to `from`, close a cycle.
fn find_path<S: Stores<Up> + Stores<Down>, Up: Link, Down: Link>(
    world: &World<S>,
    rules: Rules,
    from: LinkSet<'_, LinkData<Up>>,
    to: LinkSet<'_, LinkData<Down>>,
) -> bool {
    // Existing links cannot close a cycle, so only new ones are checked.
    let is_new = |&(holder, target): &_| !links_of::<S, Up>(world, holder).contains(target);
    let links = || {
        to.iter().flat_map(|holder| from.iter().map(move |target| (holder, target))).filter(is_new)
    };
    let is_few = from.len().min(to.len()) <= 1;
    if is_few && links().next().is_none() {
        return false;
    }
    if !is_few || !rules.keeps_order::<Up, Down>() {
        return search_both_ways::<S, Up, Down>(world, rules, from, to, &mut 0);
    }
    let mut order = side::<S, Up>(world).order.lock();
    order.closes_cycle::<S, Up>(world, links()).unwrap_or_else(|| {
        let mut steps = 0;
        let found = search_both_ways::<S, Up, Down>(world, rules, from, to, &mut steps);
        order.count_steps(steps);
        found
    })
}

/// Searches from both ends in step, so the cost is that of the smaller side.
fn search_both_ways<S: Stores<Up> + Stores<Down>, Up: Link, Down: Link>(
    world: &World<S>,
    rules: Rules,
    from: LinkSet<'_, LinkData<Up>>,
    to: LinkSet<'_, LinkData<Down>>,
    steps: &mut usize,
) -> bool {
    /// Hierarchies are mostly shallow, and going up one needs no memory.
    const HEAD_START: usize = 16;

    let mut up = DepthFirst::<_, Up>::including(world, from);
    let mut down = rules.is_mirrored().then(|| DepthFirst::<_, Down>::including(world, to));
    for entity in up.by_ref() {
        *steps += 1;
        if to.contains(entity) {
            return true;
        }
        if let Some(down) = down.as_mut().filter(|_| *steps > HEAD_START) {
            match down.next() {
                Some(entity) if from.contains(entity) => return true,
                Some(_) => {}
                None => return false,
            }
        }
    }
    false
}
