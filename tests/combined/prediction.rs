//! Under the rollbacks of a client that has guessed wrong.

use crate::checks::*;
use crate::game::Transition::*;
use crate::game::*;
use crate::session::*;

/// A session whose server ignores the player's input, and the player's replica.
fn jammed() -> (Session, Entity) {
    let mut session = Session::new();
    let (player, replica) = session.add_player();
    session.server.insert(player, Jammed).unwrap();
    (session, replica)
}

#[test]
fn a_rollback_of_a_tag_puts_the_player_back_in_the_pack() {
    let (mut session, replica) = jammed();
    session.input().freeze.press();
    session.run(2);
    assert_eq!(packed(&session.client), []);
    session.settle();
    assert_eq!((packed(&session.client), session.rollbacks()), (vec![replica], 1));
}

#[test]
fn a_rollback_of_a_move_puts_the_player_back_in_its_cell() {
    let (mut session, replica) = jammed();
    session.input().walk = 10;
    session.run(2);
    assert_eq!(in_cell(&session.client, 0), []);
    session.input().walk = 0;
    session.settle();
    assert_eq!(in_cell(&session.client, 0), [replica]);
}

#[test]
fn a_refused_despawn_and_a_refused_spawn_show_in_the_pack_and_the_index_only_until_the_rollback() {
    let (mut session, player) = jammed();
    let coin = session.server.spawn((Ghost, Unit, Name::new("coin")));
    session.settle();
    let coin = session.replica(coin);
    session.input().take_coin.press();
    session.input().fire.press();
    session.run(2);
    let client = &session.client;
    let (drone, members) = (named(client, "drone")[0], packed(client));
    assert!(
        named(client, "coin").is_empty() && members.contains(&drone) && !members.contains(&coin)
    );

    session.settle();
    let client = &session.client;
    assert_eq!((named(client, "coin"), named(client, "drone")), (vec![coin], vec![]));
    assert_eq!(packed(client), [player, coin]);
}

#[test]
fn a_state_changes_once_however_often_its_tick_is_replayed() {
    let (mut session, _) = jammed();
    session.input().walk = 1;
    change_phase(&mut session.server, Phase::Fight);
    session.run(30);
    assert!(session.rollbacks() > 10);
    assert_eq!(take_transitions(&mut session.client), [Left(Phase::Lobby), Entered(Phase::Fight)]);
}

#[test]
fn a_spawn_that_the_server_makes_after_a_state_has_ended_keeps_its_predicted_entity() {
    let mut session = Session::new();
    session.add_player();
    session.input().fire.press();
    session.run(1);
    let drone = named(&session.client, "drone");
    change_phase(&mut session.server, Phase::Fight);
    session.settle();
    assert_eq!(drone, [session.replica(named(&session.server, "drone")[0])]);
}

#[test]
fn a_predicted_spawn_has_its_required_components_after_every_replay() {
    let mut session = Session::new();
    let (player, _) = session.add_player();
    for at in 1..=20 {
        session.server.insert(player, Position(at)).unwrap();
        if at == 10 {
            session.input().fire.press();
        }
        session.run(1);
        let client = &session.client;
        let parts = |it| (client.get::<Health>(it).copied(), client.has::<Sprite>(it));
        let drones = Vec::from_iter(named(client, "drone").into_iter().map(parts));
        assert_eq!(drones, Vec::from_iter((at >= 10).then_some((Some(Health(10)), true))));
    }
    assert!(session.rollbacks() > 10);
}

#[test]
fn a_rollback_adds_no_required_component_that_the_server_lacks() {
    let mut session = Session::new();
    let (player, replica) = session.add_player();
    session.server.insert(player, Unit).unwrap();
    session.server.remove::<Health>(player);
    session.settle();
    let client = &session.client;
    assert_eq!((client.has::<Unit>(replica), session.rollbacks()), (true, 1));
    assert_eq!([client.has::<Health>(replica), client.has::<Sprite>(replica)], [false; 2]);
}

#[test]
fn what_a_hook_spawns_during_a_rollback_gets_its_required_components() {
    let hook =
        |hook: &mut Hook<Game>, _: &Frozen| hook.commands().spawn((Veteran, Name::new("ice")));
    let mut session = Session::with(steady(), 0, &|builder| builder.on_insert(hook));
    let (player, _) = session.add_player();
    session.server.insert(player, Frozen).unwrap();
    session.settle();
    let ice = named(&session.client, "ice")[0];
    assert_eq!((session.client.get(ice), session.rollbacks()), (Some(&Health(50)), 1));
}
