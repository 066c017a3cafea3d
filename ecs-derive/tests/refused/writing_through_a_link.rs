use ecs_relations::prelude::*;

#[derive(Component)]
struct Position;
#[derive(EntityLink)]
struct Follows(Entity);

world! { Game { components: [Position, Follows] } }

fn misuse(world: &mut World<Game>) {
    world.query_mut::<Linked<Follows, &mut Position>>();
}

fn main() {}
