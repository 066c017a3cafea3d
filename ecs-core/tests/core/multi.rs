use ecs_core::prelude::*;

#[derive(Element, Clone, Debug, PartialEq)]
#[element(inline = 2)]
struct Item(String);
#[derive(Element)]
struct Nothing;
#[derive(Element)]
struct Bag(Multi<u32>);

world! { Game { components: [Multi<Item>, Multi<Nothing>, Multi<u32>, Multi<Bag>] } }

fn new_world() -> World<Game> {
    World::builder().build().unwrap()
}

fn items(count: usize) -> impl Iterator<Item = Item> {
    (0..count).map(|n| Item(n.to_string()))
}

#[test]
fn a_list_outlives_the_world_whose_pool_it_grew_in() {
    let mut world = new_world();
    let entity = world.spawn(Multi::<Item>::new());
    let list = world.get_mut::<Multi<Item>>(entity).unwrap();
    assert_eq!(list.capacity(), 2);
    list.extend(items(20));
    assert_eq!(list.capacity(), 32);
    let (mut copy, mut taken) = (list.clone(), std::mem::take(list));
    drop(world);

    copy.extend(items(100).skip(20));
    taken.extend(items(100).skip(20));
    assert_eq!(copy, taken);
    let mut other = new_world();
    let entity = other.spawn(taken);
    assert!(other.remove::<Multi<Item>>(entity).unwrap().into_iter().eq(items(100)));
}

#[test]
fn elements_may_have_no_size_or_hold_lists() {
    let mut world = new_world();
    let entity = world.spawn((Multi::<Nothing>::new(), Multi::<Bag>::new()));
    world.query_mut::<(&mut Multi<Nothing>, &mut Multi<Bag>)>().for_each(|(nothings, bags)| {
        nothings.extend((0..100).map(|_| Nothing));
        bags.extend((0..100).map(|len| Bag((0..len).collect())));
    });
    assert_eq!(world.get::<Multi<Nothing>>(entity).unwrap().len(), 100);
    assert_eq!(world.get::<Multi<Bag>>(entity).unwrap()[99].0.len(), 99);
    assert!(world.despawn(entity));
}

#[test]
#[cfg(feature = "parallel")]
fn lists_grow_inside_a_parallel_query() {
    let mut world = new_world();
    world.spawn_batch((0..2000).map(|_| Multi::<u32>::new()));
    world.query_mut::<(Entity, &mut Multi<u32>)>().par_for_each(|(entity, list)| {
        (0..entity.index() % 70).for_each(|n| list.push(n + entity.index()));
    });
    for (entity, list) in world.query::<(Entity, &Multi<u32>)>() {
        assert!(list.iter().copied().eq(entity.index()..entity.index() + entity.index() % 70));
    }
}
