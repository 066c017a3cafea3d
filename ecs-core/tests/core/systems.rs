//! Functions as systems, their parameters, and `World::run`.

use ecs_core::ScheduleError;
use ecs_core::ext::{EntityFilter, Lookup, Where};
use ecs_core::prelude::*;
use ecs_test_support::panic_message;

#[derive(Component, Debug, PartialEq)]
#[component(track)]
struct Health(u32);
#[derive(Component)]
struct Player;
#[derive(Component)]
struct Boss;
#[derive(Resource)]
struct Score(u32);
#[derive(Event)]
struct Ping(u32);

world! { Game { components: [Health, Player, Boss], resources: [Score], events: [Ping] } }

fn new_world() -> World<Game> {
    World::builder().resource(Score(0)).build().unwrap()
}

#[test]
fn a_system_gets_its_parameters_and_returns_a_value() {
    let mut world = new_world();
    world.spawn_batch([Health(1), Health(2)]);
    let window = std::rc::Rc::new(10);
    let count = world.run(|mut all: Query<&mut Health>, (mut score,): (ResMut<Score>,)| {
        all.for_each(|health| score.0 += health.0 * *window);
        all.count()
    });
    assert_eq!((count, world.run(|score: Res<Score>| score.0)), (2, 30));
    assert_eq!(world.run(|world: &mut World<Game>| world.len()), 2);
}

#[test]
fn run_remembers_each_function() {
    fn changed(all: Query<Entity, Changed<Health>>) -> usize {
        all.count()
    }
    let mut world = new_world();
    let entity = world.spawn(Health(1));
    world.spawn(Health(2));
    assert_eq!([world.run(changed), world.run(changed)], [2, 0]);
    world.run(|mut all: Query<&mut Health>| all.get_mut(entity).unwrap().0 = 5);
    assert_eq!([world.run(changed), world.run(changed)], [1, 0]);
    // Closures of one function share a name, but not their memory.
    assert_eq!(world.run(|all: Query<Entity, Changed<Health>>| all.count()), 2);
    assert_eq!(world.run(|all: Query<Entity, Changed<Health>>| all.count()), 2);
}

fn conflict<M>(system: impl ecs_core::system::System<Game, M>) -> Option<&'static str> {
    match new_world().try_run(system) {
        Ok(_) => None,
        Err(ScheduleError::Conflict { name, .. }) => Some(name),
        Err(other) => panic!("{other}"),
    }
}

struct SeesOthers;

impl EntityFilter for SeesOthers {
    type Own = ();
    type Other = &'static Health;

    fn matches((): (), _: Lookup<'_, '_, &Health>) -> bool {
        true
    }
}

#[test]
fn parameters_that_could_alias_are_refused() {
    type Write<'w, F = ()> = Query<'w, &'static mut Health, F>;
    let health = Some("Health");
    assert_eq!(conflict(|_: Write, _: Query<&Health>| {}), health);
    assert_eq!(conflict(|_: Write, _: ((Query<Option<&mut Health>>,),)| {}), health);
    assert_eq!(conflict(|_: Write, _: Query<Entity, Not<Changed<Health>>>| {}), health);
    assert_eq!(conflict(|_: Write<With<Player>>, _: Write<With<Boss>>| {}), health);
    assert_eq!(
        conflict(|_: Write<Or<(With<Player>, With<Boss>)>>, _: Write<Without<Player>>| {}),
        health
    );
    assert_eq!(
        conflict(|_: Write<With<Player>>, _: Write<Not<(With<Player>, With<Boss>)>>| {}),
        health
    );
    assert_eq!(conflict(|_: Query<(&mut Health, Has<Boss>)>, _: Write<Without<Boss>>| {}), health);
    // Look-ups by id see hidden entities, so hiding proves nothing.
    assert_eq!(conflict(|_: Write<With<Disabled>>, _: Write| {}), health);
    assert_eq!(
        conflict(|_: Write<With<Boss>>, _: Query<Entity, (Without<Boss>, Where<SeesOthers>)>| {}),
        health
    );
    assert_eq!(conflict(|_: Write, _: ParamSet<(Res<Score>, Query<&Health>)>| {}), health);
    assert_eq!(conflict(|_: ParamSet<((Write, Write),)>| {}), health);
    assert_eq!(conflict(|_: Res<Score>, _: ResMut<Score>| {}), Some("Score"));
    assert_eq!(conflict(|_: EventReader<Ping>, _: EventWriter<Ping>| {}), Some("Ping"));
    assert_eq!(conflict(|_: Commands<Game>, _: Commands<Game>| {}), Some("Commands"));
}

