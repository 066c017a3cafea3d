//! What a client's rollback costs, among few replicas and among many.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use ecs_benches::cli::{self, Fallible};
use ecs_benches::heap::{self, Counting};
use ecs_benches::median;
use ecs_core::schedule::Threading;
use ecs_net::forms::Fixed;
use ecs_net::prediction::*;
use ecs_net::prelude::v2::*;
use ecs_net::simulator::{Conditions, SimulatedConnection};
use pico_args::Arguments;
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const USAGE: &str = "\
Prints the time and the allocations of a replay of 12 ticks with 20 predicted ghosts.

usage: replay [OPTION]...

  --sizes A,B   numbers of replicas (default 1000,100000)
  --rounds N    samples of each figure, of 200 replays each (default 9)";

const TICK: Duration = Duration::from_nanos(16_666_667);
const PLAYER: ConnectionId = ConnectionId(1);
const PREDICTED: usize = 20;
const TICKS: u64 = 12;
const REPLAYS: usize = 200;
/// How many of the other replicas move, whatever their number.
const MOVING: usize = 200;

#[derive(Component, Clone, Copy)]
#[component(track)]
struct Position([f32; 2]);
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(track)]
struct Velocity([f32; 2]);
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(track)]
struct Health(u32);
#[derive(Component, Clone, Copy)]
struct Cooldown(u8);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
#[component(track)]
struct CarriedBy(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
#[component(track)]
struct Carries(Links);
#[derive(Event)]
struct Footstep;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Controls([i8; 2]);

#[derive(Serialize, Deserialize)]
struct SentPosition(Fixed<-8192, 8192, 64, 2>);

impl WireForm<Position> for SentPosition {
    fn encode(position: &Position) -> Self {
        Self(Fixed::encode(&position.0))
    }

    fn decode(&self) -> Position {
        Position(self.0.decode())
    }
}

/// When the simulation's group began, and then its time and allocations.
#[derive(Resource)]
struct Stopwatch(Instant, (Duration, usize));

world! {
    Game {
        components: [Position, Velocity, Health, Cooldown, CarriedBy, Carries],
        resources: [Inputs<Controls>, Stopwatch],
        events: [Footstep],
        include: [Netcode],
    }
}

fn steer(
    mut all: Query<(&GhostOwner, &mut Velocity), With<Simulated>>,
    inputs: Res<Inputs<Controls>>,
) {
    all.for_each(|(owner, mut velocity)| {
        velocity.0 = inputs.get(owner.0).map_or([0.0; 2], |input| input.0.map(f32::from));
    });
}

fn walk(mut all: Query<(&mut Position, &Velocity), With<Simulated>>) {
    all.for_each(|(mut at, velocity)| {
        at.0 = [0, 1].map(|axis| at.0[axis] + velocity.0[axis] * 0.3)
    });
}

fn tread(
    mut all: Query<(Entity, &mut Cooldown), With<Simulated>>,
    mut commands: PredictedCommands<Game>,
) {
    for (entity, cooldown) in all.iter_mut() {
        cooldown.0 = (cooldown.0 + 1) % 16;
        if cooldown.0 == 0 {
            commands.effect(entity, Footstep);
        }
    }
}

fn protocol() -> Protocol<Game> {
    let mix = |a: &Position, b: &Position, share| {
        Position([0, 1].map(|at| a.0[at] + (b.0[at] - a.0[at]) * share))
    };
    let blend = Blend::new(mix).smooth(|at, from, to, share| {
        Position([0, 1].map(|axis| at.0[axis] + (from.0[axis] - to.0[axis]) * share))
    });
    let prediction = Prediction::new(TICK)
        .input::<Controls>()
        .predict::<Position>()
        .predict::<Velocity>()
        .predict::<Health>()
        .predict_relation::<CarriedBy, Carries>()
        .rewind::<Cooldown>()
        .interpolate(blend);
    Protocol::new()
        .component_as::<Position, SentPosition>(Audience::Everyone)
        .component::<Velocity>(Audience::Everyone)
        .component::<Health>(Audience::Everyone)
        .relation::<CarriedBy, Carries>(Audience::Everyone)
        .limits(|limits| limits.bytes_per_tick = 256 << 10)
        .prediction(prediction)
}

fn build(plugin: impl Plugin<Game>) -> Fallible<(World<Game>, Schedule<Game>)> {
    let mut schedule = Schedule::new();
    let builder = World::builder()
        .resource(Stopwatch(Instant::now(), Default::default()))
        .relation(OneToMany::<CarriedBy, Carries>::new());
    // Otherwise a hiccup of the machine could make the schedule wake threads for the next tick.
    schedule.threading(Threading::Never);
    let world = builder.plugin(plugin, &mut schedule).build()?;
    schedule.in_group(NetGroup::Simulate).add_all((steer, walk, tread));
    Ok((world, schedule))
}

struct Match {
    server: (World<Game>, Schedule<Game>),
    client: (World<Game>, Schedule<Game>),
    link: SimulatedConnection,
    avatar: Entity,
}

impl Match {
    /// The predicted ghosts are spread evenly among the others, and each carries three.
    fn new(replicas: usize) -> Fallible<Self> {
        let (mut server, mut client) =
            (build(ServerPlugin::new(protocol()))?, build(ClientPlugin::new(protocol()))?);
        let all =
            Vec::from_iter(server.0.spawn_batch((0..replicas).map(|at| {
                (Ghost, Position([(at % 1000) as f32, (at / 1000) as f32]), Health(100))
            })));
        for group in all.chunks(replicas / PREDICTED).take(PREDICTED) {
            server.0.insert(group[0], (GhostOwner(PLAYER), Velocity([0.0; 2])))?;
            server.0.add_links::<Carries>(group[0], group[1..4].iter().copied())?;
            server.0.insert_each(
                group[4..][..MOVING / PREDICTED].iter().copied(),
                Velocity([0.1, 0.0]),
            );
        }
        client.1.in_group(NetGroup::Gameplay).add(|mut watch: ResMut<Stopwatch>| {
            heap::start_counting();
            watch.0 = Instant::now();
        });
        client.1.in_group(NetGroup::Flush).add(|mut watch: ResMut<Stopwatch>| {
            watch.1 = (watch.0.elapsed(), heap::stop_counting());
        });
        // A round trip of 11 ticks and two of margin, less the tick that the next frame runs.
        let conditions = Conditions::new().latency(TICK * 5);
        let mut link = SimulatedConnection::new(PLAYER, conditions, 1);
        link.set_conditions(Conditions::new().latency(TICK * 6), conditions);
        link.connect(server.0.resource_mut(), client.0.resource_mut());
        let mut game = Self { server, client, link, avatar: all[0] };
        while game.client.0.len() < replicas {
            game.tick()?;
        }
        game.client.0.insert_matching::<With<Simulated>>(Cooldown(0));
        (0..300).try_for_each(|_| game.tick().map(drop))?;
        Ok(game)
    }

    /// Runs one tick that the client has mispredicted. Returns the ticks, time and allocations of its replay.
    fn tick(&mut self) -> Fallible<(u64, Duration, usize)> {
        let ((server, server_tick), (client, frame)) = (&mut self.server, &mut self.client);
        server.get_mut::<Health>(self.avatar).ok_or("the avatar is gone")?.0 += 1;
        server_tick.run(server).into_result()?;
        // A frame in which no time has passed has the replay and no new tick.
        let before = client.resource::<Timeline>().statistics().replayed_ticks;
        frame.run(client).into_result()?;
        let ticks = client.resource::<Timeline>().statistics().replayed_ticks - before;
        let (time, allocations) = client.resource::<Stopwatch>().1;

        let turn = server.resource::<Server>().tick() / 50 % 2;
        client.resource_mut::<Client>().input_mut::<Controls>()?.0 = [1 - 2 * turn as i8, 0];
        client.resource_mut::<Timeline>().advance(TICK);
        frame.run(client).into_result()?;
        self.link.carry(server.resource_mut(), client.resource_mut(), TICK);
        Ok((ticks, time, allocations))
    }

    /// The median microseconds of some replays, and the allocations of all.
    fn sample(&mut self) -> Fallible<(f64, usize)> {
        let replays = (0..REPLAYS).map(|_| self.tick()).collect::<Fallible<Vec<_>>>()?;
        let predicted = self.client.0.query::<&Simulated>().count();
        if let Some((ticks, ..)) = replays.iter().find(|it| it.0 != TICKS || predicted != PREDICTED)
        {
            return Err(format!("a replay had {ticks} ticks and {predicted} ghosts").into());
        }
        let times = replays.iter().map(|(_, time, _)| time.as_secs_f64() * 1e6);
        Ok((median(times.collect()), replays.iter().map(|it| it.2).sum()))
    }
}

fn main() -> ExitCode {
    cli::run(USAGE, replay)
}

fn replay(mut arguments: Arguments) -> Fallible {
    let sizes = cli::sizes(&mut arguments, 1000, &[1000, 100_000])?;
    let rounds = cli::rounds(&mut arguments, 9)?;
    cli::check_names("part", &cli::positional(arguments, "--sizes, --rounds, --help")?, &[])?;
    let mut games = sizes.iter().map(|&size| Match::new(size)).collect::<Fallible<Vec<_>>>()?;
    let mut samples = vec![Vec::new(); sizes.len()];
    // In turns, so that a slow spell of the machine falls on all sizes.
    for _ in 0..rounds {
        for (game, samples) in games.iter_mut().zip(&mut samples) {
            samples.push(game.sample()?);
        }
    }
    println!(
        "| replicas | µs per replay | allocations in {} replays |\n|--:|--:|--:|",
        rounds * REPLAYS
    );
    for (size, samples) in sizes.iter().zip(samples) {
        let (times, allocations): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
        println!("| {size} | {:.1} | {} |", median(times), allocations.iter().sum::<usize>());
    }
    Ok(())
}
