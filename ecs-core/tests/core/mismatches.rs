//! Why an entity does not match a query, a description or a system.

use std::any::type_name;

use ecs_core::inspect::{Mismatch, ScheduleInspect, WorldInspect, short_name};
use ecs_core::prelude::*;
use ecs_core::query::{InWorld, QueryData, QueryFilter};

#[derive(Component)]
#[component(track)]
struct Place(u8);
#[derive(Component)]
#[component(write_group(Place))]
struct Orbit;
#[derive(Component)]
struct Ship;
#[derive(Component)]
struct Docked;

world! { Game { components: [Place, Orbit, Ship, Docked] } }

/// An entity for each set of types, and a dead one. Every other `Place` has changed since the tick.
fn every_kind() -> (World<Game>, Vec<Entity>, ecs_core::Tick) {
    let mut world = World::builder().build().unwrap();
    let all = Vec::from_iter((0..129).map(|_| world.spawn(())));
    let those = |bit: usize| (0..128).filter(move |at| at >> bit & 1 != 0).map(|at| all[at]);
    world.insert_each(those(0), Disabled);
    world.insert_each(those(1), Prefab);
    world.insert_batch(those(2).map(|it| (it, Place(0))));
    world.insert_batch(those(3).map(|it| (it, Orbit)));
    world.insert_batch(those(4).map(|it| (it, Ship)));
    world.insert_batch(those(5).map(|it| (it, Docked)));
    let tick = world.checkpoint();
    those(6).for_each(|it| world.get_mut::<Place>(it).into_iter().for_each(|mut it| it.0 += 1));
    world.despawn(all[128]);
    (world, all, tick)
}

fn agrees<D: QueryData + InWorld<Game>, F: QueryFilter + InWorld<Game>>() {
    let (mut world, all, tick) = every_kind();
    let query = world.query_mut::<(Entity, D)>().matching::<F>().since(tick);
    let (found, desc) = (Vec::from_iter(query.iter().map(|item| item.0)), query.desc());
    let unexplained = all.iter().copied().filter(|&it| query.why_not(it).is_none());
    assert_eq!(Vec::from_iter(unexplained), found, "{}", type_name::<(D, F)>());
    let unexplained = all.iter().copied().filter(|&it| world.why_not(&desc, it).unwrap().is_none());
    assert!(unexplained.eq(world.entities_matching(&desc).unwrap()), "{desc:?}");
}

#[test]
fn there_is_a_reason_for_just_the_entities_that_a_loop_passes_by() {
    agrees::<(), ()>();
    agrees::<&mut Place, FilterWriteGroup>();
    agrees::<(&Ship, Option<&Place>), (Without<Docked>, IncludeDisabled)>();
    agrees::<(), (Changed<Place>, With<Prefab>)>();
    agrees::<(), Not<(Changed<Place>, With<Ship>)>>();
    agrees::<(), Not<Or<(With<Ship>, Without<Docked>)>>>();
    agrees::<(), Or<((With<Ship>, IncludeDisabled), (Changed<Place>, IncludePrefab))>>();
    agrees::<(), Or<()>>();
}

#[test]
fn the_reason_is_the_first_term_that_fails() {
    let (mut world, all, tick) = every_kind();
    type Filter =
        (Without<Docked>, Or<(With<Ship>, With<Orbit>)>, Changed<Place>, FilterWriteGroup);
    let query = world.query_mut::<&mut Place>().matching::<Filter>().since(tick);
    let reasons =
        [128, 0, 36, 4, 20, 85, 86, 87].map(|at| query.why_not(all[at]).unwrap().to_string());
    let expected = [
        "it is not alive",
        "it lacks `Place`",
        "it has `Docked`",
        "it lacks `Ship`, and it lacks `Orbit`",
        "it fails `Changed<Place>`",
        "it is `Disabled`",
        "it is a `Prefab`",
        "it is a `Prefab`",
    ];
    assert_eq!(reasons, expected);

    let query = world.query_mut::<&mut Place>().matching::<(FilterWriteGroup, IncludePrefab)>();
    assert_eq!(query.why_not(all[12]), Some(Mismatch::WriteGroup(type_name::<Orbit>())));
    assert_eq!(query.why_not(all[7]), Some(Mismatch::Disabled));
}

#[test]
fn a_system_is_asked_about_changes_since_its_own_last_run() {
    let (mut world, mut schedule) = (World::<Game>::builder().build().unwrap(), Schedule::new());
    schedule.add(|_: Query<&Ship>, _: ParamSet<(Query<&mut Place, Changed<Place>>,)>| {});
    let rock = world.spawn(Place(0));
    let reasons = |schedule: &mut Schedule<Game>, world: &World<Game>| {
        let system = schedule.systems(world).unwrap().remove(0);
        Vec::from_iter(
            system.queries.iter().map(|it| it.why_not(world, rock).map(|it| it.to_string())),
        )
    };
    let lacks = Some("it lacks `Ship`".into());
    assert_eq!(reasons(&mut schedule, &world), [lacks.clone(), None]);
    schedule.run(&mut world).into_result().unwrap();
    assert_eq!(
        reasons(&mut schedule, &world),
        [lacks.clone(), Some("it fails `Changed<Place>`".into())]
    );
    world.get_mut::<Place>(rock).unwrap().0 = 1;
    assert_eq!(reasons(&mut schedule, &world), [lacks, None]);
}

#[test]
fn short_names_keep_what_tells_things_apart() {
    for (long, short) in [
        ("a::B<(&mut c::d::E, [f::G; 2])>", "B<(&mut E, [G; 2])>"),
        ("game::setup::{{closure}}", "setup::{{closure}}"),
        ("a::Grid<b::Cell>::new", "Grid<Cell>::new"),
        ("send to clients", "send to clients"),
    ] {
        assert_eq!(short_name(long).to_string(), short);
    }
}
