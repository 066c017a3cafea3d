//! Resident memory. It is counted for the whole process, so this test has a binary of its own.

#![cfg(target_os = "linux")]

use ecs_core::prelude::*;

#[derive(Component)]
struct Chunk([u8; 4096]);

world! { Game { components: [Chunk] } }

fn resident_kilobytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn shrinking_does_not_make_the_unused_slots_of_large_values_resident() {
    let mut world = World::<Game>::builder().build().unwrap();
    let all = Vec::from_iter(world.spawn_batch((0..64_000).map(|_| ())));
    let holders = Vec::from_iter((0..1000).map(|page| (all[page * 64 + page % 64], page as u8)));
    holders.iter().for_each(|&(id, byte)| world.insert(id, Chunk([byte; 4096])).unwrap());
    let before = resident_kilobytes();
    world.shrink_to_fit();
    let after = resident_kilobytes();
    // The slack is for the heap's own books. Copying whole pages would add 250,000.
    assert!(after <= before + 512, "{before} to {after}");
    assert!(holders.iter().all(|&(id, byte)| world.get::<Chunk>(id).unwrap().0 == [byte; 4096]));
}
