//! A server and bots in one process, over encrypted UDP on loopback.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use ecs_examples::Outcome;
use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use ecs_net::simulator::{Conditions, Traffic};
use ecs_net::udp::{PrivateKey, Security, UdpClient, UdpServer, issue_token};

use crate::brain::Brain;
use crate::game::{self, *};
use crate::host::{self, Rules};
use crate::measure::{Feel, Shots};
use crate::relay::{Relay, loopback};
use crate::rules::BULLET_LIFE;

/// How long the clients get to catch up once the game has stopped.
const SETTLING_TICKS: u32 = 3000;

pub(crate) struct Options {
    pub(crate) clients: u32,
    pub(crate) ghosts: u32,
    pub(crate) ticks: u32,
    pub(crate) conditions: Conditions,
    /// Whether prediction and interpolation are switched off.
    pub(crate) is_plain: bool,
}

struct Bot {
    id: ConnectionId,
    address: SocketAddr,
    game: Game,
    transport: UdpClient,
    brain: Brain,
    feel: Feel,
    /// The tick by which all that its last input set off is over.
    busy_until: u64,
}

impl Bot {
    /// Runs a frame, and answers what that shows with the input for the next.
    fn frame(&mut self, is_playing: bool) -> Outcome {
        let (world, schedule) = &mut self.game;
        self.transport.receive(world.resource_mut(), TICK);
        world.resource_mut::<Timeline>().advance(TICK);
        schedule.run(world).into_result()?;
        self.transport.send(world.resource_mut());
        if let Some(ended) =
            world.run(|mut ended: EventReader<Disconnected>| ended.read().next().cloned())
        {
            return Err(format!("{} was lost ({})", self.id, ended.reason).into());
        }

        let players = world.run(|all: Query<Entity, With<Player>>, drawn: Drawn<Position>| {
            Vec::from_iter(all.iter().filter_map(|player| Some((player, drawn.get(player)?))))
        });
        let (own, timeline) = (own_player(world), world.resource::<Timeline>());
        let next_input = timeline.tick() + u64::from(timeline.statistics().input_delay) + 1;
        let controls = world.resource_mut::<Client>().input_mut::<Controls>()?;
        let held = controls.walk;
        match own.filter(|_| is_playing) {
            Some(own) => {
                self.brain.think(own, players.iter().copied(), controls);
                self.feel.note(world, held, &players);
                self.busy_until = next_input + 2 * BULLET_LIFE;
            }
            None => controls.walk = [0; 2],
        }
        Ok(())
    }
}

struct Match {
    server: Game,
    transport: UdpServer,
    relay: Relay,
    bots: Vec<Bot>,
    /// As the bots and as the server saw them.
    shots: [Shots; 2],
}

impl Match {
    fn new(&Options { clients, ghosts, conditions, is_plain, .. }: &Options) -> Outcome<Self> {
        let (socket, key) = (loopback()?, PrivateKey::generate());
        let mut relay = Relay::new(socket.local_addr()?, conditions)?;
        let address = relay.address()?;
        let transport =
            UdpServer::new(socket, address, clients as usize, Security::Tokens(key.clone()))?;
        let bots = (1..=clients.into()).map(ConnectionId).map(|id| {
            let (mut game, socket) = (game::client()?, loopback()?);
            let timeline = game.0.resource_mut::<Timeline>();
            timeline.set_predicting(!is_plain);
            timeline.set_interpolating(!is_plain);
            let own_address = socket.local_addr()?;
            relay.add_client(own_address)?;
            let token = issue_token(&key, address, id, Duration::from_secs(300))?;
            Ok(Bot {
                id,
                address: own_address,
                transport: UdpClient::connect(game.0.resource_mut(), socket, &token)?,
                game,
                brain: Brain::new(id.0),
                feel: Feel::default(),
                busy_until: 0,
            })
        });
        let bots = bots.collect::<Outcome<_>>()?;
        Ok(Self {
            server: host::server(ghosts, 0)?,
            transport,
            relay,
            bots,
            shots: Default::default(),
        })
    }

