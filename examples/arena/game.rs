//! What the arena replicates, and its rules.

use std::time::Duration;

use ecs_examples::Outcome;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const TICK: Duration = Duration::from_micros(16_667);
pub(crate) const MAP: [f32; 2] = [1920.0, 1200.0];
pub(crate) const CELL: f32 = 120.0;
const PLAYER_SPEED: f32 = 4.0;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Position(pub(crate) [f32; 2]);
/// Per tick. It stays on the server.
#[derive(Component)]
struct Velocity([f32; 2]);
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Item(pub(crate) u8);
#[derive(EntityLink, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct CarriedBy(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Carries(Links);

/// The direction in which a client wants its player to walk.
#[derive(MapEntities, Serialize, Deserialize)]
pub(crate) struct Steer(pub(crate) [i8; 2]);

#[derive(Resource)]
pub(crate) struct Rules {
    dice: fastrand::Rng,
    pub(crate) is_paused: bool,
}

world! {
    pub(crate) Arena {
        components: [Position, Velocity, Item, CarriedBy, Carries],
        resources: [Rules],
        events: [FromClient<Steer>],
        include: [Net],
    }
}

pub(crate) type Game = (World<Arena>, Schedule<Arena>);

fn protocol() -> Protocol<Arena> {
    Protocol::new()
        .component::<Position>(Audience::Everyone)
        .component::<Item>(Audience::Everyone)
        .component::<GhostOwner>(Audience::Everyone)
        .relation::<CarriedBy, Carries>(Audience::Everyone)
        .client_message::<Steer>()
}

fn build(plugin: impl Plugin<Arena>) -> Outcome<Game> {
    let mut schedule = Schedule::new();
    let builder = World::builder()
        .resource(Rules { dice: fastrand::Rng::with_seed(1), is_paused: false })
        .relation(OneToMany::<CarriedBy, Carries>::new().right(OnDelete::Cascade));
    Ok((builder.plugin(plugin, &mut schedule).build()?, schedule))
}

pub(crate) fn client() -> Outcome<Game> {
    build(ClientPlugin::new(protocol()))
}

/// Items have no position: they are relevant wherever their carrier is.
pub(crate) fn server(ghosts: u32) -> Outcome<Game> {
    let plugin = ServerPlugin::new(protocol())
        .grid(Grid::new(CELL), |at: &Position| at.0)
        .inherit::<CarriedBy>();
    let (mut world, mut schedule) = build(plugin)?;
    (0..ghosts).for_each(|_| spawn_wanderer(&mut world));
    let gameplay = schedule.group(groups::GAMEPLAY);
    gameplay.add(greet);
    gameplay.add(steer);
    let running = gameplay.group("running").run_if(|rules: Res<Rules>| !rules.is_paused);
    running.add(walk);
    running.add(trade);
    Ok((world, schedule))
}

fn spawn_wanderer(world: &mut World<Arena>) {
    let mut dice = world.resource_mut::<Rules>().dice.fork();
    let (position, velocity) =
        (MAP.map(|side| dice.f32() * side), [(); 2].map(|()| dice.f32() * 1.5 - 0.75));
    let wanderer = world.spawn((Ghost, Position(position), Velocity(velocity)));
    world.spawn_batch((0..dice.u8(..3)).map(|_| (Ghost, Item(dice.u8(..3)), CarriedBy(wanderer))));
}

fn greet(
    (mut joined, mut left): (EventReader<Connected>, EventReader<Disconnected>),
    players: Query<(Entity, &GhostOwner)>,
    (mut rules, mut sectors, mut commands): (ResMut<Rules>, ResMut<Sectors>, Commands<Arena>),
) {
    for left in left.read() {
        players
            .iter()
            .filter(|(_, owner)| owner.0 == left.connection)
            .for_each(|(player, _)| commands.despawn(player));
    }
    for joined in joined.read() {
        let position = Position(MAP.map(|side| side * (0.3 + 0.4 * rules.dice.f32())));
        let player = commands.spawn((
            Ghost,
            GhostOwner(joined.connection),
            Importance(10),
            position,
            Velocity([0.0; 2]),
        ));
        sectors.follow(joined.connection, player);
    }
}

fn steer(
    mut orders: EventReader<FromClient<Steer>>,
    mut players: Query<(&GhostOwner, &mut Velocity)>,
) {
    for order in orders.read() {
        for (_, velocity) in players.iter_mut().filter(|(owner, _)| owner.0 == order.connection) {
            velocity.0 = order.message.0.map(|part| f32::from(part.signum()) * PLAYER_SPEED);
        }
    }
}

fn walk(mut walkers: Query<(&mut Position, &mut Velocity)>) {
    walkers.for_each(|(mut position, velocity)| {
        position.set_if_neq(Position([0, 1].map(|axis| {
            let next = position.0[axis] + velocity.0[axis];
            velocity.0[axis] *= if (0.0..MAP[axis]).contains(&next) { 1.0 } else { -1.0 };
            next.clamp(0.0, MAP[axis] - 0.5)
        })));
    });
}

/// Each tick some wanderers hand an item on, and one is replaced.
fn trade(world: &mut World<Arena>) -> SystemResult {
    let wanderers: Vec<Entity> = world
        .query::<Entity>()
        .matching::<(With<Velocity>, Without<GhostOwner>)>()
        .iter()
        .collect();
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
