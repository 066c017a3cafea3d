//! Replication beside required components, indexes, states and typed labels.

use ecs_net::prelude::v2::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
#[component(require(Brain))]
struct Monster;
#[derive(Component, Default)]
struct Brain;
#[derive(Component)]
#[component(require(Brain))]
struct Puppet;
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Round {
    Lobby,
    Fight,
}
#[derive(Resource)]
struct Fights(u32);

world! {
    Arena { components: [Monster, Brain, Puppet, Name], resources: [State<Round>, Fights], include: [Net] }
}

type Side = (World<Arena>, Schedule<Arena>);

const ID: ConnectionId = ConnectionId(1);

/// A server, and a client that `on_client` has set up.
fn connect(on_client: fn(WorldBuilder<Arena>) -> WorldBuilder<Arena>) -> [Side; 2] {
    let protocol = || {
        let protocol = Protocol::new().component::<Monster>(Audience::Everyone);
        protocol.component::<Name>(Audience::Everyone).resource::<State<Round>>()
    };
    let count = |mut fights: ResMut<Fights>| fights.0 += 1;
    let builder =
        || World::builder().resource(Fights(0)).state(Round::Lobby).on_enter(Round::Fight, count);
    let (mut server_tick, mut client_tick) = (Schedule::new(), Schedule::new());
    let mut server =
        builder().plugin(ServerPlugin::new(protocol()), &mut server_tick).build().unwrap();
    let mut client = on_client(builder())
        .plugin(ClientPlugin::new(protocol()), &mut client_tick)
        .build()
        .unwrap();
    server.resource_mut::<Server>().connect(ID);
    client.resource_mut::<Client>().connect();
    [(server, server_tick), (client, client_tick)]
}

fn settle([(server, server_tick), (client, client_tick)]: &mut [Side; 2]) {
    for _ in 0..5 {
        client_tick.run(client).into_result().unwrap();
        for packet in client.resource_mut::<Client>().take_packets() {
            server.resource_mut::<Server>().receive(ID, &packet.bytes);
        }
        server_tick.run(server).into_result().unwrap();
        for packet in server.resource_mut::<Server>().take_packets(ID) {
            client.resource_mut::<Client>().receive(&packet.bytes);
        }
    }
}

#[test]
fn a_replica_gets_no_required_components_but_what_a_hook_spawns_does() {
    let mut sides =
        connect(|builder| builder.on_insert(|hook, _: &Monster| hook.commands().spawn(Puppet)));
    sides[0].0.spawn((Ghost, Monster));
    settle(&mut sides);
    let brains = sides[1].0.query::<(Has<Monster>, Has<Brain>)>();
    assert_eq!(Vec::from_iter(brains), [(true, false), (false, true)]);
}

#[test]
fn a_clients_index_follows_replicated_values() {
    let mut sides = connect(|builder| builder);
    let ghost = sides[0].0.spawn(Ghost);
    for name in ["Grub", "Moth"] {
        sides[0].0.insert(ghost, Name::new(name)).unwrap();
        settle(&mut sides);
        assert!(sides[1].0.index::<Name>().iter().map(|(key, _)| key.as_str()).eq([name]));
    }
}

#[test]
fn a_client_enters_a_replicated_state_once() {
    let mut sides = connect(|builder| builder);
    settle(&mut sides);
    sides[0]
        .1
        .in_group(NetGroup::Gameplay)
        .add(|mut round: ResMut<State<Round>>| round.set(Round::Fight));
    assert_eq!(format!("{:?}", sides[0].1).matches("\"gameplay\"").count(), 1);
    settle(&mut sides);
    for (world, _) in &sides {
        assert_eq!(
            (*world.resource::<State<Round>>().get(), world.resource::<Fights>().0),
            (Round::Fight, 1)
        );
    }
}
