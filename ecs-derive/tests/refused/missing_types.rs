use ecs_core::prelude::*;

#[derive(Component, Resource)]
struct Missing;

world! { Game {} }

fn misuse(world: &mut World<Game>) {
    world.spawn((Disabled, Missing));
    world.query::<&Missing>();
    world.resource::<Missing>();
}

fn main() {}
