//! A server and one client on a simulated link.

use std::collections::BTreeMap;

use ecs_net::simulator::{Conditions, SimulatedConnection};

use crate::checks::assert_consistent;
use crate::game::*;

const PLAYER: ConnectionId = ConnectionId(1);

pub(crate) struct Session {
    pub(crate) server: World<Game>,
    pub(crate) client: World<Game>,
    pub(crate) server_tick: Schedule<Game>,
    pub(crate) client_frame: Schedule<Game>,
    pub(crate) link: SimulatedConnection,
}

/// A round trip of six ticks, with no loss.
pub(crate) fn steady() -> Conditions {
    Conditions::new().latency(TICK * 3)
}

impl Session {
    /// The handshake takes place in the first ticks.
    pub(crate) fn new() -> Self {
        Self::with(steady(), 0, &|builder| builder)
    }

    pub(crate) fn with(conditions: Conditions, seed: u64, on_client: SetUp<'_>) -> Self {
        let (mut server, server_tick) = new_server(&|builder| builder);
        let (mut client, client_frame) = new_client(on_client);
        let mut link = SimulatedConnection::new(PLAYER, conditions, seed);
        link.connect(server.resource_mut(), client.resource_mut());
        Self { server, client, server_tick, client_frame, link }
    }

    /// Spawns the ghost that the client predicts, and returns it with its replica.
    pub(crate) fn add_player(&mut self) -> (Entity, Entity) {
        let body = (Position(0), Velocity(0));
        let player = self.server.spawn((Ghost, GhostOwner(PLAYER), Name::new("player"), body));
        self.settle();
        (player, self.replica(player))
    }

    pub(crate) fn input(&mut self) -> &mut Controls {
        self.client.resource_mut::<Client>().input_mut().unwrap()
    }

    pub(crate) fn rollbacks(&self) -> u64 {
        self.client.resource::<Timeline>().statistics().rollbacks
    }

    #[track_caller]
    pub(crate) fn replica(&self, ghost: Entity) -> Entity {
        let id = self.server.resource::<Server>().ghost_id(ghost).expect("it is a ghost");
        self.client.resource::<Client>().entity(id).expect("the client has it")
    }

    /// Runs both sides, and checks the client's pack, indexes and links after each frame.
    #[track_caller]
    pub(crate) fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            // An instance that returns from a zone may skip a change, which is no error.
            let report = self.server_tick.run(&mut self.server);
            assert!(report.errors().is_empty(), "{report:?}");
            self.client.resource_mut::<Timeline>().advance(TICK);
            self.client_frame.run(&mut self.client).into_result().unwrap();
            self.link.carry(self.server.resource_mut(), self.client.resource_mut(), TICK);
            assert_consistent(&self.client);
        }
    }

    /// Runs until all has arrived, and checks that the client has the server's ghosts and state.
    #[track_caller]
    pub(crate) fn settle(&mut self) {
        self.run(40);
        let server = self.server.resource::<Server>();
        let expected = describe_ghosts(&self.server, &|entity| server.ghost_id(entity));
        let found = describe_ghosts(&self.client, &|entity| self.client.get(entity).copied());
        for id in expected.keys().chain(found.keys()) {
            assert_eq!(found.get(id), expected.get(id), "the client differs on {id}");
        }
        assert_eq!(phase(&self.client), phase(&self.server));
    }
}

/// All that is replicated of each ghost, as text.
fn describe_ghosts(
    world: &World<Game>,
    id_of: &dyn Fn(Entity) -> Option<GhostId>,
) -> BTreeMap<GhostId, String> {
    let describe = |it| {
        let body = (world.get::<Position>(it), world.get::<Velocity>(it), world.get::<Health>(it));
        let tags = (world.has::<Frozen>(it), world.has::<Unit>(it));
        let labels = (world.get::<Name>(it), world.get::<DespawnOnExit<Phase>>(it));
        let parent = world.link::<Parent>(it).and_then(id_of);
        let children = Vec::from_iter(world.links::<Children>(it).filter_map(id_of));
        let id = id_of(it).expect("no predicted spawn is left over");
        (id, format!("{body:?} {tags:?} {labels:?} {parent:?} {children:?}"))
    };
    world
        .query::<Entity>()
        .matching::<(With<Ghost>, IncludeDisabled)>()
        .iter()
        .map(describe)
        .collect()
}
