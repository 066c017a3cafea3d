//! A server and bots in one process, over encrypted UDP on loopback.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use ecs_examples::Outcome;
use ecs_net::prelude::*;
use ecs_net::simulator::{Conditions, Traffic};
use ecs_net::udp::{PrivateKey, Security, UdpClient, UdpServer, issue_token};

use crate::game::{
    self, Arena, CELL, CarriedBy, Carries, Game, Item, Position, Rules, Steer, TICK,
};
use crate::relay::{Relay, loopback};

/// How long the clients get to catch up once the game has stopped.
const SETTLING_TICKS: u32 = 3000;

struct Bot {
    id: ConnectionId,
    address: SocketAddr,
    game: Game,
    transport: UdpClient,
}

struct Match {
    server: Game,
    transport: UdpServer,
    relay: Relay,
    bots: Vec<Bot>,
    dice: fastrand::Rng,
}

impl Match {
    fn new(clients: u32, ghosts: u32, conditions: Conditions) -> Outcome<Self> {
        let (socket, key) = (loopback()?, PrivateKey::generate());
        let mut relay = Relay::new(socket.local_addr()?, conditions)?;
        let address = relay.address()?;
        let transport =
            UdpServer::new(socket, address, clients as usize, Security::Tokens(key.clone()))?;
        let bots = (1..=clients.into()).map(ConnectionId).map(|id| {
            let (mut game, socket) = (game::client()?, loopback()?);
            let own_address = socket.local_addr()?;
            relay.add_client(own_address)?;
            let token = issue_token(&key, address, id, Duration::from_secs(300))?;
            Ok(Bot {
                id,
                address: own_address,
                transport: UdpClient::connect(game.0.resource_mut(), socket, &token)?,
                game,
            })
        });
        let bots = bots.collect::<Outcome<_>>()?;
        Ok(Self {
            server: game::server(ghosts)?,
            transport,
            relay,
            bots,
            dice: fastrand::Rng::with_seed(3),
        })
    }

    fn tick(&mut self) -> Outcome {
        let (server, schedule) = &mut self.server;
        self.transport.receive(server.resource_mut(), TICK)?;
        schedule.run(server).into_result()?;
        self.transport.send(server.resource_mut());
        for Bot { id, address, game: (world, schedule), transport } in &mut self.bots {
            transport.receive(world.resource_mut(), TICK);
            schedule.run(world).into_result()?;
            if let Some(ended) =
                world.run(|mut ended: EventReader<Disconnected>| ended.read().next().cloned())
            {
                return Err(format!("{id} was lost ({})", ended.reason).into());
            }
            let client = world.resource_mut::<Client>();
            if client.connection().is_some() && self.dice.u8(..20) == 0 {
                client.send(Steer([self.dice.i8(-1..=1), self.dice.i8(-1..=1)]))?;
            }
            transport.send(client);
            self.relay.carry(*address, TICK)?;
        }
        Ok(())
    }

    fn is_quiet(&self) -> bool {
        let server = self.server.0.resource::<Server>();
        self.bots.iter().all(|bot| {
            server
                .statistics(bot.id)
                .is_some_and(|sent| sent.ghosts > 0 && sent.backlog + sent.pending_bytes == 0)
        })
    }
}

/// Everything replicated about the entities that `name` names.
fn describe(
    world: &World<Arena>,
    name: impl Fn(Entity) -> Option<GhostId>,
) -> BTreeMap<GhostId, String> {
    let all = world.query::<(Entity, (Option<&Position>, Option<&Item>, Option<&GhostOwner>))>();
    let described = all.iter().filter_map(|(entity, values)| {
        let ghost = name(entity)?;
        let links = (
            world.link::<CarriedBy>(entity).map(&name),
            Vec::from_iter(world.links::<Carries>(entity).map(&name)),
        );
        Some((ghost, format!("{values:?} {links:?}")))
    });
    described.collect()
}

/// Works out from positions alone what a bot should have, and compares.
fn is_equal(server: &World<Arena>, bot: &Bot) -> bool {
    let cell = |entity| {
        Some(
            server
                .get::<Position>(server.root::<CarriedBy>(entity)?)?
                .0
                .map(|part| (part / CELL) as i32),
        )
    };
    let players = server.query::<(Entity, &GhostOwner)>();
    let Some([x, y]) =
        players.iter().find(|(_, owner)| owner.0 == bot.id).and_then(|(player, _)| cell(player))
    else {
        return false;
    };
    let is_near =
        |entity| cell(entity).is_some_and(|[u, v]| (x - u).abs() <= 1 && (y - v).abs() <= 1);
    let expected = describe(server, |entity| {
        server.resource::<Server>().ghost_id(entity).filter(|_| is_near(entity))
    });
    let client = &bot.game.0;
    client.check_relations().is_ok()
        && describe(client, |entity| client.get(entity).copied()) == expected
}

pub(crate) fn run(
    clients: u32,
    ghosts: u32,
    ticks: u32,
    conditions: Conditions,
    out: &mut dyn Write,
) -> Outcome {
    let mut play = Match::new(clients, ghosts, conditions)?;
    (0..ticks).try_for_each(|_| play.tick())?;
    play.server.0.resource_mut::<Rules>().is_paused = true;
    let mut settling = 0;
    while settling < SETTLING_TICKS && (settling == 0 || !play.is_quiet()) {
        play.tick()?;
        settling += 1;
    }

    let (server, all_ticks) = (&play.server.0, u64::from(ticks) + u64::from(settling));
    writeln!(
        out,
        "{} ghosts, {clients} clients, {ticks} ticks and {settling} more to settle",
        server.len()
    )?;
    for (at, direction) in ["to the server", "to clients"].into_iter().enumerate() {
        let sum =
            |of: fn(Traffic) -> u64| play.relay.traffic().map(|both| of(both[at])).sum::<u64>();
        let (datagrams, bytes, dropped) =
            (sum(|all| all.packets), sum(|all| all.bytes), sum(|all| all.lost));
        writeln!(out, "{direction}: {datagrams} datagrams, {bytes} bytes, {dropped} dropped")?;
    }
    let mut unequal = 0;
    for bot in &play.bots {
        let (sent, is_equal) = (
            server.resource::<Server>().statistics(bot.id).unwrap_or_default(),
            is_equal(server, bot),
        );
        unequal += u32::from(!is_equal);
        let verdict = if is_equal { "equal" } else { "DIFFERENT" };
        writeln!(
            out,
            "{}: {:>5} ghosts, {:>6} bytes a tick, {verdict}",
            bot.id,
            sent.ghosts,
            sent.bytes_sent / all_ticks
        )?;
    }
    match unequal {
        0 => Ok(writeln!(out, "Every client equals its part of the server.")?),
        _ => {
            Err(format!("{unequal} of {clients} clients differ from their part of the server")
                .into())
        }
    }
}
