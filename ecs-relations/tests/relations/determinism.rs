//! A busy schedule gives one result on any number of threads.

use std::time::Duration;

use ecs_core::schedule::Threading;
use ecs_relations::prelude::*;

#[derive(Component, Debug)]
#[component(track)]
struct Energy(u64);
#[derive(Component, Debug)]
struct Age(u64);
#[derive(Component, Debug)]
struct Wild;
#[derive(EntityLink)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);
#[derive(Event, Debug)]
struct Moved(Entity, u64);
#[derive(Resource, Default)]
struct Journal(Vec<String>);
#[derive(Resource, Default)]
struct Observed(Vec<Entity>);

world! {
    Game {
        components: [Energy, Age, Wild, Parent, Children],
        resources: [Journal, Observed],
        events: [Moved],
    }
}

fn mix(value: u64) -> u64 {
    (value ^ (value >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1) >> 1
}

fn stir<F: ecs_core::query::QueryFilter>(mut all: Query<&mut Energy, F>) {
    all.par_for_each(|mut energy| {
        if energy.0 % 4 != 0 {
            energy.0 = mix(energy.0);
        }
    });
}

fn grow_old(
    mut all: Query<(Entity, &mut Age)>,
    mut later: Deferred<Game>,
    mut moves: EventWriter<Moved>,
) {
    all.par_for_each_with((&mut later, &mut moves), |(entity, age), (later, moves)| {
        age.0 = mix(age.0 ^ entity.to_bits());
        match age.0 % 40 {
            0 | 1 => later.despawn(entity),
            2 => later.spawn((Energy(age.0), Age(1), Wild)),
            3..8 => moves.send(Moved(entity, age.0)),
            _ => {}
        }
    });
}

fn breed<const RATE: u64>(
    all: Query<(Entity, &Energy), Changed<Energy>>,
    mut commands: Commands<Game>,
) {
    for (parent, energy) in all.iter().filter(|(_, energy)| energy.0 % RATE == 1) {
        let child = commands.spawn((Energy(mix(energy.0 + RATE)), Age(0)));
        commands.set_link::<Parent>(child, parent);
    }
}

fn adopt(mut moves: EventReader<Moved>, mut later: Deferred<Game>) {
    let movers: Vec<Entity> = moves.read().map(|moved| moved.0).collect();
    movers.chunks_exact(2).for_each(|pair| later.add_links::<Children>(pair[0], [pair[1]]));
}

fn record(mut moves: EventReader<Moved>, mut gone: Removed<Energy>, mut journal: ResMut<Journal>) {
    journal.0.extend(moves.read().map(|moved| format!("{} {}", moved.0, moved.1)));
    journal.0.extend(gone.read().map(|entity| entity.to_string()));
}

fn simulate(threading: Threading) -> Vec<String> {
    let mut world = World::<Game>::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .resource(Journal::default())
        .resource(Observed::default())
        .observer(|moved: On<Moved>, mut observed: ResMut<Observed>| observed.0.push(moved.0))
        .build()
        .unwrap();
    world.spawn_batch((0..1500).map(|n| (Energy(mix(n)), Age(n))));
    let mut schedule = Schedule::new();
    schedule.threading(threading).add(stir::<With<Wild>>);
    schedule.add(stir::<Without<Wild>>);
    schedule.add(grow_old);
    schedule.add(breed::<7>);
    schedule.add(adopt);
    schedule.add(breed::<11>);
    schedule.add(record);
    let slow = schedule.group("slow").fixed_step(Duration::from_secs(3), || Duration::from_secs(2));
    slow.add(breed::<13>);
    slow.add(record);

    let mut seen: Vec<String> = (0..20).map(|_| schedule.run(&mut world).to_string()).collect();
    world.check_relations().unwrap();
    assert!(world.query::<&Parent>().count() > 50 && world.query::<&Wild>().count() > 50);
    seen.extend(world.entities().map(|entity| world.debug(entity).to_string()));
    seen.extend(world.resource::<Observed>().0.iter().map(Entity::to_string));
    seen.append(&mut world.resource_mut::<Journal>().0);
    seen
}

#[test]
fn ids_values_and_event_order_are_the_same_on_1_2_and_8_threads() {
    let on = |threads, threading| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| simulate(threading))
    };
    let one_by_one = on(1, Threading::Never);
    for threads in [1, 2, 8] {
        for threading in [Threading::Always, Threading::Auto] {
            assert!(on(threads, threading) == one_by_one, "{threads} threads, {threading:?}");
        }
    }
}
