//! The journal: it misses nothing, names who did it, and changes no result.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use ecs_core::inspect::{Change, WorldInspect, short_name};
use ecs_core::reflect::WorldReflect;
use ecs_core::save::Format;
use ecs_core::zone::WorldZones;
use ecs_relations::prelude::v2::*;
use ecs_relations::reflect::ReflectLinks;
use serde::{Deserialize, Serialize};

macro_rules! types {
    ($($derive:ident $(#[$option:meta])? $name:ident $(($field:ty))?;)*) => {$(
        #[derive($derive, Clone, Serialize, Deserialize)]
        $(#[$option])?
        struct $name $(($field))?;
    )*};
}

types! {
    Component #[component(track)] Health(u8);
    Component #[component(require(Health = Health(9)))] Alive;
    Component #[component(packed)] Speed(u8);
    Component Marked;
    Component Bomb;
    EntityLink Parent(Entity);
    EntityLinks Children(Links);
    EntityLink HeldBy(Entity);
    EntityLink Holds(Entity);
}

world! { Game { components: [Health, Alive, Speed, Marked, Bomb, Parent, Children, HeldBy, Holds] } }

fn explode(hook: &mut Hook<Game>, _: &Bomb) {
    hook.commands().spawn(Marked);
}

fn builder() -> WorldBuilder<Game> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade).limit(6))
        .relation(OneToOne::<HeldBy, Holds>::new().right(OnDelete::Despawn))
        .pack::<Speed, ()>()
}

fn journalled(builder: WorldBuilder<Game>) -> World<Game> {
    let mut world = builder.build().unwrap();
    world.start_journal(100_000);
    world
}

/// The records since the first `skipped`, without modules in their names.
fn lines(world: &World<Game>, skipped: u64) -> Vec<String> {
    let records = world.journal().unwrap().records().skip(skipped as usize);
    records.map(|record| short_name(&record.to_string()).to_string()).collect()
}

fn total(world: &World<Game>) -> u64 {
    world.journal().unwrap().total()
}

#[test]
fn a_cascade_names_its_start_its_system_and_the_hooks_that_follow() {
    fn sink(marked: Query<Entity, With<Alive>>, mut commands: Commands<Game>) {
        marked.iter().for_each(|ship| commands.despawn(ship));
    }
    let (mut world, mut schedule) = (journalled(builder().on_remove(explode)), Schedule::new());
    schedule.add(sink);
    let fleet = world.spawn(());
    let ship = world.spawn((Alive, Parent(fleet)));
    let turret = world.spawn(Parent(ship));
    let shell = world.spawn((Parent(turret), Bomb));
    let before = total(&world);
    schedule.run(&mut world).into_result().unwrap();
    let debris = world.query::<Entity>().matching::<With<Marked>>().single().unwrap();
    let expected = [
        format!("{ship} despawned, in sink"),
        format!("{turret} despawned with {ship}, in sink"),
        format!("{shell} despawned with {ship}, in sink"),
        format!("{fleet} lost Children (upkeep), in sink"),
        format!("{fleet} unlinked Children from {ship}, in sink"),
        format!("{debris} spawned, by the hook explode, in sink"),
        format!("{debris} got Marked, by the hook explode, in sink"),
    ];
    assert_eq!(lines(&world, before), expected.map(|line| format!("frame 1: {line}")));
    let journal = world.journal().unwrap();
    assert_eq!(
        journal.history(ship).filter(|it| it.change == Change::DespawnedWith(ship)).count(),
        2
    );
}

#[test]
fn a_despawn_for_a_lost_link_names_the_holder_and_a_tool_can_sign() {
    let mut world = journalled(builder());
    let hero = world.spawn(());
    let sword = world.spawn(HeldBy(hero));
    world.journal_mut().unwrap().set_frame(7);
    world.end_frame().into_result().unwrap();
    world.acting_as("console", |world| world.remove::<Holds>(hero));
    world.insert(hero, Marked).unwrap();
    let expected = [
        format!("frame 7: {sword} despawned with {hero}, in console"),
        format!("frame 7: {hero} got Marked"),
    ];
    assert_eq!(lines(&world, total(&world) - 2), expected);
}

#[test]
fn the_ring_is_bounded_and_a_load_or_restore_is_one_record() {
    let mut world = builder().build().unwrap();
    world.start_journal(3);
    world.spawn_batch((0..10).map(Health));
    let (file, snapshot) = (world.save_to_vec(Format::Binary).unwrap(), world.snapshot());
    world.load_from_slice(&file).unwrap();
    world.restore(&snapshot).unwrap();
    let expected =
        ["9v1 got Health", "the world was rewound (Load)", "the world was rewound (restore)"];
    assert_eq!(
        (lines(&world, 0), total(&world)),
        (expected.map(|it| format!("frame 0: {it}")).into(), 22)
    );
    world.start_journal(0);
    world.spawn(());
    assert_eq!((lines(&world, 0).len(), total(&world)), (0, 1));
    world.stop_journal();
    assert!(world.journal().is_none());
}

