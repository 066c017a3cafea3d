use ecs_core::prelude::*;

#[derive(Resource)]
struct Socket;

world! { Game { resources: [Socket] } }

fn keep(world: &World<Game>) {
    _ = world.checksum();
    _ = world.snapshot();
}

fn main() {}
