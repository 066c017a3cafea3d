//! Saves in format 1, which every later release must open. Never change or remove these files.
//!
//! The last line of `format-1.txt` also depends on which ids later spawns get.

use crate::game::*;

pub(crate) const FILES: [&[u8]; 2] =
    [include_bytes!("format-1.bin"), include_bytes!("format-1.ron")];

#[test]
fn both_fixtures_open_whole_and_go_on_as_they_did() {
    for file in FILES {
        let (mut world, mut schedule) = (new_world(), new_schedule());
        world.load(file).unwrap();
        let mut seen = describe(&world);
        (0..3).for_each(|_| _ = schedule.run(&mut world));
        seen.push(format!("{:?}, then {}", world.resource::<Tally>().clone(), world.spawn(Frozen)));
        assert_eq!(seen, Vec::from_iter(include_str!("format-1.txt").lines()));
    }
}
