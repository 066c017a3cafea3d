//! Spawns, links, values and messages share one budget.

use ecs_net::prelude::*;

use crate::game::*;
use crate::link::*;

#[test]
fn a_busy_parent_stops_neither_new_ghosts_nor_a_joiner() {
    let mut session = Session::new(1);
    let parent = session.world().spawn(Ghost);
    let mut children: Vec<_> =
        session.world().spawn_batch((0..6000).map(|_| (Ghost, Parent(parent)))).collect();
    session.settle();
    session.join(builder(), protocol());
    for tick in 0..12 {
        let world = session.world();
        world.despawn(children[tick * 300]);
        children[tick * 300] = world.spawn((Ghost, Parent(parent)));
        let new = world.spawn(Ghost);
        session.run(1);
        assert!(session.replica(new).is_some());
    }
    assert_eq!(session.client(1).len(), 6013);
}

#[test]
fn links_that_overrun_the_budget_leave_a_share_for_spawns_and_values() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = 1000);
    let parents = [(); 2].map(|()| session.world().spawn((Ghost, Count(0))));
    let children: Vec<_> = session.world().spawn_batch((0..500).map(|_| Ghost)).collect();
    session.settle();
    session.world().spawn_batch((0..1000).map(|_| (Ghost, Label("new".into()))));
    for tick in 1..=100 {
        let (mut rng, world) = (session.rng.fork(), session.world());
        children.iter().for_each(|&it| _ = world.set_link::<Parent>(it, parents[rng.usize(..2)]));
        world.insert(parents[0], Count(tick)).unwrap();
        session.run(1);
        let replica = session.replica(parents[0]).unwrap();
        assert_eq!(session.client(0).get::<Count>(replica).unwrap().0, tick);
    }
    assert_eq!(session.client(0).query::<&Label>().count(), 1000);
}

#[test]
fn a_message_brings_forward_the_ghosts_that_it_names() {
    let mut session = Session::limited(0, |limits| limits.bytes_per_tick = 1000);
    session.world().spawn_batch((0..1500).map(|_| (Ghost, Pose([0.0; 10]))));
    session.join(builder(), protocol());
    while session.server.take::<Connected>().is_empty() {
        session.run(1);
    }
    let avatar = session.world().spawn((Ghost, Count(7)));
    session.net().send(FIRST, Shout(avatar, "you".into())).unwrap();
    session.run(1);
    let heard = session.players[0].side.take::<Shout>();
    assert_eq!(session.client(0).get::<Count>(heard[0].0).unwrap().0, 7);
    assert!(session.client(0).len() < 100);
}

#[test]
fn messages_wait_in_order_for_ghosts_that_may_not_appear_yet() {
    let mut session = Session::limited(1, |limits| limits.max_spawns_per_tick = 1);
    let ghosts: Vec<_> = session.world().spawn_batch((0..9).map(|n| (Ghost, Count(n)))).collect();
    for at in [8, 4, 6] {
        session.net().send(FIRST, Shout(ghosts[at], String::new())).unwrap();
    }
    for count in [8, 4, 6] {
        session.run(1);
        let heard = session.players[0].side.take::<Shout>();
        assert_eq!(
            (heard.len(), session.client(0).get::<Count>(heard[0].0).unwrap().0),
            (1, count)
        );
    }
}

#[test]
fn a_death_notice_that_waits_behind_other_messages_still_names_the_dead_replica() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = 500);
    let ghost = session.world().spawn(Ghost);
    session.settle();
    let replica = session.replica(ghost).unwrap();
    for _ in 0..20 {
        session.net().send(FIRST, Shout(Entity::DANGLING, "x".repeat(400))).unwrap();
    }
    session.world().despawn(ghost);
    session.net().send(FIRST, Shout(ghost, "died".into())).unwrap();
    for _ in 0..30 {
        session.world().spawn(Ghost);
        session.run(1);
    }
    let heard = session.players[0].side.take::<Shout>();
    assert_eq!((heard.len(), heard[20].0), (21, replica));
}

#[test]
fn an_important_ghost_overtakes_a_join_at_any_stage() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = 2000);
    session.world().spawn_batch((0..5000).map(|_| (Ghost, Count(0))));
    while session.client(0).len() < 5000 {
        let urgent = session.world().spawn((Ghost, Importance(1000)));
        session.run(1);
        assert!(session.replica(urgent).is_some());
    }
}

#[test]
fn a_join_is_cut_into_batches_that_are_within_their_limit() {
    let mut session = Session::limited(1, |limits| {
        (limits.bytes_per_tick, limits.max_batch_bytes) = (usize::MAX, 4000);
    });
    let targets: Vec<_> = session.world().spawn_batch((0..1000).map(|_| Ghost)).collect();
    session.settle();
    // Each has few bytes of its own, and many links to ghosts that the client has.
    let holder = || (Ghost, GhostOwner(FIRST), Watches(targets.iter().copied().collect()));
    session.world().spawn_batch((0..20).map(|_| holder()));
    session.settle();
}

#[test]
fn a_server_may_send_less_often_than_it_ticks() {
    let mut session = Session::new(1);
    let mut ticks = 0;
    session.server.schedule.group(groups::SEND).run_if(move || {
        ticks += 1;
        ticks % 3 == 0
    });
    for _ in 0..10 {
        let ghosts: Vec<_> = session.world().spawn_batch((0..100).map(|_| Ghost)).collect();
        session.run(1);
        session.world().despawn(ghosts[0]);
    }
    session.run(3);
    session.settle();
    assert_eq!(session.client(0).len(), 990);
}
