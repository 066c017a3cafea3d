use ecs_relations::prelude::*;

#[derive(Component)]
#[component(packed, track)]
struct Position;
#[derive(EntityLink)]
struct Target(Entity);

world! { Game { components: [Position, Target] } }

fn main() {
    let builder = World::<Game>::builder().pack::<(), ()>().pack::<Position, Changed<Position>>();
    let mut world = builder.build().unwrap();
    let id = world.spawn(());
    world.insert_batch([(id, Target(id))]);
}
