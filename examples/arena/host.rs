//! What only the server does: players who come and go, wanderers, and what follows from a hit.

use std::f32::consts::TAU;

use ecs_examples::Outcome;
use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use glam::Vec2;

use crate::brain::Brain;
use crate::game::{self, *};
use crate::rules::{REACH, within_map};

/// How many items lie about the start at first.
const LOOT: usize = 60;

#[derive(Resource, Clone, Debug)]
pub(crate) struct Rules {
    dice: fastrand::Rng,
    pub(crate) is_paused: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { dice: fastrand::Rng::with_seed(1), is_paused: false }
    }
}

impl Rules {
    fn near_the_start(&mut self, spread: f32) -> Position {
        Position(START + (Vec2::new(self.dice.f32(), self.dice.f32()) - 0.5) * spread)
    }

    fn new_player(&mut self, id: ConnectionId) -> impl Bundle<Arena> + use<> {
        let at = self.near_the_start(CELL);
        (Ghost, GhostOwner(id), Importance(10), Player::default(), Reload::default(), at)
    }
}

/// `bots` are players on the server itself.
pub(crate) fn server(wanderers: u32, bots: u32) -> Outcome<Game> {
    let plugin =
        ServerPlugin::new(protocol()).grid(Grid::new(CELL), |at: &Position| at.0.to_array());
    let (mut world, mut schedule) = game::build(plugin.inherit::<CarriedBy>())?;
    (0..wanderers).for_each(|_| spawn_wanderer(&mut world));
    for sort in (0..3).cycle().take(LOOT) {
        let at = world.resource_mut::<Rules>().near_the_start(3.0 * CELL);
        world.spawn((Ghost, Item(sort), at));
    }
    let mut brains = Vec::from_iter((0..bots).map(|seed| {
        let id = ConnectionId(u64::MAX - u64::from(seed));
        let player = world.resource_mut::<Rules>().new_player(id);
        (id, world.spawn(player), Brain::new(seed.into()))
    }));
    let think = move |players: Query<(Entity, &Position), With<Player>>,
                      mut inputs: ResMut<Inputs<Controls>>| {
        for (id, own, brain) in &mut brains {
            brain.think(
                *own,
                players.iter().map(|(player, &at)| (player, at)),
                inputs.local_mut(*id),
            );
        }
    };
    let gameplay = schedule.in_group(NetGroup::Gameplay);
    gameplay.add(greet);
    gameplay.add(think).named("think");
    gameplay.group("running").run_if(|rules: Res<Rules>| !rules.is_paused).add_all((stroll, trade));
    schedule.in_group(NetGroup::Flush).add_all((stow, score));
    Ok((world, schedule))
}

fn spawn_wanderer(world: &mut World<Arena>) {
    let mut dice = world.resource_mut::<Rules>().dice.fork();
    let [place, pace] = [(); 2].map(|()| Vec2::new(dice.f32(), dice.f32()));
    let wanderer = world.spawn((Ghost, within_map(place * MAP), Stroll(pace * 1.5 - 0.75)));
    world.spawn_batch((0..dice.u8(..3)).map(|_| (Ghost, Item(dice.u8(..3)), CarriedBy(wanderer))));
}

fn greet(
    (mut joined, mut left): (EventReader<Connected>, EventReader<Disconnected>),
    owned: Query<(Entity, &GhostOwner)>,
    (mut rules, mut sectors, mut commands): (ResMut<Rules>, ResMut<Sectors>, Commands<Arena>),
) {
    for left in left.read() {
        let theirs = owned.iter().filter(|(_, owner)| owner.0 == left.connection);
        theirs.for_each(|(entity, _)| commands.despawn(entity));
    }
    for joined in joined.read() {
        sectors.follow(joined.connection, commands.spawn(rules.new_player(joined.connection)));
    }
}

fn stroll(mut wanderers: Query<(&mut Position, &mut Stroll)>) {
    wanderers.for_each(|(mut position, stroll)| {
        let next = position.0 + stroll.0;
        position.set_if_neq(within_map(next));
        stroll.0 = Vec2::select(position.0.cmpeq(next), stroll.0, -stroll.0);
    });
}

/// Each tick some wanderers hand an item on, and one is replaced.
fn trade(world: &mut World<Arena>) -> SystemResult {
    let wanderers = Vec::from_iter(world.query::<Entity>().matching::<With<Stroll>>());
    let mut dice = world.resource_mut::<Rules>().dice.fork();
    let mut pick = || dice.choice(&wanderers).copied();
    for _ in 0..20 {
        if let Some((item, taker)) =
            pick().and_then(|giver| world.links::<Carries>(giver).next()).zip(pick())
        {
            world.set_link::<CarriedBy>(item, taker)?;
        }
    }
    if pick().is_some_and(|wanderer| world.despawn(wanderer)) {
        spawn_wanderer(world);
    }
    Ok(())
}

fn stow(mut commands: Commands<Arena>) {
    commands.remove_matching::<(With<Item>, With<CarriedBy>), Position>();
}

/// A player who is hit drops an item. Its client cannot foresee that, and has to roll back.
fn score(
    mut hits: EventReader<Hit>,
    mut players: Query<(&GhostOwner, &mut Player, &Position)>,
    (carried, mut rules, mut commands): (Walk<Carries>, ResMut<Rules>, Commands<Arena>),
) {
    for &Hit { shot: (shooter, _), target, .. } in hits.read() {
        let shooters = players.iter_mut().filter(|(owner, ..)| owner.0 == shooter);
        shooters.for_each(|(_, mut player, _)| player.hits += 1);
        if let Some((item, (.., at))) = carried.links(target).next().zip(players.get(target)) {
            commands.remove::<CarriedBy>(item);
            let throw = Vec2::from_angle(rules.dice.f32() * TAU) * 4.0 * REACH;
            commands.insert(item, within_map(at.0 + throw));
        }
    }
}
