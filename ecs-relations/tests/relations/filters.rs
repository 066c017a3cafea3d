//! Link filters and `Linked` in systems, and what they may not alias.

use ecs_core::ScheduleError;
use ecs_relations::prelude::*;
use ecs_test_support::on_a_small_stack;

use crate::family::*;

#[test]
fn linked_data_comes_from_the_live_target() {
    let mut world = world_with::<0>(Tree::new()).0;
    let (leader, nameless, gone) =
        (world.spawn((Offset(7), Disabled)), world.spawn(()), world.spawn(Offset(1)));
    let followers = [leader, leader, nameless, gone]
        .map(|leader| world.spawn((Global(0), Follows { leader, distance: 0.0 })));
    world.despawn(gone);
    world.run(|mut all: Query<(&mut Global, Linked<Follows, (Entity, &Offset)>)>| {
        all.par_for_each(|(global, (_, offset))| global.0 = offset.0);
    });
    assert_eq!(followers.map(|follower| world.get::<Global>(follower).unwrap().0), [7, 7, 0, 0]);
    let optional = world.query::<Option<Linked<Follows, Entity>>>().matching::<With<Follows>>();
    assert!(optional.iter().eq([Some(leader), Some(leader), Some(nameless), None]));
}

#[test]
fn a_query_may_write_the_data_of_the_link_that_it_filters_on() {
    let mut world = world_with::<0>(Tree::new()).0;
    let leader = world.spawn(Name("leader"));
    world.insert(leader, Follows { leader, distance: 1.0 }).unwrap();
    let mut query = world.query_mut::<&mut Follows>().matching::<WithLink<Follows, With<Name>>>();
    query.for_each(|mut follows| *follows.data_mut().distance = 2.0);
    assert_eq!(world.get::<Follows>(leader).unwrap().distance, 2.0);
}

#[test]
fn reading_through_a_link_conflicts_with_every_write() {
    fn refused<M>(system: impl ecs_core::system::System<Game, M>) -> &'static str {
        match world_with::<0>(Tree::new()).0.try_run(system).map(drop) {
            Err(ScheduleError::Conflict { name, .. }) => name,
            other => panic!("{other:?}"),
        }
    }
    // A follower's target may well lack `Follows`, so these only seem disjoint.
    type Leaders<'w> = Query<'w, &'static mut Offset, Without<Follows>>;
    assert_eq!(
        refused(|_: Leaders, _: Query<Linked<Follows, &Offset>, With<Follows>>| {}),
        "Offset"
    );
    assert_eq!(refused(|_: Query<&mut Parent, With<Name>>, _: Walk<Parent>| {}), "Parent");
    assert_eq!(
        refused(
            |_: Query<&mut Parent, With<Name>>,
             _: Query<(), (Without<Name>, WithAncestor<Parent>)>| {}
        ),
        "Parent"
    );
    assert_eq!(
        refused(|_: Propagate<Parent, Children, Global, &Offset>, _: Query<&Global>| {}),
        "Global"
    );
}

#[test]
fn a_chain_a_million_deep_is_filtered_in_one_pass() {
    on_a_small_stack(|| {
        let mut world = world_with::<0>(Tree::new()).0;
        let mut last = world.spawn(Name("top"));
        for _ in 1..1_000_000 {
            last = world.spawn(Parent(last));
        }
        world.insert(last, Offset(0)).unwrap();
        let everything = world.query::<()>();
        assert_eq!(everything.matching::<WithAncestor<Parent, With<Name>>>().count(), 999_999);
        assert_eq!(
            world.query::<()>().matching::<WithDescendant<Children, With<Offset>>>().count(),
            999_999
        );
    });
}

#[test]
fn the_graph_has_one_arrow_per_link_and_escaped_names() {
    let mut world = world_with::<0>(Tree::new().right(OnDelete::Nothing)).0;
    let [a, b, c] = ["say \"hi\" \\N\n&lt;", "b", "c"].map(|name| world.spawn(Name(name)));
    world.spawn(Name("unlinked"));
    world.add_links::<Children>(a, [b]).unwrap();
    world.set_link::<MarriedTo>(c, b).unwrap();
    assert_eq!(
        world.dot().label_with(|name: &Name| name.0).to_string(),
        r#"digraph relations {
    "1v1" -> "2v1" [label="MarriedTo", dir=both];
    "1v1" -> "0v1" [label="Parent"];
    "0v1" [label="say \"hi\" \\N\n&amp;lt;"];
    "1v1" [label="b"];
    "2v1" [label="c"];
}
"#
    );
}
