use std::marker::PhantomData;

use ecs_core::prelude::*;

#[derive(Component, Debug, PartialEq)]
struct Named {
    value: u8,
}
#[derive(Component, Debug, PartialEq)]
struct Nth<const N: usize>;
#[derive(Component, Element, Resource, Debug, PartialEq)]
enum Choice<T, const N: usize = 2>
where
    T: Copy,
{
    Some([T; N]),
    None,
}
#[derive(Component)]
struct Borrowing<'a, T: ?Sized>(&'a T);

#[derive(Bundle)]
struct Nothing;
#[derive(Bundle)]
struct Inner<T: Copy>(Choice<T>, Nothing);
#[derive(Bundle)]
struct Outer<B> {
    named: Named,
    inner: B,
}
#[derive(Bundle)]
#[rustfmt::skip]
struct Long(Nth<0>, Nth<1>, Nth<2>, Nth<3>, Nth<4>, Nth<5>, Nth<6>, Nth<7>, Nth<8>, Nth<9>, Nth<10>, Nth<11>, Nth<12>);

world! {
    /// Attributes are allowed.
    Game {
        components: [
            Named, Choice<u8>, Choice<i8, 1>, Multi<Choice<u8>>, Borrowing<'static, str>,
            Nth<0>, Nth<1>, Nth<2>, Nth<3>, Nth<4>, Nth<5>, Nth<6>, Nth<7>, Nth<8>, Nth<9>, Nth<10>,
            Nth<11>, Nth<12>,
        ],
        resources: [Choice<u8>],
    }
}

fn new_world() -> World<Game> {
    World::builder().resource(Choice::<u8>::None).build().unwrap()
}

#[test]
fn instances_of_a_generic_component_are_different_components() {
    let mut world = new_world();
    let entity = world.spawn((Choice::Some([1u8, 2]), Choice::Some([-1i8]), Borrowing("text")));
    assert_eq!(world.remove(entity), Some(Choice::Some([1u8, 2])));
    assert_eq!(world.get(entity), Some(&Choice::Some([-1i8])));
    assert_eq!(world.get::<Borrowing<str>>(entity).unwrap().0, "text");
    assert_eq!(world.component_name::<Choice<i8, 1>>(), "Choice<i8, 1>");
}

#[test]
fn derived_bundles_nest_and_may_be_long() {
    let mut world = new_world();
    let entity =
        world.spawn(Outer { named: Named { value: 1 }, inner: Inner(Choice::<u8>::None, Nothing) });
    assert_eq!(world.debug(entity).to_string(), "0v1: Named { value: 1 }, None");
    world
        .insert(entity, Long(Nth, Nth, Nth, Nth, Nth, Nth, Nth, Nth, Nth, Nth, Nth, Nth, Nth))
        .unwrap();
    assert!(world.has::<Nth<0>>(entity) && world.has::<Nth<12>>(entity));
    assert!(world.remove_bundle::<Outer<Long>>(entity) && !world.remove_bundle::<Long>(entity));
    assert_eq!(world.debug(entity).to_string(), "0v1: None");
}

#[test]
fn derived_bundles_serve_batches_and_bulk_calls() {
    let mut world = new_world();
    let bundle =
        |value| Outer { named: Named { value }, inner: Inner(Choice::<u8>::None, Nothing) };
    let entities: Vec<Entity> = world.spawn_batch((0..100).map(bundle)).collect();
    assert_eq!(world.debug(entities[99]).to_string(), "99v1: Named { value: 99 }, None");
    assert_eq!(world.remove_each::<Outer<Inner<u8>>>(entities[..70].iter().copied()), 70);
    assert_eq!((world.query::<&Named>().count(), world.query::<&Choice<u8>>().count()), (30, 30));
}

#[test]
fn worlds_and_lists_can_be_declared_in_a_function() {
    #[derive(Component)]
    struct Local(PhantomData<u8>);
    library! { List { components: [Local] } }
    world! { Small { include: [List] } }
    world! { Empty {} }

    let mut small = World::<Small>::builder().build().unwrap();
    let entity = small.spawn(Local(PhantomData));
    assert!(small.has::<Local>(entity));
    assert!(!World::<Empty>::builder().build().unwrap().is_alive(entity));
}
