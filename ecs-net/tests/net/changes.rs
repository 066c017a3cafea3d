//! Only what has changed is sent, and values do not wait for structure.

use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;

use crate::game::*;
use crate::link::*;

/// The bytes that a tick takes, on average, if `change` comes before each.
fn cost(session: &mut Session, mut change: impl FnMut(&mut World<Game>, u32)) -> u64 {
    session.settle();
    let before = session.statistics().bytes_sent;
    for tick in 1..=30 {
        change(session.world(), tick);
        session.run(1);
    }
    session.settle();
    (session.statistics().bytes_sent - before).div_ceil(30)
}

fn distant() -> Session {
    let mut session = Session::new(1);
    session.simulate(Conditions::new().latency(3 * TICK));
    session
}

#[test]
fn one_number_of_a_wide_value_costs_little_more_than_that_number() {
    let mut session = distant();
    session.world().spawn_batch((0..1000).map(|_| (Ghost, Pose([0.5; 10]), Count(0))));
    let bytes = cost(&mut session, |world, tick| {
        world.query_mut::<(Entity, &mut Pose)>().for_each(|(entity, mut pose)| {
            pose.0[entity.index() as usize % 3] = tick as f32;
        });
    });
    assert!((4000..7000).contains(&bytes), "{bytes}");
}

#[test]
fn one_letter_of_a_long_text_costs_a_few_bytes() {
    let mut session = Session::new(1);
    let ghost = session.world().spawn((Ghost, Label("x".repeat(100_000))));
    let bytes = cost(&mut session, |world, tick| {
        let at = tick as usize * 3001;
        world.get_mut::<Label>(ghost).unwrap().0.replace_range(at..=at, "y");
    });
    assert!(bytes < 40, "{bytes}");
}

#[test]
fn an_edit_of_a_long_list_costs_bytes_for_the_edit() {
    let mut session = distant();
    let parent = session.world().spawn(Ghost);
    let children: Vec<_> =
        session.world().spawn_batch((0..6000).map(|_| (Ghost, Parent(parent)))).collect();
    let replaced = cost(&mut session, |world, tick| {
        world.despawn(children[tick as usize * 97]);
        world.spawn((Ghost, Parent(parent)));
    });
    let moved = cost(&mut session, |world, tick| {
        let child = children[tick as usize * 97 + 1];
        world.remove_link::<Parent>(child);
        world.insert_links::<Children>(parent, 4000, [child]).unwrap();
    });
    assert!(replaced < 70 && moved < 40, "{replaced} {moved}");
}

#[test]
fn a_list_costs_nothing_for_the_targets_that_a_client_lacks() {
    let mut session = Session::new(1);
    let parent = session.world().spawn(Ghost);
    session.world().spawn((Ghost, Parent(parent)));
    let hidden: Vec<_> = session.world().spawn_batch((0..6000).map(|_| Parent(parent))).collect();
    let bytes = cost(&mut session, |world, tick| {
        world.despawn(hidden[tick as usize]);
        world.spawn(Parent(parent));
    });
    assert_eq!(bytes, 0);
    assert!(session.statistics().bytes_sent < 150);
}

#[test]
fn a_list_keeps_the_order_of_the_server_and_then_the_links_of_the_client() {
    let mut session = Session::new(1);
    let parent = session.world().spawn(Ghost);
    let children: Vec<_> =
        session.world().spawn_batch((0..100).map(|_| (Ghost, Parent(parent)))).collect();
    session.settle();
    let replica = session.replica(parent).unwrap();
    let own = session.client(0).spawn(Parent(replica));
    for position in [100, 0, 50, 103] {
        let child = session.world().spawn(Ghost);
        session.world().insert_links::<Children>(parent, position, [child]).unwrap();
        session.settle();
        assert_eq!(session.client(0).links::<Children>(replica).last(), Some(own));
    }
    // The next edit undoes what the client has done to the server's links.
    let child = session.replica(children[7]).unwrap();
    session.client(0).remove_link::<Parent>(child);
    session.world().spawn((Ghost, Parent(parent)));
    session.settle();
}

#[test]
fn a_moving_ghost_never_pauses_for_its_spawn_a_new_component_or_a_link() {
    let mut session = distant();
    let other = session.world().spawn(Ghost);
    session.settle();
    let ghost = session.world().spawn((Ghost, Count(0)));
    let mut seen = Vec::new();
    for tick in 0..60 {
        let world = session.world();
        world.insert(ghost, Count(tick)).unwrap();
        match tick {
            10 => world.insert(ghost, Pose([1.0; 10])).unwrap(),
            20 => world.insert(ghost, Parent(other)).unwrap(),
            25 => _ = world.remove::<Pose>(ghost),
            // These take several ticks' budget.
            30 => world.insert(ghost, Label("x".repeat(100_000))).unwrap(),
            40 => world.insert(ghost, Label("y".repeat(100_000))).unwrap(),
            _ => {}
        }
        session.run(1);
        seen.extend(session.replica(ghost).map(|it| session.client(0).get::<Count>(it).unwrap().0));
    }
    assert!(seen.len() > 50);
    assert_eq!(seen, Vec::from_iter(0..seen.len() as u32));
}

/// A ghost's spawn is held up for `ticks` while it moves. Returns what the client has once the spawn is in.
fn after_a_late_spawn(ticks: u32, max_held_bytes: usize) -> (Session, f32) {
    let mut session = Session::limited(1, |limits| limits.max_held_bytes = max_held_bytes);
    session.settle();
    let ghost = session.world().spawn((Ghost, Pose([0.0; 10])));
    session.run_server().into_result().unwrap();
    let late = std::mem::take(&mut session.players[0].down);
    for tick in 1..=ticks {
        session.world().get_mut::<Pose>(ghost).unwrap().0[tick as usize] = 1.0;
        session.run(1);
        assert_eq!(session.replica(ghost), None);
    }
    session.players[0].down = late;
    session.run_clients();
    let moved = session.client(0).query::<&Pose>().single().unwrap().0.iter().sum();
    (session, moved)
}

#[test]
fn values_that_overtake_their_spawn_are_held_within_a_limit() {
    for (max_held_bytes, moved) in [(1000, 2.0), (100, 1.0), (0, 0.0)] {
        let (mut session, found) = after_a_late_spawn(2, max_held_bytes);
        assert_eq!(found, moved);
        session.settle();
    }
}

#[test]
fn a_value_that_is_sent_again_counts_as_one_change() {
    let mut session = distant();
    let ghost = session.world().spawn((Ghost, Count(0), Pose([0.0; 10])));
    session.settle();
    let changed = |world: &mut World<Game>| {
        world.run(|changed: Query<Entity, Changed<Count>>| changed.iter().count())
    };
    changed(session.client(0));
    session.world().insert(ghost, Count(1)).unwrap();
    let changes = (0..20).map(|_| {
        session.world().get_mut::<Pose>(ghost).unwrap().0[0] += 1.0;
        session.run(1);
        changed(session.client(0))
    });
    assert_eq!(changes.sum::<usize>(), 1);
}