    fn tick(&mut self) -> Outcome {
        let (server, schedule) = &mut self.server;
        self.transport.receive(server.resource_mut(), TICK)?;
        schedule.run(server).into_result()?;
        self.transport.send(server.resource_mut());
        let [predicted, real] = &mut self.shots;
        real.note(server, |world, entity| world.resource::<Server>().ghost_id(entity));
        for bot in &mut self.bots {
            bot.frame(!server.resource::<Rules>().is_paused)?;
            predicted.note(&mut bot.game.0, |world, entity| world.get(entity).copied());
            self.relay.carry(bot.address, TICK)?;
        }
        Ok(())
    }

    fn is_quiet(&self) -> bool {
        let server = self.server.0.resource::<Server>();
        let is_still = self.server.0.query::<&Bullet>().is_empty();
        let busy_until = self.bots.iter().map(|bot| bot.busy_until).max().unwrap_or(0);
        self.bots.iter().all(|bot| {
            let sent = server.statistics(bot.id).unwrap_or_default();
            let is_through = bot.game.0.resource::<Timeline>().confirmed_tick() > busy_until;
            is_still && is_through && sent.ghosts > 0 && sent.backlog + sent.pending_bytes == 0
        })
    }

    fn print_feel(&self, out: &mut dyn Write) -> Outcome {
        let percent = |part: usize, all: usize| match all {
            0 => "none".to_owned(),
            _ => format!("{:.2}% ({part} of {all})", 100.0 * part as f64 / all as f64),
        };
        let delays = || self.bots.iter().flat_map(|bot| &bot.feel.delays);
        let (worst, keys) =
            (delays().max().map_or("none".to_owned(), u64::to_string), delays().count());
        writeln!(out, "ticks from a key to its own movement: {worst} (the worst of {keys} keys)")?;
        let sum = |of: fn(&Feel) -> usize| self.bots.iter().map(|bot| of(&bot.feel)).sum();
        let still = percent(sum(|feel| feel.still_frames), sum(|feel| feel.frames));
        writeln!(out, "frames on which a moving remote player stood still: {still}")?;
        let all = || self.bots.iter().map(|bot| bot.game.0.resource::<Timeline>().statistics());
        let [rollbacks, ticks] =
            [all().map(|it| it.rollbacks).sum::<u64>(), all().map(|it| it.replayed_ticks).sum()];
        writeln!(out, "corrections: {rollbacks} ({ticks} ticks replayed)")?;
        let [predicted, real] = &self.shots;
        let (agreed, shots) = predicted.compare(real);
        let (agreed, hits) = (percent(agreed, shots), real.hits());
        Ok(writeln!(out, "aimed shots on which client and server agree: {agreed}; {hits} hit")?)
    }
}

/// Everything replicated about the entities that `name` names.
fn describe(
    world: &World<Arena>,
    name: impl Fn(Entity) -> Option<GhostId>,
) -> BTreeMap<GhostId, String> {
    let all = world.query::<(Entity, (Option<&Position>, Option<&Item>, Option<&Player>, Option<&GhostOwner>))>();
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
                .to_array()
                .map(|part| (part / CELL) as i32),
        )
    };
    let players = server.query::<(Entity, &GhostOwner)>().matching::<With<Player>>();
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
        && client.len() == expected.len()
        && describe(client, |entity| client.get(entity).copied()) == expected
}

pub(crate) fn run(options: Options, out: &mut dyn Write) -> Outcome {
    let (mut play, Options { clients, ticks, .. }) = (Match::new(&options)?, options);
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
    play.print_feel(out)?;
    match unequal {
        0 => Ok(writeln!(out, "Every client equals its part of the server.")?),
        _ => {
            Err(format!("{unequal} of {clients} clients differ from their part of the server")
                .into())
        }
    }
}
