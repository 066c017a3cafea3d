//! What the arena replicates and predicts.

use std::time::Duration;

use ecs_examples::Outcome;
use ecs_net::forms::Fixed;
use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::host::Rules;
use crate::rules;

pub(crate) const TICK: Duration = Duration::from_micros(16_667);
pub(crate) const MAP: Vec2 = Vec2::new(3840.0, 2400.0);
pub(crate) const CELL: f32 = 240.0;
/// Where players start: the middle of a cell, in the middle of the map.
pub(crate) const START: Vec2 = Vec2::new(8.5 * CELL, 4.5 * CELL);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Position(pub(crate) Vec2);

#[derive(Serialize, Deserialize)]
struct SentPosition(Fixed<0, 3840, 16, 2>);

impl WireForm<Position> for SentPosition {
    fn encode(position: &Position) -> Self {
        Self(Fixed::encode(&position.0.to_array()))
    }

    fn decode(&self) -> Position {
        Position(Vec2::from_array(self.0.decode()))
    }
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Player {
    pub(crate) hits: u32,
}
/// The first tick in which a player can fire again.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Reload(pub(crate) u64);
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Bullet {
    /// Per tick.
    pub(crate) velocity: [f32; 2],
    pub(crate) fired: u64,
}
/// A wanderer's velocity per tick. It stays on the server.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Stroll(pub(crate) Vec2);
/// One that is carried has no position: it is relevant wherever its carrier is.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Item(pub(crate) u8);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct CarriedBy(pub(crate) Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Carries(Links);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Controls {
    pub(crate) walk: [i8; 2],
    /// A direction, of any length.
    pub(crate) aim: [i16; 2],
    pub(crate) fire: Press,
}

/// A shot, by its player and its tick.
pub(crate) type Shot = (ConnectionId, u64);

#[derive(Event, Clone, Copy)]
pub(crate) struct Fired(pub(crate) Shot);
#[derive(Event, Clone, Copy)]
pub(crate) struct Hit {
    pub(crate) shot: Shot,
    pub(crate) target: Entity,
    pub(crate) at: Vec2,
}

world! {
    pub(crate) Arena {
        components: [Position, Player, Reload, Bullet, Stroll, Item, CarriedBy, Carries],
        resources: [Rules, Inputs<Controls>],
        events: [Fired, Hit],
        include: [Netcode],
    }
}

pub(crate) type Game = (World<Arena>, Schedule<Arena>);

pub(crate) fn protocol() -> Protocol<Arena> {
    let blend = Blend::new(|a: &Position, b, share| Position(a.0.lerp(b.0, share)))
        .teleport_if(|a, b| a.0.distance(b.0) > CELL)
        .smooth(|at, from, to, share| Position(at.0 + (from.0 - to.0) * share))
        .compensate();
    let prediction = Prediction::new(TICK)
        .input::<Controls>()
        .predict::<Position>()
        .predict::<Reload>()
        .predict::<Bullet>()
        .predict_relation::<CarriedBy, Carries>()
        .interpolate(blend);
    Protocol::new()
        .component_as::<Position, SentPosition>(Audience::Everyone)
        .component::<Player>(Audience::Everyone)
        .component::<Reload>(Audience::Owner)
        .component::<Bullet>(Audience::Everyone)
        .component::<Item>(Audience::Everyone)
        .component::<GhostOwner>(Audience::Everyone)
        .relation::<CarriedBy, Carries>(Audience::Everyone)
        .prediction(prediction)
}

/// What a server and a client have in common.
pub(crate) fn build(plugin: impl Plugin<Arena>) -> Outcome<Game> {
    let mut schedule = Schedule::new();
    let builder = World::builder()
        .resource(Rules::default())
        .relation(OneToMany::<CarriedBy, Carries>::new().right(OnDelete::Cascade));
    let world = builder.plugin(plugin, &mut schedule).build()?;
    schedule.in_group(NetGroup::Simulate).add_all((
        rules::walk,
        rules::fly,
        rules::fire,
        rules::pick_up,
    ));
    Ok((world, schedule))
}

pub(crate) fn client() -> Outcome<Game> {
    build(ClientPlugin::new(protocol()))
}

/// On a client: its own player, once that has arrived.
pub(crate) fn own_player(world: &World<Arena>) -> Option<Entity> {
    world.query::<Entity>().matching::<With<Reload>>().iter().next()
}
