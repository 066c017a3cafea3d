//! A server and its clients, each running at its own rate on one simulated clock.

use std::time::Duration;

use ecs_net::simulator::{Conditions, SimulatedConnection};

use crate::game::*;

pub(crate) const TICK: Duration = Duration::from_nanos(16_666_667);

/// A network with a round trip of so many milliseconds.
pub(crate) fn round_trip(milliseconds: u64) -> Conditions {
    Conditions::new().latency(Duration::from_millis(milliseconds) / 2)
}

pub(crate) struct Side {
    pub(crate) world: World<Game>,
    pub(crate) schedule: Schedule<Game>,
    /// When it runs next, and how often.
    pub(crate) next: Duration,
    pub(crate) frame: Duration,
}

impl Side {
    pub(crate) fn new(
        builder: WorldBuilder<Game>,
        plugin: impl Plugin<Game>,
        frame: Duration,
    ) -> Self {
        let mut schedule = Schedule::new();
        let world = builder.plugin(plugin, &mut schedule).build().unwrap();
        add_rules(&mut schedule);
        let mut side = Self { world, schedule, next: Duration::ZERO, frame };
        // Readers count from their first run.
        _ = (side.take::<Bang>(), side.take::<Bumped>(), side.take::<Disconnected>());
        _ = (side.take::<Appeared>(), side.take::<Vanished>());
        side
    }

    /// The events since the last call.
    pub(crate) fn take<E: Event + Clone>(&mut self) -> Vec<E>
    where
        Game: StoresEvent<E>,
    {
        self.world.run(|mut events: EventReader<E>| events.read().cloned().collect())
    }

    /// The entities of one sort, hidden ones aside.
    pub(crate) fn all(&self, wanted: Sort) -> Vec<Entity> {
        let all = self.world.query::<(Entity, &Sort)>();
        all.iter().filter(|(_, sort)| **sort == wanted).map(|(entity, _)| entity).collect()
    }
}

pub(crate) struct Player {
    pub(crate) id: ConnectionId,
    pub(crate) side: Side,
    pub(crate) link: SimulatedConnection,
    /// Its player on the server.
    pub(crate) avatar: Entity,
    /// When its last frame was.
    pub(crate) last: Duration,
}

impl Player {
    pub(crate) fn input(&mut self) -> &mut Controls {
        self.side.world.resource_mut::<Client>().input_mut().unwrap()
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        self.side.world.resource()
    }

    pub(crate) fn statistics(&self) -> PredictionStatistics {
        self.timeline().statistics()
    }

    pub(crate) fn replica(&self, entity: Entity) -> Option<Entity> {
        self.side.world.resource::<Client>().entity(GhostId::from_bits(entity.to_bits())?)
    }

    /// A component of the replica of a server's entity.
    pub(crate) fn get<T: Component + Clone>(&self, entity: Entity) -> Option<T>
    where
        Game: Stores<T>,
    {
        self.side.world.get(self.replica(entity)?).cloned()
    }

    /// Where one of its own entities is drawn.
    pub(crate) fn drawn(&mut self, own: Entity) -> Option<Position> {
        self.side.world.run(|drawn: Drawn<Position>| drawn.get(own))
    }
}

pub(crate) struct Play {
    pub(crate) server: Side,
    pub(crate) players: Vec<Player>,
    pub(crate) now: Duration,
    pub(crate) seed: u64,
    pub(crate) protocol: Box<dyn Fn() -> Protocol<Game>>,
    pub(crate) builder: fn() -> WorldBuilder<Game>,
    /// The errors in the clients' reports. Unless this is set, any is a failure.
    pub(crate) errors: Option<Vec<String>>,
}

impl Play {
    pub(crate) fn serving(
        step: Duration,
        builder: fn() -> WorldBuilder<Game>,
        protocol: impl Fn() -> Protocol<Game> + 'static,
    ) -> Self {
        let server = Side::new(builder(), ServerPlugin::new(protocol()), step);
        let (players, protocol) = (Vec::new(), Box::new(protocol));
        Self { server, players, now: Duration::ZERO, seed: 1, protocol, builder, errors: None }
    }

    pub(crate) fn at_step(step: Duration) -> Self {
        Self::serving(step, builder, move || replication().prediction(prediction(step)))
    }

    /// At 60 Hz, with players that have joined and whose clocks have settled.
    pub(crate) fn new(players: usize, conditions: Conditions) -> Self {
        Self::at_step(TICK).with(players, conditions)
    }

    pub(crate) fn with(mut self, players: usize, conditions: Conditions) -> Self {
        (0..players).for_each(|_| self.join(conditions));
        self.run(150);
        self
    }

