//! Links that are predicted. After every step, the harness runs `check_relations` on every world.

use crate::game::*;
use crate::play::*;

/// What a player's client shows an entity of the server to carry.
fn carried(player: &Player, holder: Entity) -> Vec<Entity> {
    player.side.world.links::<Carries>(player.replica(holder).unwrap()).collect()
}

#[test]
fn two_players_pick_up_one_item_in_the_same_tick_and_one_keeps_it() {
    // With `Despawn`, undoing the loser's link would take the item with it, if a strategy fired.
    let builders: [fn() -> WorldBuilder<Game>; 2] =
        [builder, || builder_with(OneToMany::new().right(OnDelete::Despawn))];
    for builder in builders {
        let protocol = || replication().prediction(prediction(TICK));
        let mut play = Play::serving(TICK, builder, protocol).with(2, round_trip(150));
        let (avatars, item) =
            ([0, 1].map(|at| play.players[at].avatar), play.spawn(Sort::Item, [1.0, 0.0]));
        play.place(avatars[1], [2.0, 0.0]);
        play.run(30);
        let replicas = [0, 1].map(|at| play.players[at].replica(item).unwrap());
        play.players.iter_mut().for_each(|player| player.input().grab.press());
        play.run(1);
        assert!((0..2).all(|at| carried(&play.players[at], avatars[at]) == [replicas[at]]));

        for _ in 0..30 {
            play.run(1);
            assert_eq!(carried(&play.players[0], avatars[0]), [replicas[0]]);
        }
        assert_eq!(play.server.world.link::<CarriedBy>(item), Some(avatars[0]));
        assert_eq!(carried(&play.players[1], avatars[0]), [replicas[1]]);
        assert_eq!([0, 1].map(|at| play.players[at].statistics().rollbacks), [0, 2]);
        play.assert_agreed();
    }
}

#[test]
fn an_item_that_is_dropped_before_its_pick_up_is_confirmed_stays_dropped() {
    let mut play = Play::new(1, round_trip(200));
    let (avatar, _) = (play.players[0].avatar, play.spawn(Sort::Item, [1.0, 0.0]));
    play.run(20);
    play.players[0].input().grab.press();
    play.run(3);
    assert_eq!(carried(&play.players[0], avatar).len(), 1);
    play.players[0].input().drop.press();
    for _ in 0..30 {
        play.run(1);
        assert_eq!(carried(&play.players[0], avatar), []);
    }
    assert_eq!(play.players[0].statistics().rollbacks, 0);
    play.assert_agreed();
}

#[test]
fn a_refused_theft_puts_the_item_back_in_its_place_in_the_other_list() {
    fn steal(world: &mut World<Game>) -> SystemResult {
        let thieves = world
            .query::<(Entity, &GhostOwner)>()
            .matching::<(With<Simulated>, Without<Stunned>)>();
        let inputs = world.resource::<Inputs<Controls>>();
        let is_eager =
            |owner: &GhostOwner| inputs.get(owner.0).is_some_and(|it| it.pressed(|keys| keys.grab));
        let thief = thieves.iter().find(|(_, owner)| is_eager(owner)).map(|(thief, _)| thief);
        let victim =
            world.query::<Entity>().matching::<(With<Carries>, Without<Tally>)>().iter().next();
        if let Some((thief, item)) =
            thief.zip(victim.and_then(|it| world.links::<Carries>(it).nth(1)))
        {
            world.set_link::<CarriedBy>(item, thief)?;
        }
        Ok(())
    }

    let mut play = Play::new(1, round_trip(200));
    play.players[0].side.schedule.in_group(NetGroup::Simulate).add(steal);
    let victim = play.spawn(Sort::Target, [50.0, 0.0]);
    play.world().spawn_batch([(); 3].map(|()| (Ghost, CarriedBy(victim))));
    play.run(20);
    play.players[0].input().grab.press();
    play.run(1);
    assert_eq!(carried(&play.players[0], victim).len(), 2);
    // The server's edits of that list go on meanwhile.
    play.world().spawn((Ghost, CarriedBy(victim)));
    play.run(8);
    assert_eq!(carried(&play.players[0], victim).len(), 3);
    play.run(10);
    play.assert_agreed();
}

#[test]
fn a_servers_link_that_a_predicted_one_is_in_the_way_of_ends_no_connection() {
    let limited = || builder_with(OneToMany::new().limit(1));
    let mut play = Play::serving(TICK, limited, || replication().prediction(prediction(TICK)))
        .with(1, round_trip(200));
    let (avatar, _) = (play.players[0].avatar, play.spawn(Sort::Item, [1.0, 0.0]));
    play.run(20);
    play.players[0].input().grab.press();
    let gift = play.world().spawn((Ghost, CarriedBy(avatar)));
    play.run(8);
    assert_eq!(carried(&play.players[0], avatar), [play.players[0].replica(gift).unwrap()]);
    play.run(20);
    play.assert_agreed();
}

#[test]
fn links_to_a_clients_own_entities_are_left_alone() {
    let mut play = Play::new(1, round_trip(100));
    let (avatar, item) = (play.players[0].avatar, play.spawn(Sort::Item, [1.0, 0.0]));
    let replica = play.players[0].replica(avatar).unwrap();
    let shadow = play.players[0].side.world.spawn(CarriedBy(replica));
    play.run(20);
    assert_eq!(play.players[0].statistics().replayed_ticks, 0);
    play.players[0].input().grab.press();
    play.place(avatar, [0.5, 0.0]);
    play.run(20);
    assert_eq!(play.players[0].statistics().rollbacks, 1);
    assert_eq!(carried(&play.players[0], avatar), [play.players[0].replica(item).unwrap(), shadow]);
}
