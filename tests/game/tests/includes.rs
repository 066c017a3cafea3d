//! A game that includes a library's types, and reaches the ECS only through its re-exports.

#![forbid(unsafe_code)]

use physics::engine::Multi;
use physics::extras::Bouncy;
use physics::links::prelude::*;
use physics::{Body, Contact, Falling, Gravity, Rope, Ropes};

#[derive(Component)]
#[component(crate = physics::engine)]
struct Player;

#[derive(EntityLink)]
#[component(crate = physics::links)]
struct Watches(Entity);

world! {
    Game {
        components: [Player, Watches],
        include: [physics::Physics, physics::extras::Physics],
        crate: physics::engine,
    }
}

fn builder() -> WorldBuilder<Game> {
    World::builder().relation(ToOne::<Watches>::new())
}

#[test]
fn included_types_work_beside_the_games_own() {
    let mut world = physics::set_up(builder()).build().unwrap();
    let body = Body { height: 5.0, speed: 0.0 };
    let crane = world.spawn((Player, Bouncy, Falling(body.clone(), Multi::from([Contact(1.0)]))));
    let load = world.spawn((Rope { anchor: crane, length: 2.0 }, Watches(crane)));
    assert_eq!(world.get::<Body>(crane), Some(&body));
    assert!(world.links::<Ropes>(crane).eq([load]));
    assert_eq!(
        world.debug(crane).to_string(),
        "0v1: Player, Body { height: 5.0, speed: 0.0 }, engine::Multi<Contact>, Ropes(64v1), Bouncy"
    );
    world.despawn(crane);
    assert!(world.is_empty());
}

#[test]
fn a_librarys_default_resource_yields_to_the_games() {
    let gravity =
        |builder| physics::set_up::<Game>(builder).build().unwrap().resource::<Gravity>().0;
    assert_eq!(gravity(builder()), 10.0);
    assert_eq!(gravity(builder().resource(Gravity(1.6))), 1.6);
}
