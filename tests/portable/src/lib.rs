//! Runs the main features with their default options, and gives a number that must be the same on every
//! target. `.ci/run` compares the native one with that of a WebAssembly build.

#[expect(dead_code, reason = "its random steps depend on the size of `usize`")]
#[path = "../../../ecs-relations/tests/saves/game.rs"]
mod game;
mod replication;

use std::error::Error;

use ecs_relations::prelude::*;
use game::*;

macro_rules! fixtures {
    ($($name:literal)*) => {
        [$(include_bytes!(concat!("../../../ecs-relations/tests/saves/", $name))),*]
    };
}

const FIXTURES: [&[u8]; 4] = fixtures!("format-1.bin" "format-1.ron" "format-2.bin" "format-2.ron");

/// Links, despawns, and runs two systems that may overlap, past the size at which pages are shared.
fn play(world: &mut World<Game>, schedule: &mut Schedule<Game>) -> Result<(), Box<dyn Error>> {
    let all = Vec::from_iter(world.spawn_batch((0..6000).map(|now| Health { now, rate: 0.25 })));
    for at in 1..200 {
        world.set_link::<Parent>(all[at], all[at / 3])?;
        world.add_link_with::<Owners>(all[at], all[at % 5], at as u8)?;
    }
    assert!(world.set_link::<Parent>(all[0], all[199]).is_err());
    world.clone_entity(all[2])?;
    world.despawn(all[1]);
    all[200..].chunks(20).for_each(|run| run[1..].iter().for_each(|&id| _ = world.despawn(id)));
    world.spawn_batch((0..3000).map(|_| Frozen));
    (0..3).try_for_each(|_| schedule.run(world).into_result())?;
    Ok(world.check_relations()?)
}

/// The checksums, saves and packets of a run.
fn transcript() -> Result<Vec<u8>, Box<dyn Error>> {
    let mut transcript = replication::packets()?;
    for file in FIXTURES {
        let (mut world, mut schedule) = (new_world(), new_schedule());
        schedule.add(|mut all: Query<&mut Name>| all.par_for_each(|name| name.0.push('!')));
        world.load_from_slice(file)?;
        let snapshot = world.snapshot();
        play(&mut world, &mut schedule)?;
        let checksum = world.checksum();
        world.restore(&snapshot)?;
        play(&mut world, &mut schedule)?;
        assert_eq!(world.checksum(), checksum);
        transcript.extend(checksum.to_le_bytes());
        for format in FORMATS {
            transcript.extend(world.save_to_vec(format)?);
        }
    }
    Ok(transcript)
}

/// A hash of the transcript. Panics if any step fails.
#[allow(unsafe_code, reason = "WebAssembly exports a function only under its own name")]
#[unsafe(no_mangle)]
pub extern "C" fn digest() -> i64 {
    let bytes = transcript().expect("every step succeeds").into_iter();
    bytes.fold(0, |hash: i64, byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into()))
}
