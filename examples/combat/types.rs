//! What a battle is made of.

use std::time::Duration;

use ecs_relations::prelude::*;

pub(crate) const FRAME: Duration = Duration::from_millis(50);

#[derive(Component)]
pub(crate) struct Name(pub(crate) &'static str);
/// The wall is at `x = 0`.
#[derive(Component, Clone, Copy)]
pub(crate) struct Position(pub(crate) [f32; 2]);
#[derive(Component)]
pub(crate) struct Velocity(pub(crate) [f32; 2]);
#[derive(Component)]
pub(crate) struct Monster;

#[derive(Component)]
pub(crate) struct Archer {
    /// The frame of the next shot.
    pub(crate) ready_at: u32,
}

#[derive(Component)]
pub(crate) struct Arrow {
    pub(crate) archer: Entity,
    pub(crate) damage: u32,
}

#[derive(Component)]
pub(crate) struct Health {
    pub(crate) now: u32,
    pub(crate) max: u32,
}

#[derive(Element, Clone, Copy, PartialEq)]
pub(crate) enum Item {
    Arrow,
    Coin,
    Herb,
}

#[derive(EntityLink)]
pub(crate) struct WornBy(pub(crate) Entity);
#[derive(EntityLinks)]
pub(crate) struct Equipment(Links);

#[derive(Event)]
pub(crate) struct Hit {
    pub(crate) archer: Entity,
    pub(crate) monster: Entity,
    pub(crate) damage: u32,
}

#[derive(Resource, Default)]
pub(crate) struct Frame(pub(crate) u32);
#[derive(Resource)]
pub(crate) struct Dice(pub(crate) fastrand::Rng);

#[derive(Resource, Default)]
pub(crate) struct Account {
    pub(crate) lines: Vec<String>,
    pub(crate) shots: u32,
    pub(crate) hits: usize,
    pub(crate) regenerated: u32,
}

impl Account {
    pub(crate) fn tell(&mut self, frame: &Frame, what: &str) {
        self.lines.push(format!("{:5.1} s  {what}", (FRAME * frame.0).as_secs_f32()));
    }
}

world! {
    pub(crate) Battle {
        components: [
            Name, Position, Velocity, Monster, Archer, Arrow, Health, Multi<Item>, WornBy, Equipment,
        ],
        resources: [Frame, Dice, Account],
        events: [Hit],
    }
}
