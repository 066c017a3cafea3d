//! Prefab files, loaded over others that have instances.

#![no_main]

#[allow(dead_code)]
#[path = "../../ecs-prefab/tests/prefab/game.rs"]
mod game;

use game::*;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut world = world_with(UNITS);
    let reds = world.spawn(());
    world.resource_mut::<Prefabs>().bind("reds", reds);
    world.spawn_prefab("archer", ()).unwrap();
    let before = world.checksum();
    match load(&mut world, text) {
        Ok(loaded) => {
            for name in loaded.changed.iter().take(3) {
                world.spawn_prefab(name, ()).unwrap();
            }
            load(&mut world, UNITS).unwrap();
        }
        Err(error) => assert_eq!(world.checksum(), before, "{error}, but the world has changed"),
    }
});