/// An entity, one of its components, or one of its links.
type Fact = (Entity, &'static str, Option<Entity>);

fn facts(world: &World<Game>) -> BTreeSet<Fact> {
    let mut all = BTreeSet::new();
    for entity in world.entities() {
        all.insert((entity, "", None));
        for component in world.types_of(entity) {
            let targets = world.links_by_name(entity, component).unwrap_or_default();
            all.extend(
                targets
                    .into_iter()
                    .map(Some)
                    .chain([None])
                    .map(|it| (entity, component.name(), it)),
            );
        }
    }
    all
}

/// The same, from nothing but the journal.
fn replayed(world: &World<Game>) -> BTreeSet<Fact> {
    let mut all = BTreeSet::new();
    for record in world.journal().unwrap().records() {
        let entity = record.entity;
        let is_news = match record.change {
            Change::Spawned => all.insert((entity, "", None)),
            Change::Inserted(name) => {
                all.insert((entity, name, None)) || record.cause != Cause::Insert
            }
            Change::Removed(name) => all.remove(&(entity, name, None)),
            Change::Linked(name, target) => all.insert((entity, name, Some(target))),
            Change::Unlinked(name, target) => all.remove(&(entity, name, Some(target))),
            _ => {
                all.extract_if(.., |fact| {
                    fact.0 == entity || (record.cause == Cause::Unload && fact.2 == Some(entity))
                })
                .count()
                    > 0
            }
        };
        assert!(is_news, "{record}");
    }
    all
}

fn step(world: &mut World<Game>, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let all = Vec::from_iter(world.entities());
    let [a, b, c] = [(); 3].map(|()| rng.choice(&all).copied().unwrap_or(Entity::DANGLING));
    match rng.u8(..21) {
        0 => _ = world.spawn((Alive, Speed(1))),
        1 => _ = world.try_spawn((Parent(a), Bomb)),
        2 => _ = world.spawn_batch([Health(1), Health(2)]),
        3 => _ = world.spawn_batch([(), ()]),
        4 => _ = world.insert(a, (Health(3), Alive)),
        5 => _ = world.remove_bundle::<(Health, Parent, Bomb)>(a),
        6 => _ = world.insert_each([a, b], Marked),
        7 => _ = world.remove_each::<(Marked, Speed)>([a, b]),
        8 => _ = world.despawn(a),
        9 => _ = world.despawn_each([a, b].into_iter().filter(|_| rng.bool())),
        10 | 11 => _ = world.set_link::<Parent>(a, b),
        12 => _ = world.add_links::<Children>(a, [b, c]),
        13 => _ = world.set_link::<Holds>(a, b),
        14 => _ = world.remove::<Holds>(a),
        15 if all.len() < 60 => _ = world.instantiate(a, Parent(b)),
        16 => _ = world.insert_dynamic(a, DynamicBundle::new().with((Speed(2), Bomb))),
        17 => world.run_once(|mut commands: Commands<Game>| {
            commands.spawn(HeldBy(a));
            commands.spawn(Parent(Entity::DANGLING));
        }),
        18 => {
            _ = world
                .unload_to_vec([a], Format::Binary)
                .map(|(_, file)| world.reload_from_slice(&file).unwrap())
        }
        19 => {
            _ = world
                .save_entities_to_vec([a], Format::Binary)
                .map(|file| world.merge_from_slice(&file))
        }
        _ => _ = world.move_entities([a], &mut builder().build().unwrap()),
    }
}

#[test]
fn the_journal_alone_rebuilds_a_random_world_which_is_the_same_without_one() {
    for seed in 0..24 {
        let [mut plain, mut watched, mut fitful] = [(); 3].map(|()| {
            let heard = Arc::new(Mutex::new(Vec::new()));
            let noted = heard.clone();
            let note = move |hook: &mut Hook<Game>, _: &Health| {
                noted.lock().unwrap().push((hook.entity(), hook.cause()))
            };
            let builder = if seed % 2 == 0 {
                builder()
            } else {
                builder().on_remove(explode).on_insert(note)
            };
            (builder.build().unwrap(), heard)
        });
        watched.0.start_journal(100_000);
        for at in 0..200 {
            if at % 20 < 10 {
                fitful.0.start_journal(5)
            } else {
                fitful.0.stop_journal()
            }
            [&mut plain, &mut watched, &mut fitful]
                .into_iter()
                .for_each(|it| step(&mut it.0, seed * 1000 + at));
        }
        assert_eq!(replayed(&watched.0), facts(&watched.0), "seed {seed}");
        let ends = [plain, watched, fitful]
            .map(|(world, heard)| (world.checksum(), heard.lock().unwrap().clone()));
        assert!(ends[0] == ends[1] && ends[0] == ends[2], "seed {seed}");
    }
}

#[test]
fn an_entity_that_a_call_names_begins_its_own_cascade() {
    let mut world = journalled(builder());
    let parent = world.spawn(());
    let child = world.spawn(Parent(parent));
    let grandchild = world.spawn(Parent(child));
    let before = total(&world);
    world.despawn_each([parent, child]);
    let changes =
        world.journal().unwrap().records().skip(before as usize).map(|it| (it.entity, it.change));
    assert!(changes.eq([
        (parent, Change::Despawned),
        (child, Change::Despawned),
        (grandchild, Change::DespawnedWith(child))
    ]));
}
