//! Whether a game that runs for long stays as small and as quick to copy as it was.

use std::process::ExitCode;
use std::time::Instant;

use ecs_benches::cli::{self, Fallible};
use ecs_benches::heap::{self, Counting};
use ecs_benches::median;
use ecs_core::save::Format;
use ecs_relations::prelude::*;
use fastrand::Rng;
use pico_args::Arguments;
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const USAGE: &str = "\
Runs a small game, and prints its heap, snapshot time and save size after each tenth of the run.
Fails if the heap or the save grows by more than a tenth after the first.

usage: soak [OPTION]...

  --frames N   how long it runs, rounded up to a multiple of 40,000 (default 1000000)";

const WAVE_SIZE: usize = 5000;
const FRAMES_PER_WAVE: u64 = 500;
/// After this many frames the waves repeat, so that each sample finds the game in the same phase.
const CYCLE: u64 = 8 * FRAMES_PER_WAVE;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(track)]
struct Health(u32);
/// The frame at which a monster dies.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Fate(u64);
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Gear<const KIND: u8>([f32; 4]);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct Carrier(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Loot(Links);

#[derive(Event, Clone, Serialize, Deserialize)]
struct Hit(Entity);
#[derive(Event, Clone, Serialize, Deserialize)]
struct Death(Entity);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Progress {
    frame: u64,
    /// What the readers have seen, which keeps them honest.
    hits: u64,
    removals: u64,
}

world! {
    Game {
        components: [
            Health, Fate, Carrier, Loot,
            Gear<0>, Gear<1>, Gear<2>, Gear<3>, Gear<4>, Gear<5>, Gear<6>, Gear<7>,
        ],
        resources: [Progress],
        events: [Hit, Death],
    }
}

/// Most of a wave die before the next, and one in fifty outlives up to forty.
fn spawn_wave<const KIND: u8>(commands: &mut Commands<Game>, frame: u64)
where
    Game: Stores<Gear<KIND>>,
{
    let mut rng = Rng::with_seed(frame);
    for _ in 0..WAVE_SIZE {
        let waves = if rng.u8(..50) == 0 { 40 } else { 1 };
        let fate = Fate(frame + rng.u64(1..waves * FRAMES_PER_WAVE));
        let monster = commands.spawn((Health(100), fate, Gear::<KIND>::default()));
        if rng.u8(..10) == 0 {
            commands.spawn(Carrier(monster));
        }
    }
}

fn send_waves(mut progress: ResMut<Progress>, mut commands: Commands<Game>) {
    const WAVES: [fn(&mut Commands<Game>, u64); 8] = [
        spawn_wave::<0>,
        spawn_wave::<1>,
        spawn_wave::<2>,
        spawn_wave::<3>,
        spawn_wave::<4>,
        spawn_wave::<5>,
        spawn_wave::<6>,
        spawn_wave::<7>,
    ];
    progress.frame += 1;
    if progress.frame.is_multiple_of(FRAMES_PER_WAVE) {
        WAVES[(progress.frame / FRAMES_PER_WAVE) as usize % 8](&mut commands, progress.frame);
    }
}

fn fight(
    mut monsters: Query<(Entity, &Fate)>,
    progress: Res<Progress>,
    (mut hits, mut deaths): (EventWriter<Hit>, EventWriter<Death>),
) {
    monsters.for_each(|(monster, fate)| match fate.0.saturating_sub(progress.frame) {
        0 => deaths.send(Death(monster)),
        1..4 => hits.send(Hit(monster)),
        _ => {}
    });
}

fn wound(mut hits: EventReader<Hit>, mut all: Query<&mut Health>, mut progress: ResMut<Progress>) {
    for hit in hits.read() {
        progress.hits += 1;
        all.get_mut(hit.0).into_iter().for_each(|mut health| health.0 -= 30);
    }
}

fn bury(death: On<Death>, mut commands: Deferred<Game>) {
    commands.despawn(death.0);
}

fn mourn(mut removed: Removed<Health>, mut progress: ResMut<Progress>) {
    progress.removals += removed.read().count() as u64;
}

fn main() -> ExitCode {
    cli::run(USAGE, soak)
}

fn soak(mut arguments: Arguments) -> Fallible {
    let frames: u64 = arguments.opt_value_from_str("--frames")?.unwrap_or(1_000_000);
    cli::check_names("argument", &cli::positional(arguments, "--frames, --help")?, &["an option"])?;
    let tenth = frames.div_ceil(10 * CYCLE).max(1) * CYCLE;

    let mut world = World::<Game>::builder()
        .relation(OneToMany::<Carrier, Loot>::new().right(OnDelete::Cascade))
        .resource(Progress::default())
        .observer(bury)
        .build()?;
    let mut schedule = Schedule::new();
    schedule.add_all((send_waves, fight, wound, mourn));

    println!("| frames | alive | heap, bytes | `snapshot_into`, µs | binary save, bytes |");
    println!("|--:|--:|--:|--:|--:|");
    let (mut heap, mut sizes, mut failure) = (0, Vec::new(), Ok(()));
    for done in 1..=10 {
        heap += heap::growth(&mut || {
            failure = (0..tenth).try_for_each(|_| schedule.run(&mut world).into_result());
        });
        std::mem::replace(&mut failure, Ok(()))?;
        let (snapshot, save) = (time_snapshot(&world), world.save_to_vec(Format::Binary)?.len());
        println!("| {} | {} | {heap} | {snapshot:.1} | {save} |", done * tenth, world.len());
        sizes.push([heap as usize, save]);
    }
    let Progress { hits, removals, .. } = world.resource();
    println!("\n{hits} hits and {removals} removals were read.");
    let grew = |at: usize| sizes.iter().any(|size| size[at] > sizes[0][at] * 11 / 10);
    if grew(0) || grew(1) { Err("the game has grown by more than a tenth".into()) } else { Ok(()) }
}

/// The median, in microseconds.
fn time_snapshot(world: &World<Game>) -> f64 {
    let mut snapshot = world.snapshot();
    let time = |_| {
        let start = Instant::now();
        world.snapshot_into(&mut snapshot);
        start.elapsed().as_secs_f64() * 1e6
    };
    median((0..1001).map(time).collect())
}
