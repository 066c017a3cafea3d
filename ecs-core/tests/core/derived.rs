//! Structs as system parameters and as query data.

use ecs_core::ScheduleError;
use ecs_core::Writable;
use ecs_core::prelude::v2::*;

#[derive(Component, Debug, PartialEq)]
struct Position(u32);
#[derive(Component, Debug, PartialEq)]
#[component(packed)]
struct Speed(u32);
#[derive(Component, Debug, Default, PartialEq)]
#[component(track)]
struct Health(u32);
#[derive(Component)]
struct Frozen;
#[derive(Resource)]
struct Score(u32);
#[derive(Event)]
struct Goal(u32);

world! { Game { components: [Position, Speed, Health, Frozen], resources: [Score], events: [Goal] } }

fn new_world() -> World<Game> {
    World::builder().resource(Score(0)).pack::<Speed, ()>().build().unwrap()
}

#[derive(QueryData)]
#[query_data(derive(Debug, PartialEq))]
struct Mover {
    id: Entity,
    position: &'static mut Position,
    speed: Option<&'static Speed>,
    is_frozen: Has<Frozen>,
}

#[derive(QueryData)]
struct Seen<'a>(&'a Position, Entity);

#[derive(QueryData)]
#[query_data(mutable)]
struct Patient<T: Writable> {
    mover: Mover,
    value: &'static mut T,
}

#[test]
fn a_struct_reads_and_writes_what_its_tuple_does() {
    let mut world = new_world();
    world.spawn_batch((0..200).map(|at| (Position(at), Speed(2))));
    let still = world.spawn((Position(500), Frozen));
    world.spawn((Position(0), Speed(1), Disabled));
    let step = |mover: MoverItem<'_>| mover.position.0 += mover.speed.map_or(0, |speed| speed.0);
    world.run(|mut movers: Query<Mover>| {
        movers.for_each(step);
        movers.for_each_unordered(step);
        movers.iter_mut().for_each(step);
        #[cfg(feature = "parallel")]
        movers.par_for_each(step);
        let expected =
            MoverReadOnlyItem { id: still, position: &Position(500), speed: None, is_frozen: true };
        assert_eq!((movers.get(still), movers.count()), (Some(expected), 201));
    });
    let moved = if cfg!(feature = "parallel") { 8 } else { 6 };
    let position = |seen: SeenItem<'_>| seen.0.0;
    assert!(world.query::<Seen>().iter().map(position).eq((moved..200 + moved).chain([500])));
    assert_eq!(world.query::<Seen>().into_iter().last().unwrap().1, still);
}

#[test]
fn a_struct_may_be_generic_and_nested_and_marks_only_what_it_writes() {
    let mut world = new_world();
    let [hurt, _] = [1, 2].map(|at| world.spawn((Position(at), Health(10))));
    let before = world.checkpoint();
    world.query_mut::<Patient<Health>>().for_each(|mut patient| {
        if patient.mover.position.0 == 1 {
            patient.value.0 -= 3;
        }
    });
    assert!(world.query::<Entity>().matching::<Changed<Health>>().since(before).iter().eq([hurt]));
    assert_eq!(world.get(hurt), Some(&Health(7)));
}

#[test]
fn a_struct_uses_a_pack_as_its_tuple_would() {
    #[derive(QueryData)]
    struct Fast {
        speed: &'static mut Speed,
    }

    let mut world = new_world();
    let hare = world.spawn(Speed(4));
    let mut query = world.query_mut::<Fast>();
    assert!(query.uses_pack());
    query.for_each_unordered(|fast| fast.speed.0 *= 2);
    assert_eq!(world.get(hare), Some(&Speed(8)));
}

mod scoring {
    use super::*;

    #[derive(Default)]
    struct Calls(u32);

    /// More visible than the type of one of its fields.
    #[derive(SystemParam)]
    pub(super) struct Scoring<'w> {
        goals: EventReader<'w, Goal>,
        score: ResMut<'w, Score>,
        calls: Local<'w, Calls>,
    }

    impl Scoring<'_> {
        /// Returns how many times it has been called.
        pub(super) fn count(&mut self) -> u32 {
            self.score.0 += self.goals.read().map(|goal| goal.0).sum::<u32>();
            self.calls.0 += 1;
            self.calls.0
        }
    }
}

#[derive(SystemParam)]
struct Match<'w, S: Schema, T: Component>(
    scoring::Scoring<'w>,
    Commands<'w, S>,
    Query<'w, &'static T>,
);

#[test]
fn a_struct_of_parameters_keeps_its_cursors_locals_and_commands() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(|Match(mut scoring, mut commands, players): Match<Game, Position>| {
        let calls = scoring.count();
        assert_eq!(players.count() as u32, calls - 1);
        commands.spawn(Position(calls));
    });
    for points in [1, 10, 100] {
        world.send(Goal(points));
        schedule.run(&mut world).into_result().unwrap();
    }
    assert_eq!((world.resource::<Score>().0, world.len()), (111, 3));
}

#[test]
fn conflicts_are_found_inside_derived_structs() {
    #[derive(SystemParam)]
    struct Twice<'w> {
        _movers: Query<'w, Mover>,
        _seen: Query<'w, Seen<'static>>,
    }

    let mut world = new_world();
    let refused =
        [world.try_run(|_: Twice| {}), world.try_run(|_: scoring::Scoring, _: Res<Score>| {})];
    for (result, expected) in refused.into_iter().zip(["Position", "Score"]) {
        assert!(matches!(result, Err(ScheduleError::Conflict { name, .. }) if name == expected));
    }
}

#[test]
fn a_field_can_be_a_set_of_parameters_that_borrow() {
    #[derive(SystemParam)]
    struct Both<'w, T: Writable> {
        set: ParamSet<'w, (Query<'w, &'static T>, Query<'w, &'static mut T>, ResMut<'w, Score>)>,
    }

    let mut world = new_world();
    let entity = world.spawn(Position(2));
    world.run(|mut both: Both<Position>| {
        both.set.p1().for_each(|position| position.0 += 1);
        both.set.p2().0 = both.set.p0().iter().map(|position| position.0).sum();
    });
    assert_eq!((world.get(entity), world.resource::<Score>().0), (Some(&Position(3)), 3));
}

#[test]
fn a_games_own_names_do_not_clash_with_those_that_derives_use() {
    #[derive(Component)]
    struct Shape(u32);
    #[derive(Component)]
    struct Span;
    #[derive(QueryData)]
    struct Body<'a>(&'a Shape, Has<Span>);

    trait Recipe {
        const REQUIRES: u32 = 3;
        const HINT: u32 = 4;
    }
    impl Recipe for Shape {}
    impl Recipe for Score {}

    world! { Shapes { components: [Shape, Span] } }

    let mut world = World::<Shapes>::builder().build().unwrap();
    world.spawn(Shape(Shape::REQUIRES + Score::HINT));
    assert!(world.query::<Body>().iter().map(|body| (body.0.0, body.1)).eq([(7, false)]));
}

#[test]
fn a_field_means_the_same_beside_the_generic_parameters_of_the_derive() {
    trait Pick {
        type Term;
    }
    // The derive's impls have a parameter of this name.
    struct __S;
    impl Pick for __S {
        type Term = &'static Position;
    }
    impl<S: Schema> Pick for S {
        type Term = Has<Position>;
    }
    #[derive(QueryData)]
    struct Reads(<__S as Pick>::Term);

    let outcome = new_world().try_run(|_: Query<Reads>, _: Query<&mut Position>| {});
    assert!(matches!(outcome, Err(ScheduleError::Conflict { name: "Position", .. })));
}
