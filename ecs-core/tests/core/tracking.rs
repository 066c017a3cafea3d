use ecs_core::prelude::*;
use ecs_core::query::{InWorld, QueryFilter};
use ecs_core::{Tick, Writable};

#[derive(Component, Default, Debug, PartialEq)]
#[component(track)]
struct Health(u32);
#[derive(Component, Default, Debug, PartialEq)]
struct Plain(u32);
#[derive(Component)]
#[component(track)]
struct Burning;
#[derive(Element)]
#[element(track)]
struct Item;

world! { Game { components: [Health, Plain, Burning, Multi<Item>] } }

fn new_world() -> (World<Game>, Vec<Entity>, Tick) {
    let mut world = World::builder().build().unwrap();
    let entities = world.spawn_batch((0..200).map(Health)).collect();
    let tick = world.checkpoint();
    (world, entities, tick)
}

fn since<F: QueryFilter + InWorld<Game>>(world: &World<Game>, tick: Tick) -> Vec<u32> {
    world.query::<Entity>().since(tick).matching::<F>().iter().map(Entity::index).collect()
}

#[test]
fn only_a_write_marks_a_change() {
    let (mut world, entities, tick) = new_world();
    assert_eq!(since::<Changed<Health>>(&world, Tick::default()).len(), 200);
    assert_eq!(world.get_mut::<Health>(entities[1]).unwrap().0, 1);
    world.get_mut::<Health>(entities[2]).unwrap().0 += 1;
    world.query_mut::<&mut Health>().for_each(|mut health| {
        let old = health.0;
        assert_eq!(health.set_if_neq(Health(if old == 70 { 0 } else { old })), old == 70);
    });
    assert_eq!(since::<Changed<Health>>(&world, tick), [2, 70]);
    assert_eq!(since::<Added<Health>>(&world, tick), []);
    let later = world.checkpoint();
    assert_eq!(since::<Changed<Health>>(&world, later), []);
}

#[test]
fn replacing_changes_and_reinserting_adds() {
    let (mut world, entities, tick) = new_world();
    world.insert(entities[3], Health(0)).unwrap();
    world.remove::<Health>(entities[4]);
    world.insert(entities[4], (Health(0), Burning)).unwrap();
    world.despawn(entities[5]);
    world.spawn(Health(0));
    world.shrink_to_fit();
    assert_eq!(since::<Changed<Health>>(&world, tick), [3, 4, 5]);
    assert_eq!(since::<Added<Health>>(&world, tick), [4, 5]);
    assert_eq!(since::<Added<Burning>>(&world, tick), [4]);
    assert_eq!(since::<(Changed<Health>, Not<Added<Health>>)>(&world, tick), [3]);
    assert_eq!(since::<Or<(Added<Burning>, Added<Health>)>>(&world, tick), [4, 5]);
}

#[test]
fn a_mutable_slice_marks_its_whole_run() {
    let (mut world, entities, tick) = new_world();
    entities[60..70].iter().for_each(|&entity| world.insert(entity, Burning).unwrap());
    world.query_mut::<&mut Health>().matching::<With<Burning>>().for_each_slice(|_| {});
    assert_eq!(since::<Changed<Health>>(&world, tick), Vec::from_iter(60..70));
}

#[test]
fn a_query_can_write_what_it_filters_on() {
    let (mut world, entities, tick) = new_world();
    world.insert(entities[9], Health(0)).unwrap();
    world
        .query_mut::<&mut Health>()
        .matching::<Changed<Health>>()
        .since(tick)
        .for_each(|mut health| health.0 = 99);
    assert_eq!(
        (world.get(entities[9]), world.get(entities[8])),
        (Some(&Health(99)), Some(&Health(8)))
    );
}

#[test]
fn two_guards_of_one_page_can_be_on_different_threads() {
    let (mut world, entities, tick) = new_world();
    let mut query = world.query_mut::<&mut Health>();
    let guards = query.get_disjoint([entities[0], entities[1]]).unwrap();
    std::thread::scope(|scope| {
        for mut guard in guards {
            scope.spawn(move || guard.0 += 1);
        }
    });
    assert_eq!(since::<Changed<Health>>(&world, tick), [0, 1]);
}

#[test]
fn a_list_can_be_tracked() {
    let (mut world, entities, _) = new_world();
    entities.iter().for_each(|&entity| world.insert(entity, Multi::<Item>::new()).unwrap());
    let tick = world.checkpoint();
    world.get_mut::<Multi<Item>>(entities[7]).unwrap().push(Item);
    assert_eq!(since::<Changed<Multi<Item>>>(&world, tick), [7]);
}

#[test]
fn generic_code_writes_tracked_and_plain_types_alike() {
    fn reset<T: Writable + Default, S: Stores<T>>(world: &mut World<S>) {
        world.query_mut::<&mut T>().for_each(|mut value| *value = T::default());
    }
    let (mut world, entities, _) = new_world();
    world.insert(entities[5], Plain(5)).unwrap();
    reset::<Health, _>(&mut world);
    reset::<Plain, _>(&mut world);
    assert_eq!(world.query::<(&Health, &Plain)>().single(), Ok((&Health(0), &Plain(0))));
}