    /// Adds a client, whose player starts 100 units above the last.
    pub(crate) fn join(&mut self, conditions: Conditions) {
        let id = ConnectionId(self.players.len() as u64 + 1);
        let mut side =
            Side::new((self.builder)(), ClientPlugin::new((self.protocol)()), self.server.frame);
        side.next = self.server.next;
        let mut link = SimulatedConnection::new(id, conditions, self.seed * 100 + id.0);
        link.connect(self.server.world.resource_mut(), side.world.resource_mut());
        let at = Position([0.0, 100.0 * self.players.len() as f32]);
        let avatar = self.world().spawn((
            Ghost,
            GhostOwner(id),
            Sort::Player,
            at,
            Tally::default(),
            Range(30),
        ));
        self.players.push(Player { id, side, link, avatar, last: self.now });
    }

    pub(crate) fn world(&mut self) -> &mut World<Game> {
        &mut self.server.world
    }

    pub(crate) fn spawn(&mut self, sort: Sort, at: [f32; 2]) -> Entity {
        self.world().spawn((Ghost, sort, Position(at)))
    }

    pub(crate) fn position(&self, entity: Entity) -> Position {
        *self.server.world.get(entity).unwrap()
    }

    pub(crate) fn place(&mut self, entity: Entity, at: [f32; 2]) {
        self.world().insert(entity, Position(at)).unwrap();
    }

    pub(crate) fn tally(&self, player: usize) -> &Tally {
        self.server.world.get(self.players[player].avatar).unwrap()
    }

    pub(crate) fn missed_inputs(&self, player: usize) -> u64 {
        self.server
            .world
            .resource::<Server>()
            .statistics(self.players[player].id)
            .unwrap()
            .missed_inputs
    }

    pub(crate) fn set_conditions(&mut self, conditions: Conditions) {
        self.players
            .iter_mut()
            .for_each(|player| player.link.set_conditions(conditions, conditions));
    }

    /// Runs whoever is due, and lets time pass until the next is. Returns whether the first client had a frame.
    fn run_due(&mut self) -> bool {
        let Self { server, players, now, errors, .. } = self;
        if server.next <= *now {
            server.schedule.run(&mut server.world).into_result().unwrap();
            server.next += server.frame;
        }
        let is_first_due = players.first().is_none_or(|first| first.side.next <= *now);
        for Player { side, last, .. } in players.iter_mut().filter(|it| it.side.next <= *now) {
            side.world.resource_mut::<Timeline>().advance(*now - std::mem::replace(last, *now));
            match (side.schedule.run(&mut side.world).into_result(), &mut *errors) {
                (Err(report), Some(errors)) => errors.push(report.to_string()),
                (result, _) => result.unwrap(),
            }
            side.next += side.frame;
        }
        for world in players.iter().map(|player| &player.side.world).chain([&server.world]) {
            if world.len() < 200 {
                world.check_relations().unwrap();
            }
        }
        let next = players.iter().map(|player| player.side.next).fold(server.next, Duration::min);
        for Player { side, link, .. } in players {
            link.carry(server.world.resource_mut(), side.world.resource_mut(), next - *now);
        }
        *now = next;
        is_first_due
    }

    /// Runs until the first client has had one more frame.
    pub(crate) fn frame(&mut self) {
        while !self.run_due() {}
    }

    /// Lets the time of so many ticks pass.
    pub(crate) fn run(&mut self, ticks: u32) {
        let end = self.now + self.server.frame * ticks;
        while self.now < end {
            self.run_due();
        }
    }

    /// Checks that every client has just what the server has, which is so once nothing moves any more.
    #[track_caller]
    pub(crate) fn assert_agreed(&self) {
        for Player { id, side, .. } in &self.players {
            let server = &self.server.world;
            let is_relevant = |entity| server.resource::<Server>().is_relevant(*id, entity);
            let expected = describe(server, *id, |it| {
                GhostId::from_bits(it.to_bits()).filter(|_| is_relevant(it))
            });
            assert_eq!(
                describe(&side.world, *id, |it| side.world.get(it).copied()),
                expected,
                "{id}"
            );
            let ghosts = side.world.query::<&Ghost>().matching::<IncludeDisabled>().count();
            assert_eq!(ghosts, expected.len(), "{id} has a predicted spawn left");
        }
    }
}

/// All that `player` may know of the visible entities that `name` names.
fn describe(
    world: &World<Game>,
    player: ConnectionId,
    name: impl Fn(Entity) -> Option<GhostId>,
) -> Vec<String> {
    let all = world
        .query::<(Entity, (Option<&Position>, Option<&Velocity>, Option<&Fuse>, Option<&Shield>))>(
        );
    let mut lines = Vec::from_iter(all.iter().filter_map(|(entity, values)| {
        let is_own = world.get::<GhostOwner>(entity) == Some(&GhostOwner(player));
        let tally = world.get::<Tally>(entity).filter(|_| is_own);
        let carrier = world.link::<CarriedBy>(entity).and_then(&name);
        let carried = Vec::from_iter(world.links::<Carries>(entity).filter_map(&name));
        Some(format!("{} {values:?} {tally:?} {carrier:?} {carried:?}", name(entity)?))
    }));
    lines.sort();
    lines
}
