//! A value that is sent arrives as itself, or is refused by name.

use std::collections::HashMap;

use ecs_net::SendError;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

/// The binary form writes `Walk` as variant 2, and reads that as `Run`.
#[derive(Component, Event, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Gait {
    Idle,
    #[serde(skip)]
    #[expect(dead_code, reason = "only its place in the list matters")]
    Cached,
    Walk,
    Run,
}

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Tiles(HashMap<(i32, i32), u128>);

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Origin {
    #[entities(skip)]
    on_server: Entity,
    mapped: Entity,
}

world! { Odd { components: [Gait, Tiles, Origin], events: [Gait], include: [Net] } }

struct Pair {
    server: (World<Odd>, Schedule<Odd>),
    client: (World<Odd>, Schedule<Odd>),
}

const ID: ConnectionId = ConnectionId(1);

impl Pair {
    fn new() -> Self {
        fn side(plugin: impl Plugin<Odd>) -> (World<Odd>, Schedule<Odd>) {
            let mut schedule = Schedule::new();
            (World::builder().plugin(plugin, &mut schedule).build().unwrap(), schedule)
        }
        let protocol = || {
            Protocol::new()
                .component::<Gait>(Audience::Everyone)
                .component::<Tiles>(Audience::Everyone)
                .component::<Origin>(Audience::Everyone)
                .server_message::<Gait>()
        };
        let (server, client) = (ServerPlugin::new(protocol()), ClientPlugin::new(protocol()));
        let mut pair = Self { server: side(server), client: side(client) };
        pair.server.0.resource_mut::<Server>().connect(ID);
        pair.client.0.resource_mut::<Client>().connect();
        assert_eq!(pair.exchange(), Vec::<String>::new());
        pair
    }

    /// Runs both sides for a few ticks, and returns the server's failures.
    fn exchange(&mut self) -> Vec<String> {
        let ((server, server_tick), (client, client_tick)) = (&mut self.server, &mut self.client);
        let failures = (0..4).filter_map(|_| {
            for packet in client.resource_mut::<Client>().take_packets() {
                server.resource_mut::<Server>().receive(ID, &packet.bytes);
            }
            let failure = server_tick.run(server).into_result().err();
            for packet in server.resource_mut::<Server>().take_packets(ID) {
                client.resource_mut::<Client>().receive(&packet.bytes);
            }
            client_tick.run(client).into_result().unwrap();
            failure.map(|failure| failure.to_string())
        });
        failures.collect()
    }

    fn replica(&self, ghost: Entity) -> Entity {
        let id = GhostId::from_bits(ghost.to_bits()).unwrap();
        self.client.0.resource::<Client>().entity(id).unwrap()
    }
}

#[test]
fn a_message_that_would_arrive_as_another_variant_is_refused() {
    let mut pair = Pair::new();
    let server = pair.server.0.resource_mut::<Server>();
    server.broadcast(Gait::Idle).unwrap();
    for gait in [Gait::Walk, Gait::Run] {
        let Err(SendError::Encoding(error)) = server.broadcast(gait) else {
            panic!("{gait:?} was sent");
        };
        assert_eq!(error.type_name(), Some("Gait"));
        assert!(error.to_string().contains("skipped variant"), "{error}");
    }
}

#[test]
fn a_component_that_would_arrive_as_another_variant_is_reported_and_left_out() {
    let mut pair = Pair::new();
    let ghosts = [Gait::Idle, Gait::Walk].map(|gait| pair.server.0.spawn((Ghost, gait)));
    let failures = pair.exchange();
    assert!(failures[0].contains("`Gait`") && failures[0].contains("skipped variant"));
    let arrived = ghosts.map(|ghost| pair.client.0.get::<Gait>(pair.replica(ghost)));
    assert_eq!(arrived, [Some(&Gait::Idle), None]);
}

#[test]
fn tuple_keys_wide_numbers_and_skipped_ids_arrive_as_they_are() {
    let mut pair = Pair::new();
    // The client's ids then differ from the server's.
    pair.client.0.spawn_batch((0..300).map(|_| Gait::Idle));
    let tiles = || Tiles((0..20).map(|n| ((n, -n), u128::MAX - n as u128)).collect());
    let map = pair.server.0.spawn((Ghost, tiles()));
    let marker = pair.server.0.spawn((Ghost, Origin { on_server: map, mapped: map }));
    assert_eq!(pair.exchange(), Vec::<String>::new());

    let (client, mapped) = (&pair.client.0, pair.replica(map));
    assert_ne!(mapped, map);
    assert_eq!(client.get(mapped), Some(&tiles()));
    assert_eq!(client.get(pair.replica(marker)), Some(&Origin { on_server: map, mapped }));
}
