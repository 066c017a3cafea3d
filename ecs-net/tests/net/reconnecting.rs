//! Clients that leave, crash and return, on loopback.

use std::time::Duration;

use ecs_net::DisconnectReason;
use ecs_net::prelude::*;
use ecs_net::udp::ConnectToken;

use crate::game::*;
use crate::link::FIRST;
use crate::tap::*;

fn connected() -> Host {
    let mut host = Host::new();
    host.invite(FIRST);
    host.assert_serves(&[0]);
    host
}

#[test]
fn a_client_that_returns_from_a_crash_takes_its_old_place_within_two_seconds() {
    for has_same_address in [false, true] {
        let mut host = connected();
        // Its goodbye is never passed on.
        let crashed = host.guests.remove(0);
        let socket =
            if has_same_address { crashed.relay.socket.try_clone().unwrap() } else { socket() };
        host.invite_behind(socket, FIRST, fields(&host.issue(FIRST)))
            .unwrap()
            .relay
            .is_transparent = true;
        (0..40).for_each(|_| host.tick(TICK));
        assert_eq!(host.guests[0].client().connection(), Some(FIRST));
        assert_eq!(
            host.side.endings(),
            [DisconnectReason::Lost("the client connected again".into())]
        );
    }
}

#[test]
fn a_new_token_does_not_displace_a_client_that_is_there() {
    let mut host = connected();
    host.invite(FIRST);
    (0..100).for_each(|_| host.tick(TICK));
    host.assert_serves(&[0]);
    assert_eq!((host.side.endings(), host.guests[1].client().connection()), (vec![], None));
}

#[test]
fn its_own_used_token_does_not_displace_a_client_that_is_silent_for_a_while() {
    let mut host = connected();
    host.guests[0].relay.loses = Box::new(|_, _| true);
    let copy = ConnectToken::from_bytes(host.guests[0].token.as_bytes());
    host.invite_with(FIRST, fields(&copy)).unwrap();
    (0..100).for_each(|_| host.tick(TICK));
    host.guests[0].relay.loses = Box::new(|_, _| false);
    host.assert_serves(&[0]);
    assert_eq!(host.side.endings(), []);
}

#[test]
fn connecting_again_on_a_transport_that_is_in_use_fails_with_a_reason() {
    let mut host = connected();
    host.guests[0].side.world.resource_mut::<Client>().connect();
    host.run_until(|host| !host.guests[0].client().is_open() && !host.server().is_open(FIRST));
    host.tick(TICK);
    assert!(host.guests[0].side.endings()[1].to_string().contains("make a new one"));
}

#[test]
fn a_message_and_a_reason_arrive_from_a_client_that_is_dropped_in_the_same_tick() {
    let mut host = connected();
    let Guest { mut side, mut transport, mut relay, .. } = host.guests.remove(0);
    let replica = side.world.entities().next().unwrap();
    let client = side.world.resource_mut::<Client>();
    client.send(Order(replica, "last words".into())).unwrap();
    client.disconnect("dinner");
    transport.send(client);
    drop(transport);
    relay.pass_on();
    host.run_until(|host| !host.server().is_open(FIRST));
    assert_eq!(host.side.take::<FromClient<Order>>().len(), 1);
    assert_eq!(host.side.endings(), [DisconnectReason::Closed("dinner".into())]);
}

#[test]
fn a_quiet_connection_outlasts_the_time_out_however_fast_the_game_runs() {
    let mut host = connected();
    (0..200).for_each(|_| host.tick(Duration::from_millis(500)));
    host.assert_serves(&[0]);
}
