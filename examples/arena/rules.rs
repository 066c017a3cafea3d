//! The simulation, which the server runs for everyone and each client for its own player and bullets.

use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use glam::Vec2;

use crate::game::*;

const PLAYER_SPEED: f32 = 3.0;
pub(crate) const PLAYER_RADIUS: f32 = 13.0;
pub(crate) const BULLET_SPEED: f32 = 11.0;
/// In ticks. A bullet flies less than a cell, so its player has every ghost that it could hit.
pub(crate) const BULLET_LIFE: u64 = 18;
const RELOAD_TICKS: u64 = 12;
pub(crate) const REACH: f32 = 18.0;
const HANDS: usize = 8;

type Players = (With<Player>, With<Simulated>);

pub(crate) fn within_map(at: Vec2) -> Position {
    Position(at.clamp(Vec2::ZERO, MAP - 0.5))
}

pub(crate) fn walk(
    mut players: Query<(&GhostOwner, &mut Position), Players>,
    inputs: Res<Inputs<Controls>>,
) {
    for (owner, mut position) in players.iter_mut() {
        let Some(input) = inputs.get(owner.0) else { continue };
        // An input can be anything, so only its direction counts.
        let direction = Vec2::from_array(input.walk.map(f32::from)).normalize_or_zero();
        position.set_if_neq(within_map(position.0 + direction * PLAYER_SPEED));
    }
}

pub(crate) fn fire(
    mut players: Query<(Entity, &GhostOwner, &Position, &mut Reload), Players>,
    (inputs, timeline): (Res<Inputs<Controls>>, Res<Timeline>),
    mut commands: PredictedCommands<Arena>,
) {
    for (player, owner, &position, mut reload) in players.iter_mut() {
        let (input, fired) = (inputs.get(owner.0), timeline.tick());
        if let Some(input) =
            input.filter(|input| input.pressed(|keys| keys.fire) && fired >= reload.0)
        {
            reload.0 = fired + RELOAD_TICKS;
            let direction = Vec2::from_array(input.aim.map(f32::from)).normalize_or(Vec2::X);
            let velocity = (direction * BULLET_SPEED).to_array();
            commands.spawn_for(player, (Bullet { velocity, fired }, position));
            commands.effect(player, Fired((owner.0, fired)));
        }
    }
}

/// A bullet hits a player where the one who fired it sees that player, which is a little in the past.
pub(crate) fn fly(
    mut bullets: Query<(Entity, &GhostOwner, &Bullet, &mut Position), With<Simulated>>,
    players: Query<(Entity, &GhostOwner), With<Player>>,
    (seen, timeline): (Seen<Position>, Res<Timeline>),
    mut commands: PredictedCommands<Arena>,
) {
    for (entity, owner, bullet, mut position) in bullets.iter_mut() {
        *position = within_map(position.0 + Vec2::from_array(bullet.velocity));
        let others = players.iter().filter(|(_, other)| *other != owner);
        let distances = others.filter_map(|(player, _)| {
            Some((seen.get(owner.0, player)?.0.distance(position.0), player))
        });
        // The nearest, since the two sides go through their players in different orders.
        let nearest = distances.min_by(|a, b| a.0.total_cmp(&b.0));
        let target = nearest.filter(|&(distance, _)| distance < PLAYER_RADIUS);
        if let Some((_, target)) = target {
            commands.effect(entity, Hit { shot: (owner.0, bullet.fired), target, at: position.0 });
        }
        if target.is_some() || timeline.tick() >= bullet.fired + BULLET_LIFE {
            commands.despawn(entity);
        }
    }
}

pub(crate) fn pick_up(
    players: Query<(Entity, &Position), Players>,
    items: Query<(Entity, &Position), (With<Item>, Without<CarriedBy>)>,
    carried: Walk<Carries>,
    mut commands: Commands<Arena>,
) {
    for (player, at) in players.iter().filter(|&(player, _)| carried.links(player).count() < HANDS)
    {
        let distances = items.iter().map(|(item, there)| (there.0.distance(at.0), item));
        if let Some((..REACH, item)) = distances.min_by(|a, b| a.0.total_cmp(&b.0)) {
            commands.set_link::<CarriedBy>(item, player);
        }
    }
}
