use ecs_core::prelude::*;

#[derive(Component)]
struct Position;

world! { Game { components: [Position] } }

fn main() {
    let mut world = World::<Game>::builder().build().unwrap();
    world.spawn(Position);
    assert_eq!(world.query::<(&Position, Option<&Position>)>().count(), 1);
    assert_eq!(world.query_mut::<(&mut Position, Has<Position>)>().matching::<With<Position>>().count(), 1);
}
