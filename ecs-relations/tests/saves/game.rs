//! A world with one of everything. The fixtures are saves of it, so its types must never change.

use std::collections::BTreeMap;
use std::time::Duration;

use ecs_core::save::Format;
use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const FORMATS: [Format; 2] = [Format::Binary, Format::Ron];

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Name(pub(crate) String);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Health {
    pub(crate) now: i32,
    pub(crate) rate: f32,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(packed, version = 3)]
pub(crate) enum Mind {
    Idle,
    Chase(Entity),
    Weigh { options: BTreeMap<Entity, (u8, f64)>, fallback: Option<Entity> },
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Frozen;
#[derive(Element, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Item(pub(crate) u16);
#[derive(Component, Debug)]
#[component(transient, no_clone, track)]
pub(crate) struct Handle;

#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Parent(pub(crate) Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Children(pub(crate) Links);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Owners(pub(crate) Links<u8>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Holdings(pub(crate) Links<u8>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Knows(pub(crate) Links);

#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) sum: u64,
    pub(crate) leader: Option<Entity>,
}

#[derive(Event, Clone, Serialize, Deserialize)]
pub(crate) struct Hurt(pub(crate) Entity);

world! {
    pub(crate) Game {
        components: [
            Name, Health, Mind, Frozen, Multi<Item>, Handle, Parent, Children, Owners, Holdings, Knows,
        ],
        resources: [Tally],
        events: [Hurt],
    }
}

pub(crate) fn builder() -> WorldBuilder<Game> {
    World::builder()
        .resource(Tally::default())
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .relation(ManyToMany::<Owners, Holdings>::new())
        .relation(ToMany::<Knows>::new())
}

pub(crate) fn new_world() -> World<Game> {
    builder().build().unwrap()
}

fn fold(tally: &mut Tally, entities: impl Iterator<Item = Entity>) {
    tally.sum =
        entities.fold(tally.sum, |sum, entity| sum.wrapping_mul(31).wrapping_add(entity.to_bits()));
}

fn notice(
    changed: Query<Entity, Changed<Health>>,
    added: Query<Entity, Added<Health>>,
    mut tally: ResMut<Tally>,
) {
    fold(&mut tally, changed.iter().chain(added.iter()));
}

fn mourn(
    mut hurt: EventReader<Hurt>,
    mut gone: Removed<Health>,
    mut tally: ResMut<Tally>,
    mut commands: Commands<Game>,
) {
    fold(&mut tally, hurt.read().map(|hurt| hurt.0).chain(gone.read()));
    tally.leader = Some(commands.spawn(Health { now: tally.sum as i32, rate: 0.5 }));
}

fn wither(mut all: Query<(Entity, &mut Health), Without<Frozen>>, mut hurt: EventWriter<Hurt>) {
    for (entity, mut health) in all.iter_mut().filter(|(_, health)| health.now % 3 == 0) {
        health.now /= 2;
        hurt.send(Hurt(entity));
    }
}

/// Its result depends on ticks, cursors and an accumulator.
pub(crate) fn new_schedule() -> Schedule<Game> {
    let mut schedule = Schedule::new();
    schedule.add(notice).named("notice");
    let slow = schedule.group("slow").fixed_step(Duration::from_secs(5), || Duration::from_secs(2));
    slow.add(mourn).named("mourn");
    schedule.add(wither).named("wither");
    schedule
}

/// One random operation, which depends on nothing but the world and `rng`.
pub(crate) fn step(
    world: &mut World<Game>,
    schedule: &mut Schedule<Game>,
    rng: &mut fastrand::Rng,
) {
    const NAMES: [&str; 5] = ["Ann", "Zoë \"Z\"", "山田\r\n太郎", "مريم\\", "🦊\u{301}"];
    let all: Vec<Entity> = world.entities().collect();
    let [a, b, c] = [(); 3].map(|()| rng.choice(all.iter().copied()).unwrap_or(Entity::DANGLING));
    let (number, rate) = (rng.u8(..), [0.1, -0.0, f32::NAN, f32::INFINITY, 1e-40][rng.usize(..5)]);
    match rng.u8(..18) {
        0 => _ = world.spawn_batch((0..number / 4).map(|n| Health { now: n.into(), rate })),
        1 => _ = world.spawn((Name(NAMES[rng.usize(..5)].into()), Mind::Chase(a))),
        2 => _ = world.insert(a, (0..number % 9).map(|n| Item(n.into())).collect::<Multi<_>>()),
        3 => {
            _ = world
                .insert(a, Mind::Weigh { options: [(b, (number, 0.1))].into(), fallback: Some(c) })
        }
        4 => _ = world.insert(a, (Frozen, Mind::Idle, Health { now: number.into(), rate })),
        5 => _ = if number < 128 { world.insert(a, Disabled) } else { world.insert(a, Prefab) },
        6 => _ = world.remove::<Health>(a),
        7 => _ = world.despawn(a),
        8 => all
            .iter()
            .filter(|_| rng.u8(..) < number / 2)
            .for_each(|&entity| _ = world.despawn(entity)),
        9 | 10 => _ = world.insert_links::<Children>(a, 0, [b, c]),
        11 => _ = world.add_link_with::<Owners>(a, b, number),
        12 => _ = world.add_link_with::<Holdings>(all.first().copied().unwrap_or(a), b, number),
        13 => {
            _ = world.add_links::<Knows>(
                all.first().copied().unwrap_or(a),
                all.iter().copied().filter(|_| rng.bool()),
            )
        }
        14 => world.send(Hurt(a)),
        15 => _ = world.clone_entity(a),
        _ => _ = schedule.run(world),
    }
}

/// A world after `steps` operations, and its schedule.
pub(crate) fn random_world(seed: u64, steps: usize) -> (World<Game>, Schedule<Game>) {
    let (mut world, mut schedule, mut rng) =
        (new_world(), new_schedule(), fastrand::Rng::with_seed(seed));
    (0..steps).for_each(|_| step(&mut world, &mut schedule, &mut rng));
    (world, schedule)
}

/// The first of the random worlds that has a handful of entities, and is quick to build.
pub(crate) fn small_world() -> (World<Game>, Schedule<Game>) {
    let mut worlds = (0..).map(|seed| random_world(seed, 12));
    worlds.find(|(world, _)| (4..12).contains(&world.len())).unwrap()
}

/// All that can be seen of a world, without the help of a save.
pub(crate) fn describe(world: &World<Game>) -> Vec<String> {
    world.check_relations().unwrap();
    let entities = world.entities().map(|entity| world.debug(entity).to_string());
    entities.chain([format!("{:?}", world.resource::<Tally>())]).collect()
}
