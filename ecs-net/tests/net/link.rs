//! A server and its clients, joined by a simulated link or by queues that a test can tamper with.

use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::simulator::{Conditions, SimulatedConnection};
use ecs_net::{DisconnectReason, Limits, Packet};

use crate::game::*;

pub(crate) const TICK: Duration = Duration::from_micros(16_667);

pub(crate) struct Side {
    pub(crate) world: World<Game>,
    pub(crate) schedule: Schedule<Game>,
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
    /// What arrives in the next tick, if there is no `link`.
    pub(crate) up: Vec<Packet>,
    pub(crate) down: Vec<Packet>,
    pub(crate) link: Option<SimulatedConnection>,
}

pub(crate) struct Session {
    pub(crate) server: Side,
    pub(crate) players: Vec<Player>,
    pub(crate) rng: fastrand::Rng,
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
        Self { server: Side::new(builder(), plugin), players: Vec::new(), rng }
    }

    pub(crate) fn join(&mut self, builder: WorldBuilder<Game>, protocol: Protocol<Game>) {
        let id = ConnectionId(self.players.len() as u64 + 1);
        let side = Side::new(builder, ClientPlugin::new(protocol));
        self.players.push(Player { id, side, up: Vec::new(), down: Vec::new(), link: None });
        self.reconnect(self.players.len() - 1);
    }

    pub(crate) fn reconnect(&mut self, player: usize) {
        let Player { id, side, up, link, .. } = &mut self.players[player];
        let (server, client) = (self.server.world.resource_mut(), side.world.resource_mut());
        if let Some(link) = link {
            return link.connect(server, client);
        }
        up.clear();
        client.connect();
        server.connect(*id);
    }

    /// Connects every player anew, over a simulated link.
    pub(crate) fn simulate(&mut self, conditions: Conditions) {
        for at in 0..self.players.len() {
            self.players[at].link =
                Some(SimulatedConnection::new(self.players[at].id, conditions, self.rng.u64(..)));
            self.reconnect(at);
        }
    }

    pub(crate) fn world(&mut self) -> &mut World<Game> {
        &mut self.server.world
    }

    pub(crate) fn net(&mut self) -> &mut Server {
        self.server.world.resource_mut()
    }

    /// Those of the first player.
    pub(crate) fn statistics(&mut self) -> ecs_net::Statistics {
        self.net().statistics(FIRST).unwrap()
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
        for Player { id, up, .. } in &mut self.players {
            up.drain(..).for_each(|packet| {
                self.server.world.resource_mut::<Server>().receive(*id, &packet.bytes)
            });
        }
        let report = self.server.run();
        for Player { id, down, .. } in
            self.players.iter_mut().filter(|player| player.link.is_none())
        {
            down.extend(self.server.world.resource_mut::<Server>().take_packets(*id));
            assert!(down.iter().all(|packet| packet.bytes.len() <= 1150));
        }
        report
    }

    pub(crate) fn run_clients(&mut self) {
        for Player { side, up, down, link, .. } in &mut self.players {
            down.drain(..)
                .for_each(|packet| side.world.resource_mut::<Client>().receive(&packet.bytes));
            side.run().into_result().unwrap();
            if side.world.len() < 1000 {
                side.world.check_relations().unwrap();
            }
            match link {
                Some(link) => {
                    link.carry(self.server.world.resource_mut(), side.world.resource_mut(), TICK)
                }
                None => up.extend(side.world.resource_mut::<Client>().take_packets()),
            }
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
