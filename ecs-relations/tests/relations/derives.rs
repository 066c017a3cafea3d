use std::marker::PhantomData;

use ecs_relations::prelude::*;

use crate::family::*;

#[derive(EntityLink)]
#[relation]
struct Below(u8, #[link] Entity, String);

#[derive(EntityLinks)]
#[component(track, packed)]
struct Squad {
    name: Opaque,
    #[component(link)]
    members: Links<u8>,
}

#[derive(Default)]
struct Opaque(u8);

#[relation]
#[derive(EntityLink)]
struct Up<T, const N: usize>(#[link] Entity, PhantomData<T>)
where
    T: Copy;

#[relation]
#[derive(EntityLinks)]
struct Down<T: Copy, D = ()> {
    #[link]
    links: Links<D>,
    marker: PhantomData<T>,
}

world! { Odd { components: [Below, Squad, Up<u8, 1>, Down<u8>, Up<i8, 2>, Down<i8, u16>] } }

fn odd_world() -> (World<Odd>, [Entity; 2]) {
    let mut world = World::builder()
        .relation(OneToMany::<Below, Squad>::new())
        .relation(OneToMany::<Up<u8, 1>, Down<u8>>::new())
        .relation(OneToMany::<Up<i8, 2>, Down<i8, u16>>::new())
        .build()
        .unwrap();
    let entities = [(); 2].map(|()| world.spawn(()));
    (world, entities)
}

#[test]
fn data_fields_start_as_defaults_and_are_written_through_the_guard() {
    let (mut world, [leader, member]) = odd_world();
    world.add_link_with::<Squad>(leader, member, 5).unwrap();
    world.query_mut::<&mut Below>().for_each(|mut below| {
        let data = below.data_mut();
        *data.0 += 1;
        data.2.push('x');
    });
    let mut squad = world.get_mut::<Squad>(leader).unwrap();
    squad.data_mut().name.0 = 9;
    *squad.link_data_mut(member).unwrap() += 1;
    assert_eq!(world.debug(member).to_string(), "1v1: Below(0v1; 1; \"x\")");
    assert_eq!(world.debug(leader).to_string(), "0v1: Squad(1v1: 6; name: ..)");

    world.despawn(member);
    let squad = world.get::<Squad>(leader).unwrap();
    assert_eq!((squad.members.len(), squad.name.0), (0, 9));
}

#[test]
fn a_tracked_list_changes_with_its_back_references_only() {
    let (mut world, [leader, member]) = odd_world();
    world.set_link::<Below>(member, leader).unwrap();
    let tick = world.checkpoint();
    let changed =
        |world: &World<Odd>| world.query::<()>().matching::<Changed<Squad>>().since(tick).count();
    world.add_links::<Squad>(leader, [member]).unwrap();
    world.remove_links::<Squad>(leader, [leader]);
    world.sort_links_by::<Squad>(leader, |_, a, b| a.cmp(&b));
    assert_eq!(changed(&world), 0);
    world.remove_link::<Below>(member);
    assert_eq!(changed(&world), 1);
}

#[test]
fn instances_of_a_generic_relation_are_independent() {
    let (mut world, [a, b]) = odd_world();
    world.set_link::<Up<u8, 1>>(a, b).unwrap();
    world.set_link::<Up<i8, 2>>(b, a).unwrap();
    assert_eq!(world.debug(a).to_string(), "0v1: Up<u8, 1>(1v1), Down<i8, u16>(1v1)");
    // A marker is no reason to keep an empty list.
    world.remove_link::<Up<u8, 1>>(a);
    assert!(!world.has::<Down<u8>>(b) && world.has::<Down<i8, u16>>(a));
}

#[test]
fn debug_shows_targets_by_a_chosen_component() {
    let (mut world, [nameless]) = world_with(Tree::new());
    let father = world.spawn(Name("Father"));
    let son = world.spawn((Parent(father), Follows { leader: nameless, distance: 2.0 }));
    let shown = world.debug(son).label_with(|name: &Name| name.0).to_string();
    assert_eq!(shown, "128v1: Parent(Father), Follows(0v1; distance: 2.0)");
}
