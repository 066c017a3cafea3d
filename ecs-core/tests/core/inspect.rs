//! The systems of a schedule, storage, logs and previews.

use std::sync::Barrier;

use ecs_core::inspect::{Contents, ScheduleInspect, WorldInspect};
use ecs_core::prelude::*;
use ecs_core::reflect::{Role, TypeRef, WorldReflect};
use ecs_core::schedule::Threading;
use serde::Serialize;

#[derive(Component, Clone, Serialize)]
#[component(track)]
struct Place(u64);
#[derive(Component, Clone, Debug)]
struct Mesh(#[expect(dead_code, reason = "it is shown")] Vec<u8>);
#[derive(Component, Clone, Serialize)]
struct Scroll {
    text: String,
    #[serde(serialize_with = "without_a_length")]
    endless: (),
}
#[derive(Component, Clone)]
struct Frozen;
#[derive(Resource, Clone, Serialize)]
struct Runs(u32);
#[derive(Event, Clone)]
struct Hit;

fn without_a_length<S: serde::Serializer>(_: &(), to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq((0..u64::MAX).filter(|_| true))
}

world! { Game { components: [Place, Mesh, Scroll, Frozen], resources: [Runs], events: [Hit] } }

fn new_world() -> World<Game> {
    World::builder().resource(Runs(0)).build().unwrap()
}

#[test]
fn systems_are_listed_in_running_order_with_what_they_use() {
    let (world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(|_: &mut World<Game>| {}).named("last").after("late");
    schedule
        .add(|_: Query<(&mut Place, &Mesh), Without<Frozen>>, _: EventWriter<Hit>| {})
        .named("move");
    schedule.add(|_: Query<&Place, Changed<Place>>, _: Res<Runs>| {}).named("look");
    schedule.group("late").run_if(|| true).group("inner").add(|| {}).named("deep").run_if(|| true);

    let all = schedule.systems(&world).unwrap();
    let places = all
        .iter()
        .map(|it| (it.name, it.stage, it.groups.join("/"), it.conditions.len(), it.takes_world));
    let expected = [
        ("move", 0, "", 0, false),
        ("look", 0, "", 0, false),
        ("deep", 1, "late/inner", 2, false),
        ("last", 2, "", 0, true),
    ];
    assert_eq!(format!("{:?}", Vec::from_iter(places)), format!("{expected:?}"));
    let uses = |at: usize| {
        format!(
            "{:?} {:?} {:?}",
            all[at].reads,
            all[at].writes,
            all[at].queries[0].presence_terms()
        )
    };
    assert_eq!(uses(0), "[Mesh] [Place, Hit] Some([(Place, true), (Mesh, true), (Frozen, false)])");
    assert_eq!(uses(1), "[Place, Runs] [] None");

    schedule.add(|| {}).after("missing");
    assert!(schedule.systems(&world).is_err());
}

#[test]
fn a_system_that_is_switched_off_is_skipped_and_its_events_wait() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule
        .add(|mut hits: EventReader<Hit>, mut runs: ResMut<Runs>| {
            runs.0 += hits.read().count() as u32
        })
        .named("count");
    schedule.add(|world: &mut World<Game>| world.send(Hit));
    let ids = Vec::from_iter(schedule.systems(&world).unwrap().iter().map(|it| it.id));
    assert!(
        schedule.set_system_on(ids[0], false)
            && !Schedule::<Game>::new().set_system_on(ids[0], false)
    );
    (0..3).for_each(|_| schedule.run(&mut world).into_result().unwrap());
    let log = world.log_info(world.find_type(Role::Event, "Hit").unwrap()).unwrap();
    assert_eq!((log.sent, log.kept, log.readers), (3, 3, vec![("count".into(), 3)]));
    assert!(world.resource::<Runs>().0 == 0 && !schedule.systems(&world).unwrap()[0].is_on);

    schedule.set_system_on(ids[0], true);
    schedule.set_system_on(ids[1], false);
    (0..2).for_each(|_| schedule.run(&mut world).into_result().unwrap());
    let log = world.log_info(world.find_type(Role::Event, "Hit").unwrap()).unwrap();
    assert_eq!((world.resource::<Runs>().0, log.sent, log.kept), (3, 3, 0));
}

#[test]
fn times_are_kept_for_the_latest_runs_and_tell_what_ran_beside_what() {
    static MEETING: Barrier = Barrier::new(2);
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.threading(Threading::Always).add_all((|| _ = MEETING.wait(), || _ = MEETING.wait()));
    schedule.add(|_: &mut World<Game>| {});
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let mut run = |schedule: &mut Schedule<Game>| {
        pool.install(|| schedule.run(&mut world).into_result().unwrap())
    };
    run(&mut schedule);
    assert_eq!(schedule.times().len(), 0);
    schedule.keep_times(3);
    (0..5).for_each(|_| run(&mut schedule));
    assert_eq!(schedule.times().len(), 3);
    for run in schedule.times() {
        let [first, second, alone] = run.systems[..] else { panic!("{run:?}") };
        assert!(
            first.ran_beside(&second) && !alone.ran_beside(&first) && !alone.ran_beside(&second)
        );
        assert!(alone.start + alone.duration <= run.duration);
    }
    schedule.keep_times(0);
    run(&mut schedule);
    assert_eq!(schedule.times().len(), 0);
}

#[test]
fn storage_counts_values_pages_and_bytes() {
    let mut world = new_world();
    let all = Vec::from_iter(world.spawn_batch((0..200).map(Place)));
    world.insert_each([all[0], all[199]], Frozen);
    world.despawn(all[70]);
    let [place, frozen] = ["Place", "Frozen"].map(|name| world.storage_info(name).unwrap());
    assert_eq!((place.count, place.pages, place.full_pages), (199, 4, 2));
    assert_eq!((frozen.count, frozen.pages, frozen.full_pages), (2, 2, 0));
    assert!(place.bytes >= 4 * 64 * size_of::<Place>() + frozen.bytes);
    let log =
        |name| world.log_info(world.find_type(Role::Component, name).unwrap()).map(|it| it.kept);
    assert_eq!([log("Place"), log("Frozen")], [Some(1), None]);
}

#[test]
fn a_preview_leaves_out_what_is_large_and_reads_a_snapshot_too() {
    let mut world = new_world();
    let scroll = Scroll { text: "é".repeat(1000), endless: () };
    let item = world.spawn((Place(1), Mesh(vec![0; 1000]), scroll));
    let snapshot = world.snapshot();
    world.despawn(item);
    let (then, now) = (Contents::from(&snapshot), Contents::from(&world));
    let find = |name| world.types().find(|it: &TypeRef<Game>| it.name() == name).unwrap();
    let text = |name, parts| then.preview(item, find(name), parts).unwrap().unwrap().to_string();
    assert_eq!(text("Mesh", 1), "Mesh([0, 0, 0, 0…");
    assert_eq!(text("Scroll", 5), "(text: \"éééééééé\"… 2000 bytes, endless: … over 3 items)");
    assert_eq!([text("Place", 0), text("Runs", 0)], ["(1)", "(0)"]);
    assert!(now.preview(item, find("Place"), 9).is_none() && now.resource::<Runs>().is_some());
    assert_eq!(
        [then, now].map(|it| (it.alive(0), it.present(0, find("Mesh")), it.entity_at(0))),
        [(1, 1, Some(item)), (0, 0, None)]
    );
}