#[test]
fn parameters_that_cannot_alias_are_accepted() {
    assert_eq!(
        conflict(|_: Query<&Health>, _: Query<&Health>, _: Res<Score>, _: Res<Score>| {}),
        None
    );
    assert_eq!(
        conflict(|_: Query<(&mut Health, &Boss)>, _: Query<&mut Health, Without<Boss>>| {}),
        None
    );
    assert_eq!(
        conflict(|_: Query<&mut Health>, _: Query<Has<Health>>, _: Removed<Health>| {}),
        None
    );
    assert_eq!(conflict(|_: Commands<Game>, _: Deferred<Game>, _: Deferred<Game>| {}), None);
}

#[test]
fn a_conflict_names_the_system_and_the_component_before_anything_runs() {
    fn heal(_: Query<&mut Health>, _: Query<&Health>) {}
    let mut world = new_world();
    let mut schedule = Schedule::new();
    schedule.add(|mut score: ResMut<Score>| score.0 += 1);
    schedule.add(heal);
    let message = schedule.prepare(&mut world).unwrap_err().to_string();
    assert!(message.contains("::heal`") && message.contains("`Health`"), "{message}");
    assert_eq!(panic_message(|| schedule.run(&mut world)), message);
    for _ in 0..2 {
        assert_eq!(panic_message(|| world.run(heal)), message);
    }
    assert_eq!(world.resource::<Score>().0, 0);
}

#[test]
fn a_set_lends_out_conflicting_parameters_in_turn() {
    type Both<'w> = (EventReader<'w, Ping>, EventWriter<'w, Ping>, EventReader<'w, Ping>);
    fn echo(mut set: ParamSet<Both>, mut removed: Removed<Health>) -> [usize; 3] {
        let heard: Vec<u32> = set.p0().read().map(|ping| ping.0).collect();
        set.p1().send(Ping(0));
        [heard.len(), set.p2().read().count(), removed.read().count()]
    }
    let mut world = new_world();
    world.send(Ping(1));
    let entity = world.spawn(Health(0));
    world.despawn(entity);
    assert_eq!([world.run(echo), world.run(echo)], [[1, 2, 1], [1, 1, 0]]);
}

#[test]
fn a_local_belongs_to_one_scheduled_system() {
    fn count(mut runs: Local<u32>, mut score: ResMut<Score>) {
        *runs += 1;
        score.0 = score.0 * 10 + *runs;
    }
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(count);
    schedule.add(count);
    schedule.run(&mut world).into_result().unwrap();
    schedule.run(&mut world).into_result().unwrap();
    assert_eq!(world.resource::<Score>().0, 1122);
}

#[test]
fn a_system_sees_each_change_of_others_once_and_never_its_own() {
    fn watch(mut all: Query<&mut Health, Changed<Health>>, mut score: ResMut<Score>) {
        score.0 = all.count() as u32;
        all.for_each(|mut health| health.0 += 1);
    }
    fn hurt(mut bosses: Query<&mut Health, With<Boss>>, mut hits: EventReader<Ping>) {
        hits.read().for_each(|_| bosses.for_each(|mut health| health.0 = 0));
    }
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(watch);
    schedule.add(hurt);
    world.spawn((Health(9), Boss));
    world.spawn(Health(9));
    let seen = [false, true, false, false].map(|hit| {
        if hit {
            world.send(Ping(0));
        }
        schedule.run(&mut world).into_result().unwrap();
        world.resource::<Score>().0
    });
    assert_eq!(seen, [2, 0, 1, 0]);
}
