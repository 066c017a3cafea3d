//! A server and its clients, joined by a link that loses, delays, repeats and reorders.

use ecs_net::prelude::*;
use ecs_net::{Channel, DisconnectReason, Limits, Packet};

use crate::game::*;

#[derive(Clone, Copy, Default)]
pub(crate) struct Weathering {
    /// In percent.
    pub(crate) loss: u8,
    pub(crate) repeats: u8,
    /// In ticks, at most.
    pub(crate) delay: u64,
}

/// One direction. A reliable packet that is lost arrives later, and holds up those behind it.
#[derive(Default)]
pub(crate) struct Wire {
    pub(crate) packets: Vec<(u64, Packet)>,
    reliable_until: u64,
}

impl Wire {
    fn send(&mut self, packets: Vec<Packet>, now: u64, link: Weathering, rng: &mut fastrand::Rng) {
        for packet in packets {
            assert!(packet.bytes.len() <= 1200);
            let is_lost = rng.u8(..100) < link.loss;
            if packet.channel == Channel::Reliable {
                self.reliable_until = self
                    .reliable_until
                    .max(now + rng.u64(..=link.delay) + if is_lost { 4 } else { 0 });
                self.packets.push((self.reliable_until, packet));
            } else {
                let copies = usize::from(!is_lost) + usize::from(rng.u8(..100) < link.repeats);
                self.packets
                    .extend((0..copies).map(|_| (now + rng.u64(..=link.delay), packet.clone())));
            }
        }
    }

    fn arrivals(&mut self, now: u64) -> Vec<Packet> {
        self.packets.sort_by_key(|&(due, _)| due);
        self.packets.extract_if(.., |(due, _)| *due <= now).map(|(_, packet)| packet).collect()
    }
}

pub(crate) struct Side {
    pub(crate) world: World<Game>,
    schedule: Schedule<Game>,
}

impl Side {
    pub(crate) fn new(builder: WorldBuilder<Game>, plugin: impl Plugin<Game>) -> Self {
        let mut schedule = Schedule::new();
        let mut side =
            Self { world: builder.plugin(plugin, &mut schedule).build().unwrap(), schedule };
        // Readers count from their first run.
        side.endings();
        side.take::<GhostLeft>();
        side.take::<Connected>();
        side.take::<Shout>();
        side.take::<FromClient<Order>>();
        side
    }

    pub(crate) fn run(&mut self) -> ecs_core::Report {
        self.schedule.run(&mut self.world)
    }

    /// The events since the last call.
    pub(crate) fn take<E: Event + Clone>(&mut self) -> Vec<E>
    where
        Game: StoresEvent<E>,
    {
        self.world.run(|mut events: EventReader<E>| events.read().cloned().collect())
    }

    pub(crate) fn endings(&mut self) -> Vec<DisconnectReason> {
        self.take::<Disconnected>().into_iter().map(|ended| ended.reason).collect()
    }
}

pub(crate) struct Player {
    pub(crate) id: ConnectionId,
    pub(crate) side: Side,
    pub(crate) up: Wire,
    pub(crate) down: Wire,
}

pub(crate) struct Session {
    pub(crate) server: Side,
    pub(crate) players: Vec<Player>,
    pub(crate) link: Weathering,
    pub(crate) rng: fastrand::Rng,
    now: u64,
}

pub(crate) const FIRST: ConnectionId = ConnectionId(1);

impl Session {
    pub(crate) fn new(players: usize) -> Self {
        Self::limited(players, |_| {})
    }

    pub(crate) fn limited(players: usize, limits: impl Fn(&mut Limits)) -> Self {
        let mut session = Self::serving(ServerPlugin::new(protocol().limits(&limits)));
        (0..players).for_each(|_| session.join(builder(), protocol().limits(&limits)));
        session.run(2);
        session
    }

    pub(crate) fn serving(plugin: ServerPlugin<Game>) -> Self {
        let rng = fastrand::Rng::with_seed(1);
        Self {
            server: Side::new(builder(), plugin),
            players: Vec::new(),
            link: Weathering::default(),
            rng,
            now: 0,
        }
    }

    pub(crate) fn join(&mut self, builder: WorldBuilder<Game>, protocol: Protocol<Game>) {
        let id = ConnectionId(self.players.len() as u64 + 1);
        let side = Side::new(builder, ClientPlugin::new(protocol));
        self.players.push(Player { id, side, up: Wire::default(), down: Wire::default() });
        self.reconnect(self.players.len() - 1);
    }

    pub(crate) fn reconnect(&mut self, player: usize) {
        let id = self.players[player].id;
        self.players[player].up = Wire::default();
        self.client(player).resource_mut::<Client>().connect();
        self.net().connect(id);
    }

    pub(crate) fn world(&mut self) -> &mut World<Game> {
        &mut self.server.world
    }

    pub(crate) fn net(&mut self) -> &mut Server {
        self.server.world.resource_mut()
    }

    pub(crate) fn relevancy(&mut self) -> &mut Relevancy {
        self.server.world.resource_mut()
    }

    pub(crate) fn client(&mut self, player: usize) -> &mut World<Game> {
        &mut self.players[player].side.world
    }

    /// The first player's replica of a server entity, even a dead one.
    pub(crate) fn replica(&self, entity: Entity) -> Option<Entity> {
        self.players[0]
            .side
            .world
            .resource::<Client>()
            .entity(GhostId::from_bits(entity.to_bits())?)
    }

    pub(crate) fn run_server(&mut self) -> ecs_core::Report {
        self.now += 1;
        for Player { id, up, .. } in &mut self.players {
            up.arrivals(self.now).iter().for_each(|packet| {
                self.server.world.resource_mut::<Server>().receive(*id, &packet.bytes)
            });
        }
        let report = self.server.run();
        for Player { id, down, .. } in &mut self.players {
            down.send(
                self.server.world.resource_mut::<Server>().take_packets(*id),
                self.now,
                self.link,
                &mut self.rng,
            );
        }
        report
    }

    pub(crate) fn run_clients(&mut self) {
        for Player { side, up, down, .. } in &mut self.players {
            down.arrivals(self.now)
                .iter()
                .for_each(|packet| side.world.resource_mut::<Client>().receive(&packet.bytes));
            side.run().into_result().unwrap();
            if side.world.len() < 1000 {
                side.world.check_relations().unwrap();
            }
            up.send(
                side.world.resource_mut::<Client>().take_packets(),
                self.now,
                self.link,
                &mut self.rng,
            );
        }
    }

    pub(crate) fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.run_server().into_result().unwrap();
            self.run_clients();
        }
    }

    /// Runs until nothing waits for any client, and checks each against what the server says it should have.
    #[track_caller]
    pub(crate) fn settle(&mut self) {
        let is_quiet = (0..5000).any(|_| {
            self.run(1);
            self.players.iter().all(|player| {
                let statistics = self.server.world.resource::<Server>().statistics(player.id);
                let statistics = statistics.expect("the player is still connected");
                statistics.bytes_sent > 0 && statistics.backlog + statistics.pending_bytes == 0
            })
        });
        assert!(is_quiet);
        let server = &self.server.world;
        for player in &self.players {
            assert_mirrors(server, &player.side.world, |entity| {
                server.resource::<Server>().is_relevant(player.id, entity)
            });
        }
    }
}
