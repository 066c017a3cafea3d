//! The world and the helpers that the benchmarks share.

pub mod cli;
pub mod heap;
mod join;
pub mod libraries;
mod scenes;
pub mod workloads;

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use ecs_relations::prelude::*;

/// The number of entities in most benchmarks.
pub const N: usize = 100_000;

/// A position.
#[derive(Component, Clone, Copy, Default)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component))]
pub struct Pos(pub [f32; 3]);

/// A velocity.
#[derive(Component, Clone, Copy, Default)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component))]
pub struct Vel(pub [f32; 3]);

/// A component that movement does not read.
#[derive(Component, Clone, Copy, Default)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component))]
pub struct Health(pub f32);

/// Another that movement does not read.
#[derive(Component, Clone, Copy, Default)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component))]
pub struct Team(pub u32);

/// A component that comes and goes.
#[derive(Component, Clone, Copy, Default)]
#[cfg_attr(feature = "peers", derive(flecs_ecs::macros::Component))]
pub struct Status(pub u32);

/// One of ten components of no size.
#[derive(Component, Clone, Copy, Default)]
pub struct Tag<const K: usize>;

/// The upward link of a cascading hierarchy.
#[derive(EntityLink, Clone)]
pub struct Parent(pub Entity);

/// The downward links of that hierarchy.
#[derive(EntityLinks, Clone)]
pub struct Children(pub Links);

world! {
    /// The benchmarks' world.
    pub Game { components: [Pos, Vel, Health, Team, Status, Parent, Children] }
}

/// The components of a typical entity.
pub type Unit = (Pos, Vel, Health, Team);

/// The `n`th typical entity.
#[inline]
pub fn unit(n: usize) -> Unit {
    (Pos([n as f32, 0.0, 0.0]), Vel([1.0, 0.5, 0.25]), Health(100.0), Team(n as u32 % 4))
}

/// The work of the iteration benchmarks, the same for the world and for `Vec`s.
#[inline]
pub fn advance(pos: &mut [f32; 3], vel: &Vel) {
    pos[0] += vel.0[0];
    pos[1] += vel.0[1];
    pos[2] += vel.0[2];
}

/// A builder with the relations registered.
pub fn builder() -> WorldBuilder<Game> {
    World::builder().relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
}

/// A world of `count` typical entities, and their ids.
pub fn populate(builder: WorldBuilder<Game>, count: usize) -> (World<Game>, Vec<Entity>) {
    let mut world = builder.build().expect("the world is complete");
    let entities = world.spawn_batch((0..count).map(unit)).collect();
    (world, entities)
}

/// `0..count` in a fixed random order.
pub fn shuffled(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order
}

/// The middle one of `samples`, which must not be empty.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0
}

/// Ways of doing `operations` things, to be compared with each other.
pub struct Comparison<'c>(BenchmarkGroup<'c, WallTime>);

impl<'c> Comparison<'c> {
    /// Starts a group of benchmarks.
    pub fn new(criterion: &'c mut Criterion, name: &str, operations: usize) -> Self {
        let mut group = criterion.benchmark_group(name);
        group
            .throughput(Throughput::Elements(operations as u64))
            .sampling_mode(SamplingMode::Flat)
            .sample_size(20)
            .warm_up_time(Duration::from_millis(300))
            .measurement_time(Duration::from_millis(1500));
        Self(group)
    }

    /// Times `work` again and again on one subject.
    pub fn repeat<T, R>(
        mut self,
        name: &str,
        set_up: impl Fn() -> T,
        mut work: impl FnMut(&mut T) -> R,
    ) -> Self {
        let mut subject = None;
        self.0.bench_function(name, |bencher| {
            let subject = subject.get_or_insert_with(&set_up);
            bencher.iter(|| work(black_box(subject)));
        });
        self
    }

    /// Times `work` on a new subject each time. Making and dropping that is not timed.
    pub fn afresh<T, R>(
        mut self,
        name: &str,
        set_up: impl Fn() -> T,
        mut work: impl FnMut(&mut T) -> R,
    ) -> Self {
        self.0.bench_function(name, |bencher| {
            bencher.iter_batched_ref(&set_up, &mut work, BatchSize::PerIteration);
        });
        self
    }
}
