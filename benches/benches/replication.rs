//! One server tick, without sockets: 200 connections that each see about 1% of the ghosts.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

const CONNECTIONS: u64 = 200;
/// A connection sees 9 of the 900 cells.
const SIDE: f32 = 30.0;
/// The ghosts among which a tenth move in each tick. Any further ones never do.
const LIVELY: usize = 100_000;

#[derive(Component, Serialize, Deserialize)]
#[component(track)]
struct Pos([f32; 3]);

world! { Game { components: [Pos], include: [Net] } }

type Side = (World<Game>, Schedule<Game>);

fn side(plugin: impl Plugin<Game>) -> Side {
    let mut schedule = Schedule::new();
    (
        World::builder().plugin(plugin, &mut schedule).build().expect("the world is complete"),
        schedule,
    )
}

fn protocol() -> Protocol<Game> {
    Protocol::new().component::<Pos>(Audience::Everyone)
}

struct Shard {
    server: Side,
    clients: Vec<Side>,
    ghosts: Vec<Entity>,
    rng: fastrand::Rng,
}

impl Shard {
    /// Every client has all that it should, and acknowledges as a real one does.
    fn new(count: usize) -> Self {
        let mut server = side(
            ServerPlugin::new(protocol()).grid(Grid::new(1.0), |pos: &Pos| [pos.0[0], pos.0[1]]),
        );
        let mut rng = fastrand::Rng::with_seed(1);
        let ghosts = server
            .0
            .spawn_batch(
                (0..count).map(|_| (Ghost, Pos([rng.f32() * SIDE, rng.f32() * SIDE, 0.0]))),
            )
            .collect();
        let clients = (0..CONNECTIONS).map(ConnectionId).map(|id| {
            let mut client = side(ClientPlugin::new(protocol()));
            client.0.resource_mut::<Client>().connect();
            server.0.resource_mut::<Server>().connect(id);
            server
                .0
                .resource_mut::<Sectors>()
                .place_connection(id, [(); 2].map(|()| 1.0 + rng.f32() * (SIDE - 2.0)));
            client
        });
        let mut shard = Self { clients: clients.collect(), server, ghosts, rng };
        (0..40).for_each(|_| _ = shard.tick());
        let seen: usize = shard.clients.iter().map(|client| client.0.len()).sum();
        assert!((count * 19 / 10..count * 21 / 10).contains(&seen));
        shard
    }

    fn move_some(&mut self) -> Vec<Entity> {
        let moved: Vec<Entity> =
            (0..LIVELY / 10).map(|run| self.ghosts[run * 10 + self.rng.usize(..10)]).collect();
        for &ghost in &moved {
            let mut pos = self.server.0.get_mut::<Pos>(ghost).expect("every ghost has one");
            pos.0[..2]
                .iter_mut()
                .for_each(|part| *part = (*part + (self.rng.f32() - 0.5) * 0.02).clamp(0.0, SIDE));
        }
        moved
    }

    /// Returns the time that the server took: receiving, relevancy, and making and handing over packets.
    fn tick(&mut self) -> Duration {
        self.move_some();
        let from_clients: Vec<_> = self
            .clients
            .iter_mut()
            .map(|client| client.0.resource_mut::<Client>().take_packets())
            .collect();
        let (server, schedule) = &mut self.server;
        let start = Instant::now();
        for (id, packets) in (0..).zip(&from_clients) {
            packets.iter().for_each(|packet| {
                server.resource_mut::<Server>().receive(ConnectionId(id), &packet.bytes)
            });
        }
        schedule.run(server).into_result().expect("no system fails");
        let to_clients: Vec<_> = (0..CONNECTIONS)
            .map(|id| server.resource_mut::<Server>().take_packets(ConnectionId(id)))
            .collect();
        let elapsed = start.elapsed();
        for ((world, schedule), packets) in self.clients.iter_mut().zip(to_clients) {
            packets.iter().for_each(|packet| world.resource_mut::<Client>().receive(&packet.bytes));
            schedule.run(world).into_result().expect("no system fails");
        }
        elapsed
    }

    /// The baseline, which only decides who gets what: a probe for each connection and changed ghost.
    fn probe(&mut self, pairs: &HashSet<(ConnectionId, Entity)>) -> Duration {
        let (moved, start) = (self.move_some(), Instant::now());
        let hits = (0..CONNECTIONS).map(|id| {
            moved.iter().filter(|&&ghost| pairs.contains(&(ConnectionId(id), ghost))).count()
        });
        std::hint::black_box(hits.sum::<usize>());
        start.elapsed()
    }

    fn pairs(&self) -> HashSet<(ConnectionId, Entity)> {
        let server = self.server.0.resource::<Server>();
        let all =
            server.connections().flat_map(|id| self.ghosts.iter().map(move |&ghost| (id, ghost)));
        all.filter(|&(id, ghost)| server.is_relevant(id, ghost)).collect()
    }
}

fn replication(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("server_tick");
    group.throughput(Throughput::Elements(1)).sampling_mode(SamplingMode::Flat).sample_size(20);
    group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(1));
    for count in [LIVELY, 10 * LIVELY] {
        let mut shard = None;
        group.bench_function(format!("{count}_ghosts"), |bencher| {
            let shard = shard.get_or_insert_with(|| Shard::new(count));
            bencher.iter_custom(|ticks| (0..ticks).map(|_| shard.tick()).sum());
        });
    }
    let mut baseline = None;
    group.measurement_time(Duration::from_secs(3)).bench_function("hash_probes", |bencher| {
        let (pairs, shard) = baseline.get_or_insert_with(|| {
            let shard = Shard::new(LIVELY);
            (shard.pairs(), shard)
        });
        bencher.iter_custom(|ticks| (0..ticks).map(|_| shard.probe(pairs)).sum());
    });
}

criterion_group!(benches, replication);
criterion_main!(benches);
