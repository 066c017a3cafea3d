use ecs_core::prelude::*;

#[derive(Component)]
struct Position;

world! { Game { components: [Position] } }

fn write_through_a_shared_world(world: &World<Game>) {
    world.query::<&mut Position>();
}

fn untracked(_: Query<Entity, Changed<Position>>) {}

fn main() {}
