//! A server and a client in one process.

use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
#[component(track)]
struct Position([f32; 2]);
#[derive(EntityLink, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
struct Children(Links);

world! { Game { components: [Position, Parent, Children], include: [Net] } }

fn protocol() -> Protocol<Game> {
    let protocol = Protocol::new().component::<Position>(Audience::Everyone);
    protocol.relation::<Parent, Children>(Audience::Everyone)
}

fn builder() -> WorldBuilder<Game> {
    World::builder().relation(OneToMany::<Parent, Children>::new())
}

fn drift(mut all: Query<&mut Position>) {
    all.for_each(|mut position| position.0[0] += 0.1);
}

/// Replicates a moving family, and returns what the server has sent.
pub(crate) fn packets() -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let (mut server_tick, mut client_tick) = (Schedule::new(), Schedule::new());
    let mut server = builder().plugin(ServerPlugin::new(protocol()), &mut server_tick).build()?;
    let mut client = builder().plugin(ClientPlugin::new(protocol()), &mut client_tick).build()?;
    server_tick.group(groups::GAMEPLAY).add(drift);
    let ship = server.spawn((Ghost, Position([1.0, 2.0])));
    server.spawn_batch((0..100u8).map(|n| (Ghost, Position([n.into(), 0.5]), Parent(ship))));

    let (id, mut sent) = (ConnectionId(1), Vec::new());
    server.resource_mut::<Server>().connect(id);
    client.resource_mut::<Client>().connect();
    for _ in 0..10 {
        for packet in client.resource_mut::<Client>().take_packets() {
            server.resource_mut::<Server>().receive(id, &packet.bytes);
        }
        server_tick.run(&mut server).into_result()?;
        for packet in server.resource_mut::<Server>().take_packets(id) {
            client.resource_mut::<Client>().receive(&packet.bytes);
            // The first five bytes have the number of the session, which is random.
            sent.extend_from_slice(&packet.bytes[5..]);
        }
        client_tick.run(&mut client).into_result()?;
    }
    let look = |world: &World<Game>| {
        let ship = world.query::<Entity>().matching::<With<Children>>().single().ok()?;
        let sailors = world.links::<Children>(ship);
        sailors.map(|sailor| Some(world.get::<Position>(sailor)?.0)).collect::<Option<Vec<_>>>()
    };
    assert_eq!(look(&client).ok_or("the client has no ship")?, look(&server).unwrap_or_default());
    Ok(sent)
}
