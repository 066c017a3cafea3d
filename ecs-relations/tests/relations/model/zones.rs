//! The routes that unload, reload and discard zones, and move entities between worlds.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::zone::{DropReason, DroppedLink, Whereabouts, WorldZones, ZoneId};
use ecs_relations::prelude::v2::*;

use super::naive::Model;
use super::sides::*;
use super::{Pair, Step};

type Link = (usize, Entity, Entity);

pub(super) struct Zone {
    id: ZoneId,
    file: Vec<u8>,
    entities: BTreeSet<Entity>,
    /// What the file has.
    links: BTreeSet<Link>,
}

impl Model {
    /// `chosen`, and all that they own through live entities.
    fn party(&self, chosen: &[Entity]) -> BTreeSet<Entity> {
        let (mut party, mut pending) = (BTreeSet::new(), chosen.to_vec());
        while let Some(entity) = pending.pop() {
            if party.insert(entity) {
                pending.extend(self.owning_sides().flat_map(|side| self.targets(side, entity)));
            }
        }
        party
    }

    fn owning_sides(&self) -> impl Iterator<Item = usize> {
        let owns = |&side: &usize| {
            matches!(self.sides[side].strategy, OnDelete::Cascade | OnDelete::Despawn)
        };
        (0..self.sides.len()).filter(owns)
    }

    fn links_of(&self, holders: &BTreeSet<Entity>) -> BTreeSet<Link> {
        let ends = self.ends.iter().filter(|(key, _)| holders.contains(&key.1));
        ends.flat_map(|(&(side, holder), end)| end.edges.iter().map(move |it| (side, holder, it.0)))
            .collect()
    }
}

impl Pair {
    fn chosen(&self, step: &Step) -> Vec<Entity> {
        step.targets[0].iter().take(2).chain([&step.holder]).map(|&at| self.cast[at]).collect()
    }

    pub(super) fn unload(&mut self, step: &Step) -> bool {
        let mut chosen = self.chosen(step);
        chosen.retain(|entity| step.recast || self.model.alive.contains(entity));
        let is_allowed =
            !chosen.is_empty() && chosen.iter().all(|it| self.model.alive.contains(it));
        let result = self.world.unload_to_vec(chosen.iter().copied(), step.format());
        assert_eq!(result.is_ok(), is_allowed, "{result:?}");
        let Ok((id, file)) = result else { return false };
        let entities = self.model.party(&chosen);
        for entity in &entities {
            assert_eq!(self.world.whereabouts(*entity), Whereabouts::Unloaded(id));
            self.model.unloaded.extend(self.model.alive.take(entity));
        }
        self.zones.push(Zone { id, file, links: self.model.links_of(&entities), entities });
        assert!(self.world.zones().eq(self.zones.iter().map(|zone| zone.id)));
        true
    }

    /// Makes a zone's entities alive in the model, and returns it.
    fn take_zone(&mut self, which: usize) -> Option<Zone> {
        let zone = self.zones.remove(which.checked_rem(self.zones.len())?);
        self.model.alive.extend(zone.entities.iter().flat_map(|it| self.model.unloaded.take(it)));
        Some(zone)
    }

    pub(super) fn bring_back(&mut self, which: usize) {
        let Some(zone) = self.take_zone(which) else { return };
        let reloaded = self.world.reload_from_slice(&zone.file).unwrap();
        assert!(self.world.reload_from_slice(&zone.file).is_err());
        let gone = &zone.links - &self.model.links_of(&zone.entities);
        let mut unreported = gone.clone();
        for dropped in &reloaded.dropped {
            let is_named = |&side: &usize| {
                with_side!(side, <T> self.world.component_name::<T>()) == dropped.link
            };
            let side = (0..self.model.sides.len()).find(is_named).unwrap();
            unreported.remove(&(side, dropped.holder, dropped.target));
            self.follow_report(side, dropped, &zone, &gone);
        }
        // A list that has no back-references may keep a dead target, as any other does.
        unreported.retain(|&(side, _, to)| self.model.is_backed(side) || !self.model.is_dead(to));
        assert_eq!(unreported, BTreeSet::new());

        for entity in &zone.entities {
            if self.model.condemned.remove(entity) {
                self.model.despawn(*entity);
            }
        }
        self.model.settle();
        let (alive, dead) = zone.entities.iter().partition(|it| self.model.alive.contains(it));
        assert_eq!((reloaded.entities, reloaded.despawned), (alive, dead));
    }

