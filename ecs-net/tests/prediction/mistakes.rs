//! Each mistake gets an error that names it.

use std::time::Duration;

use ecs_net::SendError;

use crate::game::*;
use crate::play::*;

#[track_caller]
fn assert_refused(protocol: impl Fn() -> Protocol<Game>, expected: &str) {
    let server = builder().plugin(ServerPlugin::new(protocol()), &mut Schedule::new()).build();
    let client = builder().plugin(ClientPlugin::new(protocol()), &mut Schedule::new()).build();
    for error in [server, client].map(|world| world.unwrap_err().to_string()) {
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_type_that_is_not_replicated_as_it_must_be_fails_the_build() {
    let bare = |choose: fn(Prediction<Game>) -> Prediction<Game>| {
        move || Protocol::new().prediction(choose(Prediction::new(TICK)))
    };
    assert_refused(
        bare(|it| it.predict::<Fuse>()),
        "Fuse` is predicted, but not replicated: add it to the protocol",
    );
    assert_refused(
        bare(|it| it.interpolate(blend())),
        "Position` is interpolated, but not replicated",
    );
    assert_refused(bare(|it| it.predict_relation::<CarriedBy, Carries>()), "with `relation`");
    let with = |choose: fn(Prediction<Game>) -> Prediction<Game>| {
        move || replication().prediction(choose(prediction(TICK)))
    };
    assert_refused(
        with(|it| it.rewind::<Fuse>()),
        "Fuse` is rewound as a local type, but is replicated: `predict` it",
    );
    assert_refused(
        with(|it| it.predict_relation::<Carries, Carries>()),
        "Carries` is predicted with another opposite",
    );
}

#[test]
fn a_world_that_lists_more_than_its_protocol_has_fails_the_build() {
    assert_refused(
        || replication().prediction(Prediction::new(TICK)),
        "name its type with `input`",
    );
    let plain =
        World::<Lobby>::builder().plugin(ServerPlugin::new(Protocol::new()), &mut Schedule::new());
    assert!(plain.build().unwrap_err().to_string().contains("add a `Prediction` to the protocol"));
}

#[test]
fn settings_out_of_range_fail_the_build() {
    let window = |ticks| move || replication().prediction(prediction(TICK).window(ticks));
    assert_refused(window(0), "window of 0 ticks is too short");
    assert_refused(window(3), "window of 3 ticks is too short");
    assert_refused(window(u32::MAX), "is too long: give `window` 4 to 32");
    assert_refused(
        || replication().prediction(prediction(Duration::ZERO)),
        "step of `Prediction::new` is zero",
    );
    assert_refused(
        || replication().prediction(prediction(TICK).max_compensation(Duration::MAX)),
        "is over 128 ticks",
    );
}

/// Why a server refuses a client, if it does. Neither has input or rules.
fn handshake(server: Protocol<Lobby>, client: Protocol<Lobby>) -> Option<String> {
    let (mut tick, id) = (Schedule::new(), ConnectionId(1));
    let mut server = World::builder().plugin(ServerPlugin::new(server), &mut tick).build().unwrap();
    let mut client =
        World::builder().plugin(ClientPlugin::new(client), &mut Schedule::new()).build().unwrap();
    server.resource_mut::<Server>().connect(id);
    client.resource_mut::<Client>().connect();
    for packet in client.resource_mut::<Client>().take_packets() {
        server.resource_mut::<Server>().receive(id, &packet.bytes);
    }
    tick.run(&mut server).into_result().unwrap();
    server.run(|mut ended: EventReader<Disconnected>| {
        ended.read().next().map(|it| it.reason.to_string())
    })
}

world! { Lobby { components: [Position, Fuse], include: [Netcode] } }

#[test]
fn peers_that_differ_in_prediction_are_refused_by_name_but_the_order_of_calls_is_free() {
    let types = |protocol: Protocol<Lobby>| {
        protocol
            .component::<Fuse>(Audience::Everyone)
            .component_as::<Position, SentPosition>(Audience::Everyone)
    };
    let usual = |step| Prediction::new(step).predict::<Fuse>().interpolate(blend());
    let against = |client| handshake(types(Protocol::new()).prediction(usual(TICK)), client);
    let reordered =
        Prediction::new(TICK).interpolate(blend()).predict::<Fuse>().predict::<Fuse>().window(9);
    assert_eq!(against(types(Protocol::new().prediction(reordered))), None);

    let plain = || types(Protocol::new());
    for (client, expected) in [
        (
            plain().prediction(Prediction::new(TICK).predict::<Fuse>()),
            "only the server has compensated `Position`",
        ),
        (plain().prediction(usual(TICK * 2)), "a step of 33.333334ms"),
        (
            plain().prediction(usual(TICK).predict::<Position>()),
            "only the client has predicted `Position`",
        ),
        (
            plain().at_most_every::<Position>(3).prediction(usual(TICK)),
            "sent at most every 3 ticks",
        ),
    ] {
        let reason = against(client).unwrap();
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn input_needs_an_open_connection_and_the_protocols_type() {
    let mut play = Play::new(1, round_trip(50));
    let client = play.players[0].side.world.resource_mut::<Client>();
    let wrong = client.input_mut::<u8>().unwrap_err().to_string();
    assert_eq!(wrong, "`u8` is not the protocol's input: name it with `Prediction::input`");
    play.world().resource_mut::<Server>().disconnect(ConnectionId(1), "enough");
    play.run(5);
    let client = play.players[0].side.world.resource_mut::<Client>();
    assert!(matches!(client.input_mut::<Controls>(), Err(SendError::NotConnected)));
}

#[test]
fn an_input_that_is_too_large_is_reported_and_the_last_one_holds() {
    let mut play = Play { errors: Some(Vec::new()), ..Play::new(1, round_trip(50)) };
    play.players[0].input().walk = [1, 0];
    play.run(1);
    *play.players[0].input() = Controls { chat: "a".repeat(300), ..Controls::default() };
    play.run(20);
    assert!(
        play.errors.as_ref().unwrap()[0]
            .contains("of 317 bytes is too large to send: the limit is 256")
    );
    assert!(play.position(play.players[0].avatar).0[0] > 5.0);
    assert_eq!(play.players[0].statistics().rollbacks, 0);
}

#[test]
fn a_window_that_is_too_short_for_the_connection_is_reported_once() {
    for (milliseconds, count) in [(50, 0), (200, 1)] {
        let mut play =
            Play::serving(TICK, builder, || replication().prediction(prediction(TICK).window(8)));
        play.errors = Some(Vec::new());
        let mut play = play.with(1, round_trip(milliseconds));
        play.run(400);
        let errors = play.errors.unwrap();
        assert_eq!(errors.len(), count);
        assert!(errors.iter().all(|it| {
            it.contains("window of 8 ticks is too short for this connection, which needs 14")
        }));
    }
}

#[test]
fn a_client_that_is_never_told_the_time_is_told_so() {
    let mut play = Play { errors: Some(Vec::new()), ..Play::new(1, round_trip(0)) };
    for _ in 0..300 {
        play.players[0].last = play.now;
        play.run(1);
    }
    assert!(
        matches!(&play.errors.unwrap()[..], [error] if error.contains("call `Timeline::advance`"))
    );
}

#[test]
#[should_panic(
    expected = "Velocity>` needs a client whose `Prediction` has an `interpolate` for that type"
)]
fn drawing_a_type_that_is_not_interpolated_panics() {
    Play::new(1, round_trip(0)).players[0].side.world.run(|_: Drawn<Velocity>| {});
}

#[test]
#[should_panic(
    expected = "Velocity>` needs an `interpolate` for that type, whose `Blend` has `compensate`"
)]
fn looking_back_at_a_type_that_is_not_compensated_panics() {
    Play::at_step(TICK).world().run(|_: Seen<Velocity>| {});
}
