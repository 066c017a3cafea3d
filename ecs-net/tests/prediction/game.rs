//! A small action game that uses all of prediction.

use std::time::Duration;

use ecs_net::forms::Fixed;
pub(crate) use ecs_net::prediction::*;
pub(crate) use ecs_net::prelude::v2::*;
use serde::{Deserialize, Serialize};

/// No multiple of the wire form's step, so that a side that did not round would drift.
pub(crate) const SPEED: f32 = 0.337;
pub(crate) const COOLDOWN: u8 = 6;
/// How near two bodies push each other, a hand reaches, and a sniper's aim counts.
pub(crate) const REACH: f32 = 2.0;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Position(pub(crate) [f32; 2]);

#[derive(Serialize, Deserialize)]
pub(crate) struct SentPosition(Fixed<-4096, 4096, 64, 2>);

impl WireForm<Position> for SentPosition {
    fn encode(position: &Position) -> Self {
        Self(Fixed::encode(&position.0))
    }

    fn decode(&self) -> Position {
        Position(self.0.decode())
    }
}

impl Position {
    pub(crate) fn distance(self, other: Self) -> f32 {
        (self.0[0] - other.0[0]).hypot(self.0[1] - other.0[1])
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Velocity(pub(crate) [f32; 2]);
/// The ticks that a bullet has left.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fuse(pub(crate) u8);
/// The ticks until it is removed again.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shield(pub(crate) u8);
/// What a player has done, as far as the server agrees.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) shots: u32,
    pub(crate) coins: u32,
    pub(crate) bumps: u32,
    pub(crate) notes: Vec<u32>,
}
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Sort {
    Player,
    Ball,
    Bullet,
    Item,
    Coin,
    Target,
}
/// Local: the ticks until a player can fire again.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cooldown(pub(crate) u8);
/// Local: how often it has bumped into something.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bruises(pub(crate) u32);
/// Only on the server, so a client cannot predict that its player stands still and does nothing.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Stunned;
/// Sent to a client but not predicted: its bullets last so many ticks.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Range(pub(crate) u8);

#[derive(EntityLink, Clone, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct CarriedBy(pub(crate) Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Carries(Links);

/// Local: how many ticks the simulation has run, those that were taken back aside.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Age(pub(crate) u64);
/// Not rolled back: what snipers have hit, with the tick, the first time that was simulated.
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
pub(crate) struct Verdicts(#[entities(skip)] pub(crate) Vec<(u64, Option<(Entity, Position)>)>);

#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(transient)]
pub(crate) struct Bang(pub(crate) Entity);
/// An ordinary event, from one system of the simulation to another.
#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(transient)]
pub(crate) struct Bumped(pub(crate) Entity);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Controls {
    pub(crate) walk: [i8; 2],
    pub(crate) fire: Press,
    pub(crate) shield: Press,
    pub(crate) grab: Press,
    pub(crate) drop: Press,
    pub(crate) snipe: Press,
    pub(crate) aim: [f32; 2],
    pub(crate) chat: String,
}

world! {
    pub(crate) Game {
        components: [
            Position, Velocity, Fuse, Shield, Tally, Sort, Cooldown, Bruises, Stunned, Range, CarriedBy, Carries,
        ],
        resources: [Inputs<Controls>, Age, Verdicts],
        events: [Bang, Bumped],
        include: [Netcode],
    }
}

pub(crate) fn blend() -> Blend<Position> {
    Blend::new(|a: &Position, b, share| {
        Position([0, 1].map(|at| a.0[at] + (b.0[at] - a.0[at]) * share))
    })
    .teleport_if(|a, b| a.distance(*b) > 50.0)
    .smooth(|at, from, to, share| Position([0, 1].map(|i| at.0[i] + (from.0[i] - to.0[i]) * share)))
    .compensate()
}

pub(crate) fn prediction(step: Duration) -> Prediction<Game> {
    Prediction::new(step)
        .input::<Controls>()
        .predict::<Position>()
        .predict::<Velocity>()
        .predict::<Fuse>()
        .predict::<Shield>()
        .predict::<Tally>()
        .predict_relation::<CarriedBy, Carries>()
        .rewind::<Cooldown>()
        .rewind::<Bruises>()
        .rewind_resource::<Age>()
        .interpolate(blend())
}

pub(crate) fn replication() -> Protocol<Game> {
    Protocol::new()
        .component_as::<Position, SentPosition>(Audience::Everyone)
        .component::<Velocity>(Audience::Everyone)
        .component::<Fuse>(Audience::Everyone)
        .component::<Shield>(Audience::Everyone)
        .component::<Tally>(Audience::Owner)
        .component::<Sort>(Audience::Everyone)
        .component::<Range>(Audience::Everyone)
        .relation::<CarriedBy, Carries>(Audience::Everyone)
}

pub(crate) fn builder_with(relation: OneToMany<CarriedBy, Carries>) -> WorldBuilder<Game> {
    let equip = |hook: &mut Hook<'_, Game>, sort: &Sort| {
        let entity = hook.entity();
        if *sort == Sort::Player && !hook.world().has::<Cooldown>(entity) {
            hook.commands().insert(entity, (Cooldown(0), Bruises(0)));
        }
    };
    World::builder()
        .resource(Age(0))
        .resource(Verdicts::default())
        .relation(relation)
        .on_insert(equip)
}

pub(crate) fn builder() -> WorldBuilder<Game> {
    builder_with(OneToMany::new().right(OnDelete::Cascade))
}

pub(crate) fn add_rules(schedule: &mut Schedule<Game>) {
    let rules = (walk, fly, bump, bruise, fire, shield, burn, handle, snipe, age);
    schedule.in_group(NetGroup::Simulate).add_all(rules);
}

type Able = (With<Simulated>, With<Tally>, Without<Stunned>);

fn walk(mut players: Query<(&GhostOwner, &mut Position), Able>, inputs: Res<Inputs<Controls>>) {
    for (owner, mut position) in players.iter_mut() {
        let walk = inputs.get(owner.0).map_or([0; 2], |input| input.walk);
        position.set_if_neq(Position(
            [0, 1].map(|at| position.0[at] + f32::from(walk[at].signum()) * SPEED),
        ));
    }
}

fn fly(mut all: Query<(&mut Position, &Velocity), With<Simulated>>) {
    for (mut position, velocity) in all.iter_mut() {
        position.set_if_neq(Position([0, 1].map(|at| position.0[at] + velocity.0[at])));
    }
}

/// A player pushes the balls that it touches. Each side goes through its own order, so none depends on another.
fn bump(
    players: Query<(Entity, &Position), (With<Simulated>, With<Tally>)>,
    mut balls: Query<(&Sort, &Position, &mut Velocity), With<Simulated>>,
    mut bumped: EventWriter<Bumped>,
) {
    for (_, ball, velocity) in balls.iter_mut().filter(|(sort, ..)| **sort == Sort::Ball) {
        velocity.0 = velocity.0.map(|part| if part.abs() < 0.05 { 0.0 } else { part * 0.8 });
        for (player, at) in players.iter().filter(|(_, at)| at.distance(*ball) < REACH) {
            velocity.0[0] += (ball.0[0] - at.0[0]).signum() * 0.5;
            bumped.send(Bumped(player));
        }
    }
}

fn bruise(mut bumped: EventReader<Bumped>, mut players: Query<(&mut Tally, &mut Bruises)>) {
    for &Bumped(player) in bumped.read() {
        if let Some((tally, bruises)) = players.get_mut(player) {
            tally.bumps += 1;
            bruises.0 += 1;
        }
    }
}

fn fire(
    mut players: Query<(Entity, &GhostOwner, &Position, &Range, &mut Cooldown, &mut Tally), Able>,
    inputs: Res<Inputs<Controls>>,
    mut commands: PredictedCommands<Game>,
) {
    for (player, owner, &position, range, cooldown, tally) in players.iter_mut() {
        cooldown.0 = cooldown.0.saturating_sub(1);
        if cooldown.0 == 0
            && inputs.get(owner.0).is_some_and(|input| input.pressed(|keys| keys.fire))
        {
            (cooldown.0, tally.shots) = (COOLDOWN, tally.shots + 1);
            commands
                .spawn_for(player, (Sort::Bullet, position, Velocity([0.0, 1.0]), Fuse(range.0)));
            commands.effect(player, Bang(player));
        }
    }
}

fn shield(
    mut players: Query<(Entity, &GhostOwner, Option<&mut Shield>), Able>,
    inputs: Res<Inputs<Controls>>,
    mut commands: Commands<Game>,
) {
    for (player, owner, shield) in players.iter_mut() {
        match shield {
            Some(Shield(0)) => commands.remove::<Shield>(player),
            Some(shield) => shield.0 -= 1,
            None if inputs.get(owner.0).is_some_and(|input| input.pressed(|keys| keys.shield)) => {
                commands.insert(player, Shield(3));
            }
            None => {}
        }
    }
}

fn burn(mut bullets: Query<(Entity, &mut Fuse), With<Simulated>>, mut commands: Commands<Game>) {
    for (bullet, fuse) in bullets.iter_mut() {
        fuse.0 = fuse.0.saturating_sub(1);
        if fuse.0 == 0 {
            commands.despawn(bullet);
        }
    }
}

/// Takes the coins and the nearest loose item within reach, or drops the first item.
fn handle(world: &mut World<Game>) -> SystemResult {
    let players = world.query::<(Entity, &GhostOwner, &Position)>().matching::<Able>();
    for (player, owner, at) in
        Vec::from_iter(players.iter().map(|(it, owner, at)| (it, owner.0, *at)))
    {
        let Some(input) = world.resource::<Inputs<Controls>>().get(owner).cloned() else {
            continue;
        };
        let first = world.links::<Carries>(player).next();
        if let Some(item) = first.filter(|_| input.pressed(|keys| keys.drop)) {
            world.remove_links::<Carries>(player, [item]);
        }
        let near = |world: &World<Game>, wanted| {
            let all = world.query::<(Entity, &Sort, &Position)>().matching::<Without<CarriedBy>>();
            let near = all
                .iter()
                .filter(|(_, sort, there)| **sort == wanted && there.distance(at) < REACH);
            near.min_by(|a, b| a.2.distance(at).total_cmp(&b.2.distance(at))).map(|(it, ..)| it)
        };
        if !input.pressed(|keys| keys.grab) {
            continue;
        }
        if let Some(item) = near(world, Sort::Item) {
            // The list may be full.
            _ = world.set_link::<CarriedBy>(item, player);
        }
        if let Some(coin) = near(world, Sort::Coin) {
            world.despawn(coin);
            world.get_mut::<Tally>(player).ok_or("it is a player")?.coins += 1;
        }
    }
    Ok(())
}

fn snipe(
    players: Query<&GhostOwner, Able>,
    (inputs, timeline, seen): (Res<Inputs<Controls>>, Res<Timeline>, Seen<Position>),
    mut verdicts: ResMut<Verdicts>,
) {
    for owner in players.iter().filter(|_| !timeline.is_replay()) {
        if let Some(input) = inputs.get(owner.0).filter(|input| input.pressed(|keys| keys.snipe)) {
            let hit = seen.iter(owner.0).find(|(_, at)| at.distance(Position(input.aim)) < REACH);
            verdicts.0.push((timeline.tick(), hit));
        }
    }
}

fn age(mut age: ResMut<Age>) {
    age.0 += 1;
}
