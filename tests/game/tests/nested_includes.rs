//! A game that reaches one library by several ways.

#![forbid(unsafe_code)]

use physics::Body;
use physics::engine::prelude::v2::*;
use physics::vehicles::{self, Afloat, Driving, Traffic, Wheeled};

library! { Vehicles { include: [vehicles::Cars, vehicles::Boats], crate: physics::engine } }

world! { Game { include: [vehicles::Boats, Vehicles, physics::Physics], crate: physics::engine } }

#[test]
fn a_list_that_is_included_by_several_ways_counts_once() {
    let mut world = vehicles::set_up(World::<Game>::builder()).build().unwrap();
    let duck =
        world.spawn((Body { height: 0.0, speed: 0.0 }, Wheeled, Afloat, physics::extras::Bouncy));
    let mut schedule = Schedule::new();
    schedule
        .in_group(Driving)
        .add(|mut traffic: Traffic| traffic.0.for_each(|car| car.body.speed = 2.0));
    schedule.run(&mut world).into_result().unwrap();
    let expected = "0v1: Afloat, Bouncy, Body { height: 0.0, speed: 2.0 }, Wheeled";
    assert_eq!(world.debug(duck).to_string(), expected);
}
