//! What must hold after any file is loaded or merged.

#[allow(dead_code)]
#[path = "../../ecs-relations/tests/saves/game.rs"]
mod game;

use ecs_relations::WorldLinks;
use game::{FORMATS, new_world, small_world};

/// Merges `file` into one busy world, and loads it into another.
pub(crate) fn try_file(file: &[u8]) {
    for is_merge in [true, false] {
        let (mut world, _) = small_world();
        let before = world.checksum();
        let result = match is_merge {
            true => world.merge_from_slice(file).map(drop),
            false => world.load_from_slice(file),
        };
        if result.is_err() {
            assert_eq!(world.checksum(), before, "a file that was refused has changed the world");
            continue;
        }
        world.check_relations().unwrap();
        for format in FORMATS {
            let mut copy = new_world();
            copy.load_from_slice(&world.save_to_vec(format).unwrap()).unwrap();
            assert_eq!(
                copy.checksum(),
                world.checksum(),
                "a {format:?} save differs from its world"
            );
        }
    }
}
