//! Zone files, given to a world that is made to wait for just that file, so that its links are mended.

#![no_main]

#[path = "../../ecs-relations/tests/saves/zones/forged.rs"]
mod forged;
#[allow(dead_code)]
#[path = "../../ecs-relations/tests/saves/game.rs"]
mod game;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    forged::try_zone(file);
});
