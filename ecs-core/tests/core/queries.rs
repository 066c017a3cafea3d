use ecs_core::prelude::*;

#[derive(Component, Debug, PartialEq)]
struct Value(u32);
#[derive(Component)]
struct Marked;
#[derive(Component)]
struct Undeclared;

world! { Game { components: [Value, Marked] } }

fn world_of<const N: usize>() -> (World<Game>, [Entity; N]) {
    let mut world = World::builder().build().unwrap();
    let entities = std::array::from_fn(|n| world.spawn(Value(n as u32)));
    (world, entities)
}

#[test]
fn items_of_one_iteration_can_be_held_together() {
    let (mut world, [first, .., last]) = world_of::<200>();
    let mut values: Vec<&mut Value> = world.query_mut::<&mut Value>().into_iter().collect();
    let [a, b] = values.get_disjoint_mut([0, 199]).unwrap();
    std::mem::swap(*a, *b);
    assert_eq!((world.get(first), world.get(last)), (Some(&Value(199)), Some(&Value(0))));
}

#[test]
fn get_disjoint_refuses_repeats_and_misses() {
    let (mut world, [a, b, dead]) = world_of();
    world.despawn(dead);
    let mut query = world.query_mut::<&mut Value>();
    assert!(query.get_disjoint([a, b, a]).is_none() && query.get_disjoint([a, dead]).is_none());
    assert_eq!(query.get_disjoint([b, a]), Some([&mut Value(1), &mut Value(0)]));
}

#[test]
fn a_split_query_cannot_write_the_entity_that_was_split_off() {
    let (mut world, [a, b]) = world_of();
    let mut query = world.query_mut::<&mut Value>();
    let (source, mut rest) = query.split(b).unwrap();
    assert!(rest.get_mut(b).is_none());
    rest.get_mut(a).unwrap().0 = source.0 + 10;
    assert_eq!(world.get(a), Some(&Value(11)));
}

#[test]
fn single_says_how_many_matched() {
    let (mut world, [a, ..]) = world_of::<3>();
    assert_eq!(world.query::<&Value>().single().unwrap_err().count, 3);
    assert_eq!(world.query::<&Marked>().single().err().unwrap().count, 0);
    world.insert(a, Marked).unwrap();
    world.query_mut::<&mut Value>().matching::<With<Marked>>().single_mut().unwrap().0 = 7;
    assert_eq!(world.get(a), Some(&Value(7)));
}

#[test]
fn each_pair_is_visited_once() {
    let (mut world, _) = world_of::<70>();
    let mut pairs = Vec::new();
    world.query_mut::<(Entity, &mut Value)>().for_each_pair(|(a, a_value), (b, b_value)| {
        pairs.push((a.index(), b.index()));
        a_value.0 += 100;
        b_value.0 += 100;
    });
    assert!(pairs.into_iter().eq((0..70).flat_map(|a| (a + 1..70).map(move |b| (a, b)))));
    assert!(world.query::<&Value>().iter().map(|value| value.0).eq(6900..6970));
}

#[test]
fn a_hidden_entity_is_found_by_id() {
    let (mut world, [entity]) = world_of();
    world.insert(entity, (Disabled, Prefab)).unwrap();
    let query = world.query::<&Value>();
    assert_eq!((query.count(), query.get(entity)), (0, Some(&Value(0))));
}

#[test]
fn a_desc_knows_its_access_and_names_a_type_that_the_world_lacks() {
    let (mut world, []) = world_of();
    let desc = world.query_mut::<(&mut Value, Option<&Marked>)>().desc();
    assert!(desc.writes::<Value>() && !desc.reads::<Value>());
    assert!(desc.reads::<Marked>() && !desc.writes::<Marked>());
    let error = world.entities_matching(&desc.without::<Undeclared>()).err().unwrap();
    assert!(error.to_string().contains("Undeclared"), "{error}");
}
