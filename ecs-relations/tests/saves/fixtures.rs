//! Saves that every later release must open. Once their format is released, never change or remove them.
//!
//! The last line of each `.txt` also depends on which ids later spawns get.

use crate::game::*;

/// Binary and RON, of format 1 and then of format 2.
pub(crate) const FILES: [&[u8]; 4] = [
    include_bytes!("format-1.bin"),
    include_bytes!("format-1.ron"),
    include_bytes!("format-2.bin"),
    include_bytes!("format-2.ron"),
];

/// The world of a file, and what becomes of it.
fn story(file: &[u8]) -> Vec<String> {
    let (mut world, mut schedule) = (new_world(), new_schedule());
    world.load(file).unwrap();
    let mut seen = describe(&world);
    (0..3).for_each(|_| _ = schedule.run(&mut world));
    seen.push(format!("{:?}, then {}", world.resource::<Tally>().clone(), world.spawn(Frozen)));
    seen
}

#[test]
fn every_fixture_opens_whole_and_goes_on_as_it_did() {
    let stories = [include_str!("format-1.txt"), include_str!("format-2.txt")];
    for (at, file) in FILES.into_iter().enumerate() {
        assert_eq!(story(file), Vec::from_iter(stories[at / 2].lines()));
    }
}

#[test]
fn a_world_from_format_1_is_saved_in_format_2_and_loses_nothing() {
    for (file, format) in FILES.into_iter().zip(FORMATS) {
        let mut world = new_world();
        world.load(file).unwrap();
        let again = world.save_to_vec(format).unwrap();
        assert!(again.starts_with(b"\x89ECSSAVE\x02") || again.starts_with(b"(\n    format: 2,"));
        assert_eq!(story(&again), story(file));
    }
}

#[test]
fn the_free_ids_of_a_large_world_from_format_1_stay_dead() {
    let file = r#"(format: 1, entities: {"6400v1": {"Mind": Chase("5000v8")}}, versions: {"Mind": 3},
        state: (ids: (free: ["9000v4", "5000v9", "6401v2"], empty_pages: [140, 78])))"#;
    let mut world = new_world();
    world.load(file.as_bytes()).unwrap();
    world.load_from_slice(&world.save_to_vec(FORMATS[0]).unwrap()).unwrap();
    assert_eq!(describe(&world)[0], "6400v1: Chase(5000v8)");
    world.spawn_batch((0..10_000).map(|_| crate::game::Mind::Idle));
    let generation = |index| world.entity_at(index).unwrap().generation();
    assert!(generation(9000) >= 4 && generation(5000) >= 9 && generation(6401) == 2);
}
