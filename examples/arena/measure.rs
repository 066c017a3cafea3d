//! How the game feels to a bot, and whether the server agrees with what it saw.

use std::collections::{BTreeMap, HashMap};

use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use glam::Vec2;

use crate::game::*;

/// Each shot that one side has seen fired, and the player that it first saw it hit.
#[derive(Default)]
pub(crate) struct Shots(BTreeMap<Shot, Option<GhostId>>);

impl Shots {
    /// Call after each frame. `name` gives what both sides call an entity.
    pub(crate) fn note(
        &mut self,
        world: &mut World<Arena>,
        name: fn(&World<Arena>, Entity) -> Option<GhostId>,
    ) {
        world.run(
            |mut fired: EventReader<Fired>, mut hits: EventReader<Hit>, world: &World<Arena>| {
                fired.read().for_each(|fired| _ = self.0.entry(fired.0).or_default());
                for hit in hits.read() {
                    let target = self.0.entry(hit.shot).or_default();
                    *target = target.or(name(world, hit.target));
                }
            },
        );
    }

    pub(crate) fn hits(&self) -> usize {
        self.0.values().flatten().count()
    }

    /// On how many shots the two agree, and how many either has.
    pub(crate) fn compare(&self, other: &Self) -> (usize, usize) {
        let agreed = self.0.iter().filter(|&(shot, target)| other.0.get(shot) == Some(target));
        let only_theirs = other.0.keys().filter(|shot| !self.0.contains_key(shot));
        (agreed.count(), self.0.len() + only_theirs.count())
    }
}

/// What one bot notices.
#[derive(Default)]
pub(crate) struct Feel {
    /// The directions that it has pressed and not yet walked in, each with the last tick before that.
    pressed: Vec<([i8; 2], u64)>,
    walk: [i8; 2],
    /// The tick and its position after the last frame.
    last: Option<(u64, Vec2)>,
    /// For each key, how many ticks passed before the one that moved.
    pub(crate) delays: Vec<u64>,
    /// Where each other player was drawn in the last frame, and whether it has been seen to move.
    others: HashMap<Entity, (Vec2, bool)>,
    /// Counted once for each other player that is moving.
    pub(crate) frames: usize,
    pub(crate) still_frames: usize,
}

impl Feel {
    /// Call after each frame, with what was held in it and where the players are drawn.
    pub(crate) fn note(
        &mut self,
        world: &World<Arena>,
        walk: [i8; 2],
        players: &[(Entity, Position)],
    ) {
        let Some((own, &Position(at))) =
            own_player(world).and_then(|it| Some((it, world.get(it)?)))
        else {
            return;
        };
        let tick = world.resource::<Timeline>().tick();
        if let Some((before, was)) = self.last.replace((tick, at)) {
            self.pressed.extend(
                (std::mem::replace(&mut self.walk, walk) != walk).then_some((walk, before)),
            );
            let moved =
                (at - was).to_array().map(|part| i8::from(part > 0.0) - i8::from(part < 0.0));
            if let Some(key) = self.pressed.iter().position(|&(walk, _)| walk == moved) {
                self.delays.extend(self.pressed.drain(..=key).map(|(_, since)| before - since));
            }
        }
        let last = std::mem::take(&mut self.others);
        for &(player, Position(at)) in players.iter().filter(|(player, _)| *player != own) {
            let (was, is_moving) = last.get(&player).copied().unwrap_or((at, false));
            self.frames += usize::from(is_moving);
            self.still_frames += usize::from(is_moving && was == at);
            self.others.insert(player, (at, is_moving || was != at));
        }
    }
}
