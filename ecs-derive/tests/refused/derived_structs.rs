use ecs_core::prelude::v2::*;

#[derive(Component)]
struct Position;

#[derive(SystemParam)]
struct Borrowed<'w>(Query<'w, &'w Position>);

#[derive(SystemParam)]
struct Plain<'w>(Local<'w, u32>, u32);

#[derive(SystemParam)]
enum Either {}

#[derive(QueryData)]
struct Empty;

#[derive(QueryData)]
#[query_data(mutible)]
struct Misspelt(Entity);

#[derive(GroupLabel)]
enum Phase {
    Numbered(u32),
}

#[derive(QueryData)]
struct Mover(&'static mut Position);

#[derive(QueryData)]
struct Outer(Mover);

world! { Game { components: [Position] } }

fn write_through_a_shared_world(world: &World<Game>) {
    world.query::<Mover>();
}

fn main() {}
