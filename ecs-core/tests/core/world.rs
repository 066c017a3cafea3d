use ecs_core::prelude::*;

#[derive(Component, Debug)]
struct Position(#[expect(dead_code, reason = "only printed")] i32);
#[derive(Component)]
struct Secret;
#[derive(Resource, Debug, PartialEq)]
struct Time(u32);
#[derive(Resource, Component, Debug, PartialEq)]
struct Both(u32);

world! { Game { components: [Position, Secret, Multi<u8>, Both], resources: [Time, Both] } }

fn new_world() -> World<Game> {
    World::builder().resource(Time(1)).resource(Both(2)).build().unwrap()
}

#[test]
fn build_names_a_resource_with_no_value() {
    let error = World::<Game>::builder().resource(Both(0)).build().unwrap_err();
    assert_eq!(error.to_string(), "resource `Time` has no value: pass one to `.resource(..)`");
}

#[test]
fn resources_are_kept_apart_from_components_and_survive_a_clear() {
    let mut world = new_world();
    let entity = world.spawn(Both(9));
    world.resource_mut::<Time>().0 += 10;
    assert_eq!(world.get::<Both>(entity), Some(&Both(9)));
    world.clear();
    assert_eq!((world.resource::<Time>(), world.resource::<Both>()), (&Time(11), &Both(2)));
}

#[test]
fn debug_shows_values_or_else_names() {
    let mut world = new_world();
    let entity = world.spawn((Multi::from([1u8, 2]), Secret, Position(3), Disabled));
    assert_eq!(world.debug(entity).to_string(), "0v1: Disabled, Position(3), Secret, [1, 2]");
    world.despawn(entity);
    assert_eq!(world.debug(entity).to_string(), "0v1 (dead)");
}

#[test]
fn a_world_can_be_moved_to_and_shared_with_another_thread() {
    let mut world = new_world();
    world.spawn(Secret);
    let world = std::thread::spawn(move || world).join().unwrap();
    let count = std::thread::scope(|scope| scope.spawn(|| world.query::<&Secret>().count()).join());
    assert_eq!(count.unwrap(), 1);
}

#[derive(Component, Debug, PartialEq)]
struct Nth<const N: usize>(usize);

macro_rules! wide_world {
    ($($n:literal)*) => {
        world! { Wide { components: [$(Nth<$n>),*] } }

        #[test]
        fn a_despawn_finds_components_past_the_first_sixty_four() {
            let mut world = World::<Wide>::builder().build().unwrap();
            let (kept, gone) = (world.spawn(()), world.spawn(()));
            $(for entity in [kept, gone] {
                world.insert(entity, Nth::<$n>($n)).unwrap();
            })*
            world.despawn(gone);
            $(assert!(world.query::<(Entity, &Nth<$n>)>().iter().eq([(kept, &Nth($n))]));)*
            let heir = world.spawn(());
            assert_eq!(world.debug(heir).to_string(), "1v2");
        }
    };
}

wide_world!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
    35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66);
