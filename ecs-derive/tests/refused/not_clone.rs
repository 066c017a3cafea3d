use ecs_core::prelude::*;

#[derive(Component)]
struct Socket;

world! { Game { components: [Socket] } }

fn copy(world: &mut World<Game>, entity: Entity) {
    _ = world.clone_entity(entity);
}

fn main() {}
