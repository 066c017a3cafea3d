//! Checking the invariants of one side from scratch, trusting none of them.

use alloc::vec::Vec;

use ecs_core::ext::{EntitySet, WorldExt};
use ecs_core::prelude::*;

use crate::error::{BrokenRelation, Fault};
use crate::link::{Link, LinkField};
use crate::read::{holders, links_of, side};

pub(crate) fn audit<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
) -> Result<(), BrokenRelation> {
    let rules = side::<S, Near>(world).rules;
    let found = holders::<S, Near>(world)
        .find_map(|holder| Some((holder, fault_of::<S, Near, Far>(world, holder)?)))
        .or_else(|| {
            let on_cycle = (rules.acyclic && rules.first).then(|| find_cycle::<S, Near>(world))?;
            Some((on_cycle?, Fault::Cycle))
        });
    match found {
        Some((holder, fault)) => {
            Err(BrokenRelation { link: world.component_name::<Near>(), holder, fault })
        }
        None => Ok(()),
    }
}

fn fault_of<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    holder: Entity,
) -> Option<Fault> {
    let rules = side::<S, Near>(world).rules;
    let links = links_of::<S, Near>(world, holder);
    let mut previous = None;
    for target in links.iter() {
        // `position` finds only one entry per target, so a duplicate shows as a mismatch.
        let position = links.position(target);
        if position <= previous {
            return Some(Fault::Repeated(target));
        }
        previous = position;
        if world.is_unloaded(target) {
            continue;
        }
        if rules.is_backed() && !world.is_alive(target) {
            return Some(Fault::DeadTarget(target));
        }
        if rules.is_backed() && !links_of::<S, Far>(world, target).contains(holder) {
            return Some(Fault::NoBackReference(target));
        }
    }
    if links.is_empty() && !Near::HAS_DATA {
        return Some(Fault::Empty);
    }
    let live = links.iter().filter(|&target| world.is_alive(target));
    (Near::Field::MANY && live.count() > rules.limit).then_some(Fault::OverLimit)
}

/// An entity on a cycle, by depth-first search.
fn find_cycle<S: Stores<T>, T: Link>(world: &World<S>) -> Option<Entity> {
    // An entity that is reached and not finished is on the current path.
    let (mut reached, mut finished) = (EntitySet::new(), EntitySet::new());
    let mut path = Vec::new();
    for start in holders::<S, T>(world) {
        if reached.insert(start) {
            path.push((start, links_of::<S, T>(world, start).iter()));
        }
        while let Some((entity, targets)) = path.last_mut() {
            match targets.find(|&target| world.is_alive(target)) {
                Some(target) if reached.insert(target) => {
                    path.push((target, links_of::<S, T>(world, target).iter()));
                }
                Some(target) if !finished.contains(target) => return Some(target),
                Some(_) => {}
                None => {
                    finished.insert(*entity);
                    path.pop();
                }
            }
        }
    }
    None
}

// Safe code outside this crate cannot break a link, so these tests use the private `Relations` key.
#[cfg(test)]
mod tests {
    use ecs_core::ext::WorldExt;

    use alloc::string::ToString;

    use crate::link::KEY;
    use crate::prelude::*;

    #[derive(EntityLink)]
    #[component(crate = crate)]
    struct Parent(Entity);
    #[derive(EntityLinks)]
    #[component(crate = crate)]
    struct Children(Links);

    world! { Game { components: [Parent, Children] } }

    /// Damages a chain of three entities, each the parent of the next.
    fn assert_finds(expected: &str, damage: impl FnOnce(&mut World<Game>, [Entity; 3])) {
        let relation = OneToMany::<Parent, Children>::new().limit(1);
        let mut world = World::<Game>::builder().relation(relation).build().unwrap();
        let top = world.spawn(());
        let middle = world.spawn(Parent(top));
        let bottom = world.spawn(Parent(middle));
        assert_eq!(world.check_relations(), Ok(()));
        damage(&mut world, [top, middle, bottom]);
        let found = world.check_relations().unwrap_err().to_string();
        assert!(found.contains(expected), "{found}");
    }

    fn force<T: crate::Link>(world: &mut World<Game>, holder: Entity, value: T)
    where
        Game: Stores<T>,
    {
        world.edit(&KEY, Cause::Insert, |edit| edit.insert(holder, value, Cause::Insert));
    }

    #[test]
    fn the_audit_finds_each_kind_of_damage() {
        assert_finds("does not link back", |world, [top, _, bottom]| {
            force(world, bottom, Parent(top))
        });
        assert_finds("is dead", |world, [top, ..]| force(world, top, Parent(Entity::DANGLING)));
        assert_finds("empty list", |world, [.., bottom]| {
            force(world, bottom, Children(Links::new()))
        });
        assert_finds("twice", |world, [top, middle, _]| {
            world.get_unguarded::<Children>(&KEY, top).unwrap().0.push_new(middle, ());
        });
        assert_finds("past its limit", |world, [top, middle, _]| {
            let extra = world.spawn(());
            force(world, extra, Parent(top));
            force(world, top, Children(Links::from([middle, extra])));
        });
        assert_finds("cycle", |world, [top, _, bottom]| {
            force(world, top, Parent(bottom));
            force(world, bottom, Children(Links::from([top])));
        });
    }
}
