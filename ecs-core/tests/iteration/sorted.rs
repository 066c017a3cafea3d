//! Writing in a sorted order. The query model has the rest.

use ecs_core::prelude::*;

#[derive(Component)]
struct Depth(f32);
#[derive(Component)]
#[component(track)]
struct Place(usize);

world! { Game { components: [Depth, Place] } }

#[test]
fn every_item_of_a_sorted_query_can_be_held_and_written() {
    let mut world = World::<Game>::builder().build().unwrap();
    let all = [2.5, -1.0, 2.5, 0.0].map(|depth| world.spawn((Depth(depth), Place(9))));
    let places = |world: &World<Game>| all.map(|id| world.get::<Place>(id).unwrap().0);
    let mut query = world.query_mut::<(&Depth, &mut Place)>();
    let items = Vec::from_iter(query.iter_sorted_by_mut(|a, b| a.0.0.total_cmp(&b.0.0)));
    items.into_iter().enumerate().for_each(|(at, (_, mut place))| place.0 = at);
    assert_eq!(places(&world), [2, 0, 3, 1]);

    // The order is settled before anything is written.
    let before = world.checkpoint();
    let mut query = world.query_mut::<&mut Place>();
    query
        .iter_sorted_by_key_mut(|place| place.0)
        .rev()
        .take(2)
        .zip(0..)
        .for_each(|(mut place, at)| place.0 = at);
    assert_eq!(places(&world), [1, 0, 0, 1]);
    assert_eq!(world.query::<Entity>().matching::<Changed<Place>>().since(before).count(), 2);
}
