//! A game that plugs in a library's components, relation, resource, event, hook and systems.

#![forbid(unsafe_code)]

use physics::links::prelude::*;
use physics::{Body, Contact, Landed, Physics, Rope};

#[derive(Resource, Default)]
#[resource(crate = physics::engine)]
struct Landings(Vec<Entity>);

world! { Game { resources: [Landings], include: [Physics], crate: physics::engine } }

#[test]
fn a_plugin_runs_in_a_world_that_it_cannot_name() {
    let mut schedule = Schedule::new();
    schedule
        .add(|mut landed: EventReader<Landed>, mut landings: ResMut<Landings>| {
            landings.0.extend(landed.read().map(|landed| landed.0));
        })
        .after("physics");
    let builder = World::<Game>::builder().resource(Landings::default());
    let mut world = builder.plugin(Physics, &mut schedule).build().unwrap();
    let crane = world.spawn(Body { height: 25.0, speed: 0.0 });
    let load = world.spawn((Body { height: 0.0, speed: 0.0 }, Rope { anchor: crane, length: 2.0 }));

    schedule.run(&mut world).into_result().unwrap();
    assert_eq!(world.get::<Body>(load).unwrap().height, 13.0);
    assert_eq!(world.resource::<Landings>().0, []);
    schedule.run(&mut world).into_result().unwrap();
    assert_eq!(world.resource::<Landings>().0, [crane]);
    assert_eq!(world.get::<Multi<Contact>>(crane).unwrap().len(), 1);
}