    /// Checks that a link was dropped for a true reason. Where the world has had a choice, the model follows it.
    fn follow_report(
        &mut self,
        side: usize,
        dropped: &DroppedLink,
        zone: &Zone,
        gone: &BTreeSet<Link>,
    ) {
        let (model, &DroppedLink { holder, target, reason, .. }) = (&mut self.model, dropped);
        let rules = model.sides[side];
        match reason {
            DropReason::Removed => return assert!(gone.contains(&(side, holder, target))),
            DropReason::TargetDead => return assert!(model.is_dead(target)),
            DropReason::Cycle => {
                assert!(rules.acyclic && model.walk(side, target, false).contains(&holder))
            }
            _ => assert!(model.targets(side, holder).len() > rules.limit),
        }
        assert!(model.targets(side, holder).contains(&target));
        assert_ne!(zone.entities.contains(&holder), zone.entities.contains(&target));
        model.cut(side, holder, target);
        if let Some(far) = rules.opposite.filter(|_| rules.strategy != OnDelete::Nothing) {
            model.cut(far, target, holder);
        }
    }

    pub(super) fn discard(&mut self, which: usize) {
        let Some(zone) = self.take_zone(which) else { return };
        assert!(self.world.discard_zone(zone.id) && !self.world.discard_zone(zone.id));
        assert!(self.world.reload_from_slice(&zone.file).is_err());
        zone.entities.iter().for_each(|&entity| self.model.despawn(entity));
    }

    /// With nothing in between, the world is as it was.
    pub(super) fn round_trip(&mut self, step: &Step) {
        let ends = self.model.ends.clone();
        if self.unload(step) {
            self.bring_back(self.zones.len() - 1);
        }
        assert_eq!(self.model.ends, ends);
    }

    /// A restore undoes whatever has been done with zones. It runs no hooks, so it needs a world without them.
    pub(super) fn rewind(&mut self, step: &Step) {
        if self.shadow.is_none() {
            let (chosen, world) = (self.chosen(step), &mut self.world);
            let (snapshot, checksum) = (world.snapshot(), world.checksum());
            assert!(snapshot.zones().eq(world.zones()));
            world.despawn(chosen[0]);
            for (at, zone) in self.zones.iter().enumerate() {
                match at % 2 {
                    0 => _ = world.reload_from_slice(&zone.file).unwrap(),
                    _ => _ = world.discard_zone(zone.id),
                }
            }
            _ = world.unload_to_vec(chosen.last().copied(), step.format());
            world.restore(&snapshot).unwrap();
            assert_eq!(world.checksum(), checksum);
        }
    }

    /// A party goes to another world and comes back with new ids, and with only the links among its members.
    pub(super) fn move_out_and_back(&mut self, step: &Step) {
        let (chosen, mut other) = (self.chosen(step), register(self.options).0.build().unwrap());
        let Self { world, model, cast, .. } = self;
        let party = model.party(&chosen);
        let owns_unloaded = |&holder: &Entity| {
            let mut owned = model.owning_sides().flat_map(|side| model.all_targets(side, holder));
            owned.any(|target| model.unloaded.contains(&target))
        };
        let is_allowed = party.is_subset(&model.alive) && !party.iter().any(owns_unloaded);
        let result = world.move_entities(chosen, &mut other);
        assert_eq!(result.is_ok(), is_allowed);
        let Ok(out) = result else { return assert!(other.is_empty()) };
        other.check_relations().unwrap();
        let back = other.move_entities(Vec::from_iter(other.entities()), world).unwrap();
        let new = |&old: &Entity| (old, back.get(out.get(old).unwrap()).unwrap());
        let ids = BTreeMap::from_iter(party.iter().map(new));
        assert!(model.copy(&Vec::from_iter(ids.clone()), false));
        party.iter().for_each(|&entity| model.despawn(entity));
        cast.iter_mut().for_each(|member| *member = *ids.get(member).unwrap_or(member));
    }
}
