//! Fetching chosen entities, with ids that should find nothing among them.

use ecs_core::prelude::*;

#[derive(Component)]
struct Count(u32);
#[derive(Component)]
struct Flag;

world! { Game { components: [Count, Flag] } }

/// The id that the slot of a dead entity will give out next.
fn successor(dead: Entity) -> Entity {
    Entity::from_bits(dead.to_bits() + 1).unwrap()
}

#[test]
fn the_next_id_of_a_dead_slot_matches_no_query() {
    let mut world = World::<Game>::builder().build().unwrap();
    let [dead, _] = [(); 2].map(|()| world.spawn(Count(0)));
    world.despawn(dead);
    let (forged, all) = (successor(dead), || world.query::<Entity>());
    assert_eq!(all().get(forged), None);
    assert_eq!(world.query::<Has<Flag>>().get(forged), None);
    assert!(world.query::<Option<&Count>>().get(forged).is_none());
    assert_eq!(all().matching::<Not<With<Flag>>>().get(forged), None);
    assert_eq!(all().matching::<Or<(With<Count>, Without<Flag>)>>().get(forged), None);
}

#[test]
fn the_rest_of_a_split_query_skips_the_split_the_dead_and_the_forged() {
    let mut world = World::<Game>::builder().build().unwrap();
    let all: Vec<Entity> = world.spawn_batch((0..130).map(|_| Count(0))).collect();
    let bare = world.spawn(Flag);
    world.despawn(all[2]);
    let listed =
        [all[1], all[0], all[2], successor(all[2]), all[129], Entity::DANGLING, all[1], bare];

    let mut query = world.query_mut::<(Entity, Option<&mut Count>)>();
    let (_, mut rest) = query.split(all[0]).unwrap();
    let mut seen = Vec::new();
    rest.for_each_of(listed, |(entity, count)| {
        seen.push((entity, count.map(|count| std::mem::replace(&mut count.0, 5))));
    });
    assert_eq!(seen, [(all[1], Some(0)), (all[129], Some(0)), (all[1], Some(5)), (bare, None)]);
}

#[test]
fn a_forgotten_batch_keeps_what_it_has_spawned() {
    let mut world = World::<Game>::builder().build().unwrap();
    let mut batch = world.spawn_batch((0..100).map(Count));
    let first = batch.next().unwrap();
    std::mem::forget(batch);
    assert!(world.entities().eq([first]));
}

#[test]
fn one_helper_serves_a_system_and_a_world() {
    fn total(counts: &Query<&Count, With<Flag>>) -> u32 {
        let mut sum = 0;
        counts.for_each_ref(|count| sum += count.0);
        sum
    }
    fn double(mut counts: Query<&mut Count>) {
        counts.for_each(|count| count.0 *= 2);
    }
    fn raise(mut counts: Query<&mut Count>) {
        counts.for_each(|count| count.0 += 1);
    }

    let mut world = World::<Game>::builder().build().unwrap();
    world.spawn(Count(100));
    world.spawn((Count(1), Flag));
    double(world.query_filtered_mut());
    assert_eq!(total(&world.query_filtered()), 2);
    Schedule::new().add_all((raise, double, raise)).run(&mut world).into_result().unwrap();
    assert_eq!(world.run(|counts: Query<&Count, With<Flag>>| total(&counts)), 7);
}
