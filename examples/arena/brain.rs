//! How a bot plays, on a client or on the server.

use ecs_net::prelude::v2::*;
use glam::Vec2;

use crate::game::{CELL, Controls, Position, START};
use crate::rules::{BULLET_LIFE, BULLET_SPEED};

/// A bot backs away from a player who is nearer than this.
const ELBOW_ROOM: f32 = 120.0;

pub(crate) struct Brain {
    dice: fastrand::Rng,
    /// The nearest other player in the last frame, and where it was.
    mark: Option<(Entity, Vec2)>,
}

impl Brain {
    pub(crate) fn new(seed: u64) -> Self {
        Self { dice: fastrand::Rng::with_seed(seed), mark: None }
    }

    /// Never stands still, keeps near the start, and shoots at where the nearest of `players` is going to be.
    pub(crate) fn think(
        &mut self,
        own: Entity,
        players: impl Iterator<Item = (Entity, Position)>,
        controls: &mut Controls,
    ) {
        let mut players = Vec::from_iter(players.map(|(player, at)| (player, at.0)));
        let Some(place) = players.iter().position(|&(player, _)| player == own) else { return };
        let (_, at) = players.swap_remove(place);
        if controls.walk == [0; 2] || self.dice.u8(..30) == 0 {
            let home = (START - at) / (0.75 * CELL);
            let crowd =
                self.mark.map(|(_, there)| at - there).filter(|away| away.length() < ELBOW_ROOM);
            let whim = crowd.unwrap_or_default().normalize_or_zero()
                + Vec2::from_angle(self.dice.f32() * std::f32::consts::TAU);
            controls.walk =
                (home + whim).normalize_or(Vec2::X).round().to_array().map(|part| part as i8);
        }
        let nearest =
            players.into_iter().min_by(|a, b| a.1.distance(at).total_cmp(&b.1.distance(at)));
        let last = std::mem::replace(&mut self.mark, nearest);
        let Some(((_, there), (_, before))) =
            nearest.zip(last).filter(|(now, last)| now.0 == last.0)
        else {
            return;
        };
        let flight = there.distance(at) / BULLET_SPEED;
        if flight < BULLET_LIFE as f32 && self.dice.u8(..15) == 0 {
            controls.aim =
                (there + (there - before) * flight - at).to_array().map(|part| part as i16);
            controls.fire.press();
        }
    }
}
